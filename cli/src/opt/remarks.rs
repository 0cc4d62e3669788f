//! Remarks in LLVM's YAML, which `llvm-remarkutil` and `opt-viewer.py` read.

use std::io::{self, Write};

use thimble_ir::Module;
use thimble_passes::{Remark, RemarkKind};

use super::schedule::FunctionResult;

/// Writes the remarks of each function, and one for each function that was left alone.
pub fn write(out: &mut impl Write, module: &Module, results: &[FunctionResult]) -> io::Result<()> {
    for (function, report) in module.functions().iter().zip(results) {
        let (name, Ok(report)) = (&function.signature().name, report) else { continue };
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
    if let Some(place) = remark.location.as_deref().and_then(|node| module.location(node)) {
        writeln!(out, "DebugLoc: {{ File: {}, Line: {}, Column: {} }}", quoted(&place.file), place.line, place.column)?;
    }
    write_ending(out, function, &remark.details)
}

fn write_skip(out: &mut impl Write, function: &str, reason: &str) -> io::Result<()> {
    writeln!(out, "--- !Missed\nPass: thimble\nName: Skipped")?;
    write_ending(out, function, &[("Reason", reason.to_owned())])
}

fn write_ending(out: &mut impl Write, function: &str, details: &[(&str, String)]) -> io::Result<()> {
    writeln!(out, "Function: {}", quoted(function))?;
    if !details.is_empty() {
        writeln!(out, "Args:")?;
    }
    details.iter().try_for_each(|(key, value)| writeln!(out, "  - {key}: {}", quoted(value)))?;
    writeln!(out, "...")
}

/// A YAML scalar. LLVM strips only single quotes, and those cannot hold a control character.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace(char::is_control, "\u{FFFD}"))
}
