//! Constants, and the globals that they name. A global gets its object when it is first named.

use std::sync::Arc;

use thimble_ir::{Constant, Expression, Form, Function, Global, GlobalKind, Shape, Type};
use thimble_word::Opcode;

use super::datum::scalar_width;
use super::machine::Machine;
use super::memory::{Byte, Life, Object, encode, visible_address};
use super::pointers::Promises;
use super::{Datum, Scalar, Step, unsupported};

/// Whether other modules can name a global.
pub(super) fn is_visible(global: &Global) -> bool {
    !matches!(global.linkage, "private" | "internal")
}

impl<'a> Machine<'a> {
    /// The value of a constant operand in `function`.
    pub(super) fn constant(&mut self, function: &Function, ty: Type, constant: &Constant) -> Step<Datum> {
        let datum = match (constant, self.program.module.expression(ty, constant)) {
            (_, Some(expression)) => self.expression(&expression)?,
            (&Constant::BlockAddress(block), _) => {
                let Some(label) = function.address_label(block) else { return unsupported("a new block's address") };
                self.code_address(&function.signature().name, Some(label))?.into()
            }
            _ if matches!(ty, Type::Token(_)) => Datum::Void,
            _ => return unsupported("inline assembly"),
        };
        self.initialize_globals()?;
        Ok(datum)
    }

    fn expression(&mut self, expression: &Expression) -> Step<Datum> {
        let (types, ty) = (self.types, expression.ty);
        let filled = |make: fn(u32) -> Scalar| Datum::filled(types, ty, &mut |_, width| Ok(make(width)));
        match &expression.form {
            &Form::Integer(bits) | &Form::Float(bits) => Ok(Scalar::new(scalar_width(types, ty)?, bits).into()),
            Form::Zero => filled(|width| Scalar::new(width, 0)),
            Form::Undef => filled(Scalar::undef),
            Form::Poison => filled(Scalar::poison),
            Form::Global(name) => Ok(self.global_address(name)?.into()),
            Form::BlockAddress { function, label } => Ok(self.code_address(function, Some(label))?.into()),
            Form::Bytes(bytes) => Ok(Datum::Elements(bytes.iter().map(|&b| Scalar::new(8, b.into()).into()).collect())),
            Form::Aggregate(elements) => Ok(Datum::Elements(self.expressions(elements)?.into())),
            Form::Splat(element) => {
                let lane = self.expression(element)?.scalar()?;
                Datum::filled(types, ty, &mut |_, _| Ok(lane))
            }
            Form::ElementAddress { flags, source, operands } => {
                let (promises, operands) =
                    (Promises::of(flags.iter().map(String::as_str)), self.expressions(operands)?);
                self.lanewise(&operands, &mut |machine, lanes| machine.element_address(promises, *source, lanes))
            }
            Form::Operation { opcode, flags, operands } if flags.is_empty() && !operands.is_empty() => {
                let data = self.expressions(operands)?;
                match Opcode::all().find(|known| known.name() == *opcode) {
                    Some(opcode) if opcode.arity() == data.len() => self.operate_on_lanes(opcode.into(), &data, ty),
                    _ => self.cast(opcode, &data[0], ty),
                }
            }
            _ => unsupported(format_args!("a constant of type {}", types.display(ty))),
        }
    }

    fn expressions(&mut self, expressions: &[Expression]) -> Step<Vec<Datum>> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    /// The address of a global, whose contents wait for [`Self::initialize_globals`].
    pub(super) fn global_address(&mut self, name: &Arc<str>) -> Step<Scalar> {
        let global = match self.program.module.global(name) {
            Some(global) if matches!(global.kind, GlobalKind::Variable | GlobalKind::Constant) => global,
            Some(global) if global.kind != GlobalKind::Function => return unsupported("an alias"),
            // A pass may call an intrinsic that is declared only when the module is written.
            _ => return self.code_address(name, None),
        };
        if let Some(&object) = self.named.get(&(name.clone(), None)) {
            return Ok(self.memory.start(object));
        }
        let size = self.types.stride(global.ty).unwrap_or(0);
        let alignment = global.alignment.or(self.types.alignment(global.ty)).unwrap_or(1);
        let object = self.memory.allocate(is_visible(global).then(|| visible_address(name)), size, alignment)?;
        self.named.insert((name.clone(), None), object);
        self.uninitialized.push((object, global));
        Ok(self.memory.start(object))
    }

    fn code_address(&mut self, function: &Arc<str>, label: Option<&Arc<str>>) -> Step<Scalar> {
        let key = (function.clone(), label.cloned());
        if let Some(&object) = self.named.get(&key) {
            return Ok(self.memory.start(object));
        }
        let object = self.memory.allocate(None, 1, 1)?;
        (self.memory[object].life, self.memory[object].code) = (Life::Constant, Some(key.clone()));
        self.named.insert(key, object);
        Ok(self.memory.start(object))
    }

    /// Gives each new global its contents, which may name more globals.
    pub(super) fn initialize_globals(&mut self) -> Step<()> {
        while let Some((object, global)) = self.uninitialized.pop() {
            match self.program.module.initializer(global) {
                Some(initializer) => self.initialize(object, 0, &initializer)?,
                None => self.fill_from_outside(object, super::choices::mix_name(&global.name)),
            }
            if global.kind == GlobalKind::Constant {
                self.memory[object].life = Life::Constant;
            }
        }
        Ok(())
    }

    /// Writes an initial value piece by piece, as it may be too large to be a [`Datum`].
    fn initialize(&mut self, object: Object, offset: u64, value: &Expression) -> Step<()> {
        let types = self.types;
        let range = offset as usize..offset.saturating_add(types.size(value.ty).unwrap_or(u64::MAX)) as usize;
        if range.end as u64 > self.memory[object].size {
            return unsupported("an initial value that does not fit its global");
        }
        match (&value.form, types.shape(value.ty)) {
            (Form::Zero, _) => self.memory.contents(object)[range].fill(Byte::new(0)),
            (Form::Undef, _) => {}
            (Form::Bytes(bytes), _) => {
                self.memory.contents(object)[range].iter_mut().zip(bytes).for_each(|(to, &from)| *to = Byte::new(from));
            }
            (Form::Aggregate(elements), Some(Shape::Array { .. } | Shape::Structure { .. })) => {
                for (number, element) in elements.iter().enumerate() {
                    let in_array = || number as u64 * types.stride(element.ty).unwrap_or(0);
                    let at = types.field_offset(value.ty, number).unwrap_or_else(in_array);
                    self.initialize(object, offset + at, element)?;
                }
            }
            _ => {
                let datum = self.expression(value)?;
                encode(types, value.ty, &datum, &mut self.memory.contents(object)[range])?;
            }
        }
        Ok(())
    }
}
