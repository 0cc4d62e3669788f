//! Chooses the proof steps from one cut point to the next. The original advances first, and the result follows where it
//! can.

mod branches;
mod choices;
mod memory;
mod record;

use rustc_hash::FxHashSet;
use thimble_certificate::simulation::{Effort, Motion, ObstacleKind, Path, Place, Progress, Side, Step};
use thimble_ir::{Block, Value};

use crate::accesses::Target;
use crate::candidates::Arrival;
use crate::search::Scene;
use crate::strategy::Pairing;
use crate::survey::{Role, Survey};

/// After this many steps, a path ends at the next possible cut point.
const LONG: usize = 400;
/// How many of one function's latest unmatched instructions are kept for the other function to match.
const MAX_LEAD: usize = 24;
/// How many earlier `freeze` instructions of the result are tried as the hoisted form of one in the original.
const MAX_HOISTED: usize = 4;
/// How many instructions the original may run ahead to reach undefined behaviour, which makes matching them
/// unnecessary.
const MAX_DOOMED: usize = 32;
/// How often a path may fork before the original makes an access that the result has made early.
const MAX_FORKS_IN_DOUBT: usize = 6;

/// What all paths from a cut point share.
pub(crate) struct Route<'a> {
    pub scene: &'a Scene<'a>,
    pub start: Place,
    /// The places where a cut point is known to lose facts that the proof needs. Paths continue through them.
    pub bypassed: &'a FxHashSet<Place>,
    pub steps: Vec<Step>,
}

impl<'a> Route<'a> {
    fn survey(&self, side: Side) -> &'a Survey<'a> {
        &self.scene.surveys[side as usize]
    }
}

/// The outcome of a move.
pub(crate) enum Turn<'a, W> {
    Going,
    /// The path is replaced by these paths, in order.
    Forked(Vec<GuidedPath<'a, W>>),
    /// The path has reached a cut point. One that closes a loop cannot be bypassed.
    Arrived {
        closes_loop: bool,
    },
}

type Moved<'a, W> = Result<Turn<'a, W>, ObstacleKind>;

/// One path from a cut point, with the state that guides its steps.
#[derive(Clone)]
pub(crate) struct GuidedPath<'a, W> {
    pub state: Arrival<'a, W>,
    course: Course,
}

/// The history of a path, which the heuristics use to choose its next step.
#[derive(Clone, Default)]
struct Course {
    /// The calls that the original has run alone since the last effect.
    calls: Vec<Value>,
    /// The accesses of the original that the result has not made.
    unpaired: Vec<(Value, Target)>,
    /// The result's latest values, which a `freeze` of the original may choose as its result.
    computed: Vec<Value>,
    /// The loop headers that each function has entered.
    headers: [Vec<Block>; 2],
    /// For each function, whether it has re-entered a loop header and must not be unrolled further.
    is_circling: [bool; 2],
    /// Whether an exit test of the original has had a constant condition since the original last re-entered a header,
    /// in a loop that the result may have unrolled.
    has_counted: bool,
    /// Whether both functions have run an effect together since the original last re-entered a header.
    has_kept_up: bool,
    has_joined: [bool; 2],
    /// Whether one function has forked where the other did not.
    has_strayed: bool,
    /// A step that the last fork has scheduled to be tried first.
    duty: Option<Step>,
    /// Whether the original has taken the twin of the result's branch, so that the result must take its own next.
    must_follow: bool,
    /// How often the path has forked while an access of the result has not yet been shown to be defined.
    forks_in_doubt: usize,
    /// The instruction of the original from which the path has last looked ahead for undefined behaviour.
    foreseen_at: Option<Value>,
    length: usize,
}

impl<'a, W: Path> GuidedPath<'a, W> {
    pub fn new(state: Arrival<'a, W>) -> Self {
        Self { state, course: Course::default() }
    }

    pub fn place(&self) -> Place {
        self.state.path.place()
    }

    fn roles(&self, route: &Route<'_>) -> [Role; 2] {
        Side::BOTH.map(|side| route.survey(side).role(self.place()[side as usize]))
    }

    /// Makes one move.
    pub fn advance(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        if let Some(step) = self.course.duty.take()
            && let Ok(turn) = self.attempt(route, step, route.scene.strategy.pruning())
        {
            return Ok(turn);
        }
        if std::mem::take(&mut self.course.must_follow) {
            return self.follow_twin(route);
        }
        if self.lags(route)
            && let Ok(turn) = self.follow(route, Effort::Quick)
        {
            return Ok(turn);
        }
        let can_keep_up = self.roles(route)[1] == Role::Free && self.state.path.motion() != Motion::Both;
        let is_back = self.place() == route.start && !self.course.headers[0].is_empty() && !can_keep_up;
        if is_back && (self.closes_loop() || !self.course.has_counted) && self.can_end() {
            self.course.is_circling[0] = true;
            return self.arrive(route);
        }
        if self.course.forks_in_doubt > MAX_FORKS_IN_DOUBT {
            // No path can end while an access is not shown to be defined, so give up before the paths multiply.
            self.state.path.clone().take(Step::Arrive, Effort::Thorough)?;
            self.course.forks_in_doubt = 0;
        }
        let roles = self.roles(route);
        if let Some(moved) = self.run_freely(route, roles) {
            return moved;
        }
        if self.course.is_circling.contains(&true) {
            return self.arrive(route);
        }
        self.choose(route, roles).or_else(|kind| self.insist(route, roles, kind))
    }

    /// Whether the original has gone round a loop while the result waits at a branch.
    fn lags(&self, route: &Route<'_>) -> bool {
        let is_back = self.place() == route.start && !self.course.headers[0].is_empty();
        is_back && self.state.path.motion() == Motion::Stalled && self.roles(route)[1] == Role::Decision
    }

    /// Runs an instruction that needs no counterpart, if either function is at one.
    fn run_freely(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Option<Moved<'a, W>> {
        let [old, new] = [0, 1].map(|side| Some(roles[side]).filter(|_| !self.course.is_circling[side]));
        // If the original's instruction is nondeterministic, as in the bits of a NaN, run the result first. The
        // original can then copy its choice.
        let chooses = route.survey(Side::Before).chooses(self.place()[0]);
        let led = match new.filter(|_| chooses) {
            Some(Role::Free) => self.run_alone(route, Effort::Quick).ok(),
            Some(Role::Load) => self.load_result(route, roles[0]).ok(),
            _ => None,
        };
        let led = led.or_else(|| match (old, new) {
            (Some(Role::Store), Some(role @ (Role::Load | Role::Decision))) if route.scene.strategy.is_thorough => {
                self.store_idly(route, role).ok()
            }
            _ => None,
        });
        if led.is_some() {
            return led.map(Ok);
        }
        match (old, new) {
            (Some(Role::Free), _) if chooses && !route.scene.strategy.trusts_twins() && self.is_folded() => {
                let folded = self.attempt(route, Step::Fold, Effort::Quick);
                let step = if route.scene.strategy.is_thorough { Step::Run(Side::Before) } else { Step::ChooseAfresh };
                Some(folded.or_else(|_| self.attempt(route, step, Effort::Quick)))
            }
            (Some(Role::Free | Role::Unreachable), _) => {
                self.bound_operands(route);
                Some(self.attempt(route, Step::Run(Side::Before), Effort::Quick))
            }
            (Some(Role::Optional), _)
                if route.scene.strategy.trusts_twins() && route.scene.dropped_allocas.contains(&self.place()[0]) =>
            {
                Some(self.attempt(route, Step::Run(Side::Before), Effort::Quick))
            }
            (Some(Role::Load), _) => Some(self.load_original(route)),
            (_, Some(Role::Free)) => self.run_alone(route, Effort::Quick).ok().map(Ok),
            (_, Some(Role::Load)) => self.load_result(route, roles[0]).ok().map(Ok),
            (_, Some(Role::Store)) => self.store_late(route).ok().map(Ok),
            _ => None,
        }
    }

    /// States the ranges of the computed operands of the original's next instruction, which may show its new flags.
    fn bound_operands(&mut self, route: &mut Route<'_>) {
        let (before, old) = (route.survey(Side::Before), self.place()[0]);
        let is_wanted = route.scene.has_gained_flags && self.state.ranges.focus.has(old);
        let Some((_, operands)) = before.function.operation(old).filter(|_| is_wanted) else { return };
        for &operand in operands.iter().filter(|&&it| before.function.operation(it).is_some()) {
            if let Some([low, high]) =
                self.state.ranges.new_bounds(&self.state.path, operand, before.positions.before(old))
            {
                _ = self.attempt(route, Step::Lemma(operand, low, high), Effort::Quick);
            }
        }
    }

    /// Chooses the move when neither function is at an instruction that it can simply run alone.
    fn choose(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Moved<'a, W> {
        let quick = Effort::Quick;
        if !roles.contains(&Role::Decision) {
            if self.is_due(route) && self.state.path.clone().take(Step::Both, quick).is_ok() {
                return self.arrive(route);
            }
            if let Ok(turn) = self.attempt(route, Step::Both, quick) {
                return Ok(turn);
            }
        }
        match roles {
            [Role::Effect, _] if self.is_at_idle_copy(route) => self.attempt(route, Step::Run(Side::Before), quick),
            [Role::Effect, Role::Store] if self.is_at_fill(route, Side::Before) => {
                self.attempt(route, Step::Run(Side::Before), quick)
            }
            [Role::Effect, Role::Decision] if route.scene.strategy.twins == Pairing::All => {
                self.write_alone(route, roles).or_else(|_| self.move_result(route, roles[1], quick))
            }
            [Role::Optional, _] => self.share(route, quick).or_else(|_| self.run_optional(route, roles[1])),
            [Role::Decision, Role::Store] => {
                self.run_to_decision(route, Side::After).or_else(|_| self.decide(route, roles[1]))
            }
            [Role::Decision, Role::Load] => self.decide(route, roles[1]),
            [Role::Decision, _] => self
                .share(route, quick)
                .or_else(|_| self.run_optional_result(route, roles[1], quick))
                .or_else(|_| self.decide(route, roles[1])),
            [Role::Store, Role::Store] => self.store_either(route),
            [Role::Store, Role::Effect] if !self.is_at_fill(route, Side::After) => {
                self.attempt(route, Step::Run(Side::Before), quick)
            }
            [_, Role::Decision] => {
                self.run_to_decision(route, Side::Before).or_else(|_| self.move_result(route, roles[1], quick))
            }
            _ => self.move_result(route, roles[1], quick),
        }
    }

    /// Tries the more expensive moves, after all quick ones have failed.
    fn insist(&mut self, route: &mut Route<'_>, roles: [Role; 2], kind: ObstacleKind) -> Moved<'a, W> {
        let effort = Effort::Thorough;
        if kind == ObstacleKind::LoopMark {
            return Err(kind);
        }
        self.attempt(route, Step::Impossible, Effort::Quick)
            .or_else(|_| self.perish(route))
            .or_else(|_| self.arrive_insistently(route, roles))
            .or_else(|_| self.move_result(route, roles[1], effort))
            .or_else(|kind| self.resolve(route, kind))
            .or_else(|kind| self.attempt(route, Step::Impossible, effort).map_err(|_| kind))
            .or_else(|kind| self.foresee(route, kind))
            .or_else(|kind| self.write_alone(route, roles).map_err(|_| kind))
            .or_else(|kind| self.venture(route, roles[0]).map_err(|_| kind))
            // Repeat this move last, because the path's counterexample is for the step that failed most recently.
            .or_else(|_| self.move_result(route, roles[1], effort))
    }

    /// Places a cut point that is due at two instructions which only a thorough effort can match.
    fn arrive_insistently(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Moved<'a, W> {
        let matches = || self.state.path.clone().take(Step::Both, Effort::Thorough).is_ok();
        if !roles.contains(&Role::Decision) && self.is_due(route) && matches() {
            self.arrive(route)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Assumes that the original has no undefined behaviour just ahead, if a failure may be for lack of that.
    fn foresee(&mut self, route: &mut Route<'_>, kind: ObstacleKind) -> Moved<'a, W> {
        let may_help = matches!(kind, ObstacleKind::Operand(_) | ObstacleKind::Direction | ObstacleKind::Undefined);
        if !may_help || self.course.foreseen_at.replace(self.place()[0]) == Some(self.place()[0]) {
            return Err(kind);
        }
        self.attempt(route, Step::Foresee, Effort::Quick)
    }

    /// Moves the result while the original waits at an effect.
    fn move_result(&mut self, route: &mut Route<'_>, role: Role, effort: Effort) -> Moved<'a, W> {
        match role {
            Role::Decision => {
                self.follow(route, effort).or_else(|kind| self.fork(route, Side::After, effort).map_err(|_| kind))
            }
            Role::Unreachable => Err(ObstacleKind::Reachable),
            Role::Effect | Role::Store => self.attempt(route, Step::Both, effort),
            Role::Free | Role::Load | Role::Optional => self.share(route, effort).or_else(|first| {
                self.run_alone(route, effort)
                    .map_err(|second| if second == ObstacleKind::Unmatched { first } else { second })
            }),
        }
    }

    /// Runs an instruction of the result that may have undefined behaviour, if the original may reach its counterpart
    /// before any call.
    fn venture(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let function = route.survey(Side::Before).function;
        let goes_on = role == Role::Store || function.special(self.place()[0]).is_some();
        if goes_on { self.attempt(route, Step::Venture, Effort::Quick) } else { Err(ObstacleKind::Undefined) }
    }

    fn run_alone(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        self.attempt(route, Step::Run(Side::After), effort)
    }

    fn run_optional_result(&mut self, route: &mut Route<'_>, role: Role, effort: Effort) -> Moved<'a, W> {
        if matches!(role, Role::Free | Role::Optional) {
            self.run_alone(route, effort)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Runs an instruction of the original that the result lacks. A `freeze` chooses the value that the result uses in
    /// its place.
    fn run_optional(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let ([before, after], place) = (route.scene.surveys, self.place());
        let (old, new) = (&before.function[place[0]], &after.function[place[1]]);
        if before.is_freeze(place[0]) {
            if role == Role::Optional && after.is_freeze(place[1]) {
                return self
                    .attempt(route, Step::Choose(Side::Before, old.operands[0]), Effort::Quick)
                    .or_else(|_| self.run_alone(route, Effort::Quick));
            }
            let hoisted = after.above(place[1]).filter(|&it| after.is_freeze(it)).take(MAX_HOISTED);
            let latest = self.course.computed.iter().rev().chain(&new.operands).copied();
            let operands = self.course.computed.iter().rev().flat_map(|&it| &after.function[it].operands).copied();
            let constants = operands.filter(|&it| after.function.as_integer(it).is_some());
            let of_result = latest.chain(hoisted).chain(constants).map(|it| Step::Choose(Side::After, it));
            // LLVM folds the `freeze` of poison to zero, which may only show in a later phi.
            let zero =
                (role == Role::Free).then(|| after.zero(old.ty)).flatten().map(|it| Step::Choose(Side::After, it));
            let own = [Step::Choose(Side::Before, old.operands[0])];
            for step in own.into_iter().chain(zero).chain(of_result).chain([Step::PushFreeze]).collect::<Vec<_>>() {
                if let Ok(turn) = self.attempt(route, step, Effort::Quick) {
                    return Ok(turn);
                }
            }
        }
        self.attempt(route, Step::Run(Side::Before), Effort::Quick)
    }

    /// Matches the result's next instruction with the earliest suitable call that the original has already run alone.
    fn share(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        let mut kind = ObstacleKind::Unmatched;
        for number in 0..self.course.calls.len() {
            match self.attempt(route, Step::Share(self.course.calls[number]), effort) {
                Ok(turn) => return Ok(turn),
                Err(ObstacleKind::Unmatched) => {}
                Err(other) => kind = other,
            }
        }
        Err(kind)
    }

    /// Ends a path on which the original reaches undefined behaviour in straight-line code.
    fn perish(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let mut path = self.state.path.clone();
        for count in 1..MAX_DOOMED {
            let (runs, role) =
                (std::iter::repeat_n(Step::Run(Side::Before), count), route.survey(Side::Before).role(path.place()[0]));
            match path.take(Step::Run(Side::Before), Effort::Quick)? {
                Progress::Forked(_) => route.steps.extend(runs),
                Progress::Going if role != Role::Free && path.take(Step::Impossible, Effort::Glance).is_ok() => {
                    route.steps.extend(runs.chain([Step::Impossible]));
                }
                Progress::Going => continue,
            }
            return Ok(Turn::Forked(Vec::new()));
        }
        Err(ObstacleKind::Reachable)
    }

    /// Whether the original is in more loops than the result.
    fn is_in_deeper_loop(&self, route: &Route<'_>) -> bool {
        let depth = |survey: &Survey<'_>, instruction| survey.loops.depth(survey.block_of(instruction));
        depth(route.survey(Side::Before), self.place()[0]) > depth(route.survey(Side::After), self.place()[1])
    }

    fn closes_loop(&self) -> bool {
        self.course.is_circling.contains(&true) || self.course.headers.iter().all(|headers| !headers.is_empty())
    }

    /// Whether to place a cut point here: the path closes a loop, or is long, or may have come to where other paths
    /// merge with it.
    fn is_due(&self, route: &Route<'_>) -> bool {
        let Course { has_joined, has_strayed, length, .. } = self.course;
        let has_met = has_joined[1] || (has_joined[0] && has_strayed);
        let is_wanted = (has_met || length > LONG) && !route.bypassed.contains(&self.place());
        (self.closes_loop() || is_wanted && self.state.path.motion() == Motion::Both) && self.can_end()
    }

    /// Whether all that the result has run is shown to be defined. Inside a loop, that is worth a thorough effort.
    fn can_end(&self) -> bool {
        let path = &self.state.path;
        path.doubts().is_empty() || self.closes_loop() && path.clone().take(Step::Arrive, Effort::Thorough).is_ok()
    }

    fn arrive(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        // There is no ranking function for a loop that the result runs while the original waits.
        if self.course.is_circling[1] && self.state.path.motion() != Motion::Both {
            return Err(ObstacleKind::Stalled);
        }
        // A closed form is poison if the counter is, which the exit test ahead rules out.
        if !route.scene.closed_forms(self.place()).is_empty() {
            self.attempt(route, Step::Foresee, Effort::Quick)?;
        }
        self.state.path.take(Step::Arrive, Effort::Thorough)?;
        route.steps.push(Step::Arrive);
        Ok(Turn::Arrived { closes_loop: self.closes_loop() })
    }
}
