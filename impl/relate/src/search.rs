//! Explores each cut point until no invariant changes.
//!
//! The invariant of a cut point keeps only what holds on all paths to it, so it can lose a fact that the proof needs.
//! If exploring from the cut point then fails, the cut point is *bypassed*: it is removed, and each path that arrived
//! there continues separately, with everything that is known on that path.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::simulation::{
    CutPoint, Effort, Motion, Obstacle, ObstacleKind, Path, Place, Rank, Referee, Side, Simulation, Statement, Step,
};
use thimble_ir::{Block, Type, Value};

use crate::ObstacleOnPath;
use crate::accesses::Accesses;
use crate::candidates::Arrival;
use crate::counters::{ClosedForm, Counters, closed_forms};
use crate::focus::Scope;
use crate::invariant::{Invariant, contents_named};
use crate::path::{GuidedPath, Route, Turn};
use crate::ranges::Ranges;
use crate::strategy::Strategy;
use crate::survey::Survey;
use crate::twins::Twins;

/// How many times cut points may be bypassed to get past one obstacle.
const MAX_BYPASSES: usize = 24;
/// Getting past one obstacle may take the budget divided by this. Each bypass multiplies the paths, so one that does
/// not help soon would use up the budget of the later strategies.
const BYPASS_SHARE: u64 = 4;
/// How many cut points may follow each other while one function waits.
const MAX_LEVELS: usize = 64;

/// What is known of the two functions before a search, and how it goes about its work.
pub(crate) struct Scene<'a> {
    pub surveys: &'a [Survey<'a>; 2],
    pub strategy: Strategy,
    pub accesses: Accesses<'a>,
    pub counters: [Counters<'a>; 2],
    pub twins: Twins,
    pub dropped_allocas: FxHashSet<Value>,
    /// Whether the result has more phis of some width than the original, and fewer of a smaller one.
    pub has_widened: bool,
    /// The widths of which the result has more phis than the original.
    pub gained_widths: Vec<u32>,
    /// Whether the result's integer operations have more flags, such as `nsw`, than the original's.
    pub has_gained_flags: bool,
}

impl<'a> Scene<'a> {
    pub fn new(surveys: &'a [Survey<'a>; 2], strategy: Strategy) -> Self {
        let in_headers = surplus_of_phis(surveys, |survey, block| survey.loops.is_header(block));
        let has_widened = in_headers.values().skip_while(|&&count| count >= 0).any(|&count| count > 0);
        let gained = surplus_of_phis(surveys, |_, _| true).into_iter().filter(|it| it.1 > 0);
        let flags = |Survey { function, .. }: &Survey<'_>| -> usize {
            function
                .all_instructions()
                .filter_map(|it| function.operation(it))
                .map(|it| it.0.flags.iter().count())
                .sum()
        };
        Self {
            surveys,
            strategy,
            accesses: Accesses::new(surveys),
            counters: surveys.each_ref().map(Counters::new),
            twins: Twins::new(surveys, strategy.twins),
            dropped_allocas: crate::allocas::dropped(surveys.each_ref().map(|survey| survey.function)),
            has_widened,
            gained_widths: gained.map(|(width, _)| width).collect(),
            has_gained_flags: flags(&surveys[1]) > flags(&surveys[0]),
        }
    }

    /// The closed forms that an invariant at this place starts with.
    pub fn closed_forms(&self, place: Place) -> Vec<ClosedForm> {
        if self.strategy.scope == Scope::Nothing { Vec::new() } else { closed_forms(&self.counters, place) }
    }

    /// Whether its strategy states no ranges, although the change most likely depends on some.
    pub fn lacks_ranges(&self) -> bool {
        self.strategy.scope == Scope::Nothing && (self.has_widened || self.has_gained_flags)
    }
}

/// For each width, how many more integer phis the result has than the original, in the blocks that count.
fn surplus_of_phis(surveys: &[Survey<'_>; 2], counts: impl Fn(&Survey<'_>, Block) -> bool) -> BTreeMap<u32, i32> {
    let mut surplus = BTreeMap::new();
    for (survey, sign) in surveys.iter().zip([-1, 1]) {
        let blocks = survey.dominators.reverse_postorder().iter().filter(|&&block| counts(survey, block));
        for &phi in blocks.flat_map(|&block| survey.function.phis(block)) {
            if let Type::Integer(width) = survey.function[phi].ty {
                *surplus.entry(width).or_default() += sign;
            }
        }
    }
    surplus
}

#[derive(Default)]
struct Candidate {
    invariant: Invariant,
    rank: Rank,
    steps: Vec<Step>,
    /// The cut points that its paths arrive at, and which functions have moved on each path.
    successors: Vec<(Place, Motion)>,
    predecessors: BTreeSet<Place>,
    is_needed: bool,
}

/// How often the search has been stuck at one place, and the referee's work when it first was.
struct Setback {
    count: usize,
    first_work: u64,
}

type Stuck<R> = ObstacleOnPath<<R as Referee>::Path>;

pub(crate) struct Search<'a, R: Referee> {
    scene: &'a Scene<'a>,
    referee: &'a R,
    /// The ranges that every path starts with.
    ranges: Ranges<'a>,
    budget: u64,
    candidates: FxHashMap<Place, Candidate>,
    /// The worklist of cut points, in the result's reverse postorder.
    pending: BTreeSet<([u32; 2], Place)>,
    bypassed: FxHashSet<Place>,
    setbacks: FxHashMap<Place, Setback>,
    /// For a cut point, the arrival on which a phi of the result stopped refining any value of the original. That is
    /// where a miscompilation first becomes visible.
    losses: FxHashMap<Place, R::Path>,
}

impl<'a, R: Referee> Search<'a, R> {
    pub fn new(scene: &'a Scene<'a>, referee: &'a R, ranges: Ranges<'a>, budget: u64) -> Self {
        let (candidates, pending, bypassed, setbacks, losses) = Default::default();
        Self { scene, referee, ranges, budget, candidates, pending, bypassed, setbacks, losses }
    }

    pub fn run(mut self) -> Result<Simulation, Stuck<R>> {
        let start = self.start();
        self.candidates.insert(start, Candidate { is_needed: true, ..Candidate::default() });
        self.schedule(start);
        // After bypassing, failures occur far from their cause. So report the first obstacle that the search never got
        // past.
        let mut first: Option<(Place, Stuck<R>)> = None;
        while let Some((_, place)) = self.pending.pop_first() {
            if place != start && !self.is_arrived_at(place) {
                self.candidates.remove(&place);
            } else if let Err(stuck) = self.explore(place) {
                let gives_up = self.scene.strategy.is_hasty() || stuck.obstacle.kind == ObstacleKind::Budget;
                let is_over = gives_up || !self.retreat(place, stuck.obstacle);
                let is_past = |(from, _): &(Place, Stuck<R>)| self.rank_of(*from) < self.rank_of(place);
                first = first.filter(|it| !is_past(it)).or(Some((place, stuck)));
                if is_over {
                    return Err(first.expect("there is one now").1);
                }
            }
        }
        Ok(self.certificate(start))
    }

    /// Bypasses cut points after exploring one has failed. Returns whether another try is worthwhile.
    fn retreat(&mut self, place: Place, obstacle: Obstacle) -> bool {
        let suspects = self.suspects(place);
        let work = self.referee.work();
        let setback = self.setbacks.entry(obstacle.place).or_insert(Setback { count: 0, first_work: work });
        setback.count += 1;
        let is_costly = work - setback.first_work > self.budget / BYPASS_SHARE;
        if setback.count > MAX_BYPASSES || is_costly || suspects.is_empty() {
            return false;
        }
        self.bypassed.extend(&suspects);
        suspects.into_iter().chain([place]).for_each(|place| self.withdraw(place));
        true
    }

    fn rank_of(&self, place: Place) -> [u32; 2] {
        [1, 0].map(|side| self.scene.surveys[side].dominators.rank(self.scene.surveys[side].block_of(place[side])))
    }

    fn schedule(&mut self, place: Place) {
        self.pending.insert((self.rank_of(place), place));
    }

    fn is_arrived_at(&self, place: Place) -> bool {
        let arrives = |from: &Place| {
            self.candidates.get(from).is_some_and(|candidate| candidate.successors.iter().any(|it| it.0 == place))
        };
        self.candidates.get(&place).is_some_and(|candidate| candidate.predecessors.iter().any(arrives))
    }

    /// The cut points to bypass when exploring one fails: that cut point or, if it closes a loop, its predecessors.
    fn suspects(&self, place: Place) -> Vec<Place> {
        let can_go = |place: &Place| self.candidates.get(place).is_some_and(|candidate| !candidate.is_needed);
        if can_go(&place) {
            vec![place]
        } else {
            self.candidates[&place].predecessors.iter().copied().filter(can_go).collect()
        }
    }

    /// Removes a cut point, and schedules its predecessors to be explored again.
    fn withdraw(&mut self, place: Place) {
        let predecessors = self.candidates.remove(&place).into_iter().flat_map(|candidate| candidate.predecessors);
        predecessors.for_each(|from| self.schedule(from));
    }

    /// Follows every path from a cut point. The invariants at their ends are updated only if all paths succeed.
    fn explore(&mut self, place: Place) -> Result<(), Stuck<R>> {
        let mut route = Route { scene: self.scene, start: place, bypassed: &self.bypassed, steps: Vec::new() };
        let first = self.depart(place).map_err(|kind| stuck_at(kind, place))?;
        let (mut open, mut arrivals, mut stuck) = (vec![GuidedPath::new(first)], Vec::new(), None);
        let may_weaken = self.candidates[&place].is_needed && !self.scene.strategy.is_hasty() && place != self.start();
        while let Some(guided) = open.last_mut() {
            self.check_budget(guided.place())?;
            match guided.advance(&mut route) {
                Ok(Turn::Going) => {}
                Ok(Turn::Forked(guided_paths)) => _ = open.splice(open.len() - 1.., guided_paths.into_iter().rev()),
                Ok(Turn::Arrived { closes_loop }) => {
                    arrivals.extend(open.pop().map(|guided| (guided.state, closes_loop)))
                }
                Err(kind) => {
                    let path = self.losses.get(&place).unwrap_or(&guided.state.path).clone();
                    let obstacle = ObstacleOnPath { obstacle: kind.at(guided.place()), path: Some(path) };
                    if !may_weaken || stuck.is_some() {
                        return Err(stuck.unwrap_or(obstacle));
                    }
                    stuck = Some(obstacle);
                    open.pop();
                }
            }
        }
        if let Some(stuck) = stuck {
            return self.weaken_by_circles(place, &arrivals).then_some(()).ok_or(stuck);
        }
        let (steps, paths) = (route.steps, arrivals.iter().map(|(arrival, _)| &arrival.path));
        let rank = self.rank(place, paths.clone().filter(|path| path.place() == place).collect());
        let candidate = self.candidates.get_mut(&place).expect("it is explored");
        (candidate.steps, candidate.rank) = (steps, rank.ok_or(stuck_at(ObstacleKind::Stalled, place))?);
        candidate.successors = paths.map(|path| (path.place(), path.motion())).collect();
        arrivals.iter().try_for_each(|(arrival, closes_loop)| self.receive(place, arrival, *closes_loop))
    }

    /// Weakens a loop's invariant by the paths that lead back to it, and tells whether it is worth exploring again.
    /// Values that were equal by chance on the first iteration hide their definitions, which the path out of the loop
    /// may need.
    fn weaken_by_circles(&mut self, place: Place, arrivals: &[(Arrival<'a, R::Path>, bool)]) -> bool {
        let earlier = self.candidates[&place].invariant.statements().to_vec();
        let mut circles = arrivals.iter().filter(|(arrival, _)| arrival.path.place() == place);
        circles.all(|(arrival, _)| self.receive(place, arrival, true).is_ok())
            && self.candidates[&place].invariant.statements() != earlier
    }

    fn start(&self) -> Place {
        self.scene.surveys.each_ref().map(Survey::start)
    }

    /// Finds a ranking function for a cut point, given the paths that lead from it back to itself.
    fn rank(&self, place: Place, mut circles: Vec<&R::Path>) -> Option<Rank> {
        circles.retain(|path| path.motion() != Motion::Both);
        if circles.iter().all(|path| path.motion() == Motion::Ending) {
            return Some(Rank::default());
        }
        let mut measures = self.scene.counters[0].measures(place[0]).into_iter();
        let measure = measures.find(|it| circles.iter().all(|path| path.falls([it, it], Effort::Quick)))?;
        Some(Rank { level: 0, measure: Some(measure) })
    }

    fn check_budget(&self, place: Place) -> Result<(), Stuck<R>> {
        if self.referee.work() <= self.budget { Ok(()) } else { Err(stuck_at(ObstacleKind::Budget, place)) }
    }

    fn depart(&self, place: Place) -> Result<Arrival<'a, R::Path>, ObstacleKind> {
        let (invariant, mut ranges) = (&self.candidates[&place].invariant, self.ranges.clone());
        let statements = invariant.statements();
        let path = self.referee.start(place, statements)?;
        invariant.ranges().for_each(|(value, range)| ranges.narrow(path.symbol(Side::Before, value), range));
        let differing =
            statements.iter().filter_map(|it| if let Statement::Differs(writer) = it { Some(*writer) } else { None });
        let stores = differing.filter(|&writer| self.scene.surveys[0].function.access(writer).is_some());
        let named = statements.iter().flat_map(contents_named).chain(stores);
        let accesses =
            named.filter_map(|it| Some((Side::Before, it, self.scene.accesses.anticipated(&path, it)?))).collect();
        Ok(Arrival { path, ranges, constants: invariant.constants(), accesses })
    }

    fn receive(&mut self, from: Place, arrival: &Arrival<'a, R::Path>, closes_loop: bool) -> Result<(), Stuck<R>> {
        let place = arrival.path.place();
        self.check_budget(place)?;
        let has_news = match self.candidates.get_mut(&place) {
            Some(Candidate { invariant, .. }) => {
                let partnered = invariant.partnered_phis(self.scene);
                let has_news = invariant.weaken(self.scene, arrival);
                let lost = partnered.iter().find(|(phi, _)| !invariant.has_partner(*phi));
                // Repeat the query, because the path's counterexample is for its most recent one.
                if lost.is_some_and(|(phi, old)| {
                    !arrival.path.shows(&Statement::Stands(*phi, old.clone()), Effort::Glance)
                }) {
                    self.losses.insert(place, arrival.path.clone());
                }
                has_news
            }
            None => Invariant::new(self.scene, arrival, closes_loop).map(|invariant| {
                self.candidates.insert(place, Candidate { invariant, ..Candidate::default() });
                true
            }),
        };
        if has_news != Ok(false) {
            self.schedule(place);
        }
        has_news.map_err(|kind| stuck_at(kind, place))?;
        let candidate = self.candidates.get_mut(&place).expect("it is there now");
        candidate.predecessors.insert(from);
        candidate.is_needed |= closes_loop;
        Ok(())
    }

    /// Builds the certificate from the cut points that are reachable from the start.
    fn certificate(mut self, start: Place) -> Simulation {
        self.raise_levels();
        let (mut cut_points, mut pending) = (Vec::new(), vec![start]);
        while let Some(place) = pending.pop() {
            if let Some(Candidate { invariant, rank, steps, successors, .. }) = self.candidates.remove(&place) {
                cut_points.push(CutPoint { place, invariant: invariant.statements().to_vec(), rank, steps });
                pending.extend(successors.into_iter().rev().map(|(place, _)| place));
            }
        }
        Simulation { cut_points, assumes_defined_inputs: false }
    }

    /// Raises the rank level of each cut point above the levels of those that it leads to while one function waits.
    fn raise_levels(&mut self) {
        let waits = |from: Place| {
            move |&(to, motion): &(Place, Motion)| (motion != Motion::Both && to != from).then_some((from, to, motion))
        };
        let mut stalls: Vec<_> =
            self.candidates.iter().flat_map(|(&from, it)| it.successors.iter().filter_map(waits(from))).collect();
        stalls.sort_unstable_by_key(|&(from, to, _)| (from, to));
        for &(from, to, motion) in std::iter::repeat_n(&stalls, MAX_LEVELS).flatten() {
            let Some(lower) = self.candidates.get(&to).map(|it| it.rank.clone()) else { continue };
            let rank = &mut self.candidates.get_mut(&from).expect("it has successors").rank;
            let may_tie = motion == Motion::Ending && rank.measure.is_none() && lower.measure.is_none();
            rank.level = rank.level.max(lower.level + u32::from(!may_tie));
        }
    }
}

fn stuck_at<W>(kind: ObstacleKind, place: Place) -> ObstacleOnPath<W> {
    ObstacleOnPath { obstacle: kind.at(place), path: None }
}
