//! Whether an optimizer's result refines its input, function by function: by a proof, or else by runs.
//!
//! ```
//! use thimble_validate::{Validator, Verdict};
//! use thimble_ir::Module;
//!
//! let before = Module::parse("define i8 @f(i8 %x) { %y = add nsw i8 %x, 1  ret i8 %y }")?;
//! let after = Module::parse("define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }")?;
//! assert!(matches!(Validator::new(&before, &after).verdict(["f", "f"]), Some(Verdict::Proved(_))));
//! assert!(matches!(Validator::new(&after, &before).verdict(["f", "f"]), Some(Verdict::Refuted(_))));
//! # Ok::<(), thimble_ir::ReadError>(())
//! ```

mod call_sites;
mod context;
#[doc(hidden)]
pub mod dice;
mod findings;
pub mod inputs;
mod pairing;
mod runs;
mod trial;
mod validator;

pub use context::Excuse;
pub use findings::{Conclusion, Findings, Judged, Panicked, judge};
pub use pairing::{NotPaired, Pairing, Unpaired};
pub use runs::{Divergence, have_same_types};
pub use thimble_simulation::Mismatch;
pub use trial::{Trial, parse_argument};
pub use validator::{Attempt, Cause, DEFAULT_BUDGET, ObstacleReport, Refutation, Validator, Verdict};
