//! The choice of an instruction's grammar by its opcode, and the instructions that only compute.

use thimble_word::{Flags, Opcode, Operator, Predicate};

use super::body::{Body, Draft, Parsed};
use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::Lexeme;
use crate::{Detail, Kind, Op, Shape, Traits, Type};

const FAST_MATH_FLAGS: &[&str] = &["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
#[rustfmt::skip]
const FLOAT_PREDICATES: &[&str] = &[
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true", "false",
];
const FLOAT_OPERATORS: &[&str] = &["fadd", "fsub", "fmul", "fdiv", "frem", "fneg"];
const FLOAT_CASTS: &[&str] = &["fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"];
const POINTER_CASTS: &[&str] = &["ptrtoint", "ptrtoaddr", "inttoptr", "addrspacecast"];

impl Body<'_, '_> {
    /// An instruction, from its opcode up to its metadata.
    pub fn operation(&mut self) -> Result<Parsed> {
        let opaque = Parsed::Opaque;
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
            b"switch" => self.switch(),
            b"ret" => self.likely_modelled(Self::ret),
            b"unreachable" => {
                self.parser.advance();
                Ok(Parsed::Modelled(Op::Unreachable, Type::Void))
            }
            b"load" => self.load().map(opaque),
            b"store" => self.store().map(opaque),
            b"alloca" => self.alloca().map(opaque),
            b"getelementptr" => self.element_address().map(opaque),
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => self.call(),
            b"fcmp" => self.float_comparison().map(opaque),
            b"extractvalue" => self.extract_value().map(opaque),
            b"insertvalue" => self.insert_value().map(opaque),
            b"extractelement" | b"insertelement" | b"shufflevector" => self.vector_operation().map(opaque),
            b"fence" | b"cmpxchg" | b"atomicrmw" | b"va_arg" => self.other_access().map(opaque),
            b"landingpad" => self.landing_pad().map(opaque),
            b"indirectbr" => self.indirect_branch().map(opaque),
            b"resume" => self.resume().map(opaque),
            b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret" => self.funclet().map(opaque),
            _ if self.parser.token.kind == Lexeme::Record => self.debug_record(),
            b"" => self.parser.unexpected("an instruction"),
            _ => self.float_operation_or_cast().map(opaque),
        }
    }

    /// Reads an instruction without recording it, as only an opaque one needs its text. That is read a second time.
    fn likely_modelled(&mut self, read: impl Fn(&mut Self) -> Result<Parsed>) -> Result<Parsed> {
        let start = self.parser.token.start;
        self.parser.recording = false;
        let parsed = read(self);
        self.parser.recording = true;
        if !matches!(parsed, Ok(Parsed::Opaque(_))) {
            return parsed;
        }
        self.operands.clear();
        self.parser.seek(start);
        read(self)
    }

    fn flags(&mut self, opcode: Opcode) -> Result<Flags> {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.parser.word() {
                b"nuw" => Flags::NUW,
                b"nsw" => Flags::NSW,
                b"exact" => Flags::EXACT,
                b"disjoint" => Flags::DISJOINT,
                b"nneg" => Flags::NNEG,
                b"samesign" => Flags::SAMESIGN,
                _ => return Ok(flags),
            };
            if !opcode.allowed_flags().contains(flags) {
                return self.parser.unexpected(&format!("a type, or a flag that `{}` can have", opcode.name()));
            }
            self.parser.advance();
        }
    }

    /// Passes fast-math flags, and tells whether there were any.
    pub fn fast_math_flags(&mut self) -> bool {
        let start = self.parser.token.start;
        while self.parser.eat_any(FAST_MATH_FLAGS).is_some() {}
        self.parser.token.start != start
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
        let (flags, ty) = (self.flags(opcode)?, self.operand_pair()?);
        let traits = if opcode.is_division() { Traits::REPEATABLE } else { Traits::PURE };
        Ok(match ty {
            Type::Other(_) => Parsed::Opaque(Draft::new(Kind::Other(opcode.name()), ty, traits)),
            _ => Parsed::Modelled(Op::Integer(Operator { opcode, flags }), ty),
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
        let flags = self.flags(opcode)?;
        Ok(match self.conversion()? {
            (Type::Other(_), ty) | (_, ty @ Type::Other(_)) => {
                Parsed::Opaque(Draft::new(Kind::Other(opcode.name()), ty, Traits::PURE))
            }
            (_, ty) => Parsed::Modelled(Op::Integer(Operator { opcode, flags }), ty),
        })
    }

    fn integer_comparison(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let flags = self.flags(Opcode::ICmp(Predicate::Eq))?;
        let Some(predicate) = Predicate::ALL.into_iter().find(|predicate| self.parser.eat_word(predicate.name()))
        else {
            return self.parser.unexpected("a predicate such as `eq` or `ult`");
        };
        let ty = self.operand_pair()?;
        if ty.width().is_some() {
            return Ok(Parsed::Modelled(
                Op::Integer(Operator { opcode: Opcode::ICmp(predicate), flags }),
                Type::BOOLEAN,
            ));
        }
        let draft = Draft::new(Kind::Other("icmp"), self.parser.shaped_like(ty, Type::BOOLEAN), Traits::PURE);
        Ok(Parsed::Opaque(draft.with(Detail::Predicate(predicate.name()))))
    }

    fn select(&mut self) -> Result<Parsed> {
        let start = self.parser.advance().start;
        let has_flags = self.fast_math_flags();
        let (condition, ty) = (self.typed_operand()?, self.next_typed_operand()?);
        self.next_typed_operand()?;
        self.refuse_target_type(start, ty)?;
        Ok(match has_flags || matches!(condition, Type::Other(_)) {
            true => Parsed::Opaque(Draft::new(Kind::Other("select"), ty, Traits::PURE)),
            false => Parsed::Modelled(Op::Integer(Opcode::Select.into()), ty),
        })
    }

    /// LLVM lets some targets' types into phis and selects, and our functions none.
    fn refuse_target_type(&self, start: usize, ty: Type) -> Result<()> {
        match ty {
            Type::Token(_) if ty != Type::TOKEN => unsupported(start, Reason::TargetType),
            _ => Ok(()),
        }
    }

    /// Leaves the phi's fast-math flags as the recorded text.
    fn phi(&mut self) -> Result<Parsed> {
        let start = self.parser.skip().start;
        self.fast_math_flags();
        self.parser.recording = false;
        let ty = self.parser.ty()?;
        self.refuse_target_type(start, ty)?;
        let mut more = self.parser.at(b'[');
        while more {
            self.parser.expect(b'[')?;
            let value = self.value(ty)?;
            self.parser.expect(b',')?;
            let label = self.parser.expect_kind(Lexeme::Local, "a label")?;
            let block = self.use_block(label)?;
            self.phi_entries.push((value, block));
            self.parser.expect(b']')?;
            more = self.parser.eat_operand_comma();
        }
        self.parser.recording = true;
        Ok(Parsed::Modelled(Op::Phi, ty))
    }

    /// Where the floating-point environment may be in use, the result depends on more than the operands.
    fn float_traits(&self) -> Traits {
        if self.is_strict { Traits::EFFECT } else { Traits::PURE }
    }

    fn float_comparison(&mut self) -> Result<Draft> {
        self.parser.advance();
        self.fast_math_flags();
        let Some(predicate) = self.parser.eat_any(FLOAT_PREDICATES) else {
            return self.parser.unexpected("a predicate such as `oeq` or `ult`");
        };
        let ty = self.operand_pair()?;
        let ty = self.parser.shaped_like(ty, Type::BOOLEAN);
        Ok(Draft::new(Kind::Other("fcmp"), ty, self.float_traits()).with(Detail::Predicate(predicate)))
    }

    fn float_operation_or_cast(&mut self) -> Result<Draft> {
        if let Some(opcode) = self.parser.eat_any(FLOAT_OPERATORS) {
            self.fast_math_flags();
            let ty = if opcode == "fneg" { self.typed_operand()? } else { self.operand_pair()? };
            return Ok(Draft::new(Kind::Other(opcode), ty, self.float_traits()));
        }
        let (opcode, traits) = if let Some(opcode) = self.parser.eat_any(FLOAT_CASTS) {
            while self.parser.eat_word("nneg") || self.fast_math_flags() {}
            (opcode, self.float_traits())
        } else if let Some(opcode) = self.parser.eat_any(POINTER_CASTS) {
            (opcode, if self.parser.types.data_layout().has_unstable_pointers { Traits::empty() } else { Traits::PURE })
        } else if self.parser.eat_word("bitcast") {
            ("bitcast", Traits::PURE)
        } else {
            let token = self.parser.token;
            return unsupported(token.start, Reason::UnknownOpcode(self.parser.describe(token)));
        };
        Ok(Draft::new(Kind::Other(opcode), self.conversion()?.1, traits))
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

    fn extract_value(&mut self) -> Result<Draft> {
        self.parser.advance();
        let aggregate = self.typed_operand()?;
        let (indices, ty) = self.indices(aggregate)?;
        Ok(Draft::new(Kind::ExtractValue(indices), ty, Traits::PURE))
    }

    fn insert_value(&mut self) -> Result<Draft> {
        self.parser.advance();
        let ty = self.typed_operand()?;
        self.next_typed_operand()?;
        let (indices, _) = self.indices(ty)?;
        Ok(Draft::new(Kind::Other("insertvalue"), ty, Traits::PURE).with(Detail::Indices(indices)))
    }

    fn vector_operation(&mut self) -> Result<Draft> {
        let start = self.parser.token.start;
        let opcode = self.parser.eat_any(&["extractelement", "insertelement", "shufflevector"]).expect("it is next");
        let vector = self.typed_operand()?;
        let Some(&Shape::Vector { element, .. }) = self.parser.types.shape(vector) else {
            return invalid(start, Cause::Malformed("the first operand must be a vector"));
        };
        self.next_typed_operand()?;
        let ty = match opcode {
            "extractelement" => element,
            "insertelement" => self.next_typed_operand().map(|_| vector)?,
            _ => self.next_typed_operand().map(|mask| self.parser.shaped_like(mask, element))?,
        };
        Ok(Draft::new(Kind::Other(opcode), ty, Traits::PURE))
    }
}
