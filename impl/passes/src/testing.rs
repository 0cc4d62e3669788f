//! Helpers for the tests of passes and their steps.

use thimble_certificate::{Certificate, Checker, Refutation, Rewrite, Verdict};
use thimble_ir::{Block, Function, Module, Printer, Value};
use thimble_oracle::Oracle;

use crate::rounds::{Checked, Rounds};
use crate::{Loops, Options, Pass, Report, optimize};

/// The functions of a module.
pub fn functions(text: &str) -> Vec<Function> {
    Module::parse(text).expect("the test's module is valid").functions().to_vec()
}

/// The function of this name in a module.
pub fn case(text: &str, name: &str) -> Function {
    functions(text).into_iter().find(|function| &*function.signature().name == name).expect("the module has it")
}

/// The block of this name.
pub fn block(function: &Function, name: &str) -> Block {
    let is_it = |block: &Block| function.block_name(*block).is_some_and(|own| &**own == name);
    function.blocks().iter().copied().find(is_it).expect("the function has this block")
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
    refutation_of(before, after, &Certificate { rewrite, facts: Vec::new() })
}

/// The same for a rewrite with facts.
#[track_caller]
pub fn refutation_of(before: &Function, after: &Function, certificate: &Certificate) -> Refutation {
    match Oracle::new().check(before, after, certificate) {
        Verdict::Refuted(reason) => reason,
        verdict => panic!("{verdict:?}:\n{}", Printer::new(after)),
    }
}

/// The result of a pass on a function. The oracle must prove every rewrite, and the result must be the same without the
/// oracle.
pub fn optimized(function: &Function, pass: Pass, loops: Loops) -> Function {
    let (mut proved, mut unchecked, options) =
        (function.clone(), function.clone(), Options { loops, ..Options::default() });
    let report = optimize(&mut proved, &[pass], &options, Some(&mut Oracle::new()));
    let report = report.unwrap_or_else(|refuted| panic!("{}\n{}", refuted.reason, Printer::new(&refuted.after)));
    assert_eq!(report.unknown, 0, "{}", Printer::new(function));
    optimize(&mut unchecked, &[pass], &options, None).expect("only a checker can refute");
    assert_eq!(Printer::new(&proved).to_string(), Printer::new(&unchecked).to_string());
    proved
}

/// Prints the functions that a pass changes. They must be just those whose names do not begin with `keeps_`.
pub fn changes(text: &str, pass: Pass) -> String {
    let print = |function: &Function| format!("{}\n\n", Printer::new(function));
    let change = |before: &Function| {
        let after = print(&optimized(before, pass, Loops::Keep));
        let is_kept = before.signature().name.starts_with("keeps_");
        assert_eq!(after == print(before), is_kept, "{after}");
        (!is_kept).then_some(after)
    };
    functions(text).iter().filter_map(change).collect()
}

/// The function before and after a pass's first round, and the round's certificate. The oracle must prove it.
pub fn first_round(function: &Function, pass: Pass) -> (Function, Function, Certificate) {
    struct Recorder(Option<(Function, Function, Certificate)>);
    impl Checker for Recorder {
        fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
            self.0.get_or_insert_with(|| (before.clone(), after.clone(), certificate.clone()));
            Verdict::Proved
        }
    }
    let mut recorder = Recorder(None);
    optimize(&mut function.clone(), &[pass], &Options::default(), Some(&mut recorder)).expect("nothing is refuted");
    let (before, after, certificate) = recorder.0.expect("the pass changes the function");
    assert_eq!(Oracle::new().check(&before, &after, &certificate), Verdict::Proved);
    (before, after, certificate)
}

/// Why the oracle refutes the first round of a pass, once its result is damaged.
#[track_caller]
pub fn damaged(function: &Function, pass: Pass, damage: impl FnOnce(&mut Function)) -> Refutation {
    let (before, mut after, certificate) = first_round(function, pass);
    damage(&mut after);
    refutation_of(&before, &after, &certificate)
}
