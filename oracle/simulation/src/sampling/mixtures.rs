//! Occurrences of a leaf that may each be any of the samples that the result has taken of it.
//!
//! Such an occurrence gets variables of its own, and a formula about it is then instantiated with one sample after
//! another. Every instance is about real samples, so leaving some out only loses proofs.

use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::Sample;
use thimble_word::Word;

use super::Datum;
use super::lanes::each;

/// Once a formula has this many terms, each further occurrence takes its likeliest sample.
const MAX_TERMS: usize = 20_000;
/// While this many occurrences are pending, each further one is its first sample.
const MAX_OCCURRENCES: usize = 512;
/// How many samples are tried for one occurrence.
const MAX_CANDIDATES: usize = 4;

#[derive(Default)]
pub(super) struct Mixtures<'t>(Vec<Occurrence<'t>>);

struct Occurrence<'t> {
    /// A variable for the bits of each scalar.
    variables: Vec<Term<'t>>,
    /// For each sample, the bits of its scalars.
    candidates: Vec<Vec<Term<'t>>>,
}

impl<'t> Mixtures<'t> {
    /// Stands for the first sample, or for any other that differs from it only in its bits.
    pub fn any_of(&mut self, terms: &'t Terms, samples: &[Datum<'t>]) -> Datum<'t> {
        if self.count() >= MAX_OCCURRENCES {
            return samples[0].clone();
        }
        let is_plain = |it: &Sample<'t>| it.provenance.is_singled_out.is_none() && it.provenance.bounds.is_none();
        let is_alike = |other: &&Datum<'t>| {
            super::pairs(&samples[0], other)
                .all(|(one, other)| one.poison.term() == other.poison.term() && is_plain(one) && is_plain(other))
        };
        let bits = |datum: &Datum<'t>| datum.scalars().into_iter().map(|it| it.bits).collect();
        let candidates: Vec<_> = samples.iter().filter(is_alike).map(bits).collect();
        if candidates.len() < 2 {
            return samples[0].clone();
        }
        let mixed = each(&samples[0], |sample| Sample { bits: terms.variable(sample.bits.width()), ..sample });
        self.0.push(Occurrence { variables: bits(&mixed), candidates });
        mixed
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Makes the occurrences from this one on no longer free. They must be assumed to be their first samples.
    pub fn pin_from(&mut self, first: usize) -> impl Iterator<Item = Truth<'t>> {
        self.0.drain(first..).flat_map(|it| it.instance(0)).map(|(variable, bits)| variable.equals(&bits))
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
