//! Words as integers of one known width, for theorems with constants in them.
//!
//! A product, quotient, shift or mask by a constant is linear here, so 64 bits cost no more than 8. A quotient by a
//! variable is an uninterpreted function with its lemmas. Any other operation on two variables makes the run give up.

use std::fmt;

use thimble_certificate::linear::Sign;
use thimble_word::{Bit, MachineWord, Word, mask};

use super::script::{GiveUp, Script, Term, Truth};
use super::{Numbers, lemmas};

/// The modulus of a wider word has no literal.
const MAX_WIDTH: u32 = 127;

#[derive(Clone, Copy)]
pub(crate) struct Whole<'a> {
    script: &'a Script,
    term: Term,
    width: u32,
    /// Its bits, if it is a constant.
    known: Option<MachineWord>,
}

impl fmt::Display for Whole<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.known {
            Some(known) => known.pattern().fmt(out),
            None => self.term.fmt(out),
        }
    }
}

fn signed_literal(number: i128) -> String {
    if number < 0 { format!("(- {})", number.unsigned_abs()) } else { number.to_string() }
}

impl<'a> Whole<'a> {
    pub(crate) fn literal(script: &'a Script, width: u32, pattern: u128) -> Self {
        if width > MAX_WIDTH {
            GiveUp::NeedsVectors.now();
        }
        let known = MachineWord::new(width, pattern);
        Self { script, term: script.term(known.pattern().to_string()), width, known: Some(known) }
    }

    /// The same word, as if it were no constant.
    pub(crate) fn hidden(self) -> Self {
        Self { known: None, ..self }
    }

    /// An integer that need not be a word.
    fn number(&self, text: String) -> Self {
        Self { term: self.script.term(text), known: None, ..*self }
    }

    fn modulus(&self) -> u128 {
        1 << self.width
    }

    fn wrapped(&self) -> Self {
        self.number(format!("(mod {self} {})", self.modulus()))
    }

    /// The constant that the machine computes from two constants, or else what `otherwise` gives.
    fn fold(
        &self,
        other: &Self,
        compute: fn(&MachineWord, &MachineWord) -> MachineWord,
        otherwise: impl Fn() -> Self,
    ) -> Self {
        assert_eq!(self.width, other.width, "the operands differ in width");
        self.known
            .zip(other.known)
            .map_or_else(otherwise, |(a, b)| self.constant(self.width, compute(&a, &b).pattern()))
    }

    fn test(&self, relation: &str, other: &Self, compute: fn(&MachineWord, &MachineWord) -> bool) -> Truth<'a> {
        assert_eq!(self.width, other.width, "the operands differ in width");
        let written = || self.script.truth(format!("({relation} {self} {other})"));
        self.known.zip(other.known).map_or_else(written, |(a, b)| self.truth(compute(&a, &b)))
    }

    fn known_pattern(&self) -> u128 {
        self.pattern().unwrap_or_else(|| GiveUp::NeedsVectors.now())
    }

    /// For an operation that commutes: the constant operand, and the other.
    fn with_constant(&self, other: &Self) -> (u128, Self) {
        self.pattern().map_or_else(|| (other.known_pattern(), *self), |pattern| (pattern, *other))
    }

    /// The exact product, with the constant read in this way.
    fn product(&self, other: &Self, sign: Sign) -> Self {
        let (factor, other) = self.with_constant(other);
        self.sum(0, &[(sign.read(factor, self.width), other)])
    }

    /// The quotient and the remainder, as SMT-LIB has them for bit-vectors.
    fn divide(&self, divisor: &Self) -> [Self; 2] {
        let (quotient, remainder) = match divisor.pattern() {
            Some(0) => return [self.all_ones(), *self],
            Some(_) => (self.number(format!("(div {self} {divisor})")), format!("(mod {self} {divisor})")),
            None => {
                lemmas::declare_functions(self.script);
                let quotient = self.number(format!("(quotient {self} {divisor})"));
                lemmas::QUOTIENT.instantiate(self.script, &[self, divisor]);
                lemmas::PRODUCT_BOUNDS.instantiate(self.script, &[&quotient, divisor]);
                (quotient, format!("(- {self} (times {quotient} {divisor}))"))
            }
        };
        [(self.all_ones(), quotient), (*self, self.number(remainder))]
            .map(|(by_zero, result)| Self::select(&divisor.is_zero(), &by_zero, &result))
    }

    /// Two to the power of a constant count, unless that shifts too far.
    fn power(&self) -> Option<Self> {
        Some(self.known_pattern())
            .filter(|&count| count < self.width.into())
            .map(|it| self.constant(self.width, 1 << it))
    }

    /// Its bitwise and with a constant mask, as a sum of the bit fields that each run of ones in the mask selects.
    fn masked(&self, mut bits: u128) -> Self {
        let mut fields = String::new();
        while bits != 0 {
            let start = bits.trailing_zeros();
            let end = start + (bits >> start).trailing_ones();
            fields += &format!(" (- (mod {self} {}) (mod {self} {}))", 1u128 << end, 1u128 << start);
            bits &= !mask(end);
        }
        self.number(format!("(+ 0 0{fields})"))
    }
}

impl<'a> Word for Whole<'a> {
    type Bit = Truth<'a>;

    fn width(&self) -> u32 {
        self.width
    }

    fn constant(&self, width: u32, pattern: u128) -> Self {
        Self::literal(self.script, width, pattern)
    }

    fn truth(&self, value: bool) -> Truth<'a> {
        self.script.literal(value)
    }

    fn select(condition: &Truth<'a>, then: &Self, otherwise: &Self) -> Self {
        match [true, false].map(|value| *condition == then.truth(value)) {
            [true, _] => *then,
            [_, true] => *otherwise,
            _ => then.number(format!("(ite {condition} {then} {otherwise})")),
        }
    }

    fn equals(&self, other: &Self) -> Truth<'a> {
        self.test("=", other, Word::equals)
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'a> {
        self.test("<", other, Word::unsigned_less)
    }

    fn signed_less(&self, other: &Self) -> Truth<'a> {
        self.unsigned_less(other).xor(&self.is_negative().xor(&other.is_negative()))
    }

    fn is_negative(&self) -> Truth<'a> {
        self.unsigned_less(&self.signed_min()).not()
    }

    fn add(&self, other: &Self) -> Self {
        let (sum, modulus) = (format!("(+ {self} {other})"), self.modulus());
        self.fold(other, Word::add, || self.number(format!("(ite (< {sum} {modulus}) {sum} (- {sum} {modulus}))")))
    }

    fn sub(&self, other: &Self) -> Self {
        let (rest, modulus) = (format!("(- {self} {other})"), self.modulus());
        self.fold(other, Word::sub, || self.number(format!("(ite (< {rest} 0) (+ {rest} {modulus}) {rest})")))
    }

    fn mul(&self, other: &Self) -> Self {
        self.fold(other, Word::mul, || self.product(other, Sign::Signed).wrapped())
    }

    fn unsigned_mul_overflows(&self, other: &Self) -> Truth<'a> {
        self.script.truth(format!("(<= {} {})", self.modulus(), self.product(other, Sign::Unsigned)))
    }

    fn udiv(&self, other: &Self) -> Self {
        self.fold(other, Word::udiv, || self.divide(other)[0])
    }

    fn urem(&self, other: &Self) -> Self {
        self.fold(other, Word::urem, || self.divide(other)[1])
    }

    fn shl(&self, count: &Self) -> Self {
        count.power().map_or(self.zero(), |power| self.mul(&power))
    }

    fn lshr(&self, count: &Self) -> Self {
        count.power().map_or(self.zero(), |power| self.udiv(&power))
    }

    fn not(&self) -> Self {
        self.fold(self, |word, _| word.not(), || self.number(format!("(- {} {self})", self.all_ones())))
    }

    fn and(&self, other: &Self) -> Self {
        let (bits, word) = self.with_constant(other);
        self.fold(other, Word::and, || word.masked(bits))
    }

    fn or(&self, other: &Self) -> Self {
        self.fold(other, Word::or, || self.number(format!("(- (+ {self} {other}) {})", self.and(other))))
    }

    fn xor(&self, other: &Self) -> Self {
        self.fold(other, Word::xor, || self.number(format!("(- {} {})", self.or(other), self.and(other))))
    }

    fn truncate(&self, width: u32) -> Self {
        self.pattern().map_or_else(|| Self { width, ..*self }.wrapped(), |pattern| self.constant(width, pattern))
    }

    fn zero_extend(&self, width: u32) -> Self {
        let wide = self.constant(width, self.pattern().unwrap_or(0));
        if self.known.is_some() { wide } else { Self { width, ..*self } }
    }

    fn sign_extend(&self, width: u32) -> Self {
        let (wide, padding) = (self.zero_extend(width), self.constant(width, mask(width) - mask(self.width)));
        Self::select(&self.is_negative(), &wide.add(&padding), &wide)
    }
}

impl<'a> Numbers for Whole<'a> {
    type Number = Self;

    fn input(&self, name: &str, width: u32) -> Self {
        let word = Self { term: self.script.variable(name, width, "Int"), ..self.constant(width, 0).hidden() };
        self.script.fact(format!("(and (<= 0 {word}) (< {word} {}))", word.modulus()));
        word
    }

    fn pattern(&self) -> Option<u128> {
        self.known.map(|known| known.pattern())
    }

    fn read(&self, sign: Sign) -> Self {
        let is_negative = self.is_negative().and(&self.truth(sign == Sign::Signed));
        Self::select(&is_negative, &self.number(format!("(- {self} {})", self.modulus())), self)
    }

    fn sum(&self, constant: i128, terms: &[(i128, Self)]) -> Self {
        let terms = terms.iter().map(|(factor, number)| format!(" (* {} {number})", signed_literal(*factor)));
        self.number(format!("(+ 0 {}{})", signed_literal(constant), terms.collect::<String>()))
    }

    fn is_at_least(&self, number: &Self, bound: i128) -> Truth<'a> {
        self.script.truth(format!("(<= {} {number})", signed_literal(bound)))
    }

    fn quotient(&self, number: &Self, divisor: i128) -> Self {
        self.number(format!("(div {number} {divisor})"))
    }
}
