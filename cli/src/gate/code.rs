//! The part of a gate that proves the user's own transfer functions.

use std::path::Path;

use thimble_code::{Subject, Verdict};

use super::Arguments;
use super::baseline::Baseline;
use super::kernels::theorem_results;
use super::report::{Problem, Results};
use crate::outcome::Failure;
use crate::prove::code::{judge_all, pool, read};

/// Reads each file of `--code`.
pub fn subjects(arguments: &Arguments) -> Result<Vec<(&Path, Subject)>, Failure> {
    arguments.code.iter().map(|path| Ok((&**path, read(path, &arguments.clang_flags)?))).collect()
}

/// Proves every function. Each counts as a theorem, identified by its file's path as given and by its name.
pub fn proofs(arguments: &Arguments, subjects: &[(&Path, Subject)], baseline: &Baseline) -> Result<Results, Failure> {
    let (pool, mut theorems) = (pool(arguments.jobs)?, Vec::new());
    for (path, subject) in subjects {
        let transfers: Vec<_> = subject.transfers().iter().collect();
        let verdicts = judge_all(&pool, path, &transfers, |it| {
            thimble_code::prove(subject, it, arguments.budget.unwrap_or(thimble_code::DEFAULT_BUDGET).get())
        })?;
        let names = transfers.iter().map(|transfer| format!("{}: {}", path.display(), transfer.name()));
        theorems.extend(names.zip(verdicts.iter().map(problem)));
    }
    Ok(theorem_results(theorems.into_iter(), baseline))
}

fn problem(verdict: &Verdict) -> Option<Problem> {
    match verdict {
        Verdict::Proved { .. } => None,
        Verdict::Unknown { reason, .. } => {
            Some(Problem { detail: verdict.to_string(), ..Problem::new("unknown", reason.clone()) })
        }
        Verdict::Refuted(counterexample) => {
            let detail = format!("{verdict}\n\n{}", counterexample.main.as_deref().unwrap_or_default());
            let cause = format!(
                "{}; {}",
                counterexample.summary.trim_start_matches("refuted: "),
                counterexample.lines.join("; ")
            );
            Some(Problem { detail, ..Problem::new("refuted", cause) })
        }
    }
}
