//! Division and remainder. The signed forms apply the unsigned rules to magnitudes. A zero divisor is excluded.

use thimble_word::{Flags, Opcode, Operator};

use super::product::products;
use super::{Equation, Interval, KernelWord, Sink};

pub(super) fn forward<W: KernelWord>(operator: Operator, a: Interval<W>, b: Interval<W>, out: &mut impl Sink<W>) {
    let signs = Signs::of(operator.opcode, a, b);
    let Some(divisor) = signs.magnitudes(b).nonzero() else { return };
    let magnitudes = match operator.opcode {
        Opcode::UDiv | Opcode::SDiv => quotients(operator.flags, signs.magnitudes(a), divisor),
        _ => remainders(signs.magnitudes(a), divisor),
    };
    // The only positive quotient that does not fit, the signed minimum divided by -1, is undefined behaviour.
    let limit = if signs.signed && !signs.result { Interval::half(a.low, false) } else { Interval::full(a.low) };
    out.signed(signs.result).emit(magnitudes.clip(limit));
}

pub(super) fn backward<W: KernelWord>(operator: Operator, equation: Equation<W>, out: &mut impl Sink<W>) {
    let Equation { index, result, a, b } = equation;
    let signs = Signs::of(operator.opcode, a, b);
    let result = if signs.signed { result.magnitudes_toward(signs.result) } else { Some(result) };
    let (Some(result), Some(b)) = (result, signs.magnitudes(b).nonzero()) else { return };
    let mut out = out.signed(signs.signed && equation.own_and_other().0.is_negative());
    let equation = Equation { index, result, a: signs.magnitudes(a), b };
    match operator.opcode {
        Opcode::UDiv | Opcode::SDiv => solve_quotient(operator.flags, equation, &mut out),
        _ => solve_remainder(equation, &mut out),
    }
}

/// Whether a division is signed, and whether a non-zero result is negative.
#[derive(Clone, Copy)]
struct Signs {
    signed: bool,
    result: bool,
}

impl Signs {
    fn of<W: KernelWord>(opcode: Opcode, a: Interval<W>, b: Interval<W>) -> Self {
        match opcode {
            Opcode::SDiv => Self { signed: true, result: a.is_negative() != b.is_negative() },
            Opcode::SRem => Self { signed: true, result: a.is_negative() },
            _ => Self { signed: false, result: false },
        }
    }

    fn magnitudes<W: KernelWord>(self, interval: Interval<W>) -> Interval<W> {
        if self.signed { interval.magnitudes() } else { interval }
    }
}

fn quotients<W: KernelWord>(flags: Flags, a: Interval<W>, b: Interval<W>) -> Interval<W> {
    let low = if flags.contains(Flags::EXACT) { a.low.div_ceil(b.high) } else { a.low.udiv(&b.high) };
    Interval::new(low, a.high.udiv(&b.low))
}

fn remainders<W: KernelWord>(a: Interval<W>, b: Interval<W>) -> Interval<W> {
    let below_divisor = Interval::up_to(b.high.previous());
    if quotients(Flags::empty(), a, b).is_point() {
        return Interval::new(a.low.urem(&b.high), a.high.urem(&b.low)).clip(below_divisor);
    }
    Interval::up_to(a.high).clip(below_divisor)
}

/// Solves an unsigned quotient, for a divisor that is not zero.
pub(super) fn solve_quotient<W: KernelWord>(flags: Flags, equation: Equation<W>, out: &mut impl Sink<W>) {
    let Equation { index, result, a, b } = equation;
    let exact = flags.contains(Flags::EXACT);
    if index == 0 {
        let Some(Interval { low, high }) = products(result, b) else { return };
        return out.emit(Interval::new(low, if exact { high } else { high.saturating_add(b.high.previous()) }));
    }
    let low = if result.high.is(a.low.all_ones()) {
        b.low
    } else {
        a.low.udiv(&result.high.next()).saturating_add(a.low.one())
    };
    // Division by zero gives all ones, which is right: any large divisor gives a zero quotient.
    out.emit(Interval::new(low, a.high.udiv(&result.low)));
}

/// A dividend is either its own remainder, or larger than that by the divisor or more.
fn solve_remainder<W: KernelWord>(equation: Equation<W>, out: &mut impl Sink<W>) {
    let Equation { index, result, a, b } = equation;
    let Some(result) = result.intersect(Interval::up_to(a.high.min(b.high.previous()))) else { return };
    if index == 0 {
        out.emit(result);
        out.emit(Interval::at_least(result.low.saturating_add(b.low.max(result.low.next()))));
    } else if result.high.below(a.low) {
        out.emit(Interval::new(result.low.next(), a.high.sub(&result.low)));
    } else {
        out.emit(Interval::at_least(result.low.next()));
    }
}
