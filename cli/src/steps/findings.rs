//! Saves a refuted step or a crash as a shrunk finding.
//!
//! Shrinking needs a command that reproduces the failure from the module alone. Several commands may be tried, such as
//! one for each occurrence of the pass in its pipeline. If none reproduces it, as when the pass depends on an analysis
//! that an earlier pass has cached, the step is saved unshrunk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use thimble_fuzz::shrink::DEFAULT_TESTS;
use thimble_fuzz::{Case, External, Finding, Kind, Origin, Outcome, Stage, is_untouched_finding, test_catching_panics};
use thimble_ir::Module;
use thimble_pipeline::{OptCommand, pass_name};
use thimble_steps::{Crash, Evidence};

use crate::fuzz::files::{FUEL, case_of};
use crate::fuzz::progress::is_interrupted;
use crate::fuzz::subject::{Chosen, SubjectArguments};
use crate::input::to_text;
use crate::outcome::Failure;
use crate::reduce::{Step, shrink_until_interrupted};

type Fault = thimble_fuzz::Failure;

/// What has gone wrong.
#[derive(Clone, Copy)]
pub enum Trouble<'a> {
    Refuted(&'a Evidence),
    Crashed(&'a Crash),
}

/// A finding that is still to be made.
pub struct Lead<'a> {
    pub trouble: Trouble<'a>,
    /// What its folder is named after, and its number.
    pub label: &'a str,
    pub number: usize,
    /// The pass at fault, if that is known.
    pub pass: Option<&'a str>,
    /// The command that it was found with, from standard input to standard output.
    pub command: &'a str,
}

impl Lead<'_> {
    /// Writes the finding into a folder under `out`, and gives its path. `None` if its module cannot be read.
    pub fn save(&self, out: &Path) -> Result<Option<PathBuf>, Failure> {
        let Some(case) = self.case() else { return Ok(None) };
        let mut commands = self.commands().into_iter().take_while(|_| !is_interrupted());
        let mut shows = |command: &OptCommand| self.reproduce(&command.to_string(), &case).is_some();
        let showing = commands.find(|command| self.reproduce(command, &case).is_some());
        let simplest =
            showing.map(|it| OptCommand::parse(&it).map_or(it, |command| command.simplify(&mut shows).to_string()));
        let (mut finding, case, fault) = match simplest.and_then(|command| self.reproduce(&command, &case)) {
            Some((chosen, fault)) => self.shrink(&chosen, case, fault)?,
            None => {
                let Some(fault) = self.fault(&case) else { return Ok(None) };
                let origin = Origin::new(0, &External::new(self.command, Duration::MAX));
                (unshrunk(Finding::new(&origin, self.number as u64, &case, &fault)), case, fault)
            }
        };
        finding.pass = self.pass.map(str::to_owned).or(finding.pass);
        let label: String =
            self.label.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).take(80).collect();
        let first = format!("{}-{label}-{}", finding.kind, self.number);
        let mut names = [first.clone()].into_iter().chain((2..).map(|copy| format!("{first}-{copy}")));
        let is_free = |name: &String| !out.join(name).exists() || is_untouched_finding(&out.join(name));
        finding.name = names.find(is_free).expect("some name is free");
        finding.write(out, &case, &fault).map_err(Failure::new)?;
        Ok(Some(out.join(finding.name)))
    }

    fn case(&self) -> Option<Case> {
        let (text, trial) = match self.trouble {
            Trouble::Refuted(evidence) => (evidence.modules[0].clone(), Some(evidence.divergence.trial.clone())),
            Trouble::Crashed(crash) => (to_text(crash.module.clone()).ok()?, None),
        };
        let mut case = case_of(Module::parse(text).ok()?, trial.clone(), 0, FUEL);
        case.trials.retain(|own| trial.as_ref().is_none_or(|trial| own.function == trial.function));
        Some(case)
    }

    /// The commands that may reproduce it, the likeliest first.
    fn commands(&self) -> Vec<String> {
        let expanded = self.pass.and_then(|_| OptCommand::parse(self.command)).map(|command| command.expand());
        let mut commands = Vec::new();
        if let Some((whole, pass)) = expanded.zip(self.pass) {
            // A pass that is known only by its class name could be any pass of the pipeline.
            let is_named = whole.passes().any(|own| pass_name(own) == pass);
            for (place, _) in whole.passes().enumerate().filter(|(_, own)| !is_named || pass_name(own) == pass) {
                let command = whole.keeping(|number| number == place).to_string();
                commands.extend((!commands.contains(&command)).then_some(command));
            }
        }
        commands.push(self.command.to_owned());
        commands
    }

    fn reproduce(&self, command: &str, case: &Case) -> Option<(Chosen, Fault)> {
        let chosen = SubjectArguments::of_command(command).choose(0).ok()?;
        let Outcome::Failed(fault) = test_catching_panics(&*chosen.subject, case) else { return None };
        let is_alike = match self.trouble {
            Trouble::Refuted(_) => matches!(fault.kind, Kind::WrongResult | Kind::Endless),
            Trouble::Crashed(_) => matches!(fault.kind, Kind::Crash | Kind::Hang | Kind::InvalidIr),
        };
        is_alike.then_some((chosen, *fault))
    }

    fn shrink(&self, chosen: &Chosen, case: Case, mut fault: Fault) -> Result<(Finding, Case, Fault), Failure> {
        fault.command = chosen.subject.as_command().map(|it| it.command.clone());
        let whole = Finding::new(&chosen.origin, self.number as u64, &case, &fault);
        let last = shrink_until_interrupted(chosen, case.clone(), fault.clone(), DEFAULT_TESTS)?;
        chosen.subject.health().map_err(Failure::new)?;
        Ok(match last {
            Step::Last(case, fault) => (whole.shrunk_to(&case, &fault), case, *fault),
            Step::Smaller(_) => (unshrunk(whole), case, fault),
        })
    }

    /// The failure as it was seen.
    fn fault(&self, case: &Case) -> Option<Fault> {
        match self.trouble {
            Trouble::Refuted(evidence) => match case.compare(&Module::parse(&*evidence.modules[1]).ok()?) {
                Outcome::Failed(fault) => Some(*fault),
                Outcome::Passed { .. } | Outcome::Unjudged { .. } => None,
            },
            Trouble::Crashed(crash) => {
                let mut fault = Fault::new(Kind::Crash, "the optimizer fails", format!("it {}", crash.description));
                fault.command = Some(self.command.to_owned());
                Some(fault)
            }
        }
    }
}

fn unshrunk(mut finding: Finding) -> Finding {
    finding.stage = Stage::Whole;
    finding
}

/// Saves some findings, and gives a line about each.
pub fn save_all<'a>(leads: impl IntoIterator<Item = Lead<'a>>, out: &Path) -> Result<Vec<String>, Failure> {
    let (leads, mut lines) = (Vec::from_iter(leads), Vec::new());
    let bar = crate::terminal::progress("shrinking", leads.len() as u64);
    for lead in bar.wrap_iter(leads.iter()) {
        lines.push(match lead.save(out)? {
            Some(folder) => format!("the finding for {} is in {}", lead.label, folder.display()),
            None => format!("no finding is saved for {}, as its module cannot be read or run alone", lead.label),
        });
    }
    Ok(lines)
}
