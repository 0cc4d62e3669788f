//! The abstract domain of integer ranges, and its transfer functions. It does not depend on the IR.
//!
//! A [`Range`] means "one of these values, or poison". The functions in [`kernel`] do the arithmetic on single
//! intervals and known bits, and are proved. The rest of the crate lifts them to whole ranges, and is tested.
//!
//! ```
//! use thimble_range::{Range, backward, forward};
//! use thimble_word::Opcode;
//!
//! let (x, ten) = (Range::from_intervals(8, [(0, 99)]), Range::constant(8, 10));
//! assert_eq!(forward(Opcode::UDiv.into(), &[&x, &ten], 8).to_string(), "[0, 9]");
//! assert_eq!(backward(Opcode::UDiv.into(), 0, &Range::constant(8, 4), &[&x, &ten]).to_string(), "[40, 49]");
//! ```

mod canonical;
mod driver;
pub mod kernel;
mod lattice;
mod linear;
mod pieces;
mod range;
mod relations;

pub use driver::{backward, forward};
#[doc(hidden)]
pub use driver::{backward_by_kernels, forward_by_kernels};
pub use kernel::related::relation_after_step;
pub use linear::LinearBound;
pub use range::Range;
pub use relations::{
    forward_related, narrow_by_relation, relation_of_ranges, relation_of_results, relation_to_operand,
};
