//! The list of theorems: one for each kernel that ships, with each combination of flags.

use thimble_range::kernel::{known, order};
use thimble_word::{MAX_WIDTH, Opcode, Operator, Relation};

use crate::agreement::{Primitive, all_pairs, whole_words};
use crate::claims::algebra::AlgebraClaim;
use crate::claims::lattice::LatticeClaim;
use crate::claims::linear::LinearClaim;
use crate::claims::multiplication::MultiplicationClaim;
use crate::claims::relations::RelationClaim;
use crate::claims::transfer::{BackwardIsSound, ForwardIsSound, SelectGivesAnArm, Shipped};
use crate::symbolic::{lemmas, vector};
use crate::theorem::Theorem;
use crate::widths::{Coverage, Domain};
use crate::{floats, rules};

/// The groups that are about no single operator.
pub const FOUNDATIONS: [&str; 6] = ["lattice", "relations", "linear", "floats", "lemmas", "words"];

/// Up to this width, the words are compared on every value.
const AGREEMENT_WIDTH: u32 = 3;

/// Up to this width, the loop that multiplies known bits is proved directly as well as by induction.
const WHOLE_LOOP_WIDTH: u32 = 5;

/// A name that is neither an operator nor one of the [`FOUNDATIONS`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown operator `{0}`; the known ones are: {known}", known = groups().join(" "))]
pub struct UnknownOperator(pub String);

/// The names that theorems are grouped under: LLVM's for the operators, then the [`FOUNDATIONS`].
pub fn groups() -> Vec<&'static str> {
    let mut names: Vec<_> = Opcode::all().map(Opcode::name).chain(FOUNDATIONS).collect();
    names.dedup();
    names
}

/// The groups that are named, or all if none is.
fn selected(names: &[impl AsRef<str>]) -> Result<Vec<&'static str>, UnknownOperator> {
    let find = |name: &str| groups().into_iter().find(|&group| group == name).ok_or(UnknownOperator(name.to_owned()));
    if names.is_empty() { Ok(groups()) } else { names.iter().map(|name| find(name.as_ref())).collect() }
}

/// The operators that are named, or all if none is, with each predicate and each combination of flags.
pub fn operators(names: &[impl AsRef<str>]) -> Result<Vec<Operator>, UnknownOperator> {
    let names = selected(names)?;
    Ok(Operator::all().filter(|operator| names.contains(&operator.opcode.name())).collect())
}

/// The theorems of the groups that are named, or of all if none is.
pub fn theorems(names: &[impl AsRef<str>]) -> Result<Vec<Theorem>, UnknownOperator> {
    let names = selected(names)?;
    let mut theorems: Vec<_> = Operator::all().flat_map(of_operator).chain(of_orders()).chain(foundations()).collect();
    theorems.extend(floats::theorems().chain(rules::theorems()));
    theorems.retain(|theorem| names.contains(&theorem.group));
    let groups = groups();
    theorems.sort_by_key(|theorem| groups.iter().position(|&group| group == theorem.group));
    Ok(theorems)
}

fn of_operator(operator: Operator) -> Vec<Theorem> {
    let (opcode, group) = (operator.opcode, operator.opcode.name());
    let relation = |what: &str, claim: RelationClaim| Theorem::of_claim(group, format!("{operator}: {what}"), claim);
    let mut theorems = match opcode {
        Opcode::Select => vec![Theorem::of_claim(group, format!("{operator}: forward and backward"), SelectGivesAnArm)],
        _ if order::is_comparison(opcode) => vec![relation("forward and backward", RelationClaim::Verdicts(operator))],
        _ => transfer(operator),
    };
    for index in (0..opcode.arity()).filter(|&index| order::relates_to_operand(opcode, index)) {
        theorems.push(relation(&format!("relation to operand {index}"), RelationClaim::ToOperand(operator, index)));
    }
    if opcode.arity() == 2 {
        theorems.push(relation("forward, related operands", RelationClaim::Consequence(operator)));
    }
    theorems.push(relation("relation of results", RelationClaim::BetweenResults(operator)));
    theorems
}

/// Flags only add poison, so a known-bits rule that ignores a flag is proved only without that flag.
fn transfer(operator: Operator) -> Vec<Theorem> {
    let (opcode, group) = (operator.opcode, operator.opcode.name());
    let mut theorems = Vec::new();
    for (bits, kind) in [(false, "intervals"), (true, "bits")] {
        let kernel = Shipped { operator, index: 0, bits };
        if !bits || operator.flags.is_empty() {
            let domain =
                if bits && opcode == Opcode::Mul { Domain::UpTo(WHOLE_LOOP_WIDTH) } else { Domain::of(opcode) };
            theorems.push(Theorem::of_claim(
                group,
                format!("{operator}: forward, {kind}"),
                ForwardIsSound { operator, domain, kernel },
            ));
        }
        for index in (0..opcode.arity()).filter(|_| !bits || known::FLAGS.contains(operator.flags)) {
            let claim = BackwardIsSound { operator, index, kernel: Shipped { index, ..kernel } };
            theorems.push(Theorem::of_claim(group, format!("{operator}: backward {index}, {kind}"), claim));
        }
    }
    if operator == Opcode::Mul.into() {
        use MultiplicationClaim::*;
        for (claim, part) in [(Step, "one row"), (Settled, "early exit"), (StaysSettled, "rows after the exit")] {
            theorems.push(Theorem::of_claim(group, format!("{operator}: forward, bits, {part}"), claim));
        }
    }
    theorems
}

/// The kernels that all comparisons share.
fn of_orders() -> impl Iterator<Item = Theorem> {
    let relations = (1..=Relation::all().bits()).map(Relation::from_bits_truncate);
    let partners =
        relations.map(|relation| (format!("icmp: partners under {relation}"), RelationClaim::Partners(relation)));
    let outcomes = ("icmp: outcomes of two intervals".to_owned(), RelationClaim::Outcomes);
    [outcomes].into_iter().chain(partners).map(|(name, claim)| Theorem::of_claim("icmp", name, claim))
}

fn foundations() -> impl Iterator<Item = Theorem> {
    let lattice = LatticeClaim::ALL.map(|(claim, name)| Theorem::of_claim("lattice", name.to_owned(), claim));
    let algebra = AlgebraClaim::ALL.map(|(claim, name)| Theorem::of_claim("relations", name.to_owned(), claim));
    let linear = LinearClaim::ALL.map(|(claim, name)| Theorem::of_claim("relations", name.to_owned(), claim));
    let lemmas = lemmas::ALL
        .map(|lemma| Theorem::of_queries("lemmas", lemma.name.to_owned(), Coverage::AllWidths, || lemma.proof()));
    let words = Primitive::ALL.map(|primitive| {
        let widths = 1..=AGREEMENT_WIDTH;
        let name = format!("the words agree: {primitive:?}").to_lowercase();
        Theorem::of_queries("words", name, Coverage::Listed(widths.clone().collect()), move || {
            widths.clone().flat_map(|width| primitive.queries(width, &all_pairs(width))).collect()
        })
    });
    let (name, widths) = ("the words agree: integers of one width".to_owned(), 1..=AGREEMENT_WIDTH);
    let whole = Theorem::of_queries("words", name, Coverage::Listed(widths.clone().collect()), move || {
        widths.clone().map(|width| whole_words(width, &all_pairs(width))).collect()
    });
    let every_width = Coverage::Listed((1..=MAX_WIDTH).collect());
    let division = Theorem::of_queries("lemmas", "division-by-powers".to_owned(), every_width, || {
        vec![vector::division_by_powers()]
    });
    lattice.into_iter().chain(algebra).chain(linear).chain(lemmas).chain([division]).chain(words).chain([whole])
}
