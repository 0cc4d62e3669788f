//! Cuts ranges into the pieces that kernels take. The pieces of a range always cover it.

use thimble_word::MachineWord;

use crate::Range;
use crate::kernel::{Bits, Piece};
use crate::range::{List, ends, interval};

/// The maximum number of combinations of pieces for one operation. Beyond that, the range with the most pieces is
/// replaced by its hull.
const MAX_COMBINATIONS: usize = 64;

/// A sparse range with at most this many runs is cut into them, so that `{0, 256}` is not taken for `[0, 256]`.
const MAX_RUNS: usize = 4;

/// A range that is not empty, and the intervals that cover it.
pub(crate) struct Cut<'a> {
    range: &'a Range,
    by_sign: bool,
    intervals: List,
}

impl<'a> Cut<'a> {
    /// Cuts a range into its runs if there are few, and otherwise into its intervals.
    #[inline]
    pub(crate) fn fine(range: &'a Range, by_sign: bool) -> Self {
        let mut intervals = range.finest_intervals(MAX_RUNS);
        if by_sign {
            for index in 0..intervals.len() {
                if let [Some(positive), Some(negative)] = interval(range.width(), intervals[index]).split_by_sign() {
                    intervals[index] = ends(positive);
                    intervals.push(ends(negative));
                }
            }
        }
        Self { range, by_sign, intervals }
    }

    /// Covers a range by its hull, or by one hull for each sign.
    #[inline]
    pub(crate) fn coarse(range: &'a Range, by_sign: bool) -> Self {
        let intervals = if by_sign {
            range.hulls_by_sign().into_iter().flatten().map(ends).collect()
        } else {
            range.unsigned_bounds().into_iter().collect()
        };
        Self { range, by_sign, intervals }
    }
}

/// A range that is not empty, as one piece.
#[inline]
pub(crate) fn whole(range: &Range) -> Piece<MachineWord> {
    let bounds = range.unsigned_bounds().expect("empty operands are answered without kernels");
    Piece { interval: interval(range.width(), bounds), bits: range.bits() }
}

/// Calls `visit` with each way to take one piece from every cut, of which there are at most four.
#[inline]
pub(crate) fn combine(cuts: &mut [Cut<'_>], mut visit: impl FnMut(&[Piece<MachineWord>])) {
    while cuts.iter().map(|cut| cut.intervals.len()).product::<usize>() > MAX_COMBINATIONS {
        let ragged = cuts.iter_mut().max_by_key(|cut| cut.intervals.len()).expect("there is a cut");
        *ragged = Cut::coarse(ragged.range, ragged.by_sign);
    }
    let piece = |cut: &Cut<'_>, position: usize| {
        let interval = interval(cut.range.width(), cut.intervals[position]);
        Piece { interval, bits: cut.range.bits().meet(Bits::of_interval(interval)) }
    };
    let (mut positions, mut pieces) = ([0; 4], [piece(&cuts[0], 0); 4]);
    loop {
        for (index, cut) in cuts.iter().enumerate() {
            pieces[index] = piece(cut, positions[index]);
        }
        visit(&pieces[..cuts.len()]);
        let Some(index) = (0..cuts.len()).find(|&index| positions[index] + 1 < cuts[index].intervals.len()) else {
            return;
        };
        positions[index] += 1;
        positions[..index].fill(0);
    }
}
