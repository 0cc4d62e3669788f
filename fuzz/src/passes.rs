//! Thimble's own passes as a subject, with the oracle off.

use thimble_ir::verify;
use thimble_passes::{Loops, Options, Pass, optimize};

use crate::subject::generalize;
use crate::{Case, Failure, Kind, Outcome, Subject};

/// Runs the default pipeline in both loop modes, verifies each result and compares its behaviour.
#[derive(Clone, Copy, Debug)]
pub struct Passes;

impl Subject for Passes {
    fn name(&self) -> String {
        "thimble".to_owned()
    }

    fn test(&self, case: &Case) -> Outcome {
        test(case, Loops::Keep).and_then(|| test(case, Loops::Free))
    }
}

fn test(case: &Case, loops: Loops) -> Outcome {
    let (mut after, mut options) = (case.module.clone(), Options::default());
    options.loops = loops;
    for function in after.functions_mut() {
        optimize(function, Pass::DEFAULT_PIPELINE, &options, None).expect("only a checker can refute");
        if let Err(error) = verify(function) {
            return Failure::new(Kind::InvalidIr, generalize(&error.to_string()), format!("{loops:?}: {error}")).into();
        }
    }
    match case.compare(&after) {
        Outcome::Failed(failure) => Failure { detail: format!("{loops:?}: {}", failure.detail), ..*failure }.into(),
        outcome => outcome,
    }
}
