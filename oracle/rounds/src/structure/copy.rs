//! Checks a round that copies blocks and removes edges.
//!
//! Every reachable block of the result has an *origin*: itself, or the block that it is a copy of. The result runs in
//! lockstep with the original if each block has the instructions of its origin, each successor has the right origin,
//! and each operand is the latest copy of the right value. A block may lack some successors only if every path to it is
//! covered by a claim that the origin takes none of them on that path. A block may also end in `unreachable` right
//! after a call that cannot return.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_certificate::{Copying, Drop, Refutation};
use thimble_ir::{Block, Dominators, Edge, Function, Op, Successor, Traits, Value};
use thimble_semantics::Flag;
use thimble_symbolic::Subject;

use super::latest::Copies;
use super::{Result, loses_only_metadata, require, same_instruction, same_operand};
use crate::logic::{Claim, Goal, MAX_FRAMES};

pub(super) fn check<'a>(subject: &Subject<'_>, after: &Function, copying: &'a Copying) -> Result<Vec<Claim<'a>>> {
    let before = subject.function;
    let dominators = Dominators::new(after);
    let origins = Origins::new(before, after, &dominators, copying)?;
    let mut copies = Copies::new(before, after, &dominators, &copying.phis)?;
    let mut goals = BTreeMap::new();
    for &block in dominators.reverse_postorder() {
        if origins.pair_instructions(block, &mut copies)? == End::Terminator {
            goals.extend(origins.compare_labels(block)?.map(|goal| (block, goal)));
        }
    }
    copies.check_uses(|user, original, number| origins.original_operand(user, original, number))?;
    let mut drops_at = FxHashMap::<Block, Vec<&Drop>>::default();
    let mut claims = Vec::new();
    for (number, drop) in copying.drops.iter().enumerate() {
        let goal = goals.get(&drop.block).ok_or(Refutation::Malformed("a drop names a block that lost no label"))?;
        let point = thimble_ir::Point::end(origins.of(drop.block));
        claims.push(Claim { number, goal: goal.clone(), point, edge: None, path: &drop.path, proof: &drop.proof });
        drops_at.entry(drop.block).or_default().push(drop);
    }
    for &block in goals.keys() {
        require(
            origins.is_covered(&[block], drops_at.remove(&block).unwrap_or_default(), 0),
            Refutation::Uncovered(block),
        )?;
    }
    Ok(claims)
}

/// How much of its origin a block has.
#[derive(PartialEq)]
enum End {
    Terminator,
    /// All up to a call that cannot return.
    LastCall,
}

struct Origins<'a> {
    before: &'a Function,
    after: &'a Function,
    blocks: Vec<Block>,
    /// For each edge of the result that leaves a reachable block, the edge between the origins of its ends.
    edges: Vec<Option<Edge>>,
}

impl<'a> Origins<'a> {
    fn new(before: &'a Function, after: &'a Function, dominators: &Dominators, copying: &Copying) -> Result<Self> {
        let blocks = (0..after.block_bound()).map(Block::new).collect();
        let mut origins = Self { before, after, blocks, edges: vec![None; after.edge_bound()] };
        for &(copy, original) in &copying.blocks {
            let is_sound = after.has_block(copy) && !before.has_block(copy) && before.has_block(original);
            require(is_sound, Refutation::Malformed("a copy is not new, or its original does not exist"))?;
            require(before.can_copy(original), Refutation::Hazard(original))?;
            origins.blocks[copy.index()] = original;
        }
        let edges = before.blocks().iter().flat_map(|&block| before.outgoing(block));
        let between: FxHashMap<_, _> = edges.map(|&edge| ((before.source(edge), before.target(edge)), edge)).collect();
        for &block in dominators.reverse_postorder() {
            require(before.has_block(origins.of(block)), Refutation::ChangedBlock(block))?;
            for &edge in after.outgoing(block) {
                let original = between.get(&(origins.of(block), origins.of(after.target(edge))));
                origins.edges[edge.index()] = Some(*original.ok_or(Refutation::ChangedBlock(block))?);
            }
        }
        Ok(origins)
    }

    fn of(&self, block: Block) -> Block {
        self.blocks[block.index()]
    }

    fn pair_instructions(&self, block: Block, copies: &mut Copies<'_>) -> Result<End> {
        let (before, after) = (self.before, self.after);
        let (mut originals, mut has_ended) = (before.code(self.of(block)), false);
        for value in after.code(block) {
            if copies.is_repair(value) {
                continue;
            } else if has_ended && matches!(after[value].op, Op::Unreachable) {
                copies.pair(value, before.terminator(self.of(block)));
                return Ok(End::LastCall);
            }
            let original = originals.next().ok_or(Refutation::ChangedInstruction(value))?;
            let (old, new) = (&before[original], &after[value]);
            let is_narrowed = matches!(new.op, Op::Jump)
                && original == before.terminator(self.of(block))
                && before.decider(self.of(block)).is_some()
                && loses_only_metadata(old, new);
            if !is_narrowed && !same_instruction(old, new) {
                let is_lost = after.code(block).all(|other| after[other].op != old.op);
                return Err(if is_lost && new.traits().contains(Traits::TERMINATOR) {
                    Refutation::LostInstruction(original)
                } else {
                    Refutation::ChangedInstruction(value)
                });
            }
            copies.pair(value, original);
            has_ended = before.call(original).is_some_and(|call| call.has(Flag::NoReturn));
        }
        Ok(End::Terminator)
    }

    /// What an operand of a paired instruction is in the original, unless that needs no more checking.
    fn original_operand(&self, user: Value, original: Value, number: usize) -> Result<Option<Value>> {
        let (before, after) = (self.before, self.after);
        let expected = match after.block_of(user).filter(|_| after[user].is_phi()) {
            None => before[original].operands[number],
            Some(block) => match self.edges[after.incoming(block)[number].index()] {
                Some(edge) => before.phi_input(original, edge),
                None => return Ok(None),
            },
        };
        if before.block_of(expected).is_some() {
            return Ok(Some(expected));
        }
        let operand = after[user].operands[number];
        require(same_operand(before, expected, after, operand), Refutation::WrongOperand { user, operand })
            .map(|()| None)
    }

    /// The goal that justifies the successors that a block has lost, or `None` if it has all those of its origin.
    fn compare_labels(&self, block: Block) -> Result<Option<Goal>> {
        let (before, after, origin) = (self.before, self.after, self.of(block));
        let (old_successors, new_successors) = (before.successors(origin), after.successors(block));
        let (old, new) = (before.terminator(origin), &after[after.terminator(block)]);
        let original_edge = |successor: &Successor| self.edges[successor.edge.index()].expect("the block is reachable");
        if new.traits().contains(Traits::FIXED_EDGES) {
            let stays = block == origin && after.successor_blocks(block).all(|target| target == self.of(target));
            require(stays, Refutation::Hazard(origin))?;
        }
        let is_same = |(old, new): (&Successor, &Successor)| old.edge == original_edge(new) && old.case == new.case;
        if before[old].op == new.op
            && old_successors.len() == new_successors.len()
            && old_successors.iter().zip(new_successors).all(is_same)
        {
            return Ok(None);
        }
        let value = before
            .decider(origin)
            .filter(|_| matches!(new.op, Op::Jump | Op::Switch))
            .ok_or(Refutation::ChangedBlock(block))?;
        let (otherwise, cases) = (original_edge(&new_successors[0]), &new_successors[1..]);
        if before.condition(origin).is_none() {
            return Ok(Some(Goal::IsAddress(value, before.target(otherwise))));
        }
        if !cases.is_empty() {
            let old_cases: FxHashMap<u128, Edge> =
                old_successors[1..].iter().map(|successor| (successor.case, successor.edge)).collect();
            let is_kept = |successor: &Successor| old_cases.get(&successor.case) == Some(&original_edge(successor));
            require(cases.iter().all(is_kept), Refutation::ChangedBlock(block))?;
        }
        Ok(Some(Goal::Takes { cases: cases.iter().map(|successor| successor.case).collect(), otherwise }))
    }

    /// Whether every path to `blocks` is covered by one of the drops, which all agree on their first `depth` edges.
    fn is_covered(&self, blocks: &[Block], drops: Vec<&Drop>, depth: usize) -> bool {
        if drops.iter().any(|drop| drop.path.len() == depth) {
            return true;
        }
        if drops.is_empty() || depth == MAX_FRAMES || blocks.contains(&self.after.entry()) {
            return false;
        }
        let mut ways = FxHashMap::<Edge, (Vec<Block>, Vec<&Drop>)>::default();
        for &edge in blocks.iter().flat_map(|&block| self.after.incoming(block)) {
            if let Some(original) = self.edges[edge.index()] {
                ways.entry(original).or_default().0.push(self.after.source(edge));
            }
        }
        for drop in drops {
            ways.entry(drop.path[depth]).and_modify(|(_, going_on)| going_on.push(drop));
        }
        ways.into_values().all(|(mut sources, going_on)| {
            sources.sort_unstable();
            sources.dedup();
            self.is_covered(&sources, going_on, depth + 1)
        })
    }
}
