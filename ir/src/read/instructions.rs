//! The choice of an instruction's grammar by its opcode, and the instructions that only compute.

use thimble_semantics::{Cast, FloatOp, Funclet, Inst};
use thimble_word::{Opcode, Predicate};

use super::body::{Body, Parsed};
use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::Lexeme;
use crate::{Op, Shape, Type};

impl Body<'_, '_> {
    /// An instruction, from its opcode up to its metadata.
    pub fn operation(&mut self) -> Result<Parsed> {
        match self.parser.word() {
            b"add" => self.binary(Opcode::Add),
            b"sub" => self.binary(Opcode::Sub),
            b"mul" => self.binary(Opcode::Mul),
            b"udiv" => self.binary(Opcode::UDiv),
            b"sdiv" => self.binary(Opcode::SDiv),
            b"urem" => self.binary(Opcode::URem),
            b"srem" => self.binary(Opcode::SRem),
            b"shl" => self.binary(Opcode::Shl),
            b"lshr" => self.binary(Opcode::LShr),
            b"ashr" => self.binary(Opcode::AShr),
            b"and" => self.binary(Opcode::And),
            b"or" => self.binary(Opcode::Or),
            b"xor" => self.binary(Opcode::Xor),
            b"trunc" => self.integer_cast(Opcode::Trunc),
            b"zext" => self.integer_cast(Opcode::ZExt),
            b"sext" => self.integer_cast(Opcode::SExt),
            b"icmp" => self.likely_modelled(Self::integer_comparison),
            b"select" => self.likely_modelled(Self::select),
            b"freeze" => {
                self.parser.advance();
                Ok(Parsed::Modelled(Op::Integer(Opcode::Freeze.into()), self.typed_operand()?))
            }
            b"phi" => self.phi(),
            b"br" => self.likely_modelled(Self::branch),
            b"switch" => self.likely_modelled(Self::switch),
            b"ret" => self.likely_modelled(Self::ret),
            b"unreachable" => {
                self.parser.advance();
                Ok(Parsed::Modelled(Op::Unreachable, Type::Void))
            }
            b"load" => self.load(),
            b"store" => self.store(),
            b"alloca" => self.alloca(),
            b"getelementptr" => self.gep(),
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => self.call(),
            b"fcmp" => self.float_comparison(),
            b"extractvalue" => self.extract_value(),
            b"insertvalue" => self.insert_value(),
            b"extractelement" | b"insertelement" | b"shufflevector" => self.vector_operation(),
            b"fence" => self.fence(),
            b"cmpxchg" => self.compare_exchange(),
            b"atomicrmw" => self.update(),
            b"va_arg" => self.variable_argument(),
            b"landingpad" => self.landing_pad(),
            b"indirectbr" => self.indirect_branch(),
            b"resume" => self.resume(),
            _ if self.parser.token.kind == Lexeme::Record => self.debug_record(),
            b"" => self.parser.unexpected("an instruction"),
            _ => self.other_operation(),
        }
    }

    /// Reads an instruction without recording its text, which only an opaque instruction needs. If it turns out to be
    /// opaque, it is read again with recording on.
    fn likely_modelled(&mut self, read: impl Fn(&mut Self) -> Result<Parsed>) -> Result<Parsed> {
        let start = self.parser.token.start;
        self.parser.recording = false;
        let parsed = read(self);
        self.parser.recording = true;
        if !matches!(parsed, Ok(Parsed::Opaque(..))) {
            return parsed;
        }
        self.operands.clear();
        self.targets.truncate(self.first_target);
        self.parser.seek(start);
        read(self)
    }

    /// Two operands of one type.
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.parser.expect(b',')?;
        self.operand(ty)?;
        Ok(ty)
    }

    fn binary(&mut self, opcode: Opcode) -> Result<Parsed> {
        self.likely_modelled(|body| body.arithmetic(opcode))
    }

    fn arithmetic(&mut self, opcode: Opcode) -> Result<Parsed> {
        self.parser.advance();
        let (operator, ty) = (self.parser.operator(opcode)?, self.operand_pair()?);
        Ok(match ty {
            Type::Other(_) => Parsed::Opaque(Inst::Int(operator), ty),
            _ => Parsed::Modelled(Op::Integer(operator), ty),
        })
    }

    /// `T value to U`; gives both types.
    fn conversion(&mut self) -> Result<(Type, Type)> {
        let from = self.typed_operand()?;
        self.parser.expect_word("to")?;
        Ok((from, self.parser.ty()?))
    }

    fn integer_cast(&mut self, opcode: Opcode) -> Result<Parsed> {
        self.likely_modelled(|body| body.change_of_width(opcode))
    }

    fn change_of_width(&mut self, opcode: Opcode) -> Result<Parsed> {
        self.parser.advance();
        let operator = self.parser.operator(opcode)?;
        Ok(match self.conversion()? {
            (Type::Other(_), ty) | (_, ty @ Type::Other(_)) => Parsed::Opaque(Inst::Int(operator), ty),
            (_, ty) => Parsed::Modelled(Op::Integer(operator), ty),
        })
    }

    fn integer_comparison(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let (operator, ty) = (self.parser.operator(Opcode::ICmp(Predicate::Eq))?, self.operand_pair()?);
        Ok(match ty.width() {
            Some(_) => Parsed::Modelled(Op::Integer(operator), Type::BOOLEAN),
            None => Parsed::Opaque(Inst::Int(operator), self.parser.shaped_like(ty, Type::BOOLEAN)),
        })
    }

    fn select(&mut self) -> Result<Parsed> {
        let start = self.parser.advance().start;
        let flags = self.parser.fast_math();
        let (condition, ty) = (self.typed_operand()?, self.next_typed_operand()?);
        self.next_typed_operand()?;
        self.refuse_target_type(start, ty)?;
        Ok(match condition {
            _ if !flags.is_empty() => Parsed::Opaque(Inst::FloatSelect(flags), ty),
            Type::Other(_) => Parsed::Opaque(Inst::Int(Opcode::Select.into()), ty),
            _ => Parsed::Modelled(Op::Integer(Opcode::Select.into()), ty),
        })
    }

    /// LLVM allows some target extension types in phis and selects, but Thimble's IR allows none.
    fn refuse_target_type(&self, start: usize, ty: Type) -> Result<()> {
        match ty {
            Type::Token(_) if ty != Type::TOKEN => unsupported(start, Reason::TargetType),
            _ => Ok(()),
        }
    }

    fn phi(&mut self) -> Result<Parsed> {
        let start = self.parser.skip().start;
        self.parser.recording = false;
        let (flags, ty) = (self.parser.fast_math(), self.parser.ty()?);
        self.refuse_target_type(start, ty)?;
        let mut more = self.parser.eat(b'[');
        while more {
            let value = self.value(ty)?;
            self.parser.expect(b',')?;
            let label = self.parser.expect_kind(Lexeme::Local, "a label")?;
            let block = self.use_block(label)?;
            self.phi_entries.push((value, block));
            more = self.opens_next_entry()?;
        }
        self.parser.recording = true;
        Ok(Parsed::Phi(flags, ty))
    }

    /// Closes an entry of a phi, and opens the next if there is one.
    fn opens_next_entry(&mut self) -> Result<bool> {
        const USUAL: &[u8] = b"], [";
        let (start, parser) = (self.parser.token.start, &mut *self.parser);
        if parser.source[start..].starts_with(USUAL) {
            parser.seek(start + USUAL.len());
            return Ok(true);
        }
        parser.expect(b']')?;
        if parser.eat_operand_comma() { parser.expect(b'[').map(|()| true) } else { Ok(false) }
    }

    fn float_comparison(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let (flags, predicate, ty) = (self.parser.fast_math(), self.parser.float_predicate()?, self.operand_pair()?);
        Ok(Parsed::Opaque(Inst::FloatCompare(predicate, flags), self.parser.shaped_like(ty, Type::BOOLEAN)))
    }

    fn other_operation(&mut self) -> Result<Parsed> {
        if let Some(op) = self.parser.keyword(FloatOp::named) {
            let flags = self.parser.fast_math();
            let ty = match op {
                FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Div | FloatOp::Rem => self.operand_pair()?,
                FloatOp::Neg => self.typed_operand()?,
                _ => self.conversion()?.1,
            };
            Ok(Parsed::Opaque(Inst::Float(op, flags), ty))
        } else if let Some(cast) = self.parser.keyword(Cast::named) {
            Ok(Parsed::Opaque(Inst::Cast(cast), self.conversion()?.1))
        } else if let Some(opcode) = self.parser.keyword(Funclet::named) {
            self.funclet(opcode)
        } else {
            let token = self.parser.token;
            unsupported(token.start, Reason::UnknownOpcode(self.parser.describe(token)))
        }
    }

    /// The indices into an aggregate, and the type that they lead to.
    fn indices(&mut self, mut ty: Type) -> Result<(Vec<u32>, Type)> {
        let mut indices = Vec::new();
        self.parser.expect(b',')?;
        loop {
            let start = self.parser.token.start;
            let index: u32 = self.parser.number()?;
            let Some(element) = self.parser.types.element(ty, index.into()) else {
                return invalid(start, Cause::Malformed("the aggregate has no such element"));
            };
            ty = element;
            indices.push(index);
            if !self.parser.eat_operand_comma() {
                return Ok((indices, ty));
            }
        }
    }

    fn extract_value(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let aggregate = self.typed_operand()?;
        let (indices, ty) = self.indices(aggregate)?;
        Ok(Parsed::Opaque(Inst::ExtractValue(indices), ty))
    }

    fn insert_value(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let ty = self.typed_operand()?;
        self.next_typed_operand()?;
        let (indices, _) = self.indices(ty)?;
        Ok(Parsed::Opaque(Inst::InsertValue(indices), ty))
    }

    fn vector_operation(&mut self) -> Result<Parsed> {
        let start = self.parser.token.start;
        let opcode = self.parser.eat_any(&["extractelement", "insertelement", "shufflevector"]).expect("it is next");
        let vector = self.typed_operand()?;
        let Some(&Shape::Vector { element, .. }) = self.parser.types.shape(vector) else {
            return invalid(start, Cause::Malformed("the first operand must be a vector"));
        };
        self.next_typed_operand()?;
        let (inst, ty) = match opcode {
            "extractelement" => (Inst::ExtractElement, element),
            "insertelement" => (Inst::InsertElement, self.next_typed_operand().map(|_| vector)?),
            _ => (Inst::ShuffleVector, self.next_typed_operand().map(|mask| self.parser.shaped_like(mask, element))?),
        };
        Ok(Parsed::Opaque(inst, ty))
    }
}
