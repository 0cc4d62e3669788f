//! The stored list of known failures.
//!
//! A failure is known by its test and its kind, not by its cause. Two miscompiles may be described alike, and the
//! second must not hide behind the first.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};
use thimble_fuzz::{Stored, generator};

use super::Arguments;
use super::report::Report;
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
    /// While it is being updated, everything is known.
    #[serde(skip)]
    knows_all: bool,
}

#[derive(Serialize, Deserialize)]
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
        let generator = generator::VERSION;
        match stored.filter(|_| !arguments.update) {
            None => Ok(Self { generator, seed, cases, known: BTreeMap::new(), knows_all: arguments.update }),
            Some(stored) if (stored.generator, stored.seed) == (generator, seed) => Ok(Self { cases, ..stored }),
            Some(stored) => Err(Failure::new(format_args!(
                "the baseline is for generator {} and seed {}, but this run has generator {generator} and seed {seed}, \
                 whose cases are others; write it anew with --update, on a version of the optimizer that you accept",
                stored.generator, stored.seed
            ))),
        }
    }

    /// Whether a test of a part is known to fail in this way.
    pub fn knows(&self, part: &str, test: &str, kind: &str) -> bool {
        self.knows_all || self.known.get(&format!("{part}/{test}")).is_some_and(|known| known.kind == kind)
    }

    /// The baseline that knows just what a run found.
    pub fn with_findings_of(&self, report: &Report) -> Self {
        let known = report
            .problems()
            .map(|(name, problem)| (name, Known { kind: problem.kind.clone(), cause: problem.cause.clone() }));
        Self { known: known.collect(), ..*self }
    }

    /// The known failures that a run did not have.
    pub fn gone_from(&self, report: &Report) -> impl Iterator<Item = &String> {
        let found = self.with_findings_of(report).known;
        self.known.keys().filter(move |name| !found.contains_key(*name))
    }
}
