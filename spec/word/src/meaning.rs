//! What each operator computes, when that is poison, and when it is undefined behaviour.
//!
//! Nothing here branches on a value, so the interpreter, the oracle and the proofs all run this same code.
//!
//! ```
//! use thimble_word::{Flags, MachineWord, Opcode, Operand, Operator, evaluate};
//!
//! let operands = [200, 100].map(|pattern| Operand::defined(MachineWord::new(8, pattern)));
//! assert_eq!(evaluate(Opcode::Add.into(), &operands, 8).value.pattern(), 44);
//! assert!(evaluate(Operator { opcode: Opcode::Add, flags: Flags::NUW }, &operands, 8).poison);
//! ```

use crate::{Bit, Flags, Opcode, Operator, Overflow, Predicate, Word};

/// A value that may be poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand<W: Word> {
    /// The bits, which mean nothing if it is poison.
    pub value: W,
    /// Whether it is poison.
    pub poison: W::Bit,
}

impl<W: Word> Operand<W> {
    /// A value that is not poison.
    pub fn defined(value: W) -> Self {
        Self { poison: value.truth(false), value }
    }
}

/// What an operation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome<W: Word> {
    /// The result's bits, which mean nothing if either flag holds.
    pub value: W,
    /// Whether the result is poison.
    pub poison: W::Bit,
    /// Whether the operation has undefined behaviour.
    pub undefined: W::Bit,
}

/// Applies `operator` to as many operands as it takes, whose widths LLVM would accept.
///
/// `freeze` passes poison through: the caller picks the value that replaces it.
pub fn evaluate<W: Word>(operator: Operator, operands: &[Operand<W>], result_width: u32) -> Outcome<W> {
    assert_eq!(operands.len(), operator.opcode.arity(), "the operands of {operator}");
    let (first, last) = (&operands[0].value, &operands[operands.len() - 1].value);
    let second = operands.get(1).map_or(first, |operand| &operand.value);
    let value = value(operator.opcode, [first, second, last], result_width);
    let inherited = inherited_poison(operator.opcode, operands);
    let poison = operator.flags.iter().fold(inherited.or(&shifts_too_far(operator.opcode, second)), |poison, flag| {
        poison.or(&breaks(flag, operator.opcode, first, second, &value))
    });
    Outcome { value, poison, undefined: undefined(operator.opcode, operands) }
}

/// Whether `left` and `right` satisfy `predicate`.
pub fn compare<W: Word>(predicate: Predicate, left: &W, right: &W) -> W::Bit {
    match predicate {
        Predicate::Eq => left.equals(right),
        Predicate::Ne => left.equals(right).not(),
        Predicate::Ult => left.unsigned_less(right),
        Predicate::Ule => right.unsigned_less(left).not(),
        Predicate::Ugt => right.unsigned_less(left),
        Predicate::Uge => left.unsigned_less(right).not(),
        Predicate::Slt => left.signed_less(right),
        Predicate::Sle => right.signed_less(left).not(),
        Predicate::Sgt => right.signed_less(left),
        Predicate::Sge => left.signed_less(right).not(),
    }
}

fn value<W: Word>(opcode: Opcode, [a, b, c]: [&W; 3], width: u32) -> W {
    let boolean = |bit: W::Bit| W::select(&bit, &a.constant(1, 1), &a.constant(1, 0));
    let three_way = |less: W::Bit| {
        let zero = a.constant(width, 0);
        W::select(&less, &zero.all_ones(), &W::select(&a.equals(b), &zero, &zero.one()))
    };
    let signed_limit = || W::select(&a.is_negative(), &a.signed_min(), &a.signed_min().not());
    match opcode {
        Opcode::Add => a.add(b),
        Opcode::Sub => a.sub(b),
        Opcode::Mul => a.mul(b),
        Opcode::UDiv => a.udiv(b),
        Opcode::SDiv => a.sdiv(b),
        Opcode::URem => a.urem(b),
        Opcode::SRem => a.srem(b),
        Opcode::Shl => a.shl(b),
        Opcode::LShr => a.lshr(b),
        Opcode::AShr => a.ashr(b),
        Opcode::And => a.and(b),
        Opcode::Or => a.or(b),
        Opcode::Xor => a.xor(b),
        Opcode::Trunc => a.truncate(width),
        Opcode::ZExt => a.zero_extend(width),
        Opcode::SExt => a.sign_extend(width),
        Opcode::Select => W::select(&a.is_zero(), c, b),
        Opcode::Freeze => a.clone(),
        Opcode::Abs => a.magnitude(),
        Opcode::SMin => W::select(&a.signed_less(b), a, b),
        Opcode::SMax => W::select(&a.signed_less(b), b, a),
        Opcode::UMin => W::select(&a.unsigned_less(b), a, b),
        Opcode::UMax => W::select(&a.unsigned_less(b), b, a),
        Opcode::Ctlz => a.leading_zeros(),
        Opcode::Cttz => a.trailing_zeros(),
        Opcode::Ctpop => a.count_ones(),
        Opcode::Bswap => a.swap_bytes(),
        Opcode::BitReverse => a.reverse_bits(),
        Opcode::Fshl => funnel(a, b, &c.urem(&c.width_as_word())),
        Opcode::Fshr => funnel(a, b, &c.width_as_word().sub(&c.urem(&c.width_as_word()))),
        Opcode::SCmp => three_way(a.signed_less(b)),
        Opcode::UCmp => three_way(a.unsigned_less(b)),
        Opcode::UAddSat => W::select(&overflows(Overflow::UAdd, a, b), &a.all_ones(), &a.add(b)),
        Opcode::SAddSat => W::select(&overflows(Overflow::SAdd, a, b), &signed_limit(), &a.add(b)),
        Opcode::USubSat => W::select(&overflows(Overflow::USub, a, b), &a.zero(), &a.sub(b)),
        Opcode::SSubSat => W::select(&overflows(Overflow::SSub, a, b), &signed_limit(), &a.sub(b)),
        Opcode::ICmp(predicate) => boolean(compare(predicate, a, b)),
        Opcode::Overflows(kind) => boolean(overflows(kind, a, b)),
    }
}

/// The upper half of `high` and `low` side by side, shifted left by at most the width.
fn funnel<W: Word>(high: &W, low: &W, count: &W) -> W {
    high.shl(count).or(&low.lshr(&count.width_as_word().sub(count)))
}

/// Whether the exact result of an addition, subtraction or multiplication does not fit.
#[inline]
pub fn overflows<W: Word>(kind: Overflow, a: &W, b: &W) -> W::Bit {
    match kind {
        Overflow::UAdd => a.add(b).unsigned_less(a),
        Overflow::USub => a.unsigned_less(b),
        // Without overflow, adding a negative number is the one way to get less.
        Overflow::SAdd => a.add(b).signed_less(a).xor(&b.is_negative()),
        Overflow::SSub => a.signed_less(&a.sub(b)).xor(&b.is_negative()),
        Overflow::UMul => a.unsigned_mul_overflows(b),
        Overflow::SMul => a.signed_mul_overflows(b),
    }
}

/// Poison spreads from every operand, except from the arm that a `select` does not take.
fn inherited_poison<W: Word>(opcode: Opcode, operands: &[Operand<W>]) -> W::Bit {
    match (opcode, operands) {
        (Opcode::Select, [condition, then, otherwise]) => {
            let is_false = condition.value.is_zero();
            condition.poison.or(&is_false.not().and(&then.poison)).or(&is_false.and(&otherwise.poison))
        }
        _ => operands[1..].iter().fold(operands[0].poison.clone(), |poison, operand| poison.or(&operand.poison)),
    }
}

fn shifts_too_far<W: Word>(opcode: Opcode, count: &W) -> W::Bit {
    match opcode {
        Opcode::Shl | Opcode::LShr | Opcode::AShr => count.unsigned_less(&count.width_as_word()).not(),
        _ => count.truth(false),
    }
}

/// Whether the promise of one flag is broken. A flag that the opcode does not allow promises nothing.
fn breaks<W: Word>(flag: Flags, opcode: Opcode, a: &W, b: &W, result: &W) -> W::Bit {
    let loses_bits = |undone: W| undone.equals(a).not();
    match (opcode, flag) {
        (Opcode::Add, Flags::NUW) => overflows(Overflow::UAdd, a, b),
        (Opcode::Add, Flags::NSW) => overflows(Overflow::SAdd, a, b),
        (Opcode::Sub, Flags::NUW) => overflows(Overflow::USub, a, b),
        (Opcode::Sub, Flags::NSW) => overflows(Overflow::SSub, a, b),
        (Opcode::Mul, Flags::NUW) => overflows(Overflow::UMul, a, b),
        (Opcode::Mul, Flags::NSW) => overflows(Overflow::SMul, a, b),
        (Opcode::Shl, Flags::NUW) => loses_bits(result.lshr(b)),
        (Opcode::Shl, Flags::NSW) => loses_bits(result.ashr(b)),
        (Opcode::Trunc, Flags::NUW) => loses_bits(result.zero_extend_as(a)),
        (Opcode::Trunc, Flags::NSW) => loses_bits(result.sign_extend_as(a)),
        (Opcode::UDiv, Flags::EXACT) => a.urem(b).is_zero().not(),
        (Opcode::SDiv, Flags::EXACT) => a.srem(b).is_zero().not(),
        (Opcode::LShr | Opcode::AShr, Flags::EXACT) => loses_bits(result.shl(b)),
        (Opcode::Or, Flags::DISJOINT) => a.and(b).is_zero().not(),
        (Opcode::ZExt, Flags::NNEG) => a.is_negative(),
        (Opcode::ICmp(_), Flags::SAMESIGN) => a.is_negative().xor(&b.is_negative()),
        (Opcode::Abs, Flags::EDGE_POISON) => a.equals(&a.signed_min()),
        (Opcode::Ctlz | Opcode::Cttz, Flags::EDGE_POISON) => a.is_zero(),
        _ => a.truth(false),
    }
}

/// Only division can be undefined. A poison operand counts as the worst value that it could become.
fn undefined<W: Word>(opcode: Opcode, operands: &[Operand<W>]) -> W::Bit {
    let by_zero = |divisor: &Operand<W>| divisor.poison.or(&divisor.value.is_zero());
    match (opcode, operands) {
        (Opcode::UDiv | Opcode::URem, [_, divisor]) => by_zero(divisor),
        (Opcode::SDiv | Opcode::SRem, [dividend, divisor]) => {
            let least = dividend.poison.or(&dividend.value.equals(&dividend.value.signed_min()));
            by_zero(divisor).or(&least.and(&divisor.value.equals(&divisor.value.all_ones())))
        }
        _ => operands[0].value.truth(false),
    }
}
