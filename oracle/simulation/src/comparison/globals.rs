//! How a variable, an alias or the header of a function differs from its original.

use std::fmt::Display;
use std::sync::Arc;

use thimble_certificate::simulation::Side;
use thimble_ir::{Global, GlobalKind, Linkage, Marker, Property, Role, Setting, spell_attribute, spell_convention};
use thimble_semantics::{Attribute, Attributes, Convention, Interface};

use super::addresses::Address;
use super::body::is_implied;
use super::canonical::Modules;
use super::library;
use super::metadata::Matcher;
use super::promises::{Gain, Slot};
use super::respelling::family;

/// A change that a proof can cover.
#[derive(Default)]
pub(super) struct Change {
    /// Whether anything differs.
    pub is_any: bool,
    /// The promises of a function that are still to be proved. All else that differs is harmless.
    pub gains: Vec<Gain>,
}

/// Compares two globals but for their names and bodies, and tells `note_use` of each global that the original names.
/// The error says what differs.
pub(super) fn compare(
    modules: &Modules<'_>,
    matcher: &mut Matcher,
    [old, new]: [&Global; 2],
    note_use: &mut impl FnMut(&Arc<str>),
) -> Result<Change, String> {
    // LLVM gives an intrinsic its own attributes, whatever is declared.
    if old.name == new.name && !old.is_defined && !new.is_defined && family(&old.name).is_some() {
        return Ok(Change::default());
    }
    let is_frozen = (old.kind, new.kind) == (GlobalKind::Variable, GlobalKind::Constant)
        && !new.has(Marker::ExternallyInitialized)
        && own_address(modules, new).is_some_and(|address| !address.is_written);
    if !is_frozen {
        same("kind", old.kind.name(), new.kind.name())?;
    }
    let state = |global: &Global| if global.is_defined { "defined" } else { "only declared" };
    same("state", state(old), state(new))?;
    if modules.import(Side::Before)(old.ty) != modules.import(Side::After)(new.ty) {
        let [old, new] = [(Side::Before, old), (Side::After, new)]
            .map(|(side, it)| modules[side].types().display(it.ty).to_string());
        return Err(if old == new { format!("its type {old:.80} has other parts") } else { changed("type", old, new) });
    }
    same("linkage", old.linkage.name(), new.linkage.name())?;
    same("address space", old.address_space, new.address_space)?;
    if !is_better_aligned(modules, [old, new]) {
        let alignment = |global: &Global| global.alignment.map_or("not stated".into(), |bytes| bytes.to_string());
        same("alignment", alignment(old), alignment(new))?;
    }
    compare_properties(modules, [old, new], note_use)?;
    compare_significance(modules, [old, new])?;
    if let Some(kind) =
        matcher.difference(modules, [&old.attachments, &new.attachments], |it| it.kind.role() != Role::Hint)
    {
        return Err(format!("its `!{kind}` is not the same"));
    }
    let mut change = match modules[Side::Before].interface(&old.name).zip(modules[Side::After].interface(&new.name)) {
        Some((given, kept)) => {
            let [given, kept] =
                [(Side::Before, given), (Side::After, kept)].map(|(side, it)| it.map_types(&modules.import(side)));
            compare_conventions(modules, new, [&given.convention, &kept.convention])?;
            let (is_any, given) = (given != kept, library::completed(&modules.types, old, given, &kept));
            Change { is_any, gains: compare_interfaces(modules, [&given, &kept])? }
        }
        None => compare_values(modules, [old, new], note_use).map(|()| Change::default())?,
    };
    change.is_any |= is_frozen || old.alignment != new.alignment || insignificance(old) != insignificance(new);
    Ok(change)
}

/// Whether this is a definition that the linker and the loader cannot replace by one that means something else.
pub(super) fn is_final(modules: &Modules<'_>, global: &Global) -> bool {
    let is_bound_here = !modules.may_interpose || is_bound_implicitly(global) || global.has(Marker::DsoLocal);
    global.is_defined && is_bound_here && !global.linkage.is_interposable()
}

/// Whether this is the exact definition that the program will use. Another copy of a `linkonce_odr` function also
/// refines the source, but need not satisfy an attribute that holds for this copy.
pub(super) fn is_exact(modules: &Modules<'_>, global: &Global) -> bool {
    is_final(modules, global) && (global.linkage.is_local() || global.linkage == Linkage::External)
}

/// Whether LLVM takes a global to be `dso_local`, and so does not print that.
fn is_bound_implicitly(global: &Global) -> bool {
    let is_invisible = global.has(Marker::Hidden) || global.has(Marker::Protected);
    global.linkage.is_local() || is_invisible && global.linkage != Linkage::ExternWeak
}

/// All that is done with the address of a global of the result, if no other module or unknown code can have it.
fn own_address<'a>(modules: &'a Modules<'_>, global: &Global) -> Option<&'a Address> {
    global.linkage.is_local().then(|| modules.addresses().hidden(&global.name))?
}

/// Whether a variable's alignment is raised harmlessly. In an explicit section, its neighbours may rely on having no
/// padding between them.
fn is_better_aligned(modules: &Modules<'_>, [old, new]: [&Global; 2]) -> bool {
    old.alignment.is_some()
        && new.alignment > old.alignment
        && matches!(new.kind, GlobalKind::Variable | GlobalKind::Constant)
        && is_exact(modules, new)
        && new.setting(Setting::Section).is_none()
}

/// The strongest of the markers that say that an address does not matter.
fn insignificance(global: &Global) -> Option<Marker> {
    [Marker::UnnamedAddress, Marker::LocalUnnamedAddress].into_iter().find(|&marker| global.has(marker))
}

/// Checks a new `unnamed_addr` or `local_unnamed_addr`, which is allowed if nothing observes the address.
fn compare_significance(modules: &Modules<'_>, [old, new]: [&Global; 2]) -> Result<(), String> {
    let Some(marker) = insignificance(new) else { return Ok(()) };
    let holds = old.has(Marker::UnnamedAddress)
        || old.has(marker)
        || (marker == Marker::LocalUnnamedAddress || new.linkage.is_local())
            && !new.kind.is_indirect()
            && modules.addresses().hidden(&new.name).is_some();
    if holds { Ok(()) } else { Err(format!("it gains `{}`", marker.name())) }
}

/// A function may go from `ccc` to `fastcc` or back together with all its calls.
fn compare_conventions(modules: &Modules<'_>, new: &Global, conventions: [&Convention; 2]) -> Result<(), String> {
    if matches!(conventions, [Convention::C, Convention::Fast] | [Convention::Fast, Convention::C])
        && own_address(modules, new).is_some_and(|address| !address.has_odd_call)
    {
        return Ok(());
    }
    let [given, kept] = conventions.map(|it| if *it == Convention::C { "ccc" } else { spell_convention(it) });
    same("calling convention", given, kept)
}

fn same<T: PartialEq + Display>(what: &str, old: T, new: T) -> Result<(), String> {
    if old == new { Ok(()) } else { Err(changed(what, old, new)) }
}

fn changed(what: &str, old: impl Display, new: impl Display) -> String {
    format!("its {what} was {:.80} and is {:.80}", old.to_string(), new.to_string())
}

fn compare_properties(
    modules: &Modules<'_>,
    globals: [&Global; 2],
    note_use: &mut impl FnMut(&Arc<str>),
) -> Result<(), String> {
    let [old, new] = Side::BOTH.map(|side| {
        let global = globals[side as usize];
        let canonical = |property: &Property| match property {
            Property::Companion(kind, constant) => {
                constant.for_each_global(note_use);
                Some(Property::Companion(*kind, modules.constant(side, constant)))
            }
            // If a setting appears twice, the last one counts.
            Property::Setting(kind, name) if global.setting(*kind) != Some(name) => None,
            Property::Marker(Marker::DsoLocal) if is_bound_implicitly(global) => None,
            Property::Marker(Marker::UnnamedAddress | Marker::LocalUnnamedAddress) => None,
            Property::Marker(_) | Property::Setting(..) | Property::Attribute(_) => Some(property.clone()),
        };
        global.properties.iter().filter_map(canonical).collect::<Vec<_>>()
    });
    for (own, other, verb) in [(&new, &old, "gains"), (&old, &new, "loses")] {
        if let Some(property) = own.iter().find(|property| !other.contains(property)) {
            return Err(format!("it {verb} `{:.80}`", spell_property(modules, property)));
        }
    }
    let [old, new] = Side::BOTH.map(|side| modules[side].comdat(globals[side as usize].setting(Setting::Comdat)?));
    same("comdat", old.unwrap_or("not defined"), new.unwrap_or("not defined"))
}

fn spell_property(modules: &Modules<'_>, property: &Property) -> String {
    match property {
        Property::Marker(marker) => marker.name().into(),
        Property::Setting(setting, name) => format!("{}({name})", setting.name()),
        Property::Companion(companion, constant) => {
            format!("{} {}", companion.name(), thimble_ir::spell_constant(&modules.types, constant))
        }
        Property::Attribute(attribute) => spell_attribute(&modules.types, attribute),
    }
}

fn compare_values(
    modules: &Modules<'_>,
    globals: [&Global; 2],
    note_use: &mut impl FnMut(&Arc<str>),
) -> Result<(), String> {
    let [old, new] = Side::BOTH.map(|side| modules[side].written_value(globals[side as usize]));
    old.iter().for_each(|value| value.for_each_global(note_use));
    match old.zip(new) {
        None if !globals[0].is_defined => Ok(()),
        None => Err("its value is not understood".into()),
        Some((old, new)) if modules.constant(Side::Before, &old) == modules.constant(Side::After, &new) => Ok(()),
        Some(_) => Err("its value is not the same".into()),
    }
}

/// The promises that only the result makes, and that do not follow from its others.
fn compare_interfaces(modules: &Modules<'_>, [old, new]: [&Interface; 2]) -> Result<Vec<Gain>, String> {
    let parameters = (0..old.parameters.len().max(new.parameters.len()))
        .map(|number| (Slot::Parameter(number), old.parameter(number), new.parameter(number)));
    let slots = [(Slot::Function, &old.function, &new.function)].into_iter().chain(parameters);
    let mut gains = Vec::new();
    for (slot, old, new) in slots.chain([(Slot::Result, &old.result, &new.result)]).filter(|it| it.1 != it.2) {
        if let Some((attribute, is_gained)) = new.excess_over(old, Attributes::NONE, |_| true) {
            let verb = if is_gained { "gains" } else { "loses" };
            return Err(format!("{} {verb} `{:.80}`", slot.subject(), spell_attribute(&modules.types, &attribute)));
        }
        let follows =
            |it: &Attribute| slot == Slot::Function && matches!(*it, Attribute::Flag(flag) if is_implied(new, flag));
        let is_gained =
            |it: &Attribute| matches!(it.role(), Role::Poison | Role::Undefined) && !old.implies(it) && !follows(it);
        gains.extend(new.iter().filter(is_gained).map(|attribute| Gain { slot, attribute }));
    }
    Ok(gains)
}
