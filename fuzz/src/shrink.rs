//! Makes a failing case smaller while it fails in the same way.
//!
//! Each step is tested on the subject, and kept if the failure has the same kind and cause. No step introduces `undef`
//! or `poison`. A step is refused if it causes undefined behaviour on any of the case's inputs, or creates an
//! instruction that always has undefined behaviour.

pub(crate) mod edit;
mod functions;
mod module;
mod parameters;
mod passes;
mod proposals;
mod trim;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::ObstacleKind;
use thimble_ir::{Function, Module, Value};
use thimble_reference::interpreter::{Argument, End, Program};
use thimble_validate::Trial;
use thimble_validate::dice::digest;
use thimble_validate::inputs::Search;

use self::edit::Edit;
pub use self::functions::failing_part;
use self::proposals::Runs;
use crate::{Case, FUEL, Failure, Kind, Outcome, Subject, test_catching_panics};

/// Enough tests for any generated case, and for real functions of some hundred instructions.
pub const DEFAULT_TESTS: usize = 4000;

const MAX_TRIALS: usize = 16;

/// How many tests a step counts as if it keeps a hang, and so has waited for a time limit.
const HANG_COST: usize = 40;
/// How many tests a step counts as if the failure is that a proof runs out of budget, which each test then spends.
const BUDGET_COST: usize = 200;

/// Shrinks a case that has this failure, with at most `tests` tests. `progress` sees each smaller case.
/// If the subject is a command, the failure that is returned has the shortest command that shows it.
pub fn shrink(
    subject: &dyn Subject,
    case: Case,
    failure: Failure,
    tests: usize,
    progress: &mut dyn FnMut(&Case),
) -> (Case, Failure) {
    match subject.as_command() {
        Some(command) => passes::shrink(command, case, failure, tests, progress),
        None => shrink_module(subject, case, failure, tests, progress),
    }
}

fn shrink_module(
    subject: &dyn Subject,
    mut case: Case,
    failure: Failure,
    tests: usize,
    progress: &mut dyn FnMut(&Case),
) -> (Case, Failure) {
    put_first(&mut case.trials, &failure);
    // Many steps make a loop endless, and each such run burns all its fuel.
    let steps = case.trials.iter().map(|trial| case.program(trial).run(&trial.input, case.fuel).steps).max();
    case.fuel = case.fuel.min(FUEL.max(steps.unwrap_or(0).saturating_mul(2)));
    let (hurried, original) = (subject.hurried(), (case.clone(), failure.clone()));
    let quick = hurried.as_deref().unwrap_or(subject);
    let mut shrinker = Shrinker { subject: quick, case, failure, tests, steps: 0, tried: Default::default(), progress };
    while shrinker.shrink_bodies() || shrinker.shrink_headers() || shrinker.add_parameters() {}
    if shrinker.failure.kind != Kind::Hang || hurried.is_none() {
        return (shrinker.case, shrinker.failure);
    }
    // A case that exceeded the shortened time limit may only be slow, so it is tested with the full limit.
    match test_catching_panics(subject, &shrinker.case) {
        Outcome::Failed(failure) if failure.kind == Kind::Hang => (shrinker.case, *failure),
        _ => original,
    }
}

/// Puts the trial that fails before the others, which stay to guard against new undefined behaviour.
fn put_first(trials: &mut Vec<Trial>, failure: &Failure) {
    if let Some(failing) = &failure.trial {
        trials.retain(|trial| trial != failing && trial.function == failing.function);
        trials.insert(0, failing.clone());
        trials.truncate(MAX_TRIALS);
    }
}

/// Counts the instructions that have undefined behaviour whenever they execute. Such an instruction misleads a reader
/// even if no trial reaches it.
fn certain_traps(module: &Module) -> usize {
    let is_trap = |function: &Function, value: Value| {
        let divisor =
            function.operation(value).filter(|(operator, _)| operator.opcode.is_division()).map(|(_, both)| both[1]);
        let is_assumption = *function[value].model() == thimble_ir::Model::Assume;
        let assumed = is_assumption.then(|| function[value].operands[0]);
        let critical = divisor.or(assumed).or(function.access(value).map(|(address, _)| address));
        critical.is_some_and(|operand| function.as_integer(operand) == Some(0))
    };
    module.functions().iter().map(|one| one.all_instructions().filter(|&value| is_trap(one, value)).count()).sum()
}

struct Shrinker<'a> {
    subject: &'a dyn Subject,
    /// The smallest so far, and its failure.
    case: Case,
    failure: Failure,
    /// How many more tests may be run.
    tests: usize,
    /// How many candidates were kept.
    steps: usize,
    tried: FxHashSet<u64>,
    progress: &'a mut dyn FnMut(&Case),
}

impl Shrinker<'_> {
    /// Tries every edit on every function. Gives whether any was kept.
    fn shrink_bodies(&mut self) -> bool {
        let steps = self.steps;
        self.drop_functions();
        for function in 0..self.case.module.functions().len() {
            proposals::ALL.iter().for_each(|propose| self.sweep(function, *propose));
        }
        self.steps > steps
    }

    fn shrink_headers(&mut self) -> bool {
        let steps = self.steps;
        self.drop_unused();
        self.drop_parameters();
        self.drop_attributes();
        self.steps > steps
    }

    /// Tries each edit of one sort.
    fn sweep(&mut self, function: usize, propose: proposals::Proposer) {
        let module = &self.case.module;
        let trials = self.failure.trial.as_ref().map_or(&self.case.trials[..], std::slice::from_ref);
        let edits = propose(Program::new(module, &module.functions()[function]), Runs { trials, fuel: self.case.fuel });
        self.try_edits(function, &edits);
    }

    fn try_edits(&mut self, function: usize, edits: &[Edit]) {
        // The edits refer to the handles of this copy, which reparsing the text would change.
        let mut module = self.case.module.clone();
        self.in_runs(edits, |this, edits: &[Edit]| {
            let mut edited = module.functions()[function].clone();
            if edits.iter().filter(|edit| edit.apply(&mut edited)).count() == 0 {
                return Attempt::Needless;
            } else if !edit::is_closed(&edited) {
                return Attempt::Refused;
            }
            let old = std::mem::replace(&mut module.functions_mut()[function], edited);
            let attempt = this.attempt(module.to_bytes());
            if attempt != Attempt::Kept {
                module.functions_mut()[function] = old;
            }
            attempt
        });
    }

    /// Attempts all changes, in groups that grow while they succeed. A change is given up only after it fails on its
    /// own.
    fn in_runs<T>(&mut self, mut changes: &[T], mut attempt: impl FnMut(&mut Self, &[T]) -> Attempt) {
        let (mut length, mut streak) = (changes.len().div_ceil(16), 0);
        while !changes.is_empty() && self.tests > 0 {
            let (run, rest) = changes.split_at(length.min(changes.len()));
            match attempt(self, run) {
                Attempt::Kept => (changes, length, streak) = (rest, length << usize::from(streak > 0), streak + 1),
                Attempt::Needless => changes = rest,
                Attempt::Refused if run.len() == 1 => (changes, length, streak) = (rest, 1, 0),
                Attempt::Refused => (length, streak) = (run.len() / 2, 0),
            }
        }
    }

    fn attempt(&mut self, text: Vec<u8>) -> Attempt {
        self.attempt_with(text, self.case.trials.clone())
    }

    /// Accepts a module as the smallest so far if it is valid, is defined on these trials and fails as before.
    fn attempt_with(&mut self, text: Vec<u8>, trials: Vec<Trial>) -> Attempt {
        if self.tests == 0 || !self.tried.insert(digest(&text)) {
            return Attempt::Refused;
        }
        let Some(mut case) = self.candidate(text, trials) else { return Attempt::Refused };
        let kept_trials = case.trials.len();
        if let Some(trial) = &self.failure.trial {
            // The step may have moved the failure to another input. New inputs use `undef` or poison only if the
            // failing one does, because they would expose other, known bugs.
            let [undef, poison] = [Argument::Undef, Argument::Poison].map(|it| trial.input.arguments.contains(&it));
            case.add_trials(Search { attempts: 8, fuel: case.fuel, undef, poison, ..Search::default() });
        }
        let outcome = test_catching_panics(self.subject, &case);
        self.tests = self.tests.saturating_sub(self.cost_of(&outcome));
        match outcome {
            Outcome::Failed(failure) if failure.kind == self.failure.kind && failure.cause == self.failure.cause => {
                case.trials.truncate(kept_trials);
                put_first(&mut case.trials, &failure);
                (self.case, self.failure, self.steps) = (case, *failure, self.steps + 1);
                (self.progress)(&self.case);
                Attempt::Kept
            }
            _ => Attempt::Refused,
        }
    }

    /// How many tests the one with this outcome counts as.
    fn cost_of(&self, outcome: &Outcome) -> usize {
        match (self.failure.kind, outcome) {
            (Kind::Hang, Outcome::Failed(failure)) if failure.kind == Kind::Hang => HANG_COST,
            (Kind::Unproved, _) if self.failure.cause == ObstacleKind::Budget.to_string() => BUDGET_COST,
            _ => 1,
        }
    }

    fn candidate(&self, text: Vec<u8>, mut trials: Vec<Trial>) -> Option<Case> {
        let module =
            Module::parse(text).ok().filter(|module| certain_traps(module) <= certain_traps(&self.case.module))?;
        let (fuel, mut is_undefined) = (self.case.fuel, false);
        trials.retain(|trial| {
            let end = Program::named(&module, &trial.function).map(|program| program.run(&trial.input, fuel).end);
            is_undefined |= matches!(end, Some(End::Undefined(_)));
            end.is_some_and(|end| end.is_complete())
        });
        let has_lost_all =
            trials.is_empty() && self.case.trials.iter().any(|trial| module.function(&trial.function).is_some());
        (!is_undefined && !has_lost_all).then_some(Case { module, trials, fuel, ..self.case })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    Kept,
    Refused,
    /// An earlier step has removed what it would change.
    Needless,
}
