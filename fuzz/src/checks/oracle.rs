//! Checks the oracle against the passes and the interpreter: it must refute no round, and no run may refute a round
//! that it proves.

use thimble_certificate::Refutation;
use thimble_ir::Function;
use thimble_oracle::Oracle;
use thimble_passes::{Loops, optimize};
use thimble_reference::threader;
use thimble_smt::Method;

use super::behaviour::options;
use super::rounds::{Recorder, schedule};
use crate::subject::generalize;
use crate::{Case, Failure, Kind, Outcome};

/// Z3's budget for an obligation, a tenth of the usual one. Running more cases finds more bugs than waiting longer.
const BUDGET: u32 = 150_000;

/// An oracle that gives up early.
pub(super) fn hasty_oracle() -> Oracle {
    Oracle::new().with_budget(BUDGET)
}

/// With [`Method::CrossChecked`], the oracle panics if its two decision procedures disagree.
pub(super) fn check(case: &Case, method: Method) -> Outcome {
    let mut outcome = Outcome::Unjudged { changed: false };
    for function in case.module.functions() {
        let mut oracle = hasty_oracle().with_method(method);
        let mut recorder = Recorder { checker: Some(&mut oracle), rounds: Vec::new() };
        if let Err(failure) = rewrite(case, function.clone(), &mut recorder) {
            return Outcome::Failed(failure);
        }
        for round in &recorder.rounds {
            outcome = outcome.and_then(|| match round.compare(case) {
                Outcome::Failed(failure) if failure.kind != Kind::Unrunnable => {
                    let cause = format!("a run refutes a proved {}", round.kind());
                    Failure { cause, detail: format!("{}\n{}", failure.detail, round.describe()), ..*failure }.into()
                }
                outcome => outcome,
            });
        }
    }
    outcome
}

/// Runs the passes, or for one case in eight the reference threader.
fn rewrite(case: &Case, mut function: Function, recorder: &mut Recorder<'_>) -> Result<(), Box<Failure>> {
    let (passes, loops) = schedule(case);
    if (case.seed >> 16).is_multiple_of(8) {
        let report = threader::thread(&mut function, loops == Loops::Keep, Some(recorder));
        return report.map(drop).map_err(|bug| refuted("the reference", &bug.reason, &bug.before, &bug.after));
    }
    let report = optimize(&mut function, &passes, &options(loops), Some(recorder));
    report.map(drop).map_err(|bug| refuted(bug.pass.name(), &bug.reason, &bug.before, &bug.after))
}

fn refuted(author: &str, reason: &Refutation, before: &Function, after: &Function) -> Box<Failure> {
    let cause = format!("a round of {author} is refuted: {}", generalize(&reason.to_string()));
    // What is not valid IR may not be printable either.
    let after = if matches!(reason, Refutation::Invalid(_)) { String::new() } else { format!("after it:\n{after}") };
    Box::new(Failure::new(Kind::Disagreement, cause, format!("{reason}\nbefore the round:\n{before}\n{after}")))
}
