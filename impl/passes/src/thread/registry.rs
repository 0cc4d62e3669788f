//! Chooses among the plans greedily, by branch executions saved per copied instruction, until the growth budget is
//! spent.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Block, Edge, Function};

use super::cost::{Costs, size_of_block};
use super::policy::Refusal;
use super::search::Plan;
use crate::cfg::{Forecast, may_speculate};
use crate::frequency::Frequencies;

/// A function may grow by this fraction of its size, plus a fixed number of instructions.
const GROWTH_SHARE: f64 = 0.25;
const GROWTH_ALLOWANCE: f64 = 16.0;
/// What a copied block costs beyond its instructions. Without this, empty blocks could be copied without end.
const BLOCK_COST: f64 = 0.25;
/// A plan that copies no more than this is always worth it: the branch that it saves costs about as much.
const FREE_INSTRUCTIONS: f64 = 2.0;
/// A larger plan must save this many branch executions per call of the function, times the square of its excess size.
const MIN_GAIN: f64 = 1.0 / 1024.0;

/// How much a function may still grow.
pub(super) struct Budget(f64);

impl Budget {
    pub fn new(function: &Function) -> Self {
        let size: f64 = function.blocks().iter().map(|&block| f64::from(size_of_block(function, block))).sum();
        Self(GROWTH_ALLOWANCE + GROWTH_SHARE * size)
    }

    /// Whether a short path would still fit.
    pub fn has_room(&self) -> bool {
        self.0 > GROWTH_ALLOWANCE / 2.0
    }

    /// Whether so little is left that another round is not worth its time.
    pub fn is_spent(&self) -> bool {
        self.0 < 1.0
    }
}

/// Identifies the copy of a block by the block, the rest of its path and the final successor. Plans with the same tail
/// share the copy.
type Tail<'a> = (Block, &'a [Edge], u32);

/// Removes the plans that copy code for a branch which speculation would remove anyway.
pub(super) fn leave_to_speculation(
    function: &Function,
    plans: &mut Vec<Plan>,
    costs: &Costs<'_>,
    forecast: impl FnOnce(&[Block]) -> Forecast,
    refusals: &mut Vec<(Block, Refusal)>,
) {
    let is_at_stake = |plan: &Plan| may_speculate(function, plan.block) && copies_code(function, costs, plan);
    let branches: Vec<Block> = plans.iter().filter(|plan| is_at_stake(plan)).map(|plan| plan.block).collect();
    if branches.is_empty() {
        return;
    }
    let forecast = forecast(&branches);
    let is_speculated = |plan: &mut Plan| forecast.would_speculate(plan.block) && is_at_stake(plan);
    refusals.extend(plans.extract_if(.., is_speculated).map(|plan| (plan.block, Refusal::Speculated)));
}

/// Whether a plan copies more than jumps and the phis that its branch tests. Any other phi counts, because its copies
/// must be merged by a new phi.
fn copies_code(function: &Function, costs: &Costs<'_>, plan: &Plan) -> bool {
    let Some((_, before_last)) = plan.path.split_last() else { return false };
    let tested = thimble_ranger::exports(function, plan.block);
    costs.of_decided_copy(plan.block) > 0
        || function.phis(plan.block).iter().any(|phi| !tested.contains(phi))
        || before_last.iter().any(|&edge| costs.of_copy(function.target(edge)) > 0)
}

pub(super) fn choose(
    function: &Function,
    plans: Vec<Plan>,
    frequencies: &Frequencies,
    costs: &Costs<'_>,
    budget: &mut Budget,
    refusals: &mut Vec<(Block, Refusal)>,
) -> Vec<Plan> {
    let mut registry = Registry { function, costs, paid: FxHashSet::default(), taken_entries: FxHashMap::default() };
    let gains: Vec<f64> = plans.iter().map(|plan| plan.frequency(function, frequencies)).collect();
    let scores: Vec<f64> = plans.iter().zip(&gains).map(|(plan, gain)| gain / (1.0 + registry.price(plan).0)).collect();
    let mut order: Vec<usize> = (0..plans.len()).collect();
    order.sort_by(|&first, &second| scores[second].total_cmp(&scores[first]));
    let mut is_chosen = vec![false; plans.len()];
    for number in order {
        let plan = &plans[number];
        let (instructions, blocks) = registry.price(plan);
        let price = instructions + BLOCK_COST * blocks;
        if gains[number] < MIN_GAIN * (instructions - FREE_INSTRUCTIONS).max(0.0).powi(2) {
            refusals.push((plan.block, Refusal::TooCold));
        } else if price > budget.0 {
            refusals.push((plan.block, Refusal::OverBudget));
        } else {
            budget.0 += registry.admit(plan) - price;
            is_chosen[number] = true;
        }
    }
    plans.into_iter().zip(is_chosen).filter_map(|(plan, is_chosen)| is_chosen.then_some(plan)).collect()
}

struct Registry<'a> {
    function: &'a Function,
    costs: &'a Costs<'a>,
    paid: FxHashSet<Tail<'a>>,
    /// For each block, the incoming edges that now lead to a copy.
    taken_entries: FxHashMap<Block, FxHashSet<Edge>>,
}

impl<'a> Registry<'a> {
    fn tails(&self, plan: &'a Plan) -> impl Iterator<Item = Tail<'a>> + use<'a> {
        let function = self.function;
        (0..plan.path.len())
            .map(move |step| (function.target(plan.path[step]), &plan.path[step + 1..], plan.successors[0]))
    }

    /// The instructions and blocks that a plan adds to those of the plans already accepted.
    fn price(&self, plan: &'a Plan) -> (f64, f64) {
        self.tails(plan).filter(|tail| !self.paid.contains(tail)).fold(
            (0.0, 0.0),
            |(instructions, blocks), (block, rest, _)| {
                let cost = if rest.is_empty() { self.costs.of_decided_copy(block) } else { self.costs.of_copy(block) };
                (instructions + f64::from(cost), blocks + 1.0)
            },
        )
    }

    /// Accepts a plan. Returns the size of its first block if the original of that block becomes unreachable, and
    /// otherwise 0.
    fn admit(&mut self, plan: &'a Plan) -> f64 {
        self.paid.extend(self.tails(plan));
        let Some(&entry) = plan.path.first() else { return 0.0 };
        let block = self.function.target(entry);
        let taken = self.taken_entries.entry(block).or_default();
        let is_last = taken.insert(entry) && taken.len() == self.function.incoming(block).len();
        if is_last { f64::from(self.costs.of_copy(block)) } else { 0.0 }
    }
}
