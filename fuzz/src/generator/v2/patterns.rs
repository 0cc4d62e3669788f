//! Reads the lists of expressions that optimizers look for. `idioms.txt` explains their notation.

use std::iter::Peekable;
use std::sync::LazyLock;

use thimble_semantics::{FloatIntrinsic, FloatOp, FloatPredicate};
use thimble_word::{Opcode, Overflow, Predicate};

use super::Features;
use super::operations::Operation;

/// What peepholes match.
pub(super) static IDIOMS: LazyLock<Vec<Term>> = LazyLock::new(|| read(include_str!("idioms.txt")));

/// How a loop updates a value in each iteration.
pub(super) static RECURRENCES: LazyLock<Vec<Term>> = LazyLock::new(|| read(include_str!("recurrences.txt")));

/// Names that stand for a choice of operations.
const GROUPS: [(&str, &str); 17] = [
    ("cmp", "eq|ne|signed|unsigned"),
    ("equality", "eq|ne"),
    ("signed", "slt|sle|sgt|sge"),
    ("unsigned", "ult|ule|ugt|uge"),
    ("logic", "and|or|xor"),
    ("both", "and|and|l.and"),
    ("either", "or|or|l.or"),
    ("shr", "lshr|ashr"),
    ("shift", "shl|lshr|ashr"),
    ("div", "udiv|sdiv"),
    ("rem", "urem|srem"),
    ("ext", "zext|sext"),
    ("minmax", "smin|smax|umin|umax"),
    ("sat", "uadd.sat|sadd.sat|usub.sat|ssub.sat"),
    ("fcmp", "f.oeq|f.one|f.olt|f.ole|f.ogt|f.oge|f.ueq|f.une|f.ult|f.ule|f.ugt|f.uge|f.ord|f.uno"),
    ("fminmax", "minnum|maxnum|minimum|maximum|minimumnum|maximumnum"),
    ("rounding", "floor|ceil|f.trunc|rint|nearbyint|round|roundeven"),
];

/// A name, or a choice of operations with their operands.
#[derive(PartialEq)]
pub(super) struct Term {
    pub head: &'static str,
    /// Empty if the term is a name.
    pub operations: Vec<Operation>,
    pub operands: Vec<Term>,
    /// The features that a case needs for this term, whichever of its operations are chosen.
    pub needs: Features,
}

impl Term {
    pub fn has_name(&self, name: &str) -> bool {
        self.head == name || self.operands.iter().any(|operand| operand.has_name(name))
    }
}

fn read(text: &'static str) -> Vec<Term> {
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    let words = lines.flat_map(str::split_whitespace).flat_map(|word| {
        let name = word.trim_end_matches(')');
        [name].into_iter().chain(word[name.len()..].matches(')'))
    });
    let mut words = words.peekable();
    std::iter::from_fn(|| words.peek().is_some().then(|| term(&mut words))).collect()
}

fn term(words: &mut Peekable<impl Iterator<Item = &'static str>>) -> Term {
    let word = words.next().expect("each parenthesis is closed");
    let Some(head) = word.strip_prefix('(') else {
        let needs = if matches!(word, "f" | "g" | "h") { Features::FLOATS } else { Features::empty() };
        return Term { head: word, operations: Vec::new(), operands: Vec::new(), needs };
    };
    let operands: Vec<_> = std::iter::from_fn(|| words.next_if_eq(&")").is_none().then(|| term(words))).collect();
    let operations = operations(head);
    assert!(operations.iter().all(|it| it.arity() == operands.len()), "`{head}` has {} operands", operands.len());
    let own = operations.iter().fold(Features::all(), |needs, operation| needs & operation.needs());
    let needs = operands.iter().fold(own, |needs, operand| needs | operand.needs);
    Term { head, operations, operands, needs }
}

/// The operations of some names, with bars between them.
pub(super) fn operations(names: &'static str) -> Vec<Operation> {
    let of_name = |name| match GROUPS.iter().find(|(group, _)| *group == name) {
        Some((_, members)) => operations(members),
        None => vec![operation(name).unwrap_or_else(|| panic!("there is no operation `{name}`"))],
    };
    names.split('|').flat_map(of_name).collect()
}

fn operation(name: &'static str) -> Option<Operation> {
    let float_call = |name: &str| FloatIntrinsic::named(name.as_bytes()).map(Operation::FloatCall);
    if let Some(name) = name.strip_prefix("f.") {
        return FloatPredicate::named(name.as_bytes()).map(Operation::FloatTest).or_else(|| float_call(name));
    }
    if let Some(name) = name.strip_suffix(".wrapped") {
        return Overflow::ALL
            .into_iter()
            .find(|&it| Opcode::Overflows(it).name().starts_with(name))
            .map(Operation::Wrapped);
    }
    match name {
        "not" => Some(Operation::Not),
        "neg" => Some(Operation::Negate),
        "l.and" => Some(Operation::Logical(Opcode::And)),
        "l.or" => Some(Operation::Logical(Opcode::Or)),
        "bitcast" => Some(Operation::Bitcast),
        "ushl.sat" | "sshl.sat" => Some(Operation::SaturatingShift(name)),
        _ => (Predicate::ALL.into_iter().find(|it| it.name() == name).map(Opcode::ICmp))
            .or_else(|| Opcode::all().find(|it| it.name() == name))
            .map(Operation::Int)
            .or_else(|| FloatOp::named(name.as_bytes()).map(Operation::Float))
            .or_else(|| float_call(name)),
    }
}
