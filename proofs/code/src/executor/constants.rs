//! Constants, and the globals that they name. A global gets its object when it is first named.

use std::rc::Rc;
use std::sync::Arc;

use thimble_ir::{Expression, Form, GlobalKind, Shape, Type, Types};
use thimble_semantics::{Domain, Environment, Site, filled, step, write_value};
use thimble_word::MAX_WIDTH;

use super::memory::{Byte, Contents, Home, MAX_OBJECT_BYTES, Object};
use super::{Datum, Executor, Scalar, Step, lacks};

/// Whether values of a type are made of integers that fit a term, and of plain pointers.
pub(super) fn is_modelled(types: &Types, ty: Type) -> bool {
    match (ty, types.shape(ty)) {
        (Type::Void | Type::Integer(_), _) => true,
        (Type::Pointer(_), _) => ty == Type::POINTER,
        (_, Some(Shape::Structure { fields, .. })) => fields.iter().all(|&field| is_modelled(types, field)),
        (_, Some(&(Shape::Array { element, .. } | Shape::Vector { element, .. }))) => is_modelled(types, element),
        _ => false,
    }
}

impl<'t> Executor<'_, 't> {
    pub(super) fn expression(&mut self, expression: &Expression) -> Step<Datum<'t>> {
        let (types, ty) = (self.module.types(), expression.ty);
        if !is_modelled(types, ty) {
            return lacks(format_args!("the type {}", types.display(ty)));
        }
        let mut all = |make: &dyn Fn(&mut Self, u32) -> Scalar<'t>| {
            filled(self, types, ty, &mut |executor, _, width| Ok(make(executor, width.min(MAX_WIDTH))))
        };
        match &expression.form {
            &Form::Integer(bits) => all(&|it, width| Scalar::number(it.constant(width, bits))),
            Form::Zero => all(&|it, width| Scalar::number(it.constant(width, 0))),
            Form::Undef => all(&|it, width| Scalar::number(it.undef(width))),
            Form::Poison => all(&|it, width| Scalar::number(it.constant(width, 0)).poisoned_if(&it.truth(true))),
            Form::Global(name) => self.global(name).map(|object| self.pointer(object).into()),
            Form::Bytes(bytes) => {
                Ok(bytes.iter().map(|&byte| Scalar::number(self.constant(8, byte.into())).into()).collect())
            }
            Form::Aggregate(elements) => elements.iter().map(|element| self.expression(element)).collect(),
            Form::Splat(element) => {
                let lane = self.expression(element)?.scalar(self)?.clone();
                filled(self, types, ty, &mut |_, _, _| Ok(lane.clone()))
            }
            Form::Operation { inst, operands, in_range: None } => {
                let mut data = operands.iter().map(|operand| self.expression(operand)).collect::<Step<Vec<_>>>()?;
                self.prepare(inst, &mut data)?;
                let operands: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
                step(
                    self,
                    &Site { types, environment: Environment::default(), result: ty, operands: &operands },
                    inst,
                    &data,
                )
            }
            Form::Operation { .. }
            | Form::Wide(_)
            | Form::Float(_)
            | Form::Null
            | Form::BlockAddress { .. }
            | Form::Derived(..)
            | Form::Assembly { .. }
            | Form::Metadata(_) => lacks("inline assembly, or a constant of an unusual kind"),
        }
    }

    fn global(&mut self, name: &Arc<str>) -> Step<Object> {
        if let Some(&object) = self.globals.get(name) {
            return Ok(object);
        }
        let (module, types) = (self.module, self.module.types());
        let Some(global) = module.global(name).filter(|it| it.has_object() || it.kind == GlobalKind::Alias) else {
            return lacks(format_args!("the address of `{name}`"));
        };
        let value = module.initializer(global).filter(|_| !global.linkage.is_interposable());
        let size = types.stride(global.ty).unwrap_or(0);
        let (home, size) = match (global.kind, &value) {
            // C++ makes one constructor another's alias.
            (GlobalKind::Alias, Some(Expression { form: Form::Global(aliasee), .. }))
                if module.function(aliasee).is_some() =>
            {
                return self.global(aliasee);
            }
            (GlobalKind::Alias | GlobalKind::IndirectFunction, _) => {
                return lacks(format_args!("the address of `{name}`"));
            }
            (GlobalKind::Function, _) => (Home::Function(name.clone()), 0),
            (GlobalKind::Constant, Some(_)) if size <= MAX_OBJECT_BYTES => (Home::Constant, size),
            (GlobalKind::Constant | GlobalKind::Variable, _) => {
                (Home::Variable(name.clone()), size.min(MAX_OBJECT_BYTES))
            }
        };
        let object = self.create(home.clone(), size, global.alignment.or(types.alignment(global.ty)).unwrap_or(1));
        self.globals.insert(name.clone(), object);
        if let (Home::Constant, Some(value)) = (home, value) {
            let mut bytes = self.blank(size);
            // If this fails, the object never becomes live, so every access to it fails too.
            self.initialize(&mut bytes, &value)?;
            self.layouts[object].fixed = Some(Rc::new(Contents { bytes, is_alive: self.terms.truth(true) }));
        }
        Ok(object)
    }

    /// Writes an initial value piece by piece, as it may be too large to be a [`Datum`].
    fn initialize(&mut self, bytes: &mut [Byte<'t>], value: &Expression) -> Step<()> {
        let types = self.module.types();
        let Some(bytes) = types.size(value.ty).and_then(|size| bytes.get_mut(..size as usize)) else {
            return lacks("an initial value that does not fit its global");
        };
        if let (Form::Aggregate(elements), Some(Shape::Array { .. } | Shape::Structure { .. })) =
            (&value.form, types.shape(value.ty))
        {
            return elements.iter().enumerate().try_for_each(|(number, element)| {
                let in_array = || number as u64 * types.stride(element.ty).unwrap_or(0);
                let start = types.field_offset(value.ty, number).unwrap_or_else(in_array);
                self.initialize(bytes.get_mut(start as usize..).unwrap_or_default(), element)
            });
        }
        let (datum, mut scalars) = (self.expression(value)?, vec![Scalar::number(self.undef(8)); bytes.len()]);
        write_value(self, types, value.ty, &datum, &mut scalars)?;
        bytes.iter_mut().zip(&scalars).for_each(|(byte, scalar)| *byte = Byte::of(scalar));
        Ok(())
    }
}
