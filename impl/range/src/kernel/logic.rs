//! Bounds for the bitwise operators. `or` is `and` on complements.

use thimble_word::{Bit, Flags, Opcode, Operator};

use super::{Bits, Interval, KernelWord, Piece, Sink, known};

pub(super) fn forward<W: KernelWord>(operator: Operator, a: Piece<W>, b: Piece<W>, out: &mut impl Sink<W>) {
    out.emit(match operator.opcode {
        Opcode::And => and(a, b),
        Opcode::Or if operator.flags.contains(Flags::DISJOINT) => {
            if a.bits.ones.and(&b.bits.ones).vanishes() {
                sums(a.interval, b.interval)
            } else {
                return;
            }
        }
        Opcode::Or => or(a, b),
        _ => xor(a, b),
    });
}

pub(super) fn backward<W: KernelWord>(
    operator: Operator,
    result: Piece<W>,
    own: Piece<W>,
    other: Piece<W>,
    out: &mut impl Sink<W>,
) {
    out.emit(match operator.opcode {
        Opcode::And => masked(result, own, other),
        Opcode::Or if operator.flags.contains(Flags::DISJOINT) => differences(result.interval, other.interval),
        Opcode::Or => masked(result.flipped(), own.flipped(), other.flipped()).flipped(),
        _ => xor(result, other),
    });
}

/// A permutation of bits maps zero and all-ones to themselves, and maps no other value to either.
pub(super) fn permuted<W: KernelWord>(a: Interval<W>, out: &mut impl Sink<W>) {
    let one = a.low.one();
    out.emit(Interval::new(a.low.min(one), a.high.not().min(one).not()));
}

impl<W: KernelWord> Piece<W> {
    fn flipped(self) -> Self {
        Self { interval: self.interval.flipped(), bits: self.bits.flipped() }
    }

    /// Whether its members and its bounds differ from each other only in the bits of `mask`.
    fn varies_within(self, mask: W) -> bool {
        let ends_fit = self.bits.contains(self.interval.low).and(&self.bits.contains(self.interval.high));
        W::decide(self.bits.known().or(&mask).not().is_zero().and(&ends_fit))
    }
}

fn bounds<W: KernelWord>(bits: Bits<W>) -> Interval<W> {
    Interval::new(bits.ones, bits.possible())
}

fn and<W: KernelWord>(a: Piece<W>, b: Piece<W>) -> Interval<W> {
    for (value, mask) in [(a, b), (b, a)] {
        if value.varies_within(mask.bits.ones) {
            return Interval::new(
                value.interval.low.and(&mask.bits.ones),
                value.interval.high.and(&mask.bits.possible()),
            );
        }
    }
    bounds(known::and(a.bits, b.bits)).clip(Interval::up_to(a.interval.high.min(b.interval.high)))
}

fn or<W: KernelWord>(a: Piece<W>, b: Piece<W>) -> Interval<W> {
    and(a.flipped(), b.flipped()).flipped()
}

fn xor<W: KernelWord>(a: Piece<W>, b: Piece<W>) -> Interval<W> {
    for (value, mask) in [(a, b), (b, a)] {
        // A constant that flips all of the varying bits, or none of them, maps the interval to an interval.
        let [low, high] = [value.interval.low, value.interval.high].map(|end| end.xor(&mask.bits.ones));
        if mask.bits.known().not().vanishes() {
            if value.varies_within(mask.bits.zeros) {
                return Interval::new(low, high);
            } else if value.varies_within(mask.bits.ones) {
                return Interval::new(high, low);
            }
        }
    }
    bounds(known::xor(a.bits, b.bits))
}

/// The values whose `and` with `mask` can lie in `result`. Each is a result plus the bits that the mask cleared.
fn masked<W: KernelWord>(result: Piece<W>, own: Piece<W>, mask: Piece<W>) -> Interval<W> {
    let cleared = own.bits.possible().and(&mask.bits.ones.not());
    Interval::new(result.interval.low, result.interval.high.saturating_add(cleared))
}

/// Disjoint operands add up without a carry.
fn sums<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Interval<W> {
    Interval::new(a.low.saturating_add(b.low), a.high.saturating_add(b.high))
}

fn differences<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Interval<W> {
    sums(a.flipped(), b).flipped()
}
