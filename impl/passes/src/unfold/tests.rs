use thimble_certificate::{Refutation, Rewrite};
use thimble_ir::{Function, Value};

use crate::testing::{checked, functions, named, refutation};

const CASES: &str = include_str!("cases.ll");

fn unfold_all(function: &mut Function) -> String {
    let values: Vec<Value> = function.all_instructions().collect();
    checked(function, |function, rounds| super::apply(function, rounds, &values))
}

/// What the oracle says when the result for one of the cases is damaged.
fn damaged(name: &str, damage: impl FnOnce(&mut Function)) -> Refutation {
    let before = functions(CASES).into_iter().find(|function| &*function.signature().name == name).unwrap();
    let mut after = before.clone();
    unfold_all(&mut after);
    damage(&mut after);
    refutation(&before, &after, Rewrite::Unfold)
}

#[test]
fn selects_become_branches() {
    insta::assert_snapshot!(functions(CASES).iter_mut().map(unfold_all).collect::<String>());
}

#[test]
fn a_branch_without_its_freeze_is_refuted() {
    for name in ["maybe_poison", "call_between", "undef_is_masked"] {
        let reason = damaged(name, |after| {
            after.node_mut(after.terminator(after.entry())).operands[0] = named(after, "c");
        });
        assert!(matches!(reason, Refutation::UndefinedBranch(_)), "{name}: {reason}");
    }
}

#[test]
fn swapped_arms_are_refuted() {
    for (name, phi) in [("well_defined", "x"), ("poison_decides", "x"), ("shared", "z")] {
        let reason = damaged(name, |after| after.node_mut(named(after, phi)).operands.swap(0, 1));
        assert!(matches!(reason, Refutation::WrongOperand { .. }), "{name}: {reason}");
    }
}

#[test]
fn a_branch_on_another_condition_is_refuted() {
    let reason = damaged("undef_is_masked", |after| {
        after.node_mut(named(after, "c.frozen")).operands[0] = named(after, "d");
    });
    assert!(matches!(reason, Refutation::ChangedInstruction(_)), "{reason}");
}

#[test]
fn a_lost_effect_is_refuted() {
    let reason = damaged("call_between", |after| {
        let join = after.block_of(named(after, "x")).unwrap();
        let call = after.instructions(join)[1];
        after.retain_instructions(join, |value| value != call);
    });
    assert!(matches!(reason, Refutation::ChangedInstruction(_)), "{reason}");
}
