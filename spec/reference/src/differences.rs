//! Decides a comparison from the dominating branch conditions, by difference bounds.
//!
//! Each condition gives `a - b <= c`, and such bounds add up along chains. This is the simplest fragment of linear
//! relations. A value may be a base plus a constant, if the sum cannot wrap. For floats, only the order is used.

use std::collections::BTreeMap;

use thimble_ir::{Block, Dominators, Function, Inst, Op, Value};
use thimble_semantics::{Environment, FloatPredicate};
use thimble_word::{Flags, Opcode, Predicate, to_signed};

/// How values are read as numbers. Bounds in one reading say nothing of another.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Unsigned,
    Signed,
    Float,
}

/// That one value exceeds another by at least a gap.
#[derive(Clone, Copy)]
struct Order {
    reading: Reading,
    lesser: Value,
    greater: Value,
    gap: i128,
}

/// A value, or else zero.
type Base = Option<Value>;

/// The outcome that a comparison has in a block unless it is poison, if the tests above the block tell.
pub fn decide(function: &Function, dominators: &Dominators, condition: Value, block: Block) -> Option<bool> {
    let above = std::iter::successors(Some(block), |&block| dominators.parent(block));
    let passed = |block| {
        let edge = dominators.sole_entry(function, block)?;
        let branch = &function[function.terminator(function.source(edge))];
        let (Op::Branch, &[successor]) = (&branch.op, function.successor_numbers(edge)) else { return None };
        order(function, branch.operands[0], successor == 0)
    };
    let tests: Vec<Order> = above.filter_map(passed).collect();
    let follows = |outcome| order(function, condition, outcome).is_some_and(|goal| implies(function, &tests, goal));
    [true, false].into_iter().find(|&outcome| follows(outcome))
}

/// The order that is the same as a comparison having this outcome.
fn order(function: &Function, condition: Value, outcome: bool) -> Option<Order> {
    use {FloatPredicate as F, Predicate as P, Reading::*};
    let (reading, is_less, is_strict) = match (&function[condition].op, function[condition].inst()) {
        (Op::Integer(operator), _) => match operator.opcode {
            Opcode::ICmp(it @ (P::Ult | P::Ule | P::Ugt | P::Uge)) => {
                (Unsigned, matches!(it, P::Ult | P::Ule), matches!(it, P::Ult | P::Ugt))
            }
            Opcode::ICmp(it @ (P::Slt | P::Sle | P::Sgt | P::Sge)) => {
                (Signed, matches!(it, P::Slt | P::Sle), matches!(it, P::Slt | P::Sgt))
            }
            _ => return None,
        },
        (_, Some(&Inst::FloatCompare(it, flags))) if flags.is_empty() => match it {
            _ if function.signature().environment != Environment::default() => return None,
            F::Olt | F::Ole | F::Ogt | F::Oge if outcome => {
                (Float, matches!(it, F::Olt | F::Ole), matches!(it, F::Olt | F::Ogt))
            }
            F::Ult | F::Ule | F::Ugt | F::Uge if !outcome => {
                (Float, matches!(it, F::Ult | F::Ule), matches!(it, F::Ult | F::Ugt))
            }
            _ => return None,
        },
        _ => return None,
    };
    let &[left, right] = function[condition].operands.first_chunk()?;
    let [lesser, greater] = if is_less == outcome { [left, right] } else { [right, left] };
    Some(Order { reading, lesser, greater, gap: (is_strict == outcome).into() })
}

/// A value as a base and a constant. `None` for a constant that is no integer.
fn split(function: &Function, value: Value, reading: Reading) -> Option<(Base, i128)> {
    let constant = |value: Value| {
        let (pattern, width) = (function.as_integer(value)?, function[value].ty.width().filter(|&it| it <= 64)?);
        Some(if reading == Reading::Signed { to_signed(pattern, width) } else { pattern as i128 })
    };
    let no_wrap = if reading == Reading::Signed { Flags::NSW } else { Flags::NUW };
    match function.operation(value) {
        _ if function.as_constant(value).is_some() => Some((None, constant(value)?)),
        Some((operator, &[base, step])) if operator.opcode == Opcode::Add && operator.flags.contains(no_wrap) => {
            let Some(step) = constant(step) else { return Some((Some(value), 0)) };
            split(function, base, reading).map(|(base, offset)| (base, offset + step))
        }
        _ => Some((Some(value), 0)),
    }
}

/// Uses Bellman-Ford to find the greatest lower bound on how far each base exceeds the goal's lesser base.
fn implies(function: &Function, tests: &[Order], goal: Order) -> bool {
    let between_bases = |order: &Order| {
        let ((lesser, below), (greater, above)) =
            (split(function, order.lesser, order.reading)?, split(function, order.greater, order.reading)?);
        Some((lesser, greater, order.gap + below - above))
    };
    let Some((start, end, wanted)) = between_bases(&goal) else { return false };
    let steps: Vec<_> = tests.iter().filter(|test| test.reading == goal.reading).filter_map(between_bases).collect();
    let mut excess = BTreeMap::from([(start, 0)]);
    for &(lesser, greater, gap) in steps.iter().cycle().take(steps.len() * steps.len()) {
        if let Some(found) = excess.get(&lesser).map(|so_far| so_far + gap) {
            excess.entry(greater).and_modify(|known| *known = found.max(*known)).or_insert(found);
        }
    }
    // A float that no test has ordered may be a NaN, and then is not even equal to itself.
    (start != end || goal.reading != Reading::Float) && excess.get(&end).is_some_and(|&found| found >= wanted)
}
