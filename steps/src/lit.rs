//! Follows the `RUN` lines of a test in the style of LLVM's, and judges each result of `opt`.
//!
//! No other command of a test is run. What `opt` writes to a pipe or a file is kept in memory, for a later `opt` to read.

mod features;
mod script;
mod shell;

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use thimble_process::Ending;

use self::features::Features;
use self::script::Script;
use self::shell::Stage;
use crate::optimizer::{command, describe, is_crash, watch};
use crate::{Crash, Error, Judge, Name, Opt, Rulings, Watcher};

/// The programs that give the module that they are given. They are not run, as `opt` reads both text and bitcode.
const CONVERTERS: [&str; 3] = ["llvm-as", "llvm-dis", "cat"];
/// The options that change a module as it is read.
const TARGET_OPTIONS: [&str; 5] = ["mtriple", "march", "mcpu", "mattr", "data-layout"];
/// The options that only say in what form the result is written.
const OUTPUT_OPTIONS: [&str; 4] = ["S", "f", "disable-output", ""];

/// What the tests of a suite have in common.
pub struct Suite {
    opt: Opt,
    features: Features,
    substitutions: Vec<(String, String)>,
}

/// What became of a command of a test that calls `opt`, or of a whole test that has none to follow.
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
    /// There would be, but it cannot be had, for this reason.
    Failed(String),
    /// `opt` has crashed or hung.
    Crashed(Crash),
}

impl Suite {
    /// A suite in which `opt` stands for this program. Each substitution is a text such as `%shlibdir` and its value.
    pub fn new(opt: Opt, mut substitutions: Vec<(String, String)>) -> Result<Self, Error> {
        substitutions.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
        Ok(Self { features: Features::new(&opt.version()?), opt, substitutions })
    }

    /// Follows a test, on the current pool of threads. `None` if the watcher has stopped the work.
    pub fn test(&self, path: &Path, judge: &Judge, watcher: &dyn Watcher) -> Result<Option<Vec<Run>>, Error> {
        let whole = |line, outcome| Ok(Some(vec![Run { line, command: String::new(), outcome }]));
        let script = match fs::read(path) {
            Ok(text) => Script::read(&String::from_utf8_lossy(&text), &self.substitutions),
            Err(error) => return whole(1, Outcome::Failed(format!("it cannot be read: {error}"))),
        };
        if let Some((line, reason)) = script.exclusion(&self.features) {
            return whole(line, Outcome::Skipped(reason));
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
        let Some(stages) = shell::stages(text, &self.path, &self.scratch.path().join("t")) else {
            let calls_opt = text.split_whitespace().any(is_opt);
            self.runs.extend(calls_opt.then(|| unrun(Outcome::Failed("its command is not understood".into()))));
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
            } else {
                if stage.words.iter().any(|word| is_opt(word)) && program != "FileCheck" && program != "grep" {
                    self.runs
                        .push(unrun(Outcome::Failed(format!("it calls opt through `{program}`, which is not run"))));
                }
                Err(format!("its input comes from `{program}`, which is not run"))
            };
            self.files.extend(output.map(|name| (name, result.clone())));
            piped = stage.is_piped.then_some(result);
        }
        Ok(Some(()))
    }

    /// The input of an `opt`, whose words are left with only its options.
    fn prepare(&self, stage: &mut Stage, piped: Option<Contents>) -> Result<Module, Outcome> {
        if stage.is_negated {
            return Err(Outcome::Skipped("it expects opt to fail".into()));
        }
        if let Some(name) = &stage.unknown_substitution {
            return Err(Outcome::Failed(format!("`{name}` has no value; --substitute gives it one")));
        }
        stage.words.retain(|word| option_name(word).is_none_or(|name| !OUTPUT_OPTIONS.contains(&name)));
        self.take_input(stage, piped).map_err(Outcome::Failed)
    }

    fn take_input(&self, stage: &mut Stage, piped: Option<Contents>) -> Contents {
        let is_module = |word: &String| {
            let has_suffix = word.ends_with(".ll") || word.ends_with(".bc");
            !word.starts_with('-') && (has_suffix || Path::new(word) == self.path || self.files.contains_key(word))
        };
        let named = stage.words.iter().skip(1).position(is_module).map(|place| stage.words.remove(place + 1));
        let Some(name) = named.or(stage.input.take()) else {
            return piped.unwrap_or_else(|| Err("it has no input that a followed command has written".into()));
        };
        self.files.get(&name).cloned().unwrap_or_else(|| {
            let bytes =
                fs::read(self.scratch.path().join(&name)).map_err(|error| format!("cannot read {name}: {error}"))?;
            Ok(crate::optimizer::without_mark(&bytes).into())
        })
    }

    /// Runs `opt` and judges its result, which it gives too. There is no run if the watcher has stopped the work.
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
            Ok(after) => self.run_opt(&target_options(options), input, watcher)?.map(|before| [before, after]),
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

/// Whether a word stands for `opt`, as `opt`, `opt-22` and `%opt` do.
fn is_opt(word: &str) -> bool {
    let version = word.rsplit('/').next().and_then(|name| name.trim_start_matches('%').strip_prefix("opt"));
    version.is_some_and(|it| it.is_empty() || it.strip_prefix('-').is_some_and(|it| it.parse::<u32>().is_ok()))
}

/// What stands between the dashes and the `=` of an option.
fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

fn target_options(options: &[String]) -> Vec<String> {
    let is_target = |word: &String| option_name(word).is_some_and(|name| TARGET_OPTIONS.contains(&name));
    let is_value =
        |place: usize| options[..place].last().is_some_and(|option| is_target(option) && !option.contains('='));
    options
        .iter()
        .enumerate()
        .filter(|&(place, word)| is_target(word) || is_value(place))
        .map(|it| it.1.clone())
        .collect()
}
