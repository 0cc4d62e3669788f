//! The totals of a run, as JSON for `--stats` and as the closing summary.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use thimble_ir::Module;

use super::Arguments;
use super::bugs::Bug;
use super::schedule::FunctionResult;
use crate::terminal::counted;

/// `docs/opt.md` describes each field.
#[derive(Default, Serialize)]
pub struct Statistics {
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
    passes: Vec<PassTime>,
}

#[derive(Serialize)]
struct PassTime {
    name: String,
    seconds: f64,
}

impl Statistics {
    /// Adds up the results of the module's functions.
    pub fn new(module: &Module, arguments: &Arguments, results: &[FunctionResult]) -> Self {
        let mut totals = Self {
            functions: module.functions().len() + module.untouchable().len(),
            functions_changed: module.functions().iter().filter(|function| function.is_edited()).count(),
            solver: (!arguments.no_check).then(thimble_oracle::solver_version),
            passes: arguments.passes.0.iter().map(|pass| PassTime { name: pass.to_string(), seconds: 0.0 }).collect(),
            ..Self::default()
        };
        module.untouchable().iter().for_each(|function| totals.skip(&function.reason));
        results.iter().for_each(|result| totals.add(result));
        totals
    }

    fn skip(&mut self, reason: &impl fmt::Display) {
        *self.skipped.entry(reason.to_string()).or_default() += 1;
    }

    fn add(&mut self, result: &FunctionResult) {
        match result {
            Err(Bug::Refuted(_)) => self.refuted += 1,
            Err(Bug::Panic(_)) => self.panics += 1,
            Ok(report) => {
                self.functions_threaded += usize::from(report.threads > 0);
                self.threads += report.threads;
                self.proved += report.proved;
                self.unknown += report.unknown;
                self.passes.iter_mut().zip(&report.seconds).for_each(|(pass, seconds)| pass.seconds += seconds);
                report.skipped.iter().for_each(|reason| self.skip(reason));
            }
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
