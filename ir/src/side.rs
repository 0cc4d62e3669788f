//! Names for the two things that are compared.

use crate::Value;

/// One of two functions or modules that are compared. As a number, it indexes a pair of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The original.
    Before,
    /// The result.
    After,
}

impl Side {
    /// The original, then the result.
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];
}

/// The instruction that each function runs next. Neither is a phi or a debug record.
pub type Place = [Value; 2];
