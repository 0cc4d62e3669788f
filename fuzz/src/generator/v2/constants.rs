//! Constants: mild ones from the palette, and boundary values, which probe the preconditions of rewrites.

use thimble_ir::{Expression, FloatFormat, Form, Shape, Type, Value};
use thimble_validate::dice::Dice;
use thimble_word::{mask, to_signed};

use super::types::Class;
use super::{Features, Writer};

/// A boundary value, at which some rewrite starts or stops being valid.
pub(super) fn edge_number(dice: &mut Dice, width: u32) -> u128 {
    let power = |dice: &mut Dice| 1u128 << dice.below(width as usize);
    let number = match dice.below(40) {
        0..12 => dice.pick(&[1, -1, 2, 0, 1, 3, 4, -2, 5, 7, 8, -4, -8, 6, -3]) as u128,
        12..16 => dice.pick(&[10, 16, 31, 32, 42, 100, 127, 128, 255, 256, 1000, -10, -100, -128]) as u128,
        16..22 => 1 << dice.below(width.min(8) as usize),
        22..25 => power(dice),
        25..28 => power(dice) - 1,
        28..30 => power(dice).wrapping_neg(),
        30..32 => power(dice) | 1 << dice.below(width.min(6) as usize),
        32..34 => dice.boundary(width),
        _ => large_number(dice, width),
    };
    number & mask(width)
}

/// An integer large enough that combining two of them tends to overflow.
pub(super) fn large_number(dice: &mut Dice, width: u32) -> u128 {
    let least = 1u128 << (width - 1);
    let number = match dice.below(9) {
        0 | 1 => least,
        2 => least - 1,
        3 | 4 => least.wrapping_add(dice.below(17) as u128).wrapping_sub(8),
        5 => dice.pick(&[least >> 1, least | least >> 1, 1 << (width / 2)]),
        6 => 1 << dice.below(width as usize).max(width as usize / 2) | 1 << dice.below(width.min(4) as usize),
        _ => dice.bits(width),
    };
    number & mask(width)
}

/// An integer that a rewrite could combine with `other`.
pub(super) fn related_number(dice: &mut Dice, other: u128, width: u32) -> u128 {
    let (greatest, count) = (mask(width) >> 1, (other % u128::from(width)) as u32);
    let number = match dice.below(14) {
        0..3 => other,
        3 => other.wrapping_neg(),
        4 => !other,
        5 | 6 => other.wrapping_add(dice.below(9) as u128).wrapping_sub(4),
        7 | 8 => other.wrapping_mul(2 + dice.below(7) as u128),
        9 => 1 << count,
        10 => mask(width) >> count,
        11 => greatest.wrapping_sub(other),
        12 => dice.pick(&[greatest, mask(width)]) / other.max(1),
        _ => other & dice.bits(width),
    };
    (if dice.chance(15) { dice.near(number) } else { number }) & mask(width)
}

/// The bits of a floating-point number that is special, or that rounds or converts in a special way.
pub(super) fn edge_float(dice: &mut Dice, format: FloatFormat) -> u128 {
    let (sign, fraction) = (1 << (format.width() - 1), fraction_width(format));
    let (infinity, one) = (float_bits(format, f64::INFINITY), float_bits(format, 1.0));
    let magnitude = match dice.below(20) {
        0..5 => 0,
        5..7 => one,
        7..9 => infinity,
        9 => return float_bits(format, f64::NAN),
        10..14 => float_bits(format, dice.pick(&[2.0, 0.5, 3.0, 4.0, 10.0, 1.5, 2.5, 0.1, 7.0, 100.0, 255.0])),
        14 => dice.pick(&[1, mask(fraction), 1 << fraction]),
        15 => infinity - dice.pick(&[1, 1 << fraction]),
        16 | 17 => {
            let power = float_bits(format, (1u128 << dice.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 53, 63, 64])) as f64);
            dice.near(power).min(infinity)
        }
        _ => one - (2 << fraction) + dice.bits(fraction + 3),
    };
    if dice.chance(35) { magnitude | sign } else { magnitude }
}

fn fraction_width(format: FloatFormat) -> u32 {
    match format {
        FloatFormat::Half => 10,
        FloatFormat::Float => 23,
        _ => 52,
    }
}

/// Encodes a number in a format of up to 64 bits. It is rounded towards zero, but becomes infinity if it is too large.
pub(super) fn float_bits(format: FloatFormat, number: f64) -> u128 {
    let (fraction, bits) = (fraction_width(format), u128::from(number.to_bits()));
    let greatest = mask(format.width() - 1 - fraction) as i128;
    let exponent = (bits >> 52 & 0x7FF) as i128 - 1023 + greatest / 2;
    let magnitude = match exponent {
        _ if number.is_nan() => return (greatest as u128) << fraction | 1 << (fraction - 1),
        ..=0 => 0,
        _ if exponent >= greatest => (greatest as u128) << fraction,
        _ => (exponent as u128) << fraction | (bits & mask(52)) >> (52 - fraction),
    };
    bits >> 63 << (format.width() - 1) | magnitude
}

impl Writer<'_, '_> {
    /// An integer, or a vector with it in every lane.
    pub(super) fn integer(&mut self, ty: Type, number: i128) -> Value {
        self.uniform(ty, number as u128)
    }

    /// An integer of the type of `value`.
    pub(super) fn integer_like(&mut self, value: Value, number: i128) -> Value {
        self.integer(self.ty(value), number)
    }

    /// The constant of this type with these bits in every lane.
    pub(super) fn uniform(&mut self, ty: Type, bits: u128) -> Value {
        let lane = self.lane_of_bits(self.scalar(ty), bits);
        self.builder.expression(if lane.ty == ty { lane } else { Expression { ty, form: Form::Splat(Box::new(lane)) } })
    }

    pub(super) fn lane_of_bits(&self, ty: Type, bits: u128) -> Expression {
        let bits = bits & mask(self.width(ty));
        Expression { ty, form: if self.class(ty) == Class::Float { Form::Float(bits) } else { Form::Integer(bits) } }
    }

    pub(super) fn literal(&mut self, ty: Type, form: Form) -> Value {
        self.builder.expression(Expression { ty, form })
    }

    /// The number that a value is, if it is a constant integer.
    pub(super) fn as_number(&self, value: Value) -> Option<i128> {
        let pattern = self.builder.function().as_integer(value)?;
        Some(to_signed(pattern, self.width(self.ty(value))))
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        self.builder.function().as_constant(value).is_some()
    }

    /// A mild constant of any type.
    pub(super) fn constant(&mut self, ty: Type) -> Value {
        match ty {
            Type::POINTER if self.sometimes(Features::POINTERS, 50) => self.null(),
            Type::POINTER => self.global_array().address,
            _ => {
                let expression = self.initializer(ty);
                self.builder.expression(expression)
            }
        }
    }

    pub(super) fn initializer(&mut self, ty: Type) -> Expression {
        let length = match self.types().shape(ty) {
            Some(Shape::Array { length, .. } | Shape::Vector { length, .. }) => *length,
            Some(Shape::Structure { fields, .. }) => fields.len() as u64,
            _ => {
                let bits = self.mild_bits(ty);
                return self.lane_of_bits(ty, bits);
            }
        };
        let element = |index| self.initializer(self.types().element(ty, index).expect("it is within the length"));
        Expression { ty, form: Form::Aggregate((0..length).map(element).collect()) }
    }

    /// The bits of a lane, which most often come from the palette.
    pub(super) fn mild_bits(&mut self, ty: Type) -> u128 {
        let (format, width) = (self.types().float_format(self.scalar(ty)), self.width(ty));
        let number = match self.dice.below(20) {
            0..15 => self.dice.pick(&self.palette.numbers),
            15..17 => self.dice.below(120) as i128,
            _ => return self.edge_bits(ty),
        };
        format.map_or(number as u128 & mask(width), |format| float_bits(format, number as f64))
    }

    pub(super) fn edge_bits(&mut self, ty: Type) -> u128 {
        match (self.types().float_format(self.scalar(ty)), self.width(ty)) {
            (Some(format), _) => edge_float(&mut self.dice, format),
            (None, width) => edge_number(&mut self.dice, width),
        }
    }

    /// `undef` or `poison`, now and then.
    pub(super) fn ill_defined(&mut self, ty: Type, percent: usize) -> Option<Value> {
        let mut kinds = [(Features::UNDEF, Form::Undef), (Features::POISON, Form::Poison)].into_iter();
        let (_, form) = kinds.find(|&(feature, _)| ty != Type::POINTER && self.sometimes(feature, percent))?;
        Some(self.literal(ty, form))
    }

    /// The first and last member of a range of small numbers, which wraps if it has negative ones.
    pub(super) fn interval(&mut self, width: u32) -> [u128; 2] {
        let (first, last) = (self.dice.pick(&[0, 0, 1, -1, -2]), 1 + self.dice.below((1 << (width.min(8) - 1)) - 1));
        [first as u128 & mask(width), last as u128]
    }
}
