//! Checks if-conversion: a region's blocks move into its head, and selects replace their branches and phis.
//!
//! A region is entered only from its head, and its blocks contain nothing with side effects or undefined behaviour. So
//! the head may execute all of their instructions, and new ones of the same kind. It remains to show that the selects
//! agree with the branches, which is done path by path. On each path through the original region, the new terminator
//! must choose the same exit, and each phi of the region and of that exit must get the same value. Each instruction on
//! the path then has the same operands as before. The results of the other instructions, which may be poison, are never
//! inspected: see [`path`].

mod path;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::{Refutation, Region};
use thimble_ir::{Block, Edge, Function, Op, Value};
use thimble_symbolic::Subject;

use super::kept::Kept;
use super::{Result, require};
use path::Path;

/// How many blocks a region may have besides its head.
const MAX_BLOCKS: usize = 64;
/// How many edges the paths of one region may have together.
const MAX_STEPS: usize = 512;

pub(super) fn check(subject: &Subject<'_>, after: &Function, regions: &[Region]) -> Result {
    let before = subject.function;
    let mut kept = Kept::new(before, after);
    let (mut headed, mut gone) = (FxHashMap::default(), FxHashSet::default());
    for region in regions {
        let is_gone = |&block: &Block| before.has_block(block) && !after.has_block(block) && gone.insert(block);
        let is_sound = subject.dominators.is_reachable(region.head)
            && after.has_block(region.head)
            && headed.insert(region.head, region).is_none()
            && region.blocks.len() <= MAX_BLOCKS
            && region.blocks.iter().all(is_gone)
            && region.phis.iter().all(|&(phi, new)| {
                is_inside(before, region, phi)
                    && before[phi].is_phi()
                    && after.has_value(new)
                    && kept.replacements.insert(phi, new).is_none()
            });
        require(is_sound, Refutation::Malformed("regions overlap, or name what they do not hold"))?;
    }
    for &block in subject.dominators.reverse_postorder().iter().filter(|block| !gone.contains(block)) {
        require(after.has_block(block), Refutation::ChangedBlock(block))?;
        if let Some(region) = headed.get(&block) {
            check_blocks(before, region)?;
            compare_paths(&kept, region, &compare_head(&kept, region)?)?;
        } else {
            kept.compare_code(before.code(block), after.code(block))?;
            kept.compare_labels(block, block)?;
        }
    }
    Ok(())
}

fn is_inside(before: &Function, region: &Region, value: Value) -> bool {
    before.block_of(value).is_some_and(|block| region.blocks.contains(&block))
}

fn is_jump_or_branch(function: &Function, value: Value) -> bool {
    matches!(function[value].op, Op::Jump | Op::Branch)
}

fn check_blocks(before: &Function, region: &Region) -> Result {
    require(is_jump_or_branch(before, before.terminator(region.head)), Refutation::Hazard(region.head))?;
    for (index, &block) in region.blocks.iter().enumerate() {
        // Each is entered only from earlier ones, so none runs twice on a path.
        let is_closed =
            before.predecessors(block).all(|from| from == region.head || region.blocks[..index].contains(&from));
        let can_move =
            |value| before[value].is_phi() || is_jump_or_branch(before, value) || before.can_speculate(value);
        require(is_closed && before.code(block).all(can_move), Refutation::Hazard(block))?;
    }
    Ok(())
}

/// Checks the instructions of the new head, and returns those that the original lacks, but for the terminator.
fn compare_head(kept: &Kept<'_>, region: &Region) -> Result<Vec<Value>> {
    let Kept { before, after, .. } = *kept;
    let (own, terminator) = (before.code(region.head).count() - 1, after.terminator(region.head));
    kept.compare_code(before.code(region.head).take(own), after.code(region.head).take(own))?;
    let is_plain = is_jump_or_branch(after, terminator)
        && after.loop_mark(region.head).is_none_or(|mark| before.loop_mark(region.head) == Some(mark));
    require(is_plain, Refutation::ChangedInstruction(terminator))?;
    let mut added = Vec::new();
    for value in after.code(region.head).skip(own).filter(|&value| value != terminator) {
        require(after.can_speculate(value), Refutation::ChangedInstruction(value))?;
        if before.has_value(value) {
            require(is_inside(before, region, value), Refutation::ChangedInstruction(value))?;
            kept.compare_instruction(value, value)?;
        } else {
            added.push(value);
        }
    }
    Ok(added)
}

fn compare_paths(kept: &Kept<'_>, region: &Region, added: &[Value]) -> Result {
    let before = kept.before;
    let (mut pending, mut steps) = (vec![(Path::new(kept), region.head)], 0);
    while let Some((path, block)) = pending.pop() {
        for &edge in before.outgoing(block) {
            steps += 1;
            require(steps <= MAX_STEPS, Refutation::Malformed("a region has too many paths"))?;
            let Some(mut path) = path.taking(edge) else { continue };
            if region.blocks.contains(&before.target(edge)) {
                path.enter(edge);
                pending.push((path, before.target(edge)));
            } else {
                path.run(added);
                compare_outcome(kept, region, &path, edge)?;
            }
        }
    }
    Ok(())
}

fn compare_outcome(kept: &Kept<'_>, region: &Region, path: &Path<'_>, exit: Edge) -> Result {
    let Kept { before, after, .. } = *kept;
    let successor = match after.condition(region.head) {
        Some(condition) => {
            let truth = path.truth(condition).ok_or(Refutation::UndefinedBranch(after.terminator(region.head)))?;
            usize::from(!truth)
        }
        None => 0,
    };
    let edge = after.successors(region.head)[successor].edge;
    require(after.target(edge) == before.target(exit), Refutation::ChangedBlock(region.head))?;
    let inputs = kept.phis(before.target(exit))?.iter();
    let inputs = inputs.map(|&phi| (phi, before.phi_input(phi, exit), after.phi_input(phi, edge)));
    let passed = region.phis.iter().filter(|&&(phi, _)| path.has_set(phi)).map(|&(phi, new)| (phi, phi, new));
    for (user, original, operand) in inputs.chain(passed) {
        require(path.refines(original, operand), Refutation::WrongOperand { user, operand })?;
    }
    Ok(())
}
