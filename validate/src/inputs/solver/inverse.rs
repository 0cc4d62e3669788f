//! Inverts an operation: finds a value for one operand that yields a wanted result, or gets closer to it.
//!
//! If many values would do, those at the ends of their range are preferred. The nearest one keeps loops short, and a
//! wrong rewrite usually shows at one end or the other.

use thimble_word::{mask, to_signed};

use super::graph::{Field, Node, Nodes, Op};
use crate::dice::case_seed;
use crate::inputs::scalars::{SPECIAL_FLOATS, float_bits};

/// How many values are tried on an operation that has no rule.
const SAMPLES: usize = 12;

/// Random numbers that depend on a seed alone.
pub(super) struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = case_seed(self.0, 1);
        self.0
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn bits(&mut self, width: u32) -> u128 {
        (u128::from(self.next()) << 64 | u128::from(self.next())) & mask(width)
    }

    /// A pattern at or beside an edge of its type, or now and then any.
    pub fn edge(&mut self, width: u32) -> u128 {
        let (power, any) = (1 << self.below(width as usize), self.bits(width));
        let base = self.pick(&[0, 0, 1 << (width - 1), 1 << (width - 1), power, u128::wrapping_neg(power), any]);
        base.wrapping_add_signed(self.pick(&[0, 0, -1, -1, 1, -2])) & mask(width)
    }

    /// A number from `near` to `far`, in either direction.
    fn between(&mut self, near: u128, far: u128) -> u128 {
        let span = near.abs_diff(far);
        let distance = match self.below(10) {
            0..5 => 0,
            5 => self.below(8) as u128,
            6 | 7 => span,
            8 => span.saturating_sub(self.below(8) as u128),
            _ => self.bits(128) >> self.below(128),
        };
        if near < far { near + distance.min(span) } else { near - distance.min(span) }
    }
}

/// A new value for the operand of this number, when the operands have these values.
pub(super) fn inverse(
    nodes: &Nodes,
    node: &Node,
    values: [u128; 3],
    number: usize,
    wanted: u128,
    random: &mut Random,
) -> u128 {
    let width = nodes[node.operands()[number]].width;
    let (own, other, is_first) = (values[number], values[usize::from(number == 0)], number == 0);
    let (signed, count) = (|pattern| to_signed(pattern, width), other.min(127) as u32);
    let pattern = match node.op {
        Op::Field(field) => with_field(own, field, wanted, random),
        Op::SignExtend if random.below(4) > 0 => {
            let least = signed(1 << (width - 1));
            to_signed(wanted, node.width).clamp(least, !least) as u128
        }
        Op::SignExtend => wanted,
        Op::Select if is_first => own ^ 1,
        Op::Select => {
            if (values[0] == 1) == (number == 1) {
                wanted
            } else {
                own
            }
        }
        Op::Equal if wanted == 1 => other,
        Op::Equal if random.below(2) == 0 => other.wrapping_add_signed(random.pick(&[1, 1, -1])),
        Op::Equal => random.edge(width),
        Op::UnsignedLess => ordered(other, is_first, wanted == 1, width, random).unwrap_or(own),
        Op::SignedLess => {
            let sign = 1 << (width - 1);
            ordered(other ^ sign, is_first, wanted == 1, width, random).map_or(own, |pattern| pattern ^ sign)
        }
        Op::Add => wanted.wrapping_sub(other),
        Op::Sub if is_first => wanted.wrapping_add(other),
        Op::Sub => other.wrapping_sub(wanted),
        Op::Xor => wanted ^ other,
        Op::And => wanted | own & !other,
        Op::Or => wanted & (own | !other),
        Op::Mul if other != 0 => factor(wanted, other, width, random),
        Op::UDiv if is_first => {
            wanted.saturating_mul(other).saturating_add(random.pick(&[0, other.wrapping_sub(1)])).min(mask(width))
        }
        Op::SDiv if is_first => {
            let (product, least) = (signed(wanted).saturating_mul(signed(other)), signed(1 << (width - 1)));
            let slack = signed(other).saturating_abs().saturating_sub(1) * if product < 0 { -1 } else { 1 };
            product.saturating_add(random.pick(&[0, slack])).clamp(least, !least) as u128
        }
        Op::URem | Op::SRem if is_first => {
            let remainder = nodes.evaluate(node, |number| values[number]);
            random.pick(&[0, own.wrapping_sub(remainder)]).wrapping_add(wanted)
        }
        Op::Shl if is_first => wanted >> count,
        Op::LShr | Op::AShr if is_first => wanted << count | random.pick(&[0, own, u128::MAX]) & !(u128::MAX << count),
        Op::LeadingZeros => mask(width).checked_shr(wanted.min(128) as u32).unwrap_or(0),
        Op::TrailingZeros => u128::MAX.checked_shl(wanted.min(128) as u32).unwrap_or(0),
        Op::CountOnes => !u128::MAX.checked_shl(wanted.min(128) as u32).unwrap_or(0),
        _ => sampled(nodes, node, values, number, wanted, random),
    };
    pattern & mask(width)
}

fn with_field(own: u128, Field { low, length, at }: Field, wanted: u128, random: &mut Random) -> u128 {
    let ones = mask(length.into());
    // A wanted result that is too large for the field comes from a comparison, so the field's maximum is the best try.
    let bits = if wanted >> at > ones && random.below(2) == 0 { ones } else { wanted >> at & ones };
    let below = if low == 0 { 0 } else { mask(low.into()) };
    own & !(ones << low | below) | bits << low | random.pick(&[own, own, 0, u128::MAX]) & below
}

/// An unsigned operand that makes `first < second` hold or not.
fn ordered(other: u128, is_first: bool, holds: bool, width: u32, random: &mut Random) -> Option<u128> {
    let (near, far) = match (is_first, holds) {
        (true, true) => (other.checked_sub(1)?, 0),
        (true, false) => (other, mask(width)),
        (false, true) => (other.checked_add(1).filter(|&near| near <= mask(width))?, mask(width)),
        (false, false) => (other, 0),
    };
    Some(random.between(near, far))
}

/// Solves `x * other == product` for a non-zero `other`: by division, or else by a modular inverse, which wraps.
fn factor(product: u128, other: u128, width: u32, random: &mut Random) -> u128 {
    let (dividend, divisor) = (to_signed(product, width), to_signed(other, width));
    match dividend.checked_div(divisor) {
        Some(quotient) if dividend % divisor == 0 => quotient as u128,
        Some(quotient) if random.below(2) == 0 => quotient.wrapping_add(random.pick(&[0, 1, -1])) as u128,
        _ => {
            let (zeros, odd) = (other.trailing_zeros(), other >> other.trailing_zeros());
            // Each step of Newton's method doubles the number of right bits.
            let reciprocal = (0..6).fold(odd, |it: u128, _| it.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(it))));
            (product >> zeros).wrapping_mul(reciprocal)
        }
    }
}

/// The first of some likely values that gives the result, or else the last.
fn sampled(nodes: &Nodes, node: &Node, values: [u128; 3], number: usize, wanted: u128, random: &mut Random) -> u128 {
    let (width, other) = (nodes[node.operands()[number]].width, values[usize::from(number == 0)]);
    let format = if let Op::Float { number, .. } = node.op { Some(nodes.floats[number as usize].1) } else { None };
    let mut pattern = 0;
    for _ in 0..SAMPLES {
        let quotient = |dividend: u128, divisor: u128| dividend.checked_div(divisor).unwrap_or(0);
        let related = [
            other,
            wanted,
            quotient(other, wanted),
            other.wrapping_sub(wanted),
            quotient(mask(width), other),
            quotient(mask(width) / 2, other),
        ];
        pattern = mask(width)
            & match (random.below(3), format.filter(|format| format.width() == width)) {
                (0, Some(_)) => random.pick(&related[..2]).wrapping_add_signed(random.pick(&[0, 1, -1])),
                (_, Some(format)) => float_bits(format, random.pick(&SPECIAL_FLOATS) * random.pick(&[1.0, -1.0])),
                (0, None) => random.pick(&related).wrapping_add_signed(random.pick(&[0, 1, -1])),
                (1, None) => random.below(width as usize + 1) as u128,
                _ => random.edge(width),
            };
        if nodes.evaluate(node, |operand| if operand == number { pattern } else { values[operand] }) == wanted {
            break;
        }
    }
    pattern
}
