//! Sequences of accesses in one block, which exercise store forwarding, dead store elimination, `memcpy` forwarding and
//! the SLP vectorizer.

use thimble_ir::{Form, Type, Value};
use thimble_semantics::Attribute;
use thimble_word::{Flags, Opcode};

use super::accesses::{Place, Reach, alignment_at};
use super::objects::Object;
use super::patterns::IDIOMS;
use super::types::{BYTE, Class, INT, LONG};
use super::{Features, Step, Writer};

impl Writer<'_, '_> {
    pub(super) fn sequence(&mut self) {
        let steps: [(usize, Step); 8] = [
            (8, Self::mixed_accesses),
            (7, Self::access_past_another),
            (2, Self::parallel_lanes),
            (self.weight(Features::POINTERS, 2), Self::relate_addresses),
            (self.weight(Features::OVERLAPS, 2), Self::value_in_parts),
            (self.weight(Features::COPIES, 5), Self::copy_through_temporary),
            (self.weight(Features::COPIES, 3), Self::transfer),
            (self.weight(Features::VECTORS | Features::INTRINSICS, 3), Self::masked_access),
        ];
        self.dice.weighted(&steps)(self);
    }

    /// Emits random accesses. The loaded values are observed only afterwards, so that nothing else separates the
    /// accesses.
    fn mixed_accesses(&mut self) {
        let mut loaded = Vec::new();
        for _ in 0..3 + self.dice.below(4) {
            match self.dice.below(12) {
                0..4 => loaded.push(self.any_load()),
                4 | 5 if self.has(Features::COPIES) => self.transfer(),
                6 if self.has(Features::CALLS) => self.external_call(),
                7 if !loaded.is_empty() => {
                    let (value, place) = (self.dice.pick(&loaded), self.target());
                    let fits = self.size(self.ty(value)) <= place.room;
                    self.store(value, Place { ty: if fits { self.ty(value) } else { place.ty }, ..place });
                }
                _ => self.any_store(),
            }
        }
        loaded.into_iter().for_each(|value| self.observe(value));
    }

    /// Two places that may overlap: within one object, or at the start of two that may be the same.
    pub(super) fn rival_places(&mut self) -> [Place; 2] {
        let (object, [ty, other_type]) = (self.object(), [(); 2].map(|()| self.stored_type()));
        let other = if self.dice.chance(35) { object } else { self.object_that(|other| *other != object) };
        if other != object && self.size(ty) <= object.bytes.min(other.bytes) && self.dice.chance(65) {
            return [object, other].map(|object| self.element_place(object, ty, 0));
        }
        [self.place_in(object, ty), self.place_in(other, other_type)]
    }

    /// Two accesses to one place, and between them one that may touch it through another pointer or in part.
    fn access_past_another(&mut self) {
        let [place, between] = self.rival_places();
        let (places, mut loaded) = ([place, between, place], Vec::new());
        let values = places.map(|place| self.operand(place.ty));
        // Each entry says which of the three accesses are stores.
        let stores = self.dice.pick(&[
            [true, true, false],
            [true, true, false],
            [false, true, false],
            [true, false, true],
            [true, true, true],
            [false, true, true],
        ]);
        for ((place, value), is_store) in places.into_iter().zip(values).zip(stores) {
            match loaded.first() {
                _ if !is_store => loaded.push(self.load(place)),
                Some(&old) if place == places[0] && !stores[0] => self.store(old, place),
                _ if place == between && self.sometimes(Features::CALLS, 20) => self.call_on(between.object),
                _ => self.store(value, place),
            }
        }
        loaded.into_iter().for_each(|value| self.observe(value));
    }

    /// The element of an array at a constant index.
    pub(super) fn element_place(&mut self, object: Object, ty: Type, index: u64) -> Place {
        let (offset, address) = (index * self.size(ty), self.element_at(object.address, ty, index.into()));
        Place { object, address, ty, alignment: alignment_at(offset | self.size(ty)), room: object.bytes - offset }
    }

    /// The same expression on neighbouring elements, whose results are stored side by side or reduced.
    fn parallel_lanes(&mut self) {
        let (ty, is_stored) = (self.element_type(), self.dice.chance(65));
        let (lanes, is_float) = (self.dice.pick(&[2, 4, 4, 3]), self.class(ty) == Class::Float);
        let bytes = lanes * self.size(ty);
        let [source, target] =
            [false, true].map(|writes| self.object_that(|it| it.bytes >= bytes && (it.is_writable || !writes)));
        let (pattern, mut instance) = (self.pattern(&IDIOMS, is_float), self.mild_instance(ty));
        let (shared, keeps_numbers, is_rotated) = (self.value(ty), self.dice.chance(50), self.dice.chance(30));
        let mut results = Vec::new();
        for lane in 0..lanes {
            let place = self.element_place(source, ty, (lane + u64::from(is_rotated)) % lanes);
            let element = self.load(place);
            instance.unbind(keeps_numbers);
            instance.bind(if is_float { "f" } else { "x" }, element);
            instance.bind(if is_float { "g" } else { "y" }, shared);
            // Some lanes are plain copies, which the vectorizer must pad with an identity operation.
            let result = if self.dice.chance(10) { element } else { self.instantiate(pattern, &mut instance) };
            results.push(self.convert(result, ty));
        }
        if is_stored {
            for (result, lane) in results.into_iter().zip(0..) {
                let place = self.element_place(target, ty, lane);
                self.store(result, place);
            }
        } else {
            let opcode = self.dice.pick(&[Opcode::Add, Opcode::Xor, Opcode::And, Opcode::Or, Opcode::Mul]);
            let combine = |sum, next| if is_float { self.float_sum(sum, next) } else { self.binary(opcode, sum, next) };
            let sum = results.into_iter().reduce(combine).expect("there are lanes");
            self.observe(sum);
        }
    }

    /// Loads an integer in parts and joins them, or stores it in parts, in either order of bytes.
    fn value_in_parts(&mut self) {
        let (part, count) =
            self.dice.pick(&[(BYTE, 2), (BYTE, 4), (Type::Integer(16), 2), (Type::Integer(16), 4), (INT, 2)]);
        let (whole, object) = (Type::Integer(self.width(part) * count as u32), self.object());
        let (is_reversed, is_stored) = (self.dice.chance(30), self.dice.chance(40));
        let mut value = if is_stored { self.value(whole) } else { self.integer(whole, 0) };
        for index in 0..count {
            let place = self.element_place(object, part, index);
            let shift = i128::from(if is_reversed { count - 1 - index } else { index }) * i128::from(self.width(part));
            if is_stored {
                let shifted = if shift == 0 { value } else { self.with_number(Opcode::LShr, value, shift) };
                let piece = self.operate(Opcode::Trunc.into(), part, &[shifted]);
                self.store(piece, place);
            } else {
                let piece = self.load(place);
                let piece = self.operate(Opcode::ZExt.into(), whole, &[piece]);
                let shl = self.with_some_flags(Opcode::Shl, Flags::NUW);
                let piece = if shift == 0 { piece } else { self.with_number(shl, piece, shift) };
                value = if index == 0 { piece } else { self.binary(Opcode::Or, value, piece) };
            }
            if self.dice.chance(12) {
                self.any_store();
            }
        }
        if !is_stored {
            self.observe(value);
        }
    }

    /// Gives all of an object some contents.
    pub(super) fn fill(&mut self, object: Object) {
        let whole = self.start_of(object);
        let length = self.integer(LONG, object.bytes.into());
        if self.sometimes(Features::COPIES, 50) {
            let source = self.object_that(|source| source.bytes >= object.bytes && *source != object);
            let source = self.start_of(source);
            self.copy("memcpy", whole, source, length);
        } else if self.has(Features::COPIES) {
            self.memset(whole, length);
        } else {
            let ty = if object.bytes <= 16 && self.palette.stored != BYTE { self.palette.stored } else { LONG };
            for index in 0..object.bytes / self.size(ty) {
                let (place, value) = (self.element_place(object, ty, index), self.operand(ty));
                self.store(value, place);
            }
        }
    }

    fn start_of(&self, object: Object) -> Place {
        Place { object, address: object.address, ty: BYTE, alignment: 8, room: object.bytes }
    }

    /// A `memset`, `memcpy` or `memmove`.
    pub(super) fn transfer(&mut self) {
        let (target, source) = (self.target(), self.place());
        let length = self.length(target.room.min(source.room));
        match self.dice.below(6) {
            0 | 1 => self.memset(target, length),
            // Pointers into different objects seldom overlap. An input on which they do is discarded.
            2 | 3 if target.object != source.object => self.copy("memcpy", target, source, length),
            _ => self.copy("memmove", target, source, length),
        }
    }

    /// A number of bytes up to `most`.
    fn length(&mut self, most: u64) -> Value {
        if self.dice.chance(20) {
            let value = self.integer_value();
            let length = self.index_below(value, most.min(16) + 1);
            return self.convert(length, LONG);
        }
        let any = self.dice.below(33) as u64;
        let length = self.dice.pick(&[16, 8, 4, 32, 12, 24, 2, 1, any, any]).min(most);
        self.integer(LONG, length.into())
    }

    fn memset(&mut self, target: Place, length: Value) {
        let byte = if self.dice.chance(40) { self.integer(BYTE, 0) } else { self.operand(BYTE) };
        self.memory_intrinsic("llvm.memset.p0.i64", [target.address, byte, length], &[target]);
    }

    fn copy(&mut self, name: &str, target: Place, source: Place, length: Value) {
        self.memory_intrinsic(
            &format!("llvm.{name}.p0.p0.i64"),
            [target.address, source.address, length],
            &[target, source],
        );
    }

    fn memory_intrinsic(&mut self, name: &str, arguments: [Value; 3], places: &[Place]) {
        let is_volatile = self.sometimes(Features::ATOMICS, 5);
        let (is_volatile, is_aligned) = (self.integer(Type::BOOLEAN, is_volatile.into()), self.dice.chance(60));
        self.call_with(name, Type::Void, &[&arguments[..], &[is_volatile]].concat(), |call| {
            for (attributes, place) in call.site.parameters.iter_mut().zip(places).filter(|_| is_aligned) {
                attributes.set(Attribute::Align(place.alignment));
            }
        });
    }

    /// Fills an alloca and copies it elsewhere, with surrounding code that may keep either copy from being eliminated.
    fn copy_through_temporary(&mut self) {
        self.with_spare_alloca(|this, temporary| {
            let target = this.object_that(|object| object.is_writable && *object != temporary);
            let disturb = |this: &mut Self| match this.dice.below(6) {
                0 | 1 => this.any_store(),
                2 if this.has(Features::CALLS) => this.call_on(temporary),
                3 => this.show_object(temporary),
                _ => {}
            };
            disturb(this);
            let bytes = temporary.bytes.min(target.bytes);
            let length = if this.dice.chance(30) { this.length(bytes) } else { this.integer(LONG, bytes.into()) };
            this.copy("memcpy", this.start_of(target), this.start_of(temporary), length);
            disturb(this);
            this.show_object(target);
        });
    }

    /// A masked load or store, of neighbouring elements or by a vector of addresses.
    fn masked_access(&mut self) {
        let ty = self.dice.pick(&self.palette.vectors);
        let (element, mask_type, is_store) = (self.scalar(ty), self.like(ty, Type::BOOLEAN), self.dice.chance(50));
        let bytes = self.size(ty);
        let object = self.object_that(|object| object.bytes >= bytes && object.is_writable);
        let mask = if self.dice.chance(50) { self.constant(mask_type) } else { self.value(mask_type) };
        let (value, mut address, mut names) = (self.operand(ty), object.address, ["masked.load", "masked.store"]);
        if self.dice.chance(35) {
            let indices = self.value(self.palette.vectors[0]);
            let indices = self.index_below(indices, object.bytes / self.size(element));
            let indices = self.as_index(indices, false);
            (address, names) =
                (self.gep(element, &[address, indices], Reach::Forward), ["masked.gather", "masked.scatter"]);
        }
        let (overloads, name) = ([ty, self.ty(address)], names[usize::from(is_store)]);
        if is_store {
            self.intrinsic(name, &overloads, Type::Void, &[value, address, mask]);
        } else {
            let otherwise = if self.sometimes(Features::POISON, 50) { self.literal(ty, Form::Poison) } else { value };
            let loaded = self.intrinsic(name, &overloads, ty, &[address, mask, otherwise]);
            self.observe(loaded);
        }
    }
}
