//! The differential checks: each compares one part of Thimble with the reference, the interpreter or Z3.
//!
//! A [`Check`] is a subject by itself. [`Checks`] runs several, and runs the more expensive ones on only a fraction of
//! the cases.

mod analysis;
mod behaviour;
mod claims;
mod damage;
mod forgery;
mod lattice;
mod linear;
mod loops;
#[doc(hidden)]
pub mod operators;
mod oracle;
#[doc(hidden)]
pub mod reader;
mod rounds;
mod runs;
mod ssa;
mod threads;
#[doc(hidden)]
pub mod validation;

use std::fmt;
use std::str::FromStr;

use arbitrary::Unstructured;
use thimble_smt::Method;
use thimble_validate::dice::Dice;

use crate::{Case, Failure, Kind, Outcome, Subject, case_seed, entropy};

/// One thing that must hold of every case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Check {
    /// The default pipeline gives valid IR that refines the original, in both loop modes, and keeps loops when asked.
    Pipeline,
    /// So does each pass alone, and the reference threader.
    Passes,
    /// The fast lattice equals the reference lattice if the result is representable, and is a superset otherwise.
    Lattice,
    /// The result of each range-op contains the exact result, both forward and backward.
    Operators,
    /// Runs see no value, relation or edge that the ranger, the path solver or the reference rules out.
    Ranges,
    /// Without loops, the ranger is at least as tight as the dense analysis.
    Analysis,
    /// Without cost limits, the threader decides each path that a reference threader decides.
    Threads,
    /// The SSA updater inserts the same phis as naive SSA repair.
    Ssa,
    /// The oracle refutes no round of the passes, and no run refutes a round that it proves.
    Oracle,
    /// The oracle proves no damaged or forged rewrite that a run refutes.
    Damage,
    /// The oracle's BDDs prove nothing that Z3 refutes.
    Diagrams,
    /// `thimble check` proves no damaged result that a run refutes.
    Validation,
    /// [`Self::Ranges`], [`Self::Oracle`] and [`Self::Damage`] hold on a program with counters and index arithmetic.
    Linear,
}

impl Check {
    /// Every check.
    pub const ALL: &[Self] = &[
        Self::Pipeline,
        Self::Passes,
        Self::Lattice,
        Self::Operators,
        Self::Ranges,
        Self::Analysis,
        Self::Threads,
        Self::Ssa,
        Self::Oracle,
        Self::Damage,
        Self::Diagrams,
        Self::Validation,
        Self::Linear,
    ];

    /// Whether it runs the oracle, and so perhaps Z3.
    pub fn needs_solver(self) -> bool {
        matches!(self, Self::Oracle | Self::Damage | Self::Diagrams | Self::Validation | Self::Linear)
    }

    /// In a mix of checks, this check runs on one case in this many. More expensive checks run less often.
    pub fn period(self) -> u64 {
        match self {
            Self::Pipeline => 1,
            Self::Lattice | Self::Operators | Self::Ranges | Self::Ssa => 8,
            Self::Passes | Self::Oracle | Self::Damage => 16,
            Self::Analysis | Self::Threads => 32,
            Self::Diagrams | Self::Validation | Self::Linear => 128,
        }
    }

    /// `bytes` are for the decisions that the check makes itself.
    fn run(self, case: &Case, bytes: &[u8]) -> Outcome {
        let mut bytes = Unstructured::new(bytes);
        let dice = &mut Dice(&mut bytes);
        let compared = match self {
            Self::Pipeline => return behaviour::pipeline(case),
            Self::Passes => return behaviour::each_pass(case),
            Self::Oracle => return oracle::check(case, Method::BddsFirst),
            Self::Diagrams => return oracle::check(case, Method::CrossChecked),
            Self::Lattice => lattice::check(dice),
            Self::Operators => operators::check(dice),
            Self::Ranges => runs::check(case, false),
            Self::Analysis => each_function(case, analysis::check),
            Self::Threads => each_function(case, threads::check),
            Self::Ssa => each_function(case, |function| ssa::check(function, dice)),
            Self::Damage => damage::check(case, dice),
            Self::Validation => validation::check(case, dice),
            Self::Linear => linear::check(dice),
        };
        match compared {
            Ok(0) => Outcome::Unjudged { changed: false },
            Ok(_) => Outcome::Passed { changed: false },
            Err(failure) => Outcome::Failed(failure),
        }
    }
}

/// Runs checks on the case that a coverage-guided fuzzer's bytes encode. Panics and prints the case if one fails.
#[doc(hidden)]
pub fn assert_on_bytes(checks: &[Check], bytes: &[u8]) {
    let case = Case::from_bytes(bytes);
    // The generator reads from the front, so the checks read from the back.
    let reversed: Vec<u8> = bytes.iter().rev().copied().collect();
    for check in checks {
        if let Outcome::Failed(failure) = check.run(&case, &reversed) {
            panic!("{check}: {}\n{}\n{}", failure.cause, failure.detail, case.module);
        }
    }
}

/// How many bytes a check may draw its own decisions from.
const RANDOM_BYTES: usize = 4096;

/// How many comparisons a check made, or the first that failed.
type Compared = Result<usize, Box<Failure>>;

fn each_function(case: &Case, check: impl FnMut(&thimble_ir::Function) -> Compared) -> Compared {
    case.module.functions().iter().map(check).sum()
}

/// One comparison. `cause` says what is wrong unless it holds.
fn require(holds: bool, cause: &str, detail: impl FnOnce() -> String) -> Compared {
    if holds { Ok(1) } else { Err(Box::new(Failure::new(Kind::Disagreement, cause, detail()))) }
}

impl Subject for Check {
    fn name(&self) -> String {
        self.to_string()
    }

    fn test(&self, case: &Case) -> Outcome {
        match self.run(case, &entropy(case_seed(case.seed, *self as u64), RANDOM_BYTES)) {
            Outcome::Failed(failure) => Failure { cause: format!("{self}: {}", failure.cause), ..*failure }.into(),
            outcome => outcome,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_ascii_lowercase())
    }
}

/// Several checks. In text: `all`, `no-solver`, or their names with commas.
///
/// The first two give each check its share of the cases. Checks that are named run on every case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checks {
    /// Every check.
    #[default]
    All,
    /// Those that need no solver.
    NoSolver,
    /// These.
    Only(Vec<Check>),
}

impl Checks {
    /// The checks for a case. They depend on its seed alone, so they stay the same while it shrinks.
    pub fn chosen_for(&self, case: &Case) -> Vec<Check> {
        let is_due = |check: &Check| case_seed(!case.seed, *check as u64).is_multiple_of(check.period());
        let due = Check::ALL.iter().copied().filter(is_due);
        match self {
            Self::All => due.collect(),
            Self::NoSolver => due.filter(|check| !check.needs_solver()).collect(),
            Self::Only(checks) => checks.clone(),
        }
    }
}

impl Subject for Checks {
    fn name(&self) -> String {
        format!("thimble, checks {self}")
    }

    /// Returns the first failure, or else the first outcome, which in a mix tells whether the pipeline changed the
    /// case.
    fn test(&self, case: &Case) -> Outcome {
        let mut first = None;
        for check in self.chosen_for(case) {
            match check.test(case) {
                failed @ Outcome::Failed(_) => return failed,
                outcome => first = first.or(Some(outcome)),
            }
        }
        first.unwrap_or(Outcome::Unjudged { changed: false })
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => out.write_str("all"),
            Self::NoSolver => out.write_str("no-solver"),
            Self::Only(checks) => out.write_str(&checks.iter().map(Check::to_string).collect::<Vec<_>>().join(",")),
        }
    }
}

impl FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let known = Self::Only(Check::ALL.to_vec());
        let unknown = |name| format!("there is no check `{name}`; give `all`, `no-solver` or some of {known}");
        let named = |name| Check::ALL.iter().copied().find(|check| check.to_string() == name);
        match list {
            "all" => Ok(Self::All),
            "no-solver" => Ok(Self::NoSolver),
            _ => list
                .split(',')
                .map(|name| named(name).ok_or_else(|| unknown(name)))
                .collect::<Result<_, _>>()
                .map(Self::Only),
        }
    }
}
