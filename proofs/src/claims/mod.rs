//! What the theorems say. Each claim is written once, and runs on integers, on bit-vectors and on machine words.

pub(crate) mod algebra;
pub(crate) mod lattice;
pub(crate) mod linear;
pub(crate) mod multiplication;
pub(crate) mod relations;
pub(crate) mod transfer;

use thimble_range::kernel::{Bits, Interval, KernelWord, Piece};
use thimble_word::{Bit, Opcode, Operand, Operator, Relation, evaluate};

use crate::symbolic::lemmas::Lemma;
use crate::widths::Domain;

/// A statement about all inputs that meet its premises.
pub(crate) trait Claim {
    fn domain(&self) -> Domain;

    /// Draws inputs from `case`, states the premises, runs a kernel and tells whether its answer is right.
    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit;
}

/// Which of a claim's widths a word has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Size {
    Main,
    Second,
    Bit,
}

/// Something for a counterexample to show.
pub(crate) enum Note<'a, W> {
    Value(W),
    Member(W, &'a Piece<W>),
    Set(&'a [Interval<W>], Option<Bits<W>>),
    Relation(Relation),
}

/// One choice of inputs.
pub(crate) trait Case<W: KernelWord> {
    /// A width, or a label that stands for a symbolic width. It may only be passed to [`evaluate`].
    fn width(&self, size: Size) -> u32;

    /// Any word.
    fn value(&mut self, name: &str, size: Size) -> W;

    /// A premise without which the kernel may panic.
    fn assume(&mut self, condition: W::Bit);

    /// A premise that is only needed for the answer to be right. The kernel must not panic without it.
    fn given(&mut self, condition: W::Bit);

    /// Whether premises about bits can be stated. Leaving one out only makes the theorem stronger.
    fn has_bits(&self) -> bool {
        true
    }

    /// Gives the solver an instance of a lemma as a hint. It holds for all numbers, so it is not a premise.
    fn cite(&mut self, _lemma: &Lemma, _arguments: &[W]) {}

    fn note(&mut self, _label: &str, _note: Note<'_, W>) {}
}

pub(crate) const OPERAND_NAMES: [&str; 3] = ["a", "b", "c"];

impl<W: KernelWord> dyn Case<W> + '_ {
    /// Any word, which a counterexample shows.
    pub(crate) fn noted_value(&mut self, name: &str, size: Size) -> W {
        let value = self.value(name, size);
        self.note(name, Note::Value(value));
        value
    }

    /// Any interval that is not empty.
    pub(crate) fn interval(&mut self, name: &str, size: Size) -> Interval<W> {
        let interval =
            Interval::new(self.value(&format!("{name}.low"), size), self.value(&format!("{name}.high"), size));
        self.assume(interval.high.unsigned_less(&interval.low).not());
        interval
    }

    /// Any known bits, contradictory ones included.
    pub(crate) fn bits(&mut self, name: &str, size: Size) -> Bits<W> {
        Bits { zeros: self.value(&format!("{name}.zeros"), size), ones: self.value(&format!("{name}.ones"), size) }
    }

    /// Any value, and any piece that holds it.
    pub(crate) fn member(&mut self, name: &str, size: Size, by_sign: bool) -> (W, Piece<W>) {
        let (value, piece) =
            (self.value(name, size), Piece { interval: self.interval(name, size), bits: self.bits(name, size) });
        self.assume(piece.interval.contains(value));
        if by_sign {
            self.assume(piece.interval.low.is_negative().xor(&piece.interval.high.is_negative()).not());
        }
        if self.has_bits() {
            self.assume(piece.bits.contains(value));
        }
        self.note(name, Note::Member(value, &piece));
        (value, piece)
    }

    /// Any operands of `opcode`, and any pieces that hold them.
    pub(crate) fn operands(&mut self, opcode: Opcode, by_sign: bool) -> (Vec<W>, Vec<Piece<W>>) {
        (0..opcode.arity()).map(|index| self.member(OPERAND_NAMES[index], operand_size(opcode, index), by_sign)).unzip()
    }

    /// The result of `operator`, given that it is defined and not poison.
    pub(crate) fn result(&mut self, operator: Operator, values: &[W]) -> W {
        let operands: Vec<_> = values.iter().copied().map(Operand::defined).collect();
        let outcome = evaluate(operator, &operands, self.width(result_size(operator.opcode)));
        self.given(outcome.poison.or(&outcome.undefined).not());
        outcome.value
    }
}

pub(crate) fn operand_size(opcode: Opcode, index: usize) -> Size {
    match (opcode, index) {
        (Opcode::ZExt | Opcode::SExt, _) => Size::Second,
        (Opcode::Select, 0) => Size::Bit,
        _ => Size::Main,
    }
}

pub(crate) fn result_size(opcode: Opcode) -> Size {
    match opcode {
        Opcode::Trunc | Opcode::SCmp | Opcode::UCmp => Size::Second,
        Opcode::ICmp(_) | Opcode::Overflows(_) => Size::Bit,
        _ => Size::Main,
    }
}

/// Whether one of `intervals` holds `value`.
pub(crate) fn covers<W: KernelWord>(intervals: impl IntoIterator<Item = Interval<W>>, value: W) -> W::Bit {
    intervals.into_iter().fold(value.truth(false), |found, interval| found.or(&interval.contains(value)))
}

pub(crate) fn implies<B: Bit>(premise: B, conclusion: B) -> B {
    premise.not().or(&conclusion)
}

pub(crate) fn same<B: Bit>(left: B, right: B) -> B {
    left.xor(&right).not()
}
