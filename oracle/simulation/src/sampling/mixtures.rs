//! Occurrences of a leaf that may each be any of the samples that the result has taken of it.
//!
//! Such an occurrence gets variables of its own, and a formula about it is then instantiated with one sample after
//! another. Every instance is about real samples, so leaving some out only loses proofs.

use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::Sample;
use thimble_word::Word;

use super::lanes::each;
use super::{Datum, pairs};

/// Once a formula has this many terms, each further occurrence takes its likeliest sample.
const MAX_TERMS: usize = 20_000;
/// While this many occurrences are pending, each further one is its first sample.
const MAX_OCCURRENCES: usize = 512;
/// How many samples are tried for one occurrence.
const MAX_CANDIDATES: usize = 4;

#[derive(Default)]
pub(super) struct Mixtures<'t>(Vec<Occurrence<'t>>);

struct Occurrence<'t> {
    /// A variable for the bits of each scalar, and one for its poison if the samples differ in that.
    variables: Vec<Term<'t>>,
    /// For each sample, the terms that those stand for.
    candidates: Vec<Vec<Term<'t>>>,
}

impl<'t> Mixtures<'t> {
    /// Stands for the first sample, or for any other if neither has provenance.
    pub fn any_of(&mut self, terms: &'t Terms, samples: &[Datum<'t>]) -> Datum<'t> {
        if self.count() >= MAX_OCCURRENCES {
            return samples[0].clone();
        }
        let is_plain = |it: &Sample<'t>| it.provenance.is_singled_out.is_none() && it.provenance.bounds.is_none();
        let are_plain = |other: &&Datum<'t>| pairs(&samples[0], other).all(|it| is_plain(it.0) && is_plain(it.1));
        let candidates: Vec<_> = samples.iter().filter(are_plain).collect();
        if candidates.len() < 2 {
            return samples[0].clone();
        }
        let shares_poison = candidates.iter().all(|it| pairs(&samples[0], it).all(|it| it.0.poison == it.1.poison));
        let mixed = each(&samples[0], |sample| {
            let poison = if shares_poison { sample.poison } else { terms.unknown_truth() };
            Sample { bits: terms.variable(sample.bits.width()), poison, ..sample }
        });
        let varying = |datum: &Datum<'t>| {
            let poisons = datum.scalars().into_iter().filter(|_| !shares_poison).map(|it| it.poison.term());
            datum.scalars().into_iter().map(|it| it.bits).chain(poisons).collect()
        };
        self.0
            .push(Occurrence { variables: varying(&mixed), candidates: candidates.into_iter().map(varying).collect() });
        mixed
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Makes the occurrences from this one on no longer free. They must be assumed to be their first samples.
    pub fn pin_from(&mut self, first: usize) -> impl Iterator<Item = Truth<'t>> {
        self.0.drain(first..).flat_map(|it| it.instance(0)).map(|(variable, term)| variable.is_same_as(term))
    }

    /// A formula that implies that some samples satisfy all goals. Goals that share an occurrence share its sample.
    pub fn for_some(&mut self, terms: &'t Terms, mut goals: Vec<Truth<'t>>) -> Truth<'t> {
        let is_named = terms.all(goals.iter().copied()).term().part_test();
        let mut occurrences = self.0.drain(..).filter(|it| it.variables.iter().any(&is_named));
        while terms.size() < MAX_TERMS
            && let Some(occurrence) = occurrences.next()
        {
            let sharing =
                terms.all(goals.extract_if(.., |goal| occurrence.variables.iter().any(goal.term().part_test())));
            let instances = occurrence.likely_instances(&sharing.term().part_test());
            goals.push(terms.any(instances.iter().map(|instance| sharing.substituted(instance))));
        }
        // Each substitution copies the formula, so the rest share one.
        let goal = terms.all(goals);
        let is_met = goal.term().part_test();
        goal.substituted(&occurrences.flat_map(|it| it.likely_instances(&is_met).swap_remove(0)).collect::<Vec<_>>())
    }
}

impl<'t> Occurrence<'t> {
    /// The first few samples that a formula names already, or the first few of all if it names none.
    fn likely_instances(&self, is_met: &impl Fn(&Term<'t>) -> bool) -> Vec<Vec<(Term<'t>, Term<'t>)>> {
        let (met, others): (Vec<_>, Vec<_>) =
            (0..self.candidates.len()).partition(|&it| self.candidates[it].iter().any(is_met));
        let likely = if met.is_empty() { others } else { met };
        likely.into_iter().take(MAX_CANDIDATES).map(|it| self.instance(it)).collect()
    }

    fn instance(&self, number: usize) -> Vec<(Term<'t>, Term<'t>)> {
        self.variables.iter().copied().zip(self.candidates[number].iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_with_very_many_occurrences_stays_small() {
        let (terms, mut mixtures) = (Terms::default(), Mixtures::default());
        let samples = [(); 2].map(|()| Datum::from(Sample::number(terms.variable(8))));
        let occurrences = (0..2_000).map(|_| mixtures.any_of(&terms, &samples).scalars()[0].bits);
        let product = occurrences.reduce(|product, factor| product.mul(&factor)).unwrap();
        let formula = mixtures.for_some(&terms, vec![product.is_zero()]);
        let real = samples.map(|sample| sample.scalars()[0].bits);
        assert!(formula.term().variables().iter().all(|variable| real.contains(variable)));
        assert!(terms.size() < 5 * MAX_TERMS, "{}", terms.size());
    }
}
