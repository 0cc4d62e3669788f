//! Lifts the kernels to whole ranges. The result is the union of the interval rule over all combinations of pieces,
//! intersected with the known-bits rule.
//!
//! Operands with few members are instead evaluated member by member, which is exact.

use smallvec::SmallVec;
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate};

use crate::canonical::Builder;
use crate::kernel::{self, Bits, Interval, Piece, Sink, known, order};
use crate::pieces::{Cut, combine, whole};
use crate::{Range, relations};

/// The most combinations of members that are evaluated one by one.
const MAX_EVALUATIONS: usize = 16;

/// The results of `operator` that are not poison, for operands in their ranges.
///
/// An empty arm of a `select` is poison, so the result is the other arm. A `freeze` may give anything.
pub fn forward(operator: Operator, operands: &[&Range], result_width: u32) -> Range {
    if gives_anything(operator, operands) {
        return Range::full(result_width);
    }
    if !is_worth_evaluating(operator.opcode, operands) {
        return forward_by_kernels(operator, operands, result_width);
    }
    let mut results = Builder::new(result_width);
    evaluate_all(operator, operands, result_width, |_, result| results.emit(Interval::point(result)));
    results.finish()
}

/// The members of `operands[index]` for which the operation can give a member of `result`, without poison or undefined
/// behaviour.
///
/// The operand of a `freeze`, and an arm that a `select` need not take, may be poison, and are left as they are.
pub fn backward(operator: Operator, index: usize, result: &Range, operands: &[&Range]) -> Range {
    if result.is_full() && is_total(operator) {
        return operands[index].clone();
    }
    if !is_worth_evaluating(operator.opcode, operands) {
        return backward_by_kernels(operator, index, result, operands);
    }
    let mut kept = Builder::new(operands[index].width());
    evaluate_all(operator, operands, result.width(), |values, value| {
        if result.contains(value.pattern()) {
            kept.emit(Interval::point(values[index].value));
        }
    });
    kept.finish_with(operands[index].bits(), Some(operands[index]))
}

/// [`forward`] without its shortcuts, for measuring the kernels.
pub fn forward_by_kernels(operator: Operator, operands: &[&Range], result_width: u32) -> Range {
    assert_eq!(operands.len(), operator.opcode.arity(), "the operands of {operator}");
    match operator.opcode {
        Opcode::Freeze => return Range::full(result_width),
        Opcode::Select => return Range::union_all(result_width, arms(operands[0]).map(|(_, arm)| operands[arm])),
        _ if operands.iter().any(|operand| operand.is_empty()) => return Range::empty(result_width),
        opcode if order::is_comparison(opcode) => {
            return relations::verdict(operator, relations::relation_of_ranges(operands[0], operands[1]), result_width);
        }
        _ => {}
    }
    let (like, by_sign) = (MachineWord::new(result_width, 0), kernel::splits_by_sign(operator));
    let mut results = Builder::new(result_width);
    let mut cuts: SmallVec<[_; 3]> = SmallVec::new();
    cuts.extend(operands.iter().map(|operand| Cut::fine(operand, by_sign)));
    combine(&mut cuts, |pieces| kernel::forward(operator, pieces, like, &mut results));
    let bits = known::forward(operator.opcode, &wholes(operands)[..operands.len()], like);
    results.finish_with(bits.unwrap_or(Bits::unknown(like)), None)
}

/// [`backward`] without its shortcuts, for measuring the kernels.
pub fn backward_by_kernels(operator: Operator, index: usize, result: &Range, operands: &[&Range]) -> Range {
    assert_eq!(operands.len(), operator.opcode.arity(), "the operands of {operator}");
    let own = operands[index];
    match operator.opcode {
        Opcode::Freeze => return own.clone(),
        Opcode::Select => return select_backward(index, result, operands),
        _ if result.is_empty() || operands.iter().any(|operand| operand.is_empty()) => {
            return Range::empty(own.width());
        }
        opcode if order::is_comparison(opcode) => {
            let relation = relations::outcomes_giving(operator, result);
            let relation = if index == 0 { relation } else { relation.swapped() };
            return relations::narrow_by_relation(own, relation, operands[1 - index]);
        }
        _ => {}
    }
    let by_sign = kernel::splits_by_sign(operator);
    let mut kept = Builder::new(own.width());
    let mut cuts: SmallVec<[_; 4]> = SmallVec::new();
    cuts.push(Cut::fine(result, by_sign));
    for (position, operand) in operands.iter().enumerate() {
        cuts.push(if position == index { Cut::coarse(operand, by_sign) } else { Cut::fine(operand, by_sign) });
    }
    combine(&mut cuts, |pieces| {
        kernel::backward(operator, index, &pieces[0], &pieces[1..], &mut kept.within(pieces[1 + index].interval));
    });
    let operator = Operator { flags: operator.flags & known::FLAGS, ..operator };
    let bits = known::backward(operator, index, &whole(result), &wholes(operands)[..operands.len()]);
    kept.finish_within(bits.unwrap_or(own.bits()), own)
}

fn wholes(operands: &[&Range]) -> [Piece<MachineWord>; 3] {
    let mut pieces = [whole(operands[0]); 3];
    for (piece, operand) in pieces.iter_mut().zip(operands).skip(1) {
        *piece = whole(operand);
    }
    pieces
}

/// Each value that the condition of a `select` can have, with the operand that it selects.
pub(crate) fn arms(condition: &Range) -> impl Iterator<Item = (bool, usize)> {
    let values = [false, true].into_iter().filter(|&value| condition.contains(value.into()));
    values.map(|value| (value, kernel::selected_operand(value)))
}

fn select_backward(index: usize, result: &Range, operands: &[&Range]) -> Range {
    if index == 0 {
        let fitting = arms(operands[0]).filter(|&(_, arm)| operands[arm].intersects(result));
        Range::from_intervals(1, fitting.map(|(value, _)| (value.into(), value.into())))
    } else if arms(operands[0]).all(|(_, arm)| arm == index) {
        operands[index].intersect(result)
    } else {
        operands[index].clone()
    }
}

/// A fast path: recognizes the most common operations whose result is the full range.
#[inline]
fn gives_anything(operator: Operator, operands: &[&Range]) -> bool {
    use Opcode::*;
    match (operator.opcode, operands) {
        (Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor, [a, b]) if a.is_full() && b.is_full() => true,
        (Add | Sub | Xor, [a, b]) if operator.flags.is_empty() => {
            (a.is_full() && !b.is_empty()) || (b.is_full() && !a.is_empty())
        }
        (Trunc, [a]) => operator.flags.is_empty() && a.is_full(),
        _ => false,
    }
}

/// Whether the operator has a result, without poison or undefined behaviour, for all operand values.
#[inline]
fn is_total(operator: Operator) -> bool {
    use Opcode::*;
    operator.flags.is_empty()
        && !operator.opcode.is_division()
        && !matches!(operator.opcode, Shl | LShr | AShr | Select)
}

#[inline]
fn is_worth_evaluating(opcode: Opcode, operands: &[&Range]) -> bool {
    let share = |budget: usize, operand: &&Range| budget.checked_div(operand.count_up_to(budget)?);
    match opcode {
        Opcode::Select | Opcode::Freeze => false,
        _ if order::is_comparison(opcode) => false,
        _ => operands.iter().try_fold(MAX_EVALUATIONS, share).is_some(),
    }
}

/// Calls `visit` with each combination of members that has a defined result that is not poison, and that result.
fn evaluate_all(
    operator: Operator,
    operands: &[&Range],
    result_width: u32,
    mut visit: impl FnMut(&[Operand<MachineWord>], MachineWord),
) {
    let mut values = [Operand::defined(MachineWord::new(1, 0)); 3];
    assign(operands, &mut values[..operands.len()], &mut |values| {
        let outcome = evaluate(operator, values, result_width);
        if !outcome.poison && !outcome.undefined {
            visit(values, outcome.value);
        }
    });
}

/// Tries each member of the last of `operands` in its place in `values`, with all members of those before it.
fn assign(operands: &[&Range], values: &mut [Operand<MachineWord>], visit: &mut impl FnMut(&[Operand<MachineWord>])) {
    let Some((last, before)) = operands.split_last() else { return visit(values) };
    for member in last.members() {
        values[before.len()].value = MachineWord::new(last.width(), member);
        assign(before, values, visit);
    }
}
