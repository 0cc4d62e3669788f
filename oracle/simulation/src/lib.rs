//! Checks that one function refines another by verifying a [`Simulation`]. The two functions share no handles.
//!
//! On a path from a cut point, each value of the original has a symbol that describes exactly the values (*samples*)
//! that a use of it can observe, and each value of the result refines its symbol. The two functions have the same side
//! effects in the same order, with the result's operands refining the original's, and wherever memory is observable,
//! the result's refines the original's. Every edge of a branch in the original is followed, and the result's branches
//! must be shown to be defined. One function may advance alone between two cut points only while a ranking function
//! decreases, so if one runs forever, so does the other.

mod accesses;
mod address;
mod assumptions;
mod bytes;
mod choices;
mod comparison;
mod constants;
mod cut_point;
mod effects;
mod float_forms;
mod foresight;
mod frame;
mod freezes;
mod heap;
mod injectivity;
mod knowledge;
mod loops;
mod matching;
mod memory;
mod normal_form;
mod objects;
mod offsets;
mod path;
mod sampling;
mod symbol;
mod symmetry;
mod track;
mod transfers;
mod unfolding;
mod values;
mod world;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{
    CutPoint, Effort, Motion, Obstacle, ObstacleKind, Path, Place, Progress, Referee, Side, Simulation, Statement, Step,
};
use thimble_ir::Value;
use thimble_smt::Solver;
use thimble_symbolic::Aliases;

pub use crate::comparison::{Comparison, Likeness, Mismatch, Pair};
pub use crate::path::SymbolicPath;

use crate::path::require;
use crate::track::Track;
use crate::world::World;

/// The checker of simulations, for one pair of functions.
pub struct Simulator<'a>(Rc<Context<'a>>);

/// What all paths share.
struct Context<'a> {
    pair: Pair<'a>,
    tracks: [Track<'a>; 2],
    aliases: Aliases<'a>,
    world: World<'a>,
    solver: RefCell<Solver>,
    /// For each instruction of the original that must not be copied, the only one of the result that it may match.
    partners: RefCell<FxHashMap<Value, Value>>,
    /// The allocas for which only the original has executed `llvm.lifetime.start`. That is harmless only if the
    /// matching alloca of the result has no lifetime markers.
    lone_starts: RefCell<FxHashSet<Value>>,
    /// The allocas of the original whose counterpart in the result has a lifetime marker.
    marked_partners: RefCell<FxHashSet<Value>>,
    /// Whether the original may free what a parameter points to.
    freed: RefCell<FxHashMap<Value, bool>>,
    /// The accesses of the original that may promise that their memory does not change.
    invariant_accesses: OnceCell<Vec<Value>>,
    /// The calls of each function that cannot access its stack frame.
    calls_apart_from_frame: [OnceCell<FxHashSet<Value>>; 2],
}

impl<'a> Simulator<'a> {
    /// A checker. It starts Z3 only when a goal needs it.
    pub fn new(pair: Pair<'a>) -> Self {
        Self::assuming(pair, false)
    }

    /// A checker that may assume that no argument, loaded value or result of a call is `undef`.
    pub fn assuming(pair: Pair<'a>, inputs_are_defined: bool) -> Self {
        let (solver, partners, lone_starts, marked_partners, freed, invariant_accesses, calls_apart_from_frame) =
            Default::default();
        let tracks = Side::BOTH.map(|side| Track::new(&pair, side));
        let aliases = Aliases::new(pair.functions()[0]);
        let world = World::new(&pair, inputs_are_defined);
        Self(Rc::new(Context {
            pair,
            tracks,
            aliases,
            world,
            solver,
            partners,
            lone_starts,
            marked_partners,
            freed,
            invariant_accesses,
            calls_apart_from_frame,
        }))
    }

    /// The same checker with a work budget. It does not start on a formula that is too large for the remaining budget.
    pub fn with_budget(self, budget: u64) -> Self {
        self.0.solver.borrow_mut().work_limit = budget;
        self
    }

    /// Checks that the certificate shows the result to refine the original. Nothing is taken on trust.
    pub fn check(&self, simulation: &Simulation) -> Result<(), Obstacle> {
        let start = self.0.tracks.each_ref().map(Track::start);
        let cut_points: FxHashMap<_, _> =
            simulation.cut_points.iter().map(|cut_point| (cut_point.place, cut_point)).collect();
        let starts_bare = cut_points.get(&start).is_some_and(|cut_point| cut_point.invariant.is_empty());
        let is_frank = simulation.assumes_defined_inputs || !self.0.world.inputs_are_defined;
        if !starts_bare || !is_frank || cut_points.len() != simulation.cut_points.len() {
            return Err(ObstacleKind::Malformed.at(start));
        }
        if self.0.tracks[1].has_parallel_loop {
            return Err(ObstacleKind::LoopMark.at(start));
        }
        self.0.partners.take();
        self.0.lone_starts.take();
        simulation.cut_points.iter().try_for_each(|cut_point| self.check_cut_point(cut_point, &cut_points))?;
        let lives_long = self.0.lone_starts.borrow().is_disjoint(&self.0.marked_partners.borrow());
        if lives_long { Ok(()) } else { Err(ObstacleKind::Lifetime.at(start)) }
    }

    fn check_cut_point(&self, cut_point: &CutPoint, cut_points: &FxHashMap<Place, &CutPoint>) -> Result<(), Obstacle> {
        // The cut point's place may not exist and could then not be printed, so the error is reported at the entry.
        let malformed = ObstacleKind::Malformed.at(self.0.tracks.each_ref().map(Track::start));
        let mut open = vec![self.start(cut_point.place, &cut_point.invariant).map_err(|_| malformed)?];
        for &step in &cut_point.steps {
            let path = open.last_mut().ok_or(malformed)?;
            let place = path.place();
            let progress = path.take(step, Effort::Quick).or_else(|_| path.take(step, Effort::Thorough));
            let progress = progress.map_err(|kind| kind.at(place))?;
            if step == Step::Arrive {
                check_arrival(path, [cut_point, cut_points.get(&place).ok_or(malformed)?])
                    .map_err(|kind| kind.at(place))?;
            }
            if let Progress::Forked(paths) = progress {
                open.pop();
                open.extend(paths.into_iter().rev());
            }
        }
        if open.is_empty() { Ok(()) } else { Err(malformed) }
    }
}

/// Checks that a path from the first cut point may end at the second.
fn check_arrival(path: &SymbolicPath<'_>, [from, to]: [&CutPoint; 2]) -> Result<(), ObstacleKind> {
    require(to.invariant.iter().all(|statement| path.shows(statement, Effort::Thorough)), ObstacleKind::Invariant)?;
    if let Some(&(side, writer)) = path.unmatched_writes(&to.invariant).first() {
        return Err(ObstacleKind::Memory(side, writer));
    }
    let falls_on_level = || match (&from.rank.measure, &to.rank.measure) {
        (Some(first), Some(second)) => path.falls([first, second], Effort::Thorough),
        (None, None) => path.motion() == Motion::Ending,
        (Some(_), None) | (None, Some(_)) => false,
    };
    let falls = || to.rank.level < from.rank.level || to.rank.level == from.rank.level && falls_on_level();
    require(path.motion() == Motion::Both || falls(), ObstacleKind::Stalled)
}

impl<'a> Referee for Simulator<'a> {
    type Path = SymbolicPath<'a>;

    fn start(&self, place: Place, invariant: &[Statement]) -> Result<SymbolicPath<'a>, ObstacleKind> {
        cut_point::start(&self.0, place, invariant).ok_or(ObstacleKind::Malformed)
    }

    fn work(&self) -> u64 {
        self.0.solver.borrow().work
    }
}
