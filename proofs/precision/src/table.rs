//! Measurements, and the text that they are stored as.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::str::FromStr;

use thimble_word::Operator;

use crate::Suite;

const VERSION: &str = "thimble-precision 1";
const COLUMNS: &str = "operator\tquestion\tsuite\tcases\texact\tbest\tfound";

/// What a row is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// As LLVM spells it, with its flags.
    pub operator: String,
    /// Such as `forward` or `backward 1`.
    pub question: String,
    /// A [`Suite::name`].
    pub suite: String,
}

impl Key {
    /// The question that every suite asks.
    pub const FORWARD: &str = "forward";

    /// The key of a question about `operator`.
    pub fn new(operator: Operator, question: &str, suite: Suite) -> Self {
        Self { operator: operator.to_string(), question: question.to_owned(), suite: suite.name().to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {} on {}", self.operator, self.question, self.suite)
    }
}

/// Sums over the cases of a row. The size of a set is its number of values; that of a relation, of outcomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// How many cases there were.
    pub cases: u64,
    /// How many got the best answer.
    pub exact: u64,
    /// The sizes of the best answers.
    pub best: u64,
    /// The sizes of the answers.
    pub found: u64,
}

impl Totals {
    pub(crate) fn of_case(best: usize, found: usize) -> Self {
        Self { cases: 1, exact: (best == found).into(), best: best as u64, found: found as u64 }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.exact += other.exact;
        self.best += other.best;
        self.found += other.found;
    }

    /// The mean size of the answers.
    pub fn mean(self) -> f64 {
        self.found as f64 / self.cases as f64
    }

    /// The mean size of the best answers.
    pub fn best_mean(self) -> f64 {
        self.best as f64 / self.cases as f64
    }
}

impl Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum.add(part));
        sum
    }
}

/// Measurements. `Display` and `FromStr` give the stored form: a version, the names of the columns, and the rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table(BTreeMap<Key, Totals>);

impl Table {
    /// The row of `key`.
    pub fn get(&self, key: &Key) -> Option<Totals> {
        self.0.get(key).copied()
    }

    /// The rows, in the order of their keys.
    pub fn rows(&self) -> impl Iterator<Item = (&Key, Totals)> {
        self.0.iter().map(|(key, &totals)| (key, totals))
    }

    /// The rows of `baseline` that are larger here, or missing, or measured on other cases.
    pub fn regressions_since(&self, baseline: &Self) -> Vec<Regression> {
        let keeps = |before: Totals, now: Totals| is_comparable(before, now) && now.found <= before.found;
        let rows = baseline.rows().map(|(key, before)| Regression { key: key.clone(), before, now: self.get(key) });
        rows.filter(|row| !row.now.is_some_and(|now| keeps(row.before, now))).collect()
    }
}

fn is_comparable(first: Totals, second: Totals) -> bool {
    (first.cases, first.best) == (second.cases, second.best)
}

impl FromIterator<(Key, Totals)> for Table {
    fn from_iter<I: IntoIterator<Item = (Key, Totals)>>(rows: I) -> Self {
        Self(rows.into_iter().collect())
    }
}

/// A row that is worse than it was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Regression {
    /// The row.
    pub key: Key,
    /// What the baseline has.
    pub before: Totals,
    /// What was measured, if anything.
    pub now: Option<Totals>,
}

impl fmt::Display for Regression {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, before, now } = self;
        match *now {
            None => write!(out, "{key} was not measured"),
            Some(now) if !is_comparable(*before, now) => write!(out, "{key} was measured on other cases"),
            Some(now) => write!(out, "{key}: the answers hold {} values in all, up from {}", now.found, before.found),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{VERSION}\n{COLUMNS}")?;
        self.rows().try_for_each(|(Key { operator, question, suite }, Totals { cases, exact, best, found })| {
            writeln!(out, "{operator}\t{question}\t{suite}\t{cases}\t{exact}\t{best}\t{found}")
        })
    }
}

/// Why a text is no [`Table`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BadTable {
    /// It is something else, or of another version.
    #[error("it does not start with `{VERSION}` and the names of the columns")]
    Header,
    /// The row on this line is malformed.
    #[error("line {0} is not three names and four counts, with tabs between them")]
    Row(usize),
}

impl FromStr for Table {
    type Err = BadTable;

    fn from_str(text: &str) -> Result<Self, BadTable> {
        let mut lines = text.trim_start_matches('\u{FEFF}').lines();
        if [lines.next(), lines.next()] != [Some(VERSION), Some(COLUMNS)] {
            return Err(BadTable::Header);
        }
        lines.zip(3..).map(|(line, number)| parse_row(line).ok_or(BadTable::Row(number))).collect()
    }
}

fn parse_row(line: &str) -> Option<(Key, Totals)> {
    let [operator, question, suite, counts @ ..] = <[&str; 7]>::try_from(line.split('\t').collect::<Vec<_>>()).ok()?;
    let [cases, exact, best, found] = counts.map(|count| count.parse().ok());
    let key = Key { operator: operator.to_owned(), question: question.to_owned(), suite: suite.to_owned() };
    Some((key, Totals { cases: cases?, exact: exact?, best: best?, found: found? }))
}
