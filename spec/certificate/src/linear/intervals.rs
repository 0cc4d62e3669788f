//! Interval arithmetic for floating-point operations.
//!
//! `double` represents every `half`, `bfloat` and `float` exactly, so all endpoints are `double`s, with -0 below +0.
//! Each operation is monotonic in each operand, and so is rounding, so the least and the greatest result occur at
//! corners of the operand intervals. The corners are computed in `double`, and then rounded outward to the format.
//!
//! Nothing here branches on a number, so the same code runs on `f64` in the product and on symbolic numbers in the
//! proofs.

use thimble_word::Bit;

use super::format::Format;

/// What the kernels need of a `double`. Its arithmetic is that of IEEE 754, and rounds to nearest.
#[allow(missing_docs, reason = "each other method is the operation of that name")]
pub trait Double: Copy {
    type Bit: Bit + Copy;

    fn truth(self, value: bool) -> Self::Bit;
    /// +0.
    fn zero(self) -> Self;
    fn infinity(self) -> Self;
    fn select(condition: Self::Bit, then: Self, otherwise: Self) -> Self;
    fn is_nan(self) -> Self::Bit;
    /// Whether it is less than `other`, with -0 below +0. The answer is unspecified for a NaN.
    fn is_below(self, other: Self) -> Self::Bit;

    fn negated(self) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    /// A product and a sum, rounded once.
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn root(self) -> Self;
    /// The greatest whole number that is not above it.
    fn whole_floor(self) -> Self;
    /// As [`Format::floor`].
    fn floor_in(self, format: Format) -> Self;
}

impl Double for f64 {
    type Bit = bool;

    fn truth(self, value: bool) -> bool {
        value
    }

    fn zero(self) -> Self {
        0.0
    }

    fn infinity(self) -> Self {
        Self::INFINITY
    }

    fn select(condition: bool, then: Self, otherwise: Self) -> Self {
        if condition { then } else { otherwise }
    }

    fn is_nan(self) -> bool {
        Self::is_nan(self)
    }

    fn is_below(self, other: Self) -> bool {
        self.total_cmp(&other).is_lt()
    }

    fn negated(self) -> Self {
        -self
    }

    fn plus(self, other: Self) -> Self {
        self + other
    }

    fn times(self, other: Self) -> Self {
        self * other
    }

    fn over(self, other: Self) -> Self {
        self / other
    }

    fn fused(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }

    fn root(self) -> Self {
        self.sqrt()
    }

    fn whole_floor(self) -> Self {
        self.floor()
    }

    fn floor_in(self, format: Format) -> Self {
        format.floor(self)
    }
}

/// An inclusive interval. Its endpoints may be infinite, but not NaN.
pub type Interval<D = f64> = (D, D);

/// An operation whose result is rounded to the nearest number of a format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the operation of that name")]
pub enum Kernel {
    Add,
    Sub,
    Mul,
    /// A product of a number and itself.
    Square,
    Div,
    /// A product and a sum, rounded once or twice.
    MulAdd,
    /// The same with a square.
    SquareAdd,
    Sqrt,
    /// Rounding to a whole number, in any direction.
    ToIntegral,
    /// The ends of the operand may have been rounded to the nearest `double`.
    Convert,
}

/// What an operation can give.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image<D: Double = f64> {
    /// The numbers. If there are none, the second end is below the first.
    pub numbers: Interval<D>,
    /// Whether it can give a NaN.
    pub nan: D::Bit,
}

impl Kernel {
    /// The possible results in a format, or `None` for the wrong number of operands. A square takes its factor twice.
    pub fn image<D: Double>(self, format: Format, operands: &[Interval<D>]) -> Option<Image<D>> {
        let Image { numbers: (low, high), nan } = match (self, operands) {
            (Self::Add, &[a, b]) => sum(a, b),
            (Self::Sub, &[a, b]) => sum(a, (b.1.negated(), b.0.negated())),
            (Self::Mul, &[a, b]) => product(a, b),
            (Self::Square, &[a, _]) => square(a),
            (Self::Div, &[a, b]) => quotient(a, b),
            (Self::MulAdd, &[a, b, c]) => multiply_add(format, &corners(a, b), product(a, b), c),
            (Self::SquareAdd, &[a, _, c]) => multiply_add(format, &square_corners(a), square(a), c),
            (Self::Sqrt, &[(low, high)]) => {
                hull([low.root(), clamp(low.zero().negated(), (low, high)).root(), high.root()])
            }
            (Self::ToIntegral, &[(low, high)]) => hull([low.whole_floor(), high.negated().whole_floor().negated()]),
            (Self::Convert, &[(low, high)]) => hull([low, high]),
            _ => return None,
        };
        Some(Image { numbers: outward(format, (low, high)), nan })
    }
}

fn outward<D: Double>(format: Format, (low, high): Interval<D>) -> Interval<D> {
    (low.floor_in(format), high.negated().floor_in(format).negated())
}

/// The smallest interval that contains these results, and whether one of them is a NaN.
fn hull<D: Double>(results: impl IntoIterator<Item = D>) -> Image<D> {
    let mut results = results.into_iter().peekable();
    let infinity = results.peek().expect("an operation has a corner").infinity();
    let none = Image { numbers: (infinity, infinity.negated()), nan: infinity.truth(false) };
    results.fold(none, |Image { numbers: (low, high), nan }, result| {
        let is_number = result.is_nan().not();
        let low = D::select(is_number.and(&result.is_below(low)), result, low);
        let high = D::select(is_number.and(&high.is_below(result)), result, high);
        Image { numbers: (low, high), nan: nan.or(&result.is_nan()) }
    })
}

fn corners<D: Double>((a, b): Interval<D>, (c, d): Interval<D>) -> [(D, D); 4] {
    [(a, c), (a, d), (b, c), (b, d)]
}

fn square_corners<D: Double>(a: Interval<D>) -> [(D, D); 3] {
    [a.0, a.1, clamp(a.0.zero(), a)].map(|factor| (factor, factor))
}

fn clamp<D: Double>(number: D, (low, high): Interval<D>) -> D {
    D::select(number.is_below(low), low, D::select(high.is_below(number), high, number))
}

/// Whether its sign bit is set.
fn is_negative<D: Double>(number: D) -> D::Bit {
    number.is_below(number.zero())
}

fn has_zero<D: Double>((low, high): Interval<D>) -> D::Bit {
    low.zero().is_below(low).or(&high.is_below(high.zero().negated())).not()
}

fn has_infinity<D: Double>((low, high): Interval<D>) -> D::Bit {
    low.infinity().negated().is_below(low).and(&high.is_below(high.infinity())).not()
}

/// Replaces the NaN that a product or quotient gives at a corner by the zero that it may give next to that corner,
/// whose sign follows from the operands' signs.
fn or_zero<D: Double>(result: D, (a, b): (D, D)) -> D {
    let zero = D::select(is_negative(a).xor(&is_negative(b)), a.zero().negated(), a.zero());
    D::select(result.is_nan(), zero, result)
}

fn sum<D: Double>(a: Interval<D>, b: Interval<D>) -> Image<D> {
    hull(corners(a, b).map(|(a, b)| a.plus(b)))
}

fn product<D: Double>(a: Interval<D>, b: Interval<D>) -> Image<D> {
    let nan = has_zero(a).and(&has_infinity(b)).or(&has_infinity(a).and(&has_zero(b)));
    Image { nan, ..hull(corners(a, b).map(|(a, b)| or_zero(a.times(b), (a, b)))) }
}

fn square<D: Double>(a: Interval<D>) -> Image<D> {
    hull(square_corners(a).map(|(a, b)| a.times(b)))
}

/// A divisor that may have either sign gives anything.
fn quotient<D: Double>(a: Interval<D>, b: Interval<D>) -> Image<D> {
    let (low, high) = hull(corners(a, b).map(|(a, b)| or_zero(a.over(b), (a, b)))).numbers;
    let (has_both_signs, infinity) = (is_negative(b.0).xor(&is_negative(b.1)), low.infinity());
    Image {
        numbers: (D::select(has_both_signs, infinity.negated(), low), D::select(has_both_signs, infinity, high)),
        nan: has_zero(a).and(&has_zero(b)).or(&has_infinity(a).and(&has_infinity(b))),
    }
}

/// If an operand may be infinite, the only bounds are that a non-negative product cannot lower the addend, and a
/// negative one cannot raise it.
fn multiply_add<D: Double>(format: Format, factors: &[(D, D)], product: Image<D>, c: Interval<D>) -> Image<D> {
    let (least, greatest) = outward(format, product.numbers);
    let fused = factors.iter().flat_map(|&(a, b)| [a.fused(b, c.0), a.fused(b, c.1)]);
    let (low, high) = hull(fused.chain([least.plus(c.0), greatest.plus(c.1)])).numbers;
    let infinite = factors.iter().flat_map(|&(a, b)| [(a, a), (b, b)]).map(has_infinity);
    let (is_infinite, infinity) = (infinite.fold(has_infinity(c), |any, next| any.or(&next)), low.infinity());
    let loose_low = D::select(is_negative(least), infinity.negated(), c.0);
    let loose_high = D::select(is_negative(greatest), c.1, infinity);
    Image {
        numbers: (D::select(is_infinite, loose_low, low), D::select(is_infinite, loose_high, high)),
        nan: is_infinite,
    }
}
