//! What each integer operator computes, as far as linear constraints can say it. The instruction has run, so no
//! divisor is zero.

use smallvec::SmallVec;
use thimble_ir::{Function, Value};
use thimble_word::{Flags, MachineWord, Opcode, Operand, Operator, Overflow, Predicate, evaluate, mask};

use super::Sign::{self, Signed, Unsigned};
use super::rules::{Cases, is_variable, number, width_of};
use super::{Constraint, Sum, Variable};

/// An instruction whose result and operands are all numbers.
pub(super) struct Operation<'f> {
    function: &'f Function,
    value: Value,
    operator: Operator,
    operands: &'f [Value],
    /// That of the first operand.
    width: u32,
}

impl<'f> Operation<'f> {
    /// `freeze` is excluded, because its bits may differ from its operand's.
    pub fn of(function: &'f Function, value: Value) -> Option<Self> {
        let (operator, operands) = function.operation(value).filter(|(it, _)| it.opcode != Opcode::Freeze)?;
        let is_number = |&value: &Value| {
            width_of(function, value).is_some()
                && (is_variable(function, value) || function.as_integer(value).is_some())
        };
        let width = width_of(function, operands[0])?;
        operands.iter().chain([&value]).all(is_number).then_some(Self { function, value, operator, operands, width })
    }

    fn read(&self, value: Value, sign: Sign) -> Sum {
        number(self.function, value, sign).expect("an operation is on numbers")
    }

    fn operand(&self, index: usize, sign: Sign) -> Sum {
        self.read(self.operands[index], sign)
    }

    /// The result, and the last two operands.
    fn parts(&self, sign: Sign) -> [Sum; 3] {
        let last = self.operands.len() - 1;
        [self.read(self.value, sign), self.operand(last.saturating_sub(1), sign), self.operand(last, sign)]
    }

    /// For an operator that commutes: the constant operand, and the other.
    fn with_constant(&self, sign: Sign) -> Option<(i128, Sum)> {
        let [_, a, b] = self.parts(sign);
        b.as_constant().map(|constant| (constant, a.clone())).or(a.as_constant().map(|constant| (constant, b)))
    }

    /// Two to the power of the shift count, if that is a constant below the width.
    fn power(&self) -> Option<i128> {
        self.function.as_integer(self.operands[1]).filter(|&count| count < self.width.into()).map(|count| 1 << count)
    }

    /// The positive constant that it divides by.
    fn divisor(&self, sign: Sign) -> Option<i128> {
        match self.operator.opcode {
            Opcode::LShr | Opcode::AShr => self.power(),
            _ => self.operand(1, sign).as_constant().filter(|&divisor| divisor > 0),
        }
    }

    /// The result of this arithmetic on the operands, if nothing wrapped.
    fn exact(&self, opcode: Opcode, sign: Sign) -> Option<Sum> {
        let [_, a, b] = self.parts(sign);
        let times = |factor: i128, other: Sum| (factor.abs() < 1 << 60).then(|| &other * factor);
        match opcode {
            Opcode::Add => Some(&a + &b),
            Opcode::Sub => Some(&a - &b),
            Opcode::Mul => self.with_constant(sign).and_then(|(factor, other)| times(factor, other)),
            Opcode::Shl => times(self.power()?, a),
            Opcode::Trunc => Some(a),
            _ => None,
        }
    }

    /// As [`super::unwrapped`]. Constants are read as signed, so that adding -1 subtracts one.
    pub fn unwrapped(&self, sign: Sign) -> Option<Sum> {
        let with_signed_constant = || {
            let ((constant, _), (_, other)) = (self.with_constant(Signed)?, self.with_constant(sign)?);
            Some((constant, other))
        };
        match (self.operator.opcode, with_signed_constant()) {
            (Opcode::Add, Some((constant, other))) => Some(&other + &constant.into()),
            (Opcode::Mul, Some((factor, other))) if factor.abs() < 1 << 60 => Some(&other * factor),
            (Opcode::Xor, Some((-1, other))) => Some(&Sum::from(-1) - &other),
            (Opcode::ZExt, _) => Some(self.operand(0, Unsigned)),
            (Opcode::SExt, _) => Some(self.operand(0, Signed)),
            (opcode, _) => self.exact(opcode, sign),
        }
    }

    /// What its flags promise.
    pub fn promise(&self, sign: Sign) -> Option<Constraint> {
        let Operator { opcode, flags } = self.operator;
        let equals = |sum: Sum| (&sum - &self.read(self.value, sign)).is(0);
        let divides = |sign: Sign| {
            let [result, a, _] = self.parts(sign);
            Some(a.plus(-self.divisor(sign)?, &result).is(0))
        };
        match opcode {
            _ if flags.contains(if sign == Signed { Flags::NSW } else { Flags::NUW }) => {
                self.exact(opcode, sign).map(equals)
            }
            Opcode::Or if flags.contains(Flags::DISJOINT) => self.exact(Opcode::Add, sign).map(equals),
            Opcode::UDiv | Opcode::LShr if flags.contains(Flags::EXACT) => divides(Unsigned),
            Opcode::SDiv | Opcode::AShr if flags.contains(Flags::EXACT) => divides(Signed),
            Opcode::ZExt if flags.contains(Flags::NNEG) => {
                Some(self.operand(0, Unsigned).at_most(Signed.limits(self.width).1))
            }
            _ => None,
        }
    }

    /// Whether its operands and its result are all `i1`.
    pub fn is_logic(&self) -> bool {
        self.operands.iter().chain([&self.value]).all(|&value| width_of(self.function, value) == Some(1))
    }

    pub fn truth_table(&self) -> Option<Cases> {
        let row = |bits: u128| {
            let bit = |index: usize| bits >> index & 1;
            let indices = 0..self.operands.len();
            let operands: SmallVec<[_; 3]> =
                indices.clone().map(|it| Operand::defined(MachineWord::new(1, bit(it)))).collect();
            let result =
                self.read(self.value, Unsigned).is(evaluate(self.operator, &operands, 1).value.pattern() as i128);
            indices.map(|index| self.operand(index, Unsigned).is(bit(index) as i128)).chain([result]).collect()
        };
        Some((0..1 << self.operands.len()).map(row).collect())
    }

    /// The cases of an operator that has no [`Self::unwrapped`] form.
    pub fn cases(&self, sign: Sign) -> Option<Cases> {
        use Opcode::*;
        match self.operator.opcode {
            ICmp(predicate) => Some(self.comparison(predicate, sign)),
            Overflows(kind) => self.overflow(kind),
            Select => {
                let ([result, a, b], condition) = (self.parts(sign), self.operand(0, Unsigned));
                Some(vec![
                    vec![condition.clone().is(1), (&result - &a).is(0)],
                    vec![condition.is(0), (&result - &b).is(0)],
                ])
            }
            UMin => Some(self.extremum(Unsigned, 1)),
            UMax => Some(self.extremum(Unsigned, -1)),
            SMin => Some(self.extremum(Signed, 1)),
            SMax => Some(self.extremum(Signed, -1)),
            Abs => {
                let (result, a) = (self.read(self.value, Unsigned), self.operand(0, Signed));
                Some(vec![
                    vec![a.clone().at_least(0), (&result - &a).is(0)],
                    vec![a.clone().at_most(-1), (&result + &a).is(0)],
                ])
            }
            UAddSat => self.saturated(Add, Unsigned),
            USubSat => self.saturated(Sub, Unsigned),
            SAddSat => self.saturated(Add, Signed),
            SSubSat => self.saturated(Sub, Signed),
            UDiv | LShr => self.floor(Unsigned).or_else(|| {
                let [result, a, _] = self.parts(Unsigned);
                Some(vec![vec![(&a - &result).at_least(0)]])
            }),
            AShr => self.floor(Signed),
            URem => Some(self.remainder(self.operand(0, Unsigned), self.operand(1, Unsigned))),
            SDiv | SRem => Some(self.signed_division()),
            And => Some(self.masked()),
            Or => {
                let [result, a, b] = self.parts(Unsigned);
                Some(vec![vec![
                    (&result - &a).at_least(0),
                    (&result - &b).at_least(0),
                    (&(&a + &b) - &result).at_least(0),
                ]])
            }
            _ => None,
        }
    }

    fn comparison(&self, predicate: Predicate, sign: Sign) -> Cases {
        use Predicate::*;
        let sign = match predicate {
            Eq | Ne => sign,
            Ult | Ule | Ugt | Uge => Unsigned,
            Slt | Sle | Sgt | Sge => Signed,
        };
        let [_, a, b] = self.parts(sign);
        let (excess, is) = (|| &a - &b, |truth: bool| self.read(self.value, Unsigned).is(truth.into()));
        let split = |least: i128, above: bool| {
            vec![vec![is(above), excess().at_least(least)], vec![is(!above), excess().at_most(least - 1)]]
        };
        match predicate {
            Eq | Ne => {
                let (same, other) = (is(predicate == Eq), is(predicate == Ne));
                vec![
                    vec![same, excess().is(0)],
                    vec![other.clone(), excess().at_least(1)],
                    vec![other, excess().at_most(-1)],
                ]
            }
            Ult | Slt => split(0, false),
            Ule | Sle => split(1, false),
            Ugt | Sgt => split(1, true),
            Uge | Sge => split(0, true),
        }
    }

    fn overflow(&self, kind: Overflow) -> Option<Cases> {
        let sign = if kind.no_wrap_flag() == Flags::NSW { Signed } else { Unsigned };
        let is = |truth: i128| self.read(self.value, Unsigned).is(truth);
        self.by_overflow(kind.wrapping(), sign, |_| [is(0), is(1), is(1)])
    }

    fn saturated(&self, opcode: Opcode, sign: Sign) -> Option<Cases> {
        let (result, (low, high)) = (self.read(self.value, sign), sign.limits(self.width));
        self.by_overflow(opcode, sign, |exact| {
            [(&result - exact).is(0), result.clone().is(high), result.clone().is(low)]
        })
    }

    /// Three cases: the exact result fits, is too large, or is too small. `then` gives the consequence of each.
    fn by_overflow(&self, opcode: Opcode, sign: Sign, then: impl Fn(&Sum) -> [Constraint; 3]) -> Option<Cases> {
        let (exact, (low, high)) = (self.exact(opcode, sign)?, sign.limits(self.width));
        let cases = [exact.clone().within(low, high), exact.clone().at_least(high + 1), exact.clone().at_most(low - 1)];
        Some(cases.into_iter().zip(then(&exact)).map(|(case, then)| vec![then, case]).collect())
    }

    /// The minimum if `order` is 1, and the maximum if it is -1.
    fn extremum(&self, sign: Sign, order: i128) -> Cases {
        let [result, a, b] = self.parts(sign);
        let chooses = |one: &Sum, other: &Sum| vec![(&result - one).is(0), (&(other - one) * order).at_least(0)];
        vec![chooses(&a, &b), chooses(&b, &a)]
    }

    /// A quotient by a constant, rounded down.
    fn floor(&self, sign: Sign) -> Option<Cases> {
        let ([result, a, _], divisor) = (self.parts(sign), self.divisor(sign)?);
        Some(vec![vec![a.plus(-divisor, &result).within(0, divisor - 1)]])
    }

    fn remainder(&self, a: Sum, b: Sum) -> Cases {
        let (result, quotient) = (self.read(self.value, Unsigned), Sum::from(Variable::Quotient(self.value, Unsigned)));
        let (is_less, taken) = ((&b - &result).at_least(1), &a - &result);
        match b.as_constant() {
            Some(divisor) if divisor < 1 << 30 => {
                vec![vec![is_less, taken.plus(-divisor, &quotient).is(0), quotient.at_least(0)]]
            }
            _ => vec![vec![is_less.clone(), taken.clone().is(0)], vec![is_less, (&taken - &b).at_least(0)]],
        }
    }

    /// The quotient is rounded toward zero, and the remainder has the dividend's sign. Nothing is said of a negative
    /// divisor.
    fn signed_division(&self) -> Cases {
        let ([result, a, b], is_remainder) = (self.parts(Signed), self.operator.opcode == Opcode::SRem);
        let of_sign = |side: i128| {
            let (result, a) = (&result * side, &a * side);
            let mut case = vec![a.clone().at_least((side < 0).into()), result.clone().at_least(0)];
            case.extend(is_remainder.then(|| (&b - &result).at_least(1)));
            case.push(match self.divisor(Signed) {
                Some(divisor) if !is_remainder => a.clone().plus(-divisor, &result).within(0, divisor - 1),
                Some(divisor) => (&a - &result).plus(-divisor, &Variable::Quotient(self.value, Signed).into()).is(0),
                None => b.clone().at_least(1),
            });
            case.push((&a - &result).at_least(0));
            case
        };
        vec![of_sign(1), of_sign(-1), vec![b.clone().at_most(-1)]]
    }

    fn masked(&self) -> Cases {
        let [result, a, b] = self.parts(Unsigned);
        let Some((bits @ 1.., a)) = self.with_constant(Unsigned) else {
            return vec![vec![(&a - &result).at_least(0), (&b - &result).at_least(0)]];
        };
        // The mask with all bits set below its highest.
        let filled = mask(bits.ilog2() + 1) as i128;
        if bits == filled {
            return self.remainder(a, (bits + 1).into());
        }
        let is_aligned =
            result.clone().plus(-(1 << bits.trailing_zeros()), &Variable::Quotient(self.value, Unsigned).into()).is(0);
        let fits = vec![is_aligned.clone(), a.clone().at_most(filled), (&a - &result).within(0, filled - bits)];
        let exceeds = vec![is_aligned, a.at_least(filled + 1), result.at_most(bits)];
        if filled == Unsigned.limits(self.width).1 { vec![fits] } else { vec![fits, exceeds] }
    }
}
