//! What copying costs, in instructions. Phis, jumps and debug records are free.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use thimble_ir::{Block, Function, FunctionTraits, Op, Value};

use crate::uses::Uses;

/// The most that a path to a two-way branch may copy.
const MAX_FOR_BRANCH: u32 = 24;
/// The same for a switch or a computed goto, which is slower and harder to predict.
const MAX_FOR_SWITCH: u32 = 48;

/// The most that may lie between a select and the branch that it is unfolded for, counting both.
const MAX_AFTER_SELECT: u32 = 8;

pub(super) struct Costs<'a> {
    function: &'a Function,
    /// The size of each block. It is computed lazily, because few blocks are ever queried.
    sizes: Vec<OnceCell<u32>>,
    /// The same once its branch is decided.
    decided_sizes: Vec<OnceCell<u32>>,
    pub uses: Uses<'a>,
}

impl<'a> Costs<'a> {
    pub fn new(function: &'a Function) -> Self {
        let sizes = vec![OnceCell::new(); function.block_bound()];
        Self { function, decided_sizes: sizes.clone(), sizes, uses: Uses::new(function) }
    }

    /// The cost of a copy that keeps its terminator.
    pub fn of_copy(&self, block: Block) -> u32 {
        *self.sizes[block.index()].get_or_init(|| size_of_block(self.function, block))
    }

    /// The cost of a copy whose branch is decided. The branch is removed, and so is the code that only the branch uses.
    pub fn of_decided_copy(&self, block: Block) -> u32 {
        *self.decided_sizes[block.index()].get_or_init(|| {
            let freed = self.dying(block).filter(|&value| !is_free(self.function, value)).count() as u32;
            self.of_copy(block) - freed - size_of_cases(self.function, block)
        })
    }

    /// Whether a path to a branch costs no more than `limit`. `copied` are the blocks before the branch's own.
    pub fn fits(&self, copied: impl Iterator<Item = Block> + Clone, branch: Block, limit: u32) -> bool {
        // Most paths fit even if nothing is free, and then no instruction need be looked at.
        let most =
            |block: Block| self.function.instructions(block).len() as u32 - 1 + size_of_cases(self.function, block);
        most(branch) + copied.clone().map(|block| most(block) + 1).sum::<u32>() <= limit
            || self.of_decided_copy(branch) + copied.map(|block| self.of_copy(block)).sum::<u32>() <= limit
    }

    /// A block's terminator, and the instructions of the block that become dead without it.
    fn dying(&self, block: Block) -> impl Iterator<Item = Value> {
        let function = self.function;
        let dies = move |operand: &Value| {
            function.block_of(*operand) == Some(block)
                && function[*operand].is_removable()
                && self.uses.of(*operand) == 1
        };
        let mut pending: SmallVec<[Value; 4]> = smallvec![function.terminator(block)];
        std::iter::from_fn(move || {
            let value = pending.pop()?;
            pending.extend(
                function[value].operands.iter().take_while(|_| !function[value].is_phi()).copied().filter(dies),
            );
            Some(value)
        })
    }
}

/// The most that a path from a select to this block's terminator may cost.
pub(super) fn limit_after_select(function: &Function, block: Block) -> u32 {
    limit(function, block).min(MAX_AFTER_SELECT)
}

/// The most that a path to this block's terminator may cost.
pub(super) fn limit(function: &Function, block: Block) -> u32 {
    let traits = function.signature().traits;
    match function[function.terminator(block)].op {
        _ if traits.contains(FunctionTraits::MINSIZE) => 0,
        _ if traits.contains(FunctionTraits::OPTSIZE) => 2,
        Op::Branch => MAX_FOR_BRANCH,
        _ => MAX_FOR_SWITCH,
    }
}

pub(super) fn size_of_block(function: &Function, block: Block) -> u32 {
    let counted = function.instructions(block).iter().filter(|&&value| !is_free(function, value));
    counted.count() as u32 + size_of_cases(function, block)
}

/// The extra cost of a terminator that has more than two successors.
fn size_of_cases(function: &Function, block: Block) -> u32 {
    function.successors(block).len().saturating_sub(2) as u32 / 2
}

fn is_free(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Phi | Op::Jump | Op::Debug(_))
}
