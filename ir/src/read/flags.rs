//! The flags and predicates that instructions and constants share.

use thimble_semantics::{FastMath, FloatPredicate, GepFlags};
use thimble_word::{Flags, Opcode, Operator, Predicate};

use super::error::Result;
use super::parser::Parser;

impl Parser<'_> {
    /// What follows an integer opcode: its flags, and the predicate of an `icmp`.
    pub fn operator(&mut self, opcode: Opcode) -> Result<Operator> {
        let flags = self.flags(opcode)?;
        if !matches!(opcode, Opcode::ICmp(_)) {
            return Ok(Operator { opcode, flags });
        }
        match Predicate::ALL.into_iter().find(|predicate| self.eat_word(predicate.name())) {
            Some(predicate) => Ok(Operator { opcode: Opcode::ICmp(predicate), flags }),
            None => self.unexpected("a predicate such as `eq` or `ult`"),
        }
    }

    fn flags(&mut self, opcode: Opcode) -> Result<Flags> {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.word() {
                b"nuw" => Flags::NUW,
                b"nsw" => Flags::NSW,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NNEG,
                b"samesign" => Flags::SAMESIGN,
                _ => return Ok(flags),
            };
            if !opcode.allowed_flags().contains(flags) {
                return self.unexpected(&format!("a type, or a flag that `{}` can have", opcode.name()));
            }
            self.advance();
        }
    }

    #[inline]
    pub fn fast_math(&mut self) -> FastMath {
        let flag = |word: &[u8]| match word {
            b"fast" => Some(FastMath::FAST),
            b"nnan" => Some(FastMath::NNAN),
            b"ninf" => Some(FastMath::NINF),
            b"nsz" => Some(FastMath::NSZ),
            b"arcp" => Some(FastMath::ARCP),
            b"contract" => Some(FastMath::CONTRACT),
            b"afn" => Some(FastMath::AFN),
            b"reassoc" => Some(FastMath::REASSOC),
            b"nneg" => Some(FastMath::NNEG),
            _ => None,
        };
        std::iter::from_fn(|| self.keyword(flag)).collect()
    }

    pub fn gep_flags(&mut self) -> GepFlags {
        let flag = |word: &[u8]| match word {
            b"inbounds" => Some(GepFlags::INBOUNDS),
            b"nuw" => Some(GepFlags::NUW),
            b"nusw" => Some(GepFlags::NUSW),
            _ => None,
        };
        std::iter::from_fn(|| self.keyword(flag)).collect()
    }

    pub fn float_predicate(&mut self) -> Result<FloatPredicate> {
        self.keyword(FloatPredicate::named).map_or_else(|| self.unexpected("a predicate such as `oeq` or `ult`"), Ok)
    }
}
