//! What both checkers know of a function and its values.

mod alias;
pub mod bounds;
mod domain;
mod floats;
mod subject;

use thimble_word::{Bit, Word, mask};

pub use alias::{Address, Aliases};
pub use domain::{Origin, Sample, Symbolic, Unmodelled};
pub use subject::Subject;

/// Whether a word is in one of these inclusive intervals.
pub fn within<W: Word>(word: &W, intervals: &[(u128, u128)]) -> W::Bit {
    let constant = |pattern: u128| word.constant(word.width(), pattern & mask(word.width()));
    intervals.iter().fold(word.truth(false), |found, &(low, high)| {
        let is_below = || if low == 0 { word.truth(false) } else { word.unsigned_less(&constant(low)) };
        let is_above =
            || if high == mask(word.width()) { word.truth(false) } else { constant(high).unsigned_less(word) };
        found.or(&if low == high { word.equals(&constant(low)) } else { is_below().or(&is_above()).not() })
    })
}
