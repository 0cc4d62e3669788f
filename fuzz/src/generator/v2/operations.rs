//! The operators on numbers, for scalars and vectors alike, with their flags and with guards on their operands.

use thimble_ir::{Expression, FloatFormat, Form, Inst, Shape, Type, Value};
use thimble_semantics::{FastMath, FloatIntrinsic, FloatOp, FloatPredicate, Intrinsic};
use thimble_word::{Flags, Opcode, Operator, Overflow, Predicate};

use super::types::{Class, INT};
use super::{Features, Writer};

/// An instruction or an intrinsic without effects, or a pair of them that LLVM treats as one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operation {
    Int(Opcode),
    /// The number that a `with.overflow` intrinsic gives.
    Wrapped(Overflow),
    /// `llvm.ushl.sat` or `llvm.sshl.sat`, by its name.
    SaturatingShift(&'static str),
    Not,
    Negate,
    /// `and` or `or`, as a `select`.
    Logical(Opcode),
    Float(FloatOp),
    FloatTest(FloatPredicate),
    FloatCall(FloatIntrinsic),
    /// Between an integer and a floating-point number.
    Bitcast,
}

/// Which flags the operators of one expression get, if the case uses flags.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flagging {
    None,
    /// Few, and most of them `nsw`, as in C.
    Mild,
    Random,
    /// These, wherever they are allowed. Most rewrites need the same flag on several operators.
    Each(Flags),
}

/// What the operators of one expression share.
pub(super) struct Style {
    pub flagging: Flagging,
    pub fast_math: FastMath,
    /// The widths that casts move between: a narrow one, the usual one and a wide one.
    pub widths: [u32; 3],
    pub format: FloatFormat,
    /// The latest call of a `with.overflow` intrinsic, with its operands.
    pub pair: Option<(Overflow, [Value; 2], Value)>,
}

impl Operation {
    /// The features that a case needs for it.
    pub fn needs(self) -> Features {
        use {FloatOp::*, Opcode::*};
        match self {
            Self::Int(UDiv | SDiv | URem | SRem) => Features::DIVISION,
            Self::Int(Select) | Self::Logical(_) => Features::SELECTS,
            Self::Int(Freeze) => Features::POISON,
            Self::Int(Trunc | ZExt | SExt) => Features::WIDTHS,
            Self::Int(opcode) if Intrinsic::has_opcode(opcode) => Features::INTRINSICS,
            Self::Wrapped(_) | Self::SaturatingShift(_) => Features::INTRINSICS,
            Self::Int(_) | Self::Not | Self::Negate => Features::empty(),
            Self::Float(Truncate | Extend) => Features::FLOATS | Features::WIDTHS,
            Self::Float(_) | Self::FloatTest(_) | Self::FloatCall(_) | Self::Bitcast => Features::FLOATS,
        }
    }

    pub fn arity(self) -> usize {
        use {FloatIntrinsic::*, FloatOp::*};
        match self {
            Self::Int(opcode) => opcode.arity(),
            Self::FloatCall(Fma | MulAdd) => 3,
            Self::FloatCall(CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNumber | MaximumNumber) => 2,
            Self::Float(Add | Sub | Mul | Div | Rem) | Self::FloatTest(_) => 2,
            Self::Wrapped(_) | Self::SaturatingShift(_) | Self::Logical(_) => 2,
            Self::Not | Self::Negate | Self::Float(_) | Self::FloatCall(_) | Self::Bitcast => 1,
        }
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Int(Opcode::Shl | Opcode::LShr | Opcode::AShr) | Self::SaturatingShift(_))
    }
}

impl Writer<'_, '_> {
    /// Applies an operation. Its operands are numbers of the right classes, and are converted to one width.
    pub(super) fn apply(&mut self, operation: Operation, operands: &[Value], style: &mut Style) -> Value {
        let shared = usize::from(operation == Operation::Int(Opcode::Select));
        let (ty, mut operands) = (self.ty(operands[shared]), operands.to_vec());
        operands[shared..].iter_mut().for_each(|operand| *operand = self.convert(*operand, ty));
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        match operation {
            Operation::Int(opcode) => self.apply_opcode(opcode, ty, operands, style),
            Operation::Wrapped(overflow) => self.with_overflow(overflow, [first, last], 0, style),
            Operation::SaturatingShift(name) => {
                let count = self.shift_count(last, style.flagging);
                self.intrinsic(name, &[ty], ty, &[first, count])
            }
            Operation::Not => self.with_number(Opcode::Xor, first, -1),
            Operation::Negate => {
                let zero = self.integer(ty, 0);
                self.apply_opcode(Opcode::Sub, ty, vec![zero, first], style)
            }
            Operation::Logical(opcode) => {
                let decided = self.integer(ty, (opcode == Opcode::Or).into());
                if opcode == Opcode::Or { self.select(first, decided, last) } else { self.select(first, last, decided) }
            }
            Operation::Float(operation) => self.apply_float(operation, &operands, style),
            Operation::FloatTest(predicate) => {
                let result = self.like(ty, Type::BOOLEAN);
                self.builder.instruction(Inst::FloatCompare(predicate, style.fast_math), result, &operands)
            }
            Operation::FloatCall(intrinsic) => self.apply_float_call(intrinsic, operands, style),
            Operation::Bitcast if self.class(ty) == Class::Float => {
                let bits = self.like(ty, Type::Integer(self.width(ty)));
                self.bitcast(first, bits)
            }
            Operation::Bitcast => {
                let [bits, float] =
                    [Type::Integer(style.format.width()), style.format.ty()].map(|it| self.like(ty, it));
                let bits = self.convert(first, bits);
                self.bitcast(bits, float)
            }
        }
    }

    fn apply_opcode(&mut self, mut opcode: Opcode, ty: Type, mut operands: Vec<Value>, style: &mut Style) -> Value {
        use Opcode::*;
        let (width, [narrow, usual, wide], mut result) = (self.width(ty), style.widths, ty);
        match opcode {
            Overflows(overflow) => return self.with_overflow(overflow, [operands[0], operands[1]], 1, style),
            Select if self.class(ty) == Class::Float && !style.fast_math.is_empty() => {
                return self.builder.instruction(Inst::FloatSelect(style.fast_math), ty, &operands);
            }
            UDiv | SDiv | URem | SRem => operands[1] = self.divisor(operands[1], style.flagging),
            Shl | LShr | AShr => operands[1] = self.shift_count(operands[1], style.flagging),
            Bswap if !width.is_multiple_of(16) => opcode = BitReverse,
            SCmp | UCmp if width == 1 => opcode = Xor,
            ICmp(_) => result = self.like(ty, Type::BOOLEAN),
            Trunc | ZExt | SExt => {
                let target = match opcode {
                    Trunc => [usual, narrow, 1].into_iter().find(|&target| target < width),
                    _ => [usual, wide].into_iter().find(|&target| target > width),
                };
                let Some(target) = target else { return operands[0] };
                result = self.like(ty, Type::Integer(target));
            }
            _ => {}
        }
        let flags = self.flags(opcode, style.flagging);
        self.operate(Operator { opcode, flags }, result, &operands)
    }

    fn apply_float(&mut self, operation: FloatOp, operands: &[Value], style: &Style) -> Value {
        use {FloatFormat::*, FloatOp::*};
        let (ty, mut flags) = (self.ty(operands[0]), FastMath::empty());
        let scalar = match (operation, self.width(ty)) {
            (Truncate, 16) | (Extend, 64) => return operands[0],
            (Truncate, 32) => Half.ty(),
            (Truncate, _) | (Extend, 16) => Float.ty(),
            (Extend, _) => Double.ty(),
            (ToSigned | ToUnsigned, _) => Type::Integer(style.widths[self.dice.pick(&[1, 1, 1, 0, 2])]),
            (FromSigned | FromUnsigned, _) => style.format.ty(),
            (Add | Sub | Mul | Div | Rem | Neg, _) => {
                flags = if self.dice.chance(15) { FastMath::empty() } else { style.fast_math };
                self.scalar(ty)
            }
        };
        if operation == FromUnsigned && self.flags(Opcode::ZExt, style.flagging) == Flags::NNEG {
            flags = FastMath::NNEG;
        }
        let result = self.like(ty, scalar);
        self.builder.instruction(Inst::Float(operation, flags), result, operands)
    }

    fn apply_float_call(&mut self, intrinsic: FloatIntrinsic, mut operands: Vec<Value>, style: &Style) -> Value {
        let (ty, name) = (self.ty(operands[0]), intrinsic.name());
        match intrinsic {
            FloatIntrinsic::IsClass => {
                let (any, result) = (self.dice.below(1 << 10) as i128, self.like(ty, Type::BOOLEAN));
                let classes = self.dice.pick(&[3, 516, 519, 96, 240, 504, 60, 512, any, any, any]);
                operands.push(self.integer(INT, classes));
                self.intrinsic(name, &[ty], result, &operands)
            }
            FloatIntrinsic::Ldexp => {
                let (exponents, number) = (self.like(ty, INT), self.dice.pick(&[1, -1, 0, 4, 127, -126, -150, 1024]));
                operands.push(if self.dice.chance(25) {
                    self.value(exponents)
                } else {
                    self.integer(exponents, number)
                });
                self.intrinsic(name, &[ty, exponents], ty, &operands)
            }
            FloatIntrinsic::ToSignedSaturating | FloatIntrinsic::ToUnsignedSaturating => {
                let result = self.like(ty, Type::Integer(style.widths[1]));
                self.intrinsic(name, &[result, ty], result, &operands)
            }
            _ => {
                let name = format!("llvm.{name}.{}", self.mangled(ty));
                self.call_with(&name, ty, &operands, |call| call.fast_math = style.fast_math)
            }
        }
    }

    /// One field of a `with.overflow` intrinsic. The other field comes from the same call.
    fn with_overflow(&mut self, overflow: Overflow, operands: [Value; 2], field: u32, style: &mut Style) -> Value {
        let ty = self.ty(operands[0]);
        let fields = vec![ty, self.like(ty, Type::BOOLEAN)];
        let pair = match style.pair {
            Some((same, read, pair)) if (same, read) == (overflow, operands) => pair,
            _ => {
                let result = self.builder.intern(Shape::Structure { fields: fields.clone(), packed: false });
                self.intrinsic(Opcode::Overflows(overflow).name(), &[ty], result, &operands)
            }
        };
        style.pair = Some((overflow, operands, pair));
        self.builder.instruction(Inst::ExtractValue(vec![field]), fields[field as usize], &[pair])
    }

    pub(super) fn flags(&mut self, opcode: Opcode, flagging: Flagging) -> Flags {
        let (allowed, wraps) = (opcode.allowed_flags(), Flags::NSW | Flags::NUW);
        if allowed.is_empty() || !self.has(Features::FLAGS) {
            return Flags::empty();
        }
        let is_test = allowed == Flags::SAMESIGN;
        let (percent, flags) = match flagging {
            Flagging::None => (0, allowed),
            Flagging::Mild if allowed == wraps => {
                (30, self.dice.weighted(&[(8, Flags::NSW), (1, Flags::NUW), (1, wraps)]))
            }
            Flagging::Mild => (if is_test { 3 } else { 6 }, allowed),
            Flagging::Random if allowed == wraps => (65, self.dice.pick(&[Flags::NSW, Flags::NUW, wraps])),
            Flagging::Each(flags) if allowed == wraps => (90, flags),
            Flagging::Random | Flagging::Each(_) => (if is_test { 15 } else { 45 }, allowed),
        };
        if self.dice.chance(percent) { flags } else { Flags::empty() }
    }

    /// Whether each lane of a value is a constant integer that passes a test.
    fn is_constant_that(&self, value: Value, test: impl Fn(u128) -> bool) -> bool {
        let passes = |lane: &Expression| matches!(lane.form, Form::Integer(pattern) if test(pattern));
        let constant = self.builder.function().expression(value);
        constant.is_some_and(|it| passes(&it) || !it.operands().is_empty() && it.operands().iter().all(passes))
    }

    /// The value, adjusted so that it is seldom zero.
    fn divisor(&mut self, value: Value, flagging: Flagging) -> Value {
        let is_input = self.builder.function().parameters().contains(&value) && self.lanes(self.ty(value)).is_none();
        match self.is_constant(value) {
            true if self.is_constant_that(value, |pattern| pattern != 0) => value,
            true => self.integer_like(value, 3),
            false if is_input && flagging != Flagging::Mild && self.dice.chance(60) => value,
            false => self.with_number(Opcode::Or, value, 1),
        }
    }

    /// The value, adjusted so that it is seldom too large as a shift amount.
    fn shift_count(&mut self, value: Value, flagging: Flagging) -> Value {
        let width = self.width(self.ty(value));
        match self.is_constant(value) {
            true if self.is_constant_that(value, |pattern| pattern < width.into()) => value,
            true => {
                let count = self.dice.below(width as usize);
                self.integer_like(value, count as i128)
            }
            false if flagging != Flagging::Mild && self.dice.chance(65) => value,
            false => self.with_number(Opcode::And, value, (1 << width.ilog2()) - 1),
        }
    }

    /// An integer operator, just as it is given.
    pub(super) fn operate(&mut self, operator: Operator, ty: Type, operands: &[Value]) -> Value {
        let Operator { opcode, flags } = operator;
        if !Intrinsic::has_opcode(opcode) {
            return self.builder.instruction(Inst::Int(operator), ty, operands);
        }
        let mut arguments = operands.to_vec();
        if opcode.allowed_flags() == Flags::EDGE_POISON {
            arguments.push(self.integer(Type::BOOLEAN, (flags == Flags::EDGE_POISON).into()));
        }
        let overloads = if matches!(opcode, Opcode::SCmp | Opcode::UCmp) { &[ty, ty][..] } else { &[ty] };
        self.intrinsic(opcode.name(), overloads, ty, &arguments)
    }

    pub(super) fn binary(&mut self, operator: impl Into<Operator>, left: Value, right: Value) -> Value {
        self.operate(operator.into(), self.ty(left), &[left, right])
    }

    pub(super) fn with_number(&mut self, operator: impl Into<Operator>, left: Value, number: i128) -> Value {
        let right = self.integer_like(left, number);
        self.binary(operator, left, right)
    }

    /// An operator with some of the flags that are known to hold for it.
    pub(super) fn with_some_flags(&mut self, opcode: Opcode, holding: Flags) -> Operator {
        let some = self.dice.pick(&[Flags::empty(), Flags::NSW, holding, holding]);
        Operator { opcode, flags: if self.has(Features::FLAGS) { some & holding } else { Flags::empty() } }
    }

    pub(super) fn icmp(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        let result = self.like(self.ty(left), Type::BOOLEAN);
        self.operate(Opcode::ICmp(predicate).into(), result, &[left, right])
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let result = self.operate(Opcode::Select.into(), self.ty(if_true), &[condition, if_true, if_false]);
        if self.draft.nullable.contains(&if_true) || self.draft.nullable.contains(&if_false) {
            self.draft.nullable.insert(result);
        }
        result
    }

    pub(super) fn freeze(&mut self, value: Value) -> Value {
        self.operate(Opcode::Freeze.into(), self.ty(value), &[value])
    }

    pub(super) fn float_sum(&mut self, left: Value, right: Value) -> Value {
        self.builder.instruction(Inst::Float(FloatOp::Add, FastMath::empty()), self.ty(left), &[left, right])
    }

    /// A call of `llvm.<name>`, at the types for which it is overloaded.
    pub(super) fn intrinsic(&mut self, name: &str, overloads: &[Type], result: Type, arguments: &[Value]) -> Value {
        let name = overloads.iter().fold(format!("llvm.{name}"), |name, &ty| name + "." + &self.mangled(ty));
        self.builder.call(&name, result, arguments)
    }
}
