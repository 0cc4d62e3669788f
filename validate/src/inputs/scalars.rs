//! The scalars that a type is made of, and the floating-point numbers that are worth trying.

use smallvec::SmallVec;
use thimble_ir::{FloatFormat, Shape, Type, Types};
use thimble_semantics::Arithmetic;
use thimble_word::MAX_WIDTH;

/// A value with more scalars is not taken apart.
const MAX_SCALARS: usize = 64;
const MAX_DEPTH: usize = 8;

/// The type and the width of each scalar.
pub(super) type Scalars = SmallVec<[(Type, u32); 4]>;

/// The scalars of a type in order, unless they are too many or too wide.
pub(super) fn scalars_of(types: &Types, ty: Type) -> Option<Scalars> {
    let mut scalars = Scalars::new();
    collect(types, ty, MAX_DEPTH, &mut scalars).map(|()| scalars)
}

fn collect(types: &Types, ty: Type, depth: usize, scalars: &mut Scalars) -> Option<()> {
    let mut part = |part| collect(types, part, depth.checked_sub(1)?, scalars);
    match types.shape(ty) {
        _ if ty == Type::Void => Some(()),
        Some(Shape::Structure { fields, .. }) => fields.iter().copied().try_for_each(part),
        Some(&(Shape::Array { length, element } | Shape::Vector { length, element, .. })) => {
            let is_small = length <= MAX_SCALARS as u64 && (length == 0 || types.size(element)? > 0);
            is_small.then(|| (0..length).try_for_each(|_| part(element)))?
        }
        _ => {
            let width = types.scalar_width(ty).filter(|&width| width <= MAX_WIDTH.into())?;
            (scalars.len() < MAX_SCALARS).then(|| scalars.push((ty, width as u32)))
        }
    }
}

/// Numbers at which arithmetic, comparisons or conversions change their behaviour. Each comes with either sign.
pub(super) const SPECIAL_FLOATS: [f64; 12] =
    [0.0, 0.0, 0.0, f64::INFINITY, f64::INFINITY, f64::NAN, f64::NAN, 1.0, 0.5, 2.5, 2147483648.0, 16777217.0];

/// The nearest number of a format.
pub(super) fn float_bits(format: FloatFormat, number: f64) -> u128 {
    match format {
        FloatFormat::Double => number.to_bits().into(),
        _ => {
            Arithmetic::Convert(format).on_patterns(FloatFormat::Double, &[(64, number.to_bits().into())]).unwrap_or(0)
        }
    }
}

/// The least and the greatest denormal number, and the least and the greatest normal one.
pub(super) fn extreme_floats(format: FloatFormat) -> Option<[u128; 4]> {
    let infinity = float_bits(format, f64::INFINITY);
    let least_normal = 1 << infinity.trailing_zeros();
    is_ieee(format).then(|| [1, least_normal - 1, least_normal, infinity - 1])
}

/// Whether every bit pattern is a number or a NaN, and neighbouring patterns are neighbouring numbers.
pub(super) fn is_ieee(format: FloatFormat) -> bool {
    !matches!(format, FloatFormat::X86Fp80 | FloatFormat::PpcFp128)
}
