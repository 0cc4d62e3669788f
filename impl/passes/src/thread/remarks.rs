//! Remarks on what was threaded and what was refused. Names are those of the function just before the round.

use thimble_certificate::{Premise, Proof};
use thimble_ir::{Block, Function, Op, Printer};

use super::policy::Refusal;
use crate::RemarkKind;
use crate::copier::Shortcut;
use crate::remark::location_of;
use crate::rounds::Rounds;

pub(super) fn on_refusals(function: &Function, refusals: &[(Block, Refusal)], rounds: &mut Rounds<'_, '_>) {
    let printer = Printer::new(function);
    for &(block, refusal) in refusals {
        let details = vec![("Branch", printer.block(block).to_string()), ("Reason", refusal.to_string())];
        rounds.remark(RemarkKind::Missed, refusal.name(), || (location_of(function, block), details));
    }
}

pub(super) fn on_shortcuts(function: &Function, shortcuts: &[Shortcut], rounds: &mut Rounds<'_, '_>) {
    let printer = Printer::new(function);
    for shortcut in shortcuts {
        let passed = shortcut.path.iter().map(|&edge| function.source(edge)).chain([shortcut.block]);
        let path: Vec<String> = passed.map(|block| printer.block(block).to_string()).collect();
        let target = function.target(function.successors(shortcut.block)[shortcut.successors[0] as usize].edge);
        let proof = rounds.is_checked().then(|| proof(function, &printer, &shortcut.proof));
        let details = vec![
            ("Path", path.join(" -> ")),
            ("Target", printer.block(target).to_string()),
            ("Reason", reason(function, &printer, shortcut)),
            ("Proof", proof.unwrap_or_else(|| "not checked".to_owned())),
        ];
        let name = if shortcut.path.is_empty() { "Folded" } else { "Threaded" };
        rounds.remark(RemarkKind::Passed, name, || (location_of(function, shortcut.block), details));
    }
}

/// What the path makes of the value that the block tests.
fn reason(function: &Function, printer: &Printer<'_>, shortcut: &Shortcut) -> String {
    let terminator = &function[function.terminator(shortcut.block)];
    let case = |&successor: &u32| match (&terminator.op, successor) {
        (Op::Branch, _) => (successor == 0).to_string(),
        (Op::Switch, 0) => "none of the cases".to_owned(),
        (Op::Switch, _) => function.successors(shortcut.block)[successor as usize].case.to_string(),
        _ => "the target's address".to_owned(),
    };
    let cases: Vec<String> = shortcut.successors.iter().map(case).collect();
    format!("{} is {}", printer.value(terminator.operands[0]), cases.join(" or "))
}

fn proof(function: &Function, printer: &Printer<'_>, proof: &Proof) -> String {
    let Proof::From(premises) = proof else { return "proved by cases".to_owned() };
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
