//! Solves a whole formula with its BDD. Narrow products and quotients are exact, and quantifiers are supported.

use rustc_hash::FxHashMap;

use super::table::{Bdd, FALSE, TRUE, Table};
use super::{Bits, Circuit, conjuncts_of, set_bits};
use crate::Answer;
use crate::term::{Id, Query};

/// The widest product or quotient of unknowns whose BDD is small enough.
const EXACT_WIDTH: usize = 8;
/// The most bits that a constant divisor of a wider word may have for its BDD to stay small enough.
const MAX_DIVISOR_BITS: usize = 6;

/// Whether a formula is satisfiable, with the value of the variable at each of `places` in the least solution. A wide
/// product is left unconstrained, so the solution may be spurious.
pub(crate) fn solve(query: &Query, places: &[Option<Id>], most_steps: usize) -> (Answer, Vec<u128>) {
    let mut circuit = Circuit { exact_width: EXACT_WIDTH, ..Circuit::new(query, most_steps) };
    let all = conjuncts_of(query).into_iter().rev().fold(TRUE, |all, conjunct| {
        let next = if all == FALSE { FALSE } else { circuit.truth(conjunct) };
        circuit.table.and(all, next)
    });
    circuit.answer(all, places)
}

/// Solves `outer` together with each of `inner`, which are universally quantified over the variables at `bound`. The
/// answer is unknown unless every operation is encoded exactly.
pub(crate) fn solve_for_all(
    query: &Query,
    (outer, inner, bound): (Id, &[Id], &[Id]),
    places: &[Option<Id>],
    most_steps: usize,
) -> (Answer, Vec<u128>) {
    let mut circuit = Circuit { exact_width: EXACT_WIDTH, ..Circuit::new(query, most_steps) };
    let mut all = circuit.truth(outer);
    for &claim in inner {
        let holds = circuit.truth(claim);
        let (table, is_bound) = (&mut circuit.table, |level: u64| bound.contains(&(level as Id)));
        let fails = table.not(holds);
        let can_fail = table.exists(fails, &is_bound, &mut FxHashMap::default());
        all = table.choose(can_fail, FALSE, all);
    }
    if circuit.is_exact { circuit.answer(all, places) } else { (Answer::Unknown, Vec::new()) }
}

impl Circuit<'_> {
    fn answer(&mut self, root: Bdd, places: &[Option<Id>]) -> (Answer, Vec<u128>) {
        if self.table.is_exhausted() {
            return (Answer::Unknown, Vec::new());
        } else if root == FALSE {
            return (Answer::Impossible, Vec::new());
        }
        let set = self.table.least_solution(root);
        let number = |bits: &Bits| bits.iter().rev().fold(0, |number, bit| number << 1 | u128::from(set.contains(bit)));
        let value = |place: &Option<Id>| self.bits[(*place)? as usize].as_ref().map(number);
        (Answer::Possible, places.iter().map(|place| value(place).unwrap_or(0)).collect())
    }

    pub(super) fn long_product(&mut self, left: &[Bdd], right: &[Bdd]) -> Bits {
        (0..left.len()).fold(vec![FALSE; left.len()], |total, place| {
            let moved = std::iter::repeat_n(FALSE, place).chain(left.iter().copied()).take(left.len());
            let row: Bits = moved.map(|bit| self.table.and(bit, right[place])).collect();
            self.sum(&total, &row, FALSE)
        })
    }

    pub(super) fn can_divide_by(&self, divisor: &[Bdd]) -> bool {
        let is_small = |places: Vec<usize>| places.iter().all(|&place| place < MAX_DIVISOR_BITS);
        divisor.len() <= self.exact_width || self.exact_width > 0 && set_bits(divisor).is_some_and(is_small)
    }

    /// The quotient and the remainder. For a zero divisor these are all ones and the dividend, as in SMT-LIB.
    pub(super) fn long_division(&mut self, dividend: &[Bdd], divisor: &[Bdd]) -> (Bits, Bits) {
        let (mut quotient, mut remainder) = (vec![FALSE; dividend.len()], vec![FALSE; dividend.len()]);
        let complement: Bits = divisor.iter().map(|&bit| Table::not(&mut self.table, bit)).collect();
        for place in (0..dividend.len()).rev() {
            // The remainder is at most the bits taken so far, so its top bit is clear.
            remainder.rotate_right(1);
            remainder[0] = dividend[place];
            let (is_less, reduced) = (self.less(&remainder, divisor), self.sum(&remainder, &complement, TRUE));
            remainder = self.choose(is_less, &remainder, &reduced);
            quotient[place] = self.table.not(is_less);
        }
        (quotient, remainder)
    }
}
