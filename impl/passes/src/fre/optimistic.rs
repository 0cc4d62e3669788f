//! Optimistic value numbering.
//!
//! The first sweep takes no loop to go round, so each phi of a header is what enters it. Each further sweep reads what
//! the last one found on the retreating edges. A branch on a constant leaves its other edges out. When a sweep changes
//! nothing, the guesses have proved themselves: two counters that start alike and step alike are one, even if a test of
//! the two guards the only place where they could part.
//!
//! If that takes too long, one sweep with every edge counts instead, so iterating never loses anything.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use thimble_certificate::{Reuse, Rewrite};
use thimble_ir::{Block, Dominators, Function};

use super::flow::{Flow, chosen_edge};
use super::guided::Guide;
use super::numbers::Numbers;
use super::{apply, guided};
use crate::rounds::{Checked, Rounds};

/// How many sweeps are tried. A nest needs about one for each level, and so does a chain of phis for each link.
const MAX_SWEEPS: usize = 12;

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let (dominators, copy) = (Dominators::new(function), OnceCell::new());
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

/// Makes instructions read leaders, and jumps of the branches on constants and of those that a guide has decided. Tells
/// what that did and how many findings it has, unless there are none.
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

/// The guesses that a sweep leaves as they are, unless there are too many sweeps.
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

/// Tells whether it changed a leader or an edge.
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
