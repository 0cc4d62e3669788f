//! Abstracts a formula about modular congruences, so that no solver has to divide.
//!
//! The modulus is the divisor of the formula's last remainder. Each remainder and product becomes a fresh variable, and
//! each term involved in one gets another variable for its residue. The lemmas say how residues propagate through sums,
//! products and remainders. That is enough for Euclid's algorithm.

#[cfg(test)]
mod tests;

use thimble_word::{Bit, MAX_WIDTH, Word, mask};

use super::at_most;
use crate::term::{Binary, Shape, Term, Truth};

/// The maximum number of terms that get a residue.
const MAX_TERMS: usize = 48;

/// An operator, its operands and its result, at their own width.
type Found<'t> = (Binary, Term<'t>, Term<'t>, Term<'t>);

/// A sum, difference, product or remainder, at the common width.
#[derive(Clone, Copy)]
struct Operation<'t> {
    binary: Binary,
    left: Term<'t>,
    right: Term<'t>,
    result: Term<'t>,
    /// Whether it has not wrapped, or has wrapped by a multiple of the modulus.
    is_exact: Truth<'t>,
}

/// The formula with lemmas about residues in place of its remainders, if it has a product or a divisor that is unknown.
pub(crate) fn abstracted<'t>(formula: Truth<'t>) -> Option<Truth<'t>> {
    let binary = |part: Term<'_>| if let Shape::Binary(binary, ..) = part.node().shape { Some(binary) } else { None };
    let remainders = formula.0.parts().filter(|&part| binary(part) == Some(Binary::URem));
    let width = remainders.map(|part| part.width()).max()?;
    let mut found = Vec::new();
    let weakened = formula.0.rebuilt(|part, shape| {
        let Shape::Binary(binary, left, right) = shape else { return None };
        let (left, right, own) = (part.at(left), part.at(right), part.width());
        let result = match binary {
            Binary::Add | Binary::Sub => part.with_shape(shape),
            Binary::Mul | Binary::URem => part.terms.variable(own),
            _ => return None,
        };
        found.push((binary, left, right, result));
        Some(result)
    });
    let modulus = found.iter().rev().find(|it| it.0 == Binary::URem)?.2.resize(width);
    let is_hard = modulus.pattern().is_none() || found.iter().any(|it| it.0 == Binary::Mul);
    // A product's overflow is read off a wider product, which has become a variable too.
    let width = found.iter().filter(|it| it.0 == Binary::Mul).map(|it| it.3.width()).fold(width, u32::max);
    let modulus = modulus.resize(width);
    let operations = operations(&found, modulus);
    let mut terms: Vec<_> = operations.iter().flat_map(|it| [it.left, it.right, it.result]).chain([modulus]).collect();
    terms.sort_by_key(|term| term.id);
    terms.dedup();
    if !is_hard || terms.len() > MAX_TERMS {
        return None;
    }
    let bits = modulus.most().max(1).ilog2() + 1;
    let residues: Vec<_> = terms.iter().map(|term| term.terms.variable(bits).resize(width)).collect();
    let residue = |term: Term<'t>| residues[terms.partition_point(|other| other.id < term.id)];
    let modular = lemmas(modulus, &terms, &operations, &residue);
    let facts = operations.iter().filter(|it| it.binary == Binary::URem).map(|&it| remainder_bounds(it));
    Some(Truth(weakened).and(&formula.0.terms.all(facts)).and(&modulus.is_zero().or(&modular)))
}

/// The operations in `found`, extended to the width of the modulus.
fn operations<'t>(found: &[Found<'t>], modulus: Term<'t>) -> Vec<Operation<'t>> {
    let wide = |term: Term<'t>| term.resize(modulus.width());
    let operation = |&(binary, left, right, result): &Found<'t>| {
        let fits =
            if binary == Binary::Mul { product_fits(found, [left, right]) } else { sum_fits(binary, left, right) };
        let is_exact = fits.or(&divides_power(modulus, result.width()));
        Operation { binary, left: wide(left), right: wide(right), result: wide(result), is_exact }
    };
    found.iter().filter(|it| it.3.width() <= modulus.width()).map(operation).collect()
}

/// Whether a sum or a difference of unsigned numbers does not wrap.
fn sum_fits<'t>(binary: Binary, left: Term<'t>, right: Term<'t>) -> Truth<'t> {
    if binary == Binary::Sub { at_most(right, left) } else { at_most(left, left.add(&right)) }
}

/// Whether a product is known not to wrap: by its factors' ranges, or by a product of the same factors that cannot.
fn product_fits<'t>(found: &[Found<'t>], [left, right]: [Term<'t>; 2]) -> Truth<'t> {
    let never_wraps = |a: Term<'t>, b: Term<'t>| a.most().checked_mul(b.most()).is_some_and(|it| it <= mask(a.width()));
    let wider = found
        .iter()
        .filter(|&&(binary, a, b, _)| binary == Binary::Mul && a.width() > left.width() && never_wraps(a, b));
    let mut same =
        wider.filter(|&&(_, a, b, _)| [[a, b], [b, a]].contains(&[left, right].map(|it| it.resize(a.width()))));
    match same.next() {
        Some(&(.., product)) => at_most(product, left.all_ones().resize(product.width())),
        None => left.truth(never_wraps(left, right)),
    }
}

/// Whether a modulus divides two to the power of `exponent`.
fn divides_power(modulus: Term<'_>, exponent: u32) -> Truth<'_> {
    let below = modulus.sub(&modulus.one());
    let most = modulus.constant(modulus.width(), mask(exponent.min(modulus.width())));
    modulus.and(&below).is_zero().and(&at_most(below, most))
}

fn remainder_bounds(Operation { left, right, result, .. }: Operation<'_>) -> Truth<'_> {
    let is_reduced = result.unsigned_less(&right).and(&result.unsigned_less(&left));
    right.is_zero().or(&left.unsigned_less(&right)).choose(result.equals(&left), is_reduced)
}

/// What holds of the residues of some terms, if the modulus is not zero.
fn lemmas<'t>(
    modulus: Term<'t>,
    terms: &[Term<'t>],
    operations: &[Operation<'t>],
    residue: &dyn Fn(Term<'t>) -> Term<'t>,
) -> Truth<'t> {
    let agree = |one: Term<'t>, other: Term<'t>| residue(one).equals(&residue(other));
    let mut facts = vec![residue(modulus).is_zero()];
    for (number, &term) in terms.iter().enumerate() {
        let own = residue(term);
        facts.push(own.unsigned_less(&modulus).and(&term.unsigned_less(&modulus).implies(own.equals(&term))));
        facts.push(term.equals(&modulus).implies(own.is_zero()));
        facts.push(divides_power(modulus, MAX_WIDTH).implies(own.equals(&term.and(&modulus.sub(&modulus.one())))));
        facts.extend(terms[..number].iter().map(|&other| term.equals(&other).implies(agree(term, other))));
    }
    for (number, one) in operations.iter().enumerate() {
        let [left, right] = [one.left, one.right].map(|operand| residue(operand).is_zero());
        facts.push(match one.binary {
            Binary::URem => right.implies(agree(one.result, one.left)),
            Binary::Mul => one.is_exact.and(&left.or(&right)).implies(residue(one.result).is_zero()),
            _ => one.is_exact.and(&right).implies(agree(one.result, one.left)),
        });
        for other in operations[..number].iter().filter(|it| it.binary == one.binary && it.binary != Binary::URem) {
            let straight = agree(one.left, other.left).and(&agree(one.right, other.right));
            let crossed = agree(one.left, other.right).and(&agree(one.right, other.left));
            let are_alike = if one.binary == Binary::Sub { straight } else { straight.or(&crossed) };
            facts.push(are_alike.and(&one.is_exact).and(&other.is_exact).implies(agree(one.result, other.result)));
        }
    }
    modulus.terms.all(facts)
}
