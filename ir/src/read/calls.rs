//! The grammar of `call`, `invoke` and `callbr`, and of debug records. What a call means is in [`super::effects`].

use super::attributes::FunctionAttributes;
use super::body::{Body, Parsed};
use super::effects::CallSite;
use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::{Lexeme, Token};
use super::terminators::CONTINUATION;
use crate::{Constant, Piece, Shape, Type, ValueAttributes};

/// A callee whose type is not known yet, as that depends on the arguments.
enum Callee {
    Named(Token),
    Constant(Constant),
}

impl Body<'_, '_> {
    pub fn call(&mut self) -> Result<Parsed> {
        let start = self.parser.token.start;
        let must_tail = self.parser.eat_any(&["tail", "musttail", "notail"]) == Some("musttail");
        let Some(opcode) = self.parser.eat_any(&["call", "invoke", "callbr"]) else {
            return self.parser.unexpected("`call`");
        };
        self.fast_math_flags();
        let mut attributes = FunctionAttributes { behaviour: self.parser.convention()?, ..Default::default() };
        let result_attributes = self.parser.value_attributes()?;
        let address_space = self.parser.address_space()?;
        let written_type = self.parser.ty()?;
        if opcode == "call" && self.parser.token.text(self.parser.source).starts_with(b"@llvm.dbg.") {
            return self.debug_call();
        }
        let is_assembly = self.parser.word() == b"asm";
        let callee = self.callee()?;
        let callee_place = self.parser.text.len();
        let arguments = self.arguments()?;
        let function_type = self.function_type(start, written_type)?;
        let name = match callee {
            Callee::Named(token) if token.kind == Lexeme::Global => Some(self.parser.name(token)),
            _ => None,
        };
        self.add_callee(callee, callee_place, function_type, address_space)?;
        self.parser.function_attributes(&mut attributes)?;
        attributes.resolve(&self.outline.groups);
        let has_bundles = self.bundles()?;
        self.destinations(opcode)?;
        let name = name.as_deref();
        let site = CallSite {
            opcode,
            name,
            function_type,
            arguments,
            result_attributes,
            behaviour: attributes.behaviour,
            has_bundles,
            is_assembly,
            must_tail,
        };
        Ok(Parsed::Opaque(self.resolve_call(site)))
    }

    fn callee(&mut self) -> Result<Callee> {
        if matches!(self.parser.token.kind, Lexeme::Local | Lexeme::Global) {
            return Ok(Callee::Named(self.parser.skip()));
        }
        let start = self.parser.text.len();
        if !self.parser.eat_word("asm") {
            return self.constant(Type::POINTER).map(Callee::Constant);
        }
        while self.parser.eat_any(&["sideeffect", "alignstack", "inteldialect", "unwind"]).is_some() {}
        self.parser.string()?;
        self.parser.expect(b',')?;
        self.parser.string()?;
        let text = self.parser.recorded(start).into();
        self.parser.text.truncate(start);
        Ok(Callee::Constant(Constant::Other(text)))
    }

    /// Makes the callee the operand after the arguments, with its hole at `place`.
    fn add_callee(&mut self, callee: Callee, place: usize, function_type: Type, space: Option<u32>) -> Result<()> {
        let space = space.unwrap_or(self.parser.types.data_layout().program_address_space);
        let ty = self.parser.pointer_to(function_type, space);
        let value = match callee {
            Callee::Named(token) if token.kind == Lexeme::Global => self.global(token, ty),
            Callee::Named(token) => self.use_value(token, ty)?,
            Callee::Constant(constant) => self.function.constant(ty, constant),
        };
        let end = self.parser.text.len();
        self.parser.hole(end, Piece::Operand(self.operands.len()));
        let length = self.parser.text.len() - end;
        self.parser.text[place..].rotate_right(length);
        self.operands.push(value);
        Ok(())
    }

    fn arguments(&mut self) -> Result<Vec<ValueAttributes>> {
        let mut arguments = Vec::new();
        self.parser.expect(b'(')?;
        self.list(b')', |body| {
            // A `musttail` call passes on its caller's variable arguments in this way.
            if body.parser.eat_kind(Lexeme::Ellipsis) {
                return Ok(());
            }
            let ty = body.parser.ty()?;
            if ty == Type::METADATA {
                arguments.push(ValueAttributes::default());
                return body.metadata_argument();
            }
            let attributes = body.parser.value_attributes()?;
            if attributes.flags.contains(crate::ValueFlags::UNKNOWN) && (body.parser.at(b',') || body.parser.at(b')')) {
                // What looked like an attribute was the value.
                return unsupported(body.parser.passed, Reason::UnknownConstant("in a call".into()));
            }
            arguments.push(attributes);
            body.operand(ty).map(drop)
        })?;
        Ok(arguments)
    }

    /// A metadata argument of anything but a debug intrinsic, which is a constant to us.
    fn metadata_argument(&mut self) -> Result<()> {
        let (start, first) = (self.parser.text.len(), self.parser.token);
        if first.text(self.parser.source) == b"!DIArgList" {
            return unsupported(first.start, Reason::IndirectUse);
        } else if self.is_at_metadata() {
            self.parser.metadata()?;
        } else {
            let ty = self.parser.ty()?;
            if self.parser.token.kind == Lexeme::Local {
                return unsupported(first.start, Reason::IndirectUse);
            }
            self.parser.constant(ty)?;
        }
        let value = self.function.constant(Type::METADATA, Constant::Other(self.parser.recorded(start).into()));
        self.parser.hole(start, Piece::Operand(self.operands.len()));
        self.operands.push(value);
        Ok(())
    }

    fn is_at_metadata(&self) -> bool {
        matches!(self.parser.token.kind, Lexeme::MetadataName | Lexeme::MetadataNumber | Lexeme::Mark(b'!'))
    }

    /// The type of function that a call is for. A call writes it in full, or only its result.
    fn function_type(&mut self, start: usize, written: Type) -> Result<Type> {
        let given: Vec<_> = self.operands.iter().map(|&operand| self.function[operand].ty).collect();
        let Some(Shape::Function { parameters, variadic, .. }) = self.parser.types.shape(written) else {
            return Ok(self.parser.intern(Shape::Function { result: written, parameters: given, variadic: false }));
        };
        if given.len() < parameters.len() || (!variadic && given.len() > parameters.len()) {
            return invalid(start, Cause::Malformed("the call has more or fewer arguments than its type"));
        }
        match given.iter().zip(parameters).find(|(actual, expected)| actual != expected) {
            Some((&actual, &expected)) => {
                let [actual, expected] = [actual, expected].map(|ty| self.parser.describe_type(ty));
                invalid(start, Cause::WrongType { name: "an argument".into(), actual, expected })
            }
            None => Ok(written),
        }
    }

    fn bundles(&mut self) -> Result<bool> {
        if !self.parser.eat(b'[') {
            return Ok(false);
        }
        self.list(b']', |body| {
            body.parser.space(" ");
            body.parser.string()?;
            body.parser.expect(b'(')?;
            body.list(b')', |body| match body.parser.ty()? {
                Type::METADATA => body.metadata_argument(),
                ty => body.operand(ty).map(drop),
            })?;
            if body.parser.at(b']') {
                body.parser.space(" ");
            }
            Ok(())
        })?;
        Ok(true)
    }

    fn destinations(&mut self, opcode: &str) -> Result<()> {
        if opcode == "call" {
            return Ok(());
        }
        let token = self.parser.token;
        if !matches!(self.parser.word(), b"" | b"to") {
            return unsupported(token.start, Reason::UnknownType(self.parser.describe(token)));
        }
        self.parser.space(CONTINUATION);
        self.parser.expect_word("to")?;
        self.target(0)?;
        if opcode == "callbr" {
            return self.bracketed(|body| body.target(0));
        }
        self.parser.expect_word("unwind")?;
        self.target(0)
    }

    pub fn debug_record(&mut self) -> Result<Parsed> {
        self.parser.advance();
        self.parser.expect(b'(')?;
        self.list(b')', Self::debug_operand)?;
        Ok(Parsed::Debug)
    }

    /// A call of `llvm.dbg.*`, from its callee on.
    fn debug_call(&mut self) -> Result<Parsed> {
        self.parser.advance();
        self.parser.expect(b'(')?;
        self.list(b')', |body| {
            if body.parser.eat_word("metadata") { body.debug_operand() } else { body.typed_operand().map(drop) }
        })?;
        self.parser.function_attributes(&mut FunctionAttributes::default())?;
        Ok(Parsed::Debug)
    }

    fn debug_operand(&mut self) -> Result<()> {
        if self.parser.token.text(self.parser.source) == b"!DIArgList" {
            self.parser.advance();
            self.parser.expect(b'(')?;
            self.list(b')', |body| body.typed_operand().map(drop))
        } else if self.is_at_metadata() {
            self.parser.metadata()
        } else {
            self.typed_operand().map(drop)
        }
    }
}
