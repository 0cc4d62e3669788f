//! Known bits, and the conversions between them and intervals.

use thimble_word::Bit;

use super::{Interval, KernelWord};

/// The bits that are known to be clear, and those known to be set. If a bit is in both masks, no value matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits<W> {
    /// The bits known to be clear.
    pub zeros: W,
    /// The bits known to be set.
    pub ones: W,
}

impl<W: KernelWord> Bits<W> {
    /// No knowledge, at the width of `like`.
    #[inline]
    pub fn unknown(like: W) -> Self {
        Self { zeros: like.zero(), ones: like.zero() }
    }

    /// The bits of `value`.
    #[inline]
    pub fn exactly(value: W) -> Self {
        Self { zeros: value.not(), ones: value }
    }

    /// The leading bits that all values of `interval` share.
    #[inline]
    pub fn of_interval(interval: Interval<W>) -> Self {
        let shared = interval.low.xor(&interval.high).smear().not();
        Self::exactly(interval.low).map(|bits| bits.and(&shared))
    }

    /// Whether `value` has these bits.
    #[inline]
    pub fn contains(self, value: W) -> W::Bit {
        value.and(&self.zeros).is_zero().and(&value.not().and(&self.ones).is_zero())
    }

    /// Whether no value has these bits.
    #[inline]
    pub fn is_contradictory(self) -> bool {
        !self.zeros.and(&self.ones).vanishes()
    }

    /// The bits that are known either way.
    #[inline]
    pub fn known(self) -> W {
        self.zeros.or(&self.ones)
    }

    /// The bits that may be set, which is also the greatest value.
    #[inline]
    pub fn possible(self) -> W {
        self.zeros.not()
    }

    /// The bits that are known in either.
    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self { zeros: self.zeros.or(&other.zeros), ones: self.ones.or(&other.ones) }
    }

    /// The bits that are known, with the same value, in both.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { zeros: self.zeros.and(&other.zeros), ones: self.ones.and(&other.ones) }
    }

    /// The bits of each value's complement.
    #[inline]
    pub fn flipped(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros }
    }

    /// Applies one function to both masks.
    #[inline]
    pub fn map(self, moved: impl Fn(W) -> W) -> Self {
        Self { zeros: moved(self.zeros), ones: moved(self.ones) }
    }

    /// The least value at or above `start` that matches these bits. The bits must not be contradictory.
    #[inline]
    pub fn first_from(self, start: W) -> Option<W> {
        let (excess, missing) = (start.and(&self.zeros), start.not().and(&self.ones));
        let wrong = excess.or(&missing);
        if wrong.vanishes() {
            return Some(start);
        }
        let tail = wrong.smear();
        if excess.below(missing) {
            // Setting the highest wrong bit makes the value larger, so all below it may be as small as they can.
            return Some(start.and(&tail.not()).or(&self.ones));
        }
        // Clearing the highest wrong bit makes the value smaller, so carry into the unknown bits above it.
        let carried = start.or(&tail).or(&self.known()).next();
        (!carried.vanishes()).then(|| carried.and(&self.possible()).or(&self.ones))
    }

    /// Shrinks `interval` to its least and greatest values that match these bits. The bits must not be contradictory.
    #[inline]
    pub fn snap(self, interval: Interval<W>) -> Option<Interval<W>> {
        let low = self.first_from(interval.low).filter(|low| low.at_most(interval.high))?;
        Some(Interval::new(low, self.flipped().first_from(interval.high.not())?.not()))
    }
}
