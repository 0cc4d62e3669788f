//! The driver is not proved. It is tested on every set of up to 2 bits, every wrapped interval of 3 bits, and samples
//! at all widths.

mod common;

use common::*;
use proptest::prelude::*;
use thimble_range::*;
use thimble_word::{Opcode, Operator, Relation, mask};

/// Checks every claim about one combination of ranges, against all of their members.
fn check_all_members(operator: Operator, operands: &[&Range], result_width: u32, results: &[Range]) {
    let widths: Vec<_> = operands.iter().map(|operand| operand.width()).collect();
    let members: Vec<Vec<_>> = operands.iter().map(|operand| operand.members().collect()).collect();
    let runs: Vec<_> = product(&members)
        .into_iter()
        .filter_map(|values| Some((result_of(operator, &widths, &values, result_width)?, values)))
        .collect();
    let exact = of_values(result_width, runs.iter().map(|run| run.0));
    let (kernels, shipped) =
        (forward_by_kernels(operator, operands, result_width), forward(operator, operands, result_width));
    assert!(exact.is_subset_of(&kernels) && exact.is_subset_of(&shipped), "{operator} {operands:?}");
    assert!(shipped.is_subset_of(&kernels) || shipped.is_full(), "{operator} {operands:?}");
    for (index, own) in operands.iter().enumerate() {
        for result in results {
            let needed = runs.iter().filter(|run| result.contains(run.0)).map(|run| run.1[index]);
            let needed = of_values(own.width(), needed);
            for kept in [backward, backward_by_kernels].map(|solve| solve(operator, index, result, operands)) {
                assert!(
                    needed.is_subset_of(&kept) && kept.is_subset_of(own),
                    "{operator} {index} {result:?} {operands:?}"
                );
            }
        }
        if own.width() == result_width {
            let seen: Relation =
                runs.iter().map(|run| Relation::between(run.1[index], run.0, result_width).swapped()).collect();
            assert!(relation_to_operand(operator, index, operands).contains(seen), "{operator} {index} {operands:?}");
        }
    }
    if operands.len() == 2 {
        for relation in Relation::all().iter().chain(Relation::all().iter().map(Relation::complement)) {
            let related = runs.iter().filter(|run| relation.contains(Relation::between(run.1[0], run.1[1], widths[0])));
            let found = forward_related(operator, operands, relation, result_width);
            assert!(related.into_iter().all(|run| found.contains(run.0)), "{operator} {relation} {operands:?}");
        }
    }
}

fn check_every(width: u32, operands: impl Fn(u32) -> Vec<Range>, results: impl Fn(u32) -> Vec<Range>) {
    for operator in Operator::all().filter(|operator| width < 3 || operator.opcode.arity() < 3) {
        let Some((widths, result_width)) = signature(operator.opcode, width) else { continue };
        let results = results(result_width);
        for ranges in product(&widths.iter().map(|&width| operands(width)).collect::<Vec<_>>()) {
            check_all_members(operator, &ranges.iter().collect::<Vec<_>>(), result_width, &results);
        }
    }
}

#[test]
fn every_set_of_one_or_two_bits() {
    check_every(1, all_sets, all_sets);
    check_every(2, all_sets, all_sets);
}

#[test]
fn every_arc_of_three_bits() {
    let arcs = |width| {
        product(&vec![(0..=mask(width)).collect(); 2])
            .iter()
            .map(|ends| Range::from_arc(width, ends[0], ends[1]))
            .collect()
    };
    check_every(3, arcs, |width| vec![Range::constant(width, 1), Range::from_arc(width, 3, 0)]);
}

#[test]
fn relations_of_ranges_are_exact() {
    let sets = all_sets(3);
    for (a, b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
        let outcomes = |value| b.members().map(|other| Relation::between(value, other, 3)).collect::<Relation>();
        assert_eq!(relation_of_ranges(a, b), a.members().map(outcomes).collect(), "{a:?} {b:?}");
        for relation in (0..32).map(Relation::from_bits_truncate).filter(|_| a.runs().count() == 1) {
            let exact = of_values(3, a.members().filter(|&value| outcomes(value).intersects(relation)));
            assert_eq!(narrow_by_relation(a, relation, b), exact, "{a:?} {relation} {b:?}");
        }
    }
}

#[test]
fn a_step_weakens_a_strict_order() {
    use thimble_word::Predicate::*;
    for (before, upward, after) in [(Ult, true, Ule), (Slt, true, Sle), (Ugt, false, Uge), (Sgt, false, Sge)] {
        assert_eq!(relation_after_step(Relation::of(before), upward), Relation::of(after));
        assert!(relation_after_step(Relation::of(before), !upward).is_all());
    }
}

#[test]
fn poison_arms_and_frozen_operands() {
    let (condition, poison, small) = (Range::full(1), Range::empty(8), Range::from_intervals(8, [(0, 9)]));
    let (select, five) = (Opcode::Select.into(), Range::constant(8, 5));
    assert_eq!(forward(select, &[&condition, &poison, &small], 8), small);
    assert_eq!(backward(select, 0, &five, &[&condition, &poison, &small]), Range::boolean(false));
    assert_eq!(backward(select, 1, &five, &[&condition, &small, &small]), small);
    assert_eq!(backward(select, 1, &five, &[&Range::boolean(true), &small, &poison]), five);
    assert!(forward(Opcode::Freeze.into(), &[&five], 8).is_full());
    assert_eq!(backward(Opcode::Freeze.into(), 0, &five, &[&small]), small);
    assert!(relation_of_results(Opcode::Freeze.into(), Relation::EQUAL).is_all());
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn wide_and_ragged_ranges_keep_a_run(width in width(), samples in [sample(), sample(), sample(), sample()]) {
        for operator in Operator::all() {
            let Some((widths, result_width)) = signature(operator.opcode, width) else { continue };
            let values: Vec<_> = widths.iter().zip(&samples).map(|(&width, sample)| sample.member(width)).collect();
            let ranges: Vec<_> = widths.iter().zip(&samples).map(|(&width, sample)| sample.range(width)).collect();
            let operands: Vec<_> = ranges.iter().collect();
            let Some(value) = result_of(operator, &widths, &values, result_width) else { continue };
            prop_assert!(forward(operator, &operands, result_width).contains(value), "{operator}");
            let result = samples[3].around(result_width, value);
            for (index, own) in ranges.iter().enumerate() {
                let kept = backward(operator, index, &result, &operands);
                prop_assert!(kept.contains(values[index]) && kept.is_subset_of(own), "{operator} {index}");
                if own.width() == result_width {
                    let outcome = Relation::between(value, values[index], result_width);
                    prop_assert!(relation_to_operand(operator, index, &operands).contains(outcome), "{operator} {index}");
                }
            }
            if let [a, b] = values[..] {
                let outcome = Relation::between(a, b, width);
                prop_assert!(forward_related(operator, &operands, outcome, result_width).contains(value), "{operator}");
                let another = samples[2].member(width);
                if let Some(second) = result_of(operator, &widths, &[another, b], result_width) {
                    let relation = relation_of_results(operator, Relation::between(a, another, width));
                    prop_assert!(relation.contains(Relation::between(value, second, result_width)), "{operator}");
                }
            }
        }
    }
}
