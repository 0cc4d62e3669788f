//! Constants, and the globals that they name. A global gets its object when it is first named.

use std::sync::Arc;

use thimble_ir::{Derivation, Expression, Form, Function, Global, GlobalKind, Marker, Shape, Type, Value};
use thimble_semantics::{Domain, Environment, Site, filled, step, write_value};

use super::machine::Machine;
use super::memory::{Byte, Home, Life, Object};
use super::outside::UNSTATED_BYTES;
use super::{Datum, Sample, SampleBit, Scalar, Step, unsupported};

/// Through how many aliases an address is followed.
const MAX_ALIASES: usize = 8;

impl<'a> Machine<'a> {
    pub(super) fn constant_operand(&mut self, function: &Function, constant: Value) -> Step<Datum> {
        if let (Type::Integer(width), Some(pattern)) = (function[constant].ty, function.as_integer(constant)) {
            return Ok(Scalar::number(Sample::new(width, pattern)).into());
        }
        let Some(expression) = function.expression(constant) else { return unsupported("a new block's address") };
        let datum = self.expression(&expression, 0)?;
        self.initialize_globals().map(|()| datum)
    }

    fn expression(&mut self, expression: &Expression, aliases: usize) -> Step<Datum> {
        let (types, ty) = (self.types, expression.ty);
        let mut all = |make: &dyn Fn(u32) -> Scalar| filled(self, types, ty, &mut |_, _, width| Ok(make(width)));
        let zero = |width| Scalar::number(Sample::new(width, 0));
        match &expression.form {
            // These are only passed along, never inspected.
            Form::Assembly { .. } | Form::Metadata(_) => Ok(Datum::Void),
            _ if matches!(ty, Type::Token(_)) => Ok(Datum::Void),
            &Form::Integer(bits) | &Form::Float(bits) => all(&|width| Scalar::number(Sample::new(width, bits))),
            Form::Wide(bits) => all(&|width| Scalar::number(Sample::from_big(width, bits.clone()))),
            Form::Zero => all(&zero),
            Form::Undef => all(&|width| Scalar::number(Sample::new(width, 0).with_undef(u128::MAX))),
            Form::Poison => all(&|width| zero(width).poisoned_if(&SampleBit::certain(true))),
            Form::Global(name) => self.global_address(name, ty, aliases),
            Form::BlockAddress { function, label } => self.code_address(function, Some(label), ty).map(Datum::Scalar),
            Form::Bytes(bytes) => Ok(bytes.iter().map(|&byte| Byte::new(byte).scalar().into()).collect()),
            Form::Aggregate(elements) => elements.iter().map(|element| self.expression(element, aliases)).collect(),
            Form::Splat(element) => {
                let lane = self.expression(element, aliases)?.scalar(self)?.clone();
                filled(self, types, ty, &mut |_, _, _| Ok(lane.clone()))
            }
            Form::Operation { inst, operands, in_range } => {
                self.doubtful |= in_range.is_some();
                let data =
                    operands.iter().map(|operand| self.expression(operand, aliases)).collect::<Step<Vec<_>>>()?;
                let operands: Vec<_> = operands.iter().map(|operand| operand.ty).collect();
                step(
                    self,
                    &Site { types, environment: Environment::default(), result: ty, operands: &operands },
                    inst,
                    &data,
                )
            }
            Form::Derived(Derivation::LocalEquivalent | Derivation::NoCfi, from) => self.expression(&from[0], aliases),
            Form::Derived(Derivation::Signed, _) | Form::Null => unsupported("a pointer whose bits the target decides"),
        }
    }

    /// The address of a global. Its contents are filled in later, by [`Self::initialize_globals`].
    pub(super) fn global_address(&mut self, name: &Arc<str>, pointer: Type, aliases: usize) -> Step<Datum> {
        let module = self.program.module;
        // A pass may call an intrinsic that is declared only when the module is written.
        let Some(global) = module.global(name) else {
            return self.code_address(name, None, pointer).map(Datum::Scalar);
        };
        match (global.kind, self.named.get(&(name.clone(), None))) {
            (_, Some(&object)) => Ok(self.memory.pointer(object, 0).into()),
            (GlobalKind::Function, _) => self.code_address(name, None, pointer).map(Datum::Scalar),
            (GlobalKind::Variable | GlobalKind::Constant, _)
                if global.has_object() || global.linkage.is_interposable() =>
            {
                // A definition may be larger than its declaration, as it is for C's `extern int all[]`.
                let size = match self.types.stride(global.ty).unwrap_or(0) {
                    0 if !global.is_defined => UNSTATED_BYTES,
                    size => size,
                };
                // A definition without an explicit alignment gets the preferred one, and LLVM relies on that.
                let default = if global.is_defined {
                    self.types.preferred_alignment(global.ty)
                } else {
                    self.types.alignment(global.ty)
                };
                let home = Home::Global((!global.linkage.is_local()).then(|| name.clone()));
                let object = self.memory.allocate(
                    home,
                    (self.types, pointer),
                    size,
                    global.alignment.or(default).unwrap_or(1),
                )?;
                self.name(object, (name.clone(), None), Some(global));
                self.uninitialized.push((object, global));
                Ok(self.memory.pointer(object, 0).into())
            }
            (GlobalKind::Alias, _) if aliases < MAX_ALIASES => match module.initializer(global) {
                Some(aliasee) => self.expression(&aliasee, aliases + 1),
                None => unsupported("an alias"),
            },
            _ => unsupported("a global whose address the loader decides"),
        }
    }

    fn code_address(&mut self, function: &Arc<str>, label: Option<&Arc<str>>, pointer: Type) -> Step<Scalar> {
        let key = (function.clone(), label.cloned());
        if let Some(&object) = self.named.get(&key) {
            return Ok(self.memory.pointer(object, 0));
        }
        let object = self.memory.allocate(Home::Code(key.0.clone(), key.1.clone()), (self.types, pointer), 1, 1)?;
        self.memory[object].life = Life::Constant;
        self.name(object, key, self.program.module.global(function));
        Ok(self.memory.pointer(object, 0))
    }

    fn name(&mut self, object: Object, key: (Arc<str>, Option<Arc<str>>), global: Option<&Global>) {
        let is_unnamed = |it: &Global| {
            it.has(Marker::UnnamedAddress) || it.has(Marker::LocalUnnamedAddress) && it.linkage.is_local()
        };
        self.memory[object].may_merge =
            key.1.is_some() || global.is_some_and(|it| it.kind != GlobalKind::Variable && is_unnamed(it));
        self.named.insert(key, object);
    }

    /// Gives each new global its contents, which may name more globals.
    pub(super) fn initialize_globals(&mut self) -> Step<()> {
        while let Some((object, global)) = self.uninitialized.pop() {
            match self.program.module.initializer(global) {
                Some(initializer) => self.initialize(object, 0, &initializer)?,
                None if global.is_defined && !global.has(Marker::ExternallyInitialized) => {
                    return unsupported("an initial value");
                }
                None => self.fill_from_outside(object, super::choices::mix_name(&global.name)),
            }
            if let Some(given) = self.input.variables.get(&global.name) {
                self.memory.contents(object).iter_mut().zip(given).for_each(|(to, &from)| *to = Byte::new(from));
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
        let is_whole_bytes = matches!(value.ty, Type::Integer(8 | 16 | 32 | 64));
        match (&value.form, types.shape(value.ty)) {
            (Form::Zero, _) if range.len() as u64 == self.memory[object].size => {
                self.memory[object].bytes = Byte::new(0).repeated(range.len() as u64);
            }
            (Form::Zero, _) => self.memory.contents(object)[range].fill(Byte::new(0)),
            (Form::Undef, _) => {}
            (Form::Poison, _) => self.memory.contents(object)[range].fill(Byte::poison()),
            (Form::Bytes(bytes), _) => {
                self.memory.contents(object)[range].iter_mut().zip(bytes).for_each(|(to, &from)| *to = Byte::new(from));
            }
            (Form::Integer(bits), _) if is_whole_bytes && !types.data_layout().big_endian => {
                let bytes = bits.to_le_bytes();
                self.memory.contents(object)[range].iter_mut().zip(bytes).for_each(|(to, from)| *to = Byte::new(from));
            }
            (Form::Aggregate(elements), Some(Shape::Array { .. } | Shape::Structure { .. })) => {
                for (number, element) in elements.iter().enumerate() {
                    let in_array = || number as u64 * types.stride(element.ty).unwrap_or(0);
                    let at = types.field_offset(value.ty, number).unwrap_or_else(in_array);
                    self.initialize(object, offset + at, element)?;
                }
            }
            _ => {
                let datum = self.expression(value, 0)?;
                let mut bytes = vec![Scalar::number(self.undef(8)); range.len()];
                write_value(self, types, value.ty, &datum, &mut bytes)?;
                self.memory[object].has_links |= bytes.iter().any(|byte| byte.provenance.private().is_some());
                self.memory.contents(object)[range].iter_mut().zip(&bytes).for_each(|(to, byte)| *to = Byte::of(byte));
            }
        }
        Ok(())
    }
}
