//! Proves the range kernels that ship, by running them on symbolic words, and measures their precision.
//!
//! There is no second copy of a kernel in SMT: a symbolic word records what the Rust code does with it. The linear
//! rules and the kernels of floating-point intervals are proved in the same way. [`prove_all`] proves Thimble's own
//! [`theorems`]; [`prove_forward`] and [`prove_backward`] prove yours. [`precision`] measures Thimble against the best
//! possible results, and tests another compiler.

mod agreement;
mod catalogue;
mod claims;
mod floats;
mod replay;
mod rules;
mod solver;
mod symbolic;
mod theorem;
mod widths;

pub use catalogue::{FOUNDATIONS, UnknownOperator, groups, operators, theorems};
pub use claims::transfer::{Backward, Forward};
use rayon::prelude::*;
pub use replay::Counterexample;
pub use solver::solver_version;
pub use theorem::{Evidence, Theorem, Verdict};
pub use thimble_precision as precision;
use thimble_word::Operator;
pub use widths::{Coverage, Widths};

use crate::claims::transfer::{BackwardIsSound, ForwardIsSound};
use crate::theorem::prove_claim;
use crate::widths::Domain;

/// The verdict of each theorem, in order. They are proved in parallel, and `done` sees each with its evidence.
pub fn prove_all(theorems: &[Theorem], widths: Widths, done: impl Fn(&Theorem, &[Evidence]) + Sync) -> Vec<Verdict> {
    let prove = |theorem: &Theorem| {
        let mut evidence = Vec::new();
        let verdict = theorem.prove(widths, |part| evidence.push(part));
        done(theorem, &evidence);
        verdict
    };
    theorems.par_iter().with_max_len(1).map(prove).collect()
}

/// Proves that `kernel` holds every result of `operator` that is not poison, and never panics.
pub fn prove_forward(operator: Operator, kernel: impl Forward, widths: Widths) -> Verdict {
    prove_claim(&ForwardIsSound { operator, domain: Domain::of(operator.opcode), kernel }, widths, &mut |_, _| {})
}

/// Proves that `kernel` loses no value of operand `index` that can give the result, and never panics.
pub fn prove_backward(operator: Operator, index: usize, kernel: impl Backward, widths: Widths) -> Verdict {
    assert!(index < operator.opcode.arity(), "{operator} has no operand {index}");
    prove_claim(&BackwardIsSound { operator, index, kernel }, widths, &mut |_, _| {})
}
