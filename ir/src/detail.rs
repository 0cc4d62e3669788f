//! What an alias analysis or an interpreter needs to know of an opaque instruction, beyond its kind and traits.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_word::mask;

use crate::{Constant, Function, FunctionTraits, Kind, Promise, Traits, Type, Types, Value};

/// The parts of an opaque instruction's text that the reader has resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Detail {
    /// There are none.
    None,
    /// Those of a `load` or `store`.
    Access(Access),
    /// Those of an `alloca`.
    Allocation(Allocation),
    /// Those of a `call`, `invoke` or `callbr`.
    Call(Box<Call>),
    /// The type that the first index of a `getelementptr` steps over.
    SourceElement(Type),
    /// The predicate of an `fcmp`, or of an `icmp` of vectors or wide integers, as LLVM spells it.
    Predicate(&'static str),
    /// The indices of an `insertvalue`.
    Indices(Vec<u32>),
}

/// How a `load` or `store` touches memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    /// How many bytes it touches, if that is fixed.
    pub size: Option<u64>,
    /// The alignment that its address must have, in bytes.
    pub alignment: u64,
    /// Whether it is neither volatile nor atomic.
    pub plain: bool,
}

/// What `!tbaa` says of an access.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessTag {
    /// The types that the access lies in: the outermost structure, its fields down to the scalar that is accessed, and
    /// that one's parents up to the root.
    pub steps: Arc<[TagStep]>,
}

/// A place in a type of the source language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TagStep {
    /// The type. Two of one module are the same if their numbers are.
    pub ty: u32,
    /// The bytes from its start.
    pub offset: u64,
}

/// A module's tags, by the numbers of their nodes.
pub(crate) type AccessTags = FxHashMap<u64, AccessTag>;

/// What an `alloca` reserves. Its operand, if it has one, is the number of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Allocation {
    /// The type of an element.
    pub element: Type,
    /// The bytes of all elements together, if that is fixed.
    pub size: Option<u64>,
    /// Its alignment in bytes.
    pub alignment: u64,
}

/// The attributes of a call, with those of its callee if that is a function of the same type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Call {
    /// Those of each argument.
    pub arguments: Vec<ValueAttributes>,
    /// Those of the result.
    pub result: ValueAttributes,
    /// How many of the arguments are named parameters, if it takes a variable number.
    pub fixed_arguments: Option<usize>,
    /// Whether an attribute such as `memory(argmem: readwrite)` may keep it from some memory.
    pub limits_memory: bool,
    /// Whether it is `willreturn`.
    pub always_returns: bool,
    /// Whether it is `noreturn`.
    pub never_returns: bool,
}

bitflags::bitflags! {
    /// The attributes of a parameter, argument or result that carry no value.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ValueFlags: u16 {
        /// `noundef`, or `dereferenceable`, which implies it.
        const NO_UNDEF = 1;
        /// `nonnull`.
        const NON_NULL = 1 << 1;
        /// `noalias`.
        const NO_ALIAS = 1 << 2;
        /// `nocapture` or `captures(none)`.
        const NO_CAPTURE = 1 << 3;
        /// `readonly` or `readnone`.
        const NO_WRITE = 1 << 4;
        /// `writeonly` or `readnone`.
        const NO_READ = 1 << 5;
        /// `swifterror`.
        const SWIFT_ERROR = 1 << 6;
        /// `inalloca` or `preallocated`.
        const PREALLOCATED = 1 << 7;
        /// Something that no other field states can make the value poison, such as `nofpclass`.
        const OTHER_POISON = 1 << 8;
        /// Something that no other field states can make behaviour undefined, such as `dereferenceable_or_null`.
        const OTHER_UNDEFINED = 1 << 9;
        /// It has an attribute that Thimble does not know.
        const UNKNOWN = 1 << 10;
        /// `returned`.
        const RETURNED = 1 << 11;
        /// Another attribute that is known, such as `captures(address)` or `zeroext`.
        const OTHER = 1 << 12;
        /// Those that cannot make behaviour undefined.
        const ONLY_POISON = Self::NON_NULL.bits() | Self::OTHER_POISON.bits();
    }
}

/// The attributes of a parameter, argument or result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ValueAttributes {
    /// Those that carry no value.
    pub flags: ValueFlags,
    /// `range`, as sorted inclusive intervals. A value outside them is poison, so with no interval it always is.
    pub range: Option<Vec<(u128, u128)>>,
    /// The width of the integers that `range` is about.
    pub range_width: u32,
    /// `dereferenceable`, in bytes, or 0.
    pub dereferenceable: u64,
    /// `align`, in bytes, or 0.
    pub alignment: u64,
    /// `byval`: the type of which the callee gets a copy.
    pub by_value: Option<Type>,
}

impl ValueAttributes {
    /// Adds all that `other` says.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.dereferenceable = self.dereferenceable.max(other.dereferenceable);
        self.alignment = self.alignment.max(other.alignment);
        self.by_value = self.by_value.or(other.by_value);
        if let Some(range) = &other.range {
            self.restrict(range, other.range_width);
        }
    }

    /// Adds that the value is poison outside `intervals`.
    pub(crate) fn restrict(&mut self, intervals: &[(u128, u128)], width: u32) {
        self.range_width = width;
        let old = self.range.take().unwrap_or_else(|| vec![(0, u128::MAX)]);
        let overlaps = old.iter().flat_map(|a| intervals.iter().map(|b| (a.0.max(b.0), a.1.min(b.1))));
        let mut range: Vec<_> = overlaps.filter(|(low, high)| low <= high).collect();
        range.sort_unstable();
        self.range = Some(range);
    }

    /// Whether no copy of a pointer outlives the call. LLVM follows a `returned` one whatever else is said of it.
    pub fn leaves_no_copy(&self) -> bool {
        self.flags.contains(ValueFlags::NO_CAPTURE) && !self.flags.contains(ValueFlags::RETURNED)
    }

    /// Whether they can turn a value into poison.
    pub fn can_poison(&self) -> bool {
        let flags = ValueFlags::NON_NULL | ValueFlags::OTHER_POISON | ValueFlags::UNKNOWN;
        self.flags.intersects(flags) || self.range.is_some() || self.alignment > 1
    }

    /// Whether they can make behaviour undefined in a call that touches no memory.
    pub(crate) fn can_be_undefined(&self) -> bool {
        self.flags.intersects(ValueFlags::NO_UNDEF | ValueFlags::OTHER_UNDEFINED | ValueFlags::UNKNOWN)
    }

    /// Whether they can make a value of type `ty` poison in a way that [`Self::promise`] does not tell.
    pub(crate) fn hides_poison(&self, ty: Type) -> bool {
        let untold_range =
            self.range.as_ref().is_some_and(|range| range.is_empty() || ty != Type::Integer(self.range_width));
        let untold = untold_range || self.alignment > 1 || self.flags.contains(ValueFlags::OTHER_POISON);
        untold && !self.flags.contains(ValueFlags::NO_UNDEF)
    }

    /// What they say of a value of type `ty`, in a function with these traits.
    pub(crate) fn promise(&self, ty: Type, types: &Types, traits: FunctionTraits) -> Promise {
        let null_is_valid = traits.contains(FunctionTraits::NULL_IS_VALID) || types.address_space(ty) != Some(0);
        let non_null = self.flags.contains(ValueFlags::NON_NULL) || (self.dereferenceable > 0 && !null_is_valid);
        let intervals = match ty {
            Type::Integer(width) if width == self.range_width => self.range.clone().unwrap_or_default(),
            Type::Pointer(_) if non_null && types.null_is_zero(ty) => vec![(1, mask(crate::POINTER_WIDTH))],
            _ => Vec::new(),
        };
        Promise { intervals, well_defined: self.flags.contains(ValueFlags::NO_UNDEF) }
    }
}

impl Function {
    /// The address that a `load` or `store` touches, and how.
    pub fn access(&self, value: Value) -> Option<(Value, Access)> {
        let Detail::Access(access) = self[value].opaque()?.detail else { return None };
        Some((*self[value].operands.last()?, access))
    }

    /// An instruction's `!tbaa`, if it has one that is understood.
    pub fn access_tag(&self, value: Value) -> Option<&AccessTag> {
        if self.signature().traits.contains(FunctionTraits::TYPES_SANITIZED) {
            return None;
        }
        let number = self[value].attachments.get("tbaa")?.strip_prefix('!')?.parse().ok()?;
        self.access_tags.as_ref()?.get(&number)
    }

    pub(crate) fn set_access_tags(&mut self, tags: Arc<AccessTags>) {
        self.access_tags = Some(tags);
    }

    /// The only address that a `memcpy`, `memmove`, `memset` or lifetime marker writes through, and how many bytes it
    /// writes if that is fixed.
    pub fn overwritten(&self, value: Value) -> Option<(Value, Option<u64>)> {
        let (family, overload) = self.callee_name(value)?.strip_prefix("llvm.")?.rsplit_once(".p0")?;
        let (arguments, operands) = (self.call(value)?.arguments.len(), &self[value].operands[..]);
        let is_plain = operands.len() == arguments + 1 && !self[value].traits().contains(Traits::NO_COPY);
        match (family, operands) {
            _ if !is_plain => None,
            ("lifetime.start" | "lifetime.end", &[.., slot, _]) if overload.is_empty() => Some((slot, None)),
            ("memcpy.p0" | "memmove.p0" | "memset", &[target, _, length, volatile, _]) => {
                let length = self.as_integer(length).and_then(|length| u64::try_from(length).ok());
                (self.as_integer(volatile) == Some(0)).then_some((target, length))
            }
            _ => None,
        }
        .filter(|&(address, _)| matches!(self[address].ty, Type::Pointer(_)))
    }

    /// What an `alloca` reserves.
    pub fn allocation(&self, value: Value) -> Option<Allocation> {
        let Detail::Allocation(allocation) = self[value].opaque()?.detail else { return None };
        Some(allocation)
    }

    /// The attributes of a `call`, `invoke` or `callbr`, be it of an intrinsic or not.
    pub fn call(&self, value: Value) -> Option<&Call> {
        let Detail::Call(call) = &self[value].opaque()?.detail else { return None };
        Some(call)
    }

    /// What a call calls.
    pub fn callee(&self, value: Value) -> Option<Value> {
        Some(self[value].operands[self.call(value)?.arguments.len()])
    }

    /// The name of the global that a call calls directly.
    pub fn callee_name(&self, value: Value) -> Option<&Arc<str>> {
        match self.as_constant(self.callee(value)?)? {
            Constant::Global { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The attributes of one of its own parameters.
    pub fn parameter_attributes(&self, value: Value) -> Option<&ValueAttributes> {
        let number = self.parameters().binary_search(&value).ok()?;
        self.signature().parameters.get(number)
    }

    /// Whether a value is the result of an `invoke`, which exists only on the normal edge.
    pub(crate) fn is_invoke(&self, value: Value) -> bool {
        self[value].opaque().is_some_and(|opaque| matches!(opaque.kind, Kind::Invoke { .. }))
    }
}
