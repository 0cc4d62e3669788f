//! The tokens with which one line of LLVM's output refers to another, and those that only hold debug information.

use std::ops::Range;

use thimble_ir::Module;

use crate::Name;

/// The attachments that only a debugger reads.
const DEBUG_ATTACHMENTS: [&[u8]; 2] = [b"!dbg !", b"!DIAssignID !"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Global,
    /// A value, a label or a type.
    Local,
    Comdat,
    Group(u32),
    Node(u32),
    /// A comment, a debug record or a debug location, with the blanks and the comma before it.
    Nothing,
}

/// Each such token of a text, with its place.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = (Token, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let is_start = |byte: &u8| matches!(byte, b'"' | b';' | b'@' | b'%' | b'$' | b'#' | b'!');
            let (floor, start) = (at, at + text[at..].iter().position(is_start)?);
            let (token, length) = token_at(&text[start..]);
            at = start + length;
            let is_separator = |byte: &&u8| token == Some(Token::Nothing) && matches!(byte, b' ' | b',');
            let separators = text[floor..start].iter().rev().take_while(is_separator).count();
            if let Some(token) = token {
                return Some((token, start - separators..at));
            }
        }
    })
}

fn token_at(text: &[u8]) -> (Option<Token>, usize) {
    let line = || memchr::memchr(b'\n', text).unwrap_or(text.len());
    let numbered =
        |token: fn(u32) -> Token| number(&text[1..]).map_or((None, 1), |(it, end)| (Some(token(it)), 1 + end));
    match text[0] {
        b'"' => (None, name_length(text)),
        b';' => (Some(Token::Nothing), line()),
        b'@' => (Some(Token::Global), 1 + name_length(&text[1..])),
        b'%' => (Some(Token::Local), 1 + name_length(&text[1..])),
        b'$' => (Some(Token::Comdat), 1 + name_length(&text[1..])),
        b'#' if text.starts_with(b"#dbg_") => (Some(Token::Nothing), line()),
        b'#' => numbered(Token::Group),
        _ => {
            let attachment = |kind: &&[u8]| Some(kind.len() + number(text.strip_prefix(*kind)?)?.1);
            DEBUG_ATTACHMENTS
                .iter()
                .find_map(attachment)
                .map_or_else(|| numbered(Token::Node), |it| (Some(Token::Nothing), it))
        }
    }
}

/// The number that a text starts with, and its length.
pub fn number(text: &[u8]) -> Option<(u32, usize)> {
    let length = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    Some((str::from_utf8(&text[..length]).ok()?.parse().ok()?, length))
}

/// The length of the name or string that a text starts with. LLVM escapes the quotes inside one.
pub fn name_length(text: &[u8]) -> usize {
    match text {
        [b'"', rest @ ..] => memchr::memchr(b'"', rest).map_or(text.len(), |inside| inside + 2),
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(byte)).count(),
    }
}

/// The name of the global that a token spells.
pub fn global_name(token: &[u8]) -> Name {
    let read = || Some(Module::parse([token, b" = external global i8"].concat()).ok()?.globals().first()?.name.clone());
    match token {
        [b'@', b'"', inside @ .., b'"'] if inside.contains(&b'\\') || inside.iter().all(u8::is_ascii_digit) => {
            read().unwrap_or_else(|| String::from_utf8_lossy(token).into())
        }
        [b'@', b'"', name @ .., b'"'] | [b'@', name @ ..] | name => String::from_utf8_lossy(name).into(),
    }
}
