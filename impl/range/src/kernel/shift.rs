//! Shifts, as multiplication and division by a power of two. A count of the width or more gives poison, and is
//! excluded.
//!
//! An arithmetic right shift of a negative number is computed as the complement of the shifted complement.

use thimble_word::{Flags, Opcode, Operator};

use super::product::{self, Factor};
use super::{Equation, Interval, KernelWord, Sink, quotient};

pub(super) fn forward<W: KernelWord>(operator: Operator, a: Interval<W>, counts: Interval<W>, out: &mut impl Sink<W>) {
    let Some(counts) = valid(counts) else { return };
    if operator.opcode == Opcode::Shl {
        return product::forward(operator.flags, a.into(), Factor::positive(powers(counts)), out);
    }
    let (flip, flags) = right_shift(operator, a);
    let a = if flip { a.flipped() } else { a };
    let low = if flags.contains(Flags::EXACT) {
        a.low.div_ceil(counts.high.power_of_two())
    } else {
        a.low.lshr(&counts.high)
    };
    out.flipped_if(flip).emit(Interval::new(low, a.high.lshr(&counts.low)));
}

pub(super) fn backward<W: KernelWord>(operator: Operator, equation: Equation<W>, out: &mut impl Sink<W>) {
    let Some(counts) = valid(equation.b) else { return };
    let equation = Equation { b: powers(counts), ..equation };
    if equation.index == 0 {
        solve(operator, equation, out);
    } else {
        solve(operator, equation, &mut |powers: Interval<W>| out.within(counts).emit(exponents(powers)));
    }
}

/// Solves a shift whose second operand is the power of two, not the count.
fn solve<W: KernelWord>(operator: Operator, equation: Equation<W>, out: &mut impl Sink<W>) {
    let Equation { index, result, a, b } = equation;
    if operator.opcode == Opcode::Shl {
        let factors = [a.into(), Factor::positive(b)];
        return product::backward(operator.flags, result, factors[index], factors[1 - index], out);
    }
    let (flip, flags) = right_shift(operator, a);
    let equation = if flip { Equation { result: result.flipped(), a: a.flipped(), ..equation } } else { equation };
    quotient::solve_quotient(flags, equation, &mut out.flipped_if(flip && index == 0));
}

/// Whether to shift the complement, and the flags that then still hold.
fn right_shift<W: KernelWord>(operator: Operator, a: Interval<W>) -> (bool, Flags) {
    if operator.opcode == Opcode::AShr && a.is_negative() { (true, Flags::empty()) } else { (false, operator.flags) }
}

pub(super) fn valid<W: KernelWord>(counts: Interval<W>) -> Option<Interval<W>> {
    counts.intersect(Interval::up_to(counts.low.width_as_word().previous()))
}

fn powers<W: KernelWord>(counts: Interval<W>) -> Interval<W> {
    Interval::new(counts.low.power_of_two(), counts.high.power_of_two())
}

/// The counts whose power of two lies in `powers`.
fn exponents<W: KernelWord>(powers: Interval<W>) -> Interval<W> {
    let length = |value: W| value.width_as_word().sub(&value.leading_zeros());
    let one = powers.low.one();
    Interval::new(length(powers.low.max(one).previous()), length(powers.high.max(one)).previous())
}
