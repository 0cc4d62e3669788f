//! The range that most compilers have: one interval that may wrap.

use std::fmt;

use thimble_range::Range;
use thimble_word::mask;

use crate::Random;

/// The patterns met in counting up from `first` to `last`, wrapping if need be. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arc {
    pub width: u32,
    pub first: u128,
    pub last: u128,
}

impl Arc {
    pub(crate) fn full(width: u32) -> Self {
        Self { width, first: 0, last: mask(width) }
    }

    /// Every arc, with the full one once.
    pub(crate) fn all(width: u32) -> impl Iterator<Item = Self> {
        let spans = move |first| (0..mask(width)).map(move |span| Self::spanning(width, first, span));
        (0..=mask(width)).flat_map(spans).chain([Self::full(width)])
    }

    /// A random arc. One endpoint is often a special value, and all orders of magnitude of its size are equally likely.
    pub(crate) fn sample(width: u32, random: &mut Random) -> Self {
        let (end, span) = (random.pattern(width), random.small(width));
        Self::spanning(width, if random.below(3) == 0 { end.wrapping_sub(span) } else { end }, span)
    }

    fn spanning(width: u32, first: u128, span: u128) -> Self {
        if span == mask(width) {
            return Self::full(width);
        }
        Self { width, first: first & mask(width), last: first.wrapping_add(span) & mask(width) }
    }

    /// One less than the number of members.
    fn span(self) -> u128 {
        self.last.wrapping_sub(self.first) & mask(self.width)
    }

    pub(crate) fn contains(self, value: u128) -> bool {
        value.wrapping_sub(self.first) & mask(self.width) <= self.span()
    }

    /// Its ends, the values at which operators change their behaviour, and a few others.
    pub(crate) fn telling_members(self, random: &mut Random) -> Vec<u128> {
        let (top, sign) = (mask(self.width), 1 << (self.width - 1));
        let mut members = vec![self.first, self.last, 0, 1, top, sign, sign - 1, random.pattern(self.width)];
        members.extend([0; 2].map(|_| {
            let offset = random.uniform(self.width).checked_rem(self.span()).unwrap_or(0);
            self.first.wrapping_add(offset) & top
        }));
        members.retain(|&member| self.contains(member));
        members.sort_unstable();
        members.dedup();
        members
    }

    pub(crate) fn range(self) -> Range {
        Range::from_arc(self.width, self.first, self.last)
    }
}

impl fmt::Display for Arc {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}..{}", self.first, self.last)
    }
}
