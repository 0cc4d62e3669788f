//! Generates programs, tests optimizers on them and shrinks what fails.
//!
//! A [`Case`] is a module with inputs on which it is defined. A [`Subject`] is the thing under test: it gives each case
//! an [`Outcome`].
//!
//! ```
//! use thimble_fuzz::{Case, Checks, Features, Outcome, Subject};
//!
//! let case = Case::generate(1, 0, Features::all());
//! assert!(!matches!(Checks::All.test(&case), Outcome::Failed(_)));
//! ```

pub mod campaign;
mod case;
pub mod checks;
mod corpus;
#[doc(hidden)]
pub mod driver;
mod external;
mod finding;
pub mod generator;
mod outline;
pub mod shrink;
mod solving;
mod store;
mod subject;
mod timed;

pub use case::{Case, FUEL};
pub use checks::{Check, Checks};
pub use corpus::Corpus;
pub use external::External;
pub use finding::folder::is_untouched_finding;
pub use finding::{Finding, Origin, Stage};
pub use generator::{Features, Generator};
#[doc(hidden)]
pub use outline::instruction_count;
pub use store::Stored;
pub use subject::{Failure, Kind, Outcome, Subject, test_catching_panics};
#[doc(hidden)]
pub use thimble_validate::dice::{case_seed, entropy};
#[doc(hidden)]
pub use timed::Timed;
