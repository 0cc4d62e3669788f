//! The threader's search without its cost limits, to hold against other threaders.

use thimble_ir::{Block, Dominators, Edge, Function, LoopNest};
use thimble_ranger::Ranger;

use super::cost::Costs;
use super::policy::Policy;
use super::search::Search;
use crate::Loops;

/// Each branch that the search decides, with a shortest path of at most `max_length` edges on which it does.
///
/// Paths that the ranger shows no run takes are left out, and so are those that must not be copied.
pub fn decided_paths(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    max_length: usize,
) -> Vec<(Block, Vec<Edge>)> {
    let (loops, costs) = (LoopNest::new(function, dominators), Costs::new(function));
    let policy = Policy::new(function, dominators, &loops, Loops::Free);
    let search = Search::new(function, dominators, ranger, &costs, &policy).exhaustive(max_length);
    search.run(&vec![true; function.block_bound()]).plans.into_iter().map(|plan| (plan.block, plan.path)).collect()
}
