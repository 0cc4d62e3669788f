//! Conditions to branch on. Many repeat an earlier test, or nearly do.

use thimble_ir::{Type, Value};
use thimble_word::{Opcode, Operator, Predicate};

use super::flow::{Known, Test};
use super::operations::{Flagging, Operation};
use super::types::Class;
use super::{Features, Maker, Writer};

impl Writer<'_, '_> {
    pub(super) fn condition(&mut self) -> Value {
        let makers: [(usize, Maker<()>); 8] = [
            (9, |this, ()| this.test_of(this.palette.usual())),
            (8, |this, ()| this.related_test()),
            (2, |this, ()| this.value(Type::BOOLEAN)),
            (2, |this, ()| this.compound_condition()),
            (2, |this, ()| {
                let ty = this.integer_type();
                let parameter = this.invariant(ty);
                this.test(parameter)
            }),
            (4, |this, ()| {
                let ty = this.any_type();
                this.test_of(ty)
            }),
            (self.weight(Features::FLOATS, 7), |this, ()| this.test_of(this.palette.format.ty())),
            (self.weight(Features::MEMORY | Features::POINTERS, 3), |this, ()| this.test_of(Type::POINTER)),
        ];
        let condition = self.dice.weighted(&makers)(self, ());
        if self.sometimes(Features::POISON, 25) { self.freeze(condition) } else { condition }
    }

    fn test_of(&mut self, ty: Type) -> Value {
        let value = self.value(ty);
        self.test(value)
    }

    /// A condition on a value of any type.
    pub(super) fn test(&mut self, left: Value) -> Value {
        let ty = self.ty(left);
        let test = match self.class(ty) {
            Class::Boolean => left,
            Class::Pointer => self.pointer_test(left),
            Class::Aggregate => {
                let field = self.field(left);
                self.test(field)
            }
            Class::Integer if self.lanes(ty).is_none() && !self.dice.chance(8) => {
                let right = if self.dice.chance(35) { self.value(ty) } else { left };
                let (predicate, right) = (self.predicate(), if right == left { self.constant(ty) } else { right });
                self.compare(predicate, left, right)
            }
            Class::Integer | Class::Float => self.lane_test(left),
        };
        self.convert(test, Type::BOOLEAN)
    }

    /// A random lane-wise comparison of a value. It is not recorded for later tests to repeat.
    pub(super) fn lane_test(&mut self, value: Value) -> Value {
        let mut instance = self.mild_instance(self.ty(value));
        let test = self.comparison(value, &mut instance);
        self.remember(test)
    }

    pub(super) fn predicate(&mut self) -> Predicate {
        let choices = if self.dice.chance(25) { &[Predicate::Eq, Predicate::Ne][..] } else { &Predicate::ALL };
        self.dice.pick(choices)
    }

    /// A comparison of two integers, which later ones may repeat.
    pub(super) fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.draft.scope.known.push(Known::Test(Test { predicate, left, right }));
        let opcode = Opcode::ICmp(predicate);
        let flags = self.flags(opcode, Flagging::Mild);
        let test = self.operate(Operator { opcode, flags }, Type::BOOLEAN, &[left, right]);
        self.remember(test)
    }

    /// A test whose outcome is implied, or nearly implied, by an earlier one.
    fn related_test(&mut self) -> Value {
        let tests = self.known(|known| if let Known::Test(test) = known { Some(test) } else { None });
        let Some(old) = self.dice.pick_recent(&tests) else { return self.test_of(self.palette.usual()) };
        let (ty, predicate) = (self.ty(old.left), if self.dice.chance(50) { self.predicate() } else { old.predicate });
        let (left, right) = match (self.dice.below(8), self.as_number(old.right)) {
            (0 | 1, Some(number)) => {
                let near = self.dice.near(number as u128);
                (old.left, self.uniform(ty, near))
            }
            (0, None) => (old.right, old.left),
            (1, None) => {
                let chained: Vec<_> =
                    tests.iter().filter(|test| test.left == old.right).map(|test| test.right).collect();
                (old.left, self.dice.pick_recent(&chained).unwrap_or(old.right))
            }
            (2, _) => (self.derive(old.left), old.right),
            (3, None) => (old.right, self.value(ty)),
            (4, None) => (self.binary(Opcode::Sub, old.left, old.right), self.constant(ty)),
            (5, _) => (self.offset_from(old.left), old.right),
            (6, None) if self.has(Features::WIDTHS) => {
                let other = self.integer_type();
                (self.convert(old.left, other), self.convert(old.right, other))
            }
            _ => (old.left, old.right),
        };
        self.compare(predicate, left, right)
    }

    /// An integer plus a small constant.
    pub(super) fn offset_from(&mut self, value: Value) -> Value {
        let (flags, step) = (self.flags(Opcode::Add, Flagging::Mild), self.dice.pick(&[1, -1, 2, 3, -2]));
        self.with_number(Operator { opcode: Opcode::Add, flags }, value, step)
    }

    fn compound_condition(&mut self) -> Value {
        let (first, second) = (self.related_test(), self.value(Type::BOOLEAN));
        let opcode = self.dice.pick(&[Opcode::And, Opcode::Or]);
        let operation = match self.dice.below(6) {
            0 => return self.with_number(Opcode::Xor, first, 1),
            1 => Operation::Int(Opcode::Xor),
            2..5 if self.has(Features::SELECTS) => Operation::Logical(opcode),
            _ => Operation::Int(opcode),
        };
        let mut instance = self.mild_instance(Type::BOOLEAN);
        let condition = self.apply(operation, &[second, first], &mut instance.style);
        self.remember(condition)
    }

    /// A condition that most inputs meet.
    pub(super) fn likely_condition(&mut self) -> Value {
        use Predicate::*;
        let mut value = self.integer_value();
        let ty = self.ty(value);
        let large = (1 << (self.width(ty).min(10) - 1)) - 1 - self.dice.below(2) as i128;
        let (predicate, bound) = match self.dice.below(9) {
            0..2 => (Slt, self.integer(ty, large)),
            2..4 => (Sgt, self.integer(ty, -large)),
            4 => (self.dice.pick(&[Ule, Ult]), self.integer(ty, large)),
            5 => (Sge, self.integer(ty, 0)),
            6 => (Ne, self.constant(ty)),
            7 => {
                value = self.with_number(Opcode::And, value, large + 1);
                (Eq, self.integer(ty, 0))
            }
            _ => (self.dice.pick(&[Sle, Uge]), self.value(ty)),
        };
        self.compare(predicate, value, bound)
    }
}
