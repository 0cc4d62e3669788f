//! The normal forms of operations on floats. Optimizers invert the comparison of a `select`. They also move negations
//! freely, because IEEE 754 is symmetric in the sign and the sign of a NaN is arbitrary.
//!
//! ```text
//! a - b  =  a + (-b)        (-a) * b  =  -(a * b)        fma(-a, b, c)  =  fma(a, -b, c)
//! ```
//!
//! Flushing a denormal number to +0 breaks the symmetry, so these hold only in a function that flushes nothing.

use std::rc::Rc;

use thimble_certificate::simulation::Symbol;
use thimble_ir::{FloatFormat, Inst, Type};
use thimble_semantics::{Attributes, Call, FastMath, FloatIntrinsic, FloatOp, Intrinsic};

use crate::comparison::Canonical;
use crate::symbol::{Expression, Form, Operands, Sort, Symbols};
use crate::values::Start;

/// An instruction as an operation in normal form, whose result may still have to be negated.
pub(crate) struct NormalOperation {
    pub operation: Rc<Canonical>,
    pub operands: Operands,
    pub is_negated: bool,
}

impl Start<'_> {
    /// The normal form of any operation. One on literals is left as it is, so that it can be folded.
    pub fn normal_operation(&self, operation: &Rc<Canonical>, operands: &[Symbol]) -> NormalOperation {
        let mut normal = NormalOperation { operation: operation.clone(), operands: operands.into(), is_negated: false };
        if let Canonical::Instruction { inst, result, operands: types } = &**operation
            && self.has_normal_forms(*result)
            && !self.are_literals(inst, operands)
        {
            self.move_negations(&mut normal, inst, (*result, types));
        }
        normal.operands = self.normal_operands(&Form::Opaque(normal.operation.clone(), None), &normal.operands);
        normal
    }

    fn move_negations(&self, normal: &mut NormalOperation, inst: &Inst, (ty, types): (Type, &[Type])) {
        let NormalOperation { operation, operands, is_negated } = normal;
        let mut strip_sign = |number: usize| {
            let magnitude = self.without_sign(ty, operands[number]);
            operands[number] = magnitude.unwrap_or(operands[number]);
            magnitude.is_some()
        };
        match (inst, plain_intrinsic(inst), types) {
            (&Inst::Float(FloatOp::Sub, flags), ..) => {
                let inst = Inst::Float(FloatOp::Add, flags);
                *operation = Rc::new(Canonical::Instruction { inst, result: ty, operands: types.to_vec() });
                operands[1] = self.negated(ty, operands[1]);
            }
            (Inst::Float(FloatOp::Mul | FloatOp::Div, _), ..) => *is_negated = strip_sign(0) != strip_sign(1),
            (_, Some(FloatIntrinsic::Ldexp), &[number, _, _]) if number == ty => *is_negated = strip_sign(0),
            (_, Some(FloatIntrinsic::Fma), &[left, right, _, _]) if [left, right] == [ty; 2] => {
                let is_product_negated = strip_sign(0) != strip_sign(1);
                if is_product_negated {
                    let later = usize::from(operands[0] < operands[1]);
                    operands[later] = self.negated(ty, operands[later]);
                }
            }
            // Any other operation stays as it is written, which can only cost a proof.
            _ => {}
        }
    }

    /// If a `select` has an unordered comparison of floats as its condition: the inverse of that, and the swapped arms.
    pub fn with_inverse_condition(&self, form: &Form, operands: &[Symbol]) -> Option<Operands> {
        let &[condition, then, otherwise] = operands.first_chunk().filter(|_| form.is_select())?;
        let Expression { form, sort, operands } = self.symbols.borrow()[condition].expression.clone();
        let (Form::Opaque(_, None), (&Inst::FloatCompare(predicate, flags), result, types)) =
            (&form, form.instruction()?)
        else {
            return None;
        };
        // Only the formula of a comparison relates its inverse to its other uses.
        (predicate.is_unordered() && self.has_normal_forms(types[0])).then_some(())?;
        let inst = Inst::FloatCompare(predicate.inverse(), flags);
        let inverse = Rc::new(Canonical::Instruction { inst, result, operands: types.to_vec() });
        Some([self.make(Form::Opaque(inverse, None), sort, &operands), otherwise, then].into())
    }

    /// Whether a type consists of floats whose operations have exact formulas and treat both signs alike.
    fn has_normal_forms(&self, ty: Type) -> bool {
        use FloatFormat::*;
        let world = &self.context.world;
        let format = world.types.float_format(world.types.scalar(ty));
        format.is_some_and(|it| matches!(it, Half | BFloat | Float | Double) && world.environment.keeps_denormals(it))
            && world.sort(ty) == Sort::Lanes(ty)
    }

    fn are_literals(&self, inst: &Inst, operands: &[Symbol]) -> bool {
        let count = if let Inst::Call(call) = inst { call.arguments() } else { operands.len() };
        operands[..count].iter().all(|&operand| self.symbols.borrow()[operand].is_literal)
    }

    /// The `fneg` of a symbol.
    pub fn negated(&self, ty: Type, symbol: Symbol) -> Symbol {
        let inst = Inst::Float(FloatOp::Neg, FastMath::empty());
        let negation = Rc::new(Canonical::Instruction { inst, result: ty, operands: vec![ty] });
        self.stepped(Form::Opaque(negation, None), Sort::Lanes(ty), &[symbol])
    }

    /// The negation of an `fneg`, or of a literal whose first lane is negative.
    fn without_sign(&self, ty: Type, symbol: Symbol) -> Option<Symbol> {
        let (types, symbols) = (self.context.world.types, self.symbols.borrow());
        let first_lane = symbols[symbol].expression.operands.first().map_or(symbol, |&lane| lane);
        let sign = 1 << (types.float_format(types.scalar(ty))?.width() - 1);
        let is_negative = symbols[symbol].is_literal && symbols.pattern(first_lane).is_some_and(|it| it & sign != 0);
        let has_sign = is_negative || symbols.negation_of(symbol).is_some();
        drop(symbols);
        has_sign.then(|| self.negated(ty, symbol))
    }
}

impl Symbols {
    /// The operand of an `fneg` without flags.
    pub fn negation_of(&self, symbol: Symbol) -> Option<Symbol> {
        is_negation(self.form(symbol)).then(|| self[symbol].expression.operands[0])
    }
}

/// Whether a form is an `fneg` without flags.
pub(crate) fn is_negation(form: &Form) -> bool {
    matches!(form.instruction(), Some((Inst::Float(FloatOp::Neg, flags), ..)) if flags.is_empty())
}

/// The intrinsic on floats that an instruction calls, unless an attribute such as `nofpclass` may tell signs apart.
fn plain_intrinsic(inst: &Inst) -> Option<FloatIntrinsic> {
    let Inst::Call(call) = inst else { return None };
    let Call { intrinsic: Some(Intrinsic::Float(intrinsic)), site, bundles, .. } = &**call else { return None };
    (bundles.is_empty() && site.values().all(Attributes::is_empty)).then_some(*intrinsic)
}
