//! Runs an optimizer, and captures the module between its passes.
//!
//! Only a dump of the whole module defines its attribute groups and metadata, and printing one takes longer than most
//! passes. So unless the module is small, a first run finds the passes that change something, and a second run prints
//! the module only around those. No verdict depends on the first run: a change that it misses shows up in the next
//! module that is printed.
//!
//! LLVM writes to standard error one token at a time, so the modules are passed through files. Each file is removed
//! once it has been read, and the optimizer waits when it is a few passes ahead.

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use thimble_process::{Ending, listen};

use crate::optimizer::{BISECT, MAX_MESSAGE_BYTES, cannot_run, describe, failed, is_crash};
use crate::{Error, Optimizer, Watcher};

/// A module of up to this many bytes is printed before every pass, which saves the first run.
const SMALL_BYTES: usize = 16 << 10;
/// How the lines of `-print-pass-numbers` start.
const RUNNING: &str = " Running pass ";
/// The pass name under which a change is listed that LLVM has not attributed to any pass.
pub(crate) const UNREPORTED: &str = "(unreported)";

/// One run of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// Its place among all that have run, from 1, as `-print-pass-numbers` counts.
    pub number: usize,
    /// Its number as `-opt-bisect-limit` counts, or `None` if the pass cannot be skipped.
    pub bisect_limit: Option<usize>,
    /// Its name in a pipeline, or that of its class if LLVM does not tell that.
    pub name: String,
    /// What it has run on, in LLVM's words: a function, a loop, a part of the call graph, or `[module]`.
    pub unit: String,
}

/// An optimizer's crash or hang.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Crash {
    /// The pass that was running, unless the verifier has refused the result of some earlier one.
    pub pass: Option<Pass>,
    /// What happened, as the rest of a sentence about the optimizer.
    pub description: String,
    /// The module that it was given.
    pub module: Vec<u8>,
}

/// A module, and the pass that ran last before it was printed.
pub(crate) type Dump = (Option<Pass>, Vec<u8>);

/// What an optimizer reports about a pass.
enum Event<'a> {
    Starts(&'a Pass),
    /// The pass that has started last has changed something.
    Changes(&'a Pass),
}

/// How a run has ended.
struct Exit {
    ending: Ending,
    last: Option<Pass>,
    /// What else was printed since the last pass has started.
    messages: String,
}

pub(crate) struct Trace<'a> {
    optimizer: &'a Optimizer,
    watcher: &'a dyn Watcher,
    scratch: TempDir,
    /// The passes before which the module is printed; `None` for all.
    chosen: Option<BTreeSet<usize>>,
}

impl<'a> Trace<'a> {
    /// Prepares to capture what the passes change. If `functions` is not empty, passes on other functions are ignored.
    pub fn new(optimizer: &'a Optimizer, functions: &[String], watcher: &'a dyn Watcher) -> Result<Self, Error> {
        let mut trace = Self { optimizer, watcher, scratch: TempDir::with_prefix("thimble-")?, chosen: None };
        if optimizer.input.is_empty() || optimizer.input.len() > SMALL_BYTES {
            let (mut chosen, options) = (BTreeSet::from([1]), ["-print-changed", "-print-loop-func-scope"]);
            let exit = trace.listen(options.map(String::from).into(), &mut |event| {
                match event {
                    Event::Changes(pass) if functions.is_empty() => chosen.extend([pass.number + 1]),
                    Event::Changes(pass) if functions.iter().any(|name| pass.may_change(name)) => {
                        chosen.extend([pass.number, pass.number + 1]);
                    }
                    Event::Changes(_) | Event::Starts(_) => {}
                }
                Ok(())
            })?;
            chosen.extend(exit.last.map(|pass| pass.number));
            watcher.expect(chosen.len());
            trace.chosen = Some(chosen);
        }
        Ok(trace)
    }

    /// Calls `see` with the first module, the modules between passes, and the result. Returns the number of passes that
    /// ran, and the crash that ended them early, if any.
    pub fn run(&self, see: &mut dyn FnMut(Dump)) -> Result<(usize, Option<Crash>), Error> {
        let folder = self.scratch.path().join("dumps");
        fs::create_dir(&folder)?;
        let which = self.chosen.as_ref().map_or("-print-before-all".to_owned(), |chosen| {
            format!("-print-before-pass-number={}", chosen.iter().map(usize::to_string).collect::<Vec<_>>().join(","))
        });
        let options = vec![which, "-print-module-scope".into(), format!("-ir-dump-directory={}", folder.display())];
        // LLVM does not report a pass whose class is named like a pass manager, so one may have run before the first dump.
        let mut is_first = true;
        let mut see = |(earlier, module): Dump| -> Result<(), Error> {
            let original = std::mem::take(&mut is_first).then(|| self.optimizer.original(&[])).transpose()?.flatten();
            let earlier = original.map_or(earlier, |original| {
                self.watcher.expect(1);
                see((None, original));
                Some(Pass { number: 0, bisect_limit: None, name: UNREPORTED.into(), unit: "[module]".into() })
            });
            see((earlier, module));
            Ok(())
        };
        // The dump before a pass is complete once the next pass has started.
        let (mut earlier, mut running): (Option<Pass>, Option<Pass>) = (None, None);
        let exit = self.listen(options, &mut |event| {
            let Event::Starts(next) = event else { return Ok(()) };
            if let Some(pass) = running.replace(next.clone()) {
                let module = self.take_dump(&folder, &pass)?;
                module.into_iter().try_for_each(|module| see((earlier.clone(), module)))?;
                earlier = Some(pass);
            }
            Ok(())
        })?;
        let Exit { ending, last, messages } = exit;
        let count = last.as_ref().map_or(0, |pass| pass.number);
        if self.watcher.is_stopped() || ending == Ending::Success && last.is_none() {
            return Ok((count, None));
        }
        let Some(last) = last.filter(|_| ending == Ending::Success || is_crash(ending, &messages)) else {
            return Err(failed(self.program(), ending, &messages));
        };
        let module = self.take_dump(&folder, &last)?;
        module.iter().try_for_each(|module| see((earlier.clone(), module.clone())))?;
        if ending != Ending::Success {
            let pass = (!messages.contains("Broken module found")).then_some(last);
            let description = describe(ending, &messages);
            return Ok((count, Some(Crash { pass, description, module: module.unwrap_or_default() })));
        }
        see((Some(last), fs::read(self.result()).map_err(|_| failed(self.program(), ending, &messages))?))?;
        Ok((count, None))
    }

    /// The module before a pass, if it was asked for.
    fn take_dump(&self, folder: &Path, pass: &Pass) -> Result<Option<Vec<u8>>, Error> {
        if self.chosen.as_ref().is_some_and(|chosen| !chosen.contains(&pass.number)) {
            return Ok(None);
        }
        self.chosen.is_none().then(|| self.watcher.expect(1));
        let prefix = format!("{}-", pass.number);
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_name().to_str().is_some_and(|name| name.starts_with(&prefix) && name.ends_with("-before.ll"))
            {
                let module = fs::read(entry.path())?;
                fs::remove_file(entry.path())?;
                return Ok(Some(module));
            }
        }
        let (program, number) = (self.program(), pass.number);
        Err(Error::Program(format!(
            "{program} did not print the module before pass {number}; it must be of LLVM 22 or later"
        )))
    }

    /// Runs the optimizer with more options.
    fn listen(
        &self,
        mut options: Vec<String>,
        see: &mut dyn FnMut(Event<'_>) -> Result<(), Error>,
    ) -> Result<Exit, Error> {
        options.push("-print-pass-numbers".into());
        if !self.optimizer.words.iter().any(|word| word.contains("-opt-bisect-limit")) {
            options.push("-opt-bisect-limit=-1".into());
        }
        let mut command = self.optimizer.command(&options, &self.result())?;
        let (mut reader, mut fault) = (Reader::default(), None);
        let ending = listen(&mut command, &self.optimizer.input, self.optimizer.patience, &mut |line| {
            fault = line.and_then(|line| reader.read(&String::from_utf8_lossy(line), see).err());
            if fault.is_some() || self.watcher.is_stopped() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let ending = ending.map_err(|error| cannot_run(self.program(), &error))?;
        fault.map_or(Ok(Exit { ending, last: reader.last, messages: reader.messages }), Err)
    }

    fn result(&self) -> PathBuf {
        self.scratch.path().join("result.ll")
    }

    fn program(&self) -> &str {
        &self.optimizer.words[0]
    }
}

/// Reads what an optimizer prints, line by line.
#[derive(Default)]
struct Reader {
    /// What `-opt-bisect-limit` has said of the pass that is about to start.
    announced: Option<Pass>,
    last: Option<Pass>,
    messages: String,
}

impl Reader {
    fn read(&mut self, line: &str, see: &mut dyn FnMut(Event<'_>) -> Result<(), Error>) -> Result<(), Error> {
        let text = line.trim_end_matches('\n');
        // The marker may follow unterminated output of a pass, but it does not count inside a string of a module.
        let start = [BISECT, RUNNING].iter().find_map(|it| text.rfind(it)).filter(|&at| !text[..at].contains('"'));
        let text = &text[start.unwrap_or(0)..];
        if text.starts_with(BISECT) {
            self.announced = Pass::announced(text);
        } else if let Some(mut pass) = text.strip_prefix(RUNNING).and_then(|rest| Pass::parse(rest, " ")) {
            if pass.number != self.last.as_ref().map_or(1, |last| last.number + 1) {
                return Err(Error::Program("the command optimizes more than one module at a time".into()));
            }
            if let Some(announced) = self.announced.take().filter(|it| it.unit == pass.unit) {
                pass = Pass { number: pass.number, ..announced };
            }
            self.messages.clear();
            see(Event::Starts(self.last.insert(pass)))?;
        } else if let Some(banner) = text.strip_prefix("*** IR ") {
            let is_quiet =
                ["no change ***", "ignored ***", "filtered out ***", "At Start ***"].map(|it| banner.ends_with(it));
            self.last.iter().filter(|_| !is_quiet.contains(&true)).try_for_each(|pass| see(Event::Changes(pass)))?;
        } else if self.messages.len() < MAX_MESSAGE_BYTES {
            self.messages += line;
        }
        Ok(())
    }
}

impl Pass {
    /// The pass that a line of `-opt-bisect-limit` lets run.
    pub(crate) fn announced(line: &str) -> Option<Self> {
        let pass = Self::parse(line.strip_prefix("BISECT: running pass (")?, ") ")?;
        Some(Self { bisect_limit: Some(pass.number), ..pass })
    }

    /// Reads a number, a separator, a name, `on` and a unit.
    fn parse(text: &str, separator: &str) -> Option<Self> {
        let (number, rest) = text.split_once(separator)?;
        let (name, unit) = rest.split_once(" on ")?;
        Some(Self { number: number.parse().ok()?, bisect_limit: None, name: name.to_owned(), unit: unit.to_owned() })
    }

    /// Whether its unit is a function or a loop, so that it cannot know what any caller passes.
    pub(crate) fn is_intraprocedural(&self) -> bool {
        !self.unit.starts_with(['[', '('])
    }

    /// Whether its unit may contain a function. Names with escapes are spelled differently there, so they always count.
    pub(crate) fn may_change(&self, function: &str) -> bool {
        !self.is_intraprocedural() || self.unit.ends_with(function) || function.contains('\\')
    }
}
