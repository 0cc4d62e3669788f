//! Decides how far loops and recursions are unrolled.
//!
//! This is not trusted: where it stops, the executor adds an obligation that the path goes no further, which must be
//! proved like any other.

use thimble_smt::{Decision, Effort, Evaluator, Prover, Term, Truth};
use thimble_word::Bit;

/// How many input-dependent iterations are unrolled. A counter of 8 bits needs 256.
const MAX_TRIPS: usize = 300;
/// The solver's effort for one query, and how many queries it may leave undecided.
const EFFORT: Effort = 4;
const MAX_DOUBTS: usize = 4;

/// Holds the premises on the inputs, and asks the solver whether an iteration is feasible under them.
pub(crate) struct Guide<'t> {
    pub assumed: Truth<'t>,
    pub prover: Prover<'t>,
    variables: Vec<Term<'t>>,
    /// The latest input that reached an iteration. It often reaches the next one too.
    witness: Vec<u128>,
    doubts: usize,
}

impl<'t> Guide<'t> {
    pub fn new(variables: &[Term<'t>], assumed: Truth<'t>, budget: Effort) -> Self {
        let witness = vec![0; variables.len()];
        Self { assumed, prover: Prover::new(budget), variables: variables.to_vec(), witness, doubts: 0 }
    }

    /// Whether to unroll iteration `trip`, which runs if `guard` holds.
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
