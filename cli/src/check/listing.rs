//! What `thimble check` prints.

use std::io::{self, Write};

use thimble_fuzz::validation::{Divergence, Verdict};
use thimble_ir::{Function, Printer, Quoted, Type};
use thimble_reference::interpreter::{Argument, Input, Region};
use thimble_word::to_signed;

use super::statistics::Statistics;
use super::{Findings, Judged, Sources};
use crate::terminal::counted;

/// How many blocks of a long path are shown at its start, and at its end.
const SHOWN: [usize; 2] = [8, 16];

pub(super) fn write(out: &mut impl Write, findings: &Findings, sources: &Sources, is_verbose: bool) -> io::Result<()> {
    for Judged { names, verdict } in &findings.functions {
        let name = Quoted(&names[0]);
        match verdict {
            Verdict::Proved(simulation) if is_verbose => {
                writeln!(out, "@{name}: proved, with {}", counted(simulation.cut_points.len(), "cut point"))?;
            }
            Verdict::Identical | Verdict::Proved(_) => {}
            Verdict::Unknown(doubt) => {
                writeln!(out, "@{name}: unknown: {}", doubt.explanation.replace('\n', "\n  "))?;
                writeln!(out, "  {} agreed", counted(doubt.agreeing_runs, "run"))?;
            }
            Verdict::Refuted(divergence) => {
                let functions = [0, 1].map(|side| sources.modules()[side].function(&names[side]).expect("it was run"));
                writeln!(out, "@{name}: refuted: {}", divergence.difference)?;
                write_input(out, functions[0], &divergence.trial.input)?;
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
    findings.differences.iter().try_for_each(|difference| writeln!(out, "the modules differ: {difference}"))?;
    let Statistics { identical, proved, unknown, refuted, .. } = Statistics::new(findings);
    writeln!(out, "{identical} identical, {proved} proved, {unknown} unknown, {refuted} refuted")
}

/// Writes the arguments, memory and answers of a run, as indented lines.
pub fn write_input(out: &mut impl Write, function: &Function, input: &Input) -> io::Result<()> {
    let printer = Printer::new(function);
    let shown = |(&parameter, &argument)| {
        format!("{} = {}", printer.value(parameter), describe(function[parameter].ty, argument, input))
    };
    let arguments: Vec<_> = function.parameters().iter().zip(&input.arguments).map(shown).collect();
    writeln!(out, "  arguments: {}", if arguments.is_empty() { "none".to_owned() } else { arguments.join(", ") })?;
    for (number, region) in input.regions.iter().enumerate() {
        let bytes: Vec<_> = region.bytes.iter().take(24).map(|byte| format!("{byte:02x}")).collect();
        writeln!(out, "  object {number} starts with: {}", bytes.join(" "))?;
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
        (Argument::Integer(pattern), Type::Pointer(_)) => {
            let offset = |number| (pattern as u64).checked_sub(Region::address(number)).map(|offset| (offset, number));
            match (0..input.regions.len()).filter_map(offset).min() {
                Some((0, number)) => format!("object {number}"),
                Some((offset, number)) => format!("object {number} + {offset}"),
                None => "null".to_owned(),
            }
        }
        (Argument::Integer(pattern), _) => format!("the bits {pattern:#x}"),
    }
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
