//! What the original as a whole settles about its pointers.

use rustc_hash::FxHashSet;
use thimble_ir::{Function, Inst, Type, Types, Value};
use thimble_semantics::{Cast, Environment, GepFlags};

/// A pointer with more sources than this may be based on anything.
const MAX_SOURCES: usize = 256;

pub(crate) struct World<'a> {
    /// The types of both functions.
    pub types: &'a Types,
    pub environment: Environment,
    /// Whether a pointer that equals null is as good as any other that does: it has no bits beside its address, and
    /// nothing can move it back into an object.
    pub null_is_unique: bool,
    /// Whether equal integers may differ in what they are based on, as one may become a pointer here, or be the only
    /// way to a `noalias` object.
    pub integers_have_origins: bool,
}

impl<'a> World<'a> {
    pub fn new(types: &'a Types, original: &Function) -> Self {
        let environment = original.signature().environment;
        let is_plain = |ty: Type| {
            let types = original.types();
            let is_only_address = || types.scalar_width(ty) == Some(types.address_width(ty).into());
            !matches!(ty, Type::Pointer(_)) || types.address_space(ty) == Some(0) && is_only_address()
        };
        let values = || original.all_instructions().chain(original.parameters().iter().copied());
        let integers_have_origins = original.all_instructions().any(|value| converts_provenance(original, value));
        let null_is_unique = !environment.null_is_valid
            && values().all(|value| is_plain(original[value].ty) && !may_leave_null(original, value));
        Self { types, environment, null_is_unique, integers_have_origins }
    }
}

fn converts_provenance(function: &Function, value: Value) -> bool {
    match function[value].inst() {
        Some(Inst::Cast(Cast::IntegerToPointer)) => function.as_constant(function[value].operands[0]).is_none(),
        Some(Inst::Cast(Cast::PointerToInteger)) => may_be_based_on_noalias(function, value),
        _ => false,
    }
}

/// Whether a `noalias` pointer may have gone into a value, other than through memory.
fn may_be_based_on_noalias(function: &Function, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if function.owns(value) && function.allocation(value).is_none() || seen.len() > MAX_SOURCES {
            return true;
        }
        let sources = function[value].operands.iter().filter(|&&it| !matches!(function[it].ty, Type::Integer(_)));
        pending.extend(sources.filter(|&&it| !function.is_load(value) && seen.insert(it)));
    }
    false
}

/// Whether an instruction may make a usable pointer from a null one that is based on an object.
fn may_leave_null(function: &Function, value: Value) -> bool {
    let Some(inst) = function[value].inst() else { return false };
    let is_variable = || function.as_constant(function[value].operands[0]).is_none();
    match inst {
        Inst::Gep(gep) => !gep.flags.contains(GepFlags::INBOUNDS) && is_variable(),
        Inst::Cast(Cast::IntegerToPointer | Cast::AddressSpace) => is_variable(),
        Inst::Cast(Cast::Bit | Cast::PointerToInteger | Cast::PointerToAddress)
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
