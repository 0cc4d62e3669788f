//! What follows from an instruction of the original being defined, and which `llvm.assume`s the result may add.

use thimble_certificate::simulation::{Effort, Path, Side, Symbol};
use thimble_ir::{Op, Type, Value};
use thimble_semantics::{Assumption, Attributes, Call, Convention, Flag, ModRef, Typed};
use thimble_word::mask;

use crate::SymbolicPath;
use crate::accesses::Access;
use crate::address::{Extent, Location};
use crate::sampling::Bound;

impl SymbolicPath<'_> {
    /// Assumes that an instruction of the original is not undefined on its operands.
    pub(super) fn assume_defined(&mut self, old: Value) {
        let function = self.track(Side::Before).function;
        let operands = self.symbols(Side::Before, &function[old].operands);
        for operand in function.non_zero_operands(old) {
            self.knowledge.assume(self.non_zero(self.symbol(Side::Before, operand)));
        }
        if let Some(trap) = self.trap(&function[old], &operands) {
            self.knowledge.assume(Bound::exactly(trap, 0));
        }
        let is_demanded = |number: usize| match function.call(old) {
            Some(call) if number == call.arguments() => function.as_constant(function[old].operands[number]).is_none(),
            Some(call) => number < call.arguments() && call.argument_is(number, Attributes::forbids_poison),
            None if function[old].op == Op::Return => function.signature().promise.well_defined,
            None => function.access(old).is_some_and(|(_, it)| it.size > Some(0)) && number + 1 == operands.len(),
        };
        (0..operands.len()).filter(|&number| is_demanded(number)).for_each(|it| self.assume_settled(operands[it]));
        self.knowledge.is_contradictory |=
            function[old].op == Op::Return && function.signature().interface.function.has(Flag::NoReturn);
        if let Some(call) = function.call(old) {
            self.assume_promises(old, call, &operands);
        }
        if let Some(kind) = self.heap_call(Side::Before, old).filter(|_| old == self.place[0]) {
            self.assume_heap_call(kind);
        }
        if self.moves_bytes(old) {
            self.assume_transfer();
        }
    }

    /// Assumes that a guard of the original has returned, so its condition is true and well defined.
    pub(super) fn assume_passed(&mut self, guard: Value) {
        let condition = self.symbol(Side::Before, self.track(Side::Before).function[guard].operands[0]);
        self.settle_choices(&[condition]);
        self.assume_tested(Bound::exactly(condition, 1));
    }

    pub(super) fn non_zero(&self, symbol: Symbol) -> Bound {
        let width = self.start.symbols.borrow()[symbol].expression.sort.width();
        Bound { symbol, intervals: [(1, mask(width))].into(), allows_poison: false }
    }

    /// Assumes what a call's attributes and bundles say of its pointers.
    fn assume_promises(&mut self, old: Value, call: &Call, operands: &[Symbol]) {
        let function = self.track(Side::Before).function;
        let is_pointer = |number: usize| function[function[old].operands[number]].ty == Type::POINTER;
        for number in
            (0..call.arguments()).filter(|&it| is_pointer(it) && call.argument_is(it, Attributes::is_well_defined))
        {
            // On a `byval` argument, `align` describes the copy and not the pointer that is passed.
            let is_copied = call.argument_is(number, |it| it.type_of(Typed::ByValue).is_some());
            let alignment = call.interfaces().map(|it| it.parameter(number).alignment()).max().filter(|_| !is_copied);
            self.alignments
                .extend(alignment.filter(|&it| it > 1).map(|bytes| (self.point(operands[number], 0), bytes)));
        }
        for (assumption, numbers) in call.assumptions() {
            match assumption.filter(|_| !numbers.is_empty() && is_pointer(numbers.start)) {
                Some(Assumption::NonNull) if self.has_zero_null() => {
                    self.assume_settled(operands[numbers.start]);
                    self.knowledge.assume(self.non_zero(operands[numbers.start]));
                }
                Some(Assumption::Aligned) => {
                    let Some(aligned) = self.aligned(&operands[numbers.clone()]) else { continue };
                    self.assume_settled(operands[numbers.start]);
                    self.alignments.push(aligned);
                }
                _ => {}
            }
        }
    }

    fn has_zero_null(&self) -> bool {
        self.start.context.world.types.null_is_zero(Type::POINTER)
    }

    /// The address so many bytes below a pointer.
    fn point(&self, pointer: Symbol, below: u16) -> Location {
        let location = self.start.locate(pointer, Type::POINTER, Extent::Unknown);
        Location { offset: location.offset - i64::from(below), ..location }
    }

    /// The address and the alignment that the operands of an `"align"` bundle tell, if they are known.
    fn aligned(&self, operands: &[Symbol]) -> Option<(Location, u64)> {
        let bytes = u64::try_from(self.pattern(operands[1])?).ok().filter(|bytes| bytes.is_power_of_two())?;
        // An offset with its sign bit set may be meant as negative.
        let offset = operands
            .get(2)
            .map_or(Some(0), |&it| self.pattern(it).filter(|&offset| offset <= self.non_zero(it).intervals[0].1 / 2));
        Some((self.point(operands[0], offset?.try_into().ok()?), bytes))
    }

    /// Whether all that the result's next instruction assumes is shown.
    pub(super) fn shows_assumption(&self, effort: Effort) -> bool {
        let ((new, node), function) = (self.next(Side::After), self.track(Side::After).function);
        let (Some(call), operands) = (function.call(new), self.operands(Side::After)) else { return false };
        let is_shown = |(assumption, numbers): (Option<Assumption>, std::ops::Range<usize>)| {
            let is_pointer = || function[node.operands[numbers.start]].ty == Type::POINTER;
            let is_settled = || self.ask(effort, |inquiry| inquiry.is_settled(operands[numbers.start]));
            match assumption {
                Some(Assumption::Ignored) => true,
                Some(Assumption::NoUndef) => is_settled(),
                Some(Assumption::NonNull) => {
                    let bound = self.non_zero(operands[numbers.start]);
                    is_pointer() && self.has_zero_null() && is_settled() && self.ask(effort, |it| it.holds(bound))
                }
                Some(Assumption::Aligned) => {
                    let aligned = is_pointer().then(|| self.aligned(&operands[numbers.clone()])).flatten();
                    aligned.is_some_and(|(location, bytes)| self.alignment(location) >= bytes) && is_settled()
                }
                Some(Assumption::Dereferenceable) | None => false,
            }
        };
        let is_bare = call.site.convention == Convention::C
            && call.site.function.is_empty()
            && call.site.values().all(Attributes::is_empty);
        let is_plain = *node.model() == thimble_ir::Model::Assume
            || is_bare && call.arguments() == 1 && function[node.operands[0]].ty == Type::BOOLEAN;
        is_plain && self.holds_exactly(operands[0], 1, effort) && call.assumptions().all(is_shown)
    }

    /// Whether the original's next instruction is a call that requires a location to be dereferenceable.
    pub(super) fn demands_bytes(&self, location: Location) -> bool {
        let ((old, node), function) = (self.next(Side::Before), self.track(Side::Before).function);
        let Some(call) = function.call(old) else { return false };
        let demands = |number: usize| {
            let stated = call.interfaces().map(|it| demanded_bytes(function, it.parameter(number)));
            let bytes = stated.chain([self.moves_bytes(old).into()]).max();
            let pointer = self.symbol(Side::Before, node.operands[number]);
            self.start.locate(pointer, Type::POINTER, Extent::of(bytes)).covers(location)
        };
        (0..call.arguments()).filter(|&number| function[node.operands[number]].ty == Type::POINTER).any(demands)
    }

    /// Whether an access of the original goes against what its object allows.
    pub(super) fn is_forbidden(&self, access: &Access) -> bool {
        let rights = self.parameter_under(access.location).map_or(ModRef::all(), Attributes::rights);
        // Reading through a `writeonly` pointer is not undefined behaviour.
        rights.is_empty()
            || self.is_freed(access)
            || access.is_write && (!rights.contains(ModRef::WRITE) || self.is_constant(access.location))
    }
}

/// How many bytes these attributes require to be dereferenceable.
pub(super) fn demanded_bytes(function: &thimble_ir::Function, attributes: &Attributes) -> u64 {
    let copied = attributes.type_of(Typed::ByValue).filter(|&ty| function.types().is_size_known(ty));
    attributes.dereferenceable().max(copied.and_then(|ty| function.types().size(ty)).unwrap_or(0))
}
