//! Helpers for the tests of steps that are no pass of their own.

use thimble_ir::certificate::{Refutation, Rewrite};
use thimble_ir::{Certificate, Checker, Function, Module, Printer, Value, Verdict};
use thimble_oracle::Oracle;

use crate::rounds::{Checked, Rounds};
use crate::{Options, Pass, Report};

/// The functions of a module.
pub fn functions(text: &str) -> Vec<Function> {
    Module::parse(text).expect("the test's module is valid").functions().to_vec()
}

/// The value of this name.
pub fn named(function: &Function, name: &str) -> Value {
    let mut values = function.parameters().iter().copied().chain(function.all_instructions());
    values.find(|&value| function[value].name.as_deref() == Some(name)).expect("the function has this value")
}

/// Runs a step under the oracle, and prints the result.
pub fn checked(
    function: &mut Function,
    step: impl FnOnce(&mut Function, &mut Rounds<'_, '_>) -> Checked<()>,
) -> String {
    let (options, mut oracle, mut report) = (Options::default(), Oracle::new(), Report::default());
    let outcome = step(function, &mut Rounds::new(Pass::Thread, &options, Some(&mut oracle), &mut report));
    outcome.unwrap_or_else(|refuted| panic!("{}\n{}", refuted.reason, Printer::new(&refuted.after)));
    format!("{}\n\n", Printer::new(function))
}

/// Why the oracle refutes a rewrite.
#[track_caller]
pub fn refutation(before: &Function, after: &Function, rewrite: Rewrite) -> Refutation {
    match Oracle::new().check(before, after, &Certificate { rewrite, facts: Vec::new() }) {
        Verdict::Refuted(reason) => reason,
        verdict => panic!("{verdict:?}:\n{}", Printer::new(after)),
    }
}
