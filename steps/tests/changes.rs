//! Results of LLVM's passes that must be proved, each with edited versions that must not be.

use std::process::Command;

use thimble_process::{Ending, capture};
use thimble_steps::{Judge, Verdict};

fn opt(passes: &str, module: &str) -> String {
    let run = capture(Command::new("opt-22").args(["-S", "-passes", passes]), module.as_bytes()).unwrap();
    assert_eq!(run.ending, Ending::Success, "{}", run.messages);
    String::from_utf8(run.output).unwrap()
}

/// What is not proved of a change, and whether any of that is refuted.
fn doubts(before: &str, after: &str) -> (Vec<String>, bool) {
    let mut judge = Judge::default();
    judge.budget = 300_000;
    let (_, rulings) = judge.result([before, after].map(|text| opt("verify", text).into()), &()).unwrap();
    let is_refuted = rulings.functions.iter().any(|ruling| matches!(ruling.verdict, Verdict::Refuted { .. }));
    let open = rulings.functions.iter().filter(|it| !it.verdict.is_right()).map(|it| format!("{:?}", it.verdict));
    (open.chain(rulings.differences.iter().map(|difference| difference.reason.clone())).collect(), is_refuted)
}

fn edited(text: &str, (old, new): (&str, &str)) -> String {
    assert!(text.contains(old), "no `{old}` in\n{text}");
    text.replace(old, new)
}

/// Asserts that inlining is proved, and that it is not proved after any one of the edits to the original or the result.
#[track_caller]
fn inlining(before: &str, of_original: &[(&str, &str)], of_result: &[(&str, &str)]) {
    let after = opt("inline", before);
    assert_ne!(opt("verify", before), after);
    assert_eq!(doubts(before, &after).0, [""; 0], "{after}");
    for &edit in of_original {
        // The callee is edited on both sides, so that only the caller's step is in question.
        let after = if after.contains(edit.0) && edit.0.contains("@g(") { edited(&after, edit) } else { after.clone() };
        assert!(!doubts(&edited(before, edit), &after).0.is_empty(), "{edit:?}\n{after}");
    }
    of_result
        .iter()
        .for_each(|&edit| assert!(!doubts(before, &edited(&after, edit)).0.is_empty(), "{edit:?}\n{after}"));
}

#[test]
fn branches_and_nested_calls_are_inlined() {
    let module = "define internal i8 @h(i8 %x) { %y = mul i8 %x, 3  ret i8 %y }
        define internal i8 @g(i8 %x) { %c = icmp slt i8 %x, 5  br i1 %c, label %a, label %b
          a: %y = call i8 @h(i8 %x)  ret i8 %y  b: ret i8 7 }
        define i8 @f(i8 %x) { %y = call i8 @g(i8 %x)  %z = call i8 @g(i8 %y)  ret i8 %z }";
    inlining(module, &[], &[("slt", "sle"), ("mul i8", "mul nsw i8")]);
}

#[test]
fn one_of_several_calls_is_inlined() {
    let module = "declare void @use(i8)  define void @g(i8 %x) { call void @use(i8 %x)  ret void }
        define void @f(i8 %x) { call void @g(i8 %x) noinline  call void @g(i8 %x)  call void @g(i8 %x) noinline  ret void }";
    inlining(module, &[], &[]);
}

#[test]
fn a_callee_that_may_be_replaced_is_not_inlined() {
    let module = "define i8 @g(i8 %x) { ret i8 %x }  define i8 @f(i8 %x) { %y = call i8 @g(i8 %x)  ret i8 %y }";
    inlining(module, &[("define i8 @g(", "define weak i8 @g(")], &[]);
    let flag = "!llvm.module.flags = !{!0}  !0 = !{i32 1, !\"SemanticInterposition\", i32 1}";
    assert!(!doubts(&format!("{module} {flag}"), &format!("{} {flag}", opt("inline", module))).0.is_empty());
}

#[test]
fn a_byval_argument_is_copied() {
    let module = "declare void @use(ptr)
        define internal void @g(ptr byval(i64) align 8 %p) { store i64 1, ptr %p  call void @use(ptr %p)  ret void }
        define void @f(ptr %p) { call void @g(ptr byval(i64) align 8 %p)  ret void }";
    inlining(module, &[], &[("store i64 1, ptr %p1", "store i64 1, ptr %p")]);
    let aliased =
        "declare void @use(ptr)  define void @f(ptr %p) { store i64 1, ptr %p  call void @use(ptr %p)  ret void }";
    assert!(!doubts(module, aliased).0.is_empty());
}

#[test]
fn a_variable_of_the_callee_lives_as_long_as_the_call() {
    let module = "declare i1 @use(ptr)
        define internal i1 @g() { %v = alloca i32  store i32 1, ptr %v  %c = call i1 @use(ptr %v)  ret i1 %c }
        define void @f() { br label %loop  loop: %c = call i1 @g()  br i1 %c, label %loop, label %end  end: ret void }";
    let early = ("  %c.i = call", "  call void @llvm.lifetime.end.p0(ptr %v.i)\n  %c.i = call");
    inlining(module, &[], &[early, ("alloca i32", "alloca i8")]);
}

#[test]
fn a_tail_call_may_not_see_the_callers_frame() {
    let module = "declare void @use(ptr)  define internal void @g(ptr %p) { tail call void @use(ptr %p)  ret void }
        define void @f() { %v = alloca i32  call void @g(ptr %v)  ret void }";
    inlining(module, &[], &[("call void @use", "tail call void @use")]);
}

#[test]
fn an_invoke_catches_what_the_callee_throws() {
    let module = "declare void @may(i8)  declare i32 @personality(...)
        define internal i8 @g(i8 %x) { call void @may(i8 %x)  call void @may(i8 2)  ret i8 %x }
        define i8 @f(i8 %x) personality ptr @personality { %y = invoke i8 @g(i8 %x) to label %ok unwind label %pad
          ok: ret i8 %y  pad: %r = phi i8 [ 9, %0 ]  %e = landingpad { ptr, i32 } catch ptr null  ret i8 %r }";
    inlining(module, &[], &[("@may(i8 2)", "@may(i8 2) nounwind"), ("ret i8 9", "ret i8 8")]);
}

#[test]
fn noalias_parameters_become_scopes() {
    let module = "define internal i8 @g(ptr noalias %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  %v = load i8, ptr %p  ret i8 %v }
        define i8 @f(ptr %p, ptr %q) { %v = call i8 @g(ptr %p, ptr %q)  store i8 3, ptr %p  ret i8 %v }";
    inlining(
        module,
        &[("ptr noalias %p", "ptr %p")],
        &[("store i8 3, ptr %p, align 1", "store i8 3, ptr %p, !noalias !0")],
    );
}

#[test]
fn a_captured_noalias_parameter_may_come_back() {
    let module = "define internal void @g(ptr noalias %p, ptr %q) { store ptr %p, ptr %q  %r = load ptr, ptr %q  store i8 2, ptr %r
          store i8 1, ptr %p  ret void }
        define void @f(ptr %p, ptr %q) { call void @g(ptr %p, ptr %q)  ret void }";
    inlining(module, &[], &[("store i8 2, ptr %r.i, align 1", "store i8 2, ptr %r.i, !noalias !0")]);
}

#[test]
fn a_callees_loop_need_not_end_because_the_callers_must() {
    let module =
        "define internal void @g(i1 %c) { br label %loop  loop: br i1 %c, label %loop, label %end  end: ret void }
        define void @f(i1 %c) mustprogress { call void @g(i1 %c)  ret void }";
    inlining(module, &[], &[("@f(i1 %c)", "@f(i1 %c) mustprogress")]);
    assert!(!doubts(module, "define void @f(i1 %c) { ret void }").0.is_empty());
}

#[test]
fn a_callee_that_depends_on_its_frame_or_its_attributes_is_not_inlined() {
    let caller = "define ptr @f(ptr %p) { %r = call ptr @g(ptr %p)  ret ptr %r }";
    for (attributes, body, is_proved) in [
        ("", "%r = load ptr, ptr %p", true),
        ("null_pointer_is_valid", "%r = load ptr, ptr %p", false),
        ("\"target-features\"=\"+avx\"", "%r = load ptr, ptr %p", false),
        ("", "%r = call ptr @llvm.returnaddress(i32 0)", false),
    ] {
        let before = format!("define internal ptr @g(ptr %p) {attributes} {{ {body}  ret ptr %r }} {caller}");
        let (open, _) = doubts(&before, &format!("define ptr @f(ptr %p) {{ {body}  ret ptr %r }}"));
        assert_eq!(open.is_empty(), is_proved, "{before}: {open:?}");
    }
}

#[test]
fn what_follows_from_all_callers_is_never_refuted() {
    let module = "@limit = internal global i8 7  declare void @use(i8)
        define internal i8 @g(i8 %x, i8 %unused, ptr %p) noinline { %v = load i8, ptr %p  call void @use(i8 %v)
          %l = load i8, ptr @limit  %y = add i8 %x, %l  ret i8 %y }
        define i8 @f(i8 %x) { %p = alloca i8  store i8 %x, ptr %p  %y = call i8 @g(i8 4, i8 %x, ptr %p)  ret i8 %y }";
    for pass in ["ipsccp", "deadargelim", "argpromotion", "globalopt"] {
        let after = opt(pass, module);
        assert!(after != opt("verify", module) && !doubts(module, &after).1, "{pass}");
    }
    assert!(doubts(module, &edited(&opt("ipsccp", module), ("ret i8 11", "ret i8 12"))).1);
}

#[test]
fn what_all_callers_pass_is_proved_with_them() {
    let module = "declare void @use(i8, i8, i1)
        define internal void @g(i8 %known, i8 %small, ptr %p) { %c = icmp ult i8 %small, 8  call void @use(i8 %known, i8 %small, i1 %c)
          br i1 %c, label %end, label %again  again: call void @g(i8 4, i8 %small, ptr %p)  br label %end  end: ret void }
        define void @f(i8 noundef %x, ptr nonnull %p) { %y = and i8 %x, 7  call void @g(i8 4, i8 %y, ptr %p)  ret void }";
    let result = |module: &str| {
        let header = edited(module, ("i8 %small, ptr %p) {", "i8 range(i8 0, 8) %small, ptr nonnull %p) {"));
        edited(&header, ("@use(i8 %known, i8 %small, i1 %c)", "@use(i8 4, i8 %small, i1 true)"))
    };
    assert_eq!(doubts(module, &result(module)).0, [""; 0]);
    assert_eq!(doubts(module, &opt("ipsccp", module)).0, [""; 0]);
    for edit in [
        ("and i8 %x, 7", "and i8 %x, 15"),
        ("@g(i8 4, i8 %y", "@g(i8 5, i8 %y"),
        ("%x, ptr nonnull %p", "%x, ptr %p"),
        (
            "br i1 %c, label %end, label %again  again: call void @g(i8 4, i8 %small",
            "br label %again again: call void @g(i8 4, i8 9",
        ),
        ("internal ", ""),
        ("declare void", "@table = global ptr @g declare void"),
        ("%y = and", "call void @g(i8 5)  %y = and"),
    ] {
        let module = edited(module, edit);
        assert!(!doubts(&module, &result(&module)).0.is_empty(), "{edit:?}");
    }
}

#[test]
fn a_change_outside_the_text_of_a_function_is_seen() {
    let module = "@v = global i8 1  @t = global i8 0, !type !1  @u = global i8 0, !type !3  %pair = type { i8, i8 }
        declare void @use(ptr)  declare i1 @llvm.type.test(ptr, metadata)
        define i8 @f(ptr %p) { %q = getelementptr %pair, ptr %p, i64 1  call void @use(ptr %q) cold
          %t = call i1 @llvm.type.test(ptr %p, metadata !2)  call void @llvm.assume(i1 %t)  %x = load i8, ptr @v, !range !0  ret i8 %x }
        !0 = !{i8 0, i8 9}  !1 = !{i64 0, !2}  !2 = distinct !{}  !3 = !{i64 0, !4}  !4 = distinct !{}";
    assert_eq!(doubts(module, module).0, [""; 0]);
    for edit in [
        ("i8 0, i8 9", "i8 0, i8 8"),
        ("cold", "nounwind"),
        ("{ i8, i8 }", "{ i8, i16 }"),
        ("global i8 1", "global i8 2"),
        ("@use(ptr)", "@use(ptr nonnull)"),
        ("metadata !2", "metadata !4"),
        ("@u = global i8 0, !type !3", ""),
        ("@v =", "@new = global i8 0 @v ="),
        ("@v =", "module asm \"nop\" @v ="),
    ] {
        assert!(!doubts(module, &edited(module, edit)).0.is_empty(), "{edit:?}");
    }
}

#[test]
fn a_header_is_judged_with_the_users_that_have_not_changed() {
    let module = "@v = internal global i8 1  define i8 @f() { %x = load i8, ptr @v  ret i8 %x }";
    let frozen = |module: &str| doubts(module, &edited(module, ("global", "constant"))).0;
    assert_eq!(frozen(module), [""; 0]);
    assert!(!frozen(&format!("{module} define void @set() {{ store i8 2, ptr @v  ret void }}")).is_empty());
}

#[test]
fn only_a_function_that_nothing_can_call_may_be_emptied() {
    for (linkage, user, is_proved) in [
        ("internal", "", true),
        ("linkonce_odr", "", false),
        ("", "", false),
        ("internal", "@p = global ptr @g", false),
    ] {
        let module = format!("{user}\ndefine {linkage} void @g() {{ ret void }}");
        assert_eq!(doubts(&module, &edited(&module, ("ret void", "unreachable"))).0.is_empty(), is_proved, "{module}");
    }
}
