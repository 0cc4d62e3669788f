//! Encodes floating-point values as integers, for linear constraints.
//!
//! The *rank* of a number is its position in the order of all `double`s: 0 for +0, -1 for -0, and so on outward. Every
//! NaN has the rank just above infinity, whatever its sign. No rule applies in a function that may flush denormals or
//! change the rounding mode, or to an instruction whose flags or metadata may allow an approximate result.

mod cases;

use thimble_ir::{Attachment, Constant, Form, Function, Inst, MetadataKind, Op, Role, Value};
use thimble_semantics::{Cast, Environment, FastMath, FloatIntrinsic, FloatOp, FloatPredicate, Intrinsic};
use thimble_word::Opcode;

pub(super) use self::cases::copy_of;
pub use super::format::Format;
use super::intervals::{Image, Interval, Kernel};
use super::rules::{Cases, is_poison, number, width_of};
use super::{Sign, Sum, Variable};

/// The rank of infinity.
pub const INFINITY: i128 = f64::INFINITY.to_bits() as i128;
/// The rank of minus infinity, which is the least.
pub const NEG_INFINITY: i128 = -1 - INFINITY;
/// The rank of a NaN.
pub const NAN: i128 = INFINITY + 1;

/// The least and the greatest of some ranks or integers.
pub type Bounds = (i128, i128);

/// The rank of a number.
pub fn rank_of(number: f64) -> i128 {
    let magnitude = i128::from(number.abs().to_bits()).min(NAN);
    if number.is_sign_negative() && !number.is_nan() { -1 - magnitude } else { magnitude }
}

/// The number with this rank, which must not be that of a NaN.
pub fn of_rank(rank: i128) -> f64 {
    if rank < 0 { -f64::from_bits((-1 - rank) as u64) } else { f64::from_bits(rank as u64) }
}

/// Widens bounds on ranks so that they include both zeros if they include either.
pub fn with_both_zeros((low, high): Bounds) -> Bounds {
    (if low == 0 { -1 } else { low }, if high == -1 { 0 } else { high })
}

/// The format of a value that has a rank.
#[inline]
pub fn format_of(function: &Function, value: Value) -> Option<Format> {
    let format = Format::of(function.types().float_format(function[value].ty)?)?;
    let mut plain = Environment::default();
    plain.null_is_valid = function.signature().environment.null_is_valid;
    (function.signature().environment == plain).then_some(format)
}

/// The rank of a value: a constant or a variable.
pub fn rank(function: &Function, value: Value) -> Option<Sum> {
    let format = format_of(function, value)?;
    match function.as_constant(value) {
        None => Some(Variable::Rank(value).into()),
        Some(Constant::Other(literal)) => match literal.expression().form {
            Form::Float(bits) => Some(rank_of(format.decode(bits as u64)).into()),
            Form::Zero => Some(0.into()),
            _ => None,
        },
        Some(_) => None,
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Compare(FloatPredicate),
    Classify,
    Select,
    Negate,
    Magnitude,
    CopySign,
    Extend,
    /// A `bitcast` to an integer or from one.
    Bits,
    /// The minimum if the first field is 1, and the maximum if it is -1. The second says whether -0 is guaranteed to
    /// count as less than +0.
    Extremum(i128, bool),
    Rounded(Kernel),
    FromInteger(Sign),
    /// The flag says whether it saturates. If not, the result is poison when the number does not fit.
    ToInteger(Sign, bool),
}

/// An instruction that reads or gives a value with a rank.
pub struct FloatOperation<'f> {
    function: &'f Function,
    value: Value,
    kind: Kind,
    flags: FastMath,
    /// What it reads.
    pub operands: &'f [Value],
}

impl<'f> FloatOperation<'f> {
    /// `None` for any other instruction.
    #[inline]
    pub fn of(function: &'f Function, value: Value) -> Option<Self> {
        let node = &function[value];
        let (kind, flags, operands) = match (&node.op, node.inst()) {
            (Op::Integer(it), _) if it.opcode == Opcode::Select => {
                (Kind::Select, FastMath::empty(), &node.operands[..])
            }
            (_, Some(&Inst::FloatSelect(flags))) => (Kind::Select, flags, &node.operands[..]),
            (_, Some(&Inst::FloatCompare(predicate, flags))) => (Kind::Compare(predicate), flags, &node.operands[..]),
            (_, Some(&Inst::Float(op, flags))) => (Kind::of_instruction(op)?, flags, &node.operands[..]),
            (_, Some(Inst::Cast(Cast::Bit))) => (Kind::Bits, FastMath::empty(), &node.operands[..]),
            (_, Some(Inst::Call(call))) if call.bundles.is_empty() => {
                let Some(Intrinsic::Float(intrinsic)) = call.intrinsic else { return None };
                (Kind::of_intrinsic(intrinsic)?, call.fast_math, node.operands.get(..call.arguments())?)
            }
            _ => return None,
        };
        let has_rank = |value: &Value| format_of(function, *value).is_some();
        let is_scalar = |value: &Value| has_rank(value) || width_of(function, *value).is_some();
        let values = || operands.iter().chain([&value]);
        let is_exact = |it: &Attachment| !it.kind.is(MetadataKind::FloatMath) && it.kind.role() != Role::Unknown;
        let is_modelled = values().any(has_rank)
            && values().all(is_scalar)
            && !flags.intersects(FastMath::REWRITES)
            && node.attachments.iter().all(is_exact);
        is_modelled.then_some(Self { function, value, kind, flags, operands })
    }

    /// Whether [`super::Rule::Image`] says something of it.
    pub fn has_image(&self) -> bool {
        matches!(self.kind, Kind::Rounded(_) | Kind::FromInteger(_) | Kind::ToInteger(..))
    }

    /// An operand, as [`super::Rule::Image`] bounds it.
    pub fn operand(&self, index: usize) -> Option<Sum> {
        match self.kind {
            Kind::FromInteger(sign) => number(self.function, *self.operands.get(index)?, sign),
            _ => rank(self.function, *self.operands.get(index)?),
        }
    }

    /// The result, likewise.
    pub fn result(&self) -> Option<Sum> {
        match self.kind {
            Kind::ToInteger(sign, _) => number(self.function, self.value, sign),
            Kind::Compare(_) | Kind::Classify => number(self.function, self.value, Sign::Unsigned),
            _ => rank(self.function, self.value),
        }
    }

    /// Bounds the result, given bounds on each operand, which must exclude NaN. Returns the bounds, if any number is
    /// possible, and whether the result may instead be a NaN or, for an integer, poison.
    pub fn image(&self, bounds: &[Bounds]) -> Option<(Option<Bounds>, bool)> {
        let as_flags_allow = |it: Bounds| if self.flags.contains(FastMath::NSZ) { with_both_zeros(it) } else { it };
        let interval = |(&operand, &(low, high)): (&Value, &Bounds)| match format_of(self.function, operand) {
            _ if low > high || low < -(1 << 64) || high > 1 << 64 => None,
            Some(_) if low < NEG_INFINITY || high > INFINITY => None,
            Some(format) => {
                let (low, high) = as_flags_allow((low, high));
                Some((format.ceiling(of_rank(low)), format.floor(of_rank(high))))
            }
            None => Some((low as f64, high as f64)),
        };
        let intervals: Vec<Interval> = self.operands.iter().zip(bounds).map(interval).collect::<Option<_>>()?;
        let ranks = |(low, high): Interval| Some((rank_of(low), rank_of(high))).filter(|(low, high)| low <= high);
        let is_square = self.operands.get(1) == self.operands.first();
        let kernel = match self.kind {
            _ if bounds.len() != self.operands.len() => return None,
            _ if intervals.iter().any(|&interval| ranks(interval).is_none()) => return Some((None, false)),
            Kind::Rounded(Kernel::Mul) if is_square => Kernel::Square,
            Kind::Rounded(Kernel::MulAdd) if is_square => Kernel::SquareAdd,
            Kind::Rounded(kernel) => kernel,
            Kind::FromInteger(_) => Kernel::Convert,
            Kind::ToInteger(sign, saturates) => {
                let (least, greatest) = sign.limits(width_of(self.function, self.value)?);
                let (low, high) = (intervals.first()?.0 as i128, intervals[0].1 as i128);
                let fitted = (low.clamp(least, greatest), high.clamp(least, greatest));
                return Some((Some(fitted), !saturates && fitted != (low, high)));
            }
            _ => return None,
        };
        let Image { numbers, nan } = kernel.image(format_of(self.function, self.value)?, &intervals)?;
        Some((ranks(numbers).map(as_flags_allow), nan))
    }

    /// The cases of [`super::Rule::Image`]. The last is that of the result's bounds.
    pub(super) fn image_cases(&self, bounds: &[Bounds]) -> Option<Cases> {
        let (result, (within, otherwise), mut cases) = (self.result()?, self.image(bounds)?, Vec::new());
        for (index, &(low, high)) in bounds.iter().enumerate() {
            cases.extend([vec![self.operand(index)?.at_most(low - 1)], vec![self.operand(index)?.at_least(high + 1)]]);
        }
        let is_integer = matches!(self.kind, Kind::ToInteger(..));
        cases.extend(
            otherwise.then(|| vec![if is_integer { is_poison(self.value) } else { result.clone().at_least(NAN) }]),
        );
        cases.extend(within.map(|(low, high)| vec![result.within(low, high)]));
        Some(cases)
    }
}

impl Kind {
    fn of_instruction(op: FloatOp) -> Option<Self> {
        Some(match op {
            FloatOp::Add => Self::Rounded(Kernel::Add),
            FloatOp::Sub => Self::Rounded(Kernel::Sub),
            FloatOp::Mul => Self::Rounded(Kernel::Mul),
            FloatOp::Div => Self::Rounded(Kernel::Div),
            FloatOp::Truncate => Self::Rounded(Kernel::Convert),
            FloatOp::Neg => Self::Negate,
            FloatOp::Extend => Self::Extend,
            FloatOp::ToUnsigned => Self::ToInteger(Sign::Unsigned, false),
            FloatOp::ToSigned => Self::ToInteger(Sign::Signed, false),
            FloatOp::FromUnsigned => Self::FromInteger(Sign::Unsigned),
            FloatOp::FromSigned => Self::FromInteger(Sign::Signed),
            FloatOp::Rem => return None,
        })
    }

    fn of_intrinsic(intrinsic: FloatIntrinsic) -> Option<Self> {
        use FloatIntrinsic::*;
        Some(match intrinsic {
            Abs => Self::Magnitude,
            IsClass => Self::Classify,
            Sqrt => Self::Rounded(Kernel::Sqrt),
            Fma | MulAdd => Self::Rounded(Kernel::MulAdd),
            Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven => Self::Rounded(Kernel::ToIntegral),
            CopySign => Self::CopySign,
            // Targets and versions of LLVM differ on which zero `minnum` and `maxnum` give.
            MinNum => Self::Extremum(1, false),
            MaxNum => Self::Extremum(-1, false),
            Minimum | MinimumNumber => Self::Extremum(1, true),
            Maximum | MaximumNumber => Self::Extremum(-1, true),
            ToUnsignedSaturating => Self::ToInteger(Sign::Unsigned, true),
            ToSignedSaturating => Self::ToInteger(Sign::Signed, true),
            Canonicalize | Ldexp => return None,
        })
    }
}
