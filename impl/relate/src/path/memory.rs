//! The moves at loads and stores, which an optimizer may have dropped, added or moved.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Side, Step, is_guard, is_repeated_if_it_returns};
use thimble_ir::Value;

use super::{GuidedPath, Moved, Route};
use crate::accesses::Target;
use crate::survey::Role;

/// With how many accesses of the other function the referee compares an address that none has on its face.
const MAX_COMPARED: usize = 6;

impl<'a, W: Path> GuidedPath<'a, W> {
    fn target(&self, route: &Route<'_>, side: Side) -> Target {
        route.scene.accesses.target(&self.state.path, side, self.place()[side as usize])
    }

    /// Whether the original has made an access to a target, or the invariant speaks of it.
    pub(super) fn has_visited(&self, target: Target) -> bool {
        self.state.accesses.iter().rev().any(|&(side, _, other)| side == Side::Before && other == target)
    }

    /// Has the next access of one function go where one of some accesses of the other has gone.
    fn equate(&mut self, route: &mut Route<'_>, side: Side, others: Vec<Value>, effort: Effort) -> bool {
        let most = if effort == Effort::Thorough { 1 } else { MAX_COMPARED };
        others.into_iter().take(most).any(|other| self.attempt(route, Step::Equate(side, other), effort).is_ok())
    }

    /// The accesses of the original that the result's next one may be, by their kinds and widths.
    fn unpaired(&self, route: &Route<'_>) -> Vec<Value> {
        let [before, after] = Side::BOTH.map(|side| route.survey(side).function);
        let (is_load, width) = (after.is_load(self.place()[1]), self.target(route, Side::After).1);
        let alike =
            self.course.unpaired.iter().filter(|(old, target)| before.is_load(*old) == is_load && target.1 == width);
        alike.map(|&(old, _)| old).collect()
    }

    /// Runs a load of the original, which may be one that the result has run early.
    pub(super) fn load_original(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (mut doubts, target) = (self.state.path.doubts(), self.target(route, Side::Before));
        if !doubts.is_empty() && !self.state.accesses.iter().any(|it| it.2 == target) {
            let after = route.survey(Side::After);
            doubts.retain(|&new| after.role(new) == Role::Load && after.access(new).1.width() == target.1);
            self.equate(route, Side::Before, doubts, Effort::Quick);
        }
        self.attempt(route, Step::Run(Side::Before), Effort::Quick)
    }

    /// Runs a load of the result, unless the original should come to its own first.
    pub(super) fn load_result(&mut self, route: &mut Route<'_>, role: Role) -> Moved<'a, W> {
        let (before, target, [old, new]) = (route.survey(Side::Before), self.target(route, Side::After), self.place());
        if !self.has_visited(target) {
            let [twin, _] = route.scene.accesses.successors(&self.state.path, (Side::After, new), target);
            let unpaired = self.unpaired(route);
            let is_equated = self.equate(route, Side::After, unpaired.clone(), Effort::Quick)
                || twin.is_none() && self.equate(route, Side::After, unpaired, Effort::Thorough);
            let is_hoisted = match before.idle_loop(old) {
                _ if self.is_kept(route, Side::Before) => true,
                Some(header) => twin.is_some_and(|twin| before.loops.contains(header, before.block_of(twin))),
                None => role != Role::Decision,
            };
            if !is_equated && !is_hoisted {
                return Err(ObstacleKind::Unmatched);
            }
        }
        self.run_alone(route, Effort::Quick)
    }

    /// Runs a store of the result that the original has made already.
    pub(super) fn store_late(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (unmatched, target) = (self.state.path.unmatched_writes(&[]), self.target(route, Side::After));
        let is_owed = |&(side, old, other): &(Side, Value, Target)| other == target && unmatched.contains(&(side, old));
        let is_next = self.roles(route)[0] == Role::Store && self.target(route, Side::Before) == target;
        // A loop that keeps a value in a register makes no store until it has ended.
        let is_early = self.is_in_deeper_loop(route);
        if unmatched.is_empty() || is_next || is_early || !self.state.accesses.iter().any(is_owed) {
            return Err(ObstacleKind::Unmatched);
        }
        self.run_alone(route, Effort::Quick)
    }

    /// The move for two stores that are not plainly the same.
    pub(super) fn store_either(&mut self, route: &mut Route<'_>) -> Moved<'a, W> {
        let (before, target, path) = (route.survey(Side::Before), self.target(route, Side::After), &self.state.path);
        let is_same =
            |old: Value| before.role(old) == Role::Store && route.scene.accesses.anticipated(path, old) == Some(target);
        let comes_later =
            before.ahead(self.place()[0]).skip(1).any(is_same) && self.target(route, Side::Before) != target;
        if comes_later {
            self.attempt(route, Step::Run(Side::Before), Effort::Quick)
        } else {
            Err(ObstacleKind::Unmatched)
        }
    }

    /// Whether the result is at a `memset` or the like, which may stand for stores of the original.
    pub(super) fn is_at_fill(&self, route: &Route<'_>) -> bool {
        let function = route.survey(Side::After).function;
        function.overwritten(self.place()[1]).is_some_and(|(_, length)| length.is_some())
    }

    /// The last resort: one function writes alone, in the hope that the other does so later or that nobody looks.
    pub(super) fn write_alone(&mut self, route: &mut Route<'_>, roles: [Role; 2]) -> Moved<'a, W> {
        let writes = |side: Side| {
            let function = route.survey(side).function;
            roles[side as usize] == Role::Store || function.overwritten(self.place()[side as usize]).is_some()
        };
        // Two stores to one place are meant to be the same, unless the original has more stores like them.
        if roles == [Role::Store; 2]
            && self.target(route, Side::Before) == self.target(route, Side::After)
            && !route.scene.accesses.has_spare_store(self.place()[0])
        {
            return Err(ObstacleKind::Unmatched);
        }
        match Side::BOTH.map(writes) {
            [true, _] if roles[0] == Role::Store || roles[1] != Role::Store => {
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
            _ if is_guard(route.survey(Side::Before).function, self.place()[0]) => {
                self.attempt(route, Step::Run(Side::Before), Effort::Thorough)
            }
            _ => Err(ObstacleKind::Unmatched),
        }
    }
}
