//! Decides how far loops and recursions are followed.
//!
//! This needs no trust: where it stops, the executor notes an obligation that the path goes no further, and that must be
//! proved like any other.

use thimble_smt::{Decision, Effort, Evaluator, Prover, Term, Truth};
use thimble_word::Bit;

/// How many trips that depend on the input are followed. A counter of 8 bits needs 256.
const MAX_TRIPS: usize = 300;
/// What the solver may spend on one question, and how many it may leave open.
const EFFORT: Effort = 4;
const MAX_DOUBTS: usize = 4;

/// Knows which inputs count, and asks the solver about them.
pub(crate) struct Guide<'t> {
    pub assumed: Truth<'t>,
    pub prover: Prover<'t>,
    variables: Vec<Term<'t>>,
    /// The latest input that has taken a trip. It often takes the next one too.
    witness: Vec<u128>,
    doubts: usize,
}

impl<'t> Guide<'t> {
    pub fn new(variables: &[Term<'t>], assumed: Truth<'t>, budget: Effort) -> Self {
        let witness = vec![0; variables.len()];
        Self { assumed, prover: Prover::new(budget), variables: variables.to_vec(), witness, doubts: 0 }
    }

    /// Whether to follow the trip of this number, which is taken where `guard` holds.
    pub fn goes_on(&mut self, guard: Truth<'t>, trip: usize) -> bool {
        let is_taken = self.assumed.and(&guard);
        if trip > MAX_TRIPS || self.doubts > MAX_DOUBTS {
            return false;
        } else if Evaluator::new(guard.term().terms(), &self.variables, &[is_taken.term()]).run(&self.witness) == [1] {
            return true;
        }
        match self.prover.decide_within(is_taken, &self.variables, EFFORT) {
            Decision::Impossible(_) => return false,
            Decision::Possible(input) => self.witness = input,
            Decision::Unknown => self.doubts += 1,
        }
        true
    }
}
