//! The totals of a run, as JSON for `--stats` and as the closing summary.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use thimble_ir::Module;
use thimble_passes::{Pass, PassReport, Report, Size};

use super::Arguments;
use super::bugs::Bug;
use super::schedule::{FunctionResult, Optimized};
use crate::terminal::counted;

/// The version of the JSON format. Adding keys does not change it.
pub const VERSION: u32 = 1;

/// `docs/reference/opt.md` describes each field.
#[derive(Default, Serialize)]
pub struct Statistics {
    version: u32,
    functions: usize,
    functions_changed: usize,
    functions_threaded: usize,
    /// How many paths were threaded.
    pub threads: usize,
    proved: usize,
    unknown: usize,
    refuted: usize,
    panics: usize,
    skipped: BTreeMap<String, usize>,
    solver: Option<&'static str>,
    passes: Vec<PassTotals>,
    by_function: Vec<FunctionCounts>,
}

#[derive(Default, Serialize)]
struct PassTotals {
    name: String,
    seconds: f64,
    #[serde(flatten)]
    counts: Counts,
}

/// What one pass did: how many paths it threaded or left unknown, and how it changed the size.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub threads: i64,
    pub unknown: i64,
    pub instructions: i64,
    pub decisions: i64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.threads += other.threads;
        self.unknown += other.unknown;
        self.instructions += other.instructions;
        self.decisions += other.decisions;
    }
}

/// A function that some pass did something to, with the counts of each pass.
#[derive(Serialize, Deserialize)]
pub struct FunctionCounts {
    pub name: String,
    pub passes: Vec<Counts>,
}

fn counts_of(report: &Report) -> Vec<Counts> {
    let sizes_before = std::iter::once(report.size).chain(report.passes.iter().map(|pass| pass.size));
    let counts = |(pass, before): (&PassReport, Size)| Counts {
        threads: pass.threads as i64,
        unknown: pass.unknown as i64,
        instructions: pass.size.instructions as i64 - before.instructions as i64,
        decisions: pass.size.decisions as i64 - before.decisions as i64,
    };
    report.passes.iter().zip(sizes_before).map(counts).collect()
}

impl Statistics {
    /// Adds up the results of the module's functions.
    pub fn new(module: &Module, arguments: &Arguments, functions: &[Optimized]) -> Self {
        let named = |pass: &Pass| PassTotals { name: pass.to_string(), ..PassTotals::default() };
        let mut totals = Self {
            version: VERSION,
            functions: functions.len() + module.untouchable().len(),
            functions_changed: functions.iter().filter(|function| function.is_edited).count(),
            solver: (!arguments.no_check).then(thimble_smt::solver_version),
            passes: arguments.passes.0.iter().map(named).collect(),
            ..Self::default()
        };
        module.untouchable().iter().for_each(|function| totals.skip(&function.reason));
        functions.iter().for_each(|function| totals.add(&function.name, &function.result));
        totals
    }

    fn skip(&mut self, reason: &impl fmt::Display) {
        *self.skipped.entry(reason.to_string()).or_default() += 1;
    }

    fn add(&mut self, name: &str, result: &FunctionResult) {
        match result {
            Err(Bug::Refuted(_)) => self.refuted += 1,
            Err(Bug::Panic(_)) => self.panics += 1,
            Ok(report) => {
                self.functions_threaded += usize::from(report.threads > 0);
                self.threads += report.threads;
                self.proved += report.proved;
                self.unknown += report.unknown;
                self.add_passes(name, report);
                report.skipped.iter().for_each(|reason| self.skip(reason));
            }
        }
    }

    fn add_passes(&mut self, name: &str, report: &Report) {
        let passes = counts_of(report);
        for ((totals, pass), &counts) in self.passes.iter_mut().zip(&report.passes).zip(&passes) {
            totals.seconds += pass.seconds;
            totals.counts += counts;
        }
        if passes.iter().any(|&counts| counts != Counts::default()) {
            self.by_function.push(FunctionCounts { name: name.to_owned(), passes });
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (threads, functions) = (counted(self.threads, "path"), counted(self.functions, "function"));
        write!(out, "threaded {threads} in {} of {functions}; ", self.functions_threaded)?;
        match self.solver {
            Some(_) => write!(out, "{} proved", counted(self.proved, "rewrite"))?,
            None => out.write_str("nothing was checked")?,
        }
        if self.unknown > 0 {
            write!(out, ", {} unknown and not made", self.unknown)?;
        }
        self.skipped
            .iter()
            .try_for_each(|(reason, &count)| write!(out, "\nskipped {}: {reason}", counted(count, "function")))
    }
}
