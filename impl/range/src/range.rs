//! How a range is stored, and what can be read from it.
//!
//! A value is a member if it lies in one of the intervals *and* has the known bits. The form depends only on the
//! members, so `==` is equality of sets:
//! - the known bits are all that the members share;
//! - the ends of the intervals are members, in ascending order;
//! - each gap holds a value that has the known bits, so `{0, 2, 4}` is the even part of `[0, 4]`;
//! - the empty range has no interval, and every bit known both ways.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;
use thimble_word::{MAX_WIDTH, MachineWord, Word, mask, to_signed};

use crate::kernel::{Bits, Interval, KernelWord};

/// The ends of an interval, without their width.
pub(crate) type Ends = (u128, u128);

/// A list of intervals that is being worked on.
pub(crate) type List = SmallVec<[Ends; 8]>;

/// A set of bit patterns of one width: sorted intervals, with known bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Range(Storage);

/// Each variant holds the known zeros, the known ones, and then the ends.
#[derive(Clone, Eq)]
enum Storage {
    /// Used whenever it fits. The unused words are zero.
    Inline {
        width: u8,
        count: u8,
        words: [u64; 2 + 2 * INLINE_INTERVALS],
    },
    Shared {
        width: u8,
        words: Arc<[u128]>,
    },
}

/// The derived comparison calls `memcmp`, which takes longer than these few words do.
impl PartialEq for Storage {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Inline { width, count, words }, Self::Inline { width: width2, count: count2, words: words2 }) => {
                (width, count) == (width2, count2)
                    && words.iter().zip(words2).fold(0, |bits, (a, b)| bits | (a ^ b)) == 0
            }
            (Self::Shared { width, words }, Self::Shared { width: width2, words: words2 }) => {
                width == width2 && words == words2
            }
            (Self::Inline { .. } | Self::Shared { .. }, _) => false,
        }
    }
}

impl Hash for Storage {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Inline { words, .. } => words.iter().for_each(|&word| state.write_u64(word)),
            Self::Shared { words, .. } => words.hash(state),
        }
    }
}

/// Enough for a signed interval around zero, or for all values but one.
const INLINE_INTERVALS: usize = 2;

impl Range {
    /// How many intervals a range keeps. Beyond that, its narrowest gaps are filled.
    pub const MAX_INTERVALS: usize = 16;

    /// Every value of `width` bits, for a width from 1 to 128.
    #[inline]
    pub fn full(width: u32) -> Self {
        Self::store(width, &[(0, mask(width))], 0, 0)
    }

    /// No value: poison, or unreachable.
    #[inline]
    pub fn empty(width: u32) -> Self {
        Self::store(width, &[], mask(width), mask(width))
    }

    /// The low `width` bits of `value`, alone.
    #[inline]
    pub fn constant(width: u32, value: u128) -> Self {
        let value = value & mask(width);
        Self::store(width, &[(value, value)], value ^ mask(width), value)
    }

    /// A constant of one bit.
    #[inline]
    pub fn boolean(value: bool) -> Self {
        Self::constant(1, value.into())
    }

    /// Stores parts that are already canonical.
    #[inline]
    pub(crate) fn store(width: u32, intervals: &[Ends], zeros: u128, ones: u128) -> Self {
        assert!((1..=MAX_WIDTH).contains(&width), "a range of {width} bits");
        if width > u64::BITS || intervals.len() > INLINE_INTERVALS {
            return Self::share(width, intervals, zeros, ones);
        }
        let mut words = [zeros as u64, ones as u64, 0, 0, 0, 0];
        for (index, &(low, high)) in intervals.iter().enumerate() {
            (words[2 + 2 * index], words[3 + 2 * index]) = (low as u64, high as u64);
        }
        Self(Storage::Inline { width: width as u8, count: intervals.len() as u8, words })
    }

    fn share(width: u32, intervals: &[Ends], zeros: u128, ones: u128) -> Self {
        let mut words = SmallVec::<[u128; 2 + 2 * Self::MAX_INTERVALS]>::from_slice(&[zeros, ones]);
        words.extend(intervals.iter().flat_map(|&(low, high)| [low, high]));
        Self(Storage::Shared { width: width as u8, words: words.as_slice().into() })
    }

    #[inline]
    fn word(&self, index: usize) -> u128 {
        match &self.0 {
            Storage::Inline { words, .. } => words[index].into(),
            Storage::Shared { words, .. } => words[index],
        }
    }

    #[inline]
    pub(crate) fn interval_count(&self) -> usize {
        match &self.0 {
            Storage::Inline { count, .. } => (*count).into(),
            Storage::Shared { words, .. } => words.len() / 2 - 1,
        }
    }

    #[inline]
    pub(crate) fn ends(&self, index: usize) -> Ends {
        (self.word(2 + 2 * index), self.word(3 + 2 * index))
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        let (Storage::Inline { width, .. } | Storage::Shared { width, .. }) = self.0;
        width.into()
    }

    /// Ascending intervals, both ends included. A value in one is a member only if it also has the known bits.
    #[inline]
    pub fn intervals(&self) -> impl ExactSizeIterator<Item = (u128, u128)> + DoubleEndedIterator + Clone + '_ {
        (0..self.interval_count()).map(|index| self.ends(index))
    }

    /// The bits that are clear in every member.
    #[inline]
    pub fn known_zeros(&self) -> u128 {
        self.word(0)
    }

    /// The bits that are set in every member.
    #[inline]
    pub fn known_ones(&self) -> u128 {
        self.word(1)
    }

    #[inline]
    pub(crate) fn bits(&self) -> Bits<MachineWord> {
        bits(self.width(), self.known_zeros(), self.known_ones())
    }

    /// Whether it has no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.interval_count() == 0
    }

    /// Whether every value is a member.
    #[inline]
    pub fn is_full(&self) -> bool {
        !self.is_empty() && self.ends(0) == (0, mask(self.width()))
    }

    /// Its member, if it has just one.
    #[inline]
    pub fn as_constant(&self) -> Option<u128> {
        self.unsigned_bounds().filter(|(low, high)| low == high).map(|(low, _)| low)
    }

    /// Whether `value` is a member.
    #[inline]
    pub fn contains(&self, value: u128) -> bool {
        self.intervals().any(|(low, high)| low <= value && value <= high)
            && self.bits().contains(MachineWord::new(self.width(), value))
    }

    /// The least and greatest members, as unsigned numbers.
    #[inline(always)]
    pub fn unsigned_bounds(&self) -> Option<(u128, u128)> {
        let last = self.interval_count().checked_sub(1)?;
        Some((self.ends(0).0, self.ends(last).1))
    }

    /// The least and greatest members, as signed numbers.
    pub fn signed_bounds(&self) -> Option<(i128, i128)> {
        let [positive, negative] = self.hulls_by_sign();
        Some((negative.or(positive)?.low.signed(), positive.or(negative)?.high.signed()))
    }

    /// From the least to the greatest member that is not negative, and the same for those that are.
    #[inline]
    pub(crate) fn hulls_by_sign(&self) -> [Option<Interval<MachineWord>>; 2] {
        let mut hulls = [None, None];
        for ends in self.intervals() {
            for (hull, part) in hulls.iter_mut().zip(interval(self.width(), ends).split_by_sign()) {
                if let Some(part) = part {
                    *hull = Some(hull.map_or(part, |hull| part.hull(hull)));
                }
            }
        }
        if self.is_sparse() { hulls.map(|hull| self.bits().snap(hull?)) } else { hulls }
    }

    /// All members in ascending order, if there are at most `limit`.
    pub fn values(&self, limit: usize) -> Option<Vec<u128>> {
        self.count_up_to(limit).map(|_| self.members().collect())
    }

    /// The members in ascending order.
    pub fn members(&self) -> impl Iterator<Item = u128> + '_ {
        self.runs().flat_map(|(low, high)| low..=high)
    }

    /// The members as ascending intervals that need no known bits. There may be very many.
    pub fn runs(&self) -> impl Iterator<Item = (u128, u128)> + '_ {
        let (width, bits) = (self.width(), self.bits());
        let known = bits.known().pattern();
        let free_low_bits = !known & known.wrapping_sub(1);
        self.intervals().flat_map(move |(low, high)| {
            let run = move |start: u128| (start, high.min(start | free_low_bits));
            std::iter::successors(Some(run(low)), move |&(_, end)| {
                let after = (end < high).then(|| MachineWord::new(width, end + 1))?;
                bits.first_from(after).map(|start| run(start.pattern()))
            })
        })
    }

    /// The number of members, if it is at most `limit`.
    #[inline]
    pub(crate) fn count_up_to(&self, limit: usize) -> Option<usize> {
        let add = |count: usize, (low, high): Ends| {
            (high - low < (limit - count) as u128).then(|| count + (high - low) as usize + 1)
        };
        if self.is_sparse() { self.runs().try_fold(0, add) } else { self.intervals().try_fold(0, add) }
    }

    /// Whether a bit is known that its bounds do not imply.
    #[inline]
    pub(crate) fn is_sparse(&self) -> bool {
        self.unsigned_bounds().is_some_and(|(low, high)| {
            !MachineWord::new(self.width(), low ^ high).smear().and(&self.bits().known()).is_zero()
        })
    }

    /// Its runs if there are at most `limit`, or else its intervals.
    #[inline]
    pub(crate) fn finest_intervals(&self, limit: usize) -> List {
        if self.is_sparse() {
            let runs: List = self.runs().take(limit + 1).collect();
            if runs.len() <= limit {
                return runs;
            }
        }
        self.intervals().collect()
    }
}

#[inline]
pub(crate) fn interval(width: u32, (low, high): Ends) -> Interval<MachineWord> {
    Interval::new(MachineWord::new(width, low), MachineWord::new(width, high))
}

#[inline]
pub(crate) fn ends(interval: Interval<MachineWord>) -> Ends {
    (interval.low.pattern(), interval.high.pattern())
}

#[inline]
pub(crate) fn bits(width: u32, zeros: u128, ones: u128) -> Bits<MachineWord> {
    Bits { zeros: MachineWord::new(width, zeros), ones: MachineWord::new(width, ones) }
}

/// As `full`, `empty`, `[0, 5] 7 [-3, -1]` or `[0, 252] with bits 0x3 = 0x0`. Wholly negative intervals are signed.
impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() || self.is_full() {
            return out.write_str(if self.is_empty() { "empty" } else { "full" });
        }
        let width = self.width();
        let intervals = self.finest_intervals(self.interval_count().max(8));
        for (index, &(low, high)) in intervals.iter().enumerate() {
            let negative = width > 1 && to_signed(low, width) < 0;
            let show = |end: u128| if negative { to_signed(end, width).to_string() } else { end.to_string() };
            out.write_str(if index == 0 { "" } else { " " })?;
            if low == high { write!(out, "{}", show(low)) } else { write!(out, "[{}, {}]", show(low), show(high)) }?;
        }
        if self.runs().nth(intervals.len()).is_some() {
            let (low, high) = (intervals[0].0, intervals[intervals.len() - 1].1);
            let known = MachineWord::new(width, low ^ high).smear().and(&self.bits().known()).pattern();
            write!(out, " with bits {known:#x} = {:#x}", self.known_ones() & known)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "i{} {self}", self.width())
    }
}
