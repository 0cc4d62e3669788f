//! The instructions that end blocks or handle exceptions, but for calls.

use thimble_semantics::{Clause, Funclet, Inst};

use super::body::{Body, Parsed};
use super::error::{Cause, Result, invalid};
use super::lexer::Lexeme;
use crate::{Form, Op, Piece, Target, Type};

/// What LLVM puts before a clause that gets a line of its own.
pub(super) const CONTINUATION: &str = "\n          ";

impl Body<'_, '_> {
    /// How many labels the current terminator has so far.
    pub fn successors(&self) -> usize {
        self.targets.len() - self.first_target
    }

    /// `label %name`, as the next successor.
    pub fn target(&mut self, case: u128) -> Result<()> {
        self.parser.expect_word("label")?;
        let start = self.parser.text.len();
        let label = self.parser.expect_kind(Lexeme::Local, "a label")?;
        self.parser.hole(start, Piece::Label(self.successors()));
        self.shared.patterns.label_uses.push(label.start);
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
        let mut wide_cases = Vec::new();
        while !self.parser.at(b']') {
            self.parser.space("\n    ");
            let start = self.parser.token.start;
            let case = match self.parser.typed_constant()? {
                case if case.ty != ty => None,
                case => match (case.form, ty) {
                    (Form::Integer(pattern), _) => Some(pattern),
                    (Form::Wide(pattern), _) => {
                        wide_cases.push(pattern);
                        Some(0)
                    }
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
            Type::Other(_) => Parsed::Opaque(Inst::WideSwitch(wide_cases), Type::Void),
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

    pub fn indirect_branch(&mut self) -> Result<Parsed> {
        self.parser.advance();
        self.typed_operand()?;
        self.parser.expect(b',')?;
        self.bracketed(|body| body.target(0))?;
        Ok(Parsed::Opaque(Inst::IndirectBranch(self.successors()), Type::Void))
    }

    pub fn resume(&mut self) -> Result<Parsed> {
        self.parser.advance();
        self.typed_operand()?;
        Ok(Parsed::Opaque(Inst::Resume, Type::Void))
    }

    pub fn landing_pad(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let ty = self.parser.ty()?;
        let (mut is_cleanup, mut clauses) = (false, Vec::new());
        while matches!(self.parser.word(), b"cleanup" | b"catch" | b"filter") {
            self.parser.space(CONTINUATION);
            match self.parser.keyword(Clause::named) {
                Some(clause) => self.typed_operand().map(|_| clauses.push(clause))?,
                None => is_cleanup = self.parser.eat_word("cleanup"),
            }
        }
        Ok(Parsed::Opaque(Inst::LandingPad { is_cleanup, clauses }, ty))
    }

    /// An instruction of Windows' exception handling, after its opcode.
    pub fn funclet(&mut self, opcode: Funclet) -> Result<Parsed> {
        let is_pad = !matches!(opcode, Funclet::CatchReturn | Funclet::CleanupReturn);
        self.parser.expect_word(if is_pad { "within" } else { "from" })?;
        self.operand(Type::TOKEN)?;
        let mut unwinds_to_caller = false;
        match opcode {
            Funclet::CatchPad | Funclet::CleanupPad => self.bracketed(|body| body.typed_operand().map(drop))?,
            Funclet::CatchReturn => {
                self.parser.expect_word("to")?;
                self.target(0)?;
            }
            Funclet::CatchSwitch | Funclet::CleanupReturn => {
                if is_pad {
                    self.bracketed(|body| body.target(0))?;
                }
                self.parser.expect_word("unwind")?;
                unwinds_to_caller = self.parser.eat_word("to");
                if unwinds_to_caller { self.parser.expect_word("caller") } else { self.target(0) }?;
            }
        }
        let inst = Inst::Funclet { opcode, successors: self.successors(), unwinds_to_caller };
        Ok(Parsed::Opaque(inst, if is_pad { Type::TOKEN } else { Type::Void }))
    }
}
