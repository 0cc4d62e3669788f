//! The constrained floating-point intrinsics, which honour the rounding mode that the caller has set.
//!
//! The exceptions that they raise are not observed. That can only hide a difference between two runs.

use num_bigint::BigUint;
use thimble_ir::{FloatFormat, Form, Function, Value};
use thimble_semantics::{Arithmetic, Attributes, FloatOp, Inst, Intrinsic, Rounding, step};

use super::machine::Machine;
use super::{Datum, Step, undefined, unsupported};

const OPERATIONS: [(&str, FloatOp); 4] =
    [("fadd.", FloatOp::Add), ("fsub.", FloatOp::Sub), ("fmul.", FloatOp::Mul), ("fdiv.", FloatOp::Div)];

/// The operation of a call of a constrained intrinsic, if it is one that the interpreter has.
#[inline]
pub fn constrained_operation(function: &Function, value: Value) -> Option<FloatOp> {
    function.call(value).filter(|call| call.intrinsic == Some(Intrinsic::Other) && call.arguments() == 4)?;
    let name = function.callee_name(value)?.strip_prefix("llvm.experimental.constrained.")?;
    OPERATIONS.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, operation)| operation)
}

impl Machine<'_> {
    /// Runs a constrained intrinsic. A rounding mode that it names is a promise about the mode that is set.
    #[inline(never)]
    pub(super) fn step_constrained(
        &mut self,
        function: &Function,
        value: Value,
        operation: FloatOp,
        operands: &[Datum],
    ) -> Step<Datum> {
        let (node, call) = (&function[value], function.call(value).expect("it is a call"));
        let Some(Form::Metadata(mode)) = function.expression(node.operands[2]).map(|it| it.form.clone()) else {
            return unsupported("a rounding mode that is no metadata");
        };
        match mode.as_text().map(|name| (name, Rounding::named(name))) {
            Some(("round.dynamic", _)) => {}
            Some((_, Some(named))) if named == self.input.rounding.unwrap_or(Rounding::TiesToEven) => {}
            Some((_, Some(_))) => return undefined("a constrained operation names a rounding mode that is not set"),
            Some((_, None)) | None => return unsupported("this rounding mode"),
        }
        // An external call may have set another mode.
        self.doubtful |= !self.outside.events.is_empty();
        self.doubtful |= !call.bundles.is_empty() || !call.site.values().all(Attributes::is_empty);
        let types = [0, 1].map(|number| function[node.operands[number]].ty);
        step(self, &function.site(node.ty, &types), &Inst::Float(operation, call.fast_math), &operands[..2])
    }

    /// The result of an operation in the rounding mode that is set.
    pub(super) fn rounded(
        &mut self,
        arithmetic: Arithmetic,
        format: FloatFormat,
        operands: &[(u32, BigUint)],
    ) -> Option<BigUint> {
        let Some(rounding) = self.input.rounding else { return arithmetic.on_bits(format, operands) };
        if self.place.is_some_and(|(function, value)| constrained_operation(function, value).is_some()) {
            return arithmetic.rounded(rounding, format, operands);
        }
        // Every other operation assumes the default mode.
        self.doubtful = true;
        arithmetic.on_bits(format, operands)
    }
}
