//! Which integers may carry the provenance of a pointer.
//!
//! The result of an `inttoptr` is based on every pointer that went into computing its operand. So two integers can be
//! equal and yet not be interchangeable, just like two pointers.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use thimble_semantics::{Cast, Inst};

use crate::{Function, Type, Value};

/// The integers of one function that are computed from a `ptrtoint`, or that an `inttoptr` is computed from.
#[derive(Default)]
pub struct Provenance {
    carriers: OnceCell<FxHashSet<Value>>,
}

impl Provenance {
    /// Whether a value may carry provenance, so that equality alone does not justify replacing it. Every call must pass
    /// the same function.
    pub fn is_carried_by(&self, function: &Function, value: Value) -> bool {
        match function[value].ty {
            Type::Pointer(_) => true,
            Type::BOOLEAN => false,
            _ => self.carriers.get_or_init(|| carriers(function)).contains(&value),
        }
    }
}

fn carriers(function: &Function) -> FxHashSet<Value> {
    let casts = |cast: Cast| {
        let is_cast = move |&value: &Value| matches!(function[value].inst(), Some(Inst::Cast(it)) if *it == cast);
        function.all_instructions().filter(is_cast)
    };
    let cast_operands = casts(Cast::IntegerToPointer).map(|cast| function[cast].operands[0]).collect();
    let mut carriers = closure(cast_operands, |value| sources(function, value).collect());
    let exposed: Vec<Value> = casts(Cast::PointerToInteger).collect();
    if !exposed.is_empty() {
        let flows = |user: Value| sources(function, user).map(move |source| (source, user));
        let mut flows: Vec<_> = function.all_instructions().flat_map(flows).collect();
        flows.sort_unstable();
        carriers.extend(closure(exposed, |value| {
            let first = flows.partition_point(|&(source, _)| source < value);
            flows[first..].iter().take_while(|&&(source, _)| source == value).map(|&(_, user)| user).collect()
        }));
    }
    carriers
}

/// The operands whose bits may flow into a value. An `i1` cannot hold an address, and a pointer has its own provenance.
fn sources(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let is_number = |value: Value| matches!(function[value].ty, Type::Integer(2..) | Type::Other(_));
    let passes_on = is_number(value);
    function[value].operands.iter().copied().filter(move |&operand| passes_on && is_number(operand))
}

fn closure(mut pending: Vec<Value>, next: impl Fn(Value) -> Vec<Value>) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(next(value));
        }
    }
    found
}
