//! The progress of a campaign, as stored in `campaign.json`. Its size does not grow with the number of cases.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Identity, Learned};
use crate::{Finding, Kind, Origin, Outcome, Stored};

/// The name of the record's file in a campaign's folder.
pub const RECORD_FILE: &str = "campaign.json";

/// The state of a campaign.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// Its seed, subject and versions.
    pub origin: Origin,
    /// Identifies the build of its optimizer.
    #[serde(default)]
    pub identity: Identity,
    /// Where its cases come from.
    pub source: String,
    /// How feedback has steered them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub feedback: Learned,
    /// Which of them it runs.
    pub shard: Shard,
    /// How many cases all shards are to run together, unless a time is the limit.
    #[serde(default)]
    pub planned: Option<u64>,
    /// Whether it has reached its limit, and shrunk what failed.
    #[serde(default)]
    pub complete: bool,
    /// What became of the cases so far, which are the first of the shard.
    pub tally: Tally,
    /// The same for the cases that have each instruction, and each of [`Finding::ingredients`].
    #[serde(default)]
    pub coverage: BTreeMap<String, Tally>,
    /// The same for each subject, if several take turns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub turns: BTreeMap<String, Tally>,
    /// How long it has run.
    pub seconds: f64,
    /// The failures, by cause.
    pub causes: Vec<Cause>,
    /// The findings, each of which has a folder.
    pub findings: Vec<Finding>,
    /// The cases whose test did not end.
    pub stuck: Vec<u64>,
}

impl Record {
    /// The first property in which two records' campaigns differ: its name, and both values. Shards are not compared.
    pub(super) fn first_difference(&self, other: &Self) -> Option<(&'static str, [String; 2])> {
        let both = |show: fn(&Self) -> String| [self, other].map(show);
        let parts = [
            ("the seed", both(|record| record.origin.seed.to_string())),
            ("the subject", both(|record| record.origin.subject.clone())),
            ("the cases", both(|record| record.source.clone())),
            ("the versions", both(|record| record.origin.list_versions())),
        ];
        parts.into_iter().find(|(_, [own, other])| own != other)
    }
}

impl Stored for Record {
    const NAME: &str = "record of a campaign";
    const FORMAT: u32 = 1;
}

/// Counts of cases. Those of shards add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// All that were tested.
    pub cases: u64,
    /// Those in which the optimizer changed a function.
    pub changed: u64,
    /// Those in which no run could be judged.
    pub unjudged: u64,
    /// Those of them in which the optimizer changed a function.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub changed_unjudged: u64,
    /// Those that failed.
    pub failed: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tally {
    /// Whether there were cases and none could be judged, so that finding nothing says nothing.
    pub fn is_vacuous(self) -> bool {
        self.cases > 0 && self.unjudged == self.cases
    }

    /// The reason, if any, why too few cases were judged for the subject to pass: a miscompilation could hide in the
    /// rest.
    pub fn shortfall(self, origin: &Origin) -> Option<&'static str> {
        let Self { cases, changed, unjudged, changed_unjudged, failed } = self;
        let minimums = [
            (cases == 0, "no case was run"),
            (self.is_vacuous(), "no case was judged"),
            (origin.is_optimizer() && unjudged > cases / 2, "most cases were not judged"),
            (origin.is_optimizer() && changed == 0, "the optimizer changed no case"),
            (
                origin.is_optimizer() && changed_unjudged > changed / 2,
                "most cases that the optimizer changed were not judged",
            ),
            (unjudged + failed >= cases, "no case was judged right"),
        ];
        minimums.into_iter().find_map(|(is_missed, reason)| is_missed.then_some(reason))
    }

    /// The counts of one case.
    pub(super) fn of(outcome: &Outcome) -> Self {
        let (changed, unjudged, failed) = match outcome {
            Outcome::Passed { changed } => (*changed, false, false),
            Outcome::Unjudged { changed } => (*changed, true, false),
            Outcome::Failed(failure) => match &failure.without_proof {
                Some(runs) => return Self { failed: 1, ..Self::of(runs) },
                None => (failure.after.is_some(), false, true),
            },
        };
        let [changed, unjudged, changed_unjudged, failed] =
            [changed, unjudged, changed && unjudged, failed].map(u64::from);
        Self { cases: 1, changed, unjudged, changed_unjudged, failed }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.cases += other.cases;
        self.changed += other.changed;
        self.unjudged += other.unjudged;
        self.changed_unjudged += other.changed_unjudged;
        self.failed += other.failed;
    }
}

/// How many case numbers a cause lists.
pub(super) const LISTED_CASES: usize = 100;

/// The failures with one kind, cause and pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// Their kind.
    pub kind: Kind,
    /// Their cause.
    pub cause: String,
    /// The pass that is at fault, if one is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// How many cases failed in this way.
    pub count: u64,
    /// The numbers of the first of them.
    pub cases: Vec<u64>,
}

impl Cause {
    /// The key that distinguishes it from other causes.
    pub(super) fn key(&self) -> (Kind, &str, Option<&str>) {
        (self.kind, &self.cause, self.pass.as_deref())
    }
}

/// Every `count`th case, from case `index` on. In text, `index/count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    /// The number of the shard's case at this place.
    pub fn number(self, place: u64) -> u64 {
        place * u64::from(self.count) + u64::from(self.index)
    }

    /// How many of the first `cases` cases are the shard's.
    pub fn share_of(self, cases: u64) -> u64 {
        cases.saturating_sub(self.index.into()).div_ceil(self.count.into())
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.filter(|(index, count)| index < count).map(|(index, count)| Self { index, count });
        shard.ok_or("a shard is I/N with I below N, such as 0/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
