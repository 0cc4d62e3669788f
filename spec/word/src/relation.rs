//! How two integers of one width can be ordered.

use std::fmt;

use crate::{Bit, Predicate, Word, to_signed};

bitflags::bitflags! {
    /// The outcomes that comparing two values may have, signed and unsigned at once.
    ///
    /// Any pair has exactly one outcome, so learning more is intersection, a join is union and negation is complement.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Relation: u8 {
        /// The values are equal.
        const EQUAL = 1;
        /// Less, in both orders.
        const LESS = 2;
        /// Greater, in both orders.
        const GREATER = 4;
        /// Only the left is negative: it is signed-less and unsigned-greater.
        const LEFT_NEGATIVE = 8;
        /// Only the right is negative: the left is unsigned-less and signed-greater.
        const RIGHT_NEGATIVE = 16;
    }
}

impl Relation {
    /// The outcomes for which `predicate` is true.
    pub const fn of(predicate: Predicate) -> Self {
        let (equal, less, greater) = (Self::EQUAL, Self::LESS, Self::GREATER);
        match predicate {
            Predicate::Eq => equal,
            Predicate::Ne => equal.complement(),
            Predicate::Ult => less.union(Self::RIGHT_NEGATIVE),
            Predicate::Ule => less.union(Self::RIGHT_NEGATIVE).union(equal),
            Predicate::Ugt => greater.union(Self::LEFT_NEGATIVE),
            Predicate::Uge => greater.union(Self::LEFT_NEGATIVE).union(equal),
            Predicate::Slt => less.union(Self::LEFT_NEGATIVE),
            Predicate::Sle => less.union(Self::LEFT_NEGATIVE).union(equal),
            Predicate::Sgt => greater.union(Self::RIGHT_NEGATIVE),
            Predicate::Sge => greater.union(Self::RIGHT_NEGATIVE).union(equal),
        }
    }

    /// The same relation with its two sides exchanged.
    pub fn swapped(self) -> Self {
        let mut swapped = self & Self::EQUAL;
        swapped.set(Self::LESS, self.contains(Self::GREATER));
        swapped.set(Self::GREATER, self.contains(Self::LESS));
        swapped.set(Self::LEFT_NEGATIVE, self.contains(Self::RIGHT_NEGATIVE));
        swapped.set(Self::RIGHT_NEGATIVE, self.contains(Self::LEFT_NEGATIVE));
        swapped
    }

    /// The one outcome that two bit patterns of `width` bits have.
    pub fn between(left: u128, right: u128, width: u32) -> Self {
        match (left < right, to_signed(left, width) < to_signed(right, width)) {
            _ if left == right => Self::EQUAL,
            (true, true) => Self::LESS,
            (false, false) => Self::GREATER,
            (false, true) => Self::LEFT_NEGATIVE,
            (true, false) => Self::RIGHT_NEGATIVE,
        }
    }

    /// Whether the outcome of two words is one of these.
    pub fn holds<W: Word>(self, left: &W, right: &W) -> W::Bit {
        self.iter().fold(left.truth(false), |holds, outcome| {
            holds.or(&match outcome {
                Self::EQUAL => left.equals(right),
                Self::LESS => left.unsigned_less(right).and(&left.signed_less(right)),
                Self::GREATER => right.unsigned_less(left).and(&right.signed_less(left)),
                Self::LEFT_NEGATIVE => left.is_negative().and(&right.is_negative().not()),
                _ => right.is_negative().and(&left.is_negative().not()),
            })
        })
    }

    /// Composition: how `a` can stand to `c`, when `a` stands in `self` to `b`, and `b` in `next` to `c`.
    pub fn then(self, next: Self) -> Self {
        let same_sign = Self::EQUAL | Self::LESS | Self::GREATER;
        let mut composed = Self::empty();
        let mut add = |first: Self, second: Self, outcomes: Self| {
            if self.intersects(first) && next.intersects(second) {
                composed |= outcomes;
            }
        };
        add(Self::EQUAL, Self::all(), next);
        add(Self::all(), Self::EQUAL, self);
        for (order, opposite) in [(Self::LESS, Self::GREATER), (Self::GREATER, Self::LESS)] {
            add(order, order, order);
            add(order, opposite, same_sign);
        }
        for (signs, opposite) in
            [(Self::LEFT_NEGATIVE, Self::RIGHT_NEGATIVE), (Self::RIGHT_NEGATIVE, Self::LEFT_NEGATIVE)]
        {
            add(signs, same_sign, signs);
            add(same_sign, signs, signs);
            add(signs, opposite, same_sign);
        }
        composed
    }
}

/// As the predicates that it amounts to: `ult`, `ule and sle`, `eq or ult and sgt`.
impl fmt::Display for Relation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |relation: Self| {
            let single = Predicate::ALL.into_iter().find(|&predicate| Self::of(predicate) == relation);
            single.map(|predicate| predicate.name().to_owned()).or_else(|| {
                let mut pairs =
                    Predicate::ALL.into_iter().flat_map(|first| Predicate::ALL.map(|second| (first, second)));
                let (first, second) = pairs.find(|&(first, second)| Self::of(first) & Self::of(second) == relation)?;
                Some(format!("{} and {}", first.name(), second.name()))
            })
        };
        match *self {
            relation if relation.is_empty() => out.write_str("impossible"),
            relation if relation.is_all() => out.write_str("any"),
            relation => {
                let outcomes = || relation.iter().filter_map(name).collect::<Vec<_>>().join(" or ");
                out.write_str(&name(relation).unwrap_or_else(outcomes))
            }
        }
    }
}
