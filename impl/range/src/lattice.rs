//! Union, intersection and inclusion. A meet never adds members to its first operand. A join takes the union of all its
//! inputs, and coarsens only once.

use smallvec::SmallVec;
use thimble_word::{MachineWord, mask};

use crate::Range;
use crate::canonical::Builder;
use crate::kernel::{Interval, Sink};
use crate::range::{bits, interval};

impl Range {
    /// The union of intervals with both ends included, in any order. One whose ends are out of order is empty.
    pub fn from_intervals(width: u32, intervals: impl IntoIterator<Item = (u128, u128)>) -> Self {
        let mut builder = Builder::new(width);
        for (low, high) in intervals {
            assert!(low.max(high) <= mask(width), "[{low}, {high}] does not fit in {width} bits");
            builder.emit(interval(width, (low, high)));
        }
        builder.finish()
    }

    /// The values from `first` up to `last`, wrapping around if `last` is below `first`.
    pub fn from_arc(width: u32, first: u128, last: u128) -> Self {
        let mut builder = Builder::new(width);
        builder.arc(MachineWord::new(width, first), MachineWord::new(width, last));
        builder.finish()
    }

    /// Its members that have no bit of `zeros` and every bit of `ones`. Bits above the width are ignored.
    pub fn with_bits(&self, zeros: u128, ones: u128) -> Self {
        let both = self.bits().meet(bits(self.width(), zeros, ones));
        if both == self.bits() { self.clone() } else { self.builder().finish_with(both, Some(self)) }
    }

    /// The intersection. If that needs too many intervals, the result also has some other members of `self`.
    #[inline]
    pub fn intersect(&self, other: &Self) -> Self {
        assert_eq!(self.width(), other.width());
        if other.spans(self) || self == other {
            self.clone()
        } else if self.spans(other) {
            other.clone()
        } else {
            other.builder().finish_within(other.bits(), self)
        }
    }

    /// A quick test that implies inclusion: it is a single interval without holes, in which `other` lies.
    #[inline]
    fn spans(&self, other: &Self) -> bool {
        self.interval_count() == 1
            && other.unsigned_bounds().is_none_or(|(low, high)| self.ends(0).0 <= low && high <= self.ends(0).1)
            && !self.is_sparse()
    }

    /// Whether the two share a member.
    pub fn intersects(&self, other: &Self) -> bool {
        assert_eq!(self.width(), other.width());
        let (width, bits) = (self.width(), self.bits().meet(other.bits()));
        let meet = |own, other| interval(width, own).intersect(interval(width, other)).and_then(|both| bits.snap(both));
        !bits.is_contradictory()
            && self.intervals().any(|own| other.intervals().any(|other| meet(own, other).is_some()))
    }

    /// A range that holds the members of both.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        assert_eq!(self.width(), other.width());
        if self.spans(other) || other.is_empty() || self == other {
            self.clone()
        } else if self.is_empty() {
            other.clone()
        } else {
            Self::union_all(self.width(), [self, other])
        }
    }

    /// A range that holds the members of all, whatever their order.
    ///
    /// The union is exact if it fits, unless an input has more than [`Self::MAX_INTERVALS`] runs and one of its known
    /// bits is not shared by the others.
    pub fn union_all<'a>(width: u32, ranges: impl IntoIterator<Item = &'a Self>) -> Self {
        let ranges: SmallVec<[&Self; 8]> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        assert!(ranges.iter().all(|range| range.width() == width));
        let shared = match ranges[..] {
            [] => return Self::empty(width),
            [only] => return only.clone(),
            _ if ranges.iter().any(|range| range.is_full()) => return Self::full(width),
            [first, ref rest @ ..] => rest.iter().fold(first.bits(), |bits, range| bits.join(range.bits())),
        };
        let mut builder = Builder::new(width);
        for range in ranges {
            // If the union loses a known bit, the values that this bit excluded must become explicit gaps.
            let limit = if range.bits() == shared { 0 } else { Self::MAX_INTERVALS };
            range.finest_intervals(limit).into_iter().for_each(|ends| builder.emit(interval(width, ends)));
        }
        builder.finish_with(shared, None)
    }

    /// The members other than `sorted_points`, which must be ascending. If that needs too many intervals, some of the
    /// points remain.
    pub fn without(&self, sorted_points: &[u128]) -> Self {
        debug_assert!(sorted_points.is_sorted());
        let width = self.width();
        let mut builder = Builder::new(width);
        for (low, high) in self.intervals() {
            let points = &sorted_points[sorted_points.partition_point(|&point| point < low)..];
            let rest = points.iter().take_while(|&&point| point <= high).try_fold(
                interval(width, (low, high)),
                |rest, &point| {
                    let [below, above] = rest.without(MachineWord::new(width, point));
                    below.into_iter().for_each(|below| builder.emit(below));
                    above
                },
            );
            rest.into_iter().for_each(|rest| builder.emit(rest));
        }
        builder.finish_with(self.bits(), Some(self))
    }

    /// Whether each member is one of `other`. The answer is exact.
    pub fn is_subset_of(&self, other: &Self) -> bool {
        assert_eq!(self.width(), other.width());
        let (Some((low, high)), Some((first, last))) = (self.unsigned_bounds(), other.unsigned_bounds()) else {
            return self.is_empty();
        };
        let (width, bits) = (self.width(), self.bits());
        let enters = |gap: Interval<MachineWord>| {
            self.intervals().any(|own| interval(width, own).intersect(gap).and_then(|both| bits.snap(both)).is_some())
        };
        let mut gaps = (1..other.interval_count())
            .filter_map(|index| interval(width, other.ends(index - 1)).gap(interval(width, other.ends(index))));
        first <= low && high <= last && bits.meet(other.bits()) == bits && !gaps.any(enters)
    }

    fn builder(&self) -> Builder {
        let mut builder = Builder::new(self.width());
        self.intervals().for_each(|ends| builder.emit(interval(self.width(), ends)));
        builder
    }
}
