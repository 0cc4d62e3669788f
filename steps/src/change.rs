//! What differs between two snapshots, and which excerpts of them are needed to check that.
//!
//! A proof about a body depends only on the headers of the globals that it refers to. A proof about a header, such as
//! that a variable is constant or that no caller uses another calling convention, depends on all users of that global.
//! So an excerpt for a proof includes the bodies of all users of each changed header in it. An excerpt for execution
//! needs the bodies of all functions that may be called.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::Linkage;

use crate::Name;
use crate::snapshot::{Extent, Global, Snapshot};

pub struct Change {
    pub snapshots: [Arc<Snapshot>; 2],
    /// The functions that have a body on both sides and differ in anything, in the order of the original.
    pub functions: Vec<Name>,
    /// The globals that both sides have, and that differ in more than a body.
    pub headers: FxHashSet<Name>,
    /// Those that only one side has.
    pub added: Vec<Name>,
    pub removed: Vec<Name>,
    /// The unreferenced functions whose bodies were emptied, as LLVM's inliner does before it removes them.
    pub retired: Vec<Name>,
    /// Whether the change is known to come from a pass that saw only the function that it changed.
    pub is_intraprocedural: bool,
    /// Whether something differs that belongs to no global.
    is_module_changed: bool,
}

/// A group of changes that are checked together.
pub struct Part {
    pub functions: Vec<Name>,
    /// The other functions that name a variable or a declaration that has changed.
    pub users: Vec<Name>,
    /// The globals whose changes it covers.
    roots: Vec<Name>,
}

impl Change {
    pub fn new(snapshots: [Arc<Snapshot>; 2]) -> Self {
        let [before, after] = &snapshots;
        let is_retyped = after.redefines(before);
        let (mut functions, mut headers, mut removed, mut retired): (Vec<_>, FxHashSet<_>, Vec<_>, Vec<_>) =
            Default::default();
        for old in &before.globals {
            let Some(new) = after.global(&old.name) else {
                removed.push(old.name.clone());
                continue;
            };
            let is_retied = is_retyped || old.shared != new.shared;
            if !is_retied && (Arc::ptr_eq(&old.form, &new.form) || old.form.text == new.form.text) {
                continue;
            }
            if old.has_body() && old.linkage.is_discardable() && old.linkage == new.linkage && is_retired(after, new) {
                retired.push(old.name.clone());
                continue;
            }
            functions.extend((old.has_body() && new.has_body()).then(|| old.name.clone()));
            headers.extend((is_retied || old.header_form.text != new.header_form.text).then(|| old.name.clone()));
        }
        let added = after.globals.iter().map(|new| new.name.clone()).filter(|it| before.global(it).is_none()).collect();
        let is_module_changed = before.own_form.text != after.own_form.text;
        Self { snapshots, functions, headers, added, removed, retired, is_intraprocedural: false, is_module_changed }
    }

    /// Parts that cover all of the change. Bodies are judged one by one, unless a header has changed too.
    pub fn parts(&self) -> Vec<Part> {
        let is_entangled = self.is_module_changed || !self.headers.is_empty();
        let (together, alone) = self.functions.split_at(if is_entangled { self.functions.len() } else { 0 });
        let part = |name: &Name| Part { functions: vec![name.clone()], users: Vec::new(), roots: vec![name.clone()] };
        let mut parts: Vec<_> = alone.iter().map(part).collect();
        let is_covered = |name: &Name| self.versions_of(alone).any(|function| function.names(name));
        let added = self.added.iter().filter(|name| !is_covered(name));
        let mut roots: Vec<_> =
            together.iter().chain(&self.headers).chain(added).chain(&self.removed).cloned().collect();
        // Whether a global may be removed depends on the other members of its comdat.
        if self.versions_of(&self.removed).any(|global| !global.linkage.is_local()) {
            roots.extend(self.snapshots[1].globals.iter().map(|global| global.name.clone()));
        }
        if is_entangled || !roots.is_empty() {
            parts.push(Part { functions: together.to_vec(), users: self.unchanged_users(), roots });
        }
        parts
    }

    fn unchanged_users(&self) -> Vec<Name> {
        let ([before, after], changed) = (&self.snapshots, FxHashSet::from_iter(&self.functions));
        let is_altered = |name: &Name| self.headers.contains(name) && self.versions(name).all(|it| !it.has_body());
        let is_kept = |name: &Name| !changed.contains(name) && after.global(name).is_some_and(Global::has_body);
        let users = before.globals.iter().filter(|old| old.has_body() && old.needs().any(is_altered));
        users.map(|old| old.name.clone()).filter(is_kept).collect()
    }

    /// Some globals and all that they name on either side, directly or not.
    pub fn reach(&self, roots: impl Iterator<Item = Name>) -> FxHashSet<Name> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(name) = pending.pop() {
            if reached.insert(name.clone()) {
                pending.extend(self.versions(&name).flat_map(Global::needs).cloned());
            }
        }
        reached
    }

    /// The two modules in which a part is proved.
    pub fn for_proof(&self, part: &Part) -> [Vec<u8>; 2] {
        let roots = part.roots.iter().map(|name| (name, Extent::Header));
        self.excerpts(roots.chain(part.functions.iter().map(|name| (name, Extent::Whole))), Extent::Header)
    }

    /// Two modules with all that a part's functions may run, and with the callers of those that are local.
    pub fn for_runs(&self, part: &Part) -> [Vec<u8>; 2] {
        let functions = part.functions.iter().chain(&part.users);
        let (mut roots, mut pending) = (FxHashSet::default(), Vec::from_iter(functions.chain(&self.headers)));
        // A pass may fold a global constructor into an initializer, and remove the list of constructors.
        pending.extend(self.added.iter().chain(&self.removed).filter(|name| self.has(name, Linkage::Appending)));
        while let Some(name) = pending.pop() {
            if roots.insert(name) && self.versions(name).any(|global| global.linkage.is_local()) {
                pending.extend(self.users(name));
            }
        }
        self.excerpts(roots.into_iter().map(|name| (name, Extent::Whole)), Extent::Whole)
    }

    /// The definitions that are gone, though other modules or the result itself may need them.
    pub fn lost_functions(&self) -> impl Iterator<Item = &Name> {
        let [before, after] = &self.snapshots;
        let is_lost = move |old: &&Global| match after.global(&old.name) {
            Some(new) => !new.has_body() && old.linkage != Linkage::AvailableExternally,
            None => !old.linkage.is_discardable(),
        };
        before.globals.iter().filter(|old| old.has_body()).filter(is_lost).map(|old| &old.name)
    }

    /// Excerpts of both snapshots with `roots` and all that they refer to, the latter with at least the extent `named`.
    fn excerpts<'a>(&'a self, roots: impl Iterator<Item = (&'a Name, Extent)>, named: Extent) -> [Vec<u8>; 2] {
        let mut pending: Vec<_> = roots.collect();
        for snapshot in &self.snapshots {
            pending.extend(snapshot.own_form.names.iter().map(|name| (name, named)));
            // How a block's address is used affects the meaning of its function, so that body is needed in full.
            let takers = snapshot.globals.iter().filter(|global| global.form.has_block_address);
            pending.extend(takers.flat_map(Global::needs).map(|name| (name, Extent::Whole)));
        }
        let mut extents: FxHashMap<Name, Extent> = FxHashMap::default();
        while let Some((name, extent)) = pending.pop() {
            let has_other_header = self.headers.contains(name);
            let extent = if has_other_header { Extent::Whole } else { extent };
            if extents.get(name).is_some_and(|&known| known >= extent) {
                continue;
            }
            extents.insert(name.clone(), extent);
            for global in self.versions(name) {
                match extent {
                    Extent::Header if global.has_body() => {
                        pending.extend(global.header_form.names.iter().map(|name| (name, named)));
                    }
                    Extent::Header | Extent::Whole => pending.extend(global.needs().map(|name| (name, named))),
                }
            }
            if has_other_header {
                pending.extend(self.users(name).map(|user| (user, Extent::Whole)));
            }
        }
        self.snapshots.each_ref().map(|snapshot| snapshot.excerpt(&extents))
    }

    /// The globals that name one on either side, itself included.
    fn users<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = &'a Name> {
        let globals = self.snapshots.iter().flat_map(|snapshot| &snapshot.globals);
        globals.filter(|global| global.names(name)).map(|global| &global.name)
    }

    /// A global as each side has it.
    pub fn versions<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = &'a Global> {
        self.snapshots.iter().filter_map(|snapshot| snapshot.global(name))
    }

    fn versions_of<'a>(&'a self, names: &'a [Name]) -> impl Iterator<Item = &'a Global> {
        names.iter().flat_map(|name| self.versions(name))
    }

    fn has(&self, name: &Name, linkage: Linkage) -> bool {
        self.versions(name).any(|global| global.linkage == linkage)
    }
}

fn is_retired(snapshot: &Snapshot, function: &Global) -> bool {
    let is_user = |global: &Global| global.name != function.name && global.names(&function.name);
    snapshot.is_hollow(function) && !snapshot.globals.iter().any(is_user)
}
