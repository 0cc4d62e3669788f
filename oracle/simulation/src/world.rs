//! Whole-function facts about the pointers of both functions, which also determine the sorts of their values.

use rustc_hash::FxHashSet;
use thimble_ir::{FloatFormat, Function, Inst, POINTER_WIDTH, Shape, Type, Types, Value};
use thimble_semantics::{Cast, Environment, GepFlags};

use crate::comparison::Pair;
use crate::symbol::Sort;

/// The triple prefixes of the targets that have no extra NaN payloads.
const PLAIN_NANS: [&str; 7] = ["x86", "i386", "i586", "i686", "arm", "thumb", "aarch64"];
/// A pointer with more sources than this may be based on anything.
const MAX_SOURCES: usize = 256;
/// A vector or aggregate with more parts than this, at all its levels, is not taken apart.
const MAX_PARTS: usize = 80;

pub(crate) struct World<'a> {
    /// The types of both functions.
    pub types: &'a Types,
    pub environment: Environment,
    /// Whether `null` refines any pointer that equals it. This requires that pointers have no bits besides their
    /// address, and that the result never offsets a `null` to where the original's pointer would be back in its object.
    pub null_is_unique: bool,
    /// Whether equal integers may differ in provenance, because one may be converted to a pointer here, or may be the
    /// only way to reach a `noalias` object.
    pub integers_have_origins: bool,
    /// Whether every pointer is an address of [`POINTER_WIDTH`] bits and nothing more, so that terms can work it out.
    pub pointers_are_addresses: bool,
    /// Whether it is assumed that no argument, loaded value or result of a call is `undef`.
    pub inputs_are_defined: bool,
}

impl<'a> World<'a> {
    pub fn new(pair: &Pair<'a>, inputs_are_defined: bool) -> Self {
        let (types, [original, result]) = (pair.types(), pair.functions());
        let mut environment = original.signature().environment;
        environment.has_extra_nans =
            pair.triple().is_some_and(|it| !PLAIN_NANS.iter().any(|start| it.starts_with(start)));
        let is_plain = |ty: Type| {
            let types = original.types();
            let is_only_address = || types.scalar_width(ty) == Some(types.address_width(ty).into());
            !matches!(ty, Type::Pointer(_)) || types.address_space(ty) == Some(0) && is_only_address()
        };
        let values = || original.all_instructions().chain(original.parameters().iter().copied());
        let integers_have_origins = original.all_instructions().any(|value| converts_provenance(original, value));
        let null_is_unique = !environment.null_is_valid
            && values().all(|value| is_plain(original[value].ty))
            && !result.all_instructions().any(|value| may_leave_null(result, value, integers_have_origins));
        let pointers_are_addresses = has_only_addresses(original) && has_only_addresses(result);
        Self { types, environment, null_is_unique, integers_have_origins, pointers_are_addresses, inputs_are_defined }
    }

    /// The sort of a type of [`Self::types`]. Lanes do not track provenance, so they are not used if integers have it.
    pub fn sort(&self, ty: Type) -> Sort {
        let is_number = |&scalar: &Type| match self.types.float_format(scalar) {
            Some(format) => format != FloatFormat::PpcFp128,
            None => matches!(scalar, Type::Integer(_)),
        };
        match ty {
            Type::Integer(width) => Sort::Integer(width),
            Type::Pointer(_) => Sort::Pointer,
            Type::Other(_)
                if !self.integers_have_origins && self.scalars(ty).is_some_and(|it| it.iter().all(is_number)) =>
            {
                Sort::Lanes(ty)
            }
            Type::Other(_) | Type::Void | Type::Token(_) => Sort::Other,
        }
    }

    /// Whether a type is a number, or a small vector or aggregate of numbers.
    pub fn has_only_numbers(&self, ty: Type) -> bool {
        let is_number = |&it: &Type| matches!(it, Type::Integer(_)) || self.types.float_format(it).is_some();
        self.scalars(ty).is_some_and(|scalars| scalars.iter().all(is_number))
    }

    /// The types of the elements of a small vector or aggregate that is not empty.
    pub fn elements(&self, ty: Type) -> Option<Vec<Type>> {
        let elements = match *self.types.shape(ty)? {
            Shape::Structure { ref fields, .. } if fields.len() <= MAX_PARTS => fields.clone(),
            Shape::Array { length, element } | Shape::Vector { length, element, scalable: false } => {
                vec![element; usize::try_from(length).ok().filter(|&length| length <= MAX_PARTS)?]
            }
            _ => Vec::new(),
        };
        (!elements.is_empty()).then_some(elements)
    }

    /// The scalar types that a type flattens to, or `None` if it has too many parts.
    pub fn scalars(&self, ty: Type) -> Option<Vec<Type>> {
        let (mut scalars, mut pending) = (Vec::new(), vec![ty]);
        for _ in 0..=MAX_PARTS {
            let Some(part) = pending.pop() else { return Some(scalars) };
            match self.elements(part) {
                Some(elements) => pending.extend(elements),
                None => scalars.push(part),
            }
        }
        None
    }
}

fn has_only_addresses(function: &Function) -> bool {
    let types = function.types();
    let is_address = |ty: Type| match ty {
        Type::Pointer(_) => {
            ty == Type::POINTER
                && types.scalar_width(ty) == Some(POINTER_WIDTH.into())
                && types.address_width(ty) == POINTER_WIDTH
                && types.null_is_zero(ty)
        }
        Type::Void | Type::Integer(_) | Type::Token(_) | Type::Other(_) => true,
    };
    let values = function.all_instructions().flat_map(|user| function[user].operands.iter().copied().chain([user]));
    // A constant may have a pointer inside.
    !types.data_layout().has_unstable_pointers
        && values.map(|it| function[it].ty).chain([Type::POINTER]).all(is_address)
}

fn converts_provenance(function: &Function, value: Value) -> bool {
    let Some(Inst::Cast(cast)) = function[value].inst() else { return false };
    match cast {
        Cast::IntegerToPointer => function.as_constant(function[value].operands[0]).is_none(),
        Cast::PointerToInteger => {
            may_come_from(function, value, |source| function.owns(source) && function.allocation(source).is_none())
        }
        Cast::Bit | Cast::PointerToAddress | Cast::AddressSpace => false,
    }
}

/// Whether a pointer of some kind may have gone into a value, other than through memory or an integer.
fn may_come_from(function: &Function, value: Value, is_of_kind: impl Fn(Value) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if is_of_kind(value) || seen.len() > MAX_SOURCES {
            return true;
        }
        let sources = function[value].operands.iter().filter(|&&it| !matches!(function[it].ty, Type::Integer(_)));
        pending.extend(sources.filter(|&&it| !function.is_load(value) && seen.insert(it)));
    }
    false
}

/// Whether an instruction may derive a pointer from `null` that would be usable if `null` had an object's provenance.
fn may_leave_null(function: &Function, value: Value, makes_pointers: bool) -> bool {
    let Some(inst) = function[value].inst() else { return false };
    let may_be_null = || may_come_from(function, value, |source| function.as_integer(source).is_some());
    match inst {
        Inst::Gep(gep) => !gep.flags.contains(GepFlags::INBOUNDS) && may_be_null(),
        Inst::Cast(Cast::AddressSpace) => may_be_null(),
        Inst::Cast(Cast::PointerToInteger) => makes_pointers && may_be_null(),
        Inst::Cast(Cast::Bit | Cast::IntegerToPointer | Cast::PointerToAddress)
        | Inst::Int(_)
        | Inst::FloatSelect(_)
        | Inst::Float(..)
        | Inst::FloatCompare(..)
        | Inst::ExtractValue(_)
        | Inst::InsertValue(_)
        | Inst::ExtractElement
        | Inst::InsertElement
        | Inst::ShuffleVector
        | Inst::Alloca(_)
        | Inst::Load(_)
        | Inst::Store(_)
        | Inst::Update(..)
        | Inst::CompareExchange { .. }
        | Inst::Fence(_)
        | Inst::VariableArgument
        | Inst::Call(_)
        | Inst::LandingPad { .. }
        | Inst::Resume
        | Inst::IndirectBranch(_)
        | Inst::WideSwitch(_)
        | Inst::Funclet { .. } => false,
    }
}
