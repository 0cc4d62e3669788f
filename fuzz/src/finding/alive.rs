//! One module with the original as `@src` and the result as `@tgt`, as Alive2 reads it.

use rustc_hash::FxHashSet;
use thimble_ir::{Module, Quoted};

use crate::text::{self, Entity};

/// Joins two versions of a module. Globals and declarations are the original's; the result's bodies get new names.
pub(super) fn pair(before: &str, after: &str, function: &str) -> Option<String> {
    let tested = format!("@{}", Quoted(function));
    let number = |name: &str| name.strip_prefix(['!', '#'])?.parse::<u64>().ok();
    let offset = text::names(before).filter_map(|span| number(&before[span])).max().map_or(0, |last| last + 1);
    let bodies: Vec<_> =
        text::entities(after).into_iter().filter(Entity::is_definition).filter_map(|body| body.name).collect();
    let source = text::rename(before, |name| (name == tested).then(|| "@src".to_owned()));
    let target = text::rename(after, |name| match bodies.iter().position(|body| *body == name) {
        _ if name == tested => Some("@tgt".to_owned()),
        Some(index) => Some(format!("@tgt.callee{index}")),
        None => number(name).map(|number| format!("{}{}", &name[..1], number + offset)),
    });
    let mut entities = text::entities(&source);
    let known: FxHashSet<_> = entities.iter().map(|entity| entity.name).chain([None]).collect();
    entities.extend(text::entities(&target).into_iter().filter(|entity| !known.contains(&entity.name)));
    let pair = text::join(entities.iter().map(|entity| entity.text));
    Module::parse(pair.clone()).is_ok_and(|module| module.function("tgt").is_some()).then_some(pair)
}
