//! The rules that turn relations into relations. They are finite tables, and each claim covers all of its rows.

use thimble_range::kernel::{KernelWord, related};
use thimble_word::{Bit, Predicate, Relation, compare};

use super::{Case, Claim, Size, implies, same};
use crate::widths::Domain;

#[derive(Clone, Copy)]
pub(crate) enum AlgebraClaim {
    /// So intersection, union and complement of relations are "and", "or" and "not".
    OneOutcome,
    Predicates,
    Swap,
    Composition,
    Step {
        upward: bool,
    },
}

impl AlgebraClaim {
    pub(crate) const ALL: [(Self, &str); 6] = [
        (Self::OneOutcome, "two values have exactly one outcome"),
        (Self::Predicates, "the relation of a predicate is exact"),
        (Self::Swap, "swapping a relation is exact"),
        (Self::Composition, "composing relations loses nothing"),
        (Self::Step { upward: true }, "a relation after a step up"),
        (Self::Step { upward: false }, "a relation after a step down"),
    ];
}

impl Claim for AlgebraClaim {
    fn domain(&self) -> Domain {
        Domain::Any
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let [a, b, c] = ["a", "b", "c"].map(|name| case.noted_value(name, Size::Main));
        let for_all = |claim: &dyn Fn(Relation) -> W::Bit| {
            let relations = (0..=Relation::all().bits()).map(Relation::from_bits_truncate);
            relations.fold(a.truth(true), |all, relation| all.and(&claim(relation)))
        };
        match *self {
            Self::OneOutcome => for_all(&|relation| relation.holds(&a, &b).xor(&relation.complement().holds(&a, &b))),
            Self::Predicates => Predicate::ALL.into_iter().fold(a.truth(true), |all, predicate| {
                all.and(&same(Relation::of(predicate).holds(&a, &b), compare(predicate, &a, &b)))
            }),
            Self::Swap => for_all(&|relation| same(relation.holds(&a, &b), relation.swapped().holds(&b, &a))),
            Self::Composition => for_all(&|first| {
                let composed = |second: Relation| implies(second.holds(&b, &c), first.then(second).holds(&a, &c));
                implies(first.holds(&a, &b), for_all(&composed))
            }),
            Self::Step { upward } => for_all(&|relation| {
                let stepped = if upward { a.next() } else { a.previous() };
                implies(relation.holds(&a, &b), related::relation_after_step(relation, upward).holds(&stepped, &b))
            }),
        }
    }
}
