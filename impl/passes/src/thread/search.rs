//! Finds the paths on which a branch is decided, by walking backward from it.
//!
//! The walk tracks the values that the branch depends on, and translates them through each phi that it passes. It
//! queries the path solver only on an edge into a join that may constrain one of them, because for a block with a
//! single predecessor the ranger knows as much as any path. A path that decides the branch is not extended, so the
//! shortest one is found.

mod failures;
mod leads;

use smallvec::{SmallVec, smallvec};
use thimble_ir::{Arm, Block, Choice, Constant, Dominators, Edge, Function, Point, Value};
use thimble_ranger::{Argument, Choices, Path, Ranger, Relations, Why};

use super::cost::{self, Costs};
use super::policy::{Policy, Refusal};
use crate::frequency::Frequencies;
pub(super) use failures::Failures;
use leads::Input;

/// How many blocks one path may copy.
pub(super) const MAX_LENGTH: usize = 6;
/// Into how many blocks the walk from one branch may go.
const MAX_VISITS: u32 = 48;
/// How many long paths may fail to decide the branch before its walk stops entering new blocks.
const MAX_FAILURES: u32 = 8;
/// How many values it keeps track of.
const MAX_VALUES: usize = 24;
/// All walks together may examine this many edges for each edge of the function, plus a fixed number.
const FUEL_PER_EDGE: usize = 16;
const BASE_FUEL: usize = 4096;

/// A path, and the successor that its last block takes.
pub(super) struct Plan {
    /// Empty if the block takes that successor on every path.
    pub path: Vec<Edge>,
    pub block: Block,
    pub successors: SmallVec<[u32; 2]>,
    pub argument: Argument,
}

impl Plan {
    /// How often the path is run.
    pub fn frequency(&self, function: &Function, frequencies: &Frequencies) -> f64 {
        let start = self.path.first().map_or(self.block, |&edge| function.source(edge));
        self.path.iter().fold(frequencies.of_block(start), |flow, &edge| flow * frequencies.probability(edge))
    }
}

/// What the search found.
#[derive(Default)]
pub(super) struct Findings {
    pub plans: Vec<Plan>,
    /// The selects that, once unfolded into branches, would begin a short path that decides another branch.
    pub selects: Vec<Value>,
    /// The branches for which a promising path was refused.
    pub refusals: Vec<(Block, Refusal)>,
    /// The paths that failed, in this search and in those before it.
    pub failures: Failures,
}

/// The wanted blocks that choose among their successors, in reverse postorder.
pub(super) fn branches(function: &Function, dominators: &Dominators, is_wanted: impl Fn(Block) -> bool) -> Vec<Block> {
    let blocks = dominators.reverse_postorder().iter().copied();
    blocks.filter(|&block| is_wanted(block) && function.decider(block).is_some()).collect()
}

type Values = SmallVec<[Value; 12]>;

/// An edge of the path so far, and whether its condition is worth solving.
#[derive(Clone, Copy)]
struct Step {
    edge: Edge,
    tells: bool,
}

pub(super) struct Search<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
    costs: &'a Costs<'a>,
    policy: &'a Policy<'a>,
    /// Made when first needed.
    relations: Option<Relations<'a>>,
    fuel: usize,
    /// If set, paths are limited by this length alone.
    exhaustive_length: Option<usize>,
    found: Findings,
    failures: Failures,
    /// The walk in progress: its branch, and its steps from there backward.
    branch: Block,
    steps: Vec<Step>,
    spent: Spent,
    /// Whether one operand of the branch's comparison is unconstrained, so that only a constant could decide the
    /// branch.
    has_free_side: bool,
    /// The most that a path to the branch may cost.
    room: u32,
    /// The most that a path from a select to the branch may cost.
    room_after_select: u32,
}

/// What the walk from one branch has cost so far.
#[derive(Default)]
struct Spent {
    visits: u32,
    failures: u32,
    /// Whether a path of any length has failed to decide the branch.
    has_failed: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        function: &'a Function,
        dominators: &'a Dominators,
        ranger: &'a Ranger<'a>,
        costs: &'a Costs<'a>,
        policy: &'a Policy<'a>,
    ) -> Self {
        let fuel = BASE_FUEL + FUEL_PER_EDGE * function.edge_bound();
        let (found, steps, spent, has_free_side, exhaustive_length) = Default::default();
        let branch = function.entry();
        Self {
            function,
            dominators,
            ranger,
            costs,
            policy,
            relations: None,
            fuel,
            exhaustive_length,
            found,
            failures: Failures::default(),
            branch,
            steps,
            spent,
            has_free_side,
            room: 0,
            room_after_select: 0,
        }
    }

    /// The same search, for all paths up to a length, whatever they cost to find and to copy.
    pub fn exhaustive(self, length: usize) -> Self {
        Self { fuel: usize::MAX, exhaustive_length: Some(length), ..self }
    }

    /// The same search, without solving the paths that earlier rounds have solved in vain.
    pub fn after(self, failures: Failures) -> Self {
        Self { failures, ..self }
    }

    /// Searches from some of the function's [`branches`].
    pub fn run(mut self, branches: &[Block]) -> Findings {
        for &block in branches {
            (self.branch, self.spent) = (block, Spent::default());
            self.search_from(self.function.decider(block).expect("a branch has one"));
        }
        Findings { failures: self.failures, ..self.found }
    }

    fn search_from(&mut self, decider: Value) {
        let mut values = Values::new();
        self.track(&mut values, decider);
        let is_plain = self.exhaustive_length.is_some() || self.is_plainly_promising(&values);
        if is_plain && self.try_path(&values) {
            return;
        }
        let (plans, selects) = (self.found.plans.len(), self.found.selects.len());
        self.has_free_side = self.exhaustive_length.is_none() && self.has_free_side(decider);
        let may_unfold = self.function.condition(self.branch).is_some() && self.policy.may_split_test(self.branch);
        self.room = cost::limit(self.function, self.branch);
        self.room_after_select = if may_unfold { cost::limit_after_select(self.function, self.branch) } else { 0 };
        self.look_for_selects(self.branch, &values);
        if self.is_hopeful(&values) {
            self.extend(self.branch, &values);
        }
        // If the branch is decided on all paths, prefer that plan, which copies nothing. It cannot be if a path has
        // failed, or if two disagree.
        let agree = self.found.plans[plans..].windows(2).all(|pair| pair[0].successors == pair[1].successors);
        let has_found = (plans, selects) != (self.found.plans.len(), self.found.selects.len());
        if !is_plain && has_found && agree && !self.spent.has_failed {
            let paths = self.found.plans.split_off(plans);
            if self.try_path(&values) { self.found.selects.truncate(selects) } else { self.found.plans.extend(paths) }
        }
    }

    /// Tries each edge into `head`, the first block of the path so far.
    fn extend(&mut self, head: Block, values: &Values) {
        let incoming = self.function.incoming(head);
        self.spent.visits += 1;
        let copied = self.steps.iter().map(|step| self.function.source(step.edge));
        let objection = (self.exhaustive_length.is_none() && !self.costs.fits(copied, self.branch, self.room))
            .then_some(Refusal::TooCostly)
            .or_else(|| self.policy.objection(head, self.branch));
        if let Some(refusal) = objection {
            return self.refuse(head, values, refusal);
        }
        for &edge in incoming {
            let source = self.function.source(edge);
            let Some(fuel) = self.fuel.checked_sub(1) else { return self.refuse(head, values, Refusal::OutOfFuel) };
            self.fuel = fuel;
            // A block that may be copied is no pad, so only the source can forbid redirecting the edge.
            if !self.dominators.is_reachable(source) || self.function.has_fixed_edges(source) {
                continue;
            }
            let (mut earlier, input) = self.values_before(values, edge);
            let tells = self.ranger.exports_any(source, |value| earlier.contains(&value));
            let is_news = || match input {
                Input::Constant => true,
                _ if self.has_free_side => false,
                Input::Telling => true,
                Input::Arbitrary => {
                    tells || earlier.iter().any(|&value| self.ranger.is_narrowed_on_way_in(value, edge))
                }
            };
            let is_worth_solving = incoming.len() > 1 && is_news();
            self.steps.push(Step { edge, tells });
            let is_settled = is_worth_solving && self.try_path(&earlier);
            if !is_settled && self.may_copy_next(source) {
                self.look_for_selects(source, &earlier);
                if let Some(condition) = self.function.condition(source).filter(|_| tells) {
                    self.track(&mut earlier, condition);
                }
                if self.is_hopeful(&earlier) {
                    self.extend(source, &earlier);
                }
            }
            self.steps.pop();
        }
    }

    fn may_copy_next(&self, block: Block) -> bool {
        let is_on_path = self.steps.iter().any(|step| self.function.target(step.edge) == block);
        let Spent { visits, failures, .. } = self.spent;
        let has_room = self.exhaustive_length.is_some() || (visits < MAX_VISITS && failures < MAX_FAILURES);
        self.steps.len() < self.exhaustive_length.unwrap_or(MAX_LENGTH)
            && !is_on_path
            && (has_room || self.chases_a_phi())
    }

    /// Translates a value through the phis from the branch back to the start of the path. `None` if the path computes
    /// it.
    fn origin(&self, mut value: Value) -> Option<Value> {
        let function = self.function;
        for step in &self.steps {
            if function.block_of(value) == Some(function.target(step.edge)) {
                value = function[value].is_phi().then(|| function.phi_input(value, step.edge))?;
            }
        }
        Some(value)
    }

    /// Records a refusal, but only if a tracked phi of the block has a constant input. Those are the cases that a user
    /// would expect to be threaded.
    fn refuse(&mut self, head: Block, values: &Values, refusal: Refusal) {
        let function = self.function;
        let is_promising = |&value: &Value| {
            function[value].is_phi()
                && function.block_of(value) == Some(head)
                && function[value].operands.iter().take(MAX_VALUES).any(|&input| function.as_integer(input).is_some())
        };
        if self.found.refusals.last().is_none_or(|last| last.0 != self.branch) && values.iter().any(is_promising) {
            self.found.refusals.push((self.branch, refusal));
        }
    }

    /// Solves the path so far, and returns whether it decides the branch or is infeasible.
    fn try_path(&mut self, values: &Values) -> bool {
        let fingerprint = self.fingerprint(values, None);
        let decided = if self.failures.contains(&fingerprint) { None } else { self.decide() };
        if decided.is_none() {
            self.failures.insert(fingerprint);
            self.spent.has_failed = true;
        }
        // Short paths do not count as failures, because a state machine's latch has many incoming edges and some of
        // them fail.
        self.spent.failures += u32::from(decided.is_none() && self.steps.len() > 2);
        let Some((successors, argument)) = decided else { return false };
        if !successors.is_empty() {
            let path = self.steps.iter().rev().map(|step| step.edge).collect();
            self.found.plans.push(Plan { path, block: self.branch, successors, argument });
        }
        true
    }

    /// The successors that the path so far can take, if they share an edge. There are none if it is infeasible.
    fn decide(&mut self) -> Option<(SmallVec<[u32; 2]>, Argument)> {
        let choices = match self.function.condition(self.branch) {
            Some(_) => self.solve(),
            None => self.known_address(),
        };
        choices.map(|Choices { successors, why }| (successors, Argument::From(why))).or_else(|| self.solve_linearly())
    }

    /// The successor that the path so far takes according to linear relations. The list is empty if the path is
    /// infeasible.
    fn solve_linearly(&mut self) -> Option<(SmallVec<[u32; 2]>, Argument)> {
        let condition = self.function.condition(self.branch).filter(|&condition| self.needs_sums(condition))?;
        let (path, point): (SmallVec<[Edge; MAX_LENGTH]>, _) =
            (self.steps.iter().map(|step| step.edge).collect(), Point::end(self.branch));
        let relations = self.relations.get_or_insert_with(|| Relations::new(self.ranger));
        match [true, false].map(|outcome| relations.prove(condition, outcome, point, &path)) {
            [Some(argument), Some(_)] => Some((SmallVec::new(), argument)),
            [Some(argument), None] => Some((smallvec![0], argument)),
            [None, argument] => Some((smallvec![1], argument?)),
        }
    }

    fn solve(&self) -> Option<Choices> {
        self.solve_from(
            self.ranger.path_from(self.steps.last().map_or(self.branch, |step| self.function.source(step.edge))),
        )
    }

    fn solve_from(&self, mut path: Path<'_>) -> Option<Choices> {
        for step in self.steps.iter().rev() {
            if step.tells { path.follow(step.edge) } else { path.enter(step.edge) }
        }
        match path.why_impossible() {
            Some(why) => Some(Choices { successors: SmallVec::new(), why }),
            None => path.decision(self.branch),
        }
    }

    /// Records a select near the end of the path's first block, if one of its outcomes decides the branch.
    fn look_for_selects(&mut self, block: Block, values: &Values) {
        let function = self.function;
        for (select, room) in function.code(block).rev().zip((0..self.room_after_select).rev()) {
            let Some(Choice { condition, arms }) = function.as_choice(select) else { continue };
            let is_constant = |arm: Arm| !matches!(arm, Arm::Operand(value) if function.as_constant(value).is_none());
            let decides = |outcome: bool| {
                let mut path = self.ranger.path_from(block);
                // A constant arm usually decides the branch by itself.
                let is_plain = is_constant(arms[usize::from(!outcome)]);
                if is_plain {
                    path.suppose_plainly(condition, outcome)
                } else {
                    path.suppose(condition, outcome)
                }
                self.solve_from(path).is_some_and(|choices| !choices.successors.is_empty())
            };
            let is_tracked = values.contains(&select) || values.contains(&condition);
            let is_hopeful = is_tracked && (!self.has_free_side || arms.into_iter().any(is_constant));
            let likelier = !is_constant(arms[1]);
            if !is_hopeful || function.as_constant(condition).is_some() {
                continue;
            }
            if let Some((_, later)) = self.steps.split_last()
                && !self.costs.fits(later.iter().map(|step| function.source(step.edge)), self.branch, room)
            {
                return;
            }
            let fingerprint = self.fingerprint(values, Some(select));
            if !self.failures.contains(&fingerprint) && (decides(likelier) || decides(!likelier)) {
                // Take only one select. Earlier ones are examined again once the paths of this one are threaded.
                return self.found.selects.push(select);
            }
            self.failures.insert(fingerprint);
        }
    }

    /// The successor of a computed goto, if the phis on the path make its address a constant.
    fn known_address(&self) -> Option<Choices> {
        let function = self.function;
        let address = self.origin(function.decider(self.branch)?)?;
        let &Constant::BlockAddress(target) = function.as_constant(address)? else { return None };
        let edge = function.edge_between(self.branch, target)?;
        Some(Choices { successors: smallvec![function.successor_numbers(edge)[0]], why: Why::NOTHING })
    }
}
