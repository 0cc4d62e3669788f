//! Checks a round that hoists the common leading instructions (a *row*) of a branch's two successors above the branch.
//!
//! Neither successor has another predecessor, so every execution of the branch is followed by one of the two equal
//! rows. A branch computes nothing and has no effect, so it may just as well come after the row. If the branch has
//! undefined behaviour, the original has it too.

use rustc_hash::FxHashMap;
use thimble_certificate::Refutation;
use thimble_ir::{Block, Function, Op, Value};
use thimble_symbolic::Subject;

use super::kept::Kept;
use super::{Result, require};

pub(super) fn check(subject: &Subject<'_>, after: &Function, pairs: &[(Value, Value)]) -> Result {
    let before = subject.function;
    let mut kept = Kept::new(before, after);
    kept.replacements.extend(pairs.iter().map(|&(hoisted, twin)| (twin, hoisted)));
    let (mut rows, mut lost) = (FxHashMap::default(), FxHashMap::default());
    for row in pairs.chunk_by(|first, second| after.block_of(first.0) == after.block_of(second.0)) {
        let head = after.block_of(row[0].0).filter(|&head| before.has_block(head));
        let head = head.filter(|&head| rows.insert(head, row).is_none());
        let head = head.ok_or(Refutation::Malformed("a row is in no block, or in pieces"))?;
        lost.extend(compare_row(&kept, head, row)?.map(|side| (side, row.len())));
    }
    for &block in subject.dominators.reverse_postorder() {
        require(after.has_block(block), Refutation::ChangedBlock(block))?;
        let terminator = before.terminator(block);
        let staying = before.code(block).skip(lost.get(&block).copied().unwrap_or(0)).filter(|&it| it != terminator);
        let gained = rows.get(&block).copied().unwrap_or_default().iter().map(|&(hoisted, _)| hoisted);
        kept.compare_code(staying.chain(gained).chain([terminator]), after.code(block))?;
        kept.compare_labels(block, block)?;
    }
    Ok(())
}

/// Checks that both sides of a branch begin with a row, and returns them.
fn compare_row(kept: &Kept<'_>, head: Block, row: &[(Value, Value)]) -> Result<[Block; 2]> {
    let before = kept.before;
    let is_branch = before[before.terminator(head)].op == Op::Branch && before.outgoing(head).len() == 2;
    require(is_branch, Refutation::ChangedBlock(head))?;
    let sides = [0, 1].map(|successor| before.target(before.successors(head)[successor].edge));
    require(sides.iter().all(|&side| before.incoming(side).len() == 1), Refutation::ChangedBlock(head))?;
    let mut leading = before.code(sides[0]).zip(before.code(sides[1]));
    for &(hoisted, twin) in row {
        require(leading.next() == Some((hoisted, twin)), Refutation::ChangedInstruction(hoisted))?;
        require(before.can_hoist(hoisted) && before.can_hoist(twin), Refutation::Hazard(sides[0]))?;
        kept.compare_instruction(twin, hoisted)?;
    }
    Ok(sides)
}
