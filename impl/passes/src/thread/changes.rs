//! Finds the branches that are worth searching again after a round: those shortly after a block whose edges have
//! changed.

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Edge, Function};

/// How many edges below a change a branch is searched again.
const REACH: usize = 3;

/// For each block, a hash of its incoming and outgoing edges at the time of the last search.
#[derive(Default)]
pub(super) struct Changes(Vec<Option<u64>>);

impl Changes {
    /// For each block, whether it lies near a change since the last call. At the first call all do.
    pub fn near_changes(&mut self, function: &Function) -> Vec<bool> {
        let is_first = self.0.is_empty();
        self.0.resize(function.block_bound(), None);
        let mut is_near = vec![is_first; function.block_bound()];
        let mut reached: Vec<Block> = function.blocks().to_vec();
        reached.retain(|&block| {
            let now = digest(function.outgoing(block), digest(function.incoming(block), 0).rotate_left(32));
            let earlier = self.0[block.index()].replace(now);
            !is_first && earlier != Some(now)
        });
        for _ in 0..=REACH {
            reached.retain(|block| !std::mem::replace(&mut is_near[block.index()], true));
            reached = reached.iter().flat_map(|&block| function.successor_blocks(block)).collect();
        }
        is_near
    }
}

fn digest(edges: &[Edge], start: u64) -> u64 {
    edges.iter().fold(start, |digest, edge| (!digest).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(edge.as_u32()))
}
