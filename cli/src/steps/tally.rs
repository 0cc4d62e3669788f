//! Counts of verdicts, and the lines that list them.

use std::fmt;
use std::io::{self, Write};

use serde::Serialize;
use thimble_ir::{Module, Quoted};
use thimble_report::run::describe_input;
use thimble_steps::{Evidence, Rulings, Verdict};

use crate::outcome::Status;
use crate::terminal::counted;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub identical: usize,
    pub proved: usize,
    pub unknown: usize,
    pub refuted: usize,
    pub assume_defined_inputs: usize,
    /// How many changes outside functions are not proved.
    #[serde(skip)]
    pub differences: usize,
}

impl Tally {
    pub fn of<'a>(all: impl IntoIterator<Item = &'a Rulings>) -> Self {
        let mut tally = Self::default();
        all.into_iter().for_each(|rulings| tally.add(rulings));
        tally
    }

    pub fn add(&mut self, rulings: &Rulings) {
        self.differences += rulings.differences.len();
        for ruling in &rulings.functions {
            match ruling.verdict {
                Verdict::Identical => self.identical += 1,
                Verdict::Proved { assumes_defined_inputs } => {
                    self.proved += 1;
                    self.assume_defined_inputs += usize::from(assumes_defined_inputs);
                }
                Verdict::Unknown { .. } => self.unknown += 1,
                Verdict::Refuted { .. } => self.refuted += 1,
            }
        }
    }

    /// The status of a check with these verdicts, which may have seen a crash, or left something unjudged.
    pub fn status(&self, has_crashed: bool, has_gaps: bool) -> Status {
        if self.refuted > 0 || has_crashed {
            Status::Finding
        } else if self.unknown + self.differences > 0 || has_gaps {
            Status::Unknown
        } else {
            Status::Done
        }
    }

    /// Writes the last lines of a listing.
    pub fn conclude(&self, out: &mut impl Write, cached: usize, is_stopped: bool) -> io::Result<()> {
        if self.assume_defined_inputs > 0 {
            writeln!(
                out,
                "the assumption that no input is undef is part of {}",
                counted(self.assume_defined_inputs, "proof")
            )?;
        }
        if cached > 0 {
            writeln!(out, "the cache had {}", counted(cached, "verdict"))?;
        }
        if is_stopped {
            writeln!(out, "interrupted: these are only the verdicts so far")?;
        }
        writeln!(out, "{self}")
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { identical, proved, unknown, refuted, .. } = self;
        write!(out, "{identical} identical, {proved} proved, {unknown} unknown, {refuted} refuted")
    }
}

/// Lists what is not proved, each after `place`. A verbose listing has the proofs too, and the whole of each reason.
pub fn list(out: &mut impl Write, place: &str, rulings: &Rulings, is_verbose: bool) -> io::Result<()> {
    for ruling in &rulings.functions {
        let start = format!("{place}: @{}: {}", Quoted(&ruling.function), ruling.verdict.name());
        match &ruling.verdict {
            Verdict::Proved { .. } if is_verbose => writeln!(out, "{start}")?,
            Verdict::Identical | Verdict::Proved { .. } => {}
            Verdict::Unknown { reason } if is_verbose => writeln!(out, "{start}: {}", reason.replace('\n', "\n  "))?,
            Verdict::Unknown { reason } => writeln!(out, "{start}: {}", reason.lines().next().unwrap_or_default())?,
            Verdict::Refuted { difference } => writeln!(out, "{start}: {difference}")?,
        }
        ruling.evidence.iter().flat_map(input).try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    rulings.differences.iter().try_for_each(|it| writeln!(out, "{place}: unknown: {}", it.reason))
}

/// The input of a run that differs.
fn input(Evidence { modules, divergence }: &Evidence) -> Vec<String> {
    let module = Module::parse(&*modules[0]).expect("it was run");
    let function = module.function(&divergence.trial.function).expect("it was run");
    describe_input(function, &divergence.trial.input, &divergence.loads)
}
