//! Candidate invariants for floating-point loop phis: a phi keeps its sign, is not NaN, or stays on one side of a
//! constant.

use smallvec::SmallVec;
use thimble_certificate::linear::floats::{INFINITY, format_of, rank};
use thimble_certificate::linear::{Sum, Variable};
use thimble_ir::Value;

use super::{Guess, Loop, add};
use crate::linear::conditions::sources;

/// How many floating-point phis of one header have guesses.
const MAX_PHIS: usize = 4;
/// How many values in the backward slice of a phi or a condition are searched for constants.
const MAX_VALUES: usize = 16;
/// How many of those constants are tried.
const MAX_CONSTANTS: usize = 4;

impl Loop<'_> {
    /// Guesses bounds for each float phi, from the constants that it starts at, is computed from or is compared with.
    pub(super) fn guess_floats(&self, guesses: &mut Vec<Guess>) {
        let function = self.ranger.function;
        let tests = self.latches.iter().filter_map(|&latch| function.condition(function.source(latch)));
        for phi in self.float_phis() {
            let constants = self.behind([phi].into_iter().chain(tests.clone())).into_iter();
            let bounds = constants.filter_map(|it| rank(function, it)?.as_constant()).take(MAX_CONSTANTS);
            for (side, bound) in bounds.flat_map(|it| [(1, it), (-1, it)]).chain([(1, 0), (1, -1), (-1, INFINITY)]) {
                self.guess_bound(phi, side, bound, guesses);
            }
        }
    }

    /// Guesses that the phis that a condition depends on stay on one side of the condition's constants.
    pub(super) fn wish_floats(&self, condition: Value, guesses: &mut Vec<Guess>) {
        let function = self.ranger.function;
        let constants = sources(function, condition).iter().filter_map(|&it| rank(function, it)?.as_constant());
        for constant in constants {
            let values = self.behind([condition]);
            for phi in self.float_phis().filter(|phi| values.contains(phi)) {
                for (side, gap) in [(1, 0), (1, 1), (-1, 0), (-1, 1)] {
                    self.guess_bound(phi, side, constant + side * gap, guesses);
                }
            }
        }
    }

    fn float_phis(&self) -> impl Iterator<Item = Value> {
        let function = self.ranger.function;
        function.phis(self.header).iter().copied().filter(|&phi| format_of(function, phi).is_some()).take(MAX_PHIS)
    }

    /// Some values and those that they are computed from within the loop, nearest first.
    fn behind(&self, roots: impl IntoIterator<Item = Value>) -> SmallVec<[Value; MAX_VALUES]> {
        let (function, mut values, mut next) = (self.ranger.function, SmallVec::from_iter(roots), 0);
        while let Some(&value) = values.get(next) {
            let read = if function[value].is_phi() { &function[value].operands } else { sources(function, value) };
            for &source in read.iter().take(MAX_VALUES).filter(|_| !self.is_older(value)) {
                if values.len() < MAX_VALUES && !values.contains(&source) {
                    values.push(source);
                }
            }
            next += 1;
        }
        values
    }

    /// Guesses that a phi's rank is at least a bound if `side` is 1, and at most that if it is -1.
    fn guess_bound(&self, phi: Value, side: i128, bound: i128, guesses: &mut Vec<Guess>) {
        let function = self.ranger.function;
        let mut constants = function[phi].operands.iter().filter_map(|&it| rank(function, it)?.as_constant());
        if bound <= INFINITY && constants.all(|input| side * (input - bound) >= 0) {
            let sum = Sum::from(-side * bound).plus(side, &Variable::Rank(phi).into());
            add(guesses, Guess { sum, modulus: None, untested: SmallVec::new() });
        }
    }
}
