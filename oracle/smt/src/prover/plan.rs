//! Chooses the solving methods (*attacks*) for a formula, based on the operators that it contains.

use thimble_word::{Bit, Word};

use super::{Attack, Effort, Method};
use crate::lemmas::{self, Lemmas, NARROW, residues};
use crate::smtlib::Theory;
use crate::term::{Binary, Shape, TRUTH, Term, Truth};

const VECTORS: Method = Method::Z3(Theory::Vectors);
const LINEAR: Method = Method::Z3(Theory::Linear);
const NONLINEAR: Method = Method::Z3(Theory::Nonlinear);

/// A formula is split into cases only once the effort exceeds this.
const SPLIT_AFTER: Effort = 1;
/// With more `and`s than this, as in a population count, bit-vectors are tried before integers.
const MANY_MASKS: usize = 12;
/// A longer formula is not split.
const MAX_SPLIT_NODES: usize = 3000;

/// The attacks that suit a formula, the most promising first.
pub(super) fn attacks(formula: Truth<'_>) -> Vec<Attack<'_>> {
    let attack = |method, form, split, failed_with| Attack { method, form, split, settled: Vec::new(), failed_with };
    let whole = forms(formula).into_iter().map(|(method, form)| attack(method, form, None, 0));
    let in_cases = splits(formula).into_iter().map(|(method, split)| attack(method, formula, Some(split), SPLIT_AFTER));
    whole.chain(in_cases).collect()
}

/// Ways to attack a formula whole.
fn forms(formula: Truth<'_>) -> Vec<(Method, Truth<'_>)> {
    let operators: Vec<_> = (formula.0.parts())
        .filter_map(|part| match part.node().shape {
            Shape::Binary(binary, left, _) if part.at(left).width() != TRUTH => Some(binary),
            _ => None,
        })
        .collect();
    let has = |wanted: &[Binary]| operators.iter().any(|binary| wanted.contains(binary));
    let has_bits = has(&[Binary::And, Binary::Or, Binary::Xor, Binary::Shl, Binary::LShr]);
    let (exact, is_hard) = (lemmas::with_shift_lemmas(formula), lemmas::has_hard_arithmetic(formula));
    let mut forms = match (has_bits, is_hard) {
        (false, false) => return vec![(LINEAR, exact), (Method::Bdd, formula), (VECTORS, exact)],
        (false, true) => Vec::new(),
        (true, _) => vec![(Method::Bdd, formula)],
    };
    let without_arithmetic = lemmas::without_arithmetic(formula);
    forms.extend((has_bits && without_arithmetic != formula).then_some((VECTORS, without_arithmetic)));
    if is_hard {
        let has_signs = has(&[Binary::SignedLess]) && has(&[Binary::Mul]);
        let form =
            |is_signed, has_steps, has_bits| lemmas::abstracted(exact, Lemmas { is_signed, has_steps, has_bits });
        let signs = [true, false].into_iter().filter(|&is_signed| has_signs || !is_signed);
        let linear =
            signs.flat_map(|is_signed| [false, true].map(|has_steps| (LINEAR, form(is_signed, has_steps, false))));
        let vectors = [true, false].into_iter().filter(|_| has_bits).map(|it| (VECTORS, form(false, false, it)));
        if operators.iter().filter(|&&binary| binary == Binary::And).count() > MANY_MASKS {
            forms.extend(vectors.chain(linear));
        } else {
            forms.extend(linear.chain(vectors));
        }
    }
    if let Some(form) = residues::abstracted(formula) {
        forms.extend([(LINEAR, form), (VECTORS, form)]);
    }
    let in_rows = [false, true].map(|is_swapped| lemmas::in_rows(formula, is_swapped));
    forms.extend(in_rows.into_iter().filter(|&form| form != formula && !is_hard).map(|form| (VECTORS, form)));
    forms.extend([(VECTORS, exact), if is_hard { (NONLINEAR, formula) } else { (LINEAR, exact) }]);
    forms
}

/// Ways to split a formula into cases, on the most common shift amount of its wide shifts.
fn splits<'t>(formula: Truth<'t>) -> Vec<(Method, Split<'t>)> {
    let parts: Vec<_> = formula.0.parts().collect();
    if parts.len() > MAX_SPLIT_NODES {
        return Vec::new();
    }
    let count_of = |part: &Term<'t>| match part.node().shape {
        Shape::Binary(Binary::Shl | Binary::LShr, _, count) if part.width() > NARROW => Some(part.at(count)),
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
