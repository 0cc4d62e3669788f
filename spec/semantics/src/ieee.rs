//! IEEE 754 on known numbers, in software, so that no result depends on the machine.

use num_bigint::{BigInt, BigUint};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round};
use thimble_word::MAX_WIDTH;

use crate::{Arithmetic, FloatFormat, Rounding};

/// A bit pattern with its width.
pub type Bits = (u32, BigUint);

/// More bits than any format has, with room to round.
const KEPT_BITS: u32 = 120;
/// Scaling by this power of two takes any number out of any format's range.
const MAX_SCALE: i32 = 40_000;

/// Calls a function that is generic over the format.
macro_rules! in_format {
    ($format:expr, $function:ident($($argument:expr),*), $pair:expr) => {
        match $format {
            FloatFormat::Half => $function::<Half>($($argument),*),
            FloatFormat::BFloat => $function::<BFloat>($($argument),*),
            FloatFormat::Float => $function::<Single>($($argument),*),
            FloatFormat::Double => $function::<Double>($($argument),*),
            FloatFormat::X86Fp80 => $function::<X87DoubleExtended>($($argument),*),
            FloatFormat::Fp128 => $function::<Quad>($($argument),*),
            FloatFormat::PpcFp128 => $pair,
        }
    };
}

impl Arithmetic {
    /// The width of its result in a format.
    pub fn width(self, format: FloatFormat) -> u32 {
        match self {
            Self::Less | Self::FitsInteger { .. } => 1,
            Self::ToInteger { width, .. } => width,
            Self::Convert(to) => to.width(),
            Self::Add
            | Self::Sub
            | Self::Mul
            | Self::Div
            | Self::Rem
            | Self::FusedMulAdd
            | Self::Sqrt
            | Self::Scale
            | Self::ToIntegral(_)
            | Self::FromInteger { .. } => format.width(),
        }
    }

    /// Whether its result is specified to the last bit. `ppc_fp128`, a sum of two doubles, is not an IEEE 754 format.
    pub fn is_exact(self, format: FloatFormat) -> bool {
        format != FloatFormat::PpcFp128 || matches!(self, Self::Less | Self::Convert(_))
    }

    /// Its result on known operands, if it has a meaning in this format.
    pub fn on_bits(self, format: FloatFormat, operands: &[Bits]) -> Option<BigUint> {
        match self {
            Self::Convert(to) => convert((&operands[0].1).try_into().ok()?, format, to).map(BigUint::from),
            _ => in_format!(format, operate(self, operands), operate::<DoubleDouble>(self, operands)),
        }
    }

    /// The same for a sum, a difference, a product or a quotient that is rounded in some direction.
    pub fn rounded(self, rounding: Rounding, format: FloatFormat, operands: &[Bits]) -> Option<BigUint> {
        in_format!(format, operate_rounding(self, rounding, operands), None)
    }

    /// The result of [`Self::on_bits`], for operands and a result of up to 128 bits.
    pub fn on_patterns(self, format: FloatFormat, operands: &[(u32, u128)]) -> Option<u128> {
        let operands: Vec<_> = operands.iter().map(|&(width, pattern)| (width, pattern.into())).collect();
        self.on_bits(format, &operands).filter(|_| self.width(format) <= MAX_WIDTH)?.try_into().ok()
    }
}

/// `fp128` represents every other format exactly, so converting through it rounds only once.
fn convert(bits: u128, from: FloatFormat, to: FloatFormat) -> Option<u128> {
    fn widened<F: FloatConvert<Quad>>(bits: u128) -> Option<Quad> {
        Some(F::from_bits(bits).convert(&mut false).value)
    }
    fn narrowed<F: Float>(quad: Quad) -> Option<u128>
    where
        Quad: FloatConvert<F>,
    {
        Some(quad.convert(&mut false).value.to_bits())
    }
    let quad = in_format!(from, widened(bits), None)?;
    // The first double of a `ppc_fp128` holds a `double`, or anything narrower, exactly.
    let as_pair = narrowed::<Double>(quad).filter(|_| from.width() <= 64);
    in_format!(to, narrowed(quad), as_pair)
}

fn operate<F: Float>(arithmetic: Arithmetic, operands: &[Bits]) -> Option<BigUint> {
    let float = |number: usize| F::from_bits((&operands[number].1).try_into().expect("no format is wider"));
    let result = match arithmetic {
        Arithmetic::Add => (float(0) + float(1)).value,
        Arithmetic::Sub => (float(0) - float(1)).value,
        Arithmetic::Mul => (float(0) * float(1)).value,
        Arithmetic::Div => (float(0) / float(1)).value,
        Arithmetic::Rem => float(0).c_fmod(float(1)).value,
        Arithmetic::FusedMulAdd => float(0).mul_add(float(1), float(2)).value,
        Arithmetic::Sqrt => square_root(float(0)),
        Arithmetic::Scale => {
            let exponent = integer(&operands[1], true).clamp((-MAX_SCALE).into(), MAX_SCALE.into());
            float(0).scalbn(exponent.try_into().ok()?)
        }
        Arithmetic::ToIntegral(rounding) => float(0).round_to_integral(direction(rounding)).value,
        Arithmetic::FromInteger { is_signed } => from_integer(&integer(&operands[0], is_signed)),
        Arithmetic::Less => return Some((float(0) < float(1)).into()),
        Arithmetic::ToInteger { is_signed, width } => return Some(to_integer(float(0), is_signed, width).0),
        Arithmetic::FitsInteger { is_signed, width } => return Some(to_integer(float(0), is_signed, width).1.into()),
        Arithmetic::Convert(_) => return None,
    };
    Some(result.to_bits().into())
}

fn operate_rounding<F: Float>(arithmetic: Arithmetic, rounding: Rounding, operands: &[Bits]) -> Option<BigUint> {
    let operations = [Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul, Arithmetic::Div];
    let operation = [F::add_r, F::sub_r, F::mul_r, F::div_r][operations.iter().position(|&it| it == arithmetic)?];
    let float = |number: usize| Some(F::from_bits((&operands.get(number)?.1).try_into().ok()?));
    Some(operation(float(0)?, float(1)?, direction(rounding)).value.to_bits().into())
}

fn integer((width, bits): &Bits, is_signed: bool) -> BigInt {
    let is_negative = is_signed && bits.bit(u64::from(width - 1));
    BigInt::from(bits.clone()) - (BigInt::from(is_negative) << width)
}

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::TiesToEven => Round::NearestTiesToEven,
        Rounding::TiesAway => Round::NearestTiesToAway,
    }
}

/// Rounds toward zero to an integer of this width, with saturation and 0 for a NaN. The flag says whether it fitted.
fn to_integer<F: Float>(number: F, is_signed: bool, width: u32) -> (BigUint, bool) {
    let power = |exponent: u32| BigUint::from(1u8) << exponent;
    let limit = match (is_signed, number.is_negative()) {
        _ if number.is_nan() => BigUint::ZERO,
        (true, is_negative) => power(width - 1) - u8::from(!is_negative),
        (false, true) => BigUint::ZERO,
        (false, false) => power(width) - 1u8,
    };
    let magnitude = number.is_finite().then(|| {
        let dropped = if number.is_zero() { 0 } else { (number.ilogb() - KEPT_BITS as i32).max(0) };
        BigUint::from(number.abs().scalbn(-dropped).to_u128(MAX_WIDTH as usize).value) << dropped
    });
    let fitting = magnitude.filter(|magnitude| *magnitude <= limit);
    let (fits, magnitude) = (fitting.is_some(), fitting.unwrap_or(limit));
    (if number.is_negative() { (power(width) - magnitude) % power(width) } else { magnitude }, fits)
}

fn from_integer<F: Float>(integer: &BigInt) -> F {
    let (is_negative, magnitude) = (*integer < BigInt::ZERO, integer.magnitude());
    // The lowest bit that is kept is a sticky bit: it is set if any dropped bit was.
    let dropped = magnitude.bits().saturating_sub(KEPT_BITS.into());
    let is_inexact = magnitude.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let kept = u128::try_from(magnitude >> dropped).expect("few bits are kept") | u128::from(is_inexact);
    let number = F::from_u128(kept).value.scalbn(dropped.min(MAX_SCALE as u64) as i32);
    if is_negative { -number } else { number }
}

fn square_root<F: Float>(number: F) -> F {
    if number.is_zero() || !number.is_finite() || number.is_negative() {
        return if number.is_negative() && !number.is_zero() { F::NAN } else { number };
    }
    let shift = F::PRECISION as i32 - 1 - number.ilogb();
    let significand = BigUint::from(number.scalbn(shift).to_u128(MAX_WIDTH as usize).value);
    // A root with three extra bits, the last of which is a sticky bit, rounds the same way as the exact root.
    let extra = F::PRECISION as i32 + 6 + (F::PRECISION as i32 + shift) % 2;
    let square = significand << extra;
    let root = square.sqrt();
    let sticky = u128::try_from(&root).expect("the root has few more bits than the format")
        | u128::from(&root * &root != square);
    format!("0x{sticky:x}p{}", -(shift + extra) / 2).parse().expect("this is a hexadecimal number")
}
