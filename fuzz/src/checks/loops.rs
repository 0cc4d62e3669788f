//! What `--loops keep` promises: no loop, latch or entry is added.

use std::collections::BTreeSet;

use thimble_ir::{Dominators, Function};

/// Counts that describe a function's loop structure.
#[derive(Debug)]
pub(super) struct Shape {
    loops: usize,
    latches: usize,
    /// Whether some cycle has several entries.
    is_irreducible: bool,
}

impl Shape {
    pub fn of(function: &Function) -> Self {
        let dominators = Dominators::new(function);
        let edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block)).copied();
        let (back_edges, others): (Vec<_>, Vec<_>) = edges
            .filter(|&edge| dominators.is_retreating(function, edge))
            .partition(|&edge| dominators.dominates(function.target(edge), function.source(edge)));
        let headers: BTreeSet<_> = back_edges.iter().map(|&edge| function.target(edge)).collect();
        Self { loops: headers.len(), latches: back_edges.len(), is_irreducible: !others.is_empty() }
    }

    /// Describes what it has gained over the original, if anything: a loop, a latch or a loop entry.
    pub fn excess_over(&self, original: &Self) -> Option<&'static str> {
        // Merely dropping a dead edge can turn a cycle with several entries into any number of loops.
        if original.is_irreducible {
            return None;
        }
        let excesses = [
            (self.is_irreducible, "a loop that is to be kept gains an entry"),
            (self.loops > original.loops, "a loop is added where loops are to be kept"),
            (self.latches > original.latches, "a loop that is to be kept gains a latch"),
        ];
        excesses.into_iter().find_map(|(is_so, cause)| is_so.then_some(cause))
    }
}
