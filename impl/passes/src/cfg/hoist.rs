//! Hoists the instructions with which both successors of a branch begin.
//!
//! Every path executes the same instructions as before and the code gets smaller, so this always pays. The code that
//! remains is also cheaper to speculate.

use rustc_hash::FxHashSet;
use thimble_certificate::Rewrite;
use thimble_ir::{AttachmentKind, Attachments, Block, Dominators, Function, MetadataKind, Op, Value};

use crate::replace::Substitution;
use crate::rounds::{Checked, Rounds};

/// A branch, its two successors, and the pairs of identical instructions with which they begin.
struct Row {
    head: Block,
    sides: [Block; 2],
    pairs: Vec<(Value, Value)>,
}

pub(super) fn run(function: &mut Function, dominators: &Dominators, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let (mut substitution, mut pinned, mut rows) = (Substitution::new(function), None, Vec::new());
    for &head in dominators.reverse_postorder() {
        let Some(sides) = sides(function, head) else { continue };
        let is_common = |&(first, twin): &(Value, Value)| {
            let is_common = are_alike(function, first, twin, &mut substitution)
                && !pinned.get_or_insert_with(|| pinned_values(function)).contains(&twin);
            substitution.set(twin, if is_common { first } else { twin });
            is_common
        };
        let pairs: Vec<_> = function.code(sides[0]).zip(function.code(sides[1])).take_while(is_common).collect();
        rows.extend((!pairs.is_empty()).then_some(Row { head, sides, pairs }));
    }
    if rows.is_empty() {
        return Ok(false);
    }
    let apply = |function: &mut Function| {
        rows.iter().for_each(|row| lift(function, row));
        function.map_operands(|operand| substitution.resolve(operand));
        Rewrite::Hoist(rows.into_iter().flat_map(|row| row.pairs).collect())
    };
    rounds.apply_plainly(function, apply).map(|()| true)
}

/// The targets of a branch, if nothing else leads to them.
fn sides(function: &Function, head: Block) -> Option<[Block; 2]> {
    let is_branch = function[function.terminator(head)].op == Op::Branch && function.outgoing(head).len() == 2;
    let sides =
        is_branch.then(|| [0, 1].map(|successor| function.target(function.successors(head)[successor].edge)))?;
    sides.iter().all(|&side| function.incoming(side).len() == 1).then_some(sides)
}

fn are_alike(function: &Function, first: Value, twin: Value, substitution: &mut Substitution) -> bool {
    let (one, other) = (&function[first], &function[twin]);
    let binding = |attachments: &Attachments| {
        attachments.filtered(|kind| {
            !matches!(kind, AttachmentKind::Known(MetadataKind::Debug | MetadataKind::AssignId | MetadataKind::Tbaa))
        })
    };
    (&one.op, one.ty, one.operands.len()) == (&other.op, other.ty, other.operands.len())
        && one.operands.iter().zip(&other.operands).all(|(&a, &b)| substitution.resolve(a) == substitution.resolve(b))
        && binding(&one.attachments) == binding(&other.attachments)
        && function.can_hoist(first)
        && function.can_hoist(twin)
}

/// The values that have a use which cannot be replaced.
fn pinned_values(function: &Function) -> FxHashSet<Value> {
    let uses = function.all_instructions().flat_map(|user| function[user].operands.iter().map(move |&it| (user, it)));
    uses.filter(|&(user, operand)| !function.can_replace_operand(user, operand)).map(|(_, operand)| operand).collect()
}

fn lift(function: &mut Function, row: &Row) {
    let moved: FxHashSet<Value> = row.pairs.iter().flat_map(|&(first, twin)| [first, twin]).collect();
    row.sides.iter().for_each(|&side| function.retain_instructions(side, |value| !moved.contains(&value)));
    for &(first, twin) in &row.pairs {
        let (own, other) = (&function[first].attachments, &function[twin].attachments);
        function.node_mut(first).attachments = own.iter().filter(|&it| other.has(it)).cloned().collect();
        function.insert(row.head, function.instructions(row.head).len() - 1, &[first]);
    }
}
