//! The record of a concolic run: its path conditions, and the observable values that it computes.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Block, Edge, Value};
use thimble_word::Bit;

use super::expression::{Expression, Truth};
use super::graph::{Graph, Id};

/// An instruction, with the number that [`super::Changes`] has for its function.
pub(super) type Site = (usize, Value);

/// Why a run depends on a condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It decides a branch.
    Branch,
    /// The run would be undefined without it.
    Defined,
    /// It keeps an address or a length at the value that the later expressions assume. A solution may break it.
    Pin,
}

/// Something that holds on the run's path.
#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub id: Id,
    pub role: Role,
    pub site: Site,
}

/// The key by which an output is matched with its counterpart in the run of the other function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    /// A scalar among the arguments of an external call.
    Argument {
        event: usize,
        scalar: usize,
    },
    Result {
        scalar: usize,
    },
    /// The last store to an address before an event.
    Store {
        address: u64,
        event: usize,
    },
    /// An address or a length, by its value.
    Pinned(u128),
}

/// A scalar that the two functions should agree on.
#[derive(Clone, Copy)]
pub(super) struct Output {
    pub bits: Id,
    pub poison: Id,
    pub site: Site,
    /// How many conditions came before it.
    pub conditions: usize,
}

/// One traversal of an edge, with the context by which the search distinguishes traversals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Passage {
    pub function: usize,
    pub edge: Edge,
    /// How often the run had left the same block before.
    pub trip: u8,
    /// Whether the run had already reached a changed block.
    pub is_past_change: bool,
}

/// A branch whose direction depends on the input.
pub(super) struct Fork {
    pub block: Block,
    pub taken: Passage,
    pub decider: Id,
    /// How many conditions came before its own.
    pub conditions: usize,
}

#[derive(Default)]
pub(super) struct Trace {
    pub conditions: Vec<Condition>,
    pub outputs: Vec<Output>,
    pub keys: FxHashMap<Key, usize>,
    pub forks: Vec<Fork>,
    pub passages: Vec<Passage>,
    /// The condition that would have avoided the run's undefined behaviour.
    pub remedy: Option<Condition>,
    pub is_past_change: bool,
    /// The truth values that are known to be false on the path.
    excluded: FxHashSet<Id>,
}

impl Trace {
    /// Records that a condition is false on the path. Returns whether that was not yet known.
    pub fn exclude(&mut self, graph: &Graph, truth: Truth<'_>, role: Role, site: Site) -> bool {
        if truth.0.is_constant() {
            return false;
        }
        let (id, count) = (truth.0.id(), self.conditions.len());
        let parts = match role {
            Role::Defined => graph.nodes().disjuncts(id, |id| self.excluded.insert(id)),
            Role::Branch | Role::Pin => Vec::from_iter(self.excluded.insert(id).then_some(id)),
        };
        self.conditions.extend(parts.into_iter().map(|id| Condition { id: graph.truth(id).not().0.id(), role, site }));
        self.conditions.len() > count
    }

    pub fn output(&mut self, key: Key, bits: Expression<'_>, poison: Truth<'_>, site: Site) {
        let output = Output { bits: bits.id(), poison: poison.0.id(), site, conditions: self.conditions.len() };
        let number = *self.keys.entry(key).or_insert(self.outputs.len());
        match self.outputs.get_mut(number) {
            Some(earlier) => *earlier = output,
            None => self.outputs.push(output),
        }
    }
}
