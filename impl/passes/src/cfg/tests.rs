use thimble_certificate::{Refutation, Region, Rewrite};
use thimble_ir::{Block, Dominators, Function, LoopNest, Node, Op, Printer, Profile, Type};
use thimble_word::{Opcode, Predicate};

use super::Forecast;
use crate::frequency::Frequencies;
use crate::testing::{block, case, changes, damaged, functions, named, optimized, refutation};
use crate::uses::Uses;
use crate::{Loops, Pass};

const CLEAN: &str = include_str!("clean.ll");
const SPECULATE: &str = include_str!("speculate.ll");

/// What the oracle says when the first speculation or hoist in a case is damaged.
fn damaged_step(name: &str, damage: impl FnOnce(&mut Function)) -> Refutation {
    damaged(&case(SPECULATE, name), Pass::CfgSpeculate, damage)
}

fn last_operation(function: &mut Function) -> &mut Node {
    let instructions = function.instructions(function.entry());
    function.node_mut(instructions[instructions.len() - 2])
}

/// The opcodes of a function's instructions, sorted.
fn opcodes(function: &Function) -> Vec<String> {
    let mut opcodes: Vec<_> = function.all_instructions().map(|value| format!("{:?}", function[value].op)).collect();
    opcodes.sort();
    opcodes
}

#[test]
fn what_does_nothing_is_removed() {
    insta::assert_snapshot!(changes(CLEAN, Pass::CfgClean));
}

#[test]
fn what_pays_is_speculated() {
    insta::assert_snapshot!(changes(SPECULATE, Pass::CfgSpeculate));
}

#[test]
fn the_groups_run_apart() {
    let before = case(SPECULATE, "triangle");
    assert!(!optimized(&before, Pass::CfgClean, Loops::Keep).is_edited());
    assert_eq!(optimized(&before, Pass::Cfg, Loops::Keep).blocks().len(), 1);
}

#[test]
fn free_loops_lose_their_empty_blocks() {
    let after = optimized(&case(CLEAN, "keeps_preheader_latch_and_exit"), Pass::Cfg, Loops::Free);
    assert_eq!(
        after.blocks().iter().map(|&it| &**after.block_name(it).unwrap()).collect::<Vec<_>>(),
        ["entry", "header", "end"]
    );
}

#[test]
fn spellings_and_block_orders_end_alike() {
    let (test, end) =
        ("%d = icmp ugt i16 %a, %b", "end: %x = phi i8 [ 3, %entry ], [ 3, %second ], [ 70, %rare ] ret i8 %x");
    let spellings = [
        ["br i1 %c, label %second, label %end".to_owned(), format!("second: {test} br i1 %d, label %rare, label %end")],
        [format!("{test} br i1 %c, label %second, label %end"), "second: br i1 %d, label %rare, label %end".to_owned()],
        [
            "br i1 %c, label %detour, label %end detour: br label %second".to_owned(),
            format!("second: {test} br i1 %d, label %rare, label %end"),
        ],
    ];
    let mut results = Vec::new();
    for [entry, second] in &spellings {
        let mut blocks = [second.as_str(), "rare: br label %end", end];
        for turn in 0..6 {
            blocks.swap(turn % 2, turn % 2 + 1);
            let text = format!("define i8 @f(i1 %c, i16 %a, i16 %b) {{ entry: {entry} {} }}", blocks.join(" "));
            results.push(Printer::new(&optimized(&functions(&text)[0], Pass::Cfg, Loops::Keep)).to_string());
        }
    }
    results.dedup();
    assert_eq!(results.len(), 1, "{results:#?}");
    assert!(!results[0].contains("br "), "{}", results[0]);
}

#[test]
fn the_sense_of_a_test_does_not_matter() {
    let spelled = |first: &str, second: &str| {
        let text = format!(
            "define void @f(i8 %a, ptr %p) {{ entry: {first} second: {second} inside: store i8 0, ptr %p br label %end end: ret void }}"
        );
        opcodes(&optimized(&functions(&text)[0], Pass::Cfg, Loops::Keep)).len()
    };
    let firsts = [
        "%c = icmp ugt i8 %a, 3 br i1 %c, label %second, label %end",
        "%c = icmp ult i8 %a, 4 br i1 %c, label %end, label %second",
    ];
    let seconds = [
        "%d = icmp ult i8 %a, 9 br i1 %d, label %inside, label %end",
        "%d = icmp uge i8 %a, 9 br i1 %d, label %end, label %inside",
    ];
    // An addition, a comparison and a branch; the store and its jump; the return.
    assert_eq!(firsts.map(|first| seconds.map(|second| spelled(first, second))), [[6; 2]; 2]);
}

#[test]
fn the_forecast_names_the_branches_that_go() {
    for (name, goes) in [("triangle", true), ("interval", true), ("keeps_quotient", false), ("keeps_rare_side", false)]
    {
        let function = &case(SPECULATE, name);
        let dominators = Dominators::new(function);
        let nest = LoopNest::new(function, &dominators);
        let frequencies = Frequencies::new(function, &dominators, &nest);
        let forecast = Forecast::new(
            function,
            &dominators,
            &nest,
            &frequencies,
            &Uses::new(function),
            Loops::Keep,
            function.blocks(),
        );
        assert_eq!(forecast.would_speculate(function.entry()), goes, "{name}");
    }
}

#[test]
fn threading_first_spoils_no_selects() {
    let text = "define i8 @f(i8 %key, i8 %a, i8 %b) { entry: %low = icmp ult i8 %key, 100  br i1 %low, label %join, label %high
        high: br label %join
        join: %first = phi i8 [ %a, %entry ], [ %b, %high ]  %tiny = icmp ult i8 %key, 10  br i1 %tiny, label %end, label %large
        large: %last = icmp eq i8 %key, 255  br i1 %last, label %end, label %other
        other: br label %end
        end: %second = phi i8 [ 5, %join ], [ 50, %large ], [ 90, %other ]  %product = mul i8 %first, %second  ret i8 %product }";
    let before = &functions(text)[0];
    let threaded = optimized(before, Pass::Thread, Loops::Keep);
    let [early, late] = [before, &threaded].map(|function| optimized(function, Pass::Cfg, Loops::Keep));
    assert_eq!((late.blocks().len(), opcodes(&late)), (1, opcodes(&early)));
}

#[test]
fn a_record_of_one_path_becomes_poison() {
    let text = "define i32 @f(i1 %c, i32 %a) {\nentry:\n  br i1 %c, label %yes, label %end\nyes:\n  %y = mul i32 %a, 3, !dbg !1\n    \
        #dbg_value(i32 %y, !0, !DIExpression(), !1)\n  br label %end\nend:\n  %x = phi i32 [ %y, %yes ], [ %a, %entry ]\n  ret i32 %x\n}\n\
        !0 = !{}\n!1 = !{}\n";
    let after = Printer::new(&optimized(&functions(text)[0], Pass::Cfg, Loops::Keep)).to_string();
    assert!(after.contains("%y = mul i32 %a, 3\n") && after.contains("#dbg_value(i32 poison"), "{after}");
}

#[test]
fn swapped_arms_are_refuted() {
    for name in ["triangle", "diamond", "product"] {
        let reason = damaged_step(name, |after| last_operation(after).operands.swap(1, 2));
        assert!(matches!(reason, Refutation::WrongOperand { .. }), "{name}: {reason}");
    }
}

#[test]
fn a_plain_and_that_lets_poison_through_is_refuted() {
    let make_plain = |after: &mut Function| {
        let node = last_operation(after);
        node.op = Op::Integer(Opcode::And.into());
        node.operands.truncate(2);
    };
    assert!(matches!(damaged_step("both", make_plain), Refutation::WrongOperand { .. }));
}

#[test]
fn a_branch_on_a_condition_that_was_not_tested_is_refuted() {
    let reason = damaged_step("chosen_test", |after| last_operation(after).operands.swap(1, 2));
    assert!(matches!(reason, Refutation::UndefinedBranch(_)), "{reason}");
}

#[test]
fn an_interval_that_is_one_too_wide_is_refuted() {
    let reason = damaged_step("interval", |after| {
        assert_eq!(last_operation(after).op, Op::Integer(Opcode::ICmp(Predicate::Ult).into()));
        last_operation(after).operands[1] = after.integer(Type::Integer(8), 6);
    });
    assert!(matches!(reason, Refutation::ChangedBlock(_)), "{reason}");
}

#[test]
fn a_flag_on_a_new_sum_is_refuted() {
    let reason = damaged_step("increment", |after| {
        let Op::Integer(operator) = &mut last_operation(after).op else { panic!("it ends in an addition") };
        operator.flags = thimble_word::Flags::NSW;
    });
    assert!(matches!(reason, Refutation::WrongOperand { .. }), "{reason}");
}

/// Flattens some blocks into the entry by hand, with the node from `choose` as the input of `%end`'s phi. Returns the
/// oracle's refutation.
fn flattened(before: &Function, blocks: &[Block], choose: impl FnOnce(&mut Function) -> Node) -> Refutation {
    let (mut after, head, end) = (before.clone(), before.entry(), block(before, "end"));
    let node = choose(&mut after);
    let mut moved: Vec<_> = [&head].into_iter().chain(blocks).flat_map(|&it| after.take_instructions(it)).collect();
    moved.retain(|&value| !matches!(before[value].op, Op::Jump | Op::Branch | Op::Phi));
    after.insert(head, 0, &moved);
    let input = after.append(head, node);
    after.append(head, Node::new(Op::Jump, Type::Void, &[]));
    after.set_targets(head, &[end.into()], Profile::None);
    after.remove_blocks(blocks);
    after.set_phi_input(named(before, "x"), after.outgoing(head)[0], input);
    refutation(before, &after, Rewrite::Speculate(vec![Region { head, blocks: blocks.to_vec(), phis: Vec::new() }]))
}

#[test]
fn speculating_what_can_be_undefined_is_refuted() {
    for name in ["keeps_division", "keeps_load", "keeps_intrinsic_that_can_be_undefined", "keeps_fuzzing_target"] {
        let before = case(SPECULATE, name);
        let (side, operands) = (block(&before, "yes"), ["c", "y", "a"].map(|name| named(&before, name)));
        let select = Node::new(Op::Integer(Opcode::Select.into()), Type::Integer(32), &operands);
        assert_eq!(flattened(&before, &[side], |_| select), Refutation::Hazard(side), "{name}");
    }
}

/// The second iteration swaps the phis. Assigning them one after the other, and not in parallel, would give 2.
#[test]
fn a_region_with_a_cycle_is_refuted() {
    let text = "define i8 @f() { entry: br label %trip
        trip: %again = phi i1 [ true, %entry ], [ false, %trip ]
          %a = phi i8 [ 1, %entry ], [ %b, %trip ]  %b = phi i8 [ 2, %entry ], [ %a, %trip ]
          br i1 %again, label %trip, label %end
        end: %x = phi i8 [ %b, %trip ] ret i8 %x }";
    let before = &functions(text)[0];
    let two = |after: &mut Function| {
        let one = after.integer(Type::Integer(8), 1);
        Node::new(Op::Integer(Opcode::Add.into()), Type::Integer(8), &[one, one])
    };
    assert_eq!(flattened(before, &[block(before, "trip")], two), Refutation::Hazard(block(before, "trip")));
}

#[test]
fn hoisting_what_differs_or_must_stay_is_refuted() {
    for name in ["keeps_different_flags", "keeps_load_behind_a_call", "keeps_common_calls"] {
        let before = case(SPECULATE, name);
        let (mut after, first, twin) = (before.clone(), named(&before, "first"), named(&before, "twin"));
        after.retain_instructions(block(&before, "yes"), |value| value != first);
        after.retain_instructions(block(&before, "no"), |value| value != twin);
        after.insert(before.entry(), 0, &[first]);
        after.map_operands(|operand| if operand == twin { first } else { operand });
        let reason = refutation(&before, &after, Rewrite::Hoist(vec![(first, twin)]));
        assert!(matches!(reason, Refutation::ChangedInstruction(_) | Refutation::Hazard(_)), "{name}: {reason}");
    }
}

#[test]
fn sharing_phis_that_differ_is_refuted() {
    use thimble_certificate::{Reason, Replacement};
    let before = case(CLEAN, "keeps_crossed_phis");
    let replacements = vec![Replacement {
        old: named(&before, "y"),
        new: named(&before, "x"),
        only: None,
        reason: Reason::SameInputs,
    }];
    let mut after = before.clone();
    crate::replace::apply(&mut after, &replacements);
    assert_eq!(refutation(&before, &after, Rewrite::Replace(replacements)), Refutation::FalseClaim(0));
}
