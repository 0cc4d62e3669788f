//! The verdict on each step of an optimizer: of a pipeline of `opt`, of a compiler's command, or of a lit test.
//!
//! | module | job |
//! |---|---|
//! | `optimizer`, `trace` | run LLVM, and get the module between its passes |
//! | `snapshot`, `change` | tell what a pass has changed, and cut out what a verdict on that needs |
//! | `judge`, `inline`, `callers`, `rulings`, `cache` | the verdicts on one change |
//! | `follow`, `chain` | the verdicts on a whole pipeline, and what they add up to |
//! | [`compiler`] | the modules of a command of clang or rustc, and the runs of its program |
//! | [`lit`] | the `RUN` lines of a test |

mod cache;
mod callers;
mod chain;
mod change;
pub mod compiler;
mod follow;
mod inline;
mod judge;
pub mod lit;
mod optimizer;
mod rulings;
mod snapshot;
mod trace;

use std::io;
use std::sync::Arc;

pub use cache::Cache;
pub use follow::{Course, Step, follow};
pub use judge::Judge;
pub use optimizer::{Opt, Optimizer};
pub use rulings::{Difference, Evidence, Ruling, Rulings, Verdict};
pub use trace::{Crash, Pass};

/// The name of a global, as [`thimble_ir::Global::name`] has it.
pub type Name = Arc<str>;

/// Why nothing, or not all, could be judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A program cannot be started, or refuses its arguments or its input.
    #[error("{0}")]
    Program(String),
    /// An I/O error.
    #[error("{0}")]
    Machine(#[from] io::Error),
}

/// Sees how far the work has come, and can stop it.
pub trait Watcher: Sync {
    /// Whether to stop, and keep the verdicts so far.
    fn is_stopped(&self) -> bool {
        false
    }

    /// Announces that this many more units of work are to be done.
    fn expect(&self, _units: usize) {}

    /// Reports that one unit of work is done.
    fn advance(&self) {}
}

impl Watcher for () {}
