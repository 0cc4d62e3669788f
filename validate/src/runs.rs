//! Looks for an input on which two versions of a function differ.

use thimble_ir::{Block, Function, Printer, Type, Value};
use thimble_reference::interpreter::{
    Argument, Choices, Counterexample, Datum, Difference, End, Frame, Input, Judgement, Observer, Program, Unjudged,
    judge,
};
use thimble_word::{mask, to_signed};

use crate::call_sites::OpenCalls;
use crate::inputs::{Changes, Effort, Place, Search, choose, choose_knowing, fit, loaded_from, separate, variants};
use crate::{DEFAULT_BUDGET, Trial, Validator};

/// The instruction limit of a run: enough for a few thousand iterations of a loop.
const FUEL: u64 = 100_000;
/// The instruction limit of the first few runs, per instruction of the function.
const FIRST_FUEL: u64 = 50;
/// The instruction limit within which a slow result must repeat a state: enough for a 16-bit counter.
const ENDLESS_FUEL: u64 = 2_000_000;
/// On how many inputs the result gets `ENDLESS_FUEL`.
const LONG_RUNS: usize = 2;
/// How many candidates are tried for each of the two functions.
const ATTEMPTS: usize = 96;
/// How many of the inputs found are also tried with the solver's example, and in other variants.
const VARIED: usize = 4;
/// How many numbers from elsewhere are tried, so that they do not crowd out the function's own.
const MAX_KNOWN: usize = 16;
/// The search gets a function's budget divided by this, and leaves the rest to the proof.
const SHARE: u64 = 2;
/// The most work that is spent on inputs from the solver, however large the budget. More seldom finds more.
const SOLVING_WORK: u64 = 500_000;
/// Judging an input costs about so many times what choosing it did.
const JUDGING_COST: u64 = 3;
/// How many blocks of a path are kept at each end.
const PATH_END: usize = 200;
/// How many of a run's loads are kept.
const LOADS: usize = 16;

/// Values of the original that the solver proposes. `None` is poison.
pub(crate) type Example = Vec<(Value, Option<u128>)>;

/// An input on which the result does what the original cannot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// The input, which `thimble run --input` takes.
    pub trial: Trial,
    /// The first thing that differs, for a person.
    pub difference: String,
    /// The blocks that the original and the result enter. The middle of a long path is omitted.
    pub paths: [Vec<Block>; 2],
    /// How many blocks are omitted from each path.
    pub omitted: [usize; 2],
    /// The first addresses in the input's regions that the original loads from, and what it gets.
    pub loads: Vec<(u64, Datum)>,
    /// Whether a call in the function's module may pass this input.
    pub(crate) suits_a_call: bool,
}

pub(crate) struct Runs<'m> {
    programs: [Program<'m>; 2],
    tried: Vec<Input>,
    long_runs_left: usize,
    /// The work that the search may still take, in units of roughly a microsecond.
    work_left: u64,
    /// Whether an argument may be `undef`.
    undef: bool,
    /// For a local function, the calls that an input should suit, and the first divergence that suits none.
    open_calls: OpenCalls,
    unsuited: Option<Box<Divergence>>,
    /// On how many inputs the result has refined the original.
    pub agreeing: usize,
}

impl<'m> Runs<'m> {
    /// `None` if the two do not take and return the same types.
    pub fn new(programs: [Program<'m>; 2]) -> Option<Self> {
        have_same_types(programs).then(|| Self {
            programs,
            tried: Vec::new(),
            long_runs_left: LONG_RUNS,
            work_left: DEFAULT_BUDGET / SHARE,
            undef: true,
            open_calls: OpenCalls::default(),
            unsuited: None,
            agreeing: 0,
        })
    }

    /// The same search, within its share of another budget than [`DEFAULT_BUDGET`].
    pub fn with_budget(self, budget: u64) -> Self {
        Self { work_left: budget / SHARE, ..self }
    }

    /// The same search, which proposes no `undef` if `are_defined`. Memory and external calls never give any.
    pub fn with_defined_inputs(self, are_defined: bool) -> Self {
        Self { undef: !are_defined, ..self }
    }

    /// The same search, which goes on until it finds an input that one of these calls may pass.
    pub fn with_open_calls(self, open_calls: OpenCalls) -> Self {
        Self { open_calls, ..self }
    }

    pub fn try_a_few(&mut self) -> Option<Box<Divergence>> {
        let (search, size) = (Search::default(), self.programs[0].function.all_instructions().count() as u64);
        // A small function may have a long chain of callees, which would be executed again for each function in it.
        let search = Search { fuel: search.fuel.min(size * FIRST_FUEL), ..search };
        self.choose(0, 0, search, &[]).into_iter().find_map(|input| self.try_input(input))
    }

    /// A thorough search. Inputs are also derived from the result's constants and branches, which may guard its bug.
    pub fn try_many(&mut self, example: &Example, known: &[i128]) -> Option<Box<Divergence>> {
        let function = self.programs[0].function;
        let number = |&(value, pattern): &(Value, Option<u128>)| Some(to_signed(pattern?, function[value].ty.width()?));
        let numbers: Vec<_> = example.iter().filter_map(number).chain(known.iter().copied().take(MAX_KNOWN)).collect();
        let found = [0, 1].map(|side| self.choose(side, 1, thorough(), &numbers)).concat();
        let examples: Vec<_> = [example.clone()].into_iter().chain(last_trips(function, example)).collect();
        let ordinary = found.iter().cloned().find_map(|input| self.try_input(input));
        // The variants leave half of the work to the solver.
        let kept = self.work_left / 2;
        let try_variants = |input: &Input| {
            let mut varied: Vec<_> = examples.iter().map(|example| self.following(example, input)).collect();
            varied.extend(variants(self.programs[0], input, self.undef));
            varied.into_iter().find_map(|input| self.try_variant(input, kept))
        };
        let varied = ordinary.or_else(|| found.iter().take(VARIED).find_map(try_variants));
        varied.or_else(|| self.solve(&found)).or_else(|| self.unsuited.take())
    }

    /// Inputs for one of the two functions, which take no more than a sixth of the work that is left.
    fn choose(&mut self, side: usize, seed: u64, search: Search, numbers: &[i128]) -> Vec<Input> {
        let (search, work) = (Search { undef: self.undef, ..search }, self.work_left / 6 / JUDGING_COST);
        let chosen = choose_knowing(self.programs[side], seed, search, numbers, work);
        self.work_left = self.work_left.saturating_sub(chosen.work * JUDGING_COST);
        let globals = self.programs[0].visible_globals();
        let all = chosen.inputs.into_iter().chain(chosen.endless).chain(chosen.failed);
        // An optimizer that internalizes a variable sees the whole program, and so may rely on its initial value.
        let is_visible =
            |name: &str| self.programs.iter().all(|it| it.module.global(name).is_none_or(|it| !it.linkage.is_local()));
        let fitted = |mut input: Input| {
            input.variables.retain(|name, _| is_visible(name));
            Input { globals: globals.clone(), ..input }
        };
        all.map(fitted).collect()
    }

    /// An input with the arguments of the solver's example.
    fn following(&self, example: &Example, input: &Input) -> Input {
        let (function, mut input) = (self.programs[0].function, Input { halt_at: None, ..input.clone() });
        for &(value, pattern) in example {
            // The solver's addresses do not belong to any object, so only null and poison pointers are used.
            let is_possible = matches!(function[value].ty, Type::Integer(_)) || pattern.is_none_or(|it| it == 0);
            if let Some(number) = function.parameters().iter().position(|&it| it == value && is_possible) {
                input.arguments[number] = pattern.map_or(Argument::Poison, Argument::Integer);
            }
        }
        input
    }

    fn try_variant(&mut self, input: Input, kept: u64) -> Option<Box<Divergence>> {
        let (input, work) = (self.work_left > kept).then(|| fit(self.programs[0], input, thorough()))?;
        self.work_left = self.work_left.saturating_sub(work * JUDGING_COST);
        self.try_input(input)
    }

    fn solve(&mut self, known: &[Input]) -> Option<Box<Divergence>> {
        let work = SOLVING_WORK.min(self.work_left / 3 * 2);
        let effort = Effort { work, solver_work: work / 2, attempts: 3, fuel: FUEL, poison: true, seed: 0 };
        separate(&Changes::new(self.programs), known, effort, &mut |input| self.try_input(input.clone()))
    }

    fn try_input(&mut self, input: Input) -> Option<Box<Divergence>> {
        if self.tried.contains(&input) {
            return None;
        }
        self.tried.push(input.clone());
        let divergence = self.judge(input)?;
        if self.open_calls.is_empty() {
            return Some(divergence);
        }
        let is_big_endian = self.programs[0].function.types().data_layout().big_endian;
        let adapted = self.open_calls.adapted(&divergence.trial.input, is_big_endian);
        let suited = adapted.into_iter().find_map(|input| match input == divergence.trial.input {
            true => Some(divergence.clone()),
            false => self.judge(input),
        });
        self.unsuited.get_or_insert(divergence);
        suited.map(|divergence| Box::new(Divergence { suits_a_call: true, ..*divergence }))
    }

    fn judge(&mut self, input: Input) -> Option<Box<Divergence>> {
        match judge(self.programs[0], self.programs[1], &input, FUEL) {
            Judgement::Refines => self.agreeing += 1,
            Judgement::Refuted(counterexample) => {
                let counterexample = self.confirmed(counterexample, &input)?;
                return Some(Box::new(self.divergence(&counterexample, input)));
            }
            _ => {}
        }
        None
    }

    /// Confirms a counterexample. A result that is merely slow is not wrong: it must be seen to repeat a state.
    fn confirmed(&mut self, mut counterexample: Box<Counterexample>, input: &Input) -> Option<Box<Counterexample>> {
        if counterexample.difference == Difference::Endless && counterexample.after.end != End::Endless {
            self.long_runs_left = self.long_runs_left.checked_sub(1)?;
            let longer = self.programs[1].observe(input, ENDLESS_FUEL, counterexample.choices[1].clone(), &mut ());
            let is_endless = longer.end == End::Endless && longer.events.len() == counterexample.after.events.len();
            counterexample.after = is_endless.then_some(longer)?;
        }
        Some(counterexample)
    }

    fn divergence(&self, counterexample: &Counterexample, input: Input) -> Divergence {
        let trace = |side: usize, steps: u64| {
            let (mut trace, choices): (Trace, Choices) = (Trace::default(), counterexample.choices[side].clone());
            self.programs[side].observe(&input, steps + 1, choices, &mut trace);
            trace
        };
        let [old, new] = [trace(0, counterexample.before.steps), trace(1, counterexample.after.steps)];
        Divergence {
            difference: counterexample.to_string(),
            omitted: [old.omitted, new.omitted],
            loads: old.loads.clone(),
            suits_a_call: false,
            paths: [old, new].map(|trace| trace.first.into_iter().chain(trace.last).collect()),
            trial: Trial { function: self.programs[0].function.signature().name.clone(), input },
        }
    }
}

/// Whether two functions take and return the same types, so that one input fits both.
pub fn have_same_types(programs: [Program<'_>; 2]) -> bool {
    let types = |Program { function, .. }: Program<'_>| -> Vec<_> {
        let types = function.parameters().iter().map(|&parameter| function[parameter].ty);
        types.chain([function.signature().result]).map(|ty| function.types().display(ty).to_string()).collect()
    };
    types(programs[0]) == types(programs[1])
}

/// Variants of an example in which an argument is one more than a loop counter. A loop that the argument bounds then
/// ends before a later iteration can hide the fault.
fn last_trips(function: &Function, example: &Example) -> Vec<Example> {
    let counters = example.iter().filter(|it| function[it.0].is_phi());
    let pairs = counters.flat_map(|counter| function.parameters().iter().map(move |&bound| (counter, bound)));
    let bounded = |(&(counter, pattern), bound): (&(Value, Option<u128>), Value)| {
        let past = pattern?.wrapping_add(1) & mask(function[bound].ty.width()?);
        (function[counter].ty == function[bound].ty).then(|| [&example[..], &[(bound, Some(past))]].concat())
    };
    pairs.filter_map(bounded).take(VARIED).collect()
}

fn thorough() -> Search {
    Search { wanted: ATTEMPTS, attempts: ATTEMPTS, fuel: FUEL, variables: true, ..Search::default() }
}

impl Validator<'_> {
    /// Explains to the user why no run of the two functions agreed.
    pub fn obstacle_to_runs(&self, names: [&str; 2]) -> String {
        let [Some(before), Some(after)] =
            [0, 1].map(|side| Program::named(self.comparison.modules()[side], names[side]))
        else {
            return "the interpreter cannot run a function that the reader leaves alone".to_owned();
        };
        if !have_same_types([before, after]) {
            return "the two take or return different types, so no input fits both".to_owned();
        }
        let chosen = choose(before, 1, Search { fuel: FUEL, ..Search::default() });
        let share = |failure: &&_| chosen.failures.iter().filter(|other| other == failure).count();
        let of_original =
            || chosen.failures.iter().max_by_key(share).map(|(end, place)| ending("original", before, end, place));
        let of_input = chosen.inputs.iter().find_map(|input| obstacle_on([before, after], input));
        of_input.or_else(of_original).unwrap_or_else(|| "no input that was tried could be judged".to_owned())
    }
}

/// Why an input on which the original terminated once cannot be used to compare the functions.
fn obstacle_on([before, after]: [Program<'_>; 2], input: &Input) -> Option<String> {
    match judge(before, after, input, FUEL) {
        Judgement::Refines => None,
        Judgement::Refuted(_) => {
            Some("the result takes far more steps than the original, but is not seen to be endless".to_owned())
        }
        Judgement::Unjudged(Unjudged::Unsettled) => {
            Some("the runs differ, but undef, freeze or a rule that is not modelled may allow that".to_owned())
        }
        Judgement::Unjudged(_) => Some(match after.run(input, FUEL) {
            run if matches!(run.end, End::Unsupported(_)) => ending("result", after, &run.end, &run.place),
            _ => "the original is defined and ends for only some choices of undef or freeze".to_owned(),
        }),
    }
}

fn ending(side: &str, program: Program<'_>, end: &End, place: &Option<Place>) -> String {
    let instruction = place.as_ref().filter(|_| *end != End::OutOfFuel).and_then(|(name, value)| {
        let text = Printer::new(program.module.function(name)?).instruction(*value).to_string();
        Some(format!(", at `{:.200}`", text.split_whitespace().collect::<Vec<_>>().join(" ")))
    });
    format!("the {side} {end}{}", instruction.unwrap_or_default())
}

impl Divergence {
    /// How a result differs from its original on this input, if it does. Here that includes being far slower.
    pub fn on(programs: [Program<'_>; 2], input: Input) -> Option<Box<Self>> {
        let Judgement::Refuted(counterexample) = judge(programs[0], programs[1], &input, FUEL) else { return None };
        Some(Box::new(Runs::new(programs)?.divergence(&counterexample, input)))
    }

    /// Its integer arguments, for the function that was run.
    pub(crate) fn numbers(&self, function: &Function) -> Vec<i128> {
        let number = |(&parameter, argument): (&Value, &Argument)| match (function[parameter].ty, argument) {
            (Type::Integer(width), &Argument::Integer(pattern)) => Some(to_signed(pattern, width)),
            _ => None,
        };
        function.parameters().iter().zip(&self.trial.input.arguments).filter_map(number).collect()
    }
}

#[derive(Default)]
struct Trace {
    first: Vec<Block>,
    omitted: usize,
    loads: Vec<(u64, Datum)>,
    last: std::collections::VecDeque<Block>,
}

impl Observer for Trace {
    fn value(&mut self, frame: &Frame, value: Value) {
        let is_new = |address: &u64| self.loads.len() < LOADS && self.loads.iter().all(|(seen, _)| seen != address);
        let address = loaded_from(frame, value).filter(is_new);
        self.loads.extend(address.map(|address| (address, frame.datum(value).clone())));
    }

    fn block(&mut self, frame: &Frame, block: Block) {
        match frame.depth {
            0 if self.first.len() < PATH_END => self.first.push(block),
            0 => self.last.push_back(block),
            _ => {}
        }
        if self.last.len() > PATH_END {
            self.last.pop_front();
            self.omitted += 1;
        }
    }
}
