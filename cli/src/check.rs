//! `thimble check`: whether any optimizer's result refines its input.

mod inputs;
mod listing;
mod sources;
mod statistics;

use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPoolBuilder;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use thimble_fuzz::validation::{DEFAULT_BUDGET, Validator, Verdict};
use thimble_ir::comparison::Mismatch;
use thimble_ir::{Global, GlobalKind, Module, Quoted};

pub use self::listing::write_input;
pub use self::sources::Sources;
use crate::fuzz::subject::parse_seconds;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};
use crate::terminal::progress;

/// Z3 recurses on the depth of its terms. Only the part of a stack that is used takes memory.
const STACK_BYTES: usize = 64 << 20;
const MILLION: u64 = 1_000_000;

const EXAMPLES: &str = "Examples:
  thimble check before.ll after.ll
  thimble check before.ll --against 'opt-22 -S -passes=jump-threading'
  thimble check rewrite.ll        # one file with @src and @tgt";

/// The arguments of `thimble check`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    question: Question,
    /// Write the verdicts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Save the input of each refutation in this folder, for `thimble run --input`
    #[arg(long, value_name = "DIR")]
    inputs: Option<PathBuf>,
    /// List the functions that are proved too
    #[arg(long, short)]
    verbose: bool,
}

/// What to check, and how hard to try.
#[derive(clap::Args)]
pub struct Question {
    /// The original module; alone, a module with functions @src and @tgt
    #[arg(value_name = "BEFORE")]
    before: PathBuf,
    /// The optimizer's result
    #[arg(value_name = "AFTER", conflicts_with = "against")]
    after: Option<PathBuf>,
    /// Get the result from a shell command, which reads standard input and writes standard output
    #[arg(long, value_name = "CMD")]
    against: Option<String>,
    /// How long the command may take
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "600", requires = "against")]
    timeout: Duration,
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// The work for each function's proof, in units of about a second that do not depend on the machine
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET / MILLION)]
    budget: u64,
    /// How many functions to check at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Question {
    /// What is read to answer it.
    pub fn files(&self) -> Files {
        Files::default().inputs([&self.before]).inputs(&self.after).commands(&self.against)
    }
}

/// The verdict on one function.
pub struct Judged {
    /// Its name in the original and in the result.
    pub names: [Arc<str>; 2],
    pub verdict: Verdict,
}

/// All that a check has found.
#[derive(Default)]
pub struct Findings {
    /// In the order of the original.
    pub functions: Vec<Judged>,
    pub added: Vec<Arc<str>>,
    pub removed: Vec<Arc<str>>,
    pub is_reordered: bool,
    /// What else differs, in a way that no function's verdict covers.
    pub differences: Vec<String>,
}

/// Runs `thimble check`.
pub fn run(arguments: &Arguments) -> Outcome {
    let files = arguments.question.files().folders(&arguments.inputs, inputs::is_numbered);
    files.results(&arguments.stats).listing().claim()?;
    arguments.inputs.as_deref().map(inputs::clear).transpose()?;
    let sources = Sources::read(&arguments.question)?;
    let findings = judge(&arguments.question, &sources)?;
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics::Statistics::new(&findings))?;
    }
    arguments.inputs.as_deref().map(|folder| inputs::save(folder, &findings)).transpose()?;
    if arguments.stats.as_deref().is_none_or(|path| !crate::input::is_standard(path)) {
        output::write(Path::new("-"), |out| listing::write(out, &findings, &sources, arguments.verbose))?;
    }
    Ok(findings.status())
}

/// Judges the functions that both modules define.
pub fn judge(question: &Question, sources: &Sources) -> Result<Findings, Failure> {
    let [before, after] = sources.modules();
    let validator = Validator::new(before, after).with_budget(question.budget.saturating_mul(MILLION));
    let pairs = sources.pairs(&question.function)?;
    let jobs = question.jobs.map_or(0, usize::from).min(pairs.len());
    let pool = ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Failure::new(format_args!("cannot start the jobs: {error}")))?;
    let bar = progress("checking", pairs.len() as u64);
    let judge = |names: &[Arc<str>; 2]| {
        let verdict = panic::catch_unwind(AssertUnwindSafe(|| validator.verdict([&names[0], &names[1]])));
        bar.inc(1);
        let verdict = verdict
            .map_err(|_| Failure::new(format_args!("a bug in Thimble stopped the check of @{}", Quoted(&names[0]))))?;
        Ok(Judged { names: names.clone(), verdict: verdict.expect("both modules define it") })
    };
    let functions = pool.install(|| pairs.par_iter().with_max_len(1).map(judge).collect::<Result<_, Failure>>())?;
    let mut findings = Findings { functions, ..Findings::default() };
    if sources.has_two_modules() && question.function.is_empty() {
        findings.compare_modules([before, after], validator.mismatches());
        findings.run_whole_programs(before, &validator);
    }
    Ok(findings)
}

impl Findings {
    pub fn count(&self, is_wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.functions.iter().filter(|function| is_wanted(&function.verdict)).count()
    }

    pub fn status(&self) -> Status {
        if self.count(|verdict| matches!(verdict, Verdict::Refuted(_))) > 0 {
            Status::Finding
        } else if self.count(|verdict| matches!(verdict, Verdict::Unknown(_))) > 0 || !self.differences.is_empty() {
            Status::Unknown
        } else {
            Status::Done
        }
    }

    fn compare_modules(&mut self, [before, after]: [&Module; 2], mismatches: Vec<Mismatch>) {
        let only = |module: &Module, other: &Module| -> Vec<_> {
            let is_missing =
                |global: &&Global| global.is_defined && other.global(&global.name).is_none_or(|it| !it.is_defined);
            module.globals().iter().filter(is_missing).cloned().collect()
        };
        let (added, removed) = (only(after, before), only(before, after));
        let functions = |globals: &[Global]| {
            globals.iter().filter(|it| it.kind == GlobalKind::Function).map(|it| it.name.clone()).collect()
        };
        (self.added, self.removed) = (functions(&added), functions(&removed));
        let common = sources::definitions(after).filter(|name| !self.added.contains(name));
        self.is_reordered = !common.eq(self.functions.iter().map(|function| function.names[0].clone()));
        // A list of constructors has an effect although nothing names it.
        let new_lists = added.iter().filter(|global| global.linkage == "appending");
        let lost = removed.iter().filter(|global| !is_discardable(global));
        self.differences = (mismatches.iter().map(Mismatch::to_string))
            .chain(new_lists.map(|global| format!("@{} is new", Quoted(&global.name))))
            .chain(lost.map(|global| format!("@{} is gone, and other modules may need it", Quoted(&global.name))))
            .collect();
    }

    /// A function that takes nothing, such as `main`, may call an unknown one on the very input that shows it wrong.
    fn run_whole_programs(&mut self, before: &Module, validator: &Validator<'_>) {
        let is_open = self.status() == Status::Unknown;
        for Judged { names: [name, _], verdict } in self.functions.iter_mut().filter(|_| is_open) {
            let is_program = before.function(name).is_some_and(|function| function.parameters().is_empty())
                && before.global(name).is_some_and(|global| !is_discardable(global));
            if let Some(divergence) =
                (is_program && !matches!(verdict, Verdict::Unknown(_))).then(|| validator.divergence(name)).flatten()
            {
                *verdict = Verdict::Refuted(divergence);
            }
        }
    }
}

/// Whether a definition may go when nothing in its module uses it.
fn is_discardable(global: &Global) -> bool {
    matches!(global.linkage, "internal" | "private" | "linkonce" | "linkonce_odr" | "available_externally")
}
