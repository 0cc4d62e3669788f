//! IEEE 754 arithmetic as bit-vector operations, so that the solver needs no floating-point theory.
//!
//! A finite number is unpacked into an integer significand and a power of two. An operation computes its result on
//! those, either exactly or with a sticky bit, and then rounds once.

#[cfg(test)]
mod tests;

use thimble_semantics::{Arithmetic, FloatFormat, Rounding};
use thimble_word::{Bit, MAX_WIDTH, Word, mask, resized};

/// Enough bits for the sum or difference of two exponents of `double`.
const EXPONENT_WIDTH: u32 = 14;
/// The bits below a significand that rounding needs.
const GUARD_BITS: u32 = 3;

/// Scaling by this power of two takes any number out of the range of `double`.
const MAX_SCALE: u128 = 2_200;

/// The result of an operation, unless it or its format has no circuit here. Any NaN stands for all.
pub(crate) fn compute<W: Word>(arithmetic: Arithmetic, format: FloatFormat, operands: &[W]) -> Option<W> {
    let layout = Layout::of(format).filter(|_| arithmetic.width(format) <= MAX_WIDTH)?;
    let number = |index: usize| layout.unpack(&operands[index]);
    let as_word = |bit: W::Bit| W::select(&bit, &operands[0].constant(1, 1), &operands[0].constant(1, 0));
    Some(match arithmetic {
        Arithmetic::Add => layout.add(&operands[0], &operands[1]),
        Arithmetic::Sub => layout.add(&operands[0], &operands[1].xor(&operands[1].signed_min())),
        Arithmetic::Mul => layout.pack(product(number(0), number(1))),
        Arithmetic::Div => layout.pack(quotient(number(0).normalized(), number(1).normalized())),
        Arithmetic::Less => as_word(layout.less(&operands[0], &operands[1])),
        Arithmetic::Convert(to) => Layout::of(to)?.pack(number(0)),
        Arithmetic::FromInteger { is_signed } => layout.pack(from_integer(&operands[0], is_signed)),
        Arithmetic::ToInteger { is_signed, width } => to_integer(&number(0), is_signed, width).0,
        Arithmetic::FitsInteger { is_signed, width } => {
            as_word((width <= MAX_WIDTH).then(|| to_integer(&number(0), is_signed, width).1)?)
        }
        Arithmetic::Scale => layout.pack(scaled(number(0), &operands[1])),
        Arithmetic::ToIntegral(rounding) => layout.integral(&operands[0], rounding),
        Arithmetic::Rem | Arithmetic::FusedMulAdd | Arithmetic::Sqrt => return None,
    })
}

/// As [`compute`], by a smaller circuit if a constant operand allows one. `known` has the operands that are constants.
pub(crate) fn compute_with_constants<W: Word>(
    arithmetic: Arithmetic,
    format: FloatFormat,
    operands: &[W],
    known: &[Option<u128>],
) -> Option<W> {
    let (layout, sign) = (Layout::of(format)?, 1 << (format.width() - 1));
    let is_one = |bits: u128| bits & !sign == (layout.bias() as u128) << layout.fraction;
    let flipped = |index: usize, by: u128| operands[index].xor(&operands[index].constant(format.width(), by & sign));
    let is_negative = |index: usize, pattern: u128| pattern >> (operands[index].width() - 1) == 1;
    // Adding +0 changes only -0.
    let plus_zero = || W::select(&flipped(0, sign).is_zero(), &operands[0].zero(), &operands[0]);
    match (arithmetic, known) {
        // With the constant second, and a difference as a sum, the spellings of one operation get one circuit.
        (Arithmetic::Sub, &[Some(left), None]) => compute_with_constants(
            Arithmetic::Add,
            format,
            &[flipped(1, sign), operands[0].clone()],
            &[None, Some(left)],
        ),
        (Arithmetic::Add, &[_, Some(0)]) => Some(plus_zero()),
        (Arithmetic::Sub, &[_, Some(0)]) => Some(operands[0].clone()),
        (Arithmetic::Add, &[_, Some(zero)]) if zero == sign => Some(operands[0].clone()),
        (Arithmetic::Sub, &[_, Some(zero)]) if zero == sign => Some(plus_zero()),
        (Arithmetic::Mul | Arithmetic::Div, &[_, Some(factor)]) if is_one(factor) => Some(flipped(0, factor)),
        (Arithmetic::Div, &[_, Some(divisor)]) if layout.reciprocal(divisor).is_some() => {
            let factor = operands[0].constant(format.width(), layout.reciprocal(divisor)?);
            compute(Arithmetic::Mul, format, &[operands[0].clone(), factor])
        }
        (Arithmetic::Scale, &[_, Some(power)]) if power < layout.bias() as u128 && !is_negative(1, power) => {
            let factor = (layout.bias() as u128 + power) << layout.fraction;
            let factors = [operands[0].clone(), operands[0].constant(format.width(), factor)];
            compute_with_constants(Arithmetic::Mul, format, &factors, &[None, Some(factor)])
        }
        (Arithmetic::FusedMulAdd, &[_, Some(factor), _]) if is_one(factor) => {
            compute(Arithmetic::Add, format, &[flipped(0, factor), operands[2].clone()])
        }
        _ => compute(arithmetic, format, operands),
    }
}

/// A NaN, an infinity, or else `significand * 2^exponent`; with a sign.
struct Number<W: Word> {
    is_nan: W::Bit,
    is_infinite: W::Bit,
    is_negative: W::Bit,
    significand: W,
    exponent: W,
}

impl<W: Word> Number<W> {
    fn is_zero(&self) -> W::Bit {
        self.significand.is_zero().and(&self.is_nan.or(&self.is_infinite).not())
    }

    /// The same number, with the highest bit of its significand set unless it is zero.
    fn normalized(self) -> Self {
        let zeros = self.significand.leading_zeros();
        let exponent = self.exponent.sub(&resized(&zeros, EXPONENT_WIDTH));
        Self { significand: self.significand.shl(&zeros), exponent, ..self }
    }
}

/// The widths of a format's fields.
#[derive(Clone, Copy)]
struct Layout {
    exponent: u32,
    fraction: u32,
}

impl Layout {
    fn of(format: FloatFormat) -> Option<Self> {
        let exponent = match format {
            FloatFormat::Half => 5,
            FloatFormat::BFloat | FloatFormat::Float => 8,
            FloatFormat::Double => 11,
            FloatFormat::X86Fp80 | FloatFormat::Fp128 | FloatFormat::PpcFp128 => return None,
        };
        Some(Self { exponent, fraction: format.width() - 1 - exponent })
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent - 1)) - 1
    }

    /// The reciprocal of a power of two or of its negation, if both are normal numbers.
    fn reciprocal(self, bits: u128) -> Option<u128> {
        let (field, twice_bias) = (bits >> self.fraction & mask(self.exponent), 2 * self.bias() as u128);
        (bits & mask(self.fraction) == 0 && (1..twice_bias).contains(&field))
            .then(|| bits ^ (field ^ (twice_bias - field)) << self.fraction)
    }

    fn unpack<W: Word>(self, bits: &W) -> Number<W> {
        let (field, fraction) = (high_bits(bits, self.fraction).truncate(self.exponent), bits.truncate(self.fraction));
        let (is_special, is_denormal) = (field.equals(&field.all_ones()), field.is_zero());
        let wide = fraction.zero_extend(self.fraction + 1);
        let biased = W::select(&is_denormal, &field.one(), &field).zero_extend(EXPONENT_WIDTH);
        Number {
            is_nan: is_special.and(&fraction.is_zero().not()),
            is_infinite: is_special.and(&fraction.is_zero()),
            is_negative: bits.is_negative(),
            significand: W::select(&is_denormal, &wide, &wide.or(&wide.signed_min())),
            exponent: biased.sub(&exponent(bits, self.bias() + self.fraction as i32)),
        }
    }

    /// Rounds to the nearest number of this format, with ties to even.
    fn pack<W: Word>(self, number: Number<W>) -> W {
        let wide = number.significand.width().max(self.fraction + 1 + GUARD_BITS);
        let number = Number { significand: resized(&number.significand, wide), ..number }.normalized();
        let (like, width) = (&number.significand, 1 + self.exponent + self.fraction);
        // The leading bit of a normal significand later carries into the exponent field, so the field is one less here.
        let field = number.exponent.add(&exponent(like, wide as i32 - 1 + self.bias() - 1));
        let lost = W::select(&field.is_negative(), &field.neg(), &field.zero());
        let aligned = shifted_down(like, &lost.add(&exponent(like, (wide - self.fraction - GUARD_BITS) as i32)));
        let [sticky, half, odd] = [0, 1, 2].map(|index| high_bits(&aligned, index).truncate(1));
        let rounded = resized(&high_bits(&aligned, 2), width).add(&half.and(&sticky.or(&odd)).zero_extend(width));
        let shift = like.constant(width, self.fraction.into());
        let finite = resized(&field.add(&lost), width).shl(&shift).add(&rounded);
        let overflows = field.signed_less(&exponent(like, 2 * self.bias())).not().and(&like.is_zero().not());
        let infinity = like.constant(width, mask(self.exponent) << self.fraction);
        let magnitude = W::select(&like.is_zero(), &finite.zero(), &finite);
        let magnitude = W::select(&number.is_infinite.or(&overflows), &infinity, &magnitude);
        let signed = W::select(&number.is_negative, &magnitude.or(&magnitude.signed_min()), &magnitude);
        W::select(&number.is_nan, &signed.all_ones(), &signed)
    }

    fn add<W: Word>(self, left: &W, right: &W) -> W {
        let magnitude = |bits: &W| bits.truncate(bits.width() - 1);
        let is_ordered = magnitude(left).unsigned_less(&magnitude(right));
        let [large, small] = [[right, left], [left, right]].map(|[a, b]| self.unpack(&W::select(&is_ordered, a, b)));
        let width = self.fraction + 2 + GUARD_BITS;
        let widened = |it: &Number<W>| it.significand.zero_extend(width).shl(&left.constant(width, GUARD_BITS.into()));
        let aligned = shifted_down(&widened(&small), &large.exponent.sub(&small.exponent));
        let subtracts = large.is_negative.xor(&small.is_negative);
        let significand = W::select(&subtracts, &widened(&large).sub(&aligned), &widened(&large).add(&aligned));
        self.pack(Number {
            is_nan: large.is_nan.or(&small.is_infinite.and(&subtracts)),
            is_infinite: large.is_infinite,
            is_negative: large.is_negative.and(&subtracts.and(&significand.is_zero()).not()),
            exponent: large.exponent.sub(&exponent(left, GUARD_BITS as i32)),
            significand,
        })
    }

    /// Rounds to an integer in place: it adds to the bits below the point, and then clears them. A solver sees much
    /// more easily than through [`Self::pack`] that the result is an integer.
    fn integral<W: Word>(self, bits: &W, rounding: Rounding) -> W {
        let constant = |pattern: u128| bits.constant(bits.width(), pattern);
        let power = |exponent: i32| constant(((self.bias() + exponent) as u128) << self.fraction);
        let (magnitude, is_negative) = (bits.and(&bits.signed_min().not()), bits.is_negative());
        let places = high_bits(&magnitude, self.fraction).sub(&constant(self.bias() as u128));
        let below = constant(mask(self.fraction)).lshr(&places);
        let (under_half, has_fraction) = (high_bits(&below, 1), below.is_zero().not());
        let is_odd = bits.and(&below.add(&below.one())).is_zero().not();
        let if_so = |condition: &W::Bit, word: &W| W::select(condition, word, &word.zero());
        let away_if = |condition: W::Bit| (if_so(&condition, &below), condition.and(&magnitude.is_zero().not()));
        let (added, reaches_one) = match rounding {
            Rounding::Down => away_if(is_negative),
            Rounding::Up => away_if(is_negative.not()),
            Rounding::TowardZero => away_if(bits.truth(false)),
            Rounding::TiesToEven => {
                (under_half.add(&if_so(&is_odd.and(&has_fraction), &bits.one())), power(-1).unsigned_less(&magnitude))
            }
            Rounding::TiesAway => (below.xor(&under_half), magnitude.unsigned_less(&power(-1)).not()),
        };
        let small = bits.xor(&magnitude).or(&if_so(&reaches_one, &power(0)));
        W::select(&magnitude.unsigned_less(&power(0)), &small, &bits.add(&added).and(&below.not()))
    }

    fn less<W: Word>(self, left: &W, right: &W) -> W::Bit {
        let rank = |bits: &W| {
            let magnitude = bits.and(&bits.signed_min().not());
            W::select(&bits.is_negative(), &magnitude.neg(), &magnitude)
        };
        rank(left).signed_less(&rank(right)).and(&self.unpack(left).is_nan.or(&self.unpack(right).is_nan).not())
    }
}

fn product<W: Word>(left: Number<W>, right: Number<W>) -> Number<W> {
    let (width, is_infinite) = (2 * left.significand.width(), left.is_infinite.or(&right.is_infinite));
    Number {
        is_nan: left.is_nan.or(&right.is_nan).or(&is_infinite.and(&left.is_zero().or(&right.is_zero()))),
        is_infinite,
        is_negative: left.is_negative.xor(&right.is_negative),
        significand: left.significand.zero_extend(width).mul(&right.significand.zero_extend(width)),
        exponent: left.exponent.add(&right.exponent),
    }
}

/// The quotient of two normalized numbers.
fn quotient<W: Word>(left: Number<W>, right: Number<W>) -> Number<W> {
    let (like, extra) = (&left.significand, left.significand.width() + GUARD_BITS);
    let width = like.width() + extra;
    let (dividend, divisor) =
        (like.zero_extend(width).shl(&like.constant(width, extra.into())), right.significand.zero_extend(width));
    let significand = with_sticky_bit(&dividend.udiv(&divisor).truncate(extra + 1), &dividend.urem(&divisor));
    let is_invalid = left.is_infinite.and(&right.is_infinite).or(&left.is_zero().and(&right.is_zero()));
    Number {
        is_nan: left.is_nan.or(&right.is_nan).or(&is_invalid),
        is_infinite: left.is_infinite.or(&right.is_zero()),
        is_negative: left.is_negative.xor(&right.is_negative),
        significand: W::select(&right.is_infinite, &significand.zero(), &significand),
        exponent: left.exponent.sub(&right.exponent).sub(&exponent(like, extra as i32)),
    }
}

/// A number times two to the power of a signed integer.
fn scaled<W: Word>(number: Number<W>, power: &W) -> Number<W> {
    let magnitude = resized(&power.magnitude(), power.width().max(EXPONENT_WIDTH));
    let limit = power.constant(magnitude.width(), MAX_SCALE);
    let magnitude = resized(&W::select(&magnitude.unsigned_less(&limit), &magnitude, &limit), EXPONENT_WIDTH);
    Number { exponent: number.exponent.add(&W::select(&power.is_negative(), &magnitude.neg(), &magnitude)), ..number }
}

fn from_integer<W: Word>(integer: &W, is_signed: bool) -> Number<W> {
    Number {
        is_nan: integer.truth(false),
        is_infinite: integer.truth(false),
        is_negative: integer.is_negative().and(&integer.truth(is_signed)),
        significand: if is_signed { integer.magnitude() } else { integer.clone() },
        exponent: exponent(integer, 0),
    }
}

/// Converts to an integer, rounding toward zero and saturating, with 0 for a NaN. Also returns whether it fits.
fn to_integer<W: Word>(number: &Number<W>, is_signed: bool, width: u32) -> (W, W::Bit) {
    let (like, wide) = (&number.significand, width.max(number.significand.width()).max(EXPONENT_WIDTH));
    let (significand, distance) = (resized(like, wide), resized(&number.exponent.magnitude(), wide));
    let is_fraction = number.exponent.is_negative();
    let magnitude = W::select(&is_fraction, &significand.lshr(&distance), &significand.shl(&distance));
    let is_exact = is_fraction.or(&magnitude.lshr(&distance).equals(&significand));
    let [lowest, highest] = if is_signed { [1 << (width - 1), mask(width) >> 1] } else { [0, mask(width)] };
    let limit = W::select(&number.is_negative, &like.constant(wide, lowest), &like.constant(wide, highest));
    let fits = is_exact.and(&limit.unsigned_less(&magnitude).or(&number.is_nan).or(&number.is_infinite).not());
    let limited = resized(&W::select(&fits, &magnitude, &W::select(&number.is_nan, &limit.zero(), &limit)), width);
    (W::select(&number.is_negative, &limited.neg(), &limited), fits)
}

fn exponent<W: Word>(like: &W, number: i32) -> W {
    like.constant(EXPONENT_WIDTH, number as u128 & mask(EXPONENT_WIDTH))
}

fn high_bits<W: Word>(word: &W, from: u32) -> W {
    word.lshr(&word.constant(word.width(), from.into()))
}

/// Shifts a word right by a non-negative amount. The lowest bit is sticky: it is set if any set bit was shifted out.
fn shifted_down<W: Word>(word: &W, distance: &W) -> W {
    let all = exponent(word, word.width() as i32);
    let count = resized(&W::select(&distance.unsigned_less(&all), distance, &all), word.width());
    with_sticky_bit(&word.lshr(&count), &word.and(&word.all_ones().shl(&count).not()))
}

fn with_sticky_bit<W: Word>(word: &W, left_over: &W) -> W {
    word.or(&W::select(&left_over.is_zero(), &word.zero(), &word.one()))
}
