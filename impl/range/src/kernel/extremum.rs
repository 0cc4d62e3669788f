//! Minimum, maximum and absolute value. All are exact.
//!
//! Each of `smin`, `smax`, `umin` and `umax` reduces to `umin`, by a bijection that maps its order to the unsigned one.

use thimble_word::{Flags, Opcode};

use super::{Interval, KernelWord, Sink};

pub(super) fn forward<W: KernelWord>(opcode: Opcode, a: Interval<W>, b: Interval<W>, out: &mut impl Sink<W>) {
    let (a, b) = (ranks(opcode, a), ranks(opcode, b));
    emit_ranks(opcode, Interval::new(a.low.min(b.low), a.high.min(b.high)), out);
}

pub(super) fn backward<W: KernelWord>(opcode: Opcode, result: Interval<W>, other: Interval<W>, out: &mut impl Sink<W>) {
    let (result, other) = (ranks(opcode, result), ranks(opcode, other));
    // If the other operand can be the result, this one only has to be at least the result, in the mapped order.
    let own = match result.intersect(other) {
        Some(_) => Interval::at_least(result.low),
        None => result.clip(Interval::up_to(other.high)),
    };
    if !own.is_empty() {
        emit_ranks(opcode, own, out);
    }
}

pub(super) fn abs<W: KernelWord>(flags: Flags, a: Interval<W>, out: &mut impl Sink<W>) {
    out.emit(a.magnitudes().clip(allowed_magnitudes(flags, a.low)));
}

pub(super) fn abs_backward<W: KernelWord>(flags: Flags, result: Interval<W>, a: Interval<W>, out: &mut impl Sink<W>) {
    out.signed(a.is_negative()).emit(result.clip(allowed_magnitudes(flags, a.low)));
}

fn allowed_magnitudes<W: KernelWord>(flags: Flags, like: W) -> Interval<W> {
    if flags.contains(Flags::EDGE_POISON) { Interval::half(like, false) } else { Interval::full(like) }
}

/// Maps the bounds to an order in which `opcode` picks the unsigned minimum. The mapping is its own inverse.
pub(super) fn ranks<W: KernelWord>(opcode: Opcode, interval: Interval<W>) -> Interval<W> {
    let Interval { low, high } =
        if matches!(opcode, Opcode::UMax | Opcode::SMax) { interval.flipped() } else { interval };
    let bias = if matches!(opcode, Opcode::SMin | Opcode::SMax) { low.signed_min() } else { low.zero() };
    Interval::new(low.add(&bias), high.add(&bias))
}

fn emit_ranks<W: KernelWord>(opcode: Opcode, interval: Interval<W>, out: &mut impl Sink<W>) {
    let values = ranks(opcode, interval);
    out.arc(values.low, values.high);
}
