//! The *focus*: the values of the original whose ranges and relations are worth guessing, because a changed instruction
//! depends on them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use thimble_ir::{Function, Inst, Op, Value};

/// How many levels of operands of a changed instruction are in focus.
const MAX_DEPTH: usize = 8;

pub(crate) enum Focus {
    On(FxHashSet<Value>),
    Everything,
}

impl Focus {
    /// An instruction has changed if the two functions have different numbers of instructions that look like it.
    pub fn on_changes([before, after]: [&Function; 2]) -> Self {
        let mut surplus: FxHashMap<u64, i32> = FxHashMap::default();
        for (function, sign) in [(before, 1), (after, -1)] {
            function.all_instructions().for_each(|value| *surplus.entry(looks(function, value)).or_default() += sign);
        }
        let has_changed = |&value: &Value| !before[value].is_debug() && surplus[&looks(before, value)] != 0;
        let mut layer: Vec<_> = before.all_instructions().filter(has_changed).collect();
        let mut values: FxHashSet<_> = layer.iter().copied().collect();
        for depth in 0..MAX_DEPTH {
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
