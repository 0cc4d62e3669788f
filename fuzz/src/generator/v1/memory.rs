//! Pointers, loads and stores. Accesses return to the same few places, so that many are redundant or overlap.

use thimble_word::Predicate;

use super::values::{Operand, Type};
use super::{Features, Generator, Known};

impl Generator<'_, '_> {
    /// The allocas, in the entry block.
    pub(super) fn allocas(&mut self) {
        if self.sometimes(Features::MEMORY, 30) {
            let alloca = self.define(Type::Pointer, format_args!("alloca [4 x i64], align 8"));
            if !self.sometimes(Features::UNDEF, 50) {
                let byte = Operand::integer(8, self.dice.below(2) as i128);
                let arguments = [alloca, byte, Operand::integer(64, 32), Operand::integer(1, 0)];
                let call = self.call("void", "llvm.memset.p0.i64", &arguments, "");
                self.emit(format_args!("call {call}"));
            }
        }
        if self.sometimes(Features::MEMORY, 30) {
            let ty = self.stored_type();
            let (alloca, value) =
                (self.define_hidden(Type::Pointer, format_args!("alloca {ty}, align 8")), self.operand(ty));
            self.emit(format_args!("store {}, ptr {alloca}, align 8", value.typed()));
            self.draft.scope.known.push(Known::Place(alloca, ty));
        }
    }

    fn global(&mut self, letter: char, definition: impl FnOnce(&mut Self) -> String) -> Operand {
        let global = Operand::global(letter, self.number);
        if !self.globals.iter().any(|line| line[1..].starts_with(letter)) {
            let line = format!("{global} = {}, align 8", definition(self));
            self.globals.insert(line);
        }
        global
    }

    /// A global array that external calls may change.
    pub(super) fn shared_array(&mut self) -> Operand {
        self.global('g', |this| {
            let elements: Vec<_> = (0..8).map(|_| this.constant(Type::Integer(32)).typed()).collect();
            format!("global [8 x i32] [{}]", elements.join(", "))
        })
    }

    /// A global that holds a pointer.
    fn shared_link(&mut self) -> Operand {
        self.global('p', |this| format!("global ptr {}", this.shared_array()))
    }

    /// An entry of a constant table of small numbers.
    pub(super) fn table_entry(&mut self, index: Operand) -> Operand {
        let table = self.global('t', |this| {
            let elements: Vec<_> = (0..4).map(|_| format!("i8 {}", this.dice.below(5))).collect();
            format!("private constant [4 x i8] [{}]", elements.join(", "))
        });
        let (ty, index) = (Type::Integer(8), self.index(index, 4));
        let address = self.element(table, ty, index);
        let range = if self.has(Features::ATTRIBUTES) { ", !range !{i8 0, i8 5}" } else { "" };
        self.define(ty, format_args!("load i8, ptr {address}, align 1{range}"))
    }

    /// An integer as an index below `length`, which is a power of two.
    fn index(&mut self, value: Operand, length: u32) -> Operand {
        let masked = self.binary("and", value, value.like(i128::from(length.min(1 << (value.width().min(8) - 1))) - 1));
        self.convert(masked, Type::Integer(64))
    }

    pub(super) fn element(&mut self, base: Operand, ty: Type, index: Operand) -> Operand {
        let flags = if self.dice.chance(60) { self.flagged("inbounds ", &["inbounds nuw ", "nuw "]) } else { "" };
        self.define_hidden(Type::Pointer, format_args!("getelementptr {flags}{ty}, ptr {base}, {}", index.typed()))
    }

    /// A new pointer.
    pub(super) fn pointer(&mut self) -> Operand {
        let pointer = match self.dice.below(4) {
            0 => {
                let array = self.shared_array();
                let index = self.dice.below(3) as i128;
                let inner = self.element(array, Type::Integer(64), Operand::integer(64, index));
                return self.remember(inner);
            }
            1 if self.has(Features::CALLS) => {
                let call = self.call("ptr", "get.ptr", &[], "");
                self.define_hidden(Type::Pointer, format_args!("call {call}"))
            }
            2 => {
                let link = self.shared_link();
                self.define_hidden(Type::Pointer, format_args!("load ptr, ptr {link}, align 8"))
            }
            _ => return self.operand(Type::Pointer),
        };
        self.remember(pointer.nullable(true))
    }

    /// Stores a pointer where external calls find it.
    pub(super) fn link(&mut self) {
        let (link, pointer) = (self.shared_link(), self.value(Type::Pointer));
        self.emit(format_args!("store ptr {pointer}, ptr {link}, align 8"));
    }

    pub(super) fn pointer_test(&mut self, pointer: Operand) -> Operand {
        let other = if self.dice.chance(30) { self.value(Type::Pointer) } else { Operand::NULL };
        let predicate = self.dice.pick(&[Predicate::Eq, Predicate::Ne]);
        self.compare(predicate, pointer, other)
    }

    /// A pointer that is seldom null.
    pub(super) fn safe_pointer(&mut self) -> Operand {
        match self.value(Type::Pointer) {
            pointer if !pointer.may_be_null || pointer != Operand::NULL && self.dice.chance(12) => pointer,
            _ => self.shared_array(),
        }
    }

    /// An integer type that fills 1, 2, 4 or 8 bytes.
    pub(super) fn stored_type(&mut self) -> Type {
        match self.integer_type() {
            ty @ Type::Integer(8 | 16 | 32 | 64) => ty,
            _ => Type::Integer(if self.has(Features::WIDTHS) { 8 } else { 32 }),
        }
    }

    /// A new address within the 16 bytes at `base`.
    pub(super) fn place_in(&mut self, base: Operand) -> (Operand, Type) {
        let ty = self.stored_type();
        let length = 16 / size(ty);
        let address = match self.dice.below(4) {
            0 | 1 => base,
            2 => {
                let index = self.dice.below(length as usize) as i128;
                self.element(base, ty, Operand::integer(64, index))
            }
            _ => {
                let value = self.integer_value();
                let index = self.index(value, length);
                self.element(base, ty, index)
            }
        };
        self.draft.scope.known.push(Known::Place(address, ty));
        (address, ty)
    }

    pub(super) fn place(&mut self) -> (Operand, Type) {
        let place = |known: &Known| if let Known::Place(address, ty) = known { Some((*address, *ty)) } else { None };
        let places: Vec<_> = self.draft.scope.known.iter().filter_map(place).collect();
        self.dice.pick_recent(&places).filter(|_| self.dice.chance(70)).unwrap_or_else(|| {
            let base = self.safe_pointer();
            self.place_in(base)
        })
    }

    pub(super) fn load(&mut self) -> Operand {
        let place = self.place();
        self.load_from(place)
    }

    pub(super) fn load_from(&mut self, (address, ty): (Operand, Type)) -> Operand {
        let mut metadata = String::new();
        if self.sometimes(Features::ATTRIBUTES, 30) {
            metadata += ", !noundef !{}";
        }
        if self.sometimes(Features::ATTRIBUTES, 4) {
            metadata += &format!(", !range !{{{}}}", self.interval(8 * size(ty), &format!("{ty} ")));
        }
        let volatile = if self.dice.chance(3) { "volatile " } else { "" };
        self.define(ty, format_args!("load {volatile}{ty}, ptr {address}, align {}{metadata}", size(ty)))
    }

    pub(super) fn store(&mut self) {
        let place = self.place();
        self.store_to(place);
    }

    pub(super) fn store_to(&mut self, (address, ty): (Operand, Type)) {
        let (value, volatile) = (self.operand(ty), if self.dice.chance(3) { "volatile " } else { "" });
        self.emit(format_args!("store {volatile}{}, ptr {address}, align {}", value.typed(), size(ty)));
    }
}

/// The bytes that a stored type fills.
pub(super) fn size(ty: Type) -> u32 {
    Operand::local(ty, 0).width() / 8
}
