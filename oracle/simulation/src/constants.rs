//! The symbols of constants, and of what is computed from constants alone.

use std::rc::Rc;
use std::sync::Arc;

use thimble_certificate::simulation::Symbol;
use thimble_ir::{Constant, Expression, GlobalKind, Inst, Marker, POINTER_WIDTH, Type};
use thimble_semantics::{Cast, Value};
use thimble_smt::Terms;
use thimble_word::{Opcode, Operator, Predicate, mask};

use crate::comparison::Canonical;
use crate::knowledge::Knowledge;
use crate::sampling::{Datum, Sampler};
use crate::symbol::{Form, Identity, Operands, Sort, Source, Unknown};
use crate::track::holds_undef;
use crate::unfolding::Unfolding;
use crate::values::{Named, Start};

impl Start<'_> {
    /// The symbol of a constant operand, unless it means nothing in the other module.
    pub fn constant(&self, named @ (side, value): Named, constant: &Constant) -> Option<Symbol> {
        let (pair, ty) = (&self.context.pair, self.context.pair.type_of(side, value));
        let form = match constant {
            Constant::Integer(pattern) => Form::Integer(*pattern),
            Constant::Poison => Form::Poison,
            Constant::Undef => return Some(self.undef(ty)),
            Constant::Global { name, non_null } => return Some(self.global(name, *non_null)),
            Constant::BlockAddress(block) => {
                Form::Unknown(self.well_defined(Identity::Block(pair.address_number(side, *block)?)))
            }
            Constant::Other(_) if ty == Type::METADATA => return None,
            Constant::Other(_) => {
                let Canonical::Constant(expression) = &*pair.canonical(side, value) else { return None };
                return Some(self.expression(expression));
            }
        };
        Some(self.make(form, self.sort(named), &[]))
    }

    /// The symbol of `undef`. A type whose parts cannot be tracked with a single poison bit only gets an unknown value.
    pub fn undef(&self, ty: Type) -> Symbol {
        let world = &self.context.world;
        let is_told = world.sort(ty) != Sort::Other || world.types.float_format(ty).is_some();
        let form = if is_told { Form::Undef } else { Form::Unknown(self.arbitrary(Identity::Undef)) };
        self.make(form, world.sort(ty), &[])
    }

    /// The symbol of a constant in its canonical form.
    pub fn expression(&self, expression: &Expression) -> Symbol {
        self.taken_apart(expression).unwrap_or_else(|| {
            let identity = Identity::Constant(Rc::new(Canonical::Constant(expression.clone())));
            let unknown = match expression.form {
                thimble_ir::Form::Float(_) => self.well_defined(identity),
                _ => Unknown { can_be_undef: holds_undef(expression), ..self.arbitrary(identity) },
            };
            self.make(Form::Unknown(unknown), self.context.world.sort(expression.ty), &[])
        })
    }

    fn taken_apart(&self, &Expression { ty, ref form }: &Expression) -> Option<Symbol> {
        use thimble_ir::Form::*;
        let (world, sort) = (&self.context.world, self.context.world.sort(ty));
        let elements = |element: &dyn Fn(usize, Type) -> Option<Symbol>| {
            let types = world.scalars(ty).and(world.elements(ty))?.into_iter().enumerate();
            let elements: Option<Operands> = types.map(|(number, ty)| element(number, ty)).collect();
            Some(self.make(Form::Elements, sort, &elements?))
        };
        match form {
            &Integer(pattern) | &Float(pattern) => {
                (sort != Sort::Other).then(|| self.make(Form::Integer(pattern), sort, &[]))
            }
            Zero if sort == Sort::Pointer || sort == Sort::Other => None,
            Zero if world.elements(ty).is_none() => Some(self.make(Form::Integer(0), sort, &[])),
            Zero => elements(&|_, ty| self.taken_apart(&Expression { ty, form: Zero })),
            Undef => Some(self.undef(ty)),
            Poison => Some(self.make(Form::Poison, sort, &[])),
            Global(name) => (ty == Type::POINTER && self.context.pair.global(name)?.1.has_object())
                .then(|| self.global(name, !world.environment.null_is_valid)),
            Bytes(bytes) => elements(&|number, _| Some(self.integer(8, (*bytes.get(number)?).into()))),
            Aggregate(parts) => elements(&|number, _| Some(self.expression(parts.get(number)?))),
            Splat(lane) => elements(&|_, _| Some(self.expression(lane))),
            Operation { inst, operands, in_range: None } => self.operation(inst, ty, operands),
            Operation { .. } | Wide(_) | Null | BlockAddress { .. } | Derived(..) | Assembly { .. } | Metadata(_) => {
                None
            }
        }
    }

    /// An operation on constants, with the symbol that the instruction would have.
    fn operation(&self, inst: &Inst, result: Type, operands: &[Expression]) -> Option<Symbol> {
        let (world, types) = (&self.context.world, operands.iter().map(|it| it.ty).collect::<Vec<_>>());
        let is_scalar = |&ty: &Type| matches!(ty, Type::Integer(_)) || ty == Type::POINTER;
        types.iter().chain([&result]).all(is_scalar).then_some(())?;
        let form = match inst {
            Inst::Int(operator)
                if matches!(operator.opcode, Opcode::Add | Opcode::Sub | Opcode::Xor | Opcode::Trunc) =>
            {
                Form::Operation(*operator)
            }
            Inst::Gep(_) | Inst::Cast(Cast::PointerToInteger | Cast::IntegerToPointer)
                if !world.types.data_layout().has_unstable_pointers =>
            {
                Form::Opaque(Rc::new(Canonical::Instruction { inst: inst.clone(), result, operands: types }), None)
            }
            _ => return None,
        };
        let operands: Option<Operands> = operands.iter().map(|operand| self.taken_apart(operand)).collect();
        Some(self.stepped(form, world.sort(result), &operands?))
    }

    fn global(&self, name: &Arc<str>, non_null: bool) -> Symbol {
        let mut unknown = self.well_defined(Identity::Global(name.clone()));
        unknown.intervals = [(u128::from(non_null), mask(POINTER_WIDTH))].into();
        if let Some((module, global)) = self.context.pair.global(name).filter(|_| non_null)
            && matches!(global.kind, GlobalKind::Variable | GlobalKind::Constant)
            && global.has_object()
        {
            unknown.bytes =
                module.types().size(global.ty).filter(|_| module.types().is_size_known(global.ty)).unwrap_or(0);
            // A variable that states no alignment has at least that of its type.
            let natural = || module.types().alignment(global.ty).filter(|_| unknown.bytes > 0);
            unknown.alignment = global.alignment.or_else(natural).unwrap_or(1);
        }
        self.make(Form::Unknown(unknown), Sort::Pointer, &[])
    }

    /// The result of comparing the address of a variable with that of another or of an alloca, if it is certain. One
    /// operand may be a `select` between two.
    pub fn folded_comparison(&self, operator: Operator, operands: &[Symbol]) -> Option<Symbol> {
        let Opcode::ICmp(predicate @ (Predicate::Eq | Predicate::Ne)) = operator.opcode else { return None };
        // Nothing tells whether the addresses have the same sign, as `samesign` requires.
        operator.flags.is_empty().then_some(())?;
        let (compare, select) = (|it| self.compared_addresses(predicate, it), Form::Operation(Opcode::Select.into()));
        let by_arms = |[chosen, other]: [Symbol; 2]| {
            let expression = self.symbols.borrow()[chosen].expression.clone();
            let &[condition, then, otherwise] = &expression.operands[..] else { return None };
            (expression.form == select).then_some(())?;
            Some(self.operate(Opcode::Select, 1, &[condition, compare([then, other])?, compare([otherwise, other])?]))
        };
        let [left, right] = [operands[0], operands[1]];
        (self.symbols.borrow()[left].expression.sort == Sort::Pointer).then_some(())?;
        compare([left, right]).or_else(|| by_arms([left, right])).or_else(|| by_arms([right, left]))
    }

    fn compared_addresses(&self, predicate: Predicate, operands: [Symbol; 2]) -> Option<Symbol> {
        let has_own_address = |&operand: &Symbol| match self.symbols.borrow().form(operand) {
            Form::Unknown(Unknown { identity: Identity::Global(name), bytes: 1.., .. }) => {
                self.context.pair.global(name).is_some_and(|(_, global)| {
                    let may_merge = global.has(Marker::UnnamedAddress) || global.has(Marker::LocalUnnamedAddress);
                    global.is_defined && !global.linkage.is_interposable() && !may_merge
                })
            }
            _ => false,
        };
        let is_alloca = |&operand: &Symbol| match *self.symbols.borrow().form(operand) {
            Form::Unknown(Unknown { identity: Identity::Numbered(_, Source::Value(value)), bytes: 1.., .. }) => {
                self.context.tracks[0].function.allocation(value).is_some()
            }
            _ => false,
        };
        // Two allocas may share an address if their lifetimes are apart.
        let is_certain =
            operands.iter().any(has_own_address) && operands.iter().all(|it| has_own_address(it) || is_alloca(it));
        let holds = (operands[0] == operands[1]) == (predicate == Predicate::Eq);
        is_certain.then(|| self.integer(1, holds.into()))
    }

    /// Constant-folds a `step` on literals. If `may_choose` is set, each nondeterministic choice is taken to be zero.
    pub fn folded(&self, symbol: Symbol, may_choose: bool) -> Option<Symbol> {
        let symbols = self.symbols.borrow();
        let (entry, world) = (&symbols[symbol], &self.context.world);
        let ty = entry.expression.sort.plain_type().filter(|_| entry.is_stepped)?;
        // A literal's stored bytes have no type and so are not a literal themselves, but they are known.
        let is_known = |&it: &Symbol| match symbols.form(it) {
            Form::Stored => symbols[symbols[it].expression.operands[0]].is_literal,
            _ => symbols[it].is_literal,
        };
        entry.expression.arguments().iter().all(is_known).then_some(())?;
        let (terms, knowledge) = (Terms::default(), Knowledge::default());
        let unfolding = Unfolding::stepping(may_choose.then_some(symbol));
        let datum = Sampler::new(&symbols, world, &knowledge, unfolding, &terms).plainest(symbol);
        drop(symbols);
        self.context.solver.borrow_mut().work += terms.size() as u64 / 4;
        self.literal(ty, &datum)
    }

    fn literal(&self, ty: Type, datum: &Datum<'_>) -> Option<Symbol> {
        let (world, mut elements) = (&self.context.world, Operands::new());
        let form = match datum {
            Value::Scalar(scalar) if scalar.poison.known()? => Form::Poison,
            Value::Scalar(scalar) => Form::Integer(scalar.bits.pattern()?),
            Value::Elements(parts) => {
                for (ty, part) in world.elements(ty)?.into_iter().zip(parts.iter()) {
                    elements.push(self.literal(ty, part)?);
                }
                Form::Elements
            }
            Value::Void => return None,
        };
        Some(self.make(form, world.sort(ty), &elements))
    }
}
