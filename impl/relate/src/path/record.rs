//! Takes a step, and records its effects in the path's history.

use thimble_certificate::simulation::{Effort, Path, Place, Progress, Side, Step};
use thimble_ir::{Block, Edge, Value};

use super::{GuidedPath, MAX_LEAD, Moved, Route, Turn};
use crate::accesses::Target;
use crate::candidates::Arrival;
use crate::counters::MAX_COPIES;
use crate::survey::{Role, Survey};

/// How many iterations of the original's loops a path unrolls: first, while their exit tests are constant; second,
/// while the result matches their effects.
const MAX_TRIPS: [usize; 2] = [300, MAX_COPIES];
/// How many of the result's latest values are tried as the value of a `freeze` of the original.
const MAX_COMPUTED: usize = 6;

impl<'a, W: Path> GuidedPath<'a, W> {
    /// Takes a step, if the referee accepts it.
    pub(super) fn attempt(&mut self, route: &mut Route<'_>, step: Step, effort: Effort) -> Moved<'a, W> {
        let (from, before) = (self.place(), route.survey(Side::Before));
        let may_leave =
            movers(step).contains(&Side::Before) && before.function.terminator(before.block_of(from[0])) == from[0];
        let earlier =
            (may_leave && self.state.ranges.learns_from(before.block_of(from[0]))).then(|| self.state.path.clone());
        let progress = self.state.path.take(step, effort)?;
        route.steps.push(step);
        let Progress::Forked(paths) = progress else {
            self.note(route, step, from, earlier.as_ref());
            return Ok(Turn::Going);
        };
        let fork = |path| {
            let Arrival { ranges, constants, accesses, .. } = &self.state;
            let state =
                Arrival { path, ranges: ranges.clone(), constants: constants.clone(), accesses: accesses.clone() };
            let mut guided = Self { state, course: self.course.clone() };
            let is_in_doubt = !guided.state.path.doubts().is_empty();
            guided.course.forks_in_doubt = if is_in_doubt { self.course.forks_in_doubt + 1 } else { 0 };
            guided.note(route, step, from, earlier.as_ref());
            guided
        };
        Ok(Turn::Forked(paths.into_iter().map(fork).collect()))
    }

    /// Records a step that was taken from the place `from`. `earlier` is the path as it was before the step.
    fn note(&mut self, route: &Route<'_>, step: Step, from: Place, earlier: Option<&W>) {
        self.course.length += 1;
        for &side in movers(step) {
            let (survey, instruction) = (route.survey(side), from[side as usize]);
            let (source, target) = (survey.block_of(instruction), survey.block_of(self.place()[side as usize]));
            if survey.function.terminator(source) == instruction {
                self.enter(route, side, target);
                if side == Side::Before {
                    self.cross(survey, survey.function.edge_between(source, target).expect("it was taken"), earlier);
                }
            } else if matches!(survey.role(instruction), Role::Load | Role::Store) {
                let target = route.scene.accesses.target(&self.state.path, side, instruction);
                self.note_access(survey, (side, instruction, target), step == Step::Both);
            } else if side == Side::After {
                push_latest(&mut self.course.computed, instruction, MAX_COMPUTED);
            } else {
                self.state.ranges.compute(&self.state.path, instruction);
            }
        }
        let before = route.survey(Side::Before);
        match (step, before.role(from[0])) {
            (Step::Both, Role::Effect | Role::Store) => {
                self.course.calls.clear();
                self.course.has_kept_up = true;
            }
            (Step::Run(Side::Before), Role::Optional) if before.function[from[0]].opaque().is_some() => {
                push_latest(&mut self.course.calls, from[0], MAX_LEAD);
            }
            (Step::Share(old), _) => self.course.calls.retain(|&call| call != old),
            _ => {}
        }
    }

    fn note_access(
        &mut self,
        survey: &Survey<'_>,
        access @ (side, instruction, target): (Side, Value, Target),
        is_shared: bool,
    ) {
        let (unpaired, stored) = (&mut self.course.unpaired, survey.function[instruction].operands[0]);
        match side {
            Side::Before if is_shared => {}
            Side::Before => push_latest(unpaired, (instruction, target), MAX_LEAD),
            Side::After => _ = unpaired.iter().position(|it| it.1 == target).map(|number| unpaired.remove(number)),
        }
        if side == Side::Before
            && !survey.function.is_load(instruction)
            && survey.function.as_constant(stored).is_some()
        {
            self.state.constants.push(stored);
        }
        if side == Side::Before || !self.has_visited(target) {
            self.state.accesses.push(access);
        }
    }

    fn enter(&mut self, route: &Route<'_>, side: Side, block: Block) {
        let survey = route.survey(side);
        let (index, course) = (side as usize, &mut self.course);
        course.has_joined[index] |= survey.is_join(block);
        if survey.has_live_back_edge(block) {
            let trips = course.headers[index].len();
            let is_unrolled = side == Side::Before
                && (course.has_counted && trips < MAX_TRIPS[0] || course.has_kept_up && trips < MAX_TRIPS[1]);
            let is_reentered = course.headers[index].contains(&block);
            course.is_circling[index] |= is_reentered && !is_unrolled;
            course.headers[index].push(block);
            if side == Side::Before && is_reentered {
                (course.has_counted, course.has_kept_up) = (false, false);
            }
        }
    }

    /// Records the constants and ranges that follow from an edge that the original has taken.
    fn cross(&mut self, survey: &Survey<'_>, edge: Edge, earlier: Option<&W>) {
        let function = survey.function;
        let inputs = function.phis(function.target(edge)).iter().map(|&phi| function.phi_input(phi, edge));
        self.state.constants.extend(inputs.filter(|&input| function.as_constant(input).is_some()));
        if let Some(earlier) = earlier {
            self.state.ranges.take(earlier, edge);
        }
    }
}

/// The functions that a step moves.
fn movers(step: Step) -> &'static [Side] {
    match step {
        Step::Both => &Side::BOTH,
        Step::Run(Side::Before)
        | Step::Fork(Side::Before)
        | Step::Choose(..)
        | Step::PushFreeze
        | Step::Fold
        | Step::ChooseAfresh => &[Side::Before],
        Step::Run(Side::After) | Step::Fork(Side::After) | Step::Follow(_) | Step::Share(_) | Step::Venture => {
            &[Side::After]
        }
        Step::Identify(..)
        | Step::Lemma(..)
        | Step::Resolve(..)
        | Step::Equate(..)
        | Step::Foresee
        | Step::Impossible
        | Step::Arrive => &[],
    }
}

fn push_latest<T>(latest: &mut Vec<T>, item: T, most: usize) {
    latest.drain(..(latest.len() + 1).saturating_sub(most));
    latest.push(item);
}
