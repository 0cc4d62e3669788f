//! What is known of a call.

use thimble_ir::{Function, Module, Value};
use thimble_semantics::{
    Attribute, Attributes, Call, Captured, Captures, Flag, Interface, Intrinsic, Location, MemoryEffects, ModRef,
    Special,
};

/// What a call and its callee state, and what follows from that. `None` for any other instruction.
pub(super) fn known(function: &Function, value: Value, original: &Module) -> Option<Interface> {
    let call = function.call(value)?;
    let nothing = || Interface::plain(call.site.ty, call.arguments());
    let mut known = match call.intrinsic {
        _ if call.has_unknown() => nothing(),
        // A bundle may do what the callee promises not to.
        _ if !call.bundles.is_empty() && function.special(value) != Some(Special::Assume) => call.site.clone(),
        None => call.interfaces().skip(1).fold(call.site.clone(), |site, callee| site.and(callee)),
        Some(intrinsic) => {
            let declared = function.callee_name(value).and_then(|name| original.interface(name));
            let is_volatile = function[value].operands[..call.arguments()]
                .last()
                .is_none_or(|&it| function.as_integer(it) != Some(0));
            of_intrinsic(intrinsic, call, declared.map(|it| &**it), is_volatile).unwrap_or_else(nothing)
        }
    };
    let implied = [Flag::NoFree, Flag::NoSync].map(|flag| is_implied(&known.function, flag).then_some(flag));
    known.function.extend(implied.into_iter().flatten());
    Some(known)
}

/// Whether the other attributes of a function make one true.
pub(crate) fn is_implied(attributes: &Attributes, flag: Flag) -> bool {
    match flag {
        Flag::NoFree => !attributes.memory().anywhere().contains(ModRef::WRITE),
        Flag::NoSync => attributes.memory() == MemoryEffects::NONE && !attributes.has(Flag::Convergent),
        Flag::MustProgress => attributes.has(Flag::WillReturn),
        _ => false,
    }
}

/// LLVM ignores what is declared of an intrinsic, so the common ones are described here.
fn of_intrinsic(
    intrinsic: Intrinsic,
    call: &Call,
    declared: Option<&Interface>,
    is_volatile: bool,
) -> Option<Interface> {
    use Special::*;
    let tame = |access: ModRef, rights: &[Flag], captures: Captures| {
        let mut known = Interface::plain(call.site.ty, call.arguments());
        known.function.extend([Flag::NoUnwind, Flag::WillReturn, Flag::NoFree, Flag::NoSync, Flag::NoCallback]);
        known.function.set(Attribute::Memory(MemoryEffects::NONE.with(Location::Argument, access)));
        known.parameters.iter_mut().for_each(|it| it.set(Attribute::Captures(captures)));
        known.parameters.iter_mut().zip(rights).for_each(|(it, &right)| it.set(right));
        Some(call.site.and(&known))
    };
    let pure = || tame(ModRef::empty(), &[], Captures::ALL);
    let special = match intrinsic {
        Intrinsic::Int(_) | Intrinsic::Float(_) | Intrinsic::Reduce(_) | Intrinsic::X86(_) => return pure(),
        Intrinsic::Other => return Some(call.site.and(declared?)),
        Intrinsic::Pinned => return None,
        Intrinsic::Special(special) => special,
    };
    match special {
        Expect
        | ExpectWithProbability
        | VectorReverse
        | VectorExtract
        | VectorInsert
        | StepVector
        | CountZeroLanes
        | UShlSat
        | SShlSat
        | IsConstant
        | ObjectSize
        | DoNothing => pure(),
        Assume | DeclareScope => tame(ModRef::empty(), &[], Captures::NONE),
        PointerMask | ThreadLocalAddress => {
            tame(ModRef::empty(), &[], Captures { returned: Captured::all(), ..Captures::NONE })
        }
        LifetimeStart | LifetimeEnd => tame(ModRef::all(), &[], Captures::NONE),
        MemCopy | MemCopyInline | MemMove | MemSet | MemSetInline if is_volatile => {
            let mut known = tame(ModRef::all(), &[], Captures { other: Captured::ADDRESS, ..Captures::NONE })?;
            let memory = known.function.memory().with(Location::Inaccessible, ModRef::all());
            known.function = [Flag::NoUnwind, Flag::NoFree, Flag::NoCallback].into_iter().collect();
            known.function.set(Attribute::Memory(memory));
            Some(known)
        }
        MemCopy | MemCopyInline | MemMove => tame(ModRef::all(), &[Flag::WriteOnly, Flag::ReadOnly], Captures::NONE),
        MemSet | MemSetInline => tame(ModRef::WRITE, &[], Captures::NONE),
        MaskedLoad | MaskedStore | MaskedGather | MaskedScatter | Trap | UbsanTrap | DebugTrap | SideEffect
        | PseudoProbe | FakeUse | Prefetch => Some(call.site.and(declared?)),
        LocalEscape | Deoptimize | Guard => None,
    }
}
