//! Words as integers from 0 to `2^w - 1`, with the width `w` itself unknown: one proof covers all widths.
//!
//! Products, quotients and powers of two are uninterpreted functions, constrained by instances of the
//! [`super::lemmas`], so the queries stay linear. That can only add models, so `unsat` is sound, and `sat` proves
//! nothing.
//!
//! The `width` of such a word is a label such as [`MAIN`], or else 1. Code that asks for the number, or for a
//! bitwise operator, cannot be proved this way, and the run gives up.

use std::fmt;

use thimble_range::kernel::KernelWord;
use thimble_word::{Bit, Word};

use super::script::{Application, GiveUp, Script, Term, Truth};
use super::{Symbolic, lemmas};

/// The label of the main width. No real width has this number, so no kernel can name it by accident.
pub(crate) const MAIN: u32 = 1001;
/// The label of a second width that is less than the main one.
pub(crate) const NARROW: u32 = 1002;
/// The label of a second width that is any from 2 up.
pub(crate) const SECOND: u32 = 1003;

#[derive(Clone, Copy)]
pub(crate) struct Integer<'a> {
    script: &'a Script,
    term: Term,
    label: u32,
}

impl fmt::Display for Integer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.term.fmt(out)
    }
}

/// Declares the functions and the widths. `fixed` gives the main and narrow widths, for comparing words on constants.
pub(crate) fn start(script: &Script, fixed: Option<[u32; 2]>) {
    lemmas::declare_functions(script);
    if let Some([main, narrow]) = fixed {
        for (name, width) in [("width", main), ("narrow", narrow), ("second", 2)] {
            script.command(format!("(define-fun {name} () Int {width})"));
        }
    } else {
        script.command("(declare-const width Int)\n(declare-const narrow Int)\n(declare-const second Int)".to_owned());
    }
}

fn width_name(label: u32) -> &'static str {
    match label {
        MAIN => "width",
        NARROW => "narrow",
        SECOND => "second",
        1 => "1",
        _ => GiveUp::NeedsVectors.now(),
    }
}

impl<'a> Integer<'a> {
    pub(crate) fn literal(script: &'a Script, label: u32, pattern: u128) -> Self {
        let word = Self { script, term: script.term(pattern.to_string()), label };
        word.bound_width();
        word
    }

    fn bound_width(&self) {
        let width = width_name(self.label);
        self.script.fact(match self.label {
            NARROW => "(< 0 narrow width)".to_owned(),
            SECOND => "(<= 2 second)".to_owned(),
            _ => format!("(<= 1 {width})"),
        });
        let below = self.number(format!("(- {width} 1)"));
        lemmas::POWER_BOUNDS.instantiate(self.script, &[&below]);
        lemmas::POWER_ORDER.instantiate(self.script, &[&below, &width]);
    }

    /// An integer that need not be a word, under this label.
    fn number(&self, text: String) -> Self {
        Self { term: self.script.term(text), ..*self }
    }

    fn modulus(&self) -> Self {
        self.number(format!("(power {})", width_name(self.label)))
    }

    fn same_width(&self, other: &Self) {
        assert_eq!(self.label, other.label, "the operands differ in width");
    }

    fn times(&self, other: &Self) -> Self {
        self.script.apply(Application::Product(self.term, other.term));
        self.number(format!("(times {self} {other})"))
    }

    fn power(&self) -> Self {
        let width = self.width_as_word();
        for exponent in [*self, width, self.number(format!("(- {width} 1)"))] {
            self.script.apply(Application::Power(exponent.term));
        }
        self.number(format!("(power {self})"))
    }

    /// The quotient and the remainder, which mean nothing for a zero divisor.
    fn divide(&self, divisor: &Self) -> (Self, Self) {
        let quotient = self.number(format!("(quotient {self} {divisor})"));
        lemmas::QUOTIENT.instantiate(self.script, &[self, divisor]);
        (quotient, self.number(format!("(- {self} {})", quotient.times(divisor))))
    }

    /// The wrapped product. Lemmas determine it from the unsigned product or from that of the magnitudes, if either
    /// fits.
    fn wrapped(&self, other: &Self, other_negative: Truth<'a>) -> Self {
        let unsigned = self.truth(false);
        for signs in [[unsigned, unsigned], [self.is_negative(), other_negative]] {
            let [left, right] =
                [(self, signs[0]), (other, signs[1])].map(|(word, sign)| Self::select(&sign, &word.neg(), word));
            left.times(&right);
            lemmas::WRAPPED
                .instantiate(self.script, &[self, other, &self.modulus(), &left, &right, &signs[0], &signs[1]]);
        }
        self.number(format!("(wrapped {self} {other} {})", self.modulus()))
    }

    fn unless_too_far(&self, count: &Self, shifted: Self) -> Self {
        self.same_width(count);
        Self::select(&count.unsigned_less(&self.width_as_word()), &shifted, &self.zero())
    }

    /// This number under the label `to`, for a cast from the label `from`.
    fn cast(&self, from: u32, to: u32, requested: u32) -> Self {
        if (self.label, requested) != (from, to) {
            GiveUp::NeedsVectors.now();
        }
        let (wide, narrow) = (Self::literal(self.script, MAIN, 0), Self::literal(self.script, NARROW, 0));
        let periods = wide.number("(power (- width narrow))".to_owned());
        periods.times(&narrow.modulus());
        // Registers the product `2^width - 2^narrow`, which is the offset that sign extension adds to a negative
        // number.
        wide.number(format!("(- {periods} 1)")).times(&narrow.modulus());
        lemmas::POWER_SUM.instantiate(self.script, &[&"(- width narrow)", &"narrow"]);
        lemmas::POWER_BOUNDS.instantiate(self.script, &[&"(- width narrow)"]);
        Self { label: to, ..*self }
    }
}

impl<'a> Word for Integer<'a> {
    type Bit = Truth<'a>;

    fn width(&self) -> u32 {
        GiveUp::NeedsVectors.now()
    }

    fn constant(&self, label: u32, pattern: u128) -> Self {
        if pattern > 1 { GiveUp::NeedsVectors.now() } else { Self::literal(self.script, label, pattern) }
    }

    fn truth(&self, value: bool) -> Truth<'a> {
        self.script.literal(value)
    }

    fn select(condition: &Truth<'a>, then: &Self, otherwise: &Self) -> Self {
        then.same_width(otherwise);
        if *condition == then.truth(false) {
            *otherwise
        } else {
            then.number(format!("(ite {condition} {then} {otherwise})"))
        }
    }

    fn equals(&self, other: &Self) -> Truth<'a> {
        self.same_width(other);
        self.script.truth(format!("(= {self} {other})"))
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'a> {
        self.same_width(other);
        let never = other.term == self.zero().term || self.term == self.all_ones().term;
        if never { self.truth(false) } else { self.script.truth(format!("(< {self} {other})")) }
    }

    fn signed_less(&self, other: &Self) -> Truth<'a> {
        self.unsigned_less(other).xor(&self.is_negative().xor(&other.is_negative()))
    }

    fn is_negative(&self) -> Truth<'a> {
        self.unsigned_less(&self.signed_min()).not()
    }

    fn add(&self, other: &Self) -> Self {
        self.same_width(other);
        let (sum, modulus) = (self.number(format!("(+ {self} {other})")), self.modulus());
        self.number(format!("(ite (< {sum} {modulus}) {sum} (- {sum} {modulus}))"))
    }

    fn sub(&self, other: &Self) -> Self {
        self.same_width(other);
        let (difference, modulus) = (self.number(format!("(- {self} {other})")), self.modulus());
        self.number(format!("(ite (< {self} {other}) (+ {difference} {modulus}) {difference})"))
    }

    fn not(&self) -> Self {
        self.number(format!("(- {} {self})", self.all_ones()))
    }

    fn mul(&self, other: &Self) -> Self {
        self.same_width(other);
        self.wrapped(other, other.is_negative())
    }

    fn unsigned_mul_overflows(&self, other: &Self) -> Truth<'a> {
        self.same_width(other);
        self.script.truth(format!("(<= {} {})", self.modulus(), self.times(other)))
    }

    fn udiv(&self, other: &Self) -> Self {
        self.same_width(other);
        Self::select(&other.is_zero(), &self.all_ones(), &self.divide(other).0)
    }

    fn urem(&self, other: &Self) -> Self {
        self.same_width(other);
        Self::select(&other.is_zero(), self, &self.divide(other).1)
    }

    fn shl(&self, count: &Self) -> Self {
        let is_one = self.term == self.one().term;
        self.unless_too_far(count, if is_one { count.power() } else { self.wrapped(&count.power(), self.truth(false)) })
    }

    fn lshr(&self, count: &Self) -> Self {
        self.unless_too_far(count, self.divide(&count.power()).0)
    }

    fn and(&self, _: &Self) -> Self {
        GiveUp::NeedsVectors.now()
    }

    fn or(&self, _: &Self) -> Self {
        GiveUp::NeedsVectors.now()
    }

    fn xor(&self, _: &Self) -> Self {
        GiveUp::NeedsVectors.now()
    }

    fn truncate(&self, label: u32) -> Self {
        let narrow = self.cast(MAIN, NARROW, label);
        narrow.divide(&narrow.modulus()).1
    }

    fn zero_extend(&self, label: u32) -> Self {
        self.cast(NARROW, MAIN, label)
    }

    fn sign_extend(&self, label: u32) -> Self {
        let wide = self.zero_extend(label);
        let padded = wide.number(format!("(+ {wide} (- {} {}))", wide.modulus(), self.modulus()));
        Self::select(&self.is_negative(), &padded, &wide)
    }

    fn truncate_as(&self, like: &Self) -> Self {
        self.truncate(like.label)
    }

    fn zero_extend_as(&self, like: &Self) -> Self {
        self.zero_extend(like.label)
    }

    fn sign_extend_as(&self, like: &Self) -> Self {
        self.sign_extend(like.label)
    }

    fn zero(&self) -> Self {
        self.number("0".to_owned())
    }

    fn one(&self) -> Self {
        self.number("1".to_owned())
    }

    fn all_ones(&self) -> Self {
        self.number(format!("(- {} 1)", self.modulus()))
    }

    fn signed_min(&self) -> Self {
        self.number(format!("(power (- {} 1))", width_name(self.label)))
    }

    fn width_as_word(&self) -> Self {
        self.number(width_name(self.label).to_owned())
    }

    fn leading_zeros(&self) -> Self {
        let log = self.number(format!("(floor-log {self})"));
        self.script
            .fact(format!("(=> (< 0 {self}) (and (<= 0 {log}) (<= {0} {self}) (< {self} (* 2 {0}))))", log.power()));
        let width = self.width_as_word();
        Self::select(&self.is_zero(), &width, &self.number(format!("(- {width} 1 {log})")))
    }

    fn count_ones(&self) -> Self {
        let (count, width) = (self.number(format!("(ones {self})")), self.width_as_word());
        count.power();
        self.number(format!("(- {width} {count})")).power();
        lemmas::ONES_BOUNDS.instantiate(self.script, &[&width, self, &count]);
        count
    }
}

impl KernelWord for Integer<'_> {
    fn decide(condition: Self::Bit) -> bool {
        condition.decide()
    }

    fn smear(self) -> Self {
        GiveUp::NeedsVectors.now()
    }
}

impl<'a> Symbolic<'a> for Integer<'a> {
    const HAS_BITS: bool = false;

    fn variable(script: &'a Script, name: &str, label: u32) -> Self {
        let word = Self { script, term: script.variable(name, label, "Int"), label };
        word.bound_width();
        script.fact(format!("(and (<= 0 {word}) (< {word} {}))", word.modulus()));
        word
    }

    fn cite(script: &'a Script, lemma: &lemmas::Lemma, arguments: &[Self]) {
        lemma.instantiate(script, &arguments.iter().map(|word| word as _).collect::<Vec<_>>());
    }

    fn relate_applications(script: &'a Script) {
        let applications = script.take_applications();
        for first in &applications {
            for second in &applications {
                match (first, second) {
                    (Application::Product(a, b), _) if first == second => {
                        lemmas::PRODUCT_BOUNDS.instantiate(script, &[a, b])
                    }
                    (Application::Power(k), _) if first == second => lemmas::POWER_BOUNDS.instantiate(script, &[k]),
                    (Application::Product(a, b), Application::Product(c, d)) => {
                        lemmas::PRODUCT_ORDER.instantiate(script, &[a, b, c, d]);
                        lemmas::PRODUCT_ORDER.instantiate(script, &[a, b, d, c]);
                    }
                    (Application::Power(j), Application::Power(k)) => lemmas::POWER_ORDER.instantiate(script, &[j, k]),
                    _ => {}
                }
            }
        }
    }
}
