//! A counterexample as a program, which shows the fault without Thimble.

use std::collections::BTreeSet;

use crate::contract::{Slot, Transfer};
use crate::inputs::Inputs;

fn integer_type(width: u32) -> String {
    match width {
        1 => "bool".to_owned(),
        8 | 16 | 32 | 64 => format!("uint{width}_t"),
        128 => "unsigned __int128".to_owned(),
        _ => format!("unsigned _BitInt({width})"),
    }
}

fn literal(value: u128) -> String {
    match value >> 64 {
        0 => format!("{value:#x}"),
        high => format!("(unsigned __int128){high:#x} << 64 | {:#x}", value as u64),
    }
}

/// The check that a slot's fact is valid and allows a value, which returns `code` if not.
fn check(slot: &Slot, value: u128, code: u8, when: &str) -> String {
    let name = slot.name();
    let questions = slot.fact.valid.iter().map(|valid| format!("{valid}({name})"));
    let questions = questions.chain([format!("{}({name}, {})", slot.fact.holds, literal(value))]);
    questions.map(|it| format!("  if (!{it}) return puts(\"{it} is false {when} the call\"), {code};\n")).collect()
}

/// A program in C that exits with 1, or has the same undefined behaviour, when it is linked with the user's code.
pub(crate) fn main(transfer: &Transfer, inputs: &Inputs, input: &[u128], summary: &str) -> String {
    let (values, symbol) = (inputs.values(transfer, input).1, &transfer.symbol);
    let slots = || transfer.slots.iter().enumerate();
    let mut declarations = BTreeSet::from([format!("void {symbol}({});\n", vec!["void *"; values.len()].join(", "))]);
    let mut body = String::new();
    for (number, slot @ Slot { fact, .. }) in slots() {
        declarations.insert(format!("bool {}(const void *, {});\n", fact.holds, integer_type(fact.width)));
        declarations.extend(fact.valid.iter().map(|valid| format!("bool {valid}(const void *);\n")));
        let bytes: Vec<_> = inputs.bytes(input, number).iter().map(u8::to_string).collect();
        let contents = if slot.is_given { format!(" = {{{}}}", bytes.join(", ")) } else { String::new() };
        body += &format!("  _Alignas({}) unsigned char {}[{}]{contents};\n", fact.alignment(), slot.name(), fact.size);
    }
    body.extend(
        slots().filter(|(_, slot)| slot.is_given).map(|(number, slot)| check(slot, values[number], 2, "before")),
    );
    body += &format!("  {symbol}({});\n", transfer.slots.iter().map(Slot::name).collect::<Vec<_>>().join(", "));
    body.extend(
        slots().filter(|(_, slot)| slot.is_written).map(|(number, slot)| check(slot, values[number], 1, "after")),
    );
    // The summary may quote the user's source, which must not end the comment or continue it.
    let summary = summary.replace(|letter: char| letter.is_control() || letter == '\\', " ");
    format!(
        "// {symbol}: {summary}.\n// Link it with your code, and build both with -fsanitize=undefined -fno-sanitize-recover=all.\n\
         #include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n{}int main(void) {{\n{body}  return 0;\n}}\n",
        String::from_iter(declarations)
    )
}
