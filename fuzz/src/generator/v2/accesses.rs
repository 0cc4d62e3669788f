//! Addresses, loads and stores. Accesses return to the same few places, so that many are redundant or overlap.

use thimble_ir::{Inst, Metadata, MetadataKind, Shape, Type, Value};
use thimble_semantics::{Access, Atomic, Gep, GepFlags, Ordering, Update};
use thimble_word::{Flags, Opcode, mask};

use super::flow::Known;
use super::objects::Object;
use super::types::{BYTE, Class, INT, LONG};
use super::{Features, Writer};

/// An address, and how it is accessed.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub object: Object,
    pub address: Value,
    pub ty: Type,
    pub alignment: u64,
    /// How many bytes of the object certainly follow the address.
    pub room: u64,
}

/// What is known about the offset from one address to another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// It stays within its object, and is not negative.
    Forward,
    /// It stays in its object.
    Within,
    Anywhere,
}

/// The alignment of the address at this byte offset into an object.
pub(super) fn alignment_at(offset: u64) -> u64 {
    1 << (offset | 8).trailing_zeros()
}

impl Writer<'_, '_> {
    /// A `getelementptr`, with some of the flags that hold for it.
    pub(super) fn gep(&mut self, source: Type, operands: &[Value], reach: Reach) -> Value {
        let forward = if reach == Reach::Forward { GepFlags::NUW } else { GepFlags::empty() };
        let flags = match self.dice.below(10) {
            _ if reach == Reach::Anywhere => GepFlags::empty(),
            0..3 => GepFlags::empty(),
            3..6 if self.has(Features::FLAGS) => {
                self.dice.pick(&[GepFlags::INBOUNDS, GepFlags::INBOUNDS, GepFlags::NUSW, forward]) | forward
            }
            _ => GepFlags::INBOUNDS,
        };
        let ty = self.like(self.ty(operands[operands.len() - 1]), Type::POINTER);
        self.builder.instruction(Inst::Gep(Gep { flags, source }), ty, operands)
    }

    /// The address of an element within the object, or at its end.
    pub(super) fn element_at(&mut self, base: Value, ty: Type, index: i128) -> Value {
        if index == 0 {
            return base;
        }
        let (reach, index) = (if index > 0 { Reach::Forward } else { Reach::Within }, self.integer(LONG, index));
        self.gep(ty, &[base, index], reach)
    }

    /// An integer as an index from 0 to below `length`.
    pub(super) fn index_below(&mut self, value: Value, length: u64) -> Value {
        let bits = length.ilog2().min(self.width(self.ty(value)) - 1);
        self.with_number(Opcode::And, value, mask(bits + 1) as i128 >> 1)
    }

    /// An index as an operand of `getelementptr`, which extends it by its sign if it is narrow.
    pub(super) fn as_index(&mut self, index: Value, may_be_negative: bool) -> Value {
        let (ty, width) = (self.like(self.ty(index), LONG), self.width(self.ty(index)));
        let opcode = match width {
            64 => return index,
            65.. => Opcode::Trunc,
            _ if self.dice.chance(25) || !self.has(Features::WIDTHS) => return index,
            _ if may_be_negative || self.dice.chance(50) => Opcode::SExt,
            _ => Opcode::ZExt,
        };
        let operator = self.with_some_flags(opcode, opcode.allowed_flags() & Flags::NNEG);
        self.operate(operator, ty, &[index])
    }

    /// The type of a new access.
    pub(super) fn stored_type(&mut self) -> Type {
        match self.compound_type(25) {
            Some(ty) => ty,
            None if self.has(Features::OVERLAPS) && self.dice.chance(50) => Type::Integer(8 << self.dice.below(4)),
            None if self.sometimes(Features::FLOATS, 25) => self.palette.format.ty(),
            None => self.palette.stored,
        }
    }

    /// A new address near the start of an object, for an access of this type if that fits.
    pub(super) fn place_in(&mut self, object: Object, ty: Type) -> Place {
        let ty = if self.size(ty) <= object.bytes { ty } else { self.palette.stored };
        let (base, size) = (object.address, self.size(ty));
        // A vector with an unusual number of lanes is followed by padding.
        let stride = self.types().stride(ty).unwrap_or(size);
        let length = ((object.bytes - size) / stride + 1).min(4);
        let (address, last_offset, alignment) = match self.dice.below(16) {
            0..5 => (base, 0, 8),
            5..8 if self.has(Features::OVERLAPS) => {
                let offset = self.dice.below((object.bytes - size).min(9) as usize + 1) as u64;
                (self.element_at(base, BYTE, offset.into()), offset, alignment_at(offset))
            }
            5..10 => {
                let index = self.dice.below(length as usize) as u64;
                (self.element_at(base, ty, index.into()), index * stride, alignment_at(index * stride))
            }
            _ => (self.varying_address(base, ty, length), (length - 1) * stride, alignment_at(stride)),
        };
        let alignment = if self.dice.chance(10) { 1 } else { alignment.min(size.next_power_of_two()) };
        let place = Place { object, address, ty, alignment, room: object.bytes - last_offset };
        self.draft.scope.known.push(Known::Place(place));
        place
    }

    /// The address of one of the first `length` elements, with an index that is computed at run time.
    fn varying_address(&mut self, base: Value, ty: Type, length: u64) -> Value {
        let value = self.integer_value();
        let (index, last) = (self.index_below(value, length), (1i128 << length.ilog2()) - 1);
        match self.dice.below(8) {
            0..3 => {
                let index = self.as_index(index, false);
                self.gep(ty, &[base, index], Reach::Forward)
            }
            3 => {
                let (array, zero) = (self.builder.intern(Shape::Array { length, element: ty }), self.integer(LONG, 0));
                let index = self.as_index(index, false);
                self.gep(array, &[base, zero, index], Reach::Forward)
            }
            // These cases first move to another address, and then step back.
            4 => {
                let (distance, index) = (self.dice.pick(&[1000, -1000, last]), self.as_index(index, false));
                let [there, back] = [distance, -distance].map(|distance| self.integer(LONG, distance));
                let far = self.gep(ty, &[base, there], Reach::Anywhere);
                let far = self.gep(ty, &[far, index], Reach::Anywhere);
                self.gep(ty, &[far, back], Reach::Anywhere)
            }
            _ => {
                let (later, zero) = (self.element_at(base, ty, last), self.integer_like(index, 0));
                let back = if self.dice.chance(50) {
                    self.binary(Opcode::Sub, zero, index)
                } else {
                    self.with_number(Opcode::Add, index, -last)
                };
                let back = self.as_index(back, true);
                self.gep(ty, &[later, back], Reach::Within)
            }
        }
    }

    /// A place that was accessed before, at times with another type, or else a new one.
    pub(super) fn place(&mut self) -> Place {
        let places = self.known(|known| if let Known::Place(place) = known { Some(place) } else { None });
        let (old, ty) = (self.dice.pick_recent(&places), self.stored_type());
        match (old, self.dice.below(10)) {
            (Some(old), 0 | 1) if self.has(Features::OVERLAPS) && self.size(ty) <= old.room => Place { ty, ..old },
            (Some(old), 0..6) => old,
            (Some(old), 6) => self.place_in(old.object, ty),
            _ => {
                let object = self.object();
                self.place_in(object, ty)
            }
        }
    }

    /// A place that may be written.
    pub(super) fn target(&mut self) -> Place {
        let place = self.place();
        if place.object.is_writable {
            return place;
        }
        let object = self.object_that(|object| object.is_writable);
        self.place_in(object, place.ty)
    }

    /// Emits a store, or a load whose result is used.
    pub(super) fn access(&mut self, place: Place) {
        if place.object.is_writable && self.dice.chance(50) {
            let value = self.operand(place.ty);
            self.store(value, place);
        } else {
            let loaded = self.load(place);
            self.keep(loaded);
        }
    }

    pub(super) fn any_load(&mut self) -> Value {
        let place = self.place();
        self.load(place)
    }

    /// Stores a new value, or one that is derived from the place's old contents.
    pub(super) fn any_store(&mut self) {
        let place = self.target();
        let mut value = self.operand(place.ty);
        if self.dice.chance(25) {
            let old = self.load(place);
            value = if self.dice.chance(20) { old } else { self.derive(old) };
        }
        self.store(value, place);
    }

    pub(super) fn load(&mut self, place: Place) -> Value {
        let access = self.manner(place, &[Ordering::Unordered, Ordering::Monotonic, Ordering::Acquire]);
        let load = self.builder.instruction(Inst::Load(access), place.ty, &[place.address]);
        self.tag(load, place.object);
        if self.class(place.ty) != Class::Aggregate && self.sometimes(Features::ATTRIBUTES, 20) {
            self.attach(load, MetadataKind::NoUndef, Metadata::Tuple([].into()));
        }
        if let Type::Integer(width) = place.ty
            && self.sometimes(Features::ATTRIBUTES, 5)
        {
            let [first, last] = self.interval(width);
            self.attach_range(load, first, last + 1);
        }
        self.remember(load)
    }

    fn attach_range(&mut self, load: Value, first: u128, end: u128) {
        let bounds = [first, end].map(|bound| self.metadata_number(self.ty(load), bound));
        self.attach(load, MetadataKind::Range, Metadata::Tuple(bounds.into()));
    }

    /// Stores a value as the type of the place, unless that may not be written.
    pub(super) fn store(&mut self, value: Value, place: Place) {
        if place.object.is_writable {
            let value = self.convert(value, place.ty);
            let access = self.manner(place, &[Ordering::Unordered, Ordering::Monotonic, Ordering::Release]);
            let store = self.builder.instruction(Inst::Store(access), Type::Void, &[value, place.address]);
            self.tag(store, place.object);
        }
    }

    /// Chooses whether an access is atomic or volatile. Most are neither.
    fn manner(&mut self, place: Place, orderings: &[Ordering]) -> Access {
        let is_atomic = self.can_be_atomic(place) && self.sometimes(Features::ATOMICS, 15);
        let atomic = is_atomic.then(|| self.atomic(orderings));
        Access { alignment: Some(place.alignment), is_volatile: self.sometimes(Features::ATOMICS, 10), atomic }
    }

    fn can_be_atomic(&self, place: Place) -> bool {
        matches!(place.ty, Type::Integer(_)) && place.alignment >= self.size(place.ty)
    }

    fn atomic(&mut self, orderings: &[Ordering]) -> Atomic {
        let ordering = if self.dice.chance(20) { Ordering::SequentiallyConsistent } else { self.dice.pick(orderings) };
        Atomic { ordering, scope: None, is_elementwise: false }
    }

    /// An `atomicrmw`, a `cmpxchg` or a `fence`.
    pub(super) fn atomic_update(&mut self) {
        use Update::*;
        let (place, atomic) =
            (self.target(), self.atomic(&[Ordering::AcquireRelease, Ordering::Acquire, Ordering::Release]));
        if !self.can_be_atomic(place) {
            self.builder.instruction(Inst::Fence(atomic), Type::Void, &[]);
            return;
        }
        let atomic = Some(if self.dice.chance(50) { self.atomic(&[Ordering::Monotonic]) } else { atomic });
        let (access, operand) =
            (Access { alignment: Some(place.alignment), is_volatile: false, atomic }, self.operand(place.ty));
        let old = if self.dice.chance(30) {
            let pair = self.builder.intern(Shape::Structure { fields: vec![place.ty, Type::BOOLEAN], packed: false });
            let (expected, failure) = (self.operand(place.ty), Ordering::Monotonic);
            let exchange = Inst::CompareExchange { access, failure, is_weak: false };
            self.builder.instruction(exchange, pair, &[place.address, expected, operand])
        } else {
            let update = self.dice.pick(&[Exchange, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin]);
            self.builder.instruction(Inst::Update(update, access), place.ty, &[place.address, operand])
        };
        self.keep(old);
    }

    /// Gives an access the `!tbaa` of its object, or that of `char`.
    fn tag(&mut self, access: Value, object: Object) {
        if self.has(Features::ALIASING) && self.palette.has_tags && !self.dice.chance(15) {
            let name = object.tag.filter(|_| !self.dice.chance(15));
            let tag = self.access_tag(name);
            self.attach(access, MetadataKind::Tbaa, tag);
        }
    }

    /// A load without metadata, from an address that is suitably aligned.
    pub(super) fn load_plainly(&mut self, ty: Type, address: Value) -> Value {
        let access = Access { alignment: Some(alignment_at(self.size(ty))), ..Access::default() };
        self.builder.instruction(Inst::Load(access), ty, &[address])
    }

    pub(super) fn store_plainly(&mut self, value: Value, address: Value) {
        let access = Access { alignment: Some(alignment_at(self.size(self.ty(value)))), ..Access::default() };
        self.builder.instruction(Inst::Store(access), Type::Void, &[value, address]);
    }

    /// An entry of the constant table.
    pub(super) fn table_entry(&mut self) -> Value {
        let (table, ty) = (self.table(), if self.sometimes(Features::OVERLAPS, 30) { INT } else { BYTE });
        let address = self.varying_address(table.address, ty, table.bytes / self.size(ty));
        let entry = self.load_plainly(ty, address);
        if ty == BYTE && self.has(Features::ATTRIBUTES) {
            self.attach_range(entry, 0, 5);
        }
        entry
    }
}
