//! Turns a question about symbols into a formula that has no solution if the answer is yes.
//!
//! A goal must hold for *every* sample of the result's value, so each leaf that can be `undef` gets new variables each
//! time that it occurs there. The original's value need match in *some* sample, and an assumption holds of all, so for
//! those any samples will do: they reuse the result's, which is where they tell most.

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::Symbol;
use thimble_ir::Value;
use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::{bounds, within};
use thimble_word::{Bit, Opcode, Operand, Word, evaluate};

use crate::symbol::{Form, Identity, Intervals, Nullness, Sort, Symbols};

/// For how many samples of a leaf an assumption is stated.
const MAX_WORLDS: usize = 4;

/// That every sample of a symbol is in some intervals.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub symbol: Symbol,
    pub intervals: Intervals,
    /// Whether a sample may be poison instead.
    pub allows_poison: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Question {
    Holds(Bound),
    /// Whether the first symbol refines the second.
    Refines(Symbol, Symbol),
    /// Whether a symbol has one sample only, and that is not poison.
    IsSettled(Symbol),
    /// Whether the assumptions contradict each other.
    IsImpossible,
}

/// One sample.
#[derive(Clone, Copy)]
struct Sample<'t> {
    value: Term<'t>,
    poison: Truth<'t>,
    /// Which object a pointer belongs to. One bit is enough to tell two apart, and no goal compares more than two.
    origin: Truth<'t>,
}

#[derive(Clone, Copy)]
enum Choice {
    /// A sample that is independent of all others.
    Any,
    /// The one that the result took for the same occurrence.
    Matching,
    /// The result's sample of this number, for each symbol that has so many.
    World(usize),
}

pub(super) struct Sampler<'a, 't> {
    symbols: &'a Symbols,
    terms: &'t Terms,
    /// For a symbol, one that refines it, and whose samples may so stand for its own.
    refiners: FxHashMap<Symbol, Symbol>,
    samples: FxHashMap<Symbol, Vec<Sample<'t>>>,
    /// How often the original's value has named each symbol.
    matched: FxHashMap<Symbol, usize>,
    worlds: FxHashMap<(Symbol, usize), Sample<'t>>,
    formula: Truth<'t>,
}

impl<'a, 't> Sampler<'a, 't> {
    pub fn new(symbols: &'a Symbols, refiners: FxHashMap<Symbol, Symbol>, terms: &'t Terms) -> Self {
        let (samples, matched, worlds) = Default::default();
        Self { symbols, terms, refiners, samples, matched, worlds, formula: terms.truth(true) }
    }

    /// The formula that the answer is no, although the assumptions hold.
    pub fn deny(&mut self, question: &Question, assumptions: &[&Bound]) -> Truth<'t> {
        let holds = match *question {
            Question::Holds(ref bound) => is_bounded(self.top(bound.symbol, Choice::Any), bound),
            Question::Refines(new, old) => {
                let (new, sort) = (self.top(new, Choice::Any), self.symbols[old].expression.sort);
                let old = self.top(old, Choice::Matching);
                old.poison.or(&new.poison.not().and(&are_alike(new, old, sort)))
            }
            Question::IsSettled(symbol) => {
                let [first, second] = [(); 2].map(|()| self.top(symbol, Choice::Any));
                first.poison.not().and(&first.value.equals(&second.value))
            }
            Question::IsImpossible => self.terms.truth(false),
        };
        self.assert(holds.not());
        // Two worlds at least, in which `undef` is 0 and 1: a branch that tells them apart is undefined.
        let worlds = self.samples.values().map(Vec::len).max().unwrap_or(0).clamp(2, MAX_WORLDS);
        for bound in assumptions {
            for world in 0..worlds {
                let sample = self.sample(bound.symbol, Choice::World(world));
                self.assert(is_bounded(sample, bound));
            }
        }
        self.formula
    }

    /// The variables for the first sample of each value of the original that the formula names.
    pub fn variables(&self) -> Vec<(Value, Term<'t>, Truth<'t>)> {
        let variable = |(&symbol, samples): (&Symbol, &Vec<Sample<'t>>)| match self.symbols.form(symbol) {
            Form::Unknown(unknown) => match unknown.identity {
                Identity::Numbered(_, value) => Some((symbol, (value?, samples[0].value, samples[0].poison))),
                _ => None,
            },
            _ => None,
        };
        let mut variables: Vec<_> = self.samples.iter().filter_map(variable).collect();
        variables.sort_unstable_by_key(|&(symbol, _)| symbol);
        variables.into_iter().map(|(_, variable)| variable).collect()
    }

    fn assert(&mut self, truth: Truth<'t>) {
        self.formula = self.formula.and(&truth);
    }

    /// A sample of the symbol at the top of a goal, which is unfolded however large it is.
    fn top(&mut self, symbol: Symbol, choice: Choice) -> Sample<'t> {
        self.choose(symbol, choice, true)
    }

    fn sample(&mut self, symbol: Symbol, choice: Choice) -> Sample<'t> {
        self.choose(symbol, choice, !self.symbols[symbol].is_large())
    }

    fn choose(&mut self, symbol: Symbol, choice: Choice, unfolds: bool) -> Sample<'t> {
        let (entry, taken) = (&self.symbols[symbol], self.samples.get(&symbol).map_or(0, Vec::len));
        let is_leaf = !(unfolds && entry.expression.is_computed());
        match choice {
            _ if entry.is_steady && taken > 0 => self.samples[&symbol][0],
            Choice::Any => self.new_sample(symbol, choice, unfolds),
            Choice::Matching if taken > 0 => {
                if unfolds {
                    // The result counted the occurrences in here too.
                    entry.expression.telling_operands().iter().for_each(|&operand| _ = self.sample(operand, choice));
                }
                let count = self.matched.entry(symbol).or_default();
                *count += 1;
                self.samples[&symbol][(*count - 1).min(taken - 1)]
            }
            Choice::World(world) if taken > 0 => self.samples[&symbol][world.min(taken - 1)],
            Choice::Matching if !is_leaf && !self.refiners.contains_key(&symbol) => self.compute(symbol, choice),
            Choice::Matching => self.in_world(symbol, 0, unfolds),
            Choice::World(world) => self.in_world(symbol, world, unfolds),
        }
    }

    /// A sample of a symbol that the result has not sampled.
    fn in_world(&mut self, symbol: Symbol, world: usize, unfolds: bool) -> Sample<'t> {
        if let Some(&known) = self.worlds.get(&(symbol, world)) {
            return known;
        }
        let expression = &self.symbols[symbol].expression;
        // Taking the refiner out keeps two that refine each other from going round in a circle.
        let sample = if let Some(refiner) = self.refiners.remove(&symbol) {
            let better = self.sample(refiner, Choice::World(world));
            self.refiners.insert(symbol, refiner);
            let sample = Sample { poison: better.poison.or(&self.terms.unknown_truth()), ..better };
            self.constrain(symbol, sample);
            sample
        } else if expression.form == Form::Undef {
            self.constant(expression.sort, u128::from(world == 1), false)
        } else if unfolds && expression.is_computed() {
            self.compute(symbol, Choice::World(world))
        } else {
            self.new_sample(symbol, Choice::World(world), unfolds)
        };
        *self.worlds.entry((symbol, world)).or_insert(sample)
    }

    fn new_sample(&mut self, symbol: Symbol, choice: Choice, unfolds: bool) -> Sample<'t> {
        let expression = &self.symbols[symbol].expression;
        let sample = match expression.form {
            Form::Integer(pattern) => return self.constant(expression.sort, pattern, false),
            Form::Poison => return self.constant(expression.sort, 0, true),
            _ if unfolds && expression.is_computed() => self.compute(symbol, choice),
            Form::Frozen(_) if unfolds && self.symbols[expression.operands[0]].is_steady => {
                let (operand, arbitrary) = (self.sample(expression.operands[0], choice), self.arbitrary(symbol));
                Sample { poison: arbitrary.poison, ..select(operand.poison, arbitrary, operand) }
            }
            Form::Opaque { nullness, .. } if unfolds && nullness != Nullness::Unknown => {
                let (base, address) = (self.sample(expression.operands[0], choice), self.arbitrary(symbol));
                let is_null = address.value.is_zero();
                let is_wrong =
                    base.value.is_zero().xor(&is_null).or(&is_null.and(&self.terms.truth(nullness == Nullness::Never)));
                self.assert(address.poison.or(&base.poison.or(&is_wrong).not()));
                address
            }
            _ => self.arbitrary(symbol),
        };
        self.samples.entry(symbol).or_default().push(sample);
        sample
    }

    fn constant(&self, sort: Sort, pattern: u128, poison: bool) -> Sample<'t> {
        let terms = self.terms;
        Sample { value: terms.constant(sort.width(), pattern), poison: terms.truth(poison), origin: terms.truth(false) }
    }

    fn arbitrary(&mut self, symbol: Symbol) -> Sample<'t> {
        let (expression, terms) = (&self.symbols[symbol].expression, self.terms);
        let unknown_if = |condition: bool| if condition { terms.unknown_truth() } else { terms.truth(false) };
        let can_be_poison = match &expression.form {
            Form::Unknown(unknown) => unknown.can_be_poison,
            form => !matches!(form, Form::Undef | Form::Frozen(_)),
        };
        let (poison, origin) = (unknown_if(can_be_poison), unknown_if(expression.sort == Sort::Pointer));
        let sample = Sample { value: terms.variable(expression.sort.width()), poison, origin };
        self.constrain(symbol, sample);
        sample
    }

    /// Assumes what is known of every sample of an unknown value.
    fn constrain(&mut self, symbol: Symbol, sample: Sample<'t>) {
        if let Form::Unknown(unknown) = self.symbols.form(symbol) {
            self.assert(sample.poison.and(&self.terms.truth(!unknown.can_be_poison)).not());
            if !unknown.intervals.is_empty() {
                self.assert(sample.poison.or(&within(&sample.value, &unknown.intervals)));
            }
        }
    }

    fn compute(&mut self, symbol: Symbol, choice: Choice) -> Sample<'t> {
        let expression = &self.symbols[symbol].expression;
        let samples: Vec<_> = expression.operands.iter().map(|&operand| self.sample(operand, choice)).collect();
        let operands: Vec<_> = samples.iter().map(|&Sample { value, poison, .. }| Operand { value, poison }).collect();
        match expression.form {
            Form::Restricted(ref intervals) => {
                Sample { poison: samples[0].poison.or(&within(&samples[0].value, intervals).not()), ..samples[0] }
            }
            Form::Traps(opcode) => {
                let traps = evaluate(opcode.into(), &operands, operands[0].value.width()).undefined;
                select(traps, self.constant(expression.sort, 1, false), self.constant(expression.sort, 0, false))
            }
            Form::Operation(operator) => {
                let outcome = evaluate(operator, &operands, expression.sort.width());
                if operator.opcode.is_division() {
                    let [dividend, divisor] = [0, 1].map(|number| operands[number].value);
                    let is_constant = divisor.pattern().is_some();
                    let holds = bounds::of_division(operator.opcode, &dividend, &divisor, &outcome.value, is_constant);
                    self.assert(outcome.undefined.or(&holds));
                }
                let origin = match operator.opcode {
                    Opcode::Select => select(samples[0].value.is_zero(), samples[2], samples[1]).origin,
                    _ => self.terms.truth(false),
                };
                Sample { value: outcome.value, poison: outcome.poison, origin }
            }
            _ => unreachable!("no other form is computed"),
        }
    }
}

fn is_bounded<'t>(sample: Sample<'t>, bound: &Bound) -> Truth<'t> {
    let is_inside = within(&sample.value, &bound.intervals);
    if bound.allows_poison { sample.poison.or(&is_inside) } else { sample.poison.not().and(&is_inside) }
}

/// Equal addresses make two pointers alike only if they belong to one object, or are null.
fn are_alike<'t>(new: Sample<'t>, old: Sample<'t>, sort: Sort) -> Truth<'t> {
    let are_strangers = match sort {
        Sort::Pointer => new.origin.xor(&old.origin).and(&old.value.is_zero().not()),
        _ => old.value.truth(false),
    };
    new.value.equals(&old.value).and(&are_strangers.not())
}

fn select<'t>(condition: Truth<'t>, then: Sample<'t>, otherwise: Sample<'t>) -> Sample<'t> {
    let either = |then: Truth<'t>, otherwise: Truth<'t>| condition.and(&then).or(&condition.not().and(&otherwise));
    Sample {
        value: Word::select(&condition, &then.value, &otherwise.value),
        poison: either(then.poison, otherwise.poison),
        origin: either(then.origin, otherwise.origin),
    }
}
