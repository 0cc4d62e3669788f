//! Words that can be read as the whole numbers of linear constraints.

use thimble_certificate::linear::Sign;
use thimble_certificate::linear::floats::{Format, rank_of};
use thimble_semantics::{Arithmetic, FloatFormat};
use thimble_word::{MachineWord, Word};

use super::script::GiveUp;

/// In a method that takes no word, `self` only supplies the context in which terms are built.
pub(crate) trait Numbers: Word<Bit: Copy> + Copy {
    /// A whole number that does not wrap.
    type Number: Copy;

    /// A word that may have any value. On the machine it is zero.
    fn input(&self, name: &str, width: u32) -> Self;

    /// Its bits, if it is known to be a constant.
    fn pattern(&self) -> Option<u128>;

    fn read(&self, sign: Sign) -> Self::Number;

    /// A constant and multiples of numbers.
    fn sum(&self, constant: i128, terms: &[(i128, Self::Number)]) -> Self::Number;

    fn is_at_least(&self, number: &Self::Number, bound: i128) -> Self::Bit;

    /// By a positive divisor, and rounded down.
    fn quotient(&self, _number: &Self::Number, _divisor: i128) -> Self::Number {
        GiveUp::NeedsIntegers.now()
    }

    /// The rank of the float that it is.
    fn rank(&self, _format: FloatFormat) -> Self::Number {
        GiveUp::NeedsVectors.now()
    }

    /// An operation of IEEE 754.
    fn compute(_arithmetic: Arithmetic, _format: FloatFormat, _operands: &[Self]) -> Option<Self> {
        GiveUp::NeedsVectors.now()
    }
}

impl Numbers for MachineWord {
    type Number = i128;

    fn input(&self, _: &str, width: u32) -> Self {
        Self::new(width, 0)
    }

    fn pattern(&self) -> Option<u128> {
        Some(Self::pattern(*self))
    }

    fn read(&self, sign: Sign) -> i128 {
        sign.read(Self::pattern(*self), self.width())
    }

    fn sum(&self, constant: i128, terms: &[(i128, i128)]) -> i128 {
        constant + terms.iter().map(|(factor, number)| factor * number).sum::<i128>()
    }

    fn is_at_least(&self, number: &i128, bound: i128) -> bool {
        *number >= bound
    }

    fn quotient(&self, number: &i128, divisor: i128) -> i128 {
        number.div_euclid(divisor)
    }

    fn rank(&self, format: FloatFormat) -> i128 {
        rank_of(Format::of(format).expect("the format has ranks").decode(Self::pattern(*self) as u64))
    }

    fn compute(arithmetic: Arithmetic, format: FloatFormat, operands: &[Self]) -> Option<Self> {
        let operands: Vec<_> = operands.iter().map(|&word| (word.width(), Self::pattern(word))).collect();
        Some(Self::new(arithmetic.width(format), arithmetic.on_patterns(format, &operands)?))
    }
}
