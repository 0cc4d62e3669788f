//! The meaning of LLVM's integer operators, poison included.

mod machine;
mod meaning;
mod operator;
mod relation;
mod word;

pub use machine::MachineWord;
pub use meaning::{Operand, Outcome, compare, evaluate, overflows};
pub use operator::{Flags, Opcode, Operator, Overflow, Predicate};
pub use relation::Relation;
pub use word::{Bit, Word, resized};

/// The widest integer that Thimble models, in bits.
pub const MAX_WIDTH: u32 = 128;

/// The largest bit pattern of `width` bits, for a width from 1 to [`MAX_WIDTH`].
#[inline]
pub const fn mask(width: u32) -> u128 {
    u128::MAX >> (MAX_WIDTH - width)
}

/// Reads a bit pattern of `width` bits as a two's complement number.
#[inline]
pub const fn to_signed(pattern: u128, width: u32) -> i128 {
    ((pattern << (MAX_WIDTH - width)) as i128) >> (MAX_WIDTH - width)
}
