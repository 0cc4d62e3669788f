//! Finds the entities of a module that its functions depend on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Editor, write};
use crate::read::{Entity, EntityKind, entities};
use crate::{Function, Module, Symbol};

/// The places of the entities with each symbol.
struct Index(FxHashMap<Symbol, SmallVec<[usize; 1]>>);

impl Index {
    fn new(entities: &[Entity]) -> Self {
        let mut places: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for (place, entity) in entities.iter().enumerate() {
            places.entry(entity.symbol.clone()).or_default().push(place);
        }
        Self(places)
    }

    /// The indices of the entities that `pending` refers to, directly or indirectly. `None` if their text, with that of
    /// `pending`, exceeds `most_bytes`.
    fn needed_by<'a>(
        &self,
        entities: &'a [Entity],
        mut pending: Vec<&'a Entity>,
        mut most_bytes: usize,
    ) -> Option<BTreeSet<usize>> {
        let mut needed = BTreeSet::new();
        while let Some(entity) = pending.pop() {
            most_bytes = most_bytes.checked_sub(entity.text.len())?;
            let named = entity.names().filter_map(|symbol| self.0.get(&symbol)).flatten();
            pending.extend(named.filter(|&&place| needed.insert(place)).map(|&place| &entities[place]));
        }
        Some(needed)
    }
}

fn is_target(entity: &Entity) -> bool {
    matches!(entity.symbol, Symbol::Triple | Symbol::DataLayout)
}

impl Editor {
    /// Removes everything but the target, the module's flags, the functions with bodies, and what those refer to.
    /// Returns whether anything was removed.
    pub fn remove_unused(&mut self) -> bool {
        let flags = Symbol::NamedNode("llvm.module.flags".into());
        let is_root = |it: &Entity| it.kind == EntityKind::Definition || is_target(it) || it.symbol == flags;
        let roots = self.entities.iter().filter(|entity| is_root(entity)).collect();
        let needed = Index::new(&self.entities).needed_by(&self.entities, roots, usize::MAX);
        let (needed, count, mut places) = (needed.expect("there is no limit"), self.entities.len(), 0..);
        self.entities.retain(|entity| places.next().is_some_and(|place| needed.contains(&place)) || is_root(entity));
        self.entities.len() < count
    }
}

/// Makes small modules of single functions, as `llvm-extract` does. Each takes time in proportion to its own size.
pub struct Extractor {
    /// The module with declarations in place of its bodies.
    entities: Vec<Entity>,
    index: Index,
}

impl Extractor {
    /// One for the functions of this module.
    pub fn new(module: &Module) -> Self {
        // No function has an empty name, so all become declarations.
        let entities = entities(&module.extract_original("")).map(|(all, _)| all).unwrap_or_default();
        Self { index: Index::new(&entities), entities }
    }

    /// A module with a version of one of the functions and with what that needs, if those take at most `most_bytes`.
    /// The function is visible to other modules and has no metadata in its header.
    pub fn extract(&self, function: &Function, most_bytes: usize) -> Option<Vec<u8>> {
        let mut definition = entities(function.to_string().as_bytes()).ok()?.0.pop()?;
        definition.expose();
        let needed = self.index.needed_by(&self.entities, vec![&definition], most_bytes)?;
        let targets = [Symbol::Triple, Symbol::DataLayout].map(|symbol| self.index.0.get(&symbol));
        let places: BTreeSet<_> = targets.into_iter().flatten().flatten().copied().chain(needed).collect();
        let others = places.iter().map(|&place| &self.entities[place]).filter(|it| it.symbol != definition.symbol);
        let mut all: Vec<_> = others.chain([&definition]).collect();
        // A type must be defined before its size is needed.
        all.sort_by_key(|entity| match (&entity.symbol, entity.kind) {
            _ if is_target(entity) => 0,
            (Symbol::Type(_) | Symbol::Comdat(_) | Symbol::Global(_), EntityKind::Other) => 1,
            (symbol, _) if *symbol == definition.symbol => 2,
            _ => 3,
        });
        Some(write(all))
    }
}
