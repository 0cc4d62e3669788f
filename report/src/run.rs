//! Describes an input, and the behaviour of a run on it, as readable lines.

use thimble_ir::{Function, Printer, Quoted, Type};
use thimble_reference::interpreter::{Argument, Datum, Input, Run, Shown};
use thimble_word::to_signed;

/// How many bytes of each object are shown.
const SHOWN_BYTES: usize = 24;
/// How many events are shown, up to the one that matters.
const SHOWN_EVENTS: usize = 12;

/// Describes a function's arguments, its objects, the values that it `loads` from them, and its callees' results.
pub fn describe_input(function: &Function, input: &Input, loads: &[(u64, Datum)]) -> Vec<String> {
    let printer = Printer::new(function);
    let shown = |(&parameter, argument)| {
        format!("{} = {}", printer.value(parameter), describe(function[parameter].ty, argument, input))
    };
    let arguments: Vec<_> = function.parameters().iter().zip(&input.arguments).map(shown).collect();
    let mut lines =
        vec![format!("arguments: {}", if arguments.is_empty() { "none".to_owned() } else { arguments.join(", ") })];
    for (number, region) in input.regions.iter().enumerate() {
        lines.push(format!("object {number} starts with: {}", first_bytes(&region.bytes)));
    }
    for (address, datum) in loads {
        let value = match datum {
            Datum::Scalar(scalar) => scalar.bits.pattern().and_then(|pattern| place(pattern as u64, input)),
            _ => None,
        };
        if let Some(place) = place(*address, input) {
            lines.push(format!("loaded from {place}: {}", value.unwrap_or_else(|| Shown(datum).to_string())));
        }
    }
    for (number, reply) in input.replies.iter().take(SHOWN_EVENTS) {
        let address = if let &Argument::Integer(pattern) = reply { place(pattern as u64, input) } else { None };
        lines.push(format!("call {number} returns: {}", address.unwrap_or_else(|| reply.to_string())));
    }
    for (name, bytes) in input.variables.iter().filter(|(_, bytes)| !bytes.is_empty()) {
        lines.push(format!("@{} starts with: {}", Quoted(name), first_bytes(bytes)));
    }
    lines.extend(input.never_returns.iter().map(|name| format!("@{} never returns", Quoted(name))));
    let calls_outside =
        input.replies.is_empty() && function.all_instructions().any(|value| function.call(value).is_some());
    lines.extend(calls_outside.then(|| format!("external calls answer from: {:?}", input.answers)));
    lines
}

/// The observable behaviour of a run: its events up to number `last`, and how it ends.
pub fn describe_behaviour(run: &Run, last: usize) -> Vec<String> {
    let end = run.events.len().min(last.saturating_add(1));
    let start = end.saturating_sub(SHOWN_EVENTS);
    let omitted = |count: usize| (count > 0).then(|| format!("({count} more)"));
    let events = run.events[start..end].iter().map(ToString::to_string);
    omitted(start)
        .into_iter()
        .chain(events)
        .chain(omitted(run.events.len() - end))
        .chain([run.end.to_string()])
        .collect()
}

fn first_bytes(bytes: &[u8]) -> String {
    let shown: Vec<_> = bytes.iter().take(SHOWN_BYTES).map(|byte| format!("{byte:02x}")).collect();
    if shown.is_empty() { "nothing".to_owned() } else { shown.join(" ") }
}

fn describe(ty: Type, argument: &Argument, input: &Input) -> String {
    match (argument.clone(), ty) {
        (Argument::Scalars(_), _) => argument.to_string(),
        (Argument::Undef, _) => "undef".to_owned(),
        (Argument::Poison, _) => "poison".to_owned(),
        (Argument::Integer(pattern), Type::BOOLEAN) => (pattern & 1 == 1).to_string(),
        (Argument::Integer(pattern), Type::Integer(width)) => to_signed(pattern, width).to_string(),
        (Argument::Integer(pattern), Type::Pointer(_)) => place(pattern as u64, input).unwrap_or("null".to_owned()),
        (Argument::Integer(pattern), _) => format!("the bits {pattern:#x}"),
    }
}

/// What an address is called, if it is in one of the input's objects or at the end of one.
fn place(address: u64, input: &Input) -> Option<String> {
    let (number, offset) = input.region_at(address)?;
    Some(if offset == 0 { format!("object {number}") } else { format!("object {number} + {offset}") })
}
