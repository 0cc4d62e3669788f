//! Chooses inputs on which a function is defined and ends, and which reach both sides of its branches.
//!
//! Candidates are run in the interpreter. Their numbers come from the function's constants and from what its
//! comparisons saw on earlier runs, and most are small changes to an input that was kept.

use arbitrary::Unstructured;
use thimble_ir::{Edge, Function, Op, Type, Value, ValueAttributes, ValueFlags};
use thimble_reference::interpreter::{Argument, Choices, End, Frame, Input, Observer, Program, Region, Run};
use thimble_word::{Opcode, mask, to_signed};

use crate::dice::{Dice, entropy};
use crate::{FUEL, Features};

const REGION_BYTES: u64 = 64;
const MAX_REGION_BYTES: u64 = 1 << 12;
const MAX_DICTIONARY: usize = 96;

/// How hard to look.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// How many inputs to keep, besides those that reach a new edge.
    pub wanted: usize,
    /// How many candidates to run at most.
    pub attempts: usize,
    /// The instructions that each may run.
    pub fuel: u64,
    /// Arguments are `undef` or poison only if this has the feature.
    pub features: Features,
}

impl Default for Search {
    fn default() -> Self {
        Self { wanted: 5, attempts: 16, fuel: FUEL, features: Features::all() }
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
}

/// Looks for inputs of a program. The same seed gives the same ones.
pub fn choose(program: Program, seed: u64, search: Search) -> Chosen {
    choose_knowing(program, seed, search, &[])
}

/// The same, with some numbers that are worth trying.
pub(crate) fn choose_knowing(program: Program, seed: u64, search: Search, numbers: &[i128]) -> Chosen {
    let function = program.function;
    let operands = function.all_instructions().flat_map(|value| &function[value].operands);
    let mut watch = Watch { dictionary: [&[0, 1], numbers].concat(), edges: Vec::new() };
    operands.for_each(|&operand| watch.learn(function[operand].ty, function.as_integer(operand)));
    for &block in function.blocks().iter().filter(|&&block| function[function.terminator(block)].op == Op::Switch) {
        let tested = function[function.terminator(block)].operands[0];
        function.successors(block).iter().for_each(|successor| watch.learn(function[tested].ty, Some(successor.case)));
    }
    let (globals, mut chosen) = (program.visible_globals(), Chosen::default());
    for attempt in 0..search.attempts {
        let bytes = entropy(crate::case_seed(seed, attempt as u64), 192 + 160 * function.parameters().len());
        let mut bytes = Unstructured::new(&bytes);
        let mut proposer = Proposer { dice: Dice(&mut bytes), function, dictionary: &watch.dictionary, search };
        let mut input = match proposer.dice.pick_recent(&chosen.inputs).filter(|_| proposer.dice.chance(65)) {
            Some(kept) => proposer.vary(kept),
            None => Input { globals: globals.clone(), ..proposer.fresh() },
        };
        let is_complete = watch.run(program, &mut input, search.fuel);
        chosen.runs += 1;
        chosen.complete_runs += usize::from(is_complete);
        watch.edges.retain(|edge| !chosen.edges.contains(edge));
        let is_wanted = !watch.edges.is_empty() || attempt + search.wanted >= search.attempts + chosen.inputs.len() / 2;
        if is_complete && (is_wanted || chosen.inputs.is_empty()) && !chosen.inputs.contains(&input) {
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
    /// Whether the run is defined and ends. If it goes wrong only after an external call, that call is made not to
    /// return: nothing that can go wrong may move above it.
    fn run(&mut self, program: Program, input: &mut Input, fuel: u64) -> bool {
        let mut run = |input: &Input| -> Run {
            self.edges.clear();
            program.observe(input, fuel, Choices::random(0), self)
        };
        let first = run(input);
        if first.end.is_complete() || matches!(first.end, End::Unsupported(_)) && first.events.is_empty() {
            return first.end.is_complete();
        }
        input.halt_at = first.events.iter().take(32).rposition(|event| event.can_halt);
        input.halt_at.is_some() && run(input).end.is_complete()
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

struct Proposer<'a, 'data> {
    dice: Dice<'a, 'data>,
    function: &'a Function,
    dictionary: &'a [i128],
    search: Search,
}

impl Proposer<'_, '_> {
    fn fresh(&mut self) -> Input {
        let mut input = Input::default();
        self.new_world(&mut input);
        for (_, attributes) in self.pointer_parameters() {
            let by_value = attributes.by_value.and_then(|ty| self.function.types().stride(ty));
            let size = attributes.dereferenceable.max(by_value.unwrap_or(0)).clamp(REGION_BYTES, MAX_REGION_BYTES);
            let exclusive = attributes.flags.contains(ValueFlags::NO_ALIAS);
            input.regions.push(Region { bytes: vec![0; size as usize], exclusive });
        }
        (0..input.regions.len()).for_each(|number| self.fill(&mut input.regions, number));
        input.arguments = (0..self.function.parameters().len()).map(|n| self.argument(n, &input.regions)).collect();
        input
    }

    fn vary(&mut self, mut input: Input) -> Input {
        input.halt_at = None;
        for _ in 0..1 + self.dice.below(2) {
            let (arguments, regions) = (input.arguments.len(), input.regions.len());
            match self.dice.below(arguments + regions + 1) {
                number if number < arguments => input.arguments[number] = self.argument(number, &input.regions),
                number if number < arguments + regions => self.fill(&mut input.regions, number - arguments),
                _ => self.new_world(&mut input),
            }
        }
        input
    }

    fn new_world(&mut self, input: &mut Input) {
        input.seed = self.dice.bits(16) as u64;
        input.answers = (0..1 + self.dice.below(4)).map(|_| self.number(32) as i64).collect();
    }

    fn pointer_parameters(&self) -> Vec<(usize, ValueAttributes)> {
        let is_pointer = |&(number, _): &(usize, _)| {
            matches!(self.function[self.function.parameters()[number]].ty, Type::Pointer(_))
        };
        self.function.signature().parameters.iter().cloned().enumerate().filter(is_pointer).collect()
    }

    fn number(&mut self, width: u32) -> i128 {
        match self.dice.below(20) {
            0..7 => self.dice.below(9) as i128,
            7..17 => {
                let known = self.dice.pick(self.dictionary);
                self.dice.near(known as u128) as i128
            }
            17..19 => to_signed(self.dice.boundary(width), width),
            _ => to_signed(self.dice.bits(width), width),
        }
    }

    /// Fills a region with a few numbers of one size, or with its own address if the function follows loaded pointers.
    fn fill(&mut self, regions: &mut [Region], number: usize) {
        let loads_pointer = |value| {
            let address = self.function.access(value).map(|(address, _)| address);
            matches!(self.function[value].ty, Type::Pointer(_))
                && address.is_some_and(|a| self.function.as_constant(a).is_none())
        };
        let mut words = [(); 3].map(|()| self.number(32) as u64);
        let mut size = self.dice.pick(&[1, 4, 4, 8]);
        if self.function.all_instructions().any(loads_pointer) && self.dice.chance(70) {
            (words[1], words[2], size) = (Region::address(number), Region::address(number), 8);
        }
        let order = self.dice.bits(64) as u64;
        for (index, chunk) in regions[number].bytes.chunks_mut(size).enumerate() {
            let word = words[(crate::case_seed(order, index as u64) % 3) as usize];
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
    }

    fn argument(&mut self, number: usize, regions: &[Region]) -> Argument {
        let (ty, attributes) =
            (self.function[self.function.parameters()[number]].ty, &self.function.signature().parameters[number]);
        if !attributes.flags.contains(ValueFlags::NO_UNDEF) && self.dice.chance(3) {
            let (feature, argument) =
                self.dice.pick(&[(Features::POISON, Argument::Poison), (Features::UNDEF, Argument::Undef)]);
            if self.search.features.contains(feature) {
                return argument;
            }
        }
        Argument::Integer(match (ty, attributes.range.as_deref()) {
            (Type::Pointer(_), _) => self.address(number, regions).into(),
            (Type::Integer(1), _) => self.dice.bits(1),
            (Type::Integer(width), Some(intervals @ [_, ..])) => {
                let (pattern, (low, high)) = (self.number(width) as u128 & mask(width), self.dice.pick(intervals));
                let is_allowed = intervals.iter().any(|&(low, high)| (low..=high).contains(&pattern));
                if is_allowed { pattern } else { self.dice.pick(&[low, high]) }
            }
            (Type::Integer(width), _) => self.number(width) as u128 & mask(width),
            _ => {
                let number = self.dice.pick(&[0.0, -0.0, 1.0, -2.5, 100.0, f64::INFINITY, f64::NAN]);
                let is_single = self.function.types().scalar_width(self.function.types().scalar(ty)) == Some(32);
                if is_single { (number as f32).to_bits().into() } else { number.to_bits().into() }
            }
        })
    }

    /// Mostly the parameter's own region. Two parameters share one only where nothing forbids that.
    fn address(&mut self, parameter: usize, regions: &[Region]) -> u64 {
        let pointers = self.pointer_parameters();
        let own = pointers.iter().position(|(number, _)| *number == parameter).unwrap_or(0);
        let (attributes, other) = (&pointers[own].1, self.dice.below(regions.len()));
        let is_typed = |value| self.function[value].attachments.get("tbaa").is_some();
        match self.dice.below(10) {
            7 | 8
                if !regions[own].exclusive
                    && !regions[other].exclusive
                    && !self.function.all_instructions().any(is_typed) =>
            {
                Region::address(other) + self.dice.pick(&[0, 0, 8])
            }
            9 if !attributes.flags.contains(ValueFlags::NON_NULL) && attributes.dereferenceable == 0 => 0,
            _ => Region::address(own),
        }
    }
}
