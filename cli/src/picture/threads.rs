//! Maps threaded paths from the round that created them to the original function and to the final one.

use std::collections::{HashMap, VecDeque};

use thimble_certificate::{Certificate, Checker, Copying, Drop, Rewrite, Verdict};
use thimble_ir::{Block, Function};

use super::sources::SourceLines;
use super::{Graph, Mark};

/// What the rounds so far have copied and threaded in one function.
pub struct History {
    pub original: Function,
    /// For each copy, the block that it stems from.
    origins: HashMap<Block, Block>,
    /// Each thread: in the original, and just after its round.
    threads: Vec<[Vec<Block>; 2]>,
}

impl History {
    pub fn new(original: &Function) -> Self {
        Self { original: original.clone(), origins: HashMap::new(), threads: Vec::new() }
    }

    /// Enters a round that was proved.
    pub fn enter(&mut self, before: &Function, after: &Function, certificate: &Certificate) {
        let Rewrite::Copy(copying) = &certificate.rewrite else { return };
        for [old, new] in paths(before, after, copying).filter(|[old, _]| old.len() > 2) {
            self.threads.push([self.in_original(before, &old), new]);
        }
        for &(copy, block) in &copying.blocks {
            self.origins.insert(copy, self.origin(block));
        }
    }

    pub fn origin(&self, block: Block) -> Block {
        self.origins.get(&block).copied().unwrap_or(block)
    }

    /// Maps a path of a later version to the original, restoring the blocks that have since been merged away.
    pub fn in_original(&self, later: &Function, path: &[Block]) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for block in path.iter().map(|&block| self.origin(block)).filter(|&block| self.original.has_block(block)) {
            let between = blocks.last().and_then(|&last| self.way(later, last, block));
            blocks.extend(between.into_iter().flatten().chain([block]));
        }
        blocks
    }

    /// The blocks between two blocks of the original, on a shortest path through blocks that `later` no longer has.
    fn way(&self, later: &Function, from: Block, to: Block) -> Option<Vec<Block>> {
        let (mut came_from, mut pending) = (HashMap::new(), VecDeque::from([from]));
        while let Some(block) = pending.pop_front() {
            if self.original.edge_between(block, to).is_some() {
                let back = std::iter::successors(Some(block), |block| came_from.get(block).copied());
                return Some(back.collect::<Vec<_>>().into_iter().rev().skip(1).collect());
            }
            for next in self.original.successor_blocks(block).filter(|&next| next != from && !later.has_block(next)) {
                came_from.entry(next).or_insert_with(|| {
                    pending.push_back(next);
                    block
                });
            }
        }
        None
    }

    /// The original and the result, with every thread marked.
    pub fn graphs(&self, result: &Function, sources: Option<&SourceLines>) -> [Graph; 2] {
        let old = self.threads.iter().fold(Mark::default(), |mark, [old, _]| mark.and(old));
        let new = self.threads.iter().fold(Mark::default(), |mark, [_, new]| mark.and(&left_in(result, new)));
        let after = self.with_copies(Graph::new("after", result, sources), result.blocks());
        [Graph::new("before", &self.original, sources).marking(old), after.marking(new)]
    }

    /// Marks the nodes of these blocks that are copies.
    pub fn with_copies(&self, mut graph: Graph, blocks: &[Block]) -> Graph {
        graph.nodes.iter_mut().zip(blocks).for_each(|(node, block)| node.copy = self.origins.contains_key(block));
        graph
    }
}

/// The blocks of a path that a later version still has.
pub fn left_in(later: &Function, path: &[Block]) -> Vec<Block> {
    path.iter().copied().filter(|&block| later.has_block(block)).collect()
}

/// The path of each `Drop` claim, before and after its round. It ends with the branch's target if only one remains.
pub fn paths<'a>(
    before: &'a Function,
    after: &'a Function,
    copying: &'a Copying,
) -> impl Iterator<Item = [Vec<Block>; 2]> + 'a {
    let originals: HashMap<Block, Block> = copying.blocks.iter().copied().collect();
    copying.drops.iter().map(move |Drop { block, path, .. }| {
        let original = |block| originals.get(&block).copied().unwrap_or(block);
        let (mut old, mut new) = (vec![original(*block)], vec![*block]);
        for (step, &edge) in path.iter().enumerate() {
            old.push(before.source(edge));
            // Threads with a common suffix share copies. Pick the predecessor that this thread's next edge enters.
            let comes_from = |block, source| after.predecessors(block).any(|it| original(it) == source);
            let mut candidates =
                after.predecessors(new[new.len() - 1]).filter(|&it| original(it) == before.source(edge));
            let next = path.get(step + 1).map(|&edge| before.source(edge));
            new.extend(candidates.find(|&it| next.is_none_or(|source| comes_from(it, source))));
        }
        old.reverse();
        new.reverse();
        if let &[edge] = after.outgoing(*block) {
            old.push(original(after.target(edge)));
            new.push(after.target(edge));
        }
        [old, new]
    })
}

/// A checker that forwards each round to another checker, and calls a closure for each round that is proved.
pub struct Witness<'a, See>(pub &'a mut dyn Checker, pub See);

impl<See: FnMut(&Function, &Function, &Certificate)> Checker for Witness<'_, See> {
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
        let verdict = self.0.check(before, after, certificate);
        if verdict == Verdict::Proved {
            self.1(before, after, certificate);
        }
        verdict
    }
}
