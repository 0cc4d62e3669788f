//! Multiplication and its overflow bits.
//!
//! A product is bounded in two ways, as unsigned numbers and by sign and magnitude, and each bound applies only if that
//! multiplication cannot wrap. A product that may wrap in both gets no bounds here. Its low bits come from
//! [`super::known`].

use thimble_word::{Flags, Overflow, overflows};

use super::{Equation, Interval, KernelWord, Sink};

/// An operand, both as an unsigned interval and as a sign and magnitudes.
#[derive(Clone, Copy)]
pub(super) struct Factor<W> {
    unsigned: Interval<W>,
    magnitudes: Interval<W>,
    negative: bool,
}

impl<W: KernelWord> From<Interval<W>> for Factor<W> {
    fn from(interval: Interval<W>) -> Self {
        Self { unsigned: interval, magnitudes: interval.magnitudes(), negative: interval.is_negative() }
    }
}

impl<W: KernelWord> Factor<W> {
    /// A factor that is positive even with its top bit set, as the power of two of a shift is.
    pub(super) fn positive(interval: Interval<W>) -> Self {
        Self { unsigned: interval, magnitudes: interval, negative: false }
    }
}

pub(super) fn forward<W: KernelWord>(flags: Flags, a: Factor<W>, b: Factor<W>, out: &mut impl Sink<W>) {
    let like = a.unsigned.low;
    let mut limit = Interval::full(like);
    if flags.contains(Flags::NUW) || fits(a.unsigned.high, b.unsigned.high) {
        let Some(unsigned) = products(a.unsigned, b.unsigned) else { return };
        limit = unsigned;
    }
    let (mut out, negative) = (out.within(limit), a.negative != b.negative);
    let largest = if flags.contains(Flags::NSW) {
        largest_magnitude(like, negative)
    } else if fits(a.magnitudes.high, b.magnitudes.high) {
        like.all_ones()
    } else {
        return out.all(like);
    };
    if let Some(magnitudes) = products(a.magnitudes, b.magnitudes) {
        out.signed(negative).emit(magnitudes.clip(Interval::up_to(largest)));
    }
}

pub(super) fn backward<W: KernelWord>(
    flags: Flags,
    result: Interval<W>,
    own: Factor<W>,
    other: Factor<W>,
    out: &mut impl Sink<W>,
) {
    let like = result.low;
    let mut limit = Interval::at_least(result.low.min(like.one()));
    if flags.contains(Flags::NUW) || fits(own.unsigned.high, other.unsigned.high) {
        let Some(unsigned) = cofactors(result, other.unsigned) else { return };
        limit = unsigned;
    }
    let (mut out, negative) = (out.within(limit), own.negative != other.negative);
    let largest = || own.magnitudes.high.saturating_mul(other.magnitudes.high);
    if !flags.contains(Flags::NSW) && !largest().below(like.signed_min()) {
        return out.all(like);
    }
    if let Some(magnitudes) = result.magnitudes_toward(negative).and_then(|result| cofactors(result, other.magnitudes))
    {
        out.signed(own.negative).emit(magnitudes);
    }
}

/// The overflow bit is monotone in the magnitudes, so the extreme operands give all of its values.
pub(super) fn overflow<W: KernelWord>(kind: Overflow, a: Interval<W>, b: Interval<W>, like: W, out: &mut impl Sink<W>) {
    let opposed = kind == Overflow::SMul && a.is_negative() != b.is_negative();
    for (left, right) in if opposed { [(a.low, b.high), (a.high, b.low)] } else { [(a.low, b.low), (a.high, b.high)] } {
        out.emit(Interval::point(W::select(&overflows(kind, &left, &right), &like.one(), &like.zero())));
    }
}

pub(super) fn overflow_backward<W: KernelWord>(kind: Overflow, equation: Equation<W>, out: &mut impl Sink<W>) {
    let (own, other) = equation.own_and_other();
    let (largest, other, negative) = match kind {
        Overflow::SMul => (
            largest_magnitude(own.low, own.is_negative() != other.is_negative()),
            other.magnitudes(),
            own.is_negative(),
        ),
        _ => (own.low.all_ones(), other, false),
    };
    // Division by zero gives all ones, which is right: nothing overflows when multiplied by zero.
    let overflowed = equation.result.is_negative();
    if !overflowed {
        out.signed(negative).emit(Interval::up_to(largest.udiv(&other.low)));
    } else if let [_, Some(beyond)] = Interval::full(own.low).without(largest.udiv(&other.high)) {
        out.signed(negative).emit(beyond);
    }
}

fn fits<W: KernelWord>(left: W, right: W) -> bool {
    !W::decide(left.unsigned_mul_overflows(&right))
}

fn largest_magnitude<W: KernelWord>(like: W, negative: bool) -> W {
    if negative { like.signed_min() } else { like.signed_min().not() }
}

/// The unsigned products that do not wrap.
pub(super) fn products<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Option<Interval<W>> {
    fits(a.low, b.low).then(|| Interval::new(a.low.mul(&b.low), a.high.saturating_mul(b.high)))
}

/// The numbers whose exact product with one of `other` lies in `result`.
fn cofactors<W: KernelWord>(result: Interval<W>, other: Interval<W>) -> Option<Interval<W>> {
    if result.low.vanishes() && other.low.vanishes() {
        return Some(Interval::full(result.low));
    }
    other.nonzero().map(|other| Interval::new(result.low.div_ceil(other.high), result.high.udiv(&other.low)))
}
