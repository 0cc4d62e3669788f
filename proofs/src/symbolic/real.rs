//! Floats as IEEE 754 defines them: an operation gives its exact result among the real numbers, rounded.
//!
//! A number is a sign and a magnitude, and infinity is the greatest magnitude. Each rounding is an uninterpreted
//! monotonic function, so one proof covers all formats. Products, quotients and roots are uninterpreted too, which
//! keeps the queries linear. That can only add models, so `unsat` is sound.

use std::cell::RefCell;
use std::collections::BTreeSet;

use thimble_certificate::linear::floats::Format;
use thimble_certificate::linear::intervals::Double;
use thimble_word::Bit;

use super::Query;
use super::script::{Functions, Script, Term, Truth};

/// The axioms of an uninterpreted function, and its definition if that is arithmetic.
struct Law {
    name: &'static str,
    /// The axiom for one application, with result `r` for `a` and `b`. A unary function has 0 for `b`.
    alone: &'static str,
    /// The axiom that relates it to a second application, with result `s` for `c` and `d`.
    paired: &'static str,
    /// The formula that defines `r` from `a` and `b`.
    definition: Option<&'static str>,
}

const RISES: &str = "(=> (<= a c) (<= r s))";

const PRODUCT: Law = Law {
    name: "product",
    alone: "(and (<= 0 r) (= (= r 0) (or (= a 0) (= b 0))))",
    paired: "(=> (and (<= a c) (<= b d)) (<= r s))",
    definition: Some("(= r (* a b))"),
};
const RATIO: Law = Law {
    name: "ratio",
    alone: "(and (<= 0 r) (=> (= a 0) (= r 0)))",
    paired: "(=> (and (<= a c) (< 0 d) (<= d b)) (<= r s))",
    definition: Some("(ite (= b 0) (= r 0) (= (* r b) a))"),
};
const ROOT: Law = Law {
    name: "root",
    alone: "(and (<= 0 r) (=> (= a 0) (= r 0)))",
    paired: RISES,
    definition: Some("(and (<= 0 r) (= (* r r) a))"),
};
/// Rounding to the nearest `double`. It leaves its own results unchanged.
const NEAREST: Law = Law {
    name: "nearest",
    alone: "(and (<= 0 r infinity) (=> (= a 0) (= r 0)) (=> (<= infinity a) (= r infinity)))",
    paired: "(and (=> (<= a c) (<= r s)) (=> (<= a s) (<= r s)) (=> (<= s a) (<= s r)))",
    definition: None,
};
/// Rounding from a `double` to the format, toward zero and away from it.
const INWARD: Law =
    Law { name: "inward", alone: "(and (<= 0 r a) (=> (= a infinity) (= r a)))", paired: RISES, definition: None };
const OUTWARD: Law =
    Law { name: "outward", alone: "(and (<= a r infinity) (=> (= a 0) (= r 0)))", paired: RISES, definition: None };
/// The same to whole numbers.
const WHOLE_INWARD: Law = Law { name: "whole-inward", ..INWARD };
const WHOLE_OUTWARD: Law = Law { name: "whole-outward", ..OUTWARD };

/// Queries that show the laws of products, quotients and roots.
pub(crate) fn laws() -> Vec<Query> {
    let query = |law: &Law| Query {
        logic: "QF_NRA",
        premises: format!(
            "{}(define-fun is ((a Real) (b Real) (r Real)) Bool (and (<= 0 a) (<= 0 b) {}))\n(assert (and (is a b r) (is c d s)))\n",
            ["a", "b", "c", "d", "r", "s"].map(|name| format!("(declare-const {name} Real)\n")).concat(),
            law.definition.expect("it is arithmetic"),
        ),
        failure: format!("(assert (not (and {} {})))\n", law.alone, law.paired),
        variables: Vec::new(),
    };
    [PRODUCT, RATIO, ROOT].iter().map(query).collect()
}

/// The script of one theorem, with its applications of uninterpreted functions.
pub(crate) struct Reals {
    format: Format,
    script: Script,
    /// Each function with its arguments and its result.
    uses: RefCell<BTreeSet<(&'static str, [Term; 3])>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Real<'a> {
    reals: &'a Reals,
    nan: Truth<'a>,
    negative: Truth<'a>,
    /// Before it is rounded, a finite magnitude may be `infinity` or more.
    infinite: Truth<'a>,
    magnitude: Term,
}

impl Reals {
    pub(crate) fn new(format: Format) -> Self {
        let script = Script::new(Functions::Abstract);
        script.command("(declare-const infinity Real)".to_owned());
        script.fact("(< 0 infinity)".to_owned());
        Self { format, script, uses: RefCell::default() }
    }

    /// Any `double` that is no NaN.
    pub(crate) fn input(&self, name: &str) -> Real<'_> {
        let (script, never) = (&self.script, self.script.literal(false));
        script.command(format!("(declare-const {name} Real)\n(declare-const {name}.negative Bool)"));
        script.fact(format!("(<= 0 {name})"));
        let (negative, magnitude) = (script.truth(format!("{name}.negative")), script.term(name.to_owned()));
        Real { reals: self, nan: never, negative, infinite: never, magnitude }.rounded()
    }

    pub(crate) fn query(&self, premise: Truth<'_>, failure: Truth<'_>) -> Query {
        Query { logic: "QF_LRA", ..self.script.query(premise, failure) }
    }

    /// A variable for the result of a function, with its law for this use and for each pair of uses.
    fn apply(&self, law: &Law, a: Term, b: Term) -> Term {
        let (Self { script, uses, .. }, Law { name, alone, paired, .. }) = (self, law);
        script.command(format!("(define-fun {name} ((a Real) (b Real) (r Real)) Bool {alone})"));
        script.command(format!(
            "(define-fun {name}-pair ((a Real) (b Real) (r Real) (c Real) (d Real) (s Real)) Bool {paired})"
        ));
        script.command(format!("(declare-const {name}.{a}.{b} Real)"));
        let r = script.term(format!("{name}.{a}.{b}"));
        script.fact(format!("({name} {a} {b} {r})"));
        for (_, [c, d, s]) in uses.borrow().iter().filter(|it| it.0 == *name && it.1 != [a, b, r]) {
            script.fact(format!("(and ({name}-pair {a} {b} {r} {c} {d} {s}) ({name}-pair {c} {d} {s} {a} {b} {r}))"));
        }
        uses.borrow_mut().insert((name, [a, b, r]));
        r
    }
}

impl<'a> Real<'a> {
    fn term(self, text: String) -> Term {
        self.reals.script.term(text)
    }

    fn holds(self, text: String) -> Truth<'a> {
        self.reals.script.truth(text)
    }

    fn is_zero(self) -> Truth<'a> {
        self.holds(format!("(= {} 0)", self.magnitude)).and(&self.infinite.not())
    }

    fn mapped(self, law: &Law) -> Term {
        self.reals.apply(law, self.magnitude, self.zero().magnitude)
    }

    /// A number of some format with its sign, and this magnitude.
    fn with(self, magnitude: Term) -> Self {
        Self { magnitude, infinite: self.holds(format!("(= {magnitude} infinity)")), ..self }
    }

    fn rounded(self) -> Self {
        let exact = self.term(format!("(ite {} infinity {})", self.infinite, self.magnitude));
        self.with(Self { magnitude: exact, ..self }.mapped(&NEAREST))
    }

    /// Rounds down, given the functions that round toward zero and away from it.
    fn down(self, inward: &Law, outward: &Law) -> Self {
        self.with(self.term(format!("(ite {} {} {})", self.negative, self.mapped(outward), self.mapped(inward))))
    }

    fn signed(self) -> Term {
        self.term(format!("(ite {} (- {1}) {1})", self.negative, self.magnitude))
    }

    /// A sum that is exactly zero is +0, unless both its parts are -0.
    fn exact_sum(self, other: Self) -> Self {
        let sum = self.term(format!("(+ {} {})", self.signed(), other.signed()));
        let is_negative = self.holds(format!("(< {sum} 0)")).or(&self.negative.and(&other.negative));
        let negative = format!(
            "(ite {} {} (ite {} {} {is_negative}))",
            self.infinite, self.negative, other.infinite, other.negative
        );
        let cancels = self.infinite.and(&other.infinite).and(&self.negative.xor(&other.negative));
        Self {
            reals: self.reals,
            nan: self.nan.or(&other.nan).or(&cancels),
            negative: self.holds(negative),
            infinite: self.infinite.or(&other.infinite),
            magnitude: self.term(format!("(ite (< {sum} 0) (- {sum}) {sum})")),
        }
    }

    fn exact_product(self, other: Self) -> Self {
        let is_invalid = self.infinite.and(&other.is_zero()).or(&self.is_zero().and(&other.infinite));
        Self {
            reals: self.reals,
            nan: self.nan.or(&other.nan).or(&is_invalid),
            negative: self.negative.xor(&other.negative),
            infinite: self.infinite.or(&other.infinite),
            magnitude: self.reals.apply(&PRODUCT, self.magnitude, other.magnitude),
        }
    }
}

impl<'a> Double for Real<'a> {
    type Bit = Truth<'a>;

    fn truth(self, value: bool) -> Truth<'a> {
        self.reals.script.literal(value)
    }

    fn zero(self) -> Self {
        let never = self.truth(false);
        Self { nan: never, negative: never, infinite: never, magnitude: self.term("0.0".to_owned()), ..self }
    }

    fn infinity(self) -> Self {
        Self { infinite: self.truth(true), magnitude: self.term("infinity".to_owned()), ..self.zero() }
    }

    fn select(condition: Truth<'a>, then: Self, otherwise: Self) -> Self {
        let truth = |first: Truth<'a>, second: Truth<'a>| condition.and(&first).or(&condition.not().and(&second));
        Self {
            reals: then.reals,
            nan: truth(then.nan, otherwise.nan),
            negative: truth(then.negative, otherwise.negative),
            infinite: truth(then.infinite, otherwise.infinite),
            magnitude: then.term(format!("(ite {condition} {} {})", then.magnitude, otherwise.magnitude)),
        }
    }

    fn is_nan(self) -> Truth<'a> {
        self.nan
    }

    fn is_below(self, other: Self) -> Truth<'a> {
        let (a, b) = (self.magnitude, other.magnitude);
        let ordered =
            format!("(ite {} (or {1} (< {b} {a})) (and {1} (< {a} {b})))", self.negative, other.negative.not());
        let unknown = format!("unordered.{}", self.term(ordered.clone()));
        self.reals.script.command(format!("(declare-const {unknown} Bool)"));
        self.holds(format!("(ite {} {unknown} {ordered})", self.nan.or(&other.nan)))
    }

    fn negated(self) -> Self {
        Self { negative: self.negative.not(), ..self }
    }

    fn plus(self, other: Self) -> Self {
        self.exact_sum(other).rounded()
    }

    fn times(self, other: Self) -> Self {
        self.exact_product(other).rounded()
    }

    fn over(self, other: Self) -> Self {
        let is_invalid = self.is_zero().and(&other.is_zero()).or(&self.infinite.and(&other.infinite));
        let ratio = self.reals.apply(&RATIO, self.magnitude, other.magnitude);
        let exact = Self {
            reals: self.reals,
            nan: self.nan.or(&other.nan).or(&is_invalid),
            negative: self.negative.xor(&other.negative),
            infinite: self.infinite.or(&other.is_zero()),
            magnitude: self.term(format!("(ite {} 0.0 {ratio})", other.infinite)),
        };
        exact.rounded()
    }

    fn fused(self, factor: Self, addend: Self) -> Self {
        self.exact_product(factor).exact_sum(addend).rounded()
    }

    fn root(self) -> Self {
        let nan = self.nan.or(&self.negative.and(&self.is_zero().not()));
        Self { nan, magnitude: self.mapped(&ROOT), ..self }.rounded()
    }

    fn whole_floor(self) -> Self {
        self.down(&WHOLE_INWARD, &WHOLE_OUTWARD)
    }

    /// Rounding to a format other than the theorem's gives an arbitrary number.
    fn floor_in(self, format: Format) -> Self {
        let floor = self.down(&INWARD, &OUTWARD);
        if format == self.reals.format { floor } else { self.reals.input(&format!("other.{}", floor.magnitude)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::{Answer, has_premises_met, refute};

    /// Each operation on zeros, a finite number and infinities, in an order that does not depend on the kind of number.
    fn results<D: Double>(finite: D) -> Vec<D> {
        let numbers = [finite.zero(), finite, finite.infinity()].into_iter().flat_map(|it| [it, it.negated()]);
        let pairs = numbers.clone().flat_map(|a| numbers.clone().map(move |b| (a, b)));
        let binary = pairs.flat_map(|(a, b)| [a.plus(b), a.times(b), a.over(b), a.fused(b, finite.zero().negated())]);
        binary.chain(numbers.clone().map(D::root)).collect()
    }

    #[test]
    fn signs_and_nans_are_those_of_the_host() {
        let reals = Reals::new(Format::of(thimble_semantics::FloatFormat::Half).unwrap());
        let finite = reals.input("finite");
        let is_plain = finite.negative.or(&finite.infinite).or(&finite.is_zero()).not();
        let differs = results(finite).into_iter().zip(results(1.0)).map(|(found, expected)| {
            let sign = found.negative.xor(&found.truth(expected.is_sign_negative())).and(&found.nan.not());
            found.nan.xor(&found.truth(expected.is_nan())).or(&sign)
        });
        let query = reals.query(is_plain, differs.fold(finite.truth(false), |any, next| any.or(&next)));
        assert!(matches!(refute(&query), Answer::Unsatisfiable) && has_premises_met(&query));
    }
}
