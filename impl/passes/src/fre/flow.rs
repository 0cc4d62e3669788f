//! Tracks which edges a sweep treats as executable (*live*), and dominance in the graph of those edges.

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Dominators, Edge, Function, Op};

/// Through how many joins with a single live incoming edge a dominance query looks.
const MAX_LIFTS: usize = 8;

pub(super) struct Flow<'a> {
    pub dominators: &'a Dominators,
    is_live: Vec<bool>,
    /// For each block, the only live predecessor of the nearest dominating join that has just one.
    lifts: Vec<Option<Block>>,
}

impl<'a> Flow<'a> {
    /// The optimistic start, in which no edge is live yet.
    pub fn hopeful(function: &Function, dominators: &'a Dominators) -> Self {
        Self { dominators, is_live: vec![false; function.edge_bound()], lifts: vec![None; function.block_bound()] }
    }

    /// The pessimistic start, in which every edge out of a reachable block is live.
    pub fn plain(function: &Function, dominators: &'a Dominators) -> Self {
        let mut flow = Self::hopeful(function, dominators);
        for &edge in dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block)) {
            flow.set_live(edge, true);
        }
        flow
    }

    pub fn is_live(&self, edge: Edge) -> bool {
        self.is_live[edge.index()]
    }

    /// Sets whether an edge is live, and returns whether that changed it.
    pub fn set_live(&mut self, edge: Edge, is_live: bool) -> bool {
        std::mem::replace(&mut self.is_live[edge.index()], is_live) != is_live
    }

    /// Visits a block, and returns whether it is executable. Blocks must be visited in reverse postorder.
    pub fn enter(&mut self, function: &Function, block: Block) -> bool {
        let Some(parent) = self.dominators.parent(block) else { return true };
        let mut entries = self.dominators.entries(function, block).filter(|&edge| self.is_live(edge));
        let (first, second) = (entries.next(), entries.next());
        drop(entries);
        let only = first.filter(|_| second.is_none()).map(|edge| function.source(edge));
        self.lifts[block.index()] = only.filter(|&source| source != parent).or(self.lifts[parent.index()]);
        first.is_some()
    }

    /// Whether every live path to `lower` passes `upper`.
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let lifted = std::iter::successors(Some(lower), |block| self.lifts[block.index()]);
        lifted.take(MAX_LIFTS).any(|block| self.dominators.dominates(upper, block))
    }
}

/// The edge that a branch or switch takes on this value of its condition.
pub(super) fn chosen_edge(function: &Function, block: Block, pattern: u128) -> Edge {
    let successors = function.successors(block);
    match function[function.terminator(block)].op {
        Op::Branch => successors[usize::from(pattern == 0)].edge,
        _ => successors.iter().rfind(|successor| successor.case == pattern).unwrap_or(&successors[0]).edge,
    }
}
