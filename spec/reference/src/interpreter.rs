//! An interpreter that models poison, `undef` and undefined behaviour, and a refinement check that is based on it.
//!
//! ```
//! use thimble_ir::Module;
//! use thimble_reference::interpreter::{Argument, Input, Judgement, Program, judge};
//!
//! let wraps = Module::parse("define i8 @f(i8 %x) { %y = add i8 %x, 1  ret i8 %y }")?;
//! let promises = Module::parse("define i8 @f(i8 %x) { %y = add nsw i8 %x, 1  ret i8 %y }")?;
//! let [wraps, promises] = [&wraps, &promises].map(|module| Program::new(module, &module.functions()[0]));
//! let input = Input { arguments: vec![Argument::Integer(127)], ..Input::default() };
//! assert_eq!(wraps.run(&input, 100).end.to_string(), "returns i8 -128");
//! assert!(matches!(judge(promises, wraps, &input, 100), Judgement::Refines));
//! assert!(matches!(judge(wraps, promises, &input, 100), Judgement::Refuted(_)));
//! # Ok::<(), thimble_ir::ReadError>(())
//! ```
//!
//! It is the concrete domain of [`thimble_semantics::step`], and adds everything beyond single instructions: control
//! flow, memory, the attributes that constrain a whole call, and the world outside the module.
//!
//! [`judge`] relies on just two properties of every run:
//!
//! 1. It is a behaviour that the program really has, for some choice at each `undef`, `freeze` and NaN. That holds up to
//!    the first call of a library function that LLVM knows and we do not.
//! 2. Whatever another choice could change is marked. Those bits of a [`Sample`] are *open*; if the path taken, or whether
//!    behaviour is defined, could change, the run is [`Run::doubtful`]. The exception is a `freeze` of a few bits, whose
//!    choices are recorded in [`Choices`] so that all can be tried.
//!
//! What it does not model ends the run as [`End::Unsupported`]. `docs/reference/interpreter.md` has the list.

mod calls;
mod choices;
mod constants;
mod constrained;
mod datum;
mod demand;
mod domain;
mod endless;
mod input;
mod machine;
mod memory;
mod observer;
mod outside;
mod promises;
mod refinement;
mod sample;
mod scopes;
mod undef;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use thimble_ir::{Function, Module, Quoted, Value};

pub use self::choices::Choices;
pub use self::constrained::constrained_operation;
pub use self::datum::{Datum, Origin, Scalar, Shown};
use self::demand::Demand;
pub use self::demand::{Need, Source, Supplier, Supply};
pub use self::input::{Argument, Input, Region};
use self::machine::Machine;
use self::memory::Snapshot;
pub use self::observer::{Frame, MemoryView, Observer};
use self::outside::{Reach, Synchronization};
pub use self::refinement::{Counterexample, Difference, Judgement, Original, Unjudged, judge, runs_by_choice};
pub use self::sample::{Sample, SampleBit};

/// A function to run, with the module that has its globals and callees.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    /// The module.
    pub module: &'a Module,
    /// One of the module's functions, or a modified version that replaces it.
    pub function: &'a Function,
}

impl<'a> Program<'a> {
    /// The program that starts at `function`.
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        Self { module, function }
    }

    /// The program that starts at the function of this name.
    pub fn named(module: &'a Module, name: &str) -> Option<Self> {
        Some(Self::new(module, module.function(name)?))
    }

    /// Runs it for at most `fuel` instructions, with arbitrary choices.
    pub fn run(self, input: &Input, fuel: u64) -> Run {
        self.observe(input, fuel, Choices::random(0), &mut ())
    }

    /// Runs it with the given choices, and tells `observer` of each step.
    pub fn observe(self, input: &Input, fuel: u64, choices: Choices, observer: &mut dyn Observer) -> Run {
        Machine::new(self, input, fuel, choices, observer).run()
    }

    /// Runs it with memory created on demand, and adds what was created to the input.
    pub fn complete(
        self,
        input: &mut Input,
        fuel: u64,
        supplier: &mut dyn Supplier,
        observer: &mut dyn Observer,
    ) -> Run {
        let given = input.clone();
        let mut machine = Machine::new(self, &given, fuel, Choices::always(0), observer);
        (machine.memory.room, machine.memory.seed) = (supplier.room(), given.seed);
        machine.demand = Some(Demand::new(supplier, input));
        machine.run()
    }
}

/// What a program did on one input.
#[derive(Clone, Debug)]
pub struct Run {
    /// What the world outside saw, in order.
    pub events: Vec<Event>,
    /// How it ended.
    pub end: End,
    /// The function and instruction at which it ended.
    pub place: Option<(Arc<str>, Value)>,
    /// How much fuel it used.
    pub steps: u64,
    /// Whether another choice, or a rule that is not modelled, could have changed its path or made it undefined.
    pub doubtful: bool,
    /// The choices that it made.
    pub choices: Choices,
    /// The first few address ranges that were not entirely inside the caller's region in which they were looked up.
    /// Each comes from an access, or from a promise such as `inbounds` or `dereferenceable`.
    pub misses: Vec<Range<u64>>,
    memory: Vec<Snapshot>,
    synchronizations: Vec<Synchronization>,
    /// The external functions that it called silently, that is, without recording an event.
    silent_callees: Vec<Arc<str>>,
    /// The number of events before it first had to guess what a library function does.
    guessed_from: Option<usize>,
}

/// A call of a function that the module does not define, or a volatile access.
#[derive(Clone, Debug)]
pub struct Event {
    /// The callee, or `volatile load`, `volatile store` or `volatile transfer`.
    pub name: Arc<str>,
    /// The arguments, or the value stored.
    pub arguments: Vec<Datum>,
    /// Whether the world outside could have ended the program here.
    pub can_halt: bool,
    memory: Vec<Snapshot>,
    reach: Reach,
    /// The arguments that the callee only reads through, without observing their addresses.
    lent: Vec<usize>,
    /// What it prints, if that is all that it does.
    printed: Option<Vec<u8>>,
}

impl Event {
    /// The bit pattern of a scalar argument, and whether it is the same under every choice and not poison.
    pub fn pattern(&self, argument: usize) -> Option<(u128, bool)> {
        let Datum::Scalar(scalar) = self.arguments.get(argument)? else { return None };
        Some((scalar.bits.pattern()?, datum::certain(scalar).is_some()))
    }
}

/// How a run ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum End {
    /// The function returns.
    Returned(Datum),
    /// Its last external call does not return.
    Halted,
    /// It has undefined behaviour, for this reason.
    Undefined(&'static str),
    /// It has come back to a state that it was in before, and so goes on for ever.
    Endless,
    /// It has used all its fuel.
    OutOfFuel,
    /// It needs something that the interpreter does not have.
    Unsupported(String),
}

impl End {
    /// Whether the run is defined and has ended.
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Halted)
    }
}

/// Why a step has no result.
enum Stop {
    End(End),
    /// An exception is on its way to the nearest `invoke`.
    Unwinding,
}

type Step<T> = Result<T, Box<Stop>>;

fn end<T>(end: End) -> Step<T> {
    Err(Box::new(Stop::End(end)))
}

fn undefined<T>(reason: &'static str) -> Step<T> {
    end(End::Undefined(reason))
}

fn unsupported<T>(what: impl fmt::Display) -> Step<T> {
    end(End::Unsupported(what.to_string()))
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Returned(Datum::Void) => out.write_str("returns"),
            Self::Returned(result) => write!(out, "returns {}", Shown(result)),
            Self::Halted => out.write_str("ends in a call that does not return"),
            Self::Undefined(reason) => write!(out, "has undefined behaviour: {reason}"),
            Self::Endless => out.write_str("goes round a loop for ever"),
            Self::OutOfFuel => out.write_str("runs out of fuel"),
            Self::Unsupported(what) => write!(out, "needs what the interpreter lacks: {what}"),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(|argument| Shown(argument).to_string()).collect();
        match &*self.name {
            name if outside::VOLATILE.contains(&name) => write!(out, "{}({})", self.name, arguments.join(", ")),
            name => write!(out, "@{}({})", Quoted(name), arguments.join(", ")),
        }
    }
}
