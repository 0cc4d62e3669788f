//! The soundness of the kernels about comparisons and relations.

use thimble_range::kernel::related::{self, Consequence};
use thimble_range::kernel::{KernelWord, order};
use thimble_word::{Bit, Operator, Relation};

use super::{Case, Claim, Note, OPERAND_NAMES, Size, covers, implies, operand_size, result_size};
use crate::widths::Domain;

#[derive(Clone, Copy)]
pub(crate) enum RelationClaim {
    /// The outcome of any two members is among the `outcomes` of their intervals.
    Outcomes,
    /// A value that stands in the relation to a member is among the interval's `partners`.
    Partners(Relation),
    /// A comparison gives what its table of `verdicts` says.
    Verdicts(Operator),
    /// A result stands to an operand as `to_operand` says.
    ToOperand(Operator, usize),
    /// A result has the `consequence` of its operands' outcome.
    Consequence(Operator),
    /// Two results stand to each other as `between_results` says.
    BetweenResults(Operator),
}

impl Claim for RelationClaim {
    fn domain(&self) -> Domain {
        match *self {
            Self::Outcomes | Self::Partners(_) => Domain::Any,
            Self::Verdicts(operator)
            | Self::ToOperand(operator, _)
            | Self::Consequence(operator)
            | Self::BetweenResults(operator) => Domain::of(operator.opcode),
        }
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        match *self {
            Self::Outcomes => {
                let [(a, left), (b, right)] = ["a", "b"].map(|name| case.member(name, Size::Main, true));
                answer_holds(case, order::outcomes(left.interval, right.interval), a, b)
            }
            Self::Partners(relation) => partners(case, relation),
            Self::Verdicts(operator) => verdicts(case, operator),
            Self::ToOperand(operator, index) => {
                let (values, pieces) = case.operands(operator.opcode, true);
                let result = noted_result(case, operator, &values);
                answer_holds(case, order::to_operand(operator, index, &pieces), result, values[index])
            }
            Self::Consequence(operator) => consequence(case, operator),
            Self::BetweenResults(operator) => between_results(case, operator),
        }
    }
}

fn partners<W: KernelWord>(case: &mut dyn Case<W>, relation: Relation) -> W::Bit {
    let (a, (b, piece)) = (case.noted_value("a", Size::Main), case.member("b", Size::Main, true));
    let mut intervals = Vec::new();
    order::partners(relation, piece.interval, &mut |interval| intervals.push(interval));
    case.note("the kernel answers", Note::Set(&intervals, None));
    implies(relation.holds(&a, &b), covers(intervals, a))
}

fn verdicts<W: KernelWord>(case: &mut dyn Case<W>, operator: Operator) -> W::Bit {
    let [a, b] = ["a", "b"].map(|name| case.noted_value(name, Size::Main));
    let result = noted_result(case, operator, &[a, b]);
    let rows = [result.zero(), result.one(), result.all_ones()].into_iter().zip(order::verdicts(operator));
    rows.fold(a.truth(false), |found, (value, outcomes)| found.or(&result.equals(&value).and(&outcomes.holds(&a, &b))))
}

fn consequence<W: KernelWord>(case: &mut dyn Case<W>, operator: Operator) -> W::Bit {
    let values = ["a", "b"].map(|name| case.noted_value(name, Size::Main));
    let result = noted_result(case, operator, &values);
    let like = case.value("like", result_size(operator.opcode));
    for_each_outcome(values[0], values[1], |outcome| match related::consequence(operator, outcome, like) {
        Some(Consequence::Within(interval)) => interval.contains(result),
        Some(Consequence::Operand(index)) => result.equals(&values[index]),
        None => result.truth(true),
    })
}

fn between_results<W: KernelWord>(case: &mut dyn Case<W>, operator: Operator) -> W::Bit {
    let opcode = operator.opcode;
    let values: Vec<W> =
        (0..opcode.arity()).map(|index| case.noted_value(OPERAND_NAMES[index], operand_size(opcode, index))).collect();
    let another = case.noted_value("another", operand_size(opcode, 0));
    let others: Vec<W> = [another].into_iter().chain(values[1..].iter().copied()).collect();
    let (first, second) = (noted_result(case, operator, &values), noted_result(case, operator, &others));
    for_each_outcome(values[0], another, |outcome| match related::between_results(operator, outcome) {
        // `evaluate` is a function, so equal operands give equal results.
        relation if outcome == Relation::EQUAL && relation.contains(outcome) => first.truth(true),
        relation => holds(relation, first, second),
    })
}

fn for_each_outcome<W: KernelWord>(a: W, b: W, claim: impl Fn(Relation) -> W::Bit) -> W::Bit {
    Relation::all().iter().fold(a.truth(true), |all, outcome| all.and(&implies(outcome.holds(&a, &b), claim(outcome))))
}

fn answer_holds<W: KernelWord>(case: &mut dyn Case<W>, relation: Relation, left: W, right: W) -> W::Bit {
    case.note("the kernel answers", Note::Relation(relation));
    holds(relation, left, right)
}

fn holds<W: KernelWord>(relation: Relation, left: W, right: W) -> W::Bit {
    if relation.is_all() { left.truth(true) } else { relation.holds(&left, &right) }
}

fn noted_result<W: KernelWord>(case: &mut dyn Case<W>, operator: Operator, values: &[W]) -> W {
    let result = case.result(operator, values);
    case.note("the result", Note::Value(result));
    result
}
