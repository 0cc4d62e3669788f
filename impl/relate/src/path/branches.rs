//! The moves at branches and switches.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Side, Statement, Step};
use thimble_ir::{Edge, Op, Type, Value};

use super::{GuidedPath, Moved, Route, Turn};
use crate::strategy::Pairing;
use crate::survey::Role;

impl<'a, W: Path> GuidedPath<'a, W> {
    fn condition(&self, route: &Route<'_>, side: Side) -> Option<Value> {
        let node = &route.survey(side).function[self.place()[side as usize]];
        matches!(node.op, Op::Branch | Op::Switch).then(|| node.operands[0])
    }

    /// Whether a function is at a branch or switch on a constant.
    pub(super) fn is_decided(&self, route: &Route<'_>, side: Side) -> bool {
        let path = &self.state.path;
        self.condition(route, side).is_some_and(|condition| path.pattern(path.symbol(side, condition)).is_some())
    }

    /// Whether a function is at a branch or switch that the other function has too.
    pub(super) fn is_kept(&self, route: &Route<'_>, side: Side) -> bool {
        let block = route.survey(side).block_of(self.place()[side as usize]);
        route.scene.strategy.trusts_twins()
            && self.condition(route, side).is_some()
            && route.scene.twins.is_kept(side, block)
    }

    /// Whether the result may have unrolled or deleted the loop in which the original is at a branch.
    fn may_unroll(&self, route: &Route<'_>) -> bool {
        let is_idle = route.survey(Side::Before).idle_loop(self.place()[0]).is_some();
        !self.is_at_twins(route) && (self.is_in_deeper_loop(route) || is_idle && !self.has_kept_loop(route))
    }

    /// Whether the result waits in a loop that may be the original's idle loop.
    fn has_kept_loop(&self, route: &Route<'_>) -> bool {
        let ([before, after], [old, new]) = (Side::BOTH.map(|side| route.survey(side)), self.place());
        after.idle_loop(new).is_some_and(|header| after.has_live_back_edge(header))
            && match after.role(new) {
                Role::Decision => after.is_exiting(new),
                // A rotated loop waits at its first load, until the original has passed its exit test.
                Role::Load => {
                    let twin = self.twin_of_load(route, self.target(route, Side::After));
                    twin.is_some_and(|twin| before.idle_loop_contains(old, twin))
                }
                _ => false,
            }
    }

    fn is_at_twins(&self, route: &Route<'_>) -> bool {
        let blocks = Side::BOTH.map(|side| route.survey(side).block_of(self.place()[side as usize]));
        route.scene.strategy.trusts_twins()
            && self.condition(route, Side::After).is_some()
            && route.scene.twins.are_twins(blocks)
    }

    /// Forks the original, and requires the result to take its twin branch next.
    fn fork_twins(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let mut turn = self.fork(route, Side::Before, Effort::Quick)?;
        match &mut turn {
            Turn::Forked(guided_paths) => guided_paths
                .iter_mut()
                .for_each(|it| (it.course.must_follow, it.course.has_strayed) = (true, self.course.has_strayed)),
            Turn::Going | Turn::Arrived { .. } => self.course.must_follow = true,
        }
        Ok(turn)
    }

    /// Makes the result take the branch whose twin the original has taken.
    pub(super) fn follow_twin(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let effort = Effort::Thorough;
        self.follow(route, Effort::Quick).or_else(|kind| {
            self.perish(route)
                .or_else(|_| self.follow(route, effort))
                .or_else(|_| self.attempt(route, Step::Impossible, effort))
                .map_err(|_| kind)
        })
    }

    /// Whether both functions are about to branch on the same condition.
    fn shares_condition(&mut self, route: &mut Route<'_>) -> bool {
        let [Some(old), Some(new)] = Side::BOTH.map(|side| self.condition(route, side)) else { return false };
        self.state.path.symbol(Side::After, new) == self.state.path.symbol(Side::Before, old)
            // Identifying the two forgets what the result's value is, which a later use of it may need.
            || (!(route.scene.strategy.is_thorough && route.scene.strategy.twins == Pairing::All)
                && Side::BOTH.iter().all(|&side| !self.is_decided(route, side))
                && self.attempt(route, Step::Identify(new, old), Effort::Quick).is_ok())
    }

    /// Whether the original is at a branch that the path lets go only one way. Its condition then equals many others by
    /// chance.
    fn is_one_sided(&self, route: &Route<'_>) -> bool {
        let Some(old) = self.condition(route, Side::Before) else { return false };
        let is =
            |outcome| self.state.path.shows(&Statement::Within(old.into(), vec![(outcome, outcome)]), Effort::Glance);
        route.survey(Side::Before).function[old].ty == Type::BOOLEAN && (is(0) || is(1))
    }

    /// Runs one function's stores alone, if that brings it to the branch at which the other is waiting.
    pub(super) fn run_to_decision(&mut self, route: &mut Route<'_>, side: Side) -> Moved<'a, W> {
        let (survey, instruction) = (route.survey(side), self.place()[side as usize]);
        if self.is_kept(route, side.other())
            && !self.is_decided(route, side.other())
            && survey.role(instruction) == Role::Store
        {
            return self.attempt(route, Step::Run(side), Effort::Quick);
        }
        let is_passed = |it: &Value| {
            matches!(survey.role(*it), Role::Free | Role::Load | Role::Store)
                || survey.function.overwritten(*it).is_some()
        };
        let (mut ahead, count) = (survey.ahead(instruction), survey.ahead(instruction).take_while(is_passed).count());
        if count == 0 || ahead.nth(count).is_none_or(|it| survey.role(it) != Role::Decision) {
            return Err(ObstacleKind::Unmatched);
        }
        let (mut trial, length) = (self.clone(), route.steps.len());
        let has_run = (0..count).all(|_| trial.attempt(route, Step::Run(side), Effort::Quick).is_ok());
        let is_open = has_run && !trial.course.is_circling.contains(&true) && !trial.is_decided(route, side);
        // A rotated loop that is certain to be entered has no counterpart of the original's first test.
        let is_folded = || side == Side::After && trial.is_one_sided(route);
        if is_open && !is_folded() && trial.shares_condition(route) {
            *self = trial;
            return Ok(Turn::Going);
        }
        route.steps.truncate(length);
        Err(ObstacleKind::Unmatched)
    }

    /// Chooses the move when the original is at a branch or switch.
    pub(super) fn decide(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let (is_open, is_shared) = (!self.is_decided(route, Side::Before), self.shares_condition(route));
        let are_twins = self.is_at_twins(route);
        let is_unrolled = !is_open && self.may_unroll(route);
        self.course.has_counted |= is_unrolled && route.survey(Side::Before).is_exiting(self.place()[0]);
        if !is_unrolled
            && role == Role::Decision
            && self.is_due(route)
            && (self.closes_loop() || (is_shared || are_twins) && is_open)
        {
            return self.arrive(route);
        }
        if is_shared && is_open {
            return self.fork_together(route);
        }
        if are_twins {
            return self.fork_twins(route);
        }
        if is_shared {
            self.course.duty = Some(Step::Fork(Side::After));
        }
        if (is_open || is_unrolled && !self.is_decided(route, Side::After))
            && role == Role::Decision
            && let Ok(turn) = self.follow(route, Effort::Quick)
        {
            return Ok(turn);
        }
        // A branch that only the result has comes from a select. It is best to fork on it before the original runs far
        // ahead.
        let is_frozen = |new: Value| route.survey(Side::After).is_freeze(new);
        let is_ahead =
            !self.course.headers[0].is_empty() && route.survey(Side::Before).idle_loop(self.place()[0]).is_none();
        let is_new = |new: Value| match Side::BOTH.map(|side| self.is_kept(route, side)) {
            [_, true] => false,
            [is_kept, false] => is_kept || is_frozen(new) || is_ahead || self.is_before_loop(route),
        };
        if !is_shared
            && self.state.path.doubts().is_empty()
            && self.condition(route, Side::After).is_some_and(is_new)
            && is_open
            && let Ok(turn) = self.fork(route, Side::After, Effort::Quick)
        {
            return Ok(turn);
        }
        self.fork(route, Side::Before, Effort::Quick)
    }

    /// Whether the original is in a loop that the result is about to enter through one of its successors.
    fn is_before_loop(&self, route: &Route<'_>) -> bool {
        let after = route.survey(Side::After);
        let leads_in = |block| {
            after
                .ahead(after.function.code(block).next_back().expect("it ends"))
                .any(|it| after.has_live_back_edge(after.block_of(it)))
        };
        let mut successors = after.function.successor_blocks(after.block_of(self.place()[1]));
        !self.course.headers[0].is_empty() && successors.any(|block| after.has_live_back_edge(block) || leads_in(block))
    }

    /// Forks one function, and schedules the end of the paths that are quickly shown to be infeasible.
    pub(super) fn fork(&mut self, route: &mut Route<'_>, side: Side, effort: Effort) -> Moved<'a, W> {
        let mut turn = self.attempt(route, Step::Fork(side), effort)?;
        if let Turn::Forked(guided_paths) = &mut turn {
            for guided in guided_paths.iter_mut() {
                let is_impossible = guided.state.path.take(Step::Impossible, route.scene.strategy.pruning()).is_ok();
                guided.course.duty = is_impossible.then_some(Step::Impossible);
            }
            let has_strayed = guided_paths.iter().filter(|guided| guided.course.duty.is_none()).count() > 1;
            guided_paths.iter_mut().for_each(|guided| guided.course.has_strayed |= has_strayed);
        }
        Ok(turn)
    }

    /// Forks the original on a condition that the result tests too, and schedules the result's edge for the same case.
    fn fork_together(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let [before, after] = Side::BOTH.map(|side| route.survey(side).function);
        let [old, new] = Side::BOTH.map(|side| route.survey(side).block_of(self.place()[side as usize]));
        let (old_successors, new_successors) = (before.successors(old), after.successors(new));
        let is_same_kind = before[before.terminator(old)].op == after[after.terminator(new)].op;
        let is_switch = before[before.terminator(old)].op == Op::Switch;
        let counterpart = |edge: Edge| match before.successor_numbers(edge)[0] as usize {
            number if number == 0 || !is_switch => new_successors[number].edge,
            number => {
                let same_case = new_successors[1..].iter().find(|it| it.case == old_successors[number].case);
                same_case.unwrap_or(&new_successors[0]).edge
            }
        };
        let mut turn = self.attempt(route, Step::Fork(Side::Before), Effort::Quick)?;
        if let Turn::Forked(guided_paths) = &mut turn {
            for (guided, &edge) in guided_paths.iter_mut().zip(before.outgoing(old)) {
                guided.course.duty = is_same_kind.then(|| Step::Follow(counterpart(edge)));
            }
        }
        Ok(turn)
    }

    /// Takes the result's branch or switch, if only one edge is possible.
    pub(super) fn follow(&mut self, route: &mut Route<'_>, effort: Effort) -> Moved<'a, W> {
        if self.is_decided(route, Side::After) {
            return self.attempt(route, Step::Fork(Side::After), effort);
        }
        let (after, mut kind) = (route.survey(Side::After), ObstacleKind::Direction);
        for &edge in after.function.outgoing(after.block_of(self.place()[1])) {
            match self.attempt(route, Step::Follow(edge), effort) {
                Ok(turn) => return Ok(turn),
                Err(ObstacleKind::Direction) => {}
                Err(other) => kind = other,
            }
        }
        Err(kind)
    }
}
