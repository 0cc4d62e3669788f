//! Follows the `RUN` lines of a test in the style of LLVM's, and judges each result of `opt`.
//!
//! No other command of a test is run. What `opt` writes to a pipe or a file is kept in memory, for a later `opt` to read.

mod features;
mod options;
mod script;
mod shell;

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use thimble_process::Ending;

use self::features::Features;
use self::options::{calls_opt, is_opt};
use self::script::Script;
use self::shell::{Paths, Stage};
use crate::optimizer::{command, describe, is_crash, watch, without_mark};
use crate::{Crash, Error, Judge, Name, Opt, Rulings, Watcher};

/// The programs that only convert a module between text and bitcode. They are not run, because `opt` reads both.
const CONVERTERS: [&str; 2] = ["llvm-as", "llvm-dis"];

/// What the tests of a suite have in common.
pub struct Suite {
    opt: Opt,
    features: Features,
    /// The substitutions that stand for a part of a command, and those that stand for a path.
    texts: Vec<(String, String)>,
    paths: Vec<(String, PathBuf)>,
}

/// The outcome of one `opt` command in a test, or of a whole test if it has no such command to follow.
pub struct Run {
    /// The line of the file that it starts on.
    pub line: usize,
    /// The command for a shell, from standard input to standard output; empty if it was not run.
    pub command: String,
    /// What came of it.
    pub outcome: Outcome,
}

/// What came of a command.
pub enum Outcome {
    /// The functions of its input, and the verdicts on what it has changed.
    Judged(Vec<Name>, Rulings),
    /// There is nothing to judge, for this reason.
    Skipped(String),
    /// There would be something to judge, but it cannot be obtained, for this reason.
    Failed(String),
    /// `opt` has crashed or hung.
    Crashed(Crash),
}

impl Suite {
    /// A suite in which `opt` stands for this program. Each substitution is a text such as `%shlibdir` and its value.
    /// A value that is a path is made absolute, as a test runs in a folder of its own.
    pub fn new(opt: Opt, mut substitutions: Vec<(String, String)>) -> Result<Self, Error> {
        substitutions.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
        let (paths, texts): (Vec<_>, _) = substitutions.into_iter().partition(|(_, value)| Path::new(value).exists());
        let paths = paths.into_iter().map(|(name, value)| Ok((name, path::absolute(value)?)));
        Ok(Self { features: Features::new(&opt.version()?), opt, texts, paths: paths.collect::<Result<_, Error>>()? })
    }

    /// Follows a test, on the current pool of threads. `None` if the watcher has stopped the work.
    pub fn test(&self, path: &Path, judge: &Judge, watcher: &dyn Watcher) -> Result<Option<Vec<Run>>, Error> {
        let whole = |line, outcome| Ok(Some(vec![Run { line, command: String::new(), outcome }]));
        let script = match fs::read(path) {
            Ok(text) => Script::read(&String::from_utf8_lossy(&text), &self.texts),
            Err(error) => return whole(1, Outcome::Failed(format!("it cannot be read: {error}"))),
        };
        if let Some((line, outcome)) = script.exclusion(&self.features) {
            return whole(line, outcome);
        }
        let scratch = TempDir::with_prefix("thimble-")?;
        let mut test =
            Test { suite: self, path: path::absolute(path)?, scratch, files: BTreeMap::new(), runs: Vec::new() };
        for (line, text) in &script.commands {
            if test.follow(*line, text, judge, watcher)?.is_none() {
                return Ok(None);
            }
        }
        if test.runs.is_empty() {
            return whole(1, Outcome::Skipped("it has no RUN line that calls opt".into()));
        }
        Ok(Some(test.runs))
    }
}

/// Text or bitcode.
type Module = Arc<[u8]>;
/// A module, or why there is none.
type Contents = Result<Module, String>;

/// A test that is being followed.
struct Test<'s> {
    suite: &'s Suite,
    path: PathBuf,
    scratch: TempDir,
    /// What its commands have written so far.
    files: BTreeMap<String, Contents>,
    runs: Vec<Run>,
}

impl Test<'_> {
    /// Follows one `RUN` line. `None` if the watcher has stopped the work.
    fn follow(&mut self, line: usize, text: &str, judge: &Judge, watcher: &dyn Watcher) -> Result<Option<()>, Error> {
        let unrun = |outcome| Run { line, command: String::new(), outcome };
        let paths = Paths { test: &self.path, temporary: &self.scratch.path().join("t"), named: &self.suite.paths };
        let Some(stages) = shell::stages(text, &paths) else {
            self.runs.extend(calls_opt(text).then(|| unrun(Outcome::Failed("its command is not understood".into()))));
            return Ok(Some(()));
        };
        let mut piped = None;
        for mut stage in stages {
            let (output, given) = (stage.take_output(), piped.take());
            let program = stage.words.first().cloned().unwrap_or_default();
            let result = if is_opt(&program) {
                let (run, result) = match self.prepare(&mut stage, given) {
                    Ok(input) => self.optimize(line, &stage.words[1..], &input, judge, watcher)?,
                    Err(outcome) => (Some(unrun(outcome)), None),
                };
                let Some(run) = run else { return Ok(None) };
                self.runs.push(run);
                result.ok_or_else(|| format!("its input comes from the opt of line {line}, which gave none"))
            } else if CONVERTERS.contains(&&*program) {
                self.take_input(&mut stage, given)
            } else if program == "cat" {
                self.concatenate(&stage, given)
            } else {
                self.runs.extend(hidden_opt(&stage).map(|reason| unrun(Outcome::Failed(reason))));
                Err(format!("its input comes from `{program}`, which is not run"))
            };
            self.files.extend(output.map(|name| (name, result.clone())));
            piped = stage.is_piped.then_some(result);
        }
        Ok(Some(()))
    }

    /// Returns the input of an `opt` command, and reduces its words to the options and a `-` for the input.
    fn prepare(&self, stage: &mut Stage, piped: Option<Contents>) -> Result<Module, Outcome> {
        if stage.is_negated {
            return Err(Outcome::Skipped("it expects opt to fail".into()));
        }
        if let Some(name) = &stage.unknown_substitution {
            return Err(Outcome::Failed(lacks_value(name)));
        }
        if let Some(word) = stage.words.iter().find(|word| options::runs_a_program(word)) {
            return Err(Outcome::Failed(format!("`{word}` would have opt run another program")));
        }
        let input = self.take_input(stage, piped).map_err(Outcome::Failed);
        stage.words.retain(|word| !options::is_about_output(word));
        input
    }

    /// The module that a program reads. Its argument is replaced by `-`, so that `opt` refuses any second input.
    fn take_input(&self, stage: &mut Stage, piped: Option<Contents>) -> Contents {
        let is_module = |word: &str| {
            let has_suffix = word.ends_with(".ll") || word.ends_with(".bc");
            !word.starts_with('-') && (has_suffix || Path::new(word) == self.path || self.files.contains_key(word))
        };
        let place = options::input_place(&stage.words, is_module, piped.is_some() || stage.input.is_some())?;
        if let Some(place) = place {
            return self.read(&std::mem::replace(&mut stage.words[place], "-".into()));
        }
        if stage.words.iter().all(|word| word != "-") {
            stage.words.insert(1, "-".into());
        }
        self.standard_input(stage, piped)
    }

    fn standard_input(&self, stage: &Stage, piped: Option<Contents>) -> Contents {
        let given = stage.input.as_ref().map(|name| self.read(name)).or(piped);
        given.unwrap_or_else(|| Err("it has no input that a followed command has written".into()))
    }

    /// What a `cat` would write.
    fn concatenate(&self, stage: &Stage, piped: Option<Contents>) -> Contents {
        let read =
            |word: &String| if word == "-" { self.standard_input(stage, piped.clone()) } else { self.read(word) };
        match &stage.words[1..] {
            [] => self.standard_input(stage, piped),
            names => Ok(names.iter().map(read).collect::<Result<Vec<_>, _>>()?.concat().into()),
        }
    }

    fn read(&self, name: &str) -> Contents {
        self.files.get(name).cloned().unwrap_or_else(|| {
            let bytes = fs::read(self.scratch.path().join(name));
            Ok(without_mark(&bytes.map_err(|error| format!("cannot read {name}: {error}"))?).into())
        })
    }

    /// Runs `opt`, and returns the verdicts and the resulting module. There is no `Run` if the watcher stopped the
    /// work.
    fn optimize(
        &self,
        line: usize,
        options: &[String],
        input: &[u8],
        judge: &Judge,
        watcher: &dyn Watcher,
    ) -> Result<(Option<Run>, Option<Module>), Error> {
        let words = options.iter().map(String::as_str);
        let command = format!("{} -S {}", self.suite.opt, shlex::try_join(words).unwrap_or_default());
        let run = |outcome| Some(Run { line, command, outcome });
        // The original is what `opt` makes of the input without any pass.
        let modules = match self.run_opt(options, input, watcher)? {
            Ok(after) => self.run_opt(&options::of_reader(options), input, watcher)?.map(|before| [before, after]),
            Err(outcome) => Err(outcome),
        };
        let modules = match modules {
            Ok(modules) => modules,
            Err(outcome) => return Ok((run(outcome).filter(|_| !watcher.is_stopped()), None)),
        };
        let result = modules[1][..].into();
        let judged = judge.result(modules, watcher);
        Ok((judged.and_then(|(functions, rulings)| run(Outcome::Judged(functions, rulings))), Some(result)))
    }

    fn run_opt(
        &self,
        options: &[String],
        input: &[u8],
        watcher: &dyn Watcher,
    ) -> Result<Result<Vec<u8>, Outcome>, Error> {
        let (opt, result) = (&self.suite.opt, self.scratch.path().join("result.ll"));
        let mut command = command(&opt.words);
        command.args(options).args(["-S", "-o"]).arg(&result).current_dir(self.scratch.path());
        let (ending, messages) = watch(&mut command, input, opt.patience, watcher, &mut drop)?;
        let (module, description) = (fs::read(&result).ok(), describe(ending, &messages));
        module.is_some().then(|| fs::remove_file(&result)).transpose()?;
        Ok(match module.filter(|module| ending == Ending::Success && !module.is_empty()) {
            Some(module) => Ok(module),
            None if is_crash(ending, &messages) => {
                Err(Outcome::Crashed(Crash { pass: None, description, module: input.to_vec() }))
            }
            None => Err(Outcome::Failed(format!("opt {description}"))),
        })
    }
}

/// If a program that is not run may be `opt` or may call it, the reason to report.
fn hidden_opt(stage: &Stage) -> Option<String> {
    let program = stage.words.first().filter(|program| !["FileCheck", "grep"].contains(&program.as_str()))?;
    match &stage.unknown_substitution {
        Some(name) if program.contains(name) => Some(lacks_value(name)),
        Some(_) | None => (stage.words.iter().any(|word| calls_opt(word)))
            .then(|| format!("it calls opt through `{program}`, which is not run")),
    }
}

fn lacks_value(name: &str) -> String {
    format!("`{name}` has no value; --substitute gives it one")
}
