//! The facts of arithmetic that the symbolic words assume, each with its proof.
//!
//! A theorem and the lemma's own proof use the same `statement`. In a theorem the functions are uninterpreted; here
//! they have their definitions:
//!
//! | function | definition |
//! |---|---|
//! | `(times a b)`, `(quotient a b)`, `(wrapped a b m)` | `a * b`, `a div b`, `a * b mod m` |
//! | `(power k)` | 1 for `k = 0`; twice `(power (- k 1))` above |
//! | `(floor-log x)` | the `k` with `(power k) <= x < 2 * (power k)` |
//! | `(ones x)` | 0 for no bits; each further bit adds itself |
//!
//! A lemma about a recursive definition is proved by its base and its step. The induction itself is not mechanised.

use std::fmt::Display;

use thimble_word::MAX_WIDTH;

use super::Query;
use super::script::Script;

pub(crate) struct Lemma {
    pub name: &'static str,
    /// They are integers, except those whose names end in `?`.
    parameters: &'static str,
    statement: &'static str,
    /// Each is a pair: what may be assumed, and what then follows. Both may use the parameters, and `i j q`.
    obligations: &'static [(&'static str, &'static str)],
}

pub(crate) const PRODUCT_BOUNDS: Lemma = Lemma {
    name: "product-bounds",
    parameters: "a b",
    statement: "(let ((p (times a b))) (and (= p (times b a)) (=> (and (<= 0 a) (<= 0 b)) (and
    (ite (= a 0) (= p 0) (ite (= a 1) (= p b) (<= (* 2 b) p)))
    (ite (= b 0) (= p 0) (ite (= b 1) (= p a) (<= (* 2 a) p)))))))",
    obligations: &[("true", "(product-bounds a b)")],
};

pub(crate) const PRODUCT_ORDER: Lemma = Lemma {
    name: "product-order",
    parameters: "a b c d",
    statement: "(let ((p (times a b)) (r (times c d))) (=> (and (<= 0 a c) (<= 0 b d)) (and (<= p r)
    (=> (< a c) (<= (+ p d) r)) (=> (< b d) (<= (+ p c) r))
    (=> (and (<= c (+ a 1)) (<= d b)) (<= r (+ p b))) (=> (and (<= c a) (<= d (+ b 1))) (<= r (+ p a))))))",
    obligations: &[("(and (= c (+ a i)) (= d (+ b j)))", "(product-order a b (+ a i) (+ b j))")],
};

pub(crate) const QUOTIENT: Lemma = Lemma {
    name: "quotient-bounds",
    parameters: "a b",
    statement: "(let ((r (quotient a b)))
    (=> (and (<= 0 a) (< 0 b)) (and (<= 0 r a) (<= (times r b) a) (< a (+ (times r b) b)))))",
    obligations: &[("true", "(quotient-bounds a b)")],
};

pub(crate) const PRODUCT_OF_SUM: Lemma = Lemma {
    name: "product-of-sum",
    parameters: "f x y c",
    statement: "(=> (and (<= 0 f) (<= x (+ y c))) (<= (times f x) (+ (times f y) (times f c))))",
    obligations: &[("(= i (- (+ y c) x))", "(product-of-sum f (- (+ y c) i) y c)")],
};

pub(crate) const PRODUCT_OF_PRODUCT: Lemma = Lemma {
    name: "product-of-product",
    parameters: "f x y c",
    statement: "(=> (and (<= 0 f) (<= x (times y c))) (<= (times f x) (times (times f c) y)))",
    obligations: &[("(= i (- (times y c) x))", "(product-of-product f (- (times y c) i) y c)")],
};

/// Both sides of `d * v + m <= f * x + p` times `c`, where `x * c` is at most `y`.
pub(crate) const SCALED_ORDER: Lemma = Lemma {
    name: "scaled-order",
    parameters: "d v m f x p c y",
    statement: "(=> (and (<= 0 c) (<= 0 f) (<= (times x c) y) (<= (+ (times d v) m) (+ (times f x) p)))
    (<= (+ (times (times d c) v) (times m c)) (+ (times f y) (times p c))))",
    obligations: &[(
        "(and (= i (- (+ (times f x) p) (times d v) m)) (= j (- y (times x c))))",
        "(scaled-order d v (- (+ (times f x) p) (times d v) i) f x p c (+ (times x c) j))",
    )],
};

/// A number below the modulus is its own remainder.
const REMAINDER: Lemma = Lemma {
    name: "remainder",
    parameters: "p k m r",
    statement: "(=> (and (= p (+ (* k m) r)) (<= 0 r m) (<= 0 p) (< p m)) (= p (ite (= r m) 0 r)))",
    obligations: &[("true", "(remainder p k m r)")],
};

/// `c` and `d` are `a` and `b`, negated modulo `m` where the flags say so.
pub(crate) const WRAPPED: Lemma = Lemma {
    name: "wrapped-product",
    parameters: "a b m c d left? right?",
    statement: "(let ((r (wrapped a b m)) (p (times c d))) (=> (< 0 m) (and (<= 0 r) (< r m)
    (=> (and (= c (ite left? (- m a) a)) (= d (ite right? (- m b) b)) (<= 0 p) (< p m))
        (= r (ite (or (= left? right?) (= p 0)) p (- m p)))))))",
    obligations: &[
        (
            "(and (leaves a b m q) (remainder (times a b) q m (wrapped a b m)))",
            "(wrapped-product a b m a b false false)",
        ),
        (
            "(and (leaves a b m q) (remainder (times (- m a) b) (- b q 1) m (- m (wrapped a b m))))",
            "(wrapped-product a b m (- m a) b true false)",
        ),
        (
            "(and (leaves a b m q) (remainder (times a (- m b)) (- a q 1) m (- m (wrapped a b m))))",
            "(wrapped-product a b m a (- m b) false true)",
        ),
        (
            "(and (leaves a b m q) (remainder (times (- m a) (- m b)) (- (+ q m) a b) m (wrapped a b m)))",
            "(wrapped-product a b m (- m a) (- m b) true true)",
        ),
    ],
};

pub(crate) const POWER_BOUNDS: Lemma = Lemma {
    name: "power-bounds",
    parameters: "k",
    statement: "(and (=> (<= 0 k) (< k (power k))) (=> (= k 0) (= (power k) 1)))",
    obligations: &[
        ("(<= k 0)", "(power-bounds k)"),
        ("(and (<= 0 k) (doubles k) (power-bounds k))", "(power-bounds (+ k 1))"),
    ],
};

pub(crate) const POWER_ORDER: Lemma = Lemma {
    name: "power-order",
    parameters: "h k",
    statement: "(=> (and (<= 0 h) (< h k))
    (and (<= (* 2 (power h)) (power k)) (=> (= k (+ h 1)) (= (* 2 (power h)) (power k)))))",
    obligations: &[
        ("(<= k h)", "(power-order h k)"),
        ("(and (<= h k) (doubles k) (power-bounds k) (power-order h k))", "(power-order h (+ k 1))"),
    ],
};

pub(crate) const POWER_SUM: Lemma = Lemma {
    name: "power-sum",
    parameters: "h k",
    statement: "(=> (and (<= 0 h) (<= 0 k)) (= (power (+ h k)) (times (power h) (power k))))",
    obligations: &[
        ("(<= k 0)", "(power-sum h k)"),
        ("(and (<= 0 k) (doubles k) (doubles (+ h k)) (power-sum h k))", "(power-sum h (+ k 1))"),
    ],
};

/// A number `x` of `k` bits, `c` of them set, is least with those at the bottom and greatest with them at the top.
pub(crate) const ONES_BOUNDS: Lemma = Lemma {
    name: "ones-bounds",
    parameters: "k x c",
    statement: "(and (<= 0 c k) (<= (power c) (+ x 1)) (<= (+ x (power (- k c))) (power k)))",
    obligations: &[
        ("true", "(ones-bounds 0 0 0)"),
        (
            "(and (ones-bounds k x c) (doubles k) (doubles c) (doubles (- k c))
    (power-bounds c) (power-bounds (- k c)) (power-order c k) (power-order (- k c) k))",
            "(and (ones-bounds (+ k 1) x c) (ones-bounds (+ k 1) (+ x (power k)) (+ c 1)))",
        ),
    ],
};

/// The counts `c` and `d` of the low `k` bits of two words, where each bit `i` of the first is at most `j` of the second.
const ONES_ORDER: Lemma = Lemma {
    name: "ones-order",
    parameters: "k c d same?",
    statement: "(and (<= 0 c d k) (ite same? (= c d) (< c d)))",
    obligations: &[
        ("true", "(ones-order 0 0 0 true)"),
        ("(and (ones-order k c d same?) (<= 0 i j 1))", "(ones-order (+ k 1) (+ c i) (+ d j) (and same? (= i j)))"),
    ],
};

/// With lowest bits `c` and `d`, a product less any multiple of an even modulus has the lowest bit `c * d`.
const PRODUCT_PARITY: Lemma = Lemma {
    name: "product-parity",
    parameters: "a b c d h",
    statement: "(= (- (times (+ (* 2 a) c) (+ (* 2 b) d)) (* q 2 h))
    (+ (* 2 (- (+ (* 2 a b) (* a d) (* b c)) (* q h))) (* c d)))",
    obligations: &[("true", "(product-parity a b c d h)")],
};

/// One row of long multiplication keeps `sum + multiplier * b` modulo `m`, for the multiplier `2 * a + c`.
const LONG_MULTIPLICATION: Lemma = Lemma {
    name: "long-multiplication",
    parameters: "sum a c b m",
    statement: "(= (+ sum (times (+ (* 2 a) c) b))
    (+ (- (+ sum (* c b)) (* i m)) (times a (- (* 2 b) (* j m))) (* (+ i (* a j)) m)))",
    obligations: &[("true", "(long-multiplication sum a c b m)")],
};

/// Every lemma. A proof may use only those before it, and its own induction hypothesis.
pub(crate) const ALL: [&Lemma; 15] = [
    &PRODUCT_BOUNDS,
    &PRODUCT_ORDER,
    &QUOTIENT,
    &PRODUCT_OF_SUM,
    &PRODUCT_OF_PRODUCT,
    &SCALED_ORDER,
    &REMAINDER,
    &WRAPPED,
    &POWER_BOUNDS,
    &POWER_ORDER,
    &POWER_SUM,
    &ONES_BOUNDS,
    &ONES_ORDER,
    &PRODUCT_PARITY,
    &LONG_MULTIPLICATION,
];

const DEFINITIONS: &str = "\
(declare-const i Int) (declare-const j Int) (declare-const q Int)
(define-fun times ((a Int) (b Int)) Int (* a b))
(define-fun quotient ((a Int) (b Int)) Int (div a b))
(declare-fun wrapped (Int Int Int) Int)
(define-fun leaves ((a Int) (b Int) (m Int) (q Int)) Bool
  (let ((r (wrapped a b m))) (=> (< 0 m) (and (= (* a b) (+ (* q m) r)) (<= 0 r) (< r m)))))
(declare-fun power (Int) Int)
(define-fun doubles ((k Int)) Bool (=> (<= 0 k) (= (power (+ k 1)) (* 2 (power k)))))
(assert (= (power 0) 1))
";

impl Lemma {
    fn parameters(&self) -> impl Iterator<Item = String> {
        self.parameters.split(' ').map(|name| format!("{name} {}", if name.ends_with('?') { "Bool" } else { "Int" }))
    }

    fn definition(&self) -> String {
        let parameters: Vec<_> = self.parameters().map(|parameter| format!("({parameter})")).collect();
        format!("(define-fun {} ({}) Bool\n  {})", self.name, parameters.join(" "), self.statement)
    }

    pub(crate) fn instantiate(&self, script: &Script, arguments: &[&dyn Display]) {
        script.command(self.definition());
        script.fact(format!(
            "({}{})",
            self.name,
            arguments.iter().map(|argument| format!(" {argument}")).collect::<String>()
        ));
    }

    /// One query for each obligation.
    pub(crate) fn proof(&self) -> Vec<Query> {
        let earlier = ALL.iter().take_while(|lemma| lemma.name != self.name);
        let lemmas: String = earlier.chain([&self]).map(|lemma| lemma.definition() + "\n").collect();
        let constants: String = self.parameters().map(|parameter| format!("(declare-const {parameter})\n")).collect();
        let query = |(assumed, goal): &(&str, &str)| Query {
            logic: "QF_UFNIA",
            premises: format!("{DEFINITIONS}{lemmas}{constants}(assert {assumed})\n"),
            failure: format!("(assert (not {goal}))\n"),
            variables: Vec::new(),
        };
        self.obligations.iter().map(query).collect()
    }
}

/// Declares the functions of the integer word. Their definitions by table hold for real widths, which is enough to
/// compare the words on constants.
pub(crate) fn declare_functions(script: &Script) {
    let table = |entry: &dyn Fn(u32, u128) -> String, last: &str| {
        let entries: String = (0..MAX_WIDTH).map(|exponent| entry(exponent, 1 << exponent)).collect();
        format!("{entries}{last}{}", ")".repeat(MAX_WIDTH as usize))
    };
    script.function("times", &["a", "b"], "Int", || "(* a b)".to_owned());
    script.function("quotient", &["a", "b"], "Int", || "(ite (= b 0) 0 (div a b))".to_owned());
    script.function("wrapped", &["a", "b", "m"], "Int", || "(mod (* a b) m)".to_owned());
    script.function("power", &["k"], "Int", || {
        table(&|k, power| format!("(ite (= k {k}) {power} "), &format!("(* 2 {})", 1u128 << 127))
    });
    script.function("floor-log", &["x"], "Int", || table(&|k, power| format!("(ite (< x (* 2 {power})) {k} "), "0"));
    script.function("ones", &["x"], "Int", || table(&|_, power| format!("(+ (mod (div x {power}) 2) "), "0"));
}
