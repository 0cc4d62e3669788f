//! Nondeterministic choices that an instruction makes on each execution, such as the bits of a NaN or the sign of a
//! zero under `nsz`.
//!
//! Each choice has a number, and an operation's result is a function of its operands and that number. No two executions
//! of the result's instructions share a number, since they need not agree. The checker may pick the original's choices,
//! so the original may take any number: one that the result has used, or an *open* one that the result takes later. Any
//! such pairing is sound, as long as the path does not depend on a choice that is still open.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Progress, Side, Symbol};
use thimble_ir::{Function, Inst, Traits, Value};

use crate::SymbolicPath;
use crate::comparison::Canonical;
use crate::effects::Answer;
use crate::float_forms::NormalOperation;
use crate::path::{Stepped, require};
use crate::symbol::{Expression, Form, Operands};
use crate::unfolding::Choosers;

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
        let NormalOperation { operation, operands, .. } = self.start.normal_operation(&operation, operands);
        let operands = &operands[..];
        let fits = |choice: &Choice| match side {
            Side::Before => operation.allows(&choice.operation),
            Side::After => choice.operation.allows(&operation),
        };
        let is_open = |choice: &Choice| !choice.is_used[side as usize] && fits(choice);
        let exact = self.choices.iter().position(|choice| choice.operands[..] == *operands && is_open(choice));
        // Optimizers often merge two equal operations, but seldom two phis with the same input.
        if exact.is_none() && side == Side::Before && !matches!(*operation, Canonical::Phi(..)) {
            let earlier = self.choices.iter().rfind(|choice| choice.operands[..] == *operands && fits(choice));
            if let Some(number) =
                earlier.map(|it| it.number).or_else(|| self.start.earlier_choice(&operation, operands))
            {
                return number;
            }
        }
        let differences = |choice: &Choice| operands.iter().filter(|it| !choice.operands.contains(it)).count();
        let open = self.choices.iter().enumerate().filter(|(_, choice)| is_open(choice));
        let index = exact.or_else(|| open.min_by_key(|(_, choice)| differences(choice)).map(|(index, _)| index));
        let index = index.unwrap_or_else(|| self.add_choice(operation.clone(), operands));
        self.take_choice(side, index)
    }

    /// Adds a choice that neither function has used, and returns its index.
    fn add_choice(&mut self, operation: Rc<Canonical>, operands: &[Symbol]) -> usize {
        self.choices.drain(..self.choices.len().saturating_sub(MAX_CHOICES));
        let number = self.start.new_choice();
        self.choices.push(Choice { number, operation, operands: operands.into(), is_used: [false; 2] });
        self.choices.len() - 1
    }

    fn take_choice(&mut self, side: Side, index: usize) -> u32 {
        self.choices[index].is_used[side as usize] = true;
        self.choices[index].number
    }

    /// Closes the open choices, and the open call results, that these symbols depend on. If the original branched on an
    /// open choice, each path could pair it with a different operation of the result, and no single execution of the
    /// original would fit all of them.
    pub(super) fn settle_choices(&mut self, tops: &[Symbol]) {
        if !self.has_open_choices() {
            return;
        }
        let function = self.track(Side::Before).function;
        let chooses = |it: &Answer| is_open_choice(function, it);
        let (seen, symbols) = (self.parts(tops), self.start.symbols.borrow());
        let number = |&symbol: &Symbol| if let Form::Opaque(_, number) = symbols.form(symbol) { *number } else { None };
        let numbers: FxHashSet<_> = seen.iter().filter_map(number).collect();
        self.answers.iter_mut().filter(|it| chooses(it) && seen.contains(&it.result)).for_each(|it| it.is_open = false);
        for choice in self.choices.iter_mut().filter(|choice| numbers.contains(&choice.number)) {
            choice.is_used[Side::After as usize] = true;
        }
    }

    /// Closes all open choices. This is for a value of the original whose symbol does not show which it depends on.
    pub(super) fn settle_all_choices(&mut self) {
        let function = self.track(Side::Before).function;
        self.choices.iter_mut().for_each(|choice| choice.is_used[Side::After as usize] = true);
        self.answers.iter_mut().filter(|it| is_open_choice(function, it)).for_each(|answer| answer.is_open = false);
    }

    pub(super) fn has_open_choices(&self) -> bool {
        self.choices.iter().any(|choice| !choice.is_used[Side::After as usize])
            || self.answers.iter().any(|answer| is_open_choice(self.track(Side::Before).function, answer))
    }

    fn parts(&self, tops: &[Symbol]) -> FxHashSet<Symbol> {
        let parts = self.start.symbols.borrow().parts(tops);
        self.charge(parts.len() / 8);
        parts
    }

    /// The inputs of the original's next instruction, which must be a computation that makes a choice.
    fn inputs_of_chooser(&self) -> Result<Operands, ObstacleKind> {
        let (old, node) = self.next(Side::Before);
        let is_free = node.traits().contains(Traits::CHOOSES | Traits::SPECULATABLE);
        let inputs =
            self.start.context.inputs((Side::Before, old)).filter(|_| is_free).ok_or(ObstacleKind::Malformed)?;
        Ok(inputs.iter().map(|&input| self.symbol(Side::Before, input)).collect())
    }

    /// Constant-folds the original's next operation, taking the simplest option for each nondeterministic choice.
    pub(super) fn fold(&mut self) -> Stepped<Self> {
        let result = self.start.computed((Side::Before, self.place[0]), &self.inputs_of_chooser()?, None);
        self.advance(Side::Before, self.start.folded(result, true).ok_or(ObstacleKind::Unmatched)?);
        Ok(Progress::Going)
    }

    /// Runs the original's next operation with a new open choice, even if it could share one of the result's.
    pub(super) fn choose_afresh(&mut self) -> Stepped<Self> {
        let (old, inputs) = (self.place[0], self.inputs_of_chooser()?);
        let operation = self.start.context.pair.canonical(Side::Before, old);
        let NormalOperation { operation, operands, .. } = self.start.normal_operation(&operation, &inputs);
        let index = self.add_choice(operation, &operands);
        let number = self.take_choice(Side::Before, index);
        self.advance(Side::Before, self.start.computed((Side::Before, old), &inputs, Some(number)));
        Ok(Progress::Going)
    }

    /// Fixes the open choices that a value of the original depends on, such that a value of the result refines it.
    pub(super) fn resolve(&mut self, new: Value, old: Value, effort: Effort) -> Stepped<Self> {
        let exists = |side: Side, value| self.track(side).has_before(value, self.place[side as usize]);
        require(exists(Side::After, new) && exists(Side::Before, old), ObstacleKind::Malformed)?;
        let pair = &self.start.context.pair;
        require(pair.type_of(Side::After, new) == pair.type_of(Side::Before, old), ObstacleKind::Malformed)?;
        let (new, old) = (self.symbol(Side::After, new), self.symbol(Side::Before, old));
        let open = self.parts(&[old]).into_iter().filter(|&symbol| self.is_open(symbol));
        let (free, neutral): (FxHashSet<_>, FxHashSet<_>) = open.partition(|&symbol| self.may_depend_on(symbol, new));
        let is_closed = free.is_empty() && neutral.is_empty();
        let can_refine =
            !is_closed && self.ask(effort, |inquiry| inquiry.can_refine(new, old, Choosers { free, neutral }));
        require(can_refine, ObstacleKind::Unmatched)?;
        self.settle_choices(&[new, old]);
        self.knowledge.assume_refinement(new, old);
        self.knowledge.shown.borrow_mut().insert(new, old);
        Ok(Progress::Going)
    }

    /// Whether the choice of `chooser` may depend on the sample of `new`. An operation chooses only once unless an
    /// operand has several samples, so `new` may have several samples only through such an operand, its negation, or
    /// something that refines it. The operand must also reach the result, as an arm of a `select` or another lane of a
    /// vector may not. So if the operand is poison, which anything refines, the choice does not matter.
    fn may_depend_on(&self, chooser: Symbol, new: Symbol) -> bool {
        let symbols = self.start.symbols.borrow();
        let negated = |&it: &Symbol| symbols.negation_of(it);
        let Expression { form, sort, operands } = &symbols[chooser].expression;
        let is_scalar = sort.plain_type().is_some_and(|ty| self.start.context.world.elements(ty).is_none());
        let is_select = matches!(form.instruction(), Some((Inst::FloatSelect(_), ..)));
        let operands = if is_scalar && !is_select { &operands[..] } else { &[] };
        let sources: Vec<_> = operands.iter().copied().chain(operands.iter().filter_map(negated)).collect();
        let is_source = |it: Symbol| {
            sources.contains(&it) || self.knowledge.shown.borrow().get(&it).is_some_and(|old| sources.contains(old))
        };
        self.knowledge.has_one_sample(&symbols, new, is_source)
    }

    /// Whether a symbol is the operation that made a choice that is still open. Other operations may reuse its number.
    fn is_open(&self, symbol: Symbol) -> bool {
        let symbols = self.start.symbols.borrow();
        let Form::Opaque(operation, Some(number)) = symbols.form(symbol) else { return false };
        self.choices.iter().any(|choice| {
            (choice.number, &choice.operation, &choice.operands)
                == (*number, operation, &symbols[symbol].expression.operands)
                && !choice.is_used[Side::After as usize]
        })
    }
}

fn is_open_choice(original: &Function, answer: &Answer) -> bool {
    answer.is_open && original[answer.instruction].traits().contains(Traits::CHOOSES)
}
