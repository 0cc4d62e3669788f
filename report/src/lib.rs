//! Presents an optimizer's failure to the developer who must fix it. No verdict depends on this crate.

mod comparison;
mod diff;
mod issue;
mod lit;
pub mod run;

pub use comparison::{Cell, Comparison, Runs, ShownRow};
pub use issue::Issue;
pub use lit::{Expectation, Harness, LitTest};
