use std::io::Write;
use std::process::{Command, Stdio};

use thimble_certificate::Refutation;
use thimble_ir::Module;

use crate::testing::{case, changes, damaged, optimized};
use crate::{Loops, Pass};

const CASES: &str = include_str!("cases.ll");

/// How many phis a module has after LLVM's `lcssa`.
fn phis_after_llvm(module: &Module) -> usize {
    let mut command = Command::new("opt-22");
    command.args(["-S", "-passes=lcssa"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("LLVM 22 is installed");
    child.stdin.take().unwrap().write_all(module.to_string().as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().matches(" = phi ").count()
}

#[test]
fn values_leave_loops_through_phis() {
    insta::assert_snapshot!(changes(CASES, Pass::Lcssa));
}

#[test]
fn llvm_finds_nothing_to_add() {
    let phis = |module: &Module| module.to_string().matches(" = phi ").count();
    let mut module = Module::parse(CASES).unwrap();
    assert!(phis_after_llvm(&module) > phis(&module));
    module.functions_mut().iter_mut().for_each(|function| *function = optimized(function, Pass::Lcssa, Loops::Keep));
    assert_eq!(phis_after_llvm(&module), phis(&module));
}

#[test]
fn a_phi_that_reads_another_value_is_refuted() {
    let reason = damaged(&case(CASES, "one_exit"), Pass::Lcssa, |after| {
        let phi = crate::testing::named(after, "x.lcssa");
        after.node_mut(phi).operands[0] = after.integer(after[phi].ty, 0);
    });
    assert!(matches!(reason, Refutation::WrongOperand { .. }), "{reason}");
}
