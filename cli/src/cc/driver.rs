//! Clang's driver, which turns a command line into jobs.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use super::job::{Job, is_pipe};
use super::{Build, succeeded};
use crate::outcome::Failure;

/// The flags that keep the driver from running its jobs, and those that make it monitor them. Neither kind appears in
/// the jobs' own command lines.
const RUNNING_NOTHING: [&str; 2] = ["-###", "-fdriver-only"];
const WATCHING: [&str; 3] = ["-gen-reproducer", "-fproc-stat-report", "-gen-cdb-fragment-path"];
/// The flags of a job whose value is the driver's command line.
const RECORDING: [&str; 2] = ["-dwarf-debug-flags", "-record-command-line"];
/// How deeply nested response files are followed. They may form a cycle, which is left for clang to report.
const MAX_NESTING: usize = 4;

/// Clang, and the user's arguments for it.
pub struct Driver<'a> {
    program: OsString,
    words: &'a [OsString],
    /// The same, with the contents of response files.
    expanded: Vec<OsString>,
}

impl<'a> Driver<'a> {
    pub fn new(words: &'a [OsString]) -> Self {
        let program = env::var_os("THIMBLE_CLANG").unwrap_or_else(|| "clang-22".into());
        Self { program, words, expanded: words.iter().flat_map(|word| expand(word, MAX_NESTING)).collect() }
    }

    /// The jobs of the command line. The list is empty if the driver rejects the arguments, or must run the jobs
    /// itself.
    pub fn jobs(&self, build: &mut Build) -> Result<Vec<Job>, Failure> {
        if self.expanded.iter().any(|word| RUNNING_NOTHING.iter().any(|flag| word == flag)) {
            return Ok(Vec::new());
        }
        let is_watching = |word: &OsStr| WATCHING.iter().any(|flag| word.as_bytes().starts_with(flag.as_bytes()));
        if let Some(word) = self.expanded.iter().find(|it| is_watching(it) || response_file(it).is_some_and(is_stream))
        {
            build.note_left_to_clang(word.display().to_string());
            return Ok(Vec::new());
        }
        let colours = colour_flag();
        let listed = self.ask(&["-###", "--start-no-unused-arguments", colours, "--end-no-unused-arguments"], build)?;
        if !listed.status.success() {
            return Ok(Vec::new());
        }
        let mut jobs = Job::parse_listing(&listed.stderr)
            .ok_or_else(|| Failure::new("the jobs that `clang -###` lists cannot be read"))?;
        jobs.iter_mut().for_each(|job| forget_listing(job, &format!(" -### {colours}")));
        Ok(jobs)
    }

    /// The effective target triple for these arguments.
    pub fn triple(&self, build: &Build) -> Result<String, Failure> {
        let output = self.ask(&["-print-effective-triple"], build)?;
        succeeded(output.status).map(|()| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Lets the driver produce its own output: its warnings, the listing of `-v`, and the compilation database of
    /// `-MJ`.
    pub fn announce(&self, build: &Build) -> Result<(), Failure> {
        let status = thimble_process::status(&mut self.command(&["-fdriver-only"], build));
        succeeded(status.map_err(|error| self.cannot_run(&error))?)?;
        // Remove `-fdriver-only` from the database, or the recorded commands would compile nothing.
        let mend = |path: &Path| {
            let mended = fs::read(path).and_then(|text| fs::write(path, without(&text, "\"-fdriver-only\", ")));
            mended.map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display())))
        };
        self.database().filter(|path| path.is_file()).map_or(Ok(()), mend)
    }

    /// The file that `-MJ` names.
    fn database(&self) -> Option<&Path> {
        let number = self.expanded.iter().rposition(|word| word.as_bytes().starts_with(b"-MJ"))?;
        match &self.expanded[number].as_bytes()["-MJ".len()..] {
            [] => self.expanded.get(number + 1).map(Path::new),
            joined => Some(Path::new(OsStr::from_bytes(joined))),
        }
    }

    /// Replaces this process with clang, and so returns only on failure.
    pub fn take_over(&self) -> Failure {
        self.cannot_run(&Command::new(&self.program).args(self.words).exec())
    }

    fn ask(&self, mode: &[&str], build: &Build) -> Result<Output, Failure> {
        thimble_process::output(self.command(mode, build).stdout(Stdio::piped()).stderr(Stdio::piped()))
            .map_err(|error| self.cannot_run(&error))
    }

    /// Sets `TMPDIR` to the build's folder, so that the jobs' intermediate files are removed along with it.
    fn command(&self, mode: &[&str], build: &Build) -> Command {
        let mut command = Command::new(&self.program);
        command.args(mode).args(self.words).env("TMPDIR", build.scratch.path()).stdin(Stdio::null());
        command
    }

    fn cannot_run(&self, error: &io::Error) -> Failure {
        let program = self.program.display();
        Failure::new(format_args!("cannot run {program}: {error}. Install clang-22, or set THIMBLE_CLANG"))
    }
}

/// Expands an argument that names a response file. A file that can be read only once, such as a pipe, is not expanded.
fn expand(word: &OsStr, nesting: usize) -> Vec<OsString> {
    let path = response_file(word).filter(|&path| nesting > 0 && !is_stream(path));
    let Some(mut text) = path.and_then(|path| fs::read(path).ok()) else { return vec![word.into()] };
    text.retain(|&byte| byte != b'\r');
    shlex::bytes::Shlex::new(&text).flat_map(|word| expand(OsStr::from_bytes(&word), nesting - 1)).collect()
}

fn response_file(word: &OsStr) -> Option<&OsStr> {
    word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes)
}

fn is_stream(path: &OsStr) -> bool {
    is_pipe(path) || path == "/dev/stdin"
}

/// The driver enables colours in its jobs if its standard error is a terminal. It is not one while the jobs are being
/// listed, so the decision is made here.
fn colour_flag() -> &'static str {
    let value = |variable| env::var_os(variable).filter(|value| !value.is_empty());
    let is_able = io::stderr().is_terminal() && value("TERM").is_some_and(|name| name != "dumb");
    if is_able && value("NO_COLOR").is_none() { "-fcolor-diagnostics" } else { "-fno-color-diagnostics" }
}

/// Removes the flags that requested the job listing from the command line that a job records in its object file.
fn forget_listing(job: &mut Job, flags: &str) {
    for number in 1..job.words.len() {
        if RECORDING.iter().any(|flag| job.words[number - 1] == *flag) {
            job.words[number] = OsString::from_vec(without(job.words[number].as_bytes(), flags));
        }
    }
}

fn without(mut text: &[u8], unwanted: &str) -> Vec<u8> {
    let mut kept = Vec::new();
    while let Some(start) = text.windows(unwanted.len()).position(|part| part == unwanted.as_bytes()) {
        kept.extend(&text[..start]);
        text = &text[start + unwanted.len()..];
    }
    [&kept, text].concat()
}
