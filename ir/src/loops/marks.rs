//! Tracks which loop an `!llvm.loop` applies to.
//!
//! The metadata is attached to a latch, but makes promises such as `mustprogress` for the whole loop. A rewrite that
//! leaves it on its branch can still change which loop that branch closes, and an infinite loop could then become
//! undefined behaviour.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use thimble_semantics::MetadataKind;

use super::LoopNest;
use crate::{Block, Dominators, Function, Metadata};

/// The loops of a function, and the marks of their latches.
pub struct LoopMarks {
    nest: LoopNest,
    /// For each header, the different marks of its latches, with `None` if one has no mark.
    marks: Vec<BTreeSet<Option<Metadata>>>,
}

impl Function {
    /// The `!llvm.loop` of a block's terminator.
    pub fn loop_mark(&self, block: Block) -> Option<&Metadata> {
        self[self.terminator(block)].attachments.get(MetadataKind::Loop)
    }

    /// Whether any block has one.
    pub fn has_loop_marks(&self) -> bool {
        self.blocks().iter().any(|&block| self.loop_mark(block).is_some())
    }

    /// The blocks with `!irr_loop`, which is undefined behaviour unless the block heads an irreducible loop.
    pub fn marked_irreducible(&self) -> impl Iterator<Item = Block> {
        self.blocks()
            .iter()
            .copied()
            .filter(|&block| self[self.terminator(block)].attachments.get(MetadataKind::IrreducibleLoop).is_some())
    }
}

impl LoopMarks {
    /// Collects the marks of a function's latches.
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let mut marks = vec![BTreeSet::new(); function.block_bound()];
        for (latch, header) in back_edges(function, dominators) {
            marks[header.index()].insert(function.loop_mark(latch).cloned());
        }
        Self { nest: LoopNest::new(function, dominators), marks }
    }

    /// The latches of a rewritten function whose marks promise more than they did in this one. `origin` maps a block to
    /// itself or to the block that it is a copy of, and gives `None` for a new block.
    pub fn strays(&self, after: &Function, origin: impl Fn(Block) -> Option<Block>) -> Vec<Block> {
        let dominators = Dominators::new(after);
        let new = Self::new(after, &dominators);
        let extents = self.extents(&new.nest, &dominators, &origin);
        let is_faithful = |header: Block, old: Block| {
            let (marks, old_marks) = (&new.marks[header.index()], &self.marks[old.index()]);
            let ((low, high), (first, end)) = (extents[header.index()], self.nest.spans[old.index()]);
            marks.iter().all(|mark| mark.is_none() || old_marks.contains(mark))
                // If the latches of a loop have different marks, none of them applies, so they must not come to agree.
                && (marks.len() > 1 || old_marks.len() == 1)
                && (first <= low && high < end)
        };
        let is_stray = |&(latch, header): &(Block, Block)| {
            after.loop_mark(latch).is_some() && !origin(header).is_some_and(|old| is_faithful(header, old))
        };
        back_edges(after, &dominators).filter(is_stray).map(|(latch, _)| latch).collect()
    }

    /// For each loop of the new nest, the range of preorder numbers of the old loops that its blocks come from.
    fn extents(
        &self,
        new: &LoopNest,
        dominators: &Dominators,
        origin: impl Fn(Block) -> Option<Block>,
    ) -> Vec<(u32, u32)> {
        let mut extents = vec![(u32::MAX, 0); new.innermost.len()];
        let widen =
            |extent: &mut (u32, u32), (low, high): (u32, u32)| *extent = (extent.0.min(low), extent.1.max(high));
        // A header comes after the rest of its loop.
        for &block in dominators.reverse_postorder().iter().rev() {
            if let Some((header, old)) = new.innermost(block).zip(origin(block)) {
                let place = self.nest.innermost(old).map_or(u32::MAX, |inner| self.nest.spans[inner.index()].0);
                widen(&mut extents[header.index()], (place, place));
            }
            if let Some(outer) = new.outer(block) {
                let inner = extents[block.index()];
                widen(&mut extents[outer.index()], inner);
            }
        }
        extents
    }
}

/// Each latch with its header.
fn back_edges(function: &Function, dominators: &Dominators) -> impl Iterator<Item = (Block, Block)> {
    let edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block));
    let ends = edges.map(|&edge| (function.source(edge), function.target(edge)));
    ends.filter(|&(latch, header)| dominators.dominates(header, latch))
}
