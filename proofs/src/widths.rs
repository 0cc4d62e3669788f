//! The widths that a theorem speaks of.

use std::fmt;

use thimble_word::{MAX_WIDTH, Opcode};

use crate::claims::Size;
use crate::symbolic::integer;

/// The widths to prove at, where no proof covers them all at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Widths {
    /// 1 to 8, 16, 32, 64 and 128 bits.
    #[default]
    Common,
    /// 1 to 128 bits.
    All,
}

impl Widths {
    pub(crate) fn list(self) -> impl Iterator<Item = u32> {
        (1..=MAX_WIDTH).filter(move |&width| self == Self::All || width <= 8 || width.is_power_of_two())
    }
}

/// Which widths a claim makes sense for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    /// Any one width.
    Any,
    /// A width, and a second that is less.
    Nested,
    /// A width, and a second from 2 up.
    Pair,
    /// Multiples of 16.
    Halfwords,
    /// Only the widths up to this one.
    UpTo(u32),
}

/// The widths of one query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub main: u32,
    pub second: Option<u32>,
}

impl Domain {
    pub(crate) fn of(opcode: Opcode) -> Self {
        match opcode {
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => Self::Nested,
            Opcode::SCmp | Opcode::UCmp => Self::Pair,
            Opcode::Bswap => Self::Halfwords,
            _ => Self::Any,
        }
    }

    /// The labels that stand for all of its widths at once.
    pub(crate) fn symbolic(self) -> Option<Shape> {
        let second = match self {
            Self::Any => None,
            Self::Nested => Some(integer::NARROW),
            Self::Pair => Some(integer::SECOND),
            Self::Halfwords | Self::UpTo(_) => return None,
        };
        Some(Shape { main: integer::MAIN, second })
    }

    /// Its shapes over `widths`, the smallest first.
    pub(crate) fn shapes(self, widths: Widths) -> Vec<Shape> {
        let seconds = |main: u32| match self {
            Self::Nested => widths.list().filter(|&second| second < main).map(Some).collect(),
            Self::Pair => widths.list().skip(1).map(Some).collect(),
            Self::Halfwords if !main.is_multiple_of(16) => Vec::new(),
            Self::UpTo(limit) if main > limit => Vec::new(),
            _ => vec![None],
        };
        widths.list().flat_map(|main| seconds(main).into_iter().map(move |second| Shape { main, second })).collect()
    }
}

impl Shape {
    pub(crate) fn width(self, size: Size) -> u32 {
        match size {
            Size::Main => self.main,
            Size::Second => self.second.expect("the claim's domain has a second width"),
            Size::Bit => 1,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "i{}", self.main)?;
        self.second.map_or(Ok(()), |second| write!(out, "-i{second}"))
    }
}

/// The widths for which a theorem was proved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// Every width from 1 up, and for a cast every pair.
    AllWidths,
    /// These widths, in ascending order, and for a cast every pair of them.
    Listed(Vec<u32>),
}

impl Coverage {
    pub(crate) fn of(shapes: &[Shape]) -> Self {
        let used = |width: &u32| shapes.iter().any(|shape| shape.main == *width || shape.second == Some(*width));
        Self::Listed(Widths::All.list().filter(used).collect())
    }
}

/// As `all widths` or `widths 1-8, 16`.
impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Listed(widths) = self else { return out.write_str("all widths") };
        let runs = widths.chunk_by(|before, after| before + 1 == *after).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        write!(out, "widths {}", runs.collect::<Vec<_>>().join(", "))
    }
}
