//! The dominator tree, and the order in which blocks are visited.
//!
//! Built by Lengauer and Tarjan's algorithm, without recursion. An unreachable block is outside the tree: it dominates
//! nothing and nothing dominates it.

mod frontiers;
mod points;

use cranelift_entity::EntityRef;

use crate::{Block, Edge, Function};
pub use frontiers::Frontiers;
pub use points::{Point, Positions, Scopes};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    parent: Option<Block>,
    depth: u32,
    /// The block's subtree is `first..end` in the tree's preorder.
    first: u32,
    end: u32,
    /// Its number in reverse postorder.
    rank: u32,
}

/// The dominator tree of a function.
#[derive(Debug, PartialEq, Eq)]
pub struct Dominators {
    places: Vec<Place>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
}

impl Dominators {
    /// Computes the tree of a function.
    pub fn new(function: &Function) -> Self {
        let search = Search::new(function);
        let outside = Place { parent: None, depth: 0, first: NONE, end: 0, rank: NONE };
        let mut places = vec![outside; function.block_bound()];
        for (number, parent) in search.immediate_dominators(function).into_iter().enumerate().skip(1) {
            places[search.blocks[number].index()].parent = Some(search.blocks[parent as usize]);
        }
        let mut reverse_postorder = search.postorder;
        reverse_postorder.reverse();
        let mut tree = Self { places, preorder: reverse_postorder.clone(), reverse_postorder };
        tree.number_subtrees();
        tree
    }

    /// A block's dominators precede it in reverse postorder, so two sweeps size and place every subtree.
    fn number_subtrees(&mut self) {
        let mut sizes = vec![1; self.places.len()];
        for &block in self.reverse_postorder.iter().rev() {
            if let Some(parent) = self.parent(block) {
                sizes[parent.index()] += sizes[block.index()];
            }
        }
        for (rank, &block) in self.reverse_postorder.iter().enumerate() {
            let parent = self.parent(block);
            // Until its last child is placed, a block's `end` is where the next child goes.
            let (first, depth) = parent.map_or((0, 0), |parent| {
                let above = &mut self.places[parent.index()];
                above.end += sizes[block.index()];
                (above.end - sizes[block.index()], above.depth + 1)
            });
            self.places[block.index()] = Place { parent, depth, first, end: first + 1, rank: rank as u32 };
            self.preorder[first as usize] = block;
        }
    }

    /// Whether some path leads from the entry to the block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.places.get(block.index()).is_some_and(|place| place.rank != NONE)
    }

    /// Whether every path to `lower` passes `upper`. A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        let upper = &self.places[upper.index()];
        (upper.first..upper.end).contains(&self.places[lower.index()].first)
    }

    /// Whether `upper` dominates `lower` and is another block.
    #[inline]
    pub fn strictly_dominates(&self, upper: Block, lower: Block) -> bool {
        upper != lower && self.dominates(upper, lower)
    }

    /// Whether every path to `lower` passes `upper`. A point dominates itself.
    #[inline]
    pub fn point_dominates(&self, upper: Point, lower: Point) -> bool {
        self.dominates(upper.block, lower.block) && (upper.block != lower.block || upper.position <= lower.position)
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.places[block.index()].parent
    }

    /// How many blocks strictly dominate this one.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.places[block.index()].depth
    }

    /// The reachable blocks, each before its successors unless a cycle is closed.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// A reachable block's place in [`Self::reverse_postorder`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.places[block.index()].rank
    }

    /// The reachable blocks, each directly before those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Whether an edge leaves a reachable block and runs against the reverse postorder. Every cycle has such an edge.
    #[inline]
    pub fn is_retreating(&self, function: &Function, edge: Edge) -> bool {
        let source = function.source(edge);
        self.is_reachable(source) && self.rank(function.target(edge)) <= self.rank(source)
    }

    /// Whether a retreating edge enters a block. Every cycle has such a block.
    pub fn heads_cycle(&self, function: &Function, block: Block) -> bool {
        function.incoming(block).iter().any(|&edge| self.is_retreating(function, edge))
    }

    /// The edges along which a block can be entered for the first time: all but its back edges and unreachable ones.
    pub fn entries(&self, function: &Function, block: Block) -> impl Iterator<Item = Edge> {
        function.incoming(block).iter().copied().filter(move |&edge| {
            let source = function.source(edge);
            self.is_reachable(source) && !self.dominates(block, source)
        })
    }

    /// The edge that every path to the block has taken, if it has just one of [`Self::entries`].
    pub fn sole_entry(&self, function: &Function, block: Block) -> Option<Edge> {
        let mut entries = self.entries(function, block);
        entries.next().filter(|_| entries.next().is_none())
    }
}

impl Function {
    /// The blocks that can be reached, as [`Dominators::reverse_postorder`] lists them, without building the tree.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        if let Some(dominators) = self.kept_dominators() {
            return dominators.reverse_postorder.clone();
        }
        let mut blocks = Search::new(self).postorder;
        blocks.reverse();
        blocks
    }
}

/// A depth-first search from the entry. Blocks are known by their preorder numbers.
struct Search {
    blocks: Vec<Block>,
    numbers: Vec<u32>,
    parents: Vec<u32>,
    postorder: Vec<Block>,
}

impl Search {
    fn new(function: &Function) -> Self {
        let entry = function.entry();
        let mut numbers = vec![NONE; function.block_bound()];
        numbers[entry.index()] = 0;
        let count = function.blocks().len();
        let (blocks, parents, postorder) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        let mut search = Self { blocks, numbers, parents, postorder };
        search.blocks.push(entry);
        search.parents.push(0);
        let mut stack = Vec::with_capacity(count);
        stack.push((entry, function.outgoing(entry).iter()));
        while let Some((block, edges)) = stack.last_mut() {
            // The last successor is searched first, so that reverse postorder keeps the order of the labels.
            let Some(&edge) = edges.next_back() else {
                search.postorder.push(*block);
                stack.pop();
                continue;
            };
            let target = function.target(edge);
            if search.numbers[target.index()] == NONE {
                search.numbers[target.index()] = search.blocks.len() as u32;
                search.blocks.push(target);
                search.parents.push(search.numbers[block.index()]);
                stack.push((target, function.outgoing(target).iter()));
            }
        }
        search
    }

    fn immediate_dominators(&self, function: &Function) -> Vec<u32> {
        let count = self.blocks.len();
        let mut forest = Forest::new(count);
        let mut dominators = vec![0; count];
        // For each block, a linked list of the blocks whose semidominator it is.
        let (mut first_waiting, mut next_waiting) = (vec![NONE; count], vec![NONE; count]);
        for number in (1..count).rev() {
            let parent = self.parents[number];
            let semi = self.semidominator(function, number, &mut forest);
            forest.semi[number] = semi;
            if semi == parent {
                dominators[number] = parent;
            } else {
                next_waiting[number] = std::mem::replace(&mut first_waiting[semi as usize], number as u32);
            }
            forest.ancestors[number] = parent;
            let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
            while waiting != NONE {
                let best = forest.least_on_path(waiting);
                let is_higher = forest.semi[best as usize] < forest.semi[waiting as usize];
                dominators[waiting as usize] = if is_higher { best } else { parent };
                waiting = next_waiting[waiting as usize];
            }
        }
        for number in 1..count {
            if dominators[number] != forest.semi[number] {
                dominators[number] = dominators[dominators[number] as usize];
            }
        }
        dominators
    }

    /// The semidominator of a block, once all blocks with higher numbers are in the forest.
    #[inline]
    fn semidominator(&self, function: &Function, number: usize, forest: &mut Forest) -> u32 {
        let (incoming, mut semi) = (function.incoming(self.blocks[number]), self.parents[number]);
        if incoming.len() > 1 {
            for from in incoming.iter().map(|&edge| self.numbers[function.source(edge).index()]) {
                if from != NONE {
                    let best = forest.least_on_path(from);
                    semi = semi.min(forest.semi[best as usize]);
                }
            }
        }
        semi
    }
}

/// The part of the search tree that has been processed, with its paths compressed.
struct Forest {
    semi: Vec<u32>,
    ancestors: Vec<u32>,
    labels: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn new(count: usize) -> Self {
        let identity: Vec<u32> = (0..count as u32).collect();
        Self { semi: identity.clone(), ancestors: vec![NONE; count], labels: identity, path: Vec::new() }
    }

    /// The block with the least semidominator between `start` and the root of its tree.
    #[inline]
    fn least_on_path(&mut self, start: u32) -> u32 {
        if self.ancestors[start as usize] == NONE { start } else { self.compress(start) }
    }

    fn compress(&mut self, start: u32) -> u32 {
        let mut number = start as usize;
        while self.ancestors[number] != NONE && self.ancestors[self.ancestors[number] as usize] != NONE {
            self.path.push(number);
            number = self.ancestors[number] as usize;
        }
        while let Some(number) = self.path.pop() {
            let ancestor = self.ancestors[number] as usize;
            if self.semi[self.labels[ancestor] as usize] < self.semi[self.labels[number] as usize] {
                self.labels[number] = self.labels[ancestor];
            }
            self.ancestors[number] = self.ancestors[ancestor];
        }
        self.labels[start as usize]
    }
}
