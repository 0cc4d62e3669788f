//! Simplifies control flow, in two groups of phases that run in a fixed order. `docs/reference/cfg.md` is their contract.
//!
//! Each phase plans on the whole function, in reverse postorder and so whatever the order of its blocks, and then makes
//! all of its changes in one round.

mod cost;
mod empty;
mod flatten;
mod formula;
mod hoist;
mod needless;
mod records;
mod region;
mod span;

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Dominators, Function, LoopNest};

use crate::frequency::Frequencies;
use crate::rounds::{Checked, Rounds};
use crate::uses::Uses;
use crate::{Loops, tidy};
use region::Planner;

/// The maximum number of times that a group's phases repeat. Each repetition handles one more level of nesting.
const MAX_ROUNDS: usize = 6;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    clean(function, rounds)?;
    if speculate(function, rounds)? { clean(function, rounds) } else { Ok(()) }
}

pub(crate) fn clean(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    repeat(function, rounds, &[needless::fold_branches, needless::share_phis, empty::skip]).map(drop)
}

/// Returns whether anything was hoisted or speculated.
pub(crate) fn speculate(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    repeat(function, rounds, &[hoist::run, flatten::run])
}

/// A phase returns whether it changed the function.
type Phase = fn(&mut Function, &Dominators, &mut Rounds<'_, '_>) -> Checked<bool>;

fn repeat(function: &mut Function, rounds: &mut Rounds<'_, '_>, phases: &[Phase]) -> Checked<bool> {
    tidy::run(function, rounds)?;
    // How many phases have run since the last change.
    let (mut idle, mut has_changed) = (0, false);
    for phase in phases.iter().cycle().take(MAX_ROUNDS * phases.len()) {
        if idle == phases.len() || function.blocks().len() == 1 {
            break;
        }
        idle += 1;
        let dominators = function.dominators();
        if phase(function, &dominators, rounds)? {
            tidy::run(function, rounds)?;
            (idle, has_changed) = (0, true);
        }
    }
    Ok(has_changed)
}

/// A cheap necessary condition for [`Forecast::would_speculate`]: the block or one of its successors can be speculated.
pub(crate) fn may_speculate(function: &Function, block: Block) -> bool {
    let can_move = |block: Block| {
        let mut body = function.code(block).rev().skip(1);
        body.all(|value| function[value].is_phi() || function.can_speculate(value))
    };
    function.outgoing(block).len() == 2 && (can_move(block) || function.successor_blocks(block).any(can_move))
}

/// Predicts which of some branches the next round of speculation would remove or merge. It is built in linear time.
pub(crate) struct Forecast(Vec<bool>);

impl Forecast {
    pub fn new(
        function: &Function,
        dominators: &Dominators,
        nest: &LoopNest,
        frequencies: &Frequencies,
        uses: &Uses<'_>,
        loops: Loops,
        branches: &[Block],
    ) -> Self {
        let mut is_in_region = vec![false; function.block_bound()];
        for plan in Planner::new(function, dominators, nest, frequencies, uses, loops).plans_around(branches) {
            plan.blocks.iter().chain([&plan.head]).for_each(|block| is_in_region[block.index()] = true);
        }
        Self(is_in_region)
    }

    pub fn would_speculate(&self, block: Block) -> bool {
        self.0[block.index()]
    }
}

/// For each block, whether it is the target of a retreating edge.
fn heads_a_cycle(function: &Function, dominators: &Dominators) -> Vec<bool> {
    let mut heads = vec![false; function.block_bound()];
    for &edge in dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block)) {
        heads[function.target(edge).index()] |= dominators.is_retreating(function, edge);
    }
    heads
}

#[cfg(test)]
mod tests;
