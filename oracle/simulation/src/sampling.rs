//! Turns a query about symbols into a formula that is unsatisfiable only if the answer is yes.
//!
//! A goal must hold for *every* sample of the result's value, so each leaf that can be `undef` gets fresh variables at
//! each occurrence there. The original's value only has to match in *some* sample, and an assumption holds for all
//! samples, so for those any samples are sound. They reuse the result's samples, which are the most useful ones.
//!
//! An unknown scalar that has a poison sample counts as poison. The original may pick that sample at every use, and
//! every other value refines it.

mod freedom;
mod lanes;
mod mixtures;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::Symbol;
use thimble_ir::{Inst, Value};
use thimble_semantics::{Cast, Domain, Site};
use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::{Origin, Sample, Symbolic, bounds, within};
use thimble_word::{Bit, Flags, Opcode, Operator, Overflow, Word, mask};

use self::freedom::Freedom;
use self::lanes::{each, merged, scalar};
use self::mixtures::Mixtures;
use crate::address::strides;
use crate::knowledge::Knowledge;
use crate::symbol::{Expression, Form, Identity, Intervals, Sort, Source, Symbols};
use crate::unfolding::Unfolding;
use crate::world::World;

/// For how many samples of a leaf, or values of `undef`, an assumption is stated.
const MAX_DRAWS: usize = 4;
/// After this many operations, the remaining ones are left unconstrained. This bounds the size of every formula.
const MAX_OPERATIONS: usize = 2_000;

/// What one use of a value of any sort sees.
pub(crate) type Datum<'t> = thimble_semantics::Value<Sample<'t>>;

/// That every sample of a symbol is in some intervals.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub symbol: Symbol,
    pub intervals: Intervals,
    /// Whether a sample may be poison instead.
    pub allows_poison: bool,
}

impl Bound {
    pub fn exactly(symbol: Symbol, pattern: u128) -> Self {
        Self { symbol, intervals: [(pattern, pattern)].into(), allows_poison: false }
    }

    pub fn not_poison(symbol: Symbol) -> Self {
        Self { symbol, intervals: [(0, u128::MAX)].into(), allows_poison: false }
    }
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

#[derive(Clone, Copy)]
enum Pick {
    /// A sample that is independent of all others.
    Any,
    /// The one that the result took for the same occurrence.
    Matching,
    /// The result's sample with this index, or its last one if it has fewer.
    Draw(usize),
    /// Any of the result's samples, which is left to [`Mixtures`].
    Mixed,
}

/// How many free samples there are at some time, of `undef` and of other leaves.
struct Mark {
    undefs: usize,
    mixtures: usize,
}

pub(super) struct Sampler<'a, 't> {
    symbols: &'a Symbols,
    world: &'a World<'a>,
    terms: &'t Terms,
    knowledge: &'a Knowledge,
    unfolding: Unfolding,
    operations: usize,
    samples: FxHashMap<Symbol, Vec<Datum<'t>>>,
    /// How many occurrences of each symbol in the original's value have been sampled so far.
    matched: FxHashMap<Symbol, usize>,
    draws: FxHashMap<(Symbol, usize), Datum<'t>>,
    freedom: Freedom<'t>,
    mixtures: Mixtures<'t>,
    /// Whether a `shufflevector` of something with several samples has been worked out.
    pub has_shuffled: bool,
    formula: Truth<'t>,
}

impl<'a, 't> Sampler<'a, 't> {
    pub fn new(
        symbols: &'a Symbols,
        world: &'a World<'a>,
        knowledge: &'a Knowledge,
        unfolding: Unfolding,
        terms: &'t Terms,
    ) -> Self {
        let (samples, matched, draws, operations, freedom) = Default::default();
        Self {
            symbols,
            world,
            terms,
            knowledge,
            unfolding,
            operations,
            samples,
            matched,
            draws,
            freedom,
            mixtures: Mixtures::default(),
            has_shuffled: false,
            formula: terms.truth(true),
        }
    }

    /// A formula that says that the assumptions hold and the answer is no.
    pub fn deny(&mut self, question: &Question, assumptions: &[&Bound]) -> Truth<'t> {
        let holds = match *question {
            Question::Holds(ref bound) => is_bounded(&self.top(bound.symbol, Pick::Any), bound),
            Question::Refines(new, old) => self.refinement(new, old),
            Question::IsSettled(symbol) => {
                let [first, second] = [(); 2].map(|()| self.top(symbol, Pick::Any));
                self.terms
                    .all(pairs(&first, &second).map(|(one, other)| one.poison.not().and(&one.bits.equals(&other.bits))))
            }
            Question::IsImpossible => self.terms.truth(false),
        };
        self.assert(holds.not());
        // Use at least two draws, so that an assumption also says something about different samples.
        let draws = self.draws_of_result().max(2);
        for bound in assumptions {
            let tests_undef = self.is_computed_from_undef(bound.symbol);
            for draw in 0..draws {
                let sample = self.sample(bound.symbol, Pick::Draw(draw));
                self.assert(is_bounded(&sample, bound));
            }
            // A branch that tells two values of `undef` apart is undefined. Its condition counts as having one sample,
            // which `sample` would return for each draw.
            for draw in (0..MAX_DRAWS).filter(|_| tests_undef) {
                let sample = self.compute(bound.symbol, Pick::Draw(draw));
                self.assert(is_bounded(&sample, bound));
            }
            if self.mixes(bound.symbol) {
                let sample = self.compute(bound.symbol, Pick::Mixed);
                let fails = self.mixtures.for_some(self.terms, vec![is_bounded(&sample, bound).not()]);
                self.assert(fails.not());
            }
        }
        for (pointer, bytes) in std::mem::take(&mut self.unfolding.extents) {
            let sample = scalar(&self.sample(pointer, Pick::Draw(0)));
            let has_bytes = self.has_bytes(&sample, bytes);
            self.assert(sample.poison.not().and(&has_bytes));
        }
        self.formula
    }

    /// That some sample of `old` allows any sample of `new`. The original's occurrences of a leaf take the result's
    /// samples in turn, or all take the same one, or each takes any.
    fn refinement(&mut self, new: Symbol, old: Symbol) -> Truth<'t> {
        let (new, sort) = (self.top(new, Pick::Any), self.symbols[old].expression.sort);
        let goals = |sampler: &Self, old: &Datum<'t>| -> Vec<_> {
            let refines = |(new, old): (&Sample<'t>, &Sample<'t>)| {
                old.poison.or(&new.poison.not().and(&sampler.are_alike(new, old, sort)))
            };
            pairs(&new, old).map(refines).collect()
        };
        let (draws, matching) = (self.draws_of_result(), self.top(old, Pick::Matching));
        let mut holds = self.freedom.allows(self.terms, goals(self, &matching), [&new, &matching]);
        if self.unfolding.mixes_samples && draws > 1 {
            for draw in 0..draws {
                let uniform = self.top(old, Pick::Draw(draw));
                holds = holds.or(&self.terms.all(goals(self, &uniform)));
            }
            let mixed = self.top(old, Pick::Mixed);
            let goals = goals(self, &mixed);
            holds = holds.or(&self.mixtures.for_some(self.terms, goals));
        }
        holds
    }

    /// Whether an assumption about a symbol is also stated for mixed samples of its leaves.
    fn mixes(&self, symbol: Symbol) -> bool {
        let has_several = |leaf: &Symbol| self.samples.get(leaf).is_some_and(|it| it.len() > 1);
        self.unfolding.mixes_samples
            && self.is_computed(symbol)
            && self.unfolding.unfolds(self.symbols, symbol)
            && self.symbols[symbol].leaves.iter().any(has_several)
    }

    fn is_computed_from_undef(&self, symbol: Symbol) -> bool {
        self.is_computed(symbol)
            && self.operations < MAX_OPERATIONS
            && self.unfolding.unfolds(self.symbols, symbol)
            && self.symbols[symbol].leaves.iter().any(|&leaf| *self.symbols.form(leaf) == Form::Undef)
    }

    /// How many samples of one leaf have been taken, up to [`MAX_DRAWS`].
    fn draws_of_result(&self) -> usize {
        self.samples.values().map(Vec::len).max().unwrap_or(0).min(MAX_DRAWS)
    }

    /// The variables for the first sample of each value of the original that the formula names.
    pub fn variables(&self) -> Vec<(Value, Term<'t>, Truth<'t>)> {
        let variable = |(&symbol, samples): (&Symbol, &Vec<Datum<'t>>)| match self.symbols.form(symbol) {
            Form::Unknown(unknown) => match unknown.identity {
                Identity::Numbered(_, Source::Value(value)) => {
                    let Datum::Scalar(sample) = samples[0] else { return None };
                    Some((symbol, (value, sample.bits, sample.poison)))
                }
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
    fn top(&mut self, symbol: Symbol, pick: Pick) -> Datum<'t> {
        self.choose(symbol, pick, true)
    }

    fn sample(&mut self, symbol: Symbol, pick: Pick) -> Datum<'t> {
        self.choose(symbol, pick, self.unfolding.unfolds(self.symbols, symbol) && self.operations < MAX_OPERATIONS)
    }

    fn choose(&mut self, symbol: Symbol, pick: Pick, unfolds: bool) -> Datum<'t> {
        let (entry, taken) = (&self.symbols[symbol], self.samples.get(&symbol).map_or(0, Vec::len));
        let is_leaf = !(unfolds && self.is_computed(symbol));
        let is_steady = entry.is_steady || self.knowledge.has_settled(symbol);
        let has_refiner = self.unfolding.refiners.contains_key(&symbol);
        let sample = match pick {
            _ if is_steady && taken > 0 => self.samples[&symbol][0].clone(),
            Pick::Any => self.new_sample(symbol, pick, unfolds),
            Pick::Mixed => return self.mixed(symbol, unfolds),
            _ if is_steady && !has_refiner => self.new_sample(symbol, pick, unfolds),
            Pick::Matching if taken > 0 => {
                let parts = if entry.is_stepped && !is_leaf {
                    entry.expression.arguments()
                } else {
                    entry.expression.telling_operands()
                };
                if unfolds {
                    // The result's samples include the occurrences inside this symbol, so count those too.
                    parts.iter().for_each(|&operand| _ = self.sample(operand, pick));
                }
                let count = self.matched.entry(symbol).or_default();
                *count += 1;
                self.samples[&symbol][(*count - 1).min(taken - 1)].clone()
            }
            Pick::Draw(draw) if taken > 0 => self.samples[&symbol][draw.min(taken - 1)].clone(),
            Pick::Matching if !is_leaf && !has_refiner => self.compute(symbol, pick),
            Pick::Matching => self.in_draw(symbol, 0, unfolds),
            Pick::Draw(draw) => self.in_draw(symbol, draw, unfolds),
        };
        match (pick, &entry.expression.form) {
            (Pick::Matching, Form::Undef) => self.freedom.undef(self.terms, &sample),
            _ => sample,
        }
    }

    /// A sample in which each occurrence of a leaf may be any of the samples that the result has taken of it.
    fn mixed(&mut self, symbol: Symbol, unfolds: bool) -> Datum<'t> {
        let is_steady = self.symbols[symbol].is_steady || self.knowledge.has_settled(symbol);
        let taken = self.samples.get(&symbol).map_or(&[][..], Vec::as_slice);
        // Working out an operation again would lose the choices that it shares with the result.
        let shares_choice = !taken.is_empty() && matches!(self.symbols.form(symbol), Form::Opaque(_, Some(_)));
        let has_parts = unfolds && self.is_computed(symbol) && !self.unfolding.refiners.contains_key(&symbol);
        match taken {
            _ if has_parts && !is_steady && !shares_choice => self.compute(symbol, Pick::Mixed),
            [_, _, ..] if !is_steady => self.mixtures.any_of(self.terms, taken),
            _ => self.choose(symbol, Pick::Draw(0), unfolds),
        }
    }

    /// Notes that a fresh variable abstracts a function of these symbols, so the choices in them are no longer free.
    fn hide(&mut self, symbols: &[Symbol]) {
        if !self.unfolding.choosers.free.is_empty() {
            let parts = self.symbols.parts(symbols);
            self.unfolding.choosers.free.intersection(&parts).for_each(|&chooser| self.freedom.withdraw(chooser));
        }
    }

    fn mark(&self) -> Mark {
        Mark { undefs: self.freedom.count(), mixtures: self.mixtures.count() }
    }

    /// Gives the samples since a mark one value each, because a fresh variable abstracts a function of them.
    fn pin_since(&mut self, Mark { undefs, mixtures }: Mark) {
        let pins: Vec<_> = self.freedom.pin_from(undefs).chain(self.mixtures.pin_from(mixtures)).collect();
        self.assert(self.terms.all(pins));
    }

    fn is_computed(&self, symbol: Symbol) -> bool {
        self.symbols[symbol].expression.is_computed() || self.unfolding.steps && self.symbols[symbol].is_stepped
    }

    /// A sample of a symbol that the result has not sampled.
    fn in_draw(&mut self, symbol: Symbol, draw: usize, unfolds: bool) -> Datum<'t> {
        if let Some(known) = self.draws.get(&(symbol, draw)) {
            return known.clone();
        }
        let expression = &self.symbols[symbol].expression;
        // Remove the refiner meanwhile, so that two symbols that refine each other do not recurse forever.
        let sample = if let Some(refiner) = self.unfolding.refiners.remove(&symbol) {
            let better = self.sample(refiner, Pick::Draw(draw));
            self.unfolding.refiners.insert(symbol, refiner);
            let sample = each(&better, |it| it.poisoned_if(&self.terms.unknown_truth()));
            self.constrain(symbol, &sample);
            sample
        } else if expression.form == Form::Undef {
            // Any values are sound. With 0, 1 and the signed extremes, most comparisons go both ways.
            self.filled(expression.sort, &|width| {
                let patterns: [u128; MAX_DRAWS] = [0, 1, mask(width) >> 1, 1 << (width - 1)];
                Sample::number(self.terms.constant(width, patterns[draw]))
            })
        } else if unfolds && self.is_computed(symbol) {
            self.compute(symbol, Pick::Draw(draw))
        } else {
            self.new_sample(symbol, Pick::Draw(draw), unfolds)
        };
        self.draws.entry((symbol, draw)).or_insert(sample).clone()
    }

    fn new_sample(&mut self, symbol: Symbol, pick: Pick, unfolds: bool) -> Datum<'t> {
        let expression = &self.symbols[symbol].expression;
        let sample = match expression.form {
            Form::Integer(pattern) => return self.constant(expression.sort, pattern, false),
            Form::Poison => return self.constant(expression.sort, 0, true),
            _ if unfolds && self.is_computed(symbol) => self.compute(symbol, pick),
            Form::Frozen(_) if unfolds && self.symbols[expression.operands[0]].is_steady => {
                let (operand, arbitrary) = (self.sample(expression.operands[0], pick), self.arbitrary(symbol));
                merged(&arbitrary, &operand, |any, it| Sample {
                    poison: any.poison,
                    ..Sample::select(&it.poison, &any, &it)
                })
            }
            _ if unfolds && self.is_worked_out(expression) => {
                self.address(symbol, pick).map_or_else(|| self.arbitrary(symbol), Datum::Scalar)
            }
            _ => self.arbitrary(symbol),
        };
        if self.knowledge.is_never_poison(symbol) {
            sample.scalars().into_iter().for_each(|it| self.assert(it.poison.not()));
        }
        self.samples.entry(symbol).or_default().push(sample.clone());
        sample
    }

    fn is_worked_out(&self, expression: &Expression) -> bool {
        expression.form.is_in_bounds() || self.unfolding.computes_addresses && expression.form.is_about_address()
    }

    /// A sample of an address. Unless addresses are computed exactly, only its base and constant indices are modelled.
    fn address(&mut self, symbol: Symbol, pick: Pick) -> Option<Sample<'t>> {
        let expression = &self.symbols[symbol].expression;
        let ((inst, result, types), is_exact) = (expression.form.instruction()?, self.unfolding.computes_addresses);
        types.iter().try_for_each(|ty| ty.width().map(drop))?;
        self.operations += 1;
        self.hide(&[symbol]);
        let mut operands = vec![scalar(&self.sample(expression.operands[0], pick))];
        if *inst == Inst::Cast(Cast::IntegerToPointer) {
            // Its provenance is left unconstrained.
            let (bits, poison) = (operands[0].bits.resize(Sort::Pointer.width()), operands[0].poison);
            return Some(Sample { bits, poison, ..scalar(&self.arbitrary(symbol)) });
        }
        for (&index, ty) in expression.operands.iter().zip(types).skip(1) {
            operands.push(match is_exact || self.symbols.pattern(index).is_some() {
                true => scalar(&self.sample(index, pick)),
                // The step then leaves it open whether the result is poison, which covers a poison index.
                false => Sample::number(self.terms.variable(ty.width()?)),
            });
        }
        let site = Site { types: self.world.types, environment: self.world.environment, result, operands: types };
        let mut domain = Symbolic::new(self.terms);
        domain.computes_addresses = is_exact;
        let mut sample = domain.run(&site, inst, &operands).ok()?;
        // The LangRef applies `inbounds` to an index over a type of no size. LLVM and `step` do not, so allow both.
        if expression.form.is_in_bounds() && strides(self.symbols, self.world, symbol).is_none_or(|it| it.contains(&0))
        {
            sample = sample.poisoned_if(&self.terms.unknown_truth());
        }
        if expression.sort != Sort::Pointer {
            // Whatever its width, the integer is based on the pointer wherever that can matter.
            let is_based = self.world.integers_have_origins && matches!(inst, Inst::Cast(Cast::PointerToInteger));
            sample.provenance = if is_based { operands[0].provenance.or(Origin::default()) } else { Origin::default() };
        }
        Some(sample)
    }

    fn has_bytes(&self, pointer: &Sample<'t>, bytes: u64) -> Truth<'t> {
        let is_plain = self.world.pointers_are_addresses && !self.world.environment.null_is_valid;
        Symbolic::new(self.terms).has_bytes(pointer, bytes, false, !is_plain)
    }

    fn constant(&self, sort: Sort, pattern: u128, poison: bool) -> Datum<'t> {
        self.filled(sort, &|width| {
            Sample::number(self.terms.constant(width, pattern)).poisoned_if(&self.terms.truth(poison))
        })
    }

    fn arbitrary(&mut self, symbol: Symbol) -> Datum<'t> {
        self.hide(&[symbol]);
        let (expression, terms) = (&self.symbols[symbol].expression, self.terms);
        let can_be_poison = match &expression.form {
            Form::Unknown(unknown) => unknown.can_be_poison,
            form => !matches!(form, Form::Undef | Form::Frozen(_)),
        };
        let has_bounds = expression.sort == Sort::Pointer && self.unfolding.computes_addresses;
        let provenance = Origin {
            is_singled_out: self.symbols[symbol].has_origin.then(|| terms.unknown_truth()),
            bounds: has_bounds.then(|| [(); 2].map(|()| terms.variable(Sort::Pointer.width()))),
        };
        let sample = self.filled(expression.sort, &|width| Sample {
            poison: if can_be_poison { terms.unknown_truth() } else { terms.truth(false) },
            provenance,
            bits: terms.variable(width),
        });
        let sample = match (&expression.form, self.samples.get(&symbol).map(|it| &it[0]), sample) {
            (Form::Unknown(_), Some(Datum::Scalar(first)), Datum::Scalar(sample)) if expression.sort != Sort::Other => {
                Sample { poison: first.poison, ..sample }.into()
            }
            (.., sample) => sample,
        };
        self.constrain(symbol, &sample);
        sample
    }

    /// Assumes what is known of every sample of a symbol that is not unfolded.
    fn constrain(&mut self, symbol: Symbol, datum: &Datum<'t>) {
        if let Some(intervals) = self.knowledge.ranges.get(&symbol) {
            self.assert(is_bounded(datum, &Bound { symbol, intervals: intervals.clone(), allows_poison: true }));
        }
        let Form::Unknown(unknown) = self.symbols.form(symbol) else { return };
        for sample in datum.scalars() {
            self.assert(sample.poison.and(&self.terms.truth(!unknown.can_be_poison)).not());
            if !unknown.intervals.is_empty() {
                self.assert(sample.poison.or(&within(&sample.bits, &unknown.intervals)));
            }
            if unknown.bytes > 0 && sample.provenance.bounds.is_some() {
                let is_excused =
                    sample.poison.or(&sample.bits.is_zero().and(&self.terms.truth(unknown.may_lack_bytes)));
                self.assert(is_excused.or(&self.has_bytes(sample, unknown.bytes)));
            }
        }
    }

    fn compute(&mut self, symbol: Symbol, pick: Pick) -> Datum<'t> {
        let entry = &self.symbols[symbol];
        self.operations += 1;
        match entry.expression.form {
            _ if entry.is_stepped => self.step(symbol, pick).unwrap_or_else(|| self.arbitrary(symbol)),
            Form::Promised(ref promises) => {
                let mark = self.mark();
                let contents = self.sample(entry.expression.operands[0], pick);
                let exact = self.constrained(entry.expression.sort, promises, contents.clone());
                exact.unwrap_or_else(|| {
                    self.hide(&[symbol]);
                    self.pin_since(mark);
                    each(&contents, |it| it.poisoned_if(&self.terms.unknown_truth()))
                })
            }
            Form::Traps(opcode) => self.traps(opcode, &entry.expression.operands, pick).into(),
            Form::Operation(_) if matches!(entry.expression.sort, Sort::Lanes(_)) => {
                let [condition, then, otherwise] = [0, 1, 2].map(|it| self.sample(entry.expression.operands[it], pick));
                let (condition, select) = (scalar(&condition), Operator::from(Opcode::Select));
                merged(&then, &otherwise, |then, otherwise| {
                    Symbolic::new(self.terms).operate(
                        self.world.types,
                        select,
                        &[condition, then, otherwise],
                        then.bits.width(),
                    )
                })
            }
            _ => self.compute_scalar(symbol, pick).into(),
        }
    }

    /// Whether a division is undefined in any lane.
    fn traps(&mut self, opcode: Opcode, operands: &[Symbol], pick: Pick) -> Sample<'t> {
        let [dividend, divisor] = [0, 1].map(|number| self.sample(operands[number], pick));
        let mut domain = Symbolic::new(self.terms);
        for (&dividend, &divisor) in pairs(&dividend, &divisor) {
            domain.operate(self.world.types, opcode.into(), &[dividend, divisor], dividend.bits.width());
        }
        Sample::number(Word::select(&domain.undefined, &self.terms.constant(1, 1), &self.terms.constant(1, 0)))
    }

    fn compute_scalar(&mut self, symbol: Symbol, pick: Pick) -> Sample<'t> {
        let (entry, mut domain) = (&self.symbols[symbol], Symbolic::new(self.terms));
        let expression = &entry.expression;
        let samples: Vec<_> = expression.operands.iter().map(|&operand| scalar(&self.sample(operand, pick))).collect();
        let [yes, no] = [1, 0].map(|pattern| Sample::number(self.terms.constant(1, pattern)));
        match expression.form {
            Form::Restricted(ref intervals) => samples[0].poisoned_if(&within(&samples[0].bits, intervals).not()),
            Form::HasBytes(bytes) => {
                Sample::select(&self.has_bytes(&samples[0], bytes), &yes, &no).poisoned_if(&samples[0].poison)
            }
            Form::Operation(operator) => {
                let arms = (1..3).filter(|_| operator.opcode == Opcode::Select);
                let rivals = arms.filter(|&arm| *self.symbols.form(expression.operands[3 - arm]) == Form::Undef);
                self.freedom.rivals.extend(rivals.map(|arm| samples[arm].bits));
                let mut result = domain.operate(self.world.types, operator, &samples, expression.sort.width());
                match self.as_polynomial(operator, &samples) {
                    Some(bits) => {
                        result.bits = bits;
                        if operator.opcode.is_division() {
                            let [dividend, divisor] = [samples[0].bits, samples[1].bits];
                            let is_bounded = bounds::of_division(operator.opcode, &dividend, &divisor, &bits, false);
                            self.assert(domain.undefined.or(&is_bounded));
                        }
                    }
                    None => self.assert(domain.lemmas),
                }
                if self.unfolding.narrows && is_checked_product(operator) {
                    self.assert(of_overflows(samples[0].bits, samples[1].bits));
                }
                // An integer is based on every pointer that went into computing it.
                if entry.has_origin && operator.opcode != Opcode::Select {
                    result.provenance = samples.iter().fold(Origin::default(), |all, it| all.or(it.provenance));
                }
                result
            }
            _ => unreachable!("no other form is computed"),
        }
    }

    /// An operator rewritten so that the ring laws apply to it. The two agree wherever the operator is defined and
    /// not poison.
    fn as_polynomial(&self, operator: Operator, samples: &[Sample<'t>]) -> Option<Term<'t>> {
        let [Sample { bits: left, .. }, Sample { bits: right, .. }] = samples else { return None };
        match operator.opcode {
            Opcode::Or if operator.flags.contains(Flags::DISJOINT) && self.unfolding.has_sums => Some(left.add(right)),
            // Only a constant is known to differ from the least number, which is its own negation.
            Opcode::SDiv if right.pattern().is_some_and(|it| it > 1 << (right.width() - 1)) => {
                Some(left.sdiv(&right.neg()).neg())
            }
            Opcode::URem if self.unfolding.has_quotients => Some(left.sub(&left.udiv(right).mul(right))),
            Opcode::SRem if self.unfolding.has_quotients => Some(left.sub(&left.sdiv(right).mul(right))),
            _ => None,
        }
    }

    /// Equal bits make two values alike only if they are based on the same object.
    fn are_alike(&self, new: &Sample<'t>, old: &Sample<'t>, sort: Sort) -> Truth<'t> {
        let [new_origin, old_origin] =
            [new, old].map(|it| it.provenance.is_singled_out.unwrap_or(self.terms.truth(false)));
        let is_null = old.bits.is_zero().and(&self.terms.truth(sort == Sort::Pointer && self.world.null_is_unique));
        new.bits.equals(&old.bits).and(&new_origin.xor(&old_origin).not().or(&is_null.and(&new_origin.not())))
    }
}

fn is_checked_product(Operator { opcode, flags }: Operator) -> bool {
    opcode == Opcode::Mul && !flags.is_empty() || matches!(opcode, Opcode::Overflows(Overflow::UMul | Overflow::SMul))
}

/// Lemmas that tell whether a product overflows without the division by which that is defined.
fn of_overflows<'t>(left: Term<'t>, right: Term<'t>) -> Truth<'t> {
    let unsigned = left.unsigned_mul_overflows(&right).xor(&left.product_overflows(right));
    let signed = left.signed_mul_overflows(&right).xor(&left.signed_product_overflows(right));
    unsigned.or(&signed).not().and(&bounds::of_small_factors(&left, &right))
}

fn is_bounded<'t>(datum: &Datum<'t>, bound: &Bound) -> Truth<'t> {
    let is_bounded = |sample: &Sample<'t>| {
        let is_inside = within(&sample.bits, &bound.intervals);
        if bound.allows_poison { sample.poison.or(&is_inside) } else { sample.poison.not().and(&is_inside) }
    };
    datum.scalars().into_iter().map(is_bounded).reduce(|all, next| all.and(&next)).expect("no sort is empty")
}

/// The scalars of two samples of one sort, side by side.
fn pairs<'d, 't>(one: &'d Datum<'t>, other: &'d Datum<'t>) -> impl Iterator<Item = (&'d Sample<'t>, &'d Sample<'t>)> {
    assert_eq!(one.scalars().len(), other.scalars().len(), "both have one sort");
    one.scalars().into_iter().zip(other.scalars())
}
