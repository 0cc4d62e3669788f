//! What an optimizer may know about a function from the rest of its module, but a run of the function alone ignores.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Expression, Form, Function, Global, Linkage, MetadataKind, Module, Quoted, spell_constant};
use thimble_semantics::library;

/// The list of the functions that run before `main`.
const CONSTRUCTORS: &str = "llvm.global_ctors";

/// Why a run that differs may not indicate a miscompilation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Excuse {
    /// Only its own module calls the function, so it may be specialized to those calls.
    Local,
    /// It has the name of a library function, and its attributes have changed, which that name may justify.
    LibraryName,
    /// It reaches this global, which only one module defines. The other may link to the same definition.
    DefinedElsewhere(Arc<str>),
    /// It reaches this variable, whose initial value may be what a constructor of the original stores.
    Constructed(Arc<str>),
}

/// The references between the globals in two versions of a module.
pub(crate) struct Context {
    /// For each global, those whose body or value names it in either version.
    users: FxHashMap<Arc<str>, Vec<Arc<str>>>,
    /// The functions whose address the result takes, so that they may have any caller.
    addressed: FxHashSet<Arc<str>>,
    /// The excuse that each global inherits from the globals that it refers to, directly or not.
    inherited: FxHashMap<Arc<str>, Excuse>,
}

impl Context {
    pub fn new([before, after]: [&Module; 2]) -> Self {
        let (users, addressed, inherited) = Default::default();
        let mut context = Self { users, addressed, inherited };
        context.note_uses(before);
        context.addressed.clear();
        context.note_uses(after);
        // With `!callback`, LLVM knows how a function's address will be called, so taking it does not imply unknown
        // callers.
        if before.globals().iter().any(|global| global.attachments.get(MetadataKind::Callback).is_some()) {
            context.addressed.clear();
        }
        let differs = |name: &str| spelled_value(before, name) != spelled_value(after, name);
        let has_other_constructors = differs(CONSTRUCTORS);
        for old in before.globals() {
            let Some(new) = after.global(&old.name) else { continue };
            if is_defined_elsewhere(old, new) {
                context.pass_on(&old.name, &Excuse::DefinedElsewhere(old.name.clone()));
            } else if has_other_constructors && differs(&old.name) {
                context.pass_on(&old.name, &Excuse::Constructed(old.name.clone()));
            }
        }
        context
    }

    /// The excuse of the function of this name, if it has one.
    pub fn excuse(&self, [before, after]: [&Module; 2], name: &str) -> Option<Excuse> {
        let has_other_attributes = || {
            let Some((old, new)) = before.interface(name).zip(after.interface(name)) else { return false };
            old.function != new.function || old.values().ne(new.values())
        };
        if self.is_local(before, name) {
            Some(Excuse::Local)
        } else if library::is_known(name) && has_other_attributes() {
            Some(Excuse::LibraryName)
        } else {
            self.inherited.get(name).cloned()
        }
    }

    /// The functions through which other modules reach this one, the nearest first.
    pub fn entry_points(&self, before: &Module, name: &Arc<str>) -> Vec<Arc<str>> {
        let is_entry = |user: &Arc<str>| before.function(user).is_some() && !self.is_local(before, user);
        self.reaching(name, |user| !is_entry(user)).into_iter().skip(1).filter(is_entry).collect()
    }

    /// The globals whose body or value names this one, in either version.
    pub fn users(&self, name: &str) -> &[Arc<str>] {
        self.users.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a function has no excuse but that it is local.
    pub fn is_merely_local(&self, before: &Module, name: &str) -> bool {
        self.is_local(before, name) && !self.inherited.contains_key(name)
    }

    /// Whether only the module's own calls reach a function.
    pub fn is_local(&self, before: &Module, name: &str) -> bool {
        before.global(name).is_some_and(|global| global.linkage.is_local()) && !self.addressed.contains(name)
    }

    /// A global and its transitive users, breadth first. The search only continues past users that `goes_on` accepts.
    fn reaching(&self, name: &Arc<str>, goes_on: impl Fn(&Arc<str>) -> bool) -> Vec<Arc<str>> {
        let (mut found, mut pending) = (vec![name.clone()], VecDeque::from([name]));
        let mut seen = FxHashSet::from_iter([name]);
        while let Some(used) = pending.pop_front() {
            for user in self.users.get(used).into_iter().flatten().filter(|&user| seen.insert(user)) {
                found.push(user.clone());
                pending.extend(goes_on(user).then_some(user));
            }
        }
        found
    }

    fn pass_on(&mut self, name: &Arc<str>, excuse: &Excuse) {
        for user in self.reaching(name, |user| !self.inherited.contains_key(user)) {
            self.inherited.entry(user).or_insert_with(|| excuse.clone());
        }
    }

    fn note_uses(&mut self, module: &Module) {
        for global in module.globals() {
            if let Some(function) = module.function(&global.name) {
                self.note_body(function);
            } else if let Some(value) = module.written_value(global) {
                self.note(&global.name, &value, false);
            }
        }
    }

    fn note_body(&mut self, function: &Function) {
        for instruction in function.all_instructions().filter(|&it| !function[it].is_debug()) {
            let callee = function.call(instruction).map(|call| call.arguments());
            for (number, &operand) in function[instruction].operands.iter().enumerate() {
                if let Some(constant) = function.expression(operand) {
                    self.note(&function.signature().name, &constant, callee == Some(number));
                }
            }
        }
    }

    fn note(&mut self, user: &Arc<str>, constant: &Expression, is_callee: bool) {
        if let Form::Global(name) = &constant.form {
            let users = self.users.entry(name.clone()).or_default();
            if users.last() != Some(user) {
                users.push(user.clone());
            }
            self.addressed.extend((!is_callee).then(|| name.clone()));
        }
        constant.operands().iter().for_each(|operand| self.note(user, operand, is_callee));
    }
}

/// Whether one version leaves to the linker what the other defines.
fn is_defined_elsewhere(old: &Global, new: &Global) -> bool {
    let has_twin = matches!(old.linkage, Linkage::AvailableExternally | Linkage::LinkOnceOdr | Linkage::WeakOdr);
    old.is_defined != new.is_defined && (new.is_defined || has_twin)
}

fn spelled_value(module: &Module, name: &str) -> Option<String> {
    Some(spell_constant(module.types(), &module.written_value(module.global(name)?)?))
}

impl fmt::Display for Excuse {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => write!(out, "it is local, and may be specialized to its callers"),
            Self::LibraryName => write!(out, "its attributes may follow from its name, which is a library function's"),
            Self::DefinedElsewhere(name) => write!(out, "only one of the modules defines @{}", Quoted(name)),
            Self::Constructed(name) => write!(out, "a constructor may have been folded into @{}", Quoted(name)),
        }
    }
}
