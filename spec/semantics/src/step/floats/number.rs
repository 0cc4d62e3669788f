//! The fields of a floating-point number.

use thimble_word::{Bit, Word, mask, resized};

use crate::value::ill_typed;
use crate::{Domain, FloatClass, FloatFormat, Step};

/// The bits of a number, with its format.
#[derive(Clone)]
pub(super) struct Number<W> {
    pub format: FloatFormat,
    pub bits: W,
}

/// Where the fields are, as masks. A `ppc_fp128` is two doubles, of which the one in the low bits tells its class.
struct Fields {
    fraction_width: u32,
    /// The integer bit, which only `x86_fp80` spells out.
    integer: u128,
    exponent: u128,
    sign: u128,
    /// The bits that negation flips.
    signs: u128,
}

fn fields(format: FloatFormat) -> Fields {
    let (fraction_width, has_integer_bit, width) = match format {
        FloatFormat::Half => (10, false, 16),
        FloatFormat::BFloat => (7, false, 16),
        FloatFormat::Float => (23, false, 32),
        FloatFormat::Double | FloatFormat::PpcFp128 => (52, false, 64),
        FloatFormat::X86Fp80 => (63, true, 80),
        FloatFormat::Fp128 => (112, false, 128),
    };
    let (integer, sign) = (u128::from(has_integer_bit) << fraction_width, 1 << (width - 1));
    let exponent = (sign - 1) & !mask(fraction_width) & !integer;
    Fields { fraction_width, integer, exponent, sign, signs: sign | 1 << (format.width() - 1) }
}

impl<W: Word> Number<W> {
    /// What `x86_fp80` does with an integer bit that its exponent contradicts is not specified.
    pub fn new<D: Domain<Word = W>>(domain: &mut D, format: FloatFormat, bits: W) -> Step<D, Self> {
        if bits.width() != format.width() {
            return Err(ill_typed(domain));
        }
        let (number, fields) = (Self { format, bits }, fields(format));
        if fields.integer != 0 && domain.may(&number.is_clear(fields.exponent).xor(&number.is_clear(fields.integer))) {
            return Err(domain.lacks(&"an x86_fp80 that may not be canonical"));
        }
        Ok(number)
    }

    /// Another number of the same format.
    pub fn with(&self, bits: W) -> Self {
        Self { format: self.format, bits }
    }

    fn constant(&self, pattern: u128) -> W {
        self.bits.constant(self.format.width(), pattern)
    }

    fn is_clear(&self, field: u128) -> W::Bit {
        self.bits.and(&self.constant(field)).is_zero()
    }

    fn quiet_bit(&self) -> u128 {
        1 << (fields(self.format).fraction_width - 1)
    }

    pub fn is_negative(&self) -> W::Bit {
        self.is_clear(fields(self.format).sign).not()
    }

    pub fn is_signalling(&self) -> W::Bit {
        self.is_in(FloatClass::from_bits_retain(1))
    }

    pub fn is_in(&self, classes: FloatClass) -> W::Bit {
        let Fields { fraction_width, exponent, .. } = fields(self.format);
        let is_highest = self.bits.and(&self.constant(exponent)).equals(&self.constant(exponent));
        let (is_lowest, is_whole) = (self.is_clear(exponent), self.is_clear(mask(fraction_width)));
        let kinds = [
            (FloatClass::NAN, is_highest.and(&is_whole.not())),
            (FloatClass::INFINITE, is_highest.and(&is_whole)),
            (FloatClass::NORMAL, is_highest.or(&is_lowest).not()),
            (FloatClass::DENORMAL, is_lowest.and(&is_whole.not())),
            (FloatClass::ZERO, is_lowest.and(&is_whole)),
        ];
        kinds.into_iter().fold(self.bits.truth(false), |found, (class, is_it)| {
            // Each class has two bits in the mask. The lower is for the signalling or the negative variant.
            let is_lower =
                || if class == FloatClass::NAN { self.is_clear(self.quiet_bit()) } else { self.is_negative() };
            match (classes & class).bits() {
                0 => found,
                both if both == class.bits() => found.or(&is_it),
                one if one.trailing_zeros() == class.bits().trailing_zeros() => found.or(&is_it.and(&is_lower())),
                _ => found.or(&is_it.and(&is_lower().not())),
            }
        })
    }

    pub fn negated_if(&self, condition: &W::Bit) -> Self {
        self.with(self.bits.xor(&W::select(condition, &self.constant(fields(self.format).signs), &self.bits.zero())))
    }

    /// The positive quiet NaN of this format without a payload.
    pub fn preferred_nan(&self) -> Self {
        let fields = fields(self.format);
        self.with(self.constant(fields.exponent | fields.integer | self.quiet_bit()))
    }

    /// The positive NaN of this format with the high bits of another's payload. It is made quiet if `quietens` holds,
    /// or if its fraction would otherwise be zero.
    pub fn nan_from(&self, other: &Self, quietens: &W::Bit) -> Self {
        let [own, theirs] = [self, other].map(|it| fields(it.format).fraction_width);
        let wide = resized(&other.bits.and(&other.constant(mask(theirs))), 128);
        let count = wide.constant(128, own.abs_diff(theirs).into());
        let fraction = resized(&if own < theirs { wide.lshr(&count) } else { wide.shl(&count) }, self.format.width());
        let (quiet, infinity) =
            (self.preferred_nan().bits, self.preferred_nan().bits.xor(&self.constant(self.quiet_bit())));
        self.with(W::select(&quietens.or(&fraction.is_zero()), &quiet, &infinity).or(&fraction))
    }
}
