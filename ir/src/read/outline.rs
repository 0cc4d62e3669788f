//! The first pass: every top-level entity, with the bodies of functions and metadata nodes only skipped.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_semantics::{Attribute, Attributes};

use super::attributes::FunctionAttributes;
use super::error::{Cause, Result, invalid};
use super::lexer::{Lexeme, Token, token_at};
use super::numbered::Numbered;
use super::parser::Parser;
use crate::{DataLayout, Global, Shape, Template, name};

/// A module without its bodies.
#[derive(Clone, Default)]
pub(crate) struct Outline {
    pub globals: Vec<Global>,
    pub by_name: FxHashMap<Arc<str>, usize>,
    pub definitions: Vec<Definition>,
    pub triple: Option<String>,
    /// The lines of `module asm`, each with the options that it has.
    pub assembly: Vec<[Arc<str>; 2]>,
    /// The kind of each comdat.
    pub comdats: FxHashMap<Arc<str>, Arc<str>>,
    /// Where the text of each numbered metadata node starts.
    pub metadata: Numbered,
    /// The same for each named one.
    pub named_metadata: Vec<(Arc<str>, usize)>,
    pub(super) groups: FxHashMap<u64, Attributes>,
}

/// A function with a body.
#[derive(Clone)]
pub(crate) struct Definition {
    pub global: usize,
    /// From `define` to the closing brace.
    pub span: Range<usize>,
    /// The part of the header that a declaration can have.
    pub prototype: Range<usize>,
    /// Its place among the module's functions, unless it is untouchable.
    pub function: Option<usize>,
    /// Whether the module is invalid without its body, because a `blockaddress` or an alias names it.
    pub is_pinned: bool,
    /// Where its body starts.
    pub brace: usize,
    /// The labels that a `blockaddress` names in it, in the order of the source.
    pub addressed: Vec<Arc<str>>,
    pub(super) header: Template,
    /// The names of its parameters.
    pub(super) parameters: Vec<Option<Token>>,
}

/// An outline that is being read.
#[derive(Default)]
pub(super) struct Outliner {
    pub outline: Outline,
    has_data_layout: bool,
    defined_types: FxHashSet<Arc<str>>,
    pub aliased: FxHashSet<String>,
    /// The attributes of each global. They are resolved at the end, once all attribute groups are known.
    pub attributes: Vec<FunctionAttributes>,
}

impl Parser<'_> {
    /// After each entity, `visit` gets the outline so far and the entity's span.
    pub fn outline(&mut self, mut visit: impl FnMut(&Outline, Range<usize>)) -> Result<Outline> {
        if self.token.kind == Lexeme::End {
            return invalid(0, Cause::Empty);
        }
        let mut outliner = Outliner::default();
        outliner.outline.metadata = Numbered::for_text(self.source.len());
        let first = self.token;
        while self.token.kind != Lexeme::End {
            let start = self.token.start;
            if !self.entity(&mut outliner)? {
                return match self.token.start == first.start {
                    _ if self.source[self.token.start..].starts_with(b"*** IR ") => {
                        invalid(self.token.start, Cause::Dump)
                    }
                    true => invalid(first.start, Cause::NotIr(self.describe(first))),
                    false => self.unexpected("a function, a global, a type, attributes or metadata"),
                };
            }
            visit(&outliner.outline, start..self.passed);
        }
        self.type_uses = std::mem::take(&mut self.type_uses)
            .into_iter()
            .filter(|&token| !outliner.defined_types.contains(&self.type_name(token)))
            .collect();
        let mut outline = outliner.outline;
        let mut layout = self.types.data_layout().clone();
        layout.is_guessed = outline.triple.is_some() && !outliner.has_data_layout;
        self.types.to_mut().set_data_layout(layout);
        self.types.to_mut().lay_out();
        for (global, attributes) in outline.globals.iter_mut().zip(outliner.attributes) {
            super::globals::complete(global, attributes.resolved(&outline.groups));
        }
        for definition in &mut outline.definitions {
            definition.is_pinned = outliner.aliased.contains(&*outline.globals[definition.global].name);
        }
        Ok(outline)
    }

    /// Fails on the first type that was named and is not defined.
    pub fn check_types(&self) -> Result<()> {
        self.type_uses.first().map_or(Ok(()), |&token| invalid(token.start, Cause::UndefinedType(self.describe(token))))
    }

    /// Fails on the first type, global or metadata node that was named and is not defined.
    pub fn check_uses(&self, outline: &Outline) -> Result<()> {
        self.check_types()?;
        let is_defined = |name: &str| outline.by_name.contains_key(name) || name.starts_with("llvm.");
        let globals = self.global_uses.iter().filter(|&&token| !is_defined(&self.name(token)));
        let nodes = self.metadata_uses.iter().filter(|&(number, _)| outline.metadata.get(number).is_none());
        let starts = globals.map(|token| token.start);
        match starts.chain(nodes.map(|(_, start)| start as usize)).min() {
            Some(start) => invalid(start, Cause::Undefined(self.describe(token_at(self.source, start)))),
            None => Ok(()),
        }
    }

    /// Reads one entity, if the next token can start one.
    fn entity(&mut self, outliner: &mut Outliner) -> Result<bool> {
        match (self.token.kind, self.word()) {
            (Lexeme::MetadataNumber | Lexeme::MetadataName, _) => self.metadata_definition(&mut outliner.outline)?,
            (Lexeme::Global, _) => self.variable_or_alias(outliner)?,
            (Lexeme::Local, _) => self.type_definition(outliner)?,
            (Lexeme::Comdat, _) => {
                let name = self.assignment()?;
                self.expect_word("comdat")?;
                let kind = self.expect_kind(Lexeme::Word, "a kind of comdat")?.text(self.source);
                outliner.outline.comdats.insert(self.name(name).into(), String::from_utf8_lossy(kind).into());
            }
            (Lexeme::Summary, _) => {
                self.assignment()?;
                self.expect_kind(Lexeme::Label, "a kind of summary")?;
                if self.at(b'(') { self.group() } else { self.number::<u64>().map(drop) }?;
            }
            (_, b"define" | b"declare") => self.function(outliner)?,
            (_, b"attributes") => self.attribute_group(&mut outliner.outline)?,
            (_, b"target") => self.target(outliner)?,
            (_, b"source_filename") => _ = (self.assignment()?, self.string()?),
            (_, b"module") => self.module_assembly(&mut outliner.outline)?,
            (_, b"uselistorder" | b"uselistorder_bb") => self.use_list_order()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn module_assembly(&mut self, outline: &mut Outline) -> Result<()> {
        self.advance();
        self.expect_word("asm")?;
        let (_, options) = self.spelled(Self::optional_group)?;
        loop {
            outline.assembly.push([options.clone(), name::escape(&self.string()?).into()]);
            if self.token.kind != Lexeme::String {
                return Ok(());
            }
        }
    }

    /// A token and the `=` after it.
    pub(super) fn assignment(&mut self) -> Result<Token> {
        let token = self.advance();
        self.expect(b'=')?;
        Ok(token)
    }

    pub(super) fn redefined<T>(&self, token: Token) -> Result<T> {
        invalid(token.start, Cause::Redefined(self.describe(token)))
    }

    fn metadata_definition(&mut self, outline: &mut Outline) -> Result<()> {
        let name = self.assignment()?;
        if name.kind == Lexeme::MetadataNumber
            && outline.metadata.insert_if_new(self.number_in(name)?, self.token.start as u32).is_some()
        {
            return self.redefined(name);
        }
        if name.kind == Lexeme::MetadataName {
            outline.named_metadata.push((self.name(name).into(), self.token.start));
        }
        self.eat_word("distinct");
        self.skip_metadata()
    }

    fn target(&mut self, outliner: &mut Outliner) -> Result<()> {
        self.advance();
        let Some(property) = self.eat_any(&["triple", "datalayout"]) else {
            return self.unexpected("`triple` or `datalayout`");
        };
        self.expect(b'=')?;
        let start = self.token.start;
        let text = String::from_utf8_lossy(&self.string()?).into_owned();
        if property == "triple" {
            outliner.outline.triple = Some(text).filter(|triple| !triple.is_empty());
        } else if let Some(layout) = DataLayout::parse(&text) {
            self.types.to_mut().set_data_layout(layout);
            outliner.has_data_layout = !text.is_empty();
        } else {
            return invalid(start, Cause::Malformed("the data layout is malformed"));
        }
        Ok(())
    }

    fn type_definition(&mut self, outliner: &mut Outliner) -> Result<()> {
        let token = self.assignment()?;
        let name = self.type_name(token);
        self.expect_word("type")?;
        if !outliner.defined_types.insert(name.clone()) {
            return self.redefined(token);
        }
        let is_structure = self.at(b'{') || (self.at(b'<') && self.peek().kind == Lexeme::Mark(b'{'));
        if self.eat_word("opaque") {
            self.intern(Shape::Named(name));
        } else if is_structure {
            let (body, named) = (self.ty()?, self.intern(Shape::Named(name)));
            if !matches!(self.types.shape(body), Some(Shape::Structure { .. })) {
                return invalid(token.start, Cause::Malformed("more follows the structure that defines this type"));
            }
            self.types.to_mut().define(named, body);
        } else {
            let ty = self.ty()?;
            if self.types.find(&Shape::Named(name.clone())).is_some() {
                return invalid(token.start, Cause::Malformed("only a structure can be used before it is defined"));
            }
            self.types.to_mut().alias(name, ty);
        }
        Ok(())
    }

    fn attribute_group(&mut self, outline: &mut Outline) -> Result<()> {
        self.advance();
        let token = self.expect_kind(Lexeme::Group, "the number of a group")?;
        let number = self.number_in(token)?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut attributes = FunctionAttributes::default();
        loop {
            self.function_attributes(&mut attributes)?;
            if self.eat(b'}') {
                let attributes = attributes.resolved(&FxHashMap::default());
                outline.groups.entry(number).or_default().extend(attributes.iter());
                return Ok(());
            }
            attributes.stated.set(match self.eat_word("align") {
                true => Attribute::Align(self.count()?),
                false => self.unknown_attribute()?,
            });
        }
    }

    fn use_list_order(&mut self) -> Result<()> {
        if self.eat_word("uselistorder") {
            self.typed_constant()?;
        } else {
            self.advance();
            self.expect_kind(Lexeme::Global, "a function")?;
            self.expect(b',')?;
            self.expect_kind(Lexeme::Local, "a label")?;
        }
        self.expect(b',')?;
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.number::<u32>().map(drop))
    }
}
