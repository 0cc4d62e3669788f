//! The grammar of variables, aliases and the headers of functions.

use std::sync::Arc;

use thimble_semantics::{Attribute, Attributes, Interface};

use super::attributes::FunctionAttributes;
use super::error::Result;
use super::lexer::{Lexeme, Token};
use super::outline::{Definition, Outliner};
use super::parser::Parser;
use crate::{
    Companion, Expression, Global, GlobalKind, Linkage, Marker, Piece, Property, Setting, Shape, Template, Type, name,
};

const FIRST_WORDS: &[&str] =
    &["define", "declare", "attributes", "target", "source_filename", "module", "uselistorder", "uselistorder_bb"];

/// Gives a global the attributes that it names, once all groups are known.
pub(super) fn complete(global: &mut Global, attributes: Attributes) {
    let Some(interface) = &mut global.interface else {
        return global.properties.extend(attributes.iter().map(Property::Attribute));
    };
    // In a group, `align` is that of the function's code.
    global.alignment = Some(attributes.alignment()).filter(|&bytes| bytes > 0).or(global.alignment);
    Arc::make_mut(interface).function = attributes.iter().filter(|it| !matches!(it, Attribute::Align(_))).collect();
}

impl Parser<'_> {
    /// The linkage, and the words after it.
    fn linkage(&mut self, properties: &mut Vec<Property>) -> Option<Linkage> {
        let linkage = self.keyword(Linkage::named);
        loop {
            match self.keyword(Marker::named) {
                Some(marker) => properties.push(Property::Marker(marker)),
                None if self.eat_any(&["dso_preemptable", "default"]).is_some() => {}
                None => return linkage,
            }
        }
    }

    fn declare(
        &self,
        outliner: &mut Outliner,
        token: Token,
        global: Global,
        attributes: FunctionAttributes,
    ) -> Result<()> {
        let outline = &mut outliner.outline;
        if outline.by_name.insert(global.name.clone(), outline.globals.len()).is_some() {
            return self.redefined(token);
        }
        outline.globals.push(global);
        outliner.attributes.push(attributes);
        Ok(())
    }

    pub(super) fn variable_or_alias(&mut self, outliner: &mut Outliner) -> Result<()> {
        let token = self.assignment()?;
        let mut global = Global::new(self.name(token).into(), GlobalKind::Variable, Type::Void);
        let linkage = self.linkage(&mut global.properties);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.kind = loop {
            if let Some(kind) = self.keyword(|word| GlobalKind::named(word).filter(|&it| it != GlobalKind::Function)) {
                break kind;
            } else if let Some(address_space) = self.address_space()? {
                global.address_space = address_space;
            } else if Marker::named(self.word()).is_some() || self.word() == b"thread_local" {
                self.global_property(&mut global)?;
            } else {
                return self.unexpected("`global`, `constant`, `alias` or `ifunc`");
            }
        };
        global.ty = self.ty()?;
        if global.kind.is_indirect() {
            self.alias_value(&mut global, outliner)?;
        } else if !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak)) {
            let start = self.token.start;
            self.constant(global.ty)?;
            (global.is_defined, global.initializer) = (true, Some((Some(global.ty), start..self.passed)));
        }
        while self.eat(b',') {
            self.global_property(&mut global)?;
        }
        let mut attributes = FunctionAttributes::default();
        self.function_attributes(&mut attributes)?;
        self.declare(outliner, token, global, attributes)
    }

    fn alias_value(&mut self, alias: &mut Global, outliner: &mut Outliner) -> Result<()> {
        self.expect(b',')?;
        let (start, first_use) = (self.token.start, self.global_uses.len());
        self.aliasee()?;
        (alias.is_defined, alias.initializer) = (true, Some((None, start..self.passed)));
        outliner.aliased.extend(self.global_uses[first_use..].iter().map(|&token| self.name(token).into_owned()));
        Ok(())
    }

    /// What an alias stands for, after its type unless that is implied.
    pub fn aliasee(&mut self) -> Result<Expression> {
        let is_untyped = matches!(self.word(), b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr");
        if is_untyped { self.constant(Type::POINTER) } else { self.typed_constant() }
    }

    fn global_property(&mut self, global: &mut Global) -> Result<()> {
        if self.token.kind == Lexeme::MetadataName {
            let attachment = self.attachment()?;
            global.attachments = global.attachments.iter().cloned().chain([attachment]).collect();
        } else if self.eat_word("align") {
            global.alignment = Some(self.number()?);
        } else {
            let property = self.property(&global.name)?;
            global.properties.push(property);
        }
        Ok(())
    }

    fn property(&mut self, global: &Arc<str>) -> Result<Property> {
        if let Some(marker) = self.keyword(Marker::named) {
            return Ok(Property::Marker(marker));
        }
        if let Some(companion) = self.keyword(Companion::named) {
            let kept = std::mem::replace(&mut self.keeps_elements, true);
            let constant = self.typed_constant();
            self.keeps_elements = kept;
            return Ok(Property::Companion(companion, constant?));
        }
        let Some(setting) = self.keyword(Setting::named) else {
            return self.unknown_attribute().map(Property::Attribute);
        };
        let name = match setting {
            Setting::Section | Setting::Partition | Setting::CodeModel | Setting::Collector => {
                name::escape(&self.string()?).into()
            }
            Setting::ThreadLocal => self.spelled(Self::optional_group)?.1,
            Setting::Comdat if self.eat(b'(') => {
                let token = self.expect_kind(Lexeme::Comdat, "a comdat")?;
                self.expect(b')').map(|()| self.name(token).into())?
            }
            Setting::Comdat => global.clone(),
        };
        Ok(Property::Setting(setting, name))
    }

    pub(super) fn function(&mut self, outliner: &mut Outliner) -> Result<()> {
        let is_defined = self.word() == b"define";
        self.text.clear();
        self.recording = true;
        let start = self.advance().start;
        let (mut attachments, mut properties) = (Vec::new(), Vec::new());
        while !is_defined && self.token.kind == Lexeme::MetadataName {
            attachments.push(self.attachment()?);
        }
        let linkage = self.linkage(&mut properties).unwrap_or(Linkage::External);
        let prototype_start = self.token.start;
        let (token, interface, parameters) = self.prototype()?;
        let blank = Global::new(self.name(token).into(), GlobalKind::Function, interface.ty);
        let (attachments, interface) = (attachments.into_iter().collect(), Some(Arc::new(interface)));
        let address_space = self.types.data_layout().program_address_space;
        let mut global = Global { linkage, is_defined, address_space, properties, attachments, interface, ..blank };
        let mut attributes = FunctionAttributes::default();
        let prototype_end = self.function_properties(&mut global, &mut attributes)?;
        self.recording = false;
        if is_defined {
            let (brace, header) = (self.token.start, Template::new(self.recorded(0)));
            if self.at(b'{') { self.skip_body() } else { self.unexpected("`{`") }?;
            outliner.outline.definitions.push(Definition {
                global: outliner.outline.globals.len(),
                span: start..self.passed,
                prototype: prototype_start..prototype_end,
                function: None,
                is_pinned: false,
                brace,
                addressed: Vec::new(),
                header,
                parameters,
            });
        }
        self.declare(outliner, token, global, attributes)
    }

    /// Reads from the calling convention to the end of the parameters. Also returns the names of the function and its
    /// parameters.
    fn prototype(&mut self) -> Result<(Token, Interface, Vec<Option<Token>>)> {
        let (convention, result, result_type) = (self.convention()?, self.value_attributes()?, self.ty()?);
        let token = self.expect_kind(Lexeme::Global, "the name of the function")?;
        let (mut types, mut parameters, mut names, mut variadic) = (Vec::new(), Vec::new(), Vec::new(), false);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.eat_kind(Lexeme::Ellipsis);
            if !variadic {
                types.push(parser.ty()?);
                parameters.push(parser.value_attributes()?);
                let name = (parser.token.kind == Lexeme::Local).then(|| parser.skip());
                parser.hole(parser.text.len(), Piece::Operand(names.len()));
                names.push(name);
            }
            Ok(())
        })?;
        parameters.shrink_to_fit();
        let ty = self.intern(Shape::Function { result: result_type, parameters: types, variadic });
        Ok((token, Interface { ty, convention, result, parameters, function: Attributes::default() }, names))
    }

    /// All that follows the parameters in a header. Gives the end of the part that a declaration can have.
    fn function_properties(&mut self, global: &mut Global, attributes: &mut FunctionAttributes) -> Result<usize> {
        let mut prototype_end = None;
        loop {
            self.function_attributes(attributes)?;
            let word = self.word();
            let is_property = word == b"align" || Setting::named(word).is_some() || Companion::named(word).is_some();
            if let Some(address_space) = self.address_space()? {
                global.address_space = address_space;
            } else if Marker::named(word).is_some() {
                self.global_property(global)?;
            } else if is_property || global.is_defined && self.token.kind == Lexeme::MetadataName {
                prototype_end.get_or_insert(self.passed);
                self.global_property(global)?;
            } else if word.is_empty() || FIRST_WORDS.iter().any(|first| first.as_bytes() == word) {
                return Ok(prototype_end.unwrap_or(self.passed));
            } else {
                attributes.stated.set(self.unknown_attribute()?);
            }
        }
    }
}
