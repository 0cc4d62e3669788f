//! Redundancy elimination: reuses what was computed, loaded or stored before.
//!
//! Three steps feed each other, and are repeated while one of them gains something.
//!
//! | module | step |
//! |---|---|
//! | `loads` | numbers values in one sweep, and finds each load's value in earlier accesses, behind joins too |
//! | `ranged` | brings in what the ranger knows: decided branches, and values that a test has shown to be equal |
//! | `optimistic` | numbers values again, leaving out the edges that it has not seen taken, until nothing changes |
//!
//! A load whose value arrives on different paths becomes a phi, which is what lets the threader see through memory.

mod alias;
mod apply;
mod flow;
mod loads;
mod numbers;
mod optimistic;
mod partial;
mod ranged;
mod sources;

use thimble_ir::Function;

use crate::rounds::{Checked, Rounds};
use crate::tidy;

/// How often the steps are repeated. Each follows whole chains, so only what feeds back around a loop waits.
const MAX_ROUNDS: usize = 3;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let steps = [loads::run, ranged::run, optimistic::run];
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
