//! The search for inputs: the memory that it gives a function, its ordinary values, and what the solver finds.

use std::time::Duration;

use thimble_fuzz::campaign::Source;
use thimble_fuzz::generator::Version;
use thimble_fuzz::{Case, Corpus, External, Features, Generator, Outcome, Stored, Subject};
use thimble_ir::Module;
use thimble_reference::interpreter::{End, Program};
use thimble_validate::inputs::Search;
use thimble_validate::{Divergence, Trial};

/// Ways from the arguments to an address `%q`.
const WAYS: [&str; 12] = [
    "%q = getelementptr i8, ptr %p, i64 16",
    "%q = getelementptr i8, ptr %p, i64 64",
    "%q = getelementptr inbounds i32, ptr %p, i64 100000",
    "%q = getelementptr inbounds i8, ptr %p, i64 -4",
    "%q = getelementptr i32, ptr %p, i64 -20000",
    "%j = add i64 %i, 500  %q = getelementptr inbounds [9 x i32], ptr %p, i64 %j, i64 3",
    "%q = load ptr, ptr %p",
    "%n = load i64, ptr %p  %r = inttoptr i64 %n to ptr  %q = getelementptr i8, ptr %r, i64 128",
    "%a = getelementptr i8, ptr %p, i64 200  %b = load ptr, ptr %a  %d = getelementptr inbounds i8, ptr %b, i64 -80
     %e = load ptr, ptr %d  %q = getelementptr inbounds i8, ptr %e, i64 1000",
    "%q = call ptr @far(ptr %p)",
    "%m = alloca [300 x i32]  call void @llvm.memcpy.p0.p0.i64(ptr %m, ptr %p, i64 1200, i1 false)
     %q = getelementptr i32, ptr %p, i64 299",
    "br label %walk
     walk: %node = phi ptr [%p, %entry], [%next, %walk]  %link = getelementptr i8, ptr %node, i64 72
     %next = load ptr, ptr %link  %end = icmp eq ptr %next, null  br i1 %end, label %last, label %walk
     last: %q = getelementptr i8, ptr %node, i64 96",
];

fn module(way: &str, predicate: &str) -> Module {
    Module::parse(format!(
        "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
         define internal ptr @far(ptr dereferenceable(9000) %p) {{ %q = getelementptr i8, ptr %p, i64 8000  ret ptr %q }}
         define i1 @f(ptr %p, i64 %i) {{ entry: {way}  %v = load i32, ptr %q  %c = icmp {predicate} i32 %v, 5  ret i1 %c }}"
    ))
    .unwrap()
}

#[test]
fn a_wrong_test_of_a_loaded_value_is_found() {
    for (way, seed) in WAYS.into_iter().flat_map(|way| (0..5).map(move |seed| (way, seed))) {
        let case = Case::new(module(way, "slt"), seed, Search { wanted: 32, attempts: 64, ..Search::default() });
        assert!(matches!(case.compare(&module(way, "ult")), Outcome::Failed(_)), "seed {seed}: {way}");
        assert!(matches!(case.compare(&module(way, "slt")), Outcome::Passed { .. }), "seed {seed}: {way}");
    }
}

#[test]
fn no_loaded_pointer_leads_to_a_noalias_argument() {
    let module = |result| {
        let body = "%q = load ptr, ptr %p  store i8 1, ptr %p  store i8 2, ptr %q  %v = load i8, ptr %p";
        Module::parse(format!("define i8 @f(ptr noalias %p) {{ {body}  ret i8 {result} }}")).unwrap()
    };
    let case = Case::new(module("%v"), 0, Search { wanted: 64, attempts: 64, ..Search::default() });
    assert!(matches!(case.compare(&module("1")), Outcome::Passed { .. }));
}

/// Baselines name generated cases by their numbers alone.
#[test]
fn the_inputs_of_generated_cases_stay_the_same() {
    let trials = (0..300).flat_map(|number| Generator::new(Version::One, Features::all()).case(1, number).trials);
    let bytes = trials.flat_map(|trial| trial.to_json().into_bytes());
    assert_eq!(bytes.fold(0u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())), 16767205562607009919);
}

/// Whether a campaign tells two functions apart that differ in the `HOLE` of a text.
fn tells_apart(text: &str, [old, new]: [&str; 2], seed: u64) -> bool {
    let [before, after] = [old, new].map(|it| Module::parse(text.replace("HOLE", it)).unwrap());
    let case = Case::new(before, seed, Search::default());
    let Outcome::Failed(failure) = case.compare_and_solve(&after) else { return false };
    let stored: Trial = serde_json::from_str(&failure.trial.unwrap().to_json()).unwrap();
    let programs = [&case.module, &after].map(|module| Program::named(module, "f").unwrap());
    assert!(Divergence::on(programs, stored.input).is_some(), "the stored input shows nothing: {text}");
    true
}

/// Ways for a number `%x` to enter a function. Each is a piece of IR that defines it, and leaves its last block open.
const SOURCES: [&str; 7] = [
    "%x = xor i32 %a, 1234567",
    "%x = call i32 @get()",
    "%x = load i32, ptr @outside",
    "%q = getelementptr inbounds i8, ptr %p, i64 40  %r = load ptr, ptr %q  %x = load i32, ptr %r",
    "%m = alloca i32  store i32 %a, ptr %m  %y = call i32 @inner(ptr %m)  %x = sub i32 %y, %b",
    "%x = extractelement <2 x i32> %v, i64 1",
    "%s = mul i32 %b, 77  %g = icmp eq i32 %s, 7700077  br i1 %g, label %on, label %off
     off: ret i32 0
     on: %x = add i32 %a, %b",
];

/// An original's test of `%x`, a right result's, and one that is wrong on a few of its values.
const TESTS: [[&str; 3]; 3] = [
    [
        "%t = add i32 %x, 3  %c = icmp slt i32 %t, 90",
        "%t = add i32 %x, 3  %c = icmp sle i32 %t, 89",
        "%c = icmp slt i32 %x, 87",
    ],
    [
        "%t = udiv i32 %x, 1000  %c = icmp ugt i32 %t, 4321",
        "%c = icmp ugt i32 %x, 4321999",
        "%c = icmp uge i32 %x, 4321999",
    ],
    [
        "%t = mul i32 %x, 2001  %c = icmp eq i32 %t, 5",
        "%t = mul i32 %x, -2001  %c = icmp eq i32 %t, -5",
        "%c = or i1 0, 0",
    ],
];

#[test]
fn the_solver_finds_the_few_numbers_on_which_a_result_is_wrong() {
    for (source, [original, right, wrong]) in SOURCES.into_iter().flat_map(|it| TESTS.map(|test| (it, test))) {
        let text = format!(
            "@outside = external global i32  declare i32 @get()  declare void @use(i32)
             define internal i32 @inner(ptr %m) {{ %y = load i32, ptr %m  ret i32 %y }}
             define i32 @f(i32 noundef %a, i32 noundef %b, ptr noundef %p, <2 x i32> noundef %v) {{
               {source}  HOLE  br i1 %c, label %yes, label %no
               yes: call void @use(i32 %a)  ret i32 1
               no: ret i32 2
             }}"
        );
        assert!((0..3).all(|seed| tells_apart(&text, [original, wrong], seed)), "{source}: {wrong}");
        assert!(!tells_apart(&text, [original, right], 0), "{source}: {right}");
    }
}

/// A function's parameters and its body, with what the original and a wrong result have in its hole.
const ORDINARY: [(&str, &str, [&str; 2]); 8] = [
    ("ptr %p, ptr %q", "store i32 1, ptr %p  store i32 2, ptr %q  %r = load i32, ptr %p  ret i32 HOLE", ["%r", "1"]),
    (
        "ptr %p, ptr %q",
        "call void @llvm.HOLE.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)  ret i32 0",
        ["memmove", "memcpy"],
    ),
    (
        "ptr %p, i8 %i",
        "%q = getelementptr inbounds HOLE i32, ptr %p, i8 %i  %r = load i32, ptr %q  ret i32 %r",
        ["", "nuw"],
    ),
    ("float %x", "%y = fadd float %x, HOLE  %r = bitcast float %y to i32  ret i32 %r", ["0.0", "-0.0"]),
    ("half %x", "%c = fcmp HOLE half %x, 1.0  %r = zext i1 %c to i32  ret i32 %r", ["ole", "ule"]),
    ("<4 x i32> %v", "%r = extractelement <4 x i32> %v, i64 HOLE  ret i32 %r", ["1", "2"]),
    ("{ i32, i32 } %s", "%r = extractvalue { i32, i32 } %s, HOLE  ret i32 %r", ["0", "1"]),
    (
        "i1 %a, i1 %b",
        "%c = HOLE  %r = zext i1 %c to i32  ret i32 %r",
        ["select i1 %a, i1 %b, i1 false", "and i1 %a, %b"],
    ),
];

#[test]
fn ordinary_inputs_alias_and_have_special_floats_lanes_and_poison() {
    for (parameters, body, versions) in ORDINARY {
        let [before, after] = versions.map(|it| {
            let text = format!("define i32 @f({parameters}) {{ {} }}", body.replace("HOLE", it));
            let transfers =
                ["memmove", "memcpy"].map(|name| format!("declare void @llvm.{name}.p0.p0.i64(ptr, ptr, i64, i1)\n"));
            Module::parse(transfers.concat() + &text).unwrap()
        });
        let fails = |&seed: &u64| {
            matches!(Case::new(before.clone(), seed, Search::default()).compare(&after), Outcome::Failed(_))
        };
        assert!((0..100).filter(fails).count() >= 5, "{body}");
    }
}

#[test]
fn an_input_replays_what_was_made_on_demand() {
    let module = Module::parse(
        "@table = external global [4 x ptr]  declare ptr @find(i32)
         define i32 @f(ptr noundef %p) {
           %slot = getelementptr [4 x ptr], ptr @table, i64 0, i64 2  %object = load ptr, ptr %slot
           %field = getelementptr inbounds i8, ptr %object, i64 900  %method = load ptr, ptr %field, align 4
           %key = call i32 %method(ptr %p) nounwind willreturn
           %found = call ptr @find(i32 %key) nounwind willreturn
           %far = getelementptr inbounds i8, ptr %found, i64 -600  %r = load i32, ptr %far
           ret i32 %r
         }",
    );
    let case = Case::new(module.unwrap(), 0, Search::default());
    assert!(case.trials.len() >= 3);
    for trial in &case.trials {
        let stored: Trial = serde_json::from_str(&trial.to_json()).unwrap();
        assert!(stored == *trial && trial.to_json().contains("\"format\": 2"));
        let run = case.program(trial).run(&stored.input, case.fuel);
        assert!(matches!(run.end, End::Returned(_)) && run.events.len() == 2, "{}", run.end);
    }
}

/// The cases share a function name, and have conflicting definitions of `@text` and two types for `@use`. Only the
/// types of `@use` force them into separate modules.
#[test]
fn cases_of_a_corpus_share_runs_of_the_command_and_keep_their_verdicts() {
    let mut corpus = Corpus::new(Features::all());
    for (text, ty) in [("ab", "i8"), ("cd", "i8"), ("ef", "i16")] {
        let module = format!(
            "@text = private constant [2 x i8] c\"{text}\"\ndeclare void @use({ty})\ndefine i1 @f({ty} %x) {{\n  \
             %v = load {ty}, ptr @text, align 1\n  call void @use({ty} %v)\n  %c = icmp slt {ty} %x, %v\n  ret i1 %c\n}}\n"
        );
        corpus.add(&Module::parse(module).unwrap());
    }
    let (cases, runs) =
        (Vec::from_iter((0..16).map(|number| corpus.case(1, number))), tempfile::NamedTempFile::new().unwrap());
    let command =
        |edit| External::new(format!("echo >> {}; sed '{edit}'", runs.path().display()), Duration::from_secs(60));
    assert!(corpus.test_batch(&command(""), &cases).iter().all(|outcome| matches!(outcome, Outcome::Passed { .. })));
    assert_eq!(std::fs::read(runs.path()).unwrap().len(), 2);
    let (wrong, fails) = (command("s/icmp slt/icmp ult/"), |outcome: Outcome| matches!(outcome, Outcome::Failed(_)));
    let alone: Vec<_> = cases.iter().map(|case| fails(wrong.test(case))).collect();
    assert!(alone.contains(&true));
    assert_eq!(corpus.test_batch(&wrong, &cases).into_iter().map(fails).collect::<Vec<_>>(), alone);
}
