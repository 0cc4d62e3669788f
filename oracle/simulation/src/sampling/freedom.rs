//! The nondeterministic choices that the original may make so that the result refines it: its samples of `undef`, and
//! its open choices.
//!
//! These variables are existentially quantified in a goal. Formulas are quantifier-free, so the goal becomes a
//! disjunction over a few candidate values. Any candidates are sound.
//!
//! The choices are picked after all other variables of the formula. So an operation's choices are free only if no other
//! variable stands for the same choices, or for something that depends on them.

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::Symbol;
use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::Sample;
use thimble_word::Word;

use super::Datum;
use super::lanes::each;

/// Once a formula has this many terms, no further choice is tried with both of its values.
const MAX_TERMS: usize = 30_000;
/// The maximum number of choices that are tried with both values.
const MAX_CHOICES: usize = 48;
/// After this many scalars, a sample of `undef` is fixed to its likely value.
const MAX_UNDEFS: usize = 32;
/// How many of [`Freedom::rivals`] are tried.
const MAX_RIVALS: usize = 3;

#[derive(Default)]
pub(super) struct Freedom<'t> {
    undefs: Vec<Undef<'t>>,
    /// The free choice variables, each with the operation that makes the choice.
    choices: Vec<(Symbol, Term<'t>)>,
    /// The operations that have been stepped, or that a variable may depend on.
    taken: FxHashSet<Symbol>,
    /// For each `select` with an `undef` arm, the value of its other arm.
    pub rivals: Vec<Term<'t>>,
}

/// One scalar of one sample of `undef`.
struct Undef<'t> {
    variable: Term<'t>,
    /// Its number among the scalars of the sample.
    lane: usize,
    /// The value that the result has picked for it.
    likely: Term<'t>,
}

impl<'t> Freedom<'t> {
    /// Creates a free sample of `undef`. `likely` is the first guess at its value.
    pub fn undef(&mut self, terms: &'t Terms, likely: &Datum<'t>) -> Datum<'t> {
        let first = self.undefs.len();
        if first >= MAX_UNDEFS {
            return likely.clone();
        }
        each(likely, |sample| {
            let variable = terms.variable(sample.bits.width());
            self.undefs.push(Undef { variable, lane: self.undefs.len() - first, likely: sample.bits });
            Sample { bits: variable, ..sample }
        })
    }

    pub fn count(&self) -> usize {
        self.undefs.len()
    }

    /// Makes the samples of `undef` from this one on no longer free. They must be assumed to have their likely values.
    pub fn pin_from(&mut self, first: usize) -> impl Iterator<Item = Truth<'t>> {
        self.undefs.drain(first..).map(|undef| undef.variable.equals(&undef.likely))
    }

    pub fn add_choices(&mut self, chooser: Symbol, choices: &[Term<'t>]) {
        if self.taken.insert(chooser) {
            self.choices.extend(choices.iter().map(|&choice| (chooser, choice)));
        } else {
            self.withdraw(chooser);
        }
    }

    /// Makes an operation's choices no longer free, so that the goal must hold for all of them.
    pub fn withdraw(&mut self, chooser: Symbol) {
        self.taken.insert(chooser);
        self.choices.retain(|&(own, _)| own != chooser);
    }

    /// A sample with zero for each choice.
    pub fn plainest(&self, sample: Sample<'t>) -> Sample<'t> {
        let zeros = self.zeros();
        Sample { bits: sample.bits.substituted(&zeros), poison: sample.poison.substituted(&zeros), ..sample }
    }

    fn zeros(&self) -> Vec<(Term<'t>, Term<'t>)> {
        self.choices.iter().map(|&(_, choice)| (choice, choice.zero())).collect()
    }

    /// A formula that implies that some values of the free variables satisfy all goals. The goals relate the scalars of
    /// a sample of the result to those of a sample of the original.
    pub fn allows(&self, terms: &'t Terms, goals: Vec<Truth<'t>>, samples: [&Datum<'t>; 2]) -> Truth<'t> {
        let goal = self.for_some_choices(terms, goals);
        if self.undefs.is_empty() {
            return goal;
        }
        let guesses: Vec<_> = self
            .undefs
            .iter()
            .map(|undef| self.guesses(undef, samples, &self.rivals[..self.rivals.len().min(MAX_RIVALS)]))
            .collect();
        // Either all take the same guess, or only the first of each lane does.
        let instance = |(number, is_for_all): (usize, bool)| {
            let value = |(index, undef): (usize, &Undef<'t>)| {
                let is_first = self.undefs[..index].iter().all(|earlier| earlier.lane != undef.lane);
                (undef.variable, if is_for_all || is_first { guesses[index][number] } else { undef.variable.zero() })
            };
            goal.substituted(&self.undefs.iter().enumerate().map(value).collect::<Vec<_>>())
        };
        terms.any((0..guesses[0].len()).flat_map(|number| [(number, true), (number, false)]).map(instance))
    }

    /// Tries both values of each choice, the latest first. Goals that share a choice must use the same value for it.
    fn for_some_choices(&self, terms: &'t Terms, mut goals: Vec<Truth<'t>>) -> Truth<'t> {
        if self.choices.is_empty() {
            return terms.all(goals);
        }
        for &(_, choice) in self.choices.iter().rev().take(MAX_CHOICES).take_while(|_| terms.size() < MAX_TERMS) {
            let sharing = terms.all(goals.extract_if(.., |goal| goal.term().variables().contains(&choice)));
            goals.push(terms.any([choice.zero(), choice.one()].map(|value| sharing.substituted(&[(choice, value)]))));
        }
        terms.all(goals).substituted(&self.zeros())
    }

    /// Candidates for an `undef`: what optimizers usually pick, and what makes a sum or an `xor` equal the result.
    fn guesses(
        &self,
        &Undef { lane, likely, .. }: &Undef<'t>,
        samples: [&Datum<'t>; 2],
        others: &[Term<'t>],
    ) -> Vec<Term<'t>> {
        let zeros: Vec<_> =
            self.undefs.iter().map(|it| (it.variable, it.variable.zero())).chain(self.zeros()).collect();
        let [new, old] = samples.map(|sample| {
            let scalars = sample.scalars();
            scalars[lane % scalars.len()].bits.substituted(&zeros).resize(likely.width())
        });
        let (ones, least) = (likely.all_ones(), likely.signed_min());
        let usual =
            [likely, likely.zero(), likely.one(), ones, least, new, new.sub(&old), old.sub(&new), new.xor(&old)];
        usual.into_iter().chain(others.iter().map(|other| other.resize(likely.width()))).collect()
    }
}
