//! Where the result of floating-point arithmetic lies, given an interval for each operand.
//!
//! Every `half`, `bfloat` and `float` is a `double` too, so all ends are those. Each operation rises or falls with each
//! operand, and so does rounding, which puts the least and the greatest result at corners. Those are computed in `double`,
//! and then rounded outward to the format. The two zeros count as one number.

use thimble_ir::FloatFormat;

/// The numbers from one to another, which may be infinite and are not NaN.
pub type Interval = (f64, f64);

/// A format all of whose numbers are `double`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    fraction_width: i32,
    exponent_width: i32,
}

/// An operation whose result is rounded to the nearest number of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the operation of that name")]
pub enum Kernel {
    Add,
    Sub,
    Mul,
    Div,
    /// A product and a sum, rounded once or twice.
    MulAdd,
    Sqrt,
    /// Rounding to a whole number, in any direction.
    ToIntegral,
    Convert,
}

/// What an operation can give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    /// The numbers, if there are any.
    pub numbers: Option<Interval>,
    /// Whether it can give a NaN.
    pub nan: bool,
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

    /// Its greatest number that is not above this one.
    pub fn floor(self, number: f64) -> f64 {
        if self.fraction_width == 52 || number.is_infinite() {
            return number;
        }
        let exponent = (number.abs().to_bits() >> 52) as i32 - 1023;
        let step = power_of_two(exponent.max(1 - self.bias()) - self.fraction_width);
        let greatest = (2.0 - power_of_two(-self.fraction_width)) * power_of_two(self.bias());
        let floor = (number / step).floor() * step;
        if floor < -greatest { f64::NEG_INFINITY } else { floor.min(greatest) }
    }

    /// Its least number that is not below this one.
    pub fn ceiling(self, number: f64) -> f64 {
        -self.floor(-number)
    }

    /// What an operation gives in this format. With `is_square`, the first two operands are the same number.
    pub fn image(self, kernel: Kernel, operands: &[Interval], is_square: bool) -> Image {
        let has_zero = |(low, high): Interval| low <= 0.0 && 0.0 <= high;
        let has_infinity = |(low, high): Interval| low.is_infinite() || high.is_infinite();
        let corners = |(a, b): Interval, (c, d): Interval| [(a, c), (a, d), (b, c), (b, d)];
        let factors = |a: Interval, b: Interval| match is_square {
            true => [a.0, a.1, 0f64.clamp(a.0, a.1), a.1].map(|factor| (factor, factor)),
            false => corners(a, b),
        };
        // Beside a corner where a product or a quotient is NaN, it may be 0.
        let or_zero = |results: [f64; 4]| results.map(|result| if result.is_nan() { 0.0 } else { result });
        match (kernel, operands) {
            (Kernel::Add, &[a, b]) => self.around(corners(a, b).map(|(a, b)| a + b), false),
            (Kernel::Sub, &[a, b]) => self.around(corners(a, b).map(|(a, b)| a - b), false),
            (Kernel::Mul, &[a, b]) => {
                let nan = !is_square && ((has_zero(a) && has_infinity(b)) || (has_infinity(a) && has_zero(b)));
                self.around(or_zero(factors(a, b).map(|(a, b)| a * b)), nan)
            }
            (Kernel::Div, &[a, b]) if !has_zero(b) => {
                self.around(or_zero(corners(a, b).map(|(a, b)| a / b)), has_infinity(a) && has_infinity(b))
            }
            (Kernel::MulAdd, &[a, b, c]) if ![a, b, c].into_iter().any(has_infinity) => {
                let fused = factors(a, b).into_iter().flat_map(|(a, b)| [a.mul_add(b, c.0), a.mul_add(b, c.1)]);
                let product = self.image(Kernel::Mul, &[a, b], is_square).numbers;
                self.around(fused.chain(product.into_iter().flat_map(|(low, high)| [low + c.0, high + c.1])), false)
            }
            (Kernel::Sqrt, &[(low, high)]) => self.around([low.max(0.0).min(high).sqrt(), high.sqrt()], low < 0.0),
            (Kernel::ToIntegral, &[(low, high)]) => self.around([low.floor(), high.ceil()], false),
            (Kernel::Convert, &[(low, high)]) => self.around([low, high], false),
            _ => Image { numbers: Some((f64::NEG_INFINITY, f64::INFINITY)), nan: true },
        }
    }

    /// All from the least of some results to the greatest.
    fn around(self, results: impl IntoIterator<Item = f64>, nan: bool) -> Image {
        results.into_iter().fold(Image { numbers: None, nan }, |image, result| {
            if result.is_nan() {
                return Image { nan: true, ..image };
            }
            let (low, high) = (self.floor(result), self.ceiling(result));
            Image { numbers: Some(image.numbers.map_or((low, high), |it| (it.0.min(low), it.1.max(high)))), ..image }
        })
    }
}

/// For the exponent of a normal `double`.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
