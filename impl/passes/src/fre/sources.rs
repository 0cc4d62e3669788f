//! Finds where the bytes that a load reads come from, by a bounded backward walk over the preceding accesses.
//!
//! The walk records a *block entry* at the start of each block that it passes, with the location as it is expressed
//! there. Across an edge, the phis in a location are replaced by their inputs (phi translation). A block has only one
//! block entry, so a location that changes on each iteration is not followed around its loop.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_ir::{Attachment, Block, Dominators, Edge, Function, Role, Traits, Value};

use super::alias::{Aliases, Bytes, Location};
use super::numbers::Numbers;

/// How many accesses and edges one load's walk looks at.
const MAX_STEPS: usize = 500;
/// How many blocks it passes.
const MAX_BLOCK_ENTRIES: usize = 100;

enum Touch {
    Load(Bytes),
    Store(Bytes),
    /// The bytes are overwritten with contents that are not tracked.
    Fill(Bytes),
    Anything,
}

/// What is known about the bytes on an edge into a block entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    /// The bytes hold this value.
    Holding(Value),
    /// They hold what the load itself read when it last ran.
    Again,
    /// They are as they were at the block entry of this number.
    Through(usize),
    /// Nothing is known of them.
    Missing,
    /// The edge leaves an unreachable block.
    Never,
}

pub(super) struct BlockEntry {
    pub block: Block,
    location: Location,
    /// One for each edge into the block.
    pub arrivals: Vec<Arrival>,
}

pub(super) enum Sources {
    None,
    /// An access earlier in the load's own block gives its value.
    Local(Value),
    /// The block entries that the walk passed. The first is that of the load's own block.
    Behind(Vec<BlockEntry>),
}

/// The accesses of a function, block by block.
pub(super) struct Accesses<'a> {
    dominators: &'a Dominators,
    aliases: Aliases,
    all: Vec<(Value, Touch)>,
    spans: Vec<Range<usize>>,
    /// The loads that are going to be put on edges.
    on_edges: FxHashMap<Edge, Vec<(Value, Location)>>,
    /// For each block, the index of its block entry in the last walk that passed it.
    block_entries: Vec<usize>,
}

/// One load's walk.
struct Walk<'a> {
    function: &'a Function,
    numbers: &'a Numbers,
    load: Value,
    bytes: Bytes,
    steps_left: usize,
}

impl<'a> Accesses<'a> {
    pub fn new(function: &Function, dominators: &'a Dominators, numbers: &Numbers) -> Self {
        let (mut all, mut spans) = (Vec::new(), vec![0..0; function.block_bound()]);
        for &block in dominators.reverse_postorder() {
            let start = all.len();
            let touches = function.instructions(block).iter().map(|&value| (value, touch(function, numbers, value)));
            all.extend(touches.filter_map(|(value, touch)| Some((value, touch?))));
            spans[block.index()] = start..all.len();
        }
        let (aliases, block_entries) = (Aliases::new(function, dominators), vec![0; function.block_bound()]);
        Self { dominators, aliases, all, spans, on_edges: FxHashMap::default(), block_entries }
    }

    /// Whether an instruction is the access of this number. They are numbered in reverse postorder.
    pub fn is_at(&self, number: usize, value: Value) -> bool {
        self.all.get(number).is_some_and(|(access, _)| *access == value)
    }

    /// Recomputes the location of an access from the current leaders.
    pub fn refresh(&mut self, function: &Function, numbers: &Numbers, number: usize) {
        if let (access, Touch::Load(bytes) | Touch::Store(bytes) | Touch::Fill(bytes)) = &mut self.all[number] {
            let pointer = function.access(*access).map(|(pointer, _)| pointer);
            let pointer = pointer.or_else(|| Some(function.overwritten(*access)?.0)).expect("it touches known bytes");
            bytes.location = Location::of(function, numbers, pointer);
        }
    }

    /// Records a load that is going to be put on an edge, for later walks to find.
    pub fn add_on_edge(&mut self, function: &Function, numbers: &Numbers, edge: Edge, load: Value) {
        let location = Location::of(function, numbers, function[load].operands[0]);
        self.on_edges.entry(edge).or_default().push((load, location));
    }

    /// The sources of the access of this number, if it is a load.
    pub fn sources(&mut self, function: &Function, numbers: &Numbers, block: Block, number: usize) -> Sources {
        let (load, Touch::Load(bytes)) = &self.all[number] else { return Sources::None };
        let mut walk = Walk { function, numbers, load: *load, bytes: bytes.clone(), steps_left: MAX_STEPS };
        match self.scan(&mut walk, block, self.spans[block.index()].start..number) {
            Some(Arrival::Holding(value)) => Sources::Local(value),
            Some(_) => Sources::None,
            None => Sources::Behind(self.walk_from(walk, block)),
        }
    }

    fn walk_from(&mut self, mut walk: Walk<'_>, block: Block) -> Vec<BlockEntry> {
        let mut block_entries = vec![BlockEntry { block, location: walk.bytes.location.clone(), arrivals: Vec::new() }];
        self.block_entries[block.index()] = 0;
        let mut next = 0;
        while let Some(block_entry) = block_entries.get(next) {
            let edges = walk.function.incoming(block_entry.block);
            block_entries[next].arrivals =
                edges.iter().map(|&edge| self.follow(&mut walk, &mut block_entries, next, edge)).collect();
            next += 1;
        }
        block_entries
    }

    fn follow(&mut self, walk: &mut Walk<'_>, block_entries: &mut Vec<BlockEntry>, from: usize, edge: Edge) -> Arrival {
        let (function, source) = (walk.function, walk.function.source(edge));
        if !self.dominators.is_reachable(source) {
            return Arrival::Never;
        }
        walk.bytes.location = walk.before_edge(&block_entries[from].location, edge);
        let mut waiting = self.on_edges.get(&edge).into_iter().flatten();
        if let Some(&(load, _)) =
            waiting.find(|(load, location)| *location == walk.bytes.location && walk.accepts(*load))
        {
            return Arrival::Holding(load);
        }
        // A load that has yet to be inserted on this edge does not exist in the edge's source block.
        if walk.bytes.location.values().any(|value| !function.has_value(value)) {
            return Arrival::Missing;
        }
        if let Some(arrival) = self.scan(walk, source, self.spans[source.index()].clone()) {
            return arrival;
        }
        let number = self.block_entries[source.index()];
        match block_entries.get(number).filter(|block_entry| block_entry.block == source) {
            Some(block_entry) if block_entry.location == walk.bytes.location => Arrival::Through(number),
            None if block_entries.len() < MAX_BLOCK_ENTRIES => {
                self.block_entries[source.index()] = block_entries.len();
                block_entries.push(BlockEntry {
                    block: source,
                    location: walk.bytes.location.clone(),
                    arrivals: Vec::new(),
                });
                Arrival::Through(block_entries.len() - 1)
            }
            _ => Arrival::Missing,
        }
    }

    /// Scans some accesses of a block backward. Returns `None` if the walk can continue from the start of the block.
    fn scan(&self, walk: &mut Walk<'_>, block: Block, span: Range<usize>) -> Option<Arrival> {
        let (function, numbers) = (walk.function, walk.numbers);
        for (access, touch) in self.all[span].iter().rev() {
            if !walk.spend(1) {
                return Some(Arrival::Missing);
            }
            let is_same = |bytes: &Bytes| bytes.location == walk.bytes.location;
            let may_change = match touch {
                Touch::Load(bytes) if is_same(bytes) && *access == walk.load => return Some(Arrival::Again),
                Touch::Load(bytes) if is_same(bytes) && walk.accepts(*access) => {
                    return Some(Arrival::Holding(numbers.leader(*access)));
                }
                Touch::Store(bytes) if is_same(bytes) && walk.accepts_stored(*access) => {
                    return Some(Arrival::Holding(numbers.leader(function[*access].operands[0])));
                }
                Touch::Load(_) => false,
                Touch::Store(bytes) | Touch::Fill(bytes) => self.aliases.may_overlap(function, bytes, &walk.bytes),
                Touch::Anything => self.aliases.may_reach(function, *access, &walk.bytes),
            };
            if may_change {
                return Some(Arrival::Missing);
            }
        }
        let is_made_here = |value: Value| function.block_of(value) == Some(block) && !function[value].is_phi();
        let ends = block == function.entry() || walk.bytes.location.values().any(is_made_here);
        (ends || !walk.spend(function.incoming(block).len())).then_some(Arrival::Missing)
    }
}

impl Walk<'_> {
    fn spend(&mut self, steps: usize) -> bool {
        self.steps_left.checked_sub(steps).map(|left| self.steps_left = left).is_some()
    }

    fn has_type(&self, value: Value) -> bool {
        self.function[value].ty == self.function[self.load].ty
    }

    /// Whether another load of the same bytes can replace this one: it must not be poison in more cases.
    fn accepts(&self, other: Value) -> bool {
        let (own, theirs) = (&self.function[self.load].attachments, &self.function[other].attachments);
        let is_defined = self.function[other].promise().is_some_and(|promise| promise.well_defined);
        let is_harmless = |attachment: &Attachment| match attachment.kind.role() {
            Role::Poison => is_defined || own.has(attachment),
            Role::Unknown => false,
            Role::Undefined | Role::Hint | Role::Directive | Role::Abi => true,
        };
        self.has_type(other) && theirs.iter().all(is_harmless)
    }

    /// Whether the value of a store to the same bytes can replace this load. `!captures` restricts only the copy of the
    /// pointer in memory, so the stored value itself is a valid replacement.
    fn accepts_stored(&self, store: Value) -> bool {
        let node = &self.function[store];
        self.has_type(node.operands[0]) && node.attachments.with_role(Role::Unknown).next().is_none()
    }

    fn before_edge(&self, location: &Location, edge: Edge) -> Location {
        let function = self.function;
        let is_set = |value: Value| function.block_of(value) == Some(function.target(edge));
        if !location.values().any(is_set) {
            return location.clone();
        }
        location.renamed(
            function,
            self.numbers,
            |value| if is_set(value) { function.phi_input(value, edge) } else { value },
        )
    }
}

fn touch(function: &Function, numbers: &Numbers, value: Value) -> Option<Touch> {
    let opaque = function[value].opaque()?;
    let bytes = |pointer, size, tag| Bytes { location: Location::of(function, numbers, pointer), size, tag };
    if let Some((pointer, access)) = function.access(value).filter(|(_, access)| access.plain) {
        let bytes = bytes(pointer, access.size, function.access_tag(value).cloned());
        let is_token = matches!(function[value].ty, thimble_ir::Type::Token(_));
        return (!is_token).then(|| if function.is_load(value) { Touch::Load(bytes) } else { Touch::Store(bytes) });
    }
    opaque.summary().traits.contains(Traits::WRITES).then(|| match function.overwritten(value) {
        Some((pointer, size)) => Touch::Fill(bytes(pointer, size, None)),
        None => Touch::Anything,
    })
}
