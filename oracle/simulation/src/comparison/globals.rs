//! How a variable, an alias or the header of a function differs from its original.

use std::fmt::Display;
use std::sync::Arc;

use thimble_certificate::simulation::Side;
use thimble_ir::{Global, Marker, Property, Role, Setting, Type, spell_attribute, spell_convention};
use thimble_semantics::{Attribute, Attributes, Convention, Flag, Interface, Intrinsic};

use super::canonical::Modules;
use super::linking::module_flag;
use super::metadata::Matcher;

/// A change that a proof can cover.
pub(super) enum Change {
    None,
    /// A function promises less, or has other hints.
    LosesPromise,
    /// A function says that its result is in a range or is not null, in these words.
    GainsPromise(String),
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
    if old.name == new.name && !old.is_defined && !new.is_defined && Intrinsic::named(&old.name).is_some() {
        return Ok(Change::None);
    }
    same("kind", old.kind.name(), new.kind.name())?;
    let state = |global: &Global| if global.is_defined { "defined" } else { "only declared" };
    same("state", state(old), state(new))?;
    if modules.import(Side::Before)(old.ty) != modules.import(Side::After)(new.ty) {
        let [old, new] = [(Side::Before, old), (Side::After, new)]
            .map(|(side, it)| modules[side].types().display(it.ty).to_string());
        return Err(if old == new { format!("its type {old:.80} has other parts") } else { changed("type", old, new) });
    }
    same("linkage", old.linkage.name(), new.linkage.name())?;
    same("address space", old.address_space, new.address_space)?;
    let alignment = |global: &Global| global.alignment.map_or("not stated".into(), |bytes| bytes.to_string());
    same("alignment", alignment(old), alignment(new))?;
    compare_properties(modules, [old, new], note_use)?;
    if let Some(kind) =
        matcher.difference(modules, [&old.attachments, &new.attachments], |it| it.kind.role() != Role::Hint)
    {
        return Err(format!("its `!{kind}` is not the same"));
    }
    match modules[Side::Before].interface(&old.name).zip(modules[Side::After].interface(&new.name)) {
        Some((given, kept)) => {
            let promised = modules[Side::After].function(&new.name).map(|function| function.signature());
            let proved = promised.filter(|it| !it.promise.intervals.is_empty()).map(|it| it.result);
            let [given, kept] =
                [(Side::Before, given), (Side::After, kept)].map(|(side, it)| it.map_types(&modules.import(side)));
            compare_interfaces(modules, [&given, &kept], proved)
        }
        None => compare_values(modules, [old, new], note_use).map(|()| Change::None),
    }
}

/// Whether this is a function whose body the linker and the loader cannot replace by one that means something else.
pub(super) fn is_final(modules: &Modules<'_>, global: &Global) -> bool {
    let is_bound_here = global.linkage.is_local()
        || [Marker::DsoLocal, Marker::Hidden, Marker::Protected].iter().any(|&it| global.has(it));
    let may_interpose = |side: &Side| {
        module_flag(&modules[*side], "SemanticInterposition").is_some_and(|it| it.as_integer() != Some(0))
    };
    global.is_defined && !global.linkage.is_interposable() && (is_bound_here || !Side::BOTH.iter().any(may_interpose))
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
            // Of two of a kind, the last counts.
            Property::Setting(kind, name) if global.setting(*kind) != Some(name) => None,
            Property::Marker(Marker::DsoLocal) if global.linkage.is_local() => None,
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

/// `proved` is the type of the result, if the function's own proof covers what it promises of that.
fn compare_interfaces(
    modules: &Modules<'_>,
    [old, new]: [&Interface; 2],
    proved: Option<Type>,
) -> Result<Change, String> {
    if old == new {
        return Ok(Change::None);
    }
    let [given, kept] =
        [old, new].map(|it| if it.convention == Convention::C { "ccc" } else { spell_convention(&it.convention) });
    same("calling convention", given, kept)?;
    let excess = |what: &str, [old, new]: [&Attributes; 2], is_proved: &dyn Fn(&Attribute) -> bool| {
        let Some((attribute, is_gained)) = new.excess_over(old, Attributes::NONE, is_proved) else { return Ok(()) };
        let verb = if is_gained { "gains" } else { "loses" };
        Err(format!("{what} {verb} `{:.80}`", spell_attribute(&modules.types, &attribute)))
    };
    excess("it", [&old.function, &new.function], &|_| false)?;
    for number in 0..old.parameters.len().max(new.parameters.len()) {
        excess(&format!("parameter {number}"), [old.parameter(number), new.parameter(number)], &|_| false)?;
    }
    let is_proved = |attribute: &Attribute| match (attribute, proved) {
        (Attribute::Range { width, .. }, Some(Type::Integer(same))) => *width == same,
        (Attribute::Flag(Flag::NonNull), Some(Type::Pointer(_))) => true,
        _ => false,
    };
    excess("its result", [&old.result, &new.result], &is_proved)?;
    Ok(excess("its result", [&old.result, &new.result], &|_| false)
        .map_or_else(Change::GainsPromise, |()| Change::LosesPromise))
}
