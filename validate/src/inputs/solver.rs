//! Solves for inputs that distinguish two versions of a function.
//!
//! Both are executed concolically on a known input, with a symbolic expression next to each concrete value. Where the
//! two have different expressions for a branch, an argument, a store, the result or a condition for being defined, the
//! search asks for an input on the same path that makes those differ. It also negates branch conditions, starting with
//! the branch nearest to a changed instruction. Each new input is given the memory that it needs, is passed to the
//! caller to be judged, and is then explored in the same way.
//!
//! Known gaps: anything after the first iterations of a loop, values that pass through a library function or are wider
//! than 128 bits, and the results of calls that write no memory.

mod changes;
mod decide;
mod domain;
mod expression;
mod goals;
mod graph;
mod inverse;
mod local;
mod trace;
mod tracer;
mod variables;

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use thimble_ir::Block;
use thimble_reference::interpreter::{Frame, Input, Observer};

pub use self::changes::Changes;
use self::changes::{FAR, Side};
use self::decide::Decider;
use self::goals::{Goal, differences};
use self::graph::Graph;
use self::trace::{Passage, Site, Trace};
use self::tracer::{Subject, takes};
use self::variables::Variables;
use super::memory::{Fitter, work_of};
use super::numbers::Dictionary;
use super::stock::{Draft, Temper};
use crate::dice::case_seed;

/// The maximum number of instructions for which a run is traced.
const MAX_TRACED_STEPS: u64 = 3000;
/// The cost of a traced run, as a multiple of the cost of a plain one.
const TRACING_COST: u64 = 4;
/// How many goals of one run may be about the same instruction. In a loop, those are its first iterations.
const GOALS_PER_SITE: usize = 4;
/// How many branches of one run are negated before other inputs get their turn.
const FLIPS: usize = 4;
/// The distance penalty of a branch for each later iteration of a loop.
const TRIP_DISTANCE: u32 = 8;
/// The distance penalty of a doubtful run, which depends on a choice or an unmodelled rule and so refutes nothing.
const DOUBT_DISTANCE: u32 = 32;
/// With less solver work than this, Z3 is only asked for differences, and not for the paths that lead to them.
const AMPLE_SOLVER_WORK: u64 = 100_000;
/// How many candidates the allowance for large inputs is made for.
const LARGE_INPUTS: usize = 64;

/// How hard to look. Work is counted in units of roughly a microsecond, and does not depend on the machine.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The work for runs and local search.
    pub work: u64,
    /// The work for BDDs and Z3, which its last formula may exceed.
    pub solver_work: u64,
    /// How many inputs may be made for one instruction or edge.
    pub attempts: u8,
    /// The instructions that a run may take.
    pub fuel: u64,
    /// Whether an argument may be made poison. None is ever made `undef`.
    pub poison: bool,
    /// The seed for the search's random choices.
    pub seed: u64,
}

/// Makes inputs from known ones until `judge` finds something on one, or until the work is done. The two functions must
/// take the same types. `judge` gets only inputs on which the original was defined.
pub fn separate<'i, T>(
    changes: &Changes<'_>,
    known: impl IntoIterator<Item = &'i Input>,
    effort: Effort,
    judge: &mut dyn FnMut(&Input) -> Option<T>,
) -> Option<T> {
    let original = changes.programs[0];
    let mut search = Separation {
        changes,
        effort,
        judge,
        fitter: Fitter::new(original, Dictionary::new(original.function, &[]), effort.fuel, LARGE_INPUTS),
        decider: Decider::new(effort.seed, effort.solver_work),
        queue: BTreeMap::new(),
        queued: 0,
        attempts: FxHashMap::default(),
        work: changes.work,
    };
    for input in known {
        // Stop adding known inputs, so that most of the work is left for the inputs that are derived from them.
        if search.spent() > effort.work / 3 && !search.queue.is_empty() {
            break;
        }
        let mut draft = Draft { input: Input { halt_at: None, ..input.clone() }, ..Draft::default() };
        let mut nearest = Nearest::new(&changes.sides[0]);
        let run = search.fitter.fit(&mut draft, Temper { keeps_all: true, ..Temper::calm(effort.seed) }, &mut nearest);
        search.enqueue_new(&nearest, run.doubtful, 0, draft);
    }
    while let Some((_, lead)) = search.queue.pop_first().filter(|_| search.has_work()) {
        if let ControlFlow::Break(found) = search.follow(lead) {
            return Some(found);
        }
    }
    None
}

/// An input that is still to be explored.
struct Lead {
    draft: Draft,
    /// Whether the two runs on it have been compared, so that only its branches remain to be negated.
    is_compared: bool,
}

/// The purpose for which an input is generated. Attempts are counted for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aim {
    Difference(usize, Site),
    Remedy(Site),
    Passage(Passage),
    /// A whole path, by its hash.
    Path(u64),
}

struct Separation<'a, T> {
    changes: &'a Changes<'a>,
    effort: Effort,
    judge: &'a mut dyn FnMut(&Input) -> Option<T>,
    fitter: Fitter<'a>,
    decider: Decider,
    /// The inputs to explore, ordered by their distance from a change and then by arrival.
    queue: BTreeMap<(u32, u64), Lead>,
    queued: u64,
    attempts: FxHashMap<Aim, u8>,
    work: u64,
}

/// The concolic runs of one input.
struct Runs<'a> {
    draft: &'a Draft,
    graph: &'a Graph,
    variables: &'a Variables,
    traces: [&'a Trace; 2],
}

impl<T> Separation<'_, T> {
    fn spent(&self) -> u64 {
        self.work + self.fitter.work + self.decider.work
    }

    fn has_work(&self) -> bool {
        self.spent() < self.effort.work
    }

    fn enqueue(&mut self, distance: u32, lead: Lead) {
        self.queued += 1;
        self.queue.insert((distance, self.queued), lead);
    }

    /// Queues an input at no less than this distance, unless enough others have taken its path.
    fn enqueue_new(&mut self, nearest: &Nearest<'_>, is_doubtful: bool, distance: u32, draft: Draft) {
        if self.is_open(Aim::Path(nearest.path)) {
            self.count(Aim::Path(nearest.path));
            let distance = nearest.distance.max(distance) + DOUBT_DISTANCE * u32::from(is_doubtful);
            self.enqueue(distance, Lead { draft, is_compared: false });
        }
    }

    fn is_open(&self, aim: Aim) -> bool {
        // A difference that a run does not show may still show on another path.
        let most = self.effort.attempts.saturating_mul(if matches!(aim, Aim::Difference(..)) { 4 } else { 1 });
        self.attempts.get(&aim).is_none_or(|&attempts| attempts < most)
    }

    fn count(&mut self, aim: Aim) {
        let attempts = self.attempts.entry(aim).or_default();
        *attempts = attempts.saturating_add(1);
    }

    fn trace(&mut self, side: usize, input: &Input, graph: &Graph, variables: &mut Variables) -> Trace {
        let fuel = self.effort.fuel.min(MAX_TRACED_STEPS).min(self.effort.work / 4);
        let (program, poison) = (self.changes.programs[side], self.effort.poison);
        let (trace, run) =
            tracer::trace(Subject { program, side: &self.changes.sides[side], input, fuel, poison }, graph, variables);
        self.work += TRACING_COST * work_of(&run, input);
        trace
    }

    fn follow(&mut self, Lead { draft, is_compared }: Lead) -> ControlFlow<T> {
        let (graph, mut variables) = (Graph::default(), Variables::default());
        let old = self.trace(0, &draft.input, &graph, &mut variables);
        let is_due = !is_compared && old.is_past_change;
        let new = if is_due { self.trace(1, &draft.input, &graph, &mut variables) } else { Trace::default() };
        let runs = Runs { draft: &draft, graph: &graph, variables: &variables, traces: [&old, &new] };
        self.decider.hopeless.clear();
        if is_due {
            self.pursue_differences(&runs)?;
        }
        if !is_compared {
            old.passages.iter().for_each(|&passage| self.count(Aim::Passage(passage)));
            if let Some(remedy) = old.remedy {
                let goal = Goal {
                    core: remedy.id,
                    rest: Vec::new(),
                    context: [old.conditions.len(), 0],
                    origin: (0, remedy.site),
                };
                self.pursue(&runs, &goal, Aim::Remedy(remedy.site), 0)?;
            }
        }
        if let Some(distance) = self.flip_branches(&runs)? {
            self.enqueue(distance, Lead { draft, is_compared: true });
        }
        ControlFlow::Continue(())
    }

    fn pursue_differences(&mut self, runs: &Runs<'_>) -> ControlFlow<T> {
        let (goals, mut counts) = (differences(runs.graph, runs.traces), FxHashMap::<_, usize>::default());
        self.work += goals.len() as u64;
        for goal in goals {
            let count = counts.entry(goal.origin).or_default();
            if *count < GOALS_PER_SITE && !self.decider.hopeless.contains(&goal.core) {
                *count += 1;
                self.pursue(runs, &goal, Aim::Difference(goal.origin.0, goal.origin.1), 1)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Negates a few branch conditions of the original. Returns the distance of the next branch, if one is left.
    fn flip_branches(&mut self, runs: &Runs<'_>) -> ControlFlow<T, Option<u32>> {
        let (side, mut flips) = (&self.changes.sides[0], Vec::new());
        // Among the branches before a change, the last ones most likely decide whether it has a visible effect.
        for fork in runs.traces[0].forks.iter().rev() {
            let Some(function) = side.functions.get(fork.taken.function) else { continue };
            for &edge in function.outgoing(fork.block).iter().filter(|&&edge| edge != fork.taken.edge) {
                let passage = Passage { edge, ..fork.taken };
                let ahead = side.distance(passage.function, function.target(edge));
                let distance = if passage.is_past_change { ahead.min(2) } else { ahead };
                flips.push((distance + TRIP_DISTANCE * u32::from(passage.trip), fork, passage));
            }
        }
        flips.retain(|&(.., passage)| self.is_open(Aim::Passage(passage)));
        flips.sort_by_key(|&(distance, ..)| distance);
        for &(distance, fork, passage) in flips.iter().take(FLIPS) {
            let function = side.functions[passage.function];
            let core = takes(function, fork.block, passage.edge, runs.graph.expression(fork.decider)).0.id();
            let origin = (0, (passage.function, function.terminator(fork.block)));
            let goal = Goal { core, rest: Vec::new(), context: [fork.conditions, 0], origin };
            if !self.pursue(runs, &goal, Aim::Passage(passage), distance)? {
                self.count(Aim::Passage(passage));
            }
        }
        ControlFlow::Continue(flips.get(FLIPS).map(|&(distance, ..)| distance + 1))
    }

    /// Solves a goal, has the new input judged, and queues it with at least this distance. Returns whether it was
    /// solved.
    fn pursue(&mut self, runs: &Runs<'_>, goal: &Goal, aim: Aim, distance: u32) -> ControlFlow<T, bool> {
        let is_wanted = self.has_work() && self.is_open(aim) && self.fitter.affords(&runs.draft.input);
        let may_consult = matches!(aim, Aim::Difference(..)) || self.effort.solver_work >= AMPLE_SOLVER_WORK;
        let solution =
            is_wanted.then(|| self.decider.answer(&runs.graph.nodes(), goal, runs.traces, may_consult)).flatten();
        let Some(solution) = solution else { return ControlFlow::Continue(false) };
        self.count(aim);
        let mut draft = runs.variables.apply(runs.graph, &solution, runs.draft.clone());
        let mut nearest = Nearest::new(&self.changes.sides[0]);
        let run = self.fitter.fit(&mut draft, Temper::calm(case_seed(self.effort.seed, self.queued)), &mut nearest);
        let is_doubtful = run.doubtful;
        if nearest.distance == 0 {
            let mut input = draft.input.clone();
            let run = self.fitter.cut_short(&mut input, run, &mut ());
            if run.end.is_complete() || run.end == thimble_reference::interpreter::End::Endless {
                self.work += 2 * work_of(&run, &input);
                (self.judge)(&input).map_or(ControlFlow::Continue(()), ControlFlow::Break)?;
            }
        }
        self.enqueue_new(&nearest, is_doubtful, distance, draft);
        ControlFlow::Continue(true)
    }
}

/// Finds how near to a change the latest run comes.
struct Nearest<'a> {
    side: &'a Side<'a>,
    /// The number of the function of each call in progress.
    functions: Vec<usize>,
    distance: u32,
    /// A hash of its blocks.
    path: u64,
}

impl<'a> Nearest<'a> {
    fn new(side: &'a Side<'a>) -> Self {
        Self { side, functions: Vec::new(), distance: FAR, path: 0 }
    }
}

impl Observer for Nearest<'_> {
    fn enter(&mut self, frame: &Frame) {
        if frame.depth == 0 {
            *self = Self::new(self.side);
        }
        self.functions.truncate(frame.depth);
        self.functions.push(self.side.number(frame.function));
    }

    fn block(&mut self, frame: &Frame, block: Block) {
        self.distance = self.distance.min(self.side.distance(self.functions[frame.depth], block));
        self.path = case_seed(self.path, block.as_u32().into());
    }
}
