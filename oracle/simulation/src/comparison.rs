//! What two modules have in common, whatever numbers they give their metadata, attribute groups and types.
//!
//! The oracle trusts this. Two functions can be compared only if they have the same interface and target, and if all
//! that they name means the same in both modules. The body of a callee is left to that function's own verdict.

mod catalogue;
mod pair;
mod spelling;

use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::catalogue::{Catalogue, Name};
pub use self::pair::Pair;
pub use self::spelling::Spelling;
use self::spelling::{Kind, Speller};
use crate::{Function, FunctionTraits, Module, Quoted, Reason, Side};

/// An original module and an optimizer's result. They may be one module.
pub struct Comparison<'m> {
    catalogues: [Catalogue<'m>; 2],
    /// What both define, differently. A variable whose initial value names one of these is one of these.
    changed: FxHashSet<Name>,
    /// The functions that differ in what they promise of their results. Their own proofs cover that.
    adjusted: FxHashSet<Name>,
    /// What has two attributes of one kind in its header, in both modules.
    overridden: FxHashSet<Name>,
}

/// How two functions relate, by their text.
pub enum Likeness<'m> {
    /// They are the same, but for spelling and debug information, and so is all that they name.
    Identical,
    /// They differ, and a proof may relate them.
    Comparable(Box<Pair<'m>>),
    /// No proof can.
    Incomparable(Mismatch),
}

/// Why two functions, or two modules, cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The data layout or the target triple differs.
    Target,
    /// The module's assembly differs.
    Assembly,
    /// The function's type, linkage or attributes differ.
    Signature,
    /// The global of this name differs.
    Global(Arc<str>),
    /// Only the result has the global of this name, and puts it in a section, such as that of constructors.
    NewInSection(Arc<str>),
    /// The type of this name differs.
    Type(Arc<str>),
    /// The reader does not understand a body.
    Untouchable(Reason),
    /// The function's meaning rests on its control flow in a way that is not modelled.
    Unmodelled,
    /// Something has two attributes, or two pieces of metadata, of one kind. LLVM keeps only the last.
    Overridden,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target => write!(out, "the data layout or the target differs"),
            Self::Assembly => write!(out, "the module's assembly differs"),
            Self::Signature => write!(out, "the signature differs"),
            Self::Global(name) => write!(out, "@{} differs", Quoted(name)),
            Self::NewInSection(name) => {
                write!(out, "@{} is new, in a section that may give it an effect", Quoted(name))
            }
            Self::Type(name) => write!(out, "the type %{} differs", Quoted(name)),
            Self::Untouchable(reason) => write!(out, "a body is not understood: {reason}"),
            Self::Unmodelled => write!(out, "GPU code, coroutines, funclets and `swifterror` are not modelled"),
            Self::Overridden => write!(out, "an attribute or metadata is given twice; `opt -S` keeps the last"),
        }
    }
}

impl<'m> Comparison<'m> {
    /// Compares all that is outside the bodies of functions, as the modules were read.
    pub fn new(before: &'m Module, after: &'m Module) -> Self {
        let catalogues = [before, after].map(Catalogue::new);
        let (mut pending, mut adjusted, mut overridden) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        let mut users: FxHashMap<Name, Vec<&Name>> = FxHashMap::default();
        let mut speller = Speller::new(&catalogues);
        for (name, old) in catalogues[0].entities() {
            let Some(new) = catalogues[1].entity(name) else { continue };
            let [old, new] = [(Side::Before, old), (Side::After, new)].map(|(side, it)| speller.entity(side, it));
            old.names().for_each(|used| users.entry(used.clone()).or_default().push(name));
            overridden.extend(old.has_rivals.then(|| name.clone()));
            if speller.are_equal(&old, &new) {
            } else if catalogues[0].is_final_definition(name) && speller.are_equal_but_for_result(&old, &new) {
                adjusted.insert(name.clone());
            } else {
                pending.push(name);
            }
        }
        let mut changed = FxHashSet::default();
        while let Some(name) = pending.pop() {
            if changed.insert(name.clone()) {
                pending.extend(users.remove(name).unwrap_or_default());
            }
        }
        Self { catalogues, changed, adjusted, overridden }
    }

    /// What differs apart from functions with bodies, in the order of the original.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let [before, after] = &self.catalogues;
        let whole = [
            (before.target != after.target, Mismatch::Target),
            (before.assembly != after.assembly, Mismatch::Assembly),
        ];
        // A function with a body has a verdict or counts as removed, unless a variable or an alias has taken its name.
        let is_covered =
            |name: &Name| before.body(name).is_some() && after.entity(name).is_some_and(|it| it.is_function);
        let changed = before.entities().filter(|(name, _)| self.changed.contains(name) && !is_covered(name));
        let placed = after.entities().filter_map(|(name, entity)| match name {
            Name::Global(global) if before.entity(name).is_none() && entity.has_section() => {
                Some(Mismatch::NewInSection(global.clone()))
            }
            _ => None,
        });
        let whole = whole.into_iter().filter_map(|(differs, mismatch)| differs.then_some(mismatch));
        whole.chain(changed.map(|(name, _)| name.mismatch())).chain(placed).collect()
    }

    /// How a function that the original defines relates to one that the result defines. `None` if either does not.
    pub fn likeness(&self, names: [&str; 2]) -> Option<Likeness<'_>> {
        let keys = names.map(|name| Name::Global(name.into()));
        let [old, new] = [0, 1].map(|side| self.catalogues[side].body(&keys[side]));
        let (bodies, mut speller) = ([old?, new?], Speller::new(&self.catalogues));
        let [old, new] = Side::BOTH.map(|side| speller.spell(side, bodies[side as usize], Kind::Definition));
        let named = || old.names().chain(new.names());
        if self.catalogues[0].target != self.catalogues[1].target {
            return Some(Likeness::Incomparable(Mismatch::Target));
        }
        if let Some(name) = named().find(|name| self.changed.contains(name)) {
            return Some(Likeness::Incomparable(name.mismatch()));
        }
        let [old_labels, new_labels] = [0, 1].map(|side| self.catalogues[side].addressed_labels(names[side]));
        if !named().any(|name| self.adjusted.contains(name))
            && old_labels == new_labels
            && speller.are_equal(&old, &new)
        {
            return Some(Likeness::Identical);
        }
        // The reader believes both of two rivals, so a proof could rest on the one that does not count.
        if old.has_rivals || new.has_rivals || named().any(|name| self.overridden.contains(name)) {
            return Some(Likeness::Incomparable(Mismatch::Overridden));
        }
        Some(self.pair(names).map_or_else(Likeness::Incomparable, |pair| Likeness::Comparable(Box::new(pair))))
    }

    fn pair(&self, names: [&str; 2]) -> Result<Pair<'_>, Mismatch> {
        const UNMODELLED: FunctionTraits = FunctionTraits::GPU
            .union(FunctionTraits::COROUTINE)
            .union(FunctionTraits::FUNCLETS)
            .union(FunctionTraits::SWIFT_ERROR);
        let mut speller = Speller::new(&self.catalogues);
        let [old, new] = Side::BOTH.map(|side| {
            let header = self.catalogues[side as usize].entity(&Name::Global(names[side as usize].into()));
            speller.entity(side, header.expect("a function with a body has a header"))
        });
        if !speller.are_equal_but_for_result(&old, &new) {
            return Err(Mismatch::Signature);
        }
        let [before, after] = [0, 1].map(|side| self.catalogues[side].function(names[side]));
        let functions = [before?, after?];
        let signatures = functions.map(|function| function.signature());
        // The proof knows of a result's attributes only what their promise tells.
        let is_told = signatures.iter().all(|signature| {
            signature.result.width().is_some()
                && signature.result_attributes.range.as_ref().is_none_or(|range| !range.is_empty())
        });
        if !is_told && !speller.are_equal(&old, &new) {
            return Err(Mismatch::Signature);
        }
        if signatures.iter().any(|signature| signature.traits.intersects(UNMODELLED)) {
            return Err(Mismatch::Unmodelled);
        }
        if functions.into_iter().any(has_rival_metadata) {
            return Err(Mismatch::Overridden);
        }
        Ok(Pair::new(functions, speller, old.has_attribute("mustprogress") || old.has_attribute("willreturn")))
    }
}

fn has_rival_metadata(function: &Function) -> bool {
    function.all_instructions().map(|value| &function[value].attachments).any(|attachments| {
        attachments.iter().any(|attachment| attachments.get(&attachment.kind) != Some(&attachment.node))
    })
}
