//! Another optimizer as a subject: a shell command from standard input to standard output.

pub(crate) mod blame;
mod diagnosis;
mod files;
mod process;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use thimble_ir::Module;
use thimble_pipeline::OptCommand;
use thimble_validate::inputs::Search;

use self::process::Ending;
use crate::case::UNRUNNABLE;
use crate::outline::fingerprint;
use crate::subject::generalize;
use crate::{Case, Failure, Kind, Outcome, Subject, case_seed};

/// Starting LLVM costs about as much as optimizing this many functions.
const BATCH_SIZE: usize = 64;

/// A batch counts as hanging if it takes this many times as long as its cases did one by one, plus one time limit.
const PATIENCE: u32 = 4;

const SHORTEST_LIMIT: Duration = Duration::from_millis(500);

const TRIVIAL: &str = "define i32 @trivial(i32 %x) {\n  ret i32 %x\n}\n";

/// A command under test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct External {
    /// The command, for `sh`.
    pub command: String,
    /// How long one run of it may take.
    pub time_limit: Duration,
    /// How many mebibytes of data each of its processes may have; 0 for any number.
    pub memory_limit: u64,
    /// Turns its output into text if that is bitcode, or says why it cannot.
    pub to_text: fn(Vec<u8>) -> Result<Vec<u8>, String>,
    /// Whether each function that it changes must be proved correct, in addition to passing the runs.
    pub needs_proofs: bool,
    /// The first failure of the machine itself, such as a full disk. It is shared between clones.
    fault: Arc<OnceLock<String>>,
    /// Caches [`Self::expanded`].
    expanded: OnceLock<Option<OptCommand>>,
}

impl External {
    /// A command with a time limit and no other, whose output is text and needs no proof.
    pub fn new(command: impl Into<String>, time_limit: Duration) -> Self {
        let (command, fault, expanded) = (command.into(), Arc::default(), OnceLock::new());
        Self { command, time_limit, memory_limit: 0, to_text: Ok, needs_proofs: false, fault, expanded }
    }

    /// A different command with the same limits. A failure of the machine is reported by the health check of both.
    pub fn with_command(&self, command: String) -> Self {
        Self { command, expanded: OnceLock::new(), ..self.clone() }
    }

    /// Tries the command on a trivial module, and says what is wrong with it.
    pub fn probe(&self) -> Result<(), String> {
        process::check_tools()?;
        let module = Module::parse(TRIVIAL).expect("the trivial module is valid");
        let outcome = self.test(&Case::new(module, 0, Search::default()));
        self.health().map_err(|error| error.to_string())?;
        let problem = match outcome {
            Outcome::Passed { .. } => return Ok(()),
            Outcome::Unjudged { .. } => "its output cannot be read or run".to_owned(),
            Outcome::Failed(failure) => failure.detail,
        };
        Err(format!(
            "the command fails on a trivial module: {problem}\nIt must read LLVM IR from standard input and write it to \
             standard output, as `opt-22 -S -passes=instcombine` does."
        ))
    }

    /// The version of LLVM, if the command starts with its `opt`.
    pub fn llvm_version(&self) -> Option<String> {
        let program = self.command.split_whitespace().next()?;
        program.rsplit('/').next().filter(|name| *name == "opt" || name.starts_with("opt-"))?;
        let run = thimble_process::capture(std::process::Command::new(program).arg("--version"), b"").ok()?;
        let text = String::from_utf8_lossy(&run.output);
        Some(text.split_once("LLVM version ")?.1.lines().next()?.to_owned())
    }

    /// Runs the command on a module, and returns the result or the reason why there is no readable one.
    pub fn run(&self, before: &Module) -> Result<Module, String> {
        process::check_tools()?;
        let run = process::run(&self.command, &before.to_bytes(), self.time_limit, self.memory_limit);
        let run = run.map_err(|error| error.to_string())?;
        match run.ending {
            Ending::Success if run.output.is_empty() => Err("it wrote nothing to standard output".to_owned()),
            Ending::Success => {
                let text =
                    (self.to_text)(run.output).map_err(|reason| format!("its output is bitcode, and {reason}"))?;
                Module::parse(text).map_err(|error| format!("its output is not valid: {error}"))
            }
            Ending::TimedOut => Err(format!("it did not end within {} s", self.time_limit.as_secs_f64())),
            Ending::Failure(status) => Err(format!("it ended with {status}: {:.2000}", run.messages.trim())),
        }
    }

    /// Runs the command on a module. Returns `None` if it declines the module, or if the machine is at fault.
    fn optimize(&self, before: &[u8]) -> Result<Option<Module>, Box<Failure>> {
        let run = match process::run(&self.command, before, self.time_limit, self.memory_limit) {
            Ok(run) => run,
            Err(error) => {
                self.fault.get_or_init(|| format!("cannot run the command: {error}"));
                return Ok(None);
            }
        };
        match run.ending {
            Ending::Success => self.read(run.output),
            Ending::TimedOut => {
                let detail = format!("it did not end within {} s", self.time_limit.as_secs_f64());
                Err(Failure::new(Kind::Hang, "the command does not end", detail).into())
            }
            Ending::Failure(_) if diagnosis::is_refusal(&run.messages) => Ok(None),
            // A mutant or a shrinking step may break a rule that only LLVM's verifier knows.
            Ending::Failure(_) if process::llvm_accepts(before) == Some(false) => Ok(None),
            Ending::Failure(status) => Err(diagnosis::of_exit(status, &run.messages).into()),
        }
    }

    /// Optimizes generated modules together, and calls `see` with each module's index, counted from `first`, and a
    /// result that contains its functions. If the command fails on a module, its neighbours are skipped too.
    pub(crate) fn each_result(&self, modules: &[Module], first: usize, see: &mut dyn FnMut(usize, &Module)) {
        match self.optimize(&join(modules)) {
            Ok(Some(after)) => (first..first + modules.len()).for_each(|number| see(number, &after)),
            Err(failure) if failure.kind == Kind::Hang => {}
            _ if modules.len() <= BATCH_SIZE / 8 => {}
            _ => {
                let (left, right) = modules.split_at(modules.len() / 2);
                self.each_result(left, first, see);
                self.each_result(right, first + left.len(), see);
            }
        }
    }

    fn read(&self, output: Vec<u8>) -> Result<Option<Module>, Box<Failure>> {
        let invalid = |cause: &str, detail: String, after| {
            Err(Box::new(Failure { after: Some(after), ..Failure::new(Kind::InvalidIr, generalize(cause), detail) }))
        };
        if output.is_empty() {
            return invalid("no output", "it wrote nothing to standard output".to_owned(), output);
        }
        match (self.to_text)(output.clone()).map(|text| (Module::parse(text.clone()), text)) {
            Ok((Ok(module), _)) => Ok(Some(module)),
            Ok((Err(error), text)) if process::llvm_accepts(&text) == Some(true) => {
                let cause = format!("the result cannot be read: {}", generalize(&error.cause.to_string()));
                let detail =
                    format!("LLVM takes the result as valid, but Thimble cannot read it: {error}; {UNRUNNABLE}");
                Err(Box::new(Failure { after: Some(text), ..Failure::new(Kind::Unrunnable, cause, detail) }))
            }
            Ok((Err(error), text)) => {
                invalid(&error.cause.to_string(), format!("its output is not valid: {error}"), text)
            }
            Err(reason) => invalid("unreadable bitcode", format!("its output is bitcode, and {reason}"), output),
        }
    }

    fn judge(&self, case: &Case, after: &Module) -> Outcome {
        if self.needs_proofs { case.compare_and_prove(after) } else { case.compare_and_solve(after) }
    }

    /// Finds the cases that make a batch fail. If none fails on its own, the failure is attributed to the first case,
    /// and carries the module of the whole batch.
    fn split(&self, cases: &[Case], joined: Vec<u8>, failure: Failure) -> Vec<Outcome> {
        // Bisecting a hang would cost a time limit for each half that hangs, so the cases are tested one by one.
        let size = if failure.kind == Kind::Hang { 1 } else { cases.len().div_ceil(2) };
        let start = Instant::now();
        let mut outcomes: Vec<_> = cases.chunks(size).flat_map(|part| self.test_batch(part)).collect();
        let is_excused = || match failure.kind {
            // A batch may merely take longer than any of its cases.
            Kind::Hang => {
                let patient = Self { time_limit: self.time_limit + start.elapsed() * PATIENCE, ..self.clone() };
                !patient.optimize(&joined).is_err_and(|again| again.kind == Kind::Hang)
            }
            // The batch may be unreadable because of a case that has no trial, and so does not fail on its own.
            kind => kind == Kind::Unrunnable,
        };
        if !outcomes.iter().any(|outcome| matches!(outcome, Outcome::Failed(_))) && !is_excused() {
            outcomes[0] = only_together(joined, failure);
        }
        outcomes
    }
}

impl Subject for External {
    fn name(&self) -> String {
        if self.needs_proofs { format!("{}, with proofs", self.command) } else { self.command.clone() }
    }

    fn test(&self, case: &Case) -> Outcome {
        match self.optimize(&case.module.to_bytes()) {
            Ok(Some(after)) => self.judge(case, &after),
            Ok(None) => Outcome::Unjudged { changed: false },
            Err(failure) if failure.kind == Kind::Unrunnable && case.trials.is_empty() => {
                Outcome::Unjudged { changed: false }
            }
            Err(failure) => Outcome::Failed(failure),
        }
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE
    }

    fn test_batch(&self, cases: &[Case]) -> Vec<Outcome> {
        if cases.len() < 2 {
            return cases.iter().map(|case| self.test(case)).collect();
        }
        let joined = join(cases.iter().map(|case| &case.module));
        let after = match self.optimize(&joined) {
            Ok(Some(after)) => after,
            Ok(None) => return cases.chunks(cases.len().div_ceil(2)).flat_map(|half| self.test_batch(half)).collect(),
            Err(failure) => return self.split(cases, joined, *failure),
        };
        let judge = |case: &Case| match self.judge(case, &after) {
            Outcome::Failed(in_batch) => match self.test(case) {
                alone @ Outcome::Failed(_) => alone,
                _ => only_together(joined.clone(), *in_batch),
            },
            outcome => outcome,
        };
        cases.iter().map(judge).collect()
    }

    fn limits_its_time(&self) -> bool {
        true
    }

    fn hurried(&self) -> Option<Box<dyn Subject>> {
        let time_limit = (self.time_limit / 10).max(SHORTEST_LIMIT).min(self.time_limit);
        Some(Box::new(Self { time_limit, ..self.clone() }))
    }

    fn as_command(&self) -> Option<&External> {
        Some(self)
    }

    fn health(&self) -> io::Result<()> {
        self.fault.get().map_or(Ok(()), |fault| Err(io::Error::other(fault.clone())))
    }

    fn files(&self) -> BTreeMap<String, PathBuf> {
        files::named_by(&self.command)
    }

    /// Names and comments are left out, as they may hold a time or the name of a temporary file.
    fn digest_of_results(&self, cases: &[Case]) -> Option<u64> {
        let before =
            if let [case] = cases { case.module.to_bytes() } else { join(cases.iter().map(|case| &case.module)) };
        match self.optimize(&before) {
            Ok(after) => Some(after.iter().flat_map(Module::functions).map(fingerprint).fold(0, case_seed)),
            Err(failure) if failure.kind == Kind::Hang => None,
            Err(failure) => Some(case_seed(1, failure.kind as u64)),
        }
    }
}

fn only_together(joined: Vec<u8>, failure: Failure) -> Outcome {
    Failure { cause: format!("only in a batch: {}", failure.cause), before: Some(joined), ..failure }.into()
}

/// One module with the functions of generated cases.
fn join<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Vec<u8> {
    let mut parts: Vec<_> = modules.into_iter().map(Module::editor).collect();
    // Each join reads both of its parts in full, so joining them pairwise avoids quadratic time.
    while parts.len() > 1 {
        let mut rest = parts.into_iter();
        let pair = || {
            let mut first = rest.next()?;
            rest.next().into_iter().for_each(|second| first.join(second));
            Some(first)
        };
        parts = std::iter::from_fn(pair).collect();
    }
    parts.first().map_or(Vec::new(), |joined| joined.to_bytes())
}
