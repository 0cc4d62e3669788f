//! Applies replacements: rewrites operands, and deletes the code that becomes dead.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_certificate::Replacement;
use thimble_ir::{Block, Function, Value};

use crate::tidy::forget_deleted_values;

/// A map from each value to its replacement.
pub(crate) struct Substitution(Vec<Value>);

impl Substitution {
    pub fn new(function: &Function) -> Self {
        Self((0..function.value_bound()).map(Value::new).collect())
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = new;
    }

    /// The value at the end of a chain of replacements.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while self.0[value.index()] != value {
            self.0[value.index()] = self.0[self.0[value.index()].index()];
            value = self.0[value.index()];
        }
        value
    }
}

/// Replaces operands wherever LLVM allows it, and deletes dead code.
pub(crate) fn apply(function: &mut Function, replacements: &[Replacement]) {
    place_new_instructions(function, replacements);
    let mut substitution = Substitution::new(function);
    for replacement in replacements {
        match replacement.only {
            Some((user, operand)) => function.node_mut(user).operands[operand] = replacement.new,
            None => substitution.set(replacement.old, replacement.new),
        }
    }
    let mut users: Vec<Value> = function.debug_records().collect();
    let is_dead = dead_after(function, |user, old| {
        let new = substitution.resolve(old);
        if new == old || !function.can_replace_operand(user, old) {
            return old;
        }
        users.extend((users.last() != Some(&user)).then_some(user));
        new
    });
    for user in users {
        for number in 0..function[user].operands.len() {
            let old = function[user].operands[number];
            let new = substitution.resolve(old);
            if new != old && function.can_replace_operand(user, old) {
                function.node_mut(user).operands[number] = new;
            }
        }
    }
    delete(function, &is_dead);
}

/// Puts each new value that is in no block yet just before the one that it replaces.
fn place_new_instructions(function: &mut Function, replacements: &[Replacement]) {
    let unplaced = replacements.iter().filter(|replacement| !function.has_value(replacement.new));
    let new_for: FxHashMap<Value, Value> = unplaced.map(|replacement| (replacement.old, replacement.new)).collect();
    let blocks: BTreeSet<Block> = new_for.keys().filter_map(|&old| function.block_of(old)).collect();
    for block in blocks {
        let olds = function.take_instructions(block).into_iter();
        let instructions: Vec<Value> =
            olds.flat_map(|old| new_for.get(&old).copied().into_iter().chain([old])).collect();
        function.insert(block, 0, &instructions);
    }
}

/// For each value, whether it is a dead instruction: one that no side effect depends on.
pub(crate) fn dead_instructions(function: &Function) -> Vec<bool> {
    dead_after(function, |_, operand| operand)
}

/// The same, if each live instruction were to read `read(instruction, operand)` in place of each operand.
fn dead_after(function: &Function, mut read: impl FnMut(Value, Value) -> Value) -> Vec<bool> {
    let mut is_dead = vec![false; function.value_bound()];
    let mut needed = Vec::with_capacity(function.value_bound());
    for &block in function.blocks() {
        for value in function.code(block) {
            // An alloca stays for the debugger's sake.
            let can_go = function[value].is_removable() && function.allocation(value).is_none();
            if can_go { is_dead[value.index()] = true } else { needed.push(value) }
        }
    }
    while let Some(value) = needed.pop() {
        for operand in function[value].operands.iter().map(|&operand| read(value, operand)) {
            if std::mem::take(&mut is_dead[operand.index()]) {
                needed.push(operand);
            }
        }
    }
    is_dead
}

fn delete(function: &mut Function, is_dead: &[bool]) {
    let dead = (0..is_dead.len()).filter(|&index| is_dead[index]).map(Value::new);
    for block in dead.filter_map(|value| function.block_of(value)).collect::<BTreeSet<Block>>() {
        function.retain_instructions(block, |value| !is_dead[value.index()]);
    }
    forget_deleted_values(function);
}
