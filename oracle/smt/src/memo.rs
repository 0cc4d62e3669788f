//! Remembers costly answers for the whole process.
//!
//! The steps of a pipeline, and the attempts to prove one function, ask many of the same formulas. An answer depends on
//! its key alone, and the caller charges the same work whether or not it was remembered. So no verdict depends on this.

use std::hash::Hash;
use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;

use crate::term::Query;

/// How many nodes the remembered formulas may have together. Beyond that, all are forgotten.
const MAX_NODES: usize = 500_000;

/// The answers to formulas, each under the limit that was set for it.
pub(crate) struct Memo<L, A>(LazyLock<Mutex<Entries<L, A>>>);

struct Entries<L, A> {
    answers: FxHashMap<L, FxHashMap<Query, A>>,
    nodes: usize,
}

impl<L: Eq + Hash, A: Copy> Memo<L, A> {
    pub const fn new() -> Self {
        Self(LazyLock::new(|| Mutex::new(Entries { answers: FxHashMap::default(), nodes: 0 })))
    }

    pub fn get(&self, query: &Query, limit: &L) -> Option<A> {
        self.0.lock().ok()?.answers.get(limit)?.get(query).copied()
    }

    pub fn put(&self, query: &Query, limit: L, answer: A) {
        let Ok(mut entries) = self.0.lock() else { return };
        if entries.nodes > MAX_NODES {
            *entries = Entries { answers: FxHashMap::default(), nodes: 0 };
        }
        entries.nodes += query.len();
        entries.answers.entry(limit).or_default().insert(query.clone(), answer);
    }
}
