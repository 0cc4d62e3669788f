//! Removes loop metadata from the branches where it may have become false. A *mark* is an `!llvm.loop` attachment, and
//! it *strays* if a change of the CFG leaves it on the latch of a loop that it does not describe.

use rustc_hash::FxHashMap;
use thimble_certificate::Rewrite;
use thimble_ir::{Block, Dominators, Function, LoopMarks, MetadataKind};

use crate::rounds::{Checked, Rounds};

/// Drops every `!irr_loop`, because any change of the CFG can give its loop a single entry, or another header.
pub(crate) fn remove_irreducible(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let headers: Vec<Block> = function.marked_irreducible().collect();
    if headers.is_empty() {
        return Ok(());
    }
    rounds.apply_plainly(function, |function| {
        for header in headers {
            let terminator = function.node_mut(function.terminator(header));
            terminator.attachments = terminator.attachments.filtered(|kind| !kind.is(MetadataKind::IrreducibleLoop));
        }
        Rewrite::Replace(Vec::new())
    })
}

/// Records the marks before some edges are removed and the `copied` blocks are copied. `None` if no mark can stray.
pub(crate) fn at_risk(
    function: &Function,
    dominators: &Dominators,
    copied: impl Iterator<Item = Block>,
) -> Option<LoopMarks> {
    can_stray(function, dominators, copied).then(|| LoopMarks::new(function, dominators))
}

/// Whether a mark can stray when some edges are dropped and these blocks are copied.
///
/// None can if every cycle is a natural loop whose latches all have the same mark, and no header is copied. Loops can
/// then only shrink or disappear.
pub(crate) fn can_stray(function: &Function, dominators: &Dominators, mut copied: impl Iterator<Item = Block>) -> bool {
    let mut marks = FxHashMap::default();
    let entries = dominators.reverse_postorder().iter().map(|&block| function.incoming(block));
    let edges = entries.filter(|edges| edges.len() > 1).flatten();
    let is_regular = edges.filter(|&&edge| dominators.is_retreating(function, edge)).all(|&edge| {
        let (latch, header) = (function.source(edge), function.target(edge));
        let mark = function.loop_mark(latch);
        dominators.dominates(header, latch) && *marks.entry(header).or_insert(mark) == mark
    });
    let is_safe = is_regular && !copied.any(|block| marks.contains_key(&block));
    !is_safe && function.has_loop_marks()
}

/// Removes the marks that have strayed. `copies` pairs each new block with its original.
pub(crate) fn remove_strays(function: &mut Function, marks: Option<LoopMarks>, copies: &[(Block, Block)]) {
    let Some(marks) = marks else { return };
    let originals: FxHashMap<Block, Block> = copies.iter().copied().collect();
    for latch in marks.strays(function, |block| Some(originals.get(&block).copied().unwrap_or(block))) {
        remove(function, latch);
    }
}

pub(crate) fn remove(function: &mut Function, block: Block) {
    let terminator = function.node_mut(function.terminator(block));
    terminator.attachments = terminator.attachments.filtered(|kind| !kind.is(MetadataKind::Loop));
}

#[cfg(test)]
mod tests;
