//! Detects an infinite loop: a call that returns to an earlier state.
//!
//! The state is saved after 256 edges, and again whenever the number of edges has doubled. Any cycle therefore
//! eventually fits between two saves (Brent's algorithm).

use std::sync::Arc;

use thimble_ir::Block;

use super::machine::Machine;
use super::memory::{Byte, Life};
use super::{Datum, Frame};

const FIRST_SAVING: u64 = 256;

#[derive(Default)]
pub(super) struct Cycles {
    edges: u64,
    saved: Option<Box<State>>,
}

struct State {
    block: Block,
    values: Vec<Datum>,
    objects: Vec<(Life, Arc<Vec<Byte>>)>,
    seen: usize,
}

impl Cycles {
    /// Whether the run, which has just entered a block, has been there before in the same state.
    #[inline(never)]
    pub fn repeats(&mut self, machine: &Machine<'_>, frame: &Frame<'_>, block: Block) -> bool {
        if self.saved.as_ref().is_some_and(|saved| saved.block == block && saved.is_that_of(machine, frame)) {
            return true;
        }
        self.edges += 1;
        if self.edges >= FIRST_SAVING && self.edges.is_power_of_two() {
            let objects = machine.memory.allocations.iter().map(|it| (it.life, it.bytes.clone())).collect();
            self.saved =
                Some(Box::new(State { block, values: frame.values.clone(), objects, seen: machine.outside.seen() }));
        }
        false
    }
}

impl State {
    fn is_that_of(&self, machine: &Machine<'_>, frame: &Frame<'_>) -> bool {
        let (old, new) = machine.memory.allocations.split_at(self.objects.len());
        let is_as_saved = |phi: &thimble_ir::Value| self.values[phi.as_u32() as usize] == *frame.datum(*phi);
        self.seen == machine.outside.seen()
            && frame.function.phis(self.block).iter().all(is_as_saved)
            && self.values == frame.values
            && old.iter().zip(&self.objects).all(|(now, (life, bytes))| now.life == *life && now.bytes == *bytes)
            && new.iter().all(|object| object.life == Life::Freed)
    }
}
