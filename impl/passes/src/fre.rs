//! Redundancy elimination: reuses what was computed, loaded or stored before.
//!
//! Its three steps create opportunities for each other, and repeat as long as one of them finds something.
//!
//! | module | step |
//! |---|---|
//! | `loads` | numbers values in one sweep, and finds each load's value in earlier accesses, across joins too |
//! | `equivalences` | replaces a value by another that a dominating condition shows to be equal |
//! | `optimistic` | numbers values to a fixed point, ignoring edges not yet found executable; `guided` adds ranges |
//!
//! A load whose value differs between paths becomes a phi, which lets the threader follow values through memory. A
//! branch that ranges decide without value numbering is left to `vrp`.

mod alias;
mod apply;
mod equivalences;
mod flow;
mod guided;
mod loads;
mod numbers;
mod optimistic;
mod partial;
mod sources;

use cranelift_entity::EntityRef;
use thimble_ir::{Function, Value};

use crate::rounds::{Checked, Rounds};
use crate::tidy;

/// How often the steps are repeated. Each step handles whole dependence chains, so only what feeds back around a loop
/// needs another round.
const MAX_ROUNDS: usize = 3;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let steps = [loads::run, equivalences::run, optimistic::run];
    let mut idle_steps = 0;
    for step in steps.iter().cycle().take(MAX_ROUNDS * steps.len()) {
        if step(function, rounds)? {
            tidy::run(function, rounds)?;
            idle_steps = 0;
        }
        idle_steps += 1;
        if idle_steps == steps.len() {
            break;
        }
    }
    Ok(())
}

/// For each value, whether the condition of a branch or switch is computed from it.
fn tested(function: &Function) -> Vec<bool> {
    let mut is_tested = vec![false; function.value_bound()];
    let mut pending: Vec<Value> = function.blocks().iter().filter_map(|&block| function.condition(block)).collect();
    while let Some(value) = pending.pop() {
        let is_transparent = function[value].is_phi() || function.operation(value).is_some();
        if !std::mem::replace(&mut is_tested[value.index()], true) && is_transparent {
            pending.extend(&function[value].operands);
        }
    }
    is_tested
}

#[cfg(test)]
mod tests;
