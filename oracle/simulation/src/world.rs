//! What the two functions as a whole settle about their pointers.

use rustc_hash::FxHashSet;
use thimble_ir::{Function, Inst, POINTER_WIDTH, Type, Types, Value};
use thimble_semantics::{Cast, Environment, GepFlags};

/// A pointer with more sources than this may be based on anything.
const MAX_SOURCES: usize = 256;

pub(crate) struct World<'a> {
    /// The types of both functions.
    pub types: &'a Types,
    pub environment: Environment,
    /// Whether `null` is as good as any pointer that equals it: that has no bits beside its address, and the result
    /// does not move a `null` to where the original's pointer would be back in its object.
    pub null_is_unique: bool,
    /// Whether equal integers may differ in what they are based on, as one may become a pointer here, or be the only
    /// way to a `noalias` object.
    pub integers_have_origins: bool,
    /// Whether every pointer is an address of [`POINTER_WIDTH`] bits and nothing more, so that terms can work it out.
    pub pointers_are_addresses: bool,
    /// Whether it is assumed that no argument, loaded value or result of a call is `undef`.
    pub inputs_are_defined: bool,
}

impl<'a> World<'a> {
    pub fn new(types: &'a Types, [original, result]: [&Function; 2], inputs_are_defined: bool) -> Self {
        let environment = original.signature().environment;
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
}

fn has_only_addresses(function: &Function) -> bool {
    let types = function.types();
    let is_address = |&value: &Value| match function[value].ty {
        ty @ Type::Pointer(_) => {
            ty == Type::POINTER
                && types.scalar_width(ty) == Some(POINTER_WIDTH.into())
                && types.address_width(ty) == POINTER_WIDTH
                && types.null_is_zero(ty)
        }
        Type::Void | Type::Integer(_) | Type::Token(_) | Type::Other(_) => true,
    };
    !types.data_layout().has_unstable_pointers
        && function.all_instructions().all(|user| is_address(&user) && function[user].operands.iter().all(is_address))
}

fn converts_provenance(function: &Function, value: Value) -> bool {
    match function[value].inst() {
        Some(Inst::Cast(Cast::IntegerToPointer)) => function.as_constant(function[value].operands[0]).is_none(),
        Some(Inst::Cast(Cast::PointerToInteger)) => {
            may_come_from(function, value, |source| function.owns(source) && function.allocation(source).is_none())
        }
        _ => false,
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

/// Whether an instruction may make from `null` what would be a usable pointer if that were based on an object.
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
