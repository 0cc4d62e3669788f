//! `thimble check --pipeline`, `--compile` and `--lit`: the verdict on each step of an optimizer.

pub mod compile;
pub mod findings;
pub mod lit;
pub mod pipeline;
mod tally;

use std::env;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::{ThreadPool, ThreadPoolBuilder};
use thimble_fuzz::campaign::Shard;
use thimble_steps::{Cache, Judge, Opt, Watcher};

pub use self::tally::Tally;
use crate::STACK_BYTES;
use crate::fuzz::progress::{catch_interrupts, is_interrupted};
use crate::outcome::Failure;
use crate::terminal::progress;

// The flags that `check` and `gate` have in common for a pipeline or a suite.
#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Run these passes with `opt`, and judge each step
    #[arg(long, value_name = "PASSES", group = "stepwise")]
    pub pipeline: Option<String>,
    /// Follow the RUN lines of the tests under these paths, and judge each result of `opt`
    #[arg(long, value_name = "PATH", num_args = 1.., group = "stepwise")]
    pub lit: Vec<PathBuf>,
    /// LLVM's `opt`, with any arguments that it always needs [default: $THIMBLE_OPT, or else opt-22]
    #[arg(long, value_name = "PROGRAM", requires = "stepwise")]
    opt: Option<String>,
    /// What a name such as %shlibdir stands for in RUN lines; may be repeated
    #[arg(long, value_name = "NAME=TEXT", value_parser = parse_substitution, requires = "lit")]
    substitute: Vec<(String, String)>,
    /// Take only every Nth file, starting at the Ith
    #[arg(long, value_name = "I/N", requires = "stepwise")]
    pub shard: Option<Shard>,
    /// Keep verdicts in this folder, and take those of earlier runs from it
    #[arg(long, value_name = "DIR", requires = "stepwise")]
    pub cache: Option<PathBuf>,
}

/// All that is needed to judge steps.
pub struct Session {
    pub opt: Opt,
    pub judge: Judge,
    pool: ThreadPool,
}

impl Flags {
    /// Prepares the session. From here on, Ctrl-C stops the work without ending the process.
    pub fn session(&self, judge: Judge, jobs: Option<NonZeroUsize>, patience: Duration) -> Result<Session, Failure> {
        let opt = Opt::new(&self.opt.clone().unwrap_or_else(default_opt), patience).map_err(Failure::new)?;
        let pool = ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Failure::new(format_args!("cannot start the jobs: {error}")))?;
        let mut session = Session { opt, judge, pool };
        self.cache.as_deref().map(|folder| session.keep_verdicts_in(folder)).transpose()?;
        catch_interrupts();
        Ok(session)
    }

    /// The shard's share of some files.
    pub fn share(&self, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
        let shard = self.shard.unwrap_or_default();
        let places = (0..shard.share_of(files.len() as u64)).map(|place| shard.number(place) as usize);
        places.map(|place| std::mem::take(&mut files[place])).collect()
    }
}

impl Session {
    pub fn keep_verdicts_in(&mut self, folder: &Path) -> Result<(), Failure> {
        let cache = Cache::open(folder, thimble_smt::solver_version());
        let refusal = |error| Failure::new(format_args!("cannot keep verdicts in {}: {error}", folder.display()));
        self.judge.cache = Some(cache.map_err(refusal)?);
        Ok(())
    }

    /// How many verdicts have come from the cache.
    pub fn cached(&self) -> usize {
        self.judge.cache.as_ref().map_or(0, Cache::hits)
    }
}

/// The `opt` that is meant if no flag names one.
pub fn default_opt() -> String {
    env::var("THIMBLE_OPT").unwrap_or_else(|_| "opt-22".to_owned())
}

fn parse_substitution(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| name.len() > 1 && name.starts_with('%'));
    let (name, value) = parts.ok_or("a substitution is %NAME=TEXT, such as %shlibdir=build/lib")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// A progress bar whose length is not known in advance. It also reports Ctrl-C to the work that it watches.
struct Progress(ProgressBar);

impl Progress {
    fn new(label: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
        let bar = progress(label, 0).with_style(style);
        bar.enable_steady_tick(Duration::from_secs(1));
        Self(bar)
    }
}

impl Watcher for Progress {
    fn is_stopped(&self) -> bool {
        is_interrupted()
    }

    fn expect(&self, units: usize) {
        self.0.inc_length(units as u64);
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}
