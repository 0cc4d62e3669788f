//! Linear upper bounds of one unsigned value in terms of another.

use thimble_word::{Overflow, Predicate, Relation, overflows};

use super::KernelWord;

/// The bound `divisor * v + debit <= factor * x + credit` over the integers, of a value `v` in terms of a value `x`.
///
/// Each step restates the bound in terms of a value that bounds `x`. It returns `None` if a coefficient would overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the inequality defines them")]
pub struct Linear<W> {
    pub divisor: W,
    pub debit: W,
    pub factor: W,
    pub credit: W,
}

impl<W: KernelWord> Linear<W> {
    /// In terms of `y`, where `x` is at most `y + constant`.
    pub fn plus(self, constant: W) -> Option<Self> {
        Some(Self { credit: sum(self.credit, product(self.factor, constant)?)?, ..self })
    }

    /// In terms of `y`, where `x` is below `y`.
    pub fn below(self) -> Option<Self> {
        Some(Self { debit: sum(self.debit, self.factor)?, ..self })
    }

    /// In terms of `y`, where `x` is at most `y * constant`.
    pub fn times(self, constant: W) -> Option<Self> {
        Some(Self { factor: product(self.factor, constant)?, ..self })
    }

    /// In terms of `y`, where `x` is at most `y / constant`.
    pub fn over(self, constant: W) -> Option<Self> {
        if constant.vanishes() {
            return None;
        }
        let scaled = |coefficient| product(coefficient, constant);
        Some(Self { divisor: scaled(self.divisor)?, debit: scaled(self.debit)?, credit: scaled(self.credit)?, ..self })
    }

    /// The relation of `v` to `x` that the bound implies.
    pub fn relation(self) -> Relation {
        match self.factor.at_most(self.divisor) {
            true if self.credit.below(self.debit) => Relation::of(Predicate::Ult),
            true if self.credit.sub(&self.debit).below(self.divisor) => Relation::of(Predicate::Ule),
            _ => Relation::all(),
        }
    }
}

fn sum<W: KernelWord>(a: W, b: W) -> Option<W> {
    (!W::decide(overflows(Overflow::UAdd, &a, &b))).then(|| a.add(&b))
}

fn product<W: KernelWord>(a: W, b: W) -> Option<W> {
    (!W::decide(a.unsigned_mul_overflows(&b))).then(|| a.mul(&b))
}
