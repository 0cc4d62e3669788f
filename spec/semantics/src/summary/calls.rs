//! What a call can do, from its own attributes, its callee's and what LLVM defines for an intrinsic.

use thimble_word::{Flags, Opcode, Operator};

use super::{Model, Traits};
use crate::{
    Attribute, Attributes, Call, CallForm, Convention, FastMath, Flag, FloatIntrinsic, Intrinsic, MemoryEffects,
    ModRef, Role, Site, Special, Tail, Type, Typed,
};

pub(super) fn of(call: &Call, site: &Site<'_>, constant: &dyn Fn(usize) -> Option<u128>) -> (Traits, Model) {
    let (mut traits, model) = modelled(call, site, constant).unwrap_or_else(|| (other(call, site), Model::None));
    if traits.contains(Traits::SPECULATABLE) && !is_harmless_anywhere(call) {
        traits -= Traits::SPECULATABLE;
    }
    traits = match call.form {
        CallForm::Call(Some(Tail::Must)) => (traits - Traits::PURE) | Traits::BEFORE_RETURN | Traits::EFFECT,
        CallForm::Call(None | Some(Tail::May | Tail::Never)) => traits,
        CallForm::Invoke => (traits - Traits::PURE) | Traits::TERMINATOR | Traits::EFFECT,
        CallForm::Branch(_) => (traits - Traits::PURE) | Traits::ANYTHING | Traits::FIXED_TERMINATOR | Traits::NO_COPY,
    };
    (traits, model)
}

/// Whether a call of a speculatable function has no attribute that might hold only at its present position.
fn is_harmless_anywhere(call: &Call) -> bool {
    let declared = call.callee.as_ref().map_or(Attributes::NONE, |callee| &callee.function);
    let is_harmless = |attribute: Attribute| match (attribute.role(), &attribute) {
        // These are true of any function that may be speculated.
        (_, Attribute::Flag(Flag::NoUnwind | Flag::WillReturn | Flag::NoSync | Flag::NoFree | Flag::MustProgress)) => {
            true
        }
        (Role::Hint | Role::Directive, _) => true,
        (Role::Poison | Role::Undefined, _) => declared.implies(&attribute),
        (Role::Abi | Role::Unknown, _) => false,
    };
    let can_be_undefined = |number| {
        call.site.parameter(number).has_role(Role::Undefined)
            || call.argument_is(number, |it| it.is_well_defined() || it.with_arguments().iter().any(is_about_bytes))
    };
    call.site.function.iter().all(is_harmless)
        && call.site.convention == Convention::C
        && call
            .callee
            .as_ref()
            .map_or(!call.site.values().any(|it| it.has_role(Role::Abi)), |it| call.site.agrees_with(it))
        && !(0..call.arguments()).any(can_be_undefined)
}

/// Whether an attribute of a parameter requires something of the caller. `captures` constrains only the callee.
fn is_about_bytes(attribute: &Attribute) -> bool {
    !matches!(attribute, Attribute::Captures(_)) && matches!(attribute.role(), Role::Undefined | Role::Abi)
}

fn forbids_copies(call: &Call) -> bool {
    [Flag::Convergent, Flag::NoDuplicate, Flag::ReturnsTwice].into_iter().any(|flag| call.forbids(flag))
}

/// A call of `llvm.assume` or an integer intrinsic, unless something about it changes what that means.
fn modelled(call: &Call, site: &Site<'_>, constant: &dyn Fn(usize) -> Option<u128>) -> Option<(Traits, Model)> {
    let intrinsic =
        call.intrinsic.filter(|it| matches!(it, Intrinsic::Int(_) | Intrinsic::Special(Special::Assume)))?;
    let is_plain = matches!(call.form, CallForm::Call(_))
        && call.bundles.is_empty()
        && call.site.convention == Convention::C
        && !(call.has_unknown() || forbids_copies(call) || call.has(Flag::NoReturn))
        && !(0..call.arguments()).any(|number| call.argument_is(number, |it| it.has_role(Role::Poison)));
    let types = site.operands.get(..call.arguments()).filter(|_| is_plain)?;
    let Intrinsic::Int(opcode) = intrinsic else {
        return (types == [Type::BOOLEAN] && site.result == Type::Void).then_some((Traits::EFFECT, Model::Assume));
    };
    let (operands, extra) = types.split_at_checked(opcode.arity())?;
    let flags = match (opcode.allowed_flags().contains(Flags::EDGE_POISON), extra) {
        (false, []) => Flags::empty(),
        (true, [Type::BOOLEAN]) if constant(1)? == 0 => Flags::empty(),
        (true, [Type::BOOLEAN]) => Flags::EDGE_POISON,
        _ => return None,
    };
    let model = match (opcode, operands) {
        (Opcode::Overflows(overflow), &[Type::Integer(width), other]) => (other == operands[0]
            && site.result == Type::overflow_pair(width))
        .then_some(Model::WithOverflow(overflow))?,
        _ => site.result.is_result_of(opcode, operands).then_some(Model::Operator(Operator { opcode, flags }))?,
    };
    Some((Traits::PURE, model))
}

fn other(call: &Call, site: &Site<'_>) -> Traits {
    let any_argument =
        |holds: fn(&Attributes) -> bool| (0..call.arguments()).any(|number| call.argument_is(number, holds));
    let copies = any_argument(|it| it.type_of(Typed::ByValue).is_some());
    // LLVM gives an intrinsic its attributes as it reads a module, so they need not be written.
    let is_pure = call.intrinsic.is_some_and(Intrinsic::only_computes)
        && call.bundles.is_empty()
        && !(copies || site.environment.is_strict || forbids_copies(call))
        && !(call.has(Flag::StrictFloat) || call.has(Flag::NoReturn));
    let declared = if is_pure { Traits::empty() } else { by_attributes(call, copies) };
    let mut traits = call.intrinsic.map_or(declared, |intrinsic| of_intrinsic(intrinsic, call, declared));
    if call.is_assembly || call.has_unknown() {
        traits |= Traits::ANYTHING | Traits::NO_COPY | Traits::FIXED_OPERANDS;
    }
    if any_argument(|it| {
        it.has(Flag::SwiftError) || it.type_of(Typed::InAlloca).or(it.type_of(Typed::Preallocated)).is_some()
    }) {
        traits |= Traits::ANYTHING | Traits::FIXED_OPERANDS;
    }
    let is_fresh = copies || call.returns_new_object() || matches!(site.result, Type::Token(_));
    // A coroutine can resume in another thread, where even a call that reads no memory can give another result.
    let varies = is_fresh || site.environment.is_strict || site.environment.is_coroutine;
    if !varies && !traits.intersects(Traits::WRITES | Traits::EFFECT | Traits::NO_COPY | Traits::FIXED_OPERANDS) {
        // Only a declaration can say `speculatable`.
        let is_speculatable = is_pure || call.interfaces().skip(1).any(|it| it.function.has(Flag::Speculatable));
        traits |= Traits::REPEATABLE
            | Traits::CHOOSES.when(!is_determined(call))
            | Traits::SPECULATABLE.when(is_speculatable && !traits.contains(Traits::READS));
    }
    traits
}

/// Whether a call without effects is known to be deterministic. An arbitrary function may `freeze` poison.
fn is_determined(call: &Call) -> bool {
    use FloatIntrinsic::*;
    use Special::*;
    let is_exact = !call.fast_math.intersects(FastMath::NSZ | FastMath::REWRITES);
    match call.intrinsic {
        Some(Intrinsic::Int(_) | Intrinsic::X86(_)) => true,
        Some(Intrinsic::Float(it)) => {
            is_exact && matches!(it, Abs | CopySign | IsClass | ToUnsignedSaturating | ToSignedSaturating)
        }
        Some(Intrinsic::Reduce(reduction)) => reduction < crate::Reduction::FloatAdd,
        Some(Intrinsic::Special(special)) => {
            is_exact
                && matches!(
                    special,
                    Expect
                        | ExpectWithProbability
                        | VectorReverse
                        | VectorExtract
                        | VectorInsert
                        | StepVector
                        | CountZeroLanes
                        | UShlSat
                        | SShlSat
                        | PointerMask
                        | ThreadLocalAddress
                )
        }
        Some(Intrinsic::Pinned | Intrinsic::Other) | None => false,
    }
}

/// What the attributes of a call leave possible.
fn by_attributes(call: &Call, copies: bool) -> Traits {
    let pinned = (Traits::NO_COPY | Traits::EFFECT).when(forbids_copies(call));
    if !call.bundles.is_empty() || call.has(Flag::StrictFloat) {
        return Traits::ANYTHING | pinned;
    }
    let access = call.memory().anywhere();
    let returns = call.has(Flag::NoUnwind) && call.has(Flag::WillReturn) && !call.has(Flag::NoReturn);
    // LLVM counts a volatile or ordered access as a write, and `nosync` rules both out.
    let may_synchronize = access.contains(ModRef::WRITE) && !call.has(Flag::NoSync);
    pinned
        | Traits::READS.when(access.contains(ModRef::READ) || copies)
        | Traits::WRITES.when(access.contains(ModRef::WRITE))
        | Traits::EFFECT.when(!returns || may_synchronize)
}

/// Corrects `declared` by what LLVM defines for an intrinsic, whatever its declaration says.
fn of_intrinsic(intrinsic: Intrinsic, call: &Call, declared: Traits) -> Traits {
    use Special::*;
    const PINNED: Traits = Traits::ANYTHING.union(Traits::NO_COPY).union(Traits::FIXED_OPERANDS);
    let hint = (declared & Traits::NO_COPY) | Traits::EFFECT;
    let special = match intrinsic {
        Intrinsic::Special(special) => special,
        Intrinsic::Int(_) | Intrinsic::Float(_) | Intrinsic::Reduce(_) | Intrinsic::X86(_) => return declared,
        Intrinsic::Pinned => return PINNED,
        Intrinsic::Other => {
            // A declaration without `nounwind` was not printed by LLVM, which may add `convergent` or `noduplicate`
            // when it reads it. Also, an intrinsic that returns twice need not declare that.
            let is_tame = call.memory() != MemoryEffects::ANY || call.has(Flag::WillReturn);
            return declared | Traits::NO_COPY.when(!call.has(Flag::NoUnwind) || !is_tame);
        }
    };
    match special {
        LifetimeStart | LifetimeEnd => hint | Traits::WRITES | Traits::FIXED_OPERANDS,
        Assume | SideEffect | PseudoProbe | FakeUse => hint,
        DeclareScope => hint | Traits::NO_COPY,
        Deoptimize => declared | Traits::ANYTHING | Traits::BEFORE_RETURN,
        LocalEscape => PINNED,
        IsConstant | ObjectSize => declared | Traits::FIXED_OPERANDS,
        MemCopy | MemCopyInline | MemMove | MemSet | MemSetInline | Trap | UbsanTrap | DebugTrap | Guard => {
            declared | Traits::EFFECT
        }
        Expect
        | ExpectWithProbability
        | MaskedLoad
        | MaskedStore
        | MaskedGather
        | MaskedScatter
        | VectorReverse
        | VectorExtract
        | VectorInsert
        | StepVector
        | CountZeroLanes
        | UShlSat
        | SShlSat
        | PointerMask
        | ThreadLocalAddress
        | DoNothing
        | Prefetch => declared,
    }
}
