//! The reference lattice: any number of intervals, with known bits. Nothing is ever coarsened.
//!
//! A pattern is a member if it lies in an interval and has the known bits. The intervals are sorted and not adjacent,
//! their endpoints are members, and the known bits are exactly those that all members share. Two representations may
//! still have the same members, so compare sets with [`Set::is_subset_of`].

use std::fmt;

use thimble_word::mask;

/// A set of bit patterns of one width.
#[derive(Clone, Debug)]
pub struct Set {
    width: u32,
    intervals: Vec<(u128, u128)>,
    bits: Bits,
}

/// What is known of each bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are clear.
    pub zeros: u128,
    /// The bits that are set.
    pub ones: u128,
}

impl Set {
    /// The patterns that have these bits and lie in one of these inclusive intervals, which may come in any order.
    pub fn new(width: u32, intervals: impl IntoIterator<Item = (u128, u128)>, bits: Bits) -> Self {
        let mut snapped: Vec<_> = intervals.into_iter().filter_map(|ends| bits.snap(ends, width)).collect();
        snapped.sort_unstable();
        let mut intervals: Vec<(u128, u128)> = Vec::new();
        for (low, high) in snapped {
            match intervals.last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => intervals.push((low, high)),
            }
        }
        let of_none = Bits { zeros: mask(width), ones: mask(width) };
        let bits = intervals.iter().fold(of_none, |shared, &ends| shared.join(bits.meet(Bits::of(ends, width))));
        Self { width, intervals, bits }
    }

    /// The union of inclusive intervals.
    pub fn from_intervals(width: u32, intervals: impl IntoIterator<Item = (u128, u128)>) -> Self {
        Self::new(width, intervals, Bits::default())
    }

    /// Just these patterns.
    pub fn of(width: u32, members: impl IntoIterator<Item = u128>) -> Self {
        Self::from_intervals(width, members.into_iter().map(|member| (member, member)))
    }

    /// The patterns met in counting up from `first` to `last`, wrapping if need be. Bits above the width are ignored.
    pub fn arc(width: u32, first: u128, last: u128) -> Self {
        match (first & mask(width), last & mask(width)) {
            (first, last) if first <= last => Self::from_intervals(width, [(first, last)]),
            (first, last) => Self::from_intervals(width, [(0, last), (first, mask(width))]),
        }
    }

    /// Every pattern.
    pub fn full(width: u32) -> Self {
        Self { width, intervals: vec![(0, mask(width))], bits: Bits::default() }
    }

    /// No pattern.
    pub fn empty(width: u32) -> Self {
        Self::of(width, [])
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Its intervals. A pattern in one is a member only if it has the known bits.
    pub fn intervals(&self) -> &[(u128, u128)] {
        &self.intervals
    }

    /// The bits that all members share.
    pub fn bits(&self) -> Bits {
        self.bits
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        self.intervals.is_empty()
    }

    /// Whether every pattern is a member.
    pub fn is_full(&self) -> bool {
        self.intervals == [(0, mask(self.width))]
    }

    /// Whether a pattern is a member.
    pub fn contains(&self, pattern: u128) -> bool {
        self.bits.admits(pattern) && self.intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern))
    }

    /// The members in ascending order. There may be very many.
    pub fn members(&self) -> impl Iterator<Item = u128> {
        self.intervals.iter().flat_map(move |&(low, high)| {
            let next = move |&member: &u128| (member < high).then(|| self.bits.first_from(member + 1, self.width))?;
            std::iter::successors(Some(low), next)
        })
    }

    /// The least and the greatest member, as unsigned numbers.
    pub fn unsigned_bounds(&self) -> Option<(u128, u128)> {
        Some((self.intervals.first()?.0, self.intervals.last()?.1))
    }

    /// The patterns of the least and the greatest member, as signed numbers.
    pub fn signed_bounds(&self) -> Option<(u128, u128)> {
        let sign = 1 << (self.width - 1);
        let negative = self.with_bits(Bits { zeros: 0, ones: sign }).unsigned_bounds();
        let others = self.with_bits(Bits { zeros: sign, ones: 0 }).unsigned_bounds();
        Some((negative.or(others)?.0, others.or(negative)?.1))
    }

    /// Its members that have these bits.
    pub fn with_bits(&self, bits: Bits) -> Self {
        Self::new(self.width, self.intervals.iter().copied(), self.bits.meet(bits))
    }

    /// Exactly the members of both.
    pub fn intersect(&self, other: &Self) -> Self {
        let overlaps = self
            .intervals
            .iter()
            .flat_map(|own| other.intervals.iter().map(|other| (own.0.max(other.0), own.1.min(other.1))));
        Self::new(self.width, overlaps, self.bits.meet(other.bits))
    }

    /// The intervals of both, with the known bits that they share. This is exact unless a known bit that excluded
    /// patterns from an interval is lost.
    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.width, self.intervals.iter().chain(&other.intervals).copied(), self.bits.join(other.bits))
    }

    /// The patterns in none of its intervals.
    pub fn outside(&self) -> Self {
        let starts = [Some(0)].into_iter().chain(self.intervals.iter().map(|ends| ends.1.checked_add(1)));
        let ends = self.intervals.iter().map(|ends| ends.0.checked_sub(1)).chain([Some(mask(self.width))]);
        Self::from_intervals(self.width, starts.zip(ends).filter_map(|(start, end)| start.zip(end)))
    }

    /// Whether each member is one of `other`. The answer is exact.
    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.bits.meet(other.bits) == self.bits && self.intersect(&other.outside()).is_empty()
    }
}

impl Bits {
    /// The bits above the highest in which the ends of an interval differ.
    fn of((low, high): (u128, u128), width: u32) -> Self {
        let shared = mask(width) & !u128::MAX.checked_shr((low ^ high).leading_zeros()).unwrap_or(0);
        Self { zeros: shared & !low, ones: shared & low }
    }

    fn meet(self, other: Self) -> Self {
        Self { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    fn join(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn admits(self, pattern: u128) -> bool {
        pattern & self.zeros == 0 && pattern & self.ones == self.ones
    }

    /// The least pattern from `start` up that has these bits.
    fn first_from(self, start: u128, width: u32) -> Option<u128> {
        // A greater pattern agrees with `start` above some place, and has a one there where `start` has a zero.
        let places = (0..width).filter(|place| start >> place & 1 == 0);
        let greater = places.map(|place| ((start >> place | 1) << place) | (self.ones & ((1 << place) - 1)));
        [start].into_iter().chain(greater).find(|&pattern| self.admits(pattern))
    }

    /// The first and the last pattern of an interval that have these bits.
    fn snap(self, (low, high): (u128, u128), width: u32) -> Option<(u128, u128)> {
        if low > high {
            return None;
        }
        let first = self.first_from(low, width).filter(|&first| first <= high)?;
        let mirrored = Self { zeros: self.ones, ones: self.zeros };
        Some((first, mirrored.first_from(high ^ mask(width), width)? ^ mask(width)))
    }
}

impl fmt::Display for Set {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Bits { zeros, ones } = self.bits;
        write!(out, "i{} {:?} with zeros {zeros:#x} and ones {ones:#x}", self.width, self.intervals)
    }
}
