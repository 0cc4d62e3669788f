//! Which values can be undef or poison.

use cranelift_entity::EntityRef;
use thimble_word::{Opcode, Operator};

use crate::{Constant, Function, Op, Value};

/// Which values can be undef or poison, by their definitions alone.
pub struct Definedness {
    doubts: Vec<Doubts>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    struct Doubts: u8 {
        const UNDEF = 1;
        const POISON = 2;
    }
}

impl Definedness {
    /// An optimistic analysis: it starts with every value well defined, and propagates "may be undef" and "may be
    /// poison" from each value to its users.
    pub fn new(function: &Function) -> Self {
        let values = (0..function.value_bound()).map(Value::new);
        Self::spread(function, values.map(|value| own_doubts(function, value)).collect(), function.all_instructions())
    }

    /// The same, but only for these values and their transitive operands. Every other value may be undef or poison.
    pub fn of(function: &Function, wanted: impl IntoIterator<Item = Value>) -> Self {
        let (mut doubts, mut is_seen) =
            (vec![Doubts::all(); function.value_bound()], vec![false; function.value_bound()]);
        let (mut pending, mut users): (Vec<_>, _) = (wanted.into_iter().collect(), Vec::new());
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_seen[value.index()], true) {
                doubts[value.index()] = own_doubts(function, value);
                pending.extend(inherits_from(function, value));
                users.push(value);
            }
        }
        Self::spread(function, doubts, users.into_iter().rev())
    }

    fn spread(function: &Function, mut doubts: Vec<Doubts>, users: impl Iterator<Item = Value>) -> Self {
        let mut uses: Vec<(Value, Value)> = Vec::new();
        // One sweep settles most values, because one that may be both undef and poison cannot change any further.
        for user in users {
            let operands = inherits_from(function, user);
            let so_far = operands.iter().fold(doubts[user.index()], |so_far, operand| so_far | doubts[operand.index()]);
            doubts[user.index()] = so_far;
            if !so_far.is_all() {
                uses.extend(operands.iter().map(|&operand| (operand, user)));
            }
        }
        uses.sort_unstable();
        let mut pending: Vec<_> =
            uses.iter().map(|&(operand, _)| operand).filter(|operand| !doubts[operand.index()].is_empty()).collect();
        pending.dedup();
        while let Some(value) = pending.pop() {
            let first = uses.partition_point(|&(operand, _)| operand < value);
            for &(_, user) in uses[first..].iter().take_while(|&&(operand, _)| operand == value) {
                let grown = doubts[user.index()] | doubts[value.index()];
                if std::mem::replace(&mut doubts[user.index()], grown) != grown {
                    pending.push(user);
                }
            }
        }
        Self { doubts }
    }

    /// Whether all uses of a value see the same thing, which may be poison.
    pub fn is_never_undef(&self, value: Value) -> bool {
        !self.doubts[value.index()].contains(Doubts::UNDEF)
    }

    /// Whether `select _, value, other` may be replaced by `other`, because `other` refines `value`.
    pub fn gives_way_to(&self, function: &Function, value: Value, other: Value) -> bool {
        match function.as_constant(value) {
            Some(Constant::Poison) => true,
            Some(Constant::Undef) => !self.doubts[other.index()].contains(Doubts::POISON),
            _ => value == other,
        }
    }

    /// Whether a value is neither undef nor poison.
    pub fn is_well_defined(&self, value: Value) -> bool {
        self.doubts[value.index()].is_empty()
    }
}

/// The operands from which undef and poison propagate to a value.
fn inherits_from(function: &Function, value: Value) -> &[Value] {
    let node = &function[value];
    match (&node.op, function.operation(value)) {
        _ if node.promise().is_some_and(|promise| promise.well_defined) => &[],
        (Op::Integer(operator), _) if operator.opcode == Opcode::Freeze => &[],
        (Op::Phi | Op::Integer(_), _) => &node.operands,
        (_, Some((_, operands))) => operands,
        _ => &[],
    }
}

/// Whether a value may be undef or poison even if its operands are well defined.
fn own_doubts(function: &Function, value: Value) -> Doubts {
    let node = &function[value];
    let poison_if = |condition: bool| if condition { Doubts::POISON } else { Doubts::empty() };
    match (&node.op, function.operation(value)) {
        _ if node.promise().is_some_and(|promise| promise.well_defined) => Doubts::empty(),
        (Op::Constant(constant), _) => match **constant {
            Constant::Integer(_) | Constant::Global { .. } | Constant::BlockAddress(_) => Doubts::empty(),
            Constant::Poison => Doubts::POISON,
            Constant::Undef | Constant::Other(_) => Doubts::all(),
        },
        (Op::Phi, _) => poison_if(!node.attachments.fast_math().is_empty()),
        (Op::Integer(operator), _) => poison_if(can_create_poison(function, *operator, &node.operands)),
        (_, Some((operator, operands))) => {
            let promises =
                |value: Value| function[value].promise().is_some_and(|promise| !promise.intervals.is_empty());
            poison_if(promises(value) || can_create_poison(function, operator, operands))
        }
        _ => Doubts::all(),
    }
}

fn can_create_poison(function: &Function, operator: Operator, operands: &[Value]) -> bool {
    let shifts_too_far = || {
        let count_and_width = function.as_integer(operands[1]).zip(function[operands[0]].ty.width());
        count_and_width.is_none_or(|(count, width)| count >= u128::from(width))
    };
    !operator.flags.is_empty()
        || (matches!(operator.opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr) && shifts_too_far())
}
