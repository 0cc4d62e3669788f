//! Removes branches that have only one possible target, and duplicate phis.

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use thimble_certificate::{Proof, Reason, Replacement, Rewrite};
use thimble_ir::{Block, Dominators, Function, Op};

use crate::copier::{self, Shortcut};
use crate::replace;
use crate::rounds::{Checked, Rounds};

/// Turns a branch or switch into an unconditional branch if it has only one target or its condition is a constant.
pub(super) fn fold_branches(
    function: &mut Function,
    dominators: &Dominators,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let fold = |&block: &Block| {
        let successors = smallvec![certain_successor(function, block)? as u32];
        Some(Shortcut::everywhere(function, dominators, block, successors, Proof::From(Vec::new())))
    };
    let folds = dominators.reverse_postorder().iter().filter_map(fold).collect();
    Ok(!rounds.apply(function, folds, Vec::new(), copier::apply)?.is_empty())
}

fn certain_successor(function: &Function, block: Block) -> Option<usize> {
    let condition = function.condition(block)?;
    if function.outgoing(block).len() == 1 {
        return Some(0);
    }
    let pattern = function.as_integer(condition)?;
    Some(match function[function.terminator(block)].op {
        Op::Branch => usize::from(pattern == 0),
        _ => function.successors(block).iter().rposition(|successor| successor.case == pattern).unwrap_or(0),
    })
}

/// Replaces each phi by an earlier one of its block that reads the same values.
pub(super) fn share_phis(
    function: &mut Function,
    dominators: &Dominators,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let mut replacements = Vec::new();
    for phis in dominators.reverse_postorder().iter().map(|&block| function.phis(block)).filter(|phis| phis.len() > 1) {
        let mut first_with = FxHashMap::default();
        for &old in phis.iter().filter(|&&phi| function[phi].attachments.fast_math().is_empty()) {
            let new = *first_with.entry(&function[old].operands).or_insert(old);
            replacements.extend((new != old).then_some(Replacement {
                old,
                new,
                only: None,
                reason: Reason::SameInputs,
            }));
        }
    }
    if replacements.is_empty() {
        return Ok(false);
    }
    let apply = |function: &mut Function| {
        replace::apply(function, &replacements);
        Rewrite::Replace(replacements)
    };
    rounds.apply_plainly(function, apply).map(|()| true)
}
