//! Upper bounds of one unsigned value in terms of another.
//!
//! Wrapping only ever makes an unsigned sum or product smaller, so these bounds need no proof that nothing wraps.

use thimble_word::{Predicate, Relation};

/// That some value is at most `(factor * x + offset) / divisor`, in rational numbers, for another value `x`.
///
/// Each step restates the bound in terms of a value that bounds `x`. It gives nothing if its numbers grow too large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearBound {
    factor: i64,
    offset: i64,
    divisor: i64,
}

impl LinearBound {
    /// The bound of `x` by itself.
    pub const IDENTITY: Self = Self { factor: 1, offset: 0, divisor: 1 };

    /// In terms of `y`, where `x` is at most `y + constant`.
    pub fn plus(self, constant: u128) -> Option<Self> {
        Some(Self { offset: self.factor.checked_mul(constant.try_into().ok()?)?.checked_add(self.offset)?, ..self })
    }

    /// In terms of `y`, where `x` is below `y`.
    pub fn below(self) -> Option<Self> {
        Some(Self { offset: self.offset.checked_sub(self.factor)?, ..self })
    }

    /// In terms of `y`, where `x` is at most `y * constant`.
    pub fn times(self, constant: u128) -> Option<Self> {
        Some(Self { factor: self.factor.checked_mul(constant.try_into().ok()?)?, ..self })
    }

    /// In terms of `y`, where `x` is at most `y / constant`.
    pub fn over(self, constant: u128) -> Option<Self> {
        let constant = i64::try_from(constant).ok().filter(|&constant| constant > 0)?;
        Some(Self { offset: self.offset.checked_mul(constant)?, divisor: self.divisor.checked_mul(constant)?, ..self })
    }

    /// Whether it multiplies or divides.
    pub fn is_scaled(self) -> bool {
        self.factor != 1 || self.divisor != 1
    }

    /// How the bounded value stands to `x`.
    pub fn relation(self) -> Relation {
        match self.factor <= self.divisor {
            true if self.offset < 0 => Relation::of(Predicate::Ult),
            true if self.offset < self.divisor => Relation::of(Predicate::Ule),
            _ => Relation::all(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_of_a_scaled_index_holds_at_four_bits() {
        let mut decided = 0;
        for code in 0..8u128.pow(3) * 2 {
            let (factor, addend, divisor, strict) = (code % 8, code / 8 % 8, code / 64 % 8 + 1, code >= 512);
            let bound = LinearBound::IDENTITY.plus(addend).and_then(|bound| bound.times(factor)).unwrap();
            let relation = if strict { bound.below().unwrap() } else { bound }.over(divisor).unwrap().relation();
            decided += usize::from(!relation.is_all());
            for length in 0..16 {
                for index in 0..length / divisor + u128::from(!strict) {
                    assert!(relation.contains(Relation::between((index * factor + addend) % 16, length, 4)), "{code}");
                }
            }
        }
        assert!(decided > 200);
    }
}
