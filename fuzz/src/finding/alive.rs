//! One module with the original as `@src` and the result as `@tgt`, as Alive2 reads it.

use thimble_ir::{GlobalKind, Module};

/// Joins two versions of a module. Globals and declarations are the original's; the result's bodies get new names.
pub(super) fn pair(before: &Module, after: &Module, function: &str) -> Option<Vec<u8>> {
    let (mut pair, mut target) = (before.editor(), after.editor());
    pair.rename(function, "src");
    let bodies = after.globals().iter().filter(|global| global.kind == GlobalKind::Function && global.is_defined);
    for (number, body) in bodies.enumerate().filter(|(_, body)| *body.name != *function) {
        target.rename(&body.name, &format!("tgt.callee{number}"));
    }
    target.rename(function, "tgt");
    pair.join(target);
    pair.finish().ok().filter(|module| module.function("tgt").is_some()).map(|module| module.to_bytes())
}
