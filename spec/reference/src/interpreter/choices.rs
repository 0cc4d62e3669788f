//! Resolves nondeterminism in a run: at a use of `undef`, and at a `freeze` of `undef` or poison.

/// Up to this many free bits, every value is tried.
pub(super) const ENUMERATED_BITS: u32 = 8;

/// A strategy for making choices, and a record of those that can be enumerated.
#[derive(Clone, Debug)]
pub struct Choices {
    source: Source,
    /// The values that the first narrow freezes must choose. A freeze is narrow if its free bits can be enumerated.
    script: Vec<u128>,
    /// The free bits of each narrow freeze so far, and what it chose for them.
    frozen: Vec<(u128, u128)>,
    any: bool,
    /// Whether the choices of other instructions, such as the sign of a NaN, are enumerated like narrow freezes.
    is_exhaustive: bool,
    /// How many bits those choices have had so far.
    other_bits: u32,
    /// Whether the bits that the machine decides are all zero. Otherwise they are picked one by one, and may combine
    /// in a way that no machine has.
    pub(super) is_on_real_machine: bool,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Always(u128),
    Random(u64),
}

impl Choices {
    /// Takes each free bit from `pattern`.
    pub fn always(pattern: u128) -> Self {
        let (script, frozen, any, is_exhaustive, other_bits, is_on_real_machine) = Default::default();
        Self { source: Source::Always(pattern), script, frozen, any, is_exhaustive, other_bits, is_on_real_machine }
    }

    /// Takes pseudo-random bits each time. The seed determines the sequence.
    pub fn random(seed: u64) -> Self {
        Self { source: Source::Random(seed), ..Self::always(0) }
    }

    /// The same choices for a run that must be a real behaviour.
    pub(super) fn on_real_machine(self) -> Self {
        Self { is_on_real_machine: true, ..self }
    }

    /// Whether the run had anything to choose. If not, all ways to choose give the same run.
    pub fn any(&self) -> bool {
        self.any
    }

    /// Values for the bits in `free`.
    pub(super) fn pick(&mut self, free: u128) -> u128 {
        self.any = true;
        free & match &mut self.source {
            Source::Always(pattern) => *pattern,
            Source::Random(state) => {
                *state = mix(*state, 1);
                u128::from(*state) | u128::from(mix(*state, 2)) << 64
            }
        }
    }

    /// Values for the few bits that a `freeze` fixes.
    pub(super) fn freeze(&mut self, free: u128) -> u128 {
        let picked = self.pick(free);
        let chosen = self.script.get(self.frozen.len()).copied().unwrap_or(picked);
        self.frozen.push((free, chosen));
        chosen
    }

    /// A value for a choice of some instruction other than `freeze`, if such choices are enumerated.
    pub(super) fn enumerate(&mut self, width: u32) -> Option<u128> {
        self.other_bits = self.other_bits.saturating_add(width);
        (self.is_exhaustive && self.other_bits <= ENUMERATED_BITS).then(|| self.freeze((1 << width) - 1))
    }

    /// The first choices of an enumeration that covers those of all instructions, if a run with these had few.
    pub(super) fn exhaustive(&self) -> Option<Self> {
        (1..=ENUMERATED_BITS).contains(&self.other_bits).then(|| Self { is_exhaustive: true, ..Self::always(0) })
    }

    /// The next choices to try. Starting from `always(0)`, this enumerates every combination for the narrow freezes.
    pub(super) fn successor(&self) -> Option<Self> {
        let last = self.frozen.iter().rposition(|(free, chosen)| chosen != free)?;
        let (free, chosen) = self.frozen[last];
        let kept = self.frozen[..last].iter().map(|&(_, chosen)| chosen);
        let script = kept.chain([next_subset(chosen, free)]).collect();
        Some(Self { script, is_exhaustive: self.is_exhaustive, ..Self::always(0) })
    }
}

/// Every pattern that has no bits outside `free`.
pub(super) fn subsets(free: u128) -> impl Iterator<Item = u128> + Clone {
    std::iter::successors(Some(0), move |&subset| (subset != free).then(|| next_subset(subset, free)))
}

fn next_subset(subset: u128, free: u128) -> u128 {
    subset.wrapping_sub(free) & free
}

/// A hash of two numbers that is the same on every machine, so that stored inputs keep their meaning.
pub(super) fn mix(state: u64, number: u64) -> u64 {
    let round = |x: u64| (x ^ x >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = round(round(state.wrapping_add(0x632B_E59B_D9B4_E019)) ^ number);
    mixed ^ mixed >> 32
}

/// The same for a name.
pub(super) fn mix_name(name: &str) -> u64 {
    name.bytes().fold(0, |state, byte| mix(state, byte.into()))
}
