//! Straight-line code between branches: assignments, and the random choice among all kinds of statement.

use thimble_ir::{Type, Value};

use super::operations::Flagging;
use super::types::Class;
use super::{Features, Maker, Step, Writer};

impl Writer<'_, '_> {
    /// Up to `most` statements.
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..self.dice.below(most + 1) {
            let steps: [(usize, Step); 11] = [
                (18, Self::assignment),
                (2, Self::rotation),
                (self.weight(Features::IDIOMS, 2), Self::idiom),
                (self.weight(Features::MEMORY, 7), Self::any_store),
                (self.weight(Features::MEMORY, 1), Self::sequence),
                (self.weight(Features::MEMORY | Features::COPIES, 3), Self::transfer),
                (self.weight(Features::MEMORY | Features::ATOMICS, 3), Self::atomic_update),
                (self.weight(Features::MEMORY | Features::POINTERS, 1), Self::store_pointer),
                (self.weight(Features::CALLS, 4), Self::external_call),
                (self.weight(Features::CALLS | Features::EXCEPTIONS, 6), Self::invoke),
                (self.weight(Features::ASSUMPTIONS, 2), Self::assumption),
            ];
            self.dice.weighted(&steps)(self);
        }
    }

    pub(super) fn assignment(&mut self) {
        let variable = self.dice.pick(&self.draft.assignable);
        let old = self.variable(variable);
        let ty = self.ty(old);
        let new = match self.dice.below(10) {
            0..2 => self.ill_defined(ty, 35).unwrap_or_else(|| self.constant(ty)),
            2 => self.value(ty),
            3..6 => self.derive(old),
            _ => self.expression(ty),
        };
        self.assign(variable, new);
    }

    /// Swaps two variables, so that their phis feed each other.
    fn rotation(&mut self) {
        let [first, second] = [(); 2].map(|()| self.dice.pick(&self.draft.assignable));
        if self.ty(self.variable(first)) == self.ty(self.variable(second)) {
            self.draft.scope.variables.swap(first, second);
        }
    }

    /// A new value derived from one of the same type.
    pub(super) fn derive(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let derived = match self.class(ty) {
            Class::Pointer => return self.pointer(),
            Class::Aggregate => self.changed_aggregate(value),
            Class::Boolean => {
                let other = self.value(ty);
                self.mix(value, other)
            }
            _ if self.lanes(ty).is_some() && self.dice.chance(40) => self.rearranged(value),
            Class::Integer | Class::Float => {
                let mut instance = self.mild_instance(ty);
                self.arithmetic(value, &mut instance)
            }
        };
        self.remember(derived)
    }

    /// A new value of any type.
    pub(super) fn expression(&mut self, ty: Type) -> Value {
        let result = match ty {
            _ if self.sometimes(Features::SELECTS, 20) => {
                let (condition, if_true) = (self.condition(), self.operand(ty));
                let if_false = self.ill_defined(ty, 15).unwrap_or_else(|| self.operand(ty));
                self.select(condition, if_true, if_false)
            }
            Type::POINTER => return self.pointer(),
            Type::BOOLEAN => self.condition(),
            _ => {
                let value = self.any_expression(ty);
                let value = self.convert(value, ty);
                if self.sometimes(Features::POISON, 15) { self.freeze(value) } else { value }
            }
        };
        self.remember(result)
    }

    /// A new value that is no pointer, most often of type `ty`.
    fn any_expression(&mut self, ty: Type) -> Value {
        let makers: [(usize, Maker<Type>); 7] = [
            (12, |this, ty| {
                let value = this.value(ty);
                this.derive(value)
            }),
            (2, |this, _| {
                let ty = this.any_type();
                this.value(ty)
            }),
            (2, Self::repeated_expression),
            (self.weight(Features::MEMORY, 8), |this, _| this.any_load()),
            (self.weight(Features::MEMORY, 1), |this, _| this.table_entry()),
            (self.weight(Features::CALLS, 2), |this, _| this.external_result()),
            (8 * self.helpers.len(), |this, _| {
                let helper = this.dice.below(this.helpers.len());
                this.call_helper(helper)
            }),
        ];
        self.dice.weighted(&makers)(self, ty)
    }

    /// An earlier integer operator again, with other flags, on its operands or on values that may equal them.
    fn repeated_expression(&mut self, ty: Type) -> Value {
        let (value, function) = (self.value(ty), self.builder.function());
        let Some((mut operator, &[left, right])) = function.operation(value) else { return self.derive(value) };
        if self.ty(left) != ty || operator.opcode.arity() != 2 {
            return self.derive(value);
        }
        operator.flags = self.flags(operator.opcode, Flagging::Mild);
        let left = if self.dice.chance(40) { self.value(ty) } else { left };
        self.binary(operator, left, right)
    }

    fn assumption(&mut self) {
        let condition = self.likely_condition();
        self.builder.assume(condition);
    }
}
