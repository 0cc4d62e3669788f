//! Checks that one function refines another that it shares no handle with, by a [`Simulation`].
//!
//! On a path from a cut point, each value of the original is a symbol with exactly its samples, and each value of the
//! result refines its symbol. The result's memory refines the original's, as the two have the same effects in the same
//! order on operands that do. The original may choose any edge at a branch, so all are followed; the result's branches
//! must be shown to be defined. Both move between two arrivals, so if one goes on for ever, so does the other.

mod choices;
mod comparison;
mod cut_point;
mod effects;
mod knowledge;
mod loops;
mod memory;
mod path;
mod sampling;
mod symbol;
mod track;
mod values;
mod world;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{
    CutPoint, Effort, Obstacle, ObstacleKind, Path, Place, Progress, Referee, Side, Simulation, Statement, Step,
};
use thimble_smt::Solver;
use thimble_symbolic::Aliases;

pub use crate::comparison::{Comparison, Likeness, Mismatch, Pair};
pub use crate::path::SymbolicPath;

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
    partners: RefCell<FxHashMap<thimble_ir::Value, thimble_ir::Value>>,
}

impl<'a> Simulator<'a> {
    /// A checker. It starts Z3 only when a goal needs it.
    pub fn new(pair: Pair<'a>) -> Self {
        let (solver, partners) = Default::default();
        let tracks = Side::BOTH.map(|side| Track::new(&pair, side));
        let aliases = Aliases::new(pair.functions()[0]);
        let world = World::new(pair.types(), pair.functions());
        Self(Rc::new(Context { pair, tracks, aliases, world, solver, partners }))
    }

    /// The same checker, which starts on no formula that is too large for what is left of so much work.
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
        if !starts_bare || cut_points.len() != simulation.cut_points.len() {
            return Err(ObstacleKind::Malformed.at(start));
        }
        if self.0.tracks[1].has_parallel_loop {
            return Err(ObstacleKind::LoopMark.at(start));
        }
        self.0.partners.borrow_mut().clear();
        simulation.cut_points.iter().try_for_each(|cut_point| self.check_cut_point(cut_point, &cut_points))
    }

    fn check_cut_point(&self, cut_point: &CutPoint, cut_points: &FxHashMap<Place, &CutPoint>) -> Result<(), Obstacle> {
        // A place that is not there cannot be shown to anyone.
        let malformed = ObstacleKind::Malformed.at(self.0.tracks.each_ref().map(Track::start));
        let mut open = vec![self.start(cut_point.place, &cut_point.invariant).map_err(|_| malformed)?];
        for &step in &cut_point.steps {
            let path = open.last_mut().ok_or(malformed)?;
            let place = path.place();
            if step == Step::Arrive {
                let invariant = &cut_points.get(&place).ok_or(malformed)?.invariant;
                if !invariant.iter().all(|statement| path.shows(statement, Effort::Thorough)) {
                    return Err(ObstacleKind::Invariant.at(place));
                }
            }
            let progress = path.take(step, Effort::Quick).or_else(|_| path.take(step, Effort::Thorough));
            if let Progress::Forked(paths) = progress.map_err(|kind| kind.at(place))? {
                open.pop();
                open.extend(paths.into_iter().rev());
            }
        }
        if open.is_empty() { Ok(()) } else { Err(malformed) }
    }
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
