//! What the passes did to one function, or why they left it alone.

use std::fmt;
use std::time::Instant;

use thimble_ir::{Function, FunctionTraits, Op};

use crate::Remark;

/// What happened to one function.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many paths were threaded.
    pub threads: usize,
    /// How many threads, folds and replacements the checker proved. The clean-up after them is checked, but not counted.
    pub proved: usize,
    /// How many the checker could neither prove nor refute. Those rewrites were not made.
    pub unknown: usize,
    /// Its size before the first pass.
    pub size: Size,
    /// What each pass did, in the order in which they ran.
    pub passes: Vec<PassReport>,
    /// Why the function was left alone, if it was.
    pub skipped: Option<Skip>,
    /// What was done and refused, if [`crate::Options::remarks`] is set.
    pub remarks: Vec<Remark>,
}

/// What one pass did to one function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassReport {
    /// The time that it took, its analyses and checks included.
    pub seconds: f64,
    /// Its share of [`Report::threads`].
    pub threads: usize,
    /// Its share of [`Report::unknown`].
    pub unknown: usize,
    /// The function's size after it.
    pub size: Size,
}

/// How much code a function has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// Instructions, without phis, jumps and debug records.
    pub instructions: usize,
    /// Branches, switches, selects, and the `and` and `or` of conditions.
    pub decisions: usize,
}

impl Size {
    fn of(function: &Function) -> Self {
        function.all_instructions().fold(Self::default(), |Self { instructions, decisions }, value| {
            let op = &function[value].op;
            let decides = matches!(op, Op::Branch | Op::Switch) | function.as_choice(value).is_some();
            Self {
                instructions: instructions + usize::from(!matches!(op, Op::Phi | Op::Jump | Op::Debug(_))),
                decisions: decisions + usize::from(decides),
            }
        })
    }
}

impl Report {
    /// The report on a function that no pass has seen.
    pub fn new(function: &Function) -> Self {
        Self { size: Size::of(function), skipped: Skip::of(function), ..Self::default() }
    }

    /// Runs a pass that adds to this report's totals, and lists its share of them in [`Self::passes`].
    pub fn record<Error>(
        &mut self,
        function: &mut Function,
        pass: impl FnOnce(&mut Function, &mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (start, threads, unknown) = (Instant::now(), self.threads, self.unknown);
        pass(function, self)?;
        let seconds = start.elapsed().as_secs_f64();
        let size = if function.is_edited() { Size::of(function) } else { self.size };
        self.passes.push(PassReport {
            seconds,
            threads: self.threads - threads,
            unknown: self.unknown - unknown,
            size,
        });
        Ok(())
    }
}

/// Why a function is left alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Skip {
    /// It asks not to be optimized.
    Optnone,
    /// It has no prologue, so its body is not ordinary code.
    Naked,
    /// It is a coroutine that has not been split; its suspend edges must not gain code.
    Coroutine,
    /// It runs in lockstep with other threads, and new edges could make them diverge.
    Convergent,
    /// It handles exceptions with funclets.
    Funclets,
    /// It has a `swifterror` value, which no phi may carry.
    SwiftError,
}

impl Skip {
    /// Why the passes leave a function alone, if they do.
    pub fn of(function: &Function) -> Option<Self> {
        let reasons = [
            (FunctionTraits::OPTNONE, Self::Optnone),
            (FunctionTraits::NAKED, Self::Naked),
            (FunctionTraits::COROUTINE, Self::Coroutine),
            (FunctionTraits::GPU, Self::Convergent),
            (FunctionTraits::FUNCLETS, Self::Funclets),
            (FunctionTraits::SWIFT_ERROR, Self::SwiftError),
        ];
        reasons.into_iter().find(|(sign, _)| function.signature().traits.contains(*sign)).map(|(_, skip)| skip)
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Optnone => "optnone",
            Self::Naked => "naked",
            Self::Coroutine => "unsplit coroutine",
            Self::Convergent => "GPU or convergent code",
            Self::Funclets => "funclet exception handling",
            Self::SwiftError => "swifterror",
        })
    }
}
