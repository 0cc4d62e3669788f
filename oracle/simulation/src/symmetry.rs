//! The operations whose operands may change places.

use thimble_ir::Inst;
use thimble_semantics::{Call, FloatIntrinsic, FloatOp, Intrinsic};
use thimble_word::{Opcode, Predicate};

use crate::symbol::Form;

/// Whether the first form refines the second if their first two operands change places.
pub(crate) fn is_mirror_image(new: &Form, old: &Form) -> bool {
    use Opcode::*;
    match (new, old) {
        (Form::Operation(new), Form::Operation(old)) if old.flags.contains(new.flags) => match old.opcode {
            Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax => new.opcode == old.opcode,
            ICmp(predicate) => new.opcode == ICmp(mirrored(predicate)),
            _ => false,
        },
        (Form::Opaque(kept, choice), Form::Opaque(given, same)) => {
            let is_symmetric = match old.instruction() {
                Some((Inst::Int(operator), ..)) => matches!(operator.opcode, Add | Mul | And | Or | Xor),
                Some((Inst::Call(call), ..)) => commutes(call),
                instruction => matches!(instruction, Some((Inst::Float(FloatOp::Add | FloatOp::Mul, _), ..))),
            };
            is_symmetric && choice == same && given.allows(kept)
        }
        _ => false,
    }
}

/// Whether a call is of an intrinsic on floats whose first two arguments may change places.
fn commutes(call: &Call) -> bool {
    use FloatIntrinsic::*;
    call.site.parameter(0) == call.site.parameter(1)
        && matches!(
            call.intrinsic,
            Some(Intrinsic::Float(MinNum | MaxNum | Minimum | Maximum | MinimumNumber | MaximumNumber | Fma | MulAdd))
        )
}

fn mirrored(predicate: Predicate) -> Predicate {
    use Predicate::*;
    match predicate {
        Eq | Ne => predicate,
        Ult => Ugt,
        Ule => Uge,
        Ugt => Ult,
        Uge => Ule,
        Slt => Sgt,
        Sle => Sge,
        Sgt => Slt,
        Sge => Sle,
    }
}
