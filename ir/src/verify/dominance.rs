//! Checks that each definition dominates its uses. A phi uses its operand at the end of the edge that it arrives on.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Result, VerifyError, require};
use crate::{Block, Dominators, Edge, Function};

/// Checks a function whose structure is valid.
pub(super) fn check(function: &Function, dominators: &Dominators) -> Result {
    let mut checker = Checker { function, dominators, ways_in: SecondaryMap::new() };
    let mut passed = vec![false; function.value_bound()];
    for &block in function.blocks().iter().filter(|&&block| dominators.is_reachable(block)) {
        for &instruction in function.instructions(block).iter().filter(|&&value| !function[value].is_debug()) {
            let node = &function[instruction];
            for (operand, &value) in node.operands.iter().enumerate() {
                let Some(home) = function.block_of(value) else { continue };
                if home == block && passed[value.index()] && !node.is_phi() {
                    continue;
                }
                let edge = node.is_phi().then(|| function.incoming(block)[operand]);
                let place = edge.map_or(block, |edge| function.source(edge));
                if !dominators.is_reachable(place) {
                    continue;
                }
                let dominates = match home == place {
                    true => edge.is_some(),
                    false => dominators.is_reachable(home) && dominators.dominates(home, place),
                };
                require(dominates, VerifyError::NotDominated { instruction, operand })?;
                let exists = !function.is_invoke(value) || checker.is_after_normal_edge(home, place, edge);
                require(exists, VerifyError::OffNormalEdge { instruction, operand })?;
            }
            passed[instruction.index()] = true;
        }
    }
    Ok(())
}

struct Checker<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    /// For some blocks, how many edges lead to them from reachable blocks that they do not dominate.
    ways_in: SecondaryMap<Block, Option<usize>>,
}

impl Checker<'_> {
    /// Whether every path to `place`, continued along `edge` if there is one, takes the normal edge of the invoke in
    /// `home`.
    fn is_after_normal_edge(&mut self, home: Block, place: Block, edge: Option<Edge>) -> bool {
        let (function, dominators) = (self.function, self.dominators);
        let normal = function.successors(home)[0].edge;
        let target = function.target(normal);
        let is_outside = |&block: &Block| dominators.is_reachable(block) && !dominators.dominates(target, block);
        let ways_in =
            *self.ways_in[target].get_or_insert_with(|| function.predecessors(target).filter(is_outside).count());
        edge == Some(normal) || (ways_in == 1 && is_outside(&home) && dominators.dominates(target, place))
    }
}
