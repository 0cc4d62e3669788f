//! Partial redundancy elimination: moves a load to the edges on which its value is not available.
//!
//! A load moves only to an edge from which every execution reaches the load, with no side effect and no loop in
//! between. So it is never speculated, and no path executes more loads than before. Hoisting a loop-invariant load is
//! the special case in which the value is missing only on the loop's entry edge.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_ir::{Block, Dominators, Edge, Function, FunctionTraits, MetadataKind, Node, Op, Value};

use super::apply::needs_block;
use super::numbers::Numbers;
use super::sources::{Arrival, BlockEntry};
use super::tested;
use crate::Loops;

/// To how many edges a load may move if a branch tests it. Any other load may move to only one, which adds no load to
/// the code.
const MAX_COPIES: usize = 3;
/// How many `getelementptr`s may move with a load.
const MAX_STEPS: usize = 4;

/// An edge into a block entry that lacks the value, and the instructions that load it there.
pub(super) struct Gap {
    pub block_entry: usize,
    pub edge: Edge,
    pub instructions: Vec<Value>,
}

pub(super) struct Mover<'a> {
    dominators: &'a Dominators,
    loops: Loops,
    /// For each block, whether a load may move up through all of it.
    goes_on: Vec<bool>,
    /// For each instruction, whether a load at that position may move up to the start of the block.
    is_reached: Vec<bool>,
    is_tested: OnceCell<Vec<bool>>,
}

impl<'a> Mover<'a> {
    pub fn new(function: &Function, dominators: &'a Dominators, loops: Loops) -> Self {
        let (mut goes_on, mut is_reached) = (vec![false; function.block_bound()], vec![false; function.value_bound()]);
        for &block in dominators.reverse_postorder() {
            goes_on[block.index()] = function.instructions(block).iter().all(|&value| {
                is_reached[value.index()] = true;
                matches!(function[value].op, Op::Jump | Op::Branch | Op::Switch) || function.lets_loads_pass(value)
            });
        }
        Self { dominators, loops, goes_on, is_reached, is_tested: OnceCell::new() }
    }

    /// The loads to insert so that a load's value is available on every path, if that is possible and profitable. The
    /// instructions are created but not inserted.
    pub fn fill_gaps(
        &self,
        function: &mut Function,
        numbers: &Numbers,
        load: Value,
        block_entries: &[BlockEntry],
    ) -> Option<Vec<Gap>> {
        let is_lacking = lacking(block_entries);
        if !is_lacking[0] {
            return Some(Vec::new());
        }
        if !self.is_reached[load.index()] || function.signature().traits.contains(FunctionTraits::SANITIZED) {
            return None;
        }
        let gaps = self.gaps(function, block_entries, &is_lacking)?;
        if !self.pays(function, load, &gaps) {
            return None;
        }
        let fill = |(block_entry, edge): (usize, Edge)| {
            let way = way_to(function, block_entries[block_entry].block, block_entries[0].block);
            let mut copier = Copier { function, numbers, edge, way, instructions: Vec::new() };
            copier.copy(load, 0)?;
            Some(Gap { block_entry, edge, instructions: copier.instructions })
        };
        gaps.into_iter().map(fill).collect()
    }

    /// The earliest edges that lack the value and that enter a join where another path has it.
    fn gaps(
        &self,
        function: &Function,
        block_entries: &[BlockEntry],
        is_lacking: &[bool],
    ) -> Option<Vec<(usize, Edge)>> {
        let (mut is_mixed, mut gaps) = (vec![false; block_entries.len()], Vec::new());
        for number in
            self.bound_for_load(function, block_entries).into_iter().rev().filter(|&number| is_lacking[number])
        {
            let BlockEntry { block, arrivals, .. } = &block_entries[number];
            let is_gap = |arrival: Arrival| match arrival {
                Arrival::Through(earlier) => is_lacking[earlier] && !is_mixed[earlier],
                _ => arrival == Arrival::Missing,
            };
            if arrivals.iter().any(|&arrival| !is_gap(arrival) && arrival != Arrival::Never) {
                let edges = function.incoming(*block).iter().zip(arrivals);
                gaps.extend(edges.filter(|&(_, &arrival)| is_gap(arrival)).map(|(&edge, _)| (number, edge)));
                is_mixed[number] = true;
            }
        }
        is_mixed[0].then_some(gaps)
    }

    /// The block entries from which every execution reaches the load. Each is listed after all of its successors.
    fn bound_for_load(&self, function: &Function, block_entries: &[BlockEntry]) -> Vec<usize> {
        let (mut sure_edges, mut order, mut next) = (vec![0; block_entries.len()], vec![0], 0);
        while let Some(&number) = order.get(next) {
            for &arrival in &block_entries[number].arrivals {
                let Arrival::Through(earlier @ 1..) = arrival else { continue };
                let block = block_entries[earlier].block;
                sure_edges[earlier] += 1;
                if sure_edges[earlier] == function.outgoing(block).len() && self.goes_on[block.index()] {
                    order.push(earlier);
                }
            }
            next += 1;
        }
        order
    }

    fn pays(&self, function: &Function, load: Value, gaps: &[(usize, Edge)]) -> bool {
        let is_tested = || self.is_tested.get_or_init(|| tested(function))[load.index()];
        let is_allowed = |&(_, edge): &(usize, Edge)| {
            let source = function.source(edge);
            let is_empty = || function.code(source).count() == 1;
            let harms_latch = || self.loops == Loops::Keep && (needs_block(function, edge) || is_empty());
            // A load that moves to a retreating edge still runs on each iteration, so this pays only if a branch tests
            // its value.
            function.can_redirect(edge)
                && (!self.dominators.is_retreating(function, edge) || (is_tested() && !harms_latch()))
        };
        let may_grow = !function.signature().traits.intersects(FunctionTraits::OPTSIZE | FunctionTraits::MINSIZE);
        (gaps.len() == 1 || (gaps.len() <= MAX_COPIES && may_grow && is_tested())) && gaps.iter().all(is_allowed)
    }
}

/// For each block entry, whether some path to it lacks the value.
fn lacking(block_entries: &[BlockEntry]) -> Vec<bool> {
    let mut is_lacking = vec![false; block_entries.len()];
    loop {
        let mut has_changed = false;
        for (number, block_entry) in block_entries.iter().enumerate().rev() {
            let lacks = |arrival: &Arrival| match *arrival {
                Arrival::Through(earlier) => is_lacking[earlier],
                _ => *arrival == Arrival::Missing,
            };
            if !is_lacking[number] && block_entry.arrivals.iter().any(lacks) {
                (is_lacking[number], has_changed) = (true, true);
            }
        }
        if !has_changed {
            return is_lacking;
        }
    }
}

/// The blocks that execution can pass through from `first` until it reaches `last`, both included.
fn way_to(function: &Function, first: Block, last: Block) -> FxHashSet<Block> {
    let (mut way, mut pending) = (FxHashSet::default(), vec![first]);
    while let Some(block) = pending.pop() {
        if way.insert(block) && block != last {
            pending.extend(function.successor_blocks(block));
        }
    }
    way
}

/// Copies a load and its address computation to an earlier edge.
struct Copier<'a> {
    function: &'a mut Function,
    numbers: &'a Numbers,
    edge: Edge,
    way: FxHashSet<Block>,
    instructions: Vec<Value>,
}

impl Copier<'_> {
    fn copy(&mut self, value: Value, depth: usize) -> Option<Value> {
        let node = self.function[value].clone();
        let operands = node.operands.iter().map(|&operand| self.ahead(self.numbers.leader(operand), depth));
        let operands = operands.collect::<Option<_>>()?;
        // The copy may be outside the loop that its `!llvm.access.group` refers to.
        let attachments = node.attachments.filtered(|kind| !kind.is(MetadataKind::AccessGroup));
        let copy = self.function.create(Node { operands, attachments, ..node });
        self.instructions.push(copy);
        Some(copy)
    }

    fn ahead(&mut self, value: Value, depth: usize) -> Option<Value> {
        let function = &*self.function;
        let Some(block) = function.block_of(value).filter(|block| self.way.contains(block)) else { return Some(value) };
        if function[value].is_phi() {
            let input = (block == function.target(self.edge)).then(|| function.phi_input(value, self.edge))?;
            return Some(self.numbers.leader(input));
        }

        let is_movable = function.is_gep(value) && function[value].is_speculatable();
        if is_movable && depth < MAX_STEPS { self.copy(value, depth + 1) } else { None }
    }
}
