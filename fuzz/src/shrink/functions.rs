//! Finds the few functions of a module that a failure needs, in time roughly linear in the size of the module.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::{Attachments, Global, GlobalKind, Linkage, Module};
use thimble_validate::inputs::Search;

use super::{Attempt, Shrinker};
use crate::{Case, Failure, Outcome, Subject, test_catching_panics};

/// How many bodies a part of a large module has at most.
const PART_BODIES: usize = 24;

/// A part of a large module that fails on its own, with a failure that `is_wanted` accepts. If the whole module fails
/// without being run, as in a crash, the part must fail in the same way.
///
/// Running each function of the whole module could take quadratic time, because each may call all the others.
pub fn failing_part(
    subject: &dyn Subject,
    module: &Module,
    seed: u64,
    search: Search,
    is_wanted: &dyn Fn(&Failure) -> bool,
) -> Option<(Case, Failure)> {
    let failure_of = |case: &Case| match test_catching_panics(subject, case) {
        Outcome::Failed(failure) => Some(*failure),
        _ => None,
    };
    if bodies(module).len() <= 2 * PART_BODIES {
        return None;
    }
    let whole = failure_of(&Case::new(module.clone(), seed, Search { wanted: 0, attempts: 0, ..search }));
    let is_like_whole =
        |part: &Failure| whole.as_ref().is_none_or(|it| (it.kind, &it.cause) == (part.kind, &part.cause));
    let mut pending = vec![module.clone()];
    while let Some(part) = pending.pop() {
        let names = bodies(&part);
        if names.len() > PART_BODIES {
            let (late, early) = names.split_at(names.len() / 2);
            pending.extend([early, late].into_iter().flat_map(|half| Module::parse(without_bodies(&part, half))));
            continue;
        }
        let case = Case::new(part, seed, search);
        if let Some(failure) = failure_of(&case).filter(|failure| is_wanted(failure) && is_like_whole(failure)) {
            return Some((case, failure));
        }
    }
    None
}

impl Shrinker<'_> {
    /// Drops the bodies that the failure does not need. Bisection comes first, because each successful step halves the
    /// cost of the next.
    pub(super) fn drop_functions(&mut self) {
        let mut others = bodies(&self.case.module);
        if others.len() < 2 {
            return;
        } else if let Some(trial) = &self.failure.trial {
            others.retain(|name| *name != trial.function);
            self.drop_bodies(&others);
        }
        loop {
            let all = bodies(&self.case.module);
            let (late, early) = all.split_at(all.len() / 2);
            if late.is_empty() || ![late, early].into_iter().any(|half| self.drop_bodies(half) == Attempt::Kept) {
                break;
            }
        }
        let all = bodies(&self.case.module);
        if all.len() > 2 {
            self.in_runs(&all, Self::drop_bodies);
        }
    }

    fn drop_bodies(&mut self, names: &[Arc<str>]) -> Attempt {
        self.attempt(without_bodies(&self.case.module, names))
    }
}

fn has_body(global: &&Global) -> bool {
    global.kind == GlobalKind::Function && global.is_defined
}

/// The names of the functions that a module defines, the last first.
fn bodies(module: &Module) -> Vec<Arc<str>> {
    module.globals().iter().rev().filter(has_body).map(|global| global.name.clone()).collect()
}

/// Turns these functions into declarations, or removes them if nothing refers to them. A local function that loses a
/// caller gets external linkage, so that it can be given inputs of its own.
fn without_bodies(module: &Module, names: &[Arc<str>]) -> Vec<u8> {
    let dropped = names.iter().filter_map(|name| module.function(name));
    let callees: FxHashSet<_> =
        dropped.flat_map(|it| it.all_instructions().filter_map(|value| it.callee_name(value))).collect();
    let (mut editor, names) = (module.editor(), names.iter().collect::<FxHashSet<_>>());
    for global in module.globals().iter().filter(has_body) {
        let mut changed = global.clone();
        changed.linkage = Linkage::External;
        if names.contains(&global.name) {
            (changed.is_defined, changed.properties, changed.attachments) = (false, Vec::new(), Attachments::default());
            editor.set_global(&changed);
        } else if global.linkage.is_local() && callees.contains(&global.name) {
            editor.set_global(&changed);
        }
    }
    editor.remove_unused();
    editor.to_bytes()
}
