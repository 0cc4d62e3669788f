//! Chains of comparisons, which the reference decides by summing difference constraints. The ranger must decide every
//! comparison that the reference decides.

use std::fmt::Write;

use thimble_ir::{Dominators, Function, Printer, Type};
use thimble_ranger::{Ranger, Relations, Settings};
use thimble_reference::differences;
use thimble_validate::dice::Dice;

use crate::checks::{Compared, require};

const PARAMETERS: [&str; 4] = ["%a", "%b", "%c", "%d"];
/// The maximum number of tests in a program. The search uses at most six tests of any one value.
const MAX_TESTS: usize = 5;

pub(super) fn program(dice: &mut Dice) -> String {
    let ty = dice.pick(&["i4", "i8", "i32", "i64", "half", "double"]);
    let is_float = !ty.starts_with('i');
    let (kind, flag) = dice.pick(&[("u", "nuw"), ("s", "nsw")]);
    let mut body = String::new();
    let tests = 2 + dice.below(MAX_TESTS - 1);
    for number in 0..tests + 4 {
        let first = dice.below(PARAMETERS.len());
        let mut sides = [first, first + 1 + dice.below(3)].map(|it| PARAMETERS[it % PARAMETERS.len()].to_owned());
        match dice.below(8) {
            0..=2 if !is_float => {
                writeln!(body, "  %s{number} = add {flag} {ty} {}, {}", sides[0], 1 + dice.below(3)).expect(ROOM);
                sides[0] = format!("%s{number}");
            }
            3 if !is_float => sides[1] = dice.below(8).to_string(),
            _ => {}
        }
        let (instruction, kind) = if is_float { ("fcmp", dice.pick(&["o", "o", "o", "u"])) } else { ("icmp", kind) };
        let order = dice.pick(&["lt", "le", "gt", "ge"]);
        writeln!(body, "  %t{number} = {instruction} {kind}{order} {ty} {}", sides.join(", ")).expect(ROOM);
        match (number < tests, dice.chance(80)) {
            (true, true) => writeln!(body, "  br i1 %t{number}, label %b{number}, label %done\nb{number}:"),
            (true, false) => writeln!(body, "  br i1 %t{number}, label %done, label %b{number}\nb{number}:"),
            (false, _) => writeln!(body, "  call void @report(i1 %t{number})"),
        }
        .expect(ROOM);
    }
    let parameters = PARAMETERS.map(|name| format!("{ty} noundef {name}")).join(", ");
    format!(
        "declare void @report(i1)\ndefine void @f({parameters}) {{\nentry:\n{body}  br label %done\ndone:\n  ret void\n}}\n"
    )
}

const ROOM: &str = "a string has room";

/// In unreachable code either outcome is correct. So this checks only that the ranger decides each condition, and the
/// runs check the outcome.
pub(super) fn check(function: &Function) -> Compared {
    let dominators = Dominators::new(function);
    let (ranger, mut compared) = (Ranger::new(function, &dominators, Settings::default()), 0);
    for &block in dominators.reverse_postorder().iter().filter(|&&block| !ranger.is_unreachable(block)) {
        for condition in function.code(block).filter(|&value| function[value].ty == Type::BOOLEAN) {
            let Some(outcome) = differences::decide(function, &dominators, condition, block) else { continue };
            let is_decided = !ranger.thorough_range_of(condition).range.is_full()
                || Relations::new(&ranger).decide(condition, ranger.positions().after(condition)).is_some();
            compared +=
                require(is_decided || ranger.was_cut_short(), "the reference decides more than the ranger", || {
                    format!("{} is {outcome} for the reference", Printer::new(function).value(condition))
                })?;
        }
    }
    Ok(compared)
}
