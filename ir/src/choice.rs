//! Select-like instructions, and when they may be turned into branches.
//!
//! A select propagates an undef or poison condition, but a branch on either is undefined behaviour.

use rustc_hash::FxHashSet;
use thimble_semantics::Special;
use thimble_word::Opcode;

use crate::{Block, Definedness, Function, Op, Traits, Type, Value};

/// An instruction, viewed as a select. Unless it is poison, it equals the arm that its condition chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The `i1` that chooses.
    pub condition: Value,
    /// The arm for a true condition, and the arm for a false one.
    pub arms: [Arm; 2],
}

/// One outcome of a [`Choice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arm {
    /// An operand.
    Operand(Value),
    /// The constant that an `and` or `or` gives when its first operand decides the result.
    Truth(bool),
}

impl Function {
    /// A `select` on an `i1` without fast-math flags, or an `and` or `or` of `i1`, whose first operand chooses.
    #[inline(always)]
    pub fn as_choice(&self, value: Value) -> Option<Choice> {
        let node = &self[value];
        let Op::Integer(operator) = node.op else { return None };
        let operand = |number: usize| Arm::Operand(node.operands[number]);
        let arms = match operator.opcode {
            Opcode::Select => [operand(1), operand(2)],
            Opcode::And if node.ty == Type::BOOLEAN => [operand(1), Arm::Truth(false)],
            Opcode::Or if node.ty == Type::BOOLEAN => [Arm::Truth(true), operand(1)],
            _ => return None,
        };
        Some(Choice { condition: node.operands[0], arms })
    }

    /// The first position at which a block may be split. Allocas must stay in the entry block to remain static.
    pub fn first_cut(&self, block: Block) -> usize {
        let must_stay =
            |&value: &Value| self.allocation(value).is_some() || self.special(value) == Some(Special::LocalEscape);
        let last = (block == self.entry()).then(|| self.instructions(block).iter().rposition(must_stay));
        last.flatten().map_or(0, |position| position + 1)
    }
}

/// The values that must be well defined, or else the block's own branch or switch has undefined behaviour.
pub struct Demands {
    /// From this position on, execution is guaranteed to reach the terminator.
    certain_from: usize,
    /// Behaviour is undefined if one of these is undef or poison.
    defined: FxHashSet<Value>,
    /// Behaviour is undefined if one of these is poison. Undef may be masked: `select undef, false, false` is false.
    not_poison: FxHashSet<Value>,
}

impl Demands {
    /// Follows a block's condition back through the block.
    pub fn new(function: &Function, block: Block) -> Self {
        let (_, body) = function.instructions(block).split_last().expect("a block has a terminator");
        let last_effect = body.iter().rposition(|&value| function[value].traits().contains(Traits::EFFECT));
        let mut defined: FxHashSet<Value> = function.condition(block).into_iter().collect();
        let mut not_poison = defined.clone();
        for &value in body.iter().rev() {
            let node = &function[value];
            match node.op {
                _ if !not_poison.contains(&value) => {}
                Op::Integer(operator) if operator.opcode == Opcode::Select => {
                    not_poison.insert(node.operands[0]);
                    let arms = function.as_integer(node.operands[1]).zip(function.as_integer(node.operands[2]));
                    if defined.contains(&value) && arms.is_some_and(|(first, second)| first != second) {
                        defined.insert(node.operands[0]);
                    }
                }
                Op::Integer(operator) if operator.opcode != Opcode::Freeze => not_poison.extend(&node.operands),
                _ => {}
            }
        }
        Self { certain_from: last_effect.map_or(0, |position| position + 1), defined, not_poison }
    }

    /// Whether a branch on `condition`, just before the instruction at `position`, adds no undefined behaviour.
    pub fn allow_branch(&self, definedness: &Definedness, condition: Value, position: usize) -> bool {
        let is_demanded = self.defined.contains(&condition)
            || (self.not_poison.contains(&condition) && definedness.is_never_undef(condition));
        definedness.is_well_defined(condition) || (position >= self.certain_from && is_demanded)
    }
}
