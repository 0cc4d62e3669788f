//! The ranger's cache, also called its *tables*: ranges at definitions and at sites, what each edge implies, and which
//! blocks are unreachable.
//!
//! An entry is computed when it is first read, from entries that come earlier in reverse postorder. Only loop phis
//! depend on later entries, and [`crate::cycles`] answers those reads with guesses. So no entry depends on the order of
//! queries.
//!
//! Reads recurse only to a small depth. A deeper read is *deferred*: it returns a placeholder, the computation in
//! progress is discarded, and a top-level worklist fills in the missing entries before it retries.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_ir::{Block, Constant, Edge, Function, Point, Value};
use thimble_range::Range;
use thimble_word::mask;

use crate::implications::{Implications, Link};
use crate::sites::dependencies;
use crate::view::View;
use crate::{Known, Ranger, Why};

/// How deep reads nest before they are deferred. Each level takes some tens of kilobytes of stack.
const MAX_NESTING: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    Definition(Value),
    /// The range of a value at the site with this number.
    Site(Value, u32),
    /// A value at a point, narrowed by its operands and related values to this depth.
    Refined(Value, Point, u8),
    Edge(Edge),
    Unreachable(Block),
}

#[derive(Clone, Copy)]
pub(crate) enum Task {
    Query(Query),
    /// Solving the loop region with this number.
    Region(usize),
}

/// A value's range and links, which hold from its definition or from one of its sites onward.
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
    /// These four tables hold an index into `answers` plus one, or 0 for no entry.
    definitions: Vec<Cell<u32>>,
    edges: Vec<Cell<u32>>,
    blocks: Vec<Cell<u32>>,
    others: RefCell<FxHashMap<Query, u32>>,
    /// Each answer, with the bit set of the guesses that it depends on.
    answers: RefCell<Vec<(Answer, u64)>>,
    /// The slots in `answers` that were freed by invalidation.
    vacant: RefCell<Vec<usize>>,
    nesting: Cell<u32>,
    deferred: RefCell<Vec<Task>>,
    /// A bit for each phi whose guess has been read for the entry being computed. Phis may share a bit.
    pub guesses: Cell<u64>,
}

impl Cache {
    pub fn new(function: &Function) -> Self {
        Self {
            definitions: vec![Cell::new(0); function.value_bound()],
            edges: vec![Cell::new(0); function.edge_bound()],
            blocks: vec![Cell::new(0); function.block_bound()],
            others: RefCell::new(FxHashMap::with_capacity_and_hasher(function.blocks().len() / 2, Default::default())),
            answers: RefCell::new(Vec::with_capacity(function.blocks().len())),
            vacant: RefCell::default(),
            nesting: Cell::new(0),
            deferred: RefCell::default(),
            guesses: Cell::new(0),
        }
    }

    /// Whether a read has been deferred, so that the result in progress must be discarded.
    #[inline]
    pub fn is_incomplete(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    pub fn defer(&self, task: Task) {
        self.deferred.borrow_mut().push(task);
    }

    /// Invalidates an entry if it depends on one of these guesses, and returns whether it did.
    pub fn forget_if_resting_on(&self, query: Query, guesses: u64) -> bool {
        let resting = self.slot(query).filter(|&slot| self.answers.borrow()[slot].1 & guesses != 0);
        if let Some(slot) = resting {
            self.set_slot(query, 0);
            self.vacant.borrow_mut().push(slot);
        }
        resting.is_some()
    }

    /// Marks an entry as final, because the guesses that it depends on were right.
    pub fn confirm(&self, query: Query) {
        if let Some(slot) = self.slot(query) {
            self.answers.borrow_mut()[slot].1 = 0;
        }
    }

    fn insert(&self, query: Query, answer: Answer, guesses: u64) {
        let mut answers = self.answers.borrow_mut();
        let slot = self.vacant.borrow_mut().pop().unwrap_or(answers.len());
        match answers.get_mut(slot) {
            Some(place) => *place = (answer, guesses),
            None => answers.push((answer, guesses)),
        }
        self.set_slot(query, slot as u32 + 1);
    }

    #[inline(always)]
    fn slot(&self, query: Query) -> Option<usize> {
        let number = match query {
            Query::Definition(value) => self.definitions[value.index()].get(),
            Query::Edge(edge) => self.edges[edge.index()].get(),
            Query::Unreachable(block) => self.blocks[block.index()].get(),
            _ => self.others.borrow().get(&query).copied().unwrap_or(0),
        };
        (number as usize).checked_sub(1)
    }

    fn set_slot(&self, query: Query, number: u32) {
        match query {
            Query::Definition(value) => self.definitions[value.index()].set(number),
            Query::Edge(edge) => self.edges[edge.index()].set(number),
            Query::Unreachable(block) => self.blocks[block.index()].set(number),
            _ => _ = self.others.borrow_mut().insert(query, number),
        }
    }
}

impl Ranger<'_> {
    /// The range of a value where it is defined.
    pub(crate) fn defined(&self, value: Value) -> Known {
        let width = self.width(value);
        match self.function.as_constant(value) {
            Some(Constant::Integer(pattern)) => Known::plainly(Range::constant(width, *pattern)),
            Some(Constant::Poison) => Known::plainly(Range::empty(width)),
            Some(Constant::Global { non_null: true, .. }) => Known::plainly(non_zero(width)),
            Some(_) => Known::plainly(Range::full(width)),
            None if self.is_arbitrary(value) => Known::plainly(Range::full(width)),
            None => self.entry(Query::Definition(value), value).known,
        }
    }

    /// Whether a value's definition says nothing of its range, as for most loads. It needs no entry then.
    #[inline]
    pub fn is_arbitrary(&self, value: Value) -> bool {
        self.function[value].promise().is_some_and(|promise| promise.intervals.is_empty())
            && dependencies(self.function, value).is_empty()
    }

    /// The cached range and links of a value at a point.
    #[inline]
    pub(crate) fn cached(&self, value: Value, point: Point) -> Entry {
        self.at_site(value, self.nearest_site(value, point).map(|(_, site)| site))
    }

    pub(crate) fn at_site(&self, value: Value, site: Option<usize>) -> Entry {
        match site {
            Some(site) => self.entry(Query::Site(value, site as u32), value),
            None => Entry { known: self.defined(value), links: None },
        }
    }

    /// The cached range of a value at a point, narrowed by its operands and related values to the given depth.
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

    /// The evidence that an edge is never taken, if the conditions on the way to it show that.
    pub(crate) fn why_never_taken(&self, edge: Edge) -> Option<Why> {
        if self.settings.quick {
            return None;
        }
        self.unless_guessed(|| self.why_blocked(edge))
    }

    pub(crate) fn why_blocked(&self, edge: Edge) -> Option<Why> {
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

    /// Reads an entry, or returns `None` if the read was deferred.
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
            // The depth in a `Refined` query bounds its own recursion, so it does not count toward the nesting limit.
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
            cache.insert(query, answer, guesses);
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
}

pub(crate) fn non_zero(width: u32) -> Range {
    Range::from_intervals(width, [(1, mask(width))])
}
