//! Queries the ranger for a listing.
//!
//! Every value that is available in a block has a range there, and listing them all would take quadratic time and
//! space. So a block shows only the values that it reads, and those tested by the preceding branch or by the branches
//! of the path.

mod floats;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use thimble_ir::{Block, Dominators, Edge, Function, Op, Point, Printer, Quoted, Value};
use thimble_range::relation_of_ranges;
use thimble_ranger::{Path, Range, Ranger, Relations, Settings, dependencies, exports, imports, spell_invariant};
use thimble_word::Relation;

use super::listing::{BlockListing, EdgeListing, FunctionListing, Line, Order, Set, ValueRange};

/// What is known in each of these blocks, however it is reached.
pub fn of_blocks(function: &Function, blocks: &[Block]) -> FunctionListing {
    survey(function, |surveyor| blocks.iter().map(|&block| surveyor.block(block)).collect())
}

/// The code of each block, without a ranger.
pub fn of_code(function: &Function) -> Vec<BlockListing> {
    let printer = Printer::new(function);
    let line = |&value: &Value| Line { text: printer.instruction(value).to_string(), range: None };
    let listing = |&block: &Block| BlockListing {
        label: printer.block(block).to_string(),
        possible: true,
        code: function.instructions(block).iter().map(line).collect(),
        ..BlockListing::default()
    };
    function.blocks().iter().map(listing).collect()
}

/// What is known at the end of each of these blocks, when the ones before it led there.
pub fn of_path(function: &Function, blocks: &[Block]) -> FunctionListing {
    survey(function, |surveyor| {
        let mut path = surveyor.is_reached(blocks[0]).then(|| surveyor.ranger.path_from(blocks[0]));
        let step = |(number, &block): (usize, &Block)| {
            if let Some(&from) = blocks[..number].last() {
                let edge = function.edge_between(from, block).expect("each block of a path leads to the next");
                path.take_if(|path| !take(function, path, edge));
                path.iter_mut().for_each(|path| path.enter(edge));
            }
            match &mut path {
                Some(path) => surveyor.step(path, block, &blocks[..number]),
                None => surveyor.bare(block),
            }
        };
        blocks.iter().enumerate().map(step).collect()
    })
}

/// Assumes that a path takes an edge, and returns whether that is feasible.
fn take(function: &Function, path: &mut Path<'_>, edge: Edge) -> bool {
    let source = function.source(edge);
    let decision = function.condition(source).and_then(|_| path.decision(source));
    path.assume(edge);
    decision.is_none_or(|choices| {
        choices.successors.iter().any(|successor| function.successor_numbers(edge).binary_search(successor).is_ok())
    }) && path.why_impossible().is_none()
}

fn survey(function: &Function, list: impl FnOnce(&Surveyor<'_>) -> Vec<BlockListing>) -> FunctionListing {
    let dominators = Dominators::new(function);
    let ranger = Ranger::new(function, &dominators, Settings::default());
    let (relations, printer) = (RefCell::new(Relations::new(&ranger)), Printer::new(function));
    let blocks = list(&Surveyor { function, dominators: &dominators, ranger: &ranger, relations, printer });
    let name = format!("@{}", Quoted(&function.signature().name));
    FunctionListing { name, cut_short: ranger.was_cut_short(), blocks }
}

struct Surveyor<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
    relations: RefCell<Relations<'a>>,
    printer: Printer<'a>,
}

impl Surveyor<'_> {
    fn is_reached(&self, block: Block) -> bool {
        self.dominators.is_reachable(block) && !self.ranger.is_unreachable(block)
    }

    fn block(&self, block: Block) -> BlockListing {
        if !self.is_reached(block) {
            return self.bare(block);
        }
        let (function, ranger, end) = (self.function, self.ranger, Point::end(block));
        let before = self.dominators.sole_entry(function, block).map(|edge| function.source(edge));
        let outside = self.outside_values(block, before.as_slice());
        let at_end = |value| ranger.range_at(value, end).range;
        let order = |(left, right)| self.order(left, ranger.relation_at(left, right, end).relation, right, at_end);
        let chosen = function.condition(block).map(|condition| {
            let mut successors = ranger.choices(block).successors;
            if let (Op::Branch, 2) = (&function[function.terminator(block)].op, successors.len())
                && let Some(outcome) = self.outcome(condition, end)
            {
                successors.retain(|successor| (*successor == 0) == outcome);
            }
            successors
        });
        let mut invariants = self.relations.borrow_mut().invariants(block);
        // The ranges already bound each single value.
        invariants.retain(|invariant| invariant.sum.terms().len() > 1 || invariant.modulus.is_some());
        let taken: HashSet<Edge> =
            chosen.iter().flatten().map(|&successor| function.successors(block)[successor as usize].edge).collect();
        let edge = |&edge: &Edge| {
            self.edge(edge, taken.contains(&edge), at_end, |value| ranger.range_on_edge(value, edge).range)
        };
        let mut listing = BlockListing {
            ranges: self.ranges(&outside, |value| Some(ranger.range_at(value, Point::start(block)).range)),
            relations: self.pairs(block, &outside).into_iter().filter_map(order).collect(),
            edges: function.outgoing(block).iter().filter(|_| chosen.is_some()).map(edge).collect(),
            invariants: invariants.iter().map(|invariant| spell_invariant(invariant, &self.printer)).collect(),
            ..self.reached(block, |value| self.range_of(value))
        };
        self.add_floats(&mut listing, block, None);
        listing
    }

    fn range_of(&self, value: Value) -> Range {
        let range = self.ranger.thorough_range_of(value).range;
        let is_open = range == Range::full(1);
        is_open
            .then(|| self.outcome(value, self.ranger.positions().after(value)))
            .flatten()
            .map_or(range, Range::boolean)
    }

    /// The outcome of a condition, if linear relations decide it.
    fn outcome(&self, condition: Value, point: Point) -> Option<bool> {
        self.relations.borrow_mut().decide(condition, point).map(|(outcome, _)| outcome)
    }

    fn step(&self, path: &mut Path<'_>, block: Block, earlier: &[Block]) -> BlockListing {
        let (function, outside) = (self.function, self.outside_values(block, earlier));
        let at_end = |value| path.range(value).range;
        let order = |(left, right)| self.order(left, path.relation(left, right).relation, right, at_end);
        let mut listing = BlockListing {
            ranges: self.ranges(&outside, |value| Some(at_end(value))),
            relations: self.pairs(block, &outside).into_iter().filter_map(order).collect(),
            ..self.reached(block, at_end)
        };
        let (height, tested) = (path.height(), exports(function, block));
        let ranges: Vec<Range> = tested.iter().map(|&value| at_end(value)).collect();
        let before = |value| ranges[tested.iter().position(|&it| it == value).expect("it is an export")].clone();
        for &edge in function.outgoing(block).iter().filter(|_| function.condition(block).is_some()) {
            let is_chosen = take(function, path, edge);
            listing.edges.push(self.edge(edge, is_chosen, before, |value| path.range(value).range));
            path.pop_to(height);
        }
        self.add_floats(&mut listing, block, Some(earlier));
        listing
    }

    /// A block that no run reaches.
    fn bare(&self, block: Block) -> BlockListing {
        let code = self.function.code(block).map(|value| self.line(value, None)).collect();
        BlockListing { label: self.printer.block(block).to_string(), code, ..BlockListing::default() }
    }

    /// A block with its imports, its exports and the ranges of its results.
    fn reached(&self, block: Block, range: impl Fn(Value) -> Range) -> BlockListing {
        let names = |values: Vec<Value>| values.into_iter().map(|value| self.name(value)).collect();
        BlockListing {
            label: self.printer.block(block).to_string(),
            possible: true,
            imports: names(imports(self.function, block)),
            exports: names(exports(self.function, block)),
            code: self
                .function
                .code(block)
                .map(|value| self.line(value, self.is_variable(value).then(|| range(value))))
                .collect(),
            ..BlockListing::default()
        }
    }

    fn edge(
        &self,
        edge: Edge,
        is_chosen: bool,
        before: impl Fn(Value) -> Range,
        along: impl Fn(Value) -> Range,
    ) -> EdgeListing {
        let (function, source) = (self.function, self.function.source(edge));
        let mut tested = if is_chosen { exports(function, source) } else { Vec::new() };
        // Omit the obvious fact that a branch's condition is true on one edge and false on the other.
        tested.retain(|&value| function.condition(source) != Some(value) || function[value].ty.width() != Some(1));
        let ranges = self.ranges(&tested, |value| Some(along(value)).filter(|range| *range != before(value)));
        EdgeListing { target: self.printer.block(function.target(edge)).to_string(), possible: is_chosen, ranges }
    }

    /// The values from before a block that it reads or tests, or that these earlier blocks tested.
    fn outside_values(&self, block: Block, earlier: &[Block]) -> Vec<Value> {
        let tested = earlier.iter().chain([&block]).flat_map(|&branch| exports(self.function, branch));
        let values =
            self.read_by(block).chain(tested).filter(|&it| self.is_variable(it) && self.is_from_before(it, block));
        values.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The operands of a block's instructions, but for those of its phis.
    fn read_by(&self, block: Block) -> impl Iterator<Item = Value> {
        let users = self.function.code(block).filter(|&user| !self.function[user].is_phi());
        users.flat_map(|user| &self.function[user].operands).copied()
    }

    fn is_from_before(&self, value: Value, block: Block) -> bool {
        self.function.block_of(value).is_none_or(|home| self.dominators.strictly_dominates(home, block))
    }

    /// The pairs whose relation may be shown: those that a test has compared, and the operands and result of each
    /// listed operation.
    fn pairs(&self, block: Block, outside: &[Value]) -> BTreeSet<(Value, Value)> {
        let (function, mut pairs) = (self.function, Vec::new());
        for &value in outside {
            pairs.extend(self.ranger.compared_with(value, Point::end(block)).into_iter().map(|other| (value, other)));
        }
        for value in outside.iter().copied().chain(self.function.code(block)) {
            let operands = dependencies(function, value);
            pairs.extend(operands.iter().map(|&operand| (value, operand)));
            pairs.extend(operands.windows(2).map(|pair| (pair[0], pair[1])));
        }
        let are_comparable = |&(left, right): &(Value, Value)| {
            let ty = function[left].ty;
            left != right
                && ty == function[right].ty
                && ty.width() > Some(1)
                && self.is_variable(left)
                && self.is_variable(right)
        };
        pairs.into_iter().filter(are_comparable).map(|(left, right)| (left.max(right), left.min(right))).collect()
    }

    /// A relation, if it says more than the two ranges do.
    fn order(&self, left: Value, relation: Relation, right: Value, range: impl Fn(Value) -> Range) -> Option<Order> {
        let is_news = !relation.contains(relation_of_ranges(&range(left), &range(right)));
        is_news.then(|| Order { left: self.name(left), relation: relation.to_string(), right: self.name(right) })
    }

    fn ranges(&self, values: &[Value], range: impl Fn(Value) -> Option<Range>) -> Vec<ValueRange> {
        let show = |&value: &Value| {
            Some(ValueRange { range: Set::new(&range(value)?, self.function[value].ty)?, value: self.name(value) })
        };
        values.iter().filter_map(show).collect()
    }

    fn line(&self, value: Value, range: Option<Range>) -> Line {
        let range = range.and_then(|range| Set::new(&range, self.function[value].ty));
        Line { text: self.printer.instruction(value).to_string(), range }
    }

    /// Whether a value is a non-constant integer or pointer, so that its range is worth showing.
    fn is_variable(&self, value: Value) -> bool {
        self.function[value].ty.width().is_some() && self.function.as_constant(value).is_none()
    }

    fn name(&self, value: Value) -> String {
        self.printer.value(value).to_string()
    }
}
