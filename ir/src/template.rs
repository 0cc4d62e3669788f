//! The holes in an instruction's text.
//!
//! A hole is a control character, a decimal number and another control character. Strings in a template have their
//! control characters escaped, so nothing else looks like one.

use std::fmt;
use std::ops::Range;

use crate::Template;

const OPERAND: char = '\u{1}';
const LABEL: char = '\u{2}';
const END: char = '\u{3}';

/// A part of a [`Template`]. Its `Display` is its form inside one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece<'a> {
    /// Text.
    Text(&'a str),
    /// The operand of this number, without its type.
    Operand(usize),
    /// The target of the successor of this number, without the word `label`.
    Label(usize),
}

impl fmt::Display for Piece<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::Operand(number) => write!(out, "{OPERAND}{number}{END}"),
            Self::Label(number) => write!(out, "{LABEL}{number}{END}"),
        }
    }
}

impl Piece<'_> {
    /// Adds its form to the text of a template.
    #[inline]
    pub(crate) fn append_to(self, text: &mut Vec<u8>) {
        match self {
            Self::Operand(number @ 0..10) => text.extend([OPERAND as u8, b'0' + number as u8, END as u8]),
            Self::Label(number @ 0..10) => text.extend([LABEL as u8, b'0' + number as u8, END as u8]),
            _ => text.extend(self.to_string().bytes()),
        }
    }
}

/// The place of a hole in a template's text. It is found once, because many instructions share a template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hole {
    span: Range<u32>,
    number: u32,
    is_label: bool,
}

impl Hole {
    fn at(text: &str, start: usize) -> Self {
        let digits = text[start + 1..].bytes().take_while(u8::is_ascii_digit);
        let (number, length) =
            digits.fold((0, 0), |(number, length), digit| (10 * number + u32::from(digit - b'0'), length + 1));
        let is_label = text.as_bytes()[start] == LABEL as u8;
        Self { span: start as u32..(start + length + 2) as u32, number, is_label }
    }
}

impl Template {
    pub(crate) fn new(text: impl Into<Box<str>>) -> Self {
        let text: Box<str> = text.into();
        let starts = memchr::memchr2_iter(OPERAND as u8, LABEL as u8, text.as_bytes());
        Self { holes: starts.map(|start| Hole::at(&text, start)).collect(), text }
    }

    /// Its text and holes, in order.
    #[inline]
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let (mut holes, mut position) = (self.holes.iter().peekable(), 0);
        std::iter::from_fn(move || {
            if let Some(hole) = holes.next_if(|hole| hole.span.start as usize == position) {
                position = hole.span.end as usize;
                return Some(if hole.is_label { Piece::Label } else { Piece::Operand }(hole.number as usize));
            }
            let end = holes.peek().map_or(self.text.len(), |hole| hole.span.start as usize);
            let start = std::mem::replace(&mut position, end);
            (start < end).then(|| Piece::Text(&self.text[start..end]))
        })
    }

    /// Whether it is that of a debug record that marks a label.
    pub fn marks_label(&self) -> bool {
        self.begins_with_any(["#dbg_label", "llvm.dbg.label"])
    }

    /// Whether it is that of a debug record that declares where a variable lives.
    pub fn declares_variable(&self) -> bool {
        self.begins_with_any(["#dbg_declare", "llvm.dbg.declare"])
    }

    fn begins_with_any(&self, names: [&str; 2]) -> bool {
        matches!(self.pieces().next(), Some(Piece::Text(start)) if names.iter().any(|name| start.contains(name)))
    }

    /// Whether it is the text of a debug record, and not of an instruction.
    pub(crate) fn is_record(&self) -> bool {
        self.text.starts_with('#')
    }
}
