//! The stored list of known failures.
//!
//! A failure is identified by its test and its kind, not by its cause: two miscompilations may have the same
//! description, and the first must not mask the second. A known failure that disappears also fails the gate, because
//! its bug could otherwise come back unnoticed.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use thimble_fuzz::generator::Version;
use thimble_fuzz::{Kind, Stored};
use thimble_steps::Name;

use super::Arguments;
use super::kernels::PROOFS;
use super::report::{Problem, Report};
use super::stepwise::{self, Judged};
use crate::outcome::Failure;

const DEFAULT_SEED: u64 = 1;
const DEFAULT_CASES: NonZeroU64 = NonZeroU64::new(5000).unwrap();

/// What a gate runs, and what it knows to fail.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    /// The version of the generator, which gives the numbers of cases their meaning.
    generator: u32,
    pub seed: u64,
    pub cases: NonZeroU64,
    /// By `part/test`.
    known: BTreeMap<String, Known>,
    /// The theorems that must be there.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    theorems: BTreeSet<String>,
    /// The functions that `--lit` or `--pipeline` has judged. All of them were proved, except the known failures.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub judged: Judged,
    /// Whether this run asks for proofs, without which no case is unproved.
    #[serde(skip)]
    needs_proofs: bool,
    /// While it is being updated, everything is known.
    #[serde(skip)]
    knows_all: bool,
    /// The entries that an update preserves, because they belong to another kind of gate run.
    #[serde(skip)]
    kept: (BTreeMap<String, Known>, Judged),
}

#[derive(Clone, Serialize, Deserialize)]
struct Known {
    kind: String,
    /// For the reader only.
    cause: String,
}

impl Stored for Baseline {
    const NAME: &str = "baseline";
    const FORMAT: u32 = 1;
}

impl Baseline {
    /// The baseline that the flags ask for.
    pub fn for_run(arguments: &Arguments) -> Result<Self, Failure> {
        let path = arguments.baseline.as_deref().filter(|path| path.exists() || !arguments.update);
        let advice = |error| Failure::new(format_args!("{error}; `--update` writes a baseline where there is no file"));
        let stored = path.map(Self::load).transpose().map_err(advice)?;
        let seed = arguments.seed.or(stored.as_ref().map(|stored| stored.seed)).unwrap_or(DEFAULT_SEED);
        let cases = arguments.cases.or(stored.as_ref().map(|stored| stored.cases)).unwrap_or(DEFAULT_CASES);
        let stored_version = stored.as_ref().and_then(|stored| Version::try_from(stored.generator).ok());
        let generator = arguments.generator.or(stored_version).unwrap_or(Version::LATEST).into();
        let (needs_proofs, knows_all) = (arguments.subject.needs_proofs(), arguments.update);
        let (known, theorems, judged, kept) = Default::default();
        let empty = Self { generator, seed, cases, known, theorems, judged, needs_proofs, knows_all, kept };
        match stored {
            None => Ok(empty),
            Some(Self { theorems, mut known, mut judged, .. }) if arguments.update => {
                let part_of =
                    |name: &str| stepwise::PARTS.into_iter().find(|&part| name.split('/').next() == Some(part));
                known.retain(|name, _| part_of(name) != stepwise::part(arguments));
                judged.retain(|name, _| part_of(name) != stepwise::part(arguments));
                Ok(Self { theorems, kept: (known, judged), ..empty })
            }
            Some(stored) if (stored.generator, stored.seed) == (generator, seed) => {
                Ok(Self { cases, needs_proofs, ..stored })
            }
            Some(stored) => Err(Failure::new(format_args!(
                "the baseline is for generator {} and seed {}, but this run has generator {generator} and seed {seed}, \
                 whose cases are others; write it anew with --update, on a version of the optimizer that you accept",
                stored.generator, stored.seed
            ))),
        }
    }

    /// The version of the generator that makes its cases.
    pub fn generator(&self) -> Version {
        self.generator.try_into().expect("a baseline for another version is refused")
    }

    /// Whether a test of a part is known to fail in this way.
    pub fn knows(&self, part: &str, test: &str, kind: &str) -> bool {
        self.knows_all || self.known.get(&format!("{part}/{test}")).is_some_and(|known| known.kind == kind)
    }

    /// Reports a problem if a test that passed is listed as a known failure.
    pub fn unexpected_pass(&self, part: &str, test: &str) -> Option<Problem> {
        let Known { kind, .. } = self.known.get(&format!("{part}/{test}"))?;
        let cause = format!("it is known to fail as {kind}, and did not; --update drops it from the baseline");
        (self.needs_proofs || !kind.starts_with(Kind::Unproved.name())).then(|| Problem::new("no-longer-fails", cause))
    }

    /// The tests of a part that are known to fail.
    pub fn known_tests(&self, part: &str) -> impl Iterator<Item = &str> {
        self.known.keys().filter_map(move |name| name.strip_prefix(part)?.strip_prefix('/'))
    }

    /// The functions that were judged in a file of a part, if that file was judged.
    pub fn judged(&self, part: &str, file: &str) -> Option<&BTreeSet<Name>> {
        self.judged.get(&format!("{part}/{file}"))
    }

    /// The theorems that must be there. While the baseline is being updated, none must.
    pub fn theorems(&self) -> impl Iterator<Item = &String> {
        self.theorems.iter().filter(|_| !self.knows_all)
    }

    /// A baseline with exactly the failures that a run found. A run without proofs keeps the list of theorems.
    pub fn with_results_of(&self, report: &Report) -> Self {
        let known = report
            .problems()
            .map(|(name, problem)| (name, Known { kind: problem.kind.clone(), cause: problem.cause.clone() }));
        let proofs = report.parts.iter().find(|part| part.name == PROOFS);
        let theorems = proofs.map(|part| part.results.tests.iter().map(|(name, _)| name.clone()).collect());
        Self {
            known: self.kept.0.clone().into_iter().chain(known).collect(),
            theorems: theorems.unwrap_or_else(|| self.theorems.clone()),
            judged: self.kept.1.clone().into_iter().chain(self.judged.clone()).collect(),
            kept: Default::default(),
            ..*self
        }
    }

    /// The known failures that a run did not have.
    pub fn gone_from(&self, report: &Report) -> impl Iterator<Item = &String> {
        let found = self.with_results_of(report).known;
        self.known.keys().filter(move |name| !found.contains_key(*name))
    }
}
