//! Small functions with snapshots. The pass must change each one, unless it is a near miss, whose name begins with `not_`.

use thimble_ir::Printer;
use thimble_passes::{Loops, Pass, RemarkKind};

use crate::{parse, proved, tool, verified};

#[track_caller]
fn check(source: &str, pass: Pass, loops: Loops) -> String {
    let (mut module, mut shown) = (parse(source), String::new());
    for function in module.functions_mut() {
        let report = proved(function, &[pass], loops);
        let name = &function.signature().name;
        assert_eq!(function.is_edited(), !name.starts_with("not_"), "{}", Printer::new(function));
        report.skipped.inspect(|reason| shown += &format!("; @{name} is skipped: {reason}\n"));
        for remark in report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Missed) {
            shown += &format!("; @{name} has a refusal: {}\n", remark.name);
        }
        if function.is_edited() {
            shown += &format!("{}\n\n", Printer::new(function));
        }
    }
    verified(&module);
    shown
}

macro_rules! examples {
    ($($name:ident: $pass:ident, $loops:ident;)*) => {$(
        #[test]
        fn $name() {
            let source = include_str!(concat!("cases/", stringify!($name), ".ll"));
            insta::assert_snapshot!(check(source, Pass::$pass, Loops::$loops));
        }
    )*};
}

examples! {
    paths: Thread, Keep;
    hazards: Thread, Keep;
    metadata: Thread, Keep;
    machines: Thread, Free;
    values: Vrp, Keep;
}

/// LLVM's list of a module's loops, without the names of their blocks.
fn loops_of(module: &str) -> Vec<String> {
    let listing = String::from_utf8(tool("opt-22 -passes=print<loops> -disable-output", module).stderr).unwrap();
    let shape = |line: &str| {
        let depth = line.split(" containing").next().unwrap().trim();
        format!("{depth}: {} latches, {} exiting", line.matches("<latch>").count(), line.matches("<exiting>").count())
    };
    listing.lines().filter(|line| line.contains("<header>")).map(shape).collect()
}

#[test]
fn loops_keep_their_shape_unless_they_are_free() {
    let source = include_str!("cases/loops.ll");
    let after = |loops: Loops| {
        let mut module = parse(source);
        module.functions_mut().iter_mut().for_each(|function| _ = proved(function, &[Pass::Thread], loops));
        verified(&module)
    };
    assert_eq!(loops_of(&after(Loops::Keep)), loops_of(source));
    assert_ne!(loops_of(&after(Loops::Free)), loops_of(source));
    insta::assert_snapshot!("loops_kept", check(source, Pass::Thread, Loops::Keep));
    insta::assert_snapshot!("loops_free", check(&source.replace("@not_", "@"), Pass::Thread, Loops::Free));
}

#[test]
fn a_default_excludes_more_cases_than_a_range_can() {
    let cases = |count: usize, target: &str| -> String {
        (0..count).map(|number| format!("i32 {}, label %{target} ", 3 * number)).collect()
    };
    let source = format!(
        "define i32 @f(i32 %x) {{
           switch i32 %x, label %second [ {} ]
         second:
           switch i32 %x, label %done [ {} ]
         again:
           ret i32 1
         done:
           ret i32 0
         }}",
        cases(100, "done"),
        cases(101, "again"),
    );
    let mut function = parse(source).functions()[0].clone();
    proved(&mut function, &[Pass::Vrp], Loops::Keep);
    let kept: Vec<u128> =
        function.successors(function.blocks()[1])[1..].iter().map(|successor| successor.case).collect();
    assert_eq!(kept, [300]);
}

#[test]
fn a_nest_that_is_too_deep_for_ranges_is_solved_by_relations() {
    const DEPTH: usize = 20;
    let level = |this: usize| {
        let (outer, inner) = (this - 1, this + 1);
        format!(
            "head{this}:
               %i{this} = phi i32 [ 0, %head{outer} ], [ %next{this}, %latch{this} ]
               %is_negative{this} = icmp slt i32 %i{this}, 0
               call void @use(i1 %is_negative{this})
               br label %head{inner}
             latch{this}:
               %next{this} = add nsw i32 %i{this}, 1
               br i1 %again, label %head{this}, label %latch{outer}
             "
        )
    };
    let source = format!(
        "declare void @use(i1)
         define void @f(i1 %again) {{
         head0: br label %head1
         {}
         head{}: br label %latch{DEPTH}
         latch0: ret void
         }}",
        (1..=DEPTH).map(level).collect::<String>(),
        DEPTH + 1,
    );
    let mut function = parse(source).functions()[0].clone();
    let report = proved(&mut function, &[Pass::Vrp], Loops::Keep);
    let text = function.to_string();
    let kept: Vec<usize> = (1..=DEPTH).filter(|level| text.contains(&format!("%is_negative{level} ="))).collect();
    assert_eq!(kept, [0; 0]);
    assert!(report.remarks.iter().any(|remark| remark.name == "BudgetUsedUp"));
}

#[test]
fn an_operand_that_is_poison_or_a_global_does_not_replace_its_result() {
    let source = "
        @g = global i8 0
        define i32 @not_poison(i32 %x) { %rest = urem i32 poison, %x  ret i32 %rest }
        define ptr @not_a_global() { %frozen = freeze ptr @g  ret ptr %frozen }";
    assert_eq!(check(source, Pass::Vrp, Loops::Keep), "");
}

#[test]
fn an_address_past_a_scalable_vector_is_not_null() {
    let mut module = parse(
        "define i1 @f(ptr nonnull %p) { %q = getelementptr inbounds <vscale x 4 x i32>, ptr %p, i64 1
         %is_null = icmp eq ptr %q, null  ret i1 %is_null }",
    );
    proved(&mut module.functions_mut()[0], &[Pass::Vrp], Loops::Keep);
    assert!(module.to_string().contains("ret i1 false"));
}

#[test]
fn a_path_that_has_failed_is_solved_again_once_it_knows_more() {
    // Nothing is known of `%number` on `%left` until `%first` is threaded, and no path may copy `%fixed`.
    let mut module = parse(
        "declare void @effect(i8)
        define void @f(i1 %c, i1 %d, i8 %x, i8 %y) {
        start: br i1 %c, label %known, label %unknown
        known: call void @effect(i8 0) br label %first
        unknown: call void @effect(i8 1) br label %first
        first:
          %flag = phi i1 [ true, %known ], [ false, %unknown ]
          %number = phi i8 [ 5, %known ], [ %x, %unknown ]
          call void @effect(i8 2)
          br i1 %flag, label %fixed, label %end
        fixed: call void @effect(i8 3) noduplicate br i1 %d, label %left, label %right
        left: call void @effect(i8 4) br label %second
        right: call void @effect(i8 5) br label %second
        second:
          %tested = phi i8 [ %number, %left ], [ %y, %right ]
          %is_five = icmp eq i8 %tested, 5
          br i1 %is_five, label %five, label %end
        five: call void @effect(i8 6) br label %end
        end: ret void
        }",
    );
    assert_eq!(proved(&mut module.functions_mut()[0], &[Pass::Thread], Loops::Keep).threads, 3);
}

#[test]
fn an_accessed_pointer_differs_from_one_that_was_tested_to_be_null() {
    let threads = |null_side: &str| {
        let mut module = parse(format!(
            "declare void @effect(i8)
            define void @f(ptr %p, ptr %other, i1 %c) {{
            start: %test = icmp {null_side} ptr %other, null br i1 %test, label %fork, label %end
            fork: br i1 %c, label %left, label %right
            left: store i8 1, ptr %p br label %join
            right: call void @effect(i8 0) br label %join
            join: %same = icmp eq ptr %p, %other br i1 %same, label %equal, label %end
            equal: call void @effect(i8 1) br label %end
            end: ret void
            }}"
        ));
        proved(&mut module.functions_mut()[0], &[Pass::Thread], Loops::Keep).threads
    };
    assert_eq!(["eq", "ne"].map(threads), [1, 0]);
}
