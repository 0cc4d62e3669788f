//! The dense analysis: a set for every value at the end of every block, iterated forward to a fixed point.
//!
//! It treats every edge as executable, tracks no relations, and never recomputes a value after learning more about its
//! operands.

use std::collections::BTreeMap;

use thimble_ir::{Block, Dominators, Function};

use crate::knowledge::Knowledge;

/// After this many sweeps, a set that still grows at the header of a cycle is widened to the full set there.
const SWEEPS_BEFORE_WIDENING: usize = 3;

/// What is known at the end of each reachable block.
pub fn analyze(function: &Function) -> BTreeMap<Block, Knowledge<'_>> {
    let dominators = Dominators::new(function);
    let (mut starts, mut ends) = (BTreeMap::<Block, Knowledge<'_>>::new(), BTreeMap::new());
    for sweep in 0.. {
        let mut has_changed = false;
        for &block in dominators.reverse_postorder() {
            let mut known = arriving(function, block, &ends);
            if let Some(mut earlier) = starts.get(&block).cloned() {
                known.join(&earlier);
                if !earlier.widen(&known) {
                    continue;
                }
                let closes_a_cycle = dominators.heads_cycle(function, block);
                if closes_a_cycle && sweep >= SWEEPS_BEFORE_WIDENING {
                    known = earlier;
                }
            }
            starts.insert(block, known.clone());
            known.run(block);
            ends.insert(block, known);
            has_changed = true;
        }
        if !has_changed {
            break;
        }
    }
    ends
}

/// The join over the edges into a block whose sources have been visited. Only the entry has no such edge.
fn arriving<'f>(function: &'f Function, block: Block, ends: &BTreeMap<Block, Knowledge<'f>>) -> Knowledge<'f> {
    let on_edges = function.incoming(block).iter().filter_map(|&edge| {
        let mut known = ends.get(&function.source(edge))?.clone();
        known.assume(edge);
        known.enter(edge);
        Some(known)
    });
    let joined = on_edges.reduce(|mut joined, known| {
        joined.join(&known);
        joined
    });
    joined.unwrap_or_else(|| Knowledge::new(function))
}
