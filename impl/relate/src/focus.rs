//! The *focus*: the values of the original whose ranges and relations are worth guessing, because a changed instruction
//! depends on them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use thimble_ir::{Function, Inst, Op, Value};

/// How many levels of operands of a changed instruction are in focus, for [`Scope::Changes`].
const MAX_DEPTH: usize = 8;
/// For [`Scope::Edits`], how many levels of operands tell instructions apart, and how many are in focus.
const EDIT_DEPTH: usize = 3;

/// Which values are in focus.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Nothing,
    /// The instructions that have changed, and their nearest operands.
    Edits,
    /// All instructions that look like one that has changed, and what they are computed from.
    Changes,
    Everything,
}

pub(crate) enum Focus {
    On(FxHashSet<Value>),
    Everything,
}

impl Focus {
    pub fn new(functions: [&Function; 2], scope: Scope) -> Self {
        match scope {
            Scope::Nothing => Self::On(FxHashSet::default()),
            Scope::Edits => Self::with_operands(functions[0], changed(functions, EDIT_DEPTH), EDIT_DEPTH),
            Scope::Changes => Self::with_operands(functions[0], changed(functions, 0), MAX_DEPTH),
            Scope::Everything => Self::Everything,
        }
    }

    fn with_operands(before: &Function, mut layer: Vec<Value>, levels: usize) -> Self {
        let mut values: FxHashSet<_> = layer.iter().copied().collect();
        for depth in 0..levels {
            let passes_on = |&value: &Value| {
                depth == 0
                    || before.access(value).is_none() && before.call(value).is_none_or(|it| it.intrinsic.is_some())
            };
            let operands = layer.into_iter().filter(passes_on).flat_map(|value| before[value].operands.iter().copied());
            layer =
                operands.filter(|&operand| before.as_constant(operand).is_none() && values.insert(operand)).collect();
        }
        Self::On(values)
    }

    pub fn has(&self, value: Value) -> bool {
        match self {
            Self::On(values) => values.contains(&value),
            Self::Everything => true,
        }
    }
}

/// A hash for each instruction of a function.
type Looks = FxHashMap<Value, u64>;

/// The instructions of the original that have no counterpart: the two functions have different numbers of instructions
/// that look like each, both by itself and with up to so many levels of its operands.
fn changed(functions @ [before, _]: [&Function; 2], levels: usize) -> Vec<Value> {
    let own = functions.map(|function| function.all_instructions().map(|it| (it, looks(function, it))).collect());
    let deeper = |all: &[Looks; 2]| Some([0, 1].map(|side| with_looks_of_operands(functions[side], &all[side])));
    let mut changed: Vec<_> = before.all_instructions().filter(|&it| !before[it].is_debug()).collect();
    for [old, new] in std::iter::successors(Some(own), deeper).take(levels + 1) {
        let mut surplus: FxHashMap<u64, i32> = FxHashMap::default();
        for (all, sign) in [(&old, 1), (&new, -1)] {
            all.values().for_each(|&hash| *surplus.entry(hash).or_default() += sign);
        }
        changed.retain(|value| surplus[&old[value]] != 0);
    }
    changed
}

/// The order of the operands does not count, because that of a phi's inputs is arbitrary.
fn with_looks_of_operands(function: &Function, all: &Looks) -> Looks {
    let of_operands =
        |value: Value| function[value].operands.iter().filter_map(|it| all.get(it).copied()).fold(0, u64::wrapping_add);
    all.iter().map(|(&value, own)| (value, FxBuildHasher.hash_one((own, of_operands(value))))).collect()
}

/// A hash of an instruction and its constant operands, which is comparable between the two modules.
fn looks(function: &Function, value: Value) -> u64 {
    let node = &function[value];
    let operator = if let Op::Integer(operator) = node.op { Some(operator) } else { None };
    let details = match node.inst() {
        Some(Inst::Gep(gep)) => FxBuildHasher.hash_one(gep.flags),
        Some(Inst::Call(call)) => {
            let promises: usize = call.site.values().map(|it| it.iter().count()).sum();
            FxBuildHasher.hash_one((function.callee_name(value), promises))
        }
        other => FxBuildHasher.hash_one(other.map(Inst::opcode)),
    };
    let operand = |&it: &Value| (function.as_integer(it), function[it].ty.width());
    let operands: Vec<_> = node.operands.iter().filter(|_| !node.is_phi()).map(operand).collect();
    FxBuildHasher.hash_one((std::mem::discriminant(&node.op), operator, node.ty.width(), details, operands))
}
