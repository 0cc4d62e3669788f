//! Loads and stores that only one function executes, and the proof that those of the result are defined.
//!
//! The original's accesses are *witnesses*: they can be assumed to be defined, since otherwise any result is allowed.
//! An access of the result is a *doubt* until a witness or the size of its object shows that it is defined. The witness
//! may come later, but it must come before any instruction that may not return.

use thimble_certificate::simulation::{
    Effort, OF_ACCESS, OF_CONTENTS, ObstacleKind, Path, Progress, Side, Symbol, is_plain_access,
};
use thimble_ir::{Inst, MetadataKind, Role, Type, Value};
use thimble_semantics::{Attribute, Attributes, Flag, Location as Kind, ModRef, Special};

use crate::SymbolicPath;
use crate::address::{Extent, Location};
use crate::memory::{Contents, Event, Read, Write};
use crate::objects::{Object, Voucher};
use crate::path::{Stepped, require};
use crate::sampling::Bound;
use crate::symbol::{Form, Sort};

/// One run of a load, a store, or one side of a `memcpy` or the like.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub instruction: Value,
    pub pointer: Symbol,
    pub location: Location,
    pub alignment: u64,
    pub is_write: bool,
    /// The value that a load has read, for as long as the load's metadata about that value still holds.
    pub contents: Option<Symbol>,
    /// Whether no `noalias` scope has begun since.
    pub is_in_scope: bool,
}

impl<'a> SymbolicPath<'a> {
    /// A run of a plain load or store through a pointer.
    pub(super) fn access(&self, side: Side, instruction: Value, pointer: Symbol) -> Access {
        let function = self.track(side).function;
        let (address, how) = function.access(instruction).expect("it is a load or a store");
        let (Some(Inst::Load(access)) | Some(Inst::Store(access))) = function[instruction].inst() else {
            unreachable!("it is a load or a store")
        };
        let location = self.start.locate(pointer, self.start.context.pair.type_of(side, address), Extent::of(how.size));
        // An unknown alignment is treated conservatively: minimal for a witness, unprovably large for the result.
        let alignment = access.alignment.unwrap_or(if side == Side::Before { 1 } else { u64::MAX });
        let is_write = !function.is_load(instruction);
        Access { instruction, pointer, location, alignment, is_write, contents: None, is_in_scope: true }
    }

    fn next_access(&self, side: Side) -> Access {
        let (instruction, node) = self.next(side);
        self.access(side, instruction, self.symbol(side, node.operands[node.operands.len() - 1]))
    }

    /// The voucher (evidence for alias analysis, with any `!tbaa` tag) that an access of the original provides.
    pub(super) fn own_voucher(&self, access: Value) -> Voucher<'a> {
        let function = self.track(Side::Before).function;
        Voucher(function.access_tag(access).filter(|_| function.access(access).is_some()))
    }

    /// The voucher of the original's latest witness that covers a location.
    pub(super) fn voucher(&self, location: Location) -> Option<Voucher<'a>> {
        self.charge(self.witnesses.len() / 32);
        self.witnesses.iter().rfind(|it| it.location.covers(location)).map(|it| self.own_voucher(it.instruction))
    }

    /// Assumes that an access of the original is defined.
    pub(super) fn witness(&mut self, access: Access) {
        self.settle_choices(&[access.pointer]);
        self.assume_settled(access.pointer);
        self.knowledge.is_contradictory |= self.is_forbidden(&access);
        if let Extent::Bytes(size) = access.location.extent {
            self.knowledge.assume_bytes(access.pointer, size as u64);
            self.witnesses.push(access);
        }
        let pointer_type = self.start.addresses.borrow().anchor(access.location).pointer_type;
        if pointer_type == Type::POINTER && !self.start.context.world.environment.null_is_valid {
            self.knowledge.assume(self.non_zero(access.pointer));
        }
        let mut doubts = std::mem::take(&mut self.doubts);
        doubts
            .retain(|doubt| doubt.location.anchor != access.location.anchor || !self.is_defined(doubt, Effort::Quick));
        self.doubts = doubts;
    }

    /// Runs a plain load or store of the original.
    pub(super) fn access_original(&mut self) -> Symbol {
        let (access, (old, node)) = (self.next_access(Side::Before), self.next(Side::Before));
        let (voucher, ty) = (Some(self.own_voucher(old)), self.start.context.accessed_type(Side::Before, old));
        if access.is_write {
            self.store_original(Some(Side::Before));
            return access.pointer;
        }
        let promise = node.promise().expect("a load is opaque");
        let tells_contents = promise.well_defined || node.attachments.with_role(Role::Poison).next().is_none();
        let contents = self.find(Side::Before, (access.location, voucher), ty);
        let contents = contents.unwrap_or_else(|| {
            if tells_contents { self.start.unknown((Side::Before, old)) } else { self.start.contents(ty) }
        });
        if promise.well_defined {
            self.assume_settled(contents);
            if !promise.intervals.is_empty() {
                let intervals = promise.intervals[..].into();
                self.knowledge.assume(Bound { symbol: contents, intervals, allows_poison: false });
            }
        }
        let read = Read { location: access.location, ty, contents, reader: Side::Before, premise: None };
        self.history.push(Event::Read(read));
        self.witness(Access { contents: Some(contents), ..access });
        self.start.promised((Side::Before, old), contents)
    }

    /// Executes the original's next store, either alone or together with the result.
    pub(super) fn store_original(&mut self, owner: Option<Side>) {
        let (access, (old, node)) = (self.next_access(Side::Before), self.next(Side::Before));
        let ty = self.start.context.accessed_type(Side::Before, old);
        let contents = Contents::Value(ty, self.symbol(Side::Before, node.operands[0]));
        self.witness(access);
        let voucher = Some(self.own_voucher(old));
        self.record(Write { location: access.location, voucher, contents, owner, writer: (Side::Before, old) });
    }

    /// Runs a plain load or store of the result.
    pub(super) fn access_result(&mut self, effort: Effort) -> Symbol {
        let (access, (new, node)) = (self.next_access(Side::After), self.next(Side::After));
        let ty = self.start.context.accessed_type(Side::After, new);
        // An untagged load may be meant to read what a store of any type wrote, so it must not inherit a tag.
        let is_tagged = self.track(Side::After).function.access_tag(new).is_some();
        let voucher =
            self.voucher(access.location).map(|Voucher(tag)| Voucher(tag.filter(|_| is_tagged || access.is_write)));
        if access.is_write {
            let contents = Contents::Value(ty, self.symbol(Side::After, node.operands[0]));
            self.write_result(access, contents, effort);
            return access.pointer;
        }
        let contents = self.find(Side::After, (access.location, voucher), ty).unwrap_or_else(|| {
            let contents = self.table_entry(access.location, ty).unwrap_or_else(|| self.start.contents(ty));
            let read = Read { location: access.location, ty, contents, reader: Side::After, premise: None };
            self.history.push(Event::Read(read));
            contents
        });
        self.doubt(Access { contents: Some(contents), ..access }, effort);
        self.start.promised((Side::After, new), contents)
    }

    pub(super) fn write_result(&mut self, access: Access, contents: Contents, effort: Effort) {
        let (location, writer) = (access.location, (Side::After, access.instruction));
        self.doubt(access, effort);
        self.record(Write { location, voucher: self.voucher(location), contents, owner: Some(Side::After), writer });
    }

    /// Records a write, after which a call that reads memory need not return the same value again.
    pub(super) fn record(&mut self, write: Write<'a>) {
        self.forget_readings();
        self.write(write);
    }

    pub(super) fn doubt(&mut self, access: Access, effort: Effort) {
        if !self.is_defined(&access, effort) {
            self.doubts.push(access);
        }
    }

    /// Requires that every instruction that the result has executed so far is shown to be defined.
    pub(super) fn clear_doubts(&mut self, effort: Effort) -> Result<(), ObstacleKind> {
        while let Some((new, question)) = self.ventures.last() {
            require(self.ask(effort, |inquiry| inquiry.answer(question)), ObstacleKind::Doubt(*new))?;
            self.ventures.pop();
        }
        while let Some(doubt) = self.doubts.last() {
            require(self.is_defined(doubt, effort), ObstacleKind::Doubt(doubt.instruction))?;
            self.doubts.pop();
        }
        Ok(())
    }

    /// Whether doubts may stay pending across this instruction of the original, to be cleared by a later witness.
    pub(super) fn lets_doubts_pass(&self, old: Value) -> bool {
        let [before, after] = self.start.context.pair.functions();
        let is_scoped =
            |it: &Access| OF_ACCESS[1..].iter().any(|&kind| after[it.instruction].attachments.get(kind).is_some());
        match before.special(old) {
            Some(Special::LifetimeStart | Special::LifetimeEnd) => self.doubts.iter().all(|doubt| !doubt.is_write),
            Some(Special::DeclareScope) => !self.doubts.iter().any(is_scoped),
            _ => before[old].is_removable() || is_plain_access(before, old) || before.overwritten(old).is_some(),
        }
    }

    /// Drops or weakens the witnesses that an instruction of the original may have invalidated.
    pub(super) fn outdate_witnesses(&mut self, old: Value) {
        let (function, mut witnesses) = (self.track(Side::Before).function, std::mem::take(&mut self.witnesses));
        match (function.special(old), function.overwritten(old)) {
            (Some(Special::DeclareScope), _) => witnesses.iter_mut().for_each(|it| it.is_in_scope = false),
            (Some(Special::LifetimeStart | Special::LifetimeEnd), Some((alloca, _))) => {
                let alloca = self.symbol(Side::Before, alloca);
                witnesses.retain(|it| self.are_strangers(alloca, it.location.base, false));
            }
            _ if self.start.context.may_free(old) => {
                witnesses.retain(|it| self.is_hidden_from(old, (it.location, Some(Voucher(None)))));
                witnesses.iter_mut().for_each(|it| it.contents = None);
            }
            _ => {}
        }
        self.charge(witnesses.len() / 8);
        self.witnesses = witnesses;
    }

    /// Shows that one function's next access has the address of an earlier access of the other, and unifies the two.
    pub(super) fn equate(&mut self, side: Side, earlier: Value, effort: Effort) -> Stepped<Self> {
        require(is_plain_access(self.track(side).function, self.place[side as usize]), ObstacleKind::Malformed)?;
        let (next, list) = (self.next_access(side), if side == Side::After { &self.witnesses } else { &self.doubts });
        let number = list.iter().rposition(|it| it.instruction == earlier).ok_or(ObstacleKind::Malformed)?;
        let (old, new) = if side == Side::After { (list[number], next) } else { (next, list[number]) };
        let pointer_type = |it: Access| self.start.addresses.borrow().anchor(it.location).pointer_type;
        require(
            pointer_type(old) == pointer_type(new) && (side == Side::After || !new.is_write),
            ObstacleKind::Malformed,
        )?;
        if side == Side::Before {
            self.assume_settled(old.pointer);
        }
        require(self.ask(effort, |inquiry| inquiry.refines(new.pointer, old.pointer)), ObstacleKind::Operand(0))?;
        if side == Side::After {
            let operands = &self.next(side).1.operands;
            self.bind(side, operands[operands.len() - 1], old.pointer);
            return Ok(Progress::Going);
        }
        let location = Location { extent: new.location.extent, ..old.location };
        self.doubts[number] = Access { pointer: old.pointer, location, ..new };
        for event in &mut self.history {
            match event {
                Event::Read(read) if read.location == new.location && read.reader == Side::After => {
                    read.location = location
                }
                Event::Read(_) | Event::Write(_) | Event::Effect(..) => {}
            }
        }
        Ok(Progress::Going)
    }

    /// Whether an access of the result is shown to be defined.
    fn is_defined(&self, access: &Access, effort: Effort) -> bool {
        self.charge(1 + self.witnesses.len() / 32);
        let node = &self.track(Side::After).function[access.instruction];
        let promises = OF_ACCESS.iter().any(|&kind| node.attachments.get(kind).is_some());
        let is_twin = |it: &&Access| it.location.covers(access.location) && self.vouches(it, access);
        let twins: Vec<_> = self.witnesses.iter().rev().filter(is_twin).collect();
        let has_address = || match twins.iter().find(|twin| twin.location.offset == access.location.offset) {
            Some(twin) => self.ask(effort, |inquiry| inquiry.refines(access.pointer, twin.pointer)),
            None => {
                twins.first().is_some_and(|twin| self.points_into(access.pointer, twin, effort))
                    || self.ask(effort, |inquiry| inquiry.is_settled(access.pointer))
            }
        };
        self.alignment(access.location) >= access.alignment
            && (!twins.is_empty() || !promises && self.has_room(access, effort))
            && (access.is_write || self.may_read(access.location))
            && has_address()
            && access.contents.is_none_or(|contents| self.keeps_promises(access, contents, &twins, effort))
    }

    /// Whether a pointer to some of a witness's bytes is reached from the witness's own by constant steps forward. Those
    /// stay inside the object, so none of their flags can make it poison.
    fn points_into(&self, pointer: Symbol, witness: &Access, effort: Effort) -> bool {
        let mut bases = std::iter::successors(self.start.step_back(pointer), |&it| self.start.step_back(it));
        let start = bases.find(|&it| self.start.locate(it, Type::POINTER, witness.location.extent) == witness.location);
        start.is_some_and(|start| self.ask(effort, |inquiry| inquiry.refines(start, witness.pointer)))
    }

    /// Whether the attributes of the result and its parameters allow it to read a location. They always do if the
    /// original has read it.
    fn may_read(&self, location: Location) -> bool {
        let interface = &self.track(Side::After).function.signature().interface;
        let reads = |kind: Kind| interface.function.memory().at(kind).contains(ModRef::READ);
        let is_readable = |it: &Attributes| {
            it.rights().contains(ModRef::READ)
                && !it.with_arguments().iter().any(|it| matches!(it, Attribute::Initializes(_)))
        };
        let reads_arguments = || reads(Kind::Argument) && interface.parameters.iter().all(is_readable);
        let is_allowed = |object: &Object| match object {
            Object::Local(owner) => self.track(Side::Before).function.allocation(*owner).is_some() || reads_arguments(),
            Object::Global(_) => reads(Kind::Other) || self.is_constant(location),
            Object::Exclusive(_) | Object::Given => reads_arguments(),
            Object::Allocated(_) | Object::Foreign | Object::Anything => reads(Kind::Other) && reads_arguments(),
        };
        self.witnesses.iter().any(|it| !it.is_write && it.location.covers(location))
            || self.objects(location.base).iter().all(is_allowed)
    }

    /// Whether a witness is at least as strong as an access of the result, in its kind and in its metadata.
    fn vouches(&self, witness: &Access, access: &Access) -> bool {
        let (pair, place) = (&self.start.context.pair, [witness.instruction, access.instruction]);
        let lacks = |kinds: &[MetadataKind]| {
            kinds.iter().all(|&it| pair.functions()[1][place[1]].attachments.get(it).is_none())
        };
        let is_access = pair.functions()[0].access(place[0]).is_some();
        (witness.is_write || !access.is_write)
            && (witness.is_in_scope || lacks(&OF_ACCESS[1..]))
            && (is_access || lacks(&OF_ACCESS))
            && pair.promises_as_much(place, &OF_ACCESS)
    }

    /// Whether an access with a well-defined address is dereferenceable and, if it writes, cannot cause a data race.
    pub(super) fn has_room(&self, access: &Access, effort: Effort) -> bool {
        let (location, Extent::Bytes(size)) = (access.location, access.location.extent) else { return false };
        let serving = || self.witnesses.iter().filter(|it| it.is_write || !access.is_write);
        let past = |&offset: &i64| {
            let spans = serving().filter_map(|it| it.location.span_beside(location));
            spans.filter(|span| (span[0]..span[1]).contains(&offset)).map(|span| span[1]).max()
        };
        let is_covered = std::iter::successors(Some(location.offset), past).any(|end| end >= location.offset + size);
        let is_alive = serving().any(|it| it.location.base == location.base);
        let may_access = match (access.is_write, &self.objects(location.base)[..]) {
            (false, _) => is_alive || self.is_never_freed(location.base),
            (true, &[Object::Local(owner)]) => {
                let is_always_alive = self.is_never_freed(location.base) && !self.track(Side::Before).has_marker(owner);
                (is_alive || is_always_alive) && self.start.context.is_scratch(owner)
            }
            (true, _) => false,
        };
        let has_bytes = || self.start.make(Form::HasBytes(size as u64), Sort::Integer(1), &[access.pointer]);
        is_covered
            || !access.is_write && self.demands_bytes(location)
            || may_access && self.holds_exactly(has_bytes(), 1, effort)
    }

    /// What the address of a location is known to be a multiple of.
    pub(super) fn alignment(&self, location: Location) -> u64 {
        let lowest_bit = |number: u64| 1u64.checked_shl(number.trailing_zeros()).unwrap_or(1 << 63);
        let anchor = self.start.addresses.borrow().anchor(location).clone();
        let of_base = match self.start.symbols.borrow().form(location.base) {
            Form::Unknown(unknown) => unknown.alignment,
            _ => 1,
        };
        let parts = anchor.indices.iter().fold(of_base | anchor.far | location.offset as u64, |all, it| all | it.1);
        let promised =
            self.witnesses.iter().map(|it| (it.location, it.alignment)).chain(self.alignments.iter().copied());
        let beside = promised.filter(|(other, _)| other.anchor == location.anchor);
        let shown = beside.map(|(other, bytes)| lowest_bit(bytes | (location.offset - other.offset) as u64));
        shown.fold(lowest_bit(parts), u64::max)
    }

    /// Whether the value loaded by the result satisfies the metadata whose violation would be undefined behaviour.
    fn keeps_promises(&self, load: &Access, contents: Symbol, twins: &[&Access], effort: Effort) -> bool {
        let node = &self.track(Side::After).function[load.instruction];
        let Some((opaque, promise)) = node.opaque().zip(node.promise()) else { return false };
        let is_alike = |twin: &&Access| {
            twin.contents == Some(contents)
                && self.start.context.pair.promises_as_much([twin.instruction, load.instruction], &OF_CONTENTS)
        };
        let is_told = |attribute: Attribute| match attribute {
            Attribute::Flag(Flag::NoUndef) => true,
            Attribute::Flag(Flag::NonNull) | Attribute::Range { .. } => !promise.intervals.is_empty(),
            _ => false,
        };
        let bound = Bound { symbol: contents, intervals: promise.intervals[..].into(), allows_poison: false };
        !opaque.metadata().has_role(Role::Undefined)
            || twins.iter().any(is_alike)
            || opaque.metadata().iter().all(is_told)
                && self.ask(effort, |it| it.is_settled(contents) && (bound.intervals.is_empty() || it.holds(bound)))
    }

    /// Whether the original has already made an access that is at least as strong as this one, at the same location.
    pub(super) fn has_made(&self, access: &Access, effort: Effort) -> bool {
        let Voucher(tag) = self.own_voucher(access.instruction);
        let is_like = |it: &&Access| {
            let Voucher(given) = self.own_voucher(it.instruction);
            it.location == access.location
                && (it.is_write || !access.is_write)
                && tag.is_none_or(|tag| given.is_some_and(|given| given.steps.ends_with(&tag.steps)))
        };
        let twin = self.witnesses.iter().rfind(is_like).filter(|_| self.alignment(access.location) >= access.alignment);
        twin.is_some_and(|twin| self.ask(effort, |inquiry| inquiry.refines(access.pointer, twin.pointer)))
    }
}
