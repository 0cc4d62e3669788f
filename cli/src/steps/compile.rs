//! Checks a compiler command: judges its steps, looks for undefined behaviour in its program, and bisects the passes.

use std::io::{self, Write};

use serde::Serialize;
use thimble_steps::compiler::{Bisection, Compiler, Undefined};
use thimble_steps::{Pass, Watcher};

use super::pipeline::Followed;
use super::{Progress, Session, Tally};
use crate::outcome::{Failure, Status};

/// What the runs of a program show.
#[derive(Default)]
pub struct Behaviour {
    undefined: Option<Undefined>,
    bisection: Option<Bisection>,
}

/// The same for `--stats`.
#[derive(Serialize)]
pub struct Statistics<'a> {
    undefined: Option<String>,
    bisection: Option<&'static str>,
    bisected_to: Vec<Culprit<'a>>,
}

#[derive(Serialize)]
struct Culprit<'a> {
    pass: &'a str,
    unit: &'a str,
    bisect_limit: usize,
}

impl Session {
    /// Judges the steps on each module of a command. Given a `test` of the compiled program, it also bisects the
    /// passes.
    pub fn compile(&self, command: &str, test: Option<&str>) -> Result<(Vec<Followed>, Behaviour), Failure> {
        let compiler = Compiler::new(command, self.opt.patience).map_err(Failure::new)?;
        let (mut modules, mut behaviour) = (Vec::new(), Behaviour::default());
        let units = compiler.units().map_err(Failure::new)?;
        for unit in &units {
            let arguments = shlex::try_join(unit.opt_arguments.iter().map(String::as_str)).map_err(Failure::new)?;
            let module = self.follow(unit.name.clone(), format!("{} -S {arguments}", self.opt), &unit.optimizer)?;
            if module.course.functions.iter().any(|name| &**name == "main") && !module.course.is_stopped {
                behaviour.undefined = unit.undefined(&units).map_err(Failure::new)?;
            }
            modules.push(module);
        }
        let progress = Progress::new("bisecting");
        let test =
            test.filter(|_| !progress.is_stopped() && modules.iter().all(|module| module.course.crash.is_none()));
        behaviour.bisection = test.map(|test| compiler.bisect(test, &progress)).transpose().map_err(Failure::new)?;
        Ok((modules, behaviour))
    }
}

impl Behaviour {
    /// The overall status of the check, given the status of its steps.
    pub fn status(&self, of_steps: Status) -> Status {
        match self.bisection {
            // Undefined behaviour is ignored here, because the test may pass arguments that the program needs.
            Some(Bisection::Behaves) => of_steps,
            _ if of_steps == Status::Finding || self.undefined.is_some() => Status::Finding,
            Some(Bisection::Turns(_)) => Status::Finding,
            Some(Bisection::AlwaysFails(_) | Bisection::Stopped) => Status::Unknown,
            None => of_steps,
        }
    }

    pub fn lines(&self, modules: &[Followed]) -> Vec<String> {
        let mut lines = match &self.bisection {
            None | Some(Bisection::Stopped) => Vec::new(),
            Some(Bisection::Behaves) => vec!["the program behaves, so there is nothing to bisect".to_owned()],
            Some(Bisection::AlwaysFails(description)) => {
                vec![format!("the program misbehaves without any pass that can be skipped too: the test {description}")]
            }
            Some(Bisection::Turns(passes)) => passes.iter().map(|pass| turn(pass, modules)).collect(),
        };
        lines.extend(self.undefined.iter().map(ToString::to_string));
        lines
    }

    pub fn list(&self, out: &mut impl Write, modules: &[Followed]) -> io::Result<()> {
        self.lines(modules).iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    pub fn statistics(&self) -> Statistics<'_> {
        let (bisection, passes) = match &self.bisection {
            None | Some(Bisection::Stopped) => (None, &[][..]),
            Some(Bisection::Behaves) => (Some("behaves"), &[][..]),
            Some(Bisection::AlwaysFails(_)) => (Some("always-fails"), &[][..]),
            Some(Bisection::Turns(passes)) => (Some("turns"), &passes[..]),
        };
        let bisected_to = passes.iter().map(|it| Culprit { pass: &it.name, unit: &it.unit, bisect_limit: it.number });
        Statistics {
            undefined: self.undefined.as_ref().map(ToString::to_string),
            bisection,
            bisected_to: bisected_to.collect(),
        }
    }
}

/// Describes the first pass with which a program misbehaves, and the verdict on that step.
fn turn(pass: &Pass, modules: &[Followed]) -> String {
    let steps = || modules.iter().flat_map(|module| &module.course.steps);
    let is_it = |own: &Pass| own.bisect_limit == pass.bisect_limit && own.unit == pass.unit;
    let verdict = match Tally::of(steps().filter(|step| is_it(&step.pass)).map(|step| &step.rulings)) {
        Tally { refuted: 1.., .. } => "that step is refuted",
        Tally { unknown: 1.., .. } | Tally { differences: 1.., .. } => {
            "that step is not proved, so it is at fault unless the program is undefined"
        }
        Tally { proved: 1.., .. } => "that step is proved, so it only brings out another fault, or undefined behaviour",
        Tally { .. } => "that step was not judged, as is none of code generation",
    };
    format!(
        "the program misbehaves from {} on {} on (-opt-bisect-limit={}); {verdict}",
        pass.name, pass.unit, pass.number
    )
}
