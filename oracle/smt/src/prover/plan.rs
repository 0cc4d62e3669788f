//! Chooses the attacks on a formula by what it is made of.

use thimble_word::{Bit, Word};

use super::{Attack, Effort, Method};
use crate::lemmas::{self, Lemmas};
use crate::smtlib::Theory;
use crate::term::{Binary, Shape, TRUTH, Term, Truth};

const VECTORS: Method = Method::Z3(Theory::Vectors);
const LINEAR: Method = Method::Z3(Theory::Linear);
const NONLINEAR: Method = Method::Z3(Theory::Nonlinear);

/// A formula is split into cases only after it has withstood this much effort whole.
const SPLIT_AFTER: Effort = 1;
/// A longer formula is not split, nor is a wider variable.
const MAX_SPLIT_NODES: usize = 3000;
const MAX_SPLIT_WIDTH: u32 = 8;

/// The attacks that suit a formula, the most promising first.
pub(super) fn attacks(formula: Truth<'_>) -> Vec<Attack<'_>> {
    let has = |is_it: fn(Binary) -> bool| {
        let words = formula.0.parts().filter(|part| part.width() != TRUTH || !is_it(Binary::And));
        words.into_iter().any(|part| matches!(part.node().shape, Shape::Binary(binary, ..) if is_it(binary)))
    };
    let has_bits = has(|it| matches!(it, Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::LShr));
    let exact = lemmas::with_shift_lemmas(formula);
    let mut whole = vec![(Method::Bdd, formula)];
    if lemmas::has_hard_arithmetic(formula) {
        let has_signs = has(|it| it == Binary::SignedLess) && has(|it| it == Binary::Mul);
        for is_signed in [true, false].into_iter().filter(|&it| has_signs || !it) {
            let form = |has_steps, has_bits| lemmas::abstracted(exact, Lemmas { is_signed, has_steps, has_bits });
            whole.extend([(LINEAR, form(false, false)), (LINEAR, form(true, false))]);
            whole.extend(
                (has_bits && !is_signed)
                    .then(|| [(VECTORS, form(false, false)), (VECTORS, form(false, true))])
                    .into_iter()
                    .flatten(),
            );
        }
        whole.extend([(VECTORS, exact), (NONLINEAR, formula)]);
    } else if has_bits {
        whole.extend([(VECTORS, exact), (LINEAR, exact)]);
    } else {
        whole.insert(0, (LINEAR, exact));
        whole.push((VECTORS, exact));
    }
    let attack = |method, form, split, failed_with| Attack { method, form, split, settled: Vec::new(), failed_with };
    let in_cases = splits(formula).into_iter().map(|(method, split)| attack(method, formula, Some(split), SPLIT_AFTER));
    in_cases.chain(whole.into_iter().map(|(method, form)| attack(method, form, None, 0))).collect()
}

/// Ways to split a formula into cases: by a variable if all are narrow, or else by the count of a shift.
fn splits<'t>(formula: Truth<'t>) -> Vec<(Method, Split<'t>)> {
    let (parts, variables): (Vec<_>, _) = (formula.0.parts().collect(), formula.0.variables());
    if parts.len() > MAX_SPLIT_NODES {
        return Vec::new();
    } else if variables.iter().all(|variable| variable.width() <= MAX_SPLIT_WIDTH) {
        let splits = variables.into_iter().map(|term| Split { term, end: 1 << term.width() });
        let best = splits.min_by_key(|split| split.case(formula, split.end / 3).0.parts().count());
        return best.map(|split| (Method::Bdd, split)).into_iter().collect();
    }
    let count_of = |part: &Term<'t>| match part.node().shape {
        Shape::Binary(Binary::Shl | Binary::LShr, _, count) if part.width() > MAX_SPLIT_WIDTH => Some(part.at(count)),
        _ => None,
    };
    let counts: Vec<_> = parts.iter().filter_map(count_of).filter(|count| count.pattern().is_none()).collect();
    let commonest = counts.iter().max_by_key(|&count| counts.iter().filter(|&other| other == count).count());
    let split = commonest.map(|&term| Split { term, end: term.width() as usize });
    let split = split.filter(|_| !lemmas::has_hard_arithmetic(formula));
    split.into_iter().flat_map(|split| [(LINEAR, split), (VECTORS, split)]).collect()
}

/// One case for each value of a term below `end`, and one for all its other values.
#[derive(Clone, Copy)]
pub(super) struct Split<'t> {
    term: Term<'t>,
    end: usize,
}

impl<'t> Split<'t> {
    pub fn cases(self) -> usize {
        self.end + 1
    }

    pub fn case(self, formula: Truth<'t>, number: usize) -> Truth<'t> {
        let value = |number: usize| self.term.constant(self.term.width(), number as u128);
        if number == self.end {
            return formula.and(&value(self.end - 1).unsigned_less(&self.term));
        }
        formula.substituted(&[(self.term, value(number))]).and(&self.term.equals(&value(number)))
    }
}
