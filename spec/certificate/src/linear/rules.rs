//! The clause of each rule. The caller must know that the rule applies: that its value has been computed, its edge
//! taken or its fact established.

use thimble_ir::{Constant, Edge, Function, Inst, Model, Op, POINTER_WIDTH, Type, Value};
use thimble_semantics::{Cast, GepFlags};
use thimble_word::{Opcode, mask};

use super::floats::{self, FloatOperation};
use super::operators::Operation;
use super::{Constraint, Invariant, Rule, Sign, Sum, Variable, gcd};
use crate::Statement;

/// How many intervals of a switch's condition get separate cases in an edge's clause. More are replaced by their hull.
const MAX_INTERVALS: usize = 8;

/// Cases, in at least one of which all constraints hold.
#[derive(Clone, Debug)]
pub struct Clause {
    cases: Vec<Vec<Constraint>>,
}

/// The cases of a clause, some of which may be plainly false.
pub(super) type Cases = Vec<Vec<Constraint>>;

impl Clause {
    fn new(mut cases: Cases) -> Self {
        cases.retain(|case| case.iter().all(|constraint| constraint.truth() != Some(false)));
        cases.iter_mut().for_each(|case| case.retain(|constraint| constraint.truth().is_none()));
        Self { cases }
    }

    /// Its cases. Each constraint has a variable, and some number satisfies it.
    pub fn cases(&self) -> &[Vec<Constraint>] {
        &self.cases
    }

    /// The clause of a rule, whose values and edges must exist in the function. `None` if the rule gives no
    /// information, or if its clause depends on more than the function.
    pub fn of(function: &Function, rule: &Rule) -> Option<Self> {
        let cases = match *rule {
            Rule::Definition(value, sign) => definition(function, value, sign),
            Rule::Promises(value, sign) => promises(function, value, sign),
            Rule::Choice(value, operand) => choice(function, value, operand),
            Rule::Input(phi, operand, sign) => {
                let input = *function[phi].operands.get(operand).filter(|_| function[phi].is_phi())?;
                let read = |value: Value| number(function, value, sign).or_else(|| floats::rank(function, value));
                Some(floats::copy_of(&read(phi)?, &read(input)?, function[phi].attachments.fast_math()))
            }
            Rule::Image(value, ref bounds) => FloatOperation::of(function, value)?.image_cases(bounds),
            Rule::Readings(value) => readings(function, value),
            Rule::Taken(edge) => taken(function, edge),
            Rule::Assumed(call) => {
                let &condition =
                    function[call].operands.first().filter(|_| *function[call].model() == Model::Assume)?;
                among(function, condition, &[(1, 1)])
            }
            Rule::Cut(ref sum) => {
                sum.is_small().then(|| vec![vec![sum.clone().at_most(-1)], vec![sum.clone().at_least(0)]])
            }
            Rule::Denial | Rule::Fact(..) | Rule::Join(_) => None,
        };
        cases.map(Self::new)
    }

    /// The clause of [`Rule::Fact`], given the fact's statement, which must be well formed.
    pub fn of_fact(function: &Function, fact: usize, statement: &Statement, sign: Sign) -> Option<Self> {
        let cases = match statement {
            Statement::Within { value, intervals, .. } => {
                let (number, width) = (number(function, *value, sign)?, width_of(function, *value)?);
                let within = hull(intervals, width, sign).map(|(low, high)| vec![number.within(low, high)]);
                [vec![is_poison(*value)]].into_iter().chain(within).collect()
            }
            Statement::Linear(Invariant { sum, modulus, guards }) => {
                let holds = match *modulus {
                    Some(modulus) => sum.clone().plus(-i128::from(modulus), &Variable::FactQuotient(fact).into()).is(0),
                    None => sum.clone().at_least(0),
                };
                guards.iter().map(|&guard| vec![is_poison(guard)]).chain([vec![holds]]).collect()
            }
            Statement::Unreachable => Vec::new(),
            Statement::Related(..) => return None,
        };
        Some(Self::new(cases))
    }

    /// The negation of a well-formed invariant.
    pub fn denying(invariant: &Invariant) -> Self {
        let fails = match invariant.modulus.map(i128::from) {
            Some(modulus) => {
                invariant.sum.clone().plus(-modulus, &Variable::GoalQuotient.into()).within(1, modulus - 1)
            }
            None => invariant.sum.clone().at_most(-1),
        };
        Self::new(vec![invariant.guards.iter().map(|&guard| is_defined(guard)).chain([fails]).collect()])
    }

    /// The clause that a float is not poison, and has a rank within these bounds.
    pub fn denying_gap(function: &Function, value: Value, (low, high): floats::Bounds) -> Option<Self> {
        Some(Self::new(vec![vec![is_defined(value), floats::rank(function, value)?.within(low, high)]]))
    }

    /// The clause that a value is not poison, and differs from this constant.
    pub fn denying_constant(function: &Function, value: Value, pattern: u128) -> Option<Self> {
        let width = width_of(function, value).filter(|&width| pattern <= mask(width))?;
        among(function, value, &gaps(vec![pattern], width)).map(Self::new)
    }
}

/// The width of an integer of up to 64 bits, or of a pointer that consists of just a 64-bit address.
#[inline]
pub fn width_of(function: &Function, value: Value) -> Option<u32> {
    let (types, ty) = (function.types(), function[value].ty);
    match ty {
        Type::Integer(width @ 1..=64) => Some(width),
        Type::Pointer(_) => {
            let is_address = types.scalar_width(ty) == Some(POINTER_WIDTH.into())
                && types.address_width(ty) == POINTER_WIDTH
                && !types.data_layout().has_unstable_pointers;
            is_address.then_some(POINTER_WIDTH)
        }
        _ => None,
    }
}

/// Whether a value is modelled as a variable: all its uses can see the same bits, and it is not a literal.
pub(super) fn is_variable(function: &Function, value: Value) -> bool {
    matches!(function.as_constant(value), None | Some(Constant::Global { .. }))
}

/// What a value stands for: a constant or a variable.
pub fn number(function: &Function, value: Value, sign: Sign) -> Option<Sum> {
    let width = width_of(function, value)?;
    match function.as_integer(value) {
        Some(pattern) => Some(sign.read(pattern, width).into()),
        None => is_variable(function, value).then(|| Variable::Number(value, sign).into()),
    }
}

/// The least and the greatest that a variable can be, by its type.
pub fn bounds(function: &Function, variable: Variable) -> Option<(i128, i128)> {
    match variable {
        Variable::Number(value, sign) if function.has_value(value) => Some(sign.limits(width_of(function, value)?)),
        Variable::Rank(_) => Some((floats::NEG_INFINITY, floats::NAN)),
        Variable::Defined(_) => Some((0, 1)),
        Variable::Number(..) | Variable::Quotient(..) | Variable::FactQuotient(_) | Variable::GoalQuotient => None,
    }
}

/// The least and the greatest number in some intervals of bit patterns.
pub fn hull(intervals: &[(u128, u128)], width: u32, sign: Sign) -> Option<(i128, i128)> {
    let read = |&(low, high): &(u128, u128)| match (sign.read(low, width), sign.read(high, width)) {
        (low, high) if low <= high => (low, high),
        _ => sign.limits(width),
    };
    intervals.iter().map(read).reduce(|first, second| (first.0.min(second.0), first.1.max(second.1)))
}

/// A linear expression in an instruction's operands that equals its result modulo two to the power of its width.
pub fn unwrapped(function: &Function, value: Value, sign: Sign) -> Option<Sum> {
    let node = &function[value];
    if let Some(offset) = function.offset(value) {
        let mut sum = number(function, node.operands[0], Sign::Unsigned)?.plus(1, &i128::from(offset.bytes).into());
        for &(index, stride) in &offset.strides {
            let is_moderate = stride.unsigned_abs() < 1 << 32;
            sum =
                sum.plus(stride.into(), &number(function, node.operands[index], Sign::Signed).filter(|_| is_moderate)?);
        }
        return Some(sum);
    }
    if matches!(node.inst(), Some(Inst::Cast(Cast::PointerToInteger | Cast::PointerToAddress))) {
        return number(function, node.operands[0], sign).filter(|_| width_of(function, value).is_some());
    }
    Operation::of(function, value)?.unwrapped(sign)
}

pub(super) fn is_defined(value: Value) -> Constraint {
    Sum::from(Variable::Defined(value)).at_least(1)
}

pub(super) fn is_poison(value: Value) -> Constraint {
    Sum::from(Variable::Defined(value)).at_most(0)
}

fn definition(function: &Function, value: Value, sign: Sign) -> Option<Cases> {
    if let Some(operation) = FloatOperation::of(function, value) {
        return operation.cases();
    }
    let sign = if function.is_gep(value) { Sign::Unsigned } else { sign };
    match (unwrapped(function, value, sign), Operation::of(function, value)) {
        (_, Some(operation)) if operation.is_logic() => operation.truth_table(),
        (Some(sum), _) => wrapped(function, value, sign, &sum),
        (None, operation) => operation?.cases(sign),
    }
}

/// The cases in which a value equals a sum wrapped to its width. They are weaker if the sum may wrap more than once.
fn wrapped(function: &Function, value: Value, sign: Sign, sum: &Sum) -> Option<Cases> {
    let (result, width) = (number(function, value, sign)?, width_of(function, value)?);
    let ((low, high), modulus) = (sign.limits(width), 1 << width);
    let (least, greatest) = sum.limits(|variable| bounds(function, variable))?;
    let (excess, quotient) = (sum - &result, Sum::from(Variable::Quotient(value, sign)));
    let congruence = || match sum.terms().iter().fold(gcd(modulus, sum.constant()), |all, term| gcd(all, term.1)) {
        1 => excess.clone().plus(-modulus, &quotient).is(0),
        divisor => result.clone().plus(-divisor, &quotient).is(0),
    };
    let exact = (least <= high && greatest >= low).then(|| vec![excess.clone().is(0)]);
    let above = (greatest > high).then(|| match greatest <= high + modulus {
        true => vec![excess.clone().is(modulus)],
        false => vec![sum.clone().at_least(high + 1), congruence()],
    });
    let below = (least < low).then(|| match least >= low - modulus {
        true => vec![excess.clone().is(-modulus)],
        false => vec![sum.clone().at_most(low - 1), congruence()],
    });
    Some([exact, above, below].into_iter().flatten().collect())
}

fn promises(function: &Function, value: Value, sign: Sign) -> Option<Cases> {
    let mut kept = FloatOperation::of(function, value).map_or(Vec::new(), |operation| operation.promises());
    let (Some(width), Some(result)) = (width_of(function, value), number(function, value, sign)) else {
        return (!kept.is_empty()).then(|| vec![vec![is_poison(value)], kept]);
    };
    let node = &function[value];
    let sources = match (function.operation(value), node.inst()) {
        (Some((operator, _)), _) if operator.opcode == Opcode::Freeze => return Some(vec![vec![is_defined(value)]]),
        (Some((operator, operands)), _) if operator.opcode == Opcode::Select => &operands[..1],
        (Some((_, operands)), _) => operands,
        (None, Some(Inst::Gep(_) | Inst::Cast(Cast::PointerToInteger | Cast::PointerToAddress))) => &node.operands[..],
        (None, _) => &[],
    };
    kept.extend(sources.iter().filter(|&&source| function.as_constant(source).is_none()).map(|&it| is_defined(it)));
    kept.extend(Operation::of(function, value).and_then(|operation| operation.promise(sign)));
    kept.extend(promises_of_gep(function, value).into_iter().flatten());
    if let Some(promise) = node.promise() {
        kept.extend(hull(&promise.intervals, width, sign).map(|(low, high)| result.within(low, high)));
        if promise.well_defined {
            kept.push(is_defined(value));
            return Some(vec![kept]);
        }
    }
    (!kept.is_empty()).then(|| vec![vec![is_poison(value)], kept])
}

/// With `nusw` the address does not wrap. With `nuw` as well, no index with a positive stride is negative.
fn promises_of_gep(function: &Function, value: Value) -> Option<Vec<Constraint>> {
    let (Inst::Gep(gep), offset) = (function[value].inst()?, function.offset(value)?) else { return None };
    let sum = unwrapped(function, value, Sign::Unsigned).filter(|_| gep.flags.contains(GepFlags::NUSW))?;
    let mut kept = vec![(&sum - &number(function, value, Sign::Unsigned)?).is(0)];
    for &(index, _) in offset.strides.iter().filter(|(_, stride)| *stride > 0 && gep.flags.contains(GepFlags::NUW)) {
        kept.push(number(function, function[value].operands[index], Sign::Signed)?.at_least(0));
    }
    Some(kept)
}

fn choice(function: &Function, value: Value, operand: usize) -> Option<Cases> {
    let node = &function[value];
    let &chosen = node.operands.get(operand).filter(|&&chosen| function.as_constant(chosen).is_none())?;
    let mut cases = vec![vec![is_poison(value)], vec![is_defined(chosen)]];
    match node.op {
        Op::Phi => {}
        Op::Integer(operator) if operator.opcode == Opcode::Select && operand > 0 => {
            cases.push(vec![number(function, node.operands[0], Sign::Unsigned)?.is((operand == 2).into())]);
        }
        _ => return None,
    }
    Some(cases)
}

fn readings(function: &Function, value: Value) -> Option<Cases> {
    let (unsigned, signed) = (number(function, value, Sign::Unsigned)?, number(function, value, Sign::Signed)?);
    let (half, excess) = (1 << (width_of(function, value)? - 1), &unsigned - &signed);
    Some(vec![
        vec![unsigned.clone().at_most(half - 1), signed.clone().at_least(0), excess.clone().is(0)],
        vec![unsigned.at_least(half), signed.at_most(-1), excess.is(2 * half)],
    ])
}

fn taken(function: &Function, edge: Edge) -> Option<Cases> {
    let (block, numbers) = (function.source(edge), function.successor_numbers(edge));
    let (condition, successors) = (function.condition(block)?, function.successors(block));
    let width = width_of(function, condition)?;
    let only = |pattern: u128| (pattern, pattern);
    let mut intervals: Vec<_> = if matches!(function[function.terminator(block)].op, Op::Branch) {
        numbers.iter().map(|&number| only((number == 0).into())).collect()
    } else if numbers[0] == 0 {
        gaps(successors[1..].iter().filter(|it| it.edge != edge).map(|it| it.case).collect(), width)
    } else {
        numbers.iter().map(|&number| only(successors[number as usize].case)).collect()
    };
    if intervals.len() > MAX_INTERVALS {
        let (low, high) = hull(&intervals, width, Sign::Unsigned)?;
        intervals = vec![(low as u128, high as u128)];
    }
    among(function, condition, &intervals)
}

/// That a value is not poison, and lies in one of some intervals.
fn among(function: &Function, value: Value, intervals: &[(u128, u128)]) -> Option<Cases> {
    let number = number(function, value, Sign::Unsigned)?;
    let case = |&(low, high): &(u128, u128)| vec![is_defined(value), number.clone().within(low as i128, high as i128)];
    Some(intervals.iter().map(case).collect())
}

/// The intervals of all patterns but these.
fn gaps(mut patterns: Vec<u128>, width: u32) -> Vec<(u128, u128)> {
    patterns.sort_unstable();
    let starts = [0].into_iter().chain(patterns.iter().map(|pattern| pattern + 1));
    let ends = patterns.iter().copied().chain([1 << width]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect()
}
