//! Removes the blocks that hold only phis and an unconditional branch, and redirects their predecessors to its target.
//!
//! A block stays if a predecessor would then have two edges to the target that need different phi inputs.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::Rewrite;
use thimble_ir::{Block, Dominators, Edge, Function, LoopNest, Op, Value};

use super::{heads_a_cycle, records};
use crate::rounds::{Checked, Rounds};
use crate::tidy::forget_deleted_values;
use crate::uses::Uses;
use crate::{Loops, marks};

/// How many consecutive blocks one round may remove, so that a checker never has to follow a longer chain.
const MAX_RUN: usize = 8;
/// How many operands the target's phis may gain for each block that is removed.
const MAX_NEW_INPUTS: usize = 256;

/// Where the edges into an empty block go instead.
struct Bypass {
    target: Block,
    /// The inputs for the target's phis. They may include phis of the empty block.
    inputs: Vec<Value>,
    run: usize,
}

pub(super) fn skip(function: &mut Function, dominators: &Dominators, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    // Successors come first, so that each bypass leads to a block that stays.
    let blocks = dominators.reverse_postorder()[1..].iter().rev().copied();
    let empty: Vec<Block> = blocks.filter(|&block| is_empty(function, block)).collect();
    if empty.is_empty() {
        return Ok(false);
    }
    let mut planner = Planner::new(function, dominators, rounds.options.loops);
    empty.into_iter().for_each(|block| _ = planner.try_to_bypass(block));
    let Planner { bypasses, inputs, .. } = planner;
    if bypasses.is_empty() {
        return Ok(false);
    }
    // An irreducible cycle that loses one of its entries can become a natural loop.
    let loop_marks = marks::at_risk(function, dominators, std::iter::empty());
    let apply = |function: &mut Function| {
        let rewrite = apply(function, &bypasses, &inputs);
        marks::remove_strays(function, loop_marks, &[]);
        rewrite
    };
    rounds.apply_plainly(function, apply).map(|()| true)
}

fn is_empty(function: &Function, block: Block) -> bool {
    function[function.terminator(block)].op == Op::Jump
        && function.code(block).rev().nth(1).is_none_or(|value| function[value].is_phi())
        && !function.is_address_taken(block)
        && function.loop_mark(block).is_none()
}

struct Planner<'a> {
    function: &'a Function,
    /// Set if loops are to be kept.
    nest: Option<LoopNest>,
    heads_a_cycle: Vec<bool>,
    uses: Uses<'a>,
    edges: FxHashMap<(Block, Block), Edge>,
    bypasses: BTreeMap<Block, Bypass>,
    /// For the source and target of each new edge, the inputs of the target's phis on it.
    inputs: FxHashMap<(Block, Block), Vec<Value>>,
}

impl<'a> Planner<'a> {
    fn new(function: &'a Function, dominators: &Dominators, loops: Loops) -> Self {
        let edges = function.blocks().iter().flat_map(|&block| function.outgoing(block));
        Self {
            function,
            nest: (loops == Loops::Keep).then(|| LoopNest::new(function, dominators)),
            heads_a_cycle: heads_a_cycle(function, dominators),
            uses: Uses::new(function),
            edges: edges.map(|&edge| ((function.source(edge), function.target(edge)), edge)).collect(),
            bypasses: BTreeMap::new(),
            inputs: FxHashMap::default(),
        }
    }

    fn try_to_bypass(&mut self, block: Block) -> Option<()> {
        let function = self.function;
        let (onward, incoming) = (function.outgoing(block)[0], function.incoming(block));
        let next = function.target(onward);
        let bypass = match self.bypasses.get(&next) {
            Some(further) => {
                Bypass { inputs: through(function, &further.inputs, onward), run: further.run + 1, ..*further }
            }
            None => Bypass { target: next, inputs: inputs_on(function, onward), run: 1 },
        };
        let growth = (incoming.len() - 1) * bypass.inputs.len().saturating_sub(function.phis(block).len());
        let is_allowed = bypass.run <= MAX_RUN
            && growth <= MAX_NEW_INPUTS
            && incoming.iter().all(|&edge| function.can_redirect(edge))
            && self.only_hands_on_its_phis(block, onward)
            && !self.shapes_a_loop(block, bypass.target);
        let new_edge = |&edge: &Edge| {
            let (ends, inputs) = ((function.source(edge), bypass.target), through(function, &bypass.inputs, edge));
            let agrees = self.inputs.get(&ends).is_none_or(|planned| *planned == inputs)
                && self.edges.get(&ends).is_none_or(|&direct| inputs_on(function, direct) == inputs);
            agrees.then_some((ends, inputs))
        };
        let new_edges: Vec<_> = is_allowed.then(|| incoming.iter().map(new_edge).collect::<Option<_>>())??;
        self.inputs.extend(new_edges);
        self.bypasses.insert(block, bypass);
        Some(())
    }

    fn only_hands_on_its_phis(&self, block: Block, onward: Edge) -> bool {
        let function = self.function;
        let is_own = |input: &Value| function.block_of(*input) == Some(block);
        let handed_on = inputs_on(function, onward).into_iter().filter(is_own).count();
        function.phis(block).iter().map(|&phi| self.uses.of(phi) as usize).sum::<usize>() == handed_on
    }

    /// Whether a block is a header, or else a preheader, a latch or an exit that is to be kept.
    fn shapes_a_loop(&self, block: Block, target: Block) -> bool {
        let (function, enters_cycle) = (self.function, self.heads_a_cycle[target.index()]);
        let matters = |source: Block| match &self.nest {
            Some(nest) => enters_cycle || nest.innermost(source) != nest.innermost(block),
            // The predecessor would become the latch of a second loop, which would then get the first loop's metadata.
            None => enters_cycle && function.loop_mark(source).is_some(),
        };
        self.heads_a_cycle[block.index()] || function.predecessors(block).any(matters)
    }
}

fn inputs_on(function: &Function, edge: Edge) -> Vec<Value> {
    function.phis(function.target(edge)).iter().map(|&phi| function.phi_input(phi, edge)).collect()
}

/// Translates values across `edge`: each phi of the empty block that it enters becomes its input on that edge.
fn through(function: &Function, values: &[Value], edge: Edge) -> Vec<Value> {
    let is_set_here = |value: Value| function.block_of(value) == Some(function.target(edge));
    values.iter().map(|&value| if is_set_here(value) { function.phi_input(value, edge) } else { value }).collect()
}

fn apply(
    function: &mut Function,
    bypasses: &BTreeMap<Block, Bypass>,
    inputs: &FxHashMap<(Block, Block), Vec<Value>>,
) -> Rewrite {
    let removed: Vec<Block> = bypasses.keys().copied().collect();
    let sources = removed.iter().flat_map(|&block| function.predecessors(block));
    let sources: BTreeSet<Block> = sources.filter(|source| !bypasses.contains_key(source)).collect();
    for source in sources {
        let mut targets = function.targets(source);
        for target in &mut targets {
            target.block = bypasses.get(&target.block).map_or(target.block, |bypass| bypass.target);
        }
        function.set_targets(source, &targets, function.profile(source));
        for edge in function.outgoing(source).to_vec() {
            let target = function.target(edge);
            for (index, &input) in inputs.get(&(source, target)).into_iter().flatten().enumerate() {
                function.set_phi_input(function.instructions(target)[index], edge, input);
            }
        }
    }
    move_records(function, bypasses);
    function.remove_blocks(&removed);
    forget_deleted_values(function);
    Rewrite::Merge
}

fn move_records(function: &mut Function, bypasses: &BTreeMap<Block, Bypass>) {
    let mut moved = BTreeMap::<Block, Vec<Value>>::new();
    for (&block, bypass) in bypasses {
        moved.entry(bypass.target).or_default().extend(records::for_all_paths(function, block));
    }
    for (target, mut records) in moved {
        let mut seen = FxHashSet::default();
        records.retain(|&record| matches!(&function[record].op, Op::Debug(text) if seen.insert((text, &function[record].attachments))));
        function.insert(target, function.phis(target).len(), &records);
    }
}
