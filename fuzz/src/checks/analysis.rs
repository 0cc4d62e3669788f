//! Checks the ranger against the dense analysis. On a function without loops the ranger must be at least as tight,
//! unless it coarsened a range or ran out of budget.

use std::collections::BTreeSet;

use thimble_ir::{Dominators, Function, Point, Printer};
use thimble_range::Range;
use thimble_ranger::{Ranger, Settings};
use thimble_reference::analysis::analyze;

use super::claims::values_at_end;
use super::lattice::plain;
use super::{Compared, require};

pub(super) fn check(function: &Function) -> Compared {
    let dominators = Dominators::new(function);
    let mut edges = dominators.reverse_postorder().iter().flat_map(|&block| function.outgoing(block));
    if edges.any(|&edge| dominators.is_retreating(function, edge)) {
        return Ok(0);
    }
    let (dense, ranger) = (analyze(function), Ranger::new(function, &dominators, Settings::default()));
    if dense.values().flat_map(|known| known.sets()).any(|(_, set)| set.intervals().len() > Range::MAX_INTERVALS) {
        return Ok(0);
    }
    let (mut compared, mut ragged) = (0, BTreeSet::new());
    for &block in dominators.reverse_postorder().iter().filter(|&&block| !ranger.is_unreachable(block)) {
        for value in values_at_end(function, &dominators, block).into_iter().rev() {
            let (fast, slow) = (ranger.range_at(value, Point::end(block)).range, dense[&block].set_of(value));
            ragged.extend(fast.runs().nth(Range::MAX_INTERVALS - 1).map(|_| value));
            let is_tight = plain(&fast).is_subset_of(&slow);
            // A range that is at the limit on intervals may have been coarsened. A range whose known bits encode
            // further holes is also coarsened when an operation or a join loses those bits.
            let may_be_coarse = || function[value].operands.iter().chain([&value]).any(|read| ragged.contains(read));
            if !is_tight && (ranger.was_cut_short() || may_be_coarse()) {
                return Ok(compared);
            }
            compared += require(is_tight, "the dense analysis is tighter than the ranger", || {
                let (printer, name) = (Printer::new(function), &function.signature().name);
                let (value, block) = (printer.value(value), printer.block(block));
                format!("in @{name}, at the end of {block}, {value} is {fast} for the ranger, but {slow}")
            })?;
        }
    }
    Ok(compared)
}
