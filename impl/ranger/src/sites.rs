//! Where each value can be narrowed.
//!
//! A branch *exports* its condition and the values that the condition is computed from: taking an edge may tell
//! something about each. Its *imports* are those exports that the block does not compute itself.
//!
//! A value's range changes only at its *sites*: after an edge that exports it, after an instruction that would have
//! undefined behaviour for some of its values, and at a join that has a site on every incoming edge. Ranges are cached
//! per site and not per block, so a value that is tested once needs one entry, however long it is live.

use std::cell::{Cell, OnceCell};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use thimble_ir::{Block, Dominators, Edge, Function, Op, Point, Scopes, Type, Value};

use crate::Ranger;

/// How many values one condition exports, nearest first.
const MAX_EXPORTS: usize = 24;
/// How many dominators above a join's watched edge are searched for a site.
const MAX_JOIN_DISTANCE: usize = 32;
/// Through how many consecutive joins the range from one site is propagated.
const MAX_JOIN_CHAIN: u32 = 16;
/// How many instructions before a point are searched for a site.
const MAX_ALIKE: usize = 32;

/// A place where a value's range may shrink.
#[derive(Clone, Copy)]
pub(crate) enum Site {
    /// The start of a block that can only be entered along this edge.
    Edge(Edge),
    /// Just after this instruction.
    After(Value),
    /// The start of a block with several ways in.
    Join,
}

type Found = SmallVec<[(Point, Site); 8]>;
type Joins = SmallVec<[Block; 8]>;

#[derive(Clone, Copy)]
enum Cause {
    Branch(Block),
    Instruction(Value),
}

/// What is kept for a value that has causes.
struct Summary {
    causes: List,
    /// A rank in reverse postorder before which the value has no site. This check answers most queries.
    first_rank: u32,
    sites: OnceCell<Box<Scopes<Site>>>,
}

pub(crate) struct Sites {
    /// For each value, one more than the index of its summary, or 0 if it has no cause.
    numbers: Vec<u32>,
    summaries: Vec<Summary>,
    causes: Lists<Cause>,
    exports: Vec<Value>,
    export_spans: Vec<(u32, u32)>,
    /// For each block, its *watched* edge and whether it is a join. That is its only incoming edge or, at a join, the
    /// one whose source is shallowest in the dominator tree. A join is a site only if the value is narrowed on all its
    /// incoming edges, so it is enough to watch one.
    watched_entries: Vec<Option<(Edge, bool)>>,
    /// For each block, the joins that it does not dominate but whose watched edge it does.
    watching_joins: Vec<List>,
    joins: Lists<Block>,
    /// Whether each block is the target of a retreating edge.
    heads_cycle: Vec<bool>,
    /// Whether each instruction is a cause.
    constrains: Vec<bool>,
    cut_short: Cell<bool>,
}

impl Sites {
    /// With `tested_only`, a pointer has no site at an access unless a branch could make use of it.
    pub fn new(function: &Function, dominators: &Dominators, blocks: &[Block], tested_only: bool) -> Self {
        let mut sites = Self {
            numbers: vec![0; function.value_bound()],
            summaries: Vec::with_capacity(2 * blocks.len()),
            causes: Lists::with_capacity(3 * blocks.len()),
            exports: Vec::with_capacity(2 * blocks.len()),
            export_spans: vec![(0, 0); function.block_bound()],
            watched_entries: vec![None; function.block_bound()],
            watching_joins: vec![List::default(); function.block_bound()],
            joins: Lists::with_capacity(blocks.len()),
            heads_cycle: vec![false; function.block_bound()],
            constrains: vec![false; function.value_bound()],
            cut_short: Cell::new(false),
        };
        for &block in blocks {
            sites.index_branch(function, block, dominators.rank(block));
            sites.watch_entry(function, dominators, block);
        }
        let tested = tested_only.then(|| sites.tested_values(function));
        let is_wanted = |value: Value| tested.as_ref().is_none_or(|is_tested| is_tested[value.index()]);
        for &block in blocks {
            for &instruction in function.instructions(block) {
                for operand in constrained_by(function, instruction) {
                    sites.index_use(function, instruction, operand, dominators.rank(block), is_wanted);
                }
            }
        }
        sites
    }

    fn add_cause(&mut self, value: Value, cause: Cause, first_rank: u32) {
        if let Cause::Instruction(instruction) = cause {
            self.constrains[instruction.index()] = true;
        }
        let number = &mut self.numbers[value.index()];
        if *number == 0 {
            self.summaries.push(Summary { causes: List::default(), first_rank, sites: OnceCell::new() });
            *number = self.summaries.len() as u32;
        }
        let summary = &mut self.summaries[*number as usize - 1];
        summary.first_rank = summary.first_rank.min(first_rank);
        self.causes.push(&mut summary.causes, cause);
    }

    #[inline]
    fn summary(&self, value: Value) -> Option<&Summary> {
        self.summaries.get(self.numbers[value.index()].wrapping_sub(1) as usize)
    }

    fn index_branch(&mut self, function: &Function, block: Block, rank: u32) {
        if let Some(condition) = function.condition(block) {
            let start = self.exports.len();
            push_definition_chain(function, condition, &mut self.exports);
            for index in start..self.exports.len() {
                self.add_cause(self.exports[index], Cause::Branch(block), rank + 1);
            }
            self.note_chain(self.exports.len() - start);
            self.export_spans[block.index()] = (start as u32, self.exports.len() as u32);
        }
    }

    /// The exports, and the values that reach one through phis.
    fn tested_values(&self, function: &Function) -> Vec<bool> {
        let (mut is_tested, mut pending) = (vec![false; function.value_bound()], self.exports.clone());
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut is_tested[value.index()], true) && function[value].is_phi() {
                pending.extend_from_slice(&function[value].operands);
            }
        }
        is_tested
    }

    fn index_use(
        &mut self,
        function: &Function,
        user: Value,
        operand: Value,
        rank: u32,
        is_wanted: impl Fn(Value) -> bool,
    ) {
        let cause = Cause::Instruction(user);
        if function[operand].ty == Type::POINTER {
            let bases = std::iter::successors(Some(operand), |&address| function.inbounds_base(address));
            let variables =
                bases.take(MAX_EXPORTS).filter(|&base| is_wanted(base) && function.as_constant(base).is_none());
            variables.for_each(|base| self.add_cause(base, cause, rank));
        } else {
            let chain = definition_chain(function, operand);
            chain.iter().for_each(|&value| self.add_cause(value, cause, rank));
            self.note_chain(chain.len());
        }
    }

    fn note_chain(&mut self, length: usize) {
        *self.cut_short.get_mut() |= length == MAX_EXPORTS;
    }

    fn watch_entry(&mut self, function: &Function, dominators: &Dominators, block: Block) {
        if let &[edge] = function.incoming(block) {
            self.watched_entries[block.index()] = Some((edge, false));
            return;
        }
        let entries = || dominators.entries(function, block);
        self.heads_cycle[block.index()] = dominators.heads_cycle(function, block);
        // The ranges on the edges into an irreducible cycle cannot all be computed before those of the cycle itself.
        if entries().any(|edge| dominators.is_retreating(function, edge)) {
            return;
        }
        let nearness = |&edge: &Edge| (dominators.depth(function.source(edge)), dominators.rank(function.source(edge)));
        let Some(edge) = entries().min_by_key(nearness) else { return };
        let is_join = entries().nth(1).is_some();
        self.watched_entries[block.index()] = Some((edge, is_join));
        let above = std::iter::successors(Some(function.source(edge)), |&above| dominators.parent(above));
        for (distance, above) in above.take_while(|&above| Some(above) != dominators.parent(block)).enumerate() {
            if distance == MAX_JOIN_DISTANCE {
                self.cut_short.set(true);
                break;
            }
            self.joins.push(&mut self.watching_joins[above.index()], block);
        }
    }

    pub fn exports_of(&self, block: Block) -> &[Value] {
        let (start, end) = self.export_spans[block.index()];
        &self.exports[start as usize..end as usize]
    }

    /// The edge that every path to the block takes, if there is only one.
    pub fn sole_entry(&self, block: Block) -> Option<Edge> {
        self.watched_entries[block.index()].filter(|(_, is_join)| !is_join).map(|(edge, _)| edge)
    }

    /// Whether the block has several ways in, all of which come earlier in reverse postorder.
    pub fn is_plain_join(&self, block: Block) -> bool {
        self.watched_entries[block.index()].is_some_and(|(_, is_join)| is_join)
    }

    pub fn heads_cycle(&self, block: Block) -> bool {
        self.heads_cycle[block.index()]
    }

    #[inline]
    fn causes_of(&self, value: Value) -> impl Iterator<Item = Cause> {
        self.causes.of(self.summary(value).map_or(List::default(), |summary| summary.causes))
    }

    fn joins_watching(&self, block: Block) -> impl Iterator<Item = Block> {
        self.joins.of(self.watching_joins[block.index()])
    }

    pub fn has_cause_outside(&self, value: Value, block: Block) -> bool {
        self.causes_of(value).any(|cause| !matches!(cause, Cause::Branch(branch) if branch == block))
    }

    /// The blocks whose branches export a value, the latest first.
    pub fn tests_of(&self, value: Value) -> impl Iterator<Item = Block> {
        self.causes_of(value).filter_map(|cause| match cause {
            Cause::Branch(block) => Some(block),
            Cause::Instruction(_) => None,
        })
    }

    pub fn was_cut_short(&self) -> bool {
        self.cut_short.get()
    }
}

impl Ranger<'_> {
    /// The sites of a value, if it has any.
    #[inline]
    pub(crate) fn sites_of(&self, value: Value) -> Option<&Scopes<Site>> {
        Some(self.sites.summary(value)?.sites.get_or_init(|| Box::new(self.find_sites(value))))
    }

    /// The sites of a value, and the number of the nearest that dominates a point, if one does.
    #[inline(always)]
    pub(crate) fn nearest_site(&self, value: Value, point: Point) -> Option<(&Scopes<Site>, usize)> {
        if self.dominators.rank(point.block) < self.sites.summary(value)?.first_rank {
            return None;
        }
        self.search_sites(value, point)
    }

    fn search_sites(&self, value: Value, point: Point) -> Option<(&Scopes<Site>, usize)> {
        self.sites_of(value).and_then(|sites| Some((sites, sites.nearest(self.dominators, point)?)))
    }

    /// The nearest place on every path to a point where a value may have been narrowed.
    #[inline]
    pub fn last_narrowing(&self, value: Value, point: Point) -> Option<Point> {
        self.nearest_site(value, point).map(|(sites, site)| sites.point(site))
    }

    /// An earlier point in the same block, within a limited distance and with no site in between. Points that map to
    /// the same one share their cached answers.
    pub(crate) fn first_alike(&self, point: Point) -> Point {
        let body = &self.function.instructions(point.block)[self.function.phis(point.block).len()..];
        let passed = &body[..(point.position as usize).min(body.len() - 1)];
        let plain =
            passed.iter().rev().take(MAX_ALIKE).take_while(|value| !self.sites.constrains[value.index()]).count();
        Point { position: (passed.len() - plain) as u32, ..point }
    }

    fn find_sites(&self, value: Value) -> Scopes<Site> {
        let (mut found, mut joins) = (Found::new(), Joins::new());
        for cause in self.sites.causes_of(value) {
            match cause {
                Cause::Instruction(instruction) => {
                    found.push((self.positions.after(instruction), Site::After(instruction)))
                }
                Cause::Branch(block) => {
                    for &edge in self.function.outgoing(block) {
                        let target = self.function.target(edge);
                        match self.sites.watched_entries[target.index()] {
                            Some((watched, true)) if watched == edge => joins.push(target),
                            Some((watched, false)) if watched == edge => {
                                found.push((Point::start(target), Site::Edge(edge)))
                            }
                            _ => {}
                        }
                    }
                }
            }
        }
        joins.extend(found.iter().flat_map(|(point, _)| self.sites.joins_watching(point.block)));
        self.add_joins(value, joins, &mut found);
        Scopes::new(self.dominators, found)
    }

    fn add_joins(&self, value: Value, mut joins: Joins, found: &mut Found) {
        let home = self.positions.after(value).block;
        let mut seen = FxHashSet::default();
        for _ in 0..MAX_JOIN_CHAIN {
            joins.retain(|&mut join| self.dominators.strictly_dominates(home, join) && seen.insert(join));
            if joins.is_empty() {
                return;
            }
            found.extend(joins.iter().map(|&join| (Point::start(join), Site::Join)));
            joins = joins.iter().flat_map(|&join| self.sites.joins_watching(join)).collect();
        }
        self.cut_short.set(true);
    }
}

/// The values whose ranges the edges out of a block may narrow.
pub fn exports(function: &Function, block: Block) -> Vec<Value> {
    function.condition(block).map(|condition| definition_chain(function, condition)).unwrap_or_default()
}

/// The values that decide a block's branch: its exports that are phis or opaque, or come from another block.
pub fn imports(function: &Function, block: Block) -> Vec<Value> {
    let is_computed =
        |value: Value| function.block_of(value) == Some(block) && !dependencies(function, value).is_empty();
    let exports = exports(function, block);
    let is_read =
        |value: Value| exports.iter().any(|&user| is_computed(user) && dependencies(function, user).contains(&value));
    let is_import = |&(index, &value): &(usize, &Value)| !is_computed(value) && (index == 0 || is_read(value));
    exports.iter().enumerate().filter(is_import).map(|(_, &value)| value).collect()
}

/// The operands that a value's range is computed from, unless it is a phi.
#[inline(always)]
pub fn dependencies(function: &Function, value: Value) -> &[Value] {
    match function.operation(value) {
        Some((_, operands)) => operands,
        None if function.inbounds_base(value).is_some() => &function[value].operands[..1],
        None => &[],
    }
}

/// The operands that must be non-zero if an instruction executes without undefined behaviour.
#[inline(always)]
pub(crate) fn constrained_by(function: &Function, instruction: Value) -> impl Iterator<Item = Value> {
    let node = &function[instruction];
    let numbers: &[u32] = match &node.op {
        Op::Integer(operator) if operator.opcode.is_division() && node.ty.width().is_some() => &[1],
        Op::Opaque(opaque) => opaque.non_zero_operands(),
        _ => &[],
    };
    numbers.iter().map(|&number| node.operands[number as usize])
}

/// A value and all the values that it is computed from, nearest first and without constants.
pub(crate) fn definition_chain(function: &Function, root: Value) -> Vec<Value> {
    let mut chain = Vec::with_capacity(8);
    push_definition_chain(function, root, &mut chain);
    chain
}

#[inline(always)]
fn push_definition_chain(function: &Function, root: Value, list: &mut Vec<Value>) {
    let (start, mut values) = (list.len(), std::slice::from_ref(&root));
    for next in start.. {
        for &value in values {
            let chain = &list[start..];
            if function.as_constant(value).is_none() && chain.len() < MAX_EXPORTS && chain.iter().all(|&it| it != value)
            {
                list.push(value);
            }
        }
        let Some(&value) = list.get(next) else { break };
        values = dependencies(function, value);
    }
}

/// The head of a list: one more than an index into its [`Lists`], or 0 if it is empty.
#[derive(Clone, Copy, Default)]
struct List(u32);

/// Linked lists, all stored in one vector. A list is read in reverse order of insertion.
struct Lists<T>(Vec<(T, List)>);

impl<T: Copy> Lists<T> {
    fn with_capacity(items: usize) -> Self {
        Self(Vec::with_capacity(items))
    }

    fn push(&mut self, list: &mut List, item: T) {
        self.0.push((item, *list));
        *list = List(self.0.len() as u32);
    }

    #[inline]
    fn of(&self, list: List) -> impl Iterator<Item = T> {
        let cell = |List(link)| link.checked_sub(1).map(|index| self.0[index as usize]);
        std::iter::successors(cell(list), move |&(_, next)| cell(next)).map(|(item, _)| item)
    }
}
