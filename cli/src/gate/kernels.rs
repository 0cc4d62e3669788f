//! The parts of a gate that are about the range operations: their proofs and their precision.

use thimble_proofs::{Theorem, Verdict, Widths, precision};

use super::baseline::Baseline;
use super::report::{Problem, Results};
use crate::outcome::Failure;
use crate::terminal::{counted, progress};

/// Proves every theorem. One that stays unknown fails, as a refuted one does.
pub fn proofs(baseline: &Baseline) -> Result<Results, Failure> {
    let theorems = thimble_proofs::theorems(&[] as &[&str]).map_err(Failure::new)?;
    let bar = progress("proving", theorems.len() as u64);
    let verdicts = thimble_proofs::prove_all(&theorems, Widths::Common, |_, _| bar.inc(1));
    let test = |(theorem, verdict): (&Theorem, Verdict)| {
        let kind = match verdict {
            Verdict::Trivial => return None,
            Verdict::Proved(_) => return Some((theorem.name.clone(), None)),
            Verdict::Refuted(_) => "refuted",
            Verdict::Unknown(_) => "unknown",
        };
        let is_known = baseline.knows("proofs", &theorem.name, kind);
        Some((theorem.name.clone(), Some(Problem { is_known, ..Problem::new(kind, verdict.to_string()) })))
    };
    let tests: Vec<_> = theorems.iter().zip(verdicts).filter_map(test).collect();
    let proved = tests.iter().filter(|(_, problem)| problem.is_none()).count();
    Ok(Results { summary: format!("{proved} of {} proved", counted(tests.len(), "theorem")), tests })
}

/// Holds each operation's precision against the table that was built into Thimble. That table is its baseline.
pub fn precision() -> Results {
    let problem = |kind: &str, cause: String| Some(Problem::new(kind, cause));
    let (summary, mut tests) = match precision::regressions() {
        Ok(worse) => (
            format!("{} of {} are worse", worse.len(), counted(precision::baseline().rows().count(), "measurement")),
            worse.iter().map(|row| (row.key.to_string(), problem("less-precise", row.to_string()))).collect(),
        ),
        Err(unsound) => (
            "an operation is unsound".to_owned(),
            vec![("soundness".to_owned(), problem("unsound", unsound.to_string()))],
        ),
    };
    if tests.is_empty() {
        tests.push(("all operations".to_owned(), None));
    }
    Results { summary, tests }
}
