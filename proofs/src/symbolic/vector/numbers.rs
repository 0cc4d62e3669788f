//! Bit-vectors as whole numbers, and as floats in SMT-LIB's theory of those.

use thimble_certificate::linear::Sign;
use thimble_certificate::linear::floats::NAN;
use thimble_semantics::{Arithmetic, FloatFormat, Rounding};
use thimble_word::{Bit, Word};

use super::Vector;
use crate::symbolic::script::{GiveUp, Truth};
use crate::symbolic::{Numbers, Symbolic};

/// The width of a whole number. No sum of a few numbers of 64 bits overflows it, unless it has a large factor.
const NUMBER_WIDTH: u32 = 96;
/// The most that the factors of a sum may add up to.
const MAX_FACTORS: i128 = 1 << 8;

/// The conversion to a format, whose indices are the widths of its exponent and its significand.
pub(crate) fn to_float(format: FloatFormat) -> &'static str {
    match format {
        FloatFormat::Half => "(_ to_fp 5 11)",
        FloatFormat::BFloat => "(_ to_fp 8 8)",
        FloatFormat::Float => "(_ to_fp 8 24)",
        FloatFormat::Double => "(_ to_fp 11 53)",
        FloatFormat::Fp128 => "(_ to_fp 15 113)",
        FloatFormat::X86Fp80 | FloatFormat::PpcFp128 => panic!("{format:?} is no format of SMT-LIB"),
    }
}

impl<'a> Vector<'a> {
    /// The float that has its bits.
    pub(crate) fn float(&self, format: FloatFormat) -> String {
        format!("({} {self})", to_float(format))
    }

    /// The bits of a float. Those of a NaN may be any NaN's.
    fn bits_of(&self, float: String, format: FloatFormat) -> Self {
        let float = self.script.term(float);
        let bits = self.input(&format!("bits.{float}"), format.width());
        self.script.fact(format!("(= {} {float})", bits.float(format)));
        bits
    }

    fn as_word(&self, truth: Truth<'a>) -> Self {
        Self::select(&truth, &self.constant(1, 1), &self.constant(1, 0))
    }

    /// The integer toward zero or else the nearest limit, and whether no limit was needed.
    fn to_integer(self, format: FloatFormat, is_signed: bool, width: u32) -> (Self, Truth<'a>) {
        let (low, high) = if is_signed { Sign::Signed } else { Sign::Unsigned }.limits(width);
        let wide = self.script.term(format!("({} RNE {})", to_float(FloatFormat::Double), self.float(format)));
        let whole = self.script.term(format!("(fp.roundToIntegral RTZ {wide})"));
        // Both are powers of two or zero, and so exact.
        let [start, end] =
            [low, high + 1].map(|it| self.constant(64, (it as f64).to_bits().into()).float(FloatFormat::Double));
        let [is_nan, is_below, is_above] =
            [format!("(fp.isNaN {wide})"), format!("(fp.lt {whole} {start})"), format!("(fp.geq {whole} {end})")]
                .map(|text| self.script.truth(text));
        let exact =
            self.sized(width, format!("((_ fp.to_{}bv {width}) RTZ {wide})", if is_signed { 's' } else { 'u' }));
        let limits = [(is_nan, 0), (is_below, low), (is_above, high)];
        let limited =
            limits.iter().fold(exact, |it, (is, limit)| Self::select(is, &self.constant(width, *limit as u128), &it));
        (limited, is_nan.or(&is_below).or(&is_above).not())
    }

    fn literal_number(&self, number: i128) -> Self {
        if number.unsigned_abs() >> (NUMBER_WIDTH - 8) != 0 {
            GiveUp::NeedsIntegers.now();
        }
        self.constant(NUMBER_WIDTH, number as u128)
    }
}

impl<'a> Numbers for Vector<'a> {
    type Number = Self;

    fn input(&self, name: &str, width: u32) -> Self {
        Self::variable(self.script, name, width)
    }

    fn pattern(&self) -> Option<u128> {
        self.script.definition(self.term).strip_prefix("(_ bv")?.split(' ').next()?.parse().ok()
    }

    fn read(&self, sign: Sign) -> Self {
        if sign == Sign::Signed { self.sign_extend(NUMBER_WIDTH) } else { self.zero_extend(NUMBER_WIDTH) }
    }

    fn sum(&self, constant: i128, terms: &[(i128, Self)]) -> Self {
        if terms.iter().map(|term| term.0.abs()).sum::<i128>() > MAX_FACTORS {
            GiveUp::NeedsIntegers.now();
        }
        terms.iter().fold(self.literal_number(constant), |sum, (factor, number)| {
            let multiple = number.binary("bvmul", &self.literal_number(factor.abs()));
            if *factor < 0 { sum.sub(&multiple) } else { sum.add(&multiple) }
        })
    }

    fn is_at_least(&self, number: &Self, bound: i128) -> Truth<'a> {
        number.signed_less(&self.literal_number(bound)).not()
    }

    fn rank(&self, format: FloatFormat) -> Self {
        let double = match format {
            FloatFormat::Double => *self,
            _ => Self::compute(Arithmetic::Convert(FloatFormat::Double), format, &[*self]).expect("it converts"),
        };
        let magnitude = double.truncate(63).zero_extend(NUMBER_WIDTH);
        let is_nan = self.script.truth(format!("(fp.isNaN {})", self.float(format)));
        Self::select(
            &is_nan,
            &self.literal_number(NAN),
            &Self::select(&double.is_negative(), &magnitude.not(), &magnitude),
        )
    }

    fn compute(arithmetic: Arithmetic, format: FloatFormat, operands: &[Self]) -> Option<Self> {
        let first = operands.first()?;
        let floats = || operands.iter().map(|it| it.float(format)).collect::<Vec<_>>().join(" ");
        let apply = |function: &str| first.bits_of(format!("({function} {})", floats()), format);
        Some(match arithmetic {
            Arithmetic::Add => apply("fp.add RNE"),
            Arithmetic::Sub => apply("fp.sub RNE"),
            Arithmetic::Mul => apply("fp.mul RNE"),
            Arithmetic::Div => apply("fp.div RNE"),
            Arithmetic::FusedMulAdd => apply("fp.fma RNE"),
            Arithmetic::Sqrt => apply("fp.sqrt RNE"),
            Arithmetic::ToIntegral(rounding) => apply(match rounding {
                Rounding::Down => "fp.roundToIntegral RTN",
                Rounding::Up => "fp.roundToIntegral RTP",
                Rounding::TowardZero => "fp.roundToIntegral RTZ",
                Rounding::TiesToEven => "fp.roundToIntegral RNE",
                Rounding::TiesAway => "fp.roundToIntegral RNA",
            }),
            Arithmetic::Less => first.as_word(first.script.truth(format!("(fp.lt {})", floats()))),
            Arithmetic::Convert(to) => first.bits_of(format!("({} RNE {})", to_float(to), floats()), to),
            Arithmetic::FromInteger { is_signed } => {
                let signed = if is_signed { *first } else { first.zero_extend(first.width + 1) };
                first.bits_of(format!("({} RNE {signed})", to_float(format)), format)
            }
            Arithmetic::ToInteger { is_signed, width } => first.to_integer(format, is_signed, width).0,
            Arithmetic::FitsInteger { is_signed, width } => first.as_word(first.to_integer(format, is_signed, width).1),
            Arithmetic::Rem | Arithmetic::Scale => return None,
        })
    }
}
