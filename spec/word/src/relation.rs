//! How two integers of one width can be ordered.

use crate::Predicate;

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
}
