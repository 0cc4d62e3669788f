//! Checks a round that merges blocks and skips empty ones. Both functions execute the same instructions on the same
//! values, so the same check, with the two functions swapped, covers block splitting.

use smallvec::SmallVec;
use thimble_certificate::Refutation;
use thimble_ir::{Block, Dominators, Edge, Function, Op, Traits, Value};

use super::{Result, require, same_operand, same_operation};

/// How many empty blocks one edge may skip in one round. An infinite loop of empty blocks must stay infinite.
const MAX_SKIPPED: usize = 16;

/// Checks that `coarse` is `fine` with fewer blocks on its paths.
pub(super) fn check(fine: &Function, coarse: &Function) -> Result {
    let pair = Pair { fine, coarse };
    for &block in Dominators::new(coarse).reverse_postorder() {
        require(fine.has_block(block), Refutation::ChangedBlock(block))?;
        let last = pair.compare_code(block)?;
        pair.compare_labels(block, last)?;
    }
    Ok(())
}

struct Pair<'a> {
    fine: &'a Function,
    coarse: &'a Function,
}

impl Pair<'_> {
    /// Matches a coarse block with a run of fine ones, and returns the last of those.
    fn compare_code(&self, block: Block) -> Result<Block> {
        let (mut piece, mut expected) = (block, self.fine.code(block));
        for value in self.coarse.code(block) {
            let mut original = expected.next();
            while original != Some(value) {
                let next = original.and_then(|jump| self.appended(piece, jump));
                piece = next.ok_or(Refutation::ChangedInstruction(value))?;
                expected = self.fine.code(piece);
                original = expected.next();
            }
            self.compare_instruction(value)?;
        }
        Ok(piece)
    }

    /// The block that a jump leads to, if nothing else does and it is gone from the coarse function.
    fn appended(&self, piece: Block, jump: Value) -> Option<Block> {
        let next = self.fine.successor_blocks(piece).next().filter(|_| matches!(self.fine[jump].op, Op::Jump))?;
        (self.fine.incoming(next).len() == 1 && self.fine.phis(next).is_empty() && !self.coarse.has_block(next))
            .then_some(next)
    }

    fn compare_instruction(&self, value: Value) -> Result {
        let (old, new) = (&self.fine[value], &self.coarse[value]);
        // A loop's metadata moves with its latch.
        let is_terminator = old.traits().contains(Traits::TERMINATOR);
        let is_same = same_operation(old, new) && (is_terminator || old.attachments == new.attachments);
        require(is_same, Refutation::ChangedInstruction(value))?;
        let mut operands = old.operands.iter().zip(&new.operands).filter(|_| !old.is_phi());
        operands.try_for_each(|(&expected, &operand)| self.compare_operand(value, expected, operand))
    }

    fn compare_operand(&self, user: Value, expected: Value, operand: Value) -> Result {
        require(same_operand(self.fine, expected, self.coarse, operand), Refutation::WrongOperand { user, operand })
    }

    fn compare_labels(&self, block: Block, last: Block) -> Result {
        let (old_successors, new_successors) = (self.fine.successors(last), self.coarse.successors(block));
        require(old_successors.len() == new_successors.len(), Refutation::ChangedBlock(block))?;
        for (number, (old, new)) in old_successors.iter().zip(new_successors).enumerate() {
            let first = self.fine.successor_numbers(old.edge)[0] as usize;
            require(old.case == new.case && new.edge == new_successors[first].edge, Refutation::ChangedBlock(block))?;
            if number == first {
                let way = self.way_to(old.edge, self.coarse.target(new.edge)).ok_or(Refutation::ChangedBlock(block))?;
                self.compare_inputs(&way, new.edge)?;
            }
        }
        Ok(())
    }

    /// The fine edges from this one to `target`, through empty blocks.
    fn way_to(&self, first: Edge, target: Block) -> Option<SmallVec<[Edge; 2]>> {
        let fine = self.fine;
        let (mut way, mut reached) = (SmallVec::from_elem(first, 1), fine.target(first));
        while reached != target {
            let phis = fine.phis(reached).len();
            let is_empty = fine.code(reached).nth(phis).is_some_and(|value| matches!(fine[value].op, Op::Jump));
            // If a block with phis remained for other edges, skipping it would leave those phis with stale values.
            let is_skippable = is_empty && (phis == 0 || !self.coarse.has_block(reached)) && fine.can_redirect(first);
            if !is_skippable || way.len() > MAX_SKIPPED {
                return None;
            }
            way.push(fine.outgoing(reached)[0]);
            reached = fine.target(way[way.len() - 1]);
        }
        Some(way)
    }

    fn compare_inputs(&self, way: &[Edge], edge: Edge) -> Result {
        let (fine, target) = (self.fine, self.coarse.target(edge));
        require(fine.phis(target) == self.coarse.phis(target), Refutation::ChangedBlock(target))?;
        for &phi in fine.phis(target) {
            let through = |value: Value, &step: &Edge| {
                let is_set_here = fine[value].is_phi() && fine.block_of(value) == Some(fine.target(step));
                if is_set_here { fine.phi_input(value, step) } else { value }
            };
            self.compare_operand(phi, way.iter().rev().fold(phi, through), self.coarse.phi_input(phi, edge))?;
        }
        Ok(())
    }
}
