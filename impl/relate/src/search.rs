//! Explores each cut point until no invariant changes.
//!
//! A cut point forgets whatever does not hold on all paths to it. If exploring it then fails, it is *bypassed*: the paths that
//! arrived there go on, each with all that it knows.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{
    CutPoint, Effort, Obstacle, ObstacleKind, Path, Place, Referee, Side, Simulation, Step,
};
use thimble_ranger::Ranger;

use crate::ObstacleOnPath;
use crate::invariant::{Arrival, Invariant};
use crate::path::{GuidedPath, Route, Turn};
use crate::ranges::Ranges;
use crate::survey::Survey;

/// How many cut points may be bypassed for the sake of one obstacle.
const MAX_BYPASSES: usize = 24;

#[derive(Default)]
struct Candidate {
    invariant: Invariant,
    steps: Vec<Step>,
    /// The cut points that its steps arrive at.
    successors: Vec<Place>,
    predecessors: BTreeSet<Place>,
    is_needed: bool,
}

pub(crate) struct Search<'a, R> {
    surveys: &'a [Survey<'a>; 2],
    referee: &'a R,
    /// Without one, the search is the quick kind that gives up at the first obstacle.
    ranger: Option<&'a Ranger<'a>>,
    budget: u64,
    candidates: FxHashMap<Place, Candidate>,
    /// The cut points to explore, the result's earliest first.
    pending: BTreeSet<([u32; 2], Place)>,
    bypassed: FxHashSet<Place>,
    setbacks: FxHashMap<Place, usize>,
}

impl<'a, R: Referee> Search<'a, R> {
    pub fn new(surveys: &'a [Survey<'a>; 2], referee: &'a R, ranger: Option<&'a Ranger<'a>>, budget: u64) -> Self {
        let (candidates, pending, bypassed, setbacks) = Default::default();
        Self { surveys, referee, ranger, budget, candidates, pending, bypassed, setbacks }
    }

    pub fn run(mut self) -> Result<Simulation, ObstacleOnPath<R::Path>> {
        let start = self.surveys.each_ref().map(Survey::start);
        self.candidates.insert(start, Candidate { is_needed: true, ..Candidate::default() });
        self.schedule(start);
        let mut latest: Option<ObstacleOnPath<R::Path>> = None;
        while let Some((_, place)) = self.pending.pop_first() {
            if place != start && !self.is_arrived_at(place) {
                self.candidates.remove(&place);
            } else if let Err(stuck) = self.path(place) {
                if stuck.obstacle.kind == ObstacleKind::Budget {
                    // What has used up the budget tells more than where that happened.
                    return Err(latest.filter(|latest| self.setbacks[&latest.obstacle.place] > 1).unwrap_or(stuck));
                } else if !self.retreat(place, stuck.obstacle) {
                    return Err(stuck);
                }
                latest = Some(stuck);
            }
        }
        Ok(self.certificate(start))
    }

    /// Bypasses cut points after exploring one has failed. Tells whether that is worth another try.
    fn retreat(&mut self, place: Place, obstacle: Obstacle) -> bool {
        let suspects = self.suspects(place);
        let setbacks = self.setbacks.entry(obstacle.place).or_default();
        *setbacks += 1;
        if *setbacks > MAX_BYPASSES || self.ranger.is_none() || suspects.is_empty() {
            return false;
        }
        self.bypassed.extend(&suspects);
        suspects.into_iter().chain([place]).for_each(|place| self.withdraw(place));
        true
    }

    fn schedule(&mut self, place: Place) {
        let rank = |side: usize| self.surveys[side].dominators.rank(self.surveys[side].block_of(place[side]));
        self.pending.insert(([rank(1), rank(0)], place));
    }

    fn is_arrived_at(&self, place: Place) -> bool {
        let arrives =
            |from: &Place| self.candidates.get(from).is_some_and(|candidate| candidate.successors.contains(&place));
        self.candidates.get(&place).is_some_and(|candidate| candidate.predecessors.iter().any(arrives))
    }

    /// The cut points to bypass when exploring one fails: itself or, if a loop needs it, those just before it.
    fn suspects(&self, place: Place) -> Vec<Place> {
        let can_go = |place: &Place| self.candidates.get(place).is_some_and(|candidate| !candidate.is_needed);
        if can_go(&place) {
            vec![place]
        } else {
            self.candidates[&place].predecessors.iter().copied().filter(can_go).collect()
        }
    }

    /// Forgets a cut point, and has the paths that arrived there followed again.
    fn withdraw(&mut self, place: Place) {
        let predecessors = self.candidates.remove(&place).into_iter().flat_map(|candidate| candidate.predecessors);
        predecessors.for_each(|from| self.schedule(from));
    }

    /// Follows every path on from a cut point. The cut points at their ends learn of them only if all succeed.
    fn path(&mut self, place: Place) -> Result<(), ObstacleOnPath<R::Path>> {
        let mut route = Route {
            surveys: self.surveys,
            bypassed: &self.bypassed,
            effort: if self.ranger.is_some() { Effort::Thorough } else { Effort::Quick },
            steps: Vec::new(),
        };
        let first = self.depart(place).map_err(|kind| ObstacleOnPath { obstacle: kind.at(place), path: None })?;
        let (mut open, mut arrivals) = (vec![GuidedPath::new(first)], Vec::new());
        while let Some(guided) = open.last_mut() {
            self.check_budget(guided.place())?;
            match guided.advance(&mut route) {
                Ok(Turn::Going) => {}
                Ok(Turn::Forked(guided_paths)) => _ = open.splice(open.len() - 1.., guided_paths.into_iter().rev()),
                Ok(Turn::Arrived { closes_loop }) => {
                    arrivals.extend(open.pop().map(|guided| (guided.state, closes_loop)))
                }
                Err(kind) => {
                    return Err(ObstacleOnPath {
                        obstacle: kind.at(guided.place()),
                        path: Some(guided.state.path.clone()),
                    });
                }
            }
        }
        let candidate = self.candidates.get_mut(&place).expect("it is walked");
        (candidate.steps, candidate.successors) =
            (route.steps, arrivals.iter().map(|(arrival, _)| arrival.path.place()).collect());
        arrivals.iter().try_for_each(|(arrival, closes_loop)| self.receive(place, arrival, *closes_loop))
    }

    fn check_budget(&self, place: Place) -> Result<(), ObstacleOnPath<R::Path>> {
        if self.referee.work() <= self.budget {
            Ok(())
        } else {
            Err(ObstacleOnPath { obstacle: ObstacleKind::Budget.at(place), path: None })
        }
    }

    fn depart(&self, place: Place) -> Result<Arrival<'a, R::Path>, ObstacleKind> {
        let (invariant, function) = (&self.candidates[&place].invariant, self.surveys[0].function);
        let path = self.referee.start(place, &invariant.statements())?;
        let mut ranges = self.ranger.map(|ranger| Ranges::new(function, ranger));
        if let Some(ranges) = &mut ranges {
            invariant.ranges().for_each(|(value, range)| ranges.narrow(path.symbol(Side::Before, value), range));
        }
        Ok(Arrival { path, ranges, constants: invariant.constants(function) })
    }

    fn receive(
        &mut self,
        from: Place,
        arrival: &Arrival<'a, R::Path>,
        closes_loop: bool,
    ) -> Result<(), ObstacleOnPath<R::Path>> {
        let (place, before) = (arrival.path.place(), &self.surveys[0]);
        self.check_budget(place)?;
        let has_news = match self.candidates.get_mut(&place) {
            Some(candidate) => candidate.invariant.weaken(before.function, before.positions.before(place[0]), arrival),
            None => {
                self.candidates.insert(
                    place,
                    Candidate { invariant: Invariant::new(self.surveys, place, arrival), ..Candidate::default() },
                );
                true
            }
        };
        let candidate = self.candidates.get_mut(&place).expect("it is there now");
        candidate.predecessors.insert(from);
        candidate.is_needed |= closes_loop;
        if has_news {
            self.schedule(place);
        }
        Ok(())
    }

    /// The cut points that can be reached from the start.
    fn certificate(mut self, start: Place) -> Simulation {
        let (mut cut_points, mut pending) = (Vec::new(), vec![start]);
        while let Some(place) = pending.pop() {
            if let Some(candidate) = self.candidates.remove(&place) {
                cut_points.push(CutPoint {
                    place,
                    invariant: candidate.invariant.statements(),
                    steps: candidate.steps,
                });
                pending.extend(candidate.successors.into_iter().rev());
            }
        }
        Simulation { cut_points }
    }
}
