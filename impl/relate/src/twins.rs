//! Finds the branches that the optimizer has left in place, by hashing the code that follows each. Two such
//! corresponding branches are *twins*.
//!
//! Most passes keep nearly all of the CFG. Twins must be taken together, so the search need not try to take one without
//! the other. Such attempts are expensive, and lead far from the cause of a failure.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashMap};
use thimble_certificate::simulation::Side;
use thimble_ir::{Block, Op};

use crate::strategy::Pairing;
use crate::survey::{Role, Survey};

/// How many levels of branches a branch's hash covers.
const DEPTH: usize = 3;
/// How many unconditional branches are followed between two of those levels.
const MAX_JUMPS: usize = 16;

pub(crate) struct Twins {
    /// For each block of each function, a hash of what follows its terminator.
    digests: [Vec<u64>; 2],
    /// For each hash, how many more branches have it in the original than in the result.
    surplus: FxHashMap<u64, i32>,
}

impl Twins {
    pub fn new(surveys: &[Survey<'_>; 2], pairing: Pairing) -> Self {
        let digests = |survey: &Survey<'_>| match pairing {
            Pairing::All => vec![0; survey.function.block_bound()],
            Pairing::Alike | Pairing::None => digests(survey),
        };
        let (digests, mut surplus) = (surveys.each_ref().map(digests), FxHashMap::default());
        for ((survey, digests), sign) in surveys.iter().zip(&digests).zip([1, -1]) {
            let branches =
                survey.dominators.reverse_postorder().iter().filter(|&&it| survey.function.condition(it).is_some());
            branches.for_each(|block| *surplus.entry(digests[block.index()]).or_default() += sign);
        }
        Self { digests, surplus }
    }

    /// Whether both functions have the same number of branches with the hash of this block's branch.
    pub fn is_kept(&self, side: Side, block: Block) -> bool {
        self.surplus.get(&self.digests[side as usize][block.index()]) == Some(&0)
    }

    pub fn are_twins(&self, [old, new]: [Block; 2]) -> bool {
        self.is_kept(Side::Before, old) && self.digests[0][old.index()] == self.digests[1][new.index()]
    }
}

/// Whether the two functions have equally many branches and switches of each size at each depth of loops.
pub(crate) fn has_same_branches(surveys: &[Survey<'_>; 2]) -> bool {
    let [old, new] = surveys.each_ref().map(|Survey { function, dominators, loops, .. }| {
        let branches = dominators.reverse_postorder().iter().filter(|&&it| function.condition(it).is_some());
        let mut shapes: Vec<_> = branches.map(|&it| (loops.depth(it), function.outgoing(it).len())).collect();
        shapes.sort_unstable();
        shapes
    });
    old == new
}

fn digests(survey: &Survey<'_>) -> Vec<u64> {
    let (function, blocks) = (survey.function, survey.dominators.reverse_postorder());
    let mut stretches = vec![None; function.block_bound()];
    blocks.iter().for_each(|&block| stretches[block.index()] = Some(stretch(survey, block)));
    let mut digests = vec![0; function.block_bound()];
    for _ in 0..DEPTH {
        let mut deeper = digests.clone();
        for &block in blocks {
            let onward =
                |to: Block| stretches[to.index()].map(|(effects, end): (u64, Block)| (effects, digests[end.index()]));
            let mut onward: Vec<_> = function.successor_blocks(block).map(onward).collect();
            onward.sort_unstable();
            let is_latch = function.outgoing(block).iter().any(|&edge| survey.dominators.is_retreating(function, edge));
            let place_in_loop = (survey.loops.depth(block), survey.loops.is_header(block), is_latch);
            let is_constant = function.condition(block).map(|it| function.as_constant(it).is_some());
            deeper[block.index()] = FxBuildHasher.hash_one((onward, is_constant, place_in_loop));
        }
        digests = deeper;
    }
    digests
}

/// A hash of the calls from a block up to the next terminator that is not an unconditional branch, and the block with
/// that terminator.
fn stretch(survey: &Survey<'_>, first: Block) -> (u64, Block) {
    let function = survey.function;
    let next = |&block: &Block| {
        function.successor_blocks(block).next().filter(|_| function[function.terminator(block)].op == Op::Jump)
    };
    let blocks: Vec<_> = std::iter::successors(Some(first), next).take(MAX_JUMPS).collect();
    let is_call =
        |&it: &_| function.call(it).is_some_and(|call| call.intrinsic.is_none()) && survey.role(it) == Role::Effect;
    let calls =
        blocks.iter().flat_map(|&block| function.code(block)).filter(is_call).map(|call| function.callee_name(call));
    let end = blocks[blocks.len() - 1];
    let headers = blocks.iter().filter(|&&block| survey.loops.is_header(block)).count();
    let ending = std::mem::discriminant(&function[function.terminator(end)].op);
    (FxBuildHasher.hash_one((calls.collect::<Vec<_>>(), headers, ending)), end)
}
