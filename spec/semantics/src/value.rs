//! The values that a program computes with. A vector is its lanes, each with its own poison.

use std::sync::Arc;

use smallvec::SmallVec;
use thimble_word::{Bit, Word};

use crate::{Domain, Provenance, Shape, Step, Type, Types};

/// The limit on the elements of an aggregate or vector.
const MAX_ELEMENTS: u64 = 1 << 12;
/// The limit on the parts at all levels. The size does not bound their number, because a part may be empty.
const MAX_PARTS: u64 = 1 << 17;
/// The limit on nesting.
const MAX_LEVELS: usize = 256;
/// The limit on the width of an integer.
const MAX_SCALAR_WIDTH: u64 = 1 << 12;

/// An integer, a pointer, or the bits of a floating-point number.
#[derive(Clone, Debug, PartialEq)]
pub struct Scalar<W: Word, P> {
    /// Its bits, which mean nothing if it is poison.
    pub bits: W,
    /// Whether it is poison.
    pub poison: W::Bit,
    /// What it may access.
    pub provenance: P,
}

impl<W: Word<Bit: Copy> + Copy, P: Copy> Copy for Scalar<W, P> {}

/// A value of any type.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<S> {
    /// No value.
    Void,
    /// An integer, pointer or floating-point number.
    Scalar(S),
    /// The elements of a structure, array or vector.
    Elements(Arc<[Self]>),
}

/// A scalar of a domain.
pub type ScalarOf<D> = Scalar<<D as Domain>::Word, <D as Domain>::Provenance>;
/// A value of a domain.
pub type ValueOf<D> = Value<ScalarOf<D>>;

impl<W: Word, P: Provenance<W::Bit>> Scalar<W, P> {
    /// Bits that are not poison and may access nothing.
    pub fn number(bits: W) -> Self {
        Self { poison: bits.truth(false), bits, provenance: P::default() }
    }

    /// `then` if `condition` holds, else `otherwise`.
    pub fn select(condition: &W::Bit, then: &Self, otherwise: &Self) -> Self {
        Self {
            bits: W::select(condition, &then.bits, &otherwise.bits),
            poison: condition.and(&then.poison).or(&condition.not().and(&otherwise.poison)),
            provenance: P::select(condition, &then.provenance, &otherwise.provenance),
        }
    }

    /// The same, or poison if the condition holds.
    pub fn poisoned_if(self, condition: &W::Bit) -> Self {
        Self { poison: self.poison.or(condition), ..self }
    }
}

impl<S> From<S> for Value<S> {
    fn from(scalar: S) -> Self {
        Self::Scalar(scalar)
    }
}

impl<S> FromIterator<Self> for Value<S> {
    fn from_iter<I: IntoIterator<Item = Self>>(elements: I) -> Self {
        Self::Elements(elements.into_iter().collect())
    }
}

impl<S> Value<S> {
    /// All scalars in it, in order.
    pub fn scalars(&self) -> SmallVec<[&S; 4]> {
        match self {
            Self::Void => SmallVec::new(),
            Self::Scalar(scalar) => [scalar].into_iter().collect(),
            Self::Elements(elements) => elements.iter().flat_map(Self::scalars).collect(),
        }
    }

    /// A value of the same shape, with each scalar changed.
    pub fn try_map<E>(&self, change: &mut dyn FnMut(&S) -> Result<S, E>) -> Result<Self, E> {
        match self {
            Self::Void => Ok(Self::Void),
            Self::Scalar(scalar) => change(scalar).map(Self::Scalar),
            Self::Elements(elements) => elements.iter().map(|element| element.try_map(change)).collect(),
        }
    }

    /// The scalar that it is.
    pub fn scalar<D: Domain>(&self, domain: &D) -> Step<D, &S> {
        match self {
            Self::Scalar(scalar) => Ok(scalar),
            Self::Void | Self::Elements(_) => Err(ill_typed(domain)),
        }
    }

    pub(crate) fn elements<D: Domain>(&self, domain: &D) -> Step<D, &[Self]> {
        match self {
            Self::Elements(elements) => Ok(elements),
            Self::Void | Self::Scalar(_) => Err(ill_typed(domain)),
        }
    }
}

/// The stop for what LLVM's verifier would refuse.
pub(crate) fn ill_typed<D: Domain>(domain: &D) -> D::Stop {
    domain.lacks(&"a meaning for operands of these types")
}

pub(crate) fn poison<D: Domain>(domain: &D, width: u32) -> ScalarOf<D> {
    Scalar::number(domain.constant(width, 0)).poisoned_if(&domain.truth(true))
}

/// A value of type `ty` whose scalars are made from their types and widths.
pub fn filled<D: Domain>(
    domain: &mut D,
    types: &Types,
    ty: Type,
    make: &mut impl FnMut(&mut D, Type, u32) -> Step<D, ScalarOf<D>>,
) -> Step<D, ValueOf<D>> {
    match parts(domain, types, ty)? {
        _ if ty == Type::Void => Ok(Value::Void),
        Some(parts) => parts.into_iter().map(|(part, _)| filled(domain, types, part, make)).collect(),
        None => make(domain, ty, scalar_width(domain, types, ty)?).map(Value::Scalar),
    }
}

/// Applies a function to each lane of some vectors, or to scalars. A scalar among vectors is in every lane.
pub(crate) fn lanewise<D: Domain>(
    domain: &mut D,
    operands: &[ValueOf<D>],
    mut apply: impl FnMut(&mut D, &[&ScalarOf<D>]) -> Step<D, ScalarOf<D>>,
) -> Step<D, ValueOf<D>> {
    let mut lane = |domain: &mut D, number: usize| {
        let mut scalars = SmallVec::<[_; 4]>::new();
        for operand in operands {
            scalars.push(match operand {
                Value::Elements(lanes) => lanes.get(number).ok_or_else(|| ill_typed(domain))?.scalar(domain)?,
                _ => operand.scalar(domain)?,
            });
        }
        apply(domain, &scalars).map(Value::Scalar)
    };
    match operands.iter().find_map(|it| if let Value::Elements(lanes) = it { Some(lanes.len()) } else { None }) {
        Some(lanes) => (0..lanes).map(|number| lane(domain, number)).collect(),
        None => lane(domain, 0),
    }
}

/// The width of a scalar type, or of a vector's lanes.
#[inline]
pub(crate) fn scalar_width<D: Domain>(domain: &D, types: &Types, ty: Type) -> Step<D, u32> {
    match ty {
        Type::Integer(width) => Ok(width),
        // A byte type keeps poison bit by bit.
        _ => (types.scalar_width(types.scalar(ty)))
            .filter(|&width| {
                width <= MAX_SCALAR_WIDTH && !matches!(types.shape(types.scalar(ty)), Some(Shape::Byte(_)))
            })
            .map(|width| width as u32)
            .ok_or_else(|| domain.lacks(&format_args!("the type {}", types.display(ty)))),
    }
}

/// The type of each element of a structure, array or vector, and its offset in memory unless it is a lane.
pub(crate) type Parts = Vec<(Type, u64)>;

/// The parts of a type; `None` for a scalar.
pub(crate) fn parts<D: Domain>(domain: &D, types: &Types, ty: Type) -> Step<D, Option<Parts>> {
    let is_small = || {
        count_parts(types, ty, MAX_LEVELS, MAX_PARTS).is_some()
            && types.size(ty).is_some_and(|size| size <= 8 * MAX_ELEMENTS)
    };
    match types.shape(ty) {
        Some(Shape::Structure { fields, .. }) if is_small() => Ok(Some(
            (0..).zip(fields).map(|(number, &field)| (field, types.field_offset(ty, number).unwrap_or(0))).collect(),
        )),
        Some(&(Shape::Array { length, element } | Shape::Vector { length, element, .. }))
            if length <= MAX_ELEMENTS && is_small() =>
        {
            Ok(Some((0..length).map(|index| (element, types.stride(element).unwrap_or(0) * index)).collect()))
        }
        Some(Shape::Structure { .. } | Shape::Array { .. } | Shape::Vector { .. }) => {
            Err(domain.lacks(&"a very large or scalable aggregate as a value"))
        }
        _ => Ok(None),
    }
}

/// How many parts a value has at all levels, itself included, unless they nest deeper than `levels` or exceed `room`.
fn count_parts(types: &Types, ty: Type, levels: usize, room: u64) -> Option<u64> {
    let inner = |part, room| count_parts(types, part, levels.checked_sub(1)?, room);
    let count = match types.shape(ty) {
        Some(Shape::Structure { fields, .. }) => {
            fields.iter().try_fold(1, |count, &field| Some(count + inner(field, room.checked_sub(count)?)?))?
        }
        Some(
            &(Shape::Array { length: length @ 1.., element } | Shape::Vector { length: length @ 1.., element, .. }),
        ) => inner(element, room)?.checked_mul(length)?.checked_add(1)?,
        _ => 1,
    };
    (count <= room).then_some(count)
}

/// A truth value as an `i1`.
pub(crate) fn boolean<D: Domain>(domain: &D, truth: &crate::Truth<D>) -> D::Word {
    Word::select(truth, &domain.constant(1, 1), &domain.constant(1, 0))
}
