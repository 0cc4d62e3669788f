//! Measures transfer functions against the best possible results, which it finds by trying every value. Needs no solver.
//!
//! [`measure`] gives Thimble's own [`Table`], and [`regressions`] compares that with the stored one. [`against`] tests
//! another compiler over a line protocol. `docs/reference/precision.md` describes the method.

pub mod against;
mod arc;
mod measure;
mod protocol;
mod random;
mod signature;
mod suite;
mod summary;
mod table;

pub use measure::{Unsound, measure};
#[doc(hidden)]
pub use random::Random;
pub use signature::Signature;
pub use suite::Suite;
pub use summary::Summary;
pub use table::{BadTable, Key, Regression, Table, Totals};
use thimble_word::Operator;

/// The stored measurements of Thimble's kernels.
pub fn baseline() -> Table {
    include_str!("../baseline.tsv").parse().expect("the tests read the baseline")
}

/// The stored measurements of LLVM 22's `ConstantRange`.
pub fn constant_range() -> Table {
    include_str!("../constant-range.tsv").parse().expect("the tests read the table")
}

/// Measures every operator, and lists the rows that are worse than in the [`baseline`].
pub fn regressions() -> Result<Vec<Regression>, Unsound> {
    let operators: Vec<_> = Operator::all().collect();
    Ok(measure(&operators, &Suite::ALL)?.regressions_since(&baseline()))
}
