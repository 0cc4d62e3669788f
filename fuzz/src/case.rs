//! One test case: a module, and inputs on which its functions terminate without undefined behaviour.

use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{
    Choices, Counterexample, Difference, End, Judgement, Program, Unjudged, judge, runs_by_choice,
};
use thimble_validate::inputs::{self, Search};
use thimble_validate::{Trial, Validator, Verdict};

use crate::generator::{Generator, Version};
use crate::outline::differ;
use crate::subject::generalize;
use crate::{Failure, Features, Kind, Outcome};

/// The number of instructions that a run of a case may execute.
pub const FUEL: u64 = inputs::FUEL;

/// A result that could not be judged is run again to find out why, with this many times the original's fuel.
const RESULT_FUEL_FACTOR: u64 = 25;

/// The work budget for proving one function of a case.
const PROOF_BUDGET: u64 = 2_000_000;

/// How the detail of each [`Kind::Unrunnable`] ends.
pub(crate) const UNRUNNABLE: &str = "it is not known whether the result is right";

/// A module to optimize, with the runs that test the result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The module.
    pub module: Module,
    /// Its inputs. There are none if no run was defined and ended.
    pub trials: Vec<Trial>,
    /// For a subject that needs random numbers. Shrinking keeps it.
    pub seed: u64,
    /// The number of instructions that a run may execute.
    pub fuel: u64,
    /// The features that the generator drew for it. There are none if it was not generated.
    pub features: Features,
    /// Whether the case is judged on its trials alone, with no inputs from the solver. Stored baselines hold the
    /// verdicts that cases of generator version 1 get in this way.
    pub(crate) is_closed: bool,
}

impl Case {
    /// Case `number` of the campaign with this seed. A [`Generator`] offers more choices.
    pub fn generate(seed: u64, number: u64, features: Features) -> Self {
        Generator::new(Version::LATEST, features).case(seed, number)
    }

    /// The case that a coverage-guided fuzzer's bytes stand for.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Generator::default().case_of_bytes(bytes)
    }

    /// A module that the generator made, with inputs.
    pub(crate) fn generated(version: Version, module: Module, features: Features, seed: u64, search: Search) -> Self {
        let is_closed = version == Version::One;
        let mut case = Self { module, trials: Vec::new(), seed, fuel: FUEL, features, is_closed };
        case.add_trials_by(inputs::choose_for_generated, search);
        case
    }

    /// A module, with inputs for each function that other modules can call.
    pub fn new(module: Module, seed: u64, search: Search) -> Self {
        let mut case =
            Self { module, trials: Vec::new(), seed, fuel: search.fuel, features: Features::empty(), is_closed: false };
        case.add_trials(search);
        case
    }

    /// Looks for more inputs.
    pub(crate) fn add_trials(&mut self, search: Search) {
        self.add_trials_by(inputs::choose, search);
    }

    fn add_trials_by(&mut self, choose: fn(Program, u64, Search) -> inputs::Chosen, search: Search) {
        for function in entry_points(&self.module) {
            let inputs = choose(Program::new(&self.module, function), self.seed, search).inputs;
            let trial = |input| Trial { function: function.signature().name.clone(), input };
            self.trials.extend(inputs.into_iter().map(trial));
        }
    }

    /// The program that a trial starts.
    pub fn program(&self, trial: &Trial) -> Program<'_> {
        Program::named(&self.module, &trial.function).expect("a trial names a function of its case")
    }

    /// Compares the optimized module with the original on every trial. `after` may have other functions too. A run that
    /// differs takes priority over a trial on which only the original can be run.
    pub fn compare(&self, after: &Module) -> Outcome {
        if let Some(name) = self.lost_function(after) {
            let failure = Failure::new(Kind::WrongResult, "a function is gone", format!("the result lacks @{name}"));
            return Failure { after: Some(after.to_bytes()), ..failure }.into();
        }
        let is_changed = |old: &Function| after.function(&old.signature().name).is_none_or(|new| differ(old, new));
        let (changed, mut is_judged) = (self.module.functions().iter().any(is_changed), false);
        let mut unrunnable = None;
        for trial in &self.trials {
            let Some(result) = Program::named(after, &trial.function) else {
                unrunnable = unrunnable.or_else(|| unread_body(after, &trial.function));
                continue;
            };
            match judge(self.program(trial), result, &trial.input, self.fuel) {
                Judgement::Refines => is_judged = true,
                Judgement::Unjudged(Unjudged::Undefined | Unjudged::OutOfFuel) => {}
                Judgement::Unjudged(_) => unrunnable = unrunnable.or_else(|| self.unrunnable(result, trial)),
                Judgement::Refuted(counterexample) => {
                    return Failure { after: Some(after.to_bytes()), ..refuted(&counterexample, trial.clone()) }.into();
                }
            }
        }
        match unrunnable {
            Some(failure) => Failure { after: Some(after.to_bytes()), ..failure }.into(),
            None if is_judged => Outcome::Passed { changed },
            None => Outcome::Unjudged { changed },
        }
    }

    /// Reports a failure if the interpreter runs the original to completion but gives up on the result.
    fn unrunnable(&self, result: Program, trial: &Trial) -> Option<Failure> {
        let mut originals = runs_by_choice(self.program(trial), &trial.input, self.fuel);
        let old = originals.next()?;
        // With other nondeterministic choices, the original might take the same path as the result.
        if old.doubtful && old.choices.any() || originals.any(|other| !other.end.is_complete()) {
            return None;
        }
        let fuel = self.fuel.max(FUEL).saturating_mul(RESULT_FUEL_FACTOR);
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

    /// As [`Self::compare`], but also fails unless each function that `after` has kept is proved to refine the
    /// original. A proof never replaces the runs.
    pub(crate) fn compare_and_prove(&self, after: &Module) -> Outcome {
        let runs = self.compare(after);
        if matches!(runs, Outcome::Failed(_)) {
            return runs;
        }
        let validator = Validator::new(&self.module, after).with_budget(PROOF_BUDGET);
        let failure = |function: &Function| match validator.verdict([&function.signature().name; 2])? {
            Verdict::Identical | Verdict::Proved(_) => None,
            Verdict::Unknown(doubt) => {
                let cause = generalize(doubt.explanation.lines().next().unwrap_or_default());
                Some(Failure::new(
                    Kind::Unproved,
                    cause,
                    format!("@{}: {}", function.signature().name, doubt.explanation),
                ))
            }
            Verdict::Refuted(divergence) => {
                let failure = Failure::new(Kind::WrongResult, "the result behaves differently", divergence.difference);
                Some(Failure { trial: Some(divergence.trial), ..failure })
            }
        };
        match self.module.functions().iter().find_map(failure) {
            Some(failure) => Failure { after: Some(after.to_bytes()), without_proof: Some(runs), ..failure }.into(),
            None => runs,
        }
    }

    /// A function that other modules may rely on, and that `after` no longer exports.
    fn lost_function(&self, after: &Module) -> Option<&str> {
        let is_needed = |name: &&str| self.module.global(name).is_some_and(|global| !global.linkage.is_discardable());
        let names = self.module.functions().iter().map(|function| &*function.signature().name);
        names
            .filter(is_needed)
            .find(|name| after.global(name).is_none_or(|global| !global.is_defined || global.linkage.is_local()))
    }
}

/// The failure that a run shows.
pub(crate) fn refuted(counterexample: &Counterexample, trial: Trial) -> Failure {
    let (kind, cause) = match counterexample.difference {
        Difference::Endless => (Kind::Endless, "the result does not end"),
        Difference::Undefined => (Kind::WrongResult, "the result has undefined behaviour"),
        _ => (Kind::WrongResult, "the result behaves differently"),
    };
    Failure { trial: Some(trial), ..Failure::new(kind, cause, counterexample.to_string()) }
}

/// The failure of a result that defines a function in a way that the reader does not model.
fn unread_body(after: &Module, name: &str) -> Option<Failure> {
    after.global(name).filter(|global| global.is_defined)?;
    let detail = format!("the result defines @{name} in a way that Thimble does not understand; {UNRUNNABLE}");
    Some(Failure::new(Kind::Unrunnable, "the result has a body that is not understood", detail))
}

/// The functions that other modules can call. An optimizer may change the arguments and results of the others.
pub(crate) fn entry_points(module: &Module) -> impl Iterator<Item = &Function> {
    module
        .functions()
        .iter()
        .filter(|function| module.global(&function.signature().name).is_none_or(|global| !global.linkage.is_local()))
}
