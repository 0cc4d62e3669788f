//! Bit-vector terms, and the solvers that decide them. It knows no IR.

mod bdd;
mod solver;
mod term;
mod witness;

pub use solver::{Answer, Engine, Method, Solver, Tally, solver_version};
pub use term::{Node, Query, Term, Terms, Truth};
