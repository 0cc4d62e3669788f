//! Whether one program refines another on one input.
//!
//! A run of the result is one of its real behaviours. It refutes refinement only if every run of the original is
//! defined, terminates, and certainly behaves differently. "Every run" means one for each combination of values of the
//! narrow freezes. None of these runs may be doubtful, so that each represents all other choices.

use std::fmt;

use thimble_word::Word;

use super::memory::{Byte, Snapshot};
use super::outside::VOLATILE;
use super::{Choices, Datum, End, Event, Input, Program, Run, Scalar};

/// How many runs of the original are tried before giving up: enough for one `freeze` of a byte.
const MAX_RUNS: usize = 300;

/// A result counts as non-terminating after this many times the original's steps, plus [`SPARE_STEPS`].
const SLOWDOWN: u64 = 20;
const SPARE_STEPS: u64 = 20_000;

/// What one input shows.
#[derive(Clone, Debug)]
pub enum Judgement {
    /// The original can do what the result did.
    Refines,
    /// The input decides nothing.
    Unjudged(Unjudged),
    /// The result does what the original cannot.
    Refuted(Box<Counterexample>),
}

/// Why an input shows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unjudged {
    /// The original has undefined behaviour.
    Undefined,
    /// The original does not end in time.
    OutOfFuel,
    /// One of the two needs what the interpreter lacks.
    Unsupported,
    /// They differ, but a choice that was not tried might make the original agree.
    Unsettled,
}

/// Two runs that differ. Its `Display` says how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// The first thing that certainly differs.
    pub difference: Difference,
    /// A run of the original.
    pub before: Run,
    /// The run of the result that none of the original matches.
    pub after: Run,
    /// The choices that reproduce [`Self::before`] and [`Self::after`].
    pub choices: [Choices; 2],
}

/// What differs between two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// The event of this number is another one, has other arguments, or is missing from one run.
    Event(usize),
    /// The memory that the event of this number can read.
    MemoryAtEvent(usize),
    /// The value returned, or whether one is.
    Result,
    /// The memory that the caller can read.
    Memory,
    /// The result has undefined behaviour.
    Undefined,
    /// An atomic access of the result has a weaker ordering than the original's.
    Ordering,
    /// The result still runs long after the original has ended. Unless it is [`End::Endless`], this is evidence and no
    /// proof.
    Endless,
}

/// Whether a run of the original matches a run of the result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Yes,
    Perhaps,
    No,
}

/// Judges whether `after` refines `before` on an input, giving `before` at most `fuel` instructions a run.
pub fn judge(before: Program, after: Program, input: &Input, fuel: u64) -> Judgement {
    Original::new(before, input, fuel).judge(after)
}

/// The runs of an original on one input. Any number of results can be judged against them.
pub struct Original<'a> {
    program: Program<'a>,
    input: &'a Input,
    fuel: u64,
    /// One for each of the [`usual_choices`], or only the first if that makes no choice or can judge nothing.
    runs: Vec<Run>,
}

fn usual_choices() -> [Choices; 4] {
    [Choices::always(0), Choices::always(u128::MAX), Choices::random(1), Choices::random(2)]
}

impl<'a> Original<'a> {
    /// Runs a program, with at most `fuel` instructions a run.
    pub fn new(program: Program<'a>, input: &'a Input, fuel: u64) -> Self {
        let mut later = usual_choices().into_iter().map(|choices| program.observe(input, fuel, choices, &mut ()));
        let mut runs: Vec<Run> = later.next().into_iter().collect();
        if runs[0].choices.any() && incompleteness(&runs[0]).is_none() {
            runs.extend(later);
        }
        Self { program, input, fuel, runs }
    }

    /// Judges whether `after` refines the original on its input.
    pub fn judge(&self, after: Program) -> Judgement {
        if let Some(reason) = self.runs.iter().find_map(incompleteness) {
            return Judgement::Unjudged(reason);
        }
        let budget = self.runs.iter().map(|run| run.steps).max().unwrap_or(0).saturating_mul(SLOWDOWN) + SPARE_STEPS;
        let mut judgement = Judgement::Refines;
        for choices in usual_choices().map(Choices::on_real_machine) {
            let run = after.observe(self.input, budget, choices.clone(), &mut ());
            let has_choices = run.choices.any();
            match self.difference(&run) {
                Ok(difference) => {
                    let (before, choices) = (self.runs[0].clone(), [Choices::always(0), choices]);
                    return Judgement::Refuted(Box::new(Counterexample { difference, before, after: run, choices }));
                }
                Err(Judgement::Refines) => {}
                Err(unjudged) => judgement = unjudged,
            }
            if !has_choices {
                break;
            }
        }
        judgement
    }

    /// How a run of the result differs, if no run of the original can match it.
    fn difference(&self, after: &Run) -> Result<Difference, Judgement> {
        if self.runs.iter().any(|run| compare(run, after) == Ok(Match::Yes)) {
            return Err(Judgement::Refines);
        }
        let original = |choices| self.program.observe(self.input, self.fuel, choices, &mut ());
        search(self.runs[0].clone(), after, original).or_else(|unjudged| {
            // Marks cannot say that some bits are not all zero, as those of a NaN are. Trying each choice can.
            let is_unsettled = matches!(unjudged, Judgement::Unjudged(Unjudged::Unsettled));
            let choices = self.runs[0].choices.exhaustive().filter(|_| is_unsettled).ok_or(unjudged)?;
            search(original(choices), after, original)
        })
    }
}

/// The runs of a program for each combination of its narrow freezes, up to a limit.
pub fn runs_by_choice(program: Program, input: &Input, fuel: u64) -> impl Iterator<Item = Run> {
    let run = move |choices| program.observe(input, fuel, choices, &mut ());
    enumerated(run(Choices::always(0)), run).take(MAX_RUNS)
}

/// A run, and those with each later combination of choices. Each is made only when it is asked for.
fn enumerated(first: Run, run: impl Fn(Choices) -> Run) -> impl Iterator<Item = Run> {
    let mut next = first.choices.successor();
    let later = move || next.take().map(&run).inspect(|run| next = run.choices.successor());
    std::iter::once(first).chain(std::iter::from_fn(later))
}

/// How `after` differs from `first`, if no run of the original can match it.
fn search(first: Run, after: &Run, original: impl Fn(Choices) -> Run) -> Result<Difference, Judgement> {
    let excludes = |run: &Run| match (incompleteness(run), compare(run, after)) {
        (Some(reason), _) => Err(Judgement::Unjudged(reason)),
        (_, Ok(Match::Yes)) => Err(Judgement::Refines),
        (_, Err(difference)) if !run.doubtful => Ok(difference),
        _ if matches!(after.end, End::Unsupported(_)) => Err(Judgement::Unjudged(Unjudged::Unsupported)),
        _ => Err(Judgement::Unjudged(Unjudged::Unsettled)),
    };
    let (difference, mut others) = (excludes(&first)?, enumerated(first, original).skip(1));
    others.by_ref().take(MAX_RUNS).try_for_each(|run| excludes(&run).map(drop))?;
    if others.next().is_none() { Ok(difference) } else { Err(Judgement::Unjudged(Unjudged::Unsettled)) }
}

fn incompleteness(run: &Run) -> Option<Unjudged> {
    match run.end {
        End::Returned(_) | End::Halted | End::Endless => None,
        End::Undefined(_) => Some(Unjudged::Undefined),
        End::OutOfFuel => Some(Unjudged::OutOfFuel),
        End::Unsupported(_) => Some(Unjudged::Unsupported),
    }
}

/// Compares a complete run of the original with any run of the result.
fn compare(before: &Run, after: &Run) -> Result<Match, Difference> {
    compare_steps(before, after).or_else(|difference| {
        let number = match difference {
            Difference::Event(number) | Difference::MemoryAtEvent(number) => number,
            Difference::Result
            | Difference::Memory
            | Difference::Undefined
            | Difference::Ordering
            | Difference::Endless => after.events.len(),
        };
        if after.guessed_from.is_some_and(|first| first <= number) { Ok(Match::Perhaps) } else { Err(difference) }
    })
}

fn compare_steps(before: &Run, after: &Run) -> Result<Match, Difference> {
    let mut worst = Match::Yes;
    let mut note = |found: Match, difference| {
        worst = worst.max(found);
        if found == Match::No { Err(difference) } else { Ok(worst) }
    };
    for (number, new) in after.events.iter().enumerate() {
        let old = before.events.get(number);
        // The result may have dropped the attributes that made this call silent in the original.
        if old.is_none_or(|old| old.name != new.name) && before.silent_callees.contains(&new.name) {
            return Ok(Match::Perhaps);
        }
        // LLVM does not specify which accesses a volatile transfer makes, and may rewrite it as any number of them.
        let has_transfer = || before.events.iter().take(number + 1).any(|event| &*event.name == VOLATILE[2]);
        if old.is_none_or(|old| old.name != new.name) && VOLATILE.contains(&&*new.name) && has_transfer() {
            return Ok(Match::Perhaps);
        }
        let old = old.ok_or(Difference::Event(number))?;
        match match_events(old, new) {
            Match::No if before.silent_callees.contains(&new.name) => return Ok(Match::Perhaps),
            found => note(found, Difference::Event(number))?,
        };
        // If the call can reach different objects in the two runs, it may behave differently in each.
        let memory = match_memory(&old.memory, &new.memory).filter(|_| old.reach.includes(new.reach));
        let Some(memory) = memory else { return Ok(Match::Perhaps) };
        note(memory, Difference::MemoryAtEvent(number))?;
    }
    match (&before.end, &after.end) {
        (_, End::Unsupported(_)) | (End::Endless, End::OutOfFuel) => Ok(Match::Perhaps),
        (_, End::Undefined(_)) => Err(Difference::Undefined),
        (End::Returned(_) | End::Halted, End::OutOfFuel | End::Endless) => Err(Difference::Endless),
        _ if after.events.len() < before.events.len() => Err(Difference::Event(after.events.len())),
        (End::Returned(old), End::Returned(new)) => {
            note(match_data(old, new), Difference::Result)?;
            note(match_synchronizations(before, after), Difference::Ordering)?;
            note(match_memory(&before.memory, &after.memory).unwrap_or(Match::Perhaps), Difference::Memory)
        }
        (old, new) => note(all_if(old == new, []), Difference::Result),
    }
}

/// LLVM may merge, delete and rewrite atomic accesses where no other thread could tell, but it never weakens one.
fn match_synchronizations(before: &Run, after: &Run) -> Match {
    let (old, new) = (&before.synchronizations, &after.synchronizations);
    if !old.iter().map(|it| &it.access).eq(new.iter().map(|it| &it.access)) {
        return Match::Perhaps;
    }
    all_if(old.iter().zip(new).all(|(old, new)| new.ordering.is_at_least(old.ordering)), [])
}

/// The worst of `parts`, if the shapes agree.
fn all_if(shapes_agree: bool, parts: impl IntoIterator<Item = Match>) -> Match {
    if shapes_agree { parts.into_iter().max().unwrap_or(Match::Yes) } else { Match::No }
}

fn match_events(old: &Event, new: &Event) -> Match {
    let private = |argument: &Datum| argument.scalars().first().and_then(|scalar| scalar.provenance.private());
    let arguments = old.arguments.iter().zip(&new.arguments).enumerate().map(|(number, (given, other))| {
        // For an argument that is only read, LLVM may pass the source of a copy instead of the copy.
        let is_replaced = old.lent.contains(&number) && private(given).is_some() && private(other).is_none();
        if is_replaced { Match::Perhaps } else { match_data(given, other) }
    });
    match (&old.printed, &new.printed) {
        (Some(old), Some(new)) => all_if(old == new, []),
        _ => all_if(old.name == new.name && old.arguments.len() == new.arguments.len(), arguments),
    }
}

fn match_data(old: &Datum, new: &Datum) -> Match {
    let (old, new) = (old.scalars(), new.scalars());
    all_if(old.len() == new.len(), old.iter().zip(&new).map(|(old, new)| match_scalars(old, new)))
}

fn match_scalars(old: &Scalar, new: &Scalar) -> Match {
    let bytes = Byte::all_of(old).zip(Byte::all_of(new)).map(|(old, new)| match_bytes(old, new));
    all_if(old.bits.width() == new.bits.width(), bytes)
}

/// `None` if the two do not show the same objects.
fn match_memory(old: &[Snapshot], new: &[Snapshot]) -> Option<Match> {
    let outline = |snapshot: &Snapshot| (snapshot.base, snapshot.bytes.len());
    let bytes = old.iter().zip(new).flat_map(|(old, new)| old.bytes.iter().zip(new.bytes.iter()));
    let changed = bytes.filter(|(old, new)| old != new).map(|(&old, &new)| match_bytes(old, new));
    old.iter().map(outline).eq(new.iter().map(outline)).then(|| all_if(true, changed))
}

fn match_bytes(old: Byte, new: Byte) -> Match {
    let differing = (old.pattern ^ new.pattern | new.undef) & !old.undef;
    let (agrees, can_agree) = match (old.private_offset(), new.private_offset()) {
        // Private objects cannot be matched between runs, so only the offsets of such addresses are compared.
        (Some(first), Some(second)) => (first == second, old.open != 0),
        // The compiler picks the address, and the result may have computed it in another way.
        (Some(_), None) => (false, new.open != 0 || old.open != 0),
        (None, _) => (differing == 0, differing & !old.open == 0),
    };
    match (old.poison, new.poison.holds) {
        (poison, _) if poison.holds => Match::Yes,
        (_, false) if agrees => Match::Yes,
        (poison, is_poison) if poison.is_open() || can_agree && !is_poison => Match::Perhaps,
        _ => Match::No,
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { before, after, .. } = self;
        let step = |run: &Run, number: usize| match run.events.get(number) {
            Some(event) => format!("calls {event}"),
            None => run.end.to_string(),
        };
        match self.difference {
            Difference::Event(number) => {
                let [old, new] = [before, after].map(|run| step(run, number));
                write!(out, "after {number} equal calls the original {old}, but the result {new}")
            }
            Difference::MemoryAtEvent(number) => {
                let (old, new) = (&before.events[number], &after.events[number]);
                write!(out, "at call {number}, {old}, {}", differing_byte(&old.memory, &new.memory))
            }
            Difference::Memory => write!(out, "at the return, {}", differing_byte(&before.memory, &after.memory)),
            Difference::Ordering => {
                write!(out, "an atomic access of the result has a weaker ordering than the original's")
            }
            Difference::Endless if after.end == End::Endless => {
                write!(out, "the original ends after {} steps, but the result {}", before.steps, after.end)
            }
            Difference::Endless => {
                write!(out, "the original ends after {} steps, but the result not after {}", before.steps, after.steps)
            }
            Difference::Result | Difference::Undefined => {
                write!(out, "the original {}, but the result {}", before.end, after.end)
            }
        }
    }
}

fn differing_byte(old: &[Snapshot], new: &[Snapshot]) -> String {
    let shown = |byte: Byte| match byte {
        _ if byte.poison.holds => "poison".to_owned(),
        Byte { undef: 1.., .. } => "undef".to_owned(),
        _ => byte.pattern.to_string(),
    };
    for (number, (old, new)) in old.iter().zip(new).enumerate() {
        if let Some(at) = old.bytes.iter().zip(new.bytes.iter()).position(|(&a, &b)| match_bytes(a, b) == Match::No) {
            let (old, new) = (shown(old.bytes[at]), shown(new.bytes[at]));
            return format!("byte {at} of object {number} is {old} in the original, but {new} in the result");
        }
    }
    "memory differs".to_owned()
}
