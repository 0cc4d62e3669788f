//! Words as SMT-LIB bit-vectors of one known width.
//!
//! Up to [`EXACT_WIDTH`] every operation is exact, so a model is a real counterexample. Above that, solvers cannot cope
//! with products, quotients and population counts, so these become uninterpreted functions with a few axioms.

mod numbers;

use std::fmt;

use thimble_range::kernel::KernelWord;
use thimble_word::{Bit, MAX_WIDTH, Word};

pub(crate) use self::numbers::to_float;
use super::script::{Application, Script, Term, Truth};
use super::{Query, Symbolic};

const EXACT_WIDTH: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Vector<'a> {
    script: &'a Script,
    term: Term,
    width: u32,
}

impl fmt::Display for Vector<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.term.fmt(out)
    }
}

fn sort(width: u32) -> String {
    format!("(_ BitVec {width})")
}

/// The lemma behind [`Vector::divide`]. It is proved at the greatest width, which covers the others by zero extension.
pub(crate) fn division_by_powers() -> Query {
    let case = |count: u32| {
        let [count, power, mask] =
            [count.into(), 1 << count, (1u128 << count) - 1].map(|value| format!("(_ bv{value} {MAX_WIDTH})"));
        format!("\n  (= (bvudiv a {power}) (bvlshr a {count})) (= (bvurem a {power}) (bvand a {mask}))")
    };
    Query {
        logic: "QF_BV",
        premises: format!("(declare-const a {})\n", sort(MAX_WIDTH)),
        failure: format!("(assert (not (and{})))\n", (0..MAX_WIDTH).map(case).collect::<String>()),
        variables: Vec::new(),
    }
}

impl<'a> Vector<'a> {
    pub(crate) fn literal(script: &'a Script, width: u32, pattern: u128) -> Self {
        Self { script, term: script.term(format!("(_ bv{pattern} {width})")), width }
    }

    fn sized(&self, width: u32, text: String) -> Self {
        Self { script: self.script, term: self.script.term(text), width }
    }

    fn call(&self, function: &str, other: &Self) -> String {
        assert_eq!(self.width, other.width, "the operands of {function} differ in width");
        format!("({function} {self} {other})")
    }

    fn binary(&self, function: &str, other: &Self) -> Self {
        self.sized(self.width, self.call(function, other))
    }

    /// An uninterpreted function in place of `function`.
    fn abstracted(&self, function: &str, other: &Self) -> Self {
        let name = format!("{function}.{}", self.width);
        self.script.function(&name, &["a", "b"], &sort(self.width), || format!("({function} a b)"));
        self.binary(&name, other)
    }

    /// Above the exact widths, the result is known only for a divisor that is a power of two. It is then `by_power` of
    /// the exponent.
    fn divide(&self, function: &str, divisor: &Self, by_power: impl Fn(&Self) -> Self) -> Self {
        if self.width <= EXACT_WIDTH {
            return self.binary(function, divisor);
        }
        let (result, count) = (self.abstracted(function, divisor), divisor.trailing_zeros());
        let is_power = count.power_of_two().equals(divisor).and(&divisor.is_zero().not());
        self.script.fact(format!("(=> {is_power} {})", result.equals(&by_power(&count))));
        result
    }

    fn extend(&self, function: &str, width: u32) -> Self {
        assert!(width > self.width, "{function} must widen");
        self.sized(width, format!("((_ {function} {}) {self})", width - self.width))
    }
}

impl<'a> Word for Vector<'a> {
    type Bit = Truth<'a>;

    fn width(&self) -> u32 {
        self.width
    }

    fn constant(&self, width: u32, pattern: u128) -> Self {
        Self::literal(self.script, width, pattern & thimble_word::mask(width))
    }

    fn truth(&self, value: bool) -> Truth<'a> {
        self.script.literal(value)
    }

    fn select(condition: &Truth<'a>, then: &Self, otherwise: &Self) -> Self {
        then.binary(&format!("ite {condition}"), otherwise)
    }

    fn equals(&self, other: &Self) -> Truth<'a> {
        self.script.truth(self.call("=", other))
    }

    fn unsigned_less(&self, other: &Self) -> Truth<'a> {
        let less = self.call("bvult", other);
        let never = other.term == self.zero().term || self.term == self.all_ones().term;
        if never { self.truth(false) } else { self.script.truth(less) }
    }

    fn signed_less(&self, other: &Self) -> Truth<'a> {
        self.script.truth(self.call("bvslt", other))
    }

    fn add(&self, other: &Self) -> Self {
        self.binary("bvadd", other)
    }

    fn sub(&self, other: &Self) -> Self {
        self.binary("bvsub", other)
    }

    fn mul(&self, other: &Self) -> Self {
        if self.width <= EXACT_WIDTH {
            return self.binary("bvmul", other);
        }
        // The lemma `product-parity`.
        let (product, one) = (self.abstracted("bvmul", other), self.one());
        self.script.fact(format!("(= {} {})", product.and(&one), self.and(other).and(&one)));
        product
    }

    fn udiv(&self, other: &Self) -> Self {
        self.divide("bvudiv", other, |count| self.lshr(count))
    }

    fn urem(&self, other: &Self) -> Self {
        self.divide("bvurem", other, |_| self.and(&other.previous()))
    }

    fn shl(&self, count: &Self) -> Self {
        self.binary("bvshl", count)
    }

    fn lshr(&self, count: &Self) -> Self {
        self.binary("bvlshr", count)
    }

    fn ashr(&self, count: &Self) -> Self {
        self.binary("bvashr", count)
    }

    fn and(&self, other: &Self) -> Self {
        self.binary("bvand", other)
    }

    fn or(&self, other: &Self) -> Self {
        self.binary("bvor", other)
    }

    fn xor(&self, other: &Self) -> Self {
        self.binary("bvxor", other)
    }

    fn not(&self) -> Self {
        self.sized(self.width, format!("(bvnot {self})"))
    }

    fn truncate(&self, width: u32) -> Self {
        assert!(width < self.width, "truncate must narrow");
        self.sized(width, format!("((_ extract {} 0) {self})", width - 1))
    }

    fn zero_extend(&self, width: u32) -> Self {
        self.extend("zero_extend", width)
    }

    fn sign_extend(&self, width: u32) -> Self {
        self.extend("sign_extend", width)
    }

    fn count_ones(&self) -> Self {
        let (width, name) = (self.width, format!("ones.{}", self.width));
        let sum = |word: &str| {
            let bits = (0..width)
                .map(|index| format!(" ((_ zero_extend {}) ((_ extract {index} {index}) {word}))", width - 1));
            format!("(bvadd (_ bv0 {width}){})", bits.collect::<String>())
        };
        if width <= EXACT_WIDTH {
            return self.sized(width, sum(&self.to_string()));
        }
        self.script.function(&name, &["a"], &sort(width), || sum("a"));
        let count = self.sized(width, format!("({name} {self})"));
        self.script.apply(Application::CountOnes { width, word: self.term, count: count.term });
        count
    }
}

impl KernelWord for Vector<'_> {
    fn decide(condition: Self::Bit) -> bool {
        condition.decide()
    }

    /// Encoded as a chain of ors from the top bit down, which a solver can easily relate to a comparison.
    fn smear(self) -> Self {
        let mut seen = self.truth(false);
        let bits = (0..self.width).rev().map(|index| {
            seen = seen.or(&self.script.truth(format!("(= ((_ extract {index} {index}) {self}) #b1)")));
            format!("(ite {seen} #b1 #b0)")
        });
        let bits = bits.collect::<Vec<_>>().join(" ");
        self.sized(self.width, if self.width == 1 { bits } else { format!("(concat {bits})") })
    }
}

impl<'a> Symbolic<'a> for Vector<'a> {
    const HAS_BITS: bool = true;

    fn variable(script: &'a Script, name: &str, width: u32) -> Self {
        Self { script, term: script.variable(name, width, &sort(width)), width }
    }

    /// The lemma `ones-order`: a word with more bits set has a greater count.
    fn relate_applications(script: &'a Script) {
        let applications = script.take_applications();
        for first in &applications {
            for second in &applications {
                if let (
                    Application::CountOnes { width, word: a, count: c },
                    Application::CountOnes { width: other_width, word: b, count: d },
                ) = (first, second)
                    && width == other_width
                {
                    script.fact(format!("(=> (= (bvand {a} {b}) {a}) (ite (= {a} {b}) (= {c} {d}) (bvult {c} {d})))"));
                }
            }
        }
    }
}
