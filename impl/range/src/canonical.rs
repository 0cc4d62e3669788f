//! Converts intervals and known bits into the canonical form of their set, and merges intervals if there are too many.

use thimble_word::{MachineWord, Word};

use crate::Range;
use crate::kernel::{Bits, Interval, Sink};
use crate::range::{List, ends, interval};

/// The union of the intervals emitted so far.
pub(crate) struct Builder {
    width: u32,
    list: List,
}

impl Sink<MachineWord> for Builder {
    #[inline]
    fn emit(&mut self, interval: Interval<MachineWord>) {
        debug_assert_eq!(interval.low.width(), self.width);
        if !interval.is_empty() {
            self.list.push(ends(interval));
        }
    }
}

impl Builder {
    #[inline]
    pub(crate) fn new(width: u32) -> Self {
        Self { width, list: List::new() }
    }

    /// The range of the emitted values.
    #[inline]
    pub(crate) fn finish(self) -> Range {
        let unknown = Bits::unknown(MachineWord::new(self.width, 0));
        self.finish_with(unknown, None)
    }

    /// The range of the emitted values that match `bits`. If they all lie in `outer`, so do the values that coarsening
    /// adds.
    pub(crate) fn finish_with(mut self, bits: Bits<MachineWord>, outer: Option<&Range>) -> Range {
        let Some(bits) = self.snap(bits) else { return Range::empty(self.width) };
        if self.list.len() > 1 {
            self.list.sort_unstable();
            self.merge(|_, gap| gap.and_then(|gap| bits.snap(gap)).is_none());
            self.coarsen(outer);
        }
        Range::store(self.width, &self.list, bits.zeros.pattern(), bits.ones.pattern())
    }

    /// The emitted values that lie in `outer` and match `bits`. The result is a subset of `outer`.
    pub(crate) fn finish_within(mut self, bits: Bits<MachineWord>, outer: &Range) -> Range {
        if outer.is_full() {
            return self.finish_with(bits, None);
        }
        self.list.sort_unstable();
        self.merge(|_, gap| gap.is_none());
        let mut both = Self::new(self.width);
        let (mut left, mut right) = (0, 0);
        while left < self.list.len() && right < outer.interval_count() {
            let (own, other) = (self.list[left], outer.ends(right));
            both.emit(interval(self.width, own).clip(interval(self.width, other)));
            *if own.1 < other.1 { &mut left } else { &mut right } += 1;
        }
        both.finish_with(bits.meet(outer.bits()), Some(outer))
    }

    /// Moves each bound inward to a value that matches `bits`. Returns the known bits of the remaining values, or
    /// `None` if none remain.
    #[inline]
    fn snap(&mut self, bits: Bits<MachineWord>) -> Option<Bits<MachineWord>> {
        if bits.is_contradictory() {
            return None;
        }
        let (width, mut shared) = (self.width, None);
        self.list.retain(|entry| {
            let Some(snapped) = bits.snap(interval(width, *entry)) else { return false };
            let own = bits.meet(Bits::of_interval(snapped));
            shared = Some(shared.map_or(own, |shared| own.join(shared)));
            *entry = ends(snapped);
            true
        });
        shared
    }

    /// Merges each interval of the sorted list into the previous one, if `fills` accepts its index and the gap between
    /// them.
    #[inline]
    fn merge(&mut self, fills: impl Fn(usize, Option<Interval<MachineWord>>) -> bool) {
        let (list, mut last) = (self.list.as_mut_slice(), 0);
        for index in 1..list.len() {
            let (before, next) = (interval(self.width, list[last]), interval(self.width, list[index]));
            if fills(index, before.gap(next)) {
                list[last] = ends(before.hull(next));
            } else {
                last += 1;
                list[last] = list[index];
            }
        }
        self.list.truncate(last + 1);
    }

    /// Fills gaps until few enough intervals remain: the narrowest first, and the lowest on a tie. It fills none that
    /// crosses a gap of `outer`, and the limit can always be met without those.
    fn coarsen(&mut self, outer: Option<&Range>) {
        if self.list.len() <= Range::MAX_INTERVALS {
            return;
        }
        let mut gaps: Vec<_> = (1..self.list.len())
            .map(|index| {
                let (before, after) = (self.list[index - 1].1, self.list[index].0);
                let crosses =
                    outer.is_some_and(|outer| !outer.intervals().any(|(low, high)| low <= before && after <= high));
                (crosses, after - before, index)
            })
            .collect();
        gaps.sort_unstable();
        let kept = &gaps[self.list.len() - Range::MAX_INTERVALS..];
        self.merge(|index, _| kept.iter().all(|gap| gap.2 != index));
    }
}
