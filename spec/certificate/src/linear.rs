//! Linear facts about the numeric values of SSA values, and proofs of them that are checked by arithmetic alone.
//!
//! A [`Rule`] gives a [`Clause`]: a disjunction of cases, each a conjunction of a few linear constraints. A
//! [`Derivation`] splits on rules until a linear combination of the assumed constraints is a contradiction. The
//! variables are mathematical integers; an instruction that may wrap has a separate case for that.
//!
//! # Poison and undef
//!
//! Every value has a bit pattern here, even if it is poison: an operator's is what [`thimble_word::evaluate`] computes
//! from the patterns of its operands. So `add` adds or wraps whatever its flags say. What a flag or an attribute
//! promises holds only if [`Variable::Defined`] is 1. A value that may be `undef` is taken to have the same pattern at
//! all its uses, which is one of the function's possible behaviours. No rule applies to the constants `undef` and
//! `poison`.

pub mod floats;
mod format;
pub mod intervals;
mod operators;
mod rules;
mod sum;

use thimble_ir::{Block, Edge, Function, Value};
use thimble_semantics::FastMath;

pub use self::rules::{Clause, bounds, hull, number, unwrapped, width_of};
pub use self::sum::{Constraint, Sum, gcd};
use crate::Premise;

/// How a value's bits are read as a number. A pointer's bits are its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sign {
    /// From 0 up.
    Unsigned,
    /// In two's complement.
    Signed,
}

impl Sign {
    /// The least and the greatest number of a width of 1 to 64 bits.
    pub fn limits(self, width: u32) -> (i128, i128) {
        match self {
            Self::Unsigned => (0, (1 << width) - 1),
            Self::Signed => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
        }
    }

    /// The number that some bits stand for.
    pub fn read(self, pattern: u128, width: u32) -> i128 {
        match self {
            Self::Unsigned => pattern as i128,
            Self::Signed => thimble_word::to_signed(pattern, width),
        }
    }
}

/// An integer variable of the constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Variable {
    /// A value's bits, read as a signed or unsigned integer.
    Number(Value, Sign),
    /// The position of a floating-point value in the order of all `double`s; see [`floats`].
    Rank(Value),
    /// 0 if the value is poison, and otherwise 1.
    Defined(Value),
    /// An auxiliary variable for [`Rule::Definition`] of this value and sign, such as the quotient that goes with a
    /// remainder.
    Quotient(Value, Sign),
    /// The sum of the fact of this number, divided by its modulus.
    FactQuotient(usize),
    /// The same for the goal.
    GoalQuotient,
}

/// What a linear fact says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Invariant {
    /// A sum of [`Variable::Number`]s, or one [`Variable::Rank`] and a constant.
    pub sum: Sum,
    /// The sum is a multiple of this. Without one, it is not negative.
    pub modulus: Option<u32>,
    /// It need not hold if one of these is poison.
    pub guards: Vec<Value>,
}

impl Invariant {
    /// The values that it names.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.sum.values().chain(self.guards.iter().copied())
    }

    /// Whether its form and size allow rules to be built from it.
    pub fn is_well_formed(&self, function: &Function) -> bool {
        let is_variable = |value: Value| function.has_value(value) && rules::is_variable(function, value);
        let is_readable = match *self.sum.terms() {
            [(Variable::Rank(value), _)] => is_variable(value) && floats::format_of(function, value).is_some(),
            ref terms => {
                let is_number = |&(value, _): &_| is_variable(value) && width_of(function, value).is_some();
                self.sum.numbers().filter(is_number).count() == terms.len()
            }
        };
        is_readable && self.sum.is_small() && self.modulus != Some(0) && self.values().all(is_variable)
    }

    /// The condition on an edge that makes this invariant hold at the start of the edge's target. The target's phis are
    /// replaced by their incoming values.
    pub fn before(&self, function: &Function, edge: Edge) -> Option<Self> {
        let input = |value: Value| {
            let is_assigned = function[value].is_phi() && function.block_of(value) == Some(function.target(edge));
            if is_assigned { function.phi_input(value, edge) } else { value }
        };
        let mut sum = Sum::from(self.sum.constant());
        for &(variable, factor) in self.sum.terms() {
            let read = match variable {
                Variable::Number(value, sign) => number(function, input(value), sign),
                // With `nsz`, a phi may differ from its incoming value in the sign of a zero.
                Variable::Rank(value) if function[value].attachments.fast_math().contains(FastMath::NSZ) => None,
                Variable::Rank(value) => floats::rank(function, input(value)),
                _ => None,
            };
            sum = sum.plus(factor, &read?);
        }
        let guards = self.guards.iter().map(|&guard| input(guard));
        let guards = guards.filter(|&guard| function.as_constant(guard).is_none()).collect();
        Some(Self { sum, modulus: self.modulus, guards })
    }
}

/// The justification of a disjunction of cases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// The goal is false.
    Denial,
    /// What an instruction computes. The sign is used if the operator can be read as either signed or unsigned.
    Definition(Value, Sign),
    /// A value is poison, or else its operands are not, and its flags and attributes hold.
    Promises(Value, Sign),
    /// A select or a phi is poison if it selects the operand with this index and that operand is poison.
    Choice(Value, usize),
    /// A phi equals its operand with this index, because its block was entered through that edge.
    Input(Value, usize, Sign),
    /// Bounds on the result of floating-point arithmetic, if its operands are within these bounds.
    Image(Value, Vec<(i128, i128)>),
    /// The relation between the signed and the unsigned reading of a value.
    Readings(Value),
    /// An edge was taken, so its source's condition is not poison and selected it.
    Taken(Edge),
    /// A call of `llvm.assume` has run.
    Assumed(Value),
    /// The fact with this index. A range contributes only its least and greatest member, read with this sign.
    Fact(usize, Sign),
    /// A case split on whether a sum is negative.
    Cut(Sum),
    /// A block that heads no cycle was entered along one of its edges from reachable blocks.
    Join(Block),
}

/// A proof that the assumed constraints are unsatisfiable.
#[derive(Clone, Debug)]
pub enum Derivation {
    /// A linear combination of assumed constraints that no values within the variables' types satisfy. A positive
    /// factor uses a constraint's lower bound, and a negative one its upper bound.
    Combination(Vec<(i128, Constraint)>),
    /// A case split on a rule, with one derivation for each case, in order.
    Split(Rule, Vec<Derivation>),
}

impl Derivation {
    /// Tells `visit` of each rule that it splits on.
    pub fn for_each_rule(&self, visit: &mut impl FnMut(&Rule)) {
        if let Self::Split(rule, cases) = self {
            visit(rule);
            cases.iter().for_each(|case| case.for_each_rule(visit));
        }
    }

    /// The premises that its rules refer to, sorted and without duplicates.
    pub fn premises(&self) -> Vec<Premise> {
        let mut premises = Vec::new();
        self.for_each_rule(&mut |rule| {
            premises.extend(match *rule {
                Rule::Definition(value, _) | Rule::Promises(value, _) => Some(Premise::Definition(value)),
                Rule::Choice(value, _) | Rule::Input(value, ..) | Rule::Image(value, _) => {
                    Some(Premise::Definition(value))
                }
                Rule::Taken(edge) => Some(Premise::Taken(edge)),
                Rule::Assumed(call) => Some(Premise::Executed(call)),
                Rule::Fact(number, _) => Some(Premise::Fact(number)),
                Rule::Denial | Rule::Readings(_) | Rule::Cut(_) | Rule::Join(_) => None,
            });
        });
        premises.sort_unstable();
        premises.dedup();
        premises
    }

    /// Renumbers the facts that it refers to. The mapping must preserve their order.
    pub fn renumber(&mut self, new: &impl Fn(usize) -> usize) {
        match self {
            Self::Combination(parts) => parts.iter_mut().for_each(|(_, constraint)| constraint.renumber(new)),
            Self::Split(rule, cases) => {
                match rule {
                    Rule::Fact(number, _) => *number = new(*number),
                    Rule::Cut(sum) => sum.renumber(new),
                    _ => {}
                }
                cases.iter_mut().for_each(|case| case.renumber(new));
            }
        }
    }
}
