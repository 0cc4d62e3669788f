//! Remarks in LLVM's YAML, which `llvm-remarkutil` and `opt-viewer.py` read.

use std::io::{self, Write};

use thimble_ir::Module;
use thimble_passes::{Remark, RemarkKind};

use super::schedule::Optimized;

/// Writes the remarks of each function, and one for each function that was left alone.
pub fn write(out: &mut impl Write, module: &Module, functions: &[Optimized]) -> io::Result<()> {
    for Optimized { name, result, .. } in functions {
        let Ok(report) = result else { continue };
        if let Some(reason) = &report.skipped {
            write_skip(out, name, &reason.to_string())?;
        }
        report.remarks.iter().try_for_each(|remark| write_remark(out, module, name, remark))?;
    }
    module.untouchable().iter().try_for_each(|function| write_skip(out, &function.name, &function.reason.to_string()))
}

fn write_remark(out: &mut impl Write, module: &Module, function: &str, remark: &Remark) -> io::Result<()> {
    let kind = match remark.kind {
        RemarkKind::Passed => "Passed",
        RemarkKind::Missed => "Missed",
        RemarkKind::Analysis => "Analysis",
    };
    writeln!(out, "--- !{kind}\nPass: {}\nName: {}", remark.pass, remark.name)?;
    if let Some(place) = remark.location.as_ref().and_then(|node| module.location(node)) {
        writeln!(out, "DebugLoc: {{ File: {}, Line: {}, Column: {} }}", quoted(&place.file), place.line, place.column)?;
    }
    write_ending(out, function, remark.name, &remark.details)
}

fn write_skip(out: &mut impl Write, function: &str, reason: &str) -> io::Result<()> {
    writeln!(out, "--- !Missed\nPass: thimble\nName: Skipped")?;
    write_ending(out, function, "Skipped", &[("Reason", reason.to_owned())])
}

fn write_ending(out: &mut impl Write, function: &str, name: &str, details: &[(&str, String)]) -> io::Result<()> {
    writeln!(out, "Function: {}", quoted(function))?;
    if !details.is_empty() {
        writeln!(out, "Args:")?;
    }
    for (number, (key, value)) in details.iter().enumerate() {
        let words = words_before(name, key, number == 0);
        if !words.is_empty() {
            writeln!(out, "  - String: {}", quoted(&words))?;
        }
        writeln!(out, "  - {key}: {}", quoted(value))?;
    }
    writeln!(out, "...")
}

/// LLVM's tools show a remark by joining its arguments, so these words make a sentence of them.
fn words_before(name: &str, key: &str, is_first: bool) -> String {
    let words = match (name, key) {
        ("Threaded", "Path") => "threaded ",
        ("Folded", "Path") => "folded the branch of ",
        ("Pruned", "Path") => "pruned the switch of ",
        ("Speculated" | "Merged", "Branch") => "flattened the branch of ",
        ("Replaced", "Value") => "replaced ",
        ("Unknown", "Rewrites") => "rewrites that the checker could not settle: ",
        ("Skipped", "Reason") => "left alone: ",
        ("Threaded" | "Folded" | "Pruned", "Reason") => ", as ",
        (_, "Branch") => "did not thread the branch of ",
        (_, "Reason") if is_first => "",
        (_, "Reason") => ": ",
        (_, "Target") => " to ",
        (_, "Replacement") => " by ",
        (_, "Use") => " at a use in ",
        (_, "Blocks") => " over ",
        (_, "Saving") => ", for a saving of ",
        (_, "Proof") => "; ",
        _ => return format!("{}{}: ", if is_first { "" } else { "; " }, key.to_lowercase()),
    };
    words.to_owned()
}

/// A YAML scalar. LLVM strips only single quotes, and those cannot hold a control character.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace(char::is_control, "\u{FFFD}"))
}
