//! What `thimble check` prints.

use std::io::{self, Write};

use thimble_ir::{Function, Printer, Quoted};
use thimble_report::run::describe_input;
use thimble_validate::{Divergence, Findings, Judged, ObstacleReport, Verdict};

use super::Sources;
use super::statistics::Statistics;
use crate::terminal::counted;

/// How many blocks of a long path are shown at its start, and at its end.
const SHOWN: [usize; 2] = [8, 16];

pub(super) fn write(out: &mut impl Write, findings: &Findings, sources: &Sources, is_verbose: bool) -> io::Result<()> {
    for judged @ Judged { names, verdict, .. } in &findings.functions {
        let name = Quoted(&names[0]);
        match verdict {
            Verdict::Proved(simulation) if is_verbose => {
                let assuming = if simulation.assumes_defined_inputs { ", if its inputs are defined" } else { "" };
                writeln!(out, "@{name}: proved{assuming}, with {}", counted(simulation.cut_points.len(), "cut point"))?;
            }
            Verdict::Identical | Verdict::Proved(_) => {}
            Verdict::Unknown(doubt) => {
                writeln!(out, "@{name}: unknown: {}", doubt.explanation.replace('\n', "\n  "))?;
                writeln!(out, "  {}", runs(judged, doubt))?;
            }
            Verdict::Refuted(divergence) => {
                let functions = [0, 1].map(|side| sources.modules()[side].function(&names[side]).expect("it was run"));
                writeln!(out, "@{name}: refuted: {}", divergence.difference)?;
                let input = describe_input(functions[0], &divergence.trial.input, &divergence.loads);
                input.iter().try_for_each(|line| writeln!(out, "  {line}"))?;
                write_paths(out, functions, divergence)?;
            }
        }
    }
    for (names, change) in [(&findings.added, "added"), (&findings.removed, "removed")] {
        names.iter().try_for_each(|name| writeln!(out, "@{}: {change}", Quoted(name)))?;
    }
    if findings.is_reordered {
        writeln!(out, "the functions are in another order")?;
    }
    gaps(findings, sources).iter().try_for_each(|gap| writeln!(out, "{gap}"))?;
    let Statistics { identical, proved, unknown, refuted, assume_defined_inputs, .. } = Statistics::new(findings);
    if assume_defined_inputs > 0 {
        writeln!(out, "the assumption that no input is undef is part of {}", counted(assume_defined_inputs, "proof"))?;
    }
    writeln!(out, "{identical} identical, {proved} proved, {unknown} unknown, {refuted} refuted")
}

/// One line for each problem, other than a function's verdict, that keeps the check from succeeding.
pub fn gaps(findings: &Findings, sources: &Sources) -> Vec<String> {
    let nothing = findings.functions.is_empty().then(|| match sources.has_two_modules() {
        true => "no function was compared: none is defined both before and after".to_owned(),
        false => format!(
            "no function was compared: {} must define both @src and @tgt, or be given with AFTER or --against CMD",
            sources.name()
        ),
    });
    let differences = findings.differences.iter().map(|difference| format!("the modules differ: {difference}"));
    findings.unpaired.iter().map(ToString::to_string).chain(differences).chain(nothing).collect()
}

/// For a function with an unknown verdict, how many runs agreed, or why none did.
pub fn runs(judged: &Judged, doubt: &ObstacleReport) -> String {
    let why = judged.obstacle_to_runs.as_ref().map(|obstacle| format!(": {obstacle}"));
    format!("{} agreed{}", counted(doubt.agreeing_runs, "run"), why.unwrap_or_default())
}

fn write_paths(out: &mut impl Write, functions: [&Function; 2], divergence: &Divergence) -> io::Result<()> {
    let [old, new] = [(0, "before"), (1, "after")].map(|(side, title)| {
        let printer = Printer::new(functions[side]);
        let mut rows: Vec<_> = divergence.paths[side].iter().map(|&block| printer.block(block).to_string()).collect();
        if let Some(hidden @ 2..) = rows.len().checked_sub(SHOWN[0] + SHOWN[1]) {
            rows.splice(SHOWN[0]..SHOWN[0] + hidden, [format!("({} more)", hidden + divergence.omitted[side])]);
        }
        rows.insert(0, title.to_owned());
        rows
    });
    let width = old.iter().map(|row| row.chars().count()).max().unwrap_or(0).min(60);
    for number in 0..old.len().max(new.len()) {
        let [old, new] = [&old, &new].map(|rows| rows.get(number).map_or("", String::as_str));
        writeln!(out, "{}", format!("  {old:width$} | {new}").trim_end())?;
    }
    Ok(())
}
