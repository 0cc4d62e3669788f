//! Turns selects into a branch and phis, so that the threader can tell their outcomes apart.
//!
//! ```text
//!                               br c, side, join
//!   x = select c, a, b   =>   side:  br join
//!                             join:  x = phi [a, side], [b, block]
//! ```
//!
//! Each phi keeps its select's handle, and the last join takes over the block's terminator, so no loop gains a latch.
//! Selects of one block on one condition share a branch, unless one reads what is computed from another.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::Rewrite;
use thimble_ir::{
    Arm, AttachmentKind, Block, Choice, Constant, Definedness, Demands, Function, MetadataKind, Node, Op, Profile,
    Type, Value,
};
use thimble_word::Opcode;

use crate::rounds::{Checked, Rounds};

/// Unfolds each of `selects` that [`Function::as_choice`] accepts and that comes after its block's
/// [`Function::first_cut`].
pub(crate) fn apply(function: &mut Function, rounds: &mut Rounds<'_, '_>, selects: &[Value]) -> Checked<()> {
    let selects: FxHashSet<Value> = selects.iter().copied().collect();
    let blocks: BTreeSet<Block> = selects.iter().filter_map(|&select| function.block_of(select)).collect();
    let mut plans: Vec<_> = blocks.into_iter().map(|block| (block, groups(function, block, &selects))).collect();
    plans.retain(|(_, groups)| !groups.is_empty());
    if plans.is_empty() {
        return Ok(());
    }
    let conditions = plans.iter().flat_map(|(_, groups)| groups).map(|group| group.condition);
    let definedness = Definedness::of(function, conditions);
    for (block, groups) in &mut plans {
        let demands = Demands::new(function, *block);
        for group in groups {
            group.needs_freeze = !demands.allow_branch(&definedness, group.condition, group.position);
        }
    }
    rounds.apply_plainly(function, |function| {
        let mut ranks = vec![0; function.block_bound()];
        function.blocks().iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank);
        for (block, groups) in &plans {
            cut(function, *block, groups);
            ranks.resize(function.block_bound(), ranks[block.index()]);
        }
        function.sort_blocks(|block| ranks[block.index()]);
        Rewrite::Unfold
    })
}

/// Selects that share a branch.
struct Group {
    condition: Value,
    selects: Vec<(Value, Choice)>,
    /// The position of the branch. It is that of one of the selects, after all their operands and before all their
    /// users.
    position: usize,
    /// Whether one of the selects has a user already, so that the branch cannot move further down.
    is_read: bool,
    needs_freeze: bool,
}

/// The groups of one block, in the order of their positions.
fn groups(function: &Function, block: Block, selects: &FxHashSet<Value>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    let (mut latest_on, mut group_of) = (FxHashMap::<Value, usize>::default(), FxHashMap::<Value, usize>::default());
    let mut positions = FxHashMap::<Value, usize>::default();
    let instructions = function.instructions(block).iter().copied().enumerate().skip(function.first_cut(block));
    for (position, value) in instructions.filter(|&(_, value)| !function[value].is_debug()) {
        let operands = &function[value].operands;
        let choice = function.as_choice(value).filter(|_| selects.contains(&value));
        let shared = choice.and_then(|choice| latest_on.get(&choice.condition).copied()).filter(|&number| {
            let is_ready = |operand: &Value| match group_of.get(operand) {
                Some(&other) => groups[other].position <= groups[number].position,
                None => positions.get(operand).is_none_or(|&defined| defined < groups[number].position),
            };
            !groups[number].is_read || operands.iter().all(is_ready)
        });
        for &read in operands.iter().filter_map(|operand| group_of.get(operand)) {
            groups[read].is_read |= Some(read) != shared;
        }
        positions.insert(value, position);
        let Some(choice @ Choice { condition, .. }) = choice else { continue };
        let number = shared.unwrap_or_else(|| {
            groups.push(Group { condition, selects: Vec::new(), position, is_read: false, needs_freeze: true });
            groups.len() - 1
        });
        let group = &mut groups[number];
        group.selects.push((value, choice));
        group.position = if group.is_read { group.position } else { position };
        latest_on.insert(condition, number);
        group_of.insert(value, number);
    }
    groups.sort_by_key(|group| group.position);
    groups
}

fn cut(function: &mut Function, block: Block, groups: &[Group]) {
    let instructions = function.take_instructions(block);
    let unfolded: FxHashSet<Value> = groups.iter().flat_map(|group| &group.selects).map(|&(value, _)| value).collect();
    let (mut piece, mut groups, mut frozen) = (block, groups.iter().peekable(), FxHashMap::default());
    for (position, value) in instructions.into_iter().enumerate() {
        if let Some(group) = groups.next_if(|group| group.position == position) {
            let freeze = || {
                let name = function[group.condition].name.as_ref().map(|name| format!("{name}.frozen").into());
                let node = Node::new(Op::Integer(Opcode::Freeze.into()), Type::BOOLEAN, &[group.condition]);
                function.append(piece, Node { name, ..node })
            };
            // With one `freeze` for all groups on a condition, the threader sees that their branches agree.
            let tested = match group.needs_freeze || frozen.contains_key(&group.condition) {
                true => *frozen.entry(group.condition).or_insert_with(freeze),
                false => group.condition,
            };
            piece = add_triangle(function, piece, tested, group);
        } else if !unfolded.contains(&value) {
            if function[value].is_debug() {
                forget_late_selects(function, value, &unfolded);
            }
            function.insert(piece, function.instructions(piece).len(), &[value]);
        }
    }
}

/// Makes a debug record read poison in place of a select that has moved below it.
fn forget_late_selects(function: &mut Function, record: Value, unfolded: &FxHashSet<Value>) {
    for number in 0..function[record].operands.len() {
        let operand = function[record].operands[number];
        if unfolded.contains(&operand) && !function.has_value(operand) {
            function.node_mut(record).operands[number] = function.constant(function[operand].ty, Constant::Poison);
        }
    }
}

/// Ends `piece` with a branch, and returns the new join block, which takes over the old successors of `piece`.
fn add_triangle(function: &mut Function, piece: Block, tested: Value, group: &Group) -> Block {
    let first = function[group.selects[0].0].clone();
    let [side, join] = ["true", "join"]
        .map(|suffix| function.add_block(first.name.as_ref().map(|name| format!("{name}.{suffix}").into())));
    function.move_outgoing(piece, join);
    let attachments = first.attachments.filtered(|kind| {
        matches!(kind, AttachmentKind::Known(MetadataKind::Debug | MetadataKind::Profile | MetadataKind::Unpredictable))
    });
    function.append(piece, Node { attachments, ..Node::new(Op::Branch, Type::Void, &[tested]) });
    function.append(side, Node::new(Op::Jump, Type::Void, &[]));
    // The edge from `side` is added first, so that the phi inputs are in the same order as the select's arms.
    function.set_targets(side, &[join.into()], Profile::None);
    function.set_targets(piece, &[side.into(), join.into()], Profile::None);
    for (position, &(select, choice)) in group.selects.iter().enumerate() {
        let inputs = [0, 1].map(|number| match choice.arms[number] {
            Arm::Truth(truth) => function.integer(Type::BOOLEAN, truth.into()),
            Arm::Operand(arm) if function.block_of(arm) == Some(join) => function[arm].operands[number],
            Arm::Operand(arm) => arm,
        });
        let node = function.node_mut(select);
        (node.op, node.operands) = (Op::Phi, inputs.into_iter().collect());
        node.attachments = node.attachments.filtered(|kind| kind.is(MetadataKind::Debug));
        function.insert(join, position, &[select]);
    }
    join
}

#[cfg(test)]
mod tests;
