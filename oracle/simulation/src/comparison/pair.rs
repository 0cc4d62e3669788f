//! Two functions with one interface, and the questions that a proof asks about their instructions.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Place, Side};
use thimble_ir::{
    Attachment, Block, Companion, Constant, Expression, Form, Function, Global, GlobalKind, Linkage, Metadata,
    MetadataKind, Module, Property, Role, Type, Types, Value,
};
use thimble_semantics::{Attribute, Attributes, Call, CallForm, Flag, Inst, Intrinsic, MemoryEffects, Tail};

use super::canonical::{Canonical, Modules};
use super::globals::{is_exact, is_final};
use super::metadata::{Matcher, descendants};

/// The personalities of C, C++ and Rust, which catch no asynchronous exception.
const SYNCHRONOUS_PERSONALITIES: [&str; 3] = ["__gcc_personality_v0", "__gxx_personality_v0", "rust_eh_personality"];

/// Whether an attribute of an argument says no more than what its value is like, which a proof can show.
pub(crate) fn is_of_value(attribute: &Attribute) -> bool {
    matches!(
        attribute,
        Attribute::Flag(Flag::NonNull | Flag::NoUndef)
            | Attribute::Range { .. }
            | Attribute::Align(_)
            | Attribute::Dereferenceable(_)
    )
}

fn needs_defined_result(call: &Call) -> bool {
    call.interfaces().any(|it| it.result.forbids_poison())
}

/// Whether a call's result must be well defined, although the call's own flags, attributes or metadata may poison it.
pub(super) fn may_trap_on_own_poison(function: &Function, value: Value) -> bool {
    function.call(value).is_some_and(needs_defined_result) && function.may_poison_result(value)
}

/// Whether a call with attributes, flags or metadata has a constant expression on a global as its callee. LLVM may fold
/// that to a direct call as it reads the module, and a direct call combines its attributes with the callee's.
pub(super) fn may_fold_to_direct(function: &Function, value: Value) -> bool {
    let Some(Constant::Other(callee)) = function.callee(value).and_then(|it| function.as_constant(it)) else {
        return false;
    };
    let mut names_a_global = false;
    callee.expression().for_each_global(&mut |_| names_a_global = true);
    let has_attributes = |call: &Call| !call.site.values().all(Attributes::is_empty);
    names_a_global && (function.may_poison_result(value) || function.call(value).is_none_or(has_attributes))
}

/// An original function and an optimizer's result, from [`super::Comparison::likeness`].
#[derive(Clone)]
pub struct Pair<'m> {
    modules: &'m Modules<'m>,
    functions: [&'m Function; 2],
    matcher: RefCell<Matcher>,
    canonicals: RefCell<FxHashMap<(Side, Value), Rc<Canonical>>>,
    constants: RefCell<FxHashMap<Arc<str>, Option<Rc<Expression>>>>,
}

impl<'m> Pair<'m> {
    pub(super) fn new(modules: &'m Modules<'m>, functions: [&'m Function; 2], matcher: Matcher) -> Self {
        let (canonicals, constants) = Default::default();
        Self { modules, functions, matcher: RefCell::new(matcher), canonicals, constants }
    }

    /// The original, then the result.
    pub fn functions(&self) -> [&'m Function; 2] {
        self.functions
    }

    /// The table of the types in a [`Canonical`].
    pub(crate) fn types(&self) -> &'m Types {
        &self.modules.types
    }

    /// Whether the original's attributes make an infinite loop without side effects undefined behaviour.
    pub(crate) fn must_end(&self) -> bool {
        let attributes = &self.functions[0].signature().interface.function;
        attributes.has(Flag::MustProgress) || attributes.has(Flag::WillReturn)
    }

    /// An opaque instruction, a [`Constant::Other`] or a phi with flags.
    pub(crate) fn canonical(&self, side: Side, value: Value) -> Rc<Canonical> {
        let make = || Rc::new(self.modules.canonical(side, self.functions[side as usize], value));
        self.canonicals.borrow_mut().entry((side, value)).or_insert_with(make).clone()
    }

    /// Whether an opaque instruction's [`Self::canonical`] form describes it fully, because its metadata is only hints.
    pub(crate) fn is_told_in_full(&self, side: Side, value: Value) -> bool {
        self.functions[side as usize][value].has_only_hints()
    }

    /// Whether the result's opaque instruction behaves like the original's, assuming that its operands refine the
    /// original's and satisfy the attributes that [`is_of_value`] accepts. Metadata operands are compared here.
    pub(crate) fn matches(&self, [old, new]: Place, may_gain_tail: impl Fn() -> bool) -> bool {
        let [before, after] = self.functions;
        let Some((given, kept)) = before[old].opaque().zip(after[new].opaque()) else { return false };
        let [from_old, from_new] = Side::BOTH.map(|side| self.modules.import(side));
        let mut types = given.operand_types().iter().zip(kept.operand_types());
        let (mut given_inst, inst) = (given.inst().map_types(&from_old), kept.inst().map_types(&from_new));
        if let (Inst::Call(given), Inst::Call(kept)) = (&mut given_inst, &inst) {
            self.respell(given, kept, may_gain_tail);
        }
        given_inst.opcode() == inst.opcode()
            && given.operand_types().len() == kept.operand_types().len()
            && self.are_same_type([before[old].ty, after[new].ty])
            && types.all(|(&old, &new)| self.are_same_type([old, new]))
            && inst.refines(&given_inst, is_of_value)
            && self.keeps_metadata([old, new])
            && !self.traps_on_own_poison([old, new])
            && !self.traps_on_callees_poison([old, new])
    }

    /// Whether a call gains `noundef` on its result although the call itself may make that poison. A callee's proof of
    /// `noundef` covers what it returns, but not the flags, attributes and metadata of each call.
    fn traps_on_own_poison(&self, [old, new]: Place) -> bool {
        let [before, after] = self.functions;
        may_trap_on_own_poison(after, new) && !before.call(old).is_some_and(needs_defined_result)
    }

    /// Whether an indirect call becomes direct, so that its `noundef` also forbids the poison that the callee makes of
    /// an argument.
    fn traps_on_callees_poison(&self, [old, new]: Place) -> bool {
        let [before, after] = self.functions;
        let traps =
            |(own, callee): (&Attributes, &Attributes)| own.has_role(Role::Undefined) && callee.may_make_poison();
        let has_trap =
            |call: &Call| call.callee.iter().any(|it| call.site.parameters.iter().zip(&it.parameters).any(traps));
        before.call(old).is_some_and(|call| call.callee.is_none()) && after.call(new).is_some_and(has_trap)
    }

    /// Makes a call of the original more like the result's, in ways that do not change what it does.
    fn respell(&self, given: &mut Call, kept: &Call, may_gain_tail: impl Fn() -> bool) {
        // Unwinding out of a `nounwind` function is undefined behaviour, so its calls may be treated as `nounwind`.
        let is_last_to_unwind = self.functions[0].signature().interface.function.has(Flag::NoUnwind);
        if is_last_to_unwind && matches!(given.form, CallForm::Call(_)) && kept.site.function.has(Flag::NoUnwind) {
            given.site.function.set(Flag::NoUnwind);
        }
        let is_same = match (given.form, kept.form) {
            (CallForm::Call(None), CallForm::Call(Some(Tail::May))) => may_gain_tail(),
            (CallForm::Invoke, CallForm::Call(None)) => {
                given.has(Flag::NoUnwind) && given.bundles.is_empty() && self.catches_only_what_is_thrown()
            }
            _ => false,
        };
        if is_same {
            given.form = kept.form;
        }
    }

    /// Whether the personality is synchronous. Under SEH, a trap in a `nounwind` callee still takes the unwind edge.
    fn catches_only_what_is_thrown(&self) -> bool {
        let is_synchronous = |property: &Property| {
            matches!(property, Property::Companion(Companion::Personality, Expression { form: Form::Global(name), .. })
                if SYNCHRONOUS_PERSONALITIES.contains(&&**name))
        };
        let header = self.modules[Side::Before].global(&self.functions[0].signature().name);
        header.is_some_and(|header| header.properties.iter().any(is_synchronous))
    }

    fn keeps_metadata(&self, [old, new]: Place) -> bool {
        let ([before, after], mut matcher) = (self.functions, self.matcher.borrow_mut());
        let (given, kept) = (&before[old].attachments, &after[new].attachments);
        let counts = |attachment: &Attachment| match attachment.kind.role() {
            Role::Hint => false,
            Role::Poison | Role::Undefined => kept.iter().any(|it| it.kind == attachment.kind),
            Role::Abi | Role::Directive | Role::Unknown => true,
        };
        matcher.difference(self.modules, [given, kept], counts).is_none()
            && before[old].operands.iter().zip(&after[new].operands).all(|(&old, &new)| {
                let constants = || before.expression(old).zip(after.expression(new));
                before[old].ty != Type::METADATA
                    || constants().is_some_and(|(old, new)| matcher.are_same_constant(self.modules, [&old, &new]))
            })
    }

    /// Whether an access of the original has each promise of some kinds that one of the result has.
    pub(crate) fn promises_as_much(&self, [old, new]: Place, kinds: &[MetadataKind]) -> bool {
        let [before, after] = self.functions;
        kinds.iter().all(|&kind| match (before[old].attachments.get(kind), after[new].attachments.get(kind)) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(given), Some(kept)) => {
                self.matcher.borrow_mut().are_equal(self.modules, [given, kept], kind.role())
                    || kind == MetadataKind::Tbaa && self.is_more_generic_tag([old, new], [given, kept]).is_some()
            }
        })
    }

    /// Whether the result's `!tbaa` names just the scalar type that the original's does, or one of its parents.
    fn is_more_generic_tag(&self, [old, new]: Place, [given, kept]: [&Metadata; 2]) -> Option<()> {
        let depth = self.functions[0].access_tag(old).zip(self.functions[1].access_tag(new))?.0.steps.len();
        let kept = self.modules[Side::After].resolved(kept)?;
        let [base, scalar, offset] = kept.elements() else { return None };
        (base == scalar && offset.as_integer() == Some(0)).then_some(())?;
        // The second element of a tag is its scalar type, and that of a scalar type is its parent.
        let second = |node: &Metadata| self.modules[Side::Before].resolved(node)?.elements().get(1).cloned();
        let is_same = |ty: &Metadata| self.matcher.borrow_mut().are_equal(self.modules, [ty, scalar], Role::Undefined);
        std::iter::successors(second(given), second).take(depth).find(is_same).map(drop)
    }

    /// The variable or function of this name, as the original has it or else as the result does.
    pub(crate) fn global(&self, name: &str) -> Option<(&'m Module, &'m Global)> {
        let modules = self.modules;
        Side::BOTH.into_iter().find_map(|side| Some((&modules[side], modules[side].global(name)?)))
    }

    pub(crate) fn triple(&self) -> Option<&'m str> {
        self.modules[Side::Before].triple().filter(|triple| !triple.is_empty())
    }

    pub(crate) fn has_global(&self, side: Side, name: &str) -> bool {
        self.modules[side].global(name).is_some()
    }

    /// Whether neither module defines a global, or allows it to be missing.
    pub(crate) fn is_only_declared(&self, name: &str) -> bool {
        let is_imported = |global: &Global| !global.is_defined && global.linkage == Linkage::External;
        Side::BOTH.into_iter().all(|side| self.modules[side].global(name).is_none_or(is_imported))
    }

    /// The size of a variable, if the linker can neither replace it nor add to it.
    pub(crate) fn final_size(&self, name: &str) -> Option<u64> {
        let (module, global) = self.global(name)?;
        let is_fixed = matches!(global.kind, GlobalKind::Variable | GlobalKind::Constant)
            && is_exact(self.modules, global)
            && module.types().is_size_known(global.ty);
        module.types().stride(global.ty).filter(|_| is_fixed)
    }

    /// What a constant variable holds, in its canonical form, if no other definition can take its place.
    pub(crate) fn constant_contents(&self, name: &Arc<str>) -> Option<Rc<Expression>> {
        let read = || {
            let side = Side::BOTH.into_iter().find(|&side| self.has_global(side, name))?;
            let (module, global) = self.global(name)?;
            let is_fixed = global.kind == GlobalKind::Constant && is_final(self.modules, global);
            let contents = module.initializer(global).filter(|_| is_fixed && global.linkage != Linkage::Appending)?;
            Some(Rc::new(self.modules.constant(side, &contents)))
        };
        self.constants.borrow_mut().entry(name.clone()).or_insert_with(read).clone()
    }

    /// The type of a value, in the table of [`Self::types`].
    pub(crate) fn type_of(&self, side: Side, value: Value) -> Type {
        self.modules.import(side)(self.functions[side as usize][value].ty)
    }

    /// Whether an instruction of the result is safe to speculate, without relying on attributes that only the result
    /// has.
    pub(crate) fn can_run_alone(&self, new: Value) -> bool {
        let after = self.functions[1];
        let is_harmless = |call: &thimble_semantics::Call| match call.intrinsic {
            Some(Intrinsic::Pinned) => false,
            intrinsic => intrinsic.is_some_and(Intrinsic::only_computes) || self.calls_harmless_function(new),
        };
        after[new].is_speculatable() && after.call(new).is_none_or(is_harmless)
    }

    /// Whether the original declares the callee speculatable. A callee with a body must not be, or call, the function
    /// being checked, because the attribute would then justify itself.
    fn calls_harmless_function(&self, call: Value) -> bool {
        let after = self.functions[1];
        let Some(Constant::Global { name, .. }) = after.callee(call).and_then(|callee| after.as_constant(callee))
        else {
            return false;
        };
        // The original's parameter attributes must be unchanged, so that the call's summary has accounted for them.
        let [old, new] = Side::BOTH.map(|side| {
            let global = self.modules[side].global(name).filter(|global| global.has_object())?;
            Some(global.interface.as_ref()?.map_types(&self.modules.import(side)))
        });
        old == new
            && old.is_some_and(|it| it.function.has(Flag::Speculatable) && it.function.memory() == MemoryEffects::NONE)
            && is_leaf(&self.modules[Side::After], name)
            && *name != after.signature().name
    }

    /// Whether what the result's callee promises holds of whichever body is linked. Another copy of a `linkonce_odr`
    /// function refines the source too, but need not refine this one.
    pub(crate) fn has_exact_callee(&self, call: Value) -> bool {
        let callee = self.functions[1].callee_name(call).and_then(|name| self.modules[Side::After].global(name));
        callee.is_some_and(|it| it.is_defined && (it.linkage.is_local() || it.linkage == Linkage::External))
    }

    /// Whether a type of the original is this one of the result.
    pub(crate) fn are_same_type(&self, [old, new]: [Type; 2]) -> bool {
        self.modules.import(Side::Before)(old) == self.modules.import(Side::After)(new)
    }

    /// The number that both modules give the address of a block, if one is taken.
    pub(crate) fn address_number(&self, side: Side, block: Block) -> Option<usize> {
        let function = self.functions[side as usize];
        self.modules.label_number(side, &function.signature().name, function.address_label(block)?)
    }

    /// Whether the `!llvm.loop` of a block names a property at any depth, as for the loops that a pass will make of it.
    pub(crate) fn mentions_loop_property(&self, side: Side, block: Block, name: &str) -> bool {
        let is_named = |part: Option<Metadata>| part.map_or(side == Side::After, |part| part.as_text() == Some(name));
        let mark = self.functions[side as usize].loop_mark(block);
        mark.is_some_and(|mark| descendants(&self.modules[side], mark).any(is_named))
    }

    /// Whether an instruction may promise that the memory it accesses does not change.
    pub(crate) fn promises_invariance(&self, side: Side, instruction: Value) -> bool {
        use thimble_ir::MetadataKind::{InvariantGroup, InvariantLoad, Tbaa};
        let (function, module) = (self.functions[side as usize], &self.modules[side]);
        let attachments = &function[instruction].attachments;
        // The fourth element of an access tag says that the memory is constant.
        let is_mutable = |tag: &Metadata| {
            let has_no_flag = |tag: Metadata| tag.elements().iter().skip(3).all(|it| it.as_integer() == Some(0));
            function.access_tag(instruction).is_some() && module.resolved(tag).is_some_and(has_no_flag)
        };
        [InvariantLoad, InvariantGroup].into_iter().any(|kind| attachments.get(kind).is_some())
            || !attachments.get(Tbaa).is_none_or(is_mutable)
    }

    /// Whether the `!llvm.loop` of a latch has a property, such as `llvm.loop.mustprogress`. If the metadata is
    /// unclear, the answer is conservative: yes for the result, and no for the original.
    pub(crate) fn has_loop_property(&self, side: Side, latch: Block, name: &str) -> bool {
        let Some(mark) = self.functions[side as usize].loop_mark(latch) else { return false };
        let (module, in_doubt) = (&self.modules[side], side == Side::After);
        let Some(node) = module.resolved(mark) else { return in_doubt };
        let is_named = |property: Metadata| match property.elements() {
            [key, ..] if key.as_text() != Some(name) => false,
            [_, value, ..] => value.as_integer().map_or(in_doubt, |value| value != 0),
            elements => !elements.is_empty(),
        };
        // A long node that is named many times is read once.
        let mut properties: Vec<_> = node.elements().iter().filter(|&element| element != mark).collect();
        properties.sort_unstable();
        properties.dedup();
        // LLVM ignores a node that does not start with itself.
        (in_doubt || node.elements().first() == Some(mark))
            && properties.into_iter().any(|property| module.resolved(property).map_or(in_doubt, is_named))
    }
}

/// Whether a function is only declared, or calls nothing but intrinsics.
fn is_leaf(module: &Module, name: &str) -> bool {
    let calls_no_function = |function: &Function| {
        function.all_instructions().filter_map(|value| function.call(value)).all(|call| call.intrinsic.is_some())
    };
    module.global(name).is_some_and(|global| !global.is_defined) || module.function(name).is_some_and(calls_no_function)
}
