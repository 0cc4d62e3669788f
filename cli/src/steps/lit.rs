//! The results of a lit test suite: its listing, its statistics and its findings.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use serde::Serialize;
use thimble_steps::lit::{Outcome, Run, Suite};
use thimble_steps::{Difference, Ruling, Rulings, Watcher};
use walkdir::{DirEntry, WalkDir};

use super::findings::{Lead, Trouble};
use super::{Flags, Progress, Session, Tally, tally};
use crate::outcome::{Failure, Status};
use crate::terminal::counted;

const VERSION: u32 = 1;
/// The folders in which lit looks for no tests.
const AUXILIARY: [&str; 2] = ["Inputs", "Output"];
/// The extensions of tests, and of the modules for a pipeline.
pub const TESTS: &[&str] = &["ll", "test"];
pub const MODULES: &[&str] = &["ll", "bc"];

/// The tests that were run, in order.
pub struct Tested {
    pub tests: Vec<(PathBuf, Vec<Run>)>,
    pub is_stopped: bool,
}

/// The files that these paths name, and those under them that have one of some extensions, sorted.
pub fn files_under(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>, Failure> {
    let mut files = Vec::new();
    for path in paths {
        let is_searched = |entry: &DirEntry| {
            let is_finding = || entry.file_type().is_dir() && entry.path().join("finding.json").exists();
            entry.depth() == 0 || !AUXILIARY.iter().any(|it| entry.file_name() == *it) && !is_finding()
        };
        let count = files.len();
        for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_searched) {
            let entry = entry.map_err(|error| Failure::new(format_args!("cannot read {}: {error}", path.display())))?;
            let is_wanted = entry.path().extension().is_some_and(|own| extensions.iter().any(|it| own == *it));
            files.extend((!entry.path().is_dir() && (is_wanted || entry.depth() == 0)).then(|| entry.into_path()));
        }
        if files.len() == count {
            return Err(Failure::new(format_args!("{} has no .{} file", path.display(), extensions.join(" or ."))));
        }
    }
    files.sort();
    files.dedup();
    Ok(files)
}

/// Whether a file in a folder of tests or modules may be one.
pub fn is_input(path: &Path) -> bool {
    path.extension().is_some_and(|own| TESTS.iter().chain(MODULES).any(|it| own == *it))
}

impl Session {
    /// Runs and judges the tests that the flags name.
    pub fn test(&self, flags: &Flags) -> Result<Tested, Failure> {
        let files = flags.share(files_under(&flags.lit, TESTS)?);
        let suite = Suite::new(self.opt.clone(), flags.substitute.clone()).map_err(Failure::new)?;
        let progress = Progress::new("checking");
        progress.expect(files.len());
        let test = |path: PathBuf| {
            let runs = if progress.is_stopped() { Ok(None) } else { suite.test(&path, &self.judge, &progress) };
            progress.advance();
            runs.map(|runs| Some((path, runs?))).transpose()
        };
        let tests: Result<_, _> =
            self.pool.install(|| files.into_par_iter().with_max_len(1).filter_map(test).collect());
        Ok(Tested { tests: tests.map_err(Failure::new)?, is_stopped: progress.is_stopped() })
    }
}

impl Tested {
    pub fn runs(&self) -> impl Iterator<Item = (&Path, &Run)> {
        self.tests.iter().flat_map(|(path, runs)| runs.iter().map(move |run| (&**path, run)))
    }

    fn count(&self, is_wanted: fn(&Outcome) -> bool) -> usize {
        self.runs().filter(|(_, run)| is_wanted(&run.outcome)).count()
    }

    /// Functions that `opt` left unchanged count as identical, unless something that they refer to may have changed.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for (_, run) in self.runs() {
            if let Outcome::Judged(functions, rulings) = &run.outcome {
                tally.add(rulings);
                if rulings.differences.is_empty() {
                    tally.identical += functions.len().saturating_sub(rulings.functions.len());
                }
            }
        }
        tally
    }

    pub fn status(&self) -> Status {
        let is_any_judged = self.count(|it| matches!(it, Outcome::Judged(functions, _) if !functions.is_empty())) > 0;
        let has_gaps = self.is_stopped || !is_any_judged || self.count(|it| matches!(it, Outcome::Failed(_))) > 0;
        self.tally().status(self.count(|it| matches!(it, Outcome::Crashed(_))) > 0, has_gaps)
    }

    /// One for each command that has gone wrong.
    pub fn leads(&self) -> impl Iterator<Item = Lead<'_>> {
        self.runs().filter_map(|(path, run)| lead(path, run))
    }

    pub fn summary(&self) -> String {
        let judged = self.count(|it| matches!(it, Outcome::Judged(..)));
        let skipped = self.count(|it| matches!(it, Outcome::Skipped(_) | Outcome::Failed(_)));
        let crashed = self.count(|it| matches!(it, Outcome::Crashed(_)));
        let (tests, judged) = (counted(self.tests.len(), "test"), counted(judged, "result"));
        format!("{tests}: {judged} judged, {skipped} skipped, {crashed} crashed")
    }

    pub fn list(&self, out: &mut impl Write, is_verbose: bool) -> io::Result<()> {
        for (path, run) in self.runs() {
            let place = format!("{}:{}", path.display(), run.line);
            match &run.outcome {
                Outcome::Judged(_, rulings) => tally::list(out, &place, rulings, is_verbose)?,
                Outcome::Skipped(reason) | Outcome::Failed(reason) => {
                    writeln!(out, "{place}: skipped: {}", reason.replace('\n', "\n  "))?;
                }
                Outcome::Crashed(it) => writeln!(out, "{place}: crash: opt {}", it.description.replace('\n', "\n  "))?,
            }
        }
        writeln!(out, "{}", self.summary())
    }

    /// What `--stats` writes.
    pub fn statistics(&self) -> impl Serialize {
        let runs = self.runs().map(|(path, run)| Entry {
            file: path.to_string_lossy(),
            line: run.line,
            details: details(run),
        });
        Statistics { version: VERSION, tally: self.tally(), runs: runs.collect(), interrupted: self.is_stopped }
    }
}

/// The finding to make of a command, if it has gone wrong.
pub fn lead<'a>(path: &'a Path, run: &'a Run) -> Option<Lead<'a>> {
    let trouble = match &run.outcome {
        Outcome::Judged(_, rulings) => Trouble::Refuted(rulings.functions.iter().find_map(|it| it.evidence.as_ref())?),
        Outcome::Crashed(crash) => Trouble::Crashed(crash),
        Outcome::Skipped(_) | Outcome::Failed(_) => return None,
    };
    let label = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or("test");
    Some(Lead { trouble, label, number: run.line, pass: None, command: &run.command })
}

#[derive(Serialize)]
struct Statistics<'a> {
    version: u32,
    #[serde(flatten)]
    tally: Tally,
    runs: Vec<Entry<'a>>,
    interrupted: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    file: std::borrow::Cow<'a, str>,
    line: usize,
    #[serde(flatten)]
    details: Details<'a>,
}

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
enum Details<'a> {
    Judged { functions: &'a [Ruling], differences: &'a [Difference] },
    Skipped { reason: &'a str },
    Failed { reason: &'a str },
    Crashed { reason: &'a str },
}

fn details(run: &Run) -> Details<'_> {
    match &run.outcome {
        Outcome::Judged(_, Rulings { functions, differences, .. }) => Details::Judged { functions, differences },
        Outcome::Skipped(reason) => Details::Skipped { reason },
        Outcome::Failed(reason) => Details::Failed { reason },
        Outcome::Crashed(crash) => Details::Crashed { reason: &crash.description },
    }
}
