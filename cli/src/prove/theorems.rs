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
    let statistics = Statistics::new(&theorems, &verdicts);
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics)?;
    }
    super::print(|out| list(out, &theorems, &verdicts))?;
    say(&statistics);
    Ok(statistics.status())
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

fn create_folder(folder: &Path) -> Result<(), Failure> {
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

/// `docs/prove.md` describes each field.
#[derive(Serialize)]
struct Statistics {
    version: u32,
    proved: usize,
    proved_for_all_widths: usize,
    unknown: usize,
    refuted: usize,
    trivial: usize,
    operators: Vec<&'static str>,
    solver: String,
}

impl Statistics {
    fn new(theorems: &[Theorem], verdicts: &[Verdict]) -> Self {
        let count = |counts: fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| counts(verdict)).count();
        let mut operators: Vec<_> = theorems.iter().map(|theorem| theorem.group).collect();
        operators.dedup();
        operators.retain(|group| !FOUNDATIONS.contains(group));
        Self {
            version: 1,
            proved: count(|verdict| matches!(verdict, Verdict::Proved(_))),
            proved_for_all_widths: count(|verdict| *verdict == Verdict::Proved(Coverage::AllWidths)),
            unknown: count(|verdict| matches!(verdict, Verdict::Unknown(_))),
            refuted: count(|verdict| matches!(verdict, Verdict::Refuted(_))),
            trivial: count(|verdict| *verdict == Verdict::Trivial),
            operators,
            solver: thimble_proofs::solver_version(),
        }
    }

    fn status(&self) -> Status {
        match (self.refuted, self.unknown) {
            (0, 0) => Status::Done,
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
