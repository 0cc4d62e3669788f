//! Which functions are compared with which.

use std::fmt;
use std::sync::Arc;

use thimble_ir::{GlobalKind, Module, Quoted};

/// How the names of an original and its result start, or else end, in a module that has both.
const PREFIXES: [&str; 2] = ["src", "tgt"];
const SUFFIXES: [&str; 2] = ["_src", "_tgt"];

/// The functions to compare.
pub struct Pairing {
    /// The names of each original and its result, in the order of the originals.
    pub pairs: Vec<[Arc<str>; 2]>,
    /// The functions that lack their partners.
    pub unpaired: Vec<Unpaired>,
    /// Whether these are two whole modules, so that all else in them is compared too.
    pub is_of_modules: bool,
}

/// A function that is named as an original or a result, and has no partner.
pub struct Unpaired {
    /// Its name.
    pub name: Arc<str>,
    /// The name that its partner would have.
    pub partner: String,
}

/// A function that was asked for, but is not among those to compare.
pub struct NotPaired(String);

impl Pairing {
    /// The functions of one name in two modules.
    pub fn of_modules([before, after]: [&Module; 2]) -> Self {
        let pairs = definitions(before).filter(|name| defines(after, name)).map(|name| [name.clone(), name]).collect();
        Self { pairs, unpaired: Vec::new(), is_of_modules: true }
    }

    /// In one module, `@srcX` with `@tgtX` and `@X_src` with `@X_tgt`.
    pub fn within(module: &Module) -> Self {
        let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
        for name in definitions(module) {
            let [results, originals] = [0, 1].map(|side| partners(&name, side));
            let is_defined = |partner: &&String| defines(module, partner);
            pairs.extend(results.iter().filter(is_defined).map(|result| [name.clone(), result.as_str().into()]));
            let all = [results, originals].concat();
            if let Some(partner) = all.first().filter(|_| !all.iter().any(|partner| is_defined(&partner))) {
                unpaired.push(Unpaired { name, partner: partner.clone() });
            }
        }
        Self { pairs, unpaired, is_of_modules: false }
    }

    /// Only the functions of these names, with their partners.
    pub fn narrowed(mut self, wanted: &[String]) -> Result<Self, NotPaired> {
        let is_wanted = |name: &Arc<str>| wanted.iter().any(|wanted| **name == **wanted);
        self.pairs.retain(|names| names.iter().any(is_wanted));
        self.unpaired.retain(|function| is_wanted(&function.name));
        let kept = || self.pairs.iter().flatten().chain(self.unpaired.iter().map(|function| &function.name));
        match wanted.iter().find(|wanted| !kept().any(|name| **name == ***wanted)) {
            Some(name) => Err(NotPaired(name.clone())),
            None => Ok(Self { is_of_modules: false, ..self }),
        }
    }
}

/// The possible names of a function's partner, if the function is on this side: 0 for the original, 1 for the result.
fn partners(name: &str, side: usize) -> Vec<String> {
    let by_prefix = name.strip_prefix(PREFIXES[side]).map(|rest| [PREFIXES[1 - side], rest].concat());
    let by_suffix = name.strip_suffix(SUFFIXES[side]).map(|rest| [rest, SUFFIXES[1 - side]].concat());
    by_prefix.into_iter().chain(by_suffix).collect()
}

/// The functions that have bodies, in the order written.
pub(crate) fn definitions(module: &Module) -> impl Iterator<Item = Arc<str>> {
    module.globals().iter().filter(|global| defines(module, &global.name)).map(|global| global.name.clone())
}

fn defines(module: &Module, name: &str) -> bool {
    module.global(name).is_some_and(|global| global.kind == GlobalKind::Function && global.is_defined)
}

impl fmt::Display for Unpaired {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "@{}: not checked, as @{} is not defined", Quoted(&self.name), Quoted(&self.partner))
    }
}

impl fmt::Display for NotPaired {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "@{} is not defined both before and after", Quoted(&self.0))
    }
}
