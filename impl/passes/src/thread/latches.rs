//! Keeps a loop from gaining latches when a latch is copied, by routing all its back edges through one new block.

use cranelift_entity::EntityRef;
use thimble_certificate::Rewrite;
use thimble_ir::{Attachments, Block, Edge, Function, MetadataKind, Node, Op, Profile, Type, Value};

use crate::marks;
use crate::rounds::{Checked, Rounds};

/// Gives one latch to each loop that has several, if one of them is numbered `first_copy` or higher.
pub(super) fn unify(function: &mut Function, first_copy: usize, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let dominators = function.dominators();
    let copies = function.blocks().iter().copied().filter(|block| block.index() >= first_copy);
    let edges = copies.flat_map(|copy| function.outgoing(copy));
    let is_back_edge = |edge: &Edge| dominators.dominates(function.target(*edge), function.source(*edge));
    let mut headers: Vec<Block> = edges.copied().filter(is_back_edge).map(|edge| function.target(edge)).collect();
    headers.sort_unstable();
    headers.dedup();
    let back_edges = |&header: &Block| -> Vec<Edge> {
        function
            .incoming(header)
            .iter()
            .copied()
            .filter(|edge| is_back_edge(edge) && function.can_redirect(*edge))
            .collect()
    };
    let groups: Vec<Vec<Edge>> = headers.iter().map(back_edges).filter(|edges| edges.len() > 1).collect();
    if groups.is_empty() {
        return Ok(());
    }
    rounds.apply_plainly(function, |function| {
        groups.iter().for_each(|edges| share_latch(function, edges));
        Rewrite::Split
    })
}

fn share_latch(function: &mut Function, back_edges: &[Edge]) {
    let header = function.target(back_edges[0]);
    let latch = function.add_block(function.block_name(header).map(|name| format!("{name}.latch").into()));
    let phis = function.phis(header).to_vec();
    let inputs_of = |&phi: &Value| back_edges.iter().map(|&edge| function.phi_input(phi, edge)).collect();
    let inputs: Vec<Vec<Value>> = phis.iter().map(inputs_of).collect();
    let loop_metadata = common_mark(function, back_edges);
    for &edge in back_edges {
        marks::remove(function, function.source(edge));
        function.redirect(edge, latch);
    }
    let joined = |(&phi, inputs): (&Value, &Vec<Value>)| {
        let node = Node { name: function[phi].name.clone(), ..Node::new(Op::Phi, function[phi].ty, inputs) };
        function.append(latch, node)
    };
    let joined: Vec<Value> = phis.iter().zip(&inputs).map(joined).collect();
    function.append(latch, Node { attachments: loop_metadata, ..Node::new(Op::Jump, Type::Void, &[]) });
    function.set_targets(latch, &[header.into()], Profile::None);
    for (phi, input) in phis.into_iter().zip(joined) {
        function.set_phi_input(phi, function.outgoing(latch)[0], input);
    }
}

/// The `!llvm.loop` that all these back edges share, if any. Metadata on only some of them does not hold for the whole
/// loop.
fn common_mark(function: &Function, back_edges: &[Edge]) -> Attachments {
    let first = function.source(back_edges[0]);
    let agree = back_edges.iter().all(|&edge| function.loop_mark(function.source(edge)) == function.loop_mark(first));
    function[function.terminator(first)].attachments.filtered(|kind| agree && kind.is(MetadataKind::Loop))
}
