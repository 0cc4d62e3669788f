//! Structures and arrays as values.

use thimble_ir::{Form, Inst, Shape, Type, Value};

use super::{Features, Writer};

impl Writer<'_, '_> {
    /// The index path and the type of each scalar within a type.
    fn leaves(&self, ty: Type) -> Vec<(Vec<u32>, Type)> {
        let parts = match self.types().shape(ty) {
            Some(Shape::Structure { fields, .. }) => fields.clone(),
            Some(&Shape::Array { length, element }) => vec![element; length as usize],
            _ => return vec![(Vec::new(), ty)],
        };
        let within =
            |(index, part)| self.leaves(part).into_iter().map(move |(path, ty)| ([vec![index], path].concat(), ty));
        (0..).zip(parts).flat_map(within).collect()
    }

    fn extract_value(&mut self, aggregate: Value, (path, ty): (Vec<u32>, Type)) -> Value {
        self.builder.instruction(Inst::ExtractValue(path), ty, &[aggregate])
    }

    fn insert_value(&mut self, aggregate: Value, path: Vec<u32>, field: Value) -> Value {
        self.builder.instruction(Inst::InsertValue(path), self.ty(aggregate), &[aggregate, field])
    }

    pub(super) fn field(&mut self, aggregate: Value) -> Value {
        let leaf = self.dice.pick(&self.leaves(self.ty(aggregate)));
        self.extract_value(aggregate, leaf)
    }

    pub(super) fn fields(&mut self, aggregate: Value) -> Vec<Value> {
        self.leaves(self.ty(aggregate)).into_iter().map(|leaf| self.extract_value(aggregate, leaf)).collect()
    }

    /// The aggregate with a value in some field.
    pub(super) fn with_field(&mut self, aggregate: Value, value: Value) -> Value {
        let (path, ty) = self.dice.pick(&self.leaves(self.ty(aggregate)));
        let field = self.convert(value, ty);
        self.insert_value(aggregate, path, field)
    }

    pub(super) fn new_aggregate(&mut self, ty: Type) -> Value {
        self.assembled(ty, |this, (_, ty)| this.operand(ty))
    }

    /// Another aggregate of the same type: with one field changed, or taken apart and put together again.
    pub(super) fn changed_aggregate(&mut self, aggregate: Value) -> Value {
        let ty = self.ty(aggregate);
        if self.dice.chance(35) {
            return self.assembled(ty, |this, leaf| {
                let source = if this.dice.chance(20) { this.value(ty) } else { aggregate };
                this.extract_value(source, leaf)
            });
        }
        let field = self.field(aggregate);
        let field = if self.dice.chance(70) { self.derive(field) } else { self.operand(self.ty(field)) };
        self.with_field(aggregate, field)
    }

    fn assembled(&mut self, ty: Type, field: impl Fn(&mut Self, (Vec<u32>, Type)) -> Value) -> Value {
        let mut aggregate = self.literal(ty, if self.has(Features::POISON) { Form::Poison } else { Form::Zero });
        for leaf in self.leaves(ty) {
            let value = field(self, leaf.clone());
            aggregate = self.insert_value(aggregate, leaf.0, value);
        }
        aggregate
    }
}
