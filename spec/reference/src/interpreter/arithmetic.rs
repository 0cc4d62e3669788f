//! IEEE 754 in software, so that no result depends on the machine.

use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round};
use thimble_ir::FloatFormat;
use thimble_semantics::{Arithmetic, Rounding};
use thimble_word::{MAX_WIDTH, Word, to_signed};

use super::{Sample, Step, unsupported};

/// More bits than any format has, with room to round.
const KEPT_BITS: u32 = 120;
/// Scaling by this power of two takes any number out of any format's range.
const MAX_SCALE: i128 = 40_000;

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

/// The bits that an operation gives on patterns of these widths, if it has a meaning there.
pub fn compute_float(arithmetic: Arithmetic, format: FloatFormat, operands: &[(u32, u128)]) -> Option<u128> {
    let operands: Vec<_> = operands.iter().map(|&(width, pattern)| Sample::new(width, pattern)).collect();
    compute(arithmetic, format, &operands).ok()?.pattern()
}

pub(super) fn compute(arithmetic: Arithmetic, format: FloatFormat, operands: &[Sample]) -> Step<Sample> {
    let result = match arithmetic {
        Arithmetic::Convert(to) => convert(operands[0].bits, format, to),
        // The sum of two doubles is no format of IEEE 754, and its results are not specified to the last bit.
        _ => in_format!(format, operate(arithmetic, operands), {
            operate::<DoubleDouble>(arithmetic, operands).map(|result| match arithmetic {
                Arithmetic::Less => result,
                _ => result.opened(u128::MAX, false),
            })
        }),
    };
    result
        .map_or_else(|| unsupported("this floating-point operation at these types"), |it| Ok(it.depending_on(operands)))
}

/// Every other format is part of `fp128`, so going through that rounds once.
fn convert(bits: u128, from: FloatFormat, to: FloatFormat) -> Option<Sample> {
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
    // The first double of a pair holds all of a `double` or of anything narrower.
    let as_pair = narrowed::<Double>(quad).filter(|_| from.width() <= 64);
    Some(Sample::new(to.width(), in_format!(to, narrowed(quad), as_pair)?))
}

fn operate<F: Float>(arithmetic: Arithmetic, operands: &[Sample]) -> Option<Sample> {
    let float = |number: usize| F::from_bits(operands[number].bits);
    let result = match arithmetic {
        Arithmetic::Add => (float(0) + float(1)).value,
        Arithmetic::Sub => (float(0) - float(1)).value,
        Arithmetic::Mul => (float(0) * float(1)).value,
        Arithmetic::Div => (float(0) / float(1)).value,
        Arithmetic::Rem => float(0).c_fmod(float(1)).value,
        Arithmetic::FusedMulAdd => float(0).mul_add(float(1), float(2)).value,
        Arithmetic::Sqrt => square_root(float(0)),
        Arithmetic::Scale => {
            let exponent = to_signed(operands[1].pattern()?, operands[1].width());
            float(0).scalbn(exponent.clamp(-MAX_SCALE, MAX_SCALE) as i32)
        }
        Arithmetic::ToIntegral(rounding) => float(0).round_to_integral(direction(rounding)).value,
        Arithmetic::FromInteger { is_signed } => from_integer(&operands[0], is_signed),
        Arithmetic::Less => return Some(Sample::new(1, (float(0) < float(1)).into())),
        Arithmetic::ToInteger { is_signed, width } => {
            return Some(to_integer(float(0), is_signed, width).0);
        }
        Arithmetic::FitsInteger { is_signed, width } => {
            return Some(Sample::new(1, to_integer(float(0), is_signed, width).1.into()));
        }
        Arithmetic::Convert(_) => return None,
    };
    Some(Sample::new(F::BITS as u32, result.to_bits()))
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

/// The nearest integer of a width toward zero, 0 for a NaN, and whether that needed no limit.
fn to_integer<F: Float>(number: F, is_signed: bool, width: u32) -> (Sample, bool) {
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
    let (fits, result) = (fitting.is_some(), Sample::from_big(width, fitting.unwrap_or(limit)));
    (if number.is_negative() { result.neg() } else { result }, fits)
}

fn from_integer<F: Float>(integer: &Sample, is_signed: bool) -> F {
    let is_negative = is_signed && integer.is_negative().holds;
    let magnitude = if is_negative { integer.neg().big() } else { integer.big() };
    // The last bit that is kept says whether anything is left over.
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
    // Three more bits than the format has, the last of which says whether anything is left over, round as the exact root.
    let extra = F::PRECISION as i32 + 6 + (F::PRECISION as i32 + shift) % 2;
    let square = significand << extra;
    let root = square.sqrt();
    let sticky = u128::try_from(&root).expect("the root has few more bits than the format")
        | u128::from(&root * &root != square);
    format!("0x{sticky:x}p{}", -(shift + extra) / 2).parse().expect("this is a hexadecimal number")
}
