//! Combines the verdicts on the steps of a pipeline into end-to-end verdicts.
//!
//! The proof of a step relies on the other functions as they are at that point: it trusts their attributes, and inlines
//! their bodies. So a function is *proved from end to end* only if no step is in doubt for any global that the function
//! has ever referred to, directly or indirectly. A variable with local linkage whose header changes also depends on
//! everything that has ever referred to it, since it may be constant only because a wrong step deleted a store.
//! Likewise, a function that is specialized to its callers depends on them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::Change;
use crate::snapshot::{Global, Snapshot};
use crate::{Difference, Judge, Name, Rulings};

#[derive(Default)]
pub struct Chain {
    /// The functions that the first module defines.
    pub functions: Vec<Name>,
    /// For each global, those that are in doubt if it is.
    dependants: FxHashMap<Name, FxHashSet<Name>>,
    doubted: FxHashSet<Name>,
    is_all_doubted: bool,
    /// The functions whose bodies were emptied without a verdict, and that are still there.
    retired: FxHashSet<Name>,
}

impl Chain {
    pub fn new(first: &Snapshot) -> Self {
        let functions = first.globals.iter().filter(|it| it.has_body()).map(|it| it.name.clone()).collect();
        let mut chain = Self { functions, ..Self::default() };
        first.globals.iter().for_each(|global| chain.note_uses(global));
        chain
    }

    /// Records the next change. Returns a difference for each reference that it makes to an emptied function.
    pub fn extend(&mut self, change: &Change, judge: &Judge) -> Vec<Difference> {
        let (after, mut differences) = (&change.snapshots[1], Vec::new());
        self.retired.retain(|name| after.global(name).is_some());
        self.retired.extend(change.retired.iter().cloned());
        let changed = || change.functions.iter().chain(&change.headers).chain(&change.added);
        for global in changed().filter_map(|name| after.global(name)) {
            self.note_uses(global);
            differences.extend(global.needs().filter(|name| self.retired.contains(*name)).map(emptied));
        }
        for name in change.headers.iter().filter(|it| change.versions(it).any(is_local_variable)) {
            self.depend_on_users(name);
        }
        self.doubted.extend(changed().chain(&change.removed).filter(|name| !judge.wants(name)).cloned());
        differences
    }

    /// Returns a difference for each emptied function that is still in the last module and may be called.
    pub fn close(&self, last: &Snapshot) -> Vec<Difference> {
        let is_open = |global: &&Global| self.retired.contains(&global.name) && !last.is_out_of_reach(global);
        last.globals.iter().filter(is_open).map(|global| emptied(&global.name)).collect()
    }

    pub fn note(&mut self, rulings: &Rulings) {
        rulings.specialized.iter().for_each(|name| self.depend_on_users(name));
        self.doubted.extend(rulings.functions.iter().filter(|it| !it.verdict.is_right()).map(|it| it.function.clone()));
        self.doubted.extend(rulings.differences.iter().filter_map(|difference| difference.global.clone()));
        self.is_all_doubted |= rulings.differences.iter().any(|difference| difference.global.is_none());
    }

    /// Those of the first module's functions that are proved from end to end.
    pub fn proved(&self) -> Vec<Name> {
        let (mut doubted, mut pending) = (FxHashSet::default(), Vec::from_iter(&self.doubted));
        while let Some(name) = pending.pop() {
            if doubted.insert(name) {
                pending.extend(self.dependants.get(name).into_iter().flatten());
            }
        }
        self.functions.iter().filter(|name| !self.is_all_doubted && !doubted.contains(name)).cloned().collect()
    }

    fn depend_on_users(&mut self, name: &Name) {
        for user in self.dependants.get(name).cloned().unwrap_or_default() {
            self.dependants.entry(user).or_default().insert(name.clone());
        }
    }

    fn note_uses(&mut self, global: &Global) {
        for name in global.needs() {
            self.dependants.entry(name.clone()).or_default().insert(global.name.clone());
        }
    }
}

fn is_local_variable(global: &Global) -> bool {
    global.linkage.is_local() && !global.has_body()
}

fn emptied(name: &Name) -> Difference {
    let reason = format!("the body of @{} was emptied, but it may still be called", thimble_ir::Quoted(name));
    Difference { global: Some(name.clone()), reason }
}
