//! The cursor over tokens that all parts of the reader share.
//!
//! While it records, each token that it consumes is appended to [`Parser::text`], with LLVM's spacing and with strings
//! in their canonical spelling. Templates, constants and attachments are made from that text, so it is always UTF-8.

use std::borrow::Cow;
use std::sync::Arc;

use super::MAX_NESTING;
use super::error::{Cause, Result, excerpt, invalid};
use super::lexer::{self, Lexeme, Token, decimal, token_at};
use super::numbered::Numbered;
use super::outline::Outline;
use crate::{MetadataNode, Piece, Quoted, Types, name};

/// How pointer types are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pointers {
    /// `i8*`, `i32*` and `ptr` all differ, as in LLVM 15.
    AsWritten,
    /// They are all `ptr`, as from LLVM 17 on.
    Opaque,
}

pub(crate) struct Parser<'a> {
    pub source: &'a [u8],
    /// The next token.
    pub token: Token,
    /// The end of the token before it.
    pub passed: usize,
    /// Borrowed when a text is read a second time, which should add no new types.
    pub types: Cow<'a, Types>,
    pub pointers: Pointers,
    pub has_typed_pointers: bool,
    /// Whether the elements of aggregate constants are wanted. A table can have millions.
    pub keeps_elements: bool,
    pub recording: bool,
    pub text: Vec<u8>,
    /// The globals that constants have named.
    pub global_uses: Vec<Token>,
    /// The first use of each named type.
    pub type_uses: Vec<Token>,
    /// For each numbered metadata node, a place where it is named.
    pub metadata_uses: Numbered,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a [u8], start: usize, types: Cow<'a, Types>, pointers: Pointers) -> Self {
        Self {
            source,
            token: token_at(source, start),
            passed: start,
            types,
            pointers,
            has_typed_pointers: false,
            keeps_elements: false,
            recording: false,
            text: Vec::new(),
            global_uses: Vec::new(),
            type_uses: Vec::new(),
            metadata_uses: Numbered::for_text(source.len()),
            depth: 0,
        }
    }

    /// Goes on from another place.
    #[inline(never)]
    pub fn seek(&mut self, position: usize) {
        self.passed = position;
        self.token = token_at(self.source, position);
    }

    /// Passes the next token, and records it.
    #[inline]
    pub fn advance(&mut self) -> Token {
        if self.recording {
            self.record();
        }
        self.skip()
    }

    /// Passes the next token without recording it.
    #[inline]
    pub fn skip(&mut self) -> Token {
        let token = self.token;
        self.seek(token.end);
        token
    }

    /// The token after the next.
    #[inline]
    pub fn peek(&self) -> Token {
        token_at(self.source, self.token.end)
    }

    /// The next token's text if it is a word, or else nothing.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.token.kind == Lexeme::Word { self.token.text(self.source) } else { &[] }
    }

    #[inline]
    pub fn at(&self, mark: u8) -> bool {
        self.token.kind == Lexeme::Mark(mark)
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.eat_kind(Lexeme::Mark(mark))
    }

    #[inline]
    pub fn eat_kind(&mut self, kind: Lexeme) -> bool {
        let found = self.token.kind == kind;
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word.as_bytes() && self.eat_kind(Lexeme::Word)
    }

    /// Passes the next token if it is one of `words`.
    #[inline]
    pub fn eat_any(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let next = self.word();
        let first = next.first()?;
        let word = words.iter().find(|word| word.as_bytes()[0] == *first && word.as_bytes() == next)?;
        self.advance();
        Some(word)
    }

    /// Passes the next token if it is a word that `named` knows.
    #[inline]
    pub fn keyword<T>(&mut self, named: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let found = named(Some(self.word()).filter(|word| !word.is_empty())?)?;
        self.advance();
        Some(found)
    }

    /// Runs a part of the grammar, and gives its text too.
    pub fn spelled<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Arc<str>)> {
        let (start, was_recording) = (self.text.len(), std::mem::replace(&mut self.recording, true));
        let result = part(self).map(|result| (result, self.recorded(start).into()));
        self.recording = was_recording;
        if !was_recording {
            self.text.truncate(start);
        }
        result
    }

    /// Passes a comma, unless it is the one before an instruction's metadata.
    pub fn eat_operand_comma(&mut self) -> bool {
        let Some(next) = self.at(b',').then(|| self.peek()).filter(|next| next.kind != Lexeme::MetadataName) else {
            return false;
        };
        if self.recording {
            self.record();
        }
        self.passed = std::mem::replace(&mut self.token, next).end;
        true
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { self.unexpected(&format!("`{}`", char::from(mark))) }
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.unexpected(&format!("`{word}`")) }
    }

    #[inline]
    pub fn expect_kind(&mut self, kind: Lexeme, expected: &str) -> Result<Token> {
        if self.token.kind == kind { Ok(self.advance()) } else { self.unexpected(expected) }
    }

    #[cold]
    pub fn unexpected<T>(&self, expected: &str) -> Result<T> {
        let expected = expected.to_owned();
        let cause = match self.token.kind {
            Lexeme::End | Lexeme::Unclosed => Cause::CutOff { expected },
            _ => Cause::Unexpected { expected, found: self.describe(self.token) },
        };
        invalid(self.token.start, cause)
    }

    /// A token, for a message.
    pub fn describe(&self, token: Token) -> String {
        match token.kind {
            Lexeme::Mark(byte) if !byte.is_ascii_graphic() => format!("the byte 0x{byte:02X}"),
            _ => excerpt(token.text(self.source)),
        }
    }

    /// The name in a token, in its canonical spelling.
    #[inline]
    pub fn name(&self, token: Token) -> Cow<'a, str> {
        name::normal(token.bare(self.source))
    }

    /// The bytes of a string.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let token = self.expect_kind(Lexeme::String, "a string")?;
        Ok(name::unescape(&self.source[token.start + 1..token.end - 1]))
    }

    /// A number that is not negative.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        match decimal(self.token.text(self.source)).and_then(|number| T::try_from(number).ok()) {
            Some(number) => {
                self.advance();
                Ok(number)
            }
            None => self.unexpected("a number that is neither negative nor too large"),
        }
    }

    /// The number after a token's sigil.
    pub fn number_in(&self, token: Token) -> Result<u64> {
        match decimal(token.bare(self.source)).filter(|&number| number <= u32::MAX.into()) {
            Some(number) => Ok(number),
            None => invalid(token.start, Cause::Malformed("this number is too large")),
        }
    }

    /// A number in parentheses.
    pub fn parenthesized_number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')')?;
        Ok(number)
    }

    /// Items with commas between them, and the mark that closes the list.
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.at(close);
        while more {
            item(self)?;
            more = self.eat(b',');
        }
        self.expect(close)
    }

    /// Runs a part of the grammar that can contain itself.
    pub fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return invalid(self.token.start, Cause::TooDeep);
        }
        self.depth += 1;
        let result = part(self);
        self.depth -= 1;
        result
    }

    /// Passes the group that the next token, `(` or `{`, opens.
    pub fn group(&mut self) -> Result<()> {
        self.group_noting(*b"*!")
    }

    /// Passes the body of a function. The metadata that it names is noted later, when the body is read.
    pub fn skip_body(&mut self) -> Result<()> {
        self.group_noting(*b"*")
    }

    #[inline]
    fn group_noting<const N: usize>(&mut self, marks: [u8; N]) -> Result<()> {
        let start = self.token.start;
        let (source, uses, mut has_star) = (self.source, &mut self.metadata_uses, false);
        let end = lexer::group_end(source, start, marks, |position| {
            has_star |= source[position] == b'*';
            if let Some(number) = lexer::metadata_number_at(source, position) {
                uses.insert_if_new(number, position as u32);
            }
        });
        self.has_typed_pointers |= has_star;
        let Some(end) = end else {
            let expected = format!("the bracket that closes this {}", self.describe(self.token));
            return invalid(start, Cause::CutOff { expected });
        };
        while self.recording && self.token.start < end {
            if matches!(self.token.kind, Lexeme::Mark(byte) if !byte.is_ascii_graphic()) {
                return self.unexpected("LLVM IR");
            }
            self.advance();
        }
        self.seek(end);
        Ok(())
    }

    /// Passes a group in parentheses, if one is next.
    pub fn optional_group(&mut self) -> Result<()> {
        if self.at(b'(') { self.group() } else { Ok(()) }
    }

    /// `!12`.
    #[inline]
    pub fn metadata_number(&mut self) -> Result<u32> {
        let token = self.advance();
        let number = self.number_in(token)?;
        self.metadata_uses.insert_if_new(number, token.start as u32);
        Ok(number as u32)
    }

    /// The numbered node, read where it is defined. The parser then goes on where it was.
    pub fn node_at(&mut self, outline: &Outline, number: u32) -> Option<MetadataNode> {
        let start = outline.metadata.get(number.into())?;
        let (token, passed, was_recording) = (self.token, self.passed, std::mem::replace(&mut self.recording, false));
        self.seek(start as usize);
        let node = self.metadata_node().ok();
        (self.token, self.passed, self.recording) = (token, passed, was_recording);
        node
    }

    /// Passes a metadata node without reading it: `!12`, `!{...}`, `!"text"` or `!DIExpression(...)`.
    pub fn skip_metadata(&mut self) -> Result<()> {
        if self.token.kind == Lexeme::MetadataNumber {
            return self.metadata_number().map(drop);
        }
        if self.eat_kind(Lexeme::MetadataName) {
            return if self.at(b'(') { self.group() } else { self.unexpected("`(`") };
        }
        if !self.eat(b'!') {
            return self.unexpected("metadata");
        }
        if self.at(b'{') { self.group() } else { self.expect_kind(Lexeme::String, "`{` or a string").map(drop) }
    }

    /// The text that was recorded from `start` on, without a leading space.
    pub fn recorded(&self, start: usize) -> &str {
        str::from_utf8(self.text[start..].trim_ascii_start()).expect("what is recorded is UTF-8")
    }

    /// Records spacing that the rules would not put before the next token.
    pub fn space(&mut self, spacing: &str) {
        if self.recording {
            self.text.extend(spacing.bytes());
        }
    }

    /// Records a hole in place of all that was recorded from `start` on.
    #[inline]
    pub fn hole(&mut self, start: usize, hole: Piece) {
        if self.recording {
            self.text.truncate(start);
            self.separate(Lexeme::Word);
            hole.append_to(&mut self.text);
        }
    }

    #[inline]
    fn separate(&mut self, next: Lexeme) {
        let is_joined = match (self.text.as_slice(), next) {
            ([] | [.., b' ' | b'(' | b'[' | b'<' | b'!' | b'='] | [.., b'!', b'{'], _) => true,
            ([.., last], Lexeme::Mark(b'}')) => *last == b'{',
            (_, Lexeme::Mark(mark)) => matches!(mark, b',' | b'(' | b')' | b']' | b'>' | b'*' | b':' | b'='),
            _ => false,
        };
        if !is_joined {
            self.text.push(b' ');
        }
    }

    fn record(&mut self) {
        self.separate(self.token.kind);
        let text = self.token.text(self.source);
        match (text, self.source[self.token.start..].first_chunk::<16>()) {
            ([_, .., b'"'] | [.., b'"', b':'], _) => self.record_quoted(text),
            // A copy of fixed length avoids a call of `memcpy`.
            (_, Some(chunk)) if text.len() <= chunk.len() => {
                let end = self.text.len() + text.len();
                self.text.extend_from_slice(chunk);
                self.text.truncate(end);
            }
            _ => self.text.extend_from_slice(text),
        }
    }

    #[cold]
    fn record_quoted(&mut self, text: &[u8]) {
        let inside = |prefix: usize| name::escape(&name::unescape(&text[prefix + 1..text.len() - 1]));
        let spelling = match self.token.kind {
            Lexeme::String => format!("\"{}\"", inside(0)),
            Lexeme::Bytes => format!("c\"{}\"", inside(1)),
            Lexeme::Label => format!("{}:", Quoted(&self.name(self.token))),
            _ => format!("{}{}", char::from(text[0]), Quoted(&self.name(self.token))),
        };
        self.text.extend(spelling.bytes());
    }
}
