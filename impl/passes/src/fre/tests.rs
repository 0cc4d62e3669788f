use thimble_certificate::{Certificate, Refutation, Reuse, Rewrite};
use thimble_ir::{Dominators, Function, Node, Op, Printer, Type};

use super::apply::{make_jump, place_on_edges};
use super::optimistic;
use crate::testing::{
    block, case, changes, checked, damaged, first_round, functions, named, optimized, refutation, refutation_of,
};
use crate::{Loops, Pass};

const VALUES: &str = include_str!("values.ll");
const LOADS: &str = include_str!("loads.ll");

/// Replaces the first value of each pair by the second in `after`, and returns the oracle's refutation of that reuse.
fn refuted_reuse(before: &Function, mut after: Function, pairs: &[(&str, &str)], reuse: Reuse) -> Refutation {
    let replaced: Vec<_> = pairs.iter().map(|&(old, new)| (named(&after, old), named(&after, new))).collect();
    after.map_operands(|operand| replaced.iter().find(|&&(old, _)| old == operand).map_or(operand, |&(_, new)| new));
    refutation(before, &after, Rewrite::Reuse(Reuse { replaced, ..reuse }))
}

fn reuse_of(certificate: &mut Certificate) -> &mut Reuse {
    let Rewrite::Reuse(reuse) = &mut certificate.rewrite else { panic!("the round is a reuse") };
    reuse
}

/// A loop with a chain of phis, along which a change advances by one phi per iteration. It computes one sum twice.
fn relay(length: usize) -> Function {
    let phis: String =
        (1..=length).rev().map(|it| format!("%p{it} = phi i8 [ 0, %entry ], [ %p{}, %loop ]\n", it - 1)).collect();
    let text = format!(
        "declare i8 @next(i8, i8) define void @f() {{ entry: br label %loop
         loop: {phis} %first = add i8 %p{length}, 1  %second = add i8 1, %p{length}
           %p0 = call i8 @next(i8 %first, i8 %second)  br label %loop }}"
    );
    functions(&text).remove(0)
}

#[test]
fn equal_values_are_computed_once() {
    insta::assert_snapshot!(changes(VALUES, Pass::Fre));
}

#[test]
fn known_bytes_are_not_loaded() {
    insta::assert_snapshot!(changes(LOADS, Pass::Fre));
}

#[test]
fn ranges_alone_do_not_show_what_they_show_with_numbers() {
    for name in ["twins_by_ranges", "twins_by_relations"] {
        let mut before = case(VALUES, name);
        let has_call = |function: &Function| Printer::new(function).to_string().contains("@next");
        assert!(
            has_call(&optimized(&before, Pass::Vrp, Loops::Keep))
                && !has_call(&optimized(&before, Pass::Fre, Loops::Keep))
        );
        let dominators = Dominators::new(&before);
        assert_eq!(optimistic::iterated(&mut before, &dominators, None).unwrap().0.replaced(), [], "{name}");
    }
}

#[test]
fn iterating_finds_all_that_one_sweep_does() {
    for mut function in functions(VALUES).into_iter().chain([relay(3)]) {
        let dominators = Dominators::new(&function);
        let (once, _) = optimistic::swept_once(&mut function, &dominators);
        let (iterated, _) = optimistic::iterated(&mut function, &dominators, None).unwrap();
        for (value, leader) in once.replaced() {
            assert_eq!(iterated.leader(value), iterated.leader(leader), "{}", Printer::new(&function));
        }
    }
}

#[test]
fn too_many_sweeps_leave_what_one_finds() {
    let mut function = relay(40);
    let dominators = Dominators::new(&function);
    assert!(optimistic::iterated(&mut function, &dominators, None).is_none());
    let after = checked(&mut function, |function, rounds| optimistic::run(function, rounds).map(drop));
    assert!(after.contains("@next(i8 %first, i8 %first)"), "{after}");
}

#[test]
fn a_kept_latch_gains_no_load() {
    let text = "declare void @clobber() define void @f(ptr %p) { entry: store i8 1, ptr %p  br label %header
        header: %x = load i8, ptr %p  %more = icmp ne i8 %x, 0  br i1 %more, label %body, label %exit
        body: call void @clobber()  br label %latch
        latch: br label %header
        exit: ret void }";
    let before = &functions(text)[0];
    assert!(!optimized(before, Pass::Fre, Loops::Keep).is_edited());
    let free = optimized(before, Pass::Fre, Loops::Free);
    assert_eq!(free.phis(block(&free, "header")).len(), 1);
}

#[test]
fn reusing_what_may_differ_is_refuted() {
    for name in ["keeps_sum_that_promises_less", "keeps_swapped_difference", "keeps_freezes"] {
        let before = case(VALUES, name);
        let reason = refuted_reuse(&before, before.clone(), &[("second", "first")], Reuse::default());
        assert_eq!(reason, Refutation::FalseClaim(0), "{name}");
    }
}

#[test]
fn a_wrong_guess_about_a_loop_is_refuted() {
    let before = case(VALUES, "keeps_twins_that_part");
    for pairs in [&[("j", "i")][..], &[("j", "i"), ("j.next", "i.next")]] {
        let reason = refuted_reuse(&before, before.clone(), pairs, Reuse::default());
        assert_eq!(reason, Refutation::FalseClaim(pairs.len() - 1));
    }
}

#[test]
fn a_jump_needs_its_decision() {
    let (before, after, mut certificate) = first_round(&case(VALUES, "twins_by_ranges"), Pass::Fre);
    assert!(reuse_of(&mut certificate).decisions.pop().is_some());
    let reason = refutation_of(&before, &after, &certificate);
    assert!(matches!(reason, Refutation::ChangedBlock(_)), "{reason}");
}

/// The two cases differ in one constant, so the rewrite of the one can be claimed for the other.
#[test]
fn a_false_decision_is_refuted() {
    let (.., mut certificate) = first_round(&case(VALUES, "twins_by_ranges"), Pass::Fre);
    let (reuse, before) = (reuse_of(&mut certificate), case(VALUES, "keeps_twins_that_ranges_part"));
    let mut after = before.clone();
    after.map_operands(|operand| reuse.replaced.iter().find(|pair| pair.0 == operand).map_or(operand, |pair| pair.1));
    let edge = before.edge_between(block(&before, "body"), block(&before, "latch")).unwrap();
    make_jump(&mut after, &Dominators::new(&before), edge);
    let claim = reuse.replaced.len();
    let reason = refutation_of(&before, &after, &certificate);
    assert_eq!(reason, Refutation::FalseClaim(claim));
}

#[test]
fn reusing_bytes_that_may_have_changed_is_refuted() {
    let names = [
        "overlap",
        "may_alias",
        "char",
        "escaped_slot",
        "fence",
        "volatile",
        "reload_that_promises_less",
        "load_that_may_not_run",
    ];
    for name in names {
        let before = case(LOADS, &format!("keeps_{name}"));
        assert_eq!(
            refuted_reuse(&before, before.clone(), &[("x", "a")], Reuse::default()),
            Refutation::FalseClaim(0),
            "{name}"
        );
    }
}

#[test]
fn a_phi_with_swapped_inputs_is_refuted() {
    let reason = damaged(&case(LOADS, "across_a_join"), Pass::Fre, |after| {
        after.node_mut(after.phis(block(after, "end"))[0]).operands.swap(0, 1);
    });
    assert_eq!(reason, Refutation::FalseClaim(0));
}

#[test]
fn a_load_that_runs_too_early_is_refuted() {
    for name in ["keeps_load_that_may_not_run", "keeps_sanitized_load"] {
        let before = case(LOADS, name);
        let (mut after, load, end) = (before.clone(), named(&before, "x"), block(&before, "end"));
        let early = after.create(Node { name: None, ..before[load].clone() });
        place_on_edges(&mut after, &Dominators::new(&before), &[(before.incoming(end)[1], vec![early])]);
        let phi = Node::new(Op::Phi, Type::Integer(32), &[named(&before, "a"), early]);
        let phi = after.create(Node { name: Some("joined".into()), ..phi });
        after.insert(end, 0, &[phi]);
        let reuse = Reuse { moved: vec![(early, load)], ..Reuse::default() };
        assert_eq!(
            refuted_reuse(&before, after, &[("x", "joined")], reuse),
            Refutation::ChangedInstruction(early),
            "{name}"
        );
    }
}
