//! The verifier: the structure, types and dominance of a function.
//!
//! As in LLVM, code that cannot be reached is exempt from dominance. The operands of debug records are exempt too, and
//! may even be deleted: the writer then puts `poison`.

mod dominance;
mod error;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_semantics::{CallForm, Cast, Funclet, Inst, Intrinsic};
use thimble_word::{MAX_WIDTH, mask};

pub use self::error::VerifyError;
use crate::{Block, Constant, Dominators, Edge, Function, Node, Op, Traits, Type, Value};

type Result = std::result::Result<(), VerifyError>;

/// Checks a function, in time that is about linear.
pub fn verify(function: &Function) -> Result {
    require(!function.blocks().is_empty(), VerifyError::NoBlocks)?;
    if let Some(block) = function.removed_addressed_block() {
        return Err(VerifyError::AddressedBlockRemoved { block });
    }
    let (mut placed, mut types) = (vec![false; function.value_bound()], Vec::new());
    let check = |block: Block, instruction: Value| {
        let is_first = !std::mem::replace(&mut placed[instruction.index()], true);
        let is_home = function.block_of(instruction) == Some(block);
        require(is_first && is_home, VerifyError::PlacedTwice { instruction })?;
        check_operands(function, instruction)?;
        check_types(function, block, instruction, &mut types)
    };
    check_blocks(function, check).map(drop)
}

/// Checks what the reader's grammar does not ensure, and returns the dominator tree that this needs. The reader places
/// each instruction once, and makes phis and opaque instructions from the types of their operands.
pub(crate) fn verify_read(function: &Function) -> std::result::Result<Dominators, VerifyError> {
    let mut types = Vec::new();
    let result = check_blocks(function, |block, instruction| match function[instruction].op {
        Op::Phi if !matches!(function[instruction].ty, Type::Void | Type::Token(_)) => Ok(()),
        Op::Opaque(_) | Op::Jump => Ok(()),
        _ => check_types(function, block, instruction, &mut types),
    });
    debug_assert_eq!(result.as_ref().err(), verify(function).err().as_ref());
    result
}

fn check_blocks(
    function: &Function,
    mut check_instruction: impl FnMut(Block, Value) -> Result,
) -> std::result::Result<Dominators, VerifyError> {
    let entry = function.entry();
    require(function.incoming(entry).is_empty(), VerifyError::EntryHasPredecessors { block: entry })?;
    let mut pads = vec![false; function.block_bound()];
    for &block in function.blocks() {
        pads[block.index()] = check_order(function, block)?;
        function.instructions(block).iter().try_for_each(|&instruction| check_instruction(block, instruction))?;
    }
    function.blocks().iter().try_for_each(|&block| check_successors(function, block, &pads))?;
    let dominators = Dominators::new(function);
    dominance::check(function, &dominators).map(|()| dominators)
}

fn require(condition: bool, error: VerifyError) -> Result {
    if condition { Ok(()) } else { Err(error) }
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

/// Returns whether the block is a pad.
fn check_order(function: &Function, block: Block) -> std::result::Result<bool, VerifyError> {
    let instructions = function.instructions(block);
    let last = instructions.last().filter(|&&last| function[last].traits().contains(Traits::TERMINATOR));
    require(last.is_some(), VerifyError::NoTerminator { block })?;
    let (mut phis, mut is_pad) = (0, false);
    for (position, &instruction) in instructions.iter().enumerate() {
        let (node, rest) = (&function[instruction], &instructions[position + 1..]);
        let traits = node.traits();
        require(!matches!(node.op, Op::Parameter(_) | Op::Constant(_)), VerifyError::NotAnInstruction { instruction })?;
        require(!traits.contains(Traits::TERMINATOR) || rest.is_empty(), VerifyError::EarlyTerminator { instruction })?;
        require(!node.is_phi() || position == phis, VerifyError::LatePhi { instruction })?;
        phis += usize::from(node.is_phi());
        if traits.contains(Traits::PAD) {
            require(first_proper(function, block) == Some(instruction), VerifyError::LatePad { instruction })?;
            is_pad = true;
        }
        let is_followed = !traits.contains(Traits::BEFORE_RETURN) || returns_at_once(function, instruction, rest);
        require(is_followed, VerifyError::NoReturnAfterTailCall { instruction })?;
    }
    Ok(is_pad)
}

fn returns_at_once(function: &Function, call: Value, rest: &[Value]) -> bool {
    let mut result = call;
    for &value in rest.iter().filter(|&&value| !function[value].is_debug()) {
        let node = &function[value];
        let reads_result =
            node.operands.iter().all(|&it| it == result || function.as_constant(it) == Some(&Constant::Undef));
        match node.inst() {
            Some(Inst::Cast(Cast::Bit)) if result == call && reads_result => result = value,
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

/// `types` is a scratch buffer for the types of the operands.
fn check_types(function: &Function, block: Block, instruction: Value, types: &mut Vec<Type>) -> Result {
    let node = &function[instruction];
    types.clear();
    types.extend(node.operands.iter().map(|&operand| function[operand].ty));
    let fits = match &node.op {
        Op::Integer(operator) => {
            let exists =
                !Intrinsic::has_opcode(operator.opcode) && operator.opcode.allowed_flags().contains(operator.flags);
            require(exists, VerifyError::NoSuchInstruction { instruction })?;
            node.ty.is_result_of(operator.opcode, types)
        }
        Op::Phi => {
            require(types.len() == function.incoming(block).len(), VerifyError::PhiArity { instruction })?;
            !matches!(node.ty, Type::Void | Type::Token(_)) && types.iter().all(|&ty| ty == node.ty)
        }
        Op::Opaque(opaque) => opaque.operand_types() == &types[..],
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
        Op::Opaque(opaque) => opaque.inst().successors(),
        _ => 0,
    };
    require(successors.len() == needed, VerifyError::SuccessorCount { instruction })?;
    for (successor, target) in successors.iter().map(|successor| function.target(successor.edge)).enumerate() {
        require(function.has_block(target), VerifyError::MissingTarget { instruction, successor })?;
        let unwinds = match node.inst() {
            Some(Inst::Call(call)) => call.form == CallForm::Invoke && successor == 1,
            inst => matches!(inst, Some(Inst::Funclet { opcode: Funclet::CatchSwitch | Funclet::CleanupReturn, .. })),
        };
        require(unwinds == pads[target.index()], VerifyError::UnwindMismatch { instruction, successor })?;
    }
    let is_joined =
        |&edge| function.successor_numbers(edge).iter().all(|&successor| successors[successor as usize].edge == edge);
    let is_unique = has_distinct_targets(function, function.outgoing(block));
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

fn has_distinct_targets(function: &Function, edges: &[Edge]) -> bool {
    match *edges {
        [] | [_] => true,
        [first, second] => function.target(first) != function.target(second),
        _ => edges.iter().map(|&edge| function.target(edge)).collect::<FxHashSet<_>>().len() == edges.len(),
    }
}
