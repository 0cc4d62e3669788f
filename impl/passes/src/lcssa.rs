//! Loop-closed SSA form: a value defined in a loop is used outside it only by phis in the loop's exit blocks.
//!
//! Each value that is used outside its loop becomes a variable of the SSA updater. It has one definition, and a *gate*,
//! which forces a phi, at each exit of the loops that it leaves. The updater creates only the phis that a use needs.
//! The CFG does not change.
//!
//! Tokens, and values that an instruction must name directly, cannot pass through a phi and are left as they are.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::{Copying, Rewrite};
use thimble_ir::{Block, Dominators, Function, LoopNest, Point, Scopes, Value};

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
    let dominators = function.dominators();
    let nest = LoopNest::new(function, &dominators);
    let mut exits = None;
    // A new phi can lie in another loop and be used outside that one, so repeat.
    loop {
        let escapes = escapes(function, &dominators, &nest);
        if escapes.is_empty() {
            return Ok(());
        }
        let exits = exits.get_or_insert_with(|| Exits::new(function, &dominators, &nest));
        let values_before = function.value_bound();
        rounds.apply_plainly(function, |function| close(function, exits, &escapes))?;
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

struct Exits<'a> {
    dominators: &'a Dominators,
    nest: &'a LoopNest,
    /// For each loop, the blocks outside it that it has an edge to.
    of_loop: FxHashMap<Block, Vec<Block>>,
    /// The source and target of each exit edge that is the only edge into its target.
    sole_ways: Scopes<(Block, Block)>,
}

impl<'a> Exits<'a> {
    fn new(function: &Function, dominators: &'a Dominators, nest: &'a LoopNest) -> Self {
        let (mut of_loop, mut seen, mut sole_ways) =
            (FxHashMap::<Block, Vec<Block>>::default(), FxHashSet::default(), Vec::new());
        for &source in dominators.reverse_postorder() {
            for target in function.successor_blocks(source) {
                let is_new_exit = |&header: &Block| !nest.contains(header, target) && seen.insert((header, target));
                for header in around(nest, source).take_while(is_new_exit) {
                    of_loop.entry(header).or_default().push(target);
                    let is_sole_way = function.incoming(target).len() == 1 && nest.innermost(source) == Some(header);
                    sole_ways.extend(is_sole_way.then_some((Point::start(target), (source, target))));
                }
            }
        }
        Self { dominators, nest, of_loop, sole_ways: Scopes::new(dominators, sole_ways) }
    }

    /// The exits at which a value from `home` may need a phi.
    fn gates(&self, home: Block, reads: &[Escape]) -> Vec<Block> {
        // To try every exit for every value would take quadratic time.
        let mut gates =
            reads.iter().map(|read| self.only_way(home, read.place)).collect::<Option<_>>().unwrap_or_else(|| {
                let is_left = |&header: &Block| reads.iter().any(|read| !self.nest.contains(header, read.place));
                let exits = around(self.nest, home).take_while(is_left).flat_map(|header| &self.of_loop[&header]);
                exits.copied().filter(|&exit| self.dominators.strictly_dominates(home, exit)).collect::<Vec<_>>()
            });
        gates.sort_unstable();
        gates.dedup();
        gates
    }

    /// The one exit through which every path from `home` to `place` leaves all the loops that it has to leave, if a
    /// cheap test finds it.
    fn only_way(&self, home: Block, place: Block) -> Option<Block> {
        let &(source, exit) = self.sole_ways.visible(self.dominators, Point::end(place)).next()?;
        let holds =
            |inside: Block, block| self.nest.innermost(inside).is_none_or(|header| self.nest.contains(header, block));
        (self.dominators.dominates(home, source) && holds(home, source) && holds(exit, place)).then_some(exit)
    }
}

/// The loops that hold a block, from the inside out.
fn around(nest: &LoopNest, block: Block) -> impl Iterator<Item = Block> {
    std::iter::successors(nest.innermost(block), |&header| nest.outer(header))
}

fn close(function: &mut Function, exits: &Exits<'_>, escapes: &BTreeMap<Value, Vec<Escape>>) -> Rewrite {
    let (mut updater, mut originals) = (Updater::default(), FxHashMap::default());
    for (&value, reads) in escapes {
        let home = function.block_of(value).expect("only an instruction can escape");
        let name = function[value].name.as_ref().map(|name| format!("{name}.lcssa").into());
        let variable = updater.declare(function[value].ty, name);
        originals.insert(variable, value);
        updater.define(variable, home, value);
        exits.gates(home, reads).into_iter().for_each(|exit| updater.gate(variable, exit));
        reads.iter().for_each(|read| updater.read(variable, read.user, read.operand));
    }
    let phis =
        updater.finish(function, exits.dominators).into_iter().map(|(phi, variable)| (phi, originals[&variable]));
    Rewrite::Copy(Copying { phis: phis.collect(), ..Copying::default() })
}

#[cfg(test)]
mod tests;
