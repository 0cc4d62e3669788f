//! `thimble missed`.

use crate::common::Scratch;

const MISSED: &str = include_str!("../../../examples/missed.ll");

#[test]
fn a_missed_check_becomes_a_small_case() {
    let scratch = Scratch::new(MISSED);
    let (listed, _) = scratch.run(1, "thimble missed in.ll --out 'my cases'");
    assert!(listed.contains("is always true, so a panic cannot run"), "{listed}");
    let length = |name: &str| {
        let (text, _) = scratch.run(0, &format!("opt-22 -S -O3 'my cases/missed-1/{name}.ll'"));
        text.lines().filter(|line| line.starts_with("  ")).count()
    };
    assert!(length("after") < length("before") && length("before") <= 14);
    let before = scratch.read("my cases/missed-1/before.ll");
    assert!(!before.contains("load") && before.contains("= add") && before.contains("= sub"), "{before}");
    assert!(scratch.read("my cases/missed-1/issue.md").contains("-S -O3 < before.ll"));
}

#[test]
fn a_check_that_can_fail_is_not_listed_and_earlier_cases_go() {
    let scratch = Scratch::new(MISSED);
    scratch.run(1, "thimble missed in.ll --out out --against cat --tests 0");
    scratch.write("out/missed-1/notes.txt", "mine");
    scratch.write("in.ll", MISSED.replace("icmp ult i64 %at", "icmp ule i64 %at"));
    assert_eq!(scratch.run(0, "thimble missed in.ll --out out").0, "");
    assert_eq!(scratch.run(0, "ls out/missed-1").0, "notes.txt\n");
}

#[test]
fn what_the_optimizer_finds_itself_is_listed_without_a_case() {
    let (listed, _) =
        Scratch::new(MISSED).run(0, r#"thimble missed in.ll --out out --against '"$THIMBLE" opt - -o - --passes vrp'"#);
    assert!(listed.contains("no small case that the optimizer misses"), "{listed}");
}

#[test]
fn a_site_has_its_source_line() {
    let scratch = Scratch::new("");
    scratch.write("in.c", "void never(void);\nvoid f(unsigned long n, unsigned long i) {\n  if (i < n / 6 && 6 * i + 5 >= n) never();\n}\n");
    let (listed, _) =
        scratch.run(1, "clang-22 -O2 -g -S -emit-llvm in.c -o in.ll && thimble missed in.ll --out out --tests 0");
    assert!(listed.contains("in.c:3:"), "{listed}");
}

#[test]
fn bad_input_gets_its_cause_and_loses_nothing() {
    let scratch = Scratch::new(MISSED);
    scratch.run(1, "thimble missed in.ll --out out --against cat --tests 0");
    scratch.write("cut.ll", &MISSED[..MISSED.len() / 2]);
    for (arguments, cause) in [
        ("cut.ll --out out", "cut.ll"),
        ("in.ll --out out --against false", "fails on an empty function"),
        ("in.ll --out out --against 'echo declare void @g\\(\\)'", "does not write the module"),
        ("in.ll --out in.ll", "in.ll"),
        ("out/missed-1/before.ll --out out", "before.ll"),
    ] {
        let (_, said) = scratch.run(2, &format!("thimble missed {arguments}"));
        assert!(said.contains(cause) && scratch.path("out/missed-1/before.ll").exists(), "{arguments}: {said}");
    }
}
