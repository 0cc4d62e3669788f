//! Facts, values and counterexamples as text.

use thimble_word::to_signed;

use crate::contract::{FactType, Transfer};
use crate::debug::Field;
use crate::inputs::Inputs;
use crate::replay::{Fault, Written};
use crate::{Counterexample, native};

/// A number of up to this size is shown in decimal.
const MAX_DECIMAL: u128 = 4096;

fn number(pattern: u128, width: u32, is_signed: bool) -> String {
    match to_signed(pattern, width) {
        signed if is_signed && signed.unsigned_abs() <= MAX_DECIMAL => signed.to_string(),
        _ if pattern <= MAX_DECIMAL => pattern.to_string(),
        _ => format!("{pattern:#x}"),
    }
}

/// A value, which has no sign of its own, with its signed reading if that is short.
pub(crate) fn value(pattern: u128, width: u32) -> String {
    let (unsigned, signed) = (number(pattern, width, false), number(pattern, width, width > 1));
    if unsigned == signed { unsigned } else { format!("{unsigned} ({signed})") }
}

/// A fact, field by field.
pub(crate) fn fact(ty: &FactType, bytes: &[Option<u8>]) -> String {
    let show = |Field { name, offset, width, is_signed }: &Field| {
        let bit = |place: u64| Some(u128::from((*bytes.get(place as usize / 8)?)? >> (place % 8) & 1));
        let pattern =
            (*offset..offset + u64::from(*width)).rev().try_fold(0, |high, place| Some(high << 1 | bit(place)?));
        let text = pattern.map_or("uninitialized".to_owned(), |pattern| number(pattern, *width, *is_signed));
        if name.is_empty() { text } else { format!("{name} = {text}") }
    };
    format!("{{ {} }}", ty.fields.iter().map(show).collect::<Vec<_>>().join(", "))
}

/// A fact all of whose bytes have a value.
pub(crate) fn whole_fact(ty: &FactType, bytes: &[u8]) -> String {
    fact(ty, &bytes.iter().copied().map(Some).collect::<Vec<_>>())
}

/// A line for each fact that is given.
pub(crate) fn given(transfer: &Transfer, inputs: &Inputs, input: &[u128]) -> Vec<String> {
    let slots = transfer.slots.iter().enumerate().filter(|(_, slot)| slot.is_given);
    slots
        .map(|(number, slot)| format!("{} = {}", slot.name(), whole_fact(&slot.fact, &inputs.bytes(input, number))))
        .collect()
}

pub(crate) fn counterexample(
    transfer: &Transfer,
    inputs: &Inputs,
    input: &[u128],
    fault: &Fault,
    written: &[Written],
) -> Counterexample {
    let (values, slots) = (inputs.values(transfer, input).1, &transfer.slots);
    let value_of = |slot: usize| value(values[slot], slots[slot].fact.width);
    let subject = |slot: usize| {
        if slots[slot].is_given { format!("the narrowed `{}`", slots[slot].name()) } else { "the result".to_owned() }
    };
    let summary = match fault {
        Fault::Invalid(slot) => format!("{} is not valid", subject(*slot)),
        Fault::Misses(slot) => format!("{} does not allow {}", subject(*slot), value_of(*slot)),
        Fault::InFunction(failure) => failure.clone(),
        Fault::InConclusion(slot, failure) => format!("asking about {} leads to {failure}", subject(*slot)),
    };
    let given_slots = (0..slots.len()).filter(|&slot| slots[slot].is_given);
    let with_value = |(line, slot)| format!("{line}, which allows {}", value_of(slot));
    let mut lines: Vec<_> = given(transfer, inputs, input).into_iter().zip(given_slots).map(with_value).collect();
    for (slot, bytes) in slots.iter().filter(|slot| slot.is_written).zip(written) {
        lines.push(format!("it writes {} = {}", slot.name(), fact(&slot.fact, bytes)));
    }
    let main = native::main(transfer, inputs, input, &summary);
    Counterexample { summary: format!("refuted: {summary}"), lines, main: Some(main) }
}
