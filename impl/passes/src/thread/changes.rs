//! Finds the branches that are worth searching again after a round: those shortly after a block whose edges have
//! changed.

use cranelift_entity::EntityRef;
use thimble_ir::{Block, Function};

/// How many edges below a change a branch is searched again.
const REACH: usize = 3;

/// For each block, whether it lies near a change since the function had this [`Function::cfg_version`].
pub(super) fn near_changes(function: &Function, cfg_version: u32) -> Vec<bool> {
    let mut is_near = vec![false; function.block_bound()];
    let changed = function.blocks().iter().copied().filter(|&block| function.has_changed_since(block, cfg_version));
    let (mut reached, mut next): (Vec<Block>, _) = (changed.collect(), 0);
    reached.iter().for_each(|block| is_near[block.index()] = true);
    for _ in 0..REACH {
        for index in std::mem::replace(&mut next, reached.len())..reached.len() {
            for block in function.successor_blocks(reached[index]) {
                if !std::mem::replace(&mut is_near[block.index()], true) {
                    reached.push(block);
                }
            }
        }
    }
    is_near
}
