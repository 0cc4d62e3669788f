//! What a module tells the code generator and the linker, apart from the globals that both modules have.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::Side;
use thimble_ir::{Global, GlobalKind, Linkage, Metadata, Module, Property, Role, Setting};
use thimble_semantics::library;

use super::Mismatch;
use super::canonical::Modules;
use super::metadata::Matcher;

const FLAGS: &str = "llvm.module.flags";
/// The named metadata that only describes a module: its debug information, and what made it.
const DESCRIPTIVE_NAMES: [&str; 5] =
    ["llvm.dbg.cu", "llvm.ident", "llvm.commandline", "llvm.debugify", "llvm.mir.debugify"];
/// The module flags that only describe debug information or a profile.
const DESCRIPTIVE_FLAGS: [&str; 6] = [
    "CG Profile",
    "ProfileSummary",
    "Debug Info Version",
    "Dwarf Version",
    "CodeView",
    "debug-info-assignment-tracking",
];

pub(super) fn have_one_target(modules: &Modules<'_>) -> bool {
    let [old, new] = Side::BOTH.map(|side| (modules[side].triple(), modules[side].types().data_layout()));
    old == new
}

pub(super) fn compare(modules: &Modules<'_>, matcher: &mut Matcher) -> Vec<Mismatch> {
    let [before, after] = Side::BOTH.map(|side| &modules[side]);
    let mut found = Vec::new();
    found.extend((!have_one_target(modules)).then_some(Mismatch::Target));
    found.extend((before.assembly() != after.assembly()).then_some(Mismatch::Assembly));
    let [old, new] = [before, after].map(statements);
    for mismatch in old.keys().chain(new.keys().filter(|key| !old.contains_key(key))) {
        let [old, new] = [&old, &new].map(|statements| statements.get(mismatch).map_or(&[][..], Vec::as_slice));
        let mut are_equal = |(old, new): (&Option<Metadata>, &Option<Metadata>)| {
            old.as_ref()
                .zip(new.as_ref())
                .is_some_and(|(old, new)| matcher.are_equal(modules, [old, new], Role::Directive))
        };
        if old.len() != new.len() || !old.iter().zip(new).all(&mut are_equal) {
            let (is_flag, name) = mismatch.clone();
            found.push(if is_flag { Mismatch::ModuleFlag(name) } else { Mismatch::NamedMetadata(name) });
        }
    }
    let comdats = after.globals().iter().filter_map(|global| global.setting(Setting::Comdat)).collect();
    found.extend(
        before
            .globals()
            .iter()
            .filter(|old| after.global(&old.name).is_none())
            .filter_map(|old| removal(old, &comdats)),
    );
    found.extend(after.globals().iter().filter(|new| before.global(&new.name).is_none()).filter_map(addition));
    found
}

/// The value of a module flag.
pub(super) fn module_flag(module: &Module, key: &str) -> Option<Metadata> {
    let flag = statements(module).remove(&(true, key.into()))?.pop()??;
    module.resolved(&flag)?.elements().get(2).cloned()
}

/// The module flags and the operands of other named metadata, keyed by whether they are flags and by their name. `None`
/// stands for metadata that is not understood.
fn statements(module: &Module) -> BTreeMap<(bool, Arc<str>), Vec<Option<Metadata>>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (name, list) in module.named_metadata().filter(|(name, _)| !DESCRIPTIVE_NAMES.contains(&&***name)) {
        let operands = list.map_or(vec![None], |list| list.elements().iter().cloned().map(Some).collect());
        for operand in operands {
            let flag = operand.as_ref().filter(|_| &**name == FLAGS).and_then(|flag| module.resolved(flag));
            match flag.as_ref().and_then(|flag| flag.elements().get(1)?.as_text()) {
                Some(key) if DESCRIPTIVE_FLAGS.contains(&key) => {}
                Some(key) => found.entry((true, key.into())).or_default().push(operand),
                None => found.entry((false, name.clone())).or_default().push(operand),
            }
        }
    }
    found
}

/// What is wrong with dropping a global, if anything, given the comdats that still have members.
fn removal(old: &Global, comdats: &FxHashSet<&Arc<str>>) -> Option<Mismatch> {
    // The linker takes a comdat whole from one module, and drops the copies in all others.
    let splits_comdat = || old.setting(Setting::Comdat).is_some_and(|comdat| comdats.contains(comdat));
    let is_needed = match old.linkage {
        // Only `llvm.used` keeps one of these alive, and that is compared.
        Linkage::Private | Linkage::Internal => false,
        Linkage::AvailableExternally | Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::ExternWeak => {
            splits_comdat()
        }
        // Such a function is listed among the verdicts.
        Linkage::Weak | Linkage::WeakOdr | Linkage::Common | Linkage::Appending | Linkage::External => {
            old.is_defined && old.kind != GlobalKind::Function
        }
    };
    is_needed.then(|| Mismatch::Removed(old.name.clone()))
}

/// What is wrong with adding a global, if anything. The code generator calls the C library and its own runtime by
/// name, and would find a local definition first. So a definition must have a name that C cannot spell.
fn addition(new: &Global) -> Option<Mismatch> {
    // An escape such as `\01` changes the symbol, and the symbol of a private global has a prefix.
    let is_plain = new.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$-".contains(&byte));
    let is_harmless = match new.linkage {
        Linkage::External => !new.is_defined,
        Linkage::Private => !library::is_known(&new.name),
        Linkage::Internal => new.name.contains('.'),
        Linkage::AvailableExternally
        | Linkage::LinkOnce
        | Linkage::LinkOnceOdr
        | Linkage::Weak
        | Linkage::WeakOdr
        | Linkage::Common
        | Linkage::Appending
        | Linkage::ExternWeak => false,
    };
    // An attribute of a variable, such as `"data-section"`, can place it too.
    let places =
        |property: &Property| matches!(property, Property::Setting(Setting::Section, _) | Property::Attribute(_));
    if new.properties.iter().any(places) {
        return Some(Mismatch::NewInSection(new.name.clone()));
    }
    (!is_harmless || new.is_defined && !is_plain).then(|| Mismatch::NewSymbol(new.name.clone()))
}
