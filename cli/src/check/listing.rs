//! What `thimble check` prints.

use std::io::{self, Write};

use thimble_ir::{Function, Printer, Quoted, Type};
use thimble_reference::interpreter::{Argument, Datum, Input, Region, Shown};
use thimble_validate::{Divergence, Findings, Judged, ObstacleReport, Verdict};
use thimble_word::to_signed;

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
                writeln!(out, "@{name}: proved, with {}", counted(simulation.cut_points.len(), "cut point"))?;
            }
            Verdict::Identical | Verdict::Proved(_) => {}
            Verdict::Unknown(doubt) => {
                writeln!(out, "@{name}: unknown: {}", doubt.explanation.replace('\n', "\n  "))?;
                writeln!(out, "  {}", runs(judged, doubt))?;
            }
            Verdict::Refuted(divergence) => {
                let functions = [0, 1].map(|side| sources.modules()[side].function(&names[side]).expect("it was run"));
                writeln!(out, "@{name}: refuted: {}", divergence.difference)?;
                write_input(out, functions[0], divergence)?;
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
    let Statistics { identical, proved, unknown, refuted, .. } = Statistics::new(findings);
    writeln!(out, "{identical} identical, {proved} proved, {unknown} unknown, {refuted} refuted")
}

/// A line for each thing, besides a function's verdict, that keeps the check from succeeding.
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

/// How many runs of an unknown function agreed, and why if none did.
pub fn runs(judged: &Judged, doubt: &ObstacleReport) -> String {
    let why = judged.obstacle_to_runs.as_ref().map(|obstacle| format!(": {obstacle}"));
    format!("{} agreed{}", counted(doubt.agreeing_runs, "run"), why.unwrap_or_default())
}

/// Writes the arguments, memory and answers of a run, as indented lines.
pub fn write_input(out: &mut impl Write, function: &Function, divergence: &Divergence) -> io::Result<()> {
    let (printer, input) = (Printer::new(function), &divergence.trial.input);
    let shown = |(&parameter, &argument)| {
        format!("{} = {}", printer.value(parameter), describe(function[parameter].ty, argument, input))
    };
    let arguments: Vec<_> = function.parameters().iter().zip(&input.arguments).map(shown).collect();
    writeln!(out, "  arguments: {}", if arguments.is_empty() { "none".to_owned() } else { arguments.join(", ") })?;
    for (number, region) in input.regions.iter().enumerate() {
        let bytes: Vec<_> = region.bytes.iter().take(24).map(|byte| format!("{byte:02x}")).collect();
        writeln!(out, "  object {number} starts with: {}", bytes.join(" "))?;
    }
    for (address, datum) in &divergence.loads {
        let value = match datum {
            Datum::Scalar(scalar) => scalar.bits.pattern().and_then(|pattern| place(pattern as u64, input)),
            _ => None,
        };
        if let Some(place) = place(*address, input) {
            writeln!(out, "  loaded from {place}: {}", value.unwrap_or_else(|| Shown(datum).to_string()))?;
        }
    }
    let calls_outside = function.all_instructions().any(|value| function.call(value).is_some());
    if calls_outside { writeln!(out, "  external calls answer from: {:?}", input.answers) } else { Ok(()) }
}

fn describe(ty: Type, argument: Argument, input: &Input) -> String {
    match (argument, ty) {
        (Argument::Undef, _) => "undef".to_owned(),
        (Argument::Poison, _) => "poison".to_owned(),
        (Argument::Integer(pattern), Type::BOOLEAN) => (pattern & 1 == 1).to_string(),
        (Argument::Integer(pattern), Type::Integer(width)) => to_signed(pattern, width).to_string(),
        (Argument::Integer(pattern), Type::Pointer(_)) => place(pattern as u64, input).unwrap_or("null".to_owned()),
        (Argument::Integer(pattern), _) => format!("the bits {pattern:#x}"),
    }
}

/// What an address is called, if it is in one of the input's objects or at the end of one.
fn place(address: u64, input: &Input) -> Option<String> {
    input.regions.iter().enumerate().find_map(|(number, region)| {
        match address.checked_sub(Region::address(number))? {
            0 => Some(format!("object {number}")),
            offset => (offset <= region.bytes.len() as u64).then(|| format!("object {number} + {offset}")),
        }
    })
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
