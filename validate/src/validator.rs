//! The verdict on one function.

mod stages;

use std::fmt::Write;
use std::sync::{Arc, OnceLock};

use thimble_certificate::simulation::{Obstacle, ObstacleKind, Path, Side, Simulation};
use thimble_ir::{Function, Module, Printer};
use thimble_reference::interpreter::Program;
use thimble_relate::relate;
use thimble_simulation::{Comparison, Likeness, Mismatch, Pair, Simulator};

pub use self::stages::{Attempt, Refutation};
use crate::call_sites::OpenCalls;
use crate::context::{Context, Excuse};
use crate::runs::{Divergence, Example, Runs};

/// The work that the search for one function's proof may take, in units of roughly a microsecond.
pub const DEFAULT_BUDGET: u64 = 20_000_000;

/// What is known of one function.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It is unchanged, and so is all that it names.
    Identical,
    /// The oracle has accepted this certificate.
    Proved(Simulation),
    /// No proof was found, and no run shows a fault.
    Unknown(ObstacleReport),
    /// A run differs.
    Refuted(Box<Divergence>),
}

/// Why a function is not proved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObstacleReport {
    /// What stands in the way.
    pub cause: Cause,
    /// A description for the user, with the instructions involved.
    pub explanation: String,
    /// On how many inputs the result did what the original does.
    pub agreeing_runs: usize,
}

/// What stands in the way of a proof.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The functions cannot be compared.
    Mismatch(Mismatch),
    /// The oracle does not accept a step.
    Obstacle(Obstacle),
    /// A run differs, which rules out a proof, but the difference may be legitimate.
    Excused(Excuse, Box<Divergence>),
}

/// Judges the functions of two modules. Verdicts do not depend on each other, or on the machine.
pub struct Validator<'m> {
    pub(crate) comparison: Comparison<'m>,
    context: OnceLock<Context>,
    budget: u64,
    inputs_are_defined: bool,
}

impl<'m> Validator<'m> {
    /// A judge of an original and a result, as they were read. They may be one module.
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let comparison = Comparison::new(before, after);
        Self { comparison, context: OnceLock::new(), budget: DEFAULT_BUDGET, inputs_are_defined: false }
    }

    /// The same judge, with another budget than [`DEFAULT_BUDGET`].
    pub fn with_budget(self, budget: u64) -> Self {
        Self { budget, ..self }
    }

    /// The same judge, which may assume that no argument, loaded value or result of a call is `undef`.
    pub fn with_defined_inputs(self, inputs_are_defined: bool) -> Self {
        Self { inputs_are_defined, ..self }
    }

    /// What differs apart from the functions that have bodies.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        self.comparison.mismatches()
    }

    /// The verdict on a function of the original and one of the result. `None` unless both have bodies.
    pub fn verdict(&self, names: [&str; 2]) -> Option<Verdict> {
        let likeness = self.comparison.likeness(names)?;
        let runs = self.runs(names).filter(|_| !matches!(likeness, Likeness::Identical | Likeness::Adjusted));
        let mut runs = runs.map(|runs| runs.with_open_calls(self.open_calls(names)));
        // A few runs cost less than the search for a proof that does not exist.
        let verdict = match runs.as_mut().and_then(Runs::try_a_few) {
            Some(divergence) => self.weigh(names, divergence),
            None => {
                let mut example = Example::new();
                let verdict = self.prove(likeness, Some(&mut example));
                let runs = runs.as_mut().filter(|_| matches!(verdict, Verdict::Unknown(_)));
                runs.and_then(|runs| runs.try_many(&example, &[])).map_or(verdict, |it| self.weigh(names, it))
            }
        };
        Some(match (verdict, runs) {
            (Verdict::Unknown(report), Some(runs)) => {
                Verdict::Unknown(ObstacleReport { agreeing_runs: runs.agreeing, ..report })
            }
            (verdict, _) => verdict,
        })
    }

    /// A run that differs refutes a function, unless the optimizer may have relied on the rest of the module.
    fn weigh(&self, names: [&str; 2], divergence: Box<Divergence>) -> Verdict {
        let Some(excuse) = (names[0] == names[1] && !divergence.suits_a_call).then(|| self.excuse(names[0])).flatten()
        else {
            return Verdict::Refuted(divergence);
        };
        let explanation = format!("a run differs, but {excuse}\n{}", divergence.difference);
        Verdict::Unknown(ObstacleReport { cause: Cause::Excused(excuse, divergence), explanation, agreeing_runs: 0 })
    }

    fn excuse(&self, name: &str) -> Option<Excuse> {
        self.context().excuse(self.comparison.modules(), name)
    }

    /// The calls through which a local function can be refuted on its own.
    fn open_calls(&self, [name, other]: [&str; 2]) -> OpenCalls {
        let modules = self.comparison.modules();
        let is_local = name == other && modules[0].global(name).is_some_and(|it| it.linkage.is_local());
        let is_open = is_local && self.context().is_merely_local(modules[0], name);
        if is_open { OpenCalls::new(self.context(), modules, name) } else { OpenCalls::default() }
    }

    /// The functions through which other modules reach this one, the nearest first.
    pub(crate) fn entry_points(&self, name: &Arc<str>) -> Vec<Arc<str>> {
        self.context().entry_points(self.comparison.modules()[0], name)
    }

    fn context(&self) -> &Context {
        self.context.get_or_init(|| Context::new(self.comparison.modules()))
    }

    /// The verdict from the proof attempt alone, without any run. It is never [`Verdict::Refuted`].
    pub fn verdict_without_runs(&self, names: [&str; 2]) -> Option<Verdict> {
        Some(self.prove(self.comparison.likeness(names)?, None))
    }

    /// Looks for a run that refutes a function, possibly through one of its callees.
    pub fn divergence(&self, name: &str) -> Option<Box<Divergence>> {
        self.divergence_knowing(name, &[])
    }

    /// The same, with some numbers that are worth trying.
    pub(crate) fn divergence_knowing(&self, name: &str, numbers: &[i128]) -> Option<Box<Divergence>> {
        self.runs([name; 2]).filter(|_| self.excuse(name).is_none())?.try_many(&Example::new(), numbers)
    }

    fn runs(&self, names: [&str; 2]) -> Option<Runs<'_>> {
        let modules = self.comparison.modules();
        Runs::new([Program::named(modules[0], names[0])?, Program::named(modules[1], names[1])?])
            .map(|runs| runs.with_budget(self.budget).with_defined_inputs(self.inputs_are_defined))
    }

    /// Tries a proof. If it fails, `example` receives the solver's candidate for a failing input.
    fn prove(&self, likeness: Likeness<'_>, example: Option<&mut Example>) -> Verdict {
        let unknown = |cause, explanation| Verdict::Unknown(ObstacleReport { cause, explanation, agreeing_runs: 0 });
        match likeness {
            Likeness::Identical => Verdict::Identical,
            Likeness::Adjusted => Verdict::Proved(Simulation::default()),
            Likeness::Incomparable(mismatch) => unknown(Cause::Mismatch(mismatch.clone()), mismatch.to_string()),
            Likeness::Comparable(pair) => {
                let functions = pair.functions();
                let explained = |obstacle| unknown(Cause::Obstacle(obstacle), explain(obstacle, functions));
                self.simulate(*pair, example).map_or_else(explained, Verdict::Proved)
            }
        }
    }

    fn simulate(&self, pair: Pair<'_>, example: Option<&mut Example>) -> Result<Simulation, Obstacle> {
        let strict = self.inputs_are_defined.then(|| pair.clone());
        let functions = pair.functions();
        let simulator = Simulator::assuming(pair, self.inputs_are_defined).with_budget(self.budget);
        let simulation = relate(functions, &simulator, self.budget).map_err(|stuck| {
            if let Some((example, path)) = example.zip(stuck.path) {
                *example = path.example();
            }
            stuck.obstacle
        })?;
        if strict.is_some_and(|pair| Simulator::new(pair).with_budget(self.budget).check(&simulation).is_ok()) {
            return Ok(simulation);
        }
        let simulation = Simulation { assumes_defined_inputs: self.inputs_are_defined, ..simulation };
        simulator.check(&simulation).map(|()| simulation)
    }
}

fn explain(obstacle: Obstacle, functions: [&Function; 2]) -> String {
    let mut text = obstacle.kind.to_string();
    let [old, new] = obstacle.place;
    let shown = match obstacle.kind {
        ObstacleKind::Doubt(access) => vec![(Side::After, access), (Side::Before, old)],
        ObstacleKind::Memory(side, writer) => vec![(side, writer), (Side::Before, old)],
        _ => vec![(Side::Before, old), (Side::After, new)],
    };
    for (side, instruction) in shown {
        let (function, side) = (functions[side as usize], ["before", "after"][side as usize]);
        let (printer, block) = (Printer::new(function), function.block_of(instruction).expect("a place is in a block"));
        let line = printer.instruction(instruction).to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        write!(text, "\n{side}, in {}: {line:.200}", printer.block(block)).expect("a string grows");
    }
    text
}
