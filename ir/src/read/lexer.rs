//! Splits LLVM's text into tokens. Lines mean nothing, except that they end comments.

use memchr::{memchr, memmem};

use crate::name::is_plain;

/// The kinds of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lexeme {
    /// A keyword, or a type such as `i32`.
    Word,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    Integer,
    Float,
    /// `"text"`
    String,
    /// `c"text"`
    Bytes,
    /// `!name`
    MetadataName,
    /// `!12`
    MetadataNumber,
    /// `#12`
    Group,
    /// `#dbg_value`
    Record,
    /// `^12`
    Summary,
    /// `...`
    Ellipsis,
    /// Any other single byte.
    Mark(u8),
    /// A string or comment that the file ends in.
    Unclosed,
    End,
}

/// A token, by its place in the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Lexeme,
    pub start: usize,
    pub end: usize,
}

impl Token {
    #[inline]
    pub fn text(self, source: &[u8]) -> &[u8] {
        &source[self.start..self.end]
    }

    /// Its text without a label's colon or any other token's sigil.
    #[inline]
    pub fn bare(self, source: &[u8]) -> &[u8] {
        if self.kind == Lexeme::Label { &source[self.start..self.end - 1] } else { &source[self.start + 1..self.end] }
    }
}

/// The first token at or after `position`. The most common kinds are recognized here, and the others in a separate
/// function.
#[inline(always)]
pub(crate) fn token_at(source: &[u8], position: usize) -> Token {
    let mut start = match source.get(position..) {
        Some([b' ', ..]) => position + 1,
        Some([b'\n', b' ', b' ', ..]) => position + 3,
        _ => position,
    };
    if matches!(source.get(start), Some(..=b' ' | b';' | b'/')) {
        start = blanks_end(source, start);
    }
    let (kind, end) = match source.get(start..).unwrap_or_default() {
        [b'a'..=b'z', next, ..] if *next != b'"' && *next != b'0' => match run(source, start + 1, is_plain) {
            end if source.get(end) == Some(&b':') => (Lexeme::Label, end + 1),
            end => (Lexeme::Word, end),
        },
        [b'%', next, ..] if is_plain(*next) => (Lexeme::Local, run(source, start + 2, is_plain)),
        [mark @ (b',' | b'=' | b'(' | b')' | b'[' | b']'), ..] => (Lexeme::Mark(*mark), start + 1),
        [_, ..] => token_by_two_bytes(source, start),
        [] => (Lexeme::End, source.len()),
    };
    Token { kind, start: start.min(end), end }
}

/// The end of the spaces and the closed comments at `position`.
#[inline(never)]
fn blanks_end(source: &[u8], mut position: usize) -> usize {
    loop {
        let is_visible = |byte| (byte != b' ') & (byte != b'\n') & (byte != b'\t') & (byte != b'\r');
        position = first_where(source, position, is_visible).unwrap_or(source.len());
        let end = match source[position..] {
            [b';', ..] => Some(line_end(source, position)),
            [b'/', b'*', ..] => comment_end(source, position),
            _ => None,
        };
        let Some(end) = end else { return position };
        position = end;
    }
}

/// The kind and the end of the token that starts at `position`.
#[inline(never)]
fn token_by_two_bytes(source: &[u8], position: usize) -> (Lexeme, usize) {
    let (first, next) = (source[position], source.get(position + 1).copied().unwrap_or(0));
    match first {
        b'%' if next == b'"' => string(source, position + 1, Lexeme::Local),
        b'@' if next == b'"' => string(source, position + 1, Lexeme::Global),
        b'$' if next == b'"' => string(source, position + 1, Lexeme::Comdat),
        b'c' if next == b'"' => string(source, position + 1, Lexeme::Bytes),
        b'"' => match string(source, position, Lexeme::String) {
            (_, end) if source.get(end) == Some(&b':') => (Lexeme::Label, end + 1),
            other => other,
        },
        b'%' if is_plain(next) => (Lexeme::Local, run(source, position + 1, is_plain)),
        b'@' if is_plain(next) => (Lexeme::Global, run(source, position + 1, is_plain)),
        b'!' if next.is_ascii_digit() => (Lexeme::MetadataNumber, digits(source, position + 1)),
        b'!' if is_plain(next) || next == b'\\' => {
            (Lexeme::MetadataName, run(source, position + 1, |byte| is_plain(byte) || byte == b'\\'))
        }
        b'#' if next.is_ascii_digit() => (Lexeme::Group, digits(source, position + 1)),
        b'#' if is_plain(next) => (Lexeme::Record, run(source, position + 1, is_plain)),
        b'^' if next.is_ascii_digit() => (Lexeme::Summary, digits(source, position + 1)),
        b'/' if next == b'*' => (Lexeme::Unclosed, source.len()),
        b'+' if next.is_ascii_digit() => number(source, position),
        b'+' => special_float(source, position).unwrap_or((Lexeme::Mark(first), position + 1)),
        _ if is_plain(first) => word(source, position),
        _ => (Lexeme::Mark(first), position + 1),
    }
}

/// The tokens from `position` on.
pub(crate) fn tokens(source: &[u8], mut position: usize) -> impl Iterator<Item = Token> {
    std::iter::from_fn(move || {
        let token = token_at(source, position);
        position = token.end;
        (token.kind != Lexeme::End).then_some(token)
    })
}

/// Each use of a keyword, outside strings and comments. It is quick when there is none.
pub(crate) fn find_word(source: &[u8], word: &'static str) -> impl Iterator<Item = Token> {
    let limit = memmem::find_iter(source, word).last().map_or(0, |start| start + 1);
    let candidates = tokens(source, 0).take_while(move |token| token.start < limit);
    candidates.filter(move |token| token.kind == Lexeme::Word && token.text(source) == word.as_bytes())
}

/// The function and the label of each `blockaddress`.
pub(crate) fn block_addresses(source: &[u8]) -> impl Iterator<Item = (Token, Token)> {
    find_word(source, "blockaddress").filter_map(|word| {
        let mut inside = tokens(source, word.end);
        let (function, label) = (inside.nth(1)?, inside.nth(1)?);
        (function.kind == Lexeme::Global && label.kind == Lexeme::Local).then_some((function, label))
    })
}

/// The end of the group that the bracket at `position` opens, found without making tokens. `visit` sees the place of
/// each of the `marks` in it.
#[inline]
pub(crate) fn group_end<const N: usize>(
    source: &[u8],
    mut position: usize,
    marks: [u8; N],
    mut visit: impl FnMut(usize),
) -> Option<usize> {
    let open = source[position];
    let close = if open == b'(' { b')' } else { b'}' };
    let mut depth = 0usize;
    loop {
        let stops = |byte| is_among(byte, [open, close, b'"', b';', b'/']) | is_among(byte, marks);
        position = first_where(source, position, stops)?;
        match source[position] {
            b'"' => position += 1 + memchr(b'"', &source[position + 1..])?,
            b';' => position = line_end(source, position) - 1,
            b'/' if source.get(position + 1) == Some(&b'*') => position = comment_end(source, position)? - 1,
            byte if marks.contains(&byte) => visit(position),
            byte if byte == open => depth += 1,
            byte if byte == close && depth == 1 => return Some(position + 1),
            byte if byte == close => depth -= 1,
            _ => {}
        }
        position += 1;
    }
}

/// The place of the first of `marks` at or after `position`.
#[inline(always)]
pub(crate) fn first_of<const N: usize>(source: &[u8], position: usize, marks: [u8; N]) -> Option<usize> {
    first_where(source, position, |byte| is_among(byte, marks))
}

#[inline(always)]
fn is_among<const N: usize>(byte: u8, marks: [u8; N]) -> bool {
    marks.iter().fold(false, |any, &mark| any | (byte == mark))
}

/// The place of the first byte from `position` on that passes a test. A test without branches is vectorized.
#[inline(always)]
fn first_where(source: &[u8], mut position: usize, test: impl Fn(u8) -> bool) -> Option<usize> {
    while let Some(bytes) = source[position..].first_chunk::<16>() {
        let mut hits = [0; 16];
        for (hit, &byte) in hits.iter_mut().zip(bytes) {
            *hit = if test(byte) { u8::MAX } else { 0 };
        }
        match u128::from_le_bytes(hits) {
            0 => position += bytes.len(),
            hits => return Some(position + (hits.trailing_zeros() / u8::BITS) as usize),
        }
    }
    Some(position + source[position..].iter().position(|&byte| test(byte))?)
}

/// The number in the `!12` at `position`, if one is there.
#[inline]
pub(crate) fn metadata_number_at(source: &[u8], position: usize) -> Option<u64> {
    if source[position] == b'!' { decimal(&source[position + 1..digits(source, position + 1)]) } else { None }
}

/// The number that decimal digits spell, if it fits.
#[inline]
pub(crate) fn decimal(digits: &[u8]) -> Option<u64> {
    /// A number of at most this many digits fits in a `u64`.
    const FEW: usize = 19;
    let value = |digit: &u8| Some(u64::from(digit.wrapping_sub(b'0'))).filter(|&digit| digit < 10);
    match digits.len() {
        0 => None,
        1..=FEW => digits.iter().try_fold(0, |number, digit| Some(10 * number + value(digit)?)),
        _ => digits.iter().try_fold(0u64, |number, digit| number.checked_mul(10)?.checked_add(value(digit)?)),
    }
}

/// The low 128 bits of a [`Lexeme::Integer`].
#[inline]
pub(crate) fn wrapped_integer(text: &[u8]) -> u128 {
    let step = |number: u128, digit: &u8| number.wrapping_mul(10).wrapping_add(u128::from(digit - b'0'));
    match text {
        [b'-', digits @ ..] => digits.iter().fold(0, step).wrapping_neg(),
        _ => text.iter().fold(0, step),
    }
}

#[inline]
fn run(source: &[u8], mut position: usize, belongs: impl Fn(u8) -> bool) -> usize {
    while source.get(position).is_some_and(|&byte| belongs(byte)) {
        position += 1;
    }
    position
}

#[inline]
fn digits(source: &[u8], start: usize) -> usize {
    run(source, start, |byte| byte.is_ascii_digit())
}

fn line_end(source: &[u8], start: usize) -> usize {
    first_of(source, start, *b"\n\r").unwrap_or(source.len())
}

fn comment_end(source: &[u8], start: usize) -> Option<usize> {
    memmem::find(&source[start + 2..], b"*/").map(|length| start + length + 4)
}

fn string(source: &[u8], quote: usize, kind: Lexeme) -> (Lexeme, usize) {
    memchr(b'"', &source[quote + 1..]).map_or((Lexeme::Unclosed, source.len()), |length| (kind, quote + length + 2))
}

#[inline(always)]
fn word(source: &[u8], start: usize) -> (Lexeme, usize) {
    let end = run(source, start, is_plain);
    match source[start..end] {
        _ if source.get(end) == Some(&b':') => (Lexeme::Label, end + 1),
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => number(source, start),
        [b'f', b'0', b'x', ..] => (Lexeme::Float, end),
        [b'-', ..] => special_float(source, start).unwrap_or((Lexeme::Word, end)),
        [b'$', ..] => (Lexeme::Comdat, end),
        [b'.', b'.', b'.'] => (Lexeme::Ellipsis, end),
        _ => (Lexeme::Word, end),
    }
}

/// An infinity or a NaN, from its sign on: `+inf`, `-qnan` or `+snan(0x1)`.
#[cold]
fn special_float(source: &[u8], sign: usize) -> Option<(Lexeme, usize)> {
    let end = run(source, sign + 1, is_plain);
    match (&source[sign + 1..end], source.get(end)) {
        (b"inf" | b"qnan", _) => Some((Lexeme::Float, end)),
        (b"nan" | b"snan", Some(b'(')) => {
            let close = run(source, end + 1, is_plain);
            (source.get(close) == Some(&b')')).then_some((Lexeme::Float, close + 1))
        }
        _ => None,
    }
}

fn number(source: &[u8], start: usize) -> (Lexeme, usize) {
    let end = digits(source, start + 1);
    let is_hexadecimal = source[start..].starts_with(b"0x") || source[start..].starts_with(b"-0x");
    if is_hexadecimal || source[start] == b'+' || matches!(source.get(end), Some(b'.' | b'-')) {
        (Lexeme::Float, run(source, end, |byte| is_plain(byte) || byte == b'+'))
    } else {
        (Lexeme::Integer, end)
    }
}
