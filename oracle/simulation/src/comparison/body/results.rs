//! Properties of every value that a function returns, and what its body requires of its arguments.

use rustc_hash::FxHashSet;
use thimble_ir::{Block, Constant, Expression, Form, Inst, Model, Op, Role, Traits, Type, Value};
use thimble_semantics::{Attribute, Cast, Flag, FloatOp, Interface, Intrinsic};
use thimble_word::Opcode;

use super::Body;

/// How often a value may be looked at, on average, in one search. It is looked at once for each way to a `ret`.
const MAX_VISITS: usize = 16;

/// A rule's answer for a value that needs no other to pass.
const PASSES: Option<&[Value]> = Some(&[]);

impl<'a> Body<'a> {
    /// Whether every returned value satisfies a rule. The rule gets a value and a block at whose end it is used, and
    /// returns the values that must satisfy it in turn. If it returns `None` for a phi, the phi's inputs are checked.
    fn returns_only(&self, mut rule: impl FnMut(Value, Block) -> Option<&'a [Value]>) -> bool {
        let function = self.function;
        let returns = self.code.iter().filter(|&&it| matches!(function[it].op, Op::Return));
        let mut pending: Vec<_> =
            returns.filter_map(|&it| function[it].operands.first().copied().zip(function.block_of(it))).collect();
        let mut seen = FxHashSet::default();
        while let Some((value, block)) = pending.pop() {
            if !self.dominators.is_reachable(block) || !seen.insert((value, block)) {
                continue;
            }
            let is_plain_phi = function[value].is_phi() && function[value].attachments.fast_math().is_empty();
            match (rule(value, block), function.block_of(value)) {
                _ if seen.len() > MAX_VISITS * function.value_bound() => return false,
                (Some(others), _) => pending.extend(others.iter().map(|&other| (other, block))),
                (None, Some(join)) if is_plain_phi => {
                    let inputs = function.incoming(join).iter();
                    pending.extend(inputs.map(|&edge| (function.phi_input(value, edge), function.source(edge))));
                }
                (None, _) => return false,
            }
        }
        true
    }

    /// `returned`.
    pub fn returns(&self, parameter: Value) -> bool {
        self.returns_only(|value, _| match self.calls.get(&value) {
            _ if value == parameter => PASSES,
            Some(known) => {
                let number = known.parameters.iter().position(|it| it.has(Flag::Returned))?;
                self.function[value].operands.get(number..=number)
            }
            None => self.arms(value),
        })
    }

    /// `noalias` on the result: it is null, or points into a new object to which no other pointer is left.
    pub fn returns_new_object(&self) -> bool {
        let (function, mut objects) = (self.function, Vec::new());
        let is_new = self.returns_only(|value, _| match (function.as_constant(value), self.calls.get(&value)) {
            (Some(Constant::Integer(0) | Constant::Undef | Constant::Poison), _) => PASSES,
            (_, Some(known)) if known.result.has(Flag::NoAlias) => {
                objects.push(value);
                PASSES
            }
            _ => self.sources(value),
        });
        is_new && self.usage(&objects).captures.other.rights().is_empty()
    }

    /// The arms of a `select`, or the base of an address that stays in its object.
    fn sources(&self, value: Value) -> Option<&'a [Value]> {
        self.arms(value).or_else(|| self.function.inbounds_base(value).map(|_| &self.function[value].operands[..1]))
    }

    /// Whether every returned value satisfies a `range` or `nonnull` attribute, so that it never yields poison.
    pub fn returns_within(&self, promise: &Attribute) -> bool {
        let function = self.function;
        let intervals = match (promise, function.signature().result) {
            (Attribute::Range { width, intervals }, Type::Integer(same)) if *width == same => &intervals[..],
            (Attribute::Flag(Flag::NonNull), ty @ Type::Pointer(_)) if function.types().null_is_zero(ty) => {
                &[(1, u128::MAX)]
            }
            _ => return false,
        };
        let covers = |inner: &(u128, u128)| intervals.iter().any(|it| it.0 <= inner.0 && inner.1 <= it.1);
        self.returns_only(|value, block| {
            let promised = function[value].promise().map_or(&[][..], |promise| &promise.intervals);
            let is_within = match function.as_constant(value) {
                Some(&Constant::Integer(pattern)) => covers(&(pattern, pattern)),
                Some(&Constant::Global { non_null, .. }) => non_null,
                _ => !promised.is_empty() && promised.iter().all(covers),
            };
            let is_accessed = || {
                matches!(function[value].ty, Type::Pointer(_))
                    && self.is_used_before(value, block, |user, _| function.non_zero_operands(user).contains(&value))
            };
            if is_within || is_accessed() { PASSES } else { self.sources(value) }
        })
    }

    /// Whether `noundef` holds for the return value. Its other attributes must then never turn it into poison.
    pub fn returns_well_defined(&self) -> bool {
        let function = self.function;
        let mut promises = function.signature().interface.result.iter().filter(|it| it.role() == Role::Poison);
        promises.all(|promise| self.returns_within(&promise))
            && self.returns_only(|value, block| {
                let is_well_defined = match function.expression(value) {
                    Some(constant) => is_well_defined(&constant),
                    None => {
                        let is_promised = match self.calls.get(&value) {
                            Some(known) => known.result.is_well_defined(),
                            None => function[value].promise().is_some_and(|promise| promise.well_defined),
                        };
                        is_promised
                            || self.is_used_before(value, block, |user, operand| self.needs_defined(user, operand))
                    }
                };
                if is_well_defined { PASSES } else { self.defined_by(value) }
            })
    }

    /// The operands that make a value well defined if they are.
    fn defined_by(&self, value: Value) -> Option<&'a [Value]> {
        let (function, node) = (self.function, &self.function[value]);
        let is_bare = node.has_only_hints() && node.promise().is_none_or(|promise| promise.intervals.is_empty());
        let (operator, operands) = match (&node.op, function.operation(value)) {
            _ if !is_bare => return None,
            (Op::Integer(operator), _) => (*operator, &node.operands[..]),
            (_, Some(operation)) => operation,
            _ => return node.inst().is_some_and(makes_no_poison).then_some(&node.operands),
        };
        let is_short =
            || function.as_integer(operands[1]).zip(node.ty.width()).is_some_and(|(it, width)| it < width.into());
        match operator.opcode {
            Opcode::Freeze => PASSES,
            Opcode::Shl | Opcode::LShr | Opcode::AShr if !is_short() => None,
            _ => operator.flags.is_empty().then_some(operands),
        }
    }

    /// Whether a value has such a use on every path to the end of a block.
    fn is_used_before(&self, value: Value, block: Block, is_such: impl Fn(Value, usize) -> bool) -> bool {
        let has_run = |user| self.function.block_of(user).is_some_and(|it| self.dominators.dominates(it, block));
        self.uses(value).any(|(user, operand)| has_run(user) && is_such(user, operand))
    }

    /// Whether an instruction is undefined if this operand is undef or poison.
    fn needs_defined(&self, user: Value, operand: usize) -> bool {
        let node = &self.function[user];
        matches!(node.op, Op::Branch | Op::Switch)
            || node.traits().contains(Traits::NEEDS_NON_NULL) && operand + 1 == node.operands.len()
            || self.calls.get(&user).is_some_and(|known| known.parameter(operand).is_well_defined())
    }

    /// Whether the body always has undefined behaviour if this argument violates `noundef` or `nonnull`.
    pub fn demands(&self, parameter: Value, flag: Flag) -> bool {
        let function = self.function;
        for user in function.code(function.entry()) {
            let node = &function[user];
            let mut operands = (0..node.operands.len()).filter(|&number| node.operands[number] == parameter);
            let is_demanded = match flag {
                Flag::NoUndef => operands.any(|operand| self.needs_defined(user, operand)),
                Flag::NonNull => function.non_zero_operands(user).contains(&parameter),
                _ => false,
            };
            let goes_on = !node.traits().contains(Traits::EFFECT)
                || function.overwritten(user).is_some()
                || *node.model() == Model::Assume;
            if is_demanded || !goes_on {
                return is_demanded;
            }
        }
        false
    }
}

fn makes_no_poison(inst: &Inst) -> bool {
    match inst {
        Inst::Float(FloatOp::ToSigned | FloatOp::ToUnsigned, _) => false,
        Inst::Float(_, flags) | Inst::FloatCompare(_, flags) => flags.is_empty(),
        Inst::Gep(gep) => gep.flags.is_empty(),
        Inst::Call(call) => {
            matches!(call.intrinsic, Some(Intrinsic::Float(_)))
                && call.fast_math.is_empty()
                && !call.interfaces().flat_map(Interface::values).any(|it| it.has_role(Role::Poison))
        }
        Inst::Cast(Cast::Bit | Cast::PointerToInteger | Cast::IntegerToPointer)
        | Inst::ExtractValue(_)
        | Inst::InsertValue(_) => true,
        _ => false,
    }
}

fn is_well_defined(constant: &Expression) -> bool {
    match &constant.form {
        Form::Integer(_)
        | Form::Wide(_)
        | Form::Float(_)
        | Form::Zero
        | Form::Null
        | Form::Bytes(_)
        | Form::Global(_) => true,
        Form::Aggregate(_) | Form::Splat(_) => constant.operands().iter().all(is_well_defined),
        Form::Undef
        | Form::Poison
        | Form::BlockAddress { .. }
        | Form::Operation { .. }
        | Form::Derived(..)
        | Form::Assembly { .. }
        | Form::Metadata(_) => false,
    }
}
