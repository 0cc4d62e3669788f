//! Exposes the threader's search and cost model on their own, for comparison with other threaders.

use smallvec::SmallVec;
use thimble_ir::{Block, Dominators, Edge, Function, LoopNest};
use thimble_ranger::{Argument, Ranger, Settings, Why};

use super::cost::{self, Costs};
use super::policy::Policy;
use super::registry::{self, Budget};
use super::search::{MAX_LENGTH, Plan, Search, branches};
use crate::Loops;
use crate::frequency::Frequencies;

/// The threader's first round on a function, without applying it. A *thread* is a path and the edge taken at its end.
pub struct Survey<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    nest: &'a LoopNest,
    loops: Loops,
    costs: Costs<'a>,
    policy: Policy<'a>,
}

impl<'a> Survey<'a> {
    /// Prepares the cost model and the loop policy.
    pub fn new(function: &'a Function, dominators: &'a Dominators, nest: &'a LoopNest, loops: Loops) -> Self {
        let (costs, policy) = (Costs::new(function), Policy::new(function, dominators, nest, loops));
        Self { function, dominators, nest, loops, costs, policy }
    }

    /// The threads that the search finds. A branch that is decided everywhere has an empty path.
    pub fn threads(&self) -> Vec<(Vec<Edge>, Edge)> {
        let ranger = self.ranger();
        let search = Search::new(self.function, self.dominators, &ranger, &self.costs, &self.policy);
        let plans = search.run(&branches(self.function, self.dominators, |_| true)).plans.into_iter();
        plans.map(|plan| (plan.path, self.function.successors(plan.block)[plan.successors[0] as usize].edge)).collect()
    }

    /// A ranger like the one that the search asks.
    pub fn ranger(&self) -> Ranger<'a> {
        Ranger::new(self.function, self.dominators, super::ranger_settings(Settings::default(), self.loops))
    }

    /// Whether a path is short and cheap enough, and breaks no rule.
    pub fn allows(&self, path: &[Edge]) -> bool {
        let Some((&last, earlier)) = path.split_last() else { return true };
        let (branch, copied) = (self.function.target(last), || earlier.iter().map(|&edge| self.function.target(edge)));
        path.len() <= MAX_LENGTH
            && self.costs.fits(copied(), branch, cost::limit(self.function, branch))
            && path.iter().all(|&edge| self.function.can_redirect(edge))
            && copied().chain([branch]).all(|block| self.policy.objection(block, branch).is_none())
    }

    /// How many of these threads the registry would take. Those with an empty path do not count.
    pub fn count_chosen(&self, threads: &[(Vec<Edge>, Edge)]) -> usize {
        let plan = |(path, taken): &(Vec<Edge>, Edge)| Plan {
            path: path.clone(),
            block: self.function.source(*taken),
            successors: SmallVec::from_slice(self.function.successor_numbers(*taken)),
            argument: Argument::From(Why::NOTHING),
        };
        let plans = threads.iter().filter(|(path, _)| !path.is_empty()).map(plan).collect();
        let (frequencies, mut budget) =
            (Frequencies::new(self.function, self.dominators, self.nest), Budget::new(self.function));
        registry::choose(self.function, plans, &frequencies, &self.costs, &mut budget, &mut Vec::new()).len()
    }
}

/// Each branch that the search decides, with a shortest path of at most `max_length` edges on which it does.
///
/// Paths that the ranger shows to be infeasible are left out, and so are those that must not be copied.
pub fn decided_paths(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    max_length: usize,
) -> Vec<(Block, Vec<Edge>)> {
    let (loops, costs) = (LoopNest::new(function, dominators), Costs::new(function));
    let policy = Policy::new(function, dominators, &loops, Loops::Free);
    let search = Search::new(function, dominators, ranger, &costs, &policy).exhaustive(max_length);
    search
        .run(&branches(function, dominators, |_| true))
        .plans
        .into_iter()
        .map(|plan| (plan.block, plan.path))
        .collect()
}
