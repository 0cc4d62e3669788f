//! The instructions that end blocks or handle exceptions, but for calls.

use super::body::{Body, Draft, Parsed};
use super::error::{Cause, Result, invalid};
use super::lexer::Lexeme;
use crate::{FunctionTraits, Kind, Op, Piece, Target, Traits, Type};

/// What LLVM puts before a clause that gets a line of its own.
pub(super) const CONTINUATION: &str = "\n          ";

const FIXED_TERMINATOR: Traits = Traits::TERMINATOR.union(Traits::EFFECT).union(Traits::FIXED_EDGES);

impl Body<'_, '_> {
    /// `label %name`, as the next slot.
    pub fn target(&mut self, case: u128) -> Result<()> {
        self.parser.expect_word("label")?;
        let start = self.parser.text.len();
        let label = self.parser.expect_kind(Lexeme::Local, "a label")?;
        self.parser.hole(start, Piece::Label(self.targets.len() - self.first_target));
        let block = self.use_block(label)?;
        self.targets.push(Target { block, case, weight: 0 });
        Ok(())
    }

    /// Items in square brackets.
    pub fn bracketed(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.parser.expect(b'[')?;
        self.list(b']', item)
    }

    /// Items with commas between them, and the mark that closes the list.
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.parser.at(close);
        while more {
            item(self)?;
            more = self.parser.eat(b',');
        }
        self.parser.expect(close)
    }

    pub fn branch(&mut self) -> Result<Parsed> {
        self.parser.advance();
        if self.parser.word() == b"label" {
            self.target(0)?;
            return Ok(Parsed::Modelled(Op::Jump, Type::Void));
        }
        self.typed_operand()?;
        for _ in 0..2 {
            self.parser.expect(b',')?;
            self.target(0)?;
        }
        Ok(Parsed::Modelled(Op::Branch, Type::Void))
    }

    pub fn switch(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let ty = self.typed_operand()?;
        self.parser.expect(b',')?;
        self.target(0)?;
        self.parser.expect(b'[')?;
        while !self.parser.at(b']') {
            self.parser.space("\n    ");
            let start = self.parser.token.start;
            let case = match self.parser.typed_constant()? {
                case if case.ty != ty => None,
                case => match (case.form, ty) {
                    (crate::Form::Integer(pattern), _) => Some(pattern),
                    (crate::Form::Unread, Type::Other(_)) => Some(0),
                    _ => None,
                },
            };
            let Some(case) = case else {
                return invalid(start, Cause::Malformed("a case must be an integer of the type that the switch tests"));
            };
            self.parser.expect(b',')?;
            self.target(case)?;
        }
        self.parser.space("\n  ");
        self.parser.advance();
        Ok(match ty {
            Type::Other(_) => Parsed::Opaque(Draft::new(Kind::Other("switch"), Type::Void, FIXED_TERMINATOR)),
            _ => Parsed::Modelled(Op::Switch, Type::Void),
        })
    }

    pub fn ret(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let ty = self.parser.ty()?;
        if ty != Type::Void {
            self.operand(ty)?;
        }
        Ok(Parsed::Modelled(Op::Return, Type::Void))
    }

    pub fn indirect_branch(&mut self) -> Result<Draft> {
        self.parser.advance();
        self.typed_operand()?;
        self.parser.expect(b',')?;
        self.bracketed(|body| body.target(0))?;
        Ok(Draft::new(Kind::IndirectBranch, Type::Void, FIXED_TERMINATOR))
    }

    pub fn resume(&mut self) -> Result<Draft> {
        self.parser.advance();
        self.typed_operand()?;
        Ok(Draft::new(Kind::Other("resume"), Type::Void, FIXED_TERMINATOR | Traits::READS))
    }

    pub fn landing_pad(&mut self) -> Result<Draft> {
        self.parser.advance();
        let ty = self.parser.ty()?;
        while matches!(self.parser.word(), b"cleanup" | b"catch" | b"filter") {
            self.parser.space(CONTINUATION);
            if !self.parser.eat_word("cleanup") {
                self.parser.advance();
                self.typed_operand()?;
            }
        }
        Ok(Draft::new(Kind::Other("landingpad"), ty, Traits::PAD | Traits::EFFECT | Traits::FIXED_OPERANDS))
    }

    pub fn funclet(&mut self) -> Result<Draft> {
        self.traits |= FunctionTraits::FUNCLETS;
        let opcodes = ["catchswitch", "catchpad", "cleanuppad", "catchret", "cleanupret"];
        let opcode = self.parser.eat_any(&opcodes).expect("it is next");
        let is_pad = !opcode.ends_with("ret");
        self.parser.expect_word(if is_pad { "within" } else { "from" })?;
        self.operand(Type::TOKEN)?;
        let mut traits = Traits::ANYTHING | Traits::NO_COPY | Traits::FIXED_OPERANDS;
        traits.set(Traits::PAD, is_pad);
        match opcode {
            "catchpad" | "cleanuppad" => self.bracketed(|body| body.typed_operand().map(drop))?,
            "catchret" => {
                self.parser.expect_word("to")?;
                self.target(0)?;
            }
            _ => {
                if is_pad {
                    self.bracketed(|body| body.target(0))?;
                }
                self.parser.expect_word("unwind")?;
                if self.parser.eat_word("to") { self.parser.expect_word("caller") } else { self.target(0) }?;
            }
        }
        if !opcode.ends_with("pad") {
            traits |= FIXED_TERMINATOR;
        }
        Ok(Draft::new(Kind::Other(opcode), if is_pad { Type::TOKEN } else { Type::Void }, traits))
    }
}
