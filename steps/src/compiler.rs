//! A real command of clang or rustc, whose pipelines are followed without writing any of its outputs.

mod bisect;
mod undefined;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use thimble_process::{Ending, capture_within};

pub use self::bisect::Bisection;
pub use self::undefined::Undefined;
use crate::optimizer::{Kind, anchored, ask, cannot_run, command, failed};
use crate::{Error, Optimizer};

/// The actions of a `clang -cc1` job that run the optimization pipeline.
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// The flags of clang's jobs whose value is a file that is written.
const CLANG_OUTPUTS: [&str; 13] = [
    "-o",
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
    "-split-dwarf-output",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-diagnostic-log-file",
    "-stack-usage-file",
    "-coverage-notes-file",
    "-fthin-link-bitcode",
    "-ftime-trace",
    "-stats-file",
];
/// With several codegen units, rustc would run that many pipelines concurrently.
const ONE_UNIT: &str = "-Ccodegen-units=1";

/// A command of a compiler.
pub struct Compiler {
    kind: Kind,
    words: Vec<String>,
    patience: Duration,
}

/// One module that a command optimizes.
#[non_exhaustive]
pub struct Unit {
    /// Its source.
    pub name: String,
    /// Runs the compiler up to the end of its pipeline.
    pub optimizer: Optimizer,
    /// The arguments with which `opt` does about the same.
    pub opt_arguments: Vec<String>,
}

impl Compiler {
    /// Parses a command with shell quoting, but without any expansion. `patience` is the time limit for one pass.
    pub fn new(text: &str, patience: Duration) -> Result<Self, Error> {
        let is_operator = |word: &String| ["&&", "||", "|", ";", "<", ">", "2>&1"].contains(&&**word);
        let words = shlex::split(text).filter(|words| !words.is_empty() && !words.iter().any(is_operator));
        let words = words.ok_or_else(|| Error::Program(format!("`{text}` is not one command of a compiler")))?;
        // A launcher such as ccache may come first.
        let program = &words
            [..words.iter().take(2).position(|it| it.contains("clang") || it.ends_with("rustc")).unwrap_or(0) + 1];
        let kind = match String::from_utf8_lossy(&ask(program, &["--version"], patience)?.output) {
            version if version.starts_with("rustc ") => Kind::Rustc,
            version if version.contains("clang version") => Kind::Clang,
            _ => return Err(Error::Program(format!("{} is neither clang nor rustc", words[0]))),
        };
        let words = if kind == Kind::Rustc { joined(words) } else { without_side_files(words) };
        Ok(Self { kind, words, patience })
    }

    /// The modules that it optimizes.
    pub fn units(&self) -> Result<Vec<Unit>, Error> {
        if self.kind == Kind::Rustc {
            return Ok(vec![self.rust_unit()]);
        }
        let is_compilation = |job: &Vec<String>| {
            job.get(1).is_some_and(|it| it == "-cc1") && job.iter().any(|word| ACTIONS.contains(&&**word))
        };
        let units: Vec<_> = self.jobs(&TempDir::with_prefix("thimble-")?)?.into_iter().filter(is_compilation).collect();
        if units.is_empty() {
            return Err(Error::Program("the command compiles no source".into()));
        }
        Ok(units.into_iter().map(|job| self.clang_unit(job)).collect())
    }

    /// The jobs that clang's driver would run, with their intermediate files in `scratch`.
    fn jobs(&self, scratch: &TempDir) -> Result<Vec<Vec<String>>, Error> {
        let words = &self.words;
        let (listing, mut command) = (scratch.path().join("jobs"), std::process::Command::new("sh"));
        command.args(["-c", "exec \"$@\" '-###' 2>\"$0\""]).arg(&listing).args(words).env("TMPDIR", scratch.path());
        let run = capture_within(&mut command, b"", self.patience).map_err(|error| cannot_run("sh", &error))?;
        let listing = String::from_utf8_lossy(&std::fs::read(listing)?).into_owned();
        let errors: Vec<_> =
            listing.lines().filter(|line| !line.starts_with(' ') && line.contains("error: ")).collect();
        if run.ending != Ending::Success || !errors.is_empty() {
            return Err(failed(&words[0], run.ending, &errors.join("\n")));
        }
        Ok(listing.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect())
    }

    fn clang_unit(&self, mut words: Vec<String>) -> Unit {
        take_values(&mut words, &CLANG_OUTPUTS);
        words.retain(|word| !ACTIONS.contains(&&**word) && word != "-emit-llvm-uselists");
        let values = |flag| take_values(&mut words.clone(), &[flag]);
        let plugins = values("-fpass-plugin").into_iter().map(|path| format!("-load-pass-plugin={}", anchored(&path)));
        let level = words.iter().rev().find_map(|word| level(word.strip_prefix("-O")?)).unwrap_or("0");
        let opt_arguments = plugins.chain(values("-mllvm")).chain([format!("-passes=default<O{level}>")]).collect();
        Unit { name: words.last().cloned().unwrap_or_default(), optimizer: self.optimizer(words), opt_arguments }
    }

    fn rust_unit(&self) -> Unit {
        let mut words = self.words.clone();
        take_values(&mut words, &["-o", "--out-dir", "--emit", "-Cincremental", "-Ccodegen-units"]);
        let values = |flag| take_values(&mut words.clone(), &[flag]);
        let stated = values("-Copt-level").last().and_then(|stated| level(stated));
        let level = stated.unwrap_or(if words.iter().any(|word| word == "-O") { "3" } else { "0" });
        let options = values("-Cllvm-args").join(" ");
        let opt_arguments =
            options.split_whitespace().map(String::from).chain([format!("-passes=default<O{level}>")]).collect();
        let name = words.iter().find(|word| word.ends_with(".rs")).unwrap_or(&words[0]).clone();
        words.push(ONE_UNIT.into());
        Unit { name, optimizer: self.optimizer(words), opt_arguments }
    }

    fn optimizer(&self, words: Vec<String>) -> Optimizer {
        Optimizer { kind: self.kind, words, input: Vec::new(), patience: self.patience }
    }

    /// The files that the command writes.
    fn outputs(&self) -> Result<BTreeSet<PathBuf>, Error> {
        if self.kind == Kind::Clang {
            let scratch = TempDir::with_prefix("thimble-")?;
            let all = self.jobs(&scratch)?.into_iter().flat_map(|mut job| take_values(&mut job, &CLANG_OUTPUTS));
            return Ok(all.map(PathBuf::from).filter(|path| !path.starts_with(scratch.path())).collect());
        }
        let emitted = take_values(&mut self.words.clone(), &["--emit"]).join(",");
        if !emitted.is_empty() && emitted.split(',').all(|kind| kind != "link") {
            return Err(Error::Program("--run needs a command of rustc that links, and names its output by -o".into()));
        }
        let value = |flag| take_values(&mut self.words.clone(), &[flag]).pop();
        if let Some(path) = value("-o") {
            return Ok([path.into()].into());
        }
        let (folder, names) =
            (value("--out-dir").unwrap_or_default(), ask(&self.words, &["--print=file-names"], self.patience)?);
        Ok(String::from_utf8_lossy(&names.output).lines().map(|name| Path::new(&folder).join(name)).collect())
    }

    /// The command as given, but skipping the passes beyond `limit`. For rustc, only the linked output is written.
    fn limited(&self, limit: i64) -> std::process::Command {
        let option = format!("-opt-bisect-limit={limit}");
        let mut words = self.words.clone();
        if self.kind == Kind::Rustc {
            take_values(&mut words, &["--emit", "-Cincremental", "-Ccodegen-units"]);
            words.extend([ONE_UNIT.into(), format!("-Cllvm-args={option}")]);
        } else {
            words.extend(["-mllvm".into(), option]);
        }
        command(&words)
    }
}

/// Normalizes a rustc command: joins each `-C` to its option, splits `-o` from its file, and drops `-Csave-temps`.
fn joined(given: Vec<String>) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in given {
        match (words.last_mut().filter(|last| *last == "-C" || *last == "--codegen"), word.strip_prefix("-o")) {
            (Some(last), _) => *last = format!("-C{word}"),
            (None, Some(file)) if !file.is_empty() => words.extend(["-o".to_owned(), file.to_owned()]),
            (None, _) => words.push(word),
        }
    }
    words.retain(|word| !word.starts_with("-Csave-temps"));
    words
}

/// A command of clang without the flags by which its driver writes or removes files, even when it only lists its jobs.
fn without_side_files(mut words: Vec<String>) -> Vec<String> {
    take_values(&mut words, &["-MJ", "-gen-cdb-fragment-path"]);
    words.retain(|word| !word.starts_with("-MJ") && !word.trim_start_matches('-').starts_with("save-temps"));
    words
}

/// The level of `opt` for what follows a compiler's `-O`.
fn level(stated: &str) -> Option<&'static str> {
    let aliases = [("", "1"), ("g", "1"), ("4", "3"), ("fast", "3")];
    let own = ["0", "1", "2", "3", "s", "z"].into_iter().find(|&level| level == stated);
    own.or_else(|| aliases.into_iter().find(|&(alias, _)| alias == stated).map(|(_, level)| level))
}

/// Takes some flags out of a command, and gives their values, which follow a `=` or are the next word.
fn take_values(words: &mut Vec<String>, flags: &[&str]) -> Vec<String> {
    let (mut values, mut rest) = (Vec::new(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        match word.split_once('=').filter(|(flag, _)| flags.contains(flag)) {
            Some((_, value)) => values.push(value.to_owned()),
            None if flags.contains(&&*word) => values.extend(rest.next()),
            None => words.push(word),
        }
    }
    values
}
