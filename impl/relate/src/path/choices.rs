//! The moves that resolve the original's nondeterministic choices, such as the bits of a NaN.

use thimble_certificate::simulation::{Effort, ObstacleKind, Path, Side, Step, Symbol};
use thimble_ir::Value;

use super::{GuidedPath, Moved, Route, Turn};
use crate::survey::Survey;

/// How many levels of operands are reconciled before the values that they give.
const MAX_RECONCILED: u32 = 3;

impl<'a, W: Path> GuidedPath<'a, W> {
    /// Whether the result may have constant-folded the original's next instruction, because none of its latest values
    /// made the same nondeterministic choice.
    pub(super) fn is_folded(&self) -> bool {
        let (mut path, old) = (self.state.path.clone(), self.place()[0]);
        path.take(Step::Run(Side::Before), Effort::Quick).is_ok()
            && self.course.computed.iter().all(|&new| path.symbol(Side::After, new) != path.symbol(Side::Before, old))
    }

    /// After an operand mismatch, tries to fix the original's open nondeterministic choices so that the result's
    /// operand refines the original's.
    pub(super) fn resolve(&mut self, route: &mut Route<'_>, kind: ObstacleKind) -> Moved<'a, W> {
        let ObstacleKind::Operand(number) = kind else { return Err(kind) };
        let operand =
            |side: Side| route.survey(side).function[self.place()[side as usize]].operands.get(number).copied();
        let (old, new) = operand(Side::Before).zip(operand(Side::After)).ok_or(kind)?;
        self.reconcile(route, [old, new], MAX_RECONCILED).then_some(Turn::Going).ok_or(kind)
    }

    /// Fixes open choices so that a value of the result refines one of the original, if need be operand by operand.
    /// Returns whether any choice was fixed.
    fn reconcile(&mut self, route: &mut Route<'_>, [old, new]: [Value; 2], depth: u32) -> bool {
        let (resolve, [before, after]) = (Step::Resolve(new, old), route.scene.surveys);
        let has_operands = depth > 0 && after.is_computed(new) && rests_on_choice(before, old, depth);
        // If the same operation has other operands, those most likely differ only in their own choices.
        let is_alike = has_operands && before.function[old].inst() == after.function[new].inst();
        if self.attempt(route, resolve, if is_alike { Effort::Quick } else { Effort::Thorough }).is_ok() {
            return true;
        }
        if !(is_alike || has_operands && before.chooses(old)) {
            return false;
        }
        let pairs = self.differing_operands(route, [old, new]);
        // The original's operation may leave its operand as it is.
        let mut operands = before.function[old].operands.iter();
        let mut has_matched = operands.any(|&it| self.attempt(route, Step::Identify(new, it), Effort::Quick).is_ok());
        let mut has_fixed = false;
        for [old, new] in pairs {
            let is_same = self.attempt(route, Step::Identify(new, old), Effort::Thorough).is_ok();
            has_fixed |= !is_same && self.reconcile(route, [old, new], depth - 1);
            has_matched |= is_same;
        }
        let is_resolved =
            (has_fixed || has_matched || is_alike) && self.attempt(route, resolve, Effort::Thorough).is_ok();
        is_resolved || has_fixed
    }

    /// Pairs, in their order, the operands that only one of two instructions has.
    fn differing_operands(&self, route: &Route<'_>, instructions: [Value; 2]) -> Vec<[Value; 2]> {
        let [olds, news] = Side::BOTH.map(|side| {
            let operands = route.survey(side).function[instructions[side as usize]].operands.iter();
            operands.map(|&it| (it, self.state.path.symbol(side, it))).collect::<Vec<_>>()
        });
        let lone = |own: &[(Value, Symbol)], others: &[(Value, Symbol)]| -> Vec<_> {
            own.iter().filter(|it| others.iter().all(|other| other.1 != it.1)).map(|it| it.0).collect()
        };
        lone(&olds, &news).into_iter().zip(lone(&news, &olds)).map(<[_; 2]>::from).collect()
    }
}

/// Whether a value is a computation that makes a choice, or is computed from one within so many levels.
fn rests_on_choice(survey: &Survey<'_>, value: Value, depth: u32) -> bool {
    let is_below = || survey.function[value].operands.iter().any(|&it| rests_on_choice(survey, it, depth - 1));
    survey.chooses(value) || depth > 0 && survey.is_computed(value) && is_below()
}
