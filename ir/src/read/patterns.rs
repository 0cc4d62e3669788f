//! Parses each kind of instruction once. Nine instructions in ten repeat an earlier one, apart from their local names.
//!
//! The *pattern* of an instruction is its text from the opcode up to the metadata or the end of the line, with a hole
//! for each local name:
//!
//! ```text
//! %sum = add nsw i32 %x, 1, !dbg !7      has the pattern      add nsw i32 _, 1
//! ```
//!
//! Finding a pattern is only a guess, made without the grammar. A pattern is remembered once the grammar has confirmed
//! it: the instruction ended where the pattern does, and its holes were exactly its local operands and its labels. The
//! grammar never looks at the spelling of those, so it would read any other text with that pattern in the same way.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_semantics::Environment;

use super::body::Body;
use super::error::Result;
use super::lexer::{Lexeme, Token, first_of, token_at};
use crate::{Constant, Node, Op, Type, Value};

/// Stands for a local name in a pattern. It cannot be confused with text, because it would end the pattern there.
const HOLE: u8 = b'\n';

/// How far a line is searched for its end. A whole module may be on one line, and must still be read in linear time.
const MAX_LINE: usize = 1024;

/// The source, up to where the search for the end of a line gives up.
#[inline]
pub(super) fn within_reach(source: &[u8], start: usize) -> &[u8] {
    &source[..source.len().min(start + MAX_LINE)]
}

/// The patterns of a module so far, and that of the current instruction.
#[derive(Default)]
pub(super) struct Patterns {
    known: FxHashMap<Box<[u8]>, Rc<Meaning>>,
    text: Vec<u8>,
    holes: Vec<Token>,
    /// Where the values that the grammar has looked up for the current instruction are named.
    pub value_uses: Vec<usize>,
    /// The same for its labels.
    pub label_uses: Vec<usize>,
}

/// Where a pattern ends in the source, and the token after it.
#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub position: usize,
    next: Token,
}

/// What the grammar made of a pattern.
struct Meaning {
    environment: Environment,
    op: Op,
    ty: Type,
    operands: SmallVec<[(Operand, Type); 3]>,
    /// The hole of each successor.
    labels: SmallVec<[usize; 2]>,
}

enum Operand {
    Hole(usize),
    /// With its value in the last function that used it, and where that function's body starts.
    Constant(Arc<Constant>, Cell<(Value, usize)>),
}

impl Patterns {
    /// Makes the pattern that starts at `opcode` the current one. `None` if the instruction does not seem to have one.
    #[inline]
    pub fn scan(&mut self, source: &[u8], opcode: Token) -> Option<Ending> {
        self.text.clear();
        self.holes.clear();
        self.value_uses.clear();
        self.label_uses.clear();
        let starts_with_type = match opcode.text(source) {
            b"phi" | b"switch" | [] | [b'#', ..] => return None,
            word => matches!(word, b"getelementptr" | b"alloca" | b"load"),
        };
        let (near, mut position) = (within_reach(source, opcode.start), opcode.start);
        loop {
            let stop = first_of(near, position, *b"%!\n\r")?;
            self.text.extend_from_slice(&source[position..stop]);
            if source[stop] != b'%' {
                return self.end_at(source, stop);
            }
            let name =
                Some(token_at(source, stop)).filter(|name| name.kind == Lexeme::Local && name.end <= near.len())?;
            // The names of types look like those of values, and must stay in the text.
            if source[stop - 1] == b'(' || (starts_with_type && !self.text.contains(&b',')) {
                self.text.extend_from_slice(Some(name.text(source)).filter(|it| is_one_name(it))?);
            } else {
                self.text.push(HOLE);
                self.holes.push(name);
            }
            position = name.end;
        }
    }

    /// Ends the pattern at a line break or before `, !`, provided that what follows can continue no instruction.
    #[inline]
    fn end_at(&mut self, source: &[u8], stop: usize) -> Option<Ending> {
        if source[stop] != b'!' {
            let next = token_at(source, stop);
            return follows_an_instruction(source, next).then_some(Ending { position: stop, next });
        }
        self.text.truncate(self.text.strip_suffix(b", ")?.len());
        let comma = Token { kind: Lexeme::Mark(b','), start: stop - 2, end: stop - 1 };
        source.get(stop + 1)?.is_ascii_alphabetic().then_some(Ending { position: comma.start, next: comma })
    }

    fn hole_at(&self, start: usize) -> Option<usize> {
        self.holes.binary_search_by_key(&start, |hole| hole.start).ok()
    }

    /// Whether the grammar has looked up each hole once, and nothing else.
    fn is_confirmed(&self) -> bool {
        let mut uses: SmallVec<[usize; 8]> = self.value_uses.iter().chain(&self.label_uses).copied().collect();
        uses.sort_unstable();
        uses.into_iter().eq(self.holes.iter().map(|hole| hole.start))
    }
}

/// Whether a name that stays in a pattern hides neither a line break nor another local name.
#[inline]
fn is_one_name(text: &[u8]) -> bool {
    memchr::memchr2(HOLE, b'%', &text[1..]).is_none()
}

/// Whether a token ends any complete instruction before it. Lines mean nothing, so the next line might continue one.
#[inline]
fn follows_an_instruction(source: &[u8], token: Token) -> bool {
    match token.kind {
        Lexeme::Local | Lexeme::Label | Lexeme::Record | Lexeme::Mark(b'}') => true,
        Lexeme::Word => matches!(
            token.text(source),
            b"store" | b"br" | b"call" | b"tail" | b"invoke" | b"switch" | b"ret" | b"unreachable"
        ),
        _ => false,
    }
}

impl Body<'_, '_> {
    /// Reads the current instruction up to its metadata, if its pattern is known.
    #[inline]
    pub fn recall(&mut self, ending: Ending) -> Result<Option<(Op, Type)>> {
        let patterns = &self.shared.patterns;
        let known = patterns.known.get(&patterns.text[..]).filter(|known| known.environment == self.environment);
        let Some(meaning) = known.cloned() else { return Ok(None) };
        for (operand, ty) in &meaning.operands {
            let value = match operand {
                Operand::Hole(hole) => self.use_value(self.shared.patterns.holes[*hole], *ty)?,
                Operand::Constant(constant, last) => {
                    if last.get().1 != self.brace {
                        last.set((self.function.shared_constant(*ty, constant), self.brace));
                    }
                    last.get().0
                }
            };
            self.operands.push(value);
        }
        for &hole in &meaning.labels {
            let block = self.use_block(self.shared.patterns.holes[hole])?;
            self.targets.push(block.into());
        }
        (self.parser.passed, self.parser.token) = (ending.position, ending.next);
        Ok(Some((meaning.op.clone(), meaning.ty)))
    }

    /// Remembers what the grammar has made of the current pattern, unless the pattern was a wrong guess.
    pub fn remember(&mut self, node: &Node) {
        if let Some(meaning) = self.meaning_of(node) {
            let patterns = &mut self.shared.patterns;
            patterns.known.insert(patterns.text[..].into(), Rc::new(meaning));
        }
    }

    fn meaning_of(&self, node: &Node) -> Option<Meaning> {
        let patterns = &self.shared.patterns;
        if !patterns.is_confirmed() || patterns.label_uses.len() != self.successors() {
            return None;
        }
        let (mut uses, mut operands) = (patterns.value_uses.iter(), SmallVec::new());
        for &value in &node.operands {
            let operand = match &self.function[value].op {
                // Its block belongs to this function alone.
                Op::Constant(constant) if matches!(**constant, Constant::BlockAddress(_)) => return None,
                Op::Constant(constant) => Operand::Constant(constant.clone(), Cell::new((value, self.brace))),
                _ => Operand::Hole(patterns.hole_at(*uses.next()?)?),
            };
            operands.push((operand, self.function[value].ty));
        }
        let labels = patterns.label_uses.iter().map(|&start| patterns.hole_at(start)).collect::<Option<_>>()?;
        let meaning = Meaning { environment: self.environment, op: node.op.clone(), ty: node.ty, operands, labels };
        uses.next().is_none().then_some(meaning)
    }
}
