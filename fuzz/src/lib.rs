//! Generates programs, tests optimizers on them and shrinks what fails.
//!
//! A [`Case`] is a module with inputs on which it is defined. A [`Subject`] is the thing under test: it gives each case
//! an [`Outcome`].
//!
//! ```
//! use thimble_fuzz::{Case, Features, Outcome, Passes, Subject};
//!
//! let case = Case::generate(1, 0, Features::all());
//! assert!(!matches!(Passes.test(&case), Outcome::Failed(_)));
//! ```

mod case;
mod dice;
pub mod generator;
pub mod inputs;
mod outline;
mod passes;
mod subject;

pub use case::{Case, FUEL, Trial};
pub use dice::{case_seed, entropy};
pub use generator::Features;
pub use passes::Passes;
pub use subject::{Failure, Kind, Outcome, Subject, test_catching_panics};
