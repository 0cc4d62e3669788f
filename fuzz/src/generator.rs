//! Generates valid modules from bytes, which come from a seed or from a coverage-guided fuzzer.
//!
//! A [`Generator`] first draws the [`Features`] of a case, and then a module that uses only those. Every symbol that
//! the module defines has the case's number in its name, so modules with different numbers can be joined.

mod features;
mod v1;
mod v2;

use std::fmt;

use arbitrary::Unstructured;
use serde::{Deserialize, Serialize};
use thimble_ir::Module;
use thimble_validate::dice::{Dice, digest};
use thimble_validate::inputs::Search;

use self::features::Chances;
pub use self::features::Features;
use crate::{Case, case_seed, entropy};

/// A version fixes which case each seed generates. Stored campaigns and baselines record its number, so a released
/// version must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
#[non_exhaustive]
pub enum Version {
    /// Branches and loops over integers, with a little memory.
    One = 1,
    /// Also floats, vectors, aggregates, arrays, alias information, exceptions and the idioms of peepholes.
    Two = 2,
}

impl Version {
    /// The version of new campaigns.
    pub const LATEST: Self = Self::Two;

    /// The features that its cases can have.
    pub fn features(self) -> Features {
        match self {
            Self::One => Features::all().iter().filter(|feature| feature.bits() <= Features::LARGE.bits()).collect(),
            Self::Two => Features::all(),
        }
    }

    /// Enough bytes for its largest module.
    fn entropy_bytes(self) -> usize {
        match self {
            Self::One => 6 << 10,
            Self::Two => 16 << 10,
        }
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version as Self
    }
}

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let known = [Self::One, Self::Two].into_iter().find(|&version| u32::from(version) == number);
        known.ok_or_else(|| format!("there is no generator {number}; the latest is {}", Self::LATEST))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        u32::from(*self).fmt(out)
    }
}

/// A version of the generator, with the features that it may use and how often it uses each.
///
/// ```
/// use thimble_fuzz::generator::{Features, Generator, Version};
///
/// let generator = Generator::new(Version::LATEST, Features::all()).with_percent(Features::LOOPS, 100);
/// assert!(generator.case(1, 0).features.contains(Features::LOOPS));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator {
    version: Version,
    allowed: Features,
    chances: Chances,
}

impl Default for Generator {
    /// The latest version, with all its features.
    fn default() -> Self {
        Self::new(Version::LATEST, Features::all())
    }
}

impl Generator {
    /// A generator that uses each of the allowed features as often as is usual for its version.
    pub fn new(version: Version, allowed: Features) -> Self {
        Self { version, allowed: allowed & version.features(), chances: Chances::usual(version) }
    }

    /// The features that its cases may have.
    pub fn allowed(&self) -> Features {
        self.allowed
    }

    /// How many cases in a hundred draw this one feature.
    pub fn percent(&self, feature: Features) -> u8 {
        if self.allowed.contains(feature) { self.chances.of(feature) } else { 0 }
    }

    /// Makes `percent` cases in a hundred draw each of these features, if it is allowed.
    #[must_use]
    pub fn with_percent(mut self, features: Features, percent: u8) -> Self {
        features.iter().for_each(|feature| self.chances.set(feature, percent));
        self
    }

    /// Case `number` of the campaign with this seed.
    pub fn case(&self, seed: u64, number: u64) -> Case {
        let seed = case_seed(seed, number);
        self.case_from(&entropy(seed, self.version.entropy_bytes()), seed, number)
    }

    /// The [`Case::features`] of [`Self::case`], at a small part of its cost.
    pub fn features_of(&self, seed: u64, number: u64) -> Features {
        let bytes = entropy(case_seed(seed, number), Chances::BYTES);
        self.draw_features(&mut Dice(&mut Unstructured::new(&bytes)))
    }

    /// The case that a coverage-guided fuzzer's bytes encode.
    pub(crate) fn case_of_bytes(&self, bytes: &[u8]) -> Case {
        self.case_from(bytes, digest(bytes), 0)
    }

    /// The module that some bytes encode, and its features. Its only externally visible function is `@f<number>`.
    pub fn module(&self, bytes: &mut Unstructured, number: u64) -> (Module, Features) {
        let mut dice = Dice(bytes);
        let features = self.draw_features(&mut dice);
        let module = match self.version {
            Version::One => v1::module(dice, features, number),
            Version::Two => v2::module(dice, features, number),
        };
        (module, features)
    }

    fn case_from(&self, bytes: &[u8], seed: u64, number: u64) -> Case {
        let (module, features) = self.module(&mut Unstructured::new(bytes), number);
        if self.version == Version::One {
            return Case::generated(self.version, module, features, seed, self.allowed.search());
        }
        let search = Search { wanted: 1, attempts: 4, fuel: v2::FUEL, ..features.search() };
        let mut case = Case::generated(self.version, module, features, seed, search);
        v2::add_trials_at_edges(&mut case, self.allowed);
        case
    }

    fn draw_features(&self, dice: &mut Dice) -> Features {
        self.chances.draw(self.version, dice) & self.allowed
    }
}
