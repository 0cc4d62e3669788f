//! The grammar of constants.

use thimble_word::mask;

use super::error::{Reason, Result, excerpt, unsupported};
use super::floats::float_bits;
use super::lexer::{Lexeme, wrapped_integer};
use super::parser::Parser;
use crate::{Expression, Form, Shape, Type, name};

/// The operators that a constant may have in some version of LLVM since 15. None can trap.
#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "getelementptr", "bitcast", "ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast", "trunc", "zext", "sext",
    "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "add", "sub", "mul", "shl", "lshr", "ashr", "and", "or",
    "xor", "fneg", "icmp", "fcmp", "select", "extractelement", "insertelement", "shufflevector", "ptrauth",
];

#[rustfmt::skip]
const OTHER_WORDS: &[&str] = &[
    "true", "false", "null", "undef", "poison", "zeroinitializer", "none", "splat", "blockaddress",
    "dso_local_equivalent", "no_cfi",
];

/// Whether a constant can start with this word.
pub(super) fn is_constant_word(word: &[u8]) -> bool {
    OTHER_WORDS.iter().chain(OPERATORS).any(|known| known.as_bytes() == word)
        || matches!(word, [b'u' | b's', b'0', b'x', ..])
}

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Result<Expression> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Result<Expression> {
        let text = self.token.text(self.source);
        let form = match (self.token.kind, ty) {
            (Lexeme::Integer, Type::Integer(width)) => Form::Integer(wrapped_integer(text) & mask(width)),
            (Lexeme::Integer, _) if matches!(self.types.shape(ty), Some(Shape::WideInteger(_) | Shape::Byte(_))) => {
                Form::Unread
            }
            (Lexeme::Float, _) => match self.types.float_format(ty).and_then(|format| float_bits(text, format)) {
                Some(bits) => Form::Float(bits),
                None => return self.mismatch(ty),
            },
            (Lexeme::Global, Type::Pointer(_)) => {
                self.global_uses.push(self.token);
                Form::Global(self.name(self.token).into())
            }
            (Lexeme::Bytes, Type::Other(_)) => Form::Bytes(name::unescape(&text[2..text.len() - 1])),
            (Lexeme::Word, _) => match (text, ty) {
                (b"true" | b"false", Type::BOOLEAN) => Form::Integer((text == b"true").into()),
                (b"null" | b"zeroinitializer", Type::Pointer(_)) if !self.types.null_is_zero(ty) => Form::Unread,
                (b"null", Type::Pointer(_)) | (b"zeroinitializer", Type::Integer(_) | Type::Pointer(_)) => {
                    Form::Integer(0)
                }
                (b"true" | b"false" | b"null", _) => return self.mismatch(ty),
                (b"zeroinitializer" | b"none", Type::Other(_) | Type::Token(_)) => Form::Zero,
                (b"undef", _) => Form::Undef,
                (b"poison", _) => Form::Poison,
                ([b'u' | b's', b'0', b'x', ..], _) => Form::Unread,
                _ => return self.nested(|parser| parser.compound(ty)).map(|form| Expression { ty, form }),
            },
            (Lexeme::Mark(b'[' | b'{' | b'<'), Type::Other(_)) => {
                return self.nested(Self::aggregate).map(|form| Expression { ty, form });
            }
            _ => return self.mismatch(ty),
        };
        self.advance();
        Ok(Expression { ty, form })
    }

    fn mismatch<T>(&self, ty: Type) -> Result<T> {
        self.unexpected(&format!("a value of type {}", self.describe_type(ty)))
    }

    /// A type, for a message.
    pub fn describe_type(&self, ty: Type) -> String {
        excerpt(self.types.display(ty).to_string().as_bytes())
    }

    fn aggregate(&mut self) -> Result<Form> {
        let open = self.advance().kind;
        let packed = open == Lexeme::Mark(b'<') && self.eat(b'{');
        let close = match open {
            Lexeme::Mark(b'[') => b']',
            Lexeme::Mark(b'<') if !packed => b'>',
            _ => b'}',
        };
        let mut elements = Vec::new();
        self.list(close, |parser| {
            let element = parser.typed_constant()?;
            elements.extend(parser.keeps_elements.then_some(element));
            Ok(())
        })?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Form::Aggregate(elements))
    }

    fn compound(&mut self, ty: Type) -> Result<Form> {
        if let Some(opcode) = self.eat_any(OPERATORS) {
            return self.operation(opcode);
        }
        if self.eat_word("splat") {
            self.space(" ");
            self.expect(b'(')?;
            let element = self.typed_constant()?;
            self.expect(b')')?;
            return Ok(Form::Splat(Box::new(element)));
        }
        if self.eat_word("blockaddress") {
            self.expect(b'(')?;
            let function = self.expect_kind(Lexeme::Global, "a function")?;
            self.expect(b',')?;
            let label = self.expect_kind(Lexeme::Local, "a label")?;
            self.expect(b')')?;
            self.global_uses.push(function);
            return Ok(Form::BlockAddress { function: self.name(function).into(), label: self.name(label).into() });
        }
        if let Some(opcode) = self.eat_any(&["dso_local_equivalent", "no_cfi"]) {
            return Ok(Form::Operation { opcode, flags: Vec::new(), operands: vec![self.constant(ty)?] });
        }
        unsupported(self.token.start, Reason::UnknownConstant(self.describe(self.token)))
    }

    fn operation(&mut self, opcode: &'static str) -> Result<Form> {
        let mut flags = Vec::new();
        while !self.word().is_empty() {
            let flag = self.word();
            flags.push(String::from_utf8_lossy(flag).into_owned());
            self.advance();
            if flag == b"inrange" {
                self.optional_group()?;
            }
        }
        self.space(" ");
        self.expect(b'(')?;
        let source = if opcode == "getelementptr" { Some(self.ty()?) } else { None };
        if source.is_some() {
            self.expect(b',')?;
        }
        let mut operands = Vec::new();
        self.list(b')', |parser| {
            if parser.eat_word("inrange") {
                flags.push("inrange".into());
            }
            operands.push(parser.typed_constant()?);
            if parser.eat_word("to") { parser.ty().map(drop) } else { Ok(()) }
        })?;
        Ok(match source {
            Some(source) => Form::ElementAddress { flags, source, operands },
            None => Form::Operation { opcode, flags, operands },
        })
    }
}
