//! A formula as SMT-LIB text, over bit-vectors or over integers. Z3 reads the very text that is exported.

mod integers;

use std::fmt::Write;

use crate::term::{Binary, Id, Node, Query, Shape, TRUTH};

/// What a formula's words become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Theory {
    Vectors,
    /// Integers without products of unknowns. Whatever they cannot express is left unconstrained.
    Linear,
    /// Integers with products and quotients.
    Nonlinear,
}

impl Theory {
    pub fn logic(self) -> &'static str {
        match self {
            Self::Vectors => "QF_BV",
            Self::Linear => "QF_LIA",
            Self::Nonlinear => "QF_NIA",
        }
    }
}

/// What the text calls a node.
pub(crate) fn name(id: Id) -> String {
    format!("t{id}")
}

/// Declarations, definitions, and last the assertion of the formula, whose variables are all bit-vectors.
pub(crate) fn commands(query: &Query, theory: Theory) -> String {
    let mut text = String::new();
    for id in 0..query.len() as Id {
        match theory {
            Theory::Vectors => define_vector(&mut text, query, id),
            Theory::Linear | Theory::Nonlinear => integers::define(&mut text, query, id, theory),
        }
    }
    text + &format!("(assert {})\n", name(query.len() as Id - 1))
}

fn define(text: &mut String, id: Id, sort: &str, body: &str) {
    writeln!(text, "(define-fun t{id} () {sort} {body})").expect("a string takes any text");
}

/// The nodes that are spelled alike in every theory.
fn logical(Node { shape, width }: Node) -> Option<String> {
    match shape {
        Shape::Constant(value) if width == TRUTH => Some((value == 1).to_string()),
        Shape::Not(operand) => Some(format!("(not t{operand})")),
        Shape::Binary(Binary::And, left, right) if width == TRUTH => Some(format!("(and t{left} t{right})")),
        Shape::Binary(Binary::Equal, left, right) => Some(format!("(= t{left} t{right})")),
        Shape::Select(condition, then, otherwise) => Some(format!("(ite t{condition} t{then} t{otherwise})")),
        _ => None,
    }
}

fn define_vector(text: &mut String, query: &Query, id: Id) {
    let node @ Node { shape, width } = query[id as usize];
    let sort = if width == TRUTH { "Bool".to_owned() } else { format!("(_ BitVec {width})") };
    let padding = |operand: Id| width.checked_sub(query[operand as usize].width);
    let body = match (logical(node), shape) {
        (Some(body), _) => body,
        (_, Shape::Variable(_)) => return text.push_str(&format!("(declare-const t{id} {sort})\n")),
        (_, Shape::Constant(pattern)) => format!("(_ bv{pattern} {width})"),
        (_, Shape::Resize(operand)) => match padding(operand) {
            Some(padding) => format!("((_ zero_extend {padding}) t{operand})"),
            None => format!("((_ extract {} 0) t{operand})", width - 1),
        },
        (_, Shape::SignExtend(operand)) => format!("((_ sign_extend {}) t{operand})", padding(operand).unwrap_or(0)),
        (_, Shape::Binary(binary, left, right)) => format!("({} t{left} t{right})", function(binary)),
        (None, Shape::Not(_) | Shape::Select(..)) => unreachable!("these are logical"),
    };
    define(text, id, &sort, &body);
}

fn function(binary: Binary) -> &'static str {
    match binary {
        Binary::Equal => "=",
        Binary::UnsignedLess => "bvult",
        Binary::SignedLess => "bvslt",
        Binary::Add => "bvadd",
        Binary::Sub => "bvsub",
        Binary::Mul => "bvmul",
        Binary::UDiv => "bvudiv",
        Binary::URem => "bvurem",
        Binary::Shl => "bvshl",
        Binary::LShr => "bvlshr",
        Binary::AShr => "bvashr",
        Binary::And => "bvand",
        Binary::Or => "bvor",
        Binary::Xor => "bvxor",
    }
}
