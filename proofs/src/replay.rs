//! Runs a solver's model on machine words. Only a claim that fails there too is reported as refuted.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use thimble_range::kernel::{Bits, Interval};
use thimble_word::{MachineWord, Word};

use crate::claims::{Case, Claim, Note, Size};
use crate::widths::Shape;

/// Inputs for which a kernel is wrong, or panics, on machine words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counterexample {
    /// The least width tried that has one; for a cast, the wider of the two.
    pub width: u32,
    /// The operands with their ranges, the kernel's answer, and what escaped from it.
    pub lines: Vec<String>,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "counterexample at i{}:", self.width)?;
        self.lines.iter().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

pub(crate) fn replay(claim: &impl Claim, shape: Shape, model: &[(String, u128)]) -> Option<Counterexample> {
    let mut case = Replay { shape, model, assumed: true, given: true, lines: Vec::new() };
    let fails = match catch_unwind(AssertUnwindSafe(|| claim.holds::<MachineWord>(&mut case))) {
        Ok(holds) => case.given && !holds,
        Err(_) => {
            case.lines.push("the kernel panics".to_owned());
            true
        }
    };
    (case.assumed && fails).then_some(Counterexample { width: shape.main, lines: case.lines })
}

struct Replay<'a> {
    shape: Shape,
    model: &'a [(String, u128)],
    assumed: bool,
    given: bool,
    lines: Vec<String>,
}

impl Case<MachineWord> for Replay<'_> {
    fn width(&self, size: Size) -> u32 {
        self.shape.width(size)
    }

    fn value(&mut self, name: &str, size: Size) -> MachineWord {
        let pattern = self.model.iter().find(|input| input.0 == name).map_or(0, |input| input.1);
        MachineWord::new(self.shape.width(size), pattern)
    }

    fn assume(&mut self, condition: bool) {
        self.assumed &= condition;
    }

    fn given(&mut self, condition: bool) {
        self.given &= condition;
    }

    fn note(&mut self, label: &str, note: Note<'_, MachineWord>) {
        self.lines.push(match note {
            Note::Value(value) => format!("{label} = {value:?}"),
            Note::Member(value, piece) => {
                format!("{label} = {value:?}, in {}", describe(&[piece.interval], Some(piece.bits)))
            }
            Note::Set(intervals, bits) => format!("{label} {}", describe(intervals, bits)),
            Note::Relation(relation) => format!("{label} {relation}"),
        });
    }
}

/// As `[1, 3] [5, 5] with bits 0??1`.
fn describe(intervals: &[Interval<MachineWord>], bits: Option<Bits<MachineWord>>) -> String {
    let intervals = intervals.iter().filter(|interval| !interval.is_empty());
    let parts: Vec<_> =
        intervals.map(|Interval { low, high }| format!("[{}, {}]", low.pattern(), high.pattern())).collect();
    let text = if parts.is_empty() { "nothing".to_owned() } else { parts.join(" ") };
    let Some(Bits { zeros, ones }) = bits.filter(|bits| !bits.known().is_zero()) else { return text };
    let digit =
        |index: u32| ['?', '0', '1', '!'][(zeros.pattern() >> index & 1 | (ones.pattern() >> index & 1) << 1) as usize];
    format!("{text} with bits {}", (0..zeros.width()).rev().map(digit).collect::<String>())
}
