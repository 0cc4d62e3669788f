//! The gate on a lit test suite or a pipeline. It fails on anything that is newly refuted or no longer proved.
//!
//! A function that is not in the baseline was never proved, so its verdict may be unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use thimble_ir::Quoted;
use thimble_steps::lit::Outcome;
use thimble_steps::{Judge, Name, Rulings, Verdict};

use super::baseline::Baseline;
use super::report::{Problem, Report, Results};
use super::{Arguments, folder};
use crate::check::MILLION;
use crate::fuzz::progress::is_interrupted;
use crate::outcome::Failure;
use crate::steps::findings::{Lead, save_all};
use crate::steps::lit::{self, Tested, files_under};
use crate::steps::pipeline::{self, Followed};
use crate::steps::{Session, Tally};
use crate::terminal::counted;

const PATIENCE: Duration = Duration::from_secs(600);
/// The kinds of problems.
const REFUTED: &str = "refuted";
const CRASH: &str = "crash";
const UNKNOWN: &str = "unknown";
const SKIPPED: &str = "skipped";
/// The names of the two parts.
pub const PARTS: [&str; 2] = ["pipeline", "lit"];

/// The functions that were judged, by `part/file`.
pub type Judged = BTreeMap<String, BTreeSet<Name>>;

/// The tests of a part, as they are being gathered.
struct Tests<'a> {
    part: &'static str,
    baseline: &'a Baseline,
    all: BTreeMap<String, Option<Problem>>,
    judged: Judged,
    /// The modules and the commands of tests that have something newly refuted, or a new crash.
    faulty: BTreeSet<String>,
}

/// Runs the gate's one part, and gives what it has judged.
pub fn run(arguments: &Arguments, baseline: &Baseline, report: &mut Report) -> Result<Judged, Failure> {
    let mut judge = Judge::default();
    judge.budget = arguments.budget.map_or(judge.budget, |budget| u64::from(budget.get()) * MILLION);
    judge.defined_inputs = arguments.defined_inputs;
    let mut session = arguments.steps.session(judge, arguments.jobs, arguments.subject.timeout.unwrap_or(PATIENCE))?;
    if arguments.steps.cache.is_none() {
        session.keep_verdicts_in(&arguments.out.join(folder::CACHE))?;
    }
    let part = part(arguments).expect("the gate is on steps");
    let files = match arguments.steps.pipeline {
        Some(_) => files_under(&arguments.modules, lit::MODULES)?,
        None => files_under(&arguments.steps.lit, lit::TESTS)?,
    };
    let is_compared = arguments.baseline.is_some() && !arguments.update;
    if is_compared && files.iter().all(|path| baseline.judged(part, &unit_name(path)).is_none()) {
        let advice = "give the paths that it was written with, or --update";
        return Err(Failure::new(format_args!("the baseline has none of these files; {advice}")));
    }
    let mut tests = Tests { part, baseline, all: BTreeMap::new(), judged: Judged::new(), faulty: BTreeSet::new() };
    let mut lines = Vec::new();
    report.add(part, || {
        let summary = match &arguments.steps.pipeline {
            Some(passes) => {
                let files = arguments.steps.share(files);
                let follow = |path: &PathBuf| Ok((unit_name(path), session.follow_file(path, passes)?));
                let followed = files.iter().take_while(|_| !is_interrupted()).map(follow);
                let (units, modules): (Vec<_>, Vec<_>) = followed.collect::<Result<_, Failure>>()?;
                let leads =
                    units.iter().zip(&modules).flat_map(|(unit, module)| tests.add_module(unit, module)).collect();
                lines = save(leads, &arguments.out)?;
                summary(&counted(modules.len(), "module"), pipeline::total(&modules), &session)
            }
            None => {
                let tested = session.test(&arguments.steps)?;
                lines = save(tests.add_suite(&tested), &arguments.out)?;
                summary(&tested.summary(), tested.tally(), &session)
            }
        };
        tests.finish(summary, arguments)
    })?;
    lines.iter().try_for_each(|line| report.print(line))?;
    Ok(tests.judged)
}

/// The part that the flags ask for, if it is one of these.
pub fn part(arguments: &Arguments) -> Option<&'static str> {
    arguments.is_stepwise().then(|| PARTS[usize::from(arguments.steps.pipeline.is_none())])
}

fn summary(start: &str, tally: Tally, session: &Session) -> String {
    format!("{start}; {tally}; {} from the cache", session.cached())
}

fn save(leads: Vec<Lead<'_>>, out: &Path) -> Result<Vec<String>, Failure> {
    if leads.is_empty() { Ok(Vec::new()) } else { save_all(leads, &folder::create(out, folder::STEPS)?) }
}

/// The path as given, without any `./`.
fn unit_name(path: &Path) -> String {
    path.components().filter(|it| *it != Component::CurDir).collect::<PathBuf>().display().to_string()
}

impl Tests<'_> {
    /// Adds a test for each pass on each function, and gives the findings that are to be made.
    fn add_module<'m>(&mut self, unit: &str, module: &'m Followed) -> Vec<Lead<'m>> {
        self.note_judged(unit, &module.course.functions);
        // Refuted steps come first, so that their tests' names do not depend on which other steps are unknown.
        let mut steps = Vec::from_iter(&module.course.steps);
        steps.sort_by_key(|step| Tally::of([&step.rulings]).refuted == 0);
        steps.iter().for_each(|step| self.add_rulings(unit, unit, &format!(" {}", step.pass.name), &step.rulings));
        module.crash().into_iter().for_each(|crash| self.add_fault(unit, unit.to_owned(), CRASH, &crash));
        if self.faulty.contains(unit) { module.leads() } else { Vec::new() }
    }

    /// Adds a test for each function that an `opt` has changed, and gives the findings that are to be made.
    fn add_suite<'t>(&mut self, tested: &'t Tested) -> Vec<Lead<'t>> {
        let mut leads = Vec::new();
        // Line numbers change when a test is edited, so its commands are identified by their position.
        for (path, (run, number)) in
            tested.tests.iter().flat_map(|(path, runs)| runs.iter().zip(1..).map(move |it| (path, it)))
        {
            let file = unit_name(path);
            let unit = format!("{file}#{number}");
            match &run.outcome {
                Outcome::Judged(functions, rulings) => {
                    self.note_judged(&file, functions);
                    self.all.insert(unit.clone(), None);
                    self.add_rulings(&file, &unit, "", rulings);
                }
                Outcome::Skipped(reason) | Outcome::Failed(reason) => {
                    self.add_gap(&file, None, unit.clone(), SKIPPED, reason)
                }
                Outcome::Crashed(crash) => {
                    self.add_fault(&unit, unit.clone(), CRASH, &format!("opt {}", crash.description))
                }
            }
            leads.extend(lit::lead(path, run).filter(|_| self.faulty.contains(&unit)));
        }
        leads
    }

    fn note_judged<'n>(&mut self, file: &str, functions: impl IntoIterator<Item = &'n Name>) {
        self.judged.entry(format!("{}/{file}", self.part)).or_default().extend(functions.into_iter().cloned());
    }

    fn add_rulings(&mut self, file: &str, unit: &str, suffix: &str, rulings: &Rulings) {
        // A pass may have made the function.
        self.note_judged(file, rulings.functions.iter().map(|ruling| &ruling.function));
        for ruling in &rulings.functions {
            let test = format!("{unit} @{}{suffix}", Quoted(&ruling.function));
            match &ruling.verdict {
                Verdict::Identical | Verdict::Proved { .. } => _ = self.all.entry(test).or_default(),
                Verdict::Unknown { reason } => self.add_gap(file, Some(&ruling.function), test, UNKNOWN, reason),
                Verdict::Refuted { difference } => self.add_fault(unit, test, REFUTED, difference),
            }
        }
        for difference in &rulings.differences {
            let subject = difference.global.as_ref().map_or("module".to_owned(), |name| format!("@{}", Quoted(name)));
            self.add_gap(file, None, format!("{unit} {subject}{suffix}"), UNKNOWN, &difference.reason);
        }
    }

    fn add_fault(&mut self, unit: &str, test: String, kind: &str, detail: &str) {
        let test = self.free_name(test);
        let is_known = self.baseline.knows(self.part, &test, kind);
        self.faulty.extend((!is_known).then(|| unit.to_owned()));
        self.all.insert(test, Some(problem(kind, detail, is_known)));
    }

    /// Adds a test that is unknown or skipped. It is a new problem only if the baseline judged it, and does not list it
    /// as failing in this way.
    fn add_gap(&mut self, file: &str, function: Option<&Name>, test: String, kind: &str, detail: &str) {
        let (test, judged) = (self.free_name(test), self.baseline.judged(self.part, file));
        let was_judged = judged.is_some_and(|functions| function.is_none_or(|name| functions.contains(name)));
        let is_known = !was_judged || self.baseline.knows(self.part, &test, kind);
        let mut problem = problem(kind, detail, is_known);
        problem.cause.insert_str(0, if is_known { "" } else { "no longer proved: " });
        self.all.insert(test, Some(problem));
    }

    /// Returns a test name that has no problem yet. A pass may run on a function many times, and each problem needs its
    /// own test so that a known one does not mask another.
    fn free_name(&self, test: String) -> String {
        let mut names = [test.clone()].into_iter().chain((2..).map(|number| format!("{test} ({number})")));
        names.find(|name| self.all.get(name).is_none_or(Option::is_none)).expect("the names are endless")
    }

    fn finish(&mut self, summary: String, arguments: &Arguments) -> Result<Results, Failure> {
        if is_interrupted() {
            return Err(Failure::new("interrupted; the cache has the verdicts so far"));
        }
        let files = || self.judged.keys().map(|key| &key[self.part.len() + 1..]);
        for test in self.baseline.known_tests(self.part) {
            let was_fault = [REFUTED, CRASH].iter().any(|kind| self.baseline.knows(self.part, test, kind));
            let has_run = || {
                files()
                    .any(|file| test.strip_prefix(file).is_some_and(|it| it.is_empty() || it.starts_with([' ', '#'])))
            };
            if was_fault && self.all.get(test).is_none_or(Option::is_none) && has_run() {
                self.all.insert(test.to_owned(), self.baseline.unexpected_pass(self.part, test));
            }
        }
        let has_crashed = self.all.values().flatten().any(|problem| problem.kind == CRASH);
        if self.judged.values().all(BTreeSet::is_empty)
            && !has_crashed
            && arguments.steps.shard.is_none_or(|_| !self.all.is_empty())
        {
            self.all.insert("all".into(), Some(Problem::new("not-judged", "no function was judged".into())));
        }
        Ok(Results { summary, tests: std::mem::take(&mut self.all).into_iter().collect() })
    }
}

fn problem(kind: &str, detail: &str, is_known: bool) -> Problem {
    let cause = format!("{:.200}", detail.lines().next().unwrap_or_default());
    Problem { kind: kind.to_owned(), cause, detail: detail.to_owned(), is_known }
}
