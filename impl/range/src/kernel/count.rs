//! Counts of leading zeros, trailing zeros and set bits.

use thimble_word::{Flags, Opcode, Operator};

use super::{Interval, KernelWord, Piece, Sink};

pub(super) fn forward<W: KernelWord>(operator: Operator, a: &Piece<W>, out: &mut impl Sink<W>) {
    let interval = if operator.flags.contains(Flags::EDGE_POISON) { a.interval.nonzero() } else { Some(a.interval) };
    let Some(interval) = interval else { return };
    match operator.opcode {
        Opcode::Ctlz => out.emit(Interval::new(interval.high.leading_zeros(), interval.low.leading_zeros())),
        Opcode::Cttz => trailing_zeros(Piece { interval, ..*a }, out),
        _ => out.emit(set_bits(*a)),
    }
}

pub(super) fn backward<W: KernelWord>(operator: Operator, result: Interval<W>, out: &mut impl Sink<W>) {
    let width = result.low.width_as_word();
    let most = if operator.flags.contains(Flags::EDGE_POISON) { width.previous() } else { width };
    let Some(Interval { low, high }) = result.intersect(Interval::up_to(most)) else { return };
    let low_bits = |count: W| count.power_of_two().previous();
    out.emit(match operator.opcode {
        // If the count equals the width, the exponent wraps around, and `power_of_two` gives zero.
        Opcode::Ctlz => Interval::new(width.sub(&high).previous().power_of_two(), low_bits(width.sub(&low))),
        Opcode::Cttz if high.below(width) => Interval::at_least(low.power_of_two()),
        Opcode::Cttz => Interval::full(low),
        _ => Interval::new(low_bits(low), low_bits(width.sub(&high)).not()),
    });
}

fn trailing_zeros<W: KernelWord>(a: Piece<W>, out: &mut impl Sink<W>) {
    let Interval { low, high } = a.interval;
    let by_bits = Interval::new(a.bits.possible().trailing_zeros(), a.bits.ones.trailing_zeros());
    let mut out = out.within(by_bits);
    out.emit(Interval::point(low.trailing_zeros()));
    if !a.interval.is_point() {
        // Any value but the least has one of the varying bits set.
        out.emit(Interval::up_to(low.xor(&high).smear().lshr(&low.one()).not().trailing_zeros()));
    }
}

/// Bounds the population count. Any value above the least that its known bits allow has at least one more bit set, and
/// any value below the greatest has at least one fewer.
fn set_bits<W: KernelWord>(a: Piece<W>) -> Interval<W> {
    let (least, greatest) = (a.bits.ones, a.bits.possible());
    let (fewest, most) = (least.count_ones(), greatest.count_ones());
    Interval::new(
        if least.below(a.interval.low) { fewest.next() } else { fewest },
        if a.interval.high.below(greatest) { most.previous() } else { most },
    )
}
