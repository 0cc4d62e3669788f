//! One test case: a module, and inputs on which its functions terminate without undefined behaviour.

mod originals;

use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{Counterexample, Difference, Program};
use thimble_validate::inputs::{self, Search};
use thimble_validate::{Trial, Validator, Verdict};

pub(crate) use self::originals::Originals;
use crate::generator::{Generator, Version};
use crate::subject::generalize;
use crate::{Failure, Features, Kind, Outcome};

/// The number of instructions that a run of a case may execute.
pub const FUEL: u64 = inputs::FUEL;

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
        Originals::new(self).compare(after)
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

/// The functions that other modules can call. An optimizer may change the arguments and results of the others.
pub(crate) fn entry_points(module: &Module) -> impl Iterator<Item = &Function> {
    module
        .functions()
        .iter()
        .filter(|function| module.global(&function.signature().name).is_none_or(|global| !global.linkage.is_local()))
}
