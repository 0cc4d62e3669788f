//! Comparisons, and the relations between results and their operands. No interval here crosses the sign boundary.
//!
//! An *outcome* is one of the basic cases of a `Relation`: equal, less or greater with the same sign, or only one side
//! negative. A comparison's result depends only on the outcome of its operands, so one table serves both the forward
//! and the backward rule.

use thimble_word::{Flags, Opcode, Operator, Overflow, Predicate, Relation};

use super::{Interval, KernelWord, Piece, Sink, extremum};

const SIGNS_DIFFER: Relation = Relation::LEFT_NEGATIVE.union(Relation::RIGHT_NEGATIVE);

/// Whether the result of `opcode` follows from the outcome of comparing its operands.
#[inline]
pub fn is_comparison(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::ICmp(_) | Opcode::SCmp | Opcode::UCmp | Opcode::Overflows(Overflow::USub))
}

/// The outcomes for which a comparison gives zero, one and minus one. It is poison for any other.
#[inline]
pub fn verdicts(operator: Operator) -> [Relation; 3] {
    let boolean = |truth: Relation| [truth.complement(), truth, Relation::empty()];
    let verdicts = match operator.opcode {
        Opcode::ICmp(predicate) => boolean(Relation::of(predicate)),
        Opcode::SCmp => [Predicate::Eq, Predicate::Sgt, Predicate::Slt].map(Relation::of),
        Opcode::UCmp => [Predicate::Eq, Predicate::Ugt, Predicate::Ult].map(Relation::of),
        _ => boolean(Relation::of(Predicate::Ult)),
    };
    if operator.flags.contains(Flags::SAMESIGN) { verdicts.map(|outcomes| outcomes - SIGNS_DIFFER) } else { verdicts }
}

/// The outcomes that a value of `a` and a value of `b` can have.
#[inline]
pub fn outcomes<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Relation {
    if let Some(outcome) = by_signs(a, b) {
        return outcome;
    }
    let mut outcomes = Relation::empty();
    outcomes.set(Relation::LESS, a.low.below(b.high));
    outcomes.set(Relation::GREATER, b.low.below(a.high));
    outcomes.set(Relation::EQUAL, a.intersect(b).is_some());
    outcomes
}

/// Emits the values that satisfy `relation` with some value of `b`.
#[inline]
pub fn partners<W: KernelWord>(relation: Relation, b: Interval<W>, out: &mut impl Sink<W>) {
    let negative = b.is_negative();
    let half = Interval::half(b.low, negative);
    if relation.contains(Relation::EQUAL) {
        out.emit(b);
    }
    if relation.contains(Relation::LESS) && half.low.below(b.high) {
        out.emit(Interval::new(half.low, b.high.previous()));
    }
    if relation.contains(Relation::GREATER) && b.low.below(half.high) {
        out.emit(Interval::new(b.low.next(), half.high));
    }
    if relation.contains(if negative { Relation::RIGHT_NEGATIVE } else { Relation::LEFT_NEGATIVE }) {
        out.emit(Interval::half(b.low, !negative));
    }
}

#[inline]
fn by_signs<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Option<Relation> {
    match (a.is_negative(), b.is_negative()) {
        (true, false) => Some(Relation::LEFT_NEGATIVE),
        (false, true) => Some(Relation::RIGHT_NEGATIVE),
        _ => None,
    }
}

/// Whether [`to_operand`] has a rule.
pub fn relates_to_operand(opcode: Opcode, index: usize) -> bool {
    use Opcode::*;
    match opcode {
        Add | Mul | URem | SRem | And | Or | Xor | SMin | SMax | UMin | UMax | UAddSat | SAddSat => true,
        Sub | UDiv | SDiv | Shl | LShr | AShr | Abs | USubSat | SSubSat => index == 0,
        _ => false,
    }
}

/// The relation of a non-poison result to operand `index`, which must satisfy [`relates_to_operand`].
///
/// What follows from the result's own bounds is left out, because the caller gets that from [`outcomes`].
pub fn to_operand<W: KernelWord>(operator: Operator, index: usize, operands: &[Piece<W>]) -> Relation {
    use {Opcode::*, Predicate::*};
    let (own, other) = (&operands[index], &operands[operands.len() - 1 - index]);
    if is_identity(operator.opcode, index, own, other) {
        return Relation::EQUAL;
    }
    let (own, other) = (own.interval, other.interval);
    let unless_zero = |relation: Relation| if other.low.vanishes() { relation } else { relation - Relation::EQUAL };
    let toward_zero = || Relation::of(if own.is_negative() { Sge } else { Sle });
    match operator.opcode {
        Add | Sub => {
            let grows = other.is_negative() == (operator.opcode == Sub);
            unless_zero(if grows { Relation::LESS } else { Relation::GREATER }.complement())
        }
        Xor => unless_zero(Relation::all()),
        URem if index == 1 => Relation::of(Ult),
        SRem if index == 1 => toward_zero() - Relation::EQUAL,
        UDiv if own.low.vanishes() || other.low.at_most(other.low.one()) => Relation::of(Ule),
        UDiv => Relation::of(Ult),
        LShr if !own.low.vanishes() => unless_zero(Relation::of(Ule)),
        And | UMin | URem | LShr | USubSat => Relation::of(Ule),
        Or | UMax | UAddSat => Relation::of(Uge),
        SMin => Relation::of(Sle),
        SMax | Abs => Relation::of(Sge),
        SDiv | SRem | AShr => toward_zero(),
        SAddSat | SSubSat => Relation::of(if other.is_negative() == (operator.opcode == SSubSat) { Sge } else { Sle }),
        Mul if other.low.vanishes() => Relation::all(),
        Mul | Shl if operator.flags.contains(Flags::NUW) => Relation::of(Uge),
        Mul if other.is_negative() => Relation::all(),
        Mul | Shl if operator.flags.contains(Flags::NSW) => toward_zero().swapped(),
        Mul if !W::decide(own.high.unsigned_mul_overflows(&other.high)) => Relation::of(Uge),
        _ => Relation::all(),
    }
}

/// Whether the result is always the operand `own`.
fn is_identity<W: KernelWord>(opcode: Opcode, index: usize, own: &Piece<W>, other: &Piece<W>) -> bool {
    use Opcode::*;
    let covers = |outer: &Piece<W>, inner: &Piece<W>| inner.bits.possible().and(&outer.bits.ones.not()).vanishes();
    let (a, b) = (own.interval, other.interval);
    match opcode {
        Mul | UDiv | SDiv => b.is_point() && b.low.is(b.low.one()),
        URem => index == 0 && a.high.below(b.low),
        SRem => index == 0 && a.magnitudes().high.below(b.magnitudes().low),
        And => covers(other, own),
        Or => covers(own, other),
        SMin | SMax | UMin | UMax => extremum::ranks(opcode, a).high.at_most(extremum::ranks(opcode, b).low),
        Abs => !a.is_negative(),
        _ => b.high.vanishes(),
    }
}
