//! A campaign: many numbered cases, tested on several threads, with findings in a folder.
//!
//! A case depends only on the seed and its number. Workers test and shrink cases in any order, but results enter the
//! [`Record`] in case order. The record is therefore the same for any number of jobs, and it always describes a prefix
//! of the cases, which is all that resuming needs. A failure is written to disk before it is shrunk.

mod feedback;
mod identity;
mod ledger;
mod merge;
mod record;
mod workers;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use self::feedback::{Learned, Steered};
pub use self::identity::Identity;
use self::ledger::Ledger;
pub use self::merge::{MERGED_FILE, Merged};
pub use self::record::{Cause, RECORD_FILE, Record, Shard, Tally};
use self::workers::{Done, Task, Tested, Workers};
use crate::generator::Generator;
use crate::{Case, Failure, Finding, Origin, Stage, Subject, timed};

/// The longest interval between two calls of the watcher.
const TICK: Duration = Duration::from_millis(100);
/// The interval between saves of the record, which bounds the work that is lost if the process is killed.
const CHECKPOINT: Duration = Duration::from_secs(2);
/// How long a command's failure is held back before it is recorded. A job scheduler ends a job by signalling each of
/// its processes, and a command that gets the signal before the campaign does looks as if it had crashed.
const SETTLING: Duration = Duration::from_millis(500);
/// How many cases a worker gets at once, unless the subject wants more.
const CHUNK: u64 = 16;
/// How many cases in a row go to one of [`Campaign::turns`].
pub const TURN_CASES: u64 = 64;
/// How many chunks may wait for an earlier one to end.
const MAX_WAITING: usize = 1024;

/// Where cases come from.
pub trait Source: Send + Sync {
    /// The name of the source. A campaign resumes only with a source of the same name.
    fn name(&self) -> String;

    /// The case of this number.
    fn case(&self, seed: u64, number: u64) -> Case;

    /// Whether its cases are fit for [`Self::test_batch`].
    fn can_batch(&self) -> bool {
        false
    }

    /// Whether its cases can be joined into one module as they are.
    fn has_distinct_names(&self) -> bool {
        true
    }

    /// Tests a batch of its cases on `subject`.
    fn test_batch(&self, subject: &dyn Subject, cases: &[Case]) -> Vec<crate::Outcome> {
        subject.test_batch(cases)
    }

    /// A case that is generated without feedback, and so is the same for any subject.
    fn unsteered_case(&self, seed: u64, number: u64) -> Case {
        self.case(seed, number)
    }

    /// The feedback that it has gathered from the subject so far, to be stored in the record.
    fn learned(&self) -> Learned {
        Learned::new()
    }

    /// Restores the feedback from an earlier run of the campaign, so that the cases of that run stay the same.
    fn recall(&self, _learned: &Learned) {}
}

impl Source for Generator {
    fn name(&self) -> String {
        format!("generated with {}", self.allowed())
    }

    fn case(&self, seed: u64, number: u64) -> Case {
        Generator::case(self, seed, number)
    }

    fn can_batch(&self) -> bool {
        true
    }
}

/// When a campaign stops. Both limits include the work that was done before the campaign was resumed.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// After the cases below this number, of which a shard runs its share.
    Cases(u64),
    /// After this much time, plus the time to finish any pending shrinking.
    Time(Duration),
}

/// Observes a running campaign. `()` ignores all events.
#[allow(unused_variables, reason = "the default is to ignore an event")]
pub trait Watcher {
    /// Called several times a second. A break interrupts the campaign.
    fn tick(&mut self, record: &Record) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Called when a case fails. Returns whether the failure is new; if it is not, it is only counted.
    fn failed(&mut self, number: u64, failure: &Failure) -> bool {
        true
    }

    /// Called when a finding that duplicates no earlier one has been shrunk and written.
    fn found(&mut self, finding: &Finding) {}
}

impl Watcher for () {}

/// Why a campaign ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It reached its limit.
    Complete,
    /// The watcher interrupted it.
    Interrupted,
    /// The test of this case did not end, and its thread cannot be stopped. Resuming skips the case.
    Stuck(u64),
}

/// One of several subjects that share the cases of a campaign.
#[derive(Clone)]
pub struct Turn {
    /// Its name in [`Record::turns`].
    pub name: String,
    /// The thing under test.
    pub subject: Arc<dyn Subject>,
    /// What its findings record.
    pub origin: Origin,
}

/// What to test, and how.
#[derive(Clone)]
#[non_exhaustive]
pub struct Campaign {
    /// The thing under test.
    pub subject: Arc<dyn Subject>,
    /// Subjects that get [`TURN_CASES`] cases each, one after the other. If there are any, `subject` must be one of them.
    pub turns: Vec<Turn>,
    /// Where its cases come from.
    pub source: Arc<dyn Source>,
    /// The seed, and what each finding records.
    pub origin: Origin,
    /// Identifies the build of the subject, if set from [`Identity::of`]. A record of a different build is refused.
    pub identity: Identity,
    /// Which of the cases to run.
    pub shard: Shard,
    /// When to stop.
    pub limit: Limit,
    /// How many threads work.
    pub jobs: usize,
    /// How many failures with the same cause and pass are shrunk, if their kind is vague (different bugs share one
    /// cause). For other kinds only one is shrunk. The rest are only counted.
    pub shrunk_per_cause: u64,
    /// How long a test may take, if the subject does not limit its time.
    pub patience: Duration,
    /// The folder for the record and the findings.
    pub out: PathBuf,
}

impl Campaign {
    /// A campaign on generated cases with seed 0, in one shard and on one thread. Its fields can then be changed.
    pub fn new(subject: Arc<dyn Subject>, limit: Limit, out: impl Into<PathBuf>) -> Self {
        Self {
            origin: Origin::new(0, &*subject),
            subject,
            turns: Vec::new(),
            source: Arc::new(Generator::default()),
            identity: Identity::default(),
            shard: Shard::default(),
            limit,
            jobs: 1,
            shrunk_per_cause: 8,
            patience: Duration::from_secs(60),
            out: out.into(),
        }
    }

    /// Runs the campaign, or what is left of it if the folder has its record.
    pub fn run(&self, watcher: &mut dyn Watcher) -> io::Result<(Record, Ending)> {
        if self.jobs == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a campaign needs at least one job"));
        }
        let ledger = Ledger::open(self)?;
        let workers = Workers::start(self, ledger.record.stuck.clone())?;
        let next = ledger.record.tally.cases;
        let (settling, tested, shrunk) = Default::default();
        let mut run = Run { campaign: self, ledger, workers, next, settling, tested, shrunk };
        run.ledger.waiting().for_each(|finding| run.workers.send(Task::Shrink(finding.case)));
        let ending = run.until_over(watcher)?;
        run.ledger.record.complete = ending == Ending::Complete;
        run.ledger.save()?;
        Ok((run.ledger.record, ending))
    }

    /// The index in [`Self::turns`] of the subject that gets this case, or 0 if there are none.
    fn turn_of(&self, number: u64) -> usize {
        turn_of(number, self.turns.len())
    }

    fn subject_of(&self, number: u64) -> &dyn Subject {
        &**self.turns.get(self.turn_of(number)).map_or(&self.subject, |turn| &turn.subject)
    }

    /// The cases of these numbers in batches, each for one subject, as indices into `numbers`.
    fn batches(&self, numbers: &[u64]) -> Vec<Vec<usize>> {
        let mut indices: Vec<_> = (0..numbers.len()).collect();
        indices.sort_by_key(|&index| self.turn_of(numbers[index]));
        let turns = indices.chunk_by(|&one, &other| self.turn_of(numbers[one]) == self.turn_of(numbers[other]));
        turns.flat_map(|turn| turn.chunks(self.batch_size())).map(<[_]>::to_vec).collect()
    }

    /// How many cases a worker gets at once. With many shards, each has only a few cases of a turn, so it fills its
    /// batches from several cycles through the turns.
    fn chunk_size(&self) -> u64 {
        let turns = if self.shard.count > 2 { self.turns.len().max(1) } else { 1 };
        CHUNK.max((self.batch_size() * turns) as u64)
    }

    /// How many cases the subject gets at once. Batching needs a subject with its own time limit, because a batch that
    /// never ended could not be attributed to one case.
    fn batch_size(&self) -> usize {
        if self.source.can_batch() && self.subject.limits_its_time() { self.subject.batch_size() } else { 1 }
    }
}

fn turn_of(number: u64, turns: usize) -> usize {
    (number / TURN_CASES).checked_rem(turns as u64).unwrap_or(0) as usize
}

/// A campaign in progress. A place is the index of a case within the shard, counted from 0.
struct Run<'a> {
    campaign: &'a Campaign,
    ledger: Ledger<'a>,
    workers: Workers,
    /// The first place that no worker has been given.
    next: u64,
    /// Results that wait for [`SETTLING`], with the time at which each came.
    settling: VecDeque<(Instant, Done)>,
    /// Results that wait for earlier ones. Test results are keyed by their first place, and shrinking results by case.
    tested: BTreeMap<u64, Vec<Tested>>,
    shrunk: BTreeMap<u64, Option<Box<(Case, Failure)>>>,
}

impl Run<'_> {
    fn until_over(&mut self, watcher: &mut dyn Watcher) -> io::Result<Ending> {
        let (start, earlier_seconds, mut saved) = (Instant::now(), self.ledger.record.seconds, Instant::now());
        loop {
            self.hand_out();
            if self.workers.busy() == 0 && self.settling.is_empty() {
                return Ok(Ending::Complete);
            }
            let done = self.workers.receive(TICK);
            self.ledger.record.seconds = earlier_seconds + start.elapsed().as_secs_f64();
            if watcher.tick(&self.ledger.record).is_break() {
                return Ok(Ending::Interrupted);
            }
            self.campaign.subject.health()?;
            self.settle(done)?;
            self.enter_results(watcher)?;
            if let Some(number) = self.workers.stuck() {
                self.ledger.enter_stuck(number, &timed::hang(self.campaign.patience), watcher)?;
                return Ok(Ending::Stuck(number));
            }
            if saved.elapsed() > CHECKPOINT {
                self.ledger.save()?;
                saved = Instant::now();
            }
        }
    }

    /// Takes in a worker's result, and those that have waited long enough.
    fn settle(&mut self, done: Option<Done>) -> io::Result<()> {
        let is_command = self.campaign.subject.limits_its_time();
        match done {
            Some(done) if is_command && done.has_failure() => self.settling.push_back((Instant::now(), done)),
            Some(done) => self.accept(done)?,
            None => {}
        }
        while self.settling.front().is_some_and(|(came, _)| came.elapsed() > SETTLING)
            && let Some((_, done)) = self.settling.pop_front()
        {
            self.accept(done)?;
        }
        Ok(())
    }

    fn accept(&mut self, done: Done) -> io::Result<()> {
        match done {
            Done::Tested(place, outcomes) => drop(self.tested.insert(place, outcomes)),
            Done::Shrunk(number, result) => drop(self.shrunk.insert(number, result)),
            Done::Broken(message) => return Err(io::Error::other(message)),
        }
        Ok(())
    }

    fn hand_out(&mut self) {
        let Campaign { shard, limit, jobs, .. } = self.campaign;
        let size = self.campaign.chunk_size();
        let end = match *limit {
            Limit::Cases(cases) => shard.share_of(cases),
            Limit::Time(time) if self.ledger.record.seconds < time.as_secs_f64() => u64::MAX,
            Limit::Time(_) => 0,
        };
        while self.next < end && self.workers.busy() < 2 * jobs && self.tested.len() < MAX_WAITING {
            let places = self.next..end.min(self.next + size);
            self.next = places.end;
            self.workers.send(Task::Test(places));
        }
    }

    /// Records the results that are next in case order.
    fn enter_results(&mut self, watcher: &mut dyn Watcher) -> io::Result<()> {
        while let Some(outcomes) = self.tested.remove(&self.ledger.record.tally.cases) {
            for outcome in outcomes {
                if let Some(number) = self.ledger.enter_outcome(outcome, watcher)? {
                    self.workers.send(Task::Shrink(number));
                }
            }
        }
        let is_waiting = |finding: &Finding| finding.stage == Stage::Waiting;
        while let Some(index) = self.ledger.record.findings.iter().position(is_waiting)
            && let Some(result) = self.shrunk.remove(&self.ledger.record.findings[index].case)
        {
            self.ledger.enter_shrunk(index, result.as_deref(), watcher)?;
        }
        Ok(())
    }
}
