//! The instructions that touch memory or compute addresses.

use thimble_word::to_signed;

use super::body::{Body, Draft};
use super::error::{Cause, Result, invalid};
use super::lexer::Lexeme;
use crate::{Access, Allocation, Constant, Detail, FunctionTraits, Kind, Shape, Traits, Type, Value, ValueFlags};

const ORDERINGS: &[&str] = &["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// The form of [`Kind::ElementAddress::offset`].
type Offset = (i64, Vec<(usize, i64)>);

impl Body<'_, '_> {
    /// Whether the size of a type can be trusted. Given a target but no data layout, LLVM takes the target's, which
    /// we do not know; only the common integers have the same size in all.
    fn has_known_size(&self, ty: Type) -> bool {
        self.outline.has_data_layout || self.outline.triple.is_none() || matches!(ty, Type::Integer(8 | 16 | 32 | 64))
    }

    fn known_stride(&self, ty: Type) -> Option<u64> {
        self.parser.types.stride(ty).filter(|_| self.has_known_size(ty))
    }

    /// A typed operand that must be a pointer.
    fn address(&mut self) -> Result<Type> {
        let start = self.parser.token.start;
        match self.typed_operand()? {
            ty @ Type::Pointer(_) => Ok(ty),
            _ => invalid(start, Cause::Malformed("an address must be a pointer")),
        }
    }

    /// What follows an access: its scope and orderings, and its alignment, which it gives.
    fn access_suffix(&mut self) -> Result<Option<u64>> {
        if self.parser.eat_word("syncscope") {
            self.parser.optional_group()?;
        }
        while self.parser.eat_any(ORDERINGS).is_some() {}
        if !self.parser.eat_operand_comma() {
            return Ok(None);
        }
        self.parser.expect_word("align")?;
        self.parser.number().map(Some)
    }

    pub fn load(&mut self) -> Result<Draft> {
        self.access(Kind::Load, Traits::READS | Traits::REPEATABLE, |body| body.parser.ty())
    }

    pub fn store(&mut self) -> Result<Draft> {
        Ok(Draft { ty: Type::Void, ..self.access(Kind::Store, Traits::WRITES, Self::typed_operand)? })
    }

    fn access(&mut self, kind: Kind, plain_traits: Traits, first: fn(&mut Self) -> Result<Type>) -> Result<Draft> {
        self.parser.advance();
        let (atomic, volatile) = (self.parser.eat_word("atomic"), self.parser.eat_word("volatile"));
        self.parser.eat_word("elementwise");
        let ty = first(self)?;
        self.parser.expect(b',')?;
        let pointer = self.address()?;
        let natural =
            self.parser.types.alignment(ty).filter(|_| self.outline.has_data_layout || self.outline.triple.is_none());
        let alignment = self.access_suffix()?.or(natural).unwrap_or(1);
        let size = self.parser.types.size(ty);
        let plain = !atomic && !volatile;
        let mut traits = if plain { plain_traits } else { Traits::ANYTHING };
        traits.set(
            Traits::NEEDS_NON_NULL,
            !volatile && !self.null_is_valid(pointer) && size.is_some_and(|size| size > 0),
        );
        let size = size.filter(|_| self.has_known_size(ty));
        Ok(Draft::new(kind, ty, traits).with(Detail::Access(Access { size, alignment, plain })))
    }

    pub fn other_access(&mut self) -> Result<Draft> {
        let opcode = self.parser.eat_any(&["fence", "cmpxchg", "atomicrmw", "va_arg"]).expect("it is next");
        while self.parser.eat_any(&["weak", "volatile"]).is_some() {}
        let ty = match opcode {
            "fence" => Type::Void,
            "cmpxchg" => {
                self.address()?;
                let fields = vec![self.next_typed_operand()?, Type::BOOLEAN];
                self.next_typed_operand()?;
                self.parser.intern(Shape::Structure { fields, packed: false })
            }
            "atomicrmw" => {
                self.parser.eat_word("elementwise");
                self.parser.expect_kind(Lexeme::Word, "an operation")?;
                self.address()?;
                self.next_typed_operand()?
            }
            _ => {
                self.typed_operand()?;
                self.parser.expect(b',')?;
                self.parser.ty()?
            }
        };
        self.access_suffix()?;
        Ok(Draft::new(Kind::Other(opcode), ty, Traits::ANYTHING))
    }

    pub fn alloca(&mut self) -> Result<Draft> {
        self.parser.advance();
        let mut traits = Traits::NO_COPY;
        traits.set(Traits::EFFECT, self.parser.eat_word("inalloca"));
        if self.parser.eat_word("swifterror") {
            self.traits |= FunctionTraits::SWIFT_ERROR;
        }
        let element = self.parser.ty()?;
        let (mut count, mut alignment, mut address_space) = (Some(1), None, 0);
        while self.parser.eat_operand_comma() {
            if self.parser.eat_word("align") {
                alignment = Some(self.parser.number()?);
            } else if let Some(space) = self.parser.address_space()? {
                address_space = space;
            } else {
                self.typed_operand()?;
                count = self.function.as_integer(self.operands[0]).and_then(|count| u64::try_from(count).ok());
            }
        }
        let size = self.known_stride(element).zip(count).and_then(|(stride, count)| stride.checked_mul(count));
        let ty = self.parser.pointer_to(element, address_space);
        let alignment = alignment.or(self.parser.types.alignment(element)).unwrap_or(1);
        // A count that is poison could make the address poison.
        self.result.flags.set(ValueFlags::NO_UNDEF, count.is_some());
        let is_non_null = !self.null_is_valid(ty);
        self.result.flags.set(ValueFlags::NON_NULL, is_non_null);
        Ok(Draft::new(Kind::Alloca, ty, traits).with(Detail::Allocation(Allocation { element, size, alignment })))
    }

    pub fn element_address(&mut self) -> Result<Draft> {
        let start = self.parser.advance().start;
        let mut inbounds = false;
        while let Some(flag) = self.parser.eat_any(&["inbounds", "nuw", "nusw"]) {
            inbounds |= flag == "inbounds";
        }
        let source = self.parser.ty()?;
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
        let draft = match vector {
            Some(vector) => {
                Draft::new(Kind::Other("getelementptr"), self.parser.shaped_like(vector, pointer), Traits::PURE)
            }
            None => Draft::new(
                Kind::ElementAddress { inbounds, offset: self.offset(source, address_space) },
                pointer,
                Traits::PURE,
            ),
        };
        Ok(draft.with(Detail::SourceElement(source)))
    }

    /// The field that an index selects from a structure, where a vector has the same number in each lane; else 0.
    fn field_number(&self, aggregate: Type, index: Value) -> Option<u64> {
        if !matches!(self.parser.types.shape(aggregate), Some(Shape::Structure { .. })) {
            return Some(0);
        }
        match self.function.as_constant(index)? {
            Constant::Integer(number) => u64::try_from(*number).ok(),
            Constant::Other(text) if &**text == "zeroinitializer" => Some(0),
            Constant::Other(text) => {
                let lane = super::lexer::tokens(text.as_bytes(), 0).find(|token| token.kind == Lexeme::Integer)?;
                super::lexer::decimal(lane.text(text.as_bytes()))
            }
            _ => None,
        }
    }

    /// What the indices add. `None` unless it is exact at the width at which the target computes addresses.
    fn offset(&self, source: Type, address_space: u32) -> Option<Offset> {
        let types = &*self.parser.types;
        let index_width =
            u32::try_from(types.data_layout().index_width(address_space)).ok().filter(|&width| width <= 64)?;
        let fitted = |number: i128| (to_signed(number as u128, index_width) == number).then_some(number as i64);
        let (mut constant, mut steps, mut ty) = (0i64, Vec::new(), source);
        for (number, &index) in self.operands.iter().enumerate().skip(1) {
            let bytes = match types.shape(ty) {
                Some(Shape::Structure { .. }) if number > 1 => {
                    let field = self.field_number(ty, index)?;
                    let offset = types.field_offset(ty, field as usize).filter(|_| self.has_known_size(ty))?;
                    ty = types.element(ty, field)?;
                    i128::from(offset)
                }
                // Lanes need not be as far apart as an array's elements.
                Some(Shape::Vector { .. }) if number > 1 => return None,
                _ => {
                    ty = if number > 1 { types.element(ty, 0)? } else { ty };
                    let stride = fitted(self.known_stride(ty)?.into())?;
                    let width = self.function[index].ty.width()?;
                    match self.function.as_integer(index) {
                        Some(pattern) => i128::from(fitted(to_signed(pattern, width))?) * i128::from(stride),
                        None if width > index_width => return None,
                        None => {
                            steps.push((number, stride));
                            0
                        }
                    }
                }
            };
            constant = fitted(i128::from(constant) + bytes)?;
        }
        Some((constant, steps))
    }
}
