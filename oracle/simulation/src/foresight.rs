//! Undefined behaviour that the original is certain to reach allows any result, even for the calls before it. So what
//! the instructions ahead require of the present values can be assumed now.

use thimble_certificate::simulation::{Path, Progress, Side, is_assumption, is_plain_access};
use thimble_ir::{Function, Op, Traits, Value};
use thimble_semantics::Flag;

use crate::SymbolicPath;

/// How many instructions are looked at.
const MAX_AHEAD: usize = 96;

impl SymbolicPath<'_> {
    pub(super) fn foresee(&mut self) -> Progress<Self> {
        let mut ahead = self.forked();
        (0..MAX_AHEAD).all(|_| ahead.look_past_next());
        self.charge(MAX_AHEAD);
        self.knowledge = ahead.knowledge;
        Progress::Going
    }

    /// Assumes that the original's next instruction is defined, and moves past it if it has only one way to go on. What
    /// it reads or returns is taken to be unknown, so the state of memory does not matter.
    fn look_past_next(&mut self) -> bool {
        let ((old, node), function) = (self.next(Side::Before), self.track(Side::Before).function);
        if self.heap_call(Side::Before, old).is_some() {
            return false;
        }
        self.assume_defined(old);
        match node.op {
            Op::Jump => self.enter(Side::Before, function.outgoing(self.block(Side::Before))[0]),
            Op::Branch | Op::Switch => self.assume_settled(self.symbol(Side::Before, node.operands[0])),
            Op::Unreachable => self.knowledge.is_contradictory = true,
            _ if goes_on(function, old) => {
                let inputs = self.start.context.inputs((Side::Before, old));
                let result = match inputs.filter(|_| !node.traits().contains(Traits::CHOOSES)) {
                    Some(inputs) => self.start.computed((Side::Before, old), &self.symbols(Side::Before, inputs), None),
                    None => self.start.unknown((Side::Before, old)),
                };
                self.advance(Side::Before, result);
                return true;
            }
            _ => {}
        }
        node.op == Op::Jump
    }
}

/// Whether an instruction is always followed by the next one, unless it has undefined behaviour.
fn goes_on(function: &Function, value: Value) -> bool {
    let comes_back = function.call(value).is_some_and(|call| {
        call.intrinsic.is_none() && call.bundles.is_empty() && call.has(Flag::NoUnwind) && call.has(Flag::WillReturn)
    });
    let is_plain = is_plain_access(function, value) || is_assumption(function, value);
    !function[value].traits().intersects(Traits::TERMINATOR | Traits::NO_COPY)
        && (comes_back || is_plain || function[value].is_removable() || function.overwritten(value).is_some())
}
