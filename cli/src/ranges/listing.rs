//! What `thimble ranges` shows, and its two forms: JSON, and text with the facts as comments beside the code.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;
use thimble_ir::Type;
use thimble_ranger::{FloatRange, Range};

/// The column at which the comment after an instruction starts, if there is room.
const COMMENT_COLUMN: usize = 50;

#[derive(Serialize)]
pub struct Listing {
    /// The version of the JSON format. Adding keys does not change it.
    pub version: u32,
    pub functions: Vec<FunctionListing>,
}

#[derive(Serialize)]
pub struct FunctionListing {
    pub name: String,
    /// Whether a search stopped at its limit, so that some answers may be wider than they could be.
    pub cut_short: bool,
    pub blocks: Vec<BlockListing>,
}

/// A block of a function or of a path. One that no run reaches has only its code.
#[derive(Default, Serialize)]
pub struct BlockListing {
    pub label: String,
    pub possible: bool,
    pub imports: Vec<String>,
    pub exports: Vec<String>,
    /// The ranges of values that are defined in other blocks.
    pub ranges: Vec<ValueRange>,
    pub relations: Vec<Order>,
    /// The linear relations that hold at the start of a loop's header.
    pub invariants: Vec<String>,
    pub code: Vec<Line>,
    pub edges: Vec<EdgeListing>,
}

#[derive(Serialize)]
pub struct Line {
    pub text: String,
    pub range: Option<Set>,
}

#[derive(Serialize)]
pub struct EdgeListing {
    pub target: String,
    pub possible: bool,
    /// The ranges that become narrower when the edge is taken.
    pub ranges: Vec<ValueRange>,
}

#[derive(Serialize)]
pub struct ValueRange {
    pub value: String,
    pub range: Set,
}

#[derive(Serialize)]
pub struct Order {
    pub left: String,
    pub relation: String,
    pub right: String,
}

/// A range. Its numbers are strings, because most readers of JSON round what exceeds 53 bits.
#[derive(Serialize)]
pub struct Set {
    pub text: String,
    width: u32,
    intervals: Vec<[String; 2]>,
    zeros: String,
    ones: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    float: Option<FloatSet>,
}

/// The bounds of a float range, and whether it includes NaN. The enclosing set then allows every bit pattern.
#[derive(Serialize)]
struct FloatSet {
    numbers: Option<[String; 2]>,
    nan: bool,
}

impl Set {
    /// Returns `None` for the full range.
    pub fn new(range: &Range, ty: Type) -> Option<Self> {
        let (width, is_pointer) = (range.width(), matches!(ty, Type::Pointer(_)));
        let text = match range.as_constant() {
            _ if range.is_full() => return None,
            Some(0) if is_pointer => "null".to_owned(),
            Some(pattern) if width == 1 => (pattern == 1).to_string(),
            _ if is_pointer && *range == Range::full(width).without(&[0]) => "not null".to_owned(),
            _ => range.to_string(),
        };
        Some(Self::spelled(range, text))
    }

    /// The same for a float of this width.
    pub fn of_floats(range: &FloatRange, width: u32) -> Option<Self> {
        let numbers = range.numbers.map(|(low, high)| [low, high].map(|end| format!("{end:?}")));
        let float = Some(FloatSet { numbers, nan: range.nan });
        (!range.is_full()).then(|| Self { float, ..Self::spelled(&Range::full(width), range.to_string()) })
    }

    fn spelled(range: &Range, text: String) -> Self {
        let intervals = range.intervals().map(|(low, high)| [low.to_string(), high.to_string()]).collect();
        let [zeros, ones] = [range.known_zeros(), range.known_ones()].map(|bits| format!("{bits:#x}"));
        Self { text, width: range.width(), intervals, zeros, ones, float: None }
    }
}

impl BlockListing {
    /// Its ranges and relations, each as a line.
    pub fn known(&self) -> Vec<String> {
        let unreached = (!self.possible).then(|| "never reached".to_owned());
        let ranges = self.ranges.iter().map(ValueRange::to_string);
        let relations = self.relations.iter().map(Order::to_string).chain(self.invariants.iter().cloned());
        unreached.into_iter().chain(ranges).chain(relations).collect()
    }
}

impl Display for Listing {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (number, function) in self.functions.iter().enumerate() {
            writeln!(out, "{}=== {} ===", if number == 0 { "" } else { "\n" }, function.name)?;
            if function.cut_short {
                writeln!(out, "; a search stopped at its limit, so some ranges are wider than they could be")?;
            }
            function.blocks.iter().try_for_each(|block| block.fmt(out))?;
        }
        Ok(())
    }
}

impl Display for BlockListing {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(out, "\n{}:", self.label.trim_start_matches('%'))?;
        if !self.possible {
            writeln!(out, "  ; never reached")?;
        }
        for (title, values) in [("imports", &self.imports), ("exports", &self.exports)] {
            if !values.is_empty() {
                writeln!(out, "  ; {title}: {}", values.join(", "))?;
            }
        }
        self.ranges.iter().try_for_each(|range| writeln!(out, "  ; range: {range}"))?;
        self.relations.iter().try_for_each(|order| writeln!(out, "  ; relation: {order}"))?;
        self.invariants.iter().try_for_each(|invariant| writeln!(out, "  ; invariant: {invariant}"))?;
        for Line { text, range } in &self.code {
            match range {
                Some(range) => writeln!(out, "{:COMMENT_COLUMN$}; {}", format!("  {text} "), range.text),
                None => writeln!(out, "  {text}"),
            }?;
        }
        self.edges.iter().try_for_each(|edge| edge.fmt(out))
    }
}

impl Display for EdgeListing {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if !self.possible {
            writeln!(out, "  ; to {}: never taken", self.target)?;
        }
        self.ranges.iter().try_for_each(|range| writeln!(out, "  ; to {}: {range}", self.target))
    }
}

impl Display for ValueRange {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} is {}", self.value, self.range.text)
    }
}

impl Display for Order {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} {}", self.left, self.relation, self.right)
    }
}
