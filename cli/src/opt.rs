//! `thimble opt`: reads a module, runs passes on its functions and writes it.

mod advice;
pub mod bugs;
mod drawing;
pub mod pipeline;
mod reference;
mod remarks;
mod run;
pub mod schedule;
pub mod statistics;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use thimble_certificate::Checker;
use thimble_ir::Function;
use thimble_oracle::Oracle;
use thimble_passes::{Loops, Options, Refuted, Report};

use self::drawing::Drawing;
use self::pipeline::Pipeline;
use self::run::Run;
use self::statistics::Statistics;
use crate::outcome::{Outcome, Status};
use crate::output;
use crate::output::Files;
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  thimble opt program.ll -o threaded.ll
  thimble opt program.bc --passes thread,cfg --loops free --stats stats.json
  clang-22 -O2 -S -emit-llvm program.c -o - | thimble opt -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the result goes; `-` is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[arg(long, value_name = "LIST", default_value_t, help = Pipeline::help())]
    #[arg(default_value_if("engine", "reference", "thread"))]
    passes: Pipeline,
    /// Skip the oracle, so that no rewrite is proved
    #[arg(long)]
    no_check: bool,
    /// What passes may do to loops
    #[arg(long, value_name = "POLICY", value_enum, default_value = "keep")]
    loops: LoopPolicy,
    /// Which implementation runs
    #[arg(long, value_enum, default_value = "fast")]
    engine: Engine,
    /// How many functions to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write counts and times as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Write what was done and refused as LLVM's remark YAML
    #[arg(long, value_name = "FILE")]
    remarks: Option<PathBuf>,
    /// Write each changed function's graphs before and after as DOT, with the proved threads marked
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
}

/// The values of `--loops`.
#[derive(Clone, Copy, ValueEnum)]
pub enum LoopPolicy {
    /// Leave them fit for loop optimizers
    Keep,
    /// Anything that pays
    Free,
}

impl From<LoopPolicy> for Loops {
    fn from(policy: LoopPolicy) -> Self {
        match policy {
            LoopPolicy::Keep => Self::Keep,
            LoopPolicy::Free => Self::Free,
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Engine {
    /// The optimizer
    Fast,
    /// The plain threader that it is tested against; offers `thread` alone
    Reference,
}

impl Arguments {
    fn options(&self) -> Options {
        Options::default().with_loops(self.loops.into()).with_remarks(self.remarks.is_some())
    }

    /// The flags that determine how a function is optimized.
    fn deciding_flags(&self) -> String {
        let loops = self.loops.to_possible_value().expect("each policy has a name");
        let check = if self.no_check { " --no-check" } else { "" };
        let engine = if self.engine == Engine::Reference { " --engine reference" } else { "" };
        format!("--passes {} --loops {}{check}{engine}", self.passes, loops.get_name())
    }
}

/// Runs `thimble opt`.
pub fn run(arguments: &Arguments) -> Outcome {
    let options = arguments.options();
    let results = [&arguments.stats, &arguments.remarks, &arguments.dot].into_iter().flatten();
    Files::default().original(&arguments.input).products([&arguments.output]).results(results).claim()?;
    let optimize = match arguments.engine {
        Engine::Fast => thimble_passes::optimize,
        Engine::Reference => reference::offer(&arguments.passes.0, &options).map(|()| reference::optimize)?,
    };
    let optimize = |function: &mut Function, checker: Option<&mut dyn Checker>| {
        optimize(function, &arguments.passes.0, &options, checker)
    };
    let drawing = Drawing::default();
    let optimize = |function: &mut Function| {
        let mut oracle = (!arguments.no_check).then(Oracle::new);
        let checker = oracle.as_mut().map(|oracle| oracle as &mut dyn Checker);
        if arguments.dot.is_some() { drawing.watch(function, checker, optimize) } else { optimize(function, checker) }
    };
    let work = || run_with(arguments, &std::env::temp_dir(), &drawing, optimize);
    // Only the oracle and the reference recurse deeply, and a thread costs a small module 2% of its time.
    if arguments.no_check && arguments.engine == Engine::Fast { work() } else { schedule::with_deep_stack(work) }
}

/// The same, with another optimizer and another folder for reproducers.
fn run_with(
    arguments: &Arguments,
    reproducers: &Path,
    drawing: &Drawing,
    optimize: impl Fn(&mut Function) -> Result<Report, Box<Refuted>> + Sync,
) -> Outcome {
    // The run lives until the process exits, so freeing its many allocations would waste time.
    let run = Box::leak(Box::new(match schedule::count_jobs(arguments.jobs) {
        1 if arguments.dot.is_none() => Run::while_reading(&arguments.input, optimize)?,
        _ => Run::after_reading(&arguments.input, arguments.jobs, optimize)?,
    }));
    let (module, functions) = (run.module(), &run.functions);
    let statistics = Statistics::new(module, arguments, functions);
    let has_bugs = functions.iter().any(|function| function.result.is_err());
    if has_bugs {
        bugs::report(module, functions, &arguments.deciding_flags(), reproducers);
    }
    // These come first, so that the output is replaced only by a run that succeeds.
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics)?;
    }
    if let Some(path) = &arguments.remarks {
        output::write(path, |out| remarks::write(out, module, functions))?;
    }
    if has_bugs {
        return Ok(Status::Finding);
    }
    if let Some(path) = &arguments.dot {
        output::write(path, |out| drawing.write(out, module))?;
    }
    if !output::deliver(&arguments.output, |out| run.write(out))? {
        return Ok(Status::Done);
    }
    say(&statistics);
    if statistics.threads == 0
        && !arguments.passes.0.is_empty()
        && let Some(advice) = advice::for_unprepared(&run.unprepared, &arguments.input)
    {
        say(advice);
    }
    Ok(Status::Done)
}

#[cfg(test)]
mod tests;
