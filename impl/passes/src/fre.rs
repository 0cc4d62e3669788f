//! Redundancy elimination: reuses what was computed, loaded or stored before.
//!
//! Three steps feed each other, and are repeated while one of them gains something.
//!
//! | module | step |
//! |---|---|
//! | `loads` | numbers values in one sweep, and finds each load's value in earlier accesses, behind joins too |
//! | `equivalences` | gives one name to values that a test has shown to be equal |
//! | `optimistic` | numbers values again, leaving out the edges that it has not seen taken, until nothing changes; `guided` lets it ask the ranger |
//!
//! A load whose value arrives on different paths becomes a phi, which is what lets the threader see through memory.
//! A branch that ranges decide without the help of numbering is left to `vrp`.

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

/// How often the steps are repeated. Each follows whole chains, so only what feeds back around a loop waits.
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
