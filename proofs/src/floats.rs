//! The theorems about the kernels of floating-point intervals.
//!
//! A kernel runs on [real numbers](crate::symbolic::real), where the result of an operation is its `double` result
//! rounded up or down to the format. Queries in SMT-LIB's floating-point theory show that rounding to nearest gives one
//! of those two, and that [`Format::floor_of_bits`] rounds down.

use thimble_certificate::linear::floats::Format;
use thimble_certificate::linear::intervals::{Double, Image, Interval, Kernel};
use thimble_semantics::FloatFormat;
use thimble_word::Bit;

use crate::claims::OPERAND_NAMES;
use crate::replay::Counterexample;
use crate::symbolic::real::{self, Reals};
use crate::symbolic::script::{Functions, Script};
use crate::symbolic::vector::{Vector, to_float};
use crate::symbolic::{Query, Symbolic};
use crate::theorem::{Record, Theorem, Verdict, prove_queries};
use crate::widths::Coverage;

const GROUP: &str = "floats";
const NARROW_FORMATS: [FloatFormat; 3] = [FloatFormat::Half, FloatFormat::BFloat, FloatFormat::Float];

/// Each kernel, with how many operands it takes.
const KERNELS: [(Kernel, &str, usize); 10] = [
    (Kernel::Add, "fadd", 2),
    (Kernel::Sub, "fsub", 2),
    (Kernel::Mul, "fmul", 2),
    (Kernel::Square, "fmul of a square", 2),
    (Kernel::Div, "fdiv", 2),
    (Kernel::MulAdd, "fma and fmuladd", 3),
    (Kernel::SquareAdd, "fma and fmuladd of a square", 3),
    (Kernel::Sqrt, "sqrt", 1),
    (Kernel::ToIntegral, "rounding to whole numbers", 1),
    (Kernel::Convert, "conversions to floats", 1),
];

/// What computes images.
trait Images {
    fn image<D: Double>(&self, kernel: Kernel, format: Format, operands: &[Interval<D>]) -> Image<D>;
}

struct Shipped;

impl Images for Shipped {
    fn image<D: Double>(&self, kernel: Kernel, format: Format, operands: &[Interval<D>]) -> Image<D> {
        kernel.image(format, operands).expect("it takes so many operands")
    }
}

pub(crate) fn theorems() -> impl Iterator<Item = Theorem> {
    let kernels = KERNELS.map(|(kernel, name, arity)| {
        Theorem::new(GROUP, format!("{name}: forward, intervals"), move |_, record| {
            prove(&Shipped, kernel, arity, record)
        })
    });
    let of_formats = |name: &str, query: fn(FloatFormat) -> Query| {
        Theorem::of_queries(GROUP, name.to_owned(), Coverage::Listed(vec![16, 32]), move || {
            NARROW_FORMATS.map(query).into()
        })
    };
    kernels.into_iter().chain([
        of_formats("a double is rounded down to a format", floor_rounds_down),
        of_formats("rounding twice misses by at most one number", nearest_is_beside),
        Theorem::of_queries(
            GROUP,
            "real products, quotients and roots keep an order".to_owned(),
            all_formats(),
            real::laws,
        ),
    ])
}

fn all_formats() -> Coverage {
    Coverage::Listed(vec![16, 32, 64])
}

fn format(format: FloatFormat) -> Format {
    Format::of(format).expect("its numbers are doubles")
}

/// Every result that an operation may give. `round` gives the two numbers of the format that a `double` may round to.
fn results<D: Double>(kernel: Kernel, operands: &[D], round: impl Fn(D) -> [D; 2]) -> Vec<D> {
    let (a, last) = (operands[0], operands[operands.len() - 1]);
    let b = if matches!(kernel, Kernel::Square | Kernel::SquareAdd) { a } else { *operands.get(1).unwrap_or(&a) };
    let doubles = match kernel {
        Kernel::Add => vec![a.plus(b)],
        Kernel::Sub => vec![a.plus(b.negated())],
        Kernel::Mul | Kernel::Square => vec![a.times(b)],
        Kernel::Div => vec![a.over(b)],
        Kernel::MulAdd | Kernel::SquareAdd => {
            round(a.times(b)).map(|product| product.plus(last)).into_iter().chain([a.fused(b, last)]).collect()
        }
        Kernel::Sqrt => vec![a.root()],
        Kernel::ToIntegral => vec![a.whole_floor(), a.negated().whole_floor().negated()],
        Kernel::Convert => vec![a],
    };
    doubles.into_iter().flat_map(round).collect()
}

fn is_within<D: Double>(number: D, (low, high): Interval<D>) -> D::Bit {
    number.is_below(low).or(&high.is_below(number)).not()
}

fn escapes<D: Double>(result: D, image: &Image<D>) -> D::Bit {
    let (is_nan, (low, high)) = (result.is_nan(), image.numbers);
    let is_outside = is_within(result, image.numbers).or(&is_nan).not();
    is_nan.and(&image.nan.not()).or(&is_outside).or(&low.is_nan()).or(&high.is_nan())
}

/// The queries are the same for all formats, unless a kernel tells those apart.
fn prove(images: &impl Images, kernel: Kernel, arity: usize, record: Record<'_>) -> Verdict {
    let formats = NARROW_FORMATS.into_iter().chain([FloatFormat::Double]);
    let mut by_format: Vec<_> = formats.map(|it| queries(images, kernel, arity, format(it))).collect();
    by_format.dedup();
    match prove_queries(&by_format.concat(), &all_formats(), record) {
        unknown @ Verdict::Unknown(_) => counterexample(images, kernel, arity).map_or(unknown, Verdict::Refuted),
        verdict => verdict,
    }
}

/// One for each result that the operation may give.
fn queries(images: &impl Images, kernel: Kernel, arity: usize, format: Format) -> Vec<Query> {
    let (reals, names) = (Reals::new(format), &OPERAND_NAMES[..arity]);
    let operands: Vec<_> = names.iter().map(|name| reals.input(name)).collect();
    let interval = |name: &&str| (reals.input(&format!("{name}.low")), reals.input(&format!("{name}.high")));
    let intervals: Vec<_> = names.iter().map(interval).collect();
    let members = operands.iter().zip(&intervals).map(|(&operand, &interval)| is_within(operand, interval));
    let premise = members.fold(operands[0].truth(true), |all, next| all.and(&next));
    let image = images.image(kernel, format, &intervals);
    let results = results(kernel, &operands, |it| [it.floor_in(format), it.negated().floor_in(format).negated()]);
    results.into_iter().map(|result| reals.query(premise, escapes(result, &image))).collect()
}

/// Looks among a few numbers of `float` for operands whose result on the machine escapes from their image.
fn counterexample(images: &impl Images, kernel: Kernel, arity: usize) -> Option<Counterexample> {
    let numbers = [f64::NEG_INFINITY, -1.0, -0.0, 0.0, 3.0, f64::INFINITY];
    let triples = numbers
        .into_iter()
        .flat_map(|low| numbers.into_iter().flat_map(move |high| numbers.map(|it| (it, (low, high)))));
    let members: Vec<_> = triples.filter(|&(number, interval)| is_within(number, interval)).collect();
    (0..members.len().pow(arity as u32)).find_map(|choice| {
        let chosen = (0..arity as u32).map(|place| members[choice / members.len().pow(place) % members.len()]);
        let (operands, intervals): (Vec<f64>, Vec<Interval>) = chosen.unzip();
        let image = images.image(kernel, format(FloatFormat::Float), &intervals);
        let result =
            results(kernel, &operands, |it| [f64::from(it as f32); 2]).into_iter().find(|&it| escapes(it, &image))?;
        let member = |(name, (number, (low, high))): (&str, (&f64, &Interval))| {
            format!("{name} = {number:?}, in [{low:?}, {high:?}]")
        };
        let Image { numbers: (low, high), nan } = image;
        let answer = format!("the kernel answers [{low:?}, {high:?}]{}", if nan { " or NaN" } else { "" });
        let lines = OPERAND_NAMES.into_iter().zip(operands.iter().zip(&intervals)).map(member);
        Some(Counterexample {
            width: 32,
            lines: lines.chain([answer, format!("which misses the result {result:?}")]).collect(),
        })
    })
}

/// A float rounded to a format and back to `double`, which is exact.
fn rounded(float: &str, direction: &str, format: FloatFormat) -> String {
    format!("({} RNE ({} {direction} {float}))", to_float(FloatFormat::Double), to_float(format))
}

/// The equality of SMT-LIB's floats tells the two zeros apart.
fn floor_rounds_down(narrow: FloatFormat) -> Query {
    let script = Script::new(Functions::Abstract);
    let bits = Vector::variable(&script, "a", 64);
    let [number, floor] = [bits, format(narrow).floor_of_bits(&bits)].map(|it| it.float(FloatFormat::Double));
    let is_right = script.truth(format!("(= {floor} {})", rounded(&number, "RTN", narrow)));
    script.query(script.truth(format!("(fp.isNaN {number})")).not(), is_right.not())
}

/// An `fp128` can represent any real number here: a real number rounds like the `fp128` that has its first 112 bits and
/// a sticky bit for the rest.
fn nearest_is_beside(narrow: FloatFormat) -> Query {
    let script = Script::new(Functions::Abstract);
    let exact = Vector::variable(&script, "a", 128).float(FloatFormat::Fp128);
    let (double, nearest) =
        (format!("({} RNE {exact})", to_float(FloatFormat::Double)), format!("({} RNE {exact})", to_float(narrow)));
    let [is_floor, is_ceiling] =
        ["RTN", "RTP"].map(|way| script.truth(format!("(= {nearest} ({} {way} {double}))", to_float(narrow))));
    script.query(script.literal(true), is_floor.or(&is_ceiling).not())
}

#[cfg(test)]
mod tests {
    use super::*;

    enum Planted {
        /// Takes the two zeros for one number.
        OneZero,
        /// Multiplies only the lower ends and the upper ends.
        TwoCorners,
        NeverNan,
        /// Leaves the ends as `double`s.
        Unrounded,
    }

    impl Images for Planted {
        fn image<D: Double>(&self, kernel: Kernel, format: Format, operands: &[Interval<D>]) -> Image<D> {
            let (right, a, b) = (Shipped.image(kernel, format, operands), operands[0], operands[1]);
            let at = |a: D, b: D| Shipped.image(kernel, format, &[(a, a), (b, b)]).numbers;
            match self {
                Self::OneZero => Shipped.image(kernel, format, &[a, (b.0.plus(b.0.zero()), b.1.plus(b.0.zero()))]),
                Self::TwoCorners => Image { numbers: (at(a.0, b.0).0, at(a.1, b.1).1), ..right },
                Self::NeverNan => Image { nan: a.0.truth(false), ..right },
                Self::Unrounded => Shipped.image(kernel, super::format(FloatFormat::Double), operands),
            }
        }
    }

    fn refutation(planted: Planted, kernel: Kernel) -> String {
        let Verdict::Refuted(found) = prove(&planted, kernel, 2, &mut |_, _| {}) else {
            panic!("{kernel:?} is not refuted")
        };
        found.lines.join("; ")
    }

    #[test]
    fn wrong_kernels_are_refuted() {
        assert_eq!(
            refutation(Planted::NeverNan, Kernel::Add),
            "a = inf, in [-inf, inf]; b = -inf, in [-inf, -inf]; the kernel answers [-inf, -inf]; which misses the result NaN"
        );
        refutation(Planted::OneZero, Kernel::Div);
        refutation(Planted::TwoCorners, Kernel::Mul);
        refutation(Planted::Unrounded, Kernel::Div);
    }
}
