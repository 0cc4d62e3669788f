//! `thimble check`: whether any optimizer's result refines its input.

mod inputs;
mod listing;
mod sources;
mod statistics;
mod stepwise;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgGroup;
use rayon::ThreadPoolBuilder;
use thimble_ir::Quoted;
use thimble_validate::{DEFAULT_BUDGET, Findings, Panicked, Validator};

pub use self::listing::{gaps, runs};
pub use self::sources::Sources;
use crate::STACK_BYTES;
use crate::fuzz::subject::parse_seconds;
use crate::input::{is_standard, parse_function_name};
use crate::outcome::{Failure, Outcome};
use crate::output::{self, Files};
use crate::steps;
use crate::terminal::progress;

pub const MILLION: u64 = 1_000_000;

const EXAMPLES: &str = "Examples:
  thimble check before.ll after.ll
  thimble check before.ll --against 'opt-22 -S -passes=jump-threading'
  thimble check rewrite.ll        # one file with @src and @tgt
  thimble check before.ll --pipeline 'default<O2>'
  thimble check --compile 'clang -O2 -c x.c'
  thimble check --lit llvm/test/Transforms/GVN";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    question: Question,
    /// Write the verdicts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Save the input of each refutation in this folder, for `thimble run --input`
    #[arg(long, value_name = "DIR", conflicts_with = "stepwise")]
    inputs: Option<PathBuf>,
    /// Where the findings of --pipeline, --compile and --lit go
    #[arg(long, value_name = "DIR", default_value = "findings-check", requires = "stepwise")]
    out: PathBuf,
    /// List the functions that are proved too
    #[arg(long, short)]
    verbose: bool,
}

// What to check, and how hard to try.
#[derive(clap::Args)]
#[command(group = ArgGroup::new("stepwise").conflicts_with_all(["after", "against"]))]
#[command(group = ArgGroup::new("running").args(["against", "pipeline", "compile", "lit"]))]
pub struct Question {
    /// The original module; alone, a module with functions @src and @tgt
    #[arg(value_name = "BEFORE", required_unless_present_any = ["lit", "compile"], conflicts_with_all = ["lit", "compile"])]
    before: Option<PathBuf>,
    /// The optimizer's result
    #[arg(value_name = "AFTER", conflicts_with = "against")]
    after: Option<PathBuf>,
    /// Get the result from a shell command, which reads standard input and writes standard output
    #[arg(long, value_name = "CMD")]
    against: Option<String>,
    #[command(flatten)]
    pub steps: steps::Flags,
    /// Judge each step of this command of clang or rustc, and leave its outputs alone
    #[arg(long, value_name = "CMD", group = "stepwise")]
    compile: Option<String>,
    /// A shell command that succeeds if the compiled program behaves; the passes are then bisected too
    #[arg(long, value_name = "CMD", requires = "compile")]
    run: Option<String>,
    /// How long the command may take, or one pass of a pipeline
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "600", requires = "running")]
    timeout: Duration,
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME", value_parser = parse_function_name)]
    function: Vec<String>,
    /// The work for each function's proof, in units of about a second that do not depend on the machine
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET / MILLION)]
    budget: u64,
    /// Assume that no argument, loaded value or result of a call is `undef`
    #[arg(long)]
    defined_inputs: bool,
    /// How many functions to check at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Question {
    /// The files that the check reads.
    pub fn files(&self) -> Files {
        Files::default()
            .inputs(&self.before)
            .inputs(&self.steps.lit)
            .folders(&self.steps.lit, crate::steps::lit::is_input)
            .inputs(&self.after)
            .commands(self.against.iter().chain(&self.compile).chain(&self.run))
    }
}

/// Runs `thimble check`.
pub fn run(arguments: &Arguments) -> Outcome {
    let files = arguments.question.files().folders(&arguments.inputs, inputs::is_numbered);
    files.results(&arguments.stats).listing().claim()?;
    if arguments.question.is_stepwise() {
        return stepwise::run(arguments);
    }
    arguments.inputs.as_deref().map(inputs::clear).transpose()?;
    let sources = Sources::read(&arguments.question)?;
    let findings = judge(&arguments.question, &sources)?;
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics::Statistics::new(&findings))?;
    }
    arguments.inputs.as_deref().map(|folder| inputs::save(folder, &findings)).transpose()?;
    if arguments.stats.as_deref().is_none_or(|path| !is_standard(path)) {
        output::write(Path::new("-"), |out| listing::write(out, &findings, &sources, arguments.verbose))?;
    }
    Ok(findings.conclusion().into())
}

/// Judges the functions that the question is about, with a progress bar.
pub fn judge(question: &Question, sources: &Sources) -> Result<Findings, Failure> {
    let pairing = match question.function.as_slice() {
        [] => sources.pairing(),
        wanted => sources.pairing().narrowed(wanted).map_err(Failure::new)?,
    };
    let jobs = question.jobs.map_or(0, usize::from).min(pairing.pairs.len());
    let pool = ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Failure::new(format_args!("cannot start the jobs: {error}")))?;
    let (bar, budget) = (progress("checking", pairing.pairs.len() as u64), question.budget.saturating_mul(MILLION));
    let judge = || {
        let [before, after] = sources.modules();
        let validator = Validator::new(before, after).with_budget(budget).with_defined_inputs(question.defined_inputs);
        thimble_validate::judge(&validator, pairing, || bar.inc(1))
    };
    pool.install(judge).map_err(|Panicked(name)| {
        Failure::new(format_args!("a bug in Thimble stopped the check of @{}", Quoted(&name)))
    })
}
