//! Operands: constants, values that are in scope, and conditions.

use std::fmt;

use thimble_word::{Predicate, mask, to_signed};

use super::{Features, Generator, Known, Test};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Integer(u32),
    /// Unless it is null, it is aligned to 8 bytes and points to at least 16 bytes.
    Pointer,
    /// A pointer that walks an array, and may be at its end.
    Cursor,
    Float,
}

pub(super) const BOOLEAN: Type = Type::Integer(1);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Operand {
    pub ty: Type,
    form: Form,
    pub may_be_null: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Local(u32),
    Global(char, u64),
    Integer(u128),
    Word(&'static str),
}

impl Operand {
    pub const NULL: Self = Self { may_be_null: true, ..Self::new(Type::Pointer, Form::Word("null")) };

    const fn new(ty: Type, form: Form) -> Self {
        Self { ty, form, may_be_null: false }
    }

    pub fn local(ty: Type, number: u32) -> Self {
        Self::new(ty, Form::Local(number))
    }

    pub fn global(letter: char, number: u64) -> Self {
        Self::new(Type::Pointer, Form::Global(letter, number))
    }

    pub fn integer(width: u32, number: i128) -> Self {
        Self::new(Type::Integer(width), Form::Integer(number as u128 & mask(width)))
    }

    /// A constant of the same type as this integer.
    pub fn like(self, number: i128) -> Self {
        Self::integer(self.width(), number)
    }

    pub fn nullable(self, may_be_null: bool) -> Self {
        Self { may_be_null, ..self }
    }

    pub fn cursor(self) -> Self {
        Self::new(Type::Cursor, self.form)
    }

    pub fn width(self) -> u32 {
        match self.ty {
            Type::Integer(width) => width,
            Type::Pointer | Type::Cursor => 64,
            Type::Float => 32,
        }
    }

    pub fn typed(self) -> String {
        format!("{} {self}", self.ty)
    }

    fn is_local(self) -> bool {
        matches!(self.form, Form::Local(_))
    }
}

impl Generator<'_, '_> {
    pub(super) fn integer_type(&mut self) -> Type {
        Type::Integer(if self.dice.chance(50) { self.dice.pick(&self.widths) } else { self.widths[0] })
    }

    /// Any type but a pointer.
    pub(super) fn any_type(&mut self) -> Type {
        match self.dice.chance(30) {
            _ if self.sometimes(Features::FLOATS, 40) => Type::Float,
            true => BOOLEAN,
            false => self.integer_type(),
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Operand {
        match ty {
            Type::Pointer if self.sometimes(Features::POINTERS, 50) => Operand::NULL,
            Type::Pointer | Type::Cursor => self.shared_array(),
            Type::Float => {
                let numbers = ["0.0", "-0.0", "1.0", "-2.5", "0x7FF0000000000000", "0x7FF8000000000000"];
                Operand::new(ty, Form::Word(self.dice.pick(&numbers)))
            }
            Type::Integer(width) => Operand::integer(width, self.number_for(width)),
        }
    }

    pub(super) fn number_for(&mut self, width: u32) -> i128 {
        match self.dice.below(20) {
            0..15 => self.dice.pick(&self.palette),
            15..17 => self.dice.below(120) as i128,
            17..19 => self.dice.boundary(width) as i128,
            _ => self.dice.bits(width) as i128,
        }
    }

    /// `undef` or `poison`, now and then.
    pub(super) fn ill_defined(&mut self, ty: Type, percent: usize) -> Option<Operand> {
        let mut kinds = [(Features::UNDEF, "undef"), (Features::POISON, "poison")].into_iter();
        let (_, word) = kinds.find(|&(feature, _)| ty != Type::Pointer && self.sometimes(feature, percent))?;
        Some(Operand::new(ty, Form::Word(word)))
    }

    /// The bounds of a `range` of small numbers. Metadata repeats the type, and an attribute does not.
    pub(super) fn interval(&mut self, width: u32, second_type: &str) -> String {
        let half = 1 << (width.min(8) - 1);
        let (low, high) = (self.dice.pick(&[0, 0, 1, -1]), 2 + self.dice.below(half - 1) as i128);
        let [low, high] = [low, high].map(|bound| Operand::integer(width, bound));
        format!("i{width} {low}, {second_type}{high}")
    }

    /// A parameter or instruction of this type, if there is one.
    pub(super) fn value(&mut self, ty: Type) -> Operand {
        let scope = &self.draft.scope;
        let fits = |value: &Operand| value.ty == ty && value.is_local();
        let mut values: Vec<_> = scope.variables.iter().copied().filter(fits).collect();
        if values.is_empty() || self.dice.chance(55) {
            let value = |known: &Known| if let Known::Value(value) = known { Some(*value) } else { None };
            values = scope.known.iter().filter_map(value).filter(fits).collect();
        }
        match self.dice.pick_recent(&values) {
            Some(value) => value,
            None if ty == Type::Pointer || ty == Type::Integer(self.widths[0]) => self.constant(ty),
            None => {
                let value = self.value(Type::Integer(self.widths[0]));
                self.convert(value, ty)
            }
        }
    }

    pub(super) fn integer_value(&mut self) -> Operand {
        let ty = self.integer_type();
        self.value(ty)
    }

    /// A value or a constant.
    pub(super) fn operand(&mut self, ty: Type) -> Operand {
        if self.dice.chance(50) { self.value(ty) } else { self.constant(ty) }
    }

    /// Any value as an integer or floating-point number.
    pub(super) fn convert(&mut self, value: Operand, ty: Type) -> Operand {
        let opcode = match (value.ty, ty) {
            _ if value.ty == ty => return value,
            (Type::Float, Type::Integer(32)) | (Type::Integer(32), Type::Float) => "bitcast",
            (Type::Integer(from), Type::Integer(to)) if from > to => self.flagged("trunc", &["trunc nuw", "trunc nsw"]),
            (Type::Integer(_), Type::Integer(_)) if self.dice.chance(40) => "sext",
            (Type::Integer(_), Type::Integer(_)) if value.ty == BOOLEAN => "zext",
            (Type::Integer(_), Type::Integer(_)) => self.flagged("zext", &["zext nneg"]),
            (Type::Pointer | Type::Cursor, _) => {
                let test = self.pointer_test(value);
                return self.convert(test, ty);
            }
            _ => {
                let bits = self.convert(value, Type::Integer(32));
                return self.convert(bits, ty);
            }
        };
        self.define(ty, format_args!("{opcode} {} to {ty}", value.typed()))
    }

    /// An opcode as it is, or now and then with flags.
    pub(super) fn flagged(&mut self, plain: &'static str, with_flags: &[&'static str]) -> &'static str {
        if self.sometimes(Features::FLAGS, 30) { self.dice.pick(with_flags) } else { plain }
    }

    /// An `i1` to branch or select on.
    pub(super) fn condition(&mut self) -> Operand {
        type Maker<'a, 'data> = fn(&mut Generator<'a, 'data>) -> Operand;
        let makers: [(usize, Maker); 7] = [
            (9, |this| {
                let value = this.integer_value();
                this.test(value)
            }),
            (7, Self::related_test),
            (3, |this| this.value(BOOLEAN)),
            (2, Self::compound_condition),
            (self.weight(Features::INTRINSICS, 1), |this| this.with_overflow().1),
            (self.weight(Features::FLOATS, 5), |this| {
                let value = this.value(Type::Float);
                this.test(value)
            }),
            (self.weight(Features::MEMORY | Features::POINTERS, 3), |this| {
                let pointer = this.value(Type::Pointer);
                this.pointer_test(pointer)
            }),
        ];
        let condition = self.dice.weighted(&makers)(self);
        if self.sometimes(Features::POISON, 25) { self.freeze(condition) } else { condition }
    }

    /// A condition on a value of any type.
    pub(super) fn test(&mut self, left: Operand) -> Operand {
        let right = match left.ty {
            BOOLEAN => return left,
            Type::Pointer => return self.pointer_test(left),
            ty if self.dice.chance(35) => self.value(ty),
            ty => self.constant(ty),
        };
        if left.ty == Type::Float {
            let predicate = self.dice.pick(&["oeq", "une", "ueq", "one", "olt", "uge", "uno"]);
            return self.define(BOOLEAN, format_args!("fcmp {predicate} float {left}, {right}"));
        }
        let (predicate, right) = (self.predicate(), if right == left { self.constant(left.ty) } else { right });
        self.compare(predicate, left, right)
    }

    pub(super) fn predicate(&mut self) -> Predicate {
        if self.dice.chance(25) {
            self.dice.pick(&[Predicate::Eq, Predicate::Ne])
        } else {
            self.dice.pick(&Predicate::ALL)
        }
    }

    pub(super) fn compare(&mut self, predicate: Predicate, left: Operand, right: Operand) -> Operand {
        self.draft.scope.known.push(Known::Test(Test { predicate, left, right }));
        let flag =
            if matches!(left.ty, Type::Integer(_)) && self.sometimes(Features::FLAGS, 6) { "samesign " } else { "" };
        self.define(BOOLEAN, format_args!("icmp {flag}{} {}, {right}", predicate.name(), left.typed()))
    }

    /// A test whose outcome is implied, or nearly implied, by an earlier one.
    fn related_test(&mut self) -> Operand {
        let test = |known: &Known| if let Known::Test(test) = known { Some(*test) } else { None };
        let tests: Vec<_> = self.draft.scope.known.iter().filter_map(test).collect();
        let Some(Test { mut predicate, mut left, mut right }) = self.dice.pick_recent(&tests) else {
            let value = self.integer_value();
            return self.test(value);
        };
        match left.ty {
            Type::Pointer => return self.pointer_test(left),
            Type::Cursor => {
                predicate = self.dice.pick(&[Predicate::Eq, Predicate::Ne, Predicate::Ule, Predicate::Ugt]);
                return self.compare(predicate, left, right);
            }
            _ => {}
        }
        if self.dice.chance(50) {
            predicate = self.predicate();
        }
        match (self.dice.below(6), right.form) {
            (0 | 1, Form::Integer(pattern)) => right = right.like(self.dice.near(pattern) as i128),
            (0, _) => (left, right) = (right, left),
            // Two relations in a chain may decide a third.
            (1, _) => {
                let chained: Vec<_> = tests.iter().filter(|test| test.left == right).map(|test| test.right).collect();
                right = self.dice.pick_recent(&chained).unwrap_or(right);
            }
            (2, _) => left = self.derive(left),
            (3, Form::Local(_)) => (left, right) = (right, self.value(left.ty)),
            (4, Form::Local(_)) => {
                left = self.binary("sub", left, right);
                right = self.constant(left.ty);
            }
            _ => {}
        }
        self.compare(predicate, left, right)
    }

    fn compound_condition(&mut self) -> Operand {
        let (first, second) = (self.related_test(), self.value(BOOLEAN));
        let (yes, no) = (Operand::integer(1, 1), Operand::integer(1, 0));
        match self.dice.below(if self.has(Features::SELECTS) { 8 } else { 4 }) {
            0 => self.binary("and", first, second),
            1 => self.binary("or", first, second),
            2 => self.binary("xor", first, second),
            3 => self.binary("xor", first, yes),
            4 | 5 => self.select(second, first, no),
            _ => self.select(second, yes, first),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(width) => write!(out, "i{width}"),
            Self::Pointer | Self::Cursor => out.write_str("ptr"),
            Self::Float => out.write_str("float"),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Local(number) => write!(out, "%v{number}"),
            Form::Global(letter, number) => write!(out, "@{letter}{number}"),
            Form::Integer(pattern) if self.ty == BOOLEAN => write!(out, "{}", pattern == 1),
            Form::Integer(pattern) => write!(out, "{}", to_signed(pattern, self.width())),
            Form::Word(word) => out.write_str(word),
        }
    }
}
