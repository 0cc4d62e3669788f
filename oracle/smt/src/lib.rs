//! Bit-vector terms, and the solvers that decide them. It knows no IR, and is the only crate that names Z3.

mod bdd;
mod evaluator;
mod lemmas;
mod memo;
mod merge;
mod prover;
mod script;
mod size;
mod smtlib;
mod solver;
mod term;
mod witness;

pub use evaluator::Evaluator;
pub use prover::{Decision, Effort, Proof, Prover, decide_for_all, efforts};
pub use script::Script;
pub use solver::{Answer, Engine, Method, Solver, Tally, solver_version};
pub use term::{Node, Query, Term, Terms, Truth};
