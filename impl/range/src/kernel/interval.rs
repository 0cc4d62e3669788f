//! One interval of bit patterns, and the lattice's kernels on it.

use thimble_word::Bit;

use super::KernelWord;

/// The patterns from `low` to `high`, both included, in unsigned order.
///
/// A kernel never receives an empty interval, with `low` above `high`, but it may emit one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval<W> {
    /// The least pattern.
    pub low: W,
    /// The greatest pattern.
    pub high: W,
}

impl<W: KernelWord> Interval<W> {
    /// From `low` to `high`.
    #[inline]
    pub fn new(low: W, high: W) -> Self {
        Self { low, high }
    }

    /// `value` alone.
    #[inline]
    pub fn point(value: W) -> Self {
        Self::new(value, value)
    }

    /// Every pattern from `low` on.
    #[inline]
    pub fn at_least(low: W) -> Self {
        Self::new(low, low.all_ones())
    }

    /// Every pattern up to `high`.
    #[inline]
    pub fn up_to(high: W) -> Self {
        Self::new(high.zero(), high)
    }

    /// Every pattern of the width of `like`.
    #[inline]
    pub fn full(like: W) -> Self {
        Self::at_least(like.zero())
    }

    /// The negative patterns, or the others.
    #[inline]
    pub fn half(like: W, negative: bool) -> Self {
        if negative { Self::at_least(like.signed_min()) } else { Self::up_to(like.signed_min().not()) }
    }

    /// Whether it holds `value`.
    #[inline]
    pub fn contains(self, value: W) -> W::Bit {
        value.unsigned_less(&self.low).or(&self.high.unsigned_less(&value)).not()
    }

    /// Whether it holds nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.high.below(self.low)
    }

    /// Whether it holds just one value.
    #[inline]
    pub fn is_point(self) -> bool {
        self.low.is(self.high)
    }

    /// Whether the interval is negative. It must not cross the sign boundary.
    #[inline]
    pub fn is_negative(self) -> bool {
        W::decide(self.low.is_negative())
    }

    /// The values in both, which may be none.
    #[inline]
    pub fn clip(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The values in both, if there are any.
    #[inline]
    pub fn intersect(self, other: Self) -> Option<Self> {
        Some(self.clip(other)).filter(|both| !both.is_empty())
    }

    /// The least interval around both. This is how ranges are coarsened.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The gap between this interval and `later`, which must not start lower. If there is none, their hull is their
    /// union.
    #[inline]
    pub fn gap(self, later: Self) -> Option<Self> {
        let apart = self.high.below(later.low) && self.high.next().below(later.low);
        apart.then(|| Self::new(self.high.next(), later.low.previous()))
    }

    /// The values below `point`, and those above it.
    #[inline]
    pub fn without(self, point: W) -> [Option<Self>; 2] {
        [
            self.low.below(point).then(|| Self::new(self.low, self.high.min(point.previous()))),
            point.below(self.high).then(|| Self::new(self.low.max(point.next()), self.high)),
        ]
    }

    /// The values that are not negative, and those that are.
    #[inline]
    pub fn split_by_sign(self) -> [Option<Self>; 2] {
        [self.intersect(Self::half(self.low, false)), self.intersect(Self::half(self.low, true))]
    }

    /// The absolute values. The interval must not cross the sign boundary.
    #[inline]
    pub fn magnitudes(self) -> Self {
        if self.is_negative() { Self::new(self.high.neg(), self.low.neg()) } else { self }
    }

    /// The absolute values of the members that have the given sign or are zero. The interval must not cross the sign
    /// boundary.
    #[inline]
    pub fn magnitudes_toward(self, negative: bool) -> Option<Self> {
        if self.is_negative() == negative {
            return Some(self.magnitudes());
        }
        self.low.vanishes().then(|| Self::point(self.low))
    }

    /// Each value with its bits flipped.
    #[inline]
    pub fn flipped(self) -> Self {
        Self::new(self.high.not(), self.low.not())
    }

    /// The values other than zero, if there are any.
    #[inline]
    pub fn nonzero(self) -> Option<Self> {
        (!self.high.vanishes()).then(|| Self::new(self.low.max(self.low.one()), self.high))
    }

    /// One less than the number of values.
    #[inline]
    pub fn span(self) -> W {
        self.high.sub(&self.low)
    }
}
