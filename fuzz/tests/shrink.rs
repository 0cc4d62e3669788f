//! What the shrinker removes outside function bodies.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use thimble_fuzz::shrink::{DEFAULT_TESTS, failing_part, shrink};
use thimble_fuzz::{Case, Failure, Kind, Outcome, Subject};
use thimble_ir::Module;
use thimble_semantics::Parameterized::UnwindTable;
use thimble_validate::inputs::Search;

/// Fails on a module for which this holds.
struct Needs(fn(&Module) -> bool);

impl Subject for Needs {
    fn name(&self) -> String {
        "needs".to_owned()
    }

    fn test(&self, case: &Case) -> Outcome {
        match self.0(&case.module) {
            true => Failure::new(Kind::Crash, "it holds", "").into(),
            false => Outcome::Passed { changed: false },
        }
    }
}

const SOURCE: &str = r#"; a comment
target triple = "x86_64-unknown-linux-gnu"
target datalayout = "e-i64:64"
%unused = type { i8 }
@other = global i8 0
@table = dso_local global [8 x i8] zeroinitializer
define dso_local noundef i8 @f(i8 noundef %unused, i8 signext range(i8 0, 9) %x) local_unnamed_addr #0 {
  %place = getelementptr inbounds nuw i8, ptr @table, i64 1
  store volatile i8 %x, ptr %place
  %old = load i8, ptr getelementptr inbounds (i8, ptr @table, i64 2), !range !1
  %sum = add nuw nsw i8 %x, %old
  %result = tail call noundef i8 @g(i8 noundef zeroext %sum) #1
  ret i8 %result
}
define void @unrelated() { ret void }
declare i8 @g(i8 noundef zeroext) #1
attributes #0 = { nounwind uwtable "frame-pointer"="all" }
attributes #1 = { nounwind cold }
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i8 0, i8 9}
"#;

fn shrunk(subject: Needs) -> String {
    let case = Case::new(Module::parse(SOURCE).unwrap(), 0, Search::default());
    assert!(case.trials.iter().any(|trial| &*trial.function == "f"));
    let Outcome::Failed(failure) = subject.test(&case) else { panic!("the source fails") };
    shrink(&subject, case, *failure, DEFAULT_TESTS, &mut |_| ()).0.module.to_string()
}

#[test]
fn all_that_the_failure_does_not_need_goes() {
    let expected = "@table = global [8 x i8] zeroinitializer

define i8 @f(i8 %x) {
  %place = getelementptr i8, ptr @table, i64 1
  store i8 %x, ptr %place, align 1
  %old = load i8, ptr getelementptr (i8, ptr @table, i64 2)
  %sum = add i8 %x, %old
  %result = call i8 @g(i8 %sum)
  ret i8 %result
}

declare i8 @g(i8)
";
    const PARTS: &[&str] = &["i64 1\n", "%x, ptr %place", "%x, %old", "%sum)", "ret i8 %result"];
    assert_eq!(shrunk(Needs(|module| PARTS.iter().all(|part| module.to_string().contains(part)))), expected);
}

#[test]
fn one_attribute_stays_without_the_rest_of_its_group() {
    let has_table =
        |module: &Module| module.interface("f").is_some_and(|it| it.function.has_parameterized(UnwindTable));
    assert_eq!(shrunk(Needs(has_table)), "define i8 @f() uwtable {\n  ret i8 0\n}\n");
}

/// Shrinks a module while something holds of it.
fn shrunk_with(source: &str, needs: fn(&Module) -> bool) -> String {
    let case = Case::new(Module::parse(source).unwrap(), 0, Search::default());
    let Outcome::Failed(failure) = Needs(needs).test(&case) else { panic!("the source fails") };
    shrink(&Needs(needs), case, *failure, DEFAULT_TESTS, &mut |_| ()).0.module.to_string()
}

#[test]
fn a_helper_an_invoke_and_float_flags_go() {
    let source = "declare i32 @personality(...)
declare float @g()
define i1 @f() {
  %r = call i1 @helper()
  ret i1 %r
}
define internal i1 @helper() personality ptr @personality {
  %x = invoke float @g() to label %normal unwind label %pad
normal:
  %y = fmul nnan ninf nsz float %x, %x, !fpmath !0
  ret i1 false
pad:
  %p = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %p
}
!0 = !{float 2.5}
";
    let small =
        shrunk_with(source, |it| ["float @g()", "nsz float %x, %x"].iter().all(|part| it.to_string().contains(part)));
    let expected = "declare float @g()\n\ndefine i1 @helper() {\n  %x = call float @g()\n  %y = fmul nsz float %x, %x\n  ret i1 false\n}\n";
    assert_eq!(small, expected);
}

#[test]
fn a_parameter_takes_the_place_of_what_no_constant_can_replace() {
    let source = "define i8 @f(i32 %x) {\n  %a = trunc i32 %x to i8\n  %b = mul i8 %a, %a\n  ret i8 %b\n}\n";
    let small = shrunk_with(source, |module| module.to_string().contains("mul i8 %"));
    assert!(!small.contains("i32") && small.lines().count() == 4, "{small}");
}

#[test]
fn the_work_grows_in_proportion_to_a_chain_of_functions() {
    static FUNCTIONS: AtomicUsize = AtomicUsize::new(0);
    let function = |number| {
        let opcode = if number == 77 { "xor" } else { "add" };
        let call = format!("%y = call i8 @f{}(i8 %x)", number + 1);
        format!("define i8 @f{number}(i8 %x) {{\n  {call}\n  %z = {opcode} i8 %y, 3\n  ret i8 %z\n}}\n")
    };
    let source = (0..200).map(function).collect::<String>() + "declare i8 @f200(i8)\n";
    let (module, search) = (Module::parse(source).unwrap(), Search { attempts: 1, ..Search::default() });
    let case = Case::new(module.clone(), 0, search);
    let subject = Needs(|module| {
        FUNCTIONS.fetch_add(module.functions().len(), Relaxed);
        module.to_string().contains("xor")
    });
    let small = shrink(&subject, case, Failure::new(Kind::Crash, "it holds", ""), DEFAULT_TESTS, &mut |_| ()).0;
    assert!(small.module.functions().len() == 1 && FUNCTIONS.load(Relaxed) < 3 * 200, "{FUNCTIONS:?}");
    let part = failing_part(&subject, &module, 0, search, &|_| true).unwrap().0.module;
    assert!(part.functions().len() < 25 && part.function("f77").is_some());
}

#[test]
fn a_proof_that_runs_out_of_budget_is_tried_only_a_few_times() {
    static TESTS: AtomicUsize = AtomicUsize::new(0);
    let tests = |cause: &str| {
        let subject = Needs(|_| {
            TESTS.fetch_add(1, Relaxed);
            false
        });
        let case = Case::generate(0, 0, thimble_fuzz::Features::all());
        shrink(&subject, case, Failure::new(Kind::Unproved, cause, ""), DEFAULT_TESTS, &mut |_| ());
        TESTS.swap(0, Relaxed)
    };
    assert_eq!(tests("the budget ran out"), 20);
    assert!(tests("an invariant is not shown to hold") > 20);
}
