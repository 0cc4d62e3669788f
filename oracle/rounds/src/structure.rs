//! The half of the check that needs no solver. Each kind of rewrite has its module; this one holds what they share.
//!
//! Debug records and branch weights cannot change what a program does, and are not compared.

mod copy;
mod hoist;
mod kept;
mod latest;
mod merge;
mod replace;
mod reuse;
mod speculate;
mod unfold;

use rustc_hash::FxHashMap;
use thimble_certificate::{Refutation, Rewrite};
use thimble_ir::{Block, Function, LoopMarks, Node, Op, Value, verify};
use thimble_symbolic::Subject;

use crate::logic::Claim;

type Result<T = ()> = std::result::Result<T, Refutation>;

/// Checks that `after` is what the rewrite makes of the subject, provided that the claims returned are true.
/// They speak of the subject, but those of a reuse speak of `after`.
pub(crate) fn check<'a>(subject: &Subject<'_>, after: &Function, rewrite: &'a Rewrite) -> Result<Vec<Claim<'a>>> {
    let before = subject.function;
    verify(after).map_err(|error| Refutation::Invalid(error.to_string()))?;
    let same_interface = before.signature() == after.signature()
        && before.entry() == after.entry()
        && before.parameters() == after.parameters()
        && before.parameters().iter().all(|&parameter| same_instruction(&before[parameter], &after[parameter]));
    require(same_interface, Refutation::ChangedInterface)?;
    let claims = compare(subject, after, rewrite)?;
    check_loop_marks(subject, after, rewrite).map(|()| claims)
}

fn compare<'a>(subject: &Subject<'_>, after: &Function, rewrite: &'a Rewrite) -> Result<Vec<Claim<'a>>> {
    let before = subject.function;
    match rewrite {
        Rewrite::Copy(copying) => copy::check(subject, after, copying),
        Rewrite::Replace(replacements) => replace::check(subject, after, replacements),
        Rewrite::Merge => merge::check(before, after).map(|()| Vec::new()),
        Rewrite::Split => merge::check(after, before).map(|()| Vec::new()),
        Rewrite::Speculate(regions) => speculate::check(subject, after, regions).map(|()| Vec::new()),
        Rewrite::Hoist(pairs) => hoist::check(subject, after, pairs).map(|()| Vec::new()),
        Rewrite::Unfold => unfold::check(subject, after).map(|()| Vec::new()),
        Rewrite::Reuse(reuse) => reuse::check(before, after, reuse),
    }
}

/// Checks that no `!llvm.loop` now applies to a different loop, or to more of a loop than before, and that no
/// `!irr_loop` is left in a CFG that may no longer have such a loop.
fn check_loop_marks(subject: &Subject<'_>, after: &Function, rewrite: &Rewrite) -> Result {
    // These keep the graph, and add no metadata to a terminator.
    if matches!(rewrite, Rewrite::Replace(_) | Rewrite::Hoist(_)) {
        return Ok(());
    }
    if let Some(header) = after.marked_irreducible().next() {
        return Err(Refutation::StrayLoopMark(header));
    }
    let originals: FxHashMap<Block, Block> = match rewrite {
        _ if !after.has_loop_marks() => return Ok(()),
        Rewrite::Copy(copying) => copying.blocks.iter().copied().collect(),
        _ => FxHashMap::default(),
    };
    let origin = |block: Block| originals.get(&block).copied().or(subject.function.has_block(block).then_some(block));
    let strays = LoopMarks::new(subject.function, &subject.dominators).strays(after, origin);
    strays.first().map_or(Ok(()), |&latch| Err(Refutation::StrayLoopMark(latch)))
}

fn require(holds: bool, otherwise: Refutation) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// Whether two instructions do the same to the same operands. Metadata may be lost, but not gained.
fn same_instruction(old: &Node, new: &Node) -> bool {
    same_operation(old, new) && loses_only_metadata(old, new)
}

fn same_operation(old: &Node, new: &Node) -> bool {
    old.op == new.op && old.ty == new.ty && (old.is_phi() || old.operands.len() == new.operands.len())
}

fn loses_only_metadata(old: &Node, new: &Node) -> bool {
    new.attachments.iter().all(|attachment| old.attachments.iter().any(|kept| kept == attachment))
}

/// Whether operands of two functions are equal constants, or else the same handle.
fn same_operand(first: &Function, in_first: Value, second: &Function, in_second: Value) -> bool {
    let (one, other) = (&first[in_first], &second[in_second]);
    match (&one.op, &other.op) {
        (Op::Constant(constant), Op::Constant(same)) => constant == same && one.ty == other.ty,
        (Op::Constant(_), _) | (_, Op::Constant(_)) => false,
        _ => in_first == in_second,
    }
}
