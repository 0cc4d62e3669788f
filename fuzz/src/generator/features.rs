//! What a generated function may contain. Each case has only some of it, as a bug often hides behind another feature.

use std::fmt;
use std::str::FromStr;

use thimble_validate::dice::Dice;
use thimble_validate::inputs::Search;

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
        /// Calls of external and internal functions.
        const CALLS = 1 << 10;
        /// `llvm.assume` and `unreachable`.
        const ASSUMPTIONS = 1 << 11;
        /// `range`, `noundef`, `nonnull` and the like.
        const ATTRIBUTES = 1 << 12;
        /// `undef`, as a constant, an argument or the contents of an alloca.
        const UNDEF = 1 << 13;
        /// `poison`, as a constant or an argument, and `freeze`.
        const POISON = 1 << 14;
        /// Floating-point comparisons and bit casts.
        const FLOATS = 1 << 15;
        /// More than two branches or loops in a function. Small cases are several times as quick to test.
        const LARGE = 1 << 16;
    }
}

impl Features {
    /// The search for the inputs of a case that has these.
    pub(crate) fn search(self) -> Search {
        Search { poison: self.contains(Self::POISON), undef: self.contains(Self::UNDEF), ..Search::default() }
    }

    /// Some of these, for one case.
    pub(super) fn sample(self, dice: &mut Dice) -> Self {
        let percent = |feature| match feature {
            Self::LOOPS => 80,
            Self::WIDTHS | Self::POINTERS => 65,
            Self::IRREDUCIBLE | Self::FLAGS | Self::DIVISION | Self::ASSUMPTIONS => 35,
            Self::UNDEF | Self::POISON => 15,
            Self::FLOATS => 6,
            _ => 50,
        };
        Self::all().iter().filter(|&feature| feature == Self::LARGE || dice.chance(percent(feature))).collect::<Self>()
            & self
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
