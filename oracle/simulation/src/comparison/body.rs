//! Simple analyses of what a function body can do. They inspect each instruction and use no solver.
//!
//! A call is assumed to obey the attributes of the call site and the callee. Users must ensure that those are true.

mod calls;
mod effects;
mod initialized;
mod pointers;
mod results;

use rustc_hash::FxHashMap;
use thimble_ir::{Dominators, Function, Module, Op, Value};
use thimble_semantics::{Access, Flag, Interface, Location, ModRef, Ordering};
use thimble_word::Opcode;

pub(super) use self::calls::is_implied;

/// The reachable code of a function.
pub(super) struct Body<'a> {
    pub function: &'a Function,
    module: &'a Module,
    dominators: Dominators,
    /// Each instruction comes after those that dominate it.
    code: Vec<Value>,
    /// The instructions that read each value, with the number of the operand.
    uses: FxHashMap<Value, Vec<(Value, usize)>>,
    /// All that is known of each call.
    calls: FxHashMap<Value, Interface>,
}

impl<'a> Body<'a> {
    /// The body of a function of `module`. Only what `original` declares of an intrinsic is believed.
    pub fn new(function: &'a Function, module: &'a Module, original: &Module) -> Self {
        let dominators = Dominators::new(function);
        let code: Vec<_> = dominators.reverse_postorder().iter().flat_map(|&block| function.code(block)).collect();
        let mut uses: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &user in &code {
            for (number, &operand) in function[user].operands.iter().enumerate() {
                uses.entry(operand).or_default().push((user, number));
            }
        }
        let calls = code.iter().filter_map(|&it| Some((it, calls::known(function, it, original)?))).collect();
        Self { function, module, dominators, code, uses, calls }
    }

    /// The constants that it reads, in no order.
    pub fn constants(&self) -> impl Iterator<Item = Value> {
        self.uses.keys().copied().filter(|&value| self.function.as_constant(value).is_some())
    }

    /// Its calls in no order, each with all that is known of it.
    pub fn calls(&self) -> impl Iterator<Item = (Value, &Interface)> {
        self.calls.iter().map(|(&call, known)| (call, known))
    }

    fn uses(&self, value: Value) -> impl Iterator<Item = (Value, usize)> {
        self.uses.get(&value).into_iter().flatten().copied()
    }

    /// The two values that a `select` chooses between.
    fn arms(&self, value: Value) -> Option<&'a [Value]> {
        let node = &self.function[value];
        matches!(node.op, Op::Integer(operator) if operator.opcode == Opcode::Select).then(|| &node.operands[1..])
    }
}

/// Whether an access is volatile, or ordered more strongly than this.
fn is_beyond(manner: &Access, ordering: Ordering) -> bool {
    manner.is_volatile || manner.atomic.as_ref().is_some_and(|it| it.ordering > ordering)
}

/// Whether a call may make such an access through an argument, even one that is `readonly`.
fn may_order(known: &Interface) -> bool {
    known.function.memory().at(Location::Argument) == ModRef::all() && !known.function.has(Flag::NoSync)
}
