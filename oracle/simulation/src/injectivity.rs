//! The operations that give different results for different samples of an operand. If such a result has one sample,
//! so has the operand.

use thimble_certificate::simulation::Symbol;
use thimble_ir::POINTER_WIDTH;
use thimble_semantics::GepFlags;
use thimble_word::Opcode;

use crate::address::strides;
use crate::symbol::{Expression, Form, Sort, Symbols};
use crate::world::World;

/// Whether different samples of an operand give different results, unless one of those is poison.
pub(crate) fn is_injective_in(symbols: &Symbols, world: &World<'_>, symbol: Symbol, operand: usize) -> bool {
    use Opcode::*;
    match symbols.form(symbol) {
        Form::Operation(operator) => {
            matches!(operator.opcode, Add | Sub | Xor | SExt | ZExt) && !symbols[symbol].has_origin
        }
        Form::Restricted(_) | Form::Promised(_) => true,
        form => form.address_flags().is_some_and(|flags| operand == 0 || keeps_index(symbols, world, symbol, flags)),
    }
}

/// Whether a `getelementptr` has one index, which carries no provenance, and whose bits all reach the address.
fn keeps_index(symbols: &Symbols, world: &World<'_>, step: Symbol, flags: GepFlags) -> bool {
    let &[_, index] = &symbols[step].expression.operands[..] else { return false };
    let Expression { form, sort, operands } = &symbols[index].expression;
    let source = match form {
        Form::Operation(operator) if matches!(operator.opcode, Opcode::SExt | Opcode::ZExt) => operands[0],
        _ => index,
    };
    let Sort::Integer(width) = symbols[source].expression.sort else { return false };
    // With any flag, a product that wraps is poison.
    let keeps_bits = |stride: u64| !flags.is_empty() || width + stride.trailing_zeros() <= POINTER_WIDTH;
    world.pointers_are_addresses
        && *sort == Sort::Integer(POINTER_WIDTH)
        && !symbols[index].has_origin
        && matches!(strides(symbols, world, step).as_deref(), Some(&[stride]) if stride > 0 && keeps_bits(stride))
}
