//! The edits that are made at the end of a sweep. None deletes an instruction, because the checker needs the replaced
//! ones.

use thimble_ir::{Dominators, Edge, Function, MetadataKind, Node, Op, Profile, Type, Value};

use super::numbers::Numbers;
use crate::marks;

/// Replaces every operand by its leader, wherever LLVM allows it.
pub(super) fn substitute(function: &mut Function, numbers: &Numbers) {
    for user in function.all_instructions().collect::<Vec<_>>() {
        for number in 0..function[user].operands.len() {
            let old = function[user].operands[number];
            if numbers.leader(old) != old && function.can_replace_operand(user, old) {
                function.node_mut(user).operands[number] = numbers.leader(old);
            }
        }
    }
}

/// Replaces the branch or switch at the source of each edge by an unconditional branch along that edge.
pub(super) fn make_jumps(function: &mut Function, dominators: &Dominators, edges: &[Edge]) {
    let loop_marks = edges.first().and_then(|_| marks::at_risk(function, dominators, std::iter::empty()));
    edges.iter().for_each(|&edge| make_jump(function, dominators, edge));
    marks::remove_strays(function, loop_marks, &[]);
}

pub(super) fn make_jump(function: &mut Function, dominators: &Dominators, edge: Edge) {
    let (source, target) = (function.source(edge), function.target(edge));
    *function.node_mut(function.terminator(source)) = jump_along(function, dominators, edge);
    function.set_targets(source, &[target.into()], Profile::None);
}

/// Puts new instructions on edges, in a new block where the source has other successors.
pub(super) fn place_on_edges(function: &mut Function, dominators: &Dominators, placings: &[(Edge, Vec<Value>)]) {
    let mut anchors = rustc_hash::FxHashMap::default();
    for (edge, values) in placings {
        let (source, mut block) = (function.source(*edge), function.source(*edge));
        if needs_block(function, *edge) {
            block = split(function, dominators, *edge);
            anchors.insert(block, source);
        }
        function.insert(block, function.instructions(block).len() - 1, values);
    }
    if !anchors.is_empty() {
        let places: rustc_hash::FxHashMap<_, _> = function.blocks().iter().copied().zip(0u32..).collect();
        function.sort_blocks(|block| places[anchors.get(&block).unwrap_or(&block)]);
    }
}

/// Whether code on an edge needs a block of its own.
pub(super) fn needs_block(function: &Function, edge: Edge) -> bool {
    !matches!(function[function.terminator(function.source(edge))].op, Op::Jump)
}

fn split(function: &mut Function, dominators: &Dominators, edge: Edge) -> thimble_ir::Block {
    let target = function.target(edge);
    let inputs: Vec<_> = function.phis(target).iter().map(|&phi| (phi, function.phi_input(phi, edge))).collect();
    let jump = jump_along(function, dominators, edge);
    let block = function.add_block(None);
    function.append(block, jump);
    function.redirect(edge, block);
    function.set_targets(block, &[target.into()], Profile::None);
    for (phi, input) in inputs {
        function.set_phi_input(phi, function.outgoing(block)[0], input);
    }
    block
}

fn jump_along(function: &Function, dominators: &Dominators, edge: Edge) -> Node {
    let (branch, is_latch) = (function.terminator(function.source(edge)), dominators.is_retreating(function, edge));
    let attachments = function[branch]
        .attachments
        .filtered(|kind| kind.is(MetadataKind::Debug) || (is_latch && kind.is(MetadataKind::Loop)));
    Node { attachments, ..Node::new(Op::Jump, Type::Void, &[]) }
}
