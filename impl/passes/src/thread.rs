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
//! uncover more, so rounds repeat while there is gain and the growth budget lasts.

mod changes;
mod cost;
mod latches;
mod policy;
mod registry;
mod search;

use thimble_ir::certificate::Fact;
use thimble_ir::{Dominators, Function, LoopNest, Value};
use thimble_ranger::Ranger;

use crate::copier::{self, Shortcut};
use crate::frequency::Frequencies;
use crate::remark::{label, location_of};
use crate::rounds::{Checked, Rounds};
use crate::{Loops, RemarkKind, tidy, unfold};
use cost::Costs;
use registry::Budget;
use search::{Findings, Plan, Search};

/// Later rounds find ever less, and a loop could be peeled for ever.
const MAX_ROUNDS: usize = 6;

pub(crate) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<()> {
    let (mut budget, mut changes) = (Budget::new(function), changes::Changes::default());
    let has_branch = function.blocks().len() > 1;
    for round in (1..=MAX_ROUNDS).filter(|_| has_branch) {
        let Round { shortcuts, facts, mut selects } =
            find(function, &changes.near_changes(function), rounds, &mut budget);
        let is_threaded = apply(function, shortcuts, facts, rounds)?;
        // A select is only unfolded for the sake of the next round.
        selects.retain(|&select| round < MAX_ROUNDS && budget.has_room() && function.block_of(select).is_some());
        unfold::apply(function, rounds, &selects)?;
        if is_threaded {
            tidy::run(function, rounds)?;
        } else if selects.is_empty() {
            break;
        }
    }
    Ok(())
}

/// What one round is to do.
#[derive(Default)]
struct Round {
    shortcuts: Vec<Shortcut>,
    facts: Vec<Fact>,
    selects: Vec<Value>,
}

fn find(function: &Function, is_searched: &[bool], rounds: &mut Rounds<'_, '_>, budget: &mut Budget) -> Round {
    let dominators = Dominators::new(function);
    let loops = LoopNest::new(function, &dominators);
    let ranger = Ranger::new(function, &dominators, rounds.ranger_settings().quickly());
    let costs = Costs::new(function);
    let policy = policy::Policy::new(function, &dominators, &loops, rounds.options.loops);
    let Findings { plans, selects, mut refusals } =
        Search::new(function, &dominators, &ranger, &costs, &policy).run(is_searched);
    let mut round = Round { selects, ..Round::default() };
    if !plans.is_empty() {
        let frequencies = Frequencies::new(function, &dominators, &loops);
        let plans = registry::choose(function, plans, &frequencies, &costs, budget, &mut refusals);
        let (proofs, facts) = rounds.certify(&ranger, plans.iter().map(|plan| &plan.argument));
        let shortcut = |(plan, proof): (Plan, _)| {
            let share =
                plan.frequency(function, &frequencies) / frequencies.of_block(plan.block).max(f64::MIN_POSITIVE);
            let everywhere = Shortcut::everywhere(function, &dominators, plan.block, plan.slots, proof);
            Shortcut { share: share.min(1.0), path: plan.path, ..everywhere }
        };
        (round.shortcuts, round.facts) = (plans.into_iter().zip(proofs).map(shortcut).collect(), facts);
    }
    for (block, refusal) in refusals {
        let details = || vec![("Branch", label(function, block)), ("Reason", refusal.to_string())];
        rounds.remark(RemarkKind::Missed, refusal.name(), || (location_of(function, block), details()));
    }
    rounds.note_budget(&ranger);
    round
}

/// Tells whether any shortcut was taken.
fn apply(
    function: &mut Function,
    shortcuts: Vec<Shortcut>,
    facts: Vec<Fact>,
    rounds: &mut Rounds<'_, '_>,
) -> Checked<bool> {
    let described: Option<Function> = (rounds.options.remarks && !shortcuts.is_empty()).then(|| function.clone());
    let first_copy = function.block_bound();
    let applied = rounds.apply(function, shortcuts, facts, copier::apply)?;
    rounds.report.threads += applied.iter().filter(|shortcut| !shortcut.path.is_empty()).count();
    if let Some(before) = described {
        applied.iter().for_each(|shortcut| remark_on(shortcut, &before, rounds));
    }
    if rounds.options.loops == Loops::Keep && function.block_bound() > first_copy {
        latches::unify(function, first_copy, rounds)?;
    }
    Ok(!applied.is_empty())
}

fn remark_on(shortcut: &Shortcut, before: &Function, rounds: &mut Rounds<'_, '_>) {
    let passed = shortcut.path.iter().map(|&edge| before.source(edge)).chain([shortcut.block]);
    let path: Vec<String> = passed.map(|block| label(before, block)).collect();
    let target = before.target(before.slots(shortcut.block)[shortcut.slots[0] as usize].edge);
    let mut details = vec![("Path", path.join(" -> ")), ("Target", label(before, target))];
    details.push(("Proof", if rounds.is_checked() { "proved" } else { "not checked" }.to_owned()));
    let name = if shortcut.path.is_empty() { "Folded" } else { "Threaded" };
    rounds.remark(RemarkKind::Passed, name, || (location_of(before, shortcut.block), details));
}
