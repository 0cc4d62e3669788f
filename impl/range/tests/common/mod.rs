//! Ranges to test with, and the concrete results that the computed ranges must contain.

#![allow(dead_code, reason = "each test file uses a part")]

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use thimble_range::Range;
use thimble_word::{MachineWord, Opcode, Operand, Operator, evaluate, mask};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn of_values(width: u32, values: impl IntoIterator<Item = u128>) -> Range {
    Range::from_intervals(width, values.into_iter().map(|value| (value, value)))
}

/// The set whose members are the bits of `set`.
pub fn of_set(width: u32, set: u32) -> Range {
    of_values(width, (0..=mask(width)).filter(|value| set >> value & 1 == 1))
}

/// Every set of values of up to 4 bits.
pub fn all_sets(width: u32) -> Vec<Range> {
    (0..1 << (1 << width)).map(|set| of_set(width, set)).collect()
}

/// The widths of the operands and of the result, with `width` the main one, if the operator has such a form.
pub fn signature(opcode: Opcode, width: u32) -> Option<(Vec<u32>, u32)> {
    let same = vec![width; opcode.arity()];
    match opcode {
        Opcode::Trunc => (width > 1).then_some((same, width.div_ceil(2))),
        Opcode::ZExt | Opcode::SExt => (width > 1).then(|| (vec![width.div_ceil(2)], width)),
        Opcode::Select => Some((vec![1, width, width], width)),
        Opcode::ICmp(_) | Opcode::Overflows(_) => Some((same, 1)),
        Opcode::SCmp | Opcode::UCmp => Some((same, 2)),
        Opcode::Bswap => width.is_multiple_of(16).then_some((same, width)),
        _ => Some((same, width)),
    }
}

/// The result, if it is defined and not poison.
pub fn result_of(operator: Operator, widths: &[u32], values: &[u128], result_width: u32) -> Option<u128> {
    let operands: Vec<_> =
        widths.iter().zip(values).map(|(&width, &value)| Operand::defined(MachineWord::new(width, value))).collect();
    let outcome = evaluate(operator, &operands, result_width);
    (!outcome.poison && !outcome.undefined).then_some(outcome.value.pattern())
}

/// Each way to take one item from every list.
pub fn product<T: Clone>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![Vec::new()], |rows, list| {
        rows.iter()
            .flat_map(|row| list.iter().map(move |item| [row.as_slice(), std::slice::from_ref(item)].concat()))
            .collect()
    })
}

/// A pattern that, cut to any width, is often small, near a boundary or a power of two.
pub fn pattern() -> impl Strategy<Value = u128> {
    let near = |base: u128, offset: i8| base.wrapping_add_signed(offset.into());
    prop_oneof![
        any::<u128>(),
        (-9..40i8).prop_map(move |offset| near(0, offset)),
        (prop::sample::select(vec![4, 7, 15, 31, 32, 63, 64, 127]), -2..3i8)
            .prop_map(move |(bit, offset)| near(1 << bit, offset)),
    ]
}

/// A range of any width, with one member singled out.
#[derive(Clone, Debug)]
pub struct Sample {
    member: u128,
    reach: (u128, u128),
    others: Vec<(u128, u128)>,
    known: u128,
}

impl Sample {
    pub fn member(&self, width: u32) -> u128 {
        self.member & mask(width)
    }

    pub fn range(&self, width: u32) -> Range {
        self.around(width, self.member(width))
    }

    pub fn around(&self, width: u32, member: u128) -> Range {
        let top = mask(width);
        let own = (member.saturating_sub(self.reach.0 & top), member.saturating_add(self.reach.1 & top).min(top));
        let others = self.others.iter().map(|&(low, span)| (low & top, (low & top).saturating_add(span).min(top)));
        Range::from_intervals(width, others.chain([own])).with_bits(self.known & !member, self.known & member)
    }
}

pub fn sample() -> impl Strategy<Value = Sample> {
    let reach = prop_oneof![Just((0, 0)), (0..4u128, 0..4u128), (pattern(), pattern())];
    let others = prop_oneof![3 => Just(0), 2 => 1..4usize, 1 => 14..24usize]
        .prop_flat_map(|count| prop::collection::vec((pattern(), 0..3u128), count));
    (pattern(), reach, others, prop_oneof![2 => Just(0), 1 => pattern()])
        .prop_map(|(member, reach, others, known)| Sample { member, reach, others, known })
}

pub fn width() -> impl Strategy<Value = u32> {
    prop::sample::select(vec![5, 8, 16, 32, 33, 64, 65, 128])
}
