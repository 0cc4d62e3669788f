//! The words that a run computes with: terms, with a mask of the bits that are `undef`.

use std::rc::Rc;

use thimble_smt::{Term, Terms, Truth};
use thimble_word::{Bit, Word};

use super::lanes::{self, Lane, Lanes};

/// A term, or bytes that are joined into one only when they are computed with.
#[derive(Clone)]
enum Bits<'t> {
    Whole(Term<'t>),
    Bytes(&'t Terms, Rc<[Lane<'t>]>),
}

/// A word of a run.
#[derive(Clone)]
pub(crate) struct Symbol<'t> {
    bits: Bits<'t>,
    /// A mask of the bits that may be `undef`, or `None` if none can be. [`Self::bits`] is meaningless at those
    /// positions.
    undef: Option<Term<'t>>,
}

impl<'t> From<Term<'t>> for Symbol<'t> {
    fn from(term: Term<'t>) -> Self {
        Self { bits: Bits::Whole(term), undef: None }
    }
}

impl<'t> Symbol<'t> {
    pub(super) fn of_lanes(terms: &'t Terms, lanes: &[Lane<'t>]) -> Self {
        Self { bits: Bits::Bytes(terms, lanes.into()), undef: None }
    }

    pub(super) fn with_undef(self, undef: Option<Term<'t>>) -> Self {
        Self { undef: undef.filter(|mask| mask.pattern() != Some(0)), ..self }
    }

    pub(super) fn undef(&self) -> Option<Term<'t>> {
        self.undef
    }

    pub fn term(&self) -> Term<'t> {
        match &self.bits {
            Bits::Whole(term) => *term,
            Bits::Bytes(terms, bytes) => lanes::join(terms, bytes),
        }
    }

    /// Its bytes, if its width is a multiple of 8.
    pub(super) fn lanes(&self) -> Option<Lanes<'t>> {
        match &self.bits {
            Bits::Whole(term) => term.width().is_multiple_of(8).then(|| lanes::split(*term)),
            Bits::Bytes(_, bytes) => Some(Lanes::from_slice(bytes)),
        }
    }

    fn terms(&self) -> &'t Terms {
        match &self.bits {
            Bits::Whole(term) => term.terms(),
            Bits::Bytes(terms, _) => terms,
        }
    }

    /// Its mask of `undef` bits.
    fn mask(&self) -> Term<'t> {
        self.undef.unwrap_or_else(|| self.terms().constant(self.width(), 0))
    }

    /// A mask that is made from those of two words, unless both are empty.
    fn masks(&self, other: &Self, combine: impl FnOnce(Term<'t>, Term<'t>) -> Term<'t>) -> Option<Term<'t>> {
        self.undef.or(other.undef).map(|_| combine(self.mask(), other.mask()))
    }

    /// An operation for which any `undef` bit in an operand makes the whole result `undef`.
    fn compute(&self, other: &Self, operation: fn(&Term<'t>, &Term<'t>) -> Term<'t>) -> Self {
        let spoilt = |own: Term<'t>, others| Term::select(&own.or(&others).is_zero(), &own.zero(), &own.all_ones());
        Self::from(operation(&self.term(), &other.term())).with_undef(self.masks(other, spoilt))
    }

    /// A word of `width` bits whose byte `i` is byte `source(i)` of this word, or zero if there is no such byte.
    fn rearranged(&self, width: u32, source: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let bytes = self.lanes().filter(|_| width.is_multiple_of(8))?;
        let byte = |number| source(number).and_then(|it| bytes.get(it).copied()).unwrap_or(Lane::Constant(0));
        Some(Self::of_lanes(self.terms(), &(0..width as usize / 8).map(byte).collect::<Lanes<'t>>()))
    }

    fn shift(
        &self,
        count: &Self,
        operation: fn(&Term<'t>, &Term<'t>) -> Term<'t>,
        source: fn(usize, usize) -> Option<usize>,
    ) -> Self {
        let Some(distance) = count.term().pattern().filter(|_| count.undef.is_none()) else {
            return self.compute(count, operation);
        };
        let bytes = usize::try_from(distance / 8).ok().filter(|_| distance.is_multiple_of(8));
        let moved = bytes.and_then(|bytes| self.rearranged(self.width(), |number| source(number, bytes)));
        let moved = moved.unwrap_or_else(|| operation(&self.term(), &count.term()).into());
        moved.with_undef(self.undef.map(|mask| operation(&mask, &count.term())))
    }

    fn resize(&self, width: u32) -> Self {
        let resized = self.rearranged(width, Some).unwrap_or_else(|| self.term().resize(width).into());
        resized.with_undef(self.undef.map(|mask| mask.resize(width)))
    }

    /// The bitwise or of two words, if at each byte position one of them is the constant zero.
    fn overlaid(&self, other: &Self) -> Option<Self> {
        let overlay = |pair| match pair {
            (Lane::Constant(0), byte) | (byte, Lane::Constant(0)) => Some(byte),
            _ => None,
        };
        let bytes: Option<Lanes<'t>> = self.lanes()?.into_iter().zip(other.lanes()?).map(overlay).collect();
        Some(Self::of_lanes(self.terms(), &bytes?))
    }
}

impl<'t> Word for Symbol<'t> {
    type Bit = Truth<'t>;

    fn width(&self) -> u32 {
        match &self.bits {
            Bits::Whole(term) => term.width(),
            Bits::Bytes(_, bytes) => 8 * bytes.len() as u32,
        }
    }

    fn constant(&self, width: u32, pattern: u128) -> Self {
        self.terms().constant(width, pattern).into()
    }

    fn truth(&self, value: bool) -> Truth<'t> {
        self.terms().truth(value)
    }

    fn select(condition: &Truth<'t>, then: &Self, otherwise: &Self) -> Self {
        let chosen = match (condition.known(), &then.bits, &otherwise.bits) {
            (Some(holds), ..) => return if holds { then } else { otherwise }.clone(),
            (_, Bits::Bytes(terms, then), Bits::Bytes(_, otherwise)) => {
                Self::of_lanes(terms, &lanes::select(*condition, then, otherwise))
            }
            _ => Term::select(condition, &then.term(), &otherwise.term()).into(),
        };
        chosen.with_undef(then.masks(otherwise, |then, otherwise| Term::select(condition, &then, &otherwise)))
    }

    fn equals(&self, other: &Self) -> Truth<'t> {
        self.term().equals(&other.term())
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'t> {
        self.term().unsigned_less(&other.term())
    }

    fn signed_less(&self, other: &Self) -> Truth<'t> {
        self.term().signed_less(&other.term())
    }

    fn add(&self, other: &Self) -> Self {
        self.compute(other, Word::add)
    }

    fn sub(&self, other: &Self) -> Self {
        self.compute(other, Word::sub)
    }

    fn mul(&self, other: &Self) -> Self {
        self.compute(other, Word::mul)
    }

    fn udiv(&self, other: &Self) -> Self {
        self.compute(other, Word::udiv)
    }

    fn urem(&self, other: &Self) -> Self {
        self.compute(other, Word::urem)
    }

    fn shl(&self, count: &Self) -> Self {
        self.shift(count, Word::shl, usize::checked_sub)
    }

    fn lshr(&self, count: &Self) -> Self {
        self.shift(count, Word::lshr, usize::checked_add)
    }

    /// A bit that is known to be zero in one word masks an `undef` bit of the other. Code for bit-fields relies on
    /// that.
    fn and(&self, other: &Self) -> Self {
        let (left, right) = (self.term(), other.term());
        let undef = self.masks(other, |own, others| own.or(&others).and(&own.or(&left)).and(&others.or(&right)));
        Self::from(left.and(&right)).with_undef(undef)
    }

    fn or(&self, other: &Self) -> Self {
        let both = self.overlaid(other).unwrap_or_else(|| self.term().or(&other.term()).into());
        both.with_undef(self.masks(other, |own, others| own.or(&others)))
    }

    fn xor(&self, other: &Self) -> Self {
        Self::from(self.term().xor(&other.term())).with_undef(self.masks(other, |own, others| own.or(&others)))
    }

    fn truncate(&self, width: u32) -> Self {
        self.resize(width)
    }

    fn zero_extend(&self, width: u32) -> Self {
        self.resize(width)
    }

    fn sign_extend(&self, width: u32) -> Self {
        Self::from(self.term().sign_extend(width)).with_undef(self.undef.map(|mask| mask.sign_extend(width)))
    }

    fn magnitude(&self) -> Self {
        self.compute(self, |term, _| term.narrow_magnitude())
    }

    fn leading_zeros(&self) -> Self {
        self.compute(self, |term, _| term.leading_zeros())
    }

    fn trailing_zeros(&self) -> Self {
        self.compute(self, |term, _| term.trailing_zeros())
    }

    fn unsigned_mul_overflows(&self, other: &Self) -> Truth<'t> {
        self.term().product_overflows(other.term())
    }

    fn signed_mul_overflows(&self, other: &Self) -> Truth<'t> {
        self.term().signed_product_overflows(other.term())
    }
}

/// Whether any bit of a word is `undef`.
pub(super) fn is_undef<'t>(word: &Symbol<'t>) -> Truth<'t> {
    word.undef.map_or(word.truth(false), |mask| mask.is_zero().not())
}
