//! Random decisions that are drawn from bytes, which come from a fuzzer or from a seed.
//!
//! Once the bytes run out, every decision takes its first option, so that must be the option that terminates soonest.

use arbitrary::Unstructured;

/// `length` bytes that depend on the seed alone, on any machine. This is SplitMix64.
pub fn entropy(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length.next_multiple_of(8)];
    for (word, number) in bytes.chunks_mut(8).zip(1..) {
        word.copy_from_slice(&case_seed(seed, number).to_le_bytes());
    }
    bytes.truncate(length);
    bytes
}

/// The seed of one case of a campaign.
pub fn case_seed(seed: u64, number: u64) -> u64 {
    scramble(scramble(seed).wrapping_add(number.wrapping_mul(0x9E37_79B9_7F4A_7C15)))
}

/// A hash that is stable, and so may be stored.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |state, &byte| scramble(state + 1 + u64::from(byte)) >> 1)
}

fn scramble(state: u64) -> u64 {
    let state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ state >> 31
}

pub struct Dice<'a, 'data>(pub &'a mut Unstructured<'data>);

impl Dice<'_, '_> {
    /// A number from 0 up to but not including `bound`, or 0 if there is none.
    pub fn below(&mut self, bound: usize) -> usize {
        let greatest = u32::try_from(bound.saturating_sub(1)).unwrap_or(u32::MAX);
        // Two bytes are enough to keep the modulo bias low for a small bound.
        let bits = if greatest < 1 << 10 { self.bits(16) } else { self.bits(64) };
        (bits % (u128::from(greatest) + 1)) as usize
    }

    /// True about `percent` times in a hundred.
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) + percent >= 100
    }

    /// A pattern of up to 128 bits.
    pub fn bits(&mut self, width: u32) -> u128 {
        let bytes = (0..width.div_ceil(8)).map(|_| self.0.arbitrary::<u8>().unwrap_or(0));
        bytes.fold(0, |bits, byte| bits << 8 | u128::from(byte)) & thimble_word::mask(width)
    }

    /// One of at least one item.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One item if there is any, most often one of the last.
    pub fn pick_recent<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        let reach = if self.chance(50) { items.len().min(3) } else { items.len() };
        items.iter().rev().nth(self.below(reach)).cloned()
    }

    /// One item, each as often as its weight says. Some weight must be above zero.
    pub fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut rest = self.below(items.iter().map(|(weight, _)| weight).sum());
        let is_drawn = |&&(weight, _): &&(usize, T)| rest.checked_sub(weight).map(|left| rest = left).is_none();
        items.iter().find(is_drawn).expect("the draw is below the sum of the weights").1
    }

    /// A pattern at which comparisons or arithmetic change their behaviour.
    pub fn boundary(&mut self, width: u32) -> u128 {
        let base = match self.below(3) {
            0 => 0,
            1 => 1 << (width - 1),
            _ => 1 << self.below(width as usize),
        };
        self.near(base) & thimble_word::mask(width)
    }

    /// The pattern, or one beside it.
    pub fn near(&mut self, pattern: u128) -> u128 {
        pattern.wrapping_add_signed(self.pick(&[0, 0, -1, 1]))
    }
}
