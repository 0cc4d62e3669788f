//! Occurrences of a leaf that may each be any of the samples that the result has taken of it.
//!
//! Such an occurrence gets variables of its own, and a formula about it is then instantiated with one sample after
//! another. Every instance is about real samples, so leaving some out only loses proofs.

use thimble_smt::{Term, Terms, Truth};
use thimble_symbolic::Sample;
use thimble_word::Word;

use super::Datum;
use super::lanes::each;

/// Once a formula has this many terms, each further occurrence takes its first sample.
const MAX_TERMS: usize = 20_000;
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
        let named = terms.all(goals.iter().copied()).term().variables();
        for occurrence in self.0.drain(..).filter(|it| it.variables.iter().any(|it| named.contains(it))) {
            let sharing = terms.all(goals.extract_if(.., |goal| names_any(*goal, &occurrence.variables)));
            let most = if terms.size() < MAX_TERMS { MAX_CANDIDATES } else { 1 };
            let (met, others): (Vec<_>, Vec<_>) =
                (0..occurrence.candidates.len()).partition(|&it| names_any(sharing, &occurrence.candidates[it]));
            let likely = if met.is_empty() { others } else { met };
            let instances = likely.into_iter().take(most).map(|it| occurrence.instance(it));
            goals.push(terms.any(instances.map(|instance| sharing.substituted(&instance))));
        }
        terms.all(goals)
    }
}

impl<'t> Occurrence<'t> {
    fn instance(&self, number: usize) -> Vec<(Term<'t>, Term<'t>)> {
        self.variables.iter().copied().zip(self.candidates[number].iter().copied()).collect()
    }
}

fn names_any<'t>(formula: Truth<'t>, terms: &[Term<'t>]) -> bool {
    formula.term().parts().any(|part| terms.contains(&part))
}
