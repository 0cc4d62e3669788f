//! What pointers point to: the caller's objects, global arrays and allocas. Each is aligned to 8 bytes.

use thimble_ir::{Expression, Form, GlobalKind, Inst, Linkage, Shape, Type, Value};
use thimble_semantics::{Alloca, Attributes, Captures, Cast, Flag};
use thimble_word::{Opcode, Predicate};

use super::flow::Known;
use super::types::{BYTE, LONG};
use super::{Features, Writer};

/// The number of accessible bytes behind any non-null pointer that is passed, stored or selected.
pub(super) const POINTER_BYTES: u64 = 32;
/// The number of accessible bytes behind a parameter of the entry point. The inputs give it a region of 64 bytes, or
/// point it up to 8 bytes into another parameter's region.
pub(super) const PARAMETER_BYTES: u64 = 56;
/// The bytes of a parameter or a global that is meant for long loops.
pub(super) const ARRAY_BYTES: u64 = 128;

/// The types of C that objects have for `!tbaa`.
const TAGS: [&str; 3] = ["int", "long", "short"];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Object {
    pub address: Value,
    pub bytes: u64,
    pub is_writable: bool,
    /// Whether its address may be kept in a variable or in memory.
    pub may_escape: bool,
    /// Its type for `!tbaa`, if that is known.
    pub tag: Option<&'static str>,
}

impl Object {
    /// The object that any non-null pointer can be assumed to point to.
    pub fn behind(address: Value) -> Self {
        Self { address, bytes: POINTER_BYTES, is_writable: true, may_escape: true, tag: None }
    }
}

impl Writer<'_, '_> {
    pub(super) fn null(&mut self) -> Value {
        let null = self.builder.integer(Type::POINTER, 0);
        self.draft.nullable.insert(null);
        null
    }

    /// `bytes` is the size that callers provide, unless the parameter's `dereferenceable` attribute asks for more.
    pub(super) fn add_parameter_object(&mut self, address: Value, attributes: &Attributes, bytes: u64) {
        let (is_writable, is_own) = (!attributes.has(Flag::ReadOnly), bytes == PARAMETER_BYTES);
        let may_escape = is_writable && attributes.captures() == Captures::ALL && (is_own || attributes.is_empty());
        let tag = is_own.then(|| self.dice.pick(&TAGS));
        self.add_object(Object {
            address,
            bytes: bytes.max(attributes.dereferenceable()),
            is_writable,
            may_escape,
            tag,
        });
    }

    fn add_object(&mut self, object: Object) {
        self.draft.scope.known.push(Known::Object(object));
        if object.may_escape {
            self.remember(object.address);
        }
    }

    /// The allocas, in the entry block. Some are kept for later, when a lifetime or a copy needs them.
    pub(super) fn allocas(&mut self) {
        if !self.has(Features::MEMORY) {
            return;
        }
        let spare = self.weight(Features::LIFETIMES, 2).max(self.weight(Features::COPIES, 1));
        for _ in 0..self.dice.below(spare + 1).max(spare.min(1)) {
            let alloca = self.alloca();
            self.draft.spare_allocas.push(alloca);
        }
        if self.dice.chance(40) {
            let (address, bytes) = self.alloca();
            self.begin_object(address, bytes, bytes >= POINTER_BYTES);
        }
    }

    fn alloca(&mut self) -> (Value, u64) {
        let (element, bytes) = (self.element_type(), self.dice.pick(&[POINTER_BYTES, POINTER_BYTES, 16, 8]));
        let length = bytes / self.size(element);
        let element = if length == 1 { element } else { self.builder.intern(Shape::Array { length, element }) };
        let alloca = Alloca { element, alignment: Some(8), holds_arguments: false, is_swift_error: false };
        (self.builder.instruction(Inst::Alloca(alloca), Type::POINTER, &[]), bytes)
    }

    /// Initializes an alloca, unless it may stay undefined, and makes it available to later code.
    pub(super) fn begin_object(&mut self, address: Value, bytes: u64, may_escape: bool) -> Object {
        let object = Object { address, bytes, is_writable: true, may_escape, tag: Some(self.dice.pick(&TAGS)) };
        if !self.sometimes(Features::UNDEF, 40) {
            self.fill(object);
        }
        self.add_object(object);
        object
    }

    /// Lends a spare alloca to `user`, within a lifetime if the case has those.
    pub(super) fn with_spare_alloca(&mut self, user: impl FnOnce(&mut Self, Object)) {
        let Some((address, bytes)) = self.draft.spare_allocas.pop() else { return };
        let mark = |this: &mut Self, name| {
            if this.has(Features::LIFETIMES) {
                this.intrinsic(name, &[Type::POINTER], Type::Void, &[address]);
            }
        };
        mark(self, "lifetime.start");
        let object = self.begin_object(address, bytes, false);
        user(self, object);
        self.draft.scope.known.retain(|known| match known {
            Known::Object(other) => *other != object,
            Known::Place(place) => place.object != object,
            Known::Value(_) | Known::Test(_) => true,
        });
        mark(self, "lifetime.end");
        self.draft.spare_allocas.insert(0, (address, bytes));
    }

    /// Any code, within the lifetime of an alloca.
    pub(super) fn scoped_alloca(&mut self) {
        self.with_spare_alloca(|this, object| {
            // Every path must end the lifetime, so that a later one does not start it twice.
            let outer_exits = std::mem::take(&mut this.draft.exits);
            this.draft.exits.push(this.label("scope"));
            this.sequence();
            this.body(50);
            this.close_exit();
            this.draft.exits = outer_exits;
            this.show_object(object);
        });
    }

    /// Makes a part of each alloca observable.
    pub(super) fn show_allocas(&mut self) {
        let is_alloca =
            |object: &Object| matches!(self.builder.function()[object.address].inst(), Some(Inst::Alloca(_)));
        let allocas: Vec<_> = self.objects().into_iter().filter(is_alloca).collect();
        allocas.into_iter().for_each(|object| self.show_object(object));
    }

    pub(super) fn show_object(&mut self, object: Object) {
        let ty = self.stored_type();
        let place = self.place_in(object, ty);
        let loaded = self.load(place);
        self.observe(loaded);
    }

    /// One of two global arrays, which external calls may change unless they are internal.
    pub(super) fn global_array(&mut self) -> Object {
        let which = self.dice.below(2);
        let name = format!("{}{}", ["a", "b"][which], self.number);
        if self.globals.variable(&name).is_none() {
            let (element, is_long) = (self.element_type(), self.has(Features::LOOPS | Features::ARRAYS));
            let length = if is_long { ARRAY_BYTES } else { POINTER_BYTES } / self.size(element);
            let (value, is_internal) = (self.array_contents(length, element), self.dice.chance(15));
            self.define_global(
                &name,
                GlobalKind::Variable,
                if is_internal { Linkage::Internal } else { Linkage::External },
                value,
            );
        }
        let bytes = self.size(self.globals.variable(&name).expect("it is defined").ty);
        Object { bytes, tag: Some(TAGS[which]), ..Object::behind(self.address_of(&name)) }
    }

    /// A long array is written as a string, which is several times as quick to read and to set up for a run.
    fn array_contents(&mut self, length: u64, element: Type) -> Expression {
        if length <= 8 {
            let ty = self.builder.intern(Shape::Array { length, element });
            return self.initializer(ty);
        }
        let size = self.size(element) as usize;
        let bytes: Vec<_> =
            (0..length).flat_map(|_| self.mild_bits(element).to_le_bytes().into_iter().take(size)).collect();
        let ty = self.builder.intern(Shape::Array { length: bytes.len() as u64, element: BYTE });
        Expression { ty, form: Form::Bytes(bytes) }
    }

    /// A constant table of small numbers.
    pub(super) fn table(&mut self) -> Object {
        let (name, length) = (format!("t{}", self.number), 8);
        if self.globals.variable(&name).is_none() {
            let ty = self.builder.intern(Shape::Array { length, element: BYTE });
            let form = Form::Bytes((0..length).map(|_| self.dice.below(5) as u8).collect());
            self.define_global(&name, GlobalKind::Constant, Linkage::Private, Expression { ty, form });
        }
        Object { address: self.address_of(&name), bytes: length, is_writable: false, may_escape: false, tag: None }
    }

    fn objects(&self) -> Vec<Object> {
        self.known(|known| if let Known::Object(object) = known { Some(object) } else { None })
    }

    /// An object, or what a pointer that is seldom null points to.
    pub(super) fn object(&mut self) -> Object {
        if self.sometimes(Features::POINTERS, 25) {
            let pointer = if self.dice.chance(40) { self.pointer() } else { self.value(Type::POINTER) };
            if !self.draft.nullable.contains(&pointer) || !self.is_constant(pointer) && self.dice.chance(15) {
                return Object::behind(pointer);
            }
        }
        let objects = self.objects();
        self.dice.pick_recent(&objects).filter(|_| !self.dice.chance(15)).unwrap_or_else(|| self.global_array())
    }

    /// An object that passes `test`. The global arrays are the fallback, so they must pass it.
    pub(super) fn object_that(&mut self, test: impl Fn(&Object) -> bool) -> Object {
        (0..3).find_map(|_| Some(self.object()).filter(&test)).unwrap_or_else(|| self.global_array())
    }

    /// A new pointer.
    pub(super) fn pointer(&mut self) -> Value {
        let (pointer, may_be_null) = match self.dice.below(6) {
            0 if self.has(Features::CALLS) => (self.builder.call("get.ptr", Type::POINTER, &[]), true),
            1 => {
                let link = self.link_global();
                (self.load_plainly(Type::POINTER, link), true)
            }
            2 | 3 if self.has(Features::SELECTS) => {
                let ([first, second], condition) =
                    ([(); 2].map(|()| self.value(Type::POINTER)), self.value(Type::BOOLEAN));
                (self.select(condition, first, second), false)
            }
            _ => {
                let objects: Vec<_> = self.objects().into_iter().filter(|object| object.may_escape).collect();
                let object = self.dice.pick_recent(&objects).unwrap_or_else(|| self.global_array());
                let index = self.dice.below(((object.bytes - POINTER_BYTES) / 8).min(3) as usize + 1);
                (self.element_at(object.address, LONG, index as i128), false)
            }
        };
        if may_be_null {
            self.draft.nullable.insert(pointer);
        }
        self.remember(pointer)
    }

    /// A global that holds a pointer.
    fn link_global(&mut self) -> Value {
        let name = format!("p{}", self.number);
        if self.globals.variable(&name).is_none() {
            let target = self.global_array().address;
            let value = self.builder.function().expression(target).expect("a global's address is a constant");
            self.define_global(&name, GlobalKind::Variable, Linkage::External, value);
        }
        self.address_of(&name)
    }

    /// Stores a pointer where external calls and later loads find it.
    pub(super) fn store_pointer(&mut self) {
        let (link, pointer) = (self.link_global(), self.value(Type::POINTER));
        self.store_plainly(pointer, link);
    }

    pub(super) fn pointer_test(&mut self, pointer: Value) -> Value {
        let other =
            if self.dice.chance(30) || !self.has(Features::POINTERS) { self.value(Type::POINTER) } else { self.null() };
        let predicate = self.dice.pick(&[Predicate::Eq, Predicate::Ne]);
        self.icmp(predicate, pointer, other)
    }

    /// Compares or subtracts two addresses within one object, and observes the result.
    pub(super) fn relate_addresses(&mut self) {
        let (object, ty) = (self.object(), self.palette.stored);
        let [left, right] = [(); 2].map(|()| self.place_in(object, ty).address);
        let result = if self.dice.chance(50) {
            let predicate =
                self.dice.pick(&[Predicate::Eq, Predicate::Ne, Predicate::Ult, Predicate::Uge, Predicate::Ugt]);
            self.icmp(predicate, left, right)
        } else {
            let [left, right] =
                [left, right].map(|it| self.builder.instruction(Inst::Cast(Cast::PointerToInteger), LONG, &[it]));
            self.binary(Opcode::Sub, left, right)
        };
        self.observe(result);
    }
}
