//! The choice of steps from one cut point to the next. The original leads, and the result follows where it can.

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Place, Progress, Side, Step};
use thimble_ir::{Block, Edge, Op, Traits, Value};
use thimble_word::Opcode;

use crate::invariant::Arrival;
use crate::survey::{Role, Survey};

/// After this many steps a path ends where it next can.
const LONG: usize = 400;
/// How many of the original's latest instructions the result may catch up with.
const MAX_LEAD: usize = 24;
/// How many effects may precede the undefined behaviour that voids them.
const MAX_DOOMED: usize = 32;

/// What all paths from a cut point share.
pub(crate) struct Route<'a> {
    pub surveys: &'a [Survey<'a>; 2],
    /// The places where a cut point is known to lose too much.
    pub bypassed: &'a FxHashSet<Place>,
    /// The most that is tried before giving up.
    pub effort: Effort,
    pub steps: Vec<Step>,
}

/// What a move leads to.
pub(crate) enum Turn<'a, W> {
    Going,
    /// These paths go on in its place, in order.
    Forked(Vec<GuidedPath<'a, W>>),
    /// It is at a cut point. One that closes a loop cannot be bypassed.
    Arrived {
        closes_loop: bool,
    },
}

type Moved<'a, W> = Result<Turn<'a, W>, ObstacleKind>;

/// One path on from a cut point.
pub(crate) struct GuidedPath<'a, W> {
    pub state: Arrival<'a, W>,
    /// What the original has run alone since the last effect.
    leads: Vec<Value>,
    /// The loads that the result has run ahead.
    debts: Vec<Value>,
    /// The loop headers that each function has entered.
    headers: [Vec<Block>; 2],
    /// Whether a function has entered one twice.
    is_circling: [bool; 2],
    has_joined: [bool; 2],
    /// Whether one function has forked where the other did not.
    has_strayed: bool,
    /// What the last fork leaves to do first.
    duty: Option<Step>,
    length: usize,
}

impl<'a, W: Path> GuidedPath<'a, W> {
    pub fn new(state: Arrival<'a, W>) -> Self {
        let (leads, debts, headers, is_circling, has_joined) = Default::default();
        Self { state, leads, debts, headers, is_circling, has_joined, has_strayed: false, duty: None, length: 0 }
    }

    pub fn place(&self) -> Place {
        self.state.path.place()
    }

    /// Makes one move.
    pub fn advance(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        if let Some(step) = self.duty.take()
            && let Ok(turn) = self.attempt(route, step, Effort::Quick)
        {
            return Ok(turn);
        }
        let roles = Side::BOTH.map(|side| route.surveys[side as usize].role(self.place()[side as usize]));
        let is_free = [0, 1].map(|side| roles[side] == Role::Free && !self.is_circling[side]);
        // The original can follow a choice of the result, such as of a NaN's bits, best if that has been made.
        let chooses = route.surveys[0].function[self.place()[0]].traits().contains(Traits::CHOOSES);
        if chooses
            && is_free[1]
            && let Ok(turn) = self.attempt(route, Step::Run(Side::After), Effort::Quick)
        {
            return Ok(turn);
        }
        if is_free[0] || roles[0] == Role::Unreachable {
            return self.attempt(route, Step::Run(Side::Before), Effort::Quick);
        }
        if is_free[1]
            && let Ok(turn) = self.attempt(route, Step::Run(Side::After), Effort::Quick)
        {
            return Ok(turn);
        }
        if self.is_circling.contains(&true) {
            return self.arrive(route);
        }
        self.choose(route, roles).or_else(|kind| self.insist(route, roles, kind))
    }

    /// The move for two functions that have both come to something that matters.
    fn choose(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Moved<'a, W> {
        let quick = Effort::Quick;
        let mut debts = self.debts.clone().into_iter();
        if let Some(turn) = debts.find_map(|debt| self.attempt(route, Step::Repay(debt), quick).ok()) {
            return Ok(turn);
        }
        if !roles.contains(&Role::Decision) {
            if self.is_due(route) && self.state.path.clone().take(Step::Both, quick).is_ok() {
                return self.arrive(route);
            }
            if let Ok(turn) = self.attempt(route, Step::Both, quick) {
                return Ok(turn);
            }
        }
        match roles {
            [Role::Optional, _] => {
                self.catch_up(route, quick).or_else(|_| self.attempt(route, Step::Run(Side::Before), quick))
            }
            [Role::Decision, _] => self
                .catch_up(route, quick)
                .or_else(|_| self.run_alone(route, quick))
                .or_else(|_| self.decide(route, roles[1])),
            _ => self.move_result(route, roles[1], quick),
        }
    }

    /// Tries harder where no quick move works.
    fn insist(&mut self, route: &mut Route<'_>, roles: [Role; 2], kind: ObstacleKind) -> Moved<'a, W> {
        let effort = route.effort;
        if kind == ObstacleKind::LoopMark {
            return Err(kind);
        }
        self.attempt(route, Step::Impossible, Effort::Quick)
            .or_else(|_| self.perish(route))
            .or_else(|_| self.borrow(route))
            .or_else(|_| self.move_result(route, roles[1], effort))
            .or_else(|kind| self.attempt(route, Step::Impossible, effort).map_err(|_| kind))
            // The path gives examples for the step that failed last.
            .or_else(|_| self.move_result(route, roles[1], effort))
    }

    /// Runs a load of the result early, if the original has a load soon after the write that it waits at.
    fn borrow(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (function, old) = (route.surveys[0].function, self.place()[0]);
        let rest =
            function.instructions(route.surveys[0].block_of(old)).iter().copied().skip_while(|&value| value != old);
        let goes_on = |&value: &Value| {
            function[value].is_removable() || function.access(value).is_some() || function.overwritten(value).is_some()
        };
        let is_load = |value: Value| function.access(value).is_some() && function[value].is_removable();
        let is_likely = rest.take(MAX_LEAD).take_while(goes_on).any(is_load);
        if is_likely { self.attempt(route, Step::Borrow, Effort::Quick) } else { Err(ObstacleKind::Unmatched) }
    }

    /// Moves the result while the original waits at an effect.
    fn move_result(&mut self, route: &mut Route<'_>, role: Role, effort: Effort) -> Moved<'a, W> {
        match role {
            Role::Decision => {
                self.follow(route, effort).or_else(|kind| self.fork(route, Side::After, effort).map_err(|_| kind))
            }
            Role::Unreachable => Err(ObstacleKind::Reachable),
            Role::Effect => self.attempt(route, Step::Both, effort),
            Role::Free | Role::Optional => self.catch_up(route, effort).or_else(|first| {
                self.run_alone(route, effort)
                    .map_err(|second| if second == ObstacleKind::Unmatched { first } else { second })
            }),
        }
    }

    fn run_alone(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        self.attempt(route, Step::Run(Side::After), effort)
    }

    /// Runs the result's next instruction as one that the original has run, the earliest that fits.
    fn catch_up(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        let mut kind = ObstacleKind::Unmatched;
        for number in 0..self.leads.len() {
            match self.attempt(route, Step::CatchUp(self.leads[number]), effort) {
                Ok(turn) => return Ok(turn),
                Err(ObstacleKind::Unmatched) => {}
                Err(other) => kind = other,
            }
        }
        Err(kind)
    }

    /// The move for an original that is at a branch or switch.
    fn decide(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let [old, new] = [0, 1].map(|side| route.surveys[side].function[self.place()[side]].operands.first().copied());
        let (old, new) = (old.expect("a decision has a condition"), new.filter(|_| role == Role::Decision));
        let symbol = |guided: &Self, side, value| guided.state.path.symbol(side, value);
        let is_constant = |guided: &Self, side, value| guided.state.path.pattern(symbol(guided, side, value)).is_some();
        let is_open = !is_constant(self, Side::Before, old);
        let is_shared = new.is_some_and(|new| {
            symbol(self, Side::After, new) == symbol(self, Side::Before, old)
                || (is_open
                    && !is_constant(self, Side::After, new)
                    && self.attempt(route, Step::Identify(new, old), Effort::Quick).is_ok())
        });
        if self.closes_loop() || (is_shared && is_open && self.is_due(route)) {
            return self.arrive(route);
        }
        if is_shared && is_open {
            return self.fork_together(route);
        }
        if is_shared {
            self.duty = Some(Step::Fork(Side::After));
        }
        if is_open
            && new.is_some()
            && let Ok(turn) = self.follow(route, Effort::Quick)
        {
            return Ok(turn);
        }
        // A branch that the original lacks comes from a select, and is best taken before the original runs far ahead.
        let is_frozen = |new: Value| route.surveys[1].function[new].op == Op::Integer(Opcode::Freeze.into());
        if !is_shared
            && new.is_some_and(|new| is_frozen(new) || !self.headers[0].is_empty())
            && is_open
            && let Ok(turn) = self.fork(route, Side::After, Effort::Quick)
        {
            return Ok(turn);
        }
        self.fork(route, Side::Before, Effort::Quick)
    }

    /// Forks one function, and ends the paths that are plainly impossible.
    fn fork(&mut self, route: &mut Route<'_>, side: Side, effort: Effort) -> Moved<'a, W> {
        let mut turn = self.attempt(route, Step::Fork(side), effort)?;
        if let Turn::Forked(guided_paths) = &mut turn {
            for guided in guided_paths.iter_mut() {
                guided.duty = guided.state.path.take(Step::Impossible, Effort::Quick).ok().map(|_| Step::Impossible);
            }
            let has_strayed =
                self.has_strayed || guided_paths.iter().filter(|guided| guided.duty.is_none()).count() > 1;
            guided_paths.iter_mut().for_each(|guided| guided.has_strayed = has_strayed);
        }
        Ok(turn)
    }

    /// Forks the original on a condition that the result tests too, and has that take the edge for the same case.
    fn fork_together(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let [before, after] = route.surveys.each_ref().map(|survey| survey.function);
        let [old, new] = [0, 1].map(|side| route.surveys[side].block_of(self.place()[side]));
        let (old_successors, new_successors) = (before.successors(old), after.successors(new));
        let is_same_kind = before[before.terminator(old)].op == after[after.terminator(new)].op;
        let is_switch = before[before.terminator(old)].op == Op::Switch;
        let counterpart = |edge: Edge| match before.successor_numbers(edge)[0] as usize {
            number if number == 0 || !is_switch => new_successors[number].edge,
            number => {
                new_successors[1..]
                    .iter()
                    .find(|successor| successor.case == old_successors[number].case)
                    .unwrap_or(&new_successors[0])
                    .edge
            }
        };
        let mut turn = self.attempt(route, Step::Fork(Side::Before), Effort::Quick)?;
        if let Turn::Forked(guided_paths) = &mut turn {
            for (guided, &edge) in guided_paths.iter_mut().zip(before.outgoing(old)) {
                guided.duty = is_same_kind.then(|| Step::Follow(counterpart(edge)));
            }
        }
        Ok(turn)
    }

    /// Takes the result's branch or switch, if only one edge is possible.
    fn follow(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        let (after, path) = (&route.surveys[1], &self.state.path);
        let (function, block) = (after.function, after.block_of(self.place()[1]));
        if function
            .condition(block)
            .is_some_and(|condition| path.pattern(path.symbol(Side::After, condition)).is_some())
        {
            return self.attempt(route, Step::Fork(Side::After), effort);
        }
        let mut kind = ObstacleKind::Direction;
        for &edge in function.outgoing(block) {
            match self.attempt(route, Step::Follow(edge), effort) {
                Ok(turn) => return Ok(turn),
                Err(ObstacleKind::Direction) => {}
                Err(other) => kind = other,
            }
        }
        Err(kind)
    }

    /// Ends a path on which the original goes straight on to undefined behaviour.
    fn perish(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let mut path = self.state.path.clone();
        for count in 1..MAX_DOOMED {
            let runs = std::iter::repeat_n(Step::Run(Side::Before), count);
            match path.take(Step::Run(Side::Before), Effort::Quick)? {
                Progress::Forked(_) => route.steps.extend(runs),
                Progress::Going if path.take(Step::Impossible, Effort::Quick).is_ok() => {
                    route.steps.extend(runs.chain([Step::Impossible]));
                }
                Progress::Going => continue,
            }
            return Ok(Turn::Forked(Vec::new()));
        }
        Err(ObstacleKind::Reachable)
    }

    fn closes_loop(&self) -> bool {
        self.is_circling.contains(&true) || self.headers.iter().all(|headers| !headers.is_empty())
    }

    /// Whether other paths may have come here, so that it pays to meet them.
    fn is_due(&self, route: &Route<'_>) -> bool {
        let has_met = self.has_joined[1] || (self.has_joined[0] && self.has_strayed);
        let is_wanted = (has_met || self.length > LONG) && !route.bypassed.contains(&self.place());
        (self.closes_loop() || is_wanted) && self.debts.is_empty()
    }

    fn arrive(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        self.state.path.take(Step::Arrive, Effort::Quick)?;
        route.steps.push(Step::Arrive);
        Ok(Turn::Arrived { closes_loop: self.closes_loop() })
    }

    /// Takes a step, if the referee accepts it.
    fn attempt(&mut self, route: &mut Route<'_>, step: Step, effort: Effort) -> Moved<'a, W> {
        let (from, before) = (self.place(), &route.surveys[0]);
        let may_leave = matches!(step, Step::Run(Side::Before) | Step::Fork(Side::Before) | Step::Both)
            && before.function.terminator(before.block_of(from[0])) == from[0];
        let earlier = (may_leave && self.state.ranges.is_some()).then(|| self.state.path.clone());
        let progress = self.state.path.take(step, effort)?;
        route.steps.push(step);
        let Progress::Forked(paths) = progress else {
            self.note(route, step, from, earlier.as_ref());
            return Ok(Turn::Going);
        };
        let fork = |path| {
            let Arrival { ranges, constants, .. } = &self.state;
            let state = Arrival { path, ranges: ranges.clone(), constants: constants.clone() };
            let (leads, debts, headers) = (self.leads.clone(), self.debts.clone(), self.headers.clone());
            let mut guided = Self { state, leads, debts, headers, ..*self };
            guided.note(route, step, from, earlier.as_ref());
            guided
        };
        Ok(Turn::Forked(paths.into_iter().map(fork).collect()))
    }

    /// Keeps track of a step that was taken from a place. `earlier` is the path as it was there.
    fn note(&mut self, route: &Route<'_>, step: Step, from: Place, earlier: Option<&W>) {
        self.length += 1;
        let movers: &[Side] = match step {
            Step::Both => &Side::BOTH,
            Step::Run(Side::Before) | Step::Fork(Side::Before) | Step::Repay(_) => &[Side::Before],
            Step::Identify(..) => &[],
            _ => &[Side::After],
        };
        for &side in movers {
            let (survey, index) = (&route.surveys[side as usize], side as usize);
            let (source, target) = (survey.block_of(from[index]), survey.block_of(self.place()[index]));
            if survey.function.terminator(source) == from[index] {
                self.enter(survey, side, target);
                if side == Side::Before {
                    self.cross(survey, survey.function.edge_between(source, target).expect("it was taken"), earlier);
                }
            } else if let Some(ranges) = self.state.ranges.as_mut().filter(|_| side == Side::Before) {
                ranges.compute(&self.state.path, from[0]);
            }
        }
        match (step, route.surveys[0].role(from[0])) {
            (Step::Both, Role::Effect) => self.leads.clear(),
            (Step::Run(Side::Before), Role::Optional) if self.leads.len() < MAX_LEAD => self.leads.push(from[0]),
            (Step::Borrow, _) => self.debts.push(from[1]),
            (Step::Repay(new), _) => self.debts.retain(|&debt| debt != new),
            (Step::CatchUp(old), _) => self.leads.retain(|&lead| lead != old),
            _ => {}
        }
    }

    fn enter(&mut self, survey: &Survey<'_>, side: Side, block: Block) {
        let index = side as usize;
        self.has_joined[index] |= survey.is_join(block);
        if survey.is_header(block) {
            self.is_circling[index] |= self.headers[index].contains(&block);
            self.headers[index].push(block);
        }
    }

    /// Learns from an edge that the original has taken.
    fn cross(&mut self, survey: &Survey<'_>, edge: Edge, earlier: Option<&W>) {
        let function = survey.function;
        let inputs = function.phis(function.target(edge)).iter().map(|&phi| function.phi_input(phi, edge));
        self.state.constants.extend(inputs.filter(|&input| function.as_constant(input).is_some()));
        if let Some((ranges, earlier)) = self.state.ranges.as_mut().zip(earlier) {
            ranges.take(earlier, edge);
        }
    }
}
