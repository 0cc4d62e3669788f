//! The tables: ranges at definitions and at sites, what each edge implies, and which blocks cannot be reached.
//!
//! An entry is computed when it is first read, from entries that come earlier in reverse postorder; only the phis of a
//! loop look ahead, and [`crate::cycles`] stands in for those reads. So no entry depends on what was asked before.
//!
//! Reads nest to a small depth. Past it a read is *deferred*: it gives a stand-in, whatever was being computed is thrown
//! away, and a loop at the top fills the missing entries before it tries again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_ir::certificate::{Premise, Statement};
use thimble_ir::{Block, Constant, Edge, Function, Kind, Op, Point, Type, Value};
use thimble_range::Range;
use thimble_word::mask;

use crate::implications::{Implications, Link};
use crate::sites::Site;
use crate::view::View;
use crate::{Argument, Known, Ranger, Why};

/// How deep reads nest before they are deferred. Each level takes some tens of kilobytes of stack.
const MAX_NESTING: u32 = 12;
/// How many links of a value are carried down from site to site, nearest first.
const MAX_LINKS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    Definition(Value),
    /// A value at its site of this number.
    Site(Value, u32),
    /// A value at a point, narrowed by its operands and related values to this depth.
    Refined(Value, Point, u8),
    Edge(Edge),
    Unreachable(Block),
}

#[derive(Clone, Copy)]
pub(crate) enum Task {
    Query(Query),
    /// Solving the region of loops of this number.
    Region(usize),
}

/// A value's range and links, from its definition or from a site on.
#[derive(Clone)]
pub(crate) struct Entry {
    pub known: Known,
    pub links: Option<Rc<[Link]>>,
}

#[derive(Clone)]
enum Answer {
    Entry(Entry),
    Edge(Rc<Implications>),
    Unreachable(Option<Why>),
}

pub(crate) struct Cache {
    /// One more than an index into `answers`, or 0.
    definitions: Vec<Cell<u32>>,
    others: RefCell<FxHashMap<Query, u32>>,
    /// Each with the guesses that it rests on.
    answers: RefCell<Vec<(Answer, u64)>>,
    nesting: Cell<u32>,
    deferred: RefCell<Vec<Task>>,
    /// A bit for each phi whose guess has been read for the entry being computed. Phis may share a bit.
    pub guesses: Cell<u64>,
}

impl Cache {
    pub fn new(function: &Function) -> Self {
        Self {
            definitions: vec![Cell::new(0); function.value_bound()],
            others: RefCell::default(),
            answers: RefCell::default(),
            nesting: Cell::new(0),
            deferred: RefCell::default(),
            guesses: Cell::new(0),
        }
    }

    /// Whether a read has been deferred, so that the result in progress is worthless.
    #[inline]
    pub fn is_incomplete(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    pub fn defer(&self, task: Task) {
        self.deferred.borrow_mut().push(task);
    }

    /// Forgets an entry if it rests on one of these guesses, and tells whether it did.
    pub fn forget_if_resting_on(&self, query: Query, guesses: u64) -> bool {
        let rests = self.slot(query).is_some_and(|slot| self.answers.borrow()[slot].1 & guesses != 0);
        if rests {
            self.set_slot(query, 0);
        }
        rests
    }

    /// Records that the guesses under an entry were right.
    pub fn confirm(&self, query: Query) {
        if let Some(slot) = self.slot(query) {
            self.answers.borrow_mut()[slot].1 = 0;
        }
    }

    #[inline]
    fn slot(&self, query: Query) -> Option<usize> {
        let number = match query {
            Query::Definition(value) => self.definitions[value.index()].get(),
            _ => self.others.borrow().get(&query).copied().unwrap_or(0),
        };
        (number as usize).checked_sub(1)
    }

    fn set_slot(&self, query: Query, number: u32) {
        match query {
            Query::Definition(value) => self.definitions[value.index()].set(number),
            _ => _ = self.others.borrow_mut().insert(query, number),
        }
    }
}

impl Ranger<'_> {
    /// The range of a value where it is defined.
    pub(crate) fn defined(&self, value: Value) -> Known {
        let width = self.width(value);
        match &self.function[value].op {
            Op::Constant(Constant::Integer(pattern)) => Known::plainly(Range::constant(width, *pattern)),
            Op::Constant(Constant::Poison) => Known::plainly(Range::empty(width)),
            Op::Constant(Constant::Global { non_null: true, .. }) => Known::plainly(non_zero(width)),
            Op::Constant(_) => Known::plainly(Range::full(width)),
            _ => self.entry(Query::Definition(value), value).known,
        }
    }

    /// What the tables hold for a value at a point.
    #[inline]
    pub(crate) fn cached(&self, value: Value, point: Point) -> Entry {
        self.at_site(value, self.sites_of(value).and_then(|sites| sites.nearest(self.dominators, point)))
    }

    pub(crate) fn at_site(&self, value: Value, site: Option<usize>) -> Entry {
        match site {
            Some(site) => self.entry(Query::Site(value, site as u32), value),
            None => Entry { known: self.defined(value), links: None },
        }
    }

    /// What the tables hold for a value at a point, narrowed by its operands and related values to some depth.
    pub(crate) fn refined(&self, value: Value, point: Point, depth: u8) -> Known {
        self.entry(Query::Refined(value, self.first_alike(point), depth), value).known
    }

    /// What holds when an edge is taken.
    pub(crate) fn implications(&self, edge: Edge) -> Rc<Implications> {
        match self.read(Query::Edge(edge)) {
            Some(Answer::Edge(implications)) => implications,
            _ => Rc::default(),
        }
    }

    /// Why an edge is never taken, if the tests on the way to it show that.
    pub(crate) fn why_never_taken(&self, edge: Edge) -> Option<Why> {
        if self.settings.quick {
            return None;
        }
        self.unless_guessed(|| self.why_blocked(edge))
    }

    fn why_blocked(&self, edge: Edge) -> Option<Why> {
        let source = self.function.source(edge);
        let above = self.why_unreachable(source);
        above.or_else(|| self.contradiction(edge))
    }

    pub(crate) fn why_unreachable(&self, block: Block) -> Option<Why> {
        match self.read(Query::Unreachable(block)) {
            Some(Answer::Unreachable(why)) => why,
            _ => None,
        }
    }

    #[inline]
    fn entry(&self, query: Query, value: Value) -> Entry {
        match self.read(query) {
            Some(Answer::Entry(entry)) => entry,
            _ => Entry { known: Known::plainly(Range::full(self.width(value))), links: None },
        }
    }

    /// An entry, or nothing if it was deferred.
    #[inline]
    fn read(&self, query: Query) -> Option<Answer> {
        let cache = &self.cache;
        let slot = cache.slot(query).or_else(|| self.fill(query))?;
        let (answer, guesses) = &cache.answers.borrow()[slot];
        cache.guesses.set(cache.guesses.get() | guesses);
        Some(answer.clone())
    }

    fn fill(&self, query: Query) -> Option<usize> {
        match self.cache.nesting.get() {
            0 => self.run(Task::Query(query)),
            // These nest no deeper than their own depth.
            _ if matches!(query, Query::Refined(..)) && !self.cache.is_incomplete() => {
                self.store(query, || self.compute(query))
            }
            nesting if nesting < MAX_NESTING && !self.cache.is_incomplete() => self.attempt(query),
            _ => self.cache.defer(Task::Query(query)),
        }
        self.cache.slot(query)
    }

    fn run(&self, task: Task) {
        let mut tasks: smallvec::SmallVec<[Task; 4]> = smallvec::smallvec![task];
        while let Some(&task) = tasks.last() {
            match task {
                Task::Query(query) if self.cache.slot(query).is_some() => {}
                Task::Query(query) => self.attempt(query),
                Task::Region(region) => self.nested(|| self.solve_region(region)),
            }
            if self.cache.is_incomplete() {
                tasks.extend(self.cache.deferred.borrow_mut().drain(..).rev());
            } else {
                tasks.pop();
            }
        }
    }

    fn nested<T>(&self, work: impl FnOnce() -> T) -> T {
        self.cache.nesting.set(self.cache.nesting.get() + 1);
        let result = work();
        self.cache.nesting.set(self.cache.nesting.get() - 1);
        result
    }

    /// Computes an entry, and stores it unless one of its reads was deferred.
    fn attempt(&self, query: Query) {
        self.store(query, || self.nested(|| self.compute(query)));
    }

    fn store(&self, query: Query, compute: impl FnOnce() -> Answer) {
        let cache = &self.cache;
        let outer_guesses = cache.guesses.replace(0);
        let answer = compute();
        let guesses = cache.guesses.replace(outer_guesses);
        if !cache.is_incomplete() {
            let mut answers = cache.answers.borrow_mut();
            answers.push((answer, guesses));
            cache.set_slot(query, answers.len() as u32);
            if guesses != 0 {
                self.cycles.note_provisional(query);
            }
        }
    }

    fn compute(&self, query: Query) -> Answer {
        match query {
            Query::Definition(value) => Answer::Entry(Entry { known: self.compute_definition(value), links: None }),
            Query::Site(value, site) => Answer::Entry(self.compute_site(value, site as usize)),
            Query::Refined(value, point, depth) => {
                Answer::Entry(Entry { known: View::at(self, point).refine(value, depth), links: None })
            }
            Query::Edge(edge) => {
                let view = View::for_tables(self, Point::end(self.function.source(edge)));
                Answer::Edge(Rc::new(view.nearsighted().solve_edge(edge)))
            }
            Query::Unreachable(block) => Answer::Unreachable(self.compute_unreachable(block)),
        }
    }

    fn compute_definition(&self, value: Value) -> Known {
        if self.function[value].is_phi() {
            return self.compute_phi(value);
        }
        let known = self.promised(value, View::for_tables(self, self.positions.before(value)).fold(value));
        self.evidence.condense(value, self.positions.after(value), known)
    }

    /// Narrows a value's range by its attributes and metadata.
    pub(crate) fn promised(&self, value: Value, known: Known) -> Known {
        let promise = self.function[value].promise().filter(|promise| !promise.intervals.is_empty());
        let Some(promise) = promise else { return known };
        let range = Range::from_intervals(self.width(value), promise.intervals.iter().copied());
        self.evidence.meet(known, &Known::new(range, self.evidence.citing(Premise::Definition(value), Why::NOTHING)))
    }

    fn compute_phi(&self, phi: Value) -> Known {
        let point = self.positions.after(phi);
        let Some(carried) = self.carried(phi) else { return Known::plainly(Range::full(self.width(phi))) };
        let edges = self.function.incoming(point.block).iter().copied();
        let forward = edges.filter(|&edge| {
            self.dominators.is_reachable(self.function.source(edge))
                && !self.dominators.is_retreating(self.function, edge)
        });
        let (range, cases) = self.unite(forward, carried, |edge| self.function.phi_input(phi, edge));
        self.evidence.state_range(phi, point, range, Argument::Cases(point.block, cases))
    }

    /// The union of `start` and the range of a value on each edge, with the evidence for each unless it is full.
    pub(crate) fn unite(
        &self,
        edges: impl Iterator<Item = Edge>,
        start: Range,
        value_on: impl Fn(Edge) -> Value,
    ) -> (Range, Vec<(Edge, Why)>) {
        let width = start.width();
        let (mut ranges, mut cases) = (smallvec::SmallVec::<[Range; 4]>::from_elem(start, 1), Vec::new());
        for edge in edges {
            // Going on while reads are deferred collects them all for one retry.
            if ranges.last().is_some_and(Range::is_full) && !self.cache.is_incomplete() {
                return (Range::full(width), cases);
            }
            let known = match self.why_never_taken(edge) {
                Some(why) => Known { range: Range::empty(width), why },
                None => self.arriving(value_on(edge), edge),
            };
            ranges.push(known.range);
            if self.settings.record {
                cases.push((edge, known.why));
            }
        }
        (Range::union_all(width, &ranges), cases)
    }

    /// As [`Self::range_on_edge`], without solving an edge that has nothing to say.
    fn arriving(&self, value: Value, edge: Edge) -> Known {
        let source = self.function.source(edge);
        let view = View::for_tables(self, Point::end(source));
        match (self.function.as_constant(value), self.function.condition(source)) {
            (Some(_), _) => self.defined(value),
            (None, Some(_)) if !view.is_shallow || self.sites.exports_of(source).contains(&value) => {
                view.assuming(&self.implications(edge)).range(value)
            }
            (None, _) => view.range(value),
        }
    }

    fn compute_site(&self, value: Value, site: usize) -> Entry {
        let sites = self.sites_of(value).expect("a site belongs to a value that has some");
        let (above, point) = (self.at_site(value, sites.above(site)), sites.point(site));
        match *sites.item(site) {
            Site::Edge(edge) => self.narrowed(value, point, above, &self.implications(edge)),
            // Most accesses go through a pointer that is known not to be null already.
            Site::After(access) if !above.known.range.contains(0) && self.is_pointer_for(value, access) => above,
            Site::After(instruction) => {
                let implications =
                    View::for_tables(self, self.positions.before(instruction)).solve_execution(instruction);
                self.narrowed(value, point, above, &implications)
            }
            Site::Join => Entry { known: self.joined(value, point.block, above.known), links: above.links },
        }
    }

    /// Whether all that an instruction can say of a value is that it is not null.
    fn is_pointer_for(&self, value: Value, instruction: Value) -> bool {
        self.function[value].ty == Type::POINTER
            && self.function[instruction].opaque().is_some_and(|opaque| opaque.kind != Kind::Assume)
    }

    fn narrowed(&self, value: Value, point: Point, above: Entry, implications: &Implications) -> Entry {
        let known = match (implications.contradiction, implications.range(value)) {
            (Some(why), _) => Known { range: Range::empty(self.width(value)), why },
            (None, Some(implied)) => self.evidence.meet(above.known, implied),
            (None, None) => above.known,
        };
        let links = match implications.links_of(value).next() {
            None => above.links,
            Some(_) => {
                let inherited = above.links.as_deref().unwrap_or_default();
                self.cut_short.set(self.cut_short.get() || inherited.len() == MAX_LINKS);
                Some(implications.links_of(value).chain(inherited.iter().copied()).take(MAX_LINKS).collect())
            }
        };
        Entry { known: self.evidence.condense(value, point, known), links }
    }

    fn joined(&self, value: Value, join: Block, above: Known) -> Known {
        let entries = self.dominators.entries(self.function, join);
        let (range, cases) = self.unite(entries, Range::empty(self.width(value)), |_| value);
        if above.range.is_subset_of(&range) {
            return above;
        }
        let known = self.evidence.state_range(value, Point::start(join), range, Argument::Cases(join, cases));
        self.keep_on_back_edges(known.why, join);
        self.evidence.condense(value, Point::start(join), self.evidence.meet(above, &known))
    }

    fn compute_unreachable(&self, block: Block) -> Option<Why> {
        if let Some(edge) = self.sites.sole_entry(block) {
            return self.why_blocked(edge);
        }
        let above = self.why_unreachable(self.dominators.parent(block)?);
        if above.is_some() || !self.sites.is_plain_join(block) {
            return above;
        }
        let mut cases = Vec::new();
        for edge in self.dominators.entries(self.function, block) {
            match self.why_blocked(edge) {
                Some(why) => cases.push((edge, why)),
                None if self.cache.is_incomplete() => {}
                None => return None,
            }
        }
        let why = self.evidence.state(Point::start(block), Statement::Unreachable, Argument::Cases(block, cases));
        self.keep_on_back_edges(why, block);
        Some(why)
    }

    /// Completes a fact at a join that nothing below the join can change: on each back edge it is its own proof.
    fn keep_on_back_edges(&self, fact: Why, join: Block) {
        let edges = self.function.incoming(join).iter().copied();
        let back_edges = edges.filter(|&edge| self.dominators.dominates(join, self.function.source(edge)));
        self.evidence.complete(fact, back_edges.map(|edge| (edge, fact)));
    }
}

pub(crate) fn non_zero(width: u32) -> Range {
    Range::from_intervals(width, [(1, mask(width))])
}
