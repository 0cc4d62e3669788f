//! What is known on one path through two functions, and what follows from it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Symbol};
use thimble_ir::Value;
use thimble_smt::{Engine, Solver, Terms};
use thimble_word::{Opcode, Operator, mask};

use crate::sampling::{Bound, Question, Sampler};
use crate::symbol::{Form, Sort, Symbols};
use crate::world::World;

/// How many steps a BDD may take, for less than a thorough effort.
const GLANCE_STEPS: usize = 6_000;
const QUICK_STEPS: usize = 40_000;

/// How many definitions deep two symbols are compared operand by operand.
const MAX_DEPTH: u32 = 12;

/// It is cloned at each fork.
#[derive(Clone, Default)]
pub(crate) struct Knowledge {
    bounds: Vec<Rc<Bound>>,
    /// The symbols that a branch or switch has tested, and that so have one sample.
    settled: Vec<Symbol>,
    /// Each pair is a symbol and one that it refines.
    refinements: Vec<(Symbol, Symbol)>,
}

impl Knowledge {
    pub fn assume(&mut self, bound: Bound) {
        self.bounds.push(Rc::new(bound));
    }

    pub fn assume_tested(&mut self, bound: Bound) {
        self.settled.push(bound.symbol);
        self.assume(bound);
    }

    pub fn assume_refinement(&mut self, new: Symbol, old: Symbol) {
        self.refinements.push((new, old));
    }

    /// How many bounds it has, to come back to with [`Self::forget_from`].
    pub fn height(&self) -> usize {
        self.bounds.len()
    }

    pub fn forget_from(&mut self, height: usize) {
        self.bounds.truncate(height);
    }
}

/// Asks questions with one effort. An answer of no means only that yes is not shown.
pub(crate) struct Inquiry<'a> {
    pub knowledge: &'a Knowledge,
    pub symbols: &'a Symbols,
    pub world: &'a World<'a>,
    pub solver: &'a mut Solver,
    pub effort: Effort,
    /// The first question that was put to the solver in vain.
    pub unshown: Option<Question>,
}

impl Inquiry<'_> {
    pub fn holds(&mut self, bound: Bound) -> bool {
        let covers =
            |&(low, high): &(u128, u128)| bound.intervals.iter().any(|outer| outer.0 <= low && high <= outer.1);
        let implies = |known: &Rc<Bound>| {
            known.symbol == bound.symbol
                && (bound.allows_poison || !known.allows_poison)
                && known.intervals.iter().all(covers)
        };
        match self.symbols.pattern(bound.symbol) {
            Some(pattern) => covers(&(pattern, pattern)),
            None => self.knowledge.bounds.iter().any(implies) || self.ask(Question::Holds(bound)),
        }
    }

    pub fn is_settled(&mut self, symbol: Symbol) -> bool {
        self.knowledge.settled.contains(&symbol) || self.ask(Question::IsSettled(symbol))
    }

    pub fn is_impossible(&mut self) -> bool {
        self.ask(Question::IsImpossible)
    }

    pub fn refines(&mut self, new: Symbol, old: Symbol) -> bool {
        new == old || self.refines_within(new, old, MAX_DEPTH, &mut FxHashMap::default())
    }

    fn refines_within(
        &mut self,
        new: Symbol,
        old: Symbol,
        depth: u32,
        known: &mut FxHashMap<[Symbol; 2], bool>,
    ) -> bool {
        let symbols = self.symbols;
        let (better, worse) = (&symbols[new].expression, &symbols[old].expression);
        if new == old || self.knowledge.refinements.contains(&(new, old)) {
            return true;
        }
        if let Some(&answer) = known.get(&[new, old]).or((better.sort != worse.sort || depth == 0).then_some(&false)) {
            return answer;
        }
        let mut operands = better.operands.iter().zip(&worse.operands);
        let answer = match worse.form {
            Form::Poison => true,
            Form::Undef => self.holds(Bound { symbol: new, intervals: everything(better.sort), allows_poison: false }),
            _ => {
                // Every operation is monotone: better operands give a better result.
                self.is_same_operation(new, old)
                    && operands.all(|(&new, &old)| self.refines_within(new, old, depth - 1, known))
                    || self.ask(Question::Refines(new, old))
            }
        };
        *known.entry([new, old]).or_insert(answer)
    }

    /// Whether the first would refine the second if it had the same operands.
    fn is_same_operation(&mut self, new: Symbol, old: Symbol) -> bool {
        let symbols = self.symbols;
        let (better, worse) = (&symbols[new].expression, &symbols[old].expression);
        better.operands.len() == worse.operands.len()
            && match (&better.form, &worse.form) {
                (Form::Operation(new), Form::Operation(old)) if old.flags.contains(new.flags) => {
                    new.opcode == old.opcode
                        || (is_unsigned_form(*new, *old) && worse.operands.iter().all(|&it| self.is_natural(it)))
                }
                (Form::Restricted(new), Form::Restricted(old)) => new == old,
                (Form::Opaque(new, choice), Form::Opaque(old, same)) => choice == same && old.allows(new),
                _ => false,
            }
    }

    fn is_natural(&mut self, symbol: Symbol) -> bool {
        let largest = mask(self.symbols[symbol].expression.sort.width()) >> 1;
        self.holds(Bound { symbol, intervals: [(0, largest)].into(), allows_poison: true })
    }

    fn ask(&mut self, question: Question) -> bool {
        let effort = self.effort;
        let mut attempt = |effort: Effort| {
            let (terms, (assumptions, refiners)) = (Terms::default(), self.relevant(&question, effort));
            let query =
                terms.query(Sampler::new(self.symbols, self.world, refiners, &terms).deny(&question, &assumptions));
            self.solver.is_impossible(query, engine(effort))
        };
        // Fewer assumptions are often easier, and what less effort shows must be shown again with more.
        let is_shown = (effort == Effort::Thorough && attempt(Effort::Quick)) || attempt(effort);
        if !is_shown {
            self.unshown.get_or_insert(question);
        }
        is_shown
    }

    /// Values of the original for which the answer to a question is no, and all that is known holds.
    pub fn example(&mut self, question: &Question) -> Vec<(Value, Option<u128>)> {
        let assumptions: Vec<_> = self.knowledge.bounds.iter().rev().take(128).map(Rc::as_ref).collect();
        let terms = Terms::default();
        let mut sampler = Sampler::new(self.symbols, self.world, FxHashMap::default(), &terms);
        let formula = sampler.deny(question, &assumptions);
        let variables = sampler.variables();
        let wanted: Vec<_> = variables.iter().flat_map(|&(_, value, poison)| [value, poison.term()]).collect();
        let found = self.solver.model(&terms, formula, &wanted).unwrap_or_default();
        let assigned = |(&(value, ..), found): (&(Value, _, _), &[Option<u128>])| match found {
            [_, Some(1)] => Some((value, None)),
            _ => Some((value, Some(found[0]?))),
        };
        variables.iter().zip(found.chunks(2)).filter_map(assigned).collect()
    }
}

impl<'a> Inquiry<'a> {
    /// The latest assumptions that share leaves with a question, or with those in turn; and the refiners to use.
    fn relevant(&self, question: &Question, effort: Effort) -> (Vec<&'a Bound>, FxHashMap<Symbol, Symbol>) {
        let (Knowledge { bounds, refinements, .. }, symbols) = (self.knowledge, self.symbols);
        let (rounds, most) = if effort == Effort::Thorough { (4, 48) } else { (2, 12) };
        let mut chosen: Vec<usize> = Vec::new();
        let tops = match *question {
            Question::Holds(Bound { symbol, .. }) | Question::IsSettled(symbol) => vec![symbol],
            Question::Refines(new, old) => vec![new, old],
            Question::IsImpossible => {
                chosen.extend((0..bounds.len()).rev().take(if effort == Effort::Thorough { most / 3 } else { 1 }));
                chosen.iter().map(|&number| bounds[number].symbol).collect()
            }
        };
        let mut leaves: FxHashSet<_> =
            tops.iter().flat_map(|&top| symbols[top].leaves.iter().copied().chain([top])).collect();
        for _ in 0..rounds {
            for &(new, old) in refinements {
                let [new, old] = [new, old].map(|symbol| symbols.leaves_of_operand(symbol));
                if new.iter().chain(&old).any(|leaf| leaves.contains(leaf)) {
                    leaves.extend(new.into_iter().chain(old));
                }
            }
            let is_related = |&number: &usize| {
                !chosen.contains(&number)
                    && symbols.leaves_of_operand(bounds[number].symbol).iter().any(|leaf| leaves.contains(leaf))
            };
            let related: Vec<_> = (0..bounds.len()).rev().filter(is_related).take(most - chosen.len()).collect();
            leaves.extend(related.iter().flat_map(|&number| symbols.leaves_of_operand(bounds[number].symbol)));
            chosen.extend(related);
        }
        // A refiner's samples hide what a symbol is computed from, which is worth it only for a `freeze` of `undef`.
        let is_useful = |&&(new, old): &&(Symbol, Symbol)| match symbols.form(new) {
            Form::Frozen(_) => !symbols[old].is_steady,
            _ => matches!(symbols.form(old), Form::Unknown(_)),
        };
        let refiners = refinements.iter().filter(is_useful).map(|&(new, old)| (old, new)).collect();
        (chosen.into_iter().map(|number| &*bounds[number]).collect(), refiners)
    }
}

/// The intervals of all values of a sort.
fn everything(sort: Sort) -> Rc<[(u128, u128)]> {
    [(0, mask(sort.width()))].into()
}

/// Whether the two agree on operands that are not negative. The solver would take long to see that.
fn is_unsigned_form(new: Operator, old: Operator) -> bool {
    matches!((new.opcode, old.opcode), (Opcode::UDiv, Opcode::SDiv) | (Opcode::URem, Opcode::SRem))
}

fn engine(effort: Effort) -> Engine {
    match effort {
        Effort::Glance => Engine::Bdd(GLANCE_STEPS),
        Effort::Quick => Engine::Bdd(QUICK_STEPS),
        Effort::Thorough => Engine::BddThenZ3,
    }
}
