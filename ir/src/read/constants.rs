//! The grammar of constants and of metadata, which can hold each other.

use std::sync::Arc;

use num_bigint::{BigInt, BigUint};
use thimble_semantics::{Cast, FastMath, FloatOp, FloatPredicate, Gep, Inst, Shape, Type};
use thimble_word::{Opcode, Predicate, mask};

use super::error::{Cause, Reason, Result, excerpt, invalid, unsupported};
use super::floats::float_bits;
use super::lexer::{Lexeme, wrapped_integer};
use super::parser::Parser;
use crate::{AssemblyFlag, Derivation, Expression, Form, Literal, Metadata, MetadataNode, name};

/// The limit on the digits of an integer literal. It is enough for the widest integer that can be executed.
const MAX_DIGITS: usize = 1 << 16;

#[rustfmt::skip]
const OTHER_WORDS: &[&str] = &["true", "false", "null", "undef", "poison", "zeroinitializer", "none", "splat", "blockaddress"];

/// The instruction, without flags, for an opcode that some LLVM since 15 allows in a constant expression. None can
/// trap.
fn operation_named(word: &[u8]) -> Option<Inst> {
    let integer = || {
        use Opcode::*;
        let opcodes = [Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor, Trunc, ZExt, SExt, Select];
        opcodes.into_iter().find(|opcode| opcode.name().as_bytes() == word).map(|opcode| Inst::Int(opcode.into()))
    };
    match word {
        b"getelementptr" => Some(Inst::Gep(Gep { flags: Default::default(), source: Type::Void })),
        b"icmp" => Some(Inst::Int(Opcode::ICmp(Predicate::Eq).into())),
        b"fcmp" => Some(Inst::FloatCompare(FloatPredicate::False, FastMath::empty())),
        b"extractelement" => Some(Inst::ExtractElement),
        b"insertelement" => Some(Inst::InsertElement),
        b"shufflevector" => Some(Inst::ShuffleVector),
        _ => (Cast::named(word).map(Inst::Cast).or_else(integer))
            .or_else(|| FloatOp::named(word).map(|op| Inst::Float(op, FastMath::empty()))),
    }
}

/// How many operands such an instruction has, unless that varies.
fn arity(inst: &Inst) -> Option<usize> {
    match inst {
        Inst::Gep(_) => None,
        Inst::Int(operator) => Some(operator.opcode.arity()),
        Inst::Float(op, _) if *op < FloatOp::Neg => Some(2),
        Inst::FloatCompare(..) | Inst::ExtractElement => Some(2),
        Inst::InsertElement | Inst::ShuffleVector => Some(3),
        _ => Some(1),
    }
}

/// Whether a constant can start with this word.
pub(super) fn is_constant_word(word: &[u8]) -> bool {
    OTHER_WORDS.iter().any(|known| known.as_bytes() == word)
        || operation_named(word).is_some()
        || Derivation::named(word).is_some()
        || matches!(word, [b'u' | b's', b'0', b'x', ..])
}

/// An integer in decimal, or in hexadecimal after `u0x` or `s0x`. After `s0x`, the highest set bit is the sign bit.
fn big_integer(text: &[u8]) -> Option<BigInt> {
    match text {
        _ if text.len() > MAX_DIGITS => None,
        [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
        [b's', b'0', b'x', digits @ ..] => {
            let number = BigInt::parse_bytes(digits, 16)?;
            Some(if number.bits() == 0 { number } else { &number - (BigInt::from(1) << number.bits()) })
        }
        _ => BigInt::parse_bytes(text, 10),
    }
}

impl Parser<'_> {
    pub fn typed_constant(&mut self) -> Result<Expression> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Result<Expression> {
        let text = self.token.text(self.source);
        let form = match (self.token.kind, ty) {
            (Lexeme::Integer, Type::Integer(width)) => Some(Form::Integer(wrapped_integer(text) & mask(width))),
            (Lexeme::Integer, _) => self.any_integer(text, ty),
            (Lexeme::Float, _) => {
                self.types.float_format(ty).and_then(|format| float_bits(text, format)).map(Form::Float)
            }
            (Lexeme::Global, Type::Pointer(_)) => {
                self.global_uses.push(self.token);
                Some(Form::Global(self.name(self.token).into()))
            }
            (Lexeme::Bytes, Type::Other(_)) => Some(Form::Bytes(name::unescape(&text[2..text.len() - 1]))),
            (Lexeme::Word, _) => match (text, ty) {
                (b"true" | b"false", Type::BOOLEAN) => Some(Form::Integer((text == b"true").into())),
                (b"null", Type::Pointer(_)) if !self.types.null_is_zero(ty) => Some(Form::Null),
                (b"null", Type::Pointer(_)) | (b"zeroinitializer", Type::Integer(_)) => Some(Form::Integer(0)),
                (b"zeroinitializer", Type::Pointer(_)) if self.types.null_is_zero(ty) => Some(Form::Integer(0)),
                (b"true" | b"false" | b"null", _) => None,
                (b"zeroinitializer" | b"none", Type::Pointer(_) | Type::Other(_) | Type::Token(_)) => Some(Form::Zero),
                (b"undef", _) => Some(Form::Undef),
                (b"poison", _) => Some(Form::Poison),
                ([b'u' | b's', b'0', b'x', ..], _) => self.any_integer(text, ty),
                _ => return self.nested(|parser| parser.compound(ty)).map(|form| Expression { ty, form }),
            },
            (Lexeme::Mark(b'[' | b'{' | b'<'), Type::Other(_)) => {
                return self.nested(|parser| parser.aggregate(ty)).map(|form| Expression { ty, form });
            }
            _ => None,
        };
        let Some(form) = form else { return self.unexpected(&format!("a value of type {}", self.describe_type(ty))) };
        self.advance();
        Ok(Expression { ty, form })
    }

    #[cold]
    fn any_integer(&self, text: &[u8], ty: Type) -> Option<Form> {
        let width = match (ty, self.types.shape(ty)) {
            (Type::Integer(width), _) | (_, Some(&(Shape::WideInteger(width) | Shape::Byte(width)))) => width,
            _ => return None,
        };
        let pattern = BigUint::try_from(big_integer(text)? & ((BigInt::from(1) << width) - 1)).ok()?;
        if ty.width().is_some() { pattern.try_into().ok().map(Form::Integer) } else { Some(Form::Wide(pattern)) }
    }

    /// A type, for a message.
    pub fn describe_type(&self, ty: Type) -> String {
        excerpt(self.types.display(ty).to_string().as_bytes())
    }

    fn aggregate(&mut self, ty: Type) -> Result<Form> {
        let open = self.advance();
        let packed = open.kind == Lexeme::Mark(b'<') && self.eat(b'{');
        let close = match open.kind {
            Lexeme::Mark(b'[') => b']',
            Lexeme::Mark(b'<') if !packed => b'>',
            _ => b'}',
        };
        let (mut elements, mut count) = (Vec::new(), 0);
        self.list(close, |parser| {
            let (start, element) = (parser.token.start, parser.typed_constant()?);
            count += 1;
            if parser.keeps_elements {
                elements.push(element);
            } else if matches!(element.ty, Type::Integer(_)) && !parser.recording {
                count += parser.skip_integers_like(start);
            }
            Ok(())
        })?;
        if packed {
            self.expect(b'>')?;
        }
        match self.types.shape(ty) {
            Some(Shape::Array { length, .. } | Shape::Vector { length, .. }) if *length != count => {
                invalid(open.start, Cause::Malformed("the constant has more or fewer elements than its type"))
            }
            _ => Ok(Form::Aggregate(elements)),
        }
    }

    /// Skips the elements of a table that differ only in their number from the integer just read, which began at
    /// `start`, and returns how many. Each must be followed by a comma, so the grammar reads the last.
    fn skip_integers_like(&mut self, start: usize) -> u64 {
        let (source, first) = (self.source, &self.source[start..self.passed]);
        let length = first.iter().rposition(|&byte| !byte.is_ascii_digit() && byte != b'-').map_or(0, |last| last + 1);
        let Some(ty @ [.., b' ']) = first.get(..length) else { return 0 };
        let end_of_next = |&end: &usize| {
            let number = source[end..].strip_prefix(b", ")?.strip_prefix(ty)?;
            let digits = number.strip_prefix(b"-").unwrap_or(number);
            let count = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
            (count > 0 && digits.get(count) == Some(&b',')).then_some(source.len() - digits.len() + count)
        };
        let ends = (0..).zip(std::iter::successors(Some(self.passed), end_of_next));
        let (count, end) = ends.last().expect("it has the first");
        self.seek(end);
        count
    }

    fn compound(&mut self, ty: Type) -> Result<Form> {
        if let Some(inst) = self.keyword(operation_named) {
            return self.operation(inst);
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
        match self.keyword(Derivation::named) {
            Some(Derivation::Signed) => {
                let mut operands = Vec::new();
                self.space(" ");
                self.expect(b'(')?;
                self.list(b')', |parser| parser.typed_constant().map(|operand| operands.push(operand)))?;
                Ok(Form::Derived(Derivation::Signed, operands))
            }
            Some(derivation) => Ok(Form::Derived(derivation, vec![self.constant(ty)?])),
            None => unsupported(self.token.start, Reason::UnknownConstant(self.describe(self.token))),
        }
    }

    fn operation(&mut self, mut inst: Inst) -> Result<Form> {
        let (start, mut in_range) = (self.passed, None);
        match &mut inst {
            Inst::Gep(gep) => {
                gep.flags = self.gep_flags();
                in_range = self.eat_word("inrange").then(|| self.offsets()).transpose()?;
            }
            Inst::Int(operator) => *operator = self.operator(operator.opcode)?,
            Inst::FloatCompare(predicate, _) => *predicate = self.float_predicate()?,
            _ => {}
        }
        self.space(" ");
        self.expect(b'(')?;
        if let Inst::Gep(gep) = &mut inst {
            gep.source = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = Vec::new();
        self.list(b')', |parser| {
            if parser.eat_word("inrange") {
                in_range = Some((operands.len() as i64, operands.len() as i64));
            }
            operands.push(parser.typed_constant()?);
            if parser.eat_word("to") { parser.ty().map(drop) } else { Ok(()) }
        })?;
        if operands.is_empty() || arity(&inst).is_some_and(|arity| arity != operands.len()) {
            return invalid(start, Cause::Malformed("the constant has more or fewer operands than its operator"));
        }
        Ok(Form::Operation { inst: Box::new(inst), operands, in_range })
    }

    /// Inline assembly, after `asm`.
    pub fn assembly(&mut self) -> Result<Form> {
        let flags = std::iter::from_fn(|| self.keyword(AssemblyFlag::named)).collect();
        let code = name::escape(&self.string()?).into();
        self.expect(b',')?;
        Ok(Form::Assembly { flags, strings: [code, name::escape(&self.string()?).into()] })
    }

    /// What follows the `=` of a numbered node.
    pub fn metadata_node(&mut self) -> Result<MetadataNode> {
        Ok(MetadataNode { is_distinct: self.eat_word("distinct"), contents: self.metadata()? })
    }

    /// `!12`, `!{...}`, `!"text"`, `!DIExpression(...)`, `null`, or a constant with its type.
    pub fn metadata(&mut self) -> Result<Metadata> {
        match (self.token.kind, self.word()) {
            (Lexeme::MetadataNumber, _) => self.metadata_number().map(Metadata::Node),
            (Lexeme::MetadataName, _) => Ok(Metadata::Debug(self.spelled(Self::skip_metadata)?.1)),
            (Lexeme::Mark(b'!'), _) => {
                self.advance();
                if !self.eat(b'{') {
                    return Ok(Metadata::Text(name::escape(&self.string()?).into()));
                }
                let mut elements = Vec::new();
                self.nested(|parser| parser.list(b'}', |parser| parser.metadata().map(|it| elements.push(it))))?;
                Ok(Metadata::Tuple(elements.into()))
            }
            (_, b"null") => {
                self.advance();
                Ok(Metadata::Null)
            }
            _ => {
                let kept = std::mem::replace(&mut self.keeps_elements, true);
                let read = self.spelled(Self::typed_constant);
                self.keeps_elements = kept;
                read.map(|(expression, text)| Metadata::Constant(Arc::new(Literal::read(expression, &text))))
            }
        }
    }
}
