//! What the shrinker takes from around the bodies.

use thimble_fuzz::shrink::{DEFAULT_TESTS, shrink};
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
