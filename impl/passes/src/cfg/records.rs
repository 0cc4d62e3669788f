//! What becomes of the debug records of a block that is removed.

use thimble_ir::{Block, Constant, Function, Op, Value};

/// Creates the debug records that replace those of `block` at a position that all paths share.
///
/// A value that was assigned on only one path is not known there, and dropping its record would leave the variable with
/// a stale value. So its operands become poison. A declaration holds everywhere and is kept, and a label is dropped
/// with its block.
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
