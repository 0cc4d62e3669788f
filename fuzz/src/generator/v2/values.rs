//! Finds operands among the values in scope, converts between types, and makes results observable.

use thimble_ir::{Expression, Form, GlobalKind, Inst, Linkage, Type, Value};
use thimble_semantics::{Cast, FastMath, FloatOp};
use thimble_word::{Opcode, Operator};

use super::flow::Known;
use super::operations::Flagging;
use super::types::{BYTE, Class};
use super::{Features, Writer};

impl Writer<'_, '_> {
    /// A parameter or an instruction of this type, which is made if there is none.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        let fits = |value: &Value| self.ty(*value) == ty && !self.is_constant(*value);
        let mut values: Vec<_> = self.draft.scope.variables.iter().copied().filter(fits).collect();
        if ty == Type::POINTER {
            // Any other pointer variable is a loop's induction variable, and may be past the end of its object.
            values.retain(|value| self.draft.assignable.iter().any(|&variable| self.variable(variable) == *value));
        }
        let others = self.known(|known| if let Known::Value(value) = known { Some(value).filter(fits) } else { None });
        if values.is_empty() || !others.is_empty() && self.dice.chance(55) {
            values = others;
        }
        self.dice.pick_recent(&values).unwrap_or_else(|| self.new_value(ty))
    }

    fn new_value(&mut self, ty: Type) -> Value {
        let value = match self.class(ty) {
            Class::Pointer => return self.global_array().address,
            Class::Aggregate => self.new_aggregate(ty),
            _ if self.lanes(ty).is_some() => self.new_vector(ty),
            _ => {
                let first = self.invariant(self.palette.usual());
                self.convert(first, ty)
            }
        };
        self.remember(value)
    }

    /// A parameter of this type if there is one. The inputs set it directly, and no loop changes it.
    pub(super) fn invariant(&mut self, ty: Type) -> Value {
        let parameters = self.builder.function().parameters().iter().copied();
        let fitting: Vec<_> = parameters.filter(|&parameter| self.ty(parameter) == ty).collect();
        if fitting.is_empty() { self.value(ty) } else { self.dice.pick(&fitting) }
    }

    pub(super) fn integer_value(&mut self) -> Value {
        let ty = self.integer_type();
        self.value(ty)
    }

    /// A value or a constant.
    pub(super) fn operand(&mut self, ty: Type) -> Value {
        if self.dice.chance(50) { self.value(ty) } else { self.constant(ty) }
    }

    /// Converts any value to any type except a pointer.
    pub(super) fn convert(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        let step = match (self.class(from), self.class(ty)) {
            _ if from == ty => return value,
            (Class::Pointer, _) => self.pointer_test(value),
            (Class::Aggregate, _) => self.field(value),
            (_, Class::Aggregate) => {
                let base = self.constant(ty);
                self.with_field(base, value)
            }
            _ if self.lanes(from) == self.lanes(ty) => self.cast(value, ty),
            _ if self.lanes(from).is_some() => self.scalar_of(value),
            _ => {
                let lane = self.convert(value, self.scalar(ty));
                self.splat(lane, ty)
            }
        };
        self.convert(step, ty)
    }

    /// Converts lane by lane, in a way that is seldom poison.
    fn cast(&mut self, value: Value, ty: Type) -> Value {
        let (from, is_signed) = (self.ty(value), self.dice.chance(45));
        let narrows = self.width(from) > self.width(ty);
        let operation = match (self.class(from) == Class::Float, self.class(ty) == Class::Float) {
            (true, true) if narrows => FloatOp::Truncate,
            (true, true) => FloatOp::Extend,
            (true, false) if self.dice.chance(30) => return self.lane_test(value),
            (true, false) if self.has(Features::INTRINSICS) => {
                return self.intrinsic(if is_signed { "fptosi.sat" } else { "fptoui.sat" }, &[ty, from], ty, &[value]);
            }
            (true, false) => {
                let bits = self.like(from, Type::Integer(self.width(from)));
                return self.bitcast(value, bits);
            }
            (false, true) if is_signed => FloatOp::FromSigned,
            (false, true) => FloatOp::FromUnsigned,
            (false, false) => {
                let opcode = if narrows { Opcode::Trunc } else { [Opcode::ZExt, Opcode::SExt][usize::from(is_signed)] };
                let flags = self.flags(opcode, if self.width(from) > 1 { Flagging::Mild } else { Flagging::None });
                return self.operate(Operator { opcode, flags }, ty, &[value]);
            }
        };
        self.builder.instruction(Inst::Float(operation, FastMath::empty()), ty, &[value])
    }

    pub(super) fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        self.builder.instruction(Inst::Cast(Cast::Bit), ty, &[value])
    }

    /// Makes a variable depend on a value, so that it is used.
    pub(super) fn keep(&mut self, value: Value) {
        let is_number = |&variable: &usize| {
            !matches!(self.class(self.ty(self.variable(variable))), Class::Pointer | Class::Aggregate)
        };
        let variables: Vec<_> = self.draft.assignable.iter().copied().filter(is_number).collect();
        let Some(variable) = self.dice.pick_recent(&variables) else { return };
        let old = self.variable(variable);
        let new = if self.dice.chance(65) { self.mix(old, value) } else { self.convert(value, self.ty(old)) };
        self.assign(variable, new);
    }

    /// Makes a value observable on its own if the case's features allow it, and otherwise mixes it into a variable.
    pub(super) fn observe(&mut self, value: Value) {
        if !self.show(value) {
            self.keep(value);
        }
    }

    /// Makes a value observable through its own call or store, so that poison in another value cannot mask it. Returns
    /// whether that was possible.
    pub(super) fn show(&mut self, value: Value) -> bool {
        let ty = self.ty(value);
        if self.is_constant(value) || !self.features.intersects(Features::CALLS | Features::MEMORY) {
            return false;
        }
        match self.class(ty) {
            Class::Aggregate => self.fields(value).into_iter().for_each(|field| _ = self.show(field)),
            _ if self.has(Features::CALLS) => self.call_observer(value),
            Class::Pointer => return false,
            // What a store leaves in the other bits of a byte is not specified.
            _ if !self.width(ty).is_multiple_of(8) => {
                let whole = Type::Integer(self.width(ty).next_power_of_two().max(self.width(BYTE)));
                let whole = self.like(ty, whole);
                let widened = self.operate(Opcode::ZExt.into(), whole, &[value]);
                return self.show(widened);
            }
            _ => {
                let name = format!("out{}.{}", self.number, self.globals.variable_count());
                let zero = if self.lanes(ty).is_some() {
                    Expression { ty, form: Form::Zero }
                } else {
                    self.lane_of_bits(ty, 0)
                };
                self.define_global(&name, GlobalKind::Variable, Linkage::External, zero);
                let address = self.address_of(&name);
                self.store_plainly(value, address);
            }
        }
        true
    }
}
