//! `--engine reference`: the reference threader, behind the interface of the fast passes.

use thimble_certificate::Checker;
use thimble_ir::Function;
use thimble_passes::{Loops, Options, Pass, Refuted, Report};
use thimble_reference::threader;

use crate::outcome::Failure;

/// Fails if the passes or options ask for something that the reference does not support.
pub fn offer(passes: &[Pass], options: &Options) -> Result<(), Failure> {
    match passes.iter().find(|&&pass| pass != Pass::Thread) {
        Some(pass) => Err(Failure::new(format_args!("the reference engine offers `thread` alone, and not `{pass}`"))),
        None if options.remarks => Err(Failure::new("the reference engine writes no remarks")),
        None => Ok(()),
    }
}

/// As [`thimble_passes::optimize`], for what [`offer`] accepts.
pub fn optimize(
    function: &mut Function,
    passes: &[Pass],
    options: &Options,
    mut checker: Option<&mut dyn Checker>,
) -> Result<Report, Box<Refuted>> {
    let mut report = Report::new(function);
    for &pass in passes {
        report.record(function, |function, report| {
            let done = threader::thread(function, options.loops == Loops::Keep, checker.as_deref_mut());
            let done = done.map_err(|refuted| {
                let threader::Refuted { reason, before, after, .. } = *refuted;
                Box::new(Refuted { pass, reason, before, after })
            })?;
            report.threads += done.threads;
            report.proved += if checker.is_some() { done.threads + done.folds } else { 0 };
            report.unknown += done.unknown;
            Ok::<(), Box<Refuted>>(())
        })?;
    }
    Ok(report)
}
