//! Control-flow graphs prepared for display in a report or as DOT. They hold only text and numbers.

mod checksum;
pub mod dot;
pub mod sources;
pub mod threads;

use std::collections::BTreeSet;

use serde::Serialize;
use thimble_ir::{Block, Edge, Function, Op, Printer};
use thimble_word::to_signed;

use self::sources::{SourceLine, SourceLines};
use crate::ranges::listing::{BlockListing, ValueRange};
use crate::ranges::survey;

/// A function's graph, or a part of it. Its nodes are numbered as its blocks are.
#[derive(Serialize)]
pub struct Graph {
    pub title: String,
    pub nodes: Vec<Node>,
    pub marked: Mark,
}

#[derive(Serialize)]
pub struct Node {
    pub id: u32,
    pub label: String,
    /// Whether threading made it.
    pub copy: bool,
    /// The ranges and relations that hold in it.
    pub known: Vec<String>,
    /// Each instruction, with the range of its result.
    pub code: Vec<(String, Option<String>)>,
    /// The outgoing edges. In a partial graph, their targets may be missing.
    pub arrows: Vec<Arrow>,
    pub source: Vec<SourceLine>,
}

#[derive(Serialize)]
pub struct Arrow {
    pub to: u32,
    /// The label of its target.
    pub target: String,
    /// The value of the condition that selects it, or nothing if there is no choice.
    pub label: String,
    pub possible: bool,
    pub known: Vec<String>,
}

/// The nodes and arrows of some paths.
#[derive(Clone, Default, Serialize)]
pub struct Mark {
    pub nodes: BTreeSet<u32>,
    pub arrows: BTreeSet<(u32, u32)>,
}

impl Mark {
    pub fn along(path: &[Block]) -> Self {
        Self::default().and(path)
    }

    /// The same with one more path.
    pub fn and(mut self, path: &[Block]) -> Self {
        self.nodes.extend(path.iter().map(|block| block.as_u32()));
        self.arrows.extend(path.windows(2).map(|step| (step[0].as_u32(), step[1].as_u32())));
        self
    }
}

impl Graph {
    /// A whole function, with what the ranger knows.
    pub fn new(title: &str, function: &Function, sources: Option<&SourceLines>) -> Self {
        Self::of_blocks(title, function, function.blocks(), sources)
    }

    /// Some of its blocks.
    pub fn of_blocks(title: &str, function: &Function, blocks: &[Block], sources: Option<&SourceLines>) -> Self {
        Self::listed(title, function, blocks, survey::of_blocks(function, blocks).blocks, sources)
    }

    /// A whole function, without asking the ranger.
    pub fn of_code(title: &str, function: &Function) -> Self {
        Self::listed(title, function, function.blocks(), survey::of_code(function), None)
    }

    /// A path drawn as a chain, with one node for each visit to a block.
    pub fn of_path(title: &str, function: &Function, path: &[Block]) -> Self {
        let mut graph = Self::listed(title, function, path, survey::of_path(function, path).blocks, None);
        for (number, node) in (0..).zip(&mut graph.nodes) {
            let next = path.get(number as usize + 1).map(|block| block.as_u32());
            let others = node.arrows.iter().filter(|arrow| !arrow.possible && Some(arrow.to) != next);
            node.known.extend(others.map(|arrow| format!("to {}: never taken", arrow.target)));
            node.arrows.retain(|arrow| Some(arrow.to) == next);
            node.arrows.iter_mut().for_each(|arrow| arrow.to = number + 1);
            node.id = number;
        }
        graph
    }

    pub fn marking(self, marked: Mark) -> Self {
        Self { marked, ..self }
    }

    fn listed(
        title: &str,
        function: &Function,
        blocks: &[Block],
        listings: Vec<BlockListing>,
        sources: Option<&SourceLines>,
    ) -> Self {
        let printer = Printer::new(function);
        let node = |(&block, listing): (&Block, BlockListing)| {
            let arrow = |(number, &edge): (usize, &Edge)| {
                let (listed, target) = (listing.edges.get(number), function.target(edge));
                Arrow {
                    to: target.as_u32(),
                    target: printer.block(target).to_string(),
                    label: cases(function, edge),
                    possible: listed.is_none_or(|edge| edge.possible),
                    known: listed.map_or(Vec::new(), |edge| edge.ranges.iter().map(ValueRange::to_string).collect()),
                }
            };
            Node {
                id: block.as_u32(),
                copy: false,
                known: listing.known(),
                arrows: function.outgoing(block).iter().enumerate().map(arrow).collect(),
                source: sources.map_or(Vec::new(), |sources| sources.of_block(function, block)),
                code: listing.code.into_iter().map(|line| (line.text, line.range.map(|set| set.text))).collect(),
                label: listing.label,
            }
        };
        Self {
            title: title.to_owned(),
            nodes: blocks.iter().zip(listings).map(node).collect(),
            marked: Mark::default(),
        }
    }
}

/// The values of a branch's or switch's condition that select an edge.
fn cases(function: &Function, edge: Edge) -> String {
    let block = function.source(edge);
    let terminator = &function[function.terminator(block)];
    let case = |&successor: &u32| match (&terminator.op, successor) {
        (Op::Branch, _) => Some((successor == 0).to_string()),
        (Op::Switch, 0) => Some("default".to_owned()),
        (Op::Switch, _) => {
            let width = function[terminator.operands[0]].ty.width()?;
            Some(to_signed(function.successors(block)[successor as usize].case, width).to_string())
        }
        _ => None,
    };
    function.successor_numbers(edge).iter().filter_map(case).collect::<Vec<_>>().join(", ")
}
