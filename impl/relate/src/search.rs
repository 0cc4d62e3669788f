//! Walks each station until no invariant changes.
//!
//! A station forgets whatever does not hold on all ways to it. If its walk then fails, it is *bypassed*: the legs that
//! arrived there go on, each with all that it knows.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{Effort, Hindrance, Obstacle, Referee, Simulation, Station, Step, Walk};
use thimble_ir::{Place, Side};
use thimble_ranger::Ranger;

use crate::Impasse;
use crate::invariant::{Arrival, Invariant};
use crate::leg::{Leg, Route, Turn};
use crate::ranges::Ranges;
use crate::survey::Survey;

/// How many stations may be bypassed for the sake of one obstacle.
const MAX_BYPASSES: usize = 24;

#[derive(Default)]
struct Draft {
    invariant: Invariant,
    steps: Vec<Step>,
    /// The stations that its steps arrive at.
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
    drafts: FxHashMap<Place, Draft>,
    /// The stations to walk, the result's earliest first.
    pending: BTreeSet<([u32; 2], Place)>,
    bypassed: FxHashSet<Place>,
    setbacks: FxHashMap<Place, usize>,
}

impl<'a, R: Referee> Search<'a, R> {
    pub fn new(surveys: &'a [Survey<'a>; 2], referee: &'a R, ranger: Option<&'a Ranger<'a>>, budget: u64) -> Self {
        let (drafts, pending, bypassed, setbacks) = Default::default();
        Self { surveys, referee, ranger, budget, drafts, pending, bypassed, setbacks }
    }

    pub fn run(mut self) -> Result<Simulation, Impasse<R::Walk>> {
        let start = self.surveys.each_ref().map(Survey::start);
        self.drafts.insert(start, Draft { is_needed: true, ..Draft::default() });
        self.schedule(start);
        let mut latest: Option<Impasse<R::Walk>> = None;
        while let Some((_, place)) = self.pending.pop_first() {
            if place != start && !self.is_arrived_at(place) {
                self.drafts.remove(&place);
            } else if let Err(impasse) = self.walk(place) {
                if impasse.obstacle.hindrance == Hindrance::Budget {
                    // What has used up the budget tells more than where that happened.
                    return Err(latest.filter(|latest| self.setbacks[&latest.obstacle.place] > 1).unwrap_or(impasse));
                } else if !self.retreat(place, impasse.obstacle) {
                    return Err(impasse);
                }
                latest = Some(impasse);
            }
        }
        Ok(self.certificate(start))
    }

    /// Bypasses stations after the walk from one has failed. Tells whether that is worth another try.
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
        let arrives = |from: &Place| self.drafts.get(from).is_some_and(|draft| draft.successors.contains(&place));
        self.drafts.get(&place).is_some_and(|draft| draft.predecessors.iter().any(arrives))
    }

    /// The stations to bypass when the walk from one fails: itself or, if a loop needs it, those just before it.
    fn suspects(&self, place: Place) -> Vec<Place> {
        let can_go = |place: &Place| self.drafts.get(place).is_some_and(|draft| !draft.is_needed);
        if can_go(&place) {
            vec![place]
        } else {
            self.drafts[&place].predecessors.iter().copied().filter(can_go).collect()
        }
    }

    /// Forgets a station, and has the legs that arrived there walked again.
    fn withdraw(&mut self, place: Place) {
        let predecessors = self.drafts.remove(&place).into_iter().flat_map(|draft| draft.predecessors);
        predecessors.for_each(|from| self.schedule(from));
    }

    /// Follows every way on from a station. The stations at their ends learn of them only if all succeed.
    fn walk(&mut self, place: Place) -> Result<(), Impasse<R::Walk>> {
        let mut route = Route {
            surveys: self.surveys,
            bypassed: &self.bypassed,
            effort: if self.ranger.is_some() { Effort::Thorough } else { Effort::Quick },
            steps: Vec::new(),
        };
        let first = self.depart(place).map_err(|hindrance| Impasse { obstacle: hindrance.at(place), walk: None })?;
        let (mut open, mut arrivals) = (vec![Leg::new(first)], Vec::new());
        while let Some(leg) = open.last_mut() {
            self.check_budget(leg.place())?;
            match leg.advance(&mut route) {
                Ok(Turn::Going) => {}
                Ok(Turn::Forked(legs)) => _ = open.splice(open.len() - 1.., legs.into_iter().rev()),
                Ok(Turn::Arrived { closes_loop }) => arrivals.extend(open.pop().map(|leg| (leg.state, closes_loop))),
                Err(hindrance) => {
                    return Err(Impasse { obstacle: hindrance.at(leg.place()), walk: Some(leg.state.walk.clone()) });
                }
            }
        }
        let draft = self.drafts.get_mut(&place).expect("it is walked");
        (draft.steps, draft.successors) =
            (route.steps, arrivals.iter().map(|(arrival, _)| arrival.walk.place()).collect());
        arrivals.iter().try_for_each(|(arrival, closes_loop)| self.receive(place, arrival, *closes_loop))
    }

    fn check_budget(&self, place: Place) -> Result<(), Impasse<R::Walk>> {
        if self.referee.work() <= self.budget {
            Ok(())
        } else {
            Err(Impasse { obstacle: Hindrance::Budget.at(place), walk: None })
        }
    }

    fn depart(&self, place: Place) -> Result<Arrival<'a, R::Walk>, Hindrance> {
        let (invariant, function) = (&self.drafts[&place].invariant, self.surveys[0].function);
        let walk = self.referee.start(place, &invariant.statements())?;
        let mut ranges = self.ranger.map(|ranger| Ranges::new(function, ranger));
        if let Some(ranges) = &mut ranges {
            invariant.ranges().for_each(|(value, range)| ranges.narrow(walk.symbol(Side::Before, value), range));
        }
        Ok(Arrival { walk, ranges, constants: invariant.constants(function) })
    }

    fn receive(
        &mut self,
        from: Place,
        arrival: &Arrival<'a, R::Walk>,
        closes_loop: bool,
    ) -> Result<(), Impasse<R::Walk>> {
        let (place, before) = (arrival.walk.place(), &self.surveys[0]);
        self.check_budget(place)?;
        let has_news = match self.drafts.get_mut(&place) {
            Some(draft) => draft.invariant.weaken(before.function, before.positions.before(place[0]), arrival),
            None => {
                self.drafts.insert(
                    place,
                    Draft { invariant: Invariant::new(self.surveys, place, arrival), ..Draft::default() },
                );
                true
            }
        };
        let draft = self.drafts.get_mut(&place).expect("it is there now");
        draft.predecessors.insert(from);
        draft.is_needed |= closes_loop;
        if has_news {
            self.schedule(place);
        }
        Ok(())
    }

    /// The stations that can be reached from the start.
    fn certificate(mut self, start: Place) -> Simulation {
        let (mut stations, mut pending) = (Vec::new(), vec![start]);
        while let Some(place) = pending.pop() {
            if let Some(draft) = self.drafts.remove(&place) {
                stations.push(Station { place, invariant: draft.invariant.statements(), steps: draft.steps });
                pending.extend(draft.successors.into_iter().rev());
            }
        }
        Simulation { stations }
    }
}
