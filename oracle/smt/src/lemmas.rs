//! Abstracts a formula so that no solver has to multiply or divide wide words.
//!
//! Each such product and quotient becomes a fresh variable, constrained by lemmas that hold for the real operation. So
//! every solution of the formula gives a solution of the abstraction, and if the abstraction is unsatisfiable, so is
//! the formula.
//!
//! All products are extended to the width of the widest, so that products of different widths can be compared.

pub(crate) mod residues;
#[cfg(test)]
mod tests;

use thimble_word::{Bit, Word, mask};

use crate::term::{Binary, Shape, Term, Truth};

/// Up to this width, a solver does better with the real circuit.
pub(crate) const NARROW: u32 = 8;
/// The lemmas that relate pairs of operations are omitted if there are more than this many of one kind.
const MAX_RELATED: usize = 24;
/// How many of the constants that a formula compares with are used as bounds on factors.
const MAX_LANDMARKS: usize = 8;

/// Which lemmas to use. More of them prove more, and take longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lemmas {
    /// Whether a product is taken as that of the operands' magnitudes, with a sign.
    pub is_signed: bool,
    /// Whether to say by how much one product exceeds another.
    pub has_steps: bool,
    /// Whether to speak of a product's leading and trailing bits.
    pub has_bits: bool,
}

/// The unsigned product of two words.
#[derive(Clone, Copy)]
struct Product<'t> {
    left: Term<'t>,
    right: Term<'t>,
    low: Term<'t>,
    overflows: Truth<'t>,
}

/// An unsigned division. Its results mean nothing if the divisor is zero.
#[derive(Clone, Copy)]
struct Division<'t> {
    dividend: Term<'t>,
    divisor: Term<'t>,
    quotient: Term<'t>,
    remainder: Term<'t>,
}

/// Whether a node is a product or quotient that is abstracted.
fn is_hard(term: Term<'_>) -> bool {
    let is_unknown = |id| term.at(id).pattern().is_none();
    match term.node().shape {
        Shape::Binary(Binary::Mul, left, right) => term.width() > NARROW && is_unknown(left) && is_unknown(right),
        Shape::Binary(Binary::UDiv | Binary::URem, _, right) => term.width() > NARROW && is_unknown(right),
        _ => false,
    }
}

/// Whether a formula has a product or quotient that [`abstracted`] replaces.
pub(crate) fn has_hard_arithmetic(formula: Truth<'_>) -> bool {
    formula.0.parts().any(is_hard)
}

/// The formula with variables for its wide products and quotients, and with the lemmas about those.
pub(crate) fn abstracted(formula: Truth<'_>, lemmas: Lemmas) -> Truth<'_> {
    let Some(width) = formula.0.parts().filter(|&part| is_hard(part)).map(|part| part.width()).max() else {
        return formula;
    };
    let mut found = Abstraction { width, lemmas, products: Vec::new(), divisions: Vec::new() };
    let weakened = formula.0.rebuilt(|part, shape| match shape {
        Shape::Binary(binary, left, right) if is_hard(part) => {
            Some(found.replace(binary, part.at(left), part.at(right)))
        }
        _ => None,
    });
    let facts = found.facts(&landmarks(formula));
    Truth(weakened).and(&formula.0.terms.all(facts))
}

/// The formula with a fresh variable for each wide sum, difference, product and quotient of unknowns, and no lemmas.
/// This leaves only the bit-level reasoning, which suffices if the formula itself constrains those results enough.
pub(crate) fn without_arithmetic(formula: Truth<'_>) -> Truth<'_> {
    Truth(formula.0.rebuilt(|part, _| match part.node().shape {
        Shape::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::UDiv | Binary::URem, left, right)
            if part.width() > NARROW && part.at(left).pattern().or(part.at(right).pattern()).is_none() =>
        {
            Some(part.terms.variable(part.width()))
        }
        _ => None,
    }))
}

/// An equal formula in which each narrow product is a long multiplication, with a row for each bit of one factor. Where
/// the formula has a loop over those bits too, a solver then finds that the partial sums match.
pub(crate) fn in_rows(formula: Truth<'_>, is_swapped: bool) -> Truth<'_> {
    Truth(formula.0.rebuilt(|part, shape| {
        let Shape::Binary(Binary::Mul, left, right) = shape else { return None };
        let [bits, row] = if is_swapped { [right, left] } else { [left, right] }.map(|id| part.at(id));
        let add_row = |sum, place: u32| {
            let is_clear = bits.and(&part.constant(part.width(), 1 << place)).is_zero();
            Term::select(&is_clear, &sum, &row.shl(&part.constant(part.width(), place.into())).add(&sum))
        };
        let is_wanted = part.width() <= NARROW && bits.pattern().or(row.pattern()).is_none();
        is_wanted.then(|| (0..part.width()).fold(part.zero(), add_row))
    }))
}

/// The formula with the lemmas that order its shifts by unknown counts. The shifts themselves stay.
pub(crate) fn with_shift_lemmas(formula: Truth<'_>) -> Truth<'_> {
    let mut facts = Vec::new();
    for (kind, lemma) in [(Binary::LShr, right_shift_order as fn(_, _) -> _), (Binary::Shl, left_shift_order)] {
        let shifts: Vec<_> = (formula.0.parts())
            .filter_map(|part| match part.node().shape {
                Shape::Binary(binary, value, count) if binary == kind => Some([part.at(value), part.at(count)]),
                _ => None,
            })
            .filter(|shift| shift[0].width() > NARROW && shift.iter().all(|operand| operand.pattern().is_none()))
            .collect();
        facts.extend(pairs(&shifts).filter(|(a, b)| a[0].width() == b[0].width()).map(|(a, b)| lemma(a, b)));
    }
    formula.and(&formula.0.terms.all(facts))
}

/// The constants that a formula compares with, as magnitudes.
fn landmarks(formula: Truth<'_>) -> Vec<u128> {
    let mut found = Vec::new();
    for part in formula.0.parts() {
        if let Shape::Binary(binary @ (Binary::UnsignedLess | Binary::SignedLess), left, right) = part.node().shape {
            let size = |id| if binary == Binary::SignedLess { part.at(id).magnitude() } else { part.at(id) }.pattern();
            found.extend(size(left));
            found.extend(size(right).into_iter().flat_map(|bound| [bound, bound.saturating_sub(1)]));
        }
    }
    found.retain(|&bound| bound > 2);
    found.sort_unstable();
    found.dedup();
    found
}

/// Each two different items, in both orders.
fn pairs<T: Copy>(items: &[T]) -> impl Iterator<Item = (T, T)> {
    let count = if items.len() > MAX_RELATED { 0 } else { items.len() };
    (0..count).flat_map(move |i| (0..count).filter(move |&j| j != i).map(move |j| (items[i], items[j])))
}

struct Abstraction<'t> {
    width: u32,
    lemmas: Lemmas,
    products: Vec<Product<'t>>,
    divisions: Vec<Division<'t>>,
}

impl<'t> Abstraction<'t> {
    fn replace(&mut self, binary: Binary, left: Term<'t>, right: Term<'t>) -> Term<'t> {
        let width = left.width();
        match binary {
            Binary::Mul if self.lemmas.is_signed => {
                let [(left, left_sign), (right, right_sign)] = [left, right].map(magnitude_and_sign);
                let size = self.product(left, right).low.resize(width);
                Term::select(&left_sign.xor(&right_sign), &size.neg(), &size)
            }
            Binary::Mul => self.product(left, right).low.resize(width),
            Binary::UDiv => {
                Term::select(&right.is_zero(), &left.all_ones(), &self.division(left, right).quotient.resize(width))
            }
            _ => Term::select(&right.is_zero(), &left, &self.division(left, right).remainder.resize(width)),
        }
    }

    /// A new variable of the common width, with no more bits than a bound has.
    fn variable(&self, like: Term<'t>, most: u128) -> Term<'t> {
        like.terms.variable((most.max(1).ilog2() + 1).min(self.width)).resize(self.width)
    }

    fn product(&mut self, left: Term<'t>, right: Term<'t>) -> Product<'t> {
        let (left, right) = (left.resize(self.width), right.resize(self.width));
        let is_same = |it: &&Product<'t>| (it.left, it.right) == (left, right) || (it.left, it.right) == (right, left);
        self.products.iter().find(is_same).copied().unwrap_or_else(|| {
            let most = left.most().checked_mul(right.most()).filter(|&most| most <= mask(self.width));
            let overflows = if most.is_some() { left.truth(false) } else { left.terms.variable(1).is_zero() };
            let product = Product { left, right, low: self.variable(left, most.unwrap_or(u128::MAX)), overflows };
            self.products.push(product);
            product
        })
    }

    fn division(&mut self, dividend: Term<'t>, divisor: Term<'t>) -> Division<'t> {
        let (dividend, divisor) = (dividend.resize(self.width), divisor.resize(self.width));
        self.divisions.iter().find(|it| (it.dividend, it.divisor) == (dividend, divisor)).copied().unwrap_or_else(
            || {
                let [quotient, remainder] = [(); 2].map(|()| self.variable(dividend, dividend.most()));
                let division = Division { dividend, divisor, quotient, remainder };
                self.divisions.push(division);
                division
            },
        )
    }

    fn facts(&mut self, landmarks: &[u128]) -> Vec<Truth<'t>> {
        let mut facts: Vec<_> = pairs(&self.divisions).map(|(first, second)| first.order(second)).collect();
        let has_products = !self.products.is_empty();
        for division in self.divisions.clone() {
            facts.push(division.bounds());
            facts.extend(self.lemmas.has_bits.then(|| division.low_bits()));
            if has_products || self.lemmas.has_steps {
                facts.push(division.definition(self.product(division.quotient, division.divisor)));
            }
        }
        let fits = |bound: &&u128| bound.checked_mul(**bound).is_some_and(|square| square <= mask(self.width));
        for &product in &self.products {
            facts.push(product.bounds());
            for &bound in landmarks.iter().rev().filter(fits).take(MAX_LANDMARKS) {
                let [side, low] = [bound, bound * bound].map(|pattern| product.low.constant(self.width, pattern));
                facts.push(product.order(Product { left: side, right: side, low, overflows: low.truth(false) }));
            }
            facts.extend(self.lemmas.has_bits.then(|| product.outer_zeros()));
        }
        for (first, second) in pairs(&self.products) {
            for second in [second, Product { left: second.right, right: second.left, ..second }] {
                facts.push(first.order(second));
                facts.extend(self.lemmas.has_steps.then(|| first.steps(second)));
                facts.extend(self.lemmas.has_bits.then(|| first.low_bits(second)));
            }
        }
        facts
    }
}

/// A magnitude and a sign: the term equals the magnitude, negated if the sign is true.
fn magnitude_and_sign(term: Term<'_>) -> (Term<'_>, Truth<'_>) {
    let is_magnitude = term.choice().is_some_and(|(.., inner)| inner.magnitude() == term);
    if is_magnitude { (term, term.truth(false)) } else { (term.narrow_magnitude(), term.is_negative()) }
}

fn at_most<'t>(left: Term<'t>, right: Term<'t>) -> Truth<'t> {
    right.unsigned_less(&left).not()
}

impl<'t> Product<'t> {
    /// A factor of 0 gives 0, one of 1 gives the other factor, and a greater one gives more than that.
    fn bounds(self) -> Truth<'t> {
        let fits = self.overflows.not();
        let by = |factor: Term<'t>, other: Term<'t>| {
            let grows = fits.and(&other.is_zero().not()).implies(other.unsigned_less(&self.low));
            let by_one = factor.equals(&factor.one()).choose(fits.and(&self.low.equals(&other)), grows);
            factor.is_zero().choose(fits.and(&self.low.is_zero()), by_one)
        };
        by(self.left, self.right).and(&by(self.right, self.left))
    }

    /// Greater factors give a greater product, and equal ones an equal product.
    fn order(self, other: Self) -> Truth<'t> {
        let is_below = at_most(self.left, other.left).and(&at_most(self.right, other.right));
        let is_same = self.left.equals(&other.left).and(&self.right.equals(&other.right));
        let follows = self.overflows.not().and(&at_most(self.low, other.low));
        is_below.and(&other.overflows.not()).implies(follows).and(&is_same.implies(self.low.equals(&other.low)))
    }

    /// Increasing one factor by 1 increases the product by the other factor.
    fn steps(self, other: Self) -> Truth<'t> {
        let gain = other.low.sub(&self.low);
        let by = |[factor, greater]: [Term<'t>; 2], [rest, more]: [Term<'t>; 2]| {
            let grows = factor.unsigned_less(&greater);
            let is_next = grows.and(&greater.sub(&factor).equals(&factor.one())).and(&rest.equals(&more));
            let wraps = other.low.unsigned_less(&self.low);
            let exactly = gain.equals(&rest).and(&self.overflows.or(&wraps).xor(&other.overflows).not());
            let at_least = grows.and(&at_most(rest, more)).and(&other.overflows.not()).implies(at_most(more, gain));
            at_least.and(&is_next.implies(exactly))
        };
        let (lefts, rights) = ([self.left, other.left], [self.right, other.right]);
        by(lefts, rights).and(&by(rights, lefts))
    }

    /// A product has no more bits than its factors together, and as many trailing zeros.
    fn outer_zeros(self) -> Truth<'t> {
        let (width, ones) = (self.low.width_as_word(), self.low.all_ones());
        let leading = self.left.leading_zeros().add(&self.right.leading_zeros());
        let is_short = self.overflows.not().and(&at_most(self.low, ones.lshr(&leading.sub(&width))));
        let trailing = self.left.trailing_zeros().add(&self.right.trailing_zeros());
        at_most(width, leading).implies(is_short).and(&self.low.and(&ones.shl(&trailing).not()).is_zero())
    }

    /// The low bits of a product depend only on those of its factors.
    fn low_bits(self, other: Self) -> Truth<'t> {
        let differing = self.left.xor(&other.left).or(&self.right.xor(&other.right));
        let agreeing = differing.sub(&differing.one()).and(&differing.not());
        self.low.xor(&other.low).and(&agreeing).is_zero()
    }
}

impl<'t> Division<'t> {
    fn bounds(self) -> Truth<'t> {
        let Self { dividend, divisor, quotient, remainder } = self;
        let by_one =
            divisor.equals(&divisor.one()).choose(quotient.equals(&dividend), quotient.unsigned_less(&dividend));
        let if_large = quotient.is_zero().not().and(&remainder.unsigned_less(&dividend)).and(&by_one);
        let if_small = quotient.is_zero().and(&remainder.equals(&dividend));
        let bounds =
            remainder.unsigned_less(&divisor).and(&dividend.unsigned_less(&divisor).choose(if_small, if_large));
        divisor.is_zero().or(&bounds)
    }

    /// A remainder has the dividend's bits where the divisor has its trailing zeros.
    fn low_bits(self) -> Truth<'t> {
        let zeros = self.divisor.sub(&self.divisor.one()).and(&self.divisor.not());
        self.divisor.is_zero().or(&self.remainder.xor(&self.dividend).and(&zeros).is_zero())
    }

    /// `multiple` is the quotient times the divisor.
    fn definition(self, multiple: Product<'t>) -> Truth<'t> {
        let fits = multiple.overflows.not().and(&at_most(multiple.low, self.dividend));
        self.divisor.is_zero().or(&fits.and(&self.dividend.sub(&multiple.low).equals(&self.remainder)))
    }

    /// A greater dividend and a smaller divisor give a greater quotient, and equal ones an equal remainder.
    fn order(self, other: Self) -> Truth<'t> {
        let is_below = at_most(self.dividend, other.dividend).and(&at_most(other.divisor, self.divisor));
        let is_same = self.dividend.equals(&other.dividend).and(&self.divisor.equals(&other.divisor));
        let order = is_below.implies(at_most(self.quotient, other.quotient));
        other.divisor.is_zero().or(&order.and(&is_same.implies(self.remainder.equals(&other.remainder))))
    }
}

/// A greater value that is shifted less stays greater.
fn right_shift_order<'t>([value, count]: [Term<'t>; 2], [greater, less]: [Term<'t>; 2]) -> Truth<'t> {
    at_most(value, greater).and(&at_most(less, count)).implies(at_most(value.lshr(&count), greater.lshr(&less)))
}

/// A greater value that is shifted further stays greater, if it loses no bit.
fn left_shift_order<'t>([value, count]: [Term<'t>; 2], [greater, further]: [Term<'t>; 2]) -> Truth<'t> {
    let fits = at_most(greater, greater.all_ones().lshr(&further));
    let is_below = at_most(value, greater).and(&at_most(count, further));
    is_below.and(&fits).implies(at_most(value.shl(&count), greater.shl(&further)))
}
