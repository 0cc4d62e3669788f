//! The moves at loads and stores, which an optimizer may have removed, added or moved.

use thimble_certificate::simulation::{
    Effort, ObstacleKind, Path, Side, Step, heap_call, is_guard, is_repeated_if_it_returns,
};
use thimble_ir::Value;

use super::{GuidedPath, Moved, Route};
use crate::accesses::Target;
use crate::survey::Role;

/// If an address matches no access of the other function syntactically, the referee compares it with this many of them.
const MAX_COMPARED: usize = 6;

impl<'a, W: Path> GuidedPath<'a, W> {
    pub(super) fn target(&self, route: &Route<'_>, side: Side) -> Target {
        route.scene.accesses.target(&self.state.path, side, self.place()[side as usize])
    }

    /// Whether the original has accessed a target, or the invariant mentions it.
    pub(super) fn has_visited(&self, target: Target) -> bool {
        self.state.accesses.iter().rev().any(|&(side, _, other)| side == Side::Before && other == target)
    }

    /// Tries to prove that one function's next access has the same address as one of `others`, which are accesses of
    /// the other function.
    fn equate(&mut self, route: &mut Route<'_>, side: Side, others: Vec<Value>, effort: Effort) -> bool {
        let is_sparing = effort == Effort::Thorough && !route.scene.strategy.is_thorough;
        let most = if is_sparing { 1 } else { MAX_COMPARED };
        others.into_iter().take(most).any(|other| self.attempt(route, Step::Equate(side, other), effort).is_ok())
    }

    /// The unmatched accesses of the original that have the same kind and width as the result's next one.
    fn unpaired(&self, route: &Route<'_>) -> Vec<Value> {
        let [before, after] = Side::BOTH.map(|side| route.survey(side).function);
        let (is_load, width) = (after.is_load(self.place()[1]), self.target(route, Side::After).1);
        let alike =
            self.course.unpaired.iter().filter(|(old, target)| before.is_load(*old) == is_load && target.1 == width);
        alike.map(|&(old, _)| old).collect()
    }

    /// Runs a load of the original, which may be one that the result has hoisted and already run.
    pub(super) fn load_original(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (mut doubts, target) = (self.state.path.doubts(), self.target(route, Side::Before));
        if !doubts.is_empty() && !self.state.accesses.iter().any(|it| it.2 == target) {
            let after = route.survey(Side::After);
            doubts.retain(|&new| after.role(new) == Role::Load && after.access(new).1.width() == target.1);
            self.equate(route, Side::Before, doubts, Effort::Quick);
        }
        self.attempt(route, Step::Run(Side::Before), Effort::Quick)
    }

    /// Runs a load of the result, unless the original should reach the corresponding load first.
    pub(super) fn load_result(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let (before, target, old) = (route.survey(Side::Before), self.target(route, Side::After), self.place()[0]);
        if !self.has_visited(target) {
            let twin = self.twin_of_load(route, target);
            let unpaired = self.unpaired(route);
            let is_equated = self.equate(route, Side::After, unpaired.clone(), Effort::Quick)
                || (twin.is_none() || route.scene.strategy.is_thorough)
                    && self.equate(route, Side::After, unpaired, Effort::Thorough);
            let is_hoisted = match before.idle_loop(old) {
                _ if self.is_kept(route, Side::Before) => true,
                Some(_) => {
                    // The first load of a rotated loop is not hoisted: it comes after the original's exit test.
                    let is_speculated = !before.is_exiting(old) && !self.is_decided(route, Side::Before);
                    (is_speculated || self.is_in_deeper_loop(route))
                        && twin.is_some_and(|twin| before.idle_loop_contains(old, twin))
                }
                None => role != Role::Decision,
            };
            if !is_equated && !is_hoisted {
                return Err(ObstacleKind::Unmatched);
            }
        }
        self.run_alone(route, Effort::Quick)
    }

    /// The original's next load of `target`, which the result is about to load.
    pub(super) fn twin_of_load(&self, route: &Route<'_>, target: Target) -> Option<Value> {
        route.scene.accesses.successors(&self.state.path, (Side::After, self.place()[1]), target)[0]
    }

    /// Runs a store of the original that changes nothing, before the result gets ahead of it.
    pub(super) fn store_idly(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let (store, path) = (self.place()[0], &self.state.path);
        let is_behind = || {
            let target = self.target(route, Side::After);
            self.state.accesses.iter().any(|it| it.0 == Side::Before && (it.2 == target || may_contain(it.2, target)))
        };
        let is_idle = || {
            let mut trial = path.clone();
            trial.take(Step::Run(Side::Before), Effort::Quick).is_ok()
                && !trial.unmatched_writes(&[]).contains(&(Side::Before, store))
        };
        if route.scene.accesses.has_spare_store(store) && !(role == Role::Load && is_behind()) && is_idle() {
            self.attempt(route, Step::Run(Side::Before), Effort::Quick)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Runs a store of the result that the original has made already, alone or as a part of a larger write.
    pub(super) fn store_late(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (unmatched, target) = (self.state.path.unmatched_writes(&[]), self.target(route, Side::After));
        let is_next = self.roles(route)[0] == Role::Store && self.target(route, Side::Before) == target;
        // A loop that keeps a memory value in a register stores it only after the loop has ended.
        if unmatched.is_empty() || is_next || self.is_in_deeper_loop(route) {
            return Err(ObstacleKind::Unmatched);
        }
        let owed = || self.state.accesses.iter().filter(|it| unmatched.contains(&(it.0, it.1))).map(|it| it.2);
        let may_be_part = owed().any(|it| may_contain(it, target)) || unmatched.iter().any(|&it| is_fill(route, it));
        let is_matched_at_once = || {
            let (mut trial, store) = (self.state.path.clone(), (Side::After, self.place()[1]));
            trial.take(Step::Run(Side::After), Effort::Quick).is_ok() && !trial.unmatched_writes(&[]).contains(&store)
        };
        if owed().any(|it| it == target) || may_be_part && is_matched_at_once() {
            self.run_alone(route, Effort::Quick)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Handles two stores that do not obviously match: the original runs its store alone if it makes the result's store
    /// later.
    pub(super) fn store_either(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (before, target, path) = (route.survey(Side::Before), self.target(route, Side::After), &self.state.path);
        let is_same =
            |old: Value| before.role(old) == Role::Store && route.scene.accesses.anticipated(path, old) == Some(target);
        let is_overwritten = || before.ahead(self.place()[0]).nth(1).is_some_and(is_same);
        let comes_later = before.ahead(self.place()[0]).skip(1).any(is_same)
            && (self.target(route, Side::Before) != target || is_overwritten());
        if comes_later {
            self.attempt(route, Step::Run(Side::Before), Effort::Quick)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Whether a function is at a `memset` or a similar call, which may stand for stores of the other.
    pub(super) fn is_at_fill(&self, route: &Route<'_>, side: Side) -> bool {
        is_fill(route, (side, self.place()[side as usize]))
    }

    /// Whether the original is at a copy onto its own source, which optimizers delete.
    pub(super) fn is_at_idle_copy(&self, route: &Route<'_>) -> bool {
        let (function, old, path) = (route.survey(Side::Before).function, self.place()[0], &self.state.path);
        let end = |number: usize| path.symbol(Side::Before, function[old].operands[number]);
        self.is_at_fill(route, Side::Before) && end(0) == end(1)
    }

    /// The last resort: one function writes alone, in the hope that the other makes the same write later or that the
    /// write is never observed.
    pub(super) fn write_alone(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Moved<'a, W> {
        let writes = |side: Side| {
            let function = route.survey(side).function;
            roles[side as usize] == Role::Store || function.overwritten(self.place()[side as usize]).is_some()
        };
        // Two stores to the same address are expected to match, unless the original has more such stores than the
        // result. A thorough search also tries the other cases: a store of another type, or a dead one before a `memset`.
        if roles == [Role::Store; 2]
            && !route.scene.strategy.is_thorough
            && self.target(route, Side::Before) == self.target(route, Side::After)
            && !route.scene.accesses.has_spare_store(self.place()[0])
        {
            return Err(ObstacleKind::Unmatched);
        }
        match Side::BOTH.map(writes) {
            [true, _] if !self.is_at_fill(route, Side::Before) || roles[1] != Role::Store => {
                self.attempt(route, Step::Run(Side::Before), Effort::Quick)
            }
            [_, true] => {
                if roles[1] == Role::Store && !self.has_visited(self.target(route, Side::After)) {
                    self.equate(route, Side::After, self.unpaired(route), Effort::Quick);
                }
                self.run_alone(route, Effort::Quick)
            }
            _ if is_repeated_if_it_returns(route.survey(Side::Before).function, self.place()[0]) => {
                self.attempt(route, Step::Run(Side::Before), Effort::Quick)
            }
            _ if heap_call(route.survey(Side::Before).function, self.place()[0]).is_some() => {
                self.attempt(route, Step::Run(Side::Before), Effort::Quick)
            }
            _ if heap_call(route.survey(Side::After).function, self.place()[1]).is_some() => {
                self.run_alone(route, Effort::Quick)
            }
            _ if is_guard(route.survey(Side::Before).function, self.place()[0]) => {
                self.attempt(route, Step::Run(Side::Before), Effort::Thorough)
            }
            _ => Err(ObstacleKind::Unmatched),
        }
    }
}

fn is_fill(route: &Route<'_>, (side, instruction): (Side, Value)) -> bool {
    route.survey(side).function.overwritten(instruction).is_some_and(|(_, length)| length.is_some())
}

/// Whether an access may start within another. One without a width is of a vector or an aggregate.
fn may_contain(((anchor, start), width): Target, ((other, offset), _): Target) -> bool {
    anchor == other && start <= offset && width.is_none_or(|width| 8 * (offset - start) < width.into())
}
