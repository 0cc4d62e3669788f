//! An input of a theorem as a row of numbers: the words of each fact that is given, and then the operands.

use std::ops::Range;

use thimble_word::{Bit, MachineWord, Operand, Word, evaluate};

use crate::contract::{FactType, Transfer};

/// Where in the row each part of an input is.
#[derive(Clone)]
pub(crate) struct Inputs {
    /// The width of each number.
    pub widths: Vec<u32>,
    /// For each slot, its words; none unless it is given.
    pub facts: Vec<Range<usize>>,
    pub operands: Range<usize>,
}

/// The widths of the words that make up a fact. They cover all its bytes, whatever its fields are.
pub(crate) fn word_widths(fact: &FactType) -> Vec<u32> {
    let (mut widths, mut offset) = (Vec::new(), 0);
    while offset < 8 * fact.size {
        let here = fact.fields.iter().filter(|it| it.offset == offset && it.width.is_multiple_of(8)).map(|it| it.width);
        let width = here.filter(|&width| offset + u64::from(width) <= 8 * fact.size).max().unwrap_or(8);
        widths.push(width);
        offset += u64::from(width);
    }
    widths
}

/// The bytes of a fact that has these words.
pub(crate) fn bytes_of(widths: &[u32], words: &[u128]) -> Vec<u8> {
    widths
        .iter()
        .zip(words)
        .flat_map(|(&width, word)| word.to_le_bytes().into_iter().take(width as usize / 8))
        .collect()
}

impl Inputs {
    pub fn of(transfer: &Transfer) -> Self {
        let mut widths = Vec::new();
        let mut add = |more: Vec<u32>| {
            let start = widths.len();
            widths.extend(more);
            start..widths.len()
        };
        let facts =
            transfer.slots.iter().map(|it| add(if it.is_given { word_widths(&it.fact) } else { Vec::new() })).collect();
        let operands = add(transfer.operand_widths.clone());
        Self { widths, facts, operands }
    }

    /// The bytes of the fact that is given in a slot.
    pub fn bytes(&self, input: &[u128], slot: usize) -> Vec<u8> {
        bytes_of(&self.widths[self.facts[slot].clone()], &input[self.facts[slot].clone()])
    }

    /// As [`values`], on an input.
    pub fn values(&self, transfer: &Transfer, input: &[u128]) -> (bool, Vec<u128>) {
        let operands: Vec<_> = self.operands.clone().map(|it| MachineWord::new(self.widths[it], input[it])).collect();
        let (counts, values) = values(transfer, &operands);
        (counts, values.into_iter().map(MachineWord::pattern).collect())
    }
}

/// Whether the theorem applies to these operands, and the value that the fact in each slot must then allow.
pub(crate) fn values<W: Word>(transfer: &Transfer, operands: &[W]) -> (W::Bit, Vec<W>) {
    let defined: Vec<_> = operands.iter().cloned().map(Operand::defined).collect();
    let outcome = evaluate(transfer.operator, &defined, transfer.result_width);
    let is_off_edge = outcome.value.truth(transfer.is_on_true_edge).and(&outcome.value.is_zero());
    let values = transfer.slots.iter().map(|slot| {
        let value = slot.operand.map_or(&outcome.value, |number| &operands[number]);
        if value.width() < slot.fact.width { value.zero_extend(slot.fact.width) } else { value.clone() }
    });
    (outcome.poison.or(&outcome.undefined).or(&is_off_edge).not(), values.collect())
}
