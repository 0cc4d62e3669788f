//! Gives one symbol to instructions that differ only in their spelling, as LLVM's canonicalizations do.
//!
//! Each normal form has exactly the samples of the instruction that it replaces, so it serves both functions.

use std::rc::Rc;

use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, POINTER_WIDTH, Shape, Type};
use thimble_semantics::{Gep, GepFlags};
use thimble_word::{Opcode, to_signed};

use crate::address::NEAR;
use crate::bytes::BYTE;
use crate::comparison::Canonical;
use crate::float_forms::{NormalOperation, is_negation};
use crate::symbol::{Form, Operands, Sort};
use crate::symmetry::is_mirror_image;
use crate::values::Start;

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy)]
enum Offset {
    /// A number of bytes that is not negative, and far too small to wrap.
    Forward(u64),
    /// So many elements of a type.
    Elements(Type, Symbol),
}

impl Start<'_> {
    /// As [`Self::make`], but in its normal form. A step on literals gives a literal if it leaves no choice.
    pub fn stepped(&self, form: Form, sort: Sort, operands: &[Symbol]) -> Symbol {
        if let Some(symbol) = self.normalized(&form, operands) {
            return symbol;
        }
        let (Form::Opaque(operation, choice), Sort::Lanes(ty)) = (&form, sort) else {
            let operands = self.normal_operands(&form, operands);
            return self.made_or_folded(form, sort, &operands);
        };
        let NormalOperation { operation, operands, is_negated } = self.normal_operation(operation, operands);
        let symbol = self.made_or_folded(Form::Opaque(operation, *choice), sort, &operands);
        if is_negated { self.negated(ty, symbol) } else { symbol }
    }

    fn made_or_folded(&self, form: Form, sort: Sort, operands: &[Symbol]) -> Symbol {
        let symbol = self.make(form, sort, operands);
        self.folded(symbol, false).unwrap_or(symbol)
    }

    /// The symbol of an address, of a double negation, or of a part or a changed copy of known elements.
    fn normalized(&self, form: &Form, operands: &[Symbol]) -> Option<Symbol> {
        let (inst, result, types) = form.instruction()?;
        match inst {
            _ if is_negation(form) => self.symbols.borrow().negation_of(operands[0]),
            Inst::Gep(gep) if result == Type::POINTER => self.chain(gep, operands),
            Inst::InsertValue(path) => self.replaced((result, operands[0]), path, operands[1]),
            Inst::InsertElement => self.replaced((result, operands[0]), &[self.lane(operands[2])?], operands[1]),
            Inst::ExtractElement => {
                self.listed((types[0], operands[0]))?.get(self.lane(operands[1])? as usize).copied()
            }
            _ => None,
        }
    }

    /// The operands of an operation in their normal order. If it commutes, a constant is the second.
    pub fn normal_operands(&self, form: &Form, operands: &[Symbol]) -> Operands {
        if let Some(swapped) = self.with_inverse_condition(form, operands) {
            return swapped;
        }
        let (symbols, mut operands) = (self.symbols.borrow(), Operands::from_slice(operands));
        if let [first, second, ..] = operands[..]
            && symbols[first].is_literal
            && !symbols[second].is_literal
            && is_mirror_image(form, form)
        {
            operands.swap(0, 1);
        }
        operands
    }

    /// A `getelementptr` as a chain of steps, each with one index of an address's width.
    ///
    /// Each flag applies to each step. Only `nusw` also limits the sum of the offsets, and `inbounds` makes that
    /// redundant, because no object spans half of the address space.
    fn chain(&self, gep: &Gep, operands: &[Symbol]) -> Option<Symbol> {
        let limits_sum = gep.flags.contains(GepFlags::NUSW) && !gep.flags.contains(GepFlags::INBOUNDS);
        self.context.world.pointers_are_addresses.then_some(())?;
        let offsets = self.offsets(gep.source, &operands[1..]).filter(|it| it.len() <= 1 || !limits_sum)?;
        Some(offsets.into_iter().fold(operands[0], |base, offset| self.advanced(base, offset, gep.flags)))
    }

    /// The offsets that some indices add, without those that are zero. Adjacent forward ones are joined, since the
    /// pointer between them lies between the other two.
    fn offsets(&self, mut ty: Type, indices: &[Symbol]) -> Option<Vec<Offset>> {
        let mut offsets = Vec::new();
        for (number, &index) in indices.iter().enumerate() {
            let offset;
            (ty, offset) = self.offset(ty, index, number == 0)?;
            match (offsets.last_mut(), offset) {
                (_, Offset::Forward(0)) => {}
                (Some(Offset::Forward(earlier)), Offset::Forward(bytes)) if *earlier < NEAR as u64 => *earlier += bytes,
                (_, offset) => offsets.push(offset),
            }
        }
        Some(offsets)
    }

    /// The type that an index leads to, and what it adds. There is no normal form for an index that is not 0 and adds
    /// nothing, because `inbounds` may still apply to it.
    fn offset(&self, outer: Type, index: Symbol, is_first: bool) -> Option<(Type, Offset)> {
        let types = self.context.world.types;
        let (pattern, sort) = (self.symbols.borrow().pattern(index), self.symbols.borrow()[index].expression.sort);
        let (Sort::Integer(width @ ..=POINTER_WIDTH), true) = (sort, types.is_size_known(outer)) else { return None };
        let element = match types.shape(outer) {
            _ if is_first => outer,
            Some(&Shape::Array { element, .. }) => element,
            Some(Shape::Structure { fields, .. }) => {
                let field = usize::try_from(pattern?).ok()?;
                let bytes = types.field_offset(outer, field).filter(|&bytes| bytes < NEAR as u64)?;
                return (field == 0 || bytes > 0).then_some((*fields.get(field)?, Offset::Forward(bytes)));
            }
            _ => return None,
        };
        if pattern == Some(0) {
            return Some((element, Offset::Forward(0)));
        }
        let stride = types.stride(element).filter(|stride| (1..NEAR as u64).contains(stride))?;
        let offset = match pattern.map(|it| to_signed(it, width)).filter(|count| (0..NEAR.into()).contains(count)) {
            Some(count) => Offset::Forward(count as u64 * stride),
            None if width < POINTER_WIDTH => {
                Offset::Elements(element, self.operate(Opcode::SExt, POINTER_WIDTH, &[index]))
            }
            None => Offset::Elements(element, index),
        };
        Some((element, offset))
    }

    /// A pointer plus a number of bytes, of an address's width.
    pub fn displaced(&self, base: Symbol, bytes: Symbol) -> Symbol {
        self.advanced(base, Offset::Elements(BYTE, bytes), GepFlags::empty())
    }

    fn advanced(&self, base: Symbol, offset: Offset, flags: GepFlags) -> Symbol {
        let (gep, index) = match offset {
            Offset::Forward(bytes) => {
                // For an offset that is not negative, `nusw` implies `nuw`.
                let flags = if flags.contains(GepFlags::NUSW) { flags | GepFlags::NUW } else { flags };
                (Gep { flags, source: BYTE }, self.integer(POINTER_WIDTH, bytes.into()))
            }
            Offset::Elements(source, index) => (Gep { flags, source }, index),
        };
        let operands = vec![Type::POINTER, Type::Integer(POINTER_WIDTH)];
        let canonical = Canonical::Instruction { inst: Inst::Gep(gep), result: Type::POINTER, operands };
        self.make(Form::Opaque(Rc::new(canonical), None), Sort::Pointer, &[base, index])
    }

    /// The base of a step in normal form that adds a small constant which is not negative.
    pub fn step_back(&self, step: Symbol) -> Option<Symbol> {
        let symbols = self.symbols.borrow();
        let (Inst::Gep(Gep { source: BYTE, .. }), Type::POINTER, [_, Type::Integer(POINTER_WIDTH)]) =
            symbols.form(step).instruction()?
        else {
            return None;
        };
        let operands = &symbols[step].expression.operands;
        (self.context.world.pointers_are_addresses && symbols.pattern(operands[1])? < NEAR as u128)
            .then_some(operands[0])
    }

    fn lane(&self, index: Symbol) -> Option<u32> {
        self.symbols.borrow().pattern(index)?.try_into().ok()
    }

    /// The elements of a vector or an aggregate of numbers, if each has a symbol of its own.
    fn listed(&self, (ty, whole): (Type, Symbol)) -> Option<Operands> {
        let (world, expression) = (&self.context.world, self.symbols.borrow()[whole].expression.clone());
        let types = world.elements(ty).filter(|_| expression.sort == Sort::Lanes(ty))?.into_iter();
        match expression.form {
            Form::Elements => Some(expression.operands),
            Form::Poison | Form::Undef => {
                Some(types.map(|it| self.make(expression.form.clone(), world.sort(it), &[])).collect())
            }
            _ => None,
        }
    }

    /// A vector or an aggregate with another part at the end of a path of indices.
    fn replaced(&self, whole @ (ty, _): (Type, Symbol), path: &[u32], part: Symbol) -> Option<Symbol> {
        let Some((&first, rest)) = path.split_first() else { return Some(part) };
        let (mut elements, types) = (self.listed(whole)?, self.context.world.elements(ty)?);
        let element = elements.get_mut(first as usize)?;
        *element = self.replaced((types[first as usize], *element), rest, part)?;
        Some(self.make(Form::Elements, Sort::Lanes(ty), &elements))
    }
}
