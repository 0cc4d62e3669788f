//! Optimistic value numbering.
//!
//! The first sweep assumes that no back edge is taken, so each header phi equals its input from outside the loop. Each
//! later sweep uses what the previous one found on the retreating edges. A branch on a constant makes its other edges
//! dead. When a sweep changes nothing, the assumptions are a fixed point, and so are valid. This merges two counters
//! with the same start and step, even if a comparison of the two guards the only code that could make them differ.
//!
//! If the iteration does not converge in time, one pessimistic sweep with all edges live is used instead. So iterating
//! never finds less than that sweep.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use thimble_certificate::{Reuse, Rewrite};
use thimble_ir::{Block, Dominators, Function};

use super::flow::{Flow, chosen_edge};
use super::guided::Guide;
use super::numbers::Numbers;
use super::{apply, guided};
use crate::rounds::{Checked, Rounds};

/// The maximum number of sweeps. It takes about one for each level of a loop nest, and one for each phi in a chain.
const MAX_SWEEPS: usize = 12;

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let (dominators, copy) = (function.dominators(), OnceCell::new());
    let mut guide = Guide::new(function, &dominators, &copy);
    let mut outcome = iterated(function, &dominators, Some(&mut guide));
    if !guide.decided.is_empty() {
        if let Some((numbers, flow)) = &outcome
            && guided::apply(function, numbers, flow, &guide.decided, rounds)?
        {
            return Ok(true);
        }
        outcome = iterated(function, &dominators, None);
    }
    let (numbers, flow) = outcome.unwrap_or_else(|| swept_once(function, &dominators));
    rounds.apply_any(function, |function| {
        apply(function, &numbers, &flow, &BTreeMap::new()).map(|(reuse, count)| (Rewrite::Reuse(reuse), count))
    })
}

/// Replaces operands by their leaders, and folds the branches on constants and those in `decided`. Returns the rewrite
/// and its number of findings, or `None` if there are none.
pub(super) fn apply(
    function: &mut Function,
    numbers: &Numbers,
    flow: &Flow<'_>,
    decided: &BTreeMap<Block, u128>,
) -> Option<(Reuse, usize)> {
    let only_edge = |&block: &Block| {
        let constant = function.as_integer(numbers.leader(function.condition(block)?));
        let edge = chosen_edge(function, block, constant.or_else(|| decided.get(&block).copied())?);
        flow.is_live(edge).then_some(edge)
    };
    let edges: Vec<_> = flow.dominators.reverse_postorder().iter().filter_map(only_edge).collect();
    let replaced = numbers.replaced();
    let count = replaced.len() + edges.len();
    (count > 0).then(|| {
        apply::substitute(function, numbers);
        apply::make_jumps(function, flow.dominators, &edges);
        (Reuse { replaced, ..Reuse::default() }, count)
    })
}

/// Sweeps until a fixed point is reached. Returns `None` if that takes too many sweeps.
pub(super) fn iterated<'a>(
    function: &mut Function,
    dominators: &'a Dominators,
    mut guide: Option<&mut Guide<'_>>,
) -> Option<(Numbers, Flow<'a>)> {
    let (mut numbers, mut flow) = (Numbers::new(function), Flow::hopeful(function, dominators));
    let mut edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block));
    let has_cycle = edges.any(|&edge| dominators.is_retreating(function, edge));
    (0..MAX_SWEEPS)
        .any(|_| !sweep(function, &mut numbers, &mut flow, guide.as_deref_mut()) || !has_cycle)
        .then_some((numbers, flow))
}

pub(super) fn swept_once<'a>(function: &mut Function, dominators: &'a Dominators) -> (Numbers, Flow<'a>) {
    let (mut numbers, mut flow) = (Numbers::new(function), Flow::plain(function, dominators));
    sweep(function, &mut numbers, &mut flow, None);
    (numbers, flow)
}

/// Runs one sweep, and returns whether it changed a leader or the liveness of an edge.
fn sweep(
    function: &mut Function,
    numbers: &mut Numbers,
    flow: &mut Flow<'_>,
    mut guide: Option<&mut Guide<'_>>,
) -> bool {
    let mut has_changed = false;
    numbers.forget_expressions();
    guide.iter_mut().for_each(|guide| guide.start_sweep());
    for &block in flow.dominators.reverse_postorder() {
        let runs = flow.enter(function, block);
        for index in 0..function.instructions(block).len() {
            let value = function.instructions(block)[index];
            let leader = if runs { numbers.find(function, flow, block, value) } else { value };
            has_changed |= numbers.set(value, leader);
            guide.iter_mut().for_each(|guide| guide.note(value, leader));
        }
        let pattern = |condition| {
            function.as_integer(numbers.leader(condition)).or_else(|| guide.as_mut()?.decide(function, numbers, block))
        };
        let chosen = function.condition(block).filter(|_| runs).and_then(pattern);
        let chosen = chosen.map(|pattern| chosen_edge(function, block, pattern));
        for &edge in function.outgoing(block) {
            has_changed |= flow.set_live(edge, runs && chosen.is_none_or(|chosen| chosen == edge));
        }
    }
    has_changed
}
