//! Simplifies a formula at the word level, where that is cheap and bit-level reasoning is not.
//!
//! Terms that are equal by the ring laws, or up to the order of the operands of `and`, `or` and `xor`, are merged into
//! one term. Nothing else about them changes, so the formula gets no harder for a BDD or for Z3.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use thimble_word::{Bit, Word, mask};

use crate::term::{Binary, Id, Shape, TRUTH, Term, Truth};

/// A sum or a chain with more parts than this is treated as an atom by the terms that contain it.
const MAX_PARTS: usize = 96;
/// A product with more factors than this is treated as an atom.
const MAX_DEGREE: usize = 4;
/// How many rounds of substituting the conjuncts into each other are made.
const ROUNDS: usize = 3;
/// How many products and quotients get pairwise congruence lemmas.
const MAX_COMPARED: usize = 8;

/// The coefficient of each product of terms. None is zero.
type Polynomial = BTreeMap<Vec<Id>, u128>;

/// A normal form. Terms with the same key are equal.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Polynomial(u32, Polynomial),
    /// That a polynomial is zero.
    Root(u32, Polynomial),
    Chain(Binary, Vec<Id>),
}

/// A formula with the same solutions.
pub(crate) fn merged(formula: Truth<'_>) -> Truth<'_> {
    let mut formula = rebuilt(formula, &FxHashMap::default());
    for _ in 0..ROUNDS {
        let literal = |conjunct: Truth<'_>| match conjunct.0.node().shape {
            Shape::Not(denied) => (denied, false),
            _ => (conjunct.0.id, true),
        };
        let smaller = rebuilt(formula, &formula.conjuncts().into_iter().map(literal).collect());
        if smaller.0.parts().count() >= formula.0.parts().count() {
            break;
        }
        formula = smaller;
    }
    formula
}

/// Adds lemmas that products and quotients of equal operands are equal, even at different widths. Without them, a BDD
/// leaves each one unconstrained, and Z3 would bit-blast each one.
pub(crate) fn with_congruence<'t>(formula: Truth<'t>) -> Truth<'t> {
    let hard = |part: Term<'t>| match part.node().shape {
        Shape::Binary(binary @ (Binary::Mul | Binary::UDiv | Binary::URem), left, right) => {
            let words = [part.at(left), part.at(right), part];
            (!words[1].pattern().is_some_and(u128::is_power_of_two)).then_some((binary, words))
        }
        _ => None,
    };
    let hard: Vec<_> = formula.0.parts().filter_map(hard).take(MAX_COMPARED).collect();
    let lemmas = hard.iter().enumerate().flat_map(|(number, &(binary, first))| {
        hard[..number]
            .iter()
            .filter(move |it| it.0 == binary)
            .map(move |&(_, second)| congruence(binary, first, second))
    });
    formula.and(&formula.0.terms.all(lemmas))
}

/// The congruence lemma for two operations, each given as its two operands and its result.
fn congruence<'t>(binary: Binary, first: [Term<'t>; 3], second: [Term<'t>; 3]) -> Truth<'t> {
    let (narrow, wide) = if first[0].width() <= second[0].width() { (first, second) } else { (second, first) };
    let agree = |one: usize, other: usize| match (narrow[one].width(), wide[other].width()) {
        (low, high) if low == high => narrow[one].equals(&wide[other]),
        (low, _) if binary == Binary::Mul => narrow[one].equals(&wide[other].truncate(low)),
        (_, high) => narrow[one].zero_extend(high).equals(&wide[other]),
    };
    let are_alike = match binary {
        Binary::Mul => agree(0, 0).and(&agree(1, 1)).or(&agree(0, 1).and(&agree(1, 0))),
        _ => agree(0, 0).and(&agree(1, 1)).and(&wide[1].is_zero().not()),
    };
    are_alike.not().or(&agree(2, 2))
}

/// The formula with its equal terms merged. `literals` are its conjuncts: each is asserted once, and is replaced by a
/// constant wherever it occurs inside another.
fn rebuilt<'t>(formula: Truth<'t>, literals: &FxHashMap<Id, bool>) -> Truth<'t> {
    let (mut merger, mut stated) = (Merger::default(), formula.0.truth(true));
    let rest = formula.0.rebuilt(|part, shape| {
        let mut term = part.with_shape(shape);
        if let Shape::Binary(binary, left, right) = term.node().shape {
            term = merger.first_like(term, binary, [part.at(left), part.at(right)]);
        }
        let Some(&holds) = literals.get(&part.id) else { return Some(term) };
        stated = stated.and(&if holds { Truth(term) } else { Truth(term).not() });
        Some(part.truth(holds).0)
    });
    stated.and(&Truth(rest))
}

#[derive(Default)]
struct Merger<'t> {
    firsts: FxHashMap<Key, Term<'t>>,
    polynomials: FxHashMap<Id, Polynomial>,
    /// The operands of a chain of one operator, sorted.
    chains: FxHashMap<(Binary, Id), Vec<Id>>,
}

impl<'t> Merger<'t> {
    /// The first term seen that is known to equal `term`, which applies `binary` to `operands`.
    fn first_like(&mut self, term: Term<'t>, binary: Binary, operands: [Term<'t>; 2]) -> Term<'t> {
        let width = operands[0].width();
        let Some(polynomial) = self.combined(binary, operands) else {
            let chains = matches!(binary, Binary::And | Binary::Or | Binary::Xor);
            return if chains { self.chained(term, binary, operands) } else { term };
        };
        match (constant_of(&polynomial), binary) {
            (Some(difference), Binary::Equal) => term.truth(difference == 0).0,
            (Some(constant), _) => term.constant(width, constant),
            (None, Binary::Equal) => {
                let negated = scaled(&polynomial, mask(width), width);
                *self.firsts.entry(Key::Root(width, polynomial.min(negated))).or_insert(term)
            }
            (None, _) => {
                let first = *self.firsts.entry(Key::Polynomial(width, polynomial.clone())).or_insert(term);
                self.polynomials.entry(first.id).or_insert(polynomial);
                first
            }
        }
    }

    /// The polynomial of a result; for an equation, the difference of its sides.
    fn combined(&mut self, binary: Binary, [left, right]: [Term<'t>; 2]) -> Option<Polynomial> {
        let width = Some(left.width()).filter(|&width| width != TRUTH)?;
        let minus = |left, right: &Polynomial| sum(left, &scaled(right, mask(width), width), width);
        let polynomial = match (binary, right.pattern()) {
            (Binary::Add, _) => sum(self.polynomial(left), &self.polynomial(right), width),
            (Binary::Sub | Binary::Equal, _) => minus(self.polynomial(left), &self.polynomial(right)),
            (Binary::Xor, Some(ones)) if ones == mask(width) => minus(self.polynomial(right), &self.polynomial(left)),
            (Binary::Shl, Some(count)) if count < width.into() => scaled(&self.polynomial(left), 1 << count, width),
            (Binary::Mul, _) => product(&self.polynomial(left), &self.polynomial(right), width)?,
            _ => return None,
        };
        (polynomial.len() <= MAX_PARTS).then_some(polynomial)
    }

    fn polynomial(&mut self, term: Term<'t>) -> Polynomial {
        match (term.pattern(), self.polynomials.get(&term.id)) {
            (Some(0), _) => Polynomial::new(),
            (Some(constant), _) => [(Vec::new(), constant)].into(),
            (None, Some(known)) => known.clone(),
            (None, None) => {
                let alone = Polynomial::from([(vec![term.id], 1)]);
                self.firsts.entry(Key::Polynomial(term.width(), alone.clone())).or_insert(term);
                alone
            }
        }
    }

    fn chained(&mut self, term: Term<'t>, binary: Binary, operands: [Term<'t>; 2]) -> Term<'t> {
        let parts = |term: Term<'t>| self.chains.get(&(binary, term.id)).cloned().unwrap_or_else(|| vec![term.id]);
        let mut chain = operands.map(parts).concat();
        chain.sort_unstable();
        if binary != Binary::Xor {
            chain.dedup();
        }
        if chain.len() > MAX_PARTS {
            return term;
        }
        let first = *self.firsts.entry(Key::Chain(binary, chain.clone())).or_insert(term);
        self.chains.entry((binary, first.id)).or_insert(chain);
        first
    }
}

fn constant_of(polynomial: &Polynomial) -> Option<u128> {
    polynomial.keys().all(Vec::is_empty).then(|| polynomial.values().sum())
}

fn sum(mut left: Polynomial, right: &Polynomial, width: u32) -> Polynomial {
    for (factors, &coefficient) in right {
        let total = left.entry(factors.clone()).or_default();
        *total = total.wrapping_add(coefficient) & mask(width);
    }
    left.retain(|_, coefficient| *coefficient != 0);
    left
}

fn scaled(polynomial: &Polynomial, factor: u128, width: u32) -> Polynomial {
    let scale =
        |(factors, coefficient): (&Vec<Id>, &u128)| (factors.clone(), coefficient.wrapping_mul(factor) & mask(width));
    polynomial.iter().map(scale).filter(|&(_, coefficient)| coefficient != 0).collect()
}

fn product(left: &Polynomial, right: &Polynomial, width: u32) -> Option<Polynomial> {
    (left.len() * right.len() <= MAX_PARTS).then_some(())?;
    let mut total = Polynomial::new();
    for (factors, &coefficient) in left {
        let times = |(others, coefficient): (Vec<Id>, u128)| {
            let mut all = [&factors[..], &others].concat();
            all.sort_unstable();
            (all.len() <= MAX_DEGREE).then_some((all, coefficient))
        };
        total = sum(total, &scaled(right, coefficient, width).into_iter().map(times).collect::<Option<_>>()?, width);
    }
    Some(total)
}
