//! The soundness of a transfer function, Thimble's or a user's.

use thimble_range::kernel::{self, Bits, Interval, KernelWord, Piece, Sink, known};
use thimble_word::{Bit, Opcode, Operand, Operator, evaluate};

use super::{Case, Claim, Note, OPERAND_NAMES, Size, covers, implies, result_size};
use crate::widths::Domain;

/// A forward transfer function. It must be pure, and act alike on every kind of word.
pub trait Forward {
    /// Emits intervals, and may return known bits, that contain every result that is not poison. `like` has the
    /// result's width.
    fn forward<W: KernelWord>(&self, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) -> Option<Bits<W>>;

    /// Whether it needs intervals that do not cross the sign boundary.
    fn splits_by_sign(&self) -> bool {
        false
    }
}

/// A backward transfer function, for one operand. It must be pure, and act alike on every kind of word.
pub trait Backward {
    /// Emits intervals, and may return known bits, that contain every value of the operand that can give a value of
    /// `result`.
    fn backward<W: KernelWord>(
        &self,
        result: &Piece<W>,
        operands: &[Piece<W>],
        out: &mut impl Sink<W>,
    ) -> Option<Bits<W>>;

    /// Whether it needs intervals that do not cross the sign boundary.
    fn splits_by_sign(&self) -> bool {
        false
    }
}

/// Any operands in the pieces give a result in the answer, or poison, or undefined behaviour.
pub(crate) struct ForwardIsSound<K> {
    pub operator: Operator,
    pub domain: Domain,
    pub kernel: K,
}

impl<K: Forward> Claim for ForwardIsSound<K> {
    fn domain(&self) -> Domain {
        self.domain
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let (values, pieces) = case.operands(self.operator.opcode, self.kernel.splits_by_sign());
        let result = case.result(self.operator, &values);
        let like = case.value("like", result_size(self.operator.opcode));
        let mut intervals = Vec::new();
        let bits = self.kernel.forward(&pieces, like, &mut |interval| intervals.push(interval));
        answer_holds(case, &intervals, bits, "the result", result)
    }
}

/// The answer contains every value of operand `index` that gives a result in the result's piece.
pub(crate) struct BackwardIsSound<K> {
    pub operator: Operator,
    pub index: usize,
    pub kernel: K,
}

impl<K: Backward> Claim for BackwardIsSound<K> {
    fn domain(&self) -> Domain {
        Domain::of(self.operator.opcode)
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let (opcode, by_sign) = (self.operator.opcode, self.kernel.splits_by_sign());
        let (values, pieces) = case.operands(opcode, by_sign);
        let (expected, piece) = case.member("result", result_size(opcode), by_sign);
        let result = case.result(self.operator, &values);
        case.given(result.equals(&expected));
        let mut intervals = Vec::new();
        let bits = self.kernel.backward(&piece, &pieces, &mut |interval| intervals.push(interval));
        answer_holds(case, &intervals, bits, OPERAND_NAMES[self.index], values[self.index])
    }
}

fn answer_holds<W: KernelWord>(
    case: &mut dyn Case<W>,
    intervals: &[Interval<W>],
    bits: Option<Bits<W>>,
    name: &str,
    value: W,
) -> W::Bit {
    case.note("the kernel answers", Note::Set(intervals, bits));
    case.note(&format!("which misses {name}"), Note::Value(value));
    covers(intervals.iter().copied(), value).and(&bits.map_or(value.truth(true), |bits| bits.contains(value)))
}

/// The rules that ship: those for intervals, or those for known bits.
#[derive(Clone, Copy)]
pub(crate) struct Shipped {
    pub operator: Operator,
    /// The operand that a backward rule solves for.
    pub index: usize,
    pub bits: bool,
}

impl Forward for Shipped {
    fn forward<W: KernelWord>(&self, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) -> Option<Bits<W>> {
        if self.bits {
            out.all(like);
            return known::forward(self.operator.opcode, operands, like);
        }
        kernel::forward(self.operator, operands, like, out);
        None
    }

    fn splits_by_sign(&self) -> bool {
        !self.bits && kernel::splits_by_sign(self.operator)
    }
}

impl Backward for Shipped {
    fn backward<W: KernelWord>(
        &self,
        result: &Piece<W>,
        operands: &[Piece<W>],
        out: &mut impl Sink<W>,
    ) -> Option<Bits<W>> {
        if self.bits {
            out.all(operands[self.index].interval.low);
            return known::backward(self.operator, self.index, result, operands);
        }
        kernel::backward(self.operator, self.index, result, operands, out);
        None
    }

    fn splits_by_sign(&self) -> bool {
        Forward::splits_by_sign(self)
    }
}

/// A `select` that is not poison gives the selected operand, which is then not poison, whatever the other arm is.
pub(crate) struct SelectGivesAnArm;

impl Claim for SelectGivesAnArm {
    fn domain(&self) -> Domain {
        Domain::Any
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let operands = [("a", Size::Bit), ("b", Size::Main), ("c", Size::Main)].map(|(name, size)| {
            let value = case.value(name, size);
            case.note(name, Note::Value(value));
            Operand { value, poison: case.value(&format!("{name}.poison"), Size::Bit).is_zero().not() }
        });
        let outcome = evaluate(Opcode::Select.into(), &operands, case.width(Size::Main));
        let arm = &operands[kernel::selected_operand(!operands[0].value.vanishes())];
        implies(outcome.poison.not(), outcome.value.equals(&arm.value).and(&arm.poison.or(&operands[0].poison).not()))
    }
}
