//! Checks a round that reuses earlier values: congruent instructions and phis, and redundant loads.
//!
//! The result keeps every instruction, the replaced ones too, so each claim is a statement about the result alone:
//! whenever the old value is computed there, the new one refines it. Then, by induction over a run, each value of the
//! result refines the same value of the original, and so does memory.
//!
//! No claim assumes another claim about the same moment. Optimistic value numbering need not be trusted: once `j` is
//! replaced by `i` everywhere, their phis have identical inputs if the optimistic assumption was right, and different
//! ones if it was wrong.
//!
//! A branch may become a jump if its condition, which is still computed, is a constant in every execution of the
//! result. Up to that branch the two functions behave alike, so the original takes the same edge or has undefined
//! behaviour.

mod congruence;
mod memory;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_certificate::{Decision, Refutation, Reuse};
use thimble_ir::{Block, Dominators, Edge, Function, Inst, Op, Point, Positions, Provenance, Value};
use thimble_word::mask;

use super::{Result, loses_only_metadata, require, same_instruction, same_operand};
use crate::logic::{Claim, Goal};
use memory::Memory;

/// The claims returned speak of `after`.
pub(super) fn check<'a>(before: &Function, after: &Function, reuse: &'a Reuse) -> Result<Vec<Claim<'a>>> {
    let round = Round::new(before, after, reuse)?;
    let (memory, provenance) = (Memory::new(&round), Provenance::default());
    for &block in round.dominators.reverse_postorder() {
        if before.has_block(block) {
            round.compare_labels(block)?;
        } else {
            round.check_new_block(block)?;
        }
        round.compare_code(block, &memory)?;
    }
    for (number, &(old, new)) in reuse.replaced.iter().enumerate() {
        let runs = after.block_of(old).is_some_and(|block| round.dominators.is_reachable(block));
        let holds = || match after[old].inst() {
            Some(Inst::Load(_)) => memory.holds(old, new),
            _ => Ok(congruence::refines(after, new, old, &round.dominators, &provenance)),
        };
        require(!runs || (round.precedes(new, old) && holds()?), Refutation::FalseClaim(number))?;
    }
    reuse.decisions.iter().zip(reuse.replaced.len()..).map(|(decision, number)| round.claim(number, decision)).collect()
}

struct Round<'a> {
    before: &'a Function,
    after: &'a Function,
    /// The dominator tree of the result.
    dominators: Dominators,
    positions: Positions,
    replacements: Vec<Option<Value>>,
    moved: FxHashMap<Value, Value>,
    decided: FxHashMap<Block, u128>,
}

impl<'a> Round<'a> {
    fn new(before: &'a Function, after: &'a Function, reuse: &Reuse) -> Result<Self> {
        let mut replacements = vec![None; before.value_bound()];
        for &(old, new) in &reuse.replaced {
            let exists = before.block_of(old).is_some() && after.block_of(old).is_some() && after.has_value(new);
            let fits = exists && after[old].ty == after[new].ty && replacements[old.index()].replace(new).is_none();
            require(fits, Refutation::Malformed("a replacement is repeated, or names no value of the right type"))?;
        }
        let (dominators, positions) = (Dominators::new(after), Positions::new(after));
        let moved = reuse.moved.iter().copied().collect();
        let decided = reuse.decisions.iter().map(|decision| (decision.block, decision.pattern)).collect();
        Ok(Self { before, after, dominators, positions, replacements, moved, decided })
    }

    fn claim<'c>(&self, number: usize, decision: &'c Decision) -> Result<Claim<'c>> {
        let (&Decision { block, pattern, ref proof }, after) = (decision, self.after);
        let runs = self.before.has_block(block) && after.has_block(block) && self.dominators.is_reachable(block);
        let condition = runs.then(|| self.before.condition(block)).flatten();
        // Only the handles of parameters and instructions are known to mean the same in both functions.
        let condition = condition.filter(|&it| self.before.as_constant(it).is_none()).map(|it| self.resolved(it));
        let fits = |&condition: &Value| after[condition].ty.width().is_some_and(|width| pattern <= mask(width));
        let condition = condition.filter(fits).ok_or(Refutation::Malformed("a decision fits no branch that runs"))?;
        Ok(Claim {
            number,
            goal: Goal::IsConstant(condition, pattern),
            point: Point::end(block),
            edge: None,
            path: &[],
            proof,
        })
    }

    /// The value that is read in place of this one.
    fn resolved(&self, value: Value) -> Value {
        self.replacements.get(value.index()).copied().flatten().unwrap_or(value)
    }

    /// Whether `new` dominates `old`, so that `new` cannot be recomputed between `old` and a use of `old`.
    fn precedes(&self, new: Value, old: Value) -> bool {
        new != old && self.dominators.point_dominates(self.positions.after(new), self.positions.before(old))
    }

    /// The block of the original that an edge of the result leads to, past a new one.
    fn destination(&self, edge: Edge) -> Option<Block> {
        let target = self.after.target(edge);
        if self.before.has_block(target) { Some(target) } else { self.after.successor_blocks(target).next() }
    }

    /// The edge of the original that corresponds to an edge of the result, which may be the second half of a split
    /// edge.
    fn original_edge(&self, edge: Edge) -> Option<Edge> {
        let source = self.after.source(edge);
        let source = if self.before.has_block(source) { source } else { self.after.predecessors(source).next()? };
        self.before.has_block(source).then(|| self.before.edge_between(source, self.after.target(edge)))?
    }

    /// A new block lies on one edge of the original.
    fn check_new_block(&self, block: Block) -> Result {
        let (before, after) = (self.before, self.after);
        let (&[entry], &[exit]) = (after.incoming(block), after.outgoing(block)) else {
            return Err(Refutation::ChangedBlock(block));
        };
        let (jump, branch) = (after.terminator(block), after.terminator(after.source(entry)));
        let is_on_edge = before.has_block(after.target(exit))
            && self.original_edge(exit).is_some_and(|edge| before.can_redirect(edge))
            && matches!(after[jump].op, Op::Jump)
            && loses_only_metadata(&after[branch], &after[jump]);
        require(is_on_edge, Refutation::ChangedBlock(block))
    }

    fn compare_labels(&self, block: Block) -> Result {
        let (before, after) = (self.before, self.after);
        let labels = after.successors(block).iter().map(|successor| (successor.case, self.destination(successor.edge)));
        let is_same = match self.chosen_target(block) {
            Some(target) => labels.eq([(0, Some(target))]),
            None => labels.eq(before
                .successors(block)
                .iter()
                .map(|successor| (successor.case, Some(before.target(successor.edge))))),
        };
        require(is_same, Refutation::ChangedBlock(block))
    }

    /// Where a branch or switch that became a jump leads, if its condition is a constant, or is claimed to be.
    fn chosen_target(&self, block: Block) -> Option<Block> {
        let (before, after) = (self.before, self.after);
        let condition = before.condition(block).filter(|_| matches!(after[after.terminator(block)].op, Op::Jump))?;
        let replacement = || after.as_integer(self.replacements[condition.index()]?);
        let pattern =
            before.as_integer(condition).or_else(replacement).or_else(|| self.decided.get(&block).copied())?;
        let successors = before.successors(block);
        let successor = match before[before.terminator(block)].op {
            Op::Branch => &successors[usize::from(pattern == 0)],
            _ => successors[1..].iter().find(|successor| successor.case == pattern).unwrap_or(&successors[0]),
        };
        Some(before.target(successor.edge))
    }

    fn compare_code(&self, block: Block, memory: &Memory<'_>) -> Result {
        let (before, after) = (self.before, self.after);
        let is_new = !before.has_block(block);
        let mut originals = (!is_new).then(|| before.code(block)).into_iter().flatten();
        for value in after.code(block) {
            let is_right = if before.has_value(value) {
                originals.next() == Some(value) && self.is_kept(block, value)?
            } else if let Some(&load) = self.moved.get(&value) {
                memory.runs_ahead_of(value, load)
            } else {
                let is_harmless = after[value].is_phi() || after[value].is_speculatable();
                is_harmless || (is_new && value == after.terminator(block))
            };
            require(is_right, Refutation::ChangedInstruction(value))?;
        }
        originals.next().map_or(Ok(()), |lost| Err(Refutation::LostInstruction(lost)))
    }

    /// Whether an instruction is what it was, on the same operands or their replacements.
    fn is_kept(&self, block: Block, user: Value) -> Result<bool> {
        let (before, after) = (self.before, self.after);
        if user == before.terminator(block) && self.chosen_target(block).is_some() {
            return Ok(user == after.terminator(block) && loses_only_metadata(&before[user], &after[user]));
        }
        if !same_instruction(&before[user], &after[user]) {
            return Ok(false);
        }
        for (number, &operand) in after[user].operands.iter().enumerate() {
            let original = match after[user].is_phi().then(|| after.incoming(block)[number]) {
                Some(edge) if !self.dominators.is_reachable(after.source(edge)) => continue,
                Some(edge) => before.phi_input(user, self.original_edge(edge).ok_or(Refutation::ChangedBlock(block))?),
                None => before[user].operands[number],
            };
            let is_replaced = || self.replacements[original.index()] == Some(operand);
            let is_right = same_operand(before, original, after, operand)
                || (is_replaced() && before.can_replace_operand(user, original));
            require(is_right, Refutation::WrongOperand { user, operand })?;
        }
        Ok(true)
    }
}
