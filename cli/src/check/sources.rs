//! The modules that `thimble check` compares, and which functions of them.

use std::sync::Arc;

use thimble_fuzz::External;
use thimble_ir::{GlobalKind, Module, Quoted};

use super::Question;
use crate::input::{self, display_name, is_standard, read_module};
use crate::outcome::Failure;

/// An original and a result, or one module that has both.
pub struct Sources {
    before: Module,
    after: Option<Module>,
    /// What messages call the original.
    name: String,
}

impl Sources {
    /// Reads the files, and runs the optimizer if there is one.
    pub fn read(question: &Question) -> Result<Self, Failure> {
        if is_standard(&question.before) && question.after.as_deref().is_some_and(is_standard) {
            return Err(Failure::new("only one of BEFORE and AFTER can be standard input"));
        }
        let before = read_module(&question.before)?;
        let after = match (&question.after, &question.against) {
            (Some(path), _) => Some(read_module(path)?),
            (_, Some(command)) => {
                let mut optimizer = External::new(command, question.timeout);
                optimizer.to_text = input::to_text;
                Some(
                    optimizer
                        .run(&before)
                        .map_err(|cause| Failure::new(format_args!("the command failed: {cause}")))?,
                )
            }
            _ => None,
        };
        Ok(Self { before, after, name: display_name(&question.before) })
    }

    pub fn modules(&self) -> [&Module; 2] {
        [&self.before, self.after.as_ref().unwrap_or(&self.before)]
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn has_two_modules(&self) -> bool {
        self.after.is_some()
    }

    /// The names of each original function and its result: all, or those that are `wanted`.
    pub(super) fn pairs(&self, wanted: &[String]) -> Result<Vec<[Arc<str>; 2]>, Failure> {
        let [before, after] = self.modules();
        let counterpart = |name: &str| match self.after {
            Some(_) => Some(Arc::from(name)),
            None => name.strip_prefix("src").map(|suffix| Arc::from(format!("tgt{suffix}"))),
        };
        let pairs = definitions(before).filter_map(|name| Some([name.clone(), counterpart(&name)?]));
        let (mut pairs, lone): (Vec<_>, Vec<_>) = pairs.partition(|[_, name]| defines(after, name));
        if self.after.is_none() && (pairs.is_empty() || !lone.is_empty()) {
            let [source, target] = lone.first().map_or(["src", "tgt"], |[source, target]| [source, target]).map(Quoted);
            let name = &self.name;
            return Err(Failure::new(format_args!(
                "{name} must define both @{source} and @{target}, or be given with AFTER or --against CMD"
            )));
        }
        let wanted: Vec<_> = wanted.iter().map(|name| name.strip_prefix('@').unwrap_or(name)).collect();
        if let Some(name) = wanted.iter().find(|&&name| !pairs.iter().any(|[old, _]| **old == *name)) {
            return Err(Failure::new(format_args!("@{} is not defined both before and after", Quoted(name))));
        }
        pairs.retain(|[name, _]| wanted.is_empty() || wanted.contains(&&**name));
        Ok(pairs)
    }
}

/// The functions that have bodies, in the order written.
pub(super) fn definitions(module: &Module) -> impl Iterator<Item = Arc<str>> {
    module.globals().iter().filter(|global| defines(module, &global.name)).map(|global| global.name.clone())
}

fn defines(module: &Module, name: &str) -> bool {
    module.global(name).is_some_and(|global| global.kind == GlobalKind::Function && global.is_defined)
}
