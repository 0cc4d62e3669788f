//! Proves transfer functions that are given as LLVM IR, from whatever language.
//!
//! A [`Subject`] is a module that follows the contract of `docs/reference/prove-code.md`. Each of its [`Transfer`]
//! functions is executed symbolically, and a solver shows that no input violates the theorem. *Proved* depends on the
//! executor, on `theorem` and on the solver. *Refuted* depends on a run in the interpreter. The searches are not
//! trusted.

mod contract;
mod debug;
mod executor;
mod inputs;
mod native;
mod precision;
mod replay;
mod search;
mod show;
mod soundness;
mod theorem;
mod unrolling;

use std::fmt;
use std::num::NonZero;

use thimble_ir::Module;
pub use thimble_smt::Effort;

use crate::contract::Contract;
pub use crate::contract::{Error, Transfer};
pub use crate::precision::{compare, is_best};
pub use crate::soundness::prove;

/// How much effort a function gets unless the user says otherwise.
pub const DEFAULT_BUDGET: NonZero<Effort> = NonZero::new(600).unwrap();

/// How much stack a thread needs for any function of this crate. Terms and calls are followed by recursion.
pub const STACK_BYTES: usize = 256 << 20;

/// A module with transfer functions.
pub struct Subject {
    /// The user's module, and a driver for each function, by which the interpreter runs its theorem.
    module: Module,
    contract: Contract,
}

impl Subject {
    /// Finds the functions of a module, and checks their names and signatures.
    pub fn new(module: &Module) -> Result<Self, Error> {
        let contract = Contract::read(module)?;
        Ok(Self { module: replay::with_drivers(module, &contract.transfers)?, contract })
    }

    /// Its transfer functions, in the order written.
    pub fn transfers(&self) -> &[Transfer] {
        &self.contract.transfers
    }
}

/// What became of a claim about a function.
#[derive(Clone, Debug)]
#[must_use]
pub enum Verdict {
    /// It holds for all inputs.
    Proved {
        /// What holds, in a few words.
        claim: &'static str,
        /// The queries that were found unsatisfiable, as SMT-LIB scripts.
        queries: Vec<String>,
    },
    /// It fails, also in the interpreter.
    Refuted(Counterexample),
    /// Neither.
    Unknown {
        /// Why.
        reason: String,
        /// On how many different inputs the interpreter has found it to hold.
        tested: usize,
    },
}

/// An input on which a claim fails.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// What is wrong, in one line.
    pub summary: String,
    /// The facts and the values, one to a line.
    pub lines: Vec<String>,
    /// A program in C that shows it when it is linked with the user's code.
    pub main: Option<String>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved { claim, .. } => out.write_str(claim),
            Self::Unknown { reason, tested: 0 } => write!(out, "unknown: {reason}"),
            Self::Unknown { reason, tested } => write!(out, "unknown: {reason}; tested on {tested} inputs"),
            Self::Refuted(Counterexample { summary, lines, .. }) => {
                out.write_str(summary)?;
                lines.iter().try_for_each(|line| write!(out, "\n    {line}"))
            }
        }
    }
}
