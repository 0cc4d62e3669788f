//! Runs a job of `clang -cc1` in three stages: clang's whole pipeline, Thimble, and code generation.
//!
//! The last stage cannot give its diagnostics a source location. So the messages of all stages are buffered, and if the
//! last stage prints any, the original job is run unsplit instead.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::job::{Job, is_pipe};
use super::{Build, cannot_run, flags, succeeded};
use crate::outcome::Failure;
use crate::terminal::say;

/// The actions of `clang -cc1` that emit code.
const EMITTING: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// A job that can be split in two.
pub struct Compilation<'a> {
    job: &'a Job,
    /// The flags of the last stage.
    generating: Vec<&'a OsStr>,
    source: &'a OsStr,
}

impl<'a> Compilation<'a> {
    /// Returns `None` if the job is not a compilation, and an error with the reason if it cannot be split.
    pub fn new(job: &'a Job) -> Option<Result<Self, String>> {
        let [mode, given @ .., _, language, source] = &job.words[..] else { return None };
        (mode == "-cc1" && given.iter().any(|word| is_emitting(word))).then(|| {
            let generating = flags::for_code_generation(given, language)?;
            if is_pipe(source) && !is_standard_input(source) {
                return Err(format!("the pipe {}", source.display()));
            }
            Ok(Self { job, generating, source })
        })
    }

    pub fn run(&self, build: &mut Build) -> Result<(), Failure> {
        let input = is_standard_input(self.source).then(|| save_standard_input(build)).transpose()?;
        let (input, module) = (input.as_deref(), build.new_file("ll"));
        let front = capture(&mut self.front(&module).command(build)?, input)?;
        if !front.status.success() {
            return pass_on(&front);
        }
        let thimble = optimize(&module, build)?;
        if !thimble.status.success() {
            // If clang fails too, its message is the one that helps.
            self.run_whole(input, build)?;
            say(String::from_utf8_lossy(&thimble.stderr).trim_end());
            say(format_args!("error: Thimble failed on {}", self.source.display()));
            return succeeded(thimble.status);
        }
        // The module is passed on standard input, because it would otherwise be named after its temporary file, which
        // differs each time.
        let back = capture(&mut self.back().command(build)?, Some(&module))?;
        if back.status.success() && back.stderr.is_empty() {
            return pass_on(&front).and_then(|()| pass_on(&back));
        }
        self.run_whole(input, build)?;
        build.note_left_to_clang(format!("a message from code generation for {}", self.source.display()));
        Ok(())
    }

    fn run_whole(&self, input: Option<&Path>, build: &mut Build) -> Result<(), Failure> {
        succeeded(run_on(&mut self.job.command(build)?, input)?.status)
    }

    /// The first stage. If several outputs are given, clang uses the last.
    fn front(&self, module: &Path) -> Job {
        let kept = self.job.words.iter().map(OsString::as_os_str).filter(|word| !is_emitting(word));
        self.job.with(kept.chain(["-emit-llvm", "-o"].map(OsStr::new)).chain([module.as_os_str()]))
    }

    fn back(&self) -> Job {
        let ending = ["-disable-llvm-passes", "-x", "ir", "-"].map(OsStr::new);
        self.job.with([OsStr::new("-cc1")].into_iter().chain(self.generating.iter().copied()).chain(ending))
    }
}

fn is_emitting(word: &OsStr) -> bool {
    EMITTING.iter().any(|action| word == *action)
}

fn is_standard_input(source: &OsStr) -> bool {
    source == "-" || source == "/dev/stdin"
}

/// Saves standard input to a file, because the source may be needed twice.
fn save_standard_input(build: &mut Build) -> Result<PathBuf, Failure> {
    let mut text = Vec::new();
    let read = io::stdin().read_to_end(&mut text);
    read.map_err(|error| Failure::new(format_args!("cannot read standard input: {error}")))?;
    build.save(&text)
}

/// Runs `thimble opt` on a module in place. Its summary is withheld, because configure scripts treat any output on
/// standard error as a warning.
fn optimize(module: &Path, build: &Build) -> Result<Output, Failure> {
    let mut command = Command::new(env::current_exe().map_err(|error| cannot_run("thimble".as_ref(), &error))?);
    command.arg("opt").arg(module).arg("-o").arg(module).args(&build.flags);
    run_on(command.stderr(Stdio::piped()), None)
}

fn capture(command: &mut Command, input: Option<&Path>) -> Result<Output, Failure> {
    run_on(command.stdout(Stdio::piped()).stderr(Stdio::piped()), input)
}

/// Runs a command with this file as its standard input, or else with this process's.
fn run_on(command: &mut Command, input: Option<&Path>) -> Result<Output, Failure> {
    if let Some(path) = input {
        let file = File::open(path);
        command.stdin(file.map_err(|error| Failure::new(format_args!("cannot read {}: {error}", path.display())))?);
    }
    thimble_process::output(command).map_err(|error| cannot_run(command.get_program(), &error))
}

/// Forwards a stage's output, and fails if the stage failed.
fn pass_on(output: &Output) -> Result<(), Failure> {
    let _ = io::stderr().write_all(&output.stderr);
    let written = io::stdout().write_all(&output.stdout).and_then(|()| io::stdout().flush());
    written.map_err(|error| Failure::new(format_args!("cannot write standard output: {error}")))?;
    succeeded(output.status)
}
