//! The abstract state at one moment of a run, and its transfer functions for blocks and edges.
//!
//! The dense analysis and the threader both use these. A value's set describes its latest dynamic instance: executing
//! its definition again replaces the set, so nothing learned in one iteration of a loop is applied to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use thimble_certificate::Premise;
use thimble_ir::{Block, Constant, Edge, Function, Op, Value};
use thimble_word::{Opcode, mask};

use crate::rules::{forward, negated, satisfying, swapped};
use crate::set::Set;

/// Through how many instructions a condition is taken apart.
const MAX_CONDITION_DEPTH: u32 = 4;

/// A set for each integer and pointer: it is one of these values, or poison.
#[derive(Clone)]
pub struct Knowledge<'f> {
    function: &'f Function,
    /// A value that is missing may be anything.
    sets: BTreeMap<Value, Rc<Set>>,
    premises: BTreeSet<Premise>,
}

impl<'f> Knowledge<'f> {
    /// Only what the attributes of the parameters promise.
    pub fn new(function: &'f Function) -> Self {
        let mut knowledge = Self { function, sets: BTreeMap::new(), premises: BTreeSet::new() };
        function.parameters().iter().for_each(|&parameter| knowledge.define(parameter));
        knowledge
    }

    /// The set of an integer or pointer.
    pub fn set_of(&self, value: Value) -> Rc<Set> {
        let width = self.function[value].ty.width().expect("only integers and pointers have sets");
        let unlisted = || match self.function.as_constant(value) {
            Some(&Constant::Integer(pattern)) => Set::of(width, [pattern]),
            Some(Constant::Poison) => Set::empty(width),
            Some(Constant::Global { non_null: true, .. }) => Set::arc(width, 1, mask(width)),
            _ => Set::full(width),
        };
        self.sets.get(&value).cloned().unwrap_or_else(|| Rc::new(unlisted()))
    }

    /// The values of which something is known, with their sets.
    pub fn sets(&self) -> impl Iterator<Item = (Value, &Set)> {
        self.sets.iter().map(|(&value, set)| (value, &**set))
    }

    /// The definitions and edges that the steps so far have learned from.
    pub fn premises(&self) -> Vec<Premise> {
        self.premises.iter().copied().collect()
    }

    /// Runs the instructions of a block that follow its phis.
    pub fn run(&mut self, block: Block) {
        let function = self.function;
        function.instructions(block)[function.phis(block).len()..].iter().for_each(|&value| self.define(value));
    }

    /// Narrows the state by the condition of an edge. Returns whether the edge is feasible.
    pub fn assume(&mut self, edge: Edge) -> bool {
        let Some(condition) = self.function.condition(self.function.source(edge)) else { return true };
        self.premises.insert(Premise::Taken(edge));
        self.require(condition, &self.selecting(edge, condition), MAX_CONDITION_DEPTH)
    }

    /// Assigns the phis at the end of an edge, all at once.
    pub fn enter(&mut self, edge: Edge) {
        let function = self.function;
        let phis = function.phis(function.target(edge)).iter().filter(|&&phi| function[phi].ty.width().is_some());
        let inputs: Vec<_> = phis.map(|&phi| (phi, self.set_of(function.phi_input(phi, edge)))).collect();
        inputs.into_iter().for_each(|(phi, set)| self.assign(phi, set));
    }

    /// The edges that the branch or switch of a block can choose.
    pub fn choices(&self, block: Block) -> Vec<Edge> {
        let condition = self.function.condition(block).expect("the block ends in a branch or a switch");
        let is_possible = |&edge: &Edge| !self.selecting(edge, condition).intersect(&self.set_of(condition)).is_empty();
        self.function.outgoing(block).iter().copied().filter(is_possible).collect()
    }

    /// Keeps what also holds in `other`.
    pub fn join(&mut self, other: &Self) {
        self.sets.retain(|value, set| {
            let Some(others) = other.sets.get(value) else { return false };
            if !Rc::ptr_eq(set, others) {
                *set = Rc::new(set.union(others));
            }
            !set.is_full()
        });
    }

    /// Widens to the full set each value whose set in `other` has more members. Returns whether there was one.
    pub fn widen(&mut self, other: &Self) -> bool {
        let count = self.sets.len();
        self.sets.retain(|&value, set| other.set_of(value).is_subset_of(set));
        self.sets.len() < count
    }

    fn assign(&mut self, value: Value, set: Rc<Set>) {
        if set.is_full() {
            self.sets.remove(&value)
        } else {
            self.sets.insert(value, set)
        };
    }

    fn define(&mut self, value: Value) {
        let Some(width) = self.function[value].ty.width() else { return };
        let mut set = match self.function.operation(value) {
            Some((operator, operands)) => {
                let sets: Vec<_> = operands.iter().map(|&operand| self.set_of(operand)).collect();
                forward(operator, &sets.iter().map(|set| &**set).collect::<Vec<_>>(), width)
            }
            None => Set::full(width),
        };
        if let Some(promise) = self.function[value].promise().filter(|promise| !promise.intervals.is_empty()) {
            set = set.intersect(&Set::from_intervals(width, promise.intervals.iter().copied()));
        }
        if !set.is_full() {
            self.premises.insert(Premise::Definition(value));
        }
        self.assign(value, Rc::new(set));
    }

    /// The values of a block's condition that select one of its edges.
    fn selecting(&self, edge: Edge, condition: Value) -> Set {
        let (function, block) = (self.function, self.function.source(edge));
        let (successors, width) = (function.successors(block), self.set_of(condition).width());
        if matches!(function[function.terminator(block)].op, Op::Branch) {
            Set::of(
                1,
                successors
                    .iter()
                    .zip([1, 0])
                    .filter(|(successor, _)| successor.edge == edge)
                    .map(|(_, outcome)| outcome),
            )
        } else if successors[0].edge == edge {
            Set::of(
                width,
                successors[1..].iter().filter(|successor| successor.edge != edge).map(|successor| successor.case),
            )
            .outside()
        } else {
            Set::of(
                width,
                successors[1..].iter().filter(|successor| successor.edge == edge).map(|successor| successor.case),
            )
        }
    }

    /// Assumes that a value is not poison and lies in a set. Returns whether that is feasible.
    fn require(&mut self, value: Value, required: &Set, depth: u32) -> bool {
        let set = self.set_of(value).intersect(required);
        let (is_possible, outcomes) = (!set.is_empty(), [0, 1].map(|outcome| set.contains(outcome)));
        let is_decided_condition = depth > 0 && set.width() == 1 && outcomes[0] != outcomes[1];
        // Each use of `undef` is a new value, so a test of one teaches nothing.
        if self.function.as_constant(value).is_none() {
            self.assign(value, Rc::new(set));
        }
        if is_decided_condition { self.require_operands(value, outcomes[1], depth - 1) } else { is_possible }
    }

    fn require_operands(&mut self, condition: Value, outcome: bool, depth: u32) -> bool {
        let function = self.function;
        let Some((operator, operands)) = function.operation(condition) else { return true };
        self.premises.insert(Premise::Definition(condition));
        let is = |value: Value, constant: bool| function.as_integer(value) == Some(constant.into());
        let alike = match (operator.opcode, operands) {
            (Opcode::ICmp(predicate), &[left, right]) => {
                let predicate = if outcome { predicate } else { negated(predicate) };
                let (lefts, rights) = (self.set_of(left), self.set_of(right));
                return self.require(left, &satisfying(&lefts, predicate, &rights), 0)
                    && self.require(right, &satisfying(&rights, swapped(predicate), &lefts), 0);
            }
            (Opcode::And, &[first, second]) if outcome => [first, second],
            (Opcode::Or, &[first, second]) if !outcome => [first, second],
            (Opcode::Select, &[first, second, otherwise]) if outcome && is(otherwise, false) => [first, second],
            (Opcode::Select, &[first, then, second]) if !outcome && is(then, true) => [first, second],
            _ => return true,
        };
        alike.into_iter().all(|part| self.require(part, &Set::of(1, [outcome.into()]), depth))
    }
}
