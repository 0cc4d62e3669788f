//! The instructions that touch memory or compute addresses.

use thimble_semantics::{Access, Alloca, Atomic, Gep, Inst, Ordering, Shape, Type, Update};

use super::body::{Body, Parsed};
use super::error::{Cause, Reason, Result, invalid, unsupported};
use crate::{Constant, Form, Value, name};

impl Body<'_, '_> {
    /// A typed operand that must be a pointer.
    fn address(&mut self) -> Result<Type> {
        let start = self.parser.token.start;
        match self.typed_operand()? {
            ty @ Type::Pointer(_) => Ok(ty),
            _ => invalid(start, Cause::Malformed("an address must be a pointer")),
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.parser.keyword(Ordering::named).map_or_else(|| self.parser.unexpected("an ordering such as `acquire`"), Ok)
    }

    /// A scope, if there is one, and an ordering.
    fn atomic(&mut self, is_elementwise: bool) -> Result<Atomic> {
        let mut scope = None;
        if self.parser.eat_word("syncscope") {
            self.parser.expect(b'(')?;
            scope = Some(name::escape(&self.parser.string()?).into());
            self.parser.expect(b')')?;
        }
        Ok(Atomic { ordering: self.ordering()?, scope, is_elementwise })
    }

    /// The alignment that is next, or else the one that LLVM gives by default, if that is known.
    fn alignment(&mut self, default: Option<u64>) -> Result<Option<u64>> {
        if !self.parser.eat_operand_comma() {
            return Ok(default.filter(|_| !self.parser.types.data_layout().is_guessed));
        }
        self.parser.expect_word("align")?;
        self.parser.number().map(Some)
    }

    pub fn load(&mut self) -> Result<Parsed> {
        self.access(|body| body.parser.ty()).map(|(access, ty)| Parsed::Opaque(Inst::Load(access), ty))
    }

    pub fn store(&mut self) -> Result<Parsed> {
        self.access(Self::typed_operand).map(|(access, _)| Parsed::Opaque(Inst::Store(access), Type::Void))
    }

    #[inline]
    fn access(&mut self, first: fn(&mut Self) -> Result<Type>) -> Result<(Access, Type)> {
        self.parser.advance();
        let (is_atomic, is_volatile) = (self.parser.eat_word("atomic"), self.parser.eat_word("volatile"));
        let is_elementwise = is_atomic && self.parser.eat_word("elementwise");
        let ty = first(self)?;
        self.parser.expect(b',')?;
        self.address()?;
        let atomic = if is_atomic { Some(self.atomic(is_elementwise)?) } else { None };
        Ok((Access { alignment: self.alignment(self.parser.types.alignment(ty))?, is_volatile, atomic }, ty))
    }

    pub fn fence(&mut self) -> Result<Parsed> {
        self.parser.advance();
        Ok(Parsed::Opaque(Inst::Fence(self.atomic(false)?), Type::Void))
    }

    pub fn compare_exchange(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let (is_weak, is_volatile) = (self.parser.eat_word("weak"), self.parser.eat_word("volatile"));
        self.address()?;
        let ty = self.next_typed_operand()?;
        self.next_typed_operand()?;
        let (atomic, failure) = (Some(self.atomic(false)?), self.ordering()?);
        let access = Access { alignment: self.alignment(self.parser.types.size(ty))?, is_volatile, atomic };
        let pair = self.parser.intern(Shape::Structure { fields: vec![ty, Type::BOOLEAN], packed: false });
        Ok(Parsed::Opaque(Inst::CompareExchange { access, failure, is_weak }, pair))
    }

    pub fn update(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let (is_volatile, is_elementwise) = (self.parser.eat_word("volatile"), self.parser.eat_word("elementwise"));
        let Some(update) = self.parser.keyword(Update::named) else {
            return unsupported(
                self.parser.token.start,
                Reason::UnknownOpcode(self.parser.describe(self.parser.token)),
            );
        };
        self.address()?;
        let ty = self.next_typed_operand()?;
        let atomic = Some(self.atomic(is_elementwise)?);
        let access = Access { alignment: self.alignment(self.parser.types.size(ty))?, is_volatile, atomic };
        Ok(Parsed::Opaque(Inst::Update(update, access), ty))
    }

    pub fn variable_argument(&mut self) -> Result<Parsed> {
        self.parser.advance();
        self.typed_operand()?;
        self.parser.expect(b',')?;
        Ok(Parsed::Opaque(Inst::VariableArgument, self.parser.ty()?))
    }

    pub fn alloca(&mut self) -> Result<Parsed> {
        self.parser.advance();
        let (holds_arguments, is_swift_error) = (self.parser.eat_word("inalloca"), self.parser.eat_word("swifterror"));
        let element = self.parser.ty()?;
        let types = &self.parser.types;
        let (mut alignment, mut address_space) =
            (types.preferred_alignment(element).filter(|_| !types.data_layout().is_guessed), 0);
        while self.parser.eat_operand_comma() {
            if self.parser.eat_word("align") {
                alignment = Some(self.parser.number()?);
            } else if let Some(space) = self.parser.address_space()? {
                address_space = space;
            } else {
                self.typed_operand()?;
            }
        }
        let alloca = Alloca { element, alignment, holds_arguments, is_swift_error };
        Ok(Parsed::Opaque(Inst::Alloca(alloca), self.parser.pointer_to(element, address_space)))
    }

    pub fn gep(&mut self) -> Result<Parsed> {
        let start = self.parser.advance().start;
        let (flags, source) = (self.parser.gep_flags(), self.parser.ty()?);
        let base = self.next_typed_operand()?;
        let mut vector = Some(base).filter(|ty| matches!(ty, Type::Other(_)));
        while self.parser.eat_operand_comma() {
            let ty = self.typed_operand()?;
            vector = vector.or(Some(ty).filter(|&ty| self.parser.types.scalar(ty) != ty));
        }
        let Some(address_space) = self.parser.types.address_space(self.parser.types.scalar(base)) else {
            return invalid(start, Cause::Malformed("the base of a `getelementptr` must be a pointer"));
        };
        let step = |ty, &index: &Value| self.parser.types.element(ty, self.field_number(ty, index)?);
        let Some(element) = self.operands.iter().skip(2).try_fold(source, step) else {
            return invalid(start, Cause::Malformed("the indices do not fit the type that they select from"));
        };
        let pointer = match self.parser.types.shape(self.parser.types.scalar(base)) {
            Some(Shape::Pointer { pointee: Some(_), .. }) => self.parser.pointer_to(element, address_space),
            _ => self.parser.types.scalar(base),
        };
        let ty = vector.map_or(pointer, |vector| self.parser.shaped_like(vector, pointer));
        Ok(Parsed::Opaque(Inst::Gep(Gep { flags, source }), ty))
    }

    /// The field that an index selects from a structure, where a vector has the same number in each lane; else 0.
    fn field_number(&self, aggregate: Type, index: Value) -> Option<u64> {
        if !matches!(self.parser.types.shape(aggregate), Some(Shape::Structure { .. })) {
            return Some(0);
        }
        let number = match self.function.as_constant(index)? {
            Constant::Integer(number) => *number,
            Constant::Other(vector) => match vector.expression().operands().first().unwrap_or(vector.expression()).form
            {
                Form::Integer(number) => number,
                Form::Zero => 0,
                _ => return None,
            },
            _ => return None,
        };
        u64::try_from(number).ok()
    }
}
