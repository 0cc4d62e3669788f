//! `thimble gate`: runs proofs, precision, saved cases and seeded fuzzing, and fails on what is new.

mod baseline;
mod campaigns;
mod code;
pub mod folder;
mod junit;
mod kernels;
mod report;
mod stepwise;

use std::ffi::OsString;
use std::io::Write;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, ValueEnum};
use thimble_fuzz::Stored;
use thimble_fuzz::generator::Version;

use self::baseline::Baseline;
use self::campaigns::Campaigns;
use self::report::Report;
use crate::fuzz::files::{is_campaign_file, is_case_file, refuse_as_input};
use crate::fuzz::job_count;
use crate::fuzz::subject::{SubjectArguments, parse_generator};
use crate::input::is_standard;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};
use crate::steps;
use crate::terminal::counted;

const EXAMPLES: &str = "Examples:
  thimble gate --against ./my-pass --baseline gate.json --update
  thimble gate --against ./my-pass --baseline gate.json --junit gate.xml
  thimble gate --against new/my-pass --base old/my-pass
  thimble gate --code transfer.c --junit gate.xml -- -Iinclude
  thimble gate --lit test --baseline lit.json --junit lit.xml
  thimble gate modules --pipeline 'default<O2>' --baseline steps.json

Exit codes: 1 if a failure is new or a known one is gone, and else 0; 2 bad usage or input.";

/// The flags that belong to the parts other than `--lit` and `--pipeline`.
const NOT_STEPWISE: [&str; 10] =
    ["against", "checks", "memory", "code", "base", "saved", "seed", "cases", "generator", "skip"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("stepwise").conflicts_with_all(NOT_STEPWISE))]
#[command(group = ArgGroup::new("proving").args(["code", "pipeline", "lit"]).multiple(true))]
pub struct Arguments {
    /// The modules for --pipeline, or folders of them
    #[arg(value_name = "IN", requires = "pipeline")]
    modules: Vec<PathBuf>,
    #[command(flatten)]
    steps: steps::Flags,
    /// With --lit or --pipeline, assume that no argument, loaded value or result of a call is `undef`
    #[arg(long, requires = "stepwise")]
    defined_inputs: bool,
    #[command(flatten)]
    subject: SubjectArguments,
    /// Prove your own transfer functions, as `prove --code` does, in place of testing Thimble; may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["skip", "checks"])]
    code: Vec<PathBuf>,
    /// The work for each function, as `prove --code` or `check` takes it [default: theirs]
    #[arg(long, value_name = "N", requires = "proving")]
    budget: Option<NonZeroU32>,
    /// The findings that are known, and pass [default: none is]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the baseline anew, so that all that is found now becomes known
    #[arg(long, requires = "baseline")]
    update: bool,
    /// An older optimizer, in place of a baseline: a case is known if it fails there too
    #[arg(long, value_name = "CMD", conflicts_with = "baseline")]
    base: Option<String>,
    /// A folder of modules or findings to test as they are; may be repeated
    #[arg(long, value_name = "DIR")]
    saved: Vec<PathBuf>,
    /// Decides the generated cases [default: the baseline's, or else 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many cases to generate [default: the baseline's, or else 5000]
    #[arg(long, value_name = "N")]
    cases: Option<NonZeroU64>,
    /// The version of the generator [default: the baseline's, or else the latest]
    #[arg(long, value_name = "N", value_parser = parse_generator)]
    generator: Option<Version>,
    /// Parts to leave out, with commas between. With --against, both are
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    skip: Vec<Part>,
    /// How many processors to use [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where new findings go, in a new folder for each run. Those of earlier runs move to DIR/earlier
    #[arg(long, value_name = "DIR", default_value = "findings-gate")]
    out: PathBuf,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Flags for clang, which compiles the files of --code
    #[arg(last = true, value_name = "FLAG", requires = "code")]
    clang_flags: Vec<OsString>,
}

/// The parts that are about Thimble's own range operations.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Proofs,
    Precision,
}

/// Runs `thimble gate`.
pub fn run(arguments: &Arguments) -> Outcome {
    let updated = arguments.baseline.as_deref().filter(|_| arguments.update);
    arguments.claim_files()?;
    let (subjects, has_campaigns) = (code::subjects(arguments)?, arguments.has_campaigns()?);
    if has_campaigns || arguments.is_stepwise() {
        folder::set_earlier_runs_aside(&arguments.out, &arguments.saved)?;
    }
    let mut baseline = Baseline::for_run(arguments)?;
    let campaigns = has_campaigns.then(|| Campaigns::prepare(arguments, &baseline)).transpose()?;
    let mut report = Report::new(!arguments.junit.as_deref().into_iter().chain(updated).any(is_standard_output));
    let is_about_thimble = arguments.subject.against.is_none() && subjects.is_empty() && !arguments.is_stepwise();
    let runs = |part| is_about_thimble && !arguments.skip.contains(&part);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(job_count(arguments.jobs)).build().map_err(Failure::new)?;
    if !subjects.is_empty() {
        report.add(kernels::PROOFS, || code::proofs(arguments, &subjects, &baseline))?;
    }
    if runs(Part::Proofs) {
        report.add(kernels::PROOFS, || pool.install(|| kernels::proofs(&baseline)))?;
    }
    if runs(Part::Precision) {
        report.add("precision", || Ok(pool.install(kernels::precision)))?;
    }
    campaigns.map_or(Ok(()), |campaigns| campaigns.run(&mut report))?;
    if arguments.is_stepwise() {
        baseline.judged = stepwise::run(arguments, &baseline, &mut report)?;
    }
    if let Some(path) = &arguments.junit {
        output::write(path, |out| junit::write(out, &report))?;
    }
    let (new, known) = (report.count_new(), report.count_known());
    if new > 0 {
        report.print(format_args!("The gate fails: {}, {known} known.", counted(new, "new failure")))?;
        return Ok(Status::Finding);
    }
    if let Some(path) = updated {
        output::write(path, |out| out.write_all(baseline.with_results_of(&report).to_json().as_bytes()))?;
        report.print(format_args!("{} now has {}.", path.display(), counted(known, "known failure")))?;
    } else {
        // In a stepwise run, a missing entry may now be proved, or may belong to another shard.
        let mut gone = baseline.gone_from(&report).filter(|_| !arguments.is_stepwise());
        gone.try_for_each(|name| report.print(format_args!("note: {name} was not tested")))?;
        report.print(format_args!("The gate passes: nothing new, {known} known."))?;
    }
    Ok(Status::Done)
}

impl Arguments {
    fn is_stepwise(&self) -> bool {
        self.steps.pipeline.is_some() || !self.steps.lit.is_empty()
    }

    /// Whether an optimizer is tested. With `--code` alone none is, so flags about one are rejected rather than
    /// ignored.
    fn has_campaigns(&self) -> Result<bool, Failure> {
        if self.is_stepwise() {
            return Ok(false);
        }
        let has_campaigns = self.code.is_empty() || self.subject.against.is_some();
        if !has_campaigns && (self.base.is_some() || !self.saved.is_empty() || self.cases.is_some()) {
            return Err(Failure::new("beside `--code`, the flags `--base`, `--saved` and `--cases` need `--against`"));
        }
        Ok(has_campaigns)
    }

    fn claim_files(&self) -> Result<(), Failure> {
        if self.steps.pipeline.is_some() && self.modules.is_empty() {
            return Err(Failure::new("--pipeline needs the modules to run it on"));
        } else if self.update && self.steps.shard.is_some() {
            return Err(Failure::new(
                "a baseline is of all shards, so --update takes no --shard; their --cache makes it quick",
            ));
        }
        refuse_as_input(&self.out, self.saved.iter().chain(&self.modules).chain(&self.steps.lit))?;
        let files = Files::default().commands(self.subject.against.iter().chain(&self.base));
        let files = files.folders(&self.saved, is_case_file).folders([&self.out], is_campaign_file);
        let files = if self.update { files.products(&self.baseline) } else { files.inputs(&self.baseline) };
        files
            .inputs(self.code.iter().chain(&self.modules).chain(&self.steps.lit))
            .folders(self.modules.iter().chain(&self.steps.lit), crate::steps::lit::is_input)
            .results(&self.junit)
            .listing()
            .claim()
    }
}

/// Whether a path is `-`, or one such as `/dev/stdout`.
fn is_standard_output(path: &Path) -> bool {
    let file = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    is_standard(path) || file(path).is_some_and(|own| Some(own) == file(Path::new("/dev/stdout")))
}
