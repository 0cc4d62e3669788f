//! Chooses what to speculate.
//!
//! A *region* consists of a branch (its *head*), some blocks without side effects that are reachable only through it,
//! and one or two *exits*. A triangle or a diamond has one exit, and two branches with a common destination have two.
//! For every region of a head, the current cost is compared with the cost as a single block, and the region that saves
//! most is chosen.

mod plan_builder;

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use thimble_ir::{Block, Dominators, Function, FunctionTraits, LoopNest, Op, Value};

use super::formula::Step;
use crate::Loops;
use crate::frequency::Frequencies;
use crate::uses::Uses;
use plan_builder::PlanBuilder;

/// How many blocks a region may have besides its head. All subsets of them are tried.
const MAX_BLOCKS: usize = 6;
/// Speculating a block with more instructions than this can never pay.
const MAX_INSTRUCTIONS: usize = 12;
/// A smaller saving is a tie, and leaves the code as it is.
const MIN_SAVING: f64 = 0.01;

/// How to flatten a region into one block.
pub(super) struct Plan {
    pub head: Block,
    /// The blocks other than the head, in topological order.
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
    /// The instructions of those blocks that are still needed, in order; each phi with the step that replaces it.
    pub moved: Vec<(Value, Option<usize>)>,
    /// The step that the new branch tests, if there are two exits.
    pub condition: Option<usize>,
    pub exits: Vec<Exit>,
    /// The expected saving for each execution of the head.
    pub saving: f64,
}

pub(super) struct Exit {
    pub block: Block,
    pub probability: f64,
    /// The step that each of its phis reads.
    pub inputs: Vec<usize>,
}

pub(super) struct Planner<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    nest: &'a LoopNest,
    frequencies: &'a Frequencies,
    uses: &'a Uses<'a>,
    loops: Loops,
    /// These are computed when first needed, because a forecast looks at few blocks.
    can_move: Vec<OnceCell<bool>>,
    heads_a_cycle: Vec<OnceCell<bool>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        function: &'a Function,
        dominators: &'a Dominators,
        nest: &'a LoopNest,
        frequencies: &'a Frequencies,
        uses: &'a Uses<'a>,
        loops: Loops,
    ) -> Self {
        let unknown = || vec![OnceCell::new(); function.block_bound()];
        Self { function, dominators, nest, frequencies, uses, loops, can_move: unknown(), heads_a_cycle: unknown() }
    }

    fn can_move(&self, block: Block) -> bool {
        let function = self.function;
        *self.can_move[block.index()].get_or_init(|| {
            !function.signature().traits.contains(FunctionTraits::NO_SPECULATION)
                && is_movable(function, block)
                // Preheaders and latches stay.
                && function.successor_blocks(block).all(|next| !self.heads_a_cycle(next))
        })
    }

    fn heads_a_cycle(&self, block: Block) -> bool {
        *self.heads_a_cycle[block.index()].get_or_init(|| self.dominators.heads_cycle(self.function, block))
    }

    /// Profitable regions that do not overlap. Outer regions take priority.
    pub fn plans(&self) -> Vec<Plan> {
        self.plans_for(|_| true)
    }

    /// A subset of [`Self::plans`] that includes every plan whose region contains one of these blocks.
    pub fn plans_around(&self, blocks: &[Block]) -> Vec<Plan> {
        let mut matters = vec![false; self.function.block_bound()];
        for &block in blocks {
            // All dominators between a block and the head of its region can move.
            let mut next = Some(block);
            while let Some(block) = next.filter(|block| !std::mem::replace(&mut matters[block.index()], true)) {
                next = self.dominators.parent(block).filter(|_| self.can_move(block));
            }
        }
        self.plans_for(|head| matters[head.index()])
    }

    fn plans_for(&self, is_wanted: impl Fn(Block) -> bool) -> Vec<Plan> {
        let (mut plans, mut is_taken) = (Vec::new(), vec![false; self.function.block_bound()]);
        for &head in self.dominators.reverse_postorder().iter().filter(|&&head| is_wanted(head)) {
            if !is_taken[head.index()]
                && self.function[self.function.terminator(head)].op == Op::Branch
                && let Some(plan) = self.best_plan(head)
            {
                plan.blocks.iter().for_each(|block| is_taken[block.index()] = true);
                plans.push(plan);
            }
        }
        plans
    }

    fn best_plan(&self, head: Block) -> Option<Plan> {
        let candidates = self.candidates(head);
        let mut best: Option<Plan> = None;
        for subset in 1..1_u32 << candidates.len() {
            let chosen = (0..candidates.len()).filter(|number| subset >> number & 1 == 1);
            let blocks: SmallVec<[Block; MAX_BLOCKS]> = chosen.map(|number| candidates[number]).collect();
            if blocks.iter().all(|&block| self.is_entered_from(head, &blocks, block))
                && let Some(plan) = PlanBuilder::new(self, head, &blocks).and_then(PlanBuilder::finish)
                && plan.saving > best.as_ref().map_or(0.0, |best| best.saving) + MIN_SAVING
            {
                best = Some(plan);
            }
        }
        best
    }

    /// The nearest blocks that could move into a head, each after its predecessors.
    fn candidates(&self, head: Block) -> SmallVec<[Block; MAX_BLOCKS]> {
        let mut blocks = SmallVec::<[Block; MAX_BLOCKS]>::new();
        let (mut from, mut visited) = (Some(head), 0);
        while let Some(source) = from {
            for block in self.function.successor_blocks(source) {
                let stays_in_loop =
                    self.loops == Loops::Free || self.nest.innermost(block) == self.nest.innermost(head);
                let is_new = block != head && !blocks.contains(&block) && blocks.len() < MAX_BLOCKS;
                if self.can_move(block) && is_new && stays_in_loop && self.is_entered_from(head, &blocks, block) {
                    blocks.push(block);
                }
            }
            from = blocks.get(visited).copied();
            visited += 1;
        }
        blocks
    }

    fn is_entered_from(&self, head: Block, blocks: &[Block], block: Block) -> bool {
        self.function.predecessors(block).all(|source| source == head || blocks.contains(&source))
    }
}

fn is_movable(function: &Function, block: Block) -> bool {
    let mut body = function.code(block).rev().skip(1).enumerate();
    matches!(function[function.terminator(block)].op, Op::Jump | Op::Branch)
        && body.all(|(count, value)| {
            count < MAX_INSTRUCTIONS && (function[value].is_phi() || function.can_speculate(value))
        })
        && !function.is_address_taken(block)
        && function.loop_mark(block).is_none()
}
