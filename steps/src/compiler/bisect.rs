//! Finds the first pass that makes a program misbehave, by rebuilding it with different values of `-opt-bisect-limit`.
//!
//! The user's test expects the program at the command's output path. So an existing file there is moved aside, and
//! restored afterwards.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use thimble_process::Ending;

use super::Compiler;
use crate::optimizer::{describe, watch};
use crate::{Error, Pass, Watcher};

/// What a shell exits with if it cannot run a command, or cannot find it.
const NOT_RUN: [i32; 2] = [126, 127];

/// What the builds of a program show.
#[derive(Debug)]
pub enum Bisection {
    /// The test passes with all passes enabled.
    Behaves,
    /// The test fails even without any optional pass. The text says how, and completes a sentence about the test.
    AlwaysFails(String),
    /// The test passes up to some limit, and fails with one more pass. Holds that pass for each source file whose
    /// pipeline is that long.
    Turns(Vec<Pass>),
    /// The watcher has stopped the work.
    Stopped,
}

impl Compiler {
    /// Bisects the passes, those of code generation included. `test` is for `sh`, and succeeds if the program behaves.
    pub fn bisect(&self, test: &str, watcher: &dyn Watcher) -> Result<Bisection, Error> {
        let _saved = self
            .outputs()?
            .into_iter()
            .filter_map(|path| Saved::new(path).transpose())
            .collect::<io::Result<Vec<_>>>()?;
        let bisection = self.search(test, watcher);
        if watcher.is_stopped() { Ok(Bisection::Stopped) } else { bisection }
    }

    fn search(&self, test: &str, watcher: &dyn Watcher) -> Result<Bisection, Error> {
        let mut last = self.build(-1, watcher)?;
        if self.failure(test, watcher)?.is_none() {
            return Ok(Bisection::Behaves);
        }
        self.build(0, watcher)?;
        if let Some(description) = self.failure(test, watcher)? {
            return Ok(Bisection::AlwaysFails(description));
        }
        let (mut good, mut bad) = (0, last.first().map_or(0, |pass| pass.number));
        watcher.expect(bad.next_power_of_two().ilog2() as usize);
        while good + 1 < bad && !watcher.is_stopped() {
            let limit = good.midpoint(bad);
            let passes = self.build(limit as i64, watcher)?;
            match self.failure(test, watcher)? {
                Some(_) => (bad, last) = (limit, passes),
                None => good = limit,
            }
            watcher.advance();
        }
        Ok(Bisection::Turns(last))
    }

    /// Builds the program, and returns the highest-numbered passes that ran.
    fn build(&self, limit: i64, watcher: &dyn Watcher) -> Result<Vec<Pass>, Error> {
        let mut last: Vec<Pass> = Vec::new();
        let (ending, messages) = watch(&mut self.limited(limit), b"", self.patience, watcher, &mut |pass| {
            last.retain(|other| other.number >= pass.number);
            last.extend(last.iter().all(|other| other.number == pass.number).then_some(pass));
        })?;
        let refusal = || format!("with -opt-bisect-limit={limit}, {} {}", self.words[0], describe(ending, &messages));
        if ending == Ending::Success { Ok(last) } else { Err(Error::Program(refusal())) }
    }

    /// How the test fails, if it does.
    fn failure(&self, test: &str, watcher: &dyn Watcher) -> Result<Option<String>, Error> {
        let (ending, messages) = watch(Command::new("sh").args(["-c", test]), b"", self.patience, watcher, &mut drop)?;
        match ending {
            Ending::Failure(status) if status.code().is_some_and(|code| NOT_RUN.contains(&code)) => {
                Err(Error::Program(format!("the test cannot be run: it {}", describe(ending, &messages))))
            }
            Ending::Failure(_) | Ending::TimedOut => Ok(Some(describe(ending, &messages))),
            Ending::Success => Ok(None),
        }
    }
}

/// An output file that is restored to its previous state when this is dropped.
struct Saved {
    path: PathBuf,
    /// Where the previous file is kept meanwhile, if there was one.
    aside: Option<PathBuf>,
}

impl Saved {
    /// Moves the file aside. Returns `None` for anything but a regular file, such as `/dev/null`.
    fn new(path: PathBuf) -> io::Result<Option<Self>> {
        if path.exists() && !path.is_file() {
            return Ok(None);
        }
        let aside = PathBuf::from(format!("{}.thimble-saved", path.display()));
        if aside.exists() {
            let (path, aside) = (path.display(), aside.display());
            return Err(io::Error::other(format!(
                "{aside} is what {path} was before a run that was killed; move it back"
            )));
        }
        let aside =
            (path.exists() || path.is_symlink()).then(|| fs::rename(&path, &aside).map(|()| aside)).transpose()?;
        Ok(Some(Self { path, aside }))
    }
}

impl Drop for Saved {
    fn drop(&mut self) {
        // If this fails, the next run says where the file is.
        let _ = self.aside.as_ref().map_or_else(|| fs::remove_file(&self.path), |aside| fs::rename(aside, &self.path));
    }
}
