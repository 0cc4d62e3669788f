//! The kernels of floating-point intervals against IEEE 754 arithmetic in software.

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use thimble_certificate::linear::floats::Format;
use thimble_certificate::linear::intervals::{Image, Interval, Kernel};
use thimble_ir::FloatFormat;

type Arithmetic<F> = fn(F, F) -> F;

fn wide<F: Float + FloatConvert<Double>>(number: F) -> f64 {
    f64::from_bits(number.convert(&mut false).value.to_bits() as u64)
}

fn allows(image: Image, result: f64) -> bool {
    let (low, high) = image.numbers;
    if result.is_nan() { image.nan } else { low.total_cmp(&result).is_le() && result.total_cmp(&high).is_le() }
}

/// Boundary values of the format, and some values between them, in ascending order.
fn landmarks<F: Float>(count: usize) -> Vec<F> {
    let [one, three] = [1, 3].map(|number| F::from_u128(number).value);
    let positive = [F::INFINITY, F::largest(), F::SMALLEST, three, (one / three).value, one, one.next_up().value];
    let positive = &positive[..count];
    let mut all: Vec<F> = positive.iter().flat_map(|&number| [number, -number]).chain([-F::ZERO, F::ZERO]).collect();
    all.sort_by(|first, second| first.partial_cmp(second).unwrap());
    all
}

/// Each interval between two of some numbers, with those of them that it holds.
fn intervals<F: Float + FloatConvert<Double>>(numbers: &[F]) -> Vec<(Interval, &[F])> {
    let ends = (0..numbers.len()).flat_map(|low| (low..numbers.len()).map(move |high| (low, high)));
    ends.map(|(low, high)| ((wide(numbers[low]), wide(numbers[high])), &numbers[low..=high])).collect()
}

fn check_arithmetic<F: Float + FloatConvert<Double>>(format: FloatFormat) {
    let (format, numbers, few) = (Format::of(format).unwrap(), landmarks::<F>(7), landmarks::<F>(4));
    let kernels: [(Kernel, Arithmetic<F>); 4] = [
        (Kernel::Add, |a, b| (a + b).value),
        (Kernel::Sub, |a, b| (a - b).value),
        (Kernel::Mul, |a, b| (a * b).value),
        (Kernel::Div, |a, b| (a / b).value),
    ];
    for (kernel, compute) in kernels {
        for (first, lefts) in intervals(&numbers) {
            let square = Kernel::Square.image(format, &[first, first]).unwrap();
            assert!(lefts.iter().all(|&a| allows(square, wide((a * a).value))), "the square of {first:?}");
            for (second, rights) in intervals(&numbers) {
                let image = kernel.image(format, &[first, second]).unwrap();
                let holds = |&a: &F| rights.iter().all(|&b| allows(image, wide(compute(a, b))));
                assert!(lefts.iter().all(holds), "{kernel:?} of {first:?} and {second:?} in {format:?}");
            }
        }
    }
    for (first, lefts) in intervals(&few) {
        for ((second, rights), &c) in intervals(&few).into_iter().flat_map(|it| few.iter().map(move |c| (it, c))) {
            let image = |kernel: Kernel| kernel.image(format, &[first, second, (wide(c), wide(c))]).unwrap();
            let holds =
                |a: F, b: F, image| [a.mul_add(b, c), (a * b).value + c].iter().all(|it| allows(image, wide(it.value)));
            let (product, square) = (image(Kernel::MulAdd), image(Kernel::SquareAdd));
            let is_right = |&a: &F| holds(a, a, square) && rights.iter().all(|&b| holds(a, b, product));
            assert!(lefts.iter().all(is_right), "{first:?} * {second:?} + {c} in {format:?}");
        }
    }
}

#[test]
fn arithmetic_stays_within_its_image() {
    check_arithmetic::<Half>(FloatFormat::Half);
    check_arithmetic::<BFloat>(FloatFormat::BFloat);
    check_arithmetic::<Single>(FloatFormat::Float);
    check_arithmetic::<Double>(FloatFormat::Double);
}

#[test]
fn every_half_is_decoded_and_rounded_to() {
    let format = Format::of(FloatFormat::Half).unwrap();
    for number in (0..1 << 16).map(Half::from_bits) {
        let (decoded, next) = (format.decode(number.to_bits() as u64), wide(number.next_up().value));
        assert!(decoded == wide(number) || (decoded.is_nan() && number.is_nan()));
        if number.is_nan() || decoded == f64::INFINITY {
            continue;
        }
        assert_eq!((format.floor(decoded), format.ceiling(decoded)), (decoded, decoded));
        for between in [decoded.next_up(), next.next_down()] {
            assert_eq!((format.floor(between), format.ceiling(between)), (decoded, next), "{between}");
        }
        let image = |kernel: Kernel| kernel.image(format, &[(decoded, decoded)]).unwrap();
        let rounded = [Round::TowardNegative, Round::TowardPositive].map(|round| number.round_to_integral(round).value);
        assert!(rounded.iter().all(|&whole| allows(image(Kernel::ToIntegral), wide(whole))));
        let root: Half = Double::from_bits(decoded.sqrt().to_bits().into()).convert(&mut false).value;
        assert!(allows(image(Kernel::Sqrt), wide(root)), "the root of {decoded}");
    }
}

#[test]
fn images_are_tight() {
    let format = Format::of(FloatFormat::Float).unwrap();
    let image = |kernel: Kernel, operands: &[Interval]| {
        let Image { numbers: (low, high), nan } = kernel.image(format, operands).unwrap();
        format!("{low} {high} {nan}")
    };
    assert_eq!(image(Kernel::MulAdd, &[(0.0, 1.0), (255.0, 255.0), (0.5, 0.5)]), "0.5 255.5 false");
    assert_eq!(image(Kernel::Square, &[(-3.0, 2.0); 2]), "0 9 false");
    assert_eq!(image(Kernel::Mul, &[(-3.0, 2.0); 2]), "-6 9 false");
    assert_eq!(image(Kernel::Sqrt, &[(-1.0, 4.0)]), "-0 2 true");
    assert_eq!(image(Kernel::Add, &[(-0.0, 1.0), (0.0, 0.0)]), "0 1 false");
    assert_eq!(image(Kernel::Div, &[(1.0, 1.0), (-4.0, -0.0)]), "-inf -0.25 false");
}
