//! A small generator (SplitMix64) whose sequence never changes, since stored baselines depend on it.

use thimble_word::mask;

/// A seeded source of bit patterns.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The sequence of `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number less than `limit`.
    pub fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    /// Any pattern of `width` bits, all equally likely.
    pub fn uniform(&mut self, width: u32) -> u128 {
        (u128::from(self.next()) << 64 | u128::from(self.next())) & mask(width)
    }

    /// A pattern of up to `width` bits, with all lengths equally likely.
    pub fn small(&mut self, width: u32) -> u128 {
        let length = self.below(width + 1);
        if length == 0 { 0 } else { self.uniform(length) }
    }

    /// A pattern of `width` bits that is often small, near zero or near a power of two.
    pub fn pattern(&mut self, width: u32) -> u128 {
        let near = |base: u128, random: &mut Self| base.wrapping_add(random.below(5).into()).wrapping_sub(2);
        let pattern = match self.below(6) {
            0 => near(0, self),
            1 => near(1 << (width - 1), self),
            2 => near(1 << self.below(width), self),
            3 => self.small(width),
            4 => self.small(width).wrapping_neg(),
            _ => self.uniform(width),
        };
        pattern & mask(width)
    }
}
