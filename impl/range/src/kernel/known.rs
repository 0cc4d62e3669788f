//! The transfer functions for known bits. Each takes every operand as a single piece, and returns `None` if it can
//! derive nothing.
//!
//! Leading bits that follow from bounds are left to the rules for intervals.

use thimble_word::{Bit, Flags, Opcode, Operator};

use super::{Bits, KernelWord, Piece};

/// The only flags that these rules are given.
pub const FLAGS: Flags = Flags::EXACT.union(Flags::DISJOINT);

/// The bits of every result that is not poison. `like` has the result's width.
#[inline]
pub fn forward<W: KernelWord>(opcode: Opcode, operands: &[Piece<W>], like: W) -> Option<Bits<W>> {
    use Opcode::*;
    let last = &operands[operands.len() - 1];
    let (a, b) = (operands[0].bits, last.bits);
    Some(match opcode {
        Add => add(a, b),
        Sub => sub(a, b),
        Mul => multiply(a, b),
        UDiv => shift_right(a, power_of_two(last)?.trailing_zeros()),
        URem | SRem => only(a, power_of_two(last)?.previous()),
        Shl if last.interval.is_point() => shift_left(a, last.interval.low),
        Shl => Bits { zeros: low_zeros(a).or(&like.all_ones().shl(&last.interval.low).not()), ones: like.zero() },
        LShr => shift_right(a, constant(last)?),
        AShr => constant(last).map(|count| a.map(|bits| bits.ashr(&count)))?,
        And => and(a, b),
        Or => and(a.flipped(), b.flipped()).flipped(),
        Xor => xor(a, b),
        Trunc => a.map(|bits| bits.truncate_as(&like)),
        ZExt => a.map(|bits| bits.zero_extend_as(&like)),
        SExt => a.map(|bits| bits.sign_extend_as(&like)),
        Abs => a.join(negated(a)),
        SMin | SMax | UMin | UMax => a.join(b),
        Bswap => a.map(|bits| bits.swap_bytes()),
        BitReverse => a.map(|bits| bits.reverse_bits()),
        Fshl | Fshr => {
            let [left, right] = funnel_counts(opcode, last)?;
            a.map(|bits| bits.shl(&left)).meet(operands[1].bits.map(|bits| bits.lshr(&right)))
        }
        _ => return None,
    })
}

/// The bits of every value of operand `index` that can give a value of `result`, and no poison.
#[inline]
pub fn backward<W: KernelWord>(
    operator: Operator,
    index: usize,
    result: &Piece<W>,
    operands: &[Piece<W>],
) -> Option<Bits<W>> {
    use Opcode::*;
    let last = &operands[operands.len() - 1];
    let (own, other) = (operands[index].bits, operands[operands.len() - 1 - index].bits);
    let (counts, result, like) = (result.interval, result.bits, own.ones);
    Some(match (operator.opcode, index) {
        (Add, _) => sub(result, other),
        (Sub, 0) => add(result, other),
        (Sub, _) => sub(other, result),
        // The lowest bit of a product is the conjunction of the lowest bits.
        (Mul, _) => only(unmasked(result, other), like.one()),
        (UDiv, 0) => unshifted(operator.flags, result, power_of_two(last)?.trailing_zeros()),
        (URem | SRem, 0) => only(result, power_of_two(last)?.previous()),
        (Shl, 0) => constant(last).map(|count| result.map(|bits| bits.lshr(&count)))?,
        (LShr | AShr, 0) => unshifted(operator.flags, result, constant(last)?),
        (And, _) => unmasked(result, other),
        (Or, _) if operator.flags.contains(Flags::DISJOINT) => {
            Bits { zeros: result.zeros.or(&other.ones), ones: result.ones.and(&other.zeros) }
        }
        (Or, _) => unmasked(result.flipped(), other.flipped()).flipped(),
        (Xor, _) => xor(result, other),
        (Trunc, _) => result.map(|bits| bits.zero_extend_as(&like)),
        (ZExt | SExt, _) => result.map(|bits| bits.truncate_as(&like)),
        (Abs, _) => result.join(negated(result)),
        (SMin | SMax | UMin | UMax, _) if result.meet(other).is_contradictory() => result,
        (Cttz, _) => {
            let lowest = counts.low.power_of_two();
            Bits { zeros: lowest.previous(), ones: if counts.is_point() { lowest } else { like.zero() } }
        }
        (Ctpop, _) if counts.high.is(own.ones.count_ones()) => Bits::exactly(own.ones),
        (Bswap, _) => result.map(|bits| bits.swap_bytes()),
        (BitReverse, _) => result.map(|bits| bits.reverse_bits()),
        (Fshl | Fshr, 0) => {
            funnel_counts(operator.opcode, last).map(|[left, _]| result.map(|bits| bits.lshr(&left)))?
        }
        (Fshl | Fshr, 1) => {
            funnel_counts(operator.opcode, last).map(|[_, right]| result.map(|bits| bits.shl(&right)))?
        }
        _ => return None,
    })
}

/// An intermediate state of long multiplication. The product is `sum + multiplier * multiplicand`.
#[derive(Clone, Copy, Debug)]
pub struct LongMultiplication<W> {
    /// The rows added so far.
    pub sum: Bits<W>,
    /// The bits whose rows are still to add.
    pub multiplier: Bits<W>,
    /// The next row.
    pub multiplicand: Bits<W>,
}

impl<W: KernelWord> LongMultiplication<W> {
    /// Adds one row.
    #[inline]
    pub fn step(self) -> Self {
        let one = self.sum.ones.one();
        let row = and(self.multiplicand, self.multiplier.map(|bits| bits.and(&one).neg()));
        Self {
            sum: add(self.sum, row),
            multiplier: shift_right(self.multiplier, one),
            multiplicand: shift_left(self.multiplicand, one),
        }
    }

    /// Whether no further row can change a known bit of the sum.
    #[inline]
    pub fn is_settled(self) -> W::Bit {
        self.multiplier.possible().is_zero().or(&self.sum.known().and(&low_zeros(self.multiplicand).not()).is_zero())
    }
}

fn multiply<W: KernelWord>(a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let (multiplier, multiplicand) = if a.possible().below(b.possible()) { (a, b) } else { (b, a) };
    let mut state = LongMultiplication { sum: Bits::exactly(a.ones.zero()), multiplier, multiplicand };
    // The multiplier is zero after as many steps as it has bits.
    for _ in 0..a.ones.width() {
        if W::decide(state.is_settled()) {
            break;
        }
        state = state.step();
    }
    state.sum
}

/// A carry is known where the least and the greatest sums agree on it.
#[inline]
fn add<W: KernelWord>(a: Bits<W>, b: Bits<W>) -> Bits<W> {
    let (least, greatest) = (a.ones.add(&b.ones), a.possible().add(&b.possible()));
    only(Bits::exactly(least).join(Bits::exactly(greatest)), a.known().and(&b.known()))
}

#[inline]
fn sub<W: KernelWord>(a: Bits<W>, b: Bits<W>) -> Bits<W> {
    add(a.flipped(), b).flipped()
}

fn negated<W: KernelWord>(a: Bits<W>) -> Bits<W> {
    sub(Bits::exactly(a.ones.zero()), a)
}

#[inline]
pub(super) fn and<W: KernelWord>(a: Bits<W>, b: Bits<W>) -> Bits<W> {
    Bits { zeros: a.zeros.or(&b.zeros), ones: a.ones.and(&b.ones) }
}

#[inline]
pub(super) fn xor<W: KernelWord>(a: Bits<W>, b: Bits<W>) -> Bits<W> {
    only(Bits::exactly(a.ones.xor(&b.ones)), a.known().and(&b.known()))
}

/// The bits of a value whose conjunction with `mask` is `result`.
fn unmasked<W: KernelWord>(result: Bits<W>, mask: Bits<W>) -> Bits<W> {
    Bits { zeros: result.zeros.and(&mask.ones), ones: result.ones }
}

#[inline]
fn only<W: KernelWord>(a: Bits<W>, mask: W) -> Bits<W> {
    a.map(|bits| bits.and(&mask))
}

/// The run of known zeros at the low end.
#[inline]
fn low_zeros<W: KernelWord>(a: Bits<W>) -> W {
    a.zeros.and(&a.zeros.next().not())
}

#[inline]
fn shift_left<W: KernelWord>(a: Bits<W>, count: W) -> Bits<W> {
    Bits { zeros: a.possible().shl(&count).not(), ones: a.ones.shl(&count) }
}

#[inline]
fn shift_right<W: KernelWord>(a: Bits<W>, count: W) -> Bits<W> {
    Bits { zeros: a.possible().lshr(&count).not(), ones: a.ones.lshr(&count) }
}

/// The bits of a value that gives `result` when shifted right.
fn unshifted<W: KernelWord>(flags: Flags, result: Bits<W>, count: W) -> Bits<W> {
    if flags.contains(Flags::EXACT) { shift_left(result, count) } else { result.map(|bits| bits.shl(&count)) }
}

fn constant<W: KernelWord>(piece: &Piece<W>) -> Option<W> {
    piece.interval.is_point().then_some(piece.interval.low)
}

/// The value of a divisor that is a constant power of two. Zero is accepted too, because dividing by it has no result.
fn power_of_two<W: KernelWord>(piece: &Piece<W>) -> Option<W> {
    constant(piece).filter(|value| value.trailing_zeros().power_of_two().is(*value))
}

/// How far a funnel shift moves its first operand to the left, and its second to the right.
fn funnel_counts<W: KernelWord>(opcode: Opcode, count: &Piece<W>) -> Option<[W; 2]> {
    let width = count.interval.low.width_as_word();
    let count = constant(count)?.urem(&width);
    Some(if opcode == Opcode::Fshl { [count, width.sub(&count)] } else { [width.sub(&count), count] })
}
