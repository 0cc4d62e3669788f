//! Basic `float` and `double` arithmetic, in the default environment.
//!
//! The bits of a NaN that arithmetic makes are not fixed, nor is any result under fast-math flags. Both are samples.

use thimble_ir::{Detail, FloatFormat, Opaque, Type};

use super::calls::is_in_family;
use super::machine::Machine;
use super::{Datum, Scalar, State, Step, unsupported};

const INSTRUCTIONS: [&str; 13] = [
    "fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "fcmp", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
];
const INTRINSICS: [(&str, usize); 8] = [
    ("fabs", 1),
    ("copysign", 2),
    ("is.fpclass", 2),
    ("sqrt", 1),
    ("floor", 1),
    ("ceil", 1),
    ("trunc", 1),
    ("fmuladd", 3),
];

pub(super) fn is_fast_math_flag(keyword: &str) -> bool {
    matches!(keyword, "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc")
}

impl Machine<'_> {
    pub(super) fn float_instruction(
        &mut self,
        opcode: &str,
        opaque: &Opaque,
        operands: &[Datum],
        ty: Type,
    ) -> Step<Datum> {
        if INSTRUCTIONS.contains(&opcode) { self.float(opcode, opaque, operands, ty) } else { unsupported(opcode) }
    }

    pub(super) fn float_intrinsic(&mut self, name: &str, opaque: &Opaque, operands: &[Datum], ty: Type) -> Step<Datum> {
        match INTRINSICS.into_iter().find(|&(family, arity)| is_in_family(name, family) && arity == operands.len()) {
            Some((family, _)) => self.float(family, opaque, operands, ty),
            None => unsupported(format_args!("llvm.{name}")),
        }
    }

    fn float(&mut self, operation: &str, opaque: &Opaque, operands: &[Datum], ty: Type) -> Step<Datum> {
        let types = self.types;
        let mut formats =
            [ty, opaque.operand_types[0]].into_iter().filter_map(|ty| types.float_format(types.scalar(ty)));
        if let Some(format) = formats.find(|format| !matches!(format, FloatFormat::Float | FloatFormat::Double)) {
            return unsupported(format_args!("arithmetic on {}", format.name()));
        }
        let width = super::datum::scalar_width(types, types.scalar(ty))?;
        let is_loose = operation == "fmuladd" || opaque.text.keywords().any(is_fast_math_flag);
        let is_non_negative = opaque.text.keywords().any(|keyword| keyword == "nneg");
        self.lanewise(operands, &mut |machine, lanes| {
            let lanes: Vec<_> = lanes.iter().map(|lane| machine.pick(lane.number())).collect();
            let result = match opaque.detail {
                Detail::Predicate(predicate) => Scalar::new(1, compare(predicate, lanes[0], lanes[1]).into()),
                _ => compute(operation, &lanes, width),
            };
            Ok(match lanes.iter().fold(result.state, |state, lane| state.max(lane.state)) {
                _ if is_non_negative && lanes[0].signed() < 0 => Scalar::poison(width),
                State::Poison => Scalar::poison(width),
                state => result.sampled_if(state == State::Sampled || is_loose),
            })
        })
    }
}

fn number(scalar: Scalar) -> f64 {
    if scalar.width == 32 {
        f32::from_bits(scalar.pattern as u32).into()
    } else {
        f64::from_bits(scalar.pattern as u64)
    }
}

/// Rounding twice is harmless: a `double` has more than twice the digits of a `float`.
fn rounded(number: f64, width: u32) -> Scalar {
    let pattern = if width == 32 { (number as f32).to_bits().into() } else { number.to_bits().into() };
    Scalar::new(width, pattern).sampled_if(number.is_nan())
}

fn compute(operation: &str, lanes: &[Scalar], width: u32) -> Scalar {
    let (first, last, sign) = (lanes[0], lanes[lanes.len() - 1], 1 << (width - 1));
    let (a, b) = (number(first), number(last));
    let limit = |bits: u32| 2f64.powi(bits as i32);
    match operation {
        "fneg" => Scalar::new(width, first.pattern ^ sign),
        "fabs" => Scalar::new(width, first.pattern & !sign),
        "copysign" => Scalar::new(width, first.pattern & !sign | last.pattern & sign),
        "is.fpclass" => Scalar::new(1, last.pattern >> class(first)),
        "fptoui" if (0.0..limit(width)).contains(&a.trunc()) => Scalar::new(width, a as u128),
        "fptosi" if (-limit(width - 1)..limit(width - 1)).contains(&a.trunc()) => Scalar::new(width, a as i128 as u128),
        "fptoui" | "fptosi" => Scalar::poison(width),
        "uitofp" if width == 32 => rounded((first.pattern as f32).into(), width),
        "sitofp" if width == 32 => rounded((first.signed() as f32).into(), width),
        "uitofp" => rounded(first.pattern as f64, width),
        "sitofp" => rounded(first.signed() as f64, width),
        "fadd" => rounded(a + b, width),
        "fsub" => rounded(a - b, width),
        "fmul" => rounded(a * b, width),
        "fdiv" => rounded(a / b, width),
        "frem" => rounded(a % b, width),
        "fmuladd" => rounded(number(rounded(a * number(lanes[1]), width)) + b, width),
        "sqrt" => rounded(a.sqrt(), width),
        "floor" => rounded(a.floor(), width),
        "ceil" => rounded(a.ceil(), width),
        "trunc" => rounded(a.trunc(), width),
        _ => rounded(a, width),
    }
}

fn compare(predicate: &str, left: Scalar, right: Scalar) -> bool {
    match (predicate, number(left).partial_cmp(&number(right))) {
        ("true" | "false", _) => predicate == "true",
        (_, None) => predicate.starts_with('u'),
        (_, Some(order)) => match &predicate[1..] {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "lt" => order.is_lt(),
            "le" => order.is_le(),
            "gt" => order.is_gt(),
            "ge" => order.is_ge(),
            _ => predicate == "ord",
        },
    }
}

/// The bit of `llvm.is.fpclass`'s mask that stands for a number's class.
fn class(scalar: Scalar) -> u32 {
    use std::num::FpCategory::*;
    let (category, quiet_bit) = match scalar.width {
        32 => (f32::from_bits(scalar.pattern as u32).classify(), 22),
        _ => (number(scalar).classify(), 51),
    };
    let distance_from_zero = match category {
        Nan => return (scalar.pattern >> quiet_bit & 1) as u32,
        Zero => 0,
        Subnormal => 1,
        Normal => 2,
        Infinite => 3,
    };
    if scalar.signed() < 0 { 5 - distance_from_zero } else { 6 + distance_from_zero }
}
