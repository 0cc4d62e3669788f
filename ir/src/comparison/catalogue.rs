//! The text of all that one module defines, by name.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Mismatch;
use crate::read::lexer::{Lexeme, Token, block_addresses, tokens};
use crate::{Function, Module, name};

/// A name that holds in the whole module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    Global(Arc<str>),
    Type(Arc<str>),
}

impl Name {
    pub fn mismatch(&self) -> Mismatch {
        match self {
            Self::Global(name) => Mismatch::Global(name.clone()),
            Self::Type(name) => Mismatch::Type(name.clone()),
        }
    }
}

/// A type, a variable, an alias or a function.
#[derive(Clone, Copy)]
pub(super) struct Entity<'m> {
    /// Its text, without a function's body.
    pub header: &'m [u8],
    pub is_function: bool,
    /// All the text of a function that has a body.
    whole: Option<&'m [u8]>,
}

impl Entity<'_> {
    pub fn has_section(&self) -> bool {
        tokens(self.header, 0).any(|token| token.text(self.header) == b"section")
    }
}

pub(super) struct Catalogue<'m> {
    pub module: &'m Module,
    /// The data layout and the triple.
    pub target: [Vec<u8>; 2],
    pub assembly: Vec<Vec<u8>>,
    entities: Vec<(Name, Entity<'m>)>,
    numbers: FxHashMap<Name, usize>,
    /// What each definition of an attribute group has between its braces.
    groups: FxHashMap<&'m [u8], Vec<&'m [u8]>>,
    /// For each function, the labels that a `blockaddress` names, numbered by their first appearance.
    addressed: FxHashMap<Arc<str>, FxHashMap<Arc<str>, usize>>,
}

impl<'m> Catalogue<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (target, assembly, entities, numbers, groups, addressed) = Default::default();
        let mut catalogue = Self { module, target, assembly, entities, numbers, groups, addressed };
        let (source, outline) = (&module.source, &module.contents.outline);
        let mut definitions = outline.definitions.iter().peekable();
        for span in &outline.entities {
            let definition = definitions.next_if(|definition| definition.span.start == span.start);
            let header = &source[span.start..definition.map_or(span.end, |definition| definition.brace)];
            catalogue.add(header, definition.map(|_| &source[span.clone()]));
        }
        for (function, label) in block_addresses(source) {
            let labels = catalogue.addressed.entry(name::normal(function.bare(source)).into()).or_default();
            let number = labels.len();
            labels.entry(name::normal(label.bare(source)).into()).or_insert(number);
        }
        catalogue
    }

    fn add(&mut self, header: &'m [u8], whole: Option<&'m [u8]>) {
        let start: Vec<_> = tokens(header, 0).take(4).collect();
        let named = |token: Token| Arc::<str>::from(name::normal(token.bare(header)));
        let string = |token: Token| name::unescape(&header[token.start + 1..token.end - 1]);
        let name = match (start[0].kind, start[0].text(header)) {
            (Lexeme::Global, _) => Name::Global(named(start[0])),
            (Lexeme::Local, _) => Name::Type(named(start[0])),
            (_, b"define" | b"declare") => {
                let name = tokens(header, 0).find(|token| token.kind == Lexeme::Global).map(named);
                // LLVM gives an intrinsic its own attributes, whatever is declared.
                let Some(name) = name.filter(|name| whole.is_some() || !name.starts_with("llvm.")) else { return };
                Name::Global(name)
            }
            (_, b"target") => return self.target[usize::from(start[1].text(header) == b"triple")] = string(start[3]),
            (_, b"module") => {
                let part =
                    |token: Token| if token.kind == Lexeme::String { string(token) } else { token.text(header).into() };
                return self.assembly.extend(tokens(header, 0).skip(2).map(part));
            }
            (_, b"attributes") => {
                let inside = &header[start[3].end..header.len() - 1];
                return self.groups.entry(without_zeros(start[1].bare(header))).or_default().push(inside);
            }
            _ => return,
        };
        self.numbers.insert(name.clone(), self.entities.len());
        self.entities.push((name, Entity { header, is_function: start[0].kind == Lexeme::Word, whole }));
    }

    /// Given a triple but no data layout, LLVM takes the target's, which we do not know.
    pub fn has_known_layout(&self) -> bool {
        !self.target[0].is_empty() || self.target[1].is_empty()
    }

    /// In the order written.
    pub fn entities(&self) -> impl Iterator<Item = (&Name, Entity<'m>)> {
        self.entities.iter().map(|(name, entity)| (name, *entity))
    }

    pub fn entity(&self, name: &Name) -> Option<Entity<'m>> {
        Some(self.entities[*self.numbers.get(name)?].1)
    }

    /// All the text of a function that has a body.
    pub fn body(&self, name: &Name) -> Option<&'m [u8]> {
        self.entity(name)?.whole
    }

    /// Whether this is a function whose body the linker cannot replace by one that means something else.
    pub fn is_final_definition(&self, name: &Name) -> bool {
        let Name::Global(global) = name else { return false };
        self.body(name).is_some()
            && self.module.global(global).is_some_and(|it| !matches!(it.linkage, "weak" | "linkonce"))
    }

    /// A function that has a body.
    pub fn function(&self, name: &str) -> Result<&'m Function, Mismatch> {
        self.module.function(name).ok_or_else(|| {
            let untouchable = self.module.untouchable().iter().find(|function| &*function.name == name);
            Mismatch::Untouchable(untouchable.expect("a body is understood, or else untouchable").reason.clone())
        })
    }

    /// The attributes of the group whose number has these digits.
    pub fn group(&self, digits: &[u8]) -> &[&'m [u8]] {
        self.groups.get(without_zeros(digits)).map_or(&[], Vec::as_slice)
    }

    pub fn addressed_labels(&self, function: &str) -> Option<&FxHashMap<Arc<str>, usize>> {
        self.addressed.get(function)
    }
}

fn without_zeros(digits: &[u8]) -> &[u8] {
    &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..]
}
