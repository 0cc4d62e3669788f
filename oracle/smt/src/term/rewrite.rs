//! Rewrites each new node into an equal one that is easier on a solver.
//!
//! The rules undo what compiled code adds to a computation: C's promotions to `int`, truth values that are kept as
//! numbers, and checks for overflows that the operands' ranges rule out.

#[cfg(test)]
mod tests;

use std::cell::RefCell;

use thimble_word::{Bit, MAX_WIDTH, Word, mask};

use super::range::Range;
use super::{Binary, Node, Shape, TRUTH, Term, Terms, Truth};

impl Terms {
    pub(super) fn make_rewritten(&self, node: Node, ranges: &RefCell<Vec<Range>>) -> Term<'_> {
        if let Some(&id) = self.numbers.borrow().get(&node.into()) {
            return Term { terms: self, id };
        }
        if let Some(simpler) = self.rewrite(node) {
            self.numbers.borrow_mut().insert(node.into(), simpler.id);
            return simpler;
        }
        let term = self.intern(node.shape, node.width);
        let range = term.find_range();
        ranges.borrow_mut().push(range);
        term
    }

    fn rewrite(&self, Node { shape, width }: Node) -> Option<Term<'_>> {
        let at = |id| Term { terms: self, id };
        match shape {
            Shape::Variable(_) | Shape::Constant(_) | Shape::Not(_) => None,
            Shape::Select(condition, then, otherwise) => select(Truth(at(condition)), at(then), at(otherwise)),
            Shape::Resize(operand) if width < at(operand).width() => truncate(at(operand), width),
            Shape::Resize(operand) => zero_extend(at(operand), width),
            Shape::SignExtend(operand) => sign_extend(at(operand), width),
            Shape::Binary(_, left, _) if at(left).width() == TRUTH => None,
            Shape::Binary(binary, left, right) if is_misordered(binary, at(left), at(right)) => {
                Some(at(right).apply(binary, at(left)))
            }
            Shape::Binary(binary, left, right) if width == TRUTH => {
                compare(binary, at(left), at(right)).map(Truth::term)
            }
            Shape::Binary(binary, left, right) => {
                let (left, right) = (at(left), at(right));
                right.pattern().and_then(|it| by_constant(binary, left, it)).or_else(|| compute(binary, left, right))
            }
        }
    }
}

/// Of the operands of a commutative operator, a constant comes last, and otherwise the older one comes first.
fn is_misordered(binary: Binary, left: Term<'_>, right: Term<'_>) -> bool {
    let rank = |term: Term<'_>| (term.pattern().is_some(), term.id);
    matches!(binary, Binary::Equal | Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
        && rank(left) > rank(right)
}

fn select<'t>(condition: Truth<'t>, then: Term<'t>, otherwise: Term<'t>) -> Option<Term<'t>> {
    let arms_if_same = |arm: Term<'t>| arm.choice().filter(|(inner, ..)| *inner == condition);
    if then == otherwise {
        Some(then)
    } else if let Shape::Not(_) = condition.0.node().shape {
        Some(Term::select(&condition.not(), &otherwise, &then))
    } else if let Some((_, inner, _)) = arms_if_same(then) {
        Some(Term::select(&condition, &inner, &otherwise))
    } else if let Some((.., inner)) = arms_if_same(otherwise) {
        Some(Term::select(&condition, &then, &inner))
    } else if then.pattern().and(otherwise.pattern()).is_none() {
        Some(then.number_of(condition.choose(then.as_truth()?, otherwise.as_truth()?)))
    } else {
        None
    }
}

fn truncate(operand: Term<'_>, width: u32) -> Option<Term<'_>> {
    let narrow = |id| operand.at(id).resize(width);
    match operand.node().shape {
        Shape::Resize(inner) => Some(narrow(inner)),
        Shape::SignExtend(inner) if operand.at(inner).width() < width => Some(operand.at(inner).sign_extend(width)),
        Shape::SignExtend(inner) => Some(narrow(inner)),
        Shape::Select(condition, then, otherwise) => {
            Some(Term::select(&Truth(operand.at(condition)), &narrow(then), &narrow(otherwise)))
        }
        Shape::Binary(Binary::Shl, left, right) => match operand.at(right) {
            count if count.least() >= width.into() => Some(operand.constant(width, 0)),
            count => (count.most() <= mask(width)).then(|| narrow(left).shl(&narrow(right))),
        },
        Shape::Binary(
            binary @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor),
            left,
            right,
        ) => Some(narrow(left).apply(binary, narrow(right))),
        _ => None,
    }
}

fn zero_extend(operand: Term<'_>, width: u32) -> Option<Term<'_>> {
    let inner = operand.zero_extended().map(|inner| inner.zero_extend(width));
    inner.or_else(|| operand.map_constants(|arm| arm.zero_extend(width)))
}

fn sign_extend(operand: Term<'_>, width: u32) -> Option<Term<'_>> {
    if operand.range().0 >= 0 {
        return Some(operand.zero_extend(width));
    }
    let inner = operand.sign_extended().map(|inner| inner.sign_extend(width));
    inner.or_else(|| operand.map_constants(|arm| arm.sign_extend(width)))
}

fn compare<'t>(binary: Binary, left: Term<'t>, right: Term<'t>) -> Option<Truth<'t>> {
    let ((a, b), (c, d)) = (left.range(), right.range());
    let settled = match binary {
        Binary::Equal => (b < c || d < a).then_some(false),
        Binary::SignedLess => (b < c || a >= d).then_some(b < c),
        _ => (left.most() < right.least() || left.least() >= right.most()).then_some(left.most() < right.least()),
    };
    if let Some(value) = settled {
        return Some(left.truth(value));
    }
    if binary == Binary::SignedLess {
        // These patterns are the overflow checks of a sum and of a difference.
        if let Some(change) = left.exact_change(Binary::Add, right).or_else(|| right.exact_change(Binary::Sub, left)) {
            return Some(change.is_negative());
        } else if a >= 0 && c >= 0 {
            return Some(left.unsigned_less(&right));
        }
    }
    if let (Binary::Equal, Some(left), Some(right)) = (binary, left.as_truth(), right.as_truth()) {
        return Some(left.xor(&right).not());
    }
    let signed = sign_narrowed(left, right);
    let (left, right) = if binary == Binary::SignedLess { signed } else { zero_narrowed(left, right).or(signed) }?;
    Some(Truth(left.apply(binary, right)))
}

/// Two terms at a smaller width, if one is padded with zeros from it and the other fits it.
fn zero_narrowed<'t>(left: Term<'t>, right: Term<'t>) -> Option<(Term<'t>, Term<'t>)> {
    let needs = |term: Term<'t>| match term.pattern() {
        Some(pattern) => Some(u128::BITS - pattern.leading_zeros()),
        None => term.zero_extended().map(|inner| inner.width()),
    };
    let width = needs(left)?.max(needs(right)?);
    (width < left.width()).then(|| (left.truncate(width), right.truncate(width)))
}

/// As [`zero_narrowed`], or at whole bytes if the two terms' ranges fit half their width.
fn range_narrowed<'t>(left: Term<'t>, right: Term<'t>) -> Option<(Term<'t>, Term<'t>)> {
    let width = ((left.most() | right.most() | 1).ilog2() + 1).next_multiple_of(8);
    let halved = || (2 * width <= left.width()).then(|| (left.truncate(width), right.truncate(width)));
    zero_narrowed(left, right).or_else(halved)
}

/// As [`zero_narrowed`], for terms that are padded with their signs.
fn sign_narrowed<'t>(left: Term<'t>, right: Term<'t>) -> Option<(Term<'t>, Term<'t>)> {
    let width = [left, right].into_iter().filter_map(|term| Some(term.sign_extended()?.width())).max()?;
    let fits = |term: Term<'t>| {
        term.sign_extended().is_some()
            || term.pattern().is_some() && term.truncate(width).sign_extend(term.width()) == term
    };
    (fits(left) && fits(right)).then(|| (left.truncate(width), right.truncate(width)))
}

fn by_constant(binary: Binary, left: Term<'_>, right: u128) -> Option<Term<'_>> {
    let (width, constant) = (left.width(), |pattern: u128| left.constant(left.width(), pattern));
    let ones_above = u128::MAX >> (left.most() | 1).leading_zeros();
    match (binary, left.node().shape) {
        (Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Shl | Binary::LShr, _) if right == 0 => {
            Some(left)
        }
        (Binary::Mul | Binary::And, _) if right == 0 => Some(left.zero()),
        (Binary::And, _) if right & ones_above == ones_above => Some(left),
        (Binary::Or, _) if right == mask(width) => Some(left.all_ones()),
        (Binary::Shl | Binary::LShr, _) if right >= width.into() => Some(left.zero()),
        (Binary::LShr, _) if left.most() >> right == 0 => Some(left.zero()),
        (Binary::Mul, _) if right.is_power_of_two() => Some(left.shl(&constant(right.ilog2().into()))),
        (Binary::UDiv, _) if right.is_power_of_two() => Some(left.lshr(&constant(right.ilog2().into()))),
        (Binary::URem, _) if right.is_power_of_two() => Some(left.and(&constant(right - 1))),
        (_, Shape::Binary(inner, first, second)) if inner == binary => {
            let (first, second) = (left.at(first), left.at(second).pattern()?);
            match binary {
                Binary::Shl | Binary::LShr if second + right >= width.into() => Some(left.zero()),
                Binary::Shl | Binary::LShr => Some(first.apply(binary, constant(second + right))),
                Binary::UDiv => {
                    let divisor = second.checked_mul(right).filter(|it| (1..=mask(width)).contains(it))?;
                    Some(first.udiv(&constant(divisor)))
                }
                Binary::Add | Binary::And | Binary::Or | Binary::Xor => {
                    Some(first.apply(binary, constant(second).apply(binary, constant(right))))
                }
                _ => None,
            }
        }
        _ => {
            let has_constant_arm =
                |(_, then, otherwise): &(_, Term<'_>, Term<'_>)| then.pattern().or(otherwise.pattern()).is_some();
            let (condition, then, otherwise) = left.choice().filter(has_constant_arm)?;
            let [then, otherwise] = [then, otherwise].map(|arm| arm.apply(binary, constant(right)));
            Some(Term::select(&condition, &then, &otherwise))
        }
    }
}

fn compute<'t>(binary: Binary, left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let width = left.width();
    match (binary, left.as_truth().zip(right.as_truth())) {
        (Binary::And | Binary::Or, _) if left == right => Some(left),
        (Binary::Xor | Binary::Sub, _) if left == right => Some(left.zero()),
        (Binary::Shl | Binary::LShr, _) if left.pattern() == Some(0) => Some(left),
        (Binary::And, Some((first, second))) => Some(left.number_of(first.and(&second))),
        (Binary::Or, Some((first, second))) => Some(left.number_of(first.or(&second))),
        (Binary::Xor, Some((first, second))) => Some(left.number_of(first.xor(&second))),
        (Binary::And | Binary::Or | Binary::Xor | Binary::LShr, _) => {
            zero_narrowed(left, right).map(|(left, right)| left.apply(binary, right).zero_extend(width))
        }
        (Binary::Mul, _) if left.most() <= 1 => Some(Term::select(&left.is_zero(), &left.zero(), &right)),
        (Binary::Mul, _) if right.most() <= 1 => Some(Term::select(&right.is_zero(), &left.zero(), &left)),
        (Binary::URem, _) => range_narrowed(left, right).map(|(left, right)| left.urem(&right).zero_extend(width)),
        (Binary::UDiv, _) => range_narrowed(left, right).map(|(dividend, divisor)| {
            Term::select(&divisor.is_zero(), &left.all_ones(), &dividend.udiv(&divisor).zero_extend(width))
        }),
        (Binary::Sub, _) => {
            let ((base, first), (same, second)) = (left.base_and_offset(), right.base_and_offset());
            (base == same).then(|| first.sub(&second))
        }
        _ => None,
    }
}

impl<'t> Term<'t> {
    /// [`Word::magnitude`], at the width that the operand was extended from.
    pub fn narrow_magnitude(self) -> Self {
        self.sign_extended().map_or_else(|| self.magnitude(), |inner| inner.magnitude().zero_extend(self.width()))
    }

    /// [`Word::unsigned_mul_overflows`], by a wider product where there is one.
    pub fn product_overflows(self, other: Self) -> Truth<'t> {
        let width = self.width();
        if self.most().checked_mul(other.most()).is_some_and(|most| most <= mask(width)) {
            self.truth(false)
        } else if 2 * width <= MAX_WIDTH {
            self.constant(2 * width, mask(width)).unsigned_less(&self.resize(2 * width).mul(&other.resize(2 * width)))
        } else {
            self.unsigned_mul_overflows(&other)
        }
    }

    /// [`Word::signed_mul_overflows`], by a wider product where there is one.
    pub fn signed_product_overflows(self, other: Self) -> Truth<'t> {
        let width = self.width();
        if self.exact_range(Binary::Mul, other).is_some() {
            self.truth(false)
        } else if 2 * width <= MAX_WIDTH {
            let product = self.sign_extend(2 * width).mul(&other.sign_extend(2 * width));
            let [least, most] = [self.signed_min(), self.signed_min().not()].map(|it| it.sign_extend(2 * width));
            product.signed_less(&least).or(&most.signed_less(&product))
        } else {
            self.signed_mul_overflows(&other)
        }
    }

    pub(crate) fn choice(self) -> Option<(Truth<'t>, Self, Self)> {
        let Shape::Select(condition, then, otherwise) = self.node().shape else { return None };
        Some((Truth(self.at(condition)), self.at(then), self.at(otherwise)))
    }

    /// Applies `change` to both arms of a select between two constants.
    fn map_constants(self, change: impl Fn(Self) -> Self) -> Option<Self> {
        let (condition, then, otherwise) = self.choice()?;
        then.pattern().and(otherwise.pattern()).map(|_| Self::select(&condition, &change(then), &change(otherwise)))
    }

    /// Whether it is 1, if it is 0 or 1, or a choice between those.
    fn as_truth(self) -> Option<Truth<'t>> {
        let bit = |term: Self| term.pattern().filter(|&pattern| pattern <= 1).map(|pattern| self.truth(pattern == 1));
        bit(self).or_else(|| {
            let (condition, then, otherwise) = self.choice()?;
            Some(condition.choose(bit(then)?, bit(otherwise)?))
        })
    }

    /// A truth value as 0 or 1, at this term's width.
    fn number_of(self, truth: Truth<'t>) -> Self {
        Self::select(&truth, &self.one(), &self.zero())
    }

    fn zero_extended(self) -> Option<Self> {
        let Shape::Resize(inner) = self.node().shape else { return None };
        Some(self.at(inner)).filter(|inner| inner.width() < self.width())
    }

    fn sign_extended(self) -> Option<Self> {
        if let Shape::SignExtend(inner) = self.node().shape { Some(self.at(inner)) } else { None }
    }

    /// The term and the constant whose sum it is.
    fn base_and_offset(self) -> (Self, Self) {
        match self.node().shape {
            Shape::Binary(Binary::Add, base, offset) if self.at(offset).pattern().is_some() => {
                (self.at(base), self.at(offset))
            }
            _ => (self, self.zero()),
        }
    }

    /// What is added to `base`, or taken from it, to give this term, if that cannot wrap.
    fn exact_change(self, binary: Binary, base: Self) -> Option<Self> {
        let Shape::Binary(own, left, right) = self.node().shape else { return None };
        let (left, right) = (self.at(left), self.at(right));
        left.exact_range(own, right).filter(|_| own == binary)?;
        if left == base { Some(right) } else { (binary == Binary::Add && right == base).then_some(left) }
    }
}
