//! What the original as a whole settles about its pointers.

use thimble_ir::{Function, Inst, Type, Types, Value};
use thimble_semantics::{Cast, Environment, GepFlags};
use thimble_symbolic::Address;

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
    let is_noalias = |base: Value| function.owns(base) && function.allocation(base).is_none();
    match function[value].inst() {
        Some(Inst::Cast(Cast::IntegerToPointer)) => function.as_constant(function[value].operands[0]).is_none(),
        Some(Inst::Cast(Cast::PointerToInteger)) => is_noalias(Address::of(function, function[value].operands[0]).base),
        _ => false,
    }
}

/// Whether an instruction can make a usable pointer from a null one that is based on an object.
fn may_leave_null(function: &Function, value: Value) -> bool {
    let is_variable = || function.as_constant(function[value].operands[0]).is_none();
    match function[value].inst() {
        Some(Inst::Gep(gep)) => !gep.flags.contains(GepFlags::INBOUNDS) && is_variable(),
        Some(Inst::Cast(Cast::IntegerToPointer | Cast::AddressSpace)) => is_variable(),
        _ => false,
    }
}
