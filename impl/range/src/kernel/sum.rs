//! Addition and subtraction: wrapping, with flags, saturating, and their overflow bits. All are exact.
//!
//! Whether a sum wraps follows from the signs of its two operands and its result. So `nuw` and `nsw` only rule out
//! combinations of signs.

use thimble_word::{Flags, Opcode, Overflow, overflows};

use super::{Equation, Interval, KernelWord, Sink};

#[inline]
pub(super) fn forward<W: KernelWord>(
    subtract: bool,
    flags: Flags,
    a: Interval<W>,
    b: Interval<W>,
    out: &mut impl Sink<W>,
) {
    if flags.is_empty() {
        return wrapping(subtract, a, b, out);
    }
    for negative in [false, true] {
        if !wraps(subtract, flags, [a.is_negative(), b.is_negative(), negative]) {
            wrapping(subtract, a, b, &mut out.within(Interval::half(a.low, negative)));
        }
    }
}

#[inline]
pub(super) fn backward<W: KernelWord>(subtract: bool, flags: Flags, equation: Equation<W>, out: &mut impl Sink<W>) {
    let Equation { index, result, a, b } = equation;
    if !flags.is_empty() && wraps(subtract, flags, [a.is_negative(), b.is_negative(), result.is_negative()]) {
        return;
    }
    match (index, subtract) {
        (0, _) => wrapping(!subtract, result, b, out),
        (_, false) => wrapping(true, result, a, out),
        (_, true) => wrapping(true, a, result, out),
    }
}

/// For fixed operand signs the overflow bit is monotone, so the extreme operands give all of its values.
pub(super) fn overflow<W: KernelWord>(kind: Overflow, a: Interval<W>, b: Interval<W>, like: W, out: &mut impl Sink<W>) {
    for (left, right) in extremes(subtracts(kind), a, b) {
        out.emit(Interval::point(W::select(&overflows(kind, &left, &right), &like.one(), &like.zero())));
    }
}

pub(super) fn overflow_backward<W: KernelWord>(
    kind: Overflow,
    overflowed: bool,
    equation: Equation<W>,
    out: &mut impl Sink<W>,
) {
    let Equation { a, b, .. } = equation;
    for negative in [false, true] {
        if wraps(subtracts(kind), kind.no_wrap_flag(), [a.is_negative(), b.is_negative(), negative]) == overflowed {
            backward(
                subtracts(kind),
                Flags::empty(),
                Equation { result: Interval::half(a.low, negative), ..equation },
                out,
            );
        }
    }
}

pub(super) fn saturating<W: KernelWord>(kind: Overflow, a: Interval<W>, b: Interval<W>, out: &mut impl Sink<W>) {
    let [first, last] = extremes(subtracts(kind), a, b).map(|(left, right)| {
        W::select(&overflows(kind, &left, &right), &saturation(kind, a), &combine(subtracts(kind), left, right))
    });
    out.arc(first, last);
}

pub(super) fn saturating_backward<W: KernelWord>(kind: Overflow, equation: Equation<W>, out: &mut impl Sink<W>) {
    backward(subtracts(kind), kind.no_wrap_flag(), equation, out);
    if W::decide(equation.result.contains(saturation(kind, equation.a))) {
        overflow_backward(kind, true, equation, out);
    }
}

/// The overflow on which a saturating opcode saturates.
pub(super) fn saturates_on(opcode: Opcode) -> Overflow {
    match opcode {
        Opcode::UAddSat => Overflow::UAdd,
        Opcode::SAddSat => Overflow::SAdd,
        Opcode::USubSat => Overflow::USub,
        _ => Overflow::SSub,
    }
}

fn saturation<W: KernelWord>(kind: Overflow, a: Interval<W>) -> W {
    match kind {
        Overflow::UAdd => a.low.all_ones(),
        Overflow::USub => a.low.zero(),
        _ if a.is_negative() => a.low.signed_min(),
        _ => a.low.signed_min().not(),
    }
}

fn subtracts(kind: Overflow) -> bool {
    kind.wrapping() == Opcode::Sub
}

#[inline]
fn wrapping<W: KernelWord>(subtract: bool, a: Interval<W>, b: Interval<W>, out: &mut impl Sink<W>) {
    if W::decide(overflows(Overflow::UAdd, &a.span(), &b.span())) {
        return out.all(a.low);
    }
    let [least, greatest] = extremes(subtract, a, b);
    out.arc(combine(subtract, least.0, least.1), combine(subtract, greatest.0, greatest.1));
}

#[inline]
fn combine<W: KernelWord>(subtract: bool, left: W, right: W) -> W {
    if subtract { left.sub(&right) } else { left.add(&right) }
}

/// The operands with the least exact result, and those with the greatest.
#[inline]
fn extremes<W: KernelWord>(subtract: bool, a: Interval<W>, b: Interval<W>) -> [(W, W); 2] {
    if subtract { [(a.low, b.high), (a.high, b.low)] } else { [(a.low, b.low), (a.high, b.high)] }
}

/// Whether operands and a result with these signs break one of `flags`.
#[inline]
fn wraps(subtract: bool, flags: Flags, [a, b, result]: [bool; 3]) -> bool {
    // `a - b` wraps exactly when `result + b` does.
    let (addend, sum) = if subtract { (result, a) } else { (a, result) };
    let (unsigned, signed) = if addend == b { (b, sum != b) } else { (!sum, false) };
    (unsigned && flags.contains(Flags::NUW)) || (signed && flags.contains(Flags::NSW))
}
