//! The grammar of `call`, `invoke` and `callbr`, and of debug records.

use thimble_semantics::{Attributes, Bundle, Call, CallForm, Inst, Interface, Intrinsic, Tail};

use super::attributes::FunctionAttributes;
use super::body::{Body, Parsed};
use super::error::{Cause, Reason, Result, invalid, unsupported};
use super::lexer::{Lexeme, Token};
use super::terminators::CONTINUATION;
use crate::{Constant, Expression, Form, Piece, Shape, Type, name};

/// A callee whose type is not known yet, as that depends on the arguments.
enum Callee {
    Named(Token),
    Constant(Constant),
}

impl Body<'_, '_> {
    pub fn call(&mut self) -> Result<Parsed> {
        let start = self.parser.token.start;
        let tail = self.parser.keyword(Tail::named);
        let Some(opcode) = self.parser.eat_any(&["call", "invoke", "callbr"]) else {
            return self.parser.unexpected("`call`");
        };
        let (fast_math, convention) = (self.parser.fast_math(), self.parser.convention()?);
        let result = self.parser.value_attributes()?;
        let address_space = self.parser.address_space()?;
        let written_type = self.parser.ty()?;
        if opcode == "call" && is_debug_intrinsic(self.parser.token.text(self.parser.source)) {
            return self.debug_call();
        }
        let is_assembly = self.parser.word() == b"asm";
        let target = self.callee()?;
        let (callee, intrinsic) = self.declared(&target);
        let callee_place = self.parser.text.len();
        let parameters = self.arguments()?;
        let (ty, result_type) = self.function_type(start, written_type)?;
        self.add_callee(target, callee_place, ty, address_space)?;
        let mut attributes = FunctionAttributes::default();
        self.parser.function_attributes(&mut attributes)?;
        let site =
            Interface { ty, convention, result, parameters, function: attributes.resolved(&self.outline.groups) };
        let bundles = self.bundles()?;
        let form = if opcode == "call" { CallForm::Call(tail) } else { self.destinations(opcode)? };
        let call = Call { form, fast_math, site, callee, intrinsic, is_assembly, bundles };
        Ok(Parsed::Opaque(Inst::Call(Box::new(call)), result_type))
    }

    fn callee(&mut self) -> Result<Callee> {
        match (self.parser.token.kind, self.parser.word()) {
            (Lexeme::Local | Lexeme::Global, _) => Ok(Callee::Named(self.parser.skip())),
            (_, b"asm") => self
                .literal(|parser| {
                    parser.advance();
                    Ok(Expression { ty: Type::POINTER, form: parser.assembly()? })
                })
                .map(Callee::Constant),
            _ => self.constant(Type::POINTER).map(Callee::Constant),
        }
    }

    /// The interface of a callee and which intrinsic it is, if it is a global. An intrinsic need not be declared.
    fn declared(&self, callee: &Callee) -> (Option<std::sync::Arc<Interface>>, Option<Intrinsic>) {
        let &Callee::Named(token @ Token { kind: Lexeme::Global, .. }) = callee else { return (None, None) };
        let name = self.parser.name(token);
        match self.outline.by_name.get(&*name).map(|&index| &self.outline.globals[index]) {
            Some(global) => (global.interface.clone(), global.intrinsic),
            None => (None, Intrinsic::named(&name)),
        }
    }

    /// Makes the callee the operand after the arguments, with its hole at `place`.
    fn add_callee(&mut self, callee: Callee, place: usize, function_type: Type, space: Option<u32>) -> Result<()> {
        let space = space.unwrap_or(self.parser.types.data_layout().program_address_space);
        let ty = self.parser.pointer_to(function_type, space);
        let value = match callee {
            Callee::Named(token) if token.kind == Lexeme::Global => self.global(token, ty),
            Callee::Named(token) => self.local_operand(token, ty)?,
            Callee::Constant(constant) => self.function.constant(ty, constant),
        };
        let end = self.parser.text.len();
        self.parser.hole(end, Piece::Operand(self.operands.len()));
        let length = self.parser.text.len() - end;
        self.parser.text[place..].rotate_right(length);
        self.operands.push(value);
        Ok(())
    }

    fn arguments(&mut self) -> Result<Vec<Attributes>> {
        let mut arguments = Vec::new();
        self.parser.expect(b'(')?;
        self.list(b')', |body| {
            // A `musttail` call passes on its caller's variable arguments in this way.
            if body.parser.eat_kind(Lexeme::Ellipsis) {
                return Ok(());
            }
            let ty = body.parser.ty()?;
            if ty == Type::METADATA {
                arguments.push(Attributes::default());
                return body.metadata_argument();
            }
            let attributes = body.parser.value_attributes()?;
            if attributes.has_unknown() && (body.parser.at(b',') || body.parser.at(b')')) {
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
        let first = self.parser.token;
        let names_local = !self.is_at_metadata() && self.is_at_typed_local()?;
        if names_local || first.text(self.parser.source) == b"!DIArgList" {
            return unsupported(first.start, Reason::IndirectUse);
        }
        let constant =
            self.literal(|parser| Ok(Expression { ty: Type::METADATA, form: Form::Metadata(parser.metadata()?) }))?;
        self.parser.hole(self.parser.text.len(), Piece::Operand(self.operands.len()));
        self.operands.push(self.function.constant(Type::METADATA, constant));
        Ok(())
    }

    /// Whether a type and a local value are next.
    fn is_at_typed_local(&mut self) -> Result<bool> {
        let (start, recorded) = (self.parser.token.start, self.parser.text.len());
        self.parser.ty()?;
        let is_local = self.parser.token.kind == Lexeme::Local;
        self.parser.text.truncate(recorded);
        self.parser.seek(start);
        Ok(is_local)
    }

    fn is_at_metadata(&self) -> bool {
        matches!(self.parser.token.kind, Lexeme::MetadataName | Lexeme::MetadataNumber | Lexeme::Mark(b'!'))
    }

    /// The function type of a call, and its result type. The source has either the whole function type or only the
    /// result.
    fn function_type(&mut self, start: usize, written: Type) -> Result<(Type, Type)> {
        let given: Vec<_> = self.operands.iter().map(|&operand| self.function[operand].ty).collect();
        let Some(Shape::Function { result, parameters, variadic }) = self.parser.types.shape(written) else {
            return Ok((
                self.parser.intern(Shape::Function { result: written, parameters: given, variadic: false }),
                written,
            ));
        };
        if given.len() < parameters.len() || (!variadic && given.len() > parameters.len()) {
            return invalid(start, Cause::Malformed("the call has more or fewer arguments than its type"));
        }
        match given.iter().zip(parameters).find(|(actual, expected)| actual != expected) {
            Some((&actual, &expected)) => {
                let [actual, expected] = [actual, expected].map(|ty| self.parser.describe_type(ty));
                invalid(start, Cause::WrongType { name: "an argument".into(), actual, expected })
            }
            None => Ok((written, *result)),
        }
    }

    fn bundles(&mut self) -> Result<Vec<Bundle>> {
        let mut bundles = Vec::new();
        if !self.parser.eat(b'[') {
            return Ok(bundles);
        }
        self.list(b']', |body| {
            body.parser.space(" ");
            let (tag, first) = (name::escape(&body.parser.string()?).into(), body.operands.len());
            body.parser.expect(b'(')?;
            body.list(b')', |body| match body.parser.ty()? {
                Type::METADATA => body.metadata_argument(),
                ty => body.operand(ty).map(drop),
            })?;
            bundles.push(Bundle { tag, operands: body.operands.len() - first });
            if body.parser.at(b']') {
                body.parser.space(" ");
            }
            Ok(())
        })?;
        Ok(bundles)
    }

    fn destinations(&mut self, opcode: &str) -> Result<CallForm> {
        let token = self.parser.token;
        if !matches!(self.parser.word(), b"" | b"to") {
            return unsupported(token.start, Reason::UnknownType(self.parser.describe(token)));
        }
        self.parser.space(CONTINUATION);
        self.parser.expect_word("to")?;
        self.target(0)?;
        if opcode == "callbr" {
            self.bracketed(|body| body.target(0))?;
            return Ok(CallForm::Branch(self.successors() - 1));
        }
        self.parser.expect_word("unwind")?;
        self.target(0).map(|()| CallForm::Invoke)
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
            self.parser.skip_metadata()
        } else {
            self.typed_operand().map(drop)
        }
    }
}

fn is_debug_intrinsic(token: &[u8]) -> bool {
    matches!(token.strip_prefix(b"@llvm.dbg."), Some(b"value" | b"declare" | b"assign" | b"label" | b"addr"))
}
