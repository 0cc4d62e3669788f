//! Floating-point literals, in the spellings of every LLVM from 15 on.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

use crate::FloatFormat;

/// The bit pattern of a literal, unless it is malformed or of another format.
pub(super) fn float_bits(text: &[u8], format: FloatFormat) -> Option<u128> {
    let text = str::from_utf8(text).ok()?;
    let pattern = |digits| u128::from_str_radix(digits, 16).ok().filter(|&it| it <= thimble_word::mask(format.width()));
    if let Some(digits) = text.strip_prefix("f0x") {
        return pattern(digits);
    }
    let Some(digits) = text.strip_prefix("0x").filter(|digits| !digits.contains(['.', 'p', 'P'])) else {
        return by_value(text, format);
    };
    match (digits.split_at_checked(1)?, format) {
        (("H", digits), FloatFormat::Half) | (("R", digits), FloatFormat::BFloat) => pattern(digits),
        // LLVM does not pad a shorter one of these on the left.
        (("K", digits), FloatFormat::X86Fp80) if digits.len() == 20 => pattern(digits),
        // The low half comes first.
        (("L", digits), FloatFormat::Fp128) | (("M", digits), FloatFormat::PpcFp128) if digits.len() == 32 => {
            Some(pattern(digits)?.rotate_left(64))
        }
        _ => from_double(u64::from_str_radix(digits, 16).ok()?, format),
    }
}

/// A decimal, a hexadecimal number as in C, an infinity or a NaN. A number is rounded once, to its own format.
fn by_value(text: &str, format: FloatFormat) -> Option<u128> {
    fn read<F: Float>(text: &str) -> Option<u128> {
        let payload = |prefix| u128::from_str_radix(text[1..].strip_prefix(prefix)?.strip_suffix(')')?, 16).ok();
        let special = match &text[1..] {
            "inf" => Some(F::INFINITY),
            "qnan" => Some(F::NAN),
            _ => payload("nan(0x").map(|it| F::qnan(Some(it))).or(payload("snan(0x").map(|it| F::snan(Some(it)))),
        };
        let signed = special.map(|value| if text.starts_with('-') { -value } else { value });
        signed.or_else(|| text.parse().ok()).map(F::to_bits)
    }
    match format {
        FloatFormat::Half => read::<Half>(text),
        FloatFormat::BFloat => read::<BFloat>(text),
        FloatFormat::Float => read::<Single>(text),
        FloatFormat::Double => read::<Double>(text),
        FloatFormat::X86Fp80 => read::<X87DoubleExtended>(text),
        FloatFormat::Fp128 => read::<Quad>(text),
        FloatFormat::PpcFp128 => read::<DoubleDouble>(text),
    }
}

/// Before version 23, LLVM writes a narrower number as the `double` of the same value.
fn from_double(bits: u64, format: FloatFormat) -> Option<u128> {
    fn narrowed<F: Float>(bits: u64) -> u128
    where
        Double: FloatConvert<F>,
    {
        let double = Double::from_bits(bits.into());
        // A conversion would make a signalling NaN quiet.
        if double.is_signaling() {
            let nan = F::snan(Some(u128::from(bits) >> (Double::PRECISION - F::PRECISION)));
            return if double.is_negative() { -nan } else { nan }.to_bits();
        }
        double.convert(&mut false).value.to_bits()
    }
    match format {
        FloatFormat::Half => Some(narrowed::<Half>(bits)),
        FloatFormat::BFloat => Some(narrowed::<BFloat>(bits)),
        FloatFormat::Float => Some(narrowed::<Single>(bits)),
        FloatFormat::Double => Some(bits.into()),
        FloatFormat::X86Fp80 | FloatFormat::Fp128 | FloatFormat::PpcFp128 => None,
    }
}
