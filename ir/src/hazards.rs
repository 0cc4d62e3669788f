//! LLVM's fine print: what a rewrite must not do, and what may be inferred. Passes and the oracle both hold to it.

use smallvec::{SmallVec, smallvec};

use crate::{Block, Edge, Function, FunctionTraits, Kind, Node, Traits, Type, Value, ValueAttributes, ValueFlags};

impl Function {
    /// Whether a block may be copied. Its copy has no address, so an `indirectbr` may not be led to it.
    pub fn can_copy(&self, block: Block) -> bool {
        let can_copy = |node: &Node| {
            // An `indirectbr` is copied only to become a jump.
            let is_indirect = node.opaque().is_some_and(|opaque| opaque.kind == Kind::IndirectBranch);
            let forbidden = node.traits().intersects(Traits::NO_COPY | Traits::PAD | Traits::FIXED_EDGES);
            (is_indirect || !forbidden) && !matches!(node.ty, Type::Token(_))
        };
        block != self.entry() && self.instructions(block).iter().all(|&value| can_copy(&self[value]))
    }

    /// Whether an edge may be led to another block.
    pub fn can_redirect(&self, edge: Edge) -> bool {
        !self[self.terminator(self.source(edge))].traits().contains(Traits::FIXED_EDGES)
            && !self.is_pad(self.target(edge))
    }

    /// Whether only unwind edges may reach a block.
    pub fn is_pad(&self, block: Block) -> bool {
        let body = &self.instructions(block)[self.phis(block).len()..];
        body.iter()
            .find(|&&value| !self[value].is_debug())
            .is_some_and(|&value| self[value].traits().contains(Traits::PAD))
    }

    /// Whether an instruction may be made to read another value in place of `operand`.
    pub fn can_replace_operand(&self, user: Value, operand: Value) -> bool {
        !self[user].traits().contains(Traits::FIXED_OPERANDS)
            && !self[operand].traits().contains(Traits::BEFORE_RETURN)
            && !matches!(self[operand].ty, Type::Token(_))
    }

    /// Whether an instruction may run where it did not. It loses its line then, which only an intrinsic's call can spare.
    pub fn can_speculate(&self, value: Value) -> bool {
        let is_intrinsic = || self.callee_name(value).is_some_and(|name| name.starts_with("llvm."));
        self[value].traits().contains(Traits::SPECULATABLE)
            && !self.signature().traits.contains(FunctionTraits::NO_SPECULATION)
            && (self.call(value).is_none() || is_intrinsic())
    }

    /// Whether one instruction above a branch may stand for this one and its like on the other side. Most calls may
    /// not: they can be `nomerge`.
    pub fn can_hoist(&self, value: Value) -> bool {
        let node = &self[value];
        !node.is_phi()
            && !node.traits().intersects(Traits::TERMINATOR | Traits::PAD | Traits::NO_COPY)
            && !matches!(node.ty, Type::Token(_))
            && (self.call(value).is_none() || self.can_speculate(value))
    }

    /// Whether a load that is defined after an instruction is defined before it too. A call that writes may be what
    /// makes the load's object large enough, as a further `mmap` does.
    pub fn lets_loads_pass(&self, value: Value) -> bool {
        let traits = self[value].traits();
        !traits.contains(Traits::EFFECT) && (!traits.contains(Traits::WRITES) || self.access(value).is_some())
    }

    /// The base of an `inbounds` address that, unless it is poison, is null exactly when the base is.
    #[inline]
    pub fn inbounds_base(&self, address: Value) -> Option<Value> {
        let node = &self[address];
        let inbounds = matches!(node.opaque()?.kind, Kind::ElementAddress { inbounds: true, .. });
        let null_is_special =
            node.ty == Type::POINTER && !self.signature().traits.contains(FunctionTraits::NULL_IS_VALID);
        (inbounds && null_is_special).then(|| node.operands[0])
    }

    /// The operands that are neither zero nor poison once this instruction has run: the address of an access, the
    /// condition of an assumption, and the arguments that are `nonnull` and `noundef`.
    #[inline(always)]
    pub fn non_zero_operands(&self, instruction: Value) -> SmallVec<[Value; 2]> {
        let node = &self[instruction];
        let Some(opaque) = node.opaque() else { return SmallVec::new() };
        let needs_non_null = opaque.traits.contains(Traits::NEEDS_NON_NULL);
        match opaque.kind {
            Kind::Load if needs_non_null => smallvec![node.operands[0]],
            Kind::Store if needs_non_null => smallvec![node.operands[1]],
            Kind::Assume => smallvec![node.operands[0]],
            Kind::Call { .. } => {
                let attributes = self.call(instruction).into_iter().flat_map(|call| &call.arguments);
                let is_demanded = |(argument, attributes): &(&Value, &ValueAttributes)| {
                    self[**argument].ty == Type::POINTER
                        && attributes.flags.contains(ValueFlags::NON_NULL | ValueFlags::NO_UNDEF)
                };
                node.operands.iter().zip(attributes).filter(is_demanded).map(|(&argument, _)| argument).collect()
            }
            _ => SmallVec::new(),
        }
    }
}
