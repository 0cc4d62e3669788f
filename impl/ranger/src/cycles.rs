//! Solves the ranges of loop phis by widening and narrowing. Irreducible loops are included.
//!
//! Each retreating edge spans an interval of the reverse postorder, and overlapping intervals form a *region*. When a
//! phi with a retreating edge is first read, all such phis of its region are solved together, in a fixed order.
//!
//! Each phi has a *guess* for the range of its inputs on retreating edges, which starts empty. A round computes those
//! inputs under the current guesses. Guesses that were too small are widened until all of them hold, and are then
//! narrowed for as long as they all still hold. Between rounds, the cache invalidates only the entries that depend on a
//! changed guess. The last round is a proof by induction.

use std::cell::{Cell, LazyCell, RefCell};

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_ir::{Block, Dominators, Edge, Function, LoopNest, Value};
use thimble_range::Range;

use crate::cache::{Query, Task};
use crate::widen::Widener;
use crate::{Ranger, Why};

/// After this many rounds, an edge counts as executable unless it can be ruled out without any guess.
const OPTIMISTIC_ROUNDS: u32 = 14;
/// After this many rounds, every guess is set to the full range.
const MAX_ROUNDS: u32 = 32;
/// The maximum number of narrowing rounds.
const NARROWING_ROUNDS: u32 = 2;
/// The phis of a more deeply nested loop get the full range, because the rounds would run out before they reached it.
const MAX_DEPTH: u32 = 16;

#[derive(Default)]
pub(crate) struct Cycles {
    regions: Vec<Region>,
    /// For each target of a retreating edge, its region, or `None` if it is nested too deeply. The map is empty if
    /// the ranger ignores loops.
    region_of: FxHashMap<Block, Option<usize>>,
    guesses: RefCell<FxHashMap<Value, Range>>,
    /// The stack of regions being solved. Each but the last waits for the next, which precedes it in the function.
    active: RefCell<Vec<Solving>>,
}

struct Region {
    headers: Vec<Block>,
    progress: Cell<Progress>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unsolved,
    Solving,
    Solved,
}

#[derive(Default)]
struct Solving {
    provisional: Vec<Query>,
    rounds: u32,
    phase: Phase,
    wideners: FxHashMap<Value, Widener>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Widening,
    /// Holds the number of rounds left, and the last guesses that were valid.
    Narrowing(u32, Vec<(Value, Range)>),
}

/// What one round found for one phi.
struct Trip {
    phi: Value,
    /// The phi's range under the current guesses, and the fact that states it.
    assumed: Range,
    fact: Why,
    /// The union of its inputs on retreating edges, under the same guesses.
    carried: Range,
    cases: Vec<(Edge, Why)>,
}

impl Trip {
    fn holds(&self) -> bool {
        self.carried.is_subset_of(&self.assumed)
    }
}

impl Cycles {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let (mut regions, mut region_of) = (Vec::<Region>::new(), FxHashMap::default());
        let (mut region_end, nest) = (None, LazyCell::new(|| LoopNest::new(function, dominators)));
        for &block in dominators.reverse_postorder().iter().filter(|&&block| function.incoming(block).len() > 1) {
            let retreating = function.incoming(block).iter().filter(|&&edge| dominators.is_retreating(function, edge));
            let Some(end) = retreating.map(|&edge| dominators.rank(function.source(edge))).max() else { continue };
            if region_end < Some(dominators.rank(block)) {
                regions.push(Region { headers: Vec::new(), progress: Cell::new(Progress::Unsolved) });
            }
            region_end = region_end.max(Some(end));
            let region = regions.len() - 1;
            let is_solved = regions[region].headers.len() < MAX_DEPTH as usize || nest.depth(block) <= MAX_DEPTH;
            regions[region].headers.extend(is_solved.then_some(block));
            region_of.insert(block, is_solved.then_some(region));
        }
        Self { regions, region_of, guesses: RefCell::default(), active: RefCell::default() }
    }

    /// Records that a cache entry depends on a guess of the region being solved.
    pub fn note_provisional(&self, query: Query) {
        self.with_solving(|solving| solving.provisional.push(query));
    }

    fn with_solving<T>(&self, work: impl FnOnce(&mut Solving) -> T) -> T {
        work(self.active.borrow_mut().last_mut().expect("guesses are read only while a region is solved"))
    }
}

fn bit(phi: Value) -> u64 {
    1 << (phi.index() % 64)
}

impl Ranger<'_> {
    /// The range of a phi's inputs on retreating edges, or `None` if its region is not solved.
    pub(crate) fn carried(&self, phi: Value) -> Option<Range> {
        let block = self.positions.after(phi).block;
        if self.sites.heads_cycle(block) {
            let region = *self.cycles.region_of.get(&block)?;
            self.cut_short.set(self.cut_short.get() || region.is_none());
            let region = region?;
            match self.cycles.regions[region].progress.get() {
                Progress::Solved => {}
                Progress::Solving => self.cache.guesses.set(self.cache.guesses.get() | bit(phi)),
                Progress::Unsolved => {
                    self.cache.defer(Task::Region(region));
                    return None;
                }
            }
        }
        Some(self.guess(phi))
    }

    /// The result of `work`, or `None` if it depends on a guess and the region has used up its optimistic rounds.
    pub(crate) fn unless_guessed(&self, work: impl FnOnce() -> Option<Why>) -> Option<Why> {
        if self.cycles.active.borrow().last().is_none_or(|solving| solving.rounds < OPTIMISTIC_ROUNDS) {
            return work();
        }
        let outer = self.cache.guesses.replace(0);
        let result = work();
        let read = self.cache.guesses.get();
        self.cache.guesses.set(outer | read);
        result.filter(|_| read == 0)
    }

    /// Runs rounds until the region is solved, or a read is deferred.
    pub(crate) fn solve_region(&self, number: usize) {
        let region = &self.cycles.regions[number];
        if region.progress.get() == Progress::Unsolved {
            region.progress.set(Progress::Solving);
            self.cycles.active.borrow_mut().push(Solving::default());
        }
        while region.progress.get() == Progress::Solving {
            let phis = region.headers.iter().flat_map(|&header| self.function.phis(header));
            let modelled = phis.filter(|&&phi| self.function[phi].ty.width().is_some());
            let trips: Vec<Trip> = modelled.map(|&phi| self.trip(phi)).collect();
            if self.cache.is_incomplete() {
                return;
            }
            if !self.cycles.with_solving(|solving| self.revise(solving, &trips)) {
                self.finish(trips);
                region.progress.set(Progress::Solved);
            }
        }
    }

    fn guess(&self, phi: Value) -> Range {
        self.cycles.guesses.borrow().get(&phi).cloned().unwrap_or_else(|| Range::empty(self.width(phi)))
    }

    fn trip(&self, phi: Value) -> Trip {
        let assumed = self.defined(phi);
        let edges = self.function.incoming(self.positions.after(phi).block).iter().copied();
        let retreating = edges.filter(|&edge| self.dominators.is_retreating(self.function, edge));
        // A phi whose range is full on loop entry stays full. Any other full range may still be narrowed.
        let is_lost = assumed.range.is_full() && self.guess(phi).is_empty() && !self.cache.is_incomplete();
        let start = if is_lost { assumed.range.clone() } else { Range::empty(self.width(phi)) };
        let (carried, cases) = self.unite(retreating, start, |edge| self.function.phi_input(phi, edge));
        Trip { phi, assumed: assumed.range, fact: assumed.why, carried, cases }
    }

    /// Updates the guesses, and returns whether another round is needed. If none is, all of `trips` hold.
    fn revise(&self, solving: &mut Solving, trips: &[Trip]) -> bool {
        solving.rounds += 1;
        let all_hold = trips.iter().all(Trip::holds);
        let changes = match (std::mem::take(&mut solving.phase), all_hold) {
            (Phase::Widening, false) => self.widened(solving, trips),
            (Phase::Widening, true) => self.narrowed_guesses(solving, trips, NARROWING_ROUNDS),
            (Phase::Narrowing(left, _), true) => self.narrowed_guesses(solving, trips, left),
            (Phase::Narrowing(_, last_held), false) if !last_held.is_empty() => {
                solving.phase = Phase::Narrowing(0, Vec::new());
                last_held
            }
            (Phase::Narrowing(..), false) => self.given_up(trips),
        };
        if changes.is_empty() {
            return false;
        }
        let optimism_ends = solving.rounds == OPTIMISTIC_ROUNDS;
        let changed = changes.iter().fold(if optimism_ends { u64::MAX } else { 0 }, |bits, (phi, _)| bits | bit(*phi));
        self.cycles.guesses.borrow_mut().extend(changes);
        solving.provisional.retain(|&query| !self.cache.forget_if_resting_on(query, changed));
        true
    }

    fn widened(&self, solving: &mut Solving, trips: &[Trip]) -> Vec<(Value, Range)> {
        if solving.rounds >= MAX_ROUNDS {
            return self.given_up(trips);
        }
        let widened = |trip: &Trip| {
            let widener = solving.wideners.entry(trip.phi).or_insert_with(|| Widener::new(self, trip.phi));
            (trip.phi, widener.widen(&trip.assumed, &trip.carried))
        };
        trips.iter().filter(|trip| !trip.holds()).map(widened).collect()
    }

    fn given_up(&self, trips: &[Trip]) -> Vec<(Value, Range)> {
        self.cut_short.set(true);
        trips.iter().map(|trip| (trip.phi, Range::full(trip.assumed.width()))).collect()
    }

    fn narrowed_guesses(&self, solving: &mut Solving, trips: &[Trip], rounds_left: u32) -> Vec<(Value, Range)> {
        let shrinks = |trip: &&Trip| {
            rounds_left > 0
                && solving.wideners.get(&trip.phi).is_some_and(Widener::has_overshot)
                && !self.guess(trip.phi).is_subset_of(&trip.carried)
        };
        let shrinking: Vec<&Trip> = trips.iter().filter(shrinks).collect();
        let last_held = shrinking.iter().map(|trip| (trip.phi, self.guess(trip.phi))).collect();
        solving.phase = Phase::Narrowing(rounds_left.saturating_sub(1), last_held);
        shrinking.iter().map(|trip| (trip.phi, trip.carried.clone())).collect()
    }

    fn finish(&self, trips: Vec<Trip>) {
        for trip in trips {
            self.evidence.complete(trip.fact, trip.cases);
        }
        let solving = self.cycles.active.borrow_mut().pop().expect("the region was being solved");
        solving.provisional.into_iter().for_each(|query| self.cache.confirm(query));
    }
}
