//! The cost model for speculation: the expected cost of executing some code, in units of one simple instruction.

use thimble_ir::{Function, Inst, Model, Type, Value};
use thimble_semantics::FloatOp;
use thimble_word::{Opcode, Operator};

/// The extra cost of a branch, a select or a logical `and`, on top of the instruction itself. Later code must wait for
/// its condition, and other optimizers must reason by cases.
const DECISION: f64 = 2.0;
/// The misprediction penalty when a branch outside loops takes its less likely edge. In a loop, the predictor learns
/// from earlier iterations, so there is no penalty, and flattening pays only if it saves decisions or instructions.
const SURPRISE: f64 = 3.0;
/// Floating-point division, and an intrinsic that is not on integers.
const SLOW: f64 = 8.0;

/// The cost of a branch that is taken with this probability.
pub(super) fn of_branch(probability: f64, is_in_loop: bool) -> f64 {
    let surprise = if is_in_loop { 0.0 } else { SURPRISE };
    1.0 + DECISION + surprise * probability.min(1.0 - probability)
}

/// The cost of an operator with a result of this type.
pub(super) fn of_operator(opcode: Opcode, ty: Type) -> f64 {
    let decides = opcode == Opcode::Select || (ty == Type::BOOLEAN && matches!(opcode, Opcode::And | Opcode::Or));
    if decides { 1.0 + DECISION } else { 1.0 }
}

/// The cost of an instruction that can be speculated.
pub(super) fn of_instruction(function: &Function, value: Value) -> f64 {
    let node = &function[value];
    match (&node.op, node.inst()) {
        (thimble_ir::Op::Integer(operator), _) => of_operator(operator.opcode, node.ty),
        (_, Some(Inst::FloatSelect(_) | Inst::Int(Operator { opcode: Opcode::Select, .. }))) => {
            of_operator(Opcode::Select, node.ty)
        }
        (_, Some(Inst::Float(FloatOp::Div | FloatOp::Rem, _))) => SLOW,
        (_, Some(Inst::Call(_))) if matches!(node.model(), Model::None) => SLOW,
        _ => 1.0,
    }
}
