//! Calls of `malloc`, `calloc` and `free`.
//!
//! The original may allocate alone, and then it chooses to succeed. Such an *elided* object does not exist in the
//! result, so no value of the result refines a pointer to it. Nothing that the two share can therefore reach it.

use thimble_certificate::simulation::{Effort, HeapCall, ObstacleKind, Side, Symbol, heap_call};
use thimble_ir::{Type, Value};
use thimble_semantics::{Attribute, Flag, Role};

use crate::SymbolicPath;
use crate::accesses::Access;
use crate::address::{Extent, Location};
use crate::memory::{Contents, Write};
use crate::objects::Object;
use crate::path::require;
use crate::sampling::Bound;
use crate::symbol::{Form, Sort};

/// What has happened to the heap since the cut point.
#[derive(Clone, Default)]
pub(super) struct Heap {
    /// The objects that only the original has allocated.
    elided: Vec<Symbol>,
    /// The pointers that the original has passed to `free`.
    freed: Vec<Symbol>,
}

impl SymbolicPath<'_> {
    /// What an instruction does to the heap, if it calls the C library and not a function of either module.
    pub(super) fn heap_call(&self, side: Side, call: Value) -> Option<HeapCall> {
        let (function, world) = (self.track(side).function, &self.start.context.world);
        let kind =
            heap_call(function, call).filter(|_| world.pointers_are_addresses && !world.environment.null_is_valid)?;
        self.start.context.pair.is_only_declared(function.callee_name(call)?).then_some(kind)
    }

    /// Assumes that the original's next instruction, which is such a call, is defined.
    pub(super) fn assume_heap_call(&mut self, kind: HeapCall) {
        let operands = self.operands(Side::Before);
        operands[..operands.len() - 1].iter().for_each(|&argument| self.assume_settled(argument));
        let is_static = |object: &Object| matches!(object, Object::Local(_) | Object::Global(_));
        if kind == HeapCall::Free
            && (self.heap.freed.contains(&operands[0]) || self.objects(operands[0]).iter().all(is_static))
        {
            self.knowledge.assume(Bound::exactly(operands[0], 0));
        }
    }

    /// Executes the original's next instruction alone, and returns its result.
    pub(super) fn run_heap_call(&mut self, kind: HeapCall, effort: Effort) -> Symbol {
        let (old, first) = (self.place[0], self.operands(Side::Before)[0]);
        self.settle_all_choices();
        self.assume_defined(old);
        let result = self.start.unknown((Side::Before, old));
        if kind != HeapCall::Free {
            self.knowledge.assume(Bound { allows_poison: true, ..self.non_zero(result) });
            self.heap.elided.push(result);
        } else if !self.holds_exactly(first, 0, effort) {
            // The result lacks this write, so the path cannot return, unless the object is elided.
            self.record(self.write_to_whole(first, Contents::Unknown, Some(Side::Before)));
            self.outdate_witnesses(old);
        }
        self.note_heap_call(kind, result);
        result
    }

    /// Notes what the original's next instruction has done, alone or not.
    pub(super) fn note_heap_call(&mut self, kind: HeapCall, result: Symbol) {
        let byte = match kind {
            HeapCall::Free => return self.heap.freed.push(self.operands(Side::Before)[0]),
            HeapCall::Allocate => Form::Undef,
            HeapCall::AllocateZeroed => Form::Integer(0),
        };
        let contents = Contents::Fill(self.start.make(byte, Sort::Integer(8), &[]));
        self.record(self.write_to_whole(result, contents, None));
    }

    fn write_to_whole(&self, pointer: Symbol, contents: Contents, owner: Option<Side>) -> Write<'static> {
        let location = self.start.locate(pointer, Type::POINTER, Extent::Whole);
        Write { location, voucher: None, contents, owner, writer: (Side::Before, self.place[0]) }
    }

    /// Requires that the result's next instruction, a call of `free`, does nothing because its argument is null.
    pub(super) fn require_idle_free(&self, effort: Effort) -> Result<(), ObstacleKind> {
        let (new, function) = (self.place[1], self.track(Side::After).function);
        let allows_null = |it: Attribute| {
            it.role() == Role::Hint
                || matches!(it, Attribute::Captures(_) | Attribute::Flag(Flag::NoUndef | Flag::AllocPointer))
        };
        let is_plain = function.call(new).is_some_and(|call| {
            call.site.function.iter().all(|it| it.role() == Role::Hint || it == Flag::NoUnwind.into())
                && call.interfaces().all(|it| it.parameter(0).iter().all(allows_null))
        });
        let is_idle = is_plain && self.start.context.pair.is_told_in_full(Side::After, new);
        require(is_idle && self.holds_exactly(self.operands(Side::After)[0], 0, effort), ObstacleKind::Unmatched)
    }

    /// Whether a location is in an object that only the original has.
    pub(super) fn is_elided(&self, location: Location) -> bool {
        self.heap.elided.contains(&location.base)
    }

    /// Whether an access is to a freed object, or else to null. A null pointer is not freed, and may be offset back into
    /// the object that it came from.
    pub(super) fn is_freed(&self, access: &Access) -> bool {
        let base = access.location.base;
        self.heap.freed.contains(&base)
            && (access.pointer == base || self.ask(Effort::Glance, |inquiry| inquiry.holds(self.non_zero(base))))
    }
}
