//! Checks `!alias.scope` and `!noalias`.
//!
//! An access is subject to the tags of its own instruction and of every call in progress. Two accesses of one byte, at
//! least one of them a write, conflict if the tags say that they do not alias. A scope is taken to last for a whole call
//! of its function. One that is declared in a loop ends sooner, so a conflict only makes the run doubtful.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_ir::{Function, Metadata, MetadataKind, Module, Value};
use thimble_semantics::ModRef;

use super::machine::Machine;
use super::memory::Object;

/// A scope and its domain, by the numbers of their nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Scope {
    id: u32,
    domain: u32,
}

/// The `!alias.scope` and `!noalias` lists of an instruction.
#[derive(Clone, PartialEq, Eq)]
struct Tags {
    inside: Rc<[Scope]>,
    outside: Rc<[Scope]>,
}

/// The latest access of a byte with some tags.
struct Record {
    tags: Tags,
    is_write: bool,
    time: u64,
}

/// What is known of scopes in a whole run.
#[derive(Default)]
pub(super) struct Scopes {
    /// The lists that have been read. `None` for one that is not understood.
    lists: FxHashMap<Metadata, Option<Rc<[Scope]>>>,
    records: FxHashMap<(Object, usize), SmallVec<[Record; 1]>>,
}

/// What is known of scopes in one call.
pub(super) struct CallScopes {
    entered_at: u64,
    /// The tags of the instruction that runs.
    current: Option<Tags>,
}

impl CallScopes {
    pub fn new(entered_at: u64) -> Self {
        Self { entered_at, current: None }
    }
}

impl Tags {
    /// Whether the other instruction is outside all of this one's scopes of some domain.
    fn excludes(&self, other: &Self) -> bool {
        let in_domain = |domain: u32| self.inside.iter().filter(move |it| it.domain == domain);
        self.inside.iter().any(|scope| in_domain(scope.domain).all(|it| other.outside.contains(it)))
    }
}

impl Machine<'_> {
    /// Takes note of the tags of the instruction that is about to run.
    pub(super) fn note_scopes(&mut self, function: &Function, value: Value) {
        let lists = [MetadataKind::AliasScope, MetadataKind::NoAlias].map(|kind| function[value].attachments.get(kind));
        let current = (lists != [None; 2]).then(|| {
            let [inside, outside] = lists.map(|list| list.map(|list| self.scope_list(list)).unwrap_or_default());
            Tags { inside, outside }
        });
        self.activations.last_mut().expect("an instruction runs in a call").scopes.current = current;
    }

    fn scope_list(&mut self, list: &Metadata) -> Rc<[Scope]> {
        let module = self.program.module;
        let scopes = self.scopes.lists.entry(list.clone()).or_insert_with(|| read_list(module, list)).clone();
        self.doubtful |= scopes.is_none();
        scopes.unwrap_or_default()
    }

    /// Whether the instruction that runs, or a call in progress, has tags.
    pub(super) fn is_scoped(&self) -> bool {
        self.activations.iter().any(|activation| activation.scopes.current.is_some())
    }

    pub(super) fn check_scopes(&mut self, object: Object, bytes: Range<usize>, kind: ModRef) {
        if self.doubtful || self.scopes.lists.is_empty() {
            return;
        }
        let (is_write, time) = (kind == ModRef::WRITE, self.steps);
        let tagged = self.activations.iter().filter_map(|it| Some((&it.scopes, it.scopes.current.as_ref()?)));
        for ((call, tags), offset) in tagged.flat_map(|it| bytes.clone().map(move |offset| (it, offset))) {
            let records = self.scopes.records.entry((object, offset)).or_default();
            let matters = |record: &&Record| (is_write || record.is_write) && record.time >= call.entered_at;
            self.doubtful |= records.iter().filter(matters).any(|it| tags.excludes(&it.tags) || it.tags.excludes(tags));
            match records.iter_mut().find(|record| record.is_write == is_write && record.tags == *tags) {
                Some(record) => record.time = time,
                None => records.push(Record { tags: tags.clone(), is_write, time }),
            }
        }
    }
}

fn read_list(module: &Module, list: &Metadata) -> Option<Rc<[Scope]>> {
    let scope = |node: &Metadata| {
        let (id, contents) = unique_node(module, node)?;
        Some(Scope { id, domain: unique_node(module, contents.elements().get(1)?)?.0 })
    };
    let Metadata::Tuple(nodes) = module.resolved(list)? else { return None };
    nodes.iter().map(scope).collect()
}

/// A node that names itself. One that is named by a string may be the same as a node of another number.
fn unique_node(module: &Module, node: &Metadata) -> Option<(u32, Metadata)> {
    let &Metadata::Node(number) = node else { return None };
    let contents = module.resolved(node)?;
    (contents.elements().first() == Some(node)).then_some((number, contents))
}
