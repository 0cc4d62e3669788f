//! What is known on one path through two functions, and what follows from it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Symbol};
use thimble_ir::Value;
use thimble_smt::{Engine, Solver, Terms};
use thimble_word::{Opcode, Operator, Word, mask};

use crate::injectivity::is_injective_in;
use crate::offsets::Respelling;
use crate::sampling::{Bound, Question, Sampler};
use crate::symbol::{Form, Ranges, Sort, Symbols};
use crate::symmetry::is_mirror_image;
use crate::unfolding::{Choosers, Plan, Shuffles, Unfolding};
use crate::world::World;

/// How many bits the numbers of an example have, if that is possible.
const SMALL_WIDTH: u32 = 12;

/// How many steps a BDD may take, for less than a thorough effort.
const GLANCE_STEPS: usize = 6_000;
const QUICK_STEPS: usize = 40_000;

/// How many definitions deep two symbols are compared operand by operand.
const MAX_DEPTH: u32 = 200;
/// How many solver queries about their subexpressions may fail.
const MAX_FAILURES: u32 = 4;
/// How many symbols are marked as well defined when one symbol is assumed to be.
const MAX_SETTLED: usize = 32;

/// The facts that are known on one path. This is cloned at each fork.
#[derive(Clone, Default)]
pub(crate) struct Knowledge {
    pub bounds: Vec<Rc<Bound>>,
    /// The *settled* symbols, which have a single sample that is not poison. `last_test` is the latest of them that a
    /// branch or switch has tested.
    settled: FxHashSet<Symbol>,
    pub last_test: Option<Rc<Bound>>,
    /// Other symbols that have no poison sample.
    never_poison: FxHashSet<Symbol>,
    /// Each pair is a symbol and one that it is assumed to refine.
    pub refinements: Vec<(Symbol, Symbol)>,
    /// For a symbol, one that it has been shown to refine.
    pub shown: RefCell<FxHashMap<Symbol, Symbol>>,
    /// Whether the original is known to be undefined on this path.
    pub is_contradictory: bool,
    /// A symbol's range is assumed wherever a formula leaves out its definition.
    pub ranges: Ranges,
    /// Pointers, with how many bytes their objects have from there on.
    pub extents: Vec<(Symbol, u64)>,
}

impl Knowledge {
    pub fn assume(&mut self, bound: Bound) {
        let is_same = |it: &Rc<Bound>| {
            (it.symbol, &it.intervals, it.allows_poison) == (bound.symbol, &bound.intervals, bound.allows_poison)
        };
        if !self.bounds.last().is_some_and(is_same) {
            self.bounds.push(Rc::new(bound));
        }
    }

    /// Assumes that a symbol has one sample, which is not poison. Nor is any operand that would have made it poison.
    /// Such an operand is settled too if it is steady, or if the operation is injective in it.
    pub fn assume_settled(&mut self, symbols: &Symbols, world: &World<'_>, symbol: Symbol) {
        let mut pending = vec![(symbol, true)];
        self.is_contradictory |= symbols.is_never_settled(symbol);
        for _ in 0..MAX_SETTLED {
            let Some((next, is_single)) = pending.pop() else { return };
            let expression = &symbols[next].expression;
            let sources = match expression.form {
                Form::Operation(operator) if operator.opcode == Opcode::Select => &expression.operands[..1],
                Form::Operation(_) | Form::Restricted(_) | Form::Promised(_) => &expression.operands,
                ref form if form.is_about_address() => &expression.operands,
                _ => &[],
            };
            let marked = if is_single { &mut self.settled } else { &mut self.never_poison };
            if symbols.pattern(next).is_none() && marked.insert(next) {
                let has_one_sample = |number, source| {
                    symbols[source].is_steady || is_single && is_injective_in(symbols, world, next, number)
                };
                pending.extend(sources.iter().enumerate().map(|(number, &it)| (it, has_one_sample(number, it))));
            }
        }
    }

    pub fn is_never_poison(&self, symbol: Symbol) -> bool {
        self.has_settled(symbol) || self.never_poison.contains(&symbol)
    }

    pub fn has_settled(&self, symbol: Symbol) -> bool {
        self.settled.contains(&symbol)
    }

    /// Whether a symbol has one sample, provided that the given ones have.
    pub fn has_one_sample(&self, symbols: &Symbols, symbol: Symbol, is_given: impl Fn(Symbol) -> bool) -> bool {
        let stops = |it: Symbol| symbols[it].is_steady || self.has_settled(it) || is_given(it);
        symbols.parts_down_to(&[symbol], stops).into_iter().all(|part| !symbols[part].has_own_undef)
    }

    pub fn assume_bytes(&mut self, pointer: Symbol, bytes: u64) {
        self.extents.push((pointer, bytes));
    }

    pub fn assume_refinement(&mut self, new: Symbol, old: Symbol) {
        self.refinements.push((new, old));
    }

    pub fn size(&self) -> usize {
        self.bounds.len() + self.ranges.len() + self.settled.len() + self.never_poison.len() + self.shown.borrow().len()
    }
}

/// One comparison of two symbols, part by part.
#[derive(Default)]
struct Descent {
    answers: FxHashMap<[Symbol; 2], bool>,
    failures: u32,
}

/// Answers queries at one effort level. `false` only means that the property was not proved.
pub(crate) struct Inquiry<'a> {
    pub knowledge: &'a Knowledge,
    pub symbols: &'a Symbols,
    pub world: &'a World<'a>,
    pub solver: &'a mut Solver,
    pub effort: Effort,
    /// The first query that the solver failed to prove.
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
        self.knowledge.has_settled(symbol)
            || self.symbols.pattern(symbol).is_some()
            || match self.symbols.form(symbol) {
                Form::Unknown(unknown) if !unknown.can_be_poison && !unknown.can_be_undef => true,
                _ => self.ask(Question::IsSettled(symbol)),
            }
    }

    pub fn answer(&mut self, question: &Question) -> bool {
        match *question {
            Question::Holds(ref bound) => self.holds(bound.clone()),
            Question::Refines(new, old) => self.refines(new, old),
            Question::IsSettled(symbol) => self.is_settled(symbol),
            Question::IsImpossible => self.is_impossible(),
        }
    }

    pub fn is_impossible(&mut self) -> bool {
        self.knowledge.is_contradictory || self.ask(Question::IsImpossible)
    }

    pub fn refines(&mut self, new: Symbol, old: Symbol) -> bool {
        new == old || self.refines_within(new, old, 0, &mut Descent::default())
    }

    fn refines_within(&mut self, new: Symbol, old: Symbol, depth: u32, descent: &mut Descent) -> bool {
        let symbols = self.symbols;
        let is_shown = self.knowledge.shown.borrow().get(&new) == Some(&old);
        if new == old || is_shown || self.knowledge.refinements.contains(&(new, old)) {
            return true;
        }
        let is_hopeless = symbols[new].expression.sort != symbols[old].expression.sort || depth == MAX_DEPTH;
        if let Some(&answer) = descent.answers.get(&[new, old]).or(is_hopeless.then_some(&false)) {
            return answer;
        }
        self.solver.work += 1;
        let answer = self.refines_by_parts(new, old, depth + 1, descent) || self.is_respelled(new, old) || {
            let answer = (depth == 0 || descent.failures < MAX_FAILURES) && self.ask(Question::Refines(new, old));
            descent.failures += u32::from(!answer);
            answer
        };
        if answer {
            self.knowledge.shown.borrow_mut().insert(new, old);
        }
        *descent.answers.entry([new, old]).or_insert(answer)
    }

    /// Compares operand by operand. Every operation is monotone: refining its operands refines its result.
    fn refines_by_parts(&mut self, new: Symbol, old: Symbol, depth: u32, descent: &mut Descent) -> bool {
        let symbols = self.symbols;
        let (better, worse) = (&symbols[new].expression, &symbols[old].expression);
        let (new_parts, old_parts) = (&better.operands[..], &worse.operands[..]);
        let is_crossed =
            matches!((new_parts, old_parts), ([a, b, ..], [c, d, ..]) if a != c && b != d && (a == d || b == c));
        let orders = match (&better.form, &worse.form) {
            (_, Form::Poison) => return true,
            (_, Form::Undef) => return self.holds(Bound::not_poison(new)),
            (Form::Frozen(_), _) => return self.refines_within(new_parts[0], old, depth, descent),
            (Form::Promised(kept), Form::Promised(given)) => [kept.iter().all(|it| given.implies(&it)), false],
            (Form::Restricted(kept), Form::Restricted(given)) => [kept == given, false],
            // A gained range is a query about one symbol, whose plans unfold more of its definition. An
            // integer that has changed too is left to the arms below.
            (Form::Restricted(kept), _) if better.sort == Sort::Pointer || new_parts[0] == old => {
                return self.holds(Bound { symbol: old, intervals: kept.clone(), allows_poison: true })
                    && self.refines_within(new_parts[0], old, depth, descent);
            }
            (_, Form::Promised(_) | Form::Restricted(_)) => {
                return self.refines_within(new, old_parts[0], depth, descent);
            }
            (Form::Operation(kept), Form::Operation(given))
                if kept.opcode == given.opcode && !given.flags.contains(kept.flags) =>
            {
                // The new flags need the solver. The operands are compared only to record which of them refine, because
                // that keeps its formula small.
                if old_parts.iter().any(|it| self.knowledge.ranges.contains_key(it)) {
                    new_parts
                        .iter()
                        .zip(old_parts)
                        .for_each(|(&new, &old)| _ = self.refines_within(new, old, depth, descent));
                }
                return false;
            }
            (new_form, old_form) => {
                let is_mirrored = is_mirror_image(new_form, old_form);
                [!(is_crossed && is_mirrored) && self.is_same_operation(new, old), is_mirrored]
            }
        };
        let mut all_refine = |pairs: &mut dyn Iterator<Item = (&Symbol, &Symbol)>| {
            Iterator::all(&mut &mut *pairs, |(&new, &old)| self.refines_within(new, old, depth, descent))
        };
        (orders[0] && all_refine(&mut new_parts.iter().zip(old_parts)))
            || (orders[1]
                && (is_crossed || !orders[0])
                && all_refine(&mut new_parts[..2].iter().rev().chain(&new_parts[2..]).zip(old_parts)))
    }

    /// Whether an address is another's, spelled with other steps whose flags hold.
    fn is_respelled(&mut self, new: Symbol, old: Symbol) -> bool {
        let Some(Respelling { premises, goals }) = Respelling::of(self.symbols, self.world, self.knowledge, [new, old])
        else {
            return false;
        };
        goals.into_iter().all(|goal| {
            let question = Question::Holds(goal);
            let mut plans = Plan::all(self.symbols, self.knowledge, self.world, &question, self.effort);
            plans.iter_mut().for_each(|plan| plan.assumptions.extend(&premises));
            self.ask_by(plans, question)
        })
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
                (Form::Opaque(new, choice), Form::Opaque(old, same)) => choice == same && old.allows(new),
                (Form::Elements | Form::Stored | Form::Loaded(_), _) => better.form == worse.form,
                _ => false,
            }
    }

    fn is_natural(&mut self, symbol: Symbol) -> bool {
        let largest = mask(self.symbols[symbol].expression.sort.width()) >> 1;
        self.holds(Bound { symbol, intervals: [(0, largest)].into(), allows_poison: true })
    }

    /// Whether some operations can make their nondeterministic choices such that `new` refines `old`.
    pub fn can_refine(&mut self, new: Symbol, old: Symbol, choosers: Choosers) -> bool {
        let question = Question::Refines(new, old);
        let mut plans = Plan::stepping(self.symbols, self.knowledge, &question, self.effort);
        for plan in &mut plans {
            plan.unfolding.choosers.clone_from(&choosers);
            plan.unfolding.mixes_samples = choosers.free.is_empty() && plan.effort == Effort::Thorough;
        }
        self.ask_by(plans, question)
    }

    fn ask(&mut self, question: Question) -> bool {
        self.ask_by(Plan::all(self.symbols, self.knowledge, self.world, &question, self.effort), question)
    }

    fn ask_by(&mut self, plans: Vec<Plan<'_>>, question: Question) -> bool {
        let first_reading =
            |plan: &Plan<'_>| if plan.unfolding.mixes_samples { Shuffles::Joint } else { Shuffles::Either };
        let is_shown = plans.iter().any(|plan| self.is_shown_by(plan, &question, first_reading(plan)));
        if !is_shown {
            self.unshown.get_or_insert(question);
        }
        is_shown
    }

    /// Whether a plan shows a query. If it does so with joint lanes of a shuffle, it must also with lanes apart.
    fn is_shown_by(&mut self, plan: &Plan<'_>, question: &Question, shuffles: Shuffles) -> bool {
        let terms = if plan.unfolding.narrows { Terms::rewriting() } else { Terms::default() };
        let mut unfolding = plan.unfolding.clone();
        unfolding.shuffles = shuffles;
        let mut sampler = Sampler::new(self.symbols, self.world, self.knowledge, unfolding, &terms);
        let formula = sampler.deny(question, &plan.assumptions);
        let needs_both = shuffles == Shuffles::Joint && sampler.has_shuffled;
        self.solver.is_impossible(formula, engine(plan.effort))
            && (!needs_both || self.is_shown_by(plan, question, Shuffles::Apart))
    }

    /// A counterexample to a query: values of the original that falsify it and satisfy what is known on the path.
    pub fn example(&mut self, question: &Question) -> Vec<(Value, Option<u128>)> {
        let assumptions: Vec<_> = self.knowledge.bounds.iter().rev().take(128).map(Rc::as_ref).collect();
        let terms = Terms::default();
        let mut sampler = Sampler::new(self.symbols, self.world, self.knowledge, Unfolding::default(), &terms);
        let formula = sampler.deny(question, &assumptions);
        let variables = sampler.variables();
        let wanted: Vec<_> = variables.iter().flat_map(|&(_, value, poison)| [value, poison.term()]).collect();
        // Prefer small numbers, so that a loop that they bound can be run to completion.
        let wide = variables.iter().map(|it| it.1).filter(|bits| bits.width() > SMALL_WIDTH);
        let is_small = terms.all(wide.map(|bits| bits.unsigned_less(&terms.constant(bits.width(), 1 << SMALL_WIDTH))));
        let mut formulas = [terms.all([formula, is_small]), formula].into_iter();
        let found = formulas.find_map(|it| self.solver.model(&terms, it, &wanted)).unwrap_or_default();
        let assigned = |(&(value, ..), found): (&(Value, _, _), &[Option<u128>])| match found {
            [_, Some(1)] => Some((value, None)),
            _ => Some((value, Some(found[0]?))),
        };
        variables.iter().zip(found.chunks(2)).filter_map(assigned).collect()
    }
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
