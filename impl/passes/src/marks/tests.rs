use thimble_certificate::{Refutation, Region, Rewrite};
use thimble_ir::{Dominators, Function, Node, Op, Printer, Profile, Type};

use crate::testing::{block, case, damaged, optimized, refutation};
use crate::{Loops, Pass};

const CASES: &str = include_str!("cases.ll");

#[track_caller]
fn assert_no_latch_is_marked(function: &Function) {
    let dominators = Dominators::new(function);
    let is_latch = |&block: &_| function.successor_blocks(block).any(|next| dominators.dominates(next, block));
    let mut latches = function.blocks().iter().copied().filter(is_latch);
    assert!(latches.all(|latch| function.loop_mark(latch).is_none()), "{}", Printer::new(function));
}

#[test]
fn an_endless_loop_does_not_get_the_mark_of_a_loop_in_it() {
    assert_no_latch_is_marked(&optimized(&case(CASES, "rotated"), Pass::Thread, Loops::Free));
    assert_no_latch_is_marked(&optimized(&case(CASES, "latches_disagree"), Pass::Thread, Loops::Keep));
    assert_no_latch_is_marked(&optimized(&case(CASES, "entry_is_skipped"), Pass::CfgClean, Loops::Free));
    for pass in [Pass::Vrp, Pass::Fre, Pass::CfgClean] {
        assert_no_latch_is_marked(&optimized(&case(CASES, "entry_is_dropped"), pass, Loops::Keep));
    }
}

#[test]
fn a_mark_that_stays_on_a_new_latch_is_refuted() {
    let before = case(CASES, "entry_is_dropped");
    let latch = block(&before, "inner");
    let restore = |after: &mut Function| {
        *after.node_mut(after.terminator(latch)) = before[before.terminator(latch)].clone();
    };
    for pass in [Pass::Fre, Pass::CfgClean] {
        assert_eq!(damaged(&before, pass, restore), Refutation::StrayLoopMark(latch));
    }
}

#[test]
fn a_marked_latch_that_swallows_an_unmarked_one_is_refuted() {
    let before = case(CASES, "two_latches");
    let (head, spin, mut after) = (block(&before, "head"), block(&before, "spin"), before.clone());
    after.set_targets(head, &[head.into(), head.into()], Profile::None);
    after.remove_blocks(&[spin]);
    assert_eq!(refutation(&before, &after, Rewrite::Merge), Refutation::StrayLoopMark(head));

    let attachments = before[before.terminator(head)].attachments.clone();
    *after.node_mut(after.terminator(head)) = Node { attachments, ..Node::new(Op::Jump, Type::Void, &[]) };
    after.set_targets(head, &[head.into()], Profile::None);
    let rewrite = Rewrite::Speculate(vec![Region { head, blocks: vec![spin], phis: Vec::new() }]);
    assert_eq!(refutation(&before, &after, rewrite), Refutation::StrayLoopMark(head));
}
