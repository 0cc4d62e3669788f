//! The values that a program computes with.
//!
//! A scalar stands for the set of values that a use of it may see. The set is exact if it is poison, or a pattern in
//! which some bits are `undef`. Of any other set only one member is kept.

use std::fmt;
use std::sync::Arc;

use thimble_ir::{MAX_NESTING, POINTER_WIDTH, Shape, Type, Types};
use thimble_word::{MAX_WIDTH, mask, to_signed};

use super::memory::Object;
use super::{Step, unsupported};

/// An aggregate or vector with more elements is not made.
const MAX_ELEMENTS: u64 = 1 << 12;
/// Nor is one with more parts at all its levels. Its size is no bound on those, as a part may be empty.
const MAX_PARTS: u64 = 1 << 17;

/// A value of any type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Datum {
    /// No value.
    Void,
    /// An integer, pointer or floating-point number.
    Scalar(Scalar),
    /// The elements of a structure, array or vector.
    Elements(Arc<[Datum]>),
}

/// An integer, a pointer, or the bits of a floating-point number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar {
    /// Its bits. Those that are `undef` are zero here.
    pub pattern: u128,
    /// The bits that each use chooses anew. None unless the state is exact.
    pub undef: u128,
    /// How many bits it has.
    pub width: u32,
    /// How much the bits tell.
    pub state: State,
    /// The object that it is an address in.
    pub(super) object: Option<Object>,
}

/// How much the bits of a [`Scalar`] tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// All there is to know.
    Exact,
    /// One value that it can have. Other choices, or other addresses for objects, may give others, or poison.
    Sampled,
    /// Nothing: it is poison.
    Poison,
}

impl Scalar {
    pub(super) fn new(width: u32, pattern: u128) -> Self {
        Self { pattern: pattern & mask(width), undef: 0, width, state: State::Exact, object: None }
    }

    pub(super) fn poison(width: u32) -> Self {
        Self { state: State::Poison, ..Self::new(width, 0) }
    }

    pub(super) fn undef(width: u32) -> Self {
        Self { undef: mask(width), ..Self::new(width, 0) }
    }

    /// Whether it is poison.
    pub fn is_poison(&self) -> bool {
        self.state == State::Poison
    }

    /// Whether it is one value, whatever is chosen.
    pub fn is_certain(&self) -> bool {
        self.state == State::Exact && self.undef == 0
    }

    /// Whether it is an address that the compiler is free to pick, such as that of an `alloca`.
    pub(super) fn is_private_address(&self) -> bool {
        self.object.is_some_and(|object| object.is_private)
    }

    /// The same value, as one among others.
    pub(super) fn sampled(self) -> Self {
        Self { undef: 0, state: self.state.max(State::Sampled), ..self }
    }

    pub(super) fn sampled_if(self, condition: bool) -> Self {
        if condition { self.sampled() } else { self }
    }

    /// Its bits as a number, which points to nothing.
    pub(super) fn number(self) -> Self {
        Self { object: None, ..self.sampled_if(self.is_private_address()) }
    }

    pub(super) fn signed(&self) -> i128 {
        to_signed(self.pattern, self.width)
    }
}

impl From<Scalar> for Datum {
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl Datum {
    /// A value of type `ty` whose scalars are made from their types and widths.
    pub(super) fn filled(types: &Types, ty: Type, make: &mut dyn FnMut(Type, u32) -> Step<Scalar>) -> Step<Self> {
        if ty == Type::Void {
            return Ok(Self::Void);
        }
        let Some(parts) = parts(types, ty)? else { return Ok(make(ty, scalar_width(types, ty)?)?.into()) };
        parts.into_iter().map(|(part, _)| Self::filled(types, part, make)).collect::<Step<_>>().map(Self::Elements)
    }

    pub(super) fn scalar(&self) -> Step<Scalar> {
        match self {
            Self::Scalar(scalar) => Ok(*scalar),
            _ => unsupported("an aggregate in place of a scalar"),
        }
    }

    pub(super) fn elements(&self) -> Step<&[Self]> {
        match self {
            Self::Elements(elements) => Ok(elements),
            _ => unsupported("a scalar in place of an aggregate"),
        }
    }

    /// All scalars in it, in order.
    pub(super) fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Void => Vec::new(),
            Self::Scalar(scalar) => vec![*scalar],
            Self::Elements(elements) => elements.iter().flat_map(Self::scalars).collect(),
        }
    }

    /// A value of the same shape, with each scalar changed.
    pub(super) fn map(&self, change: &mut dyn FnMut(Scalar) -> Step<Scalar>) -> Step<Self> {
        Ok(match self {
            Self::Void => Self::Void,
            Self::Scalar(scalar) => change(*scalar)?.into(),
            Self::Elements(all) => Self::Elements(all.iter().map(|one| one.map(change)).collect::<Step<_>>()?),
        })
    }
}

/// The width of an integer, pointer or floating-point type.
pub(super) fn scalar_width(types: &Types, ty: Type) -> Step<u32> {
    match (ty, types.scalar_width(ty)) {
        (Type::Pointer(_), Some(width)) if width != POINTER_WIDTH.into() => unsupported("pointers of another width"),
        (_, Some(width)) if width <= MAX_WIDTH.into() => Ok(width as u32),
        _ => unsupported(format_args!("the type {}", types.display(ty))),
    }
}

/// The type of each element of a structure, array or vector, and its offset in memory if it starts at a whole byte.
pub(super) type Parts = Vec<(Type, Option<u64>)>;

/// The parts of a type; `None` for a scalar.
pub(super) fn parts(types: &Types, ty: Type) -> Step<Option<Parts>> {
    if count_parts(types, ty, MAX_NESTING, MAX_PARTS).is_none() {
        return unsupported("a very large aggregate as a value");
    }
    let (length, element, stride) = match types.shape(ty) {
        Some(Shape::Structure { fields, .. }) => {
            return Ok(Some(fields.iter().enumerate().map(|(n, &field)| (field, types.field_offset(ty, n))).collect()));
        }
        Some(&Shape::Array { length, element }) => (length, element, types.stride(element)),
        Some(&Shape::Vector { length, element, scalable: false }) => {
            (length, element, types.scalar_width(element).filter(|width| width % 8 == 0).map(|width| width / 8))
        }
        _ => return Ok(None),
    };
    if length > MAX_ELEMENTS || types.size(ty).is_none_or(|size| size > 8 * MAX_ELEMENTS) {
        return unsupported("a very large aggregate as a value");
    }
    Ok(Some((0..length).map(|index| (element, stride.map(|stride| stride * index))).collect()))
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

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { state: State::Poison, .. } => out.write_str("poison")?,
            Self { undef, width, .. } if undef == mask(width) => out.write_str("undef")?,
            Self { object: Some(_), pattern, .. } => write!(out, "ptr {pattern:#x}")?,
            Self { width: 1, pattern, .. } => write!(out, "i1 {}", pattern == 1)?,
            Self { undef: 0, width, .. } => write!(out, "i{width} {}", self.signed())?,
            Self { undef, width, pattern, .. } => write!(out, "i{width} {pattern:#x} with undef in {undef:#x}")?,
        }
        out.write_str(if self.state == State::Sampled { " (among others)" } else { "" })
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => out.write_str("void"),
            Self::Scalar(scalar) => scalar.fmt(out),
            Self::Elements(all) => {
                write!(out, "{{ {} }}", all.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
