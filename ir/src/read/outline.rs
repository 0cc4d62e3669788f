//! The first pass: every top-level entity, with the bodies of functions and metadata nodes only skipped.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::{Behaviour, FunctionAttributes};
use super::error::{Cause, Result, invalid};
use super::lexer::{Lexeme, Token, token_at};
use super::numbered::Numbered;
use super::parser::Parser;
use crate::{DataLayout, Global, GlobalKind, Piece, Shape, Template, Type, ValueAttributes};

#[rustfmt::skip]
const LINKAGES: &[&str] = &[
    "private", "internal", "available_externally", "linkonce", "weak", "common", "appending", "extern_weak",
    "linkonce_odr", "weak_odr", "external",
];
const VISIBILITIES: &[&str] =
    &["dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"];
const FIRST_WORDS: &[&str] =
    &["define", "declare", "attributes", "target", "source_filename", "module", "uselistorder", "uselistorder_bb"];

/// A module without its bodies.
#[derive(Clone, Default)]
pub(crate) struct Outline {
    pub globals: Vec<Global>,
    pub by_name: FxHashMap<Arc<str>, usize>,
    pub definitions: Vec<Definition>,
    /// Where each entity is, but for metadata.
    pub entities: Vec<Range<usize>>,
    pub triple: Option<String>,
    pub has_data_layout: bool,
    /// Where the text of each numbered metadata node starts.
    pub metadata: Numbered,
    pub(super) groups: FxHashMap<u64, FunctionAttributes>,
    /// The prototypes of functions, by the number of their global.
    pub(super) prototypes: Vec<Option<Box<Prototype>>>,
}

/// What a call needs to know of its callee.
#[derive(Clone)]
pub(super) struct Prototype {
    pub result: Type,
    pub result_attributes: ValueAttributes,
    pub parameters: Vec<Parameter>,
    pub attributes: FunctionAttributes,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub ty: Type,
    pub attributes: ValueAttributes,
    pub name: Option<Token>,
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
    pub(super) header: Template,
}

/// An outline that is being read.
#[derive(Default)]
struct Draft {
    outline: Outline,
    defined_types: FxHashSet<Arc<str>>,
    aliased: FxHashSet<String>,
}

impl Parser<'_> {
    pub fn outline(&mut self) -> Result<Outline> {
        if self.token.kind == Lexeme::End {
            return invalid(0, Cause::Empty);
        }
        let mut draft = Draft::default();
        draft.outline.metadata = Numbered::for_text(self.source.len());
        let first = self.token;
        while self.token.kind != Lexeme::End {
            if !self.entity(&mut draft)? {
                return match self.token.start == first.start {
                    _ if self.source[self.token.start..].starts_with(b"*** IR ") => {
                        invalid(self.token.start, Cause::Dump)
                    }
                    true => invalid(first.start, Cause::NotIr(self.describe(first))),
                    false => self.unexpected("a function, a global, a type, attributes or metadata"),
                };
            }
        }
        self.type_uses = std::mem::take(&mut self.type_uses)
            .into_iter()
            .filter(|&token| !draft.defined_types.contains(&*self.name(token)))
            .collect();
        self.types.to_mut().lay_out();
        let mut outline = draft.outline;
        for prototype in outline.prototypes.iter_mut().flatten() {
            prototype.attributes.resolve(&outline.groups);
        }
        for definition in &mut outline.definitions {
            definition.is_pinned = draft.aliased.contains(&*outline.globals[definition.global].name);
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
    fn entity(&mut self, draft: &mut Draft) -> Result<bool> {
        let start = self.token.start;
        match (self.token.kind, self.word()) {
            (Lexeme::MetadataNumber | Lexeme::MetadataName, _) => {
                return self.metadata_definition(&mut draft.outline).map(|()| true);
            }
            (Lexeme::Global, _) => self.variable_or_alias(draft)?,
            (Lexeme::Local, _) => self.type_definition(draft)?,
            (Lexeme::Comdat, _) => {
                self.assignment()?;
                self.expect_word("comdat")?;
                self.expect_kind(Lexeme::Word, "a kind of comdat")?;
            }
            (Lexeme::Summary, _) => {
                self.assignment()?;
                self.expect_kind(Lexeme::Label, "a kind of summary")?;
                if self.at(b'(') { self.group() } else { self.number::<u64>().map(drop) }?;
            }
            (_, b"define" | b"declare") => self.function(&mut draft.outline)?,
            (_, b"attributes") => self.attribute_group(&mut draft.outline)?,
            (_, b"target") => self.target(draft)?,
            (_, b"source_filename") => _ = (self.assignment()?, self.string()?),
            (_, b"module") => self.module_assembly()?,
            (_, b"uselistorder" | b"uselistorder_bb") => self.use_list_order()?,
            _ => return Ok(false),
        }
        draft.outline.entities.push(start..self.passed);
        Ok(true)
    }

    fn module_assembly(&mut self) -> Result<()> {
        self.advance();
        self.expect_word("asm")?;
        self.optional_group()?;
        self.string()?;
        while self.eat_kind(Lexeme::String) {}
        Ok(())
    }

    /// A token and the `=` after it.
    fn assignment(&mut self) -> Result<Token> {
        let token = self.advance();
        self.expect(b'=')?;
        Ok(token)
    }

    fn redefined<T>(&self, token: Token) -> Result<T> {
        invalid(token.start, Cause::Redefined(self.describe(token)))
    }

    fn metadata_definition(&mut self, outline: &mut Outline) -> Result<()> {
        let name = self.assignment()?;
        if name.kind == Lexeme::MetadataNumber
            && outline.metadata.insert_if_new(self.number_in(name)?, self.token.start as u32).is_some()
        {
            return self.redefined(name);
        }
        self.eat_word("distinct");
        self.metadata()
    }

    fn target(&mut self, draft: &mut Draft) -> Result<()> {
        self.advance();
        let Some(property) = self.eat_any(&["triple", "datalayout"]) else {
            return self.unexpected("`triple` or `datalayout`");
        };
        self.expect(b'=')?;
        let start = self.token.start;
        let text = String::from_utf8_lossy(&self.string()?).into_owned();
        if property == "triple" {
            draft.outline.triple = Some(text).filter(|triple| !triple.is_empty());
        } else if let Some(layout) = DataLayout::parse(&text) {
            self.types.to_mut().set_data_layout(layout);
            draft.outline.has_data_layout = !text.is_empty();
        } else {
            return invalid(start, Cause::Malformed("the data layout is malformed"));
        }
        Ok(())
    }

    fn type_definition(&mut self, draft: &mut Draft) -> Result<()> {
        let token = self.assignment()?;
        let name: Arc<str> = self.name(token).into();
        self.expect_word("type")?;
        if !draft.defined_types.insert(name.clone()) {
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
                outline.groups.entry(number).or_default().add(&attributes);
                return Ok(());
            }
            if self.word() != b"align" {
                attributes.behaviour |= Behaviour::UNKNOWN;
            }
            self.word_with_arguments()?;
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

    fn linkage(&mut self) -> Option<&'static str> {
        let linkage = self.eat_any(LINKAGES);
        while self.eat_any(VISIBILITIES).is_some() {}
        linkage
    }

    fn declare(&self, outline: &mut Outline, token: Token, global: Global, prototype: Option<Prototype>) -> Result<()> {
        if outline.by_name.insert(global.name.clone(), outline.globals.len()).is_some() {
            return self.redefined(token);
        }
        outline.globals.push(global);
        outline.prototypes.push(prototype.map(Box::new));
        Ok(())
    }

    fn variable_or_alias(&mut self, draft: &mut Draft) -> Result<()> {
        let token = self.assignment()?;
        let linkage = self.linkage();
        let mut global = Global::new(self.name(token).into(), linkage.unwrap_or("external"));
        let mut is_changed_outside = false;
        let keyword = loop {
            if let Some(keyword) = self.eat_any(&["global", "constant", "alias", "ifunc"]) {
                break keyword;
            } else if let Some(address_space) = self.address_space()? {
                global.address_space = address_space;
            } else if self.eat_word("externally_initialized") {
                is_changed_outside = true;
            } else if self.eat_any(&["thread_local", "unnamed_addr", "local_unnamed_addr"]).is_some() {
                self.optional_group()?;
            } else {
                return self.unexpected("`global`, `constant`, `alias` or `ifunc`");
            }
        };
        global.ty = self.ty()?;
        if matches!(keyword, "alias" | "ifunc") {
            global.kind = if keyword == "alias" { GlobalKind::Alias } else { GlobalKind::IndirectFunction };
            self.aliasee(&mut global, &mut draft.aliased)?;
        } else {
            global.kind = if keyword == "constant" { GlobalKind::Constant } else { GlobalKind::Variable };
            global.is_defined = !matches!(linkage, Some("external" | "extern_weak"));
            if global.is_defined {
                let start = self.token.start;
                self.constant(global.ty)?;
                global.initializer = (!is_changed_outside).then_some((global.ty, start..self.passed));
            }
        }
        while self.eat(b',') {
            self.global_property(&mut global)?;
        }
        self.function_attributes(&mut FunctionAttributes::default())?;
        self.declare(&mut draft.outline, token, global, None)
    }

    fn aliasee(&mut self, alias: &mut Global, aliased: &mut FxHashSet<String>) -> Result<()> {
        self.expect(b',')?;
        let is_untyped = matches!(self.word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr");
        let ty = if is_untyped { Type::POINTER } else { self.ty()? };
        let (start, first_use) = (self.token.start, self.global_uses.len());
        self.constant(ty)?;
        (alias.is_defined, alias.initializer) = (true, Some((ty, start..self.passed)));
        aliased.extend(self.global_uses[first_use..].iter().map(|&token| self.name(token).into_owned()));
        Ok(())
    }

    fn global_property(&mut self, global: &mut Global) -> Result<()> {
        if self.token.kind == Lexeme::MetadataName {
            global.is_absolute |= self.advance().bare(self.source) == b"absolute_symbol";
            return self.metadata();
        }
        if self.eat_word("align") {
            global.alignment = Some(self.number()?);
        } else if self.eat_any(&["section", "partition", "code_model", "gc"]).is_some() {
            self.string()?;
        } else if self.eat_any(&["prefix", "prologue", "personality"]).is_some() {
            self.typed_constant()?;
        } else {
            self.word_with_arguments()?;
        }
        Ok(())
    }

    fn function(&mut self, outline: &mut Outline) -> Result<()> {
        let is_defined = self.word() == b"define";
        self.text.clear();
        self.recording = true;
        let start = self.advance().start;
        let mut is_absolute = false;
        while !is_defined && self.token.kind == Lexeme::MetadataName {
            is_absolute |= self.advance().bare(self.source) == b"absolute_symbol";
            self.metadata()?;
        }
        let linkage = self.linkage().unwrap_or("external");
        let prototype_start = self.token.start;
        let (token, mut global, mut prototype) = self.prototype(linkage)?;
        (global.is_defined, global.is_absolute) = (is_defined, is_absolute);
        let prototype_end = self.function_properties(&mut global, &mut prototype.attributes)?;
        self.recording = false;
        if is_defined {
            let (brace, header) = (self.token.start, Template::new(self.recorded(0)));
            if self.at(b'{') { self.group() } else { self.unexpected("`{`") }?;
            outline.definitions.push(Definition {
                global: outline.globals.len(),
                span: start..self.passed,
                prototype: prototype_start..prototype_end,
                function: None,
                is_pinned: false,
                brace,
                header,
            });
        }
        self.declare(outline, token, global, Some(prototype))
    }

    /// From the calling convention to the end of the parameters.
    fn prototype(&mut self, linkage: &'static str) -> Result<(Token, Global, Prototype)> {
        let attributes = FunctionAttributes { behaviour: self.convention()?, ..FunctionAttributes::default() };
        let (result_attributes, result) = (self.value_attributes()?, self.ty()?);
        let token = self.expect_kind(Lexeme::Global, "the name of the function")?;
        let (mut parameters, mut variadic) = (Vec::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.eat_kind(Lexeme::Ellipsis);
            if !variadic {
                let (ty, attributes) = (parser.ty()?, parser.value_attributes()?);
                let name = (parser.token.kind == Lexeme::Local).then(|| parser.skip());
                parser.hole(parser.text.len(), Piece::Operand(parameters.len()));
                parameters.push(Parameter { ty, attributes, name });
            }
            Ok(())
        })?;
        let mut global = Global::new(self.name(token).into(), linkage);
        let parameter_types = parameters.iter().map(|parameter| parameter.ty).collect();
        global.ty = self.intern(Shape::Function { result, parameters: parameter_types, variadic });
        global.kind = GlobalKind::Function;
        parameters.shrink_to_fit();
        Ok((token, global, Prototype { result, result_attributes, parameters, attributes }))
    }

    /// All that follows the parameters in a header. Gives the end of the part that a declaration can have.
    fn function_properties(&mut self, global: &mut Global, attributes: &mut FunctionAttributes) -> Result<usize> {
        let mut prototype_end = None;
        loop {
            self.function_attributes(attributes)?;
            match self.word() {
                b"unnamed_addr" | b"local_unnamed_addr" => _ = self.advance(),
                b"addrspace" => global.address_space = self.address_space()?.unwrap_or(0),
                b"section" | b"partition" | b"comdat" | b"align" | b"gc" | b"prefix" | b"prologue" | b"personality" => {
                    prototype_end.get_or_insert(self.passed);
                    self.global_property(global)?;
                }
                _ if global.is_defined && self.token.kind == Lexeme::MetadataName => {
                    prototype_end.get_or_insert(self.passed);
                    self.global_property(global)?;
                }
                word if word.is_empty() || FIRST_WORDS.iter().any(|first| first.as_bytes() == word) => {
                    return Ok(prototype_end.unwrap_or(self.passed));
                }
                _ => {
                    attributes.behaviour |= Behaviour::UNKNOWN;
                    self.word_with_arguments()?;
                }
            }
        }
    }
}
