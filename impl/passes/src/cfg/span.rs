//! The sets of integers that one comparison can test for, after an addition: intervals that may wrap around.

use thimble_word::{MachineWord, Predicate, compare, mask};

/// The integers from `first` up to but excluding `end`. A span is neither empty nor full.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Span {
    width: u32,
    first: u128,
    end: u128,
}

/// A set of integers that is simple to test for.
#[derive(Clone, Copy)]
pub(super) enum Set {
    /// All integers, or none.
    Constant(bool),
    Span(Span),
}

impl Set {
    /// The integers that stand in a relation to a bound.
    pub fn of_comparison(width: u32, predicate: Predicate, bound: u128) -> Option<Self> {
        let points = vec![0, 1 << (width - 1), bound, bound.wrapping_add(1) & mask(width)];
        let bound = MachineWord::new(width, bound);
        Self::sampled(width, points, |point| compare(predicate, &MachineWord::new(width, point), &bound))
    }

    /// The members of `if_true` inside `condition` and those of `if_false` outside it, if they form a `Set` too.
    pub fn choose(condition: Span, if_true: Self, if_false: Self) -> Option<Self> {
        let spans = [Self::Span(condition), if_true, if_false].into_iter().filter_map(Self::span);
        let points = spans.flat_map(|span| [span.first, span.end]).collect();
        let side = |point: u128| if condition.contains(point) { if_true } else { if_false };
        Self::sampled(condition.width, points, |point| side(point).contains(point))
    }

    /// The set that `contains` describes, given that membership changes only at `points`. `None` if it needs several
    /// spans.
    fn sampled(width: u32, mut points: Vec<u128>, contains: impl Fn(u128) -> bool) -> Option<Self> {
        let sample = contains(points[0]);
        points.sort_unstable();
        points.dedup();
        points.retain(|&point| contains(point) != contains(point.wrapping_sub(1) & mask(width)));
        match points[..] {
            [] => Some(Self::Constant(sample)),
            [first, end] if contains(first) => Some(Self::Span(Span { width, first, end })),
            [end, first] => Some(Self::Span(Span { width, first, end })),
            _ => None,
        }
    }

    pub fn span(self) -> Option<Span> {
        if let Self::Span(span) = self { Some(span) } else { None }
    }

    fn contains(self, point: u128) -> bool {
        match self {
            Self::Constant(truth) => truth,
            Self::Span(span) => span.contains(point),
        }
    }
}

impl Span {
    pub fn complement(self) -> Self {
        Self { first: self.end, end: self.first, ..self }
    }

    /// The offset, predicate and bound with which `x + offset` is compared to test whether `x` is in it.
    pub fn as_comparison(self) -> (u128, Predicate, u128) {
        let signed_min = 1 << (self.width - 1);
        match (self.first, self.end) {
            (first, _) if self.size() == 1 => (0, Predicate::Eq, first),
            (_, end) if self.complement().size() == 1 => (0, Predicate::Ne, end),
            (0, end) => (0, Predicate::Ult, end),
            (first, 0) => (0, Predicate::Uge, first),
            (first, end) if first == signed_min => (0, Predicate::Slt, end),
            (first, end) if end == signed_min => (0, Predicate::Sge, first),
            (first, _) => (first.wrapping_neg() & mask(self.width), Predicate::Ult, self.size()),
        }
    }

    fn size(self) -> u128 {
        self.end.wrapping_sub(self.first) & mask(self.width)
    }

    fn contains(self, point: u128) -> bool {
        point.wrapping_sub(self.first) & mask(self.width) < self.size()
    }
}
