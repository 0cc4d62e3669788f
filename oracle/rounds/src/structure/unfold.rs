//! Checks a round that turns selects into a branch and phis.
//!
//! Each block is split into a sequence of pieces, with a triangle between neighbours: a new branch, an empty block on
//! its true edge, and a join whose phis were selects of the original block. The pieces hold the block's other
//! instructions in order, so every side effect is preserved. A select has no side effect, so it may be computed
//! anywhere in its block where its operands are available, which the verifier has checked.
//!
//! If the select's condition is well defined, the phi takes the same arm. If it is poison, so was the select, and if it
//! is undef, the select could take either arm; branching on the frozen condition is correct in both cases. A condition
//! that is not frozen must be well defined, or else the original must be certain to reach undefined behaviour at the
//! end of the block.

use thimble_certificate::Refutation;
use thimble_ir::{Arm, Block, Demands, Edge, Function, MetadataKind, Op, Value};
use thimble_symbolic::Subject;
use thimble_word::Opcode;

use super::kept::Kept;
use super::{Result, require};

pub(super) fn check(subject: &Subject<'_>, after: &Function) -> Result {
    let round = Round { subject, kept: Kept::new(subject.function, after) };
    subject.dominators.reverse_postorder().iter().try_for_each(|&block| round.compare_block(block))
}

struct Round<'a> {
    subject: &'a Subject<'a>,
    kept: Kept<'a>,
}

impl Round<'_> {
    fn compare_block(&self, block: Block) -> Result {
        let Kept { before, after, .. } = self.kept;
        require(after.has_block(block), Refutation::ChangedBlock(block))?;
        let stays = |&(_, &value): &(usize, &Value)| !before[value].is_debug() && !self.is_unfolded(value);
        let mut originals = before.instructions(block).iter().enumerate().filter(stays).peekable();
        let (mut piece, mut demands) = (block, None);
        loop {
            let skipped = if piece == block { 0 } else { after.phis(piece).len() };
            for value in after.code(piece).skip(skipped) {
                if before.has_value(value) {
                    let is_next = originals.next().is_some_and(|(_, &original)| original == value);
                    require(is_next, Refutation::ChangedInstruction(value))?;
                    self.kept.compare_instruction(value, value)?;
                } else {
                    let is_allowed = after[value].op == Op::Branch || self.frozen(value).is_some();
                    require(is_allowed, Refutation::ChangedInstruction(value))?;
                }
            }
            let branch = after.terminator(piece);
            let Some(&(position, _)) = originals.peek() else { return self.kept.compare_labels(block, piece) };
            require(!before.has_value(branch) && position >= before.first_cut(block), Refutation::ChangedBlock(piece))?;
            let tested = after[branch].operands[0];
            let condition = self.frozen(tested).unwrap_or(tested);
            piece = self.compare_triangle(block, piece, condition)?;
            let demands = demands.get_or_insert_with(|| Demands::new(before, block));
            let is_safe = condition != tested || demands.allow_branch(self.subject.definedness(), condition, position);
            require(is_safe, Refutation::UndefinedBranch(branch))?;
        }
    }

    fn is_unfolded(&self, value: Value) -> bool {
        let Kept { before, after, .. } = self.kept;
        before.as_choice(value).is_some() && after.has_value(value) && after[value].is_phi()
    }

    /// The operand of a new `freeze`.
    fn frozen(&self, value: Value) -> Option<Value> {
        let node = &self.kept.after[value];
        (node.op == Op::Integer(Opcode::Freeze.into()) && !self.kept.before.has_value(value)).then(|| node.operands[0])
    }

    /// Checks what lies between the new branch of `piece` and the next piece, and returns that.
    fn compare_triangle(&self, block: Block, piece: Block, condition: Value) -> Result<Block> {
        let Kept { before, after, .. } = self.kept;
        let [to_side, if_false] = [0, 1].map(|successor| after.successors(piece)[successor].edge);
        let (side, join) = (after.target(to_side), after.target(if_false));
        let is_triangle = !before.has_block(side)
            && !before.has_block(join)
            && after.code(side).all(|value| after[value].op == Op::Jump)
            && after.successor_blocks(side).eq([join])
            && (after.incoming(side).len(), after.incoming(join).len()) == (1, 2)
            && !after.phis(join).is_empty();
        require(is_triangle, Refutation::ChangedBlock(piece))?;
        for &phi in after.phis(join) {
            let is_plain = before.block_of(phi) == Some(block)
                && after[phi].attachments.iter().all(|it| it.kind.is(MetadataKind::Debug));
            let choice = is_plain.then(|| before.as_choice(phi)).flatten();
            let choice = choice.filter(|choice| self.kept.stands_for(choice.condition, condition));
            let arms = choice.ok_or(Refutation::ChangedInstruction(phi))?.arms;
            self.compare_input(phi, arms[0], after.outgoing(side)[0])?;
            self.compare_input(phi, arms[1], if_false)?;
        }
        Ok(join)
    }

    fn compare_input(&self, phi: Value, arm: Arm, edge: Edge) -> Result {
        let after = self.kept.after;
        let operand = after.phi_input(phi, edge);
        let is_right = match arm {
            Arm::Truth(truth) => after.as_integer(operand) == Some(truth.into()),
            // An earlier select of the same join has taken the same side.
            Arm::Operand(arm) if self.is_unfolded(arm) && after.block_of(arm) == after.block_of(phi) => {
                after.phi_input(arm, edge) == operand
            }
            Arm::Operand(arm) => self.kept.stands_for(arm, operand),
        };
        require(is_right, Refutation::WrongOperand { user: phi, operand })
    }
}
