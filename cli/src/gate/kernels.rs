//! The parts of a gate that are about the range operations: their proofs and their precision.

use thimble_proofs::{Verdict, Widths, precision};

use super::baseline::Baseline;
use super::report::{Problem, Results};
use crate::outcome::Failure;
use crate::terminal::{counted, progress};

/// The name of the part whose tests are theorems.
pub const PROOFS: &str = "proofs";

/// Proves every theorem.
pub fn proofs(baseline: &Baseline) -> Result<Results, Failure> {
    let theorems = thimble_proofs::theorems(&[] as &[&str]).map_err(Failure::new)?;
    let bar = progress("proving", theorems.len() as u64);
    let verdicts = thimble_proofs::prove_all(&theorems, Widths::Common, |_, _| bar.inc(1));
    Ok(results(theorems.iter().map(|theorem| theorem.name.clone()).zip(verdicts), baseline))
}

fn results(verdicts: impl Iterator<Item = (String, Verdict)>, baseline: &Baseline) -> Results {
    let theorem = |(name, verdict): (String, Verdict)| {
        let kind = match verdict {
            Verdict::Trivial => return None,
            Verdict::Proved(_) => None,
            Verdict::Refuted(_) => Some("refuted"),
            Verdict::Unknown(_) => Some("unknown"),
        };
        Some((name, kind.map(|kind| Problem::new(kind, verdict.to_string()))))
    };
    theorem_results(verdicts.filter_map(theorem), baseline)
}

/// An unknown theorem fails the gate, just as a refuted one does. So does a theorem of the baseline that is now missing
/// or trivial.
pub fn theorem_results(theorems: impl Iterator<Item = (String, Option<Problem>)>, baseline: &Baseline) -> Results {
    let test = |(name, problem): (String, Option<Problem>)| {
        let problem = problem.map(|it| Problem { is_known: baseline.knows(PROOFS, &name, &it.kind), ..it });
        let problem = problem.or_else(|| baseline.unexpected_pass(PROOFS, &name));
        (name, problem)
    };
    let mut tests: Vec<_> = theorems.map(test).collect();
    let missing: Vec<_> = baseline.theorems().filter(|&name| tests.iter().all(|(test, _)| test != name)).collect();
    let cause = "the theorem is gone, or claims nothing; --update drops it from the baseline";
    tests.extend(missing.into_iter().map(|name| (name.clone(), Some(Problem::new("missing", cause.to_owned())))));
    let proved = tests.iter().filter(|(_, problem)| problem.is_none()).count();
    Results { summary: format!("{proved} of {} proved", counted(tests.len(), "theorem")), tests }
}

/// Compares each operation's precision with the table that is built into Thimble, which serves as its baseline.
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

#[cfg(test)]
mod tests {
    use thimble_proofs::Coverage;

    use super::*;

    #[test]
    fn a_theorem_that_is_gone_or_claims_nothing_or_is_mended_fails() {
        let baseline = serde_json::json!({
            "generator": 1, "seed": 1, "cases": 1, "theorems": ["kept", "mended", "emptied", "gone"],
            "known": { "proofs/mended": { "kind": "unknown", "cause": "" } },
        });
        let proved = ["kept", "mended", "added"].map(|name| (name.to_owned(), Verdict::Proved(Coverage::AllWidths)));
        let verdicts = proved.into_iter().chain([("emptied".to_owned(), Verdict::Trivial)]);
        let Results { tests, .. } = results(verdicts, &serde_json::from_value(baseline).unwrap());
        let failed: Vec<_> = tests.iter().filter_map(|(name, it)| Some((&**name, &*it.as_ref()?.kind))).collect();
        assert_eq!(failed, [("mended", "no-longer-fails"), ("emptied", "missing"), ("gone", "missing")]);
    }
}
