//! Truncation and extension. The forward rules are exact. The backward rule for a truncation is exact only if the
//! operand spans at most two periods, which are runs of values with the same high bits.

use thimble_word::{Flags, Opcode, Operator};

use super::{Interval, KernelWord, Sink};

pub(super) fn forward<W: KernelWord>(operator: Operator, a: Interval<W>, like: W, out: &mut impl Sink<W>) {
    match operator.opcode {
        Opcode::Trunc => {
            if let Some(a) = a.intersect(truncatable(operator.flags, a, like)) {
                truncate(a, like, out);
            }
        }
        Opcode::ZExt => {
            if let Some(a) = a.intersect(extendable(operator.flags, a.low)) {
                out.emit(zero_extend(a, like));
            }
        }
        _ => out.emit(sign_extend(a, like)),
    }
}

pub(super) fn backward<W: KernelWord>(operator: Operator, result: Interval<W>, a: Interval<W>, out: &mut impl Sink<W>) {
    let image = match operator.opcode {
        Opcode::Trunc => return solve_truncation(operator.flags, result, a, out),
        Opcode::ZExt => zero_extend(extendable(operator.flags, a.low), result.low),
        _ => sign_extend(a, result.low),
    };
    if let Some(result) = result.intersect(image) {
        out.emit(Interval::new(result.low.truncate_as(&a.low), result.high.truncate_as(&a.low)));
    }
}

fn solve_truncation<W: KernelWord>(flags: Flags, result: Interval<W>, a: Interval<W>, out: &mut impl Sink<W>) {
    let (unsigned, mut out) = (zero_extend(result, a.low), out.within(truncatable(flags, a, result.low)));
    if flags.contains(Flags::NSW) {
        return out.emit(sign_extend(result, a.low));
    } else if flags.contains(Flags::NUW) {
        return out.emit(unsigned);
    }
    // The result's interval recurs once in each period. Emit the first occurrence exactly, and the hull of the others.
    let start = |value: W| value.sub(&value.truncate_as(&result.low).zero_extend_as(&value));
    let (first, last) = (start(a.low), start(a.high));
    out.emit(Interval::new(first.add(&unsigned.low), first.add(&unsigned.high)));
    if first.below(last) {
        let second = first.add(&result.low.all_ones().zero_extend_as(&first).next());
        out.emit(Interval::new(second.add(&unsigned.low), last.add(&unsigned.high)));
    }
}

/// The values, of the sign of `a`, that truncate to the width of `narrow` without breaking `flags`.
fn truncatable<W: KernelWord>(flags: Flags, a: Interval<W>, narrow: W) -> Interval<W> {
    let mut limit = Interval::full(a.low);
    if flags.contains(Flags::NUW) {
        limit = zero_extend(Interval::full(narrow), a.low);
    }
    if flags.contains(Flags::NSW) {
        limit = limit.clip(sign_extend(Interval::half(narrow, a.is_negative()), a.low));
    }
    limit
}

fn extendable<W: KernelWord>(flags: Flags, like: W) -> Interval<W> {
    if flags.contains(Flags::NNEG) { Interval::half(like, false) } else { Interval::full(like) }
}

fn truncate<W: KernelWord>(a: Interval<W>, like: W, out: &mut impl Sink<W>) {
    if a.span().at_most(like.all_ones().zero_extend_as(&a.low)) {
        out.arc(a.low.truncate_as(&like), a.high.truncate_as(&like));
    } else {
        out.all(like);
    }
}

fn zero_extend<W: KernelWord>(a: Interval<W>, like: W) -> Interval<W> {
    Interval::new(a.low.zero_extend_as(&like), a.high.zero_extend_as(&like))
}

fn sign_extend<W: KernelWord>(a: Interval<W>, like: W) -> Interval<W> {
    Interval::new(a.low.sign_extend_as(&like), a.high.sign_extend_as(&like))
}
