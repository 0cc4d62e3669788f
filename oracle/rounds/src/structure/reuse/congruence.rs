//! When one value refines another, by their two definitions alone.
//!
//! The new value dominates the old, so an operand that both name is the same instance in both. Where an operand is
//! undef, the old value could have chosen as the new one did.

use thimble_ir::{Dominators, Function, MetadataKind, Op, Provenance, Traits, Value};
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate};

/// Whether `new`, which has the type of the instruction `old` and is computed no later, refines it.
pub(super) fn refines(
    function: &Function,
    new: Value,
    old: Value,
    dominators: &Dominators,
    provenance: &Provenance,
) -> bool {
    if function[old].is_phi() {
        return refines_phi(function, new, old, dominators);
    }
    repeats(function, new, old)
        || chosen_arm(function, old) == Some(new)
        || function.as_integer(new).is_some_and(|pattern| folded(function, old, provenance) == Some(pattern))
}

fn refines_phi(function: &Function, new: Value, phi: Value, dominators: &Dominators) -> bool {
    let block = function.block_of(phi).expect("a phi that runs is in a block");
    let mut edges = function.incoming(block).iter().filter(|&&edge| dominators.is_reachable(function.source(edge)));
    if function.block_of(new) != Some(block) {
        return edges.all(|&edge| function.phi_input(phi, edge) == new);
    }
    function[new].is_phi()
        && claims_no_more(function, new, phi)
        && edges.all(|&edge| function.phi_input(phi, edge) == function.phi_input(new, edge))
}

fn repeats(function: &Function, new: Value, old: Value) -> bool {
    let (first, second) = (&function[new], &function[old]);
    let is_same = match (&first.op, &second.op) {
        // Two `freeze`s may pick different values, so they are never congruent.
        (Op::Integer(one), Op::Integer(other)) => {
            one.opcode == other.opcode && one.opcode != Opcode::Freeze && other.flags.contains(one.flags)
        }
        (Op::Opaque(one), Op::Opaque(other)) => {
            let reaches_out = first.traits().intersects(Traits::READS | Traits::WRITES | Traits::EFFECT);
            one == other && first.traits().contains(Traits::REPEATABLE) && !reaches_out
        }
        _ => false,
    };
    let commutes = function.operation(old).is_some_and(|(operator, _)| is_commutative(operator.opcode));
    let is_swapped = || commutes && first.operands.iter().rev().eq(&second.operands);
    is_same && claims_no_more(function, new, old) && (first.operands == second.operands || is_swapped())
}

fn is_commutative(opcode: Opcode) -> bool {
    use thimble_word::Predicate::{Eq, Ne};
    matches!(opcode, Opcode::Add | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::ICmp(Eq | Ne))
}

/// Whether the old value has all the metadata of the new one, apart from the debug location.
fn claims_no_more(function: &Function, new: Value, old: Value) -> bool {
    let mut claims = function[new].attachments.iter().filter(|attachment| !attachment.kind.is(MetadataKind::Debug));
    claims.all(|claim| function[old].attachments.has(claim))
}

fn chosen_arm(function: &Function, select: Value) -> Option<Value> {
    let is_select = matches!(function[select].op, Op::Integer(Operator { opcode: Opcode::Select, .. }));
    let (true, &[condition, if_true, if_false]) = (is_select, &function[select].operands[..]) else { return None };
    match function.as_integer(condition) {
        Some(pattern) => Some(if pattern == 1 { if_true } else { if_false }),
        None => (if_true == if_false).then_some(if_true),
    }
}

/// The result of an operation on constants, or of one that cancels a value against itself.
fn folded(function: &Function, value: Value, provenance: &Provenance) -> Option<u128> {
    let (operator, operands) = function.operation(value)?;
    let cancels = matches!(operator.opcode, Opcode::Sub | Opcode::Xor | Opcode::ICmp(_))
        && operands[0] == operands[1]
        && !provenance.is_carried_by(function, value);
    let word = |&operand: &Value| {
        let pattern = if cancels { 0 } else { function.as_integer(operand)? };
        Some(Operand::defined(MachineWord::new(function[operand].ty.width()?, pattern)))
    };
    let words: Vec<_> = operands.iter().map(word).collect::<Option<_>>()?;
    let outcome = evaluate(operator, &words, function[value].ty.width()?);
    (!outcome.undefined).then(|| outcome.value.pattern())
}
