//! Splits a body that the reader does not understand into fragments, so that it can be compared across modules.

use std::sync::Arc;

use thimble_semantics::Attributes;

use super::lexer::{Lexeme, Token, decimal, tokens};
use crate::{Metadata, Module, Quoted, Shape, Type, name};

/// A token, or what it names in its module.
#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    /// One that means the same in any module.
    Token(Vec<u8>),
    /// A global.
    Global(Arc<str>),
    /// A name with `%` that a type has. It may be that of a value too.
    Type(Arc<str>, Type),
    /// An attribute group.
    Attributes(Attributes),
    /// A numbered node.
    Metadata(Metadata),
}

impl Module {
    /// The source of a function from the end of its linkage on, without its own name and its `!dbg`s.
    pub fn fragments(&self, function: &str) -> Option<Vec<Fragment>> {
        let definition = self.definition(function)?;
        let source = &self.source[definition.prototype.start..definition.span.end];
        let mut all: Vec<Token> = tokens(source, 0).collect();
        all.remove(all.iter().position(|token| token.kind == Lexeme::Global)?);
        let (mut fragments, mut rest) = (Vec::new(), &all[..]);
        let is_location =
            |kind: &Token, node: &Token| kind.text(source) == b"!dbg" && node.kind == Lexeme::MetadataNumber;
        loop {
            rest = match rest {
                [Token { kind: Lexeme::Mark(b','), .. }, kind, node, rest @ ..] if is_location(kind, node) => rest,
                [kind, node, rest @ ..] if is_location(kind, node) => rest,
                [token, rest @ ..] => {
                    fragments.push(self.fragment(*token, source)?);
                    rest
                }
                [] => return Some(fragments),
            };
        }
    }

    fn fragment(&self, token: Token, source: &[u8]) -> Option<Fragment> {
        let (plain, name) = (|| Fragment::Token(token.text(source).into()), || name::normal(token.bare(source)));
        Some(match token.kind {
            Lexeme::Global => Fragment::Global(name().into()),
            Lexeme::Local => {
                let ty = self.types().find(&Shape::Named(Quoted(&name()).to_string().into()));
                ty.map_or_else(plain, |ty| Fragment::Type(name().into(), ty))
            }
            Lexeme::Group => Fragment::Attributes(
                self.contents.outline.groups.get(&decimal(token.bare(source))?).cloned().unwrap_or_default(),
            ),
            Lexeme::MetadataNumber => Fragment::Metadata(Metadata::Node(decimal(token.bare(source))?.try_into().ok()?)),
            _ => plain(),
        })
    }
}
