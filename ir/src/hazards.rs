//! LLVM's legality rules: what a rewrite must not do, and what may be inferred. Passes and the oracle both follow them.

use smallvec::SmallVec;
use thimble_semantics::{Attributes, Call, CallForm, Flag, GepFlags, Inst, Model, Role, Summary};

use crate::{Block, Edge, Function, FunctionTraits, Node, Opaque, Traits, Type, Value};

impl Function {
    /// Whether a block may be copied. The copy has no address, so an `indirectbr` must not be redirected to it.
    pub fn can_copy(&self, block: Block) -> bool {
        let can_copy = |node: &Node| {
            // An `indirectbr` is allowed, because its copy always becomes a direct jump.
            let is_indirect = matches!(node.inst(), Some(Inst::IndirectBranch(_)));
            let forbidden = node.traits().intersects(Traits::NO_COPY | Traits::PAD | Traits::FIXED_EDGES);
            (is_indirect || !forbidden) && !matches!(node.ty, Type::Token(_))
        };
        block != self.entry() && self.instructions(block).iter().all(|&value| can_copy(&self[value]))
    }

    /// Whether an edge may be redirected to another block.
    pub fn can_redirect(&self, edge: Edge) -> bool {
        !self.has_fixed_edges(self.source(edge)) && !self.is_pad(self.target(edge))
    }

    /// Whether a block's terminator forbids redirecting any of its edges.
    #[inline]
    pub fn has_fixed_edges(&self, block: Block) -> bool {
        self[self.terminator(block)].traits().contains(Traits::FIXED_EDGES)
    }

    /// Whether only unwind edges may reach a block.
    pub fn is_pad(&self, block: Block) -> bool {
        let mut nodes = self.instructions(block).iter().map(|&value| &self[value]);
        nodes.find(|node| !node.is_phi() && !node.is_debug()).is_some_and(|node| node.traits().contains(Traits::PAD))
    }

    /// Whether an instruction may be made to read another value in place of `operand`.
    pub fn can_replace_operand(&self, user: Value, operand: Value) -> bool {
        !self[user].traits().contains(Traits::FIXED_OPERANDS)
            && !self[operand].traits().contains(Traits::BEFORE_RETURN)
            && !matches!(self[operand].ty, Type::Token(_))
            && (self.callee(user) != Some(operand) || !self.must_stay_indirect(user))
    }

    /// Whether a call's own flags, attributes or metadata may make poison of what its callee returns. A `noundef` of a
    /// direct callee then turns that poison into undefined behaviour.
    pub fn may_poison_result(&self, value: Value) -> bool {
        self.call(value).is_some_and(|call| {
            !call.fast_math.is_empty() || call.site.result.has_role(Role::Poison) || !self[value].has_only_hints()
        })
    }

    /// Whether a call might gain undefined behaviour if its callee became a function's name. A direct call combines
    /// its attributes with the callee's, so the `noundef` of one forbids the poison that the other makes.
    fn must_stay_indirect(&self, value: Value) -> bool {
        let Some(Call { site, .. }) = self.call(value) else { return false };
        let may_meet_poison = self.signature().traits.contains(FunctionTraits::NAMES_POISONING_CALLEE)
            && site.parameters.iter().any(|it| it.has_role(Role::Undefined));
        let may_meet_noundef = self[value].ty != Type::Void && !site.result.forbids_poison();
        may_meet_poison || may_meet_noundef && self.may_poison_result(value)
    }

    /// Whether an instruction may be executed speculatively. That drops its debug location, and the only calls that can
    /// do without one are calls of intrinsics.
    pub fn can_speculate(&self, value: Value) -> bool {
        self[value].is_speculatable()
            && !self.signature().traits.contains(FunctionTraits::NO_SPECULATION)
            && self.call(value).is_none_or(|call| call.intrinsic.is_some())
    }

    /// Whether this instruction and an identical one on the other side of a branch may be merged and hoisted above it.
    /// Most calls may not, because they can be `nomerge`.
    pub fn can_hoist(&self, value: Value) -> bool {
        let node = &self[value];
        !node.is_phi()
            && !node.traits().intersects(Traits::TERMINATOR | Traits::PAD | Traits::NO_COPY)
            && !matches!(node.ty, Type::Token(_))
            && (self.call(value).is_none() || self.can_speculate(value))
    }

    /// Whether a load that is defined after this instruction is also defined before it. A call that writes memory may
    /// be what makes the load's object large enough, as a further `mmap` does.
    pub fn lets_loads_pass(&self, value: Value) -> bool {
        let traits = self[value].traits();
        !traits.contains(Traits::EFFECT) && (!traits.contains(Traits::WRITES) || self.access(value).is_some())
    }

    /// The base of an `inbounds` address that, unless it is poison, is null exactly when the base is.
    #[inline]
    pub fn inbounds_base(&self, address: Value) -> Option<Value> {
        let node = &self[address];
        let inbounds = matches!(node.inst()?, Inst::Gep(gep) if gep.flags.contains(GepFlags::INBOUNDS));
        let null_is_special =
            node.ty == Type::POINTER && !self.signature().traits.contains(FunctionTraits::NULL_IS_VALID);
        (inbounds && null_is_special).then(|| node.operands[0])
    }

    /// The operands that are neither zero nor poison once this instruction has run: the address of an access, the
    /// condition of an assumption, and the arguments that are `nonnull` and `noundef`.
    pub fn non_zero_operands(&self, instruction: Value) -> SmallVec<[Value; 2]> {
        let node = &self[instruction];
        let numbers = node.opaque().map_or(&[][..], Opaque::non_zero_operands);
        numbers.iter().map(|&number| node.operands[number as usize]).collect()
    }
}

/// The numbers of the [`Function::non_zero_operands`] of an instruction whose operands have these types.
pub(crate) fn non_zero_operands(inst: &Inst, summary: &Summary, operands: &[Type]) -> SmallVec<[u32; 4]> {
    let is_non_zero = |&number: &usize| match (&summary.model, inst) {
        (Model::Access(_), _) => summary.traits.contains(Traits::NEEDS_NON_NULL) && number + 1 == operands.len(),
        (Model::Assume, _) => number == 0,
        (Model::None, Inst::Call(call)) if matches!(call.form, CallForm::Call(_)) => {
            number < call.arguments()
                && operands[number] == Type::POINTER
                && call.argument_is(number, |it| it.has(Flag::NonNull))
                && call.argument_is(number, Attributes::is_well_defined)
        }
        _ => false,
    };
    (0..operands.len()).filter(is_non_zero).map(|number| number as u32).collect()
}
