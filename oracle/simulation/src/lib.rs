//! Checks that one function refines another that it shares no handle with, by a [`Simulation`].
//!
//! On a way from a station, each value of the original is a symbol with exactly its samples, and each value of the
//! result refines its symbol. The result's memory refines the original's, as the two have the same effects in the same
//! order on operands that do. The original may choose any way at a branch, so all are followed; the result's branches
//! must be shown to be defined. Both move between two arrivals, so if one goes on for ever, so does the other.

mod effects;
mod knowledge;
mod memory;
mod sampling;
mod station;
mod symbol;
mod track;
mod values;
mod walk;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use thimble_certificate::simulation::{
    Effort, Hindrance, Obstacle, Progress, Referee, Simulation, Statement, Station, Step, Walk,
};
use thimble_ir::comparison::Pair;
use thimble_ir::{Place, Side};
use thimble_smt::Solver;
use thimble_symbolic::Aliases;

use crate::track::Track;
pub use crate::walk::Way;

/// The checker of simulations, for one pair of functions.
pub struct Simulator<'a>(Rc<Context<'a>>);

/// What all ways share.
struct Context<'a> {
    pair: Pair<'a>,
    tracks: [Track<'a>; 2],
    aliases: Aliases<'a>,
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
        Self(Rc::new(Context { pair, tracks, aliases, solver, partners }))
    }

    /// Checks that the certificate shows the result to refine the original. Nothing is taken on trust.
    pub fn check(&self, simulation: &Simulation) -> Result<(), Obstacle> {
        let start = self.0.tracks.each_ref().map(Track::start);
        let stations: FxHashMap<_, _> = simulation.stations.iter().map(|station| (station.place, station)).collect();
        let starts_bare = stations.get(&start).is_some_and(|station| station.invariant.is_empty());
        if !starts_bare || stations.len() != simulation.stations.len() {
            return Err(Hindrance::Malformed.at(start));
        }
        if self.0.tracks[1].has_parallel_loop {
            return Err(Hindrance::LoopMark.at(start));
        }
        self.0.partners.borrow_mut().clear();
        simulation.stations.iter().try_for_each(|station| self.check_station(station, &stations))
    }

    fn check_station(&self, station: &Station, stations: &FxHashMap<Place, &Station>) -> Result<(), Obstacle> {
        // A place that is not there cannot be shown to anyone.
        let malformed = Hindrance::Malformed.at(self.0.tracks.each_ref().map(Track::start));
        let mut open = vec![self.start(station.place, &station.invariant).map_err(|_| malformed)?];
        for &step in &station.steps {
            let way = open.last_mut().ok_or(malformed)?;
            let place = way.place();
            if step == Step::Arrive {
                let invariant = &stations.get(&place).ok_or(malformed)?.invariant;
                if !invariant.iter().all(|statement| way.shows(statement, Effort::Thorough)) {
                    return Err(Hindrance::Invariant.at(place));
                }
            }
            let progress = way.take(step, Effort::Quick).or_else(|_| way.take(step, Effort::Thorough));
            if let Progress::Forked(ways) = progress.map_err(|hindrance| hindrance.at(place))? {
                open.pop();
                open.extend(ways.into_iter().rev());
            }
        }
        if open.is_empty() { Ok(()) } else { Err(malformed) }
    }
}

impl<'a> Referee for Simulator<'a> {
    type Walk = Way<'a>;

    fn start(&self, place: Place, invariant: &[Statement]) -> Result<Way<'a>, Hindrance> {
        station::start(&self.0, place, invariant).ok_or(Hindrance::Malformed)
    }

    fn work(&self) -> u64 {
        self.0.solver.borrow().work
    }
}
