//! LLVM's fine print: what a rewrite must not do, and what may be inferred. Passes and the oracle both hold to it.

use crate::{Block, Edge, Function, FunctionTraits, Kind, Node, Traits, Type, Value};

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

    /// The base of an `inbounds` address that, unless it is poison, is null exactly when the base is.
    pub fn inbounds_base(&self, address: Value) -> Option<Value> {
        let node = &self[address];
        let inbounds = matches!(node.opaque()?.kind, Kind::ElementAddress { inbounds: true, .. });
        let null_is_special =
            node.ty == Type::POINTER && !self.signature().traits.contains(FunctionTraits::NULL_IS_VALID);
        (inbounds && null_is_special).then(|| node.operands[0])
    }

    /// The address that is neither null nor poison once this instruction has run.
    pub fn dereferenced(&self, access: Value) -> Option<Value> {
        let node = &self[access];
        let opaque = node.opaque().filter(|opaque| opaque.traits.contains(Traits::NEEDS_NON_NULL))?;
        match opaque.kind {
            Kind::Load => Some(node.operands[0]),
            Kind::Store => Some(node.operands[1]),
            _ => None,
        }
    }

    /// The condition that is true and well defined once this instruction has run.
    pub fn assumed(&self, call: Value) -> Option<Value> {
        (self[call].opaque()?.kind == Kind::Assume).then(|| self[call].operands[0])
    }
}
