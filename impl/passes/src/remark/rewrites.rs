//! Remarks on decided branches, and descriptions of proofs. Names are those of the function just before the round.

use std::collections::BTreeSet;

use thimble_certificate::{Premise, Proof};
use thimble_ir::{Function, Op, Printer};

use super::location_of;
use crate::RemarkKind;
use crate::copier::Shortcut;
use crate::rounds::Rounds;

pub(crate) fn on_shortcuts(function: &Function, shortcuts: &[Shortcut], rounds: &mut Rounds<'_, '_>) {
    let printer = Printer::new(function);
    for shortcut in shortcuts {
        let passed = shortcut.path.iter().map(|&edge| function.source(edge)).chain([shortcut.block]);
        let path: Vec<String> = passed.map(|block| printer.block(block).to_string()).collect();
        let target = |&successor: &u32| function.target(function.successors(shortcut.block)[successor as usize].edge);
        let targets: BTreeSet<_> = shortcut.successors.iter().map(target).collect();
        let targets: Vec<String> = targets.into_iter().map(|block| printer.block(block).to_string()).collect();
        let details = vec![
            ("Path", path.join(" -> ")),
            ("Target", targets.join(" or ")),
            ("Reason", reason(function, &printer, shortcut)),
            ("Proof", describe_proof(function, &printer, &shortcut.proof, rounds)),
        ];
        let name = match (&shortcut.path[..], &targets[..]) {
            ([], [_]) => "Folded",
            ([], _) => "Pruned",
            _ => "Threaded",
        };
        rounds.remark(RemarkKind::Passed, name, || (location_of(function, shortcut.block), details));
    }
}

/// Describes the value of the block's condition on the path.
fn reason(function: &Function, printer: &Printer<'_>, shortcut: &Shortcut) -> String {
    let terminator = &function[function.terminator(shortcut.block)];
    let case = |&successor: &u32| match (&terminator.op, successor) {
        (Op::Branch, _) => (successor == 0).to_string(),
        (Op::Switch, 0) => "none of the cases".to_owned(),
        (Op::Switch, _) => function.successors(shortcut.block)[successor as usize].case.to_string(),
        _ => "the target's address".to_owned(),
    };
    let cases: Vec<String> = shortcut.successors.iter().map(case).collect();
    let tested = terminator.operands[0];
    match function.as_constant(tested) {
        Some(_) => format!("it tests the constant {}", printer.value(tested)),
        None => format!("{} is {}", printer.value(tested), cases.join(" or ")),
    }
}

pub(crate) fn describe_proof(
    function: &Function,
    printer: &Printer<'_>,
    proof: &Proof,
    rounds: &Rounds<'_, '_>,
) -> String {
    if !rounds.is_checked() {
        return "not checked".to_owned();
    }
    let premises = match proof {
        Proof::From(premises) => premises,
        Proof::Cases { .. } => return "proved by cases".to_owned(),
        Proof::Linear(_) => return "proved by linear arithmetic".to_owned(),
    };
    let describe = |premise: &Premise| match *premise {
        Premise::Definition(value) => Some(format!("the definition of {}", printer.value(value))),
        Premise::Taken(edge) => Some(format!(
            "the edge {} -> {}",
            printer.block(function.source(edge)),
            printer.block(function.target(edge))
        )),
        Premise::Executed(value) => function.block_of(value).map(|block| format!("a use in {}", printer.block(block))),
        _ => None,
    };
    let mut grounds: Vec<String> = premises.iter().filter_map(describe).collect();
    match premises.len() - grounds.len() {
        0 => {}
        1 => grounds.push("a proved fact".to_owned()),
        facts => grounds.push(format!("{facts} proved facts")),
    }
    if grounds.is_empty() {
        "proved from the path alone".to_owned()
    } else {
        format!("proved from {}", grounds.join(", "))
    }
}
