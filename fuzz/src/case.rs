//! One test case: a module, and inputs on which its functions are defined and end.

use std::sync::Arc;

use arbitrary::Unstructured;
use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{Difference, Input, Judgement, Program, judge};

use crate::inputs::{self, Search};
use crate::outline::fingerprint;
use crate::{Failure, Features, Kind, Outcome, case_seed, entropy, generator};

/// The instructions that a run of a case may take. Nearly all generated functions that end need far fewer.
pub const FUEL: u64 = 4000;

/// A module to optimize, with the runs that test the result.
#[derive(Clone, Debug)]
pub struct Case {
    /// The module.
    pub module: Module,
    /// Its inputs. There are none if no run was defined and ended.
    pub trials: Vec<Trial>,
    /// For a subject that needs random numbers. Shrinking keeps it.
    pub seed: u64,
}

/// A function and one of its inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    /// The function's name.
    pub function: Arc<str>,
    /// The input.
    pub input: Input,
}

impl Case {
    /// Case `number` of the campaign with this seed.
    pub fn generate(seed: u64, number: u64, features: Features) -> Self {
        let seed = case_seed(seed, number);
        let bytes = entropy(seed, generator::ENTROPY_BYTES);
        Self::from_text(&generator::module(&mut Unstructured::new(&bytes), features, number), seed, features)
    }

    /// The case that a coverage-guided fuzzer's bytes stand for.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let text = generator::module(&mut Unstructured::new(bytes), Features::all(), 0);
        Self::from_text(&text, crate::dice::digest(bytes), Features::all())
    }

    fn from_text(text: &str, seed: u64, features: Features) -> Self {
        let module = Module::parse(text).unwrap_or_else(|error| panic!("the generator wrote bad IR: {error}\n{text}"));
        Self::new(module, seed, Search { features, ..Search::default() })
    }

    /// A module, with inputs for each function that other modules can call.
    pub fn new(module: Module, seed: u64, search: Search) -> Self {
        let mut trials = Vec::new();
        for function in entry_points(&module) {
            let inputs = inputs::choose(Program::new(&module, function), seed, search).inputs;
            trials.extend(inputs.into_iter().map(|input| Trial { function: function.signature().name.clone(), input }));
        }
        Self { module, trials, seed }
    }

    /// The program that a trial starts.
    pub fn program(&self, trial: &Trial) -> Program<'_> {
        Program::named(&self.module, &trial.function).expect("a trial names a function of its case")
    }

    /// Holds what an optimizer made of the module against it, on every trial. `after` may have other functions too.
    pub fn compare(&self, after: &Module) -> Outcome {
        let is_changed = |old: &Function| {
            after.function(&old.signature().name).is_none_or(|new| fingerprint(old) != fingerprint(new))
        };
        let (changed, mut is_judged) = (self.module.functions().iter().any(is_changed), false);
        for trial in &self.trials {
            let Some(result) = Program::named(after, &trial.function) else { continue };
            match judge(self.program(trial), result, &trial.input, FUEL) {
                Judgement::Refines => is_judged = true,
                Judgement::Unjudged(_) => {}
                Judgement::Refuted(counterexample) => {
                    let (kind, cause) = match counterexample.difference {
                        Difference::Endless => (Kind::Endless, "the result does not end"),
                        Difference::Undefined => (Kind::WrongResult, "the result has undefined behaviour"),
                        _ => (Kind::WrongResult, "the result behaves differently"),
                    };
                    let failure = Failure::new(kind, cause, counterexample.to_string());
                    return Failure { after: Some(after.to_bytes()), trial: Some(trial.clone()), ..failure }.into();
                }
            }
        }
        if is_judged { Outcome::Passed { changed } } else { Outcome::Unjudged { changed } }
    }
}

/// The functions that other modules can call. An optimizer may change what the others take and return.
pub(crate) fn entry_points(module: &Module) -> impl Iterator<Item = &Function> {
    module.functions().iter().filter(|function| {
        module.global(&function.signature().name).is_none_or(|global| !matches!(global.linkage, "internal" | "private"))
    })
}
