//! Jump threading: a path on which a branch is decided is copied, and the copy goes straight to the branch's target.
//!
//! ```text
//!   a   b            a   b        `join` tests what `a` has settled
//!    \ /             |   |
//!    join     =>  join'  join
//!    / \             |  / \
//!   x   y             x    y
//! ```
//!
//! [`search`] finds the paths, [`registry`] chooses among them, and [`crate::copier`] applies them. Each round may
//! uncover more, so rounds repeat while there is gain and the growth budget lasts. Before the first, [`selects`] turns
//! some selects into paths.

mod changes;
mod cost;
mod latches;
mod policy;
mod registry;
mod remarks;
mod search;
mod selects;
pub(crate) mod survey;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use thimble_certificate::{Fact, Proof};
use thimble_ir::{Block, Dominators, Function, LoopNest, Value};
use thimble_ranger::{Ranger, Settings};

use crate::cfg::Forecast;
use crate::copier::{self, Shortcut};
use crate::frequency::Frequencies;
use crate::rounds::{Checked, Rounds};
use crate::{Loops, marks, tidy, unfold};
use cost::Costs;
use policy::{Policy, Refusal};
use registry::Budget;
use search::{Failures, Findings, Plan, Search};

/// The maximum number of rounds. Each round finds less than the last, and without a limit a loop could be peeled
/// forever.
const MAX_ROUNDS: usize = 6;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    if function.blocks().len() == 1 {
        return Ok(());
    }
    let (mut budget, mut failures, mut refused) = (Budget::new(function), Failures::default(), FxHashSet::default());
    let selects = selects::deciding(function, &branches_to_search(function, None), rounds.options.loops);
    unfold::apply(function, rounds, &selects)?;
    let mut searched_version = None;
    for round in 1..=MAX_ROUNDS {
        let branches = branches_to_search(function, searched_version.replace(function.cfg_version()));
        if branches.is_empty() {
            break;
        }
        let Round { shortcuts, facts, mut selects, mut refusals, copies_a_latch } =
            find(function, &branches, rounds, &mut budget, &mut failures);
        if rounds.options.remarks {
            refusals.retain(|&refusal| refused.insert(refusal));
            remarks::on_refusals(function, &refusals, rounds);
        }
        let first_copy = function.block_bound();
        let is_threaded = apply(function, shortcuts, facts, rounds)?;
        if copies_a_latch && rounds.options.loops == Loops::Keep {
            latches::unify(function, first_copy, rounds)?;
        }
        // A select is only unfolded for the sake of the next round.
        selects.retain(|&select| round < MAX_ROUNDS && budget.has_room() && function.block_of(select).is_some());
        unfold::apply(function, rounds, &selects)?;
        if is_threaded {
            tidy::run(function, rounds)?;
        }
        if budget.is_spent() || (!is_threaded && selects.is_empty()) {
            break;
        }
    }
    Ok(())
}

/// All branches, or those near a change since the last search.
fn branches_to_search(function: &Function, searched_version: Option<u32>) -> Vec<Block> {
    let is_near = searched_version.map(|version| changes::near_changes(function, version));
    search::branches(function, &function.dominators(), |block| is_near.as_ref().is_none_or(|it| it[block.index()]))
}

/// The rewrites that one round will make, and the paths that it refused.
#[derive(Default)]
struct Round {
    shortcuts: Vec<Shortcut>,
    facts: Vec<Fact>,
    selects: Vec<Value>,
    refusals: Vec<(Block, Refusal)>,
    copies_a_latch: bool,
}

fn find(
    function: &Function,
    branches: &[Block],
    rounds: &mut Rounds<'_, '_>,
    budget: &mut Budget,
    failures: &mut Failures,
) -> Round {
    let (dominators, mode) = (function.dominators(), rounds.options.loops);
    let loops = LoopNest::new(function, &dominators);
    let ranger = Ranger::for_blocks(function, &dominators, ranger_settings(rounds.ranger_settings(), mode), branches);
    let (costs, policy) = (Costs::new(function), Policy::new(function, &dominators, &loops, mode));
    let Findings { mut plans, selects, refusals, failures: all_failures } =
        Search::new(function, &dominators, &ranger, &costs, &policy).after(std::mem::take(failures)).run(branches);
    *failures = all_failures;
    let mut round = Round { selects, refusals, ..Round::default() };
    if !plans.is_empty() {
        let frequencies = Frequencies::new(function, &dominators, &loops);
        let forecast = |branches: &[Block]| {
            Forecast::new(function, &dominators, &loops, &frequencies, &costs.uses, mode, branches)
        };
        registry::leave_to_speculation(function, &mut plans, &costs, forecast, &mut round.refusals);
        let plans = registry::choose(function, plans, &frequencies, &costs, budget, &mut round.refusals);
        let (proofs, facts) = rounds.certify(&ranger, plans.iter().map(|plan| &plan.argument));
        round.facts = facts;
        round.take_on(function, &dominators, &frequencies, plans, proofs);
    }
    rounds.note_budget(&ranger);
    round
}

impl Round {
    /// Turns the chosen plans into shortcuts.
    fn take_on(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        frequencies: &Frequencies,
        plans: Vec<Plan>,
        proofs: Vec<Proof>,
    ) {
        let copied: FxHashSet<Block> =
            plans.iter().flat_map(|plan| &plan.path).map(|&edge| function.target(edge)).collect();
        let spares_marks = !marks::can_stray(function, dominators, copied.iter().copied());
        self.copies_a_latch = copied
            .iter()
            .flat_map(|&block| function.outgoing(block))
            .any(|&edge| dominators.is_retreating(function, edge));
        let shortcut = |(plan, proof): (Plan, _)| {
            let share = plan.frequency(function, frequencies) / frequencies.of_block(plan.block).max(f64::MIN_POSITIVE);
            let everywhere = Shortcut::everywhere(function, dominators, plan.block, plan.successors, proof);
            Shortcut { share: share.min(1.0), path: plan.path, spares_marks, ..everywhere }
        };
        self.shortcuts = plans.into_iter().zip(proofs).map(shortcut).collect();
    }
}

/// Solving loop phis doubles the time, and pays only if paths may cross back edges.
fn ranger_settings(settings: Settings, loops: Loops) -> Settings {
    settings.quickly().ignoring_loops(loops == Loops::Keep)
}

/// Applies the shortcuts, and returns whether any took effect.
fn apply(
    function: &mut Function,
    shortcuts: Vec<Shortcut>,
    facts: Vec<Fact>,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let described: Option<Function> = (rounds.options.remarks && !shortcuts.is_empty()).then(|| function.clone());
    let applied = rounds.apply(function, shortcuts, facts, copier::apply)?;
    rounds.report.threads += applied.iter().filter(|shortcut| !shortcut.path.is_empty()).count();
    if let Some(before) = described {
        remarks::on_shortcuts(&before, &applied, rounds);
    }
    Ok(!applied.is_empty())
}
