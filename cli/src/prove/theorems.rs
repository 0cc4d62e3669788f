//! Proves the theorems about the kernels, and lists each with the widths that it covers.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;
use thimble_proofs::{Coverage, Evidence, FOUNDATIONS, Theorem, Verdict, Widths};

use super::Arguments;
use crate::outcome::{Failure, Outcome, Status};
use crate::output;
use crate::terminal::{counted, progress, say};

/// Proves the theorems of the operators that are named.
pub fn run(arguments: &Arguments) -> Outcome {
    let theorems = thimble_proofs::theorems(&arguments.operators).map_err(Failure::new)?;
    let widths = if arguments.all_widths { Widths::All } else { Widths::Common };
    let verdicts = prove(&theorems, widths, arguments.emit_smt.as_deref())?;
    let statistics = Statistics::new(&arguments.operators, &theorems, &verdicts);
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics)?;
    }
    super::print(|out| list(out, &theorems, &verdicts))?;
    for operator in &statistics.without_theorem {
        say(format_args!("`{operator}` has no theorem: its rules claim nothing, so nothing is proved of it"));
    }
    say(&statistics);
    // If no operator is named, it is enough that all existing theorems hold.
    let lacks_theorem = !arguments.operators.is_empty() && !statistics.without_theorem.is_empty();
    Ok(statistics.status(lacks_theorem))
}

fn prove(theorems: &[Theorem], widths: Widths, folder: Option<&Path>) -> Result<Vec<Verdict>, Failure> {
    folder.map(create_folder).transpose()?;
    let (bar, failure) = (progress("proving", theorems.len() as u64), OnceLock::new());
    let verdicts = thimble_proofs::prove_all(theorems, widths, |theorem, evidence| {
        if let Some(Err(error)) = folder.map(|folder| export(&folder.join(theorem.group), evidence)) {
            failure.get_or_init(|| error);
        }
        bar.inc(1);
    });
    failure.into_inner().map_or(Ok(verdicts), Err)
}

pub fn create_folder(folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder)
        .map_err(|error| Failure::new(format_args!("cannot create {}: {error}", folder.display())))
}

fn export(folder: &Path, evidence: &[Evidence]) -> Result<(), Failure> {
    create_folder(folder)?;
    evidence.iter().try_for_each(|Evidence { name, text, .. }| {
        output::write(&folder.join(format!("{name}.smt2")), |out| out.write_all(text.as_bytes()))
    })
}

fn list(out: &mut impl Write, theorems: &[Theorem], verdicts: &[Verdict]) -> io::Result<()> {
    let column = theorems.iter().map(|theorem| theorem.name.len()).max().unwrap_or(0);
    let mut claims = theorems.iter().zip(verdicts).filter(|(_, verdict)| **verdict != Verdict::Trivial);
    claims.try_for_each(|(theorem, verdict)| writeln!(out, "{:column$}  {verdict}", theorem.name))
}

/// `docs/reference/prove.md` describes each field.
#[derive(Serialize)]
struct Statistics {
    version: u32,
    proved: usize,
    proved_for_all_widths: usize,
    unknown: usize,
    refuted: usize,
    trivial: usize,
    operators: Vec<&'static str>,
    without_theorem: Vec<&'static str>,
    solver: String,
}

impl Statistics {
    fn new(named: &[String], theorems: &[Theorem], verdicts: &[Verdict]) -> Self {
        let count = |counts: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| counts(verdict)).count();
        let mut operators: Vec<_> = theorems.iter().map(|theorem| theorem.group).collect();
        operators.dedup();
        operators.retain(|group| !FOUNDATIONS.contains(group));
        let claims = || theorems.iter().zip(verdicts).filter(|(_, verdict)| **verdict != Verdict::Trivial);
        let mut without_theorem = thimble_proofs::groups();
        without_theorem.retain(|group| named.is_empty() || named.iter().any(|name| name == group));
        without_theorem.retain(|&group| claims().all(|(theorem, _)| theorem.group != group));
        Self {
            version: 1,
            proved: count(|verdict| matches!(verdict, Verdict::Proved(_))),
            proved_for_all_widths: count(|verdict| *verdict == Verdict::Proved(Coverage::AllWidths)),
            unknown: count(|verdict| matches!(verdict, Verdict::Unknown(_))),
            refuted: count(|verdict| matches!(verdict, Verdict::Refuted(_))),
            trivial: count(|verdict| *verdict == Verdict::Trivial),
            operators,
            without_theorem,
            solver: thimble_proofs::solver_version(),
        }
    }

    fn status(&self, lacks_theorem: bool) -> Status {
        match (self.refuted, self.unknown) {
            (0, 0) if !lacks_theorem => Status::Done,
            (0, _) => Status::Unknown,
            _ => Status::Finding,
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { proved_for_all_widths, unknown, refuted, solver, .. } = self;
        write!(out, "{} proved, {proved_for_all_widths} for all widths; ", counted(self.proved, "theorem"))?;
        write!(out, "{unknown} unknown, {refuted} refuted ({solver})")
    }
}
