//! The programs that run LLVM's passes, and how each is given options and made to write its result as text.

use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fmt, fs, io};

use tempfile::TempDir;
use thimble_process::{Ending, Run, capture_within, listen};

use crate::{Error, Pass, Watcher};

/// How the lines of `-opt-bisect-limit` start.
pub(crate) const BISECT: &str = "BISECT: ";
pub(crate) const MAX_MESSAGE_BYTES: usize = 1 << 16;
/// The options by which `opt` is given its passes.
const PASS_OPTIONS: [&str; 8] = ["passes", "p", "O0", "O1", "O2", "O3", "Os", "Oz"];

/// LLVM's `opt`, with the arguments that it always gets.
#[derive(Clone, Debug)]
pub struct Opt {
    /// The program, and then those arguments.
    pub words: Vec<String>,
    /// How long one pass may take, or one command of a test.
    pub patience: Duration,
}

/// One run of a pipeline on one module.
#[derive(Clone, Debug)]
pub struct Optimizer {
    pub(crate) kind: Kind,
    /// The program and its arguments. For `opt`, the last argument lists the passes.
    pub(crate) words: Vec<String>,
    /// Its standard input.
    pub(crate) input: Vec<u8>,
    pub(crate) patience: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Opt,
    /// `clang -cc1`, or the driver in a [`crate::compiler::Compiler`].
    Clang,
    Rustc,
}

impl Opt {
    /// The program at this path, or else the program and the arguments that a shell would make of this text.
    pub fn new(text: &str, patience: Duration) -> Result<Self, Error> {
        let words = if Path::new(text).is_file() {
            vec![std::path::absolute(text)?.display().to_string()]
        } else {
            shlex::split(text).unwrap_or_default().iter().map(|word| anchored(word)).collect()
        };
        if words.is_empty() {
            return Err(Error::Program(format!("`{text}` names no program")));
        }
        // Such passes would also run when the original is printed, which would then look like the result.
        match words.iter().find(|word| option_name(word).is_some_and(|name| PASS_OPTIONS.contains(&name))) {
            Some(word) => Err(Error::Program(format!("`{word}` chooses passes, so opt cannot always be given it"))),
            None => Ok(Self { words, patience }),
        }
    }

    /// A run of these passes on a module, which may be bitcode.
    pub fn running(&self, passes: &str, module: &[u8]) -> Optimizer {
        let words = [&self.words[..], &[format!("-passes={passes}")]].concat();
        Optimizer { kind: Kind::Opt, words, input: without_mark(module).into(), patience: self.patience }
    }

    /// What it says of its version, its build and its targets.
    pub fn version(&self) -> Result<String, Error> {
        ask(&self.words, &["--version"], self.patience).map(|run| String::from_utf8_lossy(&run.output).into_owned())
    }
}

impl fmt::Display for Opt {
    /// Formats the command with shell quoting.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shlex::try_join(self.words.iter().map(String::as_str)).unwrap_or_default())
    }
}

impl Optimizer {
    /// The command with these extra LLVM options, writing its result to a file as text. The options go into a response
    /// file next to that one, because they may be too long for a command line.
    pub(crate) fn command(&self, options: &[String], result: &Path) -> io::Result<Command> {
        let (mut command, responses) = (command(&self.words), result.with_extension("options"));
        let quoted = |option: &String| format!("\"{}\"", option.replace('\\', "\\\\").replace('"', "\\\""));
        let line = |option: &String| match self.kind {
            Kind::Opt => format!("{}\n", quoted(option)),
            Kind::Clang => format!("-mllvm {}\n", quoted(option)),
            Kind::Rustc => format!("-Cllvm-args={option}\n"),
        };
        fs::write(&responses, options.iter().map(line).collect::<String>())?;
        match self.kind {
            Kind::Opt => command.args(["-S", "-o"]).arg(result),
            Kind::Clang => command.args(["-emit-llvm", "-o"]).arg(result),
            Kind::Rustc => {
                command.arg(format!("--emit=llvm-ir={}", result.display())).arg("--out-dir").args(result.parent())
            }
        };
        command.arg(format!("@{}", responses.display()));
        Ok(command)
    }

    /// The module before any pass, built with these extra arguments. Returns `None` for rustc, which generates a
    /// different module when it is told to run no passes.
    pub(crate) fn original(&self, arguments: &[&str]) -> Result<Option<Vec<u8>>, Error> {
        let mut plain = self.clone();
        match self.kind {
            Kind::Opt => drop(plain.words.pop()),
            Kind::Clang => plain.words.push("-disable-llvm-passes".into()),
            Kind::Rustc => return Ok(None),
        }
        let (scratch, program) = (TempDir::with_prefix("thimble-")?, &self.words[0]);
        let result = scratch.path().join("original.ll");
        let run = capture_within(plain.command(&[], &result)?.args(arguments), &self.input, self.patience);
        let run = run.map_err(|error| cannot_run(program, &error))?;
        let module = fs::read(result).ok().filter(|_| run.ending == Ending::Success);
        module.map(Some).ok_or_else(|| failed(program, run.ending, &run.messages))
    }
}

/// What stands between the dashes and the `=` of an option.
pub(crate) fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Makes a word independent of the working directory: if it, or the value after its `=`, is an existing path with a
/// `/`, that path is made absolute.
pub(crate) fn anchored(word: &str) -> String {
    let (option, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |place| place + 1));
    let path = std::path::absolute(value).ok().filter(|path| value.contains('/') && path.exists());
    path.map_or_else(|| word.to_owned(), |path| format!("{option}{}", path.display()))
}

/// A module without the byte order mark that an editor may have given it, and that LLVM refuses.
pub(crate) fn without_mark(module: &[u8]) -> &[u8] {
    module.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(module)
}

pub(crate) fn command(words: &[String]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// Runs a program with more arguments and without input. It must succeed.
pub(crate) fn ask(words: &[String], more: &[&str], patience: Duration) -> Result<Run, Error> {
    let run =
        capture_within(command(words).args(more), b"", patience).map_err(|error| cannot_run(&words[0], &error))?;
    match run.ending {
        Ending::Success => Ok(run),
        ending => Err(failed(&words[0], ending, &run.messages)),
    }
}

/// Runs a command until it ends, its time is up or the watcher stops it. `see` gets the passes that `-opt-bisect-limit`
/// announces. Gives how it ends, and what else it has printed to standard error.
pub(crate) fn watch(
    command: &mut Command,
    input: &[u8],
    patience: Duration,
    watcher: &dyn Watcher,
    see: &mut dyn FnMut(Pass),
) -> Result<(Ending, String), Error> {
    let (start, mut messages) = (Instant::now(), String::new());
    let ending = listen(command, input, patience, &mut |line| {
        let line = String::from_utf8_lossy(line.unwrap_or_default());
        if let Some(start) = line.find(BISECT) {
            Pass::announced(line[start..].trim_end()).into_iter().for_each(&mut *see);
        } else if messages.len() < MAX_MESSAGE_BYTES {
            messages += &line;
        }
        if watcher.is_stopped() || start.elapsed() > patience {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    Ok((ending.map_err(|error| cannot_run(&command.get_program().to_string_lossy(), &error))?, messages))
}

pub(crate) fn cannot_run(program: &str, error: &io::Error) -> Error {
    Error::Program(format!("cannot run {program}: {error}"))
}

pub(crate) fn failed(program: &str, ending: Ending, messages: &str) -> Error {
    Error::Program(format!("{program} {}", describe(ending, messages)))
}

/// How a program has ended, as the rest of a sentence about it.
pub(crate) fn describe(ending: Ending, messages: &str) -> String {
    match ending {
        Ending::Success if messages.trim().is_empty() => "ended without a result".to_owned(),
        Ending::Success => format!("ended without a result: {:.2000}", messages.trim()),
        Ending::Failure(status) if messages.trim().is_empty() => format!("ended with {status}"),
        Ending::Failure(status) => format!("ended with {status}: {:.2000}", messages.trim()),
        Ending::TimedOut => "did not end in time".to_owned(),
    }
}

/// Whether this ending shows a bug in the program, and not just that it rejected its input.
pub(crate) fn is_crash(ending: Ending, messages: &str) -> bool {
    const SIGNS: [&str; 2] = ["PLEASE submit a bug report", "Broken module found"];
    // `-passes=instcombine` aborts if a second iteration would change more, a check that is off in LLVM's own
    // pipelines. A full disk is not a bug either.
    let is_refusal = messages.contains("did not reach a fixpoint") || messages.contains("IO failure on output stream");
    match ending {
        Ending::Success => false,
        Ending::Failure(status) => {
            // A shell that wraps the program reports a signal as an exit code above 128.
            !is_refusal && (status.code().is_none_or(|code| code > 128) || SIGNS.iter().any(|it| messages.contains(it)))
        }
        Ending::TimedOut => true,
    }
}
