//! The comparison of modules: what leaves a function identical, and what is a mismatch.

use thimble_ir::Module;
use thimble_simulation::Mismatch;
use thimble_validate::{Cause, Validator, Verdict};

#[test]
fn what_no_verdict_covers_is_a_mismatch() {
    let mismatches = |after: &str| {
        let texts = ["define i8 @f() { ret i8 1 }", after].map(|it| format!("{it}  define i8 @g() {{ ret i8 2 }}"));
        let [before, after] = texts.map(|text| Module::parse(text).unwrap());
        Validator::new(&before, &after).mismatches().iter().map(Mismatch::to_string).collect::<Vec<_>>()
    };
    assert_eq!(mismatches("@f = alias i8 (), ptr @g"), ["@f differs: its kind was function and is alias"]);
    let constructor = r#"@run = internal global ptr @g, section ".init_array"  define i8 @f() { ret i8 1 }"#;
    assert_eq!(mismatches(constructor), ["@run is new, in a section that may give it an effect"]);
}

const MODULE: &str = r#"
target datalayout = "e-i64:64"
%pair = type { i32, i32 }
@limit = constant i32 7
@table = constant ptr @limit
declare void @other() #0
define i32 @f(ptr %p) {
  %at = getelementptr %pair, ptr %p, i64 0, i32 1
  %limit = load ptr, ptr @table, !tbaa !0
  call void @other() #1
  %v = load i32, ptr %at
  ret i32 %v
}
attributes #0 = { nounwind cold }
attributes #1 = { noinline }
!0 = !{!1, !1, i64 0}
!1 = !{!"pointer"}
"#;

fn verdict_after(old: &str, new: &str) -> Verdict {
    assert!(MODULE.contains(old));
    let (before, after) = (Module::parse(MODULE).unwrap(), Module::parse(MODULE.replace(old, new)).unwrap());
    Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap()
}

#[test]
fn numbering_and_spelling_leave_a_function_identical() {
    for (old, new) in
        [("#0", "#7"), ("!1", "!9"), ("nounwind cold", "cold nounwind"), ("() #1\n", "() noinline\n"), ("\n", "\r\n")]
    {
        assert!(matches!(verdict_after(old, new), Verdict::Identical), "{old} -> {new}");
    }
}

#[test]
fn a_change_to_anything_that_a_function_names_is_never_identical_or_proved() {
    let changes = [
        ("e-i64:64", "E-i64:64", "the data layout or the target differs"),
        ("constant i32 7", "constant i32 8", "@table differs: it names @limit, which differs"),
        ("nounwind cold", "nounwind cold noreturn", "@other differs: it gains `noreturn`"),
        ("(ptr %p)", "(ptr %p, i8 %more)", "the signature differs: its type was i32 (ptr) and is i32 (ptr, i8)"),
        ("(ptr %p)", "(ptr %p) willreturn", "the signature differs: it gains `willreturn`, which is not shown to hold"),
        ("define i32", "define internal i32", "the signature differs: its linkage was external and is internal"),
    ];
    for (old, new, expected) in changes {
        let Verdict::Unknown(report) = verdict_after(old, new) else { panic!("{old} -> {new}") };
        assert!(matches!(report.cause, Cause::Mismatch(_)) && report.explanation == expected, "{report:?}");
    }
    for (old, new) in
        [("{ i32, i32 }", "{ i64, i32 }"), ("{ noinline }", "{ noinline noreturn }"), ("\"pointer\"", "\"int\"")]
    {
        assert!(matches!(verdict_after(old, new), Verdict::Unknown(_)), "{old} -> {new}");
    }
}

#[test]
fn swapped_block_addresses_are_not_identical_or_proved() {
    let module = |first: &str, second: &str, extra: &str| {
        Module::parse(format!(
            "@labels = constant [2 x ptr] [ptr blockaddress(@f, %{first}), ptr blockaddress(@f, %{second})]
             define i8 @f() {{ {extra} %to = load ptr, ptr @labels  indirectbr ptr %to, [label %a, label %b]
             a: ret i8 1  b: ret i8 2 }}"
        ))
        .unwrap()
    };
    let before = module("a", "b", "");
    let verdict = |after| Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap();
    assert!(matches!(verdict(module("a", "b", "%dead = add i8 1, 1")), Verdict::Proved(_)));
    assert!(matches!(verdict(module("b", "a", "")), Verdict::Unknown(_)));
}
