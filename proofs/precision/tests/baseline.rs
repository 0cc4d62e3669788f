//! Checks the kernels against the stored table, and that table against the claims made about it.

use thimble_precision::{BadTable, Key, Suite, Table, Totals, baseline, constant_range, measure};
use thimble_word::{Opcode, Operator};

/// Stops at the first row that differs, which is what makes mutation testing quick.
fn assert_as_stored(suites: &[Suite]) {
    let baseline = baseline();
    for &suite in suites {
        let mut rows = 0;
        for operator in Operator::all() {
            for (key, totals) in measure(&[operator], &[suite]).unwrap_or_else(|unsound| panic!("{unsound}")).rows() {
                assert_eq!(
                    Some(totals),
                    baseline.get(key),
                    "{key}: docs/reference/precision.md says how to store a new table"
                );
                rows += 1;
            }
        }
        assert_eq!(rows, baseline.rows().filter(|(key, _)| key.suite == suite.name()).count());
    }
}

#[test]
fn quickest_rows_are_as_stored() {
    assert_as_stored(&[Suite::Mixed4]);
}

#[test]
fn other_rows_are_as_stored() {
    assert_as_stored(&[Suite::Mixed8, Suite::Arcs8, Suite::Bits4, Suite::Arcs4]);
}

#[test]
fn sums_casts_comparisons_and_extrema_are_exact() {
    use Opcode::*;
    let is_exact =
        |opcode| matches!(opcode, Add | Sub | Trunc | ZExt | SExt | ICmp(_) | SCmp | UCmp | SMin | SMax | UMin | UMax);
    let baseline = baseline();
    for operator in Operator::all().filter(|operator| is_exact(operator.opcode)) {
        for key in [Suite::Arcs4, Suite::Arcs8].map(|suite| Key::new(operator, Key::FORWARD, suite)) {
            let totals = baseline.get(&key).unwrap();
            assert_eq!(totals.exact, totals.cases, "{key}");
        }
    }
}

#[test]
fn no_mean_is_larger_than_that_of_constant_range() {
    assert!(constant_range().rows().count() > 150);
    assert_eq!(baseline().regressions_since(&constant_range()), []);
}

#[test]
fn a_row_regresses_if_it_grows_or_cannot_be_compared() {
    let before = Totals { cases: 4, exact: 2, best: 10, found: 14 };
    let table = |totals| Table::from_iter([(Key::new(Opcode::Mul.into(), Key::FORWARD, Suite::Arcs4), totals)]);
    let messages =
        |now: Table| now.regressions_since(&table(before)).iter().map(ToString::to_string).collect::<String>();
    assert_eq!(messages(table(Totals { found: 13, ..before })), "");
    assert!(messages(table(Totals { found: 15, ..before })).ends_with("15 values in all, up from 14"));
    assert!(messages(table(Totals { best: 9, ..before })).ends_with("on other cases"));
    assert_eq!(messages(Table::default()), "mul: forward on arcs-4 was not measured");
}

#[test]
fn tables_read_back_and_others_are_refused() {
    let text = baseline().to_string();
    assert_eq!(text, include_str!("../baseline.tsv"));
    assert_eq!(text.replacen(" 1\n", " 2\n", 1).parse::<Table>(), Err(BadTable::Header));
    assert_eq!(
        text.replacen("\tarcs-4\t", "\t", 1).parse::<Table>().map_err(|error| matches!(error, BadTable::Row(_))),
        Err(true)
    );
}
