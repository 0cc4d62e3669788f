//! Two ways to find the paths on which a branch is decided. Neither considers the cost of copying.
//!
//! [`by_enumeration`] tries every path up to a length. [`by_constants`] is the threader that GCC had before Ranger: it
//! follows a branch's operand back through phis until it is a constant.

use std::collections::VecDeque;

use thimble_certificate::Premise;
use thimble_ir::{Block, Dominators, Edge, Function, Op, Value};
use thimble_word::{MachineWord, Opcode, compare};

use crate::knowledge::Knowledge;

/// A path to a branch or switch that determines which edge it takes.
#[derive(Clone, Debug)]
pub struct Thread {
    /// The edges that lead to the block, in order. No two have the same target. Empty if any way will do.
    pub path: Vec<Edge>,
    /// The edge that the block then takes.
    pub taken: Edge,
    /// What that follows from.
    pub premises: Vec<Premise>,
}

/// The paths of at most `max_length` edges that decide a block's branch, and have no shorter suffix that does.
pub fn by_enumeration(function: &Function, dominators: &Dominators, block: Block, max_length: usize) -> Vec<Thread> {
    search(function, dominators, block, max_length, |path| {
        let mut known = Knowledge::new(function);
        known.run(head(function, block, path));
        for &edge in path {
            if !known.assume(edge) {
                return Finding::Hopeless;
            }
            known.enter(edge);
            known.run(function.target(edge));
        }
        match known.choices(block)[..] {
            [] => Finding::Hopeless,
            [taken] => Finding::Takes(taken, known.premises()),
            _ => Finding::Open,
        }
    })
}

/// The paths of at most `max_length` edges on which a phi brings a constant to a block's branch or switch, or to a
/// comparison with a constant that it tests.
pub fn by_constants(function: &Function, dominators: &Dominators, block: Block, max_length: usize) -> Vec<Thread> {
    by_constants_where(function, dominators, block, |path| path.len() <= max_length)
}

/// As [`by_constants`], among the paths that `is_allowed` accepts. If it rejects a path, it must also reject every path
/// with that suffix.
pub fn by_constants_where(
    function: &Function,
    dominators: &Dominators,
    block: Block,
    is_allowed: impl Fn(&[Edge]) -> bool,
) -> Vec<Thread> {
    search(function, dominators, block, usize::MAX, |path| {
        if !is_allowed(path) {
            return Finding::Hopeless;
        }
        let condition = function.condition(block).expect("only a branch or a switch is searched from");
        let comparison = match function.operation(condition) {
            Some((operator, &[left, right])) => match (operator.opcode, function.as_integer(right)) {
                (Opcode::ICmp(predicate), Some(bound)) => Some((predicate, left, bound)),
                _ => None,
            },
            _ => None,
        };
        let operand = comparison.map_or(condition, |(_, left, _)| left);
        let Some(origin) = origin(function, operand, path) else { return Finding::Hopeless };
        let Some(constant) = function.as_integer(origin) else { return Finding::Open };
        let word = |pattern| MachineWord::new(function[operand].ty.width().expect("it is compared"), pattern);
        let outcome = comparison
            .map_or(constant, |(predicate, _, bound)| compare(predicate, &word(constant), &word(bound)).into());
        Finding::Takes(edge_for(function, block, outcome), vec![Premise::Definition(condition)])
    })
}

/// What one path says of its last block.
enum Finding {
    Takes(Edge, Vec<Premise>),
    /// A longer path may say more.
    Open,
    /// Making the path longer is of no use.
    Hopeless,
}

/// Extends paths backward, breadth first, for as long as `judge` leaves them open.
fn search(
    function: &Function,
    dominators: &Dominators,
    block: Block,
    max_length: usize,
    judge: impl Fn(&[Edge]) -> Finding,
) -> Vec<Thread> {
    let has_choice = function.condition(block).is_some() && function.outgoing(block).len() > 1;
    let mut pending: VecDeque<Vec<Edge>> = has_choice.then(Vec::new).into_iter().collect();
    let mut threads = Vec::new();
    while let Some(path) = pending.pop_front() {
        let head = head(function, block, &path);
        let may_grow = path.len() < max_length && path.iter().all(|&edge| function.target(edge) != head);
        match judge(&path) {
            Finding::Takes(taken, premises) => threads.push(Thread { path, taken, premises }),
            Finding::Open if may_grow => {
                let ways_in =
                    function.incoming(head).iter().filter(|&&edge| dominators.is_reachable(function.source(edge)));
                pending.extend(ways_in.map(|&edge| [&[edge], &path[..]].concat()));
            }
            Finding::Open | Finding::Hopeless => {}
        }
    }
    threads
}

/// The block where a path to `block` starts.
fn head(function: &Function, block: Block, path: &[Edge]) -> Block {
    path.first().map_or(block, |&edge| function.source(edge))
}

/// Translates a value backward through the phis along a path. `None` unless that gives a phi or a constant.
fn origin(function: &Function, mut value: Value, path: &[Edge]) -> Option<Value> {
    for &edge in path.iter().rev() {
        if function[value].is_phi() && function.block_of(value) == Some(function.target(edge)) {
            value = function.phi_input(value, edge);
        }
    }
    (function[value].is_phi() || function.as_integer(value).is_some()).then_some(value)
}

/// The edge that a branch or switch takes on a value of its condition.
fn edge_for(function: &Function, block: Block, outcome: u128) -> Edge {
    let successors = function.successors(block);
    match function[function.terminator(block)].op {
        Op::Branch => successors[usize::from(outcome == 0)].edge,
        _ => successors[1..].iter().find(|successor| successor.case == outcome).unwrap_or(&successors[0]).edge,
    }
}
