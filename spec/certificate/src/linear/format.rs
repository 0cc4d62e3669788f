//! The floating-point formats that `double` represents exactly, and rounding from `double` to them.

use thimble_ir::FloatFormat;
use thimble_word::{Bit, MachineWord, Word};

/// How many bits the fraction of a `double` has.
const FRACTION_WIDTH: i32 = 52;
/// What is added to the exponent of a `double`.
const BIAS: i32 = 1023;

/// A format all of whose numbers are `double`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    fraction_width: i32,
    exponent_width: i32,
}

impl Format {
    /// `None` for those that are wider than `double`.
    pub fn of(format: FloatFormat) -> Option<Self> {
        let (fraction_width, exponent_width) = match format {
            FloatFormat::Half => (10, 5),
            FloatFormat::BFloat => (7, 8),
            FloatFormat::Float => (23, 8),
            FloatFormat::Double => (52, 11),
            FloatFormat::X86Fp80 | FloatFormat::Fp128 | FloatFormat::PpcFp128 => return None,
        };
        Some(Self { fraction_width, exponent_width })
    }

    fn bias(self) -> i32 {
        (1 << (self.exponent_width - 1)) - 1
    }

    /// Its least positive number that is normal.
    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The number that some bits stand for.
    pub fn decode(self, bits: u64) -> f64 {
        let field = |start: i32, width: i32| bits >> start & ((1 << width) - 1);
        let (fraction, exponent) =
            (field(0, self.fraction_width), field(self.fraction_width, self.exponent_width) as i32);
        let fraction = fraction as f64 * power_of_two(-self.fraction_width);
        let magnitude = match exponent {
            0 => fraction * self.least_normal(),
            _ if exponent <= 2 * self.bias() => (1.0 + fraction) * power_of_two(exponent - self.bias()),
            _ if fraction == 0.0 => f64::INFINITY,
            _ => f64::NAN,
        };
        if field(self.fraction_width + self.exponent_width, 1) == 1 { -magnitude } else { magnitude }
    }

    /// Rounds a number, which must not be a NaN, down to this format. The sign is preserved, even for a zero.
    pub fn floor(self, number: f64) -> f64 {
        f64::from_bits(self.floor_of_bits(&MachineWord::new(64, number.to_bits().into())).pattern() as u64)
    }

    /// Rounds a number up to this format.
    pub fn ceiling(self, number: f64) -> f64 {
        -self.floor(-number)
    }

    /// As [`Self::floor`], on the bits of `double`s. It does not branch on them, so that it can be proved.
    pub fn floor_of_bits<W: Word>(self, bits: &W) -> W {
        if self.fraction_width == FRACTION_WIDTH {
            return bits.clone();
        }
        let (count, number) =
            (|it: i32| bits.constant(64, it as u128), |it: f64| bits.constant(64, it.to_bits().into()));
        let (least, infinity) =
            (number(self.least_normal() * power_of_two(-self.fraction_width)), number(f64::INFINITY));
        let greatest = number((2.0 - power_of_two(-self.fraction_width)) * power_of_two(self.bias()));
        let (zero, magnitude) = (bits.zero(), bits.and(&bits.signed_min().not()));
        // A denormal loses one bit of precision for each step by which its exponent is below the least normal one.
        let (exponent, normal) = (magnitude.lshr(&count(FRACTION_WIDTH)), count(BIAS + 1 - self.bias()));
        let shortfall = W::select(&exponent.unsigned_less(&normal), &normal.sub(&exponent), &zero);
        let kept = bits.all_ones().shl(&shortfall.add(&count(FRACTION_WIDTH - self.fraction_width)));
        let (is_tiny, is_huge) = (magnitude.unsigned_less(&least), greatest.unsigned_less(&magnitude));
        let inward = W::select(&is_tiny, &zero, &W::select(&is_huge, &greatest, &magnitude.and(&kept)));
        let outward =
            W::select(&is_tiny, &least, &W::select(&is_huge, &infinity, &magnitude.add(&kept.not()).and(&kept)));
        let rounded = W::select(&bits.is_negative(), &outward.or(&bits.signed_min()), &inward);
        W::select(&magnitude.is_zero().or(&magnitude.equals(&infinity)), bits, &rounded)
    }
}

/// For the exponent of a normal `double`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + BIAS) as u64) << FRACTION_WIDTH)
}
