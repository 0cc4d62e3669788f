//! Optimistic value numbering.
//!
//! The first sweep takes no loop to go round, so each phi of a header is what enters it. Each further sweep reads what
//! the last one found on the retreating edges. A branch on a constant leaves its other edges out. When a sweep changes
//! nothing, the guesses have proved themselves: two counters that start alike and step alike are one, even if a test of
//! the two guards the only place where they could part.
//!
//! If that takes too long, one sweep with every edge counts instead, so iterating never loses anything.

use thimble_ir::certificate::{Reuse, Rewrite};
use thimble_ir::{Block, Dominators, Function};

use super::apply;
use super::flow::{Flow, chosen_edge};
use super::numbers::Numbers;
use crate::rounds::{Checked, Rounds};

/// How many sweeps are tried. A nest needs about one for each level, and so does a chain of phis for each link.
const MAX_SWEEPS: usize = 12;

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    rounds.apply_any(function, |function| {
        let dominators = Dominators::new(function);
        let (numbers, flow) = iterated(function, &dominators).unwrap_or_else(|| swept_once(function, &dominators));
        let decided = |&block: &Block| {
            let edge = chosen_edge(function, block, function.as_integer(numbers.leader(function.condition(block)?))?);
            flow.is_live(edge).then_some(edge)
        };
        let edges: Vec<_> = dominators.reverse_postorder().iter().filter_map(decided).collect();
        let replaced = numbers.replaced();
        let count = replaced.len() + edges.len();
        (count > 0).then(|| {
            apply::substitute(function, &numbers);
            edges.into_iter().for_each(|edge| apply::make_jump(function, &dominators, edge));
            (Rewrite::Reuse(Reuse { replaced, moved: Vec::new() }), count)
        })
    })
}

fn iterated<'a>(function: &mut Function, dominators: &'a Dominators) -> Option<(Numbers, Flow<'a>)> {
    let (mut numbers, mut flow) = (Numbers::new(function), Flow::hopeful(function, dominators));
    let mut edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block));
    let has_cycle = edges.any(|&edge| dominators.is_retreating(function, edge));
    (0..MAX_SWEEPS).any(|_| !sweep(function, &mut numbers, &mut flow) || !has_cycle).then_some((numbers, flow))
}

fn swept_once<'a>(function: &mut Function, dominators: &'a Dominators) -> (Numbers, Flow<'a>) {
    let (mut numbers, mut flow) = (Numbers::new(function), Flow::plain(function, dominators));
    sweep(function, &mut numbers, &mut flow);
    (numbers, flow)
}

/// Tells whether it changed a leader or an edge.
fn sweep(function: &mut Function, numbers: &mut Numbers, flow: &mut Flow<'_>) -> bool {
    let mut has_changed = false;
    numbers.forget_expressions();
    for &block in flow.dominators.reverse_postorder() {
        let runs = flow.enter(function, block);
        for index in 0..function.instructions(block).len() {
            let value = function.instructions(block)[index];
            let leader = if runs { numbers.find(function, flow, block, value) } else { value };
            has_changed |= numbers.set(value, leader);
        }
        let pattern = function.condition(block).and_then(|condition| function.as_integer(numbers.leader(condition)));
        let chosen = pattern.map(|pattern| chosen_edge(function, block, pattern));
        for &edge in function.outgoing(block) {
            has_changed |= flow.set_live(edge, runs && chosen.is_none_or(|chosen| chosen == edge));
        }
    }
    has_changed
}
