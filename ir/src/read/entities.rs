//! A module as a list of its top-level entities, each with its source. The editor works on these.
//!
//! An entity's references are found by scanning its tokens, so this also works for bodies and metadata nodes that the
//! reader does not understand.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::lexer::{Lexeme, Token, decimal, token_at, tokens};
use super::outline::Outline;
use super::parser::{Parser, Pointers};
use crate::{GlobalKind, Quoted, ReadError, Types, name};

/// What a module defines at its top level. Names are without their sigils.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// A variable, function or alias.
    Global(Arc<str>),
    /// A named type.
    Type(Arc<str>),
    /// A comdat.
    Comdat(Arc<str>),
    /// An attribute group.
    Group(u64),
    /// A numbered metadata node.
    Node(u64),
    /// Named metadata, such as `llvm.module.flags`.
    NamedNode(Arc<str>),
    /// The `target triple`.
    Triple,
    /// The `target datalayout`.
    DataLayout,
    /// The `source_filename`.
    SourceName,
    /// All lines of `module asm`.
    Assembly,
    /// All summaries and `uselistorder` directives.
    Directives,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntityKind {
    /// A function with a body.
    Definition,
    /// A function without one.
    Declaration,
    Other,
}

#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub symbol: Symbol,
    pub kind: EntityKind,
    pub text: Vec<u8>,
    /// The place in `text` of a function's body, a variable's initial value or what an alias stands for.
    pub contents: Range<usize>,
    /// What the body calls each parameter, with the `%`.
    pub parameters: Vec<String>,
}

/// The entities of a text, which need not define all that it names, and its types.
pub(crate) fn entities(source: &[u8]) -> Result<(Vec<Entity>, Types), ReadError> {
    let mut parser = Parser::new(source, 0, Cow::Owned(Types::starting()), Pointers::AsWritten);
    let mut entities = Vec::new();
    let outline = parser.outline(|outline, span| entities.push(Entity::read(source, outline, span)));
    outline.map_err(|stop| stop.locate(source))?;
    Ok((entities, parser.types.into_owned()))
}

impl Symbol {
    /// The symbol that a token may refer to. A name with `%` is taken as a type, though it may be a local value.
    fn named_by(token: Token, source: &[u8]) -> Option<Self> {
        let (name, number) = (|| name::normal(token.bare(source)).into(), || decimal(token.bare(source)));
        match token.kind {
            Lexeme::Global => Some(Self::Global(name())),
            Lexeme::Local => Some(Self::Type(name())),
            Lexeme::Comdat => Some(Self::Comdat(name())),
            Lexeme::Group => number().map(Self::Group),
            Lexeme::MetadataNumber => number().map(Self::Node),
            _ => None,
        }
    }

    /// The one that an entity other than a function defines.
    fn defined_by(text: &[u8]) -> Self {
        let first = token_at(text, 0);
        let second = token_at(text, first.end);
        match (first.text(text), second.text(text)) {
            _ if first.kind == Lexeme::MetadataName => Self::NamedNode(name::normal(first.bare(text)).into()),
            (b"target", b"triple") => Self::Triple,
            (b"target", _) => Self::DataLayout,
            (b"source_filename", _) => Self::SourceName,
            (b"module", _) => Self::Assembly,
            (b"attributes", _) => Self::named_by(second, text).unwrap_or(Self::Directives),
            _ => Self::named_by(first, text).unwrap_or(Self::Directives),
        }
    }
}

impl Entity {
    /// One without contents.
    pub fn new(symbol: Symbol, text: impl Into<Vec<u8>>) -> Self {
        Self { symbol, kind: EntityKind::Other, text: text.into(), contents: 0..0, parameters: Vec::new() }
    }

    /// The one at `span`, which is the last that the outline has.
    fn read(source: &[u8], outline: &Outline, span: Range<usize>) -> Self {
        let (text, first) = (&source[span.clone()], token_at(source, span.start));
        let is_global = first.kind == Lexeme::Global || matches!(first.text(source), b"define" | b"declare");
        let Some(global) = outline.globals.last().filter(|_| is_global) else {
            return Self::new(Symbol::defined_by(text), text);
        };
        let mut entity = Self::new(Symbol::Global(global.name.clone()), text);
        if let Some((_, value)) = &global.initializer {
            entity.contents = value.start - span.start..value.end - span.start;
        } else if let Some(definition) = outline.definitions.last().filter(|_| global.is_defined) {
            (entity.kind, entity.contents) = (EntityKind::Definition, definition.brace - span.start..text.len());
            entity.parameters = parameter_names(source, &definition.parameters);
        } else if global.kind == GlobalKind::Function {
            entity.kind = EntityKind::Declaration;
        }
        entity
    }

    /// The symbols that it mentions, with repetitions. They include its own, and the comdat that a bare `comdat` would
    /// mean.
    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        let comdat = if let Symbol::Global(name) = &self.symbol { Some(Symbol::Comdat(name.clone())) } else { None };
        tokens(&self.text, 0).filter_map(|token| Symbol::named_by(token, &self.text)).chain(comdat)
    }

    /// Renames a global, both where this entity defines it and where it refers to it.
    pub fn rename(&mut self, old: &str, new: &Arc<str>) {
        let is_own = matches!(&self.symbol, Symbol::Global(name) if **name == *old);
        self.replace_tokens(|token, text| match token.kind {
            Lexeme::Global if name::normal(token.bare(text)) == old => Some(format!("@{}", Quoted(new))),
            Lexeme::Word if is_own && token.text(text) == b"comdat" => {
                (token_at(text, token.end).kind != Lexeme::Mark(b'(')).then(|| format!("comdat(${})", Quoted(old)))
            }
            _ => None,
        });
        if is_own {
            self.symbol = Symbol::Global(new.clone());
        }
    }

    /// Adds to the number of each node and attribute group.
    pub fn renumber(&mut self, offset: u64) {
        self.replace_tokens(|token, text| match Symbol::named_by(token, text)? {
            Symbol::Node(number) => Some(format!("!{}", number.saturating_add(offset))),
            Symbol::Group(number) => Some(format!("#{}", number.saturating_add(offset))),
            _ => None,
        });
        if let Symbol::Node(number) | Symbol::Group(number) = &mut self.symbol {
            *number += offset;
        }
    }

    /// Removes from a function's header its metadata, and any linkage that would let it be discarded.
    pub fn expose(&mut self) {
        let (body, linkage) = (self.contents.start, token_at(&self.text, "define".len()));
        self.replace_tokens(|token, _| {
            (token.start < body && matches!(token.kind, Lexeme::MetadataName | Lexeme::MetadataNumber))
                .then(String::new)
        });
        if crate::Linkage::named(linkage.text(&self.text)).is_some_and(crate::Linkage::is_discardable) {
            let length = self.text.drain("define".len()..linkage.end).len();
            self.contents = self.contents.start - length..self.contents.end - length;
        }
    }

    fn replace_tokens(&mut self, replacement: impl Fn(Token, &[u8]) -> Option<String>) {
        let (mut text, mut copied, mut contents) = (Vec::new(), 0, self.contents.clone());
        for token in tokens(&self.text, 0) {
            let Some(new) = replacement(token, &self.text) else { continue };
            text.extend(&self.text[copied..token.start]);
            text.extend(new.bytes());
            copied = token.end;
            for (bound, old) in [(&mut contents.start, self.contents.start), (&mut contents.end, self.contents.end)] {
                if token.end <= old {
                    *bound = text.len() + old - token.end;
                }
            }
        }
        text.extend(&self.text[copied..]);
        (self.text, self.contents) = (text, contents);
    }
}

/// A parameter without a name has the next number.
fn parameter_names(source: &[u8], written: &[Option<Token>]) -> Vec<String> {
    let mut next = 0u64;
    let name = |token: &Option<Token>| {
        let name = token.map_or(next.to_string().into(), |token| name::normal(token.bare(source)));
        next = decimal(name.as_bytes()).map_or(next, |number| number.saturating_add(1));
        format!("%{}", Quoted(&name))
    };
    written.iter().map(name).collect()
}
