//! The diff of two versions of a function, and where their runs first differ.

use thimble_ir::Module;
use thimble_reference::interpreter::{Argument, Input, Judgement, Program, judge};
use thimble_report::{Comparison, Runs};

fn compare(texts: [&str; 2], argument: u128) -> Comparison {
    let [old, new] = texts.map(|text| Module::parse(text).unwrap());
    let input = Input { arguments: vec![Argument::Integer(argument)], ..Input::default() };
    let programs = [&old, &new].map(|module| Program::named(module, "f").unwrap());
    let Judgement::Refuted(counterexample) = judge(programs[0], programs[1], &input, 1000) else {
        panic!("no difference")
    };
    Comparison::new([&old, &new], Some(Runs { function: "f", input: &input, counterexample: &counterexample }))
}

fn changed(comparison: &Comparison) -> Vec<[&str; 2]> {
    let rows = comparison.rows.iter().filter(|row| row.changed);
    rows.map(|row| row.cells.each_ref().map(|cell| cell.as_ref().map_or("", |cell| cell.text.trim()))).collect()
}

#[test]
fn new_numbers_are_no_change_but_another_operand_is() {
    let old =
        "define i8 @f(i8 %0) { %2 = or i8 %0, 0  %3 = mul i8 %0, 3  %4 = add i8 %3, 1  %5 = sub i8 %4, %3  ret i8 %5 }";
    let new = "define i8 @f(i8 %0) { %2 = mul i8 %0, 3  %3 = add i8 %2, 1  %4 = sub i8 %3, %0  ret i8 %4 }";
    let comparison = compare([old, new], 2);
    assert_eq!(changed(&comparison), [["%2 = or i8 %0, 0", ""], ["%5 = sub i8 %4, %3", "%4 = sub i8 %3, %0"]]);
    assert!(comparison.describe_first().unwrap().ends_with("%0\nThe original gives 1, but the result gives 5."));
}

const LOOP: &str = "declare void @use(float)
define i8 @f(i8 %x) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %x, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %real = uitofp i8 %i to float
  call void @use(float %real)
  %done = icmp slt i8 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %next
}";

#[test]
fn the_first_difference_is_a_value_a_branch_an_end_or_an_effect() {
    let faults = [
        ("add i8", "add nsw i8", "add nsw i8 %i, 1\nOn trip 3, the original gives -128, but the result gives poison."),
        ("br i1 %done", "br i1 true", "The original goes to %loop, but the result goes to %exit."),
        ("ret i8 %next", "ret i8 %i", "ret i8 %i\nHere the original returns i8 -128, but the result returns i8 127."),
        ("@use(float %real)", "@use(float 0.0)", "No value differs, but this has changed"),
    ];
    for (right, wrong, expected) in faults {
        let comparison = compare([LOOP, &LOOP.replace(right, wrong)], 125);
        let first = comparison.describe_first().unwrap();
        assert!(first.contains(expected) && first.contains(right), "{first}");
        let values: Vec<_> = comparison.rows.iter().filter_map(|row| Some(&*row.cells[0].as_ref()?.values)).collect();
        assert!(values.contains(&"%x = 125") && values.contains(&"125.0, 126.0, 127.0"), "{values:?}");
    }
}
