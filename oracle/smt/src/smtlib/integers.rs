//! Encodes words as integers from 0 to `2^width - 1`, for which chains of comparisons and sums are easy at any width.
//!
//! Whatever integers cannot express, such as most bitwise operators, becomes a fresh variable with some bounds. That
//! can only add solutions.

use thimble_word::mask;

use super::{Theory, logical};
use crate::term::{Binary, Id, Node, Query, Shape, TRUTH};

/// Two to the power of at most 128.
fn power(exponent: u32) -> String {
    1u128.checked_shl(exponent).map_or("340282366920938463463374607431768211456".to_owned(), |it| it.to_string())
}

/// A non-negative number modulo `2^width`. Most numbers already fit, and the `ite` spares the solver a division then.
fn wrapped(number: &str, width: u32) -> String {
    let modulus = power(width);
    format!("(ite (< {number} {modulus}) {number} (mod {number} {modulus}))")
}

pub(super) fn define(text: &mut String, query: &Query, id: Id, theory: Theory) {
    let node = query[id as usize];
    let mut encoder = Encoder { text, query, id, width: node.width, theory };
    let body = logical(node).unwrap_or_else(|| encoder.body(node));
    if !matches!(node.shape, Shape::Variable(_)) {
        super::define(text, id, if node.width == TRUTH { "Bool" } else { "Int" }, &body);
    }
}

/// Writes one node.
struct Encoder<'a> {
    text: &'a mut String,
    query: &'a Query,
    id: Id,
    width: u32,
    theory: Theory,
}

impl Encoder<'_> {
    fn constant(&self, id: Id) -> Option<u128> {
        if let Shape::Constant(pattern) = self.query[id as usize].shape { Some(pattern) } else { None }
    }

    /// The name of a node or, for a constant, its numeral, because a linear logic needs a literal factor.
    fn operand(&self, id: Id) -> String {
        self.constant(id).map_or_else(|| super::name(id), |pattern| pattern.to_string())
    }

    fn declare(&mut self, name: String) -> String {
        *self.text += &format!("(declare-const {name} Int)\n(assert (<= 0 {name} {}))\n", mask(self.width));
        name
    }

    /// A new word of which nothing is known yet.
    fn open(&mut self) -> String {
        self.declare(format!("open{}", self.id))
    }

    fn body(&mut self, Node { shape, width }: Node) -> String {
        let width_of = |id: Id| self.query[id as usize].width;
        match shape {
            Shape::Variable(_) => self.declare(super::name(self.id)),
            Shape::Constant(pattern) => pattern.to_string(),
            Shape::Resize(operand) if width_of(operand) < width => super::name(operand),
            Shape::Resize(operand) => wrapped(&super::name(operand), width),
            Shape::SignExtend(operand) => {
                let (half, padding) = (power(width_of(operand) - 1), mask(width) - mask(width_of(operand)));
                format!("(ite (< t{operand} {half}) t{operand} (+ t{operand} {padding}))")
            }
            Shape::Binary(Binary::UnsignedLess, left, right) => format!("(< t{left} t{right})"),
            Shape::Binary(Binary::SignedLess, left, right) => {
                let half = power(width_of(left) - 1);
                format!("(ite (= (< t{left} {half}) (< t{right} {half})) (< t{left} t{right}) (< t{right} t{left}))")
            }
            Shape::Binary(binary, left, right) => self.arithmetic(binary, left, right),
            Shape::Not(_) | Shape::Select(..) => unreachable!("these are logical"),
        }
    }

    fn arithmetic(&mut self, binary: Binary, left: Id, right: Id) -> String {
        let (a, b, width, modulus) = (self.operand(left), self.operand(right), self.width, power(self.width));
        let constant = self.constant(right);
        let is_exact = constant.is_some_and(|it| it != 0) || self.theory == Theory::Nonlinear;
        let count = constant.filter(|&count| count < width.into()).map(|count| power(count as u32));
        match (binary, count) {
            (Binary::Add, _) => format!("(ite (< (+ {a} {b}) {modulus}) (+ {a} {b}) (- (+ {a} {b}) {modulus}))"),
            (Binary::Sub, _) => format!("(ite (< {a} {b}) (+ (- {a} {b}) {modulus}) (- {a} {b}))"),
            (Binary::Mul, _) if is_exact => wrapped(&format!("(* {a} {b})"), width),
            (Binary::UDiv, _) if is_exact => format!("(ite (= {b} 0) {} (div {a} {b}))", mask(width)),
            (Binary::URem, _) if is_exact => format!("(ite (= {b} 0) {a} (mod {a} {b}))"),
            (Binary::Shl, Some(factor)) => wrapped(&format!("(* {a} {factor})"), width),
            (Binary::LShr, Some(factor)) => format!("(div {a} {factor})"),
            (Binary::Shl | Binary::LShr, None) => self.shift(binary, left, &b),
            (Binary::And, _) => self.common_bits(left, right),
            (Binary::Or, _) => format!("(- (+ {a} {b}) {})", self.common_bits(left, right)),
            (Binary::Xor, _) => format!("(- (+ {a} {b}) (* 2 {}))", self.common_bits(left, right)),
            _ => self.open(),
        }
    }

    /// A shift by an unknown amount. If the shifted value is a constant, the result is an exact table.
    fn shift(&mut self, binary: Binary, value: Id, count: &str) -> String {
        let Some(pattern) = self.constant(value) else {
            let open = self.open();
            if binary == Binary::LShr {
                *self.text += &format!("(assert (<= {open} t{value}))\n");
            }
            return open;
        };
        (0..self.width).rev().fold("0".to_owned(), |rest, by| {
            let shifted = if binary == Binary::Shl { pattern << by & mask(self.width) } else { pattern >> by };
            format!("(ite (= {count} {by}) {shifted} {rest})")
        })
    }

    /// The bitwise `and`, which is exact for a mask that is one run of ones.
    fn common_bits(&mut self, left: Id, right: Id) -> String {
        let (a, b) = (self.operand(left), self.operand(right));
        if let Some(run) = self.constant(right).filter(|&it| it != 0) {
            let (low, high) = (run.trailing_zeros(), run.ilog2() + 1);
            if run.count_ones() == high - low {
                let below = |bits: u32| if bits == self.width { a.clone() } else { wrapped(&a, bits) };
                return if low == 0 { below(high) } else { format!("(- {} {})", below(high), below(low)) };
            }
        }
        let (open, half, most) = (self.open(), power(self.width - 1), mask(self.width));
        let bounds = format!("(<= {open} {a}) (<= {open} {b}) (<= (- (+ {a} {b}) {open}) {most})");
        let both = format!("(=> (and (<= {half} {a}) (<= {half} {b})) (<= {half} {open}))");
        let neither = format!("(=> (and (< {a} {half}) (< {b} {half})) (< (- (+ {a} {b}) {open}) {half}))");
        *self.text += &format!("(assert (and {bounds} {both} {neither}))\n");
        open
    }
}
