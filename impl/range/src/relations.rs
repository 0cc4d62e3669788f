//! Lifts the kernels for relations to whole ranges. A relation constrains only values that are not poison.

use smallvec::SmallVec;
use thimble_word::{MachineWord, Opcode, Operator, Relation, mask};

use crate::Range;
use crate::canonical::Builder;
use crate::driver::{arms, forward};
use crate::kernel::related::{self, Consequence};
use crate::kernel::{self, Bits, Interval, order};
use crate::pieces::{Cut, combine};
use crate::range::{ends, interval};

/// The outcomes that a member of `a` and a member of `b` can have. The answer is exact.
pub fn relation_of_ranges(a: &Range, b: &Range) -> Relation {
    if a.is_full() && b.is_full() && a.width() > 1 {
        return Relation::all();
    }
    let (left, right) = (a.hulls_by_sign(), b.hulls_by_sign());
    let mut relation = Relation::empty();
    for &left in left.iter().flatten() {
        for &right in right.iter().flatten() {
            relation |= order::outcomes(left, right);
        }
    }
    if relation.contains(Relation::EQUAL) && !a.intersects(b) { relation - Relation::EQUAL } else { relation }
}

/// The members of `a` that satisfy `relation` with some member of `b`.
pub fn narrow_by_relation(a: &Range, relation: Relation, b: &Range) -> Range {
    assert_eq!(a.width(), b.width());
    if relation == Relation::EQUAL {
        return a.intersect(b);
    }
    // If the relation allows less or greater as well as equal, the values in the gaps of `b` satisfy it anyway.
    let by_hulls = !relation.contains(Relation::EQUAL) || relation.intersects(Relation::LESS | Relation::GREATER);
    let mut partners = Builder::new(a.width());
    let mut add = |part| order::partners(relation, part, &mut partners);
    if by_hulls {
        b.hulls_by_sign().into_iter().flatten().for_each(&mut add);
    } else {
        let intervals = b.finest_intervals(Range::MAX_INTERVALS).into_iter();
        intervals.flat_map(|ends| interval(b.width(), ends).split_by_sign()).flatten().for_each(&mut add);
    }
    partners.finish_within(Bits::unknown(MachineWord::new(a.width(), 0)), a)
}

/// The relation of a non-poison result of `operator` to operand `index`, which must have the result's width.
pub fn relation_to_operand(operator: Operator, index: usize, operands: &[&Range]) -> Relation {
    if operator.opcode == Opcode::Select && arms(operands[0]).all(|(_, arm)| arm == index) {
        return Relation::EQUAL;
    }
    if !order::relates_to_operand(operator.opcode, index) || operands.iter().any(|operand| operand.is_empty()) {
        return Relation::all();
    }
    let like = MachineWord::new(operands[index].width(), 0);
    let mut cuts: SmallVec<[_; 2]> = operands.iter().map(|operand| Cut::coarse(operand, true)).collect();
    let mut relation = Relation::empty();
    combine(&mut cuts, |pieces| {
        let allowed = order::to_operand(operator, index, pieces);
        kernel::forward(operator, pieces, like, &mut |results: Interval<MachineWord>| {
            for results in results.split_by_sign().into_iter().flatten() {
                relation |= allowed & order::outcomes(results, pieces[index].interval);
            }
        });
    });
    relation
}

/// Like [`forward`], given the `relation` of the first operand to the second.
pub fn forward_related(operator: Operator, operands: &[&Range], relation: Relation, result_width: u32) -> Range {
    let &[a, b] = operands else { return forward(operator, operands, result_width) };
    let possible = relation_of_ranges(a, b);
    if order::is_comparison(operator.opcode) {
        return verdict(operator, relation & possible, result_width);
    }
    let unrelated = forward(operator, operands, result_width);
    if relation.contains(possible) {
        return unrelated;
    }
    let like = MachineWord::new(result_width, 0);
    let given = |relation: Relation, consequence| {
        let narrowed = [narrow_by_relation(a, relation, b), narrow_by_relation(b, relation.swapped(), a)];
        let results = || forward(operator, &[&narrowed[0], &narrowed[1]], result_width);
        match consequence {
            Some(Consequence::Operand(index)) => narrowed[index].clone(),
            Some(Consequence::Within(limit)) => {
                results().intersect(&Range::from_intervals(result_width, [ends(limit)]))
            }
            None => results(),
        }
    };
    let consequence = |outcome| related::consequence(operator, outcome, like);
    let outcomes = relation & possible;
    if outcomes.iter().all(|outcome| consequence(outcome).is_none()) {
        return unrelated.intersect(&given(outcomes, None));
    }
    let cases: SmallVec<[Range; 5]> = outcomes.iter().map(|outcome| given(outcome, consequence(outcome))).collect();
    unrelated.intersect(&Range::union_all(result_width, &cases))
}

/// The relation of `op(a, k)` to `op(b, k)`, or of `op(a)` to `op(b)`, given the `relation` of `a` to `b` and that
/// neither result is poison.
pub fn relation_of_results(operator: Operator, relation: Relation) -> Relation {
    relation.iter().map(|outcome| related::between_results(operator, outcome)).collect()
}

/// The results of a comparison whose operands have one of `outcomes`.
#[inline]
pub(crate) fn verdict(operator: Operator, outcomes: Relation, width: u32) -> Range {
    match order::verdicts(operator).map(|giving| giving.intersects(outcomes)) {
        [true, true, false] if width == 1 => Range::full(1),
        [true, false, false] => Range::constant(width, 0),
        [false, true, false] => Range::constant(width, 1),
        possible => {
            let values = verdict_values(width).into_iter().zip(possible).filter(|&(_, possible)| possible);
            Range::from_intervals(width, values.map(|(value, _)| (value, value)))
        }
    }
}

/// The outcomes for which a comparison gives a member of `result`.
#[inline]
pub(crate) fn outcomes_giving(operator: Operator, result: &Range) -> Relation {
    let verdicts = verdict_values(result.width()).into_iter().zip(order::verdicts(operator));
    verdicts.filter(|&(value, _)| result.contains(value)).map(|(_, outcomes)| outcomes).collect()
}

fn verdict_values(width: u32) -> [u128; 3] {
    [0, 1, mask(width)]
}
