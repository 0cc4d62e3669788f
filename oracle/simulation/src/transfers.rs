//! *Transfers*: calls of `llvm.memcpy`, `llvm.memmove` and `llvm.memset` that are not volatile.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Side, Symbol};
use thimble_ir::{Function, Traits, Type, Value};
use thimble_semantics::{Attribute, CallForm, Convention, Flag, Special, Tail};

use crate::SymbolicPath;
use crate::accesses::Access;
use crate::address::{Extent, Location};
use crate::memory::Contents;
use crate::objects::Object;
use crate::path::require;
use crate::sampling::Bound;

impl SymbolicPath<'_> {
    /// What the next `memcpy`, `memmove` or `memset` touches through one of its arguments.
    pub(super) fn transfer(&self, side: Side, argument: usize) -> Access {
        let ((instruction, node), function) = (self.next(side), self.track(side).function);
        let (pointer, length) = (self.symbol(side, node.operands[argument]), self.symbol(side, node.operands[2]));
        let extent = Extent::of(self.pattern(length).and_then(|length| length.try_into().ok()));
        let location =
            self.start.locate(pointer, self.start.context.pair.type_of(side, node.operands[argument]), extent);
        let alignment = function.call(instruction).map_or(1, |call| call.site.parameter(argument).alignment().max(1));
        Access {
            instruction,
            pointer,
            location,
            alignment,
            is_write: argument == 0,
            contents: None,
            is_in_scope: false,
        }
    }

    /// What the next transfer touches: its destination, and then its source if it has one.
    fn transfer_accesses(&self, side: Side) -> Vec<Access> {
        let is_fill = self.track(side).function.special(self.place[side as usize]) == Some(Special::MemSet);
        (0..if is_fill { 1 } else { 2 }).map(|argument| self.transfer(side, argument)).collect()
    }

    /// What the next transfer writes.
    pub(super) fn transferred(&self, side: Side) -> Contents {
        let Some(source) = self.transfer_accesses(side).get(1).map(|source| source.location) else {
            return Contents::Fill(self.operands(side)[1]);
        };
        match (self.copied(side, source), side) {
            (Contents::Unknown, Side::After) => self.loaded_whole(source).unwrap_or(Contents::Unknown),
            (contents, _) => contents,
        }
    }

    /// Whether the original's next instruction is this one, and is a transfer of at least one byte.
    pub(super) fn moves_bytes(&self, old: Value) -> bool {
        let function = self.track(Side::Before).function;
        old == self.place[0] && is_transfer(function, old) && {
            let bound =
                Bound { allows_poison: true, ..self.non_zero(self.symbol(Side::Before, function[old].operands[2])) };
            self.ask(Effort::Glance, |inquiry| inquiry.holds(bound))
        }
    }

    /// Whether the original's next instruction is a transfer of no bytes, or a copy onto its own source.
    pub(super) fn changes_no_byte(&self, old: Value) -> bool {
        is_transfer(self.track(Side::Before).function, old)
            && match self.transfer_accesses(Side::Before)[..] {
                [to, ..] if to.location.extent == Extent::Bytes(0) => true,
                [to, from] => to.location == from.location && !self.may_initialize(to.location),
                _ => false,
            }
    }

    /// Assumes that the original's next instruction, which [moves bytes](Self::moves_bytes), is defined.
    pub(super) fn assume_transfer(&mut self) {
        let (old, function) = (self.place[0], self.track(Side::Before).function);
        let accesses = self.transfer_accesses(Side::Before);
        let is_alloca =
            |object: &Object| matches!(*object, Object::Local(owner) if function.allocation(owner).is_some());
        let is_tail = function.call(old).is_some_and(|call| call.form == CallForm::Call(Some(Tail::May)));
        let overlaps = |to: Location, from: Location| to.offset != from.offset && to.overlaps(from);
        self.knowledge.is_contradictory |= is_tail
            && accesses.iter().any(|it| self.objects(it.pointer).iter().all(is_alloca))
            || function.special(old) == Some(Special::MemCopy) && overlaps(accesses[0].location, accesses[1].location);
        accesses.into_iter().for_each(|access| self.witness(access));
    }

    /// Executes a transfer of the result, if its attributes promise no more than a load and a store would.
    pub(super) fn transfer_result(&mut self, effort: Effort) -> Result<Symbol, ObstacleKind> {
        let (new, function) = (self.place[1], self.track(Side::After).function);
        let accesses = self.transfer_accesses(Side::After);
        require(self.is_plain_transfer(&accesses), ObstacleKind::Unmatched)?;
        let is_apart = || {
            self.are_apart((accesses[0].location, None), (accesses[1].location, None))
                && !self.is_constant(accesses[0].location)
        };
        require(function.special(new) != Some(Special::MemCopy) || is_apart(), ObstacleKind::Unmatched)?;
        let contents = self.transferred(Side::After);
        // Nothing could ever match a write of unknown contents.
        require(contents != Contents::Unknown, ObstacleKind::Unmatched)?;
        accesses[1..].iter().for_each(|&source| self.doubt(source, effort));
        self.write_result(accesses[0], contents, effort);
        Ok(accesses[0].pointer)
    }

    fn is_plain_transfer(&self, accesses: &[Access]) -> bool {
        let ((new, node), function) = (self.next(Side::After), self.track(Side::After).function);
        let (Some(call), Extent::Bytes(size @ 1..)) = (function.call(new), accesses[0].location.extent) else {
            return false;
        };
        let is_implied = |number: usize, attribute: Attribute| match attribute {
            _ if number >= accesses.len() => false,
            Attribute::Flag(Flag::NoUndef) | Attribute::Align(_) => true,
            Attribute::Flag(Flag::NonNull) => {
                !function.site(Type::POINTER, &[]).null_is_valid(function[node.operands[number]].ty)
            }
            Attribute::Dereferenceable(bytes) => {
                bytes <= size as u64
                    && (accesses[number].is_write || !self.may_be_dead_alloca(accesses[number].pointer))
            }
            _ => false,
        };
        (call.form, &call.site.convention) == (CallForm::Call(None), &Convention::C)
            && call.site.function.is_empty()
            && (0..call.arguments()).all(|number| call.site.parameter(number).iter().all(|it| is_implied(number, it)))
            && self.start.context.pair.is_told_in_full(Side::After, new)
    }
}

/// Whether an instruction is a `memcpy`, `memmove` or `memset` that is not volatile.
pub(super) fn is_transfer(function: &Function, value: Value) -> bool {
    function.overwritten(value).is_some()
        && !function[value].traits().contains(Traits::TERMINATOR)
        && matches!(function.special(value), Some(Special::MemCopy | Special::MemMove | Special::MemSet))
}
