//! Checks the range-ops against the operators' concrete results: exhaustively at small widths, and by sampling above.

use arbitrary::Unstructured;
use thimble_range::{Range, backward, forward, forward_related, relation_of_results, relation_to_operand};
use thimble_reference::rules::{self, Row};
use thimble_reference::set::Set;
use thimble_validate::dice::Dice;
use thimble_word::{Opcode, Operator, Relation};

use super::lattice::{pattern, plain, range_around};
use super::{Compared, RANDOM_BYTES, require};
use crate::{case_seed, entropy};

const SMALL_WIDTHS: &[u32] = &[2, 3, 4, 4, 5];
const LARGE_WIDTHS: &[u32] = &[8, 16, 32, 33, 64, 128];
/// Up to this many combinations of members, all are tried.
const MAX_COMBINATIONS: usize = 1024;

/// An operator with a range for each operand, and one member of each.
struct Sample {
    operator: Operator,
    ranges: Vec<Range>,
    sets: Vec<Set>,
    members: Vec<u128>,
    result_width: u32,
}

pub(super) fn check(dice: &mut Dice) -> Compared {
    let widths = [SMALL_WIDTHS, LARGE_WIDTHS, LARGE_WIDTHS, LARGE_WIDTHS];
    widths.into_iter().map(|widths| Sample::new(dice, widths).check(dice)).sum()
}

impl Sample {
    fn new(dice: &mut Dice, widths: &[u32]) -> Self {
        let width = dice.pick(widths);
        let opcodes = Opcode::all().filter(|&opcode| opcode != Opcode::Bswap || width.is_multiple_of(16));
        let opcode = dice.pick(&opcodes.collect::<Vec<_>>());
        let operator = dice.pick(&Operator::all().filter(|operator| operator.opcode == opcode).collect::<Vec<_>>());
        let narrower = 1 + dice.below(width as usize - 1) as u32;
        let (widths, result_width) = match opcode {
            Opcode::Trunc => (vec![width], narrower),
            Opcode::ZExt | Opcode::SExt => (vec![narrower], width),
            Opcode::Select => (vec![1, width, width], width),
            Opcode::ICmp(_) | Opcode::Overflows(_) => (vec![width; 2], 1),
            _ => (vec![width; opcode.arity()], width),
        };
        let members: Vec<_> = widths.iter().map(|&width| pattern(dice, width)).collect();
        let ranges: Vec<_> =
            widths.iter().zip(&members).map(|(&width, &member)| range_around(dice, width, member)).collect();
        Self { operator, sets: ranges.iter().map(plain).collect(), ranges, members, result_width }
    }

    fn ranges(&self) -> Vec<&Range> {
        self.ranges.iter().collect()
    }

    fn sets(&self) -> Vec<&Set> {
        self.sets.iter().collect()
    }

    /// All results if they are few, or else the one for the chosen members.
    fn rows(&self) -> Vec<Row> {
        rules::table(self.operator, &self.sets(), self.result_width, MAX_COMBINATIONS).unwrap_or_else(|| {
            let result = rules::result_of(self.operator, &self.sets(), &self.members, self.result_width);
            result.map(|result| (self.members.clone(), result)).into_iter().collect()
        })
    }

    /// Requires that each of some rows passes a test.
    fn holds<'a>(&self, what: &str, mut rows: impl Iterator<Item = &'a Row>, test: impl Fn(&Row) -> bool) -> Compared {
        let (Self { operator, ranges, .. }, lost) = (self, rows.find(|row| !test(row)));
        let cause = format!("{what} of {} is wrong", operator.opcode.name());
        require(lost.is_none(), &cause, || {
            format!("{operator} of {ranges:?} must allow the operands and result {lost:?}")
        })
    }

    fn check(&self, dice: &mut Dice) -> Compared {
        let (operator, ranges, width, rows) = (self.operator, self.ranges(), self.result_width, self.rows());
        let Some((members, result)) = rows.get(dice.below(rows.len())) else { return Ok(0) };
        let (fast, slow) = (forward(operator, &ranges, width), rules::forward(operator, &self.sets(), width));
        self.holds("the forward range", rows.iter(), |row| fast.contains(row.1))?;
        self.holds("the plain rule", rows.iter(), |row| slow.contains(row.1))?;
        let results = range_around(dice, width, *result);
        for (index, own) in ranges.iter().enumerate() {
            let kept = backward(operator, index, &results, &ranges);
            let giving = rows.iter().filter(|row| results.contains(row.1));
            self.holds("a backward range", giving, |row| kept.contains(row.0[index]))?;
            if own.width() == width {
                let relation = relation_to_operand(operator, index, &ranges);
                let is_allowed = |row: &Row| relation.contains(Relation::between(row.1, row.0[index], width));
                self.holds("the relation to an operand", rows.iter(), is_allowed)?;
            }
        }
        if let [_, _] = members[..] {
            let outcome = |members: &[u128]| Relation::between(members[0], members[1], ranges[0].width());
            let relation = outcome(members) | Relation::from_bits_truncate(dice.bits(5) as u8);
            let found = forward_related(operator, &ranges, relation, width);
            let related = rows.iter().filter(|row| relation.contains(outcome(&row.0)));
            self.holds("the range under a relation", related, |row| found.contains(row.1))?;
        }
        self.check_order_of_results(members, *result, dice)?;
        Ok(rows.len())
    }

    /// Checks the predicted relation between two results when only the first operand differs.
    fn check_order_of_results(&self, members: &[u128], result: u128, dice: &mut Dice) -> Compared {
        let (operator, width) = (self.operator, self.ranges[0].width());
        let row = |_| {
            let others = [&[pattern(dice, width)], &members[1..]].concat();
            rules::result_of(operator, &self.sets(), &others, self.result_width).map(|result| (others, result))
        };
        let rows: Vec<Row> = (0..8).filter_map(row).collect();
        self.holds("the order of results", rows.iter(), |(others, other_result)| {
            let relation = relation_of_results(operator, Relation::between(members[0], others[0], width));
            relation.contains(Relation::between(result, *other_result, self.result_width))
        })
    }
}

/// How far the forward range-ops are from the exact results, and from the reference rules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Distance {
    /// The share of results that are exact, at 2 to 5 bits.
    pub exact: f64,
    /// The mean of log2(members of the result / members of the exact result), at those widths.
    pub surplus_bits: f64,
    /// The share of results that are at least as tight as the reference rule's, at 8 to 128 bits.
    pub within_plain_rule: f64,
}

impl Distance {
    /// Measures it on `count` random operations of each of the two sizes. `freeze`, which can give anything, is left out.
    pub fn measure(seed: u64, count: u64) -> Self {
        let samples = |widths: &'static [u32]| {
            let bytes = (0..count).map(move |number| entropy(case_seed(seed, number), RANDOM_BYTES));
            let all = bytes.map(move |bytes| Sample::new(&mut Dice(&mut Unstructured::new(&bytes)), widths));
            all.filter(|sample| sample.operator.opcode != Opcode::Freeze)
        };
        let surpluses: Vec<f64> = samples(SMALL_WIDTHS).filter_map(|sample| sample.surplus_bits()).collect();
        let are_tight: Vec<f64> =
            samples(LARGE_WIDTHS).map(|sample| f64::from(sample.is_within_plain_rule())).collect();
        let are_exact: Vec<f64> = surpluses.iter().map(|&surplus| f64::from(surplus == 0.0)).collect();
        let mean = |numbers: &[f64]| numbers.iter().sum::<f64>() / numbers.len() as f64;
        Self { exact: mean(&are_exact), surplus_bits: mean(&surpluses), within_plain_rule: mean(&are_tight) }
    }
}

impl Sample {
    /// Nothing if the operation has no result.
    fn surplus_bits(&self) -> Option<f64> {
        let rows = rules::table(self.operator, &self.sets(), self.result_width, 1 << 15)?;
        let exact = Set::of(self.result_width, rows.into_iter().map(|(_, result)| result)).members().count();
        let fast = forward(self.operator, &self.ranges(), self.result_width).members().count();
        (exact > 0).then(|| (fast as f64 / exact as f64).log2())
    }

    fn is_within_plain_rule(&self) -> bool {
        let fast = forward(self.operator, &self.ranges(), self.result_width);
        plain(&fast).is_subset_of(&rules::forward(self.operator, &self.sets(), self.result_width))
    }
}
