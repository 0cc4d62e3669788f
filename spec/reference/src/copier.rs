//! Applies one thread: each block of its path gets a private copy, and the last copy jumps straight to its target.

use thimble_certificate::{Certificate, Copying, Drop, Proof, Rewrite};
use thimble_ir::{Block, Dominators, Edge, Function, LoopMarks, MetadataKind, Node, Op, Profile, Target, Type, Value};

use crate::paths::Thread;
use crate::ssa::{self, Variable};

/// The function with the thread applied, and the certificate for that.
pub(crate) fn apply(before: &Function, thread: &Thread) -> (Function, Certificate) {
    let mut after = before.clone();
    let originals = thread.path.iter().map(|&edge| before.target(edge));
    let blocks: Vec<_> = originals.map(|original| (copy_block(&mut after, original), original)).collect();
    for (step, &(copy, original)) in blocks.iter().enumerate() {
        let onward = thread.path.get(step + 1).map(|&edge| (edge, blocks[step + 1].0));
        copy_edges(before, &mut after, original, copy, onward);
    }
    if let Some(&entry) = thread.path.first() {
        after.redirect(entry, blocks[0].0);
        copy_phi_inputs(before, entry, &mut after, entry);
    }
    let last = blocks.last().map_or(before.source(thread.taken), |&(copy, _)| copy);
    jump(&mut after, last, before.target(thread.taken));
    let families = families(&after, &blocks);
    remove_unreachable(&mut after);
    remove_stray_marks(before, &mut after, &blocks);
    let phis = repair(&mut after, &families);
    ssa::forget_deleted_values(&mut after);
    let path = thread.path.iter().rev().copied().collect();
    let drops = vec![Drop { block: last, path, proof: Proof::From(thread.premises.clone()) }];
    (after, Certificate { rewrite: Rewrite::Copy(Copying { blocks, phis, drops }), facts: Vec::new() })
}

/// A block without edges, whose instructions still read the original values.
fn copy_block(function: &mut Function, original: Block) -> Block {
    let copy = function.add_block(function.block_name(original).cloned());
    for value in function.instructions(original).to_vec() {
        let mut node = function[value].clone();
        if node.is_phi() {
            node.operands.clear();
        }
        function.append(copy, node);
    }
    copy
}

/// Gives a copy the outgoing edges of its original. The edge that continues the path leads to the next copy.
fn copy_edges(before: &Function, after: &mut Function, original: Block, copy: Block, onward: Option<(Edge, Block)>) {
    let target_of = |edge: Edge| onward.filter(|next| next.0 == edge).map_or(before.target(edge), |next| next.1);
    let successors = before.successors(original).iter();
    let targets: Vec<_> = successors
        .map(|successor| Target { block: target_of(successor.edge), case: successor.case, weight: successor.weight })
        .collect();
    after.set_targets(copy, &targets, before.profile(original));
    for &edge in before.outgoing(original) {
        let copied = after.edge_between(copy, target_of(edge)).expect("the edge was just made");
        copy_phi_inputs(before, edge, after, copied);
    }
}

fn copy_phi_inputs(before: &Function, original: Edge, after: &mut Function, edge: Edge) {
    for (index, &phi) in before.phis(before.target(original)).iter().enumerate() {
        after.set_phi_input(after.phis(after.target(edge))[index], edge, before.phi_input(phi, original));
    }
}

fn jump(function: &mut Function, block: Block, target: Block) {
    let terminator = function.node_mut(function.terminator(block));
    let attachments = terminator.attachments.filtered(|kind| kind.is(MetadataKind::Debug));
    *terminator = Node { attachments, ..Node::new(Op::Jump, Type::Void, &[]) };
    function.set_targets(block, &[target.into()], Profile::None);
}

/// Each original instruction with a result, and its copy.
fn families(function: &Function, blocks: &[(Block, Block)]) -> Vec<[Value; 2]> {
    let pairs = blocks
        .iter()
        .flat_map(|&(copy, original)| function.instructions(original).iter().zip(function.instructions(copy)));
    pairs.map(|(&original, &copy)| [original, copy]).filter(|family| function[family[0]].ty != Type::Void).collect()
}

/// A block whose address is taken must stay, so it is only emptied.
fn remove_unreachable(function: &mut Function) {
    let dominators = Dominators::new(function);
    let unreachable = function.blocks().iter().filter(|&&block| !dominators.is_reachable(block));
    let (emptied, removed): (Vec<Block>, Vec<Block>) =
        unreachable.partition(|&&block| function.is_address_taken(block));
    for block in emptied {
        function.take_instructions(block);
        function.set_targets(block, &[], Profile::None);
        function.append(block, Node::new(Op::Unreachable, Type::Void, &[]));
    }
    function.remove_blocks(&removed);
}

/// Removes each `!llvm.loop` that now applies to a different loop, and every `!irr_loop`.
fn remove_stray_marks(before: &Function, after: &mut Function, copies: &[(Block, Block)]) {
    let origin = |block| Some(copies.iter().find(|&&(copy, _)| copy == block).map_or(block, |&(_, original)| original));
    let strays = LoopMarks::new(before, &Dominators::new(before)).strays(after, origin);
    for block in after.blocks().to_vec() {
        let terminator = after.node_mut(after.terminator(block));
        terminator.attachments = terminator.attachments.filtered(|kind| {
            !(kind.is(MetadataKind::IrreducibleLoop) || kind.is(MetadataKind::Loop) && strays.contains(&block))
        });
    }
}

/// Returns the new phis, each with the original whose copies it joins.
fn repair(function: &mut Function, families: &[[Value; 2]]) -> Vec<(Value, Value)> {
    let dominators = Dominators::new(function);
    let mut phis = Vec::new();
    for &[original, copy] in families {
        let definitions = [original, copy].into_iter().filter_map(|value| Some((function.block_of(value)?, value)));
        let operands = function
            .all_instructions()
            .flat_map(|user| (0..function[user].operands.len()).map(move |number| (user, number)));
        let uses = operands.filter(|&(user, number)| function[user].operands[number] == original).collect();
        let variable = Variable { ty: function[original].ty, definitions: definitions.collect(), uses };
        phis.extend(ssa::repair(function, &dominators, &variable).into_iter().map(|phi| (phi, original)));
    }
    phis
}
