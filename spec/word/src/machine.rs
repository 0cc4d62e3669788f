//! The word whose bits are known: what the interpreter and the optimizer compute with.

use std::fmt;

use crate::{MAX_WIDTH, Word, mask, to_signed};

/// A bit pattern with its width. The bits above the width are zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MachineWord {
    pattern: u128,
    width: u32,
}

impl MachineWord {
    /// The low `width` bits of `pattern`, for a width from 1 to [`MAX_WIDTH`].
    #[inline]
    pub const fn new(width: u32, pattern: u128) -> Self {
        Self { pattern: pattern & mask(width), width }
    }

    /// The bits, as an unsigned number.
    #[inline]
    pub const fn pattern(self) -> u128 {
        self.pattern
    }

    /// The bits, as a two's complement number.
    #[inline]
    pub const fn signed(self) -> i128 {
        to_signed(self.pattern, self.width)
    }

    #[inline]
    fn wrapped(self, pattern: u128) -> Self {
        Self::new(self.width, pattern)
    }

    /// For a pattern that cannot have bits above the width.
    #[inline]
    fn with(self, pattern: u128) -> Self {
        Self { pattern, width: self.width }
    }
}

impl fmt::Debug for MachineWord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "i{} {}", self.width, self.pattern)
    }
}

impl Word for MachineWord {
    type Bit = bool;

    #[inline]
    fn width(&self) -> u32 {
        self.width
    }

    #[inline]
    fn constant(&self, width: u32, pattern: u128) -> Self {
        Self::new(width, pattern)
    }

    #[inline]
    fn truth(&self, value: bool) -> bool {
        value
    }

    #[inline]
    fn select(condition: &bool, then: &Self, otherwise: &Self) -> Self {
        if *condition { *then } else { *otherwise }
    }

    #[inline]
    fn equals(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }

    #[inline]
    fn unsigned_less(&self, other: &Self) -> bool {
        self.pattern < other.pattern
    }

    #[inline]
    fn signed_less(&self, other: &Self) -> bool {
        self.signed() < other.signed()
    }

    #[inline]
    fn add(&self, other: &Self) -> Self {
        self.wrapped(self.pattern.wrapping_add(other.pattern))
    }

    #[inline]
    fn sub(&self, other: &Self) -> Self {
        self.wrapped(self.pattern.wrapping_sub(other.pattern))
    }

    #[inline]
    fn mul(&self, other: &Self) -> Self {
        self.wrapped(self.pattern.wrapping_mul(other.pattern))
    }

    #[inline]
    fn udiv(&self, other: &Self) -> Self {
        self.wrapped(self.pattern.checked_div(other.pattern).unwrap_or(u128::MAX))
    }

    #[inline]
    fn urem(&self, other: &Self) -> Self {
        self.with(self.pattern.checked_rem(other.pattern).unwrap_or(self.pattern))
    }

    #[inline]
    fn shl(&self, count: &Self) -> Self {
        self.wrapped(if count.pattern < self.width.into() { self.pattern << count.pattern } else { 0 })
    }

    #[inline]
    fn lshr(&self, count: &Self) -> Self {
        self.with(if count.pattern < self.width.into() { self.pattern >> count.pattern } else { 0 })
    }

    #[inline]
    fn and(&self, other: &Self) -> Self {
        self.with(self.pattern & other.pattern)
    }

    #[inline]
    fn or(&self, other: &Self) -> Self {
        self.with(self.pattern | other.pattern)
    }

    #[inline]
    fn xor(&self, other: &Self) -> Self {
        self.with(self.pattern ^ other.pattern)
    }

    #[inline]
    fn truncate(&self, width: u32) -> Self {
        Self::new(width, self.pattern)
    }

    #[inline]
    fn zero_extend(&self, width: u32) -> Self {
        Self::new(width, self.pattern)
    }

    #[inline]
    fn sign_extend(&self, width: u32) -> Self {
        Self::new(width, self.signed() as u128)
    }

    #[inline]
    fn unsigned_mul_overflows(&self, other: &Self) -> bool {
        self.pattern.checked_mul(other.pattern).is_none_or(|product| product > mask(self.width))
    }

    #[inline]
    fn leading_zeros(&self) -> Self {
        self.with((self.pattern.leading_zeros() - (MAX_WIDTH - self.width)).into())
    }

    #[inline]
    fn trailing_zeros(&self) -> Self {
        self.with(self.pattern.trailing_zeros().min(self.width).into())
    }

    #[inline]
    fn count_ones(&self) -> Self {
        self.with(self.pattern.count_ones().into())
    }

    #[inline]
    fn reverse_bits(&self) -> Self {
        self.with(self.pattern.reverse_bits() >> (MAX_WIDTH - self.width))
    }

    #[inline]
    fn swap_bytes(&self) -> Self {
        self.with(self.pattern.swap_bytes() >> (MAX_WIDTH - self.width))
    }
}
