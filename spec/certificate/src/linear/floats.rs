//! Floating-point values as whole numbers.
//!
//! The *rank* of a number counts the `double`s from zero to it, so comparing numbers is comparing ranks. Both zeros have
//! rank 0, and every NaN has the rank just above infinity. Nothing is said in a function that may flush denormals or
//! change the rounding, or of an instruction whose flags or metadata may allow a sloppy result.

use thimble_ir::{Attachment, Constant, Form, Function, Inst, MetadataKind, Op, Role, Value};
use thimble_semantics::{Environment, FastMath, FloatIntrinsic, FloatOp, FloatPredicate, Intrinsic};
use thimble_word::Opcode;

use super::intervals::{Format, Image, Interval, Kernel};
use super::rules::{Cases, is_poison, number, width_of};
use super::{Sign, Sum, Variable};

/// The rank of infinity.
pub const INFINITY: i128 = f64::INFINITY.to_bits() as i128;
/// The rank of a NaN.
pub const NAN: i128 = INFINITY + 1;

/// The rank of a number.
pub fn rank_of(number: f64) -> i128 {
    let magnitude = i128::from(number.abs().to_bits()).min(NAN);
    if number < 0.0 { -magnitude } else { magnitude }
}

/// The number of a rank that is no NaN's.
pub fn of_rank(rank: i128) -> f64 {
    f64::from_bits(rank.unsigned_abs() as u64).copysign(rank as f64)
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
pub(super) fn rank(function: &Function, value: Value) -> Option<Sum> {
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
    Extend,
    /// The minimum if this is 1, and the maximum if it is -1.
    Extremum(i128),
    Rounded(Kernel),
    FromInteger(Sign),
    /// With whether it saturates, or else is poison if the number does not fit.
    ToInteger(Sign, bool),
}

/// An instruction that reads or gives a value with a rank.
pub struct FloatOperation<'f> {
    function: &'f Function,
    value: Value,
    kind: Kind,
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
        is_modelled.then_some(Self { function, value, kind, operands })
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

    /// The cases of [`super::Rule::Definition`]. Of arithmetic they say only that a NaN goes through.
    pub(super) fn cases(&self) -> Option<Cases> {
        let (result, operand) = (self.result()?, |index| self.operand(index));
        let (is_nan, is_number) = (|it: &Sum| it.clone().at_least(NAN), |it: &Sum| it.clone().at_most(INFINITY));
        let gives = |it: &Sum| (&result - it).is(0);
        Some(match self.kind {
            Kind::Compare(predicate) => {
                let (a, b) = (operand(0)?, operand(1)?);
                // A predicate has a bit for each of equal, greater, less and unordered.
                let on = |bit: u8| result.clone().is((predicate as u8 >> bit & 1).into());
                let orders = [(&a - &b).is(0), (&a - &b).at_least(1), (&a - &b).at_most(-1)];
                let ordered = (0..).zip(orders).map(|(bit, order)| vec![on(bit), is_number(&a), is_number(&b), order]);
                ordered.chain([&a, &b].map(|it| vec![on(3), is_nan(it)])).collect()
            }
            Kind::Classify => self.classes(&result)?,
            Kind::Select => {
                let condition = number(self.function, self.operands[0], Sign::Unsigned)?;
                vec![vec![condition.clone().is(1), gives(&operand(1)?)], vec![condition.is(0), gives(&operand(2)?)]]
            }
            Kind::Negate | Kind::Magnitude => {
                let a = operand(0)?;
                let last_negated = if matches!(self.kind, Kind::Negate) { INFINITY } else { -1 };
                vec![
                    vec![a.clone().at_most(last_negated), gives(&-&a)],
                    vec![a.clone().at_least(last_negated + 1), gives(&a)],
                ]
            }
            Kind::Extend => vec![vec![gives(&operand(0)?)]],
            Kind::Extremum(order) => {
                let (a, b) = (operand(0)?, operand(1)?);
                let takes = |(one, other): (&Sum, &Sum)| {
                    let is_extreme = (&(other - one) * order).at_least(0);
                    let numbers = vec![is_number(one), is_number(other), is_extreme, gives(one)];
                    [numbers, vec![is_nan(other), gives(one)], vec![is_nan(other), is_nan(&result)]]
                };
                [(&a, &b), (&b, &a)].into_iter().flat_map(takes).collect()
            }
            Kind::Rounded(_) => {
                let numbers = (0..self.operands.len()).map(|index| Some(is_number(&operand(index)?)));
                vec![numbers.chain([Some(is_number(&result))]).collect::<Option<_>>()?, vec![is_nan(&result)]]
            }
            Kind::FromInteger(_) => vec![vec![is_number(&result)]],
            Kind::ToInteger(..) => return None,
        })
    }

    /// A case for each class of `llvm.is.fpclass`. The two zeros are one class here, and so are all NaNs.
    fn classes(&self, result: &Sum) -> Option<Cases> {
        let (number, wanted) = (self.operand(0)?, self.function.as_integer(*self.operands.get(1)?)?);
        let normal = rank_of(format_of(self.function, self.operands[0])?.least_normal());
        let starts = [-INFINITY, 1 - INFINITY, 1 - normal, 0, 1, normal, INFINITY, NAN, NAN + 1];
        let case = |(bits, ends): (u128, &[i128])| {
            let outcome =
                (wanted & bits == 0 || wanted & bits == bits).then(|| result.clone().is((wanted & bits != 0).into()));
            outcome.into_iter().chain([number.clone().within(ends[0], ends[1] - 1)]).collect()
        };
        Some([0x4, 0x8, 0x10, 0x60, 0x80, 0x100, 0x200, 0x3].into_iter().zip(starts.windows(2)).map(case).collect())
    }

    /// Where the result lies if each operand is within its bounds, none of which may allow a NaN: its bounds if it has
    /// any, and whether it may instead be a NaN or, if it is an integer, poison.
    pub fn image(&self, bounds: &[(i128, i128)]) -> Option<(Option<(i128, i128)>, bool)> {
        let interval = |(&operand, &(low, high)): (&Value, &(i128, i128))| match format_of(self.function, operand) {
            _ if low > high || low < -(1 << 64) || high > 1 << 64 => None,
            Some(_) if low < -INFINITY || high > INFINITY => None,
            Some(format) => Some((format.ceiling(of_rank(low)), format.floor(of_rank(high)))),
            None => Some((low as f64, high as f64)),
        };
        let intervals: Vec<Interval> = self.operands.iter().zip(bounds).map(interval).collect::<Option<_>>()?;
        let kernel = match self.kind {
            _ if bounds.len() != self.operands.len() => return None,
            _ if intervals.iter().any(|(low, high)| low > high) => return Some((None, false)),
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
        let is_square = self.operands.get(1) == self.operands.first();
        let Image { numbers, nan } = format_of(self.function, self.value)?.image(kernel, &intervals, is_square);
        Some((numbers.map(|(low, high)| (rank_of(low), rank_of(high))), nan))
    }

    /// The cases of [`super::Rule::Image`]. The last is that of the result's bounds.
    pub(super) fn image_cases(&self, bounds: &[(i128, i128)]) -> Option<Cases> {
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
            MinNum | Minimum | MinimumNumber => Self::Extremum(1),
            MaxNum | Maximum | MaximumNumber => Self::Extremum(-1),
            ToUnsignedSaturating => Self::ToInteger(Sign::Unsigned, true),
            ToSignedSaturating => Self::ToInteger(Sign::Signed, true),
            CopySign | Canonicalize | Ldexp => return None,
        })
    }
}
