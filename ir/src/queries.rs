//! What a function's instructions are, in the terms of an analysis, and how to run one.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_semantics::{
    AccessTag, Alloca, Attributes, Call, CallForm, Domain, Extent, Inst, Intrinsic, MetadataKind, Model, Offset, Site,
    Special, Step, Traits, Type, ValueOf, constrain, step,
};

use crate::{Constant, Function, FunctionTraits, Metadata, Op, Value};

/// A module's tags, by the numbers of their nodes.
pub(crate) type AccessTags = FxHashMap<u32, AccessTag>;

impl Function {
    /// The site of one of its values of type `result`, computed from operands of these types.
    pub fn site<'a>(&'a self, result: Type, operands: &'a [Type]) -> Site<'a> {
        Site { types: self.types(), environment: self.signature().environment, result, operands }
    }

    /// Runs an instruction that is neither a phi nor a debug record, nor a terminator that only chooses a successor.
    #[inline]
    pub fn step<D: Domain>(&self, domain: &mut D, value: Value, operands: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
        let node = &self[value];
        match &node.op {
            Op::Integer(operator) => {
                let types: smallvec::SmallVec<[Type; 3]> =
                    node.operands.iter().map(|&operand| self[operand].ty).collect();
                step(domain, &self.site(node.ty, &types), &Inst::Int(*operator), operands)
            }
            Op::Opaque(opaque) => {
                let site = self.site(node.ty, opaque.operand_types());
                let result = step(domain, &site, opaque.inst(), operands)?;
                constrain(domain, &site, &[opaque.metadata()], result)
            }
            Op::Parameter(_)
            | Op::Constant(_)
            | Op::Phi
            | Op::Jump
            | Op::Branch
            | Op::Switch
            | Op::Return
            | Op::Unreachable
            | Op::Debug(_) => Err(domain.lacks(&"a step for what is no instruction")),
        }
    }

    /// The address that a `load` or `store` touches, and how.
    #[inline]
    pub fn access(&self, value: Value) -> Option<(Value, Extent)> {
        let Model::Access(extent) = *self[value].model() else { return None };
        Some((*self[value].operands.last()?, extent))
    }

    /// Whether a value is a `load`.
    #[inline]
    pub fn is_load(&self, value: Value) -> bool {
        matches!(self[value].inst(), Some(Inst::Load(_)))
    }

    /// Whether a value is a `getelementptr` that gives one pointer. Its first operand is the base.
    #[inline]
    pub fn is_gep(&self, value: Value) -> bool {
        matches!(self[value].model(), Model::Address(_))
    }

    /// What such a `getelementptr` adds to its base, if that is known.
    #[inline]
    pub fn offset(&self, value: Value) -> Option<&Offset> {
        if let Model::Address(offset) = self[value].model() { offset.as_ref() } else { None }
    }

    /// An instruction's `!tbaa`, if it has one that is understood and may be relied on.
    pub fn access_tag(&self, value: Value) -> Option<&AccessTag> {
        let Metadata::Node(number) = self[value].attachments.get(MetadataKind::Tbaa)? else { return None };
        self.access_tags
            .as_ref()
            .filter(|_| !self.signature().traits.contains(FunctionTraits::TYPES_SANITIZED))?
            .get(number)
    }

    pub(crate) fn set_access_tags(&mut self, tags: Arc<AccessTags>) {
        self.access_tags = Some(tags);
    }

    /// The only address that a `memcpy`, `memmove`, `memset` or lifetime marker writes through, and how many bytes it
    /// writes if that is fixed.
    pub fn overwritten(&self, value: Value) -> Option<(Value, Option<u64>)> {
        let is_plain = self.call(value)?.bundles.is_empty() && !self[value].traits().contains(Traits::NO_COPY);
        match (self.special(value).filter(|_| is_plain)?, &self[value].operands[..]) {
            (Special::LifetimeStart | Special::LifetimeEnd, &[.., alloca, _]) => Some((alloca, None)),
            (Special::MemCopy | Special::MemMove | Special::MemSet, &[target, _, length, volatile, _]) => {
                let length = self.as_integer(length).and_then(|length| u64::try_from(length).ok());
                (self.as_integer(volatile) == Some(0)).then_some((target, length))
            }
            _ => None,
        }
        .filter(|&(address, _)| matches!(self[address].ty, Type::Pointer(_)))
    }

    /// A value as an `alloca`.
    #[inline]
    pub fn allocation(&self, value: Value) -> Option<&Alloca> {
        if let Inst::Alloca(alloca) = self[value].inst()? { Some(alloca) } else { None }
    }

    /// A value as a `call`, `invoke` or `callbr`, be it of an intrinsic or not.
    #[inline]
    pub fn call(&self, value: Value) -> Option<&Call> {
        if let Inst::Call(call) = self[value].inst()? { Some(call) } else { None }
    }

    /// The intrinsic with a rule of its own that a value calls.
    #[inline]
    pub fn special(&self, value: Value) -> Option<Special> {
        if let Intrinsic::Special(special) = self.call(value)?.intrinsic? { Some(special) } else { None }
    }

    /// What a call calls.
    pub fn callee(&self, value: Value) -> Option<Value> {
        self[value].operands.get(self.call(value)?.arguments()).copied()
    }

    /// The name of the global that a call calls directly.
    pub fn callee_name(&self, value: Value) -> Option<&Arc<str>> {
        match self.as_constant(self.callee(value)?)? {
            Constant::Global { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The attributes of one of its own parameters.
    pub fn parameter_attributes(&self, value: Value) -> Option<&Attributes> {
        let number = self.parameters().binary_search(&value).ok()?;
        self.signature().interface.parameters.get(number)
    }

    /// Whether a pointer starts out as the only one to its object: an `alloca`, or a `noalias` result or parameter.
    pub fn owns(&self, pointer: Value) -> bool {
        self.allocation(pointer).is_some()
            || self.call(pointer).is_some_and(Call::returns_new_object)
            || self.parameter_attributes(pointer).is_some_and(|it| it.has(thimble_semantics::Flag::NoAlias))
    }

    /// Whether a pointer is a parameter whose bytes nothing writes while the function runs.
    pub fn is_never_written(&self, pointer: Value) -> bool {
        let is_frozen = |it: &Attributes| !it.rights().contains(thimble_semantics::ModRef::WRITE);
        matches!(self[pointer].op, Op::Parameter(_))
            && self.owns(pointer)
            && self.parameter_attributes(pointer).is_some_and(is_frozen)
    }

    /// Whether a value is the result of an `invoke`, which exists only on the normal edge.
    pub(crate) fn is_invoke(&self, value: Value) -> bool {
        self.call(value).is_some_and(|call| call.form == CallForm::Invoke)
    }
}
