//! The parts of a gate that test the optimizer: saved cases and seeded fuzzing. Each is a campaign in a new folder, so
//! that it never resumes an earlier run and reuses its results.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use thimble_fuzz::campaign::{Campaign, Ending, Limit, RECORD_FILE, Record, Source, Watcher};
use thimble_fuzz::generator::Generator;
use thimble_fuzz::{Case, Features, Finding, Kind, Outcome, Subject, test_catching_panics};

use super::Arguments;
use super::baseline::Baseline;
use super::folder::{self, FUZZ, SAVED};
use super::report::{Problem, Report, Results};
use crate::fuzz::files::{modules_under, read_saved};
use crate::fuzz::progress::{Progress, summary};
use crate::fuzz::subject::Chosen;
use crate::outcome::Failure;

/// A gate must end soon, and a few examples are enough to act on.
const SHRUNK_PER_CAUSE: u64 = 2;
const NOT_JUDGED: &str = "not-judged";

/// Everything that the two parts need. It is built first, so that bad input is reported before any time is spent.
pub struct Campaigns<'a> {
    arguments: &'a Arguments,
    baseline: &'a Baseline,
    chosen: Chosen,
    base: Option<Arc<dyn Subject>>,
    saved_paths: Vec<PathBuf>,
    saved: Arc<Saved>,
}

struct Saved(Vec<Case>);

impl Source for Saved {
    fn name(&self) -> String {
        "saved cases".to_owned()
    }

    fn case(&self, _: u64, number: u64) -> Case {
        self.0[number as usize].clone()
    }
}

impl<'a> Campaigns<'a> {
    pub fn prepare(arguments: &'a Arguments, baseline: &'a Baseline) -> Result<Self, Failure> {
        let chosen = arguments.subject.choose(baseline.seed)?.with_generator(baseline.generator());
        let base = arguments.base.as_ref().map(|command| arguments.subject.with_command(command).choose(baseline.seed));
        let base = base.transpose()?.map(|base| base.subject);
        let saved_paths =
            arguments.saved.iter().map(|folder| modules_under(folder)).collect::<Result<Vec<_>, _>>()?.concat();
        let saved = Arc::new(Saved(saved_paths.iter().map(|path| read_saved(path)).collect::<Result<_, _>>()?));
        Ok(Self { arguments, baseline, chosen, base, saved_paths, saved })
    }

    pub fn run(&self, report: &mut Report) -> Result<(), Failure> {
        if !self.saved_paths.is_empty() {
            report.add(SAVED, || self.saved_cases())?;
        }
        report.add(FUZZ, || self.generated_cases())
    }

    fn saved_cases(&self) -> Result<Results, Failure> {
        let name = |number: u64| self.saved_paths[number as usize].display().to_string();
        let count = self.saved_paths.len() as u64;
        let (record, mut problems) = self.campaign(SAVED, self.saved.clone(), count, &name)?;
        for number in (0..record.tally.cases).filter(|_| record.tally.unjudged > 0) {
            if !problems.contains_key(&number) {
                problems.extend(self.if_not_judged(number, &name(number)).map(|problem| (number, problem)));
            }
        }
        self.health()?;
        let mut problem =
            |number| problems.remove(&number).or_else(|| self.baseline.unexpected_pass(SAVED, &name(number)));
        let tests = (0..count).filter(|&number| number < record.tally.cases || record.stuck.contains(&number));
        Ok(Results { summary: summary(&record), tests: tests.map(|number| (name(number), problem(number))).collect() })
    }

    /// Reports a saved case that cannot be judged, because it no longer tests what it was saved for.
    fn if_not_judged(&self, number: u64, name: &str) -> Option<Problem> {
        let case = &self.saved.0[number as usize];
        let is_unjudged = |subject: &dyn Subject| match test_catching_panics(subject, case) {
            Outcome::Failed(failure) => has_no_judged_run(&failure),
            outcome => matches!(outcome, Outcome::Unjudged { .. }),
        };
        is_unjudged(&*self.chosen.subject).then(|| Problem {
            is_known: self.base.as_deref().map_or_else(|| self.baseline.knows(SAVED, name, NOT_JUDGED), is_unjudged),
            ..Problem::new(NOT_JUDGED, "no run of the case could be judged".to_owned())
        })
    }

    fn generated_cases(&self) -> Result<Results, Failure> {
        let name = |number: u64| format!("case {number}");
        // Feedback would make the cases depend on the optimizer, while a baseline identifies them only by number.
        let generator = Arc::new(Generator::new(self.baseline.generator(), Features::all()));
        let (record, mut problems) = self.campaign(FUZZ, generator, self.baseline.cases.get(), &name)?;
        let shortfall = shortfall(&record, &problems);
        let known = self.baseline.known_tests(FUZZ).filter_map(|test| test.strip_prefix("case ")?.parse().ok());
        let passed: Vec<u64> =
            known.filter(|number| *number < record.tally.cases && !problems.contains_key(number)).collect();
        let unexpected = |number| Some((number, self.baseline.unexpected_pass(FUZZ, &name(number))?));
        problems.extend(passed.into_iter().filter_map(unexpected));
        let failed = problems.into_iter().map(|(number, problem)| (name(number), Some(problem)));
        let tests = [("something was tested".to_owned(), shortfall)].into_iter().chain(failed).collect();
        Ok(Results { summary: summary(&record), tests })
    }

    fn health(&self) -> Result<(), Failure> {
        self.base.iter().chain([&self.chosen.subject]).try_for_each(|subject| subject.health()).map_err(Failure::new)
    }

    /// Runs one part. Its folder stays only if it has findings.
    fn campaign(
        &self,
        part: &'static str,
        source: Arc<dyn Source>,
        cases: u64,
        name: &dyn Fn(u64) -> String,
    ) -> Result<(Record, BTreeMap<u64, Problem>), Failure> {
        let parent = &self.arguments.out;
        let is_new = !parent.exists();
        let folder = folder::create(parent, part)?;
        let mut campaign = self.chosen.campaign(source, Limit::Cases(cases), self.arguments.jobs, folder.clone());
        campaign.shrunk_per_cause = SHRUNK_PER_CAUSE;
        let progress = Progress::new(&campaign);
        let mut sorter = Sorter { gate: self, campaign: &campaign, part, name, progress, problems: BTreeMap::new() };
        let (record, ending) = campaign.run(&mut sorter).map_err(Failure::new)?;
        if record.findings.is_empty() {
            // If a user has added anything to the folder, the removal fails and the folder stays.
            let _ = fs::remove_file(folder.join(RECORD_FILE)).and_then(|()| fs::remove_dir(&folder));
            if is_new {
                let _ = fs::remove_dir(parent);
            }
        }
        self.health()?;
        match ending {
            Ending::Interrupted => return Err(Failure::new("the gate was interrupted")),
            // The cases after it have not run, so the gate must fail even if this hang is known.
            Ending::Stuck(number) => sorter.problems.entry(number).or_insert_with(stuck).is_known = false,
            Ending::Complete => {}
        }
        Ok((record, sorter.problems))
    }
}

fn stuck() -> Problem {
    Problem::new("hang", "a test does not end".to_owned())
}

/// Reports a run that tested too little. An unrunnable result counts as unjudged, even if it is a known failure.
fn shortfall(record: &Record, problems: &BTreeMap<u64, Problem>) -> Option<Problem> {
    let unrunnable = problems.values().filter(|problem| problem.kind == Kind::Unrunnable.name()).count() as u64;
    let mut tally = record.tally;
    (tally.unjudged, tally.failed) = (tally.unjudged + unrunnable, tally.failed.saturating_sub(unrunnable));
    tally.shortfall(&record.origin).map(|cause| Problem::new("nothing-tested", cause.to_owned()))
}

/// Whether only the search for a proof has failed, and no run was judged.
fn has_no_judged_run(failure: &thimble_fuzz::Failure) -> bool {
    matches!(failure.without_proof, Some(Outcome::Unjudged { .. }))
}

/// The kind under which a baseline lists a failure. A saved case that is both unproved and unjudged gets its own kind,
/// so that a known lack of proof does not mask the lack of a judged run.
fn kind_in(part: &str, failure: &thimble_fuzz::Failure) -> String {
    match part == SAVED && has_no_judged_run(failure) {
        true => format!("{}, {NOT_JUDGED}", failure.kind),
        false => failure.kind.to_string(),
    }
}

/// Separates known failures from new ones. The campaign creates findings only for new ones.
struct Sorter<'a> {
    gate: &'a Campaigns<'a>,
    campaign: &'a Campaign,
    part: &'static str,
    name: &'a dyn Fn(u64) -> String,
    progress: Progress,
    problems: BTreeMap<u64, Problem>,
}

impl Watcher for Sorter<'_> {
    fn tick(&mut self, record: &Record) -> ControlFlow<()> {
        self.progress.tick(record)
    }

    fn failed(&mut self, number: u64, failure: &thimble_fuzz::Failure) -> bool {
        let kind = kind_in(self.part, failure);
        let is_known = match &self.gate.base {
            Some(base) => {
                let case = self.campaign.source.case(self.campaign.origin.seed, number);
                // A failure shown by a run is new if the base fails only for lack of a proof.
                let is_as_plain =
                    |old: &thimble_fuzz::Failure| old.without_proof.is_none() || failure.without_proof.is_some();
                let outcome = test_catching_panics(&**base, &case);
                matches!(outcome, Outcome::Failed(old) if kind_in(self.part, &old) == kind && is_as_plain(&old))
            }
            None => self.gate.baseline.knows(self.part, &(self.name)(number), &kind),
        };
        let blame = failure.pass.as_ref().map_or(String::new(), |pass| format!("\nThe pass at fault is {pass}."));
        let problem =
            Problem { detail: failure.detail.clone() + &blame, is_known, ..Problem::new(&kind, failure.cause.clone()) };
        self.problems.insert(number, problem);
        !is_known
    }

    fn found(&mut self, finding: &Finding) {
        self.progress.found(finding);
        if let Some(problem) = self.problems.get_mut(&finding.case) {
            problem.detail += &format!("\nThe finding is in {}", self.campaign.out.join(&finding.name).display());
        }
    }
}
