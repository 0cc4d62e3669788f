//! The verifier: the structure, types and dominance of a function.
//!
//! As in LLVM, code that cannot be reached is exempt from dominance. The operands of debug records are exempt too, and
//! may even be deleted: the writer then puts `poison`.

mod dominance;
mod error;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use thimble_word::{MAX_WIDTH, Opcode, mask};

pub use self::error::VerifyError;
use crate::{Block, Constant, Function, Kind, Node, Op, Piece, Traits, Type, Value};

type Result = std::result::Result<(), VerifyError>;

/// Checks a function, in time that is about linear.
pub fn verify(function: &Function) -> Result {
    require(!function.blocks().is_empty(), VerifyError::NoBlocks)?;
    let entry = function.entry();
    require(function.incoming(entry).is_empty(), VerifyError::EntryHasPredecessors { block: entry })?;
    if let Some(block) = function.removed_addressed_block() {
        return Err(VerifyError::AddressedBlockRemoved { block });
    }
    let (mut placed, mut types) = (vec![false; function.value_bound()], Vec::new());
    for &block in function.blocks() {
        check_order(function, block)?;
        for &instruction in function.instructions(block) {
            let is_first = !std::mem::replace(&mut placed[instruction.as_u32() as usize], true);
            let is_home = function.block_of(instruction) == Some(block);
            require(is_first && is_home, VerifyError::PlacedTwice { instruction })?;
            check_operands(function, instruction)?;
            check_types(function, block, instruction, &mut types)?;
        }
    }
    let pads: Vec<_> =
        (0..function.block_bound()).map(|index| function.is_pad(Block::from_u32(index as u32))).collect();
    function.blocks().iter().try_for_each(|&block| check_successors(function, block, &pads))?;
    dominance::check(function)
}

fn require(condition: bool, error: VerifyError) -> Result {
    if condition { Ok(()) } else { Err(error) }
}

/// Whether LLVM has this operator only as an intrinsic.
pub(crate) fn is_intrinsic(opcode: Opcode) -> bool {
    use Opcode::*;
    let is_arithmetic =
        matches!(opcode, Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor);
    !is_arithmetic && !matches!(opcode, Trunc | ZExt | SExt | Select | Freeze | ICmp(_))
}

/// Whether an operator can have these types.
pub(crate) fn operator_fits(opcode: Opcode, result: Type, operands: &[Type]) -> bool {
    use Type::{Integer, Other, Pointer};
    match (opcode, result, operands) {
        _ if operands.len() != opcode.arity() => false,
        (_, Integer(width), _) if !(1..=MAX_WIDTH).contains(&width) => false,
        (Opcode::Select, Integer(_) | Pointer(_) | Other(_), _) => operands == [Type::BOOLEAN, result, result],
        (Opcode::Freeze, _, _) => operands == [result],
        (Opcode::ICmp(_), _, &[left, right]) => result == Type::BOOLEAN && left == right && left.width().is_some(),
        (Opcode::Trunc, Integer(to), &[Integer(from)]) => to < from,
        (Opcode::ZExt | Opcode::SExt, Integer(to), &[Integer(from)]) => to > from,
        (Opcode::SCmp | Opcode::UCmp, Integer(width), &[left @ Integer(_), right]) => width >= 2 && left == right,
        (Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::SCmp | Opcode::UCmp | Opcode::Overflows(_), _, _) => {
            false
        }
        (Opcode::Bswap, Integer(width), _) if width % 16 != 0 => false,
        (_, Integer(_), _) => operands.iter().all(|&operand| operand == result),
        _ => false,
    }
}

fn is_record(node: &Node) -> bool {
    matches!(&node.op, Op::Debug(text) if text.is_record())
}

/// The first instruction of a block that is neither a phi nor a debug record.
fn first_proper(function: &Function, block: Block) -> Option<Value> {
    function
        .instructions(block)
        .iter()
        .copied()
        .find(|&value| !function[value].is_phi() && !is_record(&function[value]))
}

fn check_order(function: &Function, block: Block) -> Result {
    let instructions = function.instructions(block);
    let last = instructions.last().filter(|&&last| function[last].traits().contains(Traits::TERMINATOR));
    require(last.is_some(), VerifyError::NoTerminator { block })?;
    let (phis, first_proper) = (function.phis(block).len(), first_proper(function, block));
    for (position, &instruction) in instructions.iter().enumerate() {
        let (node, rest) = (&function[instruction], &instructions[position + 1..]);
        let traits = node.traits();
        require(!matches!(node.op, Op::Parameter(_) | Op::Constant(_)), VerifyError::NotAnInstruction { instruction })?;
        require(!traits.contains(Traits::TERMINATOR) || rest.is_empty(), VerifyError::EarlyTerminator { instruction })?;
        require(!node.is_phi() || position < phis, VerifyError::LatePhi { instruction })?;
        require(
            !traits.contains(Traits::PAD) || first_proper == Some(instruction),
            VerifyError::LatePad { instruction },
        )?;
        let is_followed = !traits.contains(Traits::BEFORE_RETURN) || returns_at_once(function, instruction, rest);
        require(is_followed, VerifyError::NoReturnAfterTailCall { instruction })?;
    }
    Ok(())
}

fn returns_at_once(function: &Function, call: Value, rest: &[Value]) -> bool {
    let mut result = call;
    for &value in rest.iter().filter(|&&value| !function[value].is_debug()) {
        let node = &function[value];
        let reads_result =
            node.operands.iter().all(|&it| it == result || function.as_constant(it) == Some(&Constant::Undef));
        match node.opaque().map(|opaque| &opaque.kind) {
            Some(Kind::Other("bitcast")) if result == call && reads_result => result = value,
            _ => return node.op == Op::Return && reads_result,
        }
    }
    false
}

fn check_operands(function: &Function, instruction: Value) -> Result {
    let node = &function[instruction];
    for (operand, &value) in node.operands.iter().enumerate() {
        let is_deleted_in_debug = node.is_debug() && (value.as_u32() as usize) < function.value_bound();
        require(
            function.has_value(value) || is_deleted_in_debug,
            VerifyError::MissingOperand { instruction, operand },
        )?;
        let is_sound = match (function.as_constant(value), function[value].ty) {
            (_, Type::Void) => false,
            (Some(Constant::Integer(pattern)), Type::Integer(width @ 1..=MAX_WIDTH)) => *pattern <= mask(width),
            (Some(Constant::Integer(pattern)), ty) => matches!(ty, Type::Pointer(_)) && *pattern == 0,
            (Some(Constant::BlockAddress(block)), _) => function.has_block(*block),
            _ => true,
        };
        require(is_sound, VerifyError::MalformedOperand { instruction, operand })?;
    }
    Ok(())
}

/// `types` is room for the types of the operands.
fn check_types(function: &Function, block: Block, instruction: Value, types: &mut Vec<Type>) -> Result {
    let node = &function[instruction];
    types.clear();
    types.extend(node.operands.iter().map(|&operand| function[operand].ty));
    let fits = match &node.op {
        Op::Integer(operator) => {
            let exists = !is_intrinsic(operator.opcode) && operator.opcode.allowed_flags().contains(operator.flags);
            require(exists, VerifyError::NoSuchInstruction { instruction })?;
            operator_fits(operator.opcode, node.ty, types)
        }
        Op::Phi => {
            require(types.len() == function.incoming(block).len(), VerifyError::PhiArity { instruction })?;
            !matches!(node.ty, Type::Void | Type::Token(_)) && types.iter().all(|&ty| ty == node.ty)
        }
        Op::Opaque(opaque) => *opaque.operand_types == **types,
        _ if node.ty != Type::Void => false,
        Op::Branch => return require(*types == [Type::BOOLEAN], VerifyError::ConditionType { instruction }),
        Op::Switch => {
            return require(matches!(**types, [Type::Integer(_)]), VerifyError::ConditionType { instruction });
        }
        Op::Return => {
            let result = Some(function.signature().result).filter(|&ty| ty != Type::Void);
            return require(*types == *result.as_slice(), VerifyError::ReturnType { instruction });
        }
        Op::Jump | Op::Unreachable => types.is_empty(),
        Op::Debug(_) | Op::Parameter(_) | Op::Constant(_) => true,
    };
    require(fits, VerifyError::OperandTypes { instruction })
}

fn check_successors(function: &Function, block: Block, pads: &[bool]) -> Result {
    let (instruction, successors) = (function.terminator(block), function.successors(block));
    let node = &function[instruction];
    let needed = match &node.op {
        Op::Jump => 1,
        Op::Branch => 2,
        Op::Switch => successors.len().max(1),
        Op::Opaque(opaque) => opaque.text.pieces().filter(|piece| matches!(piece, Piece::Label(_))).count(),
        _ => 0,
    };
    require(successors.len() == needed, VerifyError::SuccessorCount { instruction })?;
    for (successor, target) in successors.iter().map(|successor| function.target(successor.edge)).enumerate() {
        require(function.has_block(target), VerifyError::MissingTarget { instruction, successor })?;
        let unwinds = match node.opaque().map(|opaque| &opaque.kind) {
            Some(Kind::Invoke { .. }) => successor == 1,
            kind => matches!(kind, Some(Kind::Other("catchswitch" | "cleanupret"))),
        };
        require(unwinds == pads[target.as_u32() as usize], VerifyError::UnwindMismatch { instruction, successor })?;
    }
    let is_joined =
        |&edge| function.successor_numbers(edge).iter().all(|&successor| successors[successor as usize].edge == edge);
    let mut targets: SmallVec<[Block; 4]> = function.successor_blocks(block).collect();
    targets.sort_unstable();
    let is_unique = targets.is_sorted_by(|earlier, later| earlier < later);
    require(is_unique && function.outgoing(block).iter().all(is_joined), VerifyError::ParallelEdges { instruction })?;
    if node.op == Op::Switch {
        let largest = function[node.operands[0]].ty.width().map_or(0, mask);
        let mut cases = FxHashSet::default();
        for (successor, case) in successors.iter().map(|successor| successor.case).enumerate().skip(1) {
            require(case <= largest && cases.insert(case), VerifyError::BadCase { instruction, successor })?;
        }
    }
    Ok(())
}
