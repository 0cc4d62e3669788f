//! Compares the instructions and edges that a rewrite keeps under their own handles.

use rustc_hash::FxHashMap;
use thimble_certificate::Refutation;
use thimble_ir::{Block, Edge, Function, Value};

use super::{Result, require, same_instruction, same_operand};

pub(super) struct Kept<'a> {
    pub before: &'a Function,
    pub after: &'a Function,
    /// The instructions that are gone, each with the value of the result that is read in its place.
    pub replacements: FxHashMap<Value, Value>,
}

impl<'a> Kept<'a> {
    pub fn new(before: &'a Function, after: &'a Function) -> Self {
        Self { before, after, replacements: FxHashMap::default() }
    }

    /// Whether an operand of the result is this value of the original, or its replacement.
    pub fn stands_for(&self, original: Value, operand: Value) -> bool {
        match self.replacements.get(&original) {
            Some(&replacement) => replacement == operand,
            None => same_operand(self.before, original, self.after, operand),
        }
    }

    pub fn compare_operand(&self, user: Value, original: Value, operand: Value) -> Result {
        let is_allowed = original == operand || self.before.can_replace_operand(user, original);
        require(is_allowed && self.stands_for(original, operand), Refutation::WrongOperand { user, operand })
    }

    /// Checks that an instruction of the result does what `original` does. A phi's inputs are left to its edges.
    pub fn compare_instruction(&self, original: Value, value: Value) -> Result {
        let (old, new) = (&self.before[original], &self.after[value]);
        require(same_instruction(old, new), Refutation::ChangedInstruction(value))?;
        let mut operands = old.operands.iter().zip(&new.operands).filter(|_| !old.is_phi());
        operands.try_for_each(|(&expected, &operand)| self.compare_operand(original, expected, operand))
    }

    /// Checks that two lists hold the same instructions.
    pub fn compare_code(&self, originals: impl Iterator<Item = Value>, values: impl Iterator<Item = Value>) -> Result {
        let mut originals = originals.fuse();
        for value in values {
            require(originals.next() == Some(value), Refutation::ChangedInstruction(value))?;
            self.compare_instruction(value, value)?;
        }
        originals.next().map_or(Ok(()), |lost| Err(Refutation::LostInstruction(lost)))
    }

    /// Checks that a block of the result has the labels of `original`, and hands the same values to their phis.
    pub fn compare_labels(&self, original: Block, block: Block) -> Result {
        let (before, after) = (self.before, self.after);
        let (old_successors, new_successors) = (before.successors(original), after.successors(block));
        require(old_successors.len() == new_successors.len(), Refutation::ChangedBlock(block))?;
        for (number, (old, new)) in old_successors.iter().zip(new_successors).enumerate() {
            let is_same = old.case == new.case && before.target(old.edge) == after.target(new.edge);
            require(is_same, Refutation::ChangedBlock(block))?;
            if before.successor_numbers(old.edge)[0] as usize == number {
                self.compare_inputs(old.edge, new.edge)?;
            }
        }
        Ok(())
    }

    /// The phis of a block, which must be the same in both functions.
    pub fn phis(&self, block: Block) -> Result<&'a [Value]> {
        let phis = self.before.phis(block);
        require(phis == self.after.phis(block), Refutation::ChangedBlock(block)).map(|()| phis)
    }

    fn compare_inputs(&self, old: Edge, new: Edge) -> Result {
        let (before, after) = (self.before, self.after);
        let compare = |&phi: &Value| self.compare_operand(phi, before.phi_input(phi, old), after.phi_input(phi, new));
        self.phis(before.target(old))?.iter().try_for_each(compare)
    }
}
