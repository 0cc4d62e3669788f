//! The memories of both functions, represented as one history of events since the cut point.
//!
//! The original's memory is exactly some initial memory at the cut point, updated by the shared events and by the
//! writes that only the original has made. The result's memory refines the same initial memory, updated by the shared
//! events and by the result's own writes. So wherever neither function has an unshared write, the result's memory
//! refines the original's, and a callee or the caller may observe it.
//!
//! A write becomes shared once the other function has made it too, and an unshared write is dropped once a shared one
//! overwrites it. This is how the checker accepts stores that are moved, merged, deleted or promoted to registers.

use std::rc::Rc;

use thimble_certificate::simulation::{Effort, Side, Symbol};
use thimble_ir::{Type, Value};
use thimble_semantics::{Attribute, Attributes};
use thimble_word::Opcode;

use crate::SymbolicPath;
use crate::address::{Extent, Location};
use crate::objects::{Object, Vouched, Voucher};
use crate::symbol::{Form, Sort};

/// How many scanned events count as one unit of work.
const EVENTS_PER_WORK: usize = 32;

/// What a write leaves in its bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    Value(Type, Symbol),
    /// This `i8` in each.
    Fill(Symbol),
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Write<'a> {
    pub location: Location,
    pub voucher: Option<Voucher<'a>>,
    pub contents: Contents,
    /// The only function that has made this write, or `None` if the write is shared.
    pub owner: Option<Side>,
    /// The instruction that it is reported as.
    pub writer: (Side, Value),
}

/// What a load has found. Where the two memories are shared, it is exactly what the original would load, even if the
/// result made the read.
#[derive(Clone, Copy)]
pub(super) struct Read<'a> {
    pub location: Location,
    pub ty: Type,
    pub contents: Symbol,
    /// The function in whose memory it was seen.
    pub reader: Side,
    /// If set, the contents are valid only for an access whose voucher is at least as strong as this one.
    pub premise: Option<Voucher<'a>>,
}

#[derive(Clone)]
pub(super) enum Event<'a> {
    Read(Read<'a>),
    Write(Write<'a>),
    /// Both functions have executed an instruction that may write anywhere. Holds the original's, with its operands.
    Effect(Value, Rc<[Symbol]>),
}

impl<'a> Write<'a> {
    pub fn vouched(&self) -> Vouched<'a> {
        (self.location, self.voucher)
    }
}

impl<'a> Event<'a> {
    fn unshared(&self) -> Option<&Write<'a>> {
        if let Self::Write(write @ Write { owner: Some(_), .. }) = self { Some(write) } else { None }
    }
}

impl<'a> SymbolicPath<'a> {
    /// The writes that only one function has made.
    pub(super) fn unshared(&self) -> impl Iterator<Item = &Write<'a>> {
        self.charge(self.history.len() / EVENTS_PER_WORK);
        self.history.iter().filter_map(Event::unshared)
    }

    /// What a function's memory holds now, if that is known. For the result, it is something that the memory refines.
    pub(super) fn look_up(&self, side: Side, wanted: Vouched<'_>, ty: Type) -> Option<Symbol> {
        let whole = |wanted: Vouched<'_>, ty| self.search(side, wanted, ty, true);
        let (location, voucher) = wanted;
        let byte = |number: u32| {
            let location =
                Location { offset: location.offset + i64::from(number), extent: Extent::Bytes(1), ..location };
            whole((location, voucher), Type::Integer(8))
        };
        whole(wanted, ty)
            .or_else(|| self.constant_contents(location, ty))
            .or_else(|| self.is_written_in_part(location).then(|| self.start.bytewise(ty, byte))?)
    }

    fn is_written_in_part(&self, location: Location) -> bool {
        let overlaps = |write: &Write<'_>| write.location.overlaps(location) && !write.location.covers(location);
        self.history.iter().any(|event| matches!(event, Event::Write(write) if overlaps(write)))
    }

    /// Whether the original's bytes are exactly what storing the loaded value would leave. They need not be, because a
    /// single poison byte makes the whole load poison.
    pub(super) fn is_stored_whole(&self, wanted: Vouched<'_>, ty: Type) -> bool {
        let is_settled = |contents: Symbol| self.ask(Effort::Glance, |inquiry| inquiry.is_settled(contents));
        self.is_dense(ty)
            && (self.search(Side::Before, wanted, ty, false).is_some()
                || self.look_up(Side::Before, wanted, ty).is_some_and(is_settled))
    }

    /// Whether a type is a scalar without padding, which a store would leave `undef`.
    fn is_dense(&self, ty: Type) -> bool {
        let types = self.start.context.world.types;
        types.scalar(ty) == ty && types.size(ty).is_some_and(|size| types.scalar_width(ty) == Some(8 * size))
    }

    /// The contents of a location according to the latest event that determines them, unless a later event may have
    /// changed them. `is_for_load` also accepts events that determine only the loaded value, and not which bytes are
    /// poison.
    fn search(&self, side: Side, wanted: Vouched<'_>, ty: Type, is_for_load: bool) -> Option<Symbol> {
        let history = &self.history;
        self.charge(history.len() / EVENTS_PER_WORK);
        let is_exact = |read: &Read<'_>| (read.location, read.ty) == (wanted.0, ty);
        let tells = |(number, event): (usize, &Event<'a>)| match event {
            Event::Read(read) if is_for_load && (read.location == wanted.0 || read.location.covers(wanted.0)) => {
                let contents = match is_exact(read) {
                    true => read.contents,
                    false => self.part_of_read(read, side, wanted.0, ty)?,
                };
                self.serves(read, &history[..number], side, wanted).then_some((number, Some(contents)))
            }
            Event::Write(write) if write.owner != Some(side.other()) && write.location.covers(wanted.0) => {
                let part = self.part(write, wanted.0, ty);
                Some((number, part.or_else(|| is_for_load.then(|| self.reinterpreted(write, wanted.0, ty))?)))
            }
            Event::Read(_) | Event::Write(_) | Event::Effect(..) => None,
        };
        let still_told = |(number, contents): (usize, Option<Symbol>)| {
            let keeps = |event: &Event<'a>, contents| {
                self.spares(event, side, wanted) || self.writes_again(event, wanted.0, Contents::Value(ty, contents))
            };
            contents.filter(|&contents| history[number + 1..].iter().all(|event| keeps(event, contents)))
        };
        let events = history.iter().enumerate().rev();
        let is_loose = |event: &Event<'_>| matches!(event, Event::Read(read) if !is_exact(read));
        let latest = events.clone().find_map(tells)?;
        // A read of just these bytes gives the symbol that the original has, so it is better than a part of a later one.
        let exact = is_loose(&history[latest.0]).then(|| events.filter(|it| !is_loose(it.1)).find_map(tells));
        exact.flatten().and_then(still_told).or_else(|| still_told(latest))
    }

    /// What a load of some of the bytes of an earlier one gives. If the earlier one was poison, a narrower one need not
    /// be, so only the result can use its value, which it need only refine.
    fn part_of_read(&self, read: &Read<'_>, side: Side, location: Location, ty: Type) -> Option<Symbol> {
        let offset = location.offset - read.location.offset;
        self.start.part_at((read.ty, read.contents), offset, ty).or_else(|| {
            (self.is_dense(read.ty) && self.is_dense(ty) && (side == Side::After || read.location == location))
                .then_some(())?;
            let bytes = self.start.bytes(Contents::Value(read.ty, read.contents), read.location.extent)?;
            self.start.loaded(bytes, offset.try_into().ok()?, ty)
        })
    }

    /// Whether an event rewrites a location's contents, and is aligned so that it overlaps it fully or not at all.
    fn writes_again(&self, event: &Event<'_>, location: Location, contents: Contents) -> bool {
        let (Event::Write(write), Extent::Bytes(size)) = (event, location.extent) else { return false };
        let is_aligned =
            |location: Location| (size as u64).is_power_of_two() && self.alignment(location) >= size as u64;
        write.contents == contents && is_aligned(write.location) && is_aligned(location)
    }

    /// Whether a read that followed the `earlier` events also gives the contents of this function's memory at that
    /// time.
    fn serves(&self, read: &Read<'_>, earlier: &[Event<'a>], side: Side, wanted: Vouched<'_>) -> bool {
        let promises_as_much = |Voucher(premise): Voucher<'_>| {
            let extends = |tag: &thimble_semantics::AccessTag| premise.is_some_and(|it| tag.steps.ends_with(&it.steps));
            wanted.1.is_some_and(|Voucher(tag)| premise.is_none() || tag.is_some_and(extends))
        };
        let is_apart = |write: &Write<'_>| self.are_apart(write.vouched(), wanted);
        read.premise.is_none_or(promises_as_much)
            && (read.reader == side || earlier.iter().filter_map(Event::unshared).all(is_apart))
    }

    /// Whether an event leaves a location of one function's memory as it was.
    fn spares(&self, event: &Event<'_>, side: Side, kept: Vouched<'_>) -> bool {
        match event {
            Event::Read(_) => true,
            Event::Write(write) => write.owner == Some(side.other()) || self.are_apart(write.vouched(), kept),
            Event::Effect(instruction, operands) => self.is_spared_by((*instruction, operands), kept),
        }
    }

    /// The value of a type that some of a write's bytes hold.
    fn part(&self, write: &Write<'_>, location: Location, ty: Type) -> Option<Symbol> {
        let (start, world) = (&self.start, &self.start.context.world);
        let fills_its_bytes = matches!(ty, Type::Integer(width) if width.is_multiple_of(8));
        match write.contents {
            Contents::Value(stored, value) if stored == ty && write.location == location => Some(value),
            Contents::Value(Type::Integer(stored), value) if fills_its_bytes && stored.is_multiple_of(8) => {
                // Extracted bytes keep neither the whole value's provenance nor a common choice of `undef`.
                let is_plain = start.symbols.borrow()[value].is_steady && !start.symbols.borrow()[value].has_origin;
                let (width, below) = (ty.width()?, 8 * (location.offset - write.location.offset) as u32);
                let shift = if world.types.data_layout().big_endian { stored - width - below } else { below };
                let shifted = || start.operate(Opcode::LShr, stored, &[value, start.integer(stored, shift.into())]);
                is_plain.then(|| start.operate(Opcode::Trunc, width, &[if shift == 0 { value } else { shifted() }]))
            }
            Contents::Fill(byte) => {
                let form = start.symbols.borrow().form(byte).clone();
                match form {
                    Form::Poison => Some(start.make(Form::Poison, world.sort(ty), &[])),
                    Form::Undef if world.sort(ty) != Sort::Other => Some(start.undef(ty)),
                    Form::Integer(0) if ty == Type::POINTER && world.null_is_unique && world.pointers_are_addresses => {
                        Some(start.make(Form::Integer(0), Sort::Pointer, &[]))
                    }
                    Form::Integer(byte) if fills_its_bytes => {
                        Some(start.integer(ty.width()?, byte * (u128::MAX / 255)))
                    }
                    _ => (ty == Type::Integer(8)).then_some(byte),
                }
            }
            Contents::Value(..) | Contents::Unknown => None,
        }
    }

    /// What a load of any type finds in some of a write's bytes.
    fn reinterpreted(&self, write: &Write<'_>, location: Location, ty: Type) -> Option<Symbol> {
        let offset = if let Contents::Value(..) = write.contents { location.offset - write.location.offset } else { 0 };
        let part = if let Contents::Value(stored, value) = write.contents {
            self.start.part_at((stored, value), offset, ty)
        } else {
            None
        };
        part.or_else(|| {
            self.start.loaded(self.start.bytes(write.contents, location.extent)?, offset.try_into().ok()?, ty)
        })
    }

    /// The contents that a `memcpy` reads from a location, if a single write produced all of them.
    pub(super) fn copied(&self, side: Side, from: Location) -> Contents {
        let wanted = (from, (side == Side::Before).then_some(Voucher(None)));
        match self.history.iter().rfind(|event| !self.spares(event, side, wanted)) {
            Some(Event::Write(write @ Write { contents: Contents::Fill(_), .. })) if write.location.covers(from) => {
                write.contents
            }
            Some(Event::Write(write)) if write.location == from => write.contents,
            Some(Event::Read(_) | Event::Write(_) | Event::Effect(..)) | None => Contents::Unknown,
        }
    }

    /// Contents that the result's bytes at a location refine, if they have been loaded as one value. A store of that
    /// value differs from them only by spreading poison.
    pub(super) fn loaded_whole(&self, location: Location) -> Option<Contents> {
        let ty = self.history.iter().rev().find_map(|event| match event {
            Event::Read(read) if read.location == location && self.is_dense(read.ty) => Some(read.ty),
            Event::Read(_) | Event::Write(_) | Event::Effect(..) => None,
        })?;
        Some(Contents::Value(ty, self.look_up(Side::After, (location, None), ty)?))
    }

    /// Records a write, and marks as shared every piece of it that can be.
    pub(super) fn write(&mut self, write: Write<'a>) {
        self.cut(write.location);
        let Some(side) = write.owner else { return self.push_shared(write) };
        let opposite = self.unshared().filter(|other| other.owner == Some(side.other()));
        let ends: Vec<_> = opposite.filter_map(|other| other.location.span_beside(write.location)).flatten().collect();
        for piece in self.pieces(write, &ends) {
            if !self.share_with_earlier(side, piece) && !self.share_if_idle(side, piece) {
                self.history.push(Event::Write(piece));
            }
        }
    }

    /// Cuts the unshared writes where a location begins and ends, so that each piece is all inside or all outside it.
    fn cut(&mut self, location: Location) {
        for number in (0..self.history.len()).rev() {
            let Some(&write) = self.history[number].unshared() else { continue };
            if let Some(ends) = location.span_beside(write.location) {
                let pieces = self.pieces(write, &ends);
                self.history.splice(number..=number, pieces.into_iter().map(Event::Write));
            }
        }
    }

    fn pieces(&self, write: Write<'a>, ends: &[i64]) -> Vec<Write<'a>> {
        let Some([low, high]) = write.location.span_beside(write.location) else { return vec![write] };
        let mut ends: Vec<_> =
            ends.iter().copied().filter(|end| (low..high).contains(end)).chain([low, high]).collect();
        ends.sort_unstable();
        ends.dedup();
        let piece = |ends: &[i64]| {
            let location = Location { offset: ends[0], extent: Extent::Bytes(ends[1] - ends[0]), ..write.location };
            let contents = match write.contents {
                Contents::Value(Type::Integer(_), _) => {
                    let ty = Type::Integer(8 * (ends[1] - ends[0]) as u32);
                    self.part(&write, location, ty).map_or(Contents::Unknown, |part| Contents::Value(ty, part))
                }
                Contents::Value(..) | Contents::Unknown => Contents::Unknown,
                fill @ Contents::Fill(_) => fill,
            };
            Write { location, contents, ..write }
        };
        match self.elements(write).filter(|_| ends.len() > 2) {
            Some(elements) => elements.into_iter().flat_map(|element| self.pieces(element, &ends)).collect(),
            None if ends.len() > 2 => ends.windows(2).map(piece).collect(),
            None => vec![write],
        }
    }

    /// Splits a store of a vector or an aggregate into a store for each element, and a store of `undef` for each gap.
    fn elements(&self, write: Write<'a>) -> Option<Vec<Write<'a>>> {
        let (Contents::Value(ty, value), Extent::Bytes(total)) = (write.contents, write.location.extent) else {
            return None;
        };
        // The pieces are sampled independently, which must not add to the contents that the original can produce.
        (write.owner == Some(Side::After) || self.start.symbols.borrow().has_independent_elements(value))
            .then_some(())?;
        let piece = |start: i64, end: i64, contents| {
            let location = Location {
                offset: write.location.offset + start,
                extent: Extent::Bytes(end - start),
                ..write.location
            };
            (start < end).then_some(Write { location, contents, ..write })
        };
        let (mut pieces, mut end, gap) = (Vec::new(), 0, Contents::Fill(self.start.undef(Type::Integer(8))));
        for (number, (element, start, size)) in self.start.places(ty)?.into_iter().enumerate() {
            pieces.extend(piece(end, start, gap));
            end = start + size;
            pieces.extend(piece(
                start,
                end,
                Contents::Value(element, self.start.element((ty, value), number, element)),
            ));
        }
        pieces.extend(piece(end, total, gap));
        Some(pieces)
    }

    /// Pairs a write with an earlier write of the other function, as if both had happened at the earlier time. No event
    /// in between may clobber the location.
    fn share_with_earlier(&mut self, side: Side, write: Write<'a>) -> bool {
        let is_counterpart = |other: &&Write<'_>| other.owner == Some(side.other()) && other.location == write.location;
        let found = self
            .history
            .iter()
            .enumerate()
            .rev()
            .find_map(|(number, it)| Some((number, *it.unshared().filter(is_counterpart)?)));
        let Some((number, earlier)) = found else { return false };
        let (old, new) = if side == Side::Before { (write, earlier) } else { (earlier, write) };
        let moved = (write.location, old.voucher.or(new.voucher));
        if !self.history[number + 1..].iter().all(|event| self.spares(event, side, moved))
            || !self.refines_write(&new, &old)
        {
            return false;
        }
        // This function's reads since then happened before its write, so those that may overlap it are stale.
        let later = self.history.split_off(number + 1);
        let is_stale = |read: &Read<'a>| read.reader == side && !self.are_apart(moved, (read.location, read.premise));
        let later: Vec<_> =
            later.into_iter().filter(|event| !matches!(event, Event::Read(read) if is_stale(read))).collect();
        self.history.pop();
        self.push_shared(old);
        self.history.extend(later);
        true
    }

    /// Marks a write as shared without a counterpart, if the result's memory still refines the original's afterwards.
    fn share_if_idle(&mut self, side: Side, write: Write<'a>) -> bool {
        let is_poison = |symbol: Symbol| *self.start.symbols.borrow().form(symbol) == Form::Poison;
        // Any bits refine the padding that the original leaves in an integer's last byte.
        let reaches_each_byte = |ty: Type| matches!(ty, Type::Integer(_)) || self.start.has_no_padding(ty);
        let is_comparable = |ty: Type| self.is_dense(ty) || side == Side::Before && reaches_each_byte(ty);
        let contents = match (write.contents, side) {
            (_, Side::Before) if self.may_initialize(write.location) => return false,
            (Contents::Value(ty, _), _) if !is_comparable(ty) => return false,
            (Contents::Value(ty, _), Side::After) if !self.is_stored_whole(write.vouched(), ty) => return false,
            (Contents::Value(_, value) | Contents::Fill(value), Side::Before) if is_poison(value) => write.contents,
            (Contents::Value(ty, value), _) => {
                let Some(present) = self.look_up(side.other(), write.vouched(), ty) else { return false };
                let (old, new) = if side == Side::Before { (value, present) } else { (present, value) };
                if !self.ask(Effort::Glance, |inquiry| inquiry.refines(new, old)) {
                    return false;
                }
                Contents::Value(ty, old)
            }
            (Contents::Fill(_) | Contents::Unknown, _) => return false,
        };
        self.push_shared(Write { contents, ..write });
        true
    }

    /// Whether a write may be the one that `initializes` promises. An atomic or volatile store before it is undefined.
    pub(super) fn may_initialize(&self, location: Location) -> bool {
        let parameters = &self.track(Side::After).function.signature().interface.parameters;
        parameters.iter().flat_map(Attributes::with_arguments).any(|it| matches!(it, Attribute::Initializes(_)))
            && !self.objects(location.base).iter().all(|it| matches!(it, Object::Global(_) | Object::Allocated(_)))
    }

    /// Whether the first of two writes to one location leaves something that refines what the second does.
    fn refines_write(&self, new: &Write<'_>, old: &Write<'_>) -> bool {
        let values = match (new.contents, old.contents) {
            (Contents::Fill(new), Contents::Fill(old)) => Some((new, old)),
            // A store of poison leaves its padding `undef`, and a fill of poison does not.
            (Contents::Fill(_), Contents::Value(ty, _)) if !self.is_dense(ty) => None,
            (Contents::Value(ty, _), _) | (_, Contents::Value(ty, _)) => {
                self.part(new, new.location, ty).zip(self.part(old, old.location, ty))
            }
            _ => None,
        };
        let bytes = |write: &Write<'_>| self.start.bytes(write.contents, write.location.extent);
        let values = values.or_else(|| bytes(new).zip(bytes(old)));
        values.is_some_and(|(new, old)| self.ask(Effort::Thorough, |inquiry| inquiry.refines(new, old)))
    }

    /// Adds a shared write, and forgets the unshared writes that it covers.
    fn push_shared(&mut self, write: Write<'a>) {
        self.charge(self.history.len() / EVENTS_PER_WORK);
        self.history.retain(|event| event.unshared().is_none_or(|other| !write.location.covers(other.location)));
        self.history.push(Event::Write(Write { owner: None, ..write }));
    }
}
