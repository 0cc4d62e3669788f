//! The passes, and the pipeline that runs them on one function.
//!
//! A pass works in rounds. Each reads the function and makes plans, applies them, and hands the [`Checker`] a
//! certificate. Without a checker nothing is recorded, and the same plans are made.

mod cfg;
mod copier;
mod fre;
mod frequency;
mod lcssa;
mod marks;
mod remark;
mod replace;
mod report;
mod rounds;
pub mod ssa;
#[cfg(test)]
mod testing;
mod thread;
mod tidy;
mod unfold;
mod uses;
mod vrp;

use std::fmt;
use std::str::FromStr;

pub use remark::{Remark, RemarkKind};
pub use report::{PassReport, Report, Size, Skip};
use rounds::Rounds;
use thimble_certificate::{Checker, Refutation};
use thimble_ir::Function;
#[doc(hidden)]
pub use thread::survey::{Survey, decided_paths};

/// A pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pass {
    /// Jump threading: copies the paths on which a branch is decided, so that they skip it.
    Thread,
    /// Value-range propagation: folds what ranges and relations decide everywhere.
    Vrp,
    /// Redundancy elimination: reuses what was computed, loaded or stored before.
    Fre,
    /// Both groups of control-flow rewrites: [`Self::CfgClean`], [`Self::CfgSpeculate`], and the first again.
    Cfg,
    /// Removes the blocks, branches and phis that do nothing.
    CfgClean,
    /// Hoists common code, merges branches and turns them into selects, where that pays.
    CfgSpeculate,
    /// Loop-closed SSA form: a value leaves its loop only through a phi in an exit block.
    Lcssa,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Self] =
        &[Self::Thread, Self::Vrp, Self::Fre, Self::Cfg, Self::CfgClean, Self::CfgSpeculate, Self::Lcssa];
    /// The default order of the passes, which removes the most code.
    pub const DEFAULT_PIPELINE: &[Self] = &[Self::Vrp, Self::Fre, Self::Thread, Self::Fre, Self::Vrp, Self::Cfg];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Thread => "thread",
            Self::Vrp => "vrp",
            Self::Fre => "fre",
            Self::Cfg => "cfg",
            Self::CfgClean => "cfg-clean",
            Self::CfgSpeculate => "cfg-speculate",
            Self::Lcssa => "lcssa",
        }
    }

    fn run(self, function: &mut Function, rounds: &mut Rounds<'_, '_>, runs_again: bool) -> Result<(), Box<Refuted>> {
        marks::remove_irreducible(function, rounds)?;
        match self {
            Self::Thread => thread::run(function, rounds),
            Self::Vrp => vrp::run(function, rounds, !runs_again),
            Self::Fre => fre::run(function, rounds),
            Self::Cfg => cfg::run(function, rounds),
            Self::CfgClean => cfg::clean(function, rounds),
            Self::CfgSpeculate => cfg::speculate(function, rounds).map(drop),
            Self::Lcssa => lcssa::run(function, rounds),
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|pass| pass.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|pass| pass.name()).collect();
            format!("there is no pass `{name}`; the passes are {}", names.join(", "))
        })
    }
}

/// What passes may do to loops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loops {
    /// Leave them fit for loop optimizers: add no loop, latch or entry, and neither peel nor rotate.
    #[default]
    Keep,
    /// Allow any profitable change. This is meant for use after the loop optimizers.
    Free,
}

/// How the passes work.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// What they may do to loops.
    pub loops: Loops,
    /// Whether to fill [`Report::remarks`].
    pub remarks: bool,
}

impl Options {
    /// The same options, with this loop policy.
    pub fn with_loops(self, loops: Loops) -> Self {
        Self { loops, ..self }
    }

    /// The same options, with remarks or without.
    pub fn with_remarks(self, remarks: bool) -> Self {
        Self { remarks, ..self }
    }
}

/// A rewrite that the checker refuted: a bug in Thimble.
#[derive(Clone, Debug)]
pub struct Refuted {
    /// The pass that made it.
    pub pass: Pass,
    /// What the checker found.
    pub reason: Refutation,
    /// The function just before the round.
    pub before: Function,
    /// What the round made of it.
    pub after: Function,
}

impl fmt::Display for Refuted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a rewrite by `{}` was refuted: {}", self.pass, self.reason)
    }
}

impl std::error::Error for Refuted {}

/// Runs passes on a valid function. With a checker, only rewrites that it proves are made.
///
/// On a refutation the function is left as it was before the refuted round.
///
/// ```
/// use thimble_passes::{Options, Pass, optimize};
///
/// let mut module = thimble_ir::Module::parse("define i1 @f(i8 %x) { %never = icmp ult i8 %x, 0  ret i1 %never }")?;
/// for function in module.functions_mut() {
///     optimize(function, Pass::DEFAULT_PIPELINE, &Options::default(), None)?;
/// }
/// assert!(module.to_string().contains("ret i1 false"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub fn optimize(
    function: &mut Function,
    passes: &[Pass],
    options: &Options,
    mut checker: Option<&mut dyn Checker>,
) -> Result<Report, Box<Refuted>> {
    let mut report = Report::new(function);
    if report.skipped.is_some() {
        return Ok(report);
    }
    for (index, &pass) in passes.iter().enumerate() {
        let runs_again = passes[index + 1..].contains(&pass);
        report.record(function, |function, report| {
            pass.run(function, &mut Rounds::new(pass, options, checker.as_deref_mut(), report), runs_again)
        })?;
    }
    Ok(report)
}
