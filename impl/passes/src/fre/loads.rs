//! Load elimination: replaces a load by a value that was stored or loaded earlier.
//!
//! One sweep in reverse postorder both numbers values and looks up loads, so a reloaded pointer has its leader before
//! the loads through it are examined. For the same reason, a phi is created immediately where different values meet at
//! a join. Loads that move to edges are inserted only at the end, so the CFG does not change during the sweep.

use std::collections::BTreeMap;

use thimble_certificate::{Reuse, Rewrite};
use thimble_ir::{Block, Constant, Dominators, Edge, Function, Node, Op, Value};

use super::apply;
use super::flow::Flow;
use super::numbers::Numbers;
use super::partial::Mover;
use super::sources::{Accesses, Arrival, BlockEntry, Sources};
use crate::Loops;
use crate::rounds::{Checked, Rounds};

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let loops = rounds.options.loops;
    rounds.apply_any(function, |function| {
        let dominators = function.dominators();
        let mut sweep = Sweep::new(function, &dominators, loops);
        dominators.reverse_postorder().iter().for_each(|&block| sweep.visit(block));
        sweep.finish()
    })
}

struct Sweep<'a> {
    function: &'a mut Function,
    flow: Flow<'a>,
    numbers: Numbers,
    accesses: Accesses<'a>,
    /// How many accesses have been visited.
    visited: usize,
    mover: Mover<'a>,
    /// The instructions to insert on each edge at the end of the sweep.
    waiting: BTreeMap<Edge, Vec<Value>>,
    moved: Vec<(Value, Value)>,
}

/// What the loaded bytes hold at a block entry.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Unseen,
    Value(Value),
    /// A new phi at the block entry of this number.
    Phi(usize),
}

impl<'a> Sweep<'a> {
    fn new(function: &'a mut Function, dominators: &'a Dominators, loops: Loops) -> Self {
        let numbers = Numbers::new(function);
        Self {
            flow: Flow::plain(function, dominators),
            accesses: Accesses::new(function, dominators, &numbers),
            visited: 0,
            mover: Mover::new(function, dominators, loops),
            waiting: BTreeMap::new(),
            moved: Vec::new(),
            numbers,
            function,
        }
    }

    fn visit(&mut self, block: Block) {
        let originals = self.function.instructions(block).iter().copied();
        for value in originals.filter(|&value| self.numbers.is_original(value)).collect::<Vec<_>>() {
            let leader = if self.accesses.is_at(self.visited, value) {
                self.visited += 1;
                self.look_up(block, value, self.visited - 1).unwrap_or(value)
            } else {
                self.numbers.find(self.function, &self.flow, block, value)
            };
            self.numbers.set(value, leader);
        }
    }

    fn finish(self) -> Option<(Rewrite, usize)> {
        let replaced = self.numbers.replaced();
        let count = replaced.len();
        (count > 0).then(|| {
            apply::place_on_edges(self.function, self.flow.dominators, &Vec::from_iter(self.waiting));
            apply::substitute(self.function, &self.numbers);
            (Rewrite::Reuse(Reuse { replaced, moved: self.moved, decisions: Vec::new() }), count)
        })
    }

    fn look_up(&mut self, block: Block, load: Value, number: usize) -> Option<Value> {
        self.accesses.refresh(self.function, &self.numbers, number);
        let mut block_entries = match self.accesses.sources(self.function, &self.numbers, block, number) {
            Sources::None => return None,
            Sources::Local(value) => return Some(value),
            Sources::Behind(block_entries) => block_entries,
        };
        for gap in self.mover.fill_gaps(self.function, &self.numbers, load, &block_entries)? {
            let early = *gap.instructions.last().expect("a gap is filled with a load");
            block_entries[gap.block_entry].arrivals[self.function.position(gap.edge)] = Arrival::Holding(early);
            self.accesses.add_on_edge(self.function, &self.numbers, gap.edge, early);
            self.waiting.entry(gap.edge).or_default().extend(gap.instructions);
            self.moved.push((early, load));
        }
        Some(self.join(load, &block_entries))
    }

    /// The value at the first block entry, with new phis where needed. Every path to it must provide a value.
    fn join(&mut self, load: Value, block_entries: &[BlockEntry]) -> Value {
        let contents = self.contents(block_entries);
        let (ty, name) = (self.function[load].ty, self.function[load].name.clone());
        let mut phis = vec![None; block_entries.len()];
        for number in (0..block_entries.len()).filter(|&number| contents[number] == Content::Phi(number)) {
            phis[number] = Some(self.function.create(Node { name: name.clone(), ..Node::new(Op::Phi, ty, &[]) }));
        }
        let value = |function: &mut Function, content| match content {
            Content::Unseen => function.constant(ty, Constant::Poison),
            Content::Value(value) => value,
            Content::Phi(number) => phis[number].expect("a block_entry that had a phi keeps it"),
        };
        for (block_entry, phi) in
            block_entries.iter().zip(&phis).filter_map(|(block_entry, &phi)| Some((block_entry, phi?)))
        {
            let inputs = block_entry.arrivals.iter().map(|&arrival| value(self.function, brought(arrival, &contents)));
            self.function.node_mut(phi).operands = inputs.collect();
            self.function.insert(block_entry.block, 0, &[phi]);
        }
        value(self.function, contents[0])
    }

    /// Computes the content at each block entry, optimistically assuming that none needs a phi until two different
    /// contents meet there. Entries that the first one does not depend on stay `Unseen`.
    fn contents(&self, block_entries: &[BlockEntry]) -> Vec<Content> {
        let mut order = needed(block_entries);
        order.sort_unstable_by_key(|&number| self.flow.dominators.rank(block_entries[number].block));
        let mut contents = vec![Content::Unseen; block_entries.len()];
        // A load that has yet to be inserted on an edge can only be used by a phi.
        let is_waiting = |content| matches!(content, Content::Value(value) if !self.function.has_value(value));
        loop {
            let mut has_changed = false;
            for &number in &order {
                let own = Content::Phi(number);
                let arriving = block_entries[number].arrivals.iter().map(|&arrival| brought(arrival, &contents));
                let mut arriving = arriving.filter(|&content| content != Content::Unseen);
                let first = arriving.next().unwrap_or(Content::Unseen);
                let is_one = contents[number] != own && !is_waiting(first) && arriving.all(|other| other == first);
                let content = if is_one { first } else { own };
                has_changed |= std::mem::replace(&mut contents[number], content) != content;
            }
            if !has_changed {
                return contents;
            }
        }
    }
}

fn brought(arrival: Arrival, contents: &[Content]) -> Content {
    match arrival {
        Arrival::Holding(value) => Content::Value(value),
        Arrival::Again => contents[0],
        Arrival::Through(number) => contents[number],
        Arrival::Never => Content::Unseen,
        Arrival::Missing => unreachable!("every gap on the way to the load is filled"),
    }
}

/// The block entries that the content of the first one depends on.
fn needed(block_entries: &[BlockEntry]) -> Vec<usize> {
    let (mut is_needed, mut order, mut next) = (vec![false; block_entries.len()], vec![0], 0);
    is_needed[0] = true;
    while let Some(&number) = order.get(next) {
        for &arrival in &block_entries[number].arrivals {
            if let Arrival::Through(earlier) = arrival
                && !std::mem::replace(&mut is_needed[earlier], true)
            {
                order.push(earlier);
            }
        }
        next += 1;
    }
    order
}
