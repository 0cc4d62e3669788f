//! The features that a generated function may use. Each case gets only a subset, because one feature often masks a bug
//! in another.

use std::fmt;
use std::str::FromStr;

use thimble_validate::dice::Dice;
use thimble_validate::inputs::Search;

use super::Version;

bitflags::bitflags! {
    /// Kinds of construct. In text, a list of their names in lower case, with commas.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Loops, nested or not.
        const LOOPS = 1;
        /// Loops with two entries.
        const IRREDUCIBLE = 1 << 1;
        /// `switch`, and with loops, state machines.
        const SWITCHES = 1 << 2;
        /// `select`, also as a logical operator.
        const SELECTS = 1 << 3;
        /// Integers of other widths than 1 and 32.
        const WIDTHS = 1 << 4;
        /// `nsw`, `exact` and the other flags that make poison.
        const FLAGS = 1 << 5;
        /// Division and remainder.
        const DIVISION = 1 << 6;
        /// The integer intrinsics, and `with.overflow`.
        const INTRINSICS = 1 << 7;
        /// Loads, stores, allocas and globals.
        const MEMORY = 1 << 8;
        /// With memory: null, and pointers that are compared, chosen and stored.
        const POINTERS = 1 << 9;
        /// Calls of external functions.
        const CALLS = 1 << 10;
        /// `llvm.assume` and `unreachable`.
        const ASSUMPTIONS = 1 << 11;
        /// `range`, `noundef`, `nonnull` and the like.
        const ATTRIBUTES = 1 << 12;
        /// `undef`, as a constant, an argument or the contents of an alloca.
        const UNDEF = 1 << 13;
        /// `poison`, as a constant or an argument, and `freeze`.
        const POISON = 1 << 14;
        /// Floating-point arithmetic, comparisons and conversions.
        const FLOATS = 1 << 15;
        /// More than two branches or loops in a function. Small cases are several times as quick to test.
        const LARGE = 1 << 16;
        /// Chains of operators that peephole rewrites match, with boundary constants.
        const IDIOMS = 1 << 17;
        /// With loops and memory: counted loops over arrays.
        const ARRAYS = 1 << 18;
        /// With loops: sums, minima and maxima, searches and other recurrences.
        const REDUCTIONS = 1 << 19;
        /// With floats: `nnan`, `nsz` and the other fast-math flags.
        const FASTMATH = 1 << 20;
        /// Vectors, with their shuffles and reductions.
        const VECTORS = 1 << 21;
        /// Structures and arrays as values.
        const AGGREGATES = 1 << 22;
        /// With memory: accesses that overlap in part, or read what was written as another type.
        const OVERLAPS = 1 << 23;
        /// With memory: `memcpy`, `memmove` and `memset`.
        const COPIES = 1 << 24;
        /// With memory: the start and end of an alloca's lifetime.
        const LIFETIMES = 1 << 25;
        /// With memory: `noalias` and `!tbaa`.
        const ALIASING = 1 << 26;
        /// With memory: volatile and atomic accesses.
        const ATOMICS = 1 << 27;
        /// With calls: `invoke` and landing pads.
        const EXCEPTIONS = 1 << 28;
        /// `!llvm.loop` and branch weights.
        const HINTS = 1 << 29;
        /// Internal functions, for the inliner and the interprocedural passes.
        const CALLEES = 1 << 30;
    }
}

impl Features {
    /// The search for the inputs of a case that has these.
    pub(crate) fn search(self) -> Search {
        Search { poison: self.contains(Self::POISON), undef: self.contains(Self::UNDEF), ..Search::default() }
    }
}

/// For each feature, how many cases in a hundred have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chances([u8; u32::BITS as usize]);

impl Chances {
    /// The most bytes that a draw takes.
    pub const BYTES: usize = 2 * u32::BITS as usize;

    pub fn usual(version: Version) -> Self {
        let mut chances = Self(Default::default());
        for feature in version.features().iter() {
            chances.set(feature, usual_percent(version, feature));
        }
        chances
    }

    pub fn of(&self, feature: Features) -> u8 {
        self.0.get(feature.bits().trailing_zeros() as usize).copied().unwrap_or(0)
    }

    pub fn set(&mut self, feature: Features, percent: u8) {
        self.0[feature.bits().trailing_zeros() as usize] = percent.min(100);
    }

    /// The features of one case.
    pub fn draw(&self, version: Version, dice: &mut Dice) -> Features {
        let is_fixed = |feature| version == Version::One && feature == Features::LARGE;
        version.features().iter().filter(|&feature| is_fixed(feature) || dice.chance(self.of(feature).into())).collect()
    }
}

fn usual_percent(version: Version, feature: Features) -> u8 {
    match version {
        Version::One => match feature {
            Features::LARGE => 100,
            Features::LOOPS => 80,
            Features::WIDTHS | Features::POINTERS => 65,
            Features::IRREDUCIBLE | Features::FLAGS | Features::DIVISION | Features::ASSUMPTIONS => 35,
            Features::UNDEF | Features::POISON => 15,
            Features::FLOATS => 6,
            _ => 50,
        },
        Version::Two => match feature {
            Features::WIDTHS | Features::FLAGS | Features::IDIOMS => 75,
            Features::LOOPS | Features::SELECTS => 70,
            Features::MEMORY | Features::DIVISION | Features::CALLS => 60,
            Features::FASTMATH | Features::IRREDUCIBLE | Features::ATTRIBUTES => 35,
            Features::LIFETIMES | Features::ALIASING => 35,
            Features::FLOATS | Features::ASSUMPTIONS | Features::HINTS => 25,
            Features::VECTORS => 20,
            Features::AGGREGATES | Features::EXCEPTIONS | Features::CALLEES | Features::POISON => 15,
            Features::UNDEF | Features::ATOMICS | Features::LARGE => 10,
            _ => 50,
        },
    }
}

impl fmt::Display for Features {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Features {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let unknown = |name| format!("there is no feature `{name}`; the features are {}", Self::all());
        let feature = |name: &'_ str| Self::from_name(&name.to_ascii_uppercase());
        list.split(',').filter(|name| !name.is_empty()).map(|name| feature(name).ok_or_else(|| unknown(name))).collect()
    }
}
