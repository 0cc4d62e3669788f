//! The clean-up after a round: removes unreachable blocks, trivial phis and dead code, and merges chains of blocks.

use rustc_hash::FxHashMap;
use thimble_certificate::{Reason, Replacement, Rewrite};
use thimble_ir::{Block, Constant, Function, Op, Value};

use crate::copier;
use crate::replace::{self, Substitution};
use crate::rounds::{Checked, Rounds};

/// The maximum number of sweeps over the phis. A sweep removes whole chains, so only phis that feed each other around a
/// loop need another.
const MAX_SWEEPS: usize = 3;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let order = function.reverse_postorder();
    if has_stray_blocks(function, &order) {
        rounds.apply_plainly(function, |function| copier::apply(function, &[]).rewrite)?;
    }
    let replacements = needless_phis(function, &order);
    if !replacements.is_empty() || replace::dead_instructions(function).contains(&true) {
        rounds.apply_plainly(function, |function| {
            replace::apply(function, &replacements);
            Rewrite::Replace(replacements)
        })?;
    }
    let chains = chains(function, &order);
    if !chains.is_empty() {
        rounds.apply_plainly(function, |function| merge(function, &chains))?;
    }
    Ok(())
}

/// Whether some block is unreachable, other than a lone `unreachable` that a `blockaddress` names.
fn has_stray_blocks(function: &Function, reachable: &[Block]) -> bool {
    let is_needless = |block: &&Block| !function.is_address_taken(**block) || !function.outgoing(**block).is_empty();
    reachable.len() < function.blocks().len()
        && reachable.iter().filter(is_needless).count() < function.blocks().iter().filter(is_needless).count()
}

/// Makes debug records read poison in place of values that are gone.
pub(crate) fn forget_deleted_values(function: &mut Function) {
    let records: Vec<Value> = function.debug_records().collect();
    for record in records {
        for number in 0..function[record].operands.len() {
            let operand = function[record].operands[number];
            if !function.has_value(operand) {
                function.node_mut(record).operands[number] = function.constant(function[operand].ty, Constant::Poison);
            }
        }
    }
}

/// The trivial phis: those that have only one distinct input, apart from themselves.
fn needless_phis(function: &Function, order: &[Block]) -> Vec<Replacement> {
    let mut phis: Vec<Value> = order.iter().flat_map(|&block| function.phis(block)).copied().collect();
    let (mut substitution, mut replacements) = (Substitution::new(function), Vec::new());
    for _ in 0..MAX_SWEEPS {
        let found = replacements.len();
        phis.retain(|&phi| {
            let inputs = function[phi].operands.iter().map(|&input| substitution.resolve(input));
            let Some(new) = only_one(inputs.filter(|&input| input != phi)) else { return true };
            substitution.set(phi, new);
            replacements.push(Replacement { old: phi, new, only: None, reason: Reason::OnlyInput });
            false
        });
        if replacements.len() == found {
            break;
        }
    }
    replacements
}

fn only_one(mut values: impl Iterator<Item = Value>) -> Option<Value> {
    values.next().filter(|&first| values.all(|other| other == first))
}

/// The chains of blocks in which each branches unconditionally to the next, and is its only predecessor.
fn chains(function: &Function, order: &[Block]) -> Vec<Vec<Block>> {
    let (mut chains, mut chain_ending_in) = (Vec::<Vec<Block>>::new(), FxHashMap::default());
    for &block in order {
        if let &[edge] = function.incoming(block)
            && let source = function.source(edge)
            && matches!(function[function.terminator(source)].op, Op::Jump)
            && function.phis(block).is_empty()
            && !function.is_address_taken(block)
        {
            let chain = chain_ending_in.remove(&source).unwrap_or_else(|| {
                chains.push(vec![source]);
                chains.len() - 1
            });
            chains[chain].push(block);
            chain_ending_in.insert(block, chain);
        }
    }
    chains
}

fn merge(function: &mut Function, chains: &[Vec<Block>]) -> Rewrite {
    for chain in chains {
        let mut instructions = Vec::new();
        for &block in chain {
            instructions.pop();
            instructions.extend(function.take_instructions(block));
        }
        let (first, last) = (chain[0], chain[chain.len() - 1]);
        function.insert(first, 0, &instructions);
        function.set_targets(first, &[], thimble_ir::Profile::None);
        function.move_outgoing(last, first);
    }
    let merged: Vec<Block> = chains.iter().flat_map(|chain| &chain[1..]).copied().collect();
    function.remove_blocks(&merged);
    Rewrite::Merge
}
