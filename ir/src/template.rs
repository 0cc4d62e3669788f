//! The holes in an instruction's text.
//!
//! A hole is a control character, a decimal number and another control character. Strings in a template have their
//! control characters escaped, so nothing else looks like one.

use std::fmt;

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

impl Template {
    pub(crate) fn new(text: impl Into<Box<str>>) -> Self {
        Self { text: text.into() }
    }

    /// Its text and holes, in order.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut rest = &*self.text;
        std::iter::from_fn(move || {
            let first = char::from(*rest.as_bytes().first()?);
            if first != OPERAND && first != LABEL {
                let length = memchr::memchr2(OPERAND as u8, LABEL as u8, rest.as_bytes()).unwrap_or(rest.len());
                let text;
                (text, rest) = rest.split_at(length);
                return Some(Piece::Text(text));
            }
            let digits = rest.bytes().skip(1).take_while(u8::is_ascii_digit);
            let (number, length) =
                digits.fold((0, 0), |(number, length), digit| (10 * number + usize::from(digit - b'0'), length + 1));
            rest = &rest[length + 2..];
            Some(if first == OPERAND { Piece::Operand(number) } else { Piece::Label(number) })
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
