//! Represents words as sequences of bytes, each of which remembers the term that it was extracted from.
//!
//! So a word that is stored and loaded again comes back as the same term, and the memories of two paths are merged word
//! by word. Otherwise the solver would see nothing but bytes.

use smallvec::SmallVec;
use thimble_smt::{Term, Terms, Truth};
use thimble_word::Word;

/// The most bytes that a term has.
const MAX_LANES: usize = 16;

/// One byte of a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lane<'t> {
    Constant(u8),
    /// The byte with this index in a term, counted from the least significant.
    Of(Term<'t>, u32),
}

/// The bytes of a word, from the least significant.
pub(super) type Lanes<'t> = SmallVec<[Lane<'t>; 8]>;

/// How a byte relates to the next less significant one.
#[derive(Clone, Copy, PartialEq)]
enum Seam {
    SameTerm,
    OtherTerm,
    Constants,
    /// One of the two is constant.
    Edge,
}

fn seam(below: Lane<'_>, above: Lane<'_>) -> Seam {
    match (below, above) {
        (Lane::Of(term, number), Lane::Of(..)) if above == Lane::Of(term, number + 1) => Seam::SameTerm,
        (Lane::Of(..), Lane::Of(..)) => Seam::OtherTerm,
        (Lane::Constant(_), Lane::Constant(_)) => Seam::Constants,
        _ => Seam::Edge,
    }
}

/// The bytes of a term whose width is a multiple of 8.
pub(super) fn split(term: Term<'_>) -> Lanes<'_> {
    let (pattern, numbers) = (term.pattern(), 0..term.width() / 8);
    numbers
        .map(|number| pattern.map_or(Lane::Of(term, number), |it| Lane::Constant((it >> (8 * number)) as u8)))
        .collect()
}

/// The term that has these bytes.
pub(super) fn join<'t>(terms: &'t Terms, lanes: &[Lane<'t>]) -> Term<'t> {
    let width = 8 * lanes.len() as u32;
    let (mut joined, mut constant, mut position) = (terms.constant(width, 0), 0, 0);
    for run in lanes.chunk_by(|&below, &above| seam(below, above) == Seam::SameTerm) {
        let length = 8 * run.len() as u32;
        match run[0] {
            Lane::Constant(byte) => constant |= u128::from(byte) << position,
            Lane::Of(term, number) => {
                let lowered = term.lshr(&terms.constant(term.width(), (8 * number).into()));
                // The bits above the run need masking, unless they are zero or get shifted out.
                let is_clean = 8 * number + length == term.width() || position + length == width;
                let part = if is_clean { lowered } else { lowered.resize(length) };
                joined = joined.or(&part.resize(width).shl(&terms.constant(width, position.into())));
            }
        }
        position += length;
    }
    joined.or(&terms.constant(width, constant))
}

/// The bytes of `then` if the condition holds, and else those of `otherwise`, using one `ite` per word and not per
/// byte.
pub(super) fn select<'t>(condition: Truth<'t>, then: &[Lane<'t>], otherwise: &[Lane<'t>]) -> Lanes<'t> {
    let (terms, mut chosen) = (condition.term().terms(), Lanes::new());
    for end in 1..=then.len() {
        let start = chosen.len();
        let is_cut = end == then.len()
            || end - start == MAX_LANES
            || match [then, otherwise].map(|lanes| seam(lanes[end - 1], lanes[end])) {
                [Seam::OtherTerm, _] | [_, Seam::OtherTerm] => true,
                [Seam::SameTerm, _] | [_, Seam::SameTerm] => false,
                [Seam::Constants, Seam::Constants] => end.is_multiple_of(8),
                [Seam::Edge, _] | [_, Seam::Edge] => true,
            };
        let (then, otherwise) = (&then[start..end], &otherwise[start..end]);
        if is_cut && then == otherwise {
            chosen.extend_from_slice(then);
        } else if is_cut {
            chosen.extend(split(Term::select(&condition, &join(terms, then), &join(terms, otherwise))));
        }
    }
    chosen
}
