//! The canonical spelling of a name or string, whatever quotes and escapes the source used.
//!
//! A name is stored without sigil or quotes. Only these are escaped: a quote, a backslash, a control character, a byte
//! that is not UTF-8, and the first digit of a quoted name, which distinguishes `@"0"` from `@0`.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Whether a byte may be part of a name without quotes.
#[inline]
pub(crate) fn is_plain(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

/// Whether a name in its canonical spelling is only a number.
pub(crate) fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// The canonical spelling of a name that is written as `written`, without its sigil.
pub(crate) fn normal(written: &[u8]) -> Cow<'_, str> {
    match written {
        [b'"', inside @ .., b'"'] if is_verbatim(inside) => Cow::Borrowed(str::from_utf8(inside).expect("it is ASCII")),
        [b'"', inside @ .., b'"'] => Cow::Owned(of_bytes(&unescape(inside))),
        _ => Cow::Borrowed(str::from_utf8(written).expect("a name without quotes is ASCII")),
    }
}

/// Whether the text inside a quoted name is already canonical, as it usually is.
fn is_verbatim(inside: &[u8]) -> bool {
    let is_literal = |byte: &u8| matches!(byte, b' '..=b'~') & (*byte != b'\\');
    inside.iter().fold(true, |all, byte| all & is_literal(byte)) && !inside.iter().all(u8::is_ascii_digit)
}

/// The canonical spelling of the name that has these bytes.
pub(crate) fn of_bytes(bytes: &[u8]) -> String {
    let name = escape(bytes);
    if is_number(&name) { format!("\\3{name}") } else { name }
}

/// The bytes that the inside of a string stands for.
pub(crate) fn unescape(mut inside: &[u8]) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(inside.len());
    while let Some(&first) = inside.first() {
        let (byte, length) = match *inside {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                digit(high).zip(digit(low)).map_or((first, 1), |(high, low)| (high << 4 | low, 3))
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        inside = &inside[length..];
    }
    bytes
}

/// The inside of a string that stands for `bytes`.
pub(crate) fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    let escape = |text: &mut String, bytes: &[u8]| text.extend(bytes.iter().map(|byte| format!("\\{byte:02X}")));
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || matches!(character, '"' | '\\') {
                escape(&mut text, character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(character);
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// Whether a name that is no number must be written in quotes.
pub(crate) fn needs_quotes(name: &str) -> bool {
    name.bytes().next().is_none_or(|first| first.is_ascii_digit()) || !name.bytes().all(is_plain)
}

/// Shows a name as LLVM reads it after a sigil.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_number(self.0) || !needs_quotes(self.0) {
            return out.write_str(self.0);
        }
        out.write_char('"')?;
        out.write_str(self.0)?;
        out.write_char('"')
    }
}
