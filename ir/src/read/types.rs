//! The grammar of types.

use thimble_word::MAX_WIDTH;

use super::MAX_NESTING;
use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::{Lexeme, decimal};
use super::parser::{Parser, Pointers};
use crate::{FloatFormat, Shape, Type};

/// The widest integer that LLVM has.
const WIDEST: u64 = 1 << 23;

/// The type that a word is by itself, if it is the same in every module.
#[inline]
fn simple_type(word: &[u8]) -> Option<Type> {
    match word {
        [b'i', digits @ ..] => decimal(digits)
            .filter(|width| (1..=MAX_WIDTH.into()).contains(width))
            .map(|width| Type::Integer(width as u32)),
        b"ptr" => Some(Type::POINTER),
        b"void" => Some(Type::Void),
        b"label" => Some(Type::LABEL),
        b"token" => Some(Type::TOKEN),
        b"metadata" => Some(Type::METADATA),
        _ => FloatFormat::ALL.into_iter().find(|format| format.name().as_bytes() == word).map(FloatFormat::ty),
    }
}

/// Whether a type can start with this word.
pub(super) fn is_type_word(word: &[u8]) -> bool {
    simple_type(word).is_some() || matches!(word, [b'i' | b'b', b'0'..=b'9', ..] | b"target" | b"x86_mmx" | b"x86_amx")
}

impl Parser<'_> {
    pub fn ty(&mut self) -> Result<Type> {
        let start = self.token.start;
        let Some(ty) = simple_type(self.word()) else {
            let ty = self.nested(Self::compound_type)?;
            return self.type_suffixes(start, ty);
        };
        self.advance();
        let goes_on = matches!(self.token.kind, Lexeme::Mark(b'(' | b'*')) || self.word() == b"addrspace";
        if goes_on { self.type_suffixes(start, ty) } else { Ok(ty) }
    }

    /// The address spaces, parameters and stars after the first part of a type.
    #[inline(never)]
    fn type_suffixes(&mut self, start: usize, mut ty: Type) -> Result<Type> {
        if ty == Type::POINTER && self.word() == b"addrspace" {
            let address_space = self.address_space()?.unwrap_or(0);
            ty = self.intern(Shape::Pointer { address_space, pointee: None });
        }
        loop {
            if self.types.depth(ty) > MAX_NESTING {
                return invalid(start, Cause::TooDeep);
            }
            if self.at(b'(') {
                ty = self.nested(|parser| parser.function_type(ty))?;
            } else if self.at(b'*') || self.word() == b"addrspace" {
                let address_space = self.address_space()?.unwrap_or(0);
                self.expect(b'*')?;
                self.has_typed_pointers = true;
                ty = self.pointer_to(ty, address_space);
            } else {
                return Ok(ty);
            }
        }
    }

    /// `addrspace(N)` or `addrspace("name")`, if it is next.
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect(b'(')?;
        let token = self.token;
        let space = if token.kind == Lexeme::String {
            let name = self.string()?;
            self.types.data_layout().named_address_space(&name)
        } else {
            Some(self.number()?)
        };
        if space.is_none() {
            return invalid(token.start, Cause::Undefined(format!("the address space {}", self.describe(token))));
        }
        self.expect(b')').map(|()| space)
    }

    pub fn intern(&mut self, shape: Shape) -> Type {
        self.types.find(&shape).unwrap_or_else(|| self.types.to_mut().intern(shape))
    }

    /// The type that this module gives a pointer to `pointee`.
    pub fn pointer_to(&mut self, pointee: Type, address_space: u32) -> Type {
        let pointee = (self.has_typed_pointers && self.pointers == Pointers::AsWritten).then_some(pointee);
        match (address_space, pointee) {
            (0, None) => Type::POINTER,
            _ => self.intern(Shape::Pointer { address_space, pointee }),
        }
    }

    /// A vector of `element` as long as `model`, or `element` itself if `model` is no vector.
    pub fn shaped_like(&mut self, model: Type, element: Type) -> Type {
        match self.types.shape(model) {
            Some(&Shape::Vector { length, scalable, .. }) => self.intern(Shape::Vector { length, element, scalable }),
            _ => element,
        }
    }

    fn compound_type(&mut self) -> Result<Type> {
        let shape = match self.token.kind {
            Lexeme::Local => return Ok(self.named_type()),
            Lexeme::Word => self.rare_type()?,
            Lexeme::Mark(b'{') => self.structure(false)?,
            Lexeme::Mark(b'[') => {
                self.advance();
                let (length, element) = self.sequence(b']')?;
                Shape::Array { length, element }
            }
            Lexeme::Mark(b'<') => {
                self.advance();
                self.vector_or_packed()?
            }
            _ => return self.unexpected("a type"),
        };
        Ok(self.intern(shape))
    }

    pub fn type_name(&self, token: super::lexer::Token) -> std::sync::Arc<str> {
        let name = self.name(token);
        if crate::name::needs_quotes(&name) { crate::Quoted(&name).to_string().into() } else { name.into() }
    }

    fn named_type(&mut self) -> Type {
        let token = self.advance();
        let shape = Shape::Named(self.type_name(token));
        self.types.find(&shape).unwrap_or_else(|| {
            self.type_uses.push(token);
            self.intern(shape)
        })
    }

    fn vector_or_packed(&mut self) -> Result<Shape> {
        if self.at(b'{') {
            let shape = self.structure(true)?;
            self.expect(b'>')?;
            return Ok(shape);
        }
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (length, element) = self.sequence(b'>')?;
        Ok(Shape::Vector { length, element, scalable })
    }

    fn sequence(&mut self, close: u8) -> Result<(u64, Type)> {
        let length = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((length, element))
    }

    fn structure(&mut self, packed: bool) -> Result<Shape> {
        self.expect(b'{')?;
        let mut fields = Vec::new();
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        Ok(Shape::Structure { fields, packed })
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        self.space(" ");
        self.expect(b'(')?;
        let (mut parameters, mut variadic) = (Vec::new(), false);
        self.list(b')', |parser| {
            variadic = parser.eat_kind(Lexeme::Ellipsis);
            if !variadic {
                parameters.push(parser.ty()?);
            }
            Ok(())
        })?;
        Ok(self.intern(Shape::Function { result, parameters, variadic }))
    }

    fn rare_type(&mut self) -> Result<Shape> {
        match self.word() {
            [letter @ (b'i' | b'b'), digits @ ..] if decimal(digits).is_some() => match decimal(digits) {
                Some(width @ 1..=WIDEST) => {
                    self.advance();
                    Ok(if *letter == b'i' { Shape::WideInteger(width as u32) } else { Shape::Byte(width as u32) })
                }
                _ => self.unexpected("a type of 1 to 8388608 bits"),
            },
            b"x86_mmx" | b"x86_amx" | b"target" => {
                let (_, text) = self.spelled(|parser| {
                    parser.advance();
                    parser.optional_group()
                })?;
                Ok(Shape::Special((*text).into()))
            }
            _ => unsupported(self.token.start, Reason::UnknownType(self.describe(self.token))),
        }
    }
}
