//! Calls: of the module's own functions, of intrinsics, and of the world outside.

use std::sync::Arc;

use thimble_ir::{Call, Kind, Opaque, Quoted, Type, ValueAttributes, ValueFlags};
use thimble_word::{Flags, Opcode, Operator};

use super::machine::Machine;
use super::memory::Life;
use super::{Datum, Scalar, Step, undefined, unsupported};

/// Intrinsics that do nothing when they run.
const HINTS: [&str; 5] = ["donothing", "sideeffect", "pseudoprobe", "prefetch", "experimental.noalias.scope.decl"];

impl Machine<'_> {
    pub(super) fn call(&mut self, opaque: &Opaque, call: &Call, operands: &[Datum], ty: Type) -> Step<Datum> {
        let pairs = operands.iter().zip(&call.arguments);
        let arguments = pairs.map(|(argument, attributes)| self.constrain(argument.clone(), attributes));
        let arguments = arguments.collect::<Step<Vec<_>>>()?;
        // What operand bundles say is not checked.
        self.doubtful |= operands.len() > arguments.len() + 1;
        let result = match opaque.kind {
            Kind::Intrinsic(operator) => self.operate_on_lanes(operator, &arguments[..operator.opcode.arity()], ty)?,
            _ => match self.code_at(operands[arguments.len()].scalar()?)? {
                (name, None) => self.call_named(&name, opaque, call, arguments, ty)?,
                _ => return undefined("a call of a block"),
            },
        };
        if call.never_returns {
            return undefined("a `noreturn` call returns");
        }
        self.constrain(result, &call.result)
    }

    /// The function at an address, with the label if it is that of a block.
    pub(super) fn code_at(&mut self, address: Scalar) -> Step<(Arc<str>, Option<Arc<str>>)> {
        self.decide(address, "a jump to undef or poison")?;
        let code = self.memory.locate(address, 1).and_then(|(object, _)| self.memory[object].code.clone());
        code.map_or_else(|| undefined("a jump to an address that has no code"), Ok)
    }

    fn call_named(
        &mut self,
        name: &Arc<str>,
        opaque: &Opaque,
        call: &Call,
        arguments: Vec<Datum>,
        ty: Type,
    ) -> Step<Datum> {
        let (module, first) = (self.program.module, self.program.function);
        if let Some(intrinsic) = name.strip_prefix("llvm.").filter(|name| !name.ends_with("trap")) {
            return self.intrinsic(intrinsic, opaque, &arguments, ty);
        }
        let Some(callee) = Some(first).filter(|first| first.signature().name == *name).or(module.function(name)) else {
            return match module.global(name) {
                Some(global) if global.is_defined => unsupported(format_args!("the body of @{}", Quoted(name))),
                _ => {
                    let promised = returned_argument(opaque, call, &arguments, ty)?;
                    let answer = self.call_outside(name, opaque.traits, call, arguments, ty)?;
                    Ok(promised.unwrap_or(answer))
                }
            };
        };
        let expected = callee.parameters().iter().map(|&parameter| callee[parameter].ty);
        let given = &opaque.operand_types[..call.fixed_arguments.unwrap_or(arguments.len())];
        if callee.signature().result != ty || !expected.eq(given.iter().copied()) {
            return unsupported("a call whose type is not its callee's");
        }
        self.enter(callee, arguments)
    }

    /// The argument that a parameter gets: for `byval`, the address of a copy.
    pub(super) fn pass_by_value(&mut self, argument: Datum, attributes: &ValueAttributes) -> Step<Datum> {
        let Some(size) = attributes.by_value.and_then(|ty| self.types.stride(ty)) else { return Ok(argument) };
        let slot = self.memory.allocate(None, size, attributes.alignment.max(1))?;
        self.stack.push(slot);
        let address = self.memory.start(slot);
        self.copy(address, argument.scalar()?, Scalar::new(64, size.into()), false)?;
        Ok(address.into())
    }

    fn intrinsic(&mut self, name: &str, opaque: &Opaque, arguments: &[Datum], ty: Type) -> Step<Datum> {
        let is = |family: &str| is_in_family(name, family);
        match arguments {
            [condition] if is("assume") => {
                if self.decide(condition.scalar()?, "an assumption of undef or poison")? == 0 {
                    return undefined("an assumption is false");
                }
            }
            [.., slot] if is("lifetime.start") => self.set_life(slot.scalar()?, Life::Writable),
            [.., slot] if is("lifetime.end") => self.set_life(slot.scalar()?, Life::Dormant),
            [to, from, length, _] if is("memcpy") || is("memmove") => {
                self.copy(to.scalar()?, from.scalar()?, length.scalar()?, is("memmove"))?;
            }
            [to, byte, length, _] if is("memset") && !is("memset.pattern") => {
                self.fill(to.scalar()?, byte.scalar()?, length.scalar()?)?;
            }
            [value, ..] if is("expect") => return Ok(value.clone()),
            [.., vector] if is("vector.reduce") => return self.reduce(&name["vector.reduce".len()..], vector),
            _ if HINTS.into_iter().any(is) => {}
            _ => {
                return match Opcode::all().find(|opcode| is(opcode.name()) && opcode.arity() <= arguments.len()) {
                    Some(opcode) => self.integer_intrinsic(opcode, arguments, ty),
                    None => self.float_intrinsic(name, opaque, arguments, ty),
                };
            }
        }
        Ok(Datum::Void)
    }

    fn integer_intrinsic(&mut self, opcode: Opcode, arguments: &[Datum], ty: Type) -> Step<Datum> {
        let (operands, rest) = arguments.split_at(opcode.arity());
        let Opcode::Overflows(overflow) = opcode else {
            let has_flag = matches!(rest, [Datum::Scalar(flag)] if flag.pattern == 1);
            let flags = if has_flag { Flags::EDGE_POISON } else { Flags::empty() };
            return self.operate_on_lanes(Operator { opcode, flags }, operands, ty);
        };
        let mut field = |opcode: Opcode, number| match self.types.element(ty, number) {
            Some(ty) => self.operate_on_lanes(opcode.into(), operands, ty),
            None => unsupported("an overflow intrinsic that gives no pair"),
        };
        // The two fields come from one choice of the operands, so with any choice left neither is exact.
        let is_uncertain = operands.iter().flat_map(Datum::scalars).any(|scalar| scalar.undef != 0);
        if is_uncertain {
            let picked = operands.iter().map(|operand| operand.map(&mut |scalar| Ok(self.pick(scalar))));
            let picked = picked.collect::<Step<Vec<_>>>()?;
            return self.integer_intrinsic(opcode, &picked, ty);
        }
        Ok(Datum::Elements([field(overflow.wrapping(), 0)?, field(opcode, 1)?].into()))
    }
}

/// Whether an intrinsic's name, without `llvm.`, is `family` or an overload of it.
pub(super) fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The argument that the callee promises to return, if any.
fn returned_argument(opaque: &Opaque, call: &Call, arguments: &[Datum], ty: Type) -> Step<Option<Datum>> {
    match call.arguments.iter().position(|attributes| attributes.flags.contains(ValueFlags::RETURNED)) {
        Some(number) if opaque.operand_types[number] != ty => unsupported("a returned argument of another type"),
        number => Ok(number.map(|number| arguments[number].clone())),
    }
}
