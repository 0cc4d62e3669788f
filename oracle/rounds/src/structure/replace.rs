//! Checks a round that replaces operands, and adds or deletes instructions without side effects, in an unchanged CFG.
//!
//! By induction over a run, each value of the result refines the same value of the original: its operands do, or are
//! replacements, and each replacement is refined by a value that was computed no later.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_certificate::{Reason, Refutation, Replacement};
use thimble_ir::{Block, Edge, Function, Op, Point, Value};
use thimble_symbolic::Subject;
use thimble_word::Opcode;

use super::{Result, require, same_instruction, same_operand};
use crate::logic::{Claim, Goal};

pub(super) fn check<'a>(
    subject: &Subject<'_>,
    after: &Function,
    replacements: &'a [Replacement],
) -> Result<Vec<Claim<'a>>> {
    let round = Round::new(subject, after, replacements)?;
    for &block in subject.dominators.reverse_postorder() {
        round.compare_edges(block)?;
        round.compare_code(block)?;
    }
    let claim = |(number, replacement)| round.justify(number, replacement).transpose();
    replacements.iter().enumerate().filter_map(claim).collect()
}

struct Round<'a> {
    subject: &'a Subject<'a>,
    before: &'a Function,
    after: &'a Function,
    /// For each value that is replaced everywhere, the end of its chain of replacements.
    finals: Vec<Option<Value>>,
    single_uses: FxHashMap<(Value, usize), Value>,
}

impl<'a> Round<'a> {
    fn new(subject: &'a Subject<'a>, after: &'a Function, replacements: &[Replacement]) -> Result<Self> {
        let before = subject.function;
        let mut round = Self {
            subject,
            before,
            after,
            finals: vec![None; before.value_bound()],
            single_uses: FxHashMap::default(),
        };
        for &Replacement { old, new, only, .. } in replacements {
            let exists =
                before.has_value(old) && before.as_constant(old).is_none() && new.index() < after.value_bound();
            require(exists, Refutation::Malformed("a replacement names a value that does not exist"))?;
            let earlier = match only {
                Some(place) => round.single_uses.insert(place, new),
                None => round.finals[old.index()].replace(new),
            };
            require(earlier.is_none(), Refutation::Malformed("a value is replaced twice"))?;
        }
        replacements.iter().try_for_each(|replacement| round.shorten_chain(replacement.old, replacements.len()))?;
        Ok(round)
    }

    fn shorten_chain(&mut self, start: Value, longest: usize) -> Result {
        let chain: Vec<Value> =
            std::iter::successors(Some(start), |&value| self.replacement_of(value)).take(longest + 2).collect();
        require(chain.len() <= longest + 1, Refutation::Malformed("replacements form a circle"))?;
        let (&last, replaced) = chain.split_last().expect("a chain has its start");
        replaced.iter().for_each(|value| self.finals[value.index()] = Some(last));
        Ok(())
    }

    fn replacement_of(&self, value: Value) -> Option<Value> {
        self.finals.get(value.index()).copied().flatten()
    }

    fn resolved(&self, value: Value) -> Value {
        self.replacement_of(value).unwrap_or(value)
    }

    /// Whether an operand of the result is this value of the original, or what replaces that everywhere.
    fn stands_for(&self, original: Value, operand: Value) -> bool {
        self.is_kept(original, operand) || self.replacement_of(original).is_some_and(|new| self.is_named(new, operand))
    }

    fn is_kept(&self, original: Value, operand: Value) -> bool {
        same_operand(self.before, original, self.after, operand)
    }

    /// Whether an operand of the result is the new value of a replacement. One that the original has must be unchanged.
    fn is_named(&self, new: Value, operand: Value) -> bool {
        if self.before.has_value(new) { self.is_kept(new, operand) } else { new == operand }
    }

    fn compare_edges(&self, block: Block) -> Result {
        let (before, after) = (self.before, self.after);
        let labels = |function: &'a Function| {
            function.successors(block).iter().map(|successor| (successor.case, function.target(successor.edge)))
        };
        let is_same = after.has_block(block)
            && labels(before).eq(labels(after))
            && before.predecessors(block).eq(after.predecessors(block));
        require(is_same, Refutation::ChangedBlock(block))
    }

    fn compare_code(&self, block: Block) -> Result {
        let (before, after) = (self.before, self.after);
        let mut originals = before.code(block);
        for value in after.code(block) {
            if !before.has_value(value) {
                require(after[value].is_speculatable(), Refutation::ChangedInstruction(value))?;
                continue;
            }
            let next = originals.find(|&original| original == value || !before[original].is_removable());
            match next {
                Some(lost) if lost != value => return Err(Refutation::LostInstruction(lost)),
                Some(_) if same_instruction(&before[value], &after[value]) => self.compare_operands(value)?,
                _ => return Err(Refutation::ChangedInstruction(value)),
            }
        }
        Ok(())
    }

    fn compare_operands(&self, user: Value) -> Result {
        for (number, (&original, &operand)) in
            self.before[user].operands.iter().zip(&self.after[user].operands).enumerate()
        {
            let is_replaced = || match self.single_uses.get(&(user, number)) {
                Some(&new) => self.is_named(new, operand) || self.is_named(self.resolved(new), operand),
                None => self.stands_for(original, operand),
            };
            let is_right =
                self.is_kept(original, operand) || (self.before.can_replace_operand(user, original) && is_replaced());
            require(is_right, Refutation::WrongOperand { user, operand })?;
        }
        Ok(())
    }

    /// Checks a replacement's reason, and returns what is left to prove.
    fn justify<'c>(&self, number: usize, replacement: &'c Replacement) -> Result<Option<Claim<'c>>> {
        let (old, new, is_false) = (replacement.old, replacement.new, Refutation::FalseClaim(number));
        let (point, edge) = self.place(replacement)?;
        let (goal, proof) = match &replacement.reason {
            Reason::Equal(proof) => (self.equality(old, new, point), proof),
            Reason::Chosen(proof) => (self.choice(old, new), proof),
            Reason::OnlyInput => {
                return require(replacement.only.is_none() && self.is_only_input(old), is_false).map(|()| None);
            }
            Reason::SameInputs => return require(self.has_same_inputs(old, new), is_false).map(|()| None),
            Reason::SameOperation => return require(self.is_same_operation(old, new), is_false).map(|()| None),
        };
        Ok(Some(Claim { number, goal: goal.ok_or(is_false)?, point, edge, path: &[], proof }))
    }

    /// Where a replacement must hold: at its one use, or else where the old value is defined.
    fn place(&self, replacement: &Replacement) -> Result<(Point, Option<Edge>)> {
        let (before, positions) = (self.before, self.subject.positions());
        let Some((user, number)) = replacement.only else { return Ok((positions.after(replacement.old), None)) };
        let block = before.block_of(user).filter(|_| before[user].operands.get(number) == Some(&replacement.old));
        let block = block.ok_or(Refutation::Malformed("a replacement names a use that does not exist"))?;
        let edge = before[user].is_phi().then(|| before.incoming(block)[number]);
        Ok((edge.map_or(positions.before(user), |edge| Point::end(before.source(edge))), edge))
    }

    fn equality(&self, old: Value, new: Value, point: Point) -> Option<Goal> {
        let before = self.before;
        before[old].ty.width().filter(|_| self.after[new].ty == before[old].ty)?;
        let has_provenance = self.subject.provenance.is_carried_by(before, old);
        if !before.has_value(new) || before.as_constant(new).is_some() {
            let pattern = if before.has_value(new) { before.as_integer(new) } else { self.after.as_integer(new) };
            return pattern.filter(|_| !has_provenance).map(|pattern| Goal::IsConstant(old, pattern));
        }
        let thaws = matches!(before.operation(old), Some((operator, &[frozen])) if operator.opcode == Opcode::Freeze && frozen == new);
        let is_usable = self.subject.exists_at(new, point) && self.subject.definedness().is_never_undef(new);
        (is_usable && (thaws || !has_provenance)).then_some(Goal::IsRefinedBy(old, new))
    }

    fn choice(&self, select: Value, arm: Value) -> Option<Goal> {
        let node = &self.before[select];
        let is_select = matches!(node.op, Op::Integer(operator) if operator.opcode == Opcode::Select);
        let gives_way = |other: Value| self.subject.definedness().gives_way_to(self.before, other, arm);
        match *node.operands.as_slice() {
            [_, if_true, if_false] if is_select && arm == if_true && gives_way(if_false) => Some(Goal::Trivial),
            [_, if_true, if_false] if is_select && arm == if_false && gives_way(if_true) => Some(Goal::Trivial),
            [condition, if_true, _] if is_select && arm == if_true => Some(Goal::IsConstant(condition, 1)),
            [condition, _, if_false] if is_select && arm == if_false => Some(Goal::IsConstant(condition, 0)),
            _ => None,
        }
    }

    /// Whether a phi and all its inputs resolve to the same replacement, which is defined before the phi's block.
    fn is_only_input(&self, phi: Value) -> bool {
        let (before, only) = (self.before, self.resolved(phi));
        let Some(block) = before.block_of(phi).filter(|_| before[phi].is_phi() && before.has_value(only)) else {
            return false;
        };
        before.block_of(only).is_none_or(|home| self.subject.dominators.strictly_dominates(home, block))
            && before[phi].operands.iter().all(|&input| self.resolved(input) == only)
    }

    /// Whether two phis of one block read the same values, and the new one has no flag that could make it poison.
    fn has_same_inputs(&self, old: Value, new: Value) -> bool {
        let before = self.before;
        before.block_of(old).is_some_and(|block| before.block_of(new) == Some(block))
            && before[old].is_phi()
            && before[new].is_phi()
            && before[old].operands == before[new].operands
            && before[new].attachments.fast_math().is_empty()
    }

    fn is_same_operation(&self, old: Value, new: Value) -> bool {
        let (Some((first, originals)), Some((second, operands))) =
            (self.before.operation(old), self.after.operation(new))
        else {
            return false;
        };
        first.opcode == second.opcode
            && first.opcode != Opcode::Freeze
            && first.flags.contains(second.flags)
            && self.before[old].ty == self.after[new].ty
            && self.after[new].opaque().is_none()
            && self.replacement_of(new).is_none()
            && originals.iter().zip(operands).all(|(&original, &operand)| self.stands_for(original, operand))
    }
}
