//! The reader parses a repeated instruction once. These instructions only seem to repeat an earlier one.

use thimble_ir::{Function, Module, Node, Op, Profile};

use crate::{block, parse, reprinted, value};

fn nodes(function: &Function) -> Vec<(Node, Vec<Op>)> {
    let operands = |node: &Node| node.operands.iter().map(|&operand| function[operand].op.clone()).collect();
    function.all_instructions().map(|value| (function[value].clone(), operands(&function[value]))).collect()
}

/// Reads a module, and checks that it means the same when a comment makes each line of its bodies unique.
#[track_caller]
fn read(source: &str) -> Module {
    let unique = |(number, line): (usize, &str)| match line.starts_with("  ") {
        true => format!("{} ; {number}\n", line.replacen(", ", &format!(" /* {number} */, "), 1)),
        false => format!("{line}\n"),
    };
    let (module, other) = (parse(source), parse(&source.lines().enumerate().map(unique).collect::<String>()));
    for (function, other) in module.functions().iter().zip(other.functions()) {
        assert_eq!(function.to_string(), other.to_string());
        assert_eq!(function.signature().traits, other.signature().traits);
        assert_eq!(nodes(function), nodes(other));
    }
    module
}

#[test]
fn each_repetition_has_its_own_operands_and_labels() {
    let body = "(i8 %x, i8 %y, ptr %p, ptr %q) {
start:
  %a = sub i8 %x, %x
  %b = sub i8 %y, %a
  %c = call i1 %p(i8 %a, i8 7) convergent
  %d = call i1 %q(i8 %b, i8 7) convergent
  br i1 %c, label %next, label %end

next:                                             ; preds = %start
  br i1 %d, label %end, label %end

end:                                              ; preds = %start, %next
  ret void
}
";
    let source = format!("define void @f{body}define void @g{body}");
    assert_eq!(reprinted(read(&source)), source);
}

#[test]
fn the_next_line_may_continue_an_instruction() {
    read(
        "declare void @g()
define void @f(ptr %p) {
  store i8 0, ptr %p
  store i8 0, ptr %p
  , align 4
  store i8 0, ptr %p, !nontemporal !0
  store i8 0, ptr %p, !nontemporal !0
  , !other !0
  call void @g()
  call void @g()
  nounwind
  call void @g()
  [ \"deopt\"() ]
  ret void
}
!0 = !{i32 1}",
    );
}

#[test]
fn metadata_and_attributes_of_the_function_change_the_meaning() {
    let body = "{
  %a = load i8, ptr %p
  %b = load i8, ptr %p, !range !0
  %c = load i8, ptr %p
  %d = load i8, ptr %p, !range !1
  %e = load i8, ptr @g
  ret void
}";
    let module = read(&format!(
        "@g = global i8 0
define void @f(ptr %p) {body}
define void @valid(ptr %p) null_pointer_is_valid {body}
!0 = !{{i8 0, i8 2}}
!1 = !{{i8 0, i8 3}}"
    ));
    let counts = module.functions().iter().map(|function| function.non_zero_operands(value(function, "a")).len());
    assert_eq!(counts.collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn a_type_may_have_the_name_of_a_value() {
    read(
        "%a = type { i8 }
%b = type { i64, i8 }
define void @f(ptr %a, ptr %b) {
  %1 = getelementptr %a, ptr %a, i64 1
  %2 = getelementptr %b, ptr %a, i64 1
  %3 = getelementptr %a, ptr %b, i64 1
  store %a undef, ptr %b
  store %b undef, ptr %b
  ret void
}",
    );
}

#[test]
fn an_address_of_a_block_and_branch_weights_belong_to_one_function() {
    let body = "(ptr %p, i1 %c) {
start:
  store ptr blockaddress(@f, %left), ptr %p
  store ptr blockaddress(@f, %right), ptr %p
  br i1 %c, label %left, label %right, !prof !0
left:
  br i1 %c, label %right, label %right, !prof !0
right:
  ret void
}
";
    let module = read(&format!("define void @f{body}define void @g{body}!0 = !{{!\"branch_weights\", i32 1, i32 9}}"));
    assert!(module.functions().iter().all(|function| function.profile(block(function, "left")) == Profile::Measured));
}

#[test]
fn a_repetition_is_checked() {
    let error = |name: &str| {
        let source =
            format!("define void @f(i8 %x, i9 %y) {{\n  %a = add i8 %x, 1\n  %b = add i8 {name}, 1\n  ret void\n}}");
        Module::parse(source).map(drop).map_err(|error| (error.line, error.column))
    };
    assert_eq!(["%a", "%y", "%missing"].map(error), [Ok(()), Err((3, 15)), Err((3, 15))]);
}

#[test]
fn a_line_may_be_very_long() {
    let name = "n".repeat(1020);
    let stores = format!("store i8 0, ptr %{name}, !note !0 ").repeat(3);
    read(&format!("define void @f(ptr %{name}) {{\n  {stores}\n  {stores}\n  ret void\n}}\n!0 = !{{}}"));
}

#[test]
fn a_table_is_counted_and_checked_to_its_end() {
    let error = |length: usize, elements: &str| {
        Module::parse(format!("@t = constant [{length} x i8] [{elements}]")).err().map(|error| error.to_string())
    };
    let elements = "i8 1, i8 -2, i8 30, i8 undef, i8 4,i8 5, i8 6, i8 7";
    assert_eq!(error(8, elements), None);
    assert!([7, 9].into_iter().all(|length| error(length, elements).unwrap().contains("more or fewer elements")));
    for wrong in ["i8 -", "i8 --2", "i8 2.0", "i8 2x", "i8 "] {
        assert!(error(4, &format!("i8 0, i8 1, {wrong}, i8 3")).is_some(), "{wrong}");
    }
    assert!(error(3, "i8 0, i8 1, i8 2, ").is_some());
}
