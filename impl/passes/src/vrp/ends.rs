//! Ends each block at its first `noreturn` call, so that the code after the call no longer reaches any join.

use thimble_ir::{Block, Function, LoopMarks, Node, Op, Profile, Traits, Type, Value};
use thimble_semantics::Flag;

use crate::rounds::{Checked, Rounds};
use crate::{copier, marks, tidy};

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let ends: Vec<(Block, usize)> =
        function.blocks().iter().filter_map(|&block| Some((block, end(function, block)?))).collect();
    if ends.is_empty() {
        return Ok(());
    }
    rounds.apply_any(function, |function| {
        let loop_marks = function.has_loop_marks().then(|| LoopMarks::new(function, &function.dominators()));
        for &(block, length) in &ends {
            let instructions = function.take_instructions(block);
            function.insert(block, 0, &instructions[..length]);
            function.append(block, Node::new(Op::Unreachable, Type::Void, &[]));
            function.set_targets(block, &[], Profile::None);
        }
        let rewrite = copier::apply(function, &[]).rewrite;
        marks::remove_strays(function, loop_marks, &[]);
        Some((rewrite, ends.len()))
    })?;
    tidy::run(function, rounds)
}

/// How many of a block's instructions can execute, if it has a `noreturn` call that is not already followed by
/// `unreachable`.
fn end(function: &Function, block: Block) -> Option<usize> {
    let never_returns = |&value: &Value| function.call(value).is_some_and(|call| call.has(Flag::NoReturn));
    let instructions = function.instructions(block);
    let call = instructions.iter().position(never_returns)?;
    let next = instructions[call + 1..].iter().find(|&&value| !function[value].is_debug())?;
    let must_stay = function[instructions[call]].traits().contains(Traits::BEFORE_RETURN);
    (!must_stay && !matches!(function[*next].op, Op::Unreachable)).then_some(call + 1)
}
