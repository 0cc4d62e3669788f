//! Loop-closed SSA form: what a loop computes is read outside it only by phis of its exit blocks.
//!
//! Each value that escapes becomes a variable of the SSA updater, with one definition and a gate at each exit of the
//! loops that it leaves. The updater makes just the phis that a use needs. The graph does not change.
//!
//! Tokens, and values that an instruction must name directly, cannot pass through a phi and are left as they are.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::certificate::{Copying, Rewrite};
use thimble_ir::{Block, Dominators, Function, LoopNest, Value};

use crate::rounds::{Checked, Rounds};
use crate::ssa::Updater;

/// A read of a value outside the loop that computes it.
struct Escape {
    user: Value,
    operand: usize,
    /// Where it is read: for a phi, in the predecessor.
    place: Block,
}

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let dominators = Dominators::new(function);
    let nest = LoopNest::new(function, &dominators);
    let mut exits = None;
    // A new phi can lie in another loop, and escape from that.
    loop {
        let escapes = escapes(function, &dominators, &nest);
        if escapes.is_empty() {
            return Ok(());
        }
        let exits = exits.get_or_insert_with(|| exit_blocks(function, &dominators, &nest));
        let values_before = function.value_bound();
        rounds.apply_plainly(function, |function| close(function, &dominators, &nest, exits, &escapes))?;
        if function.value_bound() == values_before {
            return Ok(());
        }
    }
}

fn escapes(function: &Function, dominators: &Dominators, nest: &LoopNest) -> BTreeMap<Value, Vec<Escape>> {
    let (mut escapes, mut pinned) = (BTreeMap::<Value, Vec<Escape>>::new(), FxHashSet::default());
    for &block in dominators.reverse_postorder() {
        for &user in function.instructions(block).iter().filter(|&&user| !function[user].is_debug()) {
            for (operand, &value) in function[user].operands.iter().enumerate() {
                let Some(header) = function.block_of(value).and_then(|home| nest.innermost(home)) else { continue };
                let place =
                    if function[user].is_phi() { function.source(function.incoming(block)[operand]) } else { block };
                if dominators.is_reachable(place) && !nest.contains(header, place) {
                    escapes.entry(value).or_default().push(Escape { user, operand, place });
                    pinned.extend((!function.can_replace_operand(user, value)).then_some(value));
                }
            }
        }
    }
    escapes.retain(|value, _| !pinned.contains(value));
    escapes
}

/// For each loop, the blocks outside it that it has an edge to.
fn exit_blocks(function: &Function, dominators: &Dominators, nest: &LoopNest) -> FxHashMap<Block, Vec<Block>> {
    let (mut exits, mut seen) = (FxHashMap::<Block, Vec<Block>>::default(), FxHashSet::default());
    for &source in dominators.reverse_postorder() {
        for target in function.successors(source) {
            let is_new_exit = |&header: &Block| !nest.contains(header, target) && seen.insert((header, target));
            around(nest, source)
                .take_while(is_new_exit)
                .for_each(|header| exits.entry(header).or_default().push(target));
        }
    }
    exits
}

/// The loops that hold a block, from the inside out.
fn around(nest: &LoopNest, block: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(nest.innermost(block), |&header| nest.outer(header))
}

fn close(
    function: &mut Function,
    dominators: &Dominators,
    nest: &LoopNest,
    exits: &FxHashMap<Block, Vec<Block>>,
    escapes: &BTreeMap<Value, Vec<Escape>>,
) -> Rewrite {
    let (mut updater, mut originals) = (Updater::default(), FxHashMap::default());
    for (&value, reads) in escapes {
        let home = function.block_of(value).expect("only an instruction can escape");
        let name = function[value].name.as_ref().map(|name| format!("{name}.lcssa").into());
        let variable = updater.declare(function[value].ty, name);
        originals.insert(variable, value);
        updater.define(variable, home, value);
        let is_left = |&header: &Block| reads.iter().any(|read| !nest.contains(header, read.place));
        for &exit in around(nest, home).take_while(is_left).flat_map(|header| &exits[&header]) {
            if dominators.strictly_dominates(home, exit) {
                updater.gate(variable, exit);
            }
        }
        reads.iter().for_each(|read| updater.read(variable, read.user, read.operand));
    }
    let phis = updater.finish(function, dominators).into_iter().map(|(phi, variable)| (phi, originals[&variable]));
    Rewrite::Copy(Copying { phis: phis.collect(), ..Copying::default() })
}

#[cfg(test)]
mod tests;
