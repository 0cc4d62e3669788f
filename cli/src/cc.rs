//! `thimble cc`: a drop-in replacement for clang that runs Thimble on each file after clang's own pipeline.
//!
//! Clang's driver reports which jobs a command line expands to. A compilation whose [`flags`] are all known to be safe
//! is split in two, just before code generation. Any other job runs unchanged, and if no job involves Thimble, the
//! whole command is handed to clang.

mod compilation;
mod driver;
mod flags;
mod job;
mod rust;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{env, fs};

use tempfile::TempDir;

use self::compilation::Compilation;
use self::driver::Driver;
use self::job::Job;
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  make CC=\"thimble cc\"
  THIMBLE_FLAGS=--no-check thimble cc -O2 program.c -o program";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Clang's arguments
    #[arg(value_name = "ARG", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// Runs `thimble cc`.
pub fn run(arguments: &Arguments) -> Outcome {
    let driver = Driver::new(&arguments.words);
    let mut build = match tempfile::tempdir() {
        Ok(scratch) => Build::new(scratch)?,
        // Clang itself needs no temporary folder for a single job.
        Err(error) => {
            say(format_args!("thimble: note: left to clang alone, because of the temporary folder: {error}"));
            return Err(driver.take_over());
        }
    };
    let jobs = driver.jobs(&mut build)?;
    let steps: Vec<_> = jobs.iter().map(|job| Step::plan(job, &mut build)).collect();
    if steps.iter().all(|step| matches!(step, Step::AsItIs)) {
        // No destructors run once clang has replaced this process.
        drop(build);
        return Err(driver.take_over());
    }
    driver.announce(&build)?;
    // As in clang, a failure stops only the jobs that need its output.
    let (mut first_failure, mut missing) = (None, Vec::<&OsStr>::new());
    for (job, step) in jobs.iter().zip(steps) {
        if missing.iter().any(|file| job.reads(file)) {
            missing.extend(job.output());
        } else if let Err(failure) = step.run(job, &driver, &mut build) {
            job.output().into_iter().for_each(remove_result);
            missing.extend(job.output());
            first_failure.get_or_insert(failure);
        }
    }
    first_failure.map_or(Ok(Status::Done), Err)
}

/// How one of clang's jobs is run.
enum Step<'a> {
    AsItIs,
    Compile(Compilation<'a>),
    LinkRust,
}

impl<'a> Step<'a> {
    fn plan(job: &'a Job, build: &mut Build) -> Self {
        match Compilation::new(job) {
            Some(Ok(compilation)) => Self::Compile(compilation),
            Some(Err(reason)) => {
                build.note_left_to_clang(reason);
                Self::AsItIs
            }
            None if rust::is_whole_program(job) => Self::LinkRust,
            None => Self::AsItIs,
        }
    }

    fn run(self, job: &Job, driver: &Driver<'_>, build: &mut Build) -> Result<(), Failure> {
        match self {
            Self::AsItIs => job.run(build),
            Self::Compile(compilation) => compilation.run(build),
            Self::LinkRust => rust::link(job, driver, build),
        }
    }
}

/// What the jobs of one command share.
struct Build {
    /// For `thimble opt`.
    flags: Vec<String>,
    scratch: TempDir,
    files: usize,
    notes: Vec<String>,
}

impl Build {
    fn new(scratch: TempDir) -> Result<Self, Failure> {
        let flags = shlex::split(&env::var("THIMBLE_FLAGS").unwrap_or_default());
        Ok(Self {
            flags: flags.ok_or_else(|| Failure::new("THIMBLE_FLAGS has a quote that is not closed"))?,
            scratch,
            files: 0,
            notes: Vec::new(),
        })
    }

    fn new_file(&mut self, extension: &str) -> PathBuf {
        self.files += 1;
        self.scratch.path().join(format!("{}.{extension}", self.files))
    }

    fn save(&mut self, contents: &[u8]) -> Result<PathBuf, Failure> {
        let path = self.new_file("txt");
        fs::write(&path, contents)
            .map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display())))?;
        Ok(path)
    }

    /// Prints each reason only once, however many files it applies to.
    fn note_left_to_clang(&mut self, reason: String) {
        if !self.notes.contains(&reason) {
            say(format_args!("thimble: note: left to clang alone, because of {reason}"));
            self.notes.push(reason);
        }
    }
}

/// Removes the output of a failed job, or a stale one from an earlier build. An output may be a device, such as
/// `/dev/null`, which must stay.
fn remove_result(path: &OsStr) {
    if fs::symlink_metadata(path).is_ok_and(|file| file.is_file() && !file.permissions().readonly()) {
        let _ = fs::remove_file(path);
    }
}

fn succeeded(status: ExitStatus) -> Result<(), Failure> {
    if status.success() { Ok(()) } else { Err(Failure::Stage(status)) }
}

fn cannot_run(program: &OsStr, error: &std::io::Error) -> Failure {
    Failure::new(format_args!("cannot run {}: {error}", program.display()))
}
