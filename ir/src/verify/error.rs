//! The ways in which a function can be invalid.

use crate::{Block, Value};

/// Why a function is invalid. Operands and successors count from 0; [`crate::Printer`] shows the place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum VerifyError {
    #[error("the function has no blocks")]
    NoBlocks,
    #[error("the entry block has a predecessor")]
    EntryHasPredecessors { block: Block },
    #[error("a block that a `blockaddress` names was removed")]
    AddressedBlockRemoved { block: Block },
    #[error("a block does not end in a terminator")]
    NoTerminator { block: Block },
    #[error("a parameter or constant is placed in a block")]
    NotAnInstruction { instruction: Value },
    #[error("an instruction is in two places")]
    PlacedTwice { instruction: Value },
    #[error("a terminator is not the last instruction of its block")]
    EarlyTerminator { instruction: Value },
    #[error("a phi comes after something that is no phi")]
    LatePhi { instruction: Value },
    #[error("a pad is not the first instruction after its block's phis")]
    LatePad { instruction: Value },
    #[error("a `musttail` or `deoptimize` call is not followed by the return of its result")]
    NoReturnAfterTailCall { instruction: Value },
    #[error("operand {operand} is not in the function")]
    MissingOperand { instruction: Value, operand: usize },
    #[error("operand {operand} has no value, or is a constant that its type cannot hold")]
    MalformedOperand { instruction: Value, operand: usize },
    #[error("LLVM has no instruction with this opcode and these flags")]
    NoSuchInstruction { instruction: Value },
    #[error("a phi does not have one operand for each incoming edge")]
    PhiArity { instruction: Value },
    #[error("the types of the operands and the result do not fit the instruction")]
    OperandTypes { instruction: Value },
    #[error("a branch must test an `i1`, and a switch an integer")]
    ConditionType { instruction: Value },
    #[error("what is returned does not have the function's return type")]
    ReturnType { instruction: Value },
    #[error("a terminator has the wrong number of labels")]
    SuccessorCount { instruction: Value },
    #[error("label {successor} leads to a removed block")]
    MissingTarget { instruction: Value, successor: usize },
    #[error("label {successor} unwinds to a block that is no pad, or leads to a pad without unwinding")]
    UnwindMismatch { instruction: Value, successor: usize },
    #[error("two edges join the same blocks")]
    ParallelEdges { instruction: Value },
    #[error("case {successor} repeats an earlier one, or does not fit the type")]
    BadCase { instruction: Value, successor: usize },
    #[error("a value is used where its definition does not dominate the use (operand {operand})")]
    NotDominated { instruction: Value, operand: usize },
    #[error("the result of an `invoke` is used where its normal edge may not have been taken (operand {operand})")]
    OffNormalEdge { instruction: Value, operand: usize },
}

impl VerifyError {
    /// The instruction at fault, if it is one.
    pub fn instruction(&self) -> Option<Value> {
        use VerifyError::*;
        match *self {
            NoBlocks | EntryHasPredecessors { .. } | AddressedBlockRemoved { .. } | NoTerminator { .. } => None,
            NotAnInstruction { instruction }
            | PlacedTwice { instruction }
            | EarlyTerminator { instruction }
            | LatePhi { instruction }
            | LatePad { instruction }
            | NoReturnAfterTailCall { instruction }
            | MissingOperand { instruction, .. }
            | MalformedOperand { instruction, .. }
            | NoSuchInstruction { instruction }
            | PhiArity { instruction }
            | OperandTypes { instruction }
            | ConditionType { instruction }
            | ReturnType { instruction }
            | SuccessorCount { instruction }
            | MissingTarget { instruction, .. }
            | UnwindMismatch { instruction, .. }
            | ParallelEdges { instruction }
            | BadCase { instruction, .. }
            | NotDominated { instruction, .. }
            | OffNormalEdge { instruction, .. } => Some(instruction),
        }
    }

    /// The block at fault, if no single instruction is.
    pub fn block(&self) -> Option<Block> {
        match *self {
            Self::EntryHasPredecessors { block }
            | Self::AddressedBlockRemoved { block }
            | Self::NoTerminator { block } => Some(block),
            _ => None,
        }
    }
}
