//! The parts of a gate that test the optimizer: saved cases and seeded fuzzing. Each is a campaign in a new folder,
//! so that no result of an earlier run can stand in for this one's.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use thimble_fuzz::campaign::{Campaign, Ending, Limit, Record, Source, Tally, Watcher};
use thimble_fuzz::{Case, Features, Finding, Outcome, Subject, test_catching_panics};

use super::Arguments;
use super::baseline::Baseline;
use super::report::{Problem, Report, Results};
use crate::fuzz::files::{modules_under, read_saved};
use crate::fuzz::progress::{Progress, summary};
use crate::fuzz::subject::Chosen;
use crate::outcome::Failure;

/// A gate must end soon, and a few examples are enough to act on.
const SHRUNK_PER_CAUSE: u64 = 2;
const NOT_JUDGED: &str = "not-judged";

/// All that the two parts need. Making it finds bad input before any time is spent.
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
        let chosen = arguments.subject.choose(baseline.seed)?;
        let base = arguments.base.as_ref().map(|command| arguments.subject.with_command(command).choose(baseline.seed));
        let base = base.transpose()?.map(|base| base.subject);
        let saved_paths =
            arguments.saved.iter().map(|folder| modules_under(folder)).collect::<Result<Vec<_>, _>>()?.concat();
        let saved = Arc::new(Saved(saved_paths.iter().map(|path| read_saved(path)).collect::<Result<_, _>>()?));
        Ok(Self { arguments, baseline, chosen, base, saved_paths, saved })
    }

    pub fn run(&self, report: &mut Report) -> Result<(), Failure> {
        if !self.saved_paths.is_empty() {
            report.add("saved", || self.saved_cases())?;
        }
        report.add("fuzz", || self.generated_cases())
    }

    fn saved_cases(&self) -> Result<Results, Failure> {
        let name = |number: u64| self.saved_paths[number as usize].display().to_string();
        let count = self.saved_paths.len() as u64;
        let (record, mut problems) = self.campaign("saved", self.saved.clone(), count, &name)?;
        for number in (0..record.tally.cases).filter(|_| record.tally.unjudged > 0) {
            if !problems.contains_key(&number) {
                problems.extend(self.if_not_judged(number, &name(number)).map(|problem| (number, problem)));
            }
        }
        let tests = (0..count).filter(|&number| number < record.tally.cases || record.stuck.contains(&number));
        Ok(Results {
            summary: summary(&record),
            tests: tests.map(|number| (name(number), problems.remove(&number))).collect(),
        })
    }

    /// A saved case that is not judged has stopped testing what it was saved for.
    fn if_not_judged(&self, number: u64, name: &str) -> Option<Problem> {
        let case = &self.saved.0[number as usize];
        let is_unjudged =
            |subject: &dyn Subject| matches!(test_catching_panics(subject, case), Outcome::Unjudged { .. });
        is_unjudged(&*self.chosen.subject).then(|| Problem {
            is_known: self.base.as_deref().map_or_else(|| self.baseline.knows("saved", name, NOT_JUDGED), is_unjudged),
            ..Problem::new(NOT_JUDGED, "no run of the case could be judged".to_owned())
        })
    }

    fn generated_cases(&self) -> Result<Results, Failure> {
        let name = |number: u64| format!("case {number}");
        let (record, problems) = self.campaign("fuzz", Arc::new(Features::all()), self.baseline.cases.get(), &name)?;
        let failed = problems.into_iter().map(|(number, problem)| (name(number), Some(problem)));
        let tests = [("something was tested".to_owned(), vacuity(record.tally))].into_iter().chain(failed).collect();
        Ok(Results { summary: summary(&record), tests })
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
        let folder =
            fs::create_dir_all(parent).and_then(|()| tempfile::TempDir::with_prefix_in(format!("{part}-"), parent));
        let mut folder =
            folder.map_err(|error| Failure::new(format_args!("cannot write {}: {error}", parent.display())))?;
        let mut campaign =
            self.chosen.campaign(source, Limit::Cases(cases), self.arguments.jobs, folder.path().to_owned());
        campaign.shrunk_per_cause = SHRUNK_PER_CAUSE;
        let progress = Progress::new(&campaign);
        let mut sorter = Sorter { gate: self, campaign: &campaign, part, name, progress, problems: BTreeMap::new() };
        let (record, ending) = campaign.run(&mut sorter).map_err(Failure::new)?;
        folder.disable_cleanup(!record.findings.is_empty());
        drop(folder);
        if is_new && record.findings.is_empty() {
            let _ = fs::remove_dir(parent);
        }
        match ending {
            Ending::Interrupted => return Err(Failure::new("the gate was interrupted")),
            // The cases after it have not run, so this can never pass.
            Ending::Stuck(number) => sorter.problems.entry(number).or_insert_with(stuck).is_known = false,
            Ending::Complete => {}
        }
        Ok((record, sorter.problems))
    }
}

fn stuck() -> Problem {
    Problem::new("hang", "a test does not end".to_owned())
}

/// A run in which nothing was changed, or little judged, shows nothing: any miscompile may hide in the rest.
fn vacuity(Tally { cases, changed, unjudged, failed, .. }: Tally) -> Option<Problem> {
    let checks = [
        (changed == 0, "the optimizer changed no case"),
        (unjudged + failed == cases, "no case was judged right"),
        (unjudged > cases / 2, "most cases were not judged"),
    ];
    checks.into_iter().find(|(holds, _)| *holds).map(|(_, cause)| Problem::new("nothing-tested", cause.to_owned()))
}

/// Tells known failures from new ones, of which alone the campaign makes findings.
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
        let is_known = match &self.gate.base {
            Some(base) => {
                let case = self.campaign.source.case(self.campaign.origin.seed, number);
                matches!(test_catching_panics(&**base, &case), Outcome::Failed(old) if old.kind == failure.kind)
            }
            None => self.gate.baseline.knows(self.part, &(self.name)(number), failure.kind.name()),
        };
        let problem = Problem {
            detail: failure.detail.clone(),
            is_known,
            ..Problem::new(failure.kind.name(), failure.cause.clone())
        };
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
