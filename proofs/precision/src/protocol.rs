//! The lines that pass between Thimble and another compiler. `docs/reference/prove.md` describes them.

use std::fmt::Write;

use thimble_range::Range;
use thimble_word::{Opcode, mask};

use crate::arc::Arc;
use crate::measure::size;
use crate::signature::Signature;

/// The first line, and its answer.
pub(crate) const GREETING: &str = "thimble-ranges 1";

/// What all questions about `signature` start with, as `icmp.ult samesign i1`.
pub(crate) fn heading(signature: &Signature) -> String {
    let Signature { operator, result_width, .. } = *signature;
    let predicate = match operator.opcode {
        Opcode::ICmp(predicate) => format!(".{}", predicate.name()),
        _ => String::new(),
    };
    let flags: Vec<_> = operator.flags.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
    let flags = if flags.is_empty() { "-".to_owned() } else { flags.join(",") };
    format!("{}{predicate} {flags} i{result_width}", operator.opcode.name())
}

/// As `add nuw,nsw i4 i4:3..5 i4:14..2`.
pub(crate) fn question(heading: &str, operands: impl Iterator<Item = Arc>) -> String {
    let mut line = heading.to_owned();
    operands.for_each(|arc| write!(line, " i{}:{arc}", arc.width).expect("a string takes any text"));
    line
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Unsupported,
    /// Their union. It is not kept as a [`Range`], whose coarsening could hide a missed value.
    Arcs(Vec<Arc>),
}

impl Answer {
    pub(crate) fn parse(line: &str, width: u32) -> Option<Self> {
        let end = |text: &str| text.parse().ok().filter(|&end| end <= mask(width));
        let arc = |text: &str| {
            let (first, last) = text.split_once("..")?;
            Some(Arc { width, first: end(first)?, last: end(last)? })
        };
        match line.trim() {
            "" => None,
            "unsupported" => Some(Self::Unsupported),
            "empty" => Some(Self::Arcs(Vec::new())),
            "full" => Some(Self::Arcs(vec![Arc::full(width)])),
            arcs => arcs.split_whitespace().map(arc).collect::<Option<_>>().map(Self::Arcs),
        }
    }
}

/// The number of values in the union of `arcs`, which have up to 16 bits.
pub(crate) fn union_size(arcs: &[Arc]) -> usize {
    if let [arc] = arcs {
        return size(&arc.range());
    }
    let ranges: Vec<_> = arcs.iter().map(|arc| arc.range()).collect();
    let mut values: Vec<_> = ranges.iter().flat_map(Range::members).collect();
    values.sort_unstable();
    values.dedup();
    values.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_arcs_count_once() {
        let Some(Answer::Arcs(arcs)) = Answer::parse(" 14..1 0..2  7..7\r", 4) else { panic!("three arcs") };
        assert_eq!(union_size(&arcs), 6);
    }

    #[test]
    fn anything_else_is_nonsense() {
        for line in ["", "3", "3..16", "-1..2", "1...2", "full 1..2", "0x1..2"] {
            assert_eq!(Answer::parse(line, 4), None, "{line}");
        }
    }
}
