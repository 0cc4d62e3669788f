//! What a path may assume where it starts: the cut point's invariant, and the tests on every path to the original's place.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{Path, Place, Side, Statement};
use thimble_ir::{Op, Value};
use thimble_word::mask;

use crate::sampling::Bound;
use crate::values::Start;
use crate::{Context, SymbolicPath};

/// How many dominators of a cut point are searched for tests.
const MAX_DOMINATORS: usize = 96;

/// `None` if the place or a statement is malformed.
pub(super) fn start<'a>(context: &Rc<Context<'a>>, place: Place, invariant: &[Statement]) -> Option<SymbolicPath<'a>> {
    (0..2).try_for_each(|side| context.tracks[side].after(place[side]).map(drop))?;
    invariant.iter().all(|statement| is_well_formed(context, statement, place)).then_some(())?;
    let [before, after] = context.pair.functions().map(|function| function.parameters().iter().copied());
    let mut aliases: FxHashMap<_, _> = after.map(|new| (Side::After, new)).zip(before).collect();
    for statement in invariant {
        match *statement {
            Statement::Stands(new, old) => _ = aliases.insert((Side::After, new), old),
            Statement::Same(value, other) => _ = aliases.insert((Side::Before, value), other),
            Statement::Refines(..) | Statement::Within(..) => {}
        }
    }
    let mut path = SymbolicPath::new(Start::new(context.clone(), place, aliases), place);
    assume_tests(&mut path, context, place[0]);
    for statement in invariant {
        let old = |value: Value| path.symbol(Side::Before, value);
        match *statement {
            Statement::Refines(better, worse) => {
                let (better, worse) = (old(better), old(worse));
                path.knowledge.assume_refinement(better, worse);
            }
            Statement::Within(value, ref intervals) => {
                let bound = Bound { symbol: old(value), intervals: intervals[..].into(), allows_poison: true };
                path.knowledge.assume(bound);
            }
            Statement::Stands(..) | Statement::Same(..) => {}
        }
    }
    Some(path)
}

/// Whether the values of a statement exist at a place, and have the types for it.
pub(super) fn is_well_formed(context: &Context<'_>, statement: &Statement, place: Place) -> bool {
    let [before, after] = &context.tracks;
    let exists = |value: Value| before.has_before(value, place[0]);
    let ty = |value: Value| before.function[value].ty;
    match *statement {
        Statement::Stands(new, old) => {
            (exists(old) && after.has_before(new, place[1]) && after.function.block_of(new).is_some())
                && context.pair.are_same_type([ty(old), after.function[new].ty])
        }
        Statement::Same(value, other) => {
            exists(value)
                && exists(other)
                && ty(value) == ty(other)
                && !matches!(before.function[value].op, Op::Constant(_))
        }
        Statement::Refines(better, worse) => exists(better) && exists(worse) && ty(better) == ty(worse),
        Statement::Within(value, ref intervals) => {
            let fits = |width| intervals.iter().all(|&(low, high)| low <= high && high <= mask(width));
            exists(value) && ty(value).width().is_some_and(fits)
        }
    }
}

/// Assumes the edges that every path to an instruction has taken, and the assumptions that it has run.
fn assume_tests(path: &mut SymbolicPath<'_>, context: &Context<'_>, instruction: Value) {
    let track = &context.tracks[0];
    let (function, dominators) = (track.function, &track.subject.dominators);
    let above = std::iter::successors(Some(track.block_of(instruction)), |&block| dominators.parent(block));
    for block in above.take(MAX_DOMINATORS).collect::<Vec<_>>().into_iter().rev() {
        if let Some(edge) = dominators.sole_entry(function, block) {
            path.assume_taken(Side::Before, edge);
        }
        let assumptions = track.assumptions(block).iter().take(MAX_DOMINATORS);
        assumptions.filter(|&&it| track.has_before(it, instruction)).for_each(|&it| path.assume_defined(it));
    }
}
