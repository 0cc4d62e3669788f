//! What becomes of the debug records of a block that is removed.

use thimble_ir::{Block, Constant, Function, Op, Value};

/// New records for a place that all paths share, in place of those of `block`.
///
/// A value that was assigned on one path only is not known there, and to drop its record would leave the variable with
/// a stale one. So it becomes poison. A declaration holds everywhere, and a label goes with its block.
pub(super) fn for_all_paths(function: &mut Function, block: Block) -> Vec<Value> {
    let mut records = Vec::new();
    for index in 0..function.instructions(block).len() {
        let node = &function[function.instructions(block)[index]];
        let Op::Debug(text) = &node.op else { continue };
        if text.marks_label() {
            continue;
        }
        let (is_declaration, mut node) = (text.declares_variable(), node.clone());
        if !is_declaration {
            for operand in &mut node.operands {
                *operand = function.constant(function[*operand].ty, Constant::Poison);
            }
        }
        records.push(function.create(node));
    }
    records
}
