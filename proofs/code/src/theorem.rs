//! States the theorem about one transfer function as formulas.
//!
//! Take any valid facts, and any operands that they allow and for which the operator gives neither poison nor undefined
//! behaviour. Then the function returns, and each fact that it wrote is valid and allows its value.

use thimble_ir::Module;
use thimble_smt::{Effort, Term, Terms, Truth};
use thimble_word::Bit;

use crate::contract::{FactType, Transfer};
use crate::executor::{Executor, Fact, Obligation, Symbol};
use crate::inputs::{self, Inputs};
use crate::unrolling::Guide;

/// A function that has run on symbols.
pub(crate) struct Theorem<'m, 't> {
    pub executor: Executor<'m, 't>,
    /// For each slot, the fact as the function has left it, and the value that it must allow.
    pub facts: Vec<Fact>,
    pub values: Vec<Term<'t>>,
    pub premises: Truth<'t>,
    /// The failures that evaluating the premises must avoid, whatever their result. Otherwise the premises are
    /// meaningless.
    pub in_premises: Vec<Obligation<'m, 't>>,
    /// The failures that the function, and the checks of the facts that it wrote, must avoid if the premises hold.
    pub obligations: Vec<Obligation<'m, 't>>,
    /// For each fact that it wrote, whether that is valid and allows its value.
    pub conclusions: Vec<Truth<'t>>,
}

/// A variable for each number of an input.
pub(crate) fn variables<'t>(terms: &'t Terms, widths: &[u32]) -> Vec<Term<'t>> {
    widths.iter().map(|&width| terms.variable(width)).collect()
}

impl<'m, 't> Theorem<'m, 't> {
    pub fn new(
        module: &'m Module,
        transfer: &Transfer,
        inputs: &Inputs,
        variables: &[Term<'t>],
        budget: Effort,
    ) -> Self {
        let terms = variables[0].terms();
        let mut executor = Executor::new(module, terms, Guide::new(variables, terms.truth(true), budget));
        // Evaluating the operator on the executor's words gives the same terms as the user's code gets for that
        // operator.
        let operands: Vec<Symbol<'t>> = variables[inputs.operands.clone()].iter().map(|&it| it.into()).collect();
        let (mut premises, values) = inputs::values(transfer, &operands);
        let values: Vec<_> = values.iter().map(Symbol::term).collect();
        let slots = || transfer.slots.iter().enumerate();
        let facts: Vec<_> = slots()
            .map(|(number, it)| {
                executor.fact(it.fact.size, it.fact.alignment(), &variables[inputs.facts[number].clone()])
            })
            .collect();
        for (number, slot) in slots().filter(|(_, slot)| slot.is_given) {
            premises = premises.and(&allows(&mut executor, &slot.fact, facts[number], values[number]));
        }
        let in_premises = std::mem::take(&mut executor.obligations);
        executor.guide.assumed = premises;
        executor.transfer(
            &transfer.symbol,
            &slots().map(|(number, it)| (facts[number], it.is_written)).collect::<Vec<_>>(),
        );
        let conclusions = slots()
            .filter(|(_, slot)| slot.is_written)
            .map(|(number, slot)| allows(&mut executor, &slot.fact, facts[number], values[number]))
            .collect();
        let obligations = std::mem::take(&mut executor.obligations);
        Self { executor, facts, values, premises, in_premises, obligations, conclusions }
    }
}

/// Whether a fact is valid and allows a value. `thimble_holds` is only asked about a valid one.
pub(crate) fn allows<'t>(executor: &mut Executor<'_, 't>, ty: &FactType, fact: Fact, value: Term<'t>) -> Truth<'t> {
    let is_valid = ty.valid.as_ref().map_or(value.terms().truth(true), |valid| executor.ask(valid, fact, None));
    let (assumed, known) = (executor.guide.assumed, executor.obligations.len());
    executor.guide.assumed = assumed.and(&is_valid);
    let holds = executor.ask(&ty.holds, fact, Some(value));
    executor.guide.assumed = assumed;
    executor.obligations[known..].iter_mut().for_each(|it| it.condition = is_valid.and(&it.condition));
    is_valid.and(&holds)
}
