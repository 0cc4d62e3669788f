//! The plain lattice and rules against their definitions, and the plain analysis and threaders on small programs.

use std::collections::BTreeSet;

use thimble_ir::{Dominators, Function, Module};
use thimble_oracle::Oracle;
use thimble_reference::set::{Bits, Set};
use thimble_reference::{analysis, paths, rules, threader};
use thimble_word::{MachineWord, Opcode, Operator, Predicate, compare, to_signed};

/// Each arc with one of a few choices of known bits, and the members that it must have.
fn samples(width: u32) -> Vec<(Set, BTreeSet<u128>)> {
    let (size, mut samples) = (1 << width, Vec::new());
    for (first, length) in (0..size).flat_map(|first| (0..size).map(move |length| (first, length))) {
        for (zeros, ones) in [(0, 0), (1, 0), (0, 2), (4, 1), (1, 1)].map(|(zeros, ones)| (zeros % size, ones % size)) {
            let members = (first..=first + length).map(|member| member % size);
            let members = members.filter(|member| member & zeros == 0 && member & ones == ones);
            samples.push((Set::arc(width, first, first + length).with_bits(Bits { zeros, ones }), members.collect()));
        }
    }
    samples
}

fn members(set: &Set) -> BTreeSet<u128> {
    set.members().collect()
}

#[test]
fn sets_hold_what_they_are_given() {
    for (set, expected) in samples(5) {
        assert_eq!(members(&set), expected, "{set}");
        assert!((0..32).all(|pattern| set.contains(pattern) == expected.contains(&pattern)), "{set}");
        assert_eq!(set.bits().ones, expected.iter().fold(31, |ones, member| ones & member), "{set}");
        assert_eq!(set.bits().zeros, expected.iter().fold(31, |zeros, member| zeros & !member), "{set}");
        let signed = || expected.iter().copied().map(|member| (to_signed(member, 5), member));
        assert_eq!(set.signed_bounds(), signed().min().zip(signed().max()).map(|(least, most)| (least.1, most.1)));
    }
    assert!(Set::of(128, [0, u128::MAX]).outside().union(&Set::arc(128, u128::MAX, 0)).is_full());
}

#[test]
fn operations_are_those_of_sets() {
    let samples = samples(3);
    for ((first, firsts), (second, seconds)) in samples.iter().flat_map(|one| samples.iter().map(move |two| (one, two)))
    {
        assert_eq!(members(&first.intersect(second)), firsts & seconds);
        assert!(members(&first.union(second)).is_superset(&(firsts | seconds)));
        assert_eq!(first.is_subset_of(second), firsts.is_subset(seconds));
        let predicate = Predicate::ALL[(firsts.len() * 7 + seconds.iter().sum::<u128>() as usize) % 10];
        let holds = |left, right| compare(predicate, &MachineWord::new(3, left), &MachineWord::new(3, right));
        let expected = firsts.iter().copied().filter(|&left| seconds.iter().any(|&right| holds(left, right)));
        assert_eq!(members(&rules::satisfying(first, predicate, second)), expected.collect());
    }
}

#[test]
fn each_rule_holds_every_result() {
    let (samples, conditions) = (samples(6), samples(1));
    let mut picks = (0..).map(|step: usize| step * 7919);
    for operator in Opcode::all().filter(|&opcode| opcode != Opcode::Bswap).map(Operator::from) {
        let width = match operator.opcode {
            Opcode::ICmp(_) | Opcode::Overflows(_) => 1,
            Opcode::Trunc => 4,
            Opcode::ZExt | Opcode::SExt => 8,
            _ => 6,
        };
        for _ in 0..200 {
            let pool = |index| if (operator.opcode, index) == (Opcode::Select, 0) { &conditions } else { &samples };
            let picked = (0..operator.opcode.arity()).zip(&mut picks);
            let operands: Vec<_> = picked.map(|(index, pick)| &pool(index)[pick % pool(index).len()].0).collect();
            let (set, rows) =
                (rules::forward(operator, &operands, width), rules::table(operator, &operands, width, 4096));
            for (members, result) in rows.unwrap_or_default() {
                assert!(set.contains(result), "{operator} of {members:?} is not in {set}");
            }
        }
    }
}

fn parse(source: &str) -> Function {
    Module::parse(source).unwrap().functions()[0].clone()
}

#[test]
fn the_analysis_narrows_on_edges_and_widens_in_loops() {
    let function = parse(
        "define i32 @f() {
         entry: br label %loop
         loop:  %i = phi i32 [0, %entry], [%next, %body]  %more = icmp ult i32 %i, 100  br i1 %more, label %body, label %exit
         body:  %next = add i32 %i, 1  br label %loop
         exit:  ret i32 %i }",
    );
    let (ends, body) = (analysis::analyze(&function), function.blocks()[2]);
    assert_eq!(ends[&body].set_of(function.instructions(body)[0]).intervals(), [(1, 100)]);
}

#[test]
fn only_enumeration_sees_through_a_range() {
    let function = parse(
        "define void @f(i8 %x, i8 %y) {
         entry: switch i8 %y, label %join [i8 0, label %constant  i8 1, label %masked]
         constant: br label %join
         masked: %low = and i8 %x, 3  br label %join
         join:  %p = phi i8 [%x, %entry], [9, %constant], [%low, %masked]
                %small = icmp ult i8 %p, 4  br i1 %small, label %yes, label %no
         yes:   ret void
         no:    ret void }",
    );
    let (dominators, blocks) = (Dominators::new(&function), function.blocks());
    let ends = |threads: Vec<paths::Thread>| -> Vec<_> {
        threads.iter().map(|thread| (function.source(thread.path[0]), function.target(thread.taken))).collect()
    };
    let (constant, masked) = ((blocks[1], blocks[5]), (blocks[2], blocks[4]));
    assert_eq!(ends(paths::by_constants(&function, &dominators, blocks[3], 3)), [constant]);
    assert_eq!(ends(paths::by_enumeration(&function, &dominators, blocks[3], 3)), [constant, masked]);
}

#[test]
fn the_threader_leaves_no_mark_on_another_loop() {
    let text = "@cell = global i32 0
        define void @f() {
        entry: br label %loop
        loop: %p = phi ptr [ @cell, %entry ], [ %p, %join ]
          %i = phi i64 [ 9223372036854775804, %entry ], [ %next, %join ]
          %is_set = icmp ne ptr %p, null
          br i1 %is_set, label %then, label %join
        then: br label %join
        join: %next = add i64 %i, 1
          %more = icmp ult i64 %next, -9223372036854775808
          br i1 %more, label %loop, label %exit, !llvm.loop !0
        exit: ret void
        }
        !0 = distinct !{!0, !{!\"llvm.loop.mustprogress\"}}";
    let mut module = Module::parse(text).unwrap();
    let report = threader::thread(&mut module.functions_mut()[0], false, Some(&mut Oracle::new()));
    assert!(report.unwrap_or_else(|refuted| panic!("{}", refuted.reason)).threads > 0);
}

#[test]
fn the_oracle_proves_what_the_threader_makes_of_the_saved_cases() {
    let mut threads = 0;
    for folder in ["dead", "traps"] {
        let entries = std::fs::read_dir(format!("{}/../../tests/cases/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for path in entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "ll") {
            for function in Module::parse(std::fs::read(&path).unwrap()).unwrap().functions_mut() {
                let report = threader::thread(function, false, Some(&mut Oracle::new()));
                threads += report.unwrap_or_else(|refuted| panic!("{}: {}", path.display(), refuted.reason)).threads;
            }
        }
    }
    assert!(threads >= 10, "{threads}");
}
