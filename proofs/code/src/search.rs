//! Searches for an input that violates a theorem, and shrinks it. None of this is trusted.
//!
//! Random inputs would hardly ever satisfy the premises. So the search is a random walk among inputs that do, with
//! mutations that favour edge cases: powers of two, the code's own constants, and the values of other fields.

use rustc_hash::FxHashSet;
use thimble_word::{mask, to_signed};

use crate::contract::Transfer;
use crate::inputs::Inputs;

/// What an input shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Test {
    Excluded,
    Passes,
    Fails,
}

/// A walk over the inputs of one theorem.
pub(crate) struct Walk<'a> {
    widths: &'a [u32],
    /// The numbers that belong together: the words of a fact, and its operand.
    groups: Vec<Vec<usize>>,
    constants: Vec<u128>,
    state: u64,
    current: Vec<u128>,
    /// The different inputs that have passed.
    passed: FxHashSet<Vec<u128>>,
}

impl<'a> Walk<'a> {
    pub fn new(transfer: &Transfer, inputs: &'a Inputs, start: Vec<u128>, constants: Vec<u128>) -> Self {
        let group = |(slot, words): (&crate::contract::Slot, &std::ops::Range<usize>)| {
            words.clone().chain(slot.operand.map(|number| inputs.operands.start + number)).collect::<Vec<_>>()
        };
        let mut groups: Vec<_> =
            transfer.slots.iter().zip(&inputs.facts).map(group).filter(|it| !it.is_empty()).collect();
        groups.push((0..start.len()).collect());
        Self { widths: &inputs.widths, groups, constants, state: 1, current: start, passed: FxHashSet::default() }
    }

    pub fn passed(&self) -> usize {
        self.passed.len()
    }

    /// Tests inputs until one fails, or until `test` returns `None`.
    pub fn run(&mut self, mut test: impl FnMut(&[u128]) -> Option<Test>) -> Option<Vec<u128>> {
        let mut input = self.current.clone();
        loop {
            match test(&input)? {
                Test::Fails => return Some(input),
                Test::Passes => _ = self.passed.insert(std::mem::replace(&mut self.current, input)),
                Test::Excluded => {}
            }
            input = self.current.clone();
            for _ in 0..=self.below(5) / 3 {
                self.change(&mut input);
            }
            input.iter_mut().zip(self.widths).for_each(|(number, &width)| *number &= mask(width));
        }
    }

    fn change(&mut self, input: &mut [u128]) {
        let group = self.below(self.groups.len());
        let group = self.groups[group].clone();
        let [one, other] = [(); 2].map(|()| group[self.below(group.len())]);
        let (edge, bit) = (self.edge(self.widths[one]), 1 << self.below(self.widths[one] as usize));
        match self.below(8) {
            0 | 1 => input[one] = edge,
            2 => input[one] = self.near(input[other]),
            3 => input[one] = self.near(input[one]),
            4 => [input[one], input[other]] = [edge; 2],
            5 => group.iter().filter(|&&it| it == one || self.below(2) == 0).for_each(|&it| input[it] ^= bit),
            // Most kinds of fact can represent a single value using only the value, its complement and zeros.
            6 => {
                for number in group {
                    input[number] = [edge, edge, edge, edge, 0, !edge, u128::MAX, input[number]][self.below(8)];
                }
            }
            _ => {
                let change = edge.wrapping_sub(input[one]);
                group
                    .iter()
                    .filter(|&&it| it == one || self.below(3) > 0)
                    .for_each(|&it| input[it] = input[it].wrapping_add(change));
            }
        }
    }

    fn edge(&mut self, width: u32) -> u128 {
        let power = 1u128 << self.below(width as usize);
        let base = match self.below(9) {
            0 => 0,
            1 => 1 << (width - 1),
            2 => 1 << (width / 2),
            3 => power,
            4 => self.below(16) as u128,
            5 => self.below(2 * width as usize) as u128,
            6 if !self.constants.is_empty() => {
                let number = self.below(self.constants.len());
                self.constants[number]
            }
            _ => (u128::from(self.next()) << 64 | u128::from(self.next())) & (power | (power - 1)),
        };
        let near = self.near(base);
        if self.below(4) == 0 { near.wrapping_neg() } else { near }
    }

    fn near(&mut self, number: u128) -> u128 {
        number.wrapping_add_signed([0, 0, 0, 1, -1, -1, 2, -2][self.below(8)])
    }

    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let product = u128::from(self.state) * u128::from(self.state ^ 0xE703_7ED1_A0B4_28DB);
        (product >> 64) as u64 ^ product as u64
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() >> 32) as usize % bound
    }
}

/// How hard a number is to read: by its length as a signed number, by its sign and by its set bits.
fn weight(number: u128, width: u32) -> u32 {
    let signed = to_signed(number, width);
    let size = if signed < 0 { !signed } else { signed } as u128;
    let plain = size.count_ones().min((size.wrapping_add(1)).count_ones() + 1).min(number.count_ones());
    8 * (128 - size.leading_zeros()) + 2 * plain + 64 * u32::from(signed < 0) + u32::from(number != 0)
}

/// A small input that fails, made from one that does. `fails` is asked at most `tries` times.
pub(crate) fn shrink(
    widths: &[u32],
    mut input: Vec<u128>,
    mut tries: usize,
    mut fails: impl FnMut(&[u128]) -> bool,
) -> Vec<u128> {
    let total = |input: &[u128]| input.iter().zip(widths).map(|(&number, &width)| weight(number, width)).sum::<u32>();
    loop {
        let before = total(&input);
        let count = input.len();
        // Try changing all numbers at once, each group of equal numbers, and each number alone.
        for choice in 0..=2 * count {
            for change in changes(widths.iter().copied().max().unwrap_or(1)) {
                let is_chosen = |it: usize| {
                    choice == 0
                        || it + 1 == choice.saturating_sub(count)
                        || choice <= count && input[it] == input[choice - 1]
                };
                let changed = |it: usize| {
                    if is_chosen(it) { change(input[it], widths[it]) & mask(widths[it]) } else { input[it] }
                };
                let candidate: Vec<_> = (0..count).map(changed).collect();
                if tries > 0 && total(&candidate) < total(&input) {
                    tries -= 1;
                    if fails(&candidate) {
                        input = candidate;
                    }
                }
            }
        }
        if total(&input) == before {
            return input;
        }
    }
}

type Change = Box<dyn Fn(u128, u32) -> u128>;

/// Ways to simplify a number of some width, the most aggressive first.
fn changes(most_bits: u32) -> impl Iterator<Item = Change> {
    let constants = [0, 1, u128::MAX, 2].map(|constant| Box::new(move |_, _| constant) as Change);
    let halves = [32, 8, 1].map(|by| Box::new(move |number, width| (to_signed(number, width) >> by) as u128) as Change);
    let bits = (0..most_bits).rev().flat_map(|bit| {
        [Box::new(move |number: u128, _| number & !(1 << bit)) as Change, Box::new(move |number, _| number | 1 << bit)]
    });
    constants
        .into_iter()
        .chain(halves)
        .chain(bits)
        .chain([Box::new(|number: u128, _| number.wrapping_sub(1)) as Change])
}
