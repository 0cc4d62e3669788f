//! The word type of the kernels, which adds branching on comparisons.

use thimble_word::{MachineWord, Word};

/// A [`Word`] whose comparisons can be the condition of an ordinary `if`.
///
/// A symbolic word answers [`Self::decide`] both ways, in separate runs of the kernel.
pub trait KernelWord: Word + Copy {
    /// Whether `condition` holds, on this run.
    fn decide(condition: Self::Bit) -> bool;

    /// The highest set bit and all below it.
    fn smear(self) -> Self;

    /// Branches on `==`.
    #[inline]
    fn is(self, other: Self) -> bool {
        Self::decide(self.equals(&other))
    }

    /// Branches on unsigned `<`.
    #[inline]
    fn below(self, other: Self) -> bool {
        Self::decide(self.unsigned_less(&other))
    }

    /// Branches on unsigned `<=`.
    #[inline]
    fn at_most(self, other: Self) -> bool {
        !other.below(self)
    }

    /// Branches on `== 0`.
    #[inline]
    fn vanishes(self) -> bool {
        Self::decide(self.is_zero())
    }

    /// The unsigned minimum.
    #[inline]
    fn min(self, other: Self) -> Self {
        Self::select(&self.unsigned_less(&other), &self, &other)
    }

    /// The unsigned maximum.
    #[inline]
    fn max(self, other: Self) -> Self {
        Self::select(&self.unsigned_less(&other), &other, &self)
    }

    /// One more, wrapping.
    #[inline]
    fn next(self) -> Self {
        self.add(&self.one())
    }

    /// One less, wrapping.
    #[inline]
    fn previous(self) -> Self {
        self.sub(&self.one())
    }

    /// Two to this power; zero if that does not fit.
    #[inline]
    fn power_of_two(self) -> Self {
        self.one().shl(&self)
    }

    /// The unsigned sum, or all ones if that does not fit.
    #[inline]
    fn saturating_add(self, other: Self) -> Self {
        self.add(&other.min(self.not()))
    }

    /// The unsigned product, or all ones if that does not fit.
    #[inline]
    fn saturating_mul(self, other: Self) -> Self {
        Self::select(&self.unsigned_mul_overflows(&other), &self.all_ones(), &self.mul(&other))
    }

    /// The unsigned quotient rounded up, for a divisor that is not zero.
    #[inline]
    fn div_ceil(self, divisor: Self) -> Self {
        Self::select(&self.is_zero(), &self, &self.previous().udiv(&divisor).next())
    }
}

impl KernelWord for MachineWord {
    #[inline]
    fn decide(condition: bool) -> bool {
        condition
    }

    #[inline]
    fn smear(self) -> Self {
        Self::new(self.width(), u128::MAX.checked_shr(self.pattern().leading_zeros()).unwrap_or(0))
    }
}
