//! Decides which calls may be inlined. Anything that is not explicitly allowed here is refused.

use thimble_ir::{
    Companion, Function, FunctionTraits, Inst, Marker, Module, Property, Role, Setting, Shape, Type, Value,
};
use thimble_semantics::{
    Attribute, Attributes, CallForm, Flag, Interface, Intrinsic, MemoryEffects, Parameterized, Special, Tail, Typed,
};

use super::Expansion;

/// The function traits that a callee may have, provided that its caller has them too.
const PLAIN: FunctionTraits = FunctionTraits::OPTSIZE
    .union(FunctionTraits::MINSIZE)
    .union(FunctionTraits::NULL_IS_VALID)
    .union(FunctionTraits::SANITIZED);

impl<'m> Expansion<'m> {
    /// The function that a call is certain to execute, if its body keeps its meaning when inlined there.
    pub(super) fn callee(&self, call: Value) -> Option<&'m Function> {
        let (site, name) = (self.function.call(call)?, self.function.callee_name(call)?);
        let (header, callee) = (self.module.global(name)?, self.module.function(name)?);
        let (own, theirs) = (self.function.signature(), callee.signature());
        // String attributes may be promises, such as `"no-nans-fp-math"`, so caller and callee must have the same ones.
        let is_quoted = |it: &Attribute| matches!(it, Attribute::Quoted(..));
        let is_shared = |it: Attribute| is_dispensable(&it) || own.interface.function.iter().any(|own| own == it);
        let values = || [&site.site, &*theirs.interface].into_iter().flat_map(Interface::values);
        let copies = |it: &Interface| Vec::from_iter(it.parameters.iter().map(|it| it.type_of(Typed::ByValue)));
        let is_plain = !header.linkage.is_interposable()
            && (header.linkage.is_local() || header.has(Marker::DsoLocal) || !has_interposition(self.module))
            && header.properties.iter().all(|property| self.can_inherit(property))
            && matches!(site.form, CallForm::Invoke | CallForm::Call(None | Some(Tail::May | Tail::Never)))
            && site.bundles.is_empty()
            && (site.site.ty, &site.site.convention) == (theirs.interface.ty, &theirs.interface.convention)
            && matches!(callee.types().shape(site.site.ty), Some(Shape::Function { variadic: false, .. }))
            && copies(&site.site) == copies(&theirs.interface)
            && PLAIN.contains(theirs.traits)
            && own.environment == theirs.environment
            && site.site.function.iter().chain(theirs.interface.function.iter()).all(is_shared)
            && own.interface.function.iter().filter(is_quoted).eq(theirs.interface.function.iter().filter(is_quoted))
            && values().flat_map(Attributes::iter).all(|attribute| is_of_plain_value(&attribute))
            && !callee.blocks().iter().any(|&block| callee.is_address_taken(block))
            && callee.all_instructions().all(|value| can_move(callee, value, site.form));
        is_plain.then_some(callee)
    }

    fn can_inherit(&self, property: &Property) -> bool {
        match property {
            Property::Marker(_) | Property::Setting(Setting::Comdat | Setting::Section, _) => true,
            Property::Companion(Companion::Personality, _) => {
                self.header.properties.iter().find(|own| is_personality(own)).is_none_or(|own| own == property)
            }
            Property::Setting(..) | Property::Companion(..) | Property::Attribute(_) => false,
        }
    }
}

/// Whether an instruction keeps its meaning when it is inlined at a call of this form.
fn can_move(callee: &Function, value: Value, form: CallForm) -> bool {
    let Some(inst) = callee[value].inst() else { return true };
    match inst {
        Inst::Alloca(alloca) => {
            let is_static = callee[value].operands.iter().all(|&count| callee.as_integer(count).is_some());
            is_static
                && callee.block_of(value) == Some(callee.entry())
                && callee[value].ty == Type::POINTER
                && !alloca.holds_arguments
        }
        Inst::Call(call) => {
            let is_free = match call.intrinsic {
                None | Some(Intrinsic::Int(_) | Intrinsic::Float(_) | Intrinsic::Reduce(_) | Intrinsic::X86(_)) => true,
                Some(Intrinsic::Special(it)) => {
                    ![Special::LocalEscape, Special::Deoptimize, Special::Guard].contains(&it)
                }
                // This excludes the intrinsics that inspect the stack frame, such as `llvm.returnaddress`.
                Some(Intrinsic::Other) => call.has(Flag::Speculatable) && call.memory() == MemoryEffects::NONE,
                Some(Intrinsic::Pinned) => false,
            };
            let has_plain_bundles =
                call.bundles.is_empty() || call.intrinsic == Some(Intrinsic::Special(Special::Assume));
            is_free
                && has_plain_bundles
                && matches!(call.form, CallForm::Invoke | CallForm::Call(None | Some(Tail::May | Tail::Never)))
                && !call.forbids(Flag::ReturnsTwice)
                && !call.forbids(Flag::NoDuplicate)
        }
        Inst::LandingPad { .. } | Inst::Resume => form != CallForm::Invoke,
        Inst::IndirectBranch(_) | Inst::Funclet { .. } => false,
        Inst::Int(_)
        | Inst::FloatSelect(_)
        | Inst::Float(..)
        | Inst::FloatCompare(..)
        | Inst::Cast(_)
        | Inst::Gep(_)
        | Inst::ExtractValue(_)
        | Inst::InsertValue(_)
        | Inst::ExtractElement
        | Inst::InsertElement
        | Inst::ShuffleVector
        | Inst::Load(_)
        | Inst::Store(_)
        | Inst::Update(..)
        | Inst::CompareExchange { .. }
        | Inst::Fence(_)
        | Inst::VariableArgument
        | Inst::WideSwitch(_) => true,
    }
}

/// Whether a function with this attribute may be inlined into one without it.
fn is_dispensable(attribute: &Attribute) -> bool {
    match attribute.role() {
        Role::Poison | Role::Undefined | Role::Hint => true,
        Role::Directive => {
            matches!(attribute, Attribute::Flag(Flag::AlwaysInline | Flag::OptSize | Flag::MinSize | Flag::NonLazyBind))
                || matches!(attribute, Attribute::Parameterized(Parameterized::UnwindTable, _))
        }
        Role::Abi | Role::Unknown => false,
    }
}

/// Whether an argument or result with this attribute is passed unchanged, or as a `byval` copy.
fn is_of_plain_value(attribute: &Attribute) -> bool {
    match attribute.role() {
        Role::Poison | Role::Undefined | Role::Hint => true,
        Role::Abi => {
            matches!(attribute, Attribute::Flag(Flag::ZeroExtend | Flag::SignExtend | Flag::InRegister))
                || matches!(attribute, Attribute::Typed(Typed::ByValue | Typed::StructReturn, _))
        }
        Role::Directive | Role::Unknown => false,
    }
}

pub fn is_personality(property: &Property) -> bool {
    matches!(property, Property::Companion(Companion::Personality, _))
}

/// Whether the loader may replace a function that is not `dso_local`.
fn has_interposition(module: &Module) -> bool {
    let is_it = |flag| {
        module
            .resolved(flag)
            .is_none_or(|it| it.elements().iter().any(|it| it.as_text() == Some("SemanticInterposition")))
    };
    let lists: Vec<_> =
        module.named_metadata().filter(|(name, _)| &***name == "llvm.module.flags").map(|it| it.1).collect();
    lists.iter().any(|list| list.as_ref().is_none_or(|list| list.elements().iter().any(is_it)))
}
