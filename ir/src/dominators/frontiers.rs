//! Dominance frontiers, computed on demand in time that depends on their size.
//!
//! Storing every frontier takes quadratic space in deep nests. Instead, the edges into joins are sorted by the preorder
//! number of their sources in the dominator tree, and each has a depth: the edge puts its target in the frontier of
//! exactly those dominators of its source that are deeper than that. A block's frontier then consists of the targets of
//! the edges from its subtree whose depth is less than its own.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use super::Dominators;
use crate::{Block, Function};

/// An index for finding dominance frontiers.
pub struct Frontiers<'a> {
    dominators: &'a Dominators,
    block_depths: Minima,
    /// The source's preorder number and the target of each edge, sorted.
    edges: Vec<(u32, Block)>,
    edge_depths: Minima,
}

impl<'a> Frontiers<'a> {
    /// Indexes the edges of a function.
    pub fn new(function: &Function, dominators: &'a Dominators) -> Self {
        let block_depths = Minima::new(dominators.preorder.iter().map(|&block| dominators.depth(block)));
        let (mut edges, mut sources) = (Vec::with_capacity(dominators.preorder.len()), Vec::new());
        for &join in dominators.preorder.iter().filter(|&&block| function.incoming(block).len() > 1) {
            let reachable = function.predecessors(join).filter(|&source| dominators.is_reachable(source));
            sources.clear();
            sources.extend(reachable.map(|source| dominators.places[source.index()].first));
            sources.sort_unstable();
            edges.push((sources[0], join, dominators.depth(join) - 1));
            // A block that dominates two sources gets the join from the first of them only, so it is not reported
            // twice.
            edges.extend(sources.windows(2).map(|pair| (pair[1], join, common_depth(&block_depths, pair[0], pair[1]))));
        }
        edges.sort_unstable_by_key(|edge| (u64::from(edge.0) << 32) | u64::from(edge.1.as_u32()));
        let edge_depths = Minima::new(edges.iter().map(|edge| edge.2));
        Self { dominators, block_depths, edges: edges.iter().map(|edge| (edge.0, edge.1)).collect(), edge_depths }
    }

    /// The iterated dominance frontier of these reachable blocks: the joins at which definitions in them need a phi.
    ///
    /// Blocks that their common dominator does not strictly dominate are left out, because some path reaches those
    /// without passing any of the given blocks.
    pub fn joins(&self, blocks: &[Block]) -> Vec<Block> {
        let numbers = || blocks.iter().map(|block| self.dominators.places[block.index()].first);
        let (Some(first), Some(last)) = (numbers().min(), numbers().max()) else { return Vec::new() };
        if first == last {
            return Vec::new();
        }
        let floor = common_depth(&self.block_depths, first, last);
        let (mut joins, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), blocks.to_vec());
        while let Some(block) = pending.pop() {
            self.visit_frontier(block, |join| {
                if self.dominators.depth(join) > floor && seen.insert(join) {
                    joins.push(join);
                    pending.push(join);
                }
            });
        }
        joins
    }

    fn visit_frontier(&self, block: Block, mut visit: impl FnMut(Block)) {
        let place = &self.dominators.places[block.index()];
        let edges_before = |number: u32| self.edges.partition_point(|edge| edge.0 < number);
        let span = edges_before(place.first)..edges_before(place.end);
        self.edge_depths.visit_below(span, place.depth, |index| visit(self.edges[index].1));
    }
}

/// The depth of the nearest common dominator of two blocks, given by their preorder numbers with `first < second`.
fn common_depth(block_depths: &Minima, first: u32, second: u32) -> u32 {
    let mut least = u32::MAX;
    block_depths.cover(first as usize + 1..second as usize + 1, |node| least = least.min(block_depths.nodes[node]));
    least - 1
}

/// A segment tree for range-minimum queries. Node `n` has the children `2n` and `2n + 1`.
struct Minima {
    nodes: Vec<u32>,
    leaves: usize,
}

impl Minima {
    fn new(numbers: impl ExactSizeIterator<Item = u32>) -> Self {
        let leaves = numbers.len();
        let mut nodes = vec![0; leaves];
        nodes.extend(numbers);
        for node in (1..leaves).rev() {
            nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
        }
        Self { nodes, leaves }
    }

    /// Visits the few nodes whose leaves are exactly `span`.
    #[inline]
    fn cover(&self, span: Range<usize>, mut visit: impl FnMut(usize)) {
        let (mut low, mut high) = (span.start + self.leaves, span.end + self.leaves);
        while low < high {
            if low % 2 == 1 {
                visit(low);
            }
            if high % 2 == 1 {
                visit(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
    }

    fn visit_below(&self, span: Range<usize>, bound: u32, mut visit: impl FnMut(usize)) {
        let mut pending = smallvec::SmallVec::<[usize; 16]>::new();
        self.cover(span, |node| pending.push(node));
        while let Some(node) = pending.pop() {
            if self.nodes[node] >= bound {
                continue;
            }
            match node.checked_sub(self.leaves) {
                Some(index) => visit(index),
                None => pending.extend([2 * node, 2 * node + 1]),
            }
        }
    }
}
