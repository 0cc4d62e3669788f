//! Finds the selects with a constant arm that plainly decides the branch after them.
//!
//! The search would find these too, but a select that it unfolds is threaded only in the next round. Most second rounds
//! would be for nothing else, so these are unfolded before the first.

use std::cell::LazyCell;

use smallvec::SmallVec;
use thimble_ir::{Arm, Block, Choice, Function, LoopNest, Value};
use thimble_ranger::exports;
use thimble_word::{MachineWord, Operand, evaluate};

use super::cost::limit_after_select;
use crate::Loops;

/// Through how many definitions a condition is evaluated.
const MAX_DEPTH: u32 = 3;

/// At most one select for each of these branches.
pub(super) fn deciding(function: &Function, branches: &[Block], loops: Loops) -> Vec<Value> {
    let nest = LazyCell::new(|| LoopNest::new(function, &function.dominators()));
    let may_split = |block: Block| loops == Loops::Free || !nest.is_exiting(function, block);
    branches.iter().filter_map(|&block| last_deciding(function, block).filter(|_| may_split(block))).collect()
}

fn last_deciding(function: &Function, block: Block) -> Option<Value> {
    let tested = function.condition(block)?;
    let mut near_end = function.code(block).rev().take(limit_after_select(function, block) as usize);
    let (select, Choice { condition, arms }) = near_end.find_map(|value| Some((value, function.as_choice(value)?)))?;
    let constant = |arm: Arm| match arm {
        Arm::Truth(truth) => Some(truth.into()),
        Arm::Operand(value) => function.as_integer(value),
    };
    let decides = |pattern: u128| value_given(function, tested, (select, pattern), MAX_DEPTH).is_some();
    // A path into the block may decide the condition through a phi, and the `freeze` of an unfolded select hides that.
    let tests_a_phi =
        || exports(function, block).iter().any(|&it| function[it].is_phi() && function.block_of(it) == Some(block));
    let is_worth_it = function.as_constant(condition).is_none()
        && arms.into_iter().filter_map(constant).any(decides)
        && !tests_a_phi();
    is_worth_it.then_some(select)
}

/// The bits of a value, if it is computed from constants and the one value that is given.
fn value_given(function: &Function, value: Value, given: (Value, u128), depth: u32) -> Option<u128> {
    if value == given.0 {
        return Some(given.1);
    }
    let Some((operator, operands)) = function.operation(value).filter(|_| depth > 0) else {
        return function.as_integer(value);
    };
    let word = |&operand: &Value| {
        let pattern = value_given(function, operand, given, depth - 1)?;
        Some(Operand::defined(MachineWord::new(function[operand].ty.width()?, pattern)))
    };
    let words: SmallVec<[_; 3]> = operands.iter().map(word).collect::<Option<_>>()?;
    let outcome = evaluate(operator, &words, function[value].ty.width()?);
    (!outcome.poison && !outcome.undefined).then(|| outcome.value.pattern())
}
