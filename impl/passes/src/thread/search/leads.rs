//! The values that a walk tracks, and the cheap tests that decide whether to query the path solver.

use thimble_ir::{Block, Edge, Op, Point, Value};
use thimble_ranger::{dependencies, exports};
use thimble_word::{Opcode, Operator};

use super::{MAX_VALUES, Search, Step, Values};

/// Through how many definitions the terms of a sum are followed.
const MAX_SUM_DEPTH: u32 = 6;

/// The kind of input that a phi takes on an edge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Input {
    Arbitrary,
    /// A value about which something may be known.
    Telling,
    Constant,
}

impl Search<'_> {
    /// Whether any of these values could have a different range on one path than on another.
    pub(super) fn is_hopeful(&self, values: &Values) -> bool {
        values.iter().any(|&value| self.function[value].is_phi() || self.ranger.is_narrowed_outside(value, self.branch))
            // To save time, a normal walk does not follow a back edge only to use the branch's own outcome on the
            // previous iteration.
            || (self.exhaustive_length.is_some() && self.ranger.exports_any(self.branch, |value| values.contains(&value)))
    }

    /// Adds a value, and those that it is computed from.
    pub(super) fn track(&self, values: &mut Values, root: Value) {
        let mut next = values.len();
        let add = |values: &mut Values, value: Value| {
            if values.len() < MAX_VALUES && self.function.as_constant(value).is_none() && !values.contains(&value) {
                values.push(value);
            }
        };
        add(values, root);
        while let Some(&value) = values.get(next) {
            dependencies(self.function, value).iter().for_each(|&operand| add(values, operand));
            next += 1;
        }
    }

    /// The tracked values, translated to before an edge, and the most informative input that a phi among them takes on
    /// it.
    pub(super) fn values_before(&self, values: &Values, edge: Edge) -> (Values, Input) {
        let head = Some(self.function.target(edge));
        let (mut earlier, mut phis) = (Values::new(), Values::new());
        for &value in values {
            if self.function.block_of(value) != head {
                earlier.push(value);
            } else if self.function[value].is_phi() {
                phis.push(value);
            }
        }
        let mut best = Input::Arbitrary;
        for &phi in &phis {
            let input = self.function.phi_input(phi, edge);
            if self.function.as_constant(input).is_some() {
                best = Input::Constant;
            } else if best == Input::Arbitrary && (earlier.contains(&input) || !self.is_arbitrary(input, edge)) {
                best = Input::Telling;
            }
            self.track(&mut earlier, input);
        }
        (earlier, best)
    }

    /// Whether a value is opaque, has no range from attributes or metadata, and has not been narrowed before an edge.
    fn is_arbitrary(&self, value: Value, edge: Edge) -> bool {
        self.ranger.is_arbitrary(value) && !self.ranger.is_narrowed_at(value, Point::end(self.function.source(edge)))
    }

    /// Whether a cheap test suggests that the branch is decided on every path. To save time, other such branches are
    /// left to `vrp`.
    pub(super) fn is_plainly_promising(&self, values: &Values) -> bool {
        let tested = if values.len() <= 2 { &values[..] } else { &values[..1] };
        values.is_empty()
            || self.function.outgoing(self.branch).len() == 1
            || tested.iter().any(|&value| self.ranger.is_narrowed_at(value, Point::end(self.branch)))
    }

    pub(super) fn has_free_side(&self, decider: Value) -> bool {
        let function = self.function;
        let Some((Operator { opcode: Opcode::ICmp(_), .. }, &[left, right])) = function.operation(decider) else {
            return false;
        };
        let is_untested =
            |side: Value| self.ranger.is_arbitrary(side) && !self.ranger.is_narrowed_outside(side, self.branch);
        [(left, right), (right, left)]
            .into_iter()
            .any(|(side, other)| is_untested(side) && !self.may_come_from(other, side))
    }

    /// Whether `source` is among the nearest values that one is computed from, on any path.
    fn may_come_from(&self, value: Value, source: Value) -> bool {
        let (mut sources, mut next) = (Values::new(), 0);
        self.track(&mut sources, value);
        while let Some(&value) = sources.get(next) {
            let inputs =
                self.function[value].operands.iter().take(MAX_VALUES).filter(|_| self.function[value].is_phi());
            inputs.for_each(|&input| self.track(&mut sources, input));
            next += 1;
        }
        sources.contains(&source)
    }

    /// Whether a two-way branch and a condition on the path share at least two values, and one of the two compares a
    /// sum or difference of variables. Linear relations are too expensive to try on any other path.
    pub(super) fn needs_sums(&self, condition: Value) -> bool {
        let function = self.function;
        let is_sum = |&side: &Value| match function.operation(side) {
            Some((Operator { opcode: Opcode::Add | Opcode::Sub, .. }, terms)) => {
                terms.iter().all(|&term| function.as_constant(term).is_none())
            }
            _ => false,
        };
        let compares_a_sum = |condition: Value| matches!(function.operation(condition), Some((Operator { opcode: Opcode::ICmp(_), .. }, sides)) if sides.iter().any(is_sum));
        let is_alike = |block: Block| {
            let is_shared = |value: &Value| self.ranger.exports_any(block, |export| export == *value);
            (compares_a_sum(condition) || function.condition(block).is_some_and(compares_a_sum))
                && exports(function, self.branch).into_iter().filter(is_shared).count() >= 2
        };
        matches!(function[function.terminator(self.branch)].op, Op::Branch)
            && self.steps.last().is_some_and(|first| {
                let source = function.source(first.edge);
                let above = self.dominators.sole_entry(function, source).map(|edge| function.source(edge));
                [source].into_iter().chain(above).any(is_alike) && !self.has_free_term(condition, source)
            })
    }

    /// Whether a condition has a term that nothing has tested and that cannot cancel out. Such a term lets a
    /// comparison of sums go either way. `start` is the first block of the path.
    fn has_free_term(&self, condition: Value, start: Block) -> bool {
        let mut terms = Values::new();
        self.add_untested_terms(condition, start, MAX_SUM_DEPTH, &mut terms);
        terms.iter().any(|term| terms.iter().filter(|&other| other == term).count() == 1)
    }

    fn add_untested_terms(&self, value: Value, start: Block, depth: u32, terms: &mut Values) {
        let function = self.function;
        let is_tested_by = |step: &Step| self.ranger.exports_any(function.source(step.edge), |export| export == value);
        if depth == 0
            || function.as_constant(value).is_some()
            || self.steps.iter().any(is_tested_by)
            || self.ranger.is_narrowed_at(value, Point::end(start))
        {
            return;
        }
        match (function.operation(value), self.origin(value)) {
            (Some((_, operands)), _) => {
                operands.iter().for_each(|&it| self.add_untested_terms(it, start, depth - 1, terms))
            }
            (None, Some(input)) if input != value => self.add_untested_terms(input, start, depth - 1, terms),
            (None, None) if function[value].is_phi() => {}
            (None, _) => terms.push(value),
        }
    }

    /// Whether the branch, translated along the path so far, tests a phi or compares one with a constant. Such a walk
    /// is cheap and usually succeeds, so it continues past the limits on visits and failures.
    pub(super) fn chases_a_phi(&self) -> bool {
        let function = self.function;
        let tested = function.decider(self.branch).map(|decider| match function.operation(decider) {
            Some((Operator { opcode: Opcode::ICmp(_), .. }, &[left, right]))
                if function.as_constant(right).is_some() =>
            {
                left
            }
            _ => decider,
        });
        tested.and_then(|value| self.origin(value)).is_some_and(|origin| function[origin].is_phi())
    }
}
