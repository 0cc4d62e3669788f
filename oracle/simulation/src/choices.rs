//! What an instruction chooses each time that it runs, such as the bits of a NaN or the sign of a zero under `nsz`.
//!
//! A choice has a number, and an operation's result follows from its operands and that number. No two runs of the
//! result's instructions share a number, as they need not agree. The original may choose as it likes, so it may take
//! any number: one that the result has used, or an open one that the result takes later. Any guess at which is sound,
//! as long as the path does not rest on an open one.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Side, Symbol};
use thimble_ir::Traits;

use crate::SymbolicPath;
use crate::comparison::Canonical;
use crate::effects::Answer;
use crate::symbol::{Form, Operands};

/// How many choices a path remembers.
const MAX_CHOICES: usize = 128;

/// A choice that has been made on a path.
#[derive(Clone)]
pub(super) struct Choice {
    number: u32,
    operation: Rc<Canonical>,
    operands: Operands,
    /// Whether each function has used it.
    is_used: [bool; 2],
}

impl SymbolicPath<'_> {
    /// The number of the choice for one run of an operation.
    pub(super) fn choose(&mut self, side: Side, operation: Rc<Canonical>, operands: &[Symbol]) -> u32 {
        let fits = |choice: &Choice| match side {
            Side::Before => operation.allows(&choice.operation),
            Side::After => choice.operation.allows(&operation),
        };
        let is_open = |choice: &Choice| !choice.is_used[side as usize] && fits(choice);
        let exact = self.choices.iter().position(|choice| choice.operands[..] == *operands && is_open(choice));
        // Two phis with one input are seldom merged, but two operations often are.
        if exact.is_none() && side == Side::Before && !matches!(*operation, Canonical::Phi(..)) {
            let earlier = self.choices.iter().rfind(|choice| choice.operands[..] == *operands && fits(choice));
            if let Some(number) =
                earlier.map(|it| it.number).or_else(|| self.start.earlier_choice(&operation, operands))
            {
                return number;
            }
        }
        let index = exact.or_else(|| self.choices.iter().position(is_open)).unwrap_or_else(|| {
            self.choices.drain(..self.choices.len().saturating_sub(MAX_CHOICES));
            let number = self.start.new_choice();
            self.choices.push(Choice {
                number,
                operation: operation.clone(),
                operands: operands.into(),
                is_used: [false; 2],
            });
            self.choices.len() - 1
        });
        self.choices[index].is_used[side as usize] = true;
        self.choices[index].number
    }

    /// Closes the open choices that some symbols rest on, and likewise the answers of calls. If the
    /// original went by one, each of its paths could give it to another run of the result, and no run would fit all.
    pub(super) fn settle_choices(&mut self, tops: &[Symbol]) {
        let function = self.track(Side::Before).function;
        let chooses = |it: &Answer| it.is_open && function[it.instruction].traits().contains(Traits::CHOOSES);
        if self.choices.iter().all(|choice| choice.is_used[Side::After as usize]) && !self.answers.iter().any(chooses) {
            return;
        }
        let (mut pending, mut seen, mut numbers) = (tops.to_vec(), FxHashSet::default(), FxHashSet::default());
        let symbols = self.start.symbols.borrow();
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol) {
                numbers.extend(if let Form::Opaque(_, number) = symbols.form(symbol) { *number } else { None });
                pending.extend(&symbols[symbol].expression.operands);
            }
        }
        self.charge(seen.len() / 8);
        self.answers.iter_mut().filter(|it| chooses(it) && seen.contains(&it.result)).for_each(|it| it.is_open = false);
        for choice in self.choices.iter_mut().filter(|choice| numbers.contains(&choice.number)) {
            choice.is_used[Side::After as usize] = true;
        }
    }
}
