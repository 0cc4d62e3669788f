//! Upper bounds of one unsigned value in terms of another: [`Linear`], with coefficients of 64 bits.
//!
//! Wrapping only ever makes an unsigned sum or product smaller, so these bounds need no proof that nothing wraps.

use thimble_word::{MachineWord, Relation};

use crate::kernel::Linear;

/// A bound which says that some value is at most a linear function, with rational coefficients, of another value `x`.
///
/// Each step restates the bound in terms of a value that bounds `x`. It returns `None` if a coefficient would overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinearBound(Linear<MachineWord>);

const ZERO: MachineWord = MachineWord::new(u64::BITS, 0);
const ONE: MachineWord = MachineWord::new(u64::BITS, 1);

impl LinearBound {
    /// The bound of `x` by itself.
    pub const IDENTITY: Self = Self(Linear { divisor: ONE, debit: ZERO, factor: ONE, credit: ZERO });

    /// In terms of `y`, where `x` is at most `y + constant`.
    pub fn plus(self, constant: u128) -> Option<Self> {
        self.0.plus(coefficient(constant)?).map(Self)
    }

    /// In terms of `y`, where `x` is below `y`.
    pub fn below(self) -> Option<Self> {
        self.0.below().map(Self)
    }

    /// In terms of `y`, where `x` is at most `y * constant`.
    pub fn times(self, constant: u128) -> Option<Self> {
        self.0.times(coefficient(constant)?).map(Self)
    }

    /// In terms of `y`, where `x` is at most `y / constant`.
    pub fn over(self, constant: u128) -> Option<Self> {
        self.0.over(coefficient(constant)?).map(Self)
    }

    /// Whether it multiplies or divides.
    pub fn is_scaled(self) -> bool {
        self.0.factor != ONE || self.0.divisor != ONE
    }

    /// The relation of the bounded value to `x`.
    pub fn relation(self) -> Relation {
        self.0.relation()
    }
}

fn coefficient(constant: u128) -> Option<MachineWord> {
    Some(MachineWord::new(u64::BITS, constant)).filter(|word| word.pattern() == constant)
}

#[cfg(test)]
mod tests {
    use thimble_word::Predicate;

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
        // Those with `factor <= divisor`, and an addend of zero (43) or, if strict, of at most the factor (155).
        assert_eq!(decided, 43 + 155);
    }

    #[test]
    fn a_bound_is_as_tight_as_its_coefficients_allow() {
        let scaled_index = |addend| LinearBound::IDENTITY.plus(addend)?.times(4)?.below()?.over(4);
        let expected = [Relation::of(Predicate::Ult), Relation::of(Predicate::Ule), Relation::all()];
        assert_eq!([3, 4, 5].map(|addend| scaled_index(addend).unwrap().relation()), expected);
        assert!(scaled_index(0).unwrap().is_scaled() && !LinearBound::IDENTITY.plus(7).unwrap().is_scaled());
    }

    #[test]
    fn what_does_not_fit_gives_no_bound() {
        let large = LinearBound::IDENTITY.times(1 << 63).unwrap();
        assert_eq!([large.times(2), large.plus(2), large.over(0), large.over(1 << 64 | 1)], [None; 4]);
        assert_eq!(large.below().unwrap().below(), None);
    }
}
