//! Compares results with a case by running both on its trials.

use std::cell::OnceCell;

use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{Choices, End, Judgement, Original, Program, Unjudged, runs_by_choice};
use thimble_validate::Trial;

use super::{Case, FUEL, UNRUNNABLE, refuted};
use crate::outline::differ;
use crate::subject::generalize;
use crate::{Failure, Kind, Outcome};

/// A result that could not be judged is run again to find out why, with this many times the original's fuel.
const RESULT_FUEL_FACTOR: u64 = 25;

/// The first runs of a case on its trials, which all results that are compared with it share.
pub(crate) struct Originals<'c> {
    pub case: &'c Case,
    runs: Vec<OnceCell<Original<'c>>>,
}

/// What the trials show of a result, if none refutes it.
#[derive(Default)]
struct Unrefuted<'c> {
    is_judged: bool,
    /// The trials on which the interpreter may have given up on the result alone.
    unjudged: Vec<&'c Trial>,
}

impl<'c> Originals<'c> {
    pub fn new(case: &'c Case) -> Self {
        Self { case, runs: case.trials.iter().map(|_| OnceCell::new()).collect() }
    }

    /// See [`Case::compare`].
    pub fn compare(&self, after: &Module) -> Outcome {
        let Unrefuted { is_judged, unjudged } = match self.judge(after) {
            Ok(unrefuted) => unrefuted,
            Err(failure) => return Failure { after: Some(after.to_bytes()), ..*failure }.into(),
        };
        let unrunnable = unjudged.into_iter().find_map(|trial| match Program::named(after, &trial.function) {
            Some(result) => self.unrunnable(result, trial),
            None => unread_body(after, &trial.function),
        });
        let is_changed = |old: &Function| after.function(&old.signature().name).is_none_or(|new| differ(old, new));
        let changed = self.case.module.functions().iter().any(is_changed);
        match unrunnable {
            Some(failure) => Failure { after: Some(after.to_bytes()), ..failure }.into(),
            None if is_judged => Outcome::Passed { changed },
            None => Outcome::Unjudged { changed },
        }
    }

    /// What shows that a result is wrong. One that merely cannot be run may be right, because that code may be dead.
    pub fn refutation(&self, after: &Module) -> Option<Box<Failure>> {
        self.judge(after).err()
    }

    fn judge(&self, after: &Module) -> Result<Unrefuted<'c>, Box<Failure>> {
        if let Some(name) = self.lost_function(after) {
            let detail = format!("the result lacks @{name}");
            return Err(Box::new(Failure::new(Kind::WrongResult, "a function is gone", detail)));
        }
        let (case, mut unrefuted) = (self.case, Unrefuted::default());
        for (trial, runs) in case.trials.iter().zip(&self.runs) {
            let original = || runs.get_or_init(|| Original::new(case.program(trial), &trial.input, case.fuel));
            match Program::named(after, &trial.function).map(|result| original().judge(result)) {
                Some(Judgement::Refines) => unrefuted.is_judged = true,
                Some(Judgement::Unjudged(Unjudged::Undefined | Unjudged::OutOfFuel)) => {}
                Some(Judgement::Unjudged(_)) | None => unrefuted.unjudged.push(trial),
                Some(Judgement::Refuted(counterexample)) => {
                    return Err(Box::new(refuted(&counterexample, trial.clone())));
                }
            }
        }
        Ok(unrefuted)
    }

    /// Reports a failure if the interpreter runs the original to completion but gives up on the result.
    fn unrunnable(&self, result: Program, trial: &Trial) -> Option<Failure> {
        let mut originals = runs_by_choice(self.case.program(trial), &trial.input, self.case.fuel);
        let old = originals.next()?;
        // With other nondeterministic choices, the original might take the same path as the result.
        if old.doubtful && old.choices.any() || originals.any(|other| !other.end.is_complete()) {
            return None;
        }
        let fuel = self.case.fuel.max(FUEL).saturating_mul(RESULT_FUEL_FACTOR);
        [Choices::always(0), Choices::always(u128::MAX), Choices::random(1)].into_iter().find_map(|choices| {
            let new = result.observe(&trial.input, fuel, choices, &mut ());
            // If the result makes more calls than the original, that is a difference in behaviour rather than a limit
            // of the interpreter. It went unjudged because the original's path is uncertain.
            let is_to_blame = old.end.is_complete() && new.events.len() <= old.events.len();
            (is_to_blame && matches!(new.end, End::Unsupported(_))).then(|| {
                let detail = format!("the original {}, but the result {}; {UNRUNNABLE}", old.end, new.end);
                let failure = Failure::new(Kind::Unrunnable, generalize(&format!("the result {}", new.end)), detail);
                Failure { trial: Some(trial.clone()), ..failure }
            })
        })
    }

    /// A function that other modules may rely on, and that `after` no longer exports.
    fn lost_function(&self, after: &Module) -> Option<&str> {
        let is_needed =
            |name: &&str| self.case.module.global(name).is_some_and(|global| !global.linkage.is_discardable());
        let names = self.case.module.functions().iter().map(|function| &*function.signature().name);
        names
            .filter(is_needed)
            .find(|name| after.global(name).is_none_or(|global| !global.is_defined || global.linkage.is_local()))
    }
}

/// The failure of a result that defines a function in a way that the reader does not model.
fn unread_body(after: &Module, name: &str) -> Option<Failure> {
    after.global(name).filter(|global| global.is_defined)?;
    let detail = format!("the result defines @{name} in a way that Thimble does not understand; {UNRUNNABLE}");
    Some(Failure::new(Kind::Unrunnable, "the result has a body that is not understood", detail))
}

#[cfg(test)]
mod tests {
    use thimble_validate::inputs::Search;

    use super::*;

    #[test]
    fn a_result_that_cannot_be_run_fails_but_is_not_refuted() {
        let module = |body| Module::parse(format!("define i8 @f() {{ {body} }}")).unwrap();
        let case = Case::new(module("ret i8 1"), 0, Search::default());
        let originals = Originals::new(&case);
        let unrunnable = module("%dead = freeze <vscale x 1 x i8> poison  ret i8 1");
        assert!(matches!(originals.compare(&unrunnable), Outcome::Failed(failure) if failure.kind == Kind::Unrunnable));
        assert!(originals.refutation(&unrunnable).is_none());
        assert!(originals.refutation(&module("ret i8 2")).is_some());
    }
}
