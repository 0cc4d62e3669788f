//! Sums of multiples of variables, and bounds on them.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::{SmallVec, smallvec};
use thimble_ir::Value;

use super::{Sign, Variable};

/// In the order of their variables, each once, and with no factor of 0.
type Terms = SmallVec<[(Variable, i128); 3]>;

/// A linear expression: a constant plus multiples of variables. Its arithmetic panics on overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    terms: Terms,
    constant: i128,
}

impl From<i128> for Sum {
    fn from(constant: i128) -> Self {
        Self { terms: Terms::new(), constant }
    }
}

impl From<Variable> for Sum {
    fn from(variable: Variable) -> Self {
        Self { terms: smallvec![(variable, 1)], constant: 0 }
    }
}

impl Sum {
    /// Its variables, with their factors.
    pub fn terms(&self) -> &[(Variable, i128)] {
        &self.terms
    }

    /// The part without a variable.
    pub fn constant(&self) -> i128 {
        self.constant
    }

    /// The number that it is, if it has no variable.
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The values whose numbers it reads.
    pub fn numbers(&self) -> impl Iterator<Item = (Value, Sign)> {
        self.terms.iter().filter_map(|term| match term.0 {
            Variable::Number(value, sign) => Some((value, sign)),
            _ => None,
        })
    }

    /// The values whose numbers or ranks it reads.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().filter_map(|term| match term.0 {
            Variable::Number(value, _) | Variable::Rank(value) => Some(value),
            _ => None,
        })
    }

    /// Whether 64-bit numbers can be substituted for its variables without overflow.
    pub fn is_small(&self) -> bool {
        self.terms.len() <= 64
            && self.constant.unsigned_abs() < 1 << 100
            && self.terms.iter().all(|(_, factor)| factor.unsigned_abs() < 1 << 32)
    }

    /// `self + factor * other`, or `None` on overflow.
    pub fn checked_plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        self.constant = self.constant.checked_add(factor.checked_mul(other.constant)?)?;
        for &(variable, more) in &other.terms {
            let more = factor.checked_mul(more)?;
            match self.terms.binary_search_by_key(&variable, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.checked_add(more)?,
                Err(index) => self.terms.insert(index, (variable, more)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        Some(self)
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: i128, other: &Self) -> Self {
        self.checked_plus(factor, other).expect("a sum fits in 128 bits")
    }

    /// Its least and greatest value, if each variable has limits and nothing overflows.
    pub fn limits(&self, of: impl Fn(Variable) -> Option<(i128, i128)>) -> Option<(i128, i128)> {
        self.terms.iter().try_fold((self.constant, self.constant), |(least, greatest), &(variable, factor)| {
            let (low, high) = of(variable)?;
            let (low, high) = (low.checked_mul(factor)?, high.checked_mul(factor)?);
            Some((least.checked_add(low.min(high))?, greatest.checked_add(low.max(high))?))
        })
    }

    /// That it is `low` or more.
    pub fn at_least(self, low: i128) -> Constraint {
        Constraint::new(self, Some(low), None)
    }

    /// That it is `high` or less.
    pub fn at_most(self, high: i128) -> Constraint {
        Constraint::new(self, None, Some(high))
    }

    /// That it is from `low` to `high`.
    pub fn within(self, low: i128, high: i128) -> Constraint {
        Constraint::new(self, Some(low), Some(high))
    }

    /// That it is this number.
    pub fn is(self, number: i128) -> Constraint {
        self.within(number, number)
    }

    pub(super) fn renumber(&mut self, new: &impl Fn(usize) -> usize) {
        for (variable, _) in &mut self.terms {
            if let Variable::FactQuotient(number) = variable {
                *number = new(*number);
            }
        }
    }
}

impl Add for &Sum {
    type Output = Sum;

    fn add(self, other: Self) -> Sum {
        self.clone().plus(1, other)
    }
}

impl Sub for &Sum {
    type Output = Sum;

    fn sub(self, other: Self) -> Sum {
        self.clone().plus(-1, other)
    }
}

impl Mul<i128> for &Sum {
    type Output = Sum;

    fn mul(self, factor: i128) -> Sum {
        Sum::default().plus(factor, self)
    }
}

impl Neg for &Sum {
    type Output = Sum;

    fn neg(self) -> Sum {
        self * -1
    }
}

/// Bounds on a sum that has no constant, whose first factor is positive, and whose factors have no common divisor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    sum: Sum,
    low: Option<i128>,
    high: Option<i128>,
}

impl Constraint {
    /// Divides by the GCD of the factors and rounds the bounds inward, which is sound because all variables are
    /// integers.
    fn new(mut sum: Sum, low: Option<i128>, high: Option<i128>) -> Self {
        let constant = std::mem::take(&mut sum.constant);
        let moved = |bound: i128| bound.checked_sub(constant).expect("a bound fits in 128 bits");
        let (mut low, mut high) = (low.map(moved), high.map(moved));
        if sum.terms.first().is_some_and(|term| term.1 < 0) {
            (sum, low, high) = (-&sum, high.map(Neg::neg), low.map(Neg::neg));
        }
        let divisor = sum.terms.iter().fold(0, |divisor, term| gcd(divisor, term.1));
        if divisor > 1 {
            sum.terms.iter_mut().for_each(|term| term.1 /= divisor);
            (low, high) = (low.map(|low| -(-low).div_euclid(divisor)), high.map(|high| high.div_euclid(divisor)));
        }
        Self { sum, low, high }
    }

    /// What it bounds.
    pub fn sum(&self) -> &Sum {
        &self.sum
    }

    /// The lower bound, if there is one.
    pub fn low(&self) -> Option<i128> {
        self.low
    }

    /// The upper bound, if there is one.
    pub fn high(&self) -> Option<i128> {
        self.high
    }

    /// Whether its sum may be this number.
    pub fn allows(&self, number: i128) -> bool {
        self.low.is_none_or(|low| low <= number) && self.high.is_none_or(|high| number <= high)
    }

    /// Whether it holds, if that does not depend on any variable.
    pub(super) fn truth(&self) -> Option<bool> {
        let is_empty = self.low.zip(self.high).is_some_and(|(low, high)| low > high);
        if is_empty { Some(false) } else { self.sum.as_constant().map(|number| self.allows(number)) }
    }

    pub(super) fn renumber(&mut self, new: &impl Fn(usize) -> usize) {
        self.sum.renumber(new);
    }
}

/// The greatest common divisor. That of 0 and 0 is 0.
pub fn gcd(first: i128, second: i128) -> i128 {
    let (mut first, mut second) = (first.abs(), second.abs());
    while second != 0 && first != 1 {
        (first, second) = (second, if second == 1 { 0 } else { first % second });
    }
    first
}
