//! Chooses inputs on which a function terminates without undefined behaviour, and which cover its branches.
//!
//! Candidates are run in the interpreter. Their numbers come from the function's constants and from the operands of its
//! comparisons in earlier runs, and most candidates are small mutations of an input that was kept. Starting from such
//! inputs, [`separate`] solves for one that distinguishes two versions of a function. Nothing here is trusted: only a
//! run refutes.

mod first_version;
mod memory;
mod numbers;
mod proposer;
mod scalars;
mod solver;
mod stock;
mod variants;

use std::sync::Arc;

use arbitrary::Unstructured;
use thimble_ir::{Edge, Op, Type, Value};
use thimble_reference::interpreter::{End, Frame, Input, Observer, Program, Run};
use thimble_word::Opcode;

pub use self::first_version::choose_for_generated;
pub(crate) use self::memory::loaded_from;
use self::memory::{Fitter, is_large};
use self::numbers::{Dictionary, Numbers};
use self::proposer::Proposer;
pub use self::solver::{Changes, Effort, separate};
use self::stock::{Draft, Temper};
pub(crate) use self::variants::variants;
use crate::dice::{Dice, case_seed, entropy};

/// The default instruction limit for each run of a search. Nearly all generated functions that terminate need far
/// fewer.
pub const FUEL: u64 = 4000;

/// How many inputs are kept on which the function is endless, and how many on which it is undefined.
const MAX_INCOMPLETE: usize = 4;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// How many inputs to keep, besides those that reach a new edge.
    pub wanted: usize,
    /// How many candidates to run at most.
    pub attempts: usize,
    /// The instructions that each may run.
    pub fuel: u64,
    /// Whether an argument may be poison.
    pub poison: bool,
    /// Whether an argument may be `undef`.
    pub undef: bool,
    /// Whether a variable that other modules can see may start with other than its initial value.
    pub variables: bool,
}

impl Default for Search {
    fn default() -> Self {
        Self { wanted: 5, attempts: 16, fuel: FUEL, poison: true, undef: true, variables: false }
    }
}

impl Search {
    /// Whether so few attempts remain that every candidate with a complete run should be kept.
    fn is_due(self, attempt: usize, chosen: &Chosen) -> bool {
        attempt + self.wanted >= self.attempts + chosen.inputs.len() / 2
    }
}

/// What a search found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Chosen {
    /// The inputs kept. On each, the function was defined and ended.
    pub inputs: Vec<Input>,
    /// How many candidates were run.
    pub runs: usize,
    /// On how many of them the function was defined and ended.
    pub complete_runs: usize,
    /// The edges of the function that the inputs take.
    pub edges: Vec<Edge>,
    /// A few inputs on which the function was seen to loop forever.
    pub(crate) endless: Vec<Input>,
    /// A few inputs on which it had undefined behaviour. The solver may be able to repair them.
    pub(crate) failed: Vec<Input>,
    /// How the other runs ended, and where.
    pub(crate) failures: Vec<(End, Option<Place>)>,
    /// What the runs have cost, in units of roughly a microsecond.
    pub(crate) work: u64,
}

impl Chosen {
    /// Notes a candidate's run, which took these edges. Tells whether the candidate is kept.
    fn consider(&mut self, input: &Input, run: Run, edges: &[Edge], is_due: bool) -> bool {
        self.runs += 1;
        if run.end == End::Endless && self.endless.len() < MAX_INCOMPLETE {
            self.endless.push(input.clone());
        }
        if matches!(run.end, End::Undefined(_)) && self.failed.len() < MAX_INCOMPLETE {
            self.failed.push(input.clone());
        }
        if !run.end.is_complete() {
            self.failures.push((run.end, run.place));
            return false;
        }
        self.complete_runs += 1;
        let new: Vec<_> = edges.iter().copied().filter(|edge| !self.edges.contains(edge)).collect();
        let is_kept = (!new.is_empty() || is_due || self.inputs.is_empty()) && !self.inputs.contains(input);
        if is_kept {
            self.edges.extend(new);
            self.inputs.push(input.clone());
        }
        is_kept
    }
}

/// A function's name, and an instruction of it.
pub(crate) type Place = (Arc<str>, Value);

/// Looks for inputs of a program. The same seed gives the same ones.
pub fn choose(program: Program, seed: u64, search: Search) -> Chosen {
    choose_knowing(program, seed, search, &[], u64::MAX)
}

/// Like [`choose`], with extra numbers that are worth trying. It starts no further candidate after `work` is spent.
pub(crate) fn choose_knowing(program: Program, seed: u64, search: Search, numbers: &[i128], work: u64) -> Chosen {
    let function = program.function;
    let mut fitter = Fitter::new(program, Dictionary::new(function, numbers), search.fuel, search.attempts);
    let (globals, mut watch) = (program.visible_globals(), Watch::default());
    let (mut chosen, mut kept) = (Chosen::default(), Vec::<Draft>::new());
    for attempt in 0..search.attempts {
        let seed = case_seed(seed, attempt as u64);
        let bytes = entropy(seed, 256 + 256 * function.parameters().len());
        let mut bytes = Unstructured::new(&bytes);
        let dice = &mut Dice(&mut bytes);
        let earlier = dice.pick_recent(&kept.iter().collect::<Vec<_>>());
        let earlier = earlier.filter(|earlier| dice.chance(60) && fitter.affords(&earlier.input));
        let settled = earlier.map_or(0, |earlier| earlier.settled.len());
        let temper = Temper {
            // Use extreme numbers mostly once the function has shown that its runs usually complete.
            wild: dice.pick(if earlier.is_some() || 2 * chosen.complete_runs > attempt {
                &[20, 60, 100, 100]
            } else {
                &[0, 0, 20, 60]
            }),
            redrawn: dice.pick(&[0, 100, 200, 100 * settled]) / settled.max(1),
            is_tight: dice.chance(15),
            ..Temper::calm(!seed)
        };
        let mut proposer = Proposer { numbers: Numbers { dice, dictionary: &fitter.dictionary }, function, search };
        let mut draft = earlier.cloned().unwrap_or_default();
        match earlier {
            Some(_) => proposer.vary(&mut draft.input),
            None => draft.input = Input { globals: globals.clone(), ..proposer.fresh() },
        }
        if search.variables && earlier.is_none() && dice.chance(50) {
            draft.input.variables = globals.iter().map(|name| (name.clone(), Vec::new())).collect();
        }
        let run = fitter.fit(&mut draft, temper, &mut watch);
        let run = fitter.cut_short(&mut draft.input, run, &mut watch);
        watch.teach(&mut fitter.dictionary);
        // Keep a large input at once, because the search may not be able to afford another one later.
        let is_due = search.is_due(attempt, &chosen) || is_large(&draft.input);
        if chosen.consider(&draft.input, run, &watch.edges, is_due) {
            kept.push(draft);
        }
        if fitter.work >= work {
            break;
        }
    }
    Chosen { work: fitter.work, ..chosen }
}

/// Completes an input from another source: adds the memory that its arguments point to and, if its run fails, makes an
/// earlier call halt it. Also returns the work that this took.
pub(crate) fn fit(program: Program, input: Input, search: Search) -> (Input, u64) {
    let mut fitter = Fitter::new(program, Dictionary::new(program.function, &[]), search.fuel, search.attempts);
    let mut draft = Draft { input, ..Draft::default() };
    let run = fitter.fit(&mut draft, Temper { keeps_all: true, ..Temper::calm(0) }, &mut ());
    fitter.cut_short(&mut draft.input, run, &mut ());
    (draft.input, fitter.work)
}

/// If a run fails only after an external call, makes that call not return. This is a valid test because nothing that
/// can fail may be moved above such a call. Returns whether the input was changed.
fn halt_before_failure(run: &Run, input: &mut Input) -> bool {
    if !run.end.is_complete() {
        input.halt_at = run.events.iter().take(32).rposition(|event| event.can_halt);
    }
    !run.end.is_complete() && input.halt_at.is_some()
}

/// Collects the edges that the latest run takes, and the numbers that runs compare.
#[derive(Default)]
struct Watch {
    edges: Vec<Edge>,
    compared: Vec<(Type, Option<u128>)>,
}

impl Watch {
    fn teach(&mut self, dictionary: &mut Dictionary) {
        self.compared.drain(..).for_each(|(ty, pattern)| dictionary.learn(ty, pattern));
    }
}

impl Observer for Watch {
    fn enter(&mut self, frame: &Frame) {
        if frame.depth == 0 {
            self.edges.clear();
        }
    }

    fn edge(&mut self, frame: &Frame, edge: Edge) {
        if frame.depth == 0 && !self.edges.contains(&edge) {
            self.edges.push(edge);
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        let node = &frame.function[value];
        if matches!(node.op, Op::Integer(operator) if matches!(operator.opcode, Opcode::ICmp(_))) {
            self.compared.push((frame.function[node.operands[1]].ty, frame.pattern(node.operands[1])));
        }
    }
}
