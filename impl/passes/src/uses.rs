//! Counts the uses of values.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use thimble_ir::{Function, Value};

/// How often each value is read, but for debug records. They are all counted when the first is asked for.
pub(crate) struct Uses<'a> {
    function: &'a Function,
    counts: OnceCell<Vec<u32>>,
}

impl<'a> Uses<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, counts: OnceCell::new() }
    }

    #[inline]
    pub fn of(&self, value: Value) -> u32 {
        self.counts.get_or_init(|| count(self.function))[value.index()]
    }
}

fn count(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.value_bound()];
    for &block in function.blocks() {
        for node in function.instructions(block).iter().map(|&user| &function[user]).filter(|it| !it.is_debug()) {
            node.operands.iter().for_each(|operand| uses[operand.index()] += 1);
        }
    }
    uses
}
