//! The transfer functions, on single intervals and known bits.
//!
//! Every kernel is pure and generic over [`KernelWord`]. With machine words it is the production code, and with
//! symbolic words it produces the formulas that are proved. A kernel that uses only arithmetic, and never reads the
//! width as a number, is proved for all widths at once. That is why the rules for intervals are kept apart from those
//! for [`known`] bits.
//!
//! Where [`splits_by_sign`] says so, each interval that a kernel gets lies on one side of the sign boundary. It is then
//! ordered both as signed and as unsigned, and a signed operator is the unsigned one on magnitudes.

mod bits;
mod cast;
mod count;
mod extremum;
mod interval;
pub mod known;
mod linear;
mod logic;
pub mod order;
mod product;
mod quotient;
pub mod related;
mod shift;
mod sink;
mod sum;
mod word;

pub use bits::Bits;
pub use interval::Interval;
pub use linear::Linear;
pub use sink::Sink;
use thimble_word::{Opcode, Operator, Overflow};
pub use word::KernelWord;

/// The values of an interval that match some known bits.
#[derive(Clone, Copy, Debug)]
pub struct Piece<W> {
    /// Its bounds.
    pub interval: Interval<W>,
    /// Its known bits. The driver includes those that the bounds imply.
    pub bits: Bits<W>,
}

/// Whether the kernels for `operator` need intervals that do not cross the sign boundary.
#[inline]
pub fn splits_by_sign(operator: Operator) -> bool {
    use Opcode::*;
    match operator.opcode {
        Add | Sub | Trunc => !operator.flags.is_empty(),
        UDiv | URem | LShr | ZExt | UMin | UMax | Ctlz | Bswap | BitReverse | Fshl | Fshr | Freeze => false,
        _ => true,
    }
}

/// The operand that a `select` gives for a condition.
pub fn selected_operand(condition: bool) -> usize {
    if condition { 1 } else { 2 }
}

/// Emits intervals that hold every result that is not poison. `like` has the result's width.
///
/// Comparisons have their rules in [`order`], and `select` in [`selected_operand`]. An operator without a rule here
/// can give anything.
#[inline]
pub fn forward<W: KernelWord>(operator: Operator, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) {
    use Opcode::*;
    let Operator { opcode, flags } = operator;
    let (first, last) = (&operands[0], &operands[operands.len() - 1]);
    let (a, b) = (first.interval, last.interval);
    match opcode {
        Add | Sub => sum::forward(opcode == Sub, flags, a, b, out),
        UAddSat | SAddSat | USubSat | SSubSat => sum::saturating(sum::saturates_on(opcode), a, b, out),
        Overflows(kind @ (Overflow::UMul | Overflow::SMul)) => product::overflow(kind, a, b, like, out),
        Overflows(kind) => sum::overflow(kind, a, b, like, out),
        Mul => product::forward(flags, a.into(), b.into(), out),
        UDiv | SDiv | URem | SRem => quotient::forward(operator, a, b, out),
        Shl | LShr | AShr => shift::forward(operator, a, b, out),
        And | Or | Xor => logic::forward(operator, *first, *last, out),
        Trunc | ZExt | SExt => cast::forward(operator, a, like, out),
        Abs => extremum::abs(flags, a, out),
        SMin | SMax | UMin | UMax => extremum::forward(opcode, a, b, out),
        Ctlz | Cttz | Ctpop => count::forward(operator, first, out),
        Bswap | BitReverse => logic::permuted(a, out),
        _ => out.all(like),
    }
}

/// Emits intervals that hold every value of operand `index` that can give a value of `result`, and no poison.
#[inline]
pub fn backward<W: KernelWord>(
    operator: Operator,
    index: usize,
    result: &Piece<W>,
    operands: &[Piece<W>],
    out: &mut impl Sink<W>,
) {
    use Opcode::*;
    let Operator { opcode, flags } = operator;
    let (own, other) = (&operands[index], &operands[operands.len() - 1 - index]);
    let equation =
        Equation { index, result: result.interval, a: operands[0].interval, b: operands[operands.len() - 1].interval };
    match opcode {
        Add | Sub => sum::backward(opcode == Sub, flags, equation, out),
        UAddSat | SAddSat | USubSat | SSubSat => sum::saturating_backward(sum::saturates_on(opcode), equation, out),
        Overflows(kind @ (Overflow::UMul | Overflow::SMul)) => product::overflow_backward(kind, equation, out),
        Overflows(kind) => sum::overflow_backward(kind, result.interval.is_negative(), equation, out),
        Mul => product::backward(flags, result.interval, own.interval.into(), other.interval.into(), out),
        UDiv | SDiv | URem | SRem => quotient::backward(operator, equation, out),
        Shl | LShr | AShr => shift::backward(operator, equation, out),
        And | Or | Xor => logic::backward(operator, *result, *own, *other, out),
        Trunc | ZExt | SExt => cast::backward(operator, result.interval, own.interval, out),
        Abs => extremum::abs_backward(flags, result.interval, own.interval, out),
        SMin | SMax | UMin | UMax => extremum::backward(opcode, result.interval, other.interval, out),
        Ctlz | Cttz | Ctpop => count::backward(operator, result.interval, out),
        Bswap | BitReverse => logic::permuted(result.interval, out),
        _ => out.all(own.interval.low),
    }
}

/// `result = a op b`, to be solved for operand `index`.
#[derive(Clone, Copy)]
struct Equation<W> {
    index: usize,
    result: Interval<W>,
    a: Interval<W>,
    b: Interval<W>,
}

impl<W: KernelWord> Equation<W> {
    /// The operand that is solved for, and the other one.
    #[inline]
    fn own_and_other(self) -> (Interval<W>, Interval<W>) {
        if self.index == 0 { (self.a, self.b) } else { (self.b, self.a) }
    }
}
