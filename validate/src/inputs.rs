//! Chooses inputs on which a function is defined and ends, and which reach both sides of its branches.
//!
//! Candidates are run in the interpreter. Their numbers come from the function's constants and from what its
//! comparisons saw on earlier runs, and most are small changes to an input that was kept.

mod memory;
mod proposer;

use std::sync::Arc;

use arbitrary::Unstructured;
use thimble_ir::{Edge, Function, Op, Type, Value};
use thimble_reference::interpreter::{Choices, End, Frame, Input, Observer, Program, Run};
use thimble_word::{Opcode, to_signed};

pub(crate) use self::memory::loaded_from;
use self::memory::{Fitter, is_large};
use self::proposer::Proposer;
use crate::dice::{Dice, case_seed, entropy};

/// The instructions that a run of a search may take by default. Nearly all generated functions that end need far fewer.
pub const FUEL: u64 = 4000;

const MAX_DICTIONARY: usize = 96;
/// How many inputs are kept on which the function is endless.
const MAX_ENDLESS: usize = 4;
/// The bytes of entropy for fitting the memory of one candidate.
const FITTING_ENTROPY: usize = 2048;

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
}

impl Default for Search {
    fn default() -> Self {
        Self { wanted: 5, attempts: 16, fuel: FUEL, poison: true, undef: true }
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
    /// A few inputs on which it was seen never to end.
    pub(crate) endless: Vec<Input>,
    /// How the other runs ended, and where.
    pub(crate) failures: Vec<(End, Option<Place>)>,
}

/// A function's name, and an instruction of it.
pub(crate) type Place = (Arc<str>, Value);

/// What memory a pointer argument gets.
#[derive(Clone, Copy, PartialEq)]
enum Memory {
    /// One region, of a size that the signature decides.
    Fixed,
    /// What the function reaches for.
    Fitted,
}

/// Looks for inputs of a program. The same seed gives the same ones.
pub fn choose(program: Program, seed: u64, search: Search) -> Chosen {
    choose_knowing(program, seed, search, &[])
}

/// The same for a generated function, whose inputs are part of its case and so may never change.
pub fn choose_for_generated(program: Program, seed: u64, search: Search) -> Chosen {
    choose_with(Memory::Fixed, program, seed, search, &[])
}

/// As [`choose`], with some numbers that are worth trying.
pub(crate) fn choose_knowing(program: Program, seed: u64, search: Search, numbers: &[i128]) -> Chosen {
    choose_with(Memory::Fitted, program, seed, search, numbers)
}

/// Gives an input from elsewhere the memory that its arguments lead to.
pub(crate) fn fit(program: Program, input: &mut Input, search: Search) {
    let (function, bytes) = (program.function, entropy(0, FITTING_ENTROPY));
    let dice = Dice(&mut Unstructured::new(&bytes));
    let mut proposer = Proposer { dice, function, dictionary: &[0, 1], search, memory: Memory::Fitted };
    Fitter::new(program, search.fuel, search.attempts).fit_exactly(input, &mut proposer);
}

fn choose_with(memory: Memory, program: Program, seed: u64, search: Search, numbers: &[i128]) -> Chosen {
    let function = program.function;
    let (mut watch, mut fitter) = (Watch::new(function, numbers), Fitter::new(program, search.fuel, search.attempts));
    let (globals, mut chosen) = (program.visible_globals(), Chosen::default());
    for attempt in 0..search.attempts {
        let seed = case_seed(seed, attempt as u64);
        let bytes = entropy(seed, 192 + 160 * function.parameters().len());
        let mut bytes = Unstructured::new(&bytes);
        let mut proposer = Proposer { dice: Dice(&mut bytes), function, dictionary: &watch.dictionary, search, memory };
        let kept = proposer.dice.pick_recent(&chosen.inputs).filter(|_| proposer.dice.chance(65));
        let mut input = match kept.filter(|kept| memory == Memory::Fixed || fitter.affords(kept)) {
            Some(kept) => proposer.vary(kept),
            None => Input { globals: globals.clone(), ..proposer.fresh() },
        };
        if memory == Memory::Fitted && !input.regions.is_empty() {
            let bytes = entropy(!seed, FITTING_ENTROPY);
            fitter.fit(&mut input, &mut Proposer { dice: Dice(&mut Unstructured::new(&bytes)), ..proposer });
        }
        let fuel = if memory == Memory::Fixed { search.fuel } else { fitter.fuel() };
        let run = watch.run(program, &mut input, fuel, &mut fitter);
        chosen.runs += 1;
        if run.end == End::Endless && chosen.endless.len() < MAX_ENDLESS {
            chosen.endless.push(input.clone());
        }
        if !run.end.is_complete() {
            chosen.failures.push((run.end, run.place));
            continue;
        }
        chosen.complete_runs += 1;
        watch.edges.retain(|edge| !chosen.edges.contains(edge));
        let is_due = attempt + search.wanted >= search.attempts + chosen.inputs.len() / 2;
        // The search may not be able to afford another by the time that one is due.
        let is_rare = memory == Memory::Fitted && is_large(&input);
        if (!watch.edges.is_empty() || is_due || is_rare || chosen.inputs.is_empty()) && !chosen.inputs.contains(&input)
        {
            chosen.edges.append(&mut watch.edges);
            chosen.inputs.push(input);
        }
    }
    chosen
}

/// Collects the edges that a run takes, and the numbers that it compares.
struct Watch {
    dictionary: Vec<i128>,
    edges: Vec<Edge>,
}

impl Watch {
    /// One that knows these numbers, and the function's constants.
    fn new(function: &Function, numbers: &[i128]) -> Self {
        let operands = function.all_instructions().flat_map(|value| &function[value].operands);
        let mut watch = Self { dictionary: [&[0, 1], numbers].concat(), edges: Vec::new() };
        operands.for_each(|&operand| watch.learn(function[operand].ty, function.as_integer(operand)));
        for &block in function.blocks().iter().filter(|&&block| function[function.terminator(block)].op == Op::Switch) {
            let tested = function[function.terminator(block)].operands[0];
            function
                .successors(block)
                .iter()
                .for_each(|successor| watch.learn(function[tested].ty, Some(successor.case)));
        }
        watch
    }

    /// Runs an input. If it goes wrong only after an external call, that call is made not to return: nothing that can
    /// go wrong may move above it.
    fn run(&mut self, program: Program, input: &mut Input, fuel: u64, fitter: &mut Fitter) -> Run {
        let mut run = |input: &Input| -> Run {
            self.edges.clear();
            program.observe(input, fuel, Choices::random(0), self)
        };
        let first = run(input);
        fitter.charge(&first);
        if first.end.is_complete() || matches!(first.end, End::Unsupported(_)) && first.events.is_empty() {
            return first;
        }
        input.halt_at = first.events.iter().take(32).rposition(|event| event.can_halt);
        if input.halt_at.is_some() { run(input) } else { first }
    }

    fn learn(&mut self, ty: Type, pattern: Option<u128>) {
        if let (Type::Integer(width @ 2..), Some(pattern)) = (ty, pattern) {
            let number = to_signed(pattern, width);
            if self.dictionary.len() < MAX_DICTIONARY && !self.dictionary.contains(&number) {
                self.dictionary.push(number);
            }
        }
    }
}

impl Observer for Watch {
    fn edge(&mut self, frame: &Frame, edge: Edge) {
        if frame.depth == 0 && !self.edges.contains(&edge) {
            self.edges.push(edge);
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        let node = &frame.function[value];
        if matches!(node.op, Op::Integer(operator) if matches!(operator.opcode, Opcode::ICmp(_))) {
            self.learn(frame.function[node.operands[1]].ty, frame.pattern(node.operands[1]));
        }
    }
}
