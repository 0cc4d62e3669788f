//! Finds the loops in which running forever is undefined behaviour, because of `llvm.loop.mustprogress`.
//!
//! The metadata belongs on every latch of its loop, but LLVM's passes can turn partial metadata into complete metadata:
//! they merge latches under one node, fold an empty latch into a block that has the metadata, give an irreducible cycle
//! a header, and pass properties on to the loops that they create. So the metadata is interpreted in three ways
//! (*readings*), and a proof must hold under each.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_certificate::simulation::Side;
use thimble_ir::{Block, LoopNest};
use thimble_symbolic::Subject;

use crate::Pair;

const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

/// The outermost loops around a block, by their headers.
#[derive(Clone, Copy, Default)]
pub(super) struct EndingLoops {
    /// The one that must terminate under each reading: all latches have the property, some latch has it, or any block
    /// mentions it.
    by_reading: [Option<Block>; 3],
    /// The outermost cycle of any kind.
    cycle: Option<Block>,
}

impl EndingLoops {
    /// Those that are also around another block.
    pub fn shared_with(self, other: Self) -> Self {
        let shared = |own: Option<Block>, other| own.filter(|_| own == other);
        let by_reading = std::array::from_fn(|reading| shared(self.by_reading[reading], other.by_reading[reading]));
        Self { by_reading, cycle: shared(self.cycle, other.cycle) }
    }

    /// Whether one of them must terminate under every reading.
    pub fn must_end(self) -> bool {
        let [on_all_latches, ..] = self.by_reading;
        on_all_latches.is_some()
    }

    /// Whether the original's loops promise all that the result's do. One that has left all its loops need not, because
    /// it can do so only finitely often.
    pub fn covers(self, new: Self) -> bool {
        self.cycle.is_none()
            || self.by_reading.iter().zip(new.by_reading).all(|(old, new)| old.is_some() || new.is_none())
    }
}

/// The loops that must terminate around each block, indexed by block.
pub(super) fn ending_loops(pair: &Pair<'_>, side: Side, subject: &Subject<'_>) -> Vec<EndingLoops> {
    let Subject { function, dominators, .. } = subject;
    let (nest, mut loops) = (LoopNest::new(function, dominators), vec![EndingLoops::default(); function.block_bound()]);
    let blocks = dominators.reverse_postorder().iter().copied();
    let marked: Vec<_> = blocks.filter(|&block| pair.mentions_loop_property(side, block, MUST_PROGRESS)).collect();
    let mentioning: FxHashSet<_> = marked.iter().filter_map(|&block| nest.innermost(block)).collect();
    let readings = |header: Block| {
        let latches: Vec<_> =
            function.predecessors(header).filter(|&from| dominators.dominates(header, from)).collect();
        let has_mark = latches.iter().any(|&latch| pair.has_loop_property(side, latch, MUST_PROGRESS));
        let is_unanimous = latches.iter().all(|&latch| function.loop_mark(latch) == function.loop_mark(latches[0]));
        let is_mentioned = latches.iter().any(|&latch| pair.mentions_loop_property(side, latch, MUST_PROGRESS));
        [has_mark && is_unanimous, has_mark, is_mentioned || mentioning.contains(&header)]
    };
    for &block in dominators.reverse_postorder() {
        let is_header = nest.is_header(block);
        let around = if is_header { nest.outer(block) } else { nest.innermost(block) };
        let outer = around.map_or_else(EndingLoops::default, |it| loops[it.index()]);
        let own = if is_header { readings(block) } else { [false; 3] };
        loops[block.index()] = EndingLoops {
            by_reading: std::array::from_fn(|reading| outer.by_reading[reading].or(own[reading].then_some(block))),
            cycle: outer.cycle.or(is_header.then_some(block)),
        };
    }
    if is_irreducible(subject) {
        loops.iter_mut().for_each(|around| around.cycle = Some(function.entry()));
        for block in on_irreducible_cycles(subject, marked) {
            let [.., mentioned] = &mut loops[block.index()].by_reading;
            *mentioned = Some(function.entry());
        }
    }
    loops
}

fn is_irreducible(Subject { function, dominators, .. }: &Subject<'_>) -> bool {
    let goes_back = |edge| dominators.dominates(function.target(edge), function.source(edge));
    let mut edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block));
    edges.any(|&edge| dominators.is_retreating(function, edge) && !goes_back(edge))
}

/// A superset of the blocks that share an irreducible cycle with a block that has the metadata but is not a latch.
fn on_irreducible_cycles(subject: &Subject<'_>, mut marked: Vec<Block>) -> Vec<Block> {
    let Subject { function, dominators, .. } = subject;
    let goes_back = |edge| dominators.dominates(function.target(edge), function.source(edge));
    marked.retain(|&block| !function.outgoing(block).iter().any(|&edge| goes_back(edge)));
    let reached = |next: &dyn Fn(Block) -> Vec<Block>| {
        let (mut found, mut pending) = (FxHashSet::default(), marked.clone());
        while let Some(block) = pending.pop() {
            pending.extend(next(block).into_iter().filter(|&block| found.insert(block)));
        }
        found
    };
    let after = reached(&|block| function.successor_blocks(block).collect());
    after.intersection(&reached(&|block| function.predecessors(block).collect())).copied().collect()
}
