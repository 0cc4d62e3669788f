//! Natural loops: a header, and the blocks that it dominates and that reach one of its back edges without passing it.
//!
//! A cycle with several entries is no natural loop. [`Dominators::is_retreating`] finds an edge of every cycle.

mod marks;

use cranelift_entity::EntityRef;

use crate::{Block, Dominators, Function};
pub use marks::LoopMarks;

/// The nest of natural loops. A loop is known by its header.
pub struct LoopNest {
    innermost: Vec<Option<Block>>,
    /// These three are indexed by header.
    outer: Vec<Option<Block>>,
    depths: Vec<u32>,
    /// A loop and those in it are `first..end` in a preorder of the nest.
    spans: Vec<(u32, u32)>,
}

impl LoopNest {
    /// Finds the loops of a function.
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let bound = function.block_bound();
        let mut nest = Self {
            innermost: vec![None; bound],
            outer: vec![None; bound],
            depths: vec![0; bound],
            spans: vec![(0, 0); bound],
        };
        // Inner loops come first, and each is then collapsed into its header.
        let mut collapsed: Vec<Block> = (0..bound).map(Block::new).collect();
        let mut sizes = vec![1; bound];
        let mut pending = Vec::new();
        let joins = dominators.reverse_postorder().iter().filter(|&&block| function.incoming(block).len() > 1);
        for &header in joins.rev() {
            pending.extend(function.predecessors(header).filter(|&from| dominators.dominates(header, from)));
            if !pending.is_empty() {
                nest.innermost[header.index()] = Some(header);
            }
            while let Some(block) = pending.pop() {
                let block = representative(&mut collapsed, block);
                if block == header || !dominators.is_reachable(block) {
                    continue;
                }
                collapsed[block.index()] = header;
                if nest.is_header(block) {
                    nest.outer[block.index()] = Some(header);
                    sizes[header.index()] += sizes[block.index()];
                } else {
                    nest.innermost[block.index()] = Some(header);
                }
                pending.extend(function.predecessors(block));
            }
        }
        nest.number(dominators, &sizes);
        nest
    }

    fn number(&mut self, dominators: &Dominators, sizes: &[u32]) {
        let mut next_outermost = 0;
        for &header in dominators.reverse_postorder() {
            if self.is_header(header) {
                let outer = self.outer(header);
                let next = outer.map_or(&mut next_outermost, |outer| &mut self.spans[outer.index()].1);
                let first = std::mem::replace(next, *next + sizes[header.index()]);
                self.spans[header.index()] = (first, first + 1);
                self.depths[header.index()] = outer.map_or(0, |outer| self.depths[outer.index()]) + 1;
            }
        }
    }

    /// The header of the innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block.index()]
    }

    /// The header of the loop directly around this header's loop.
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.outer[header.index()]
    }

    /// Whether a block is the header of a loop.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) == Some(block)
    }

    /// How many loops hold a block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |header| self.depths[header.index()])
    }

    /// Whether the loop of `header` holds a block, at any depth.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (first, end) = self.spans[header.index()];
        self.innermost(block).is_some_and(|inner| (first..end).contains(&self.spans[inner.index()].0))
    }

    /// Whether a block has an edge out of its innermost loop.
    pub fn is_exiting(&self, function: &Function, block: Block) -> bool {
        let is_left = |header| function.successor_blocks(block).any(|next| !self.contains(header, next));
        self.innermost(block).is_some_and(is_left)
    }
}

fn representative(collapsed: &mut [Block], mut block: Block) -> Block {
    while collapsed[block.index()] != block {
        let above = collapsed[collapsed[block.index()].index()];
        collapsed[block.index()] = above;
        block = above;
    }
    block
}
