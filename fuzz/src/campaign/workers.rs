//! The worker threads that test and shrink, and the watchdog that detects a stuck one.
//!
//! The threads are never joined, because a campaign must be able to end on Ctrl-C, and when a test hangs.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::Campaign;
use crate::outline::constructs;
use crate::shrink::{DEFAULT_TESTS, shrink};
use crate::timed::STACK_BYTES;
use crate::{Case, External, Failure, Outcome, Subject, test_catching_panics};

const IDLE: u64 = u64::MAX;

pub(super) enum Task {
    /// Test the shard's cases at these places.
    Test(Range<u64>),
    /// Shrink the case of this number.
    Shrink(u64),
}

pub(super) enum Done {
    /// The first place, and the outcomes from there.
    Tested(u64, Vec<Tested>),
    /// The case's number, and the shrunk case with its failure if it failed again.
    Shrunk(u64, Option<Box<(Case, Failure)>>),
    /// The fuzzer itself panicked.
    Broken(String),
}

impl Done {
    /// Whether this result involves a failed test.
    pub fn has_failure(&self) -> bool {
        let Self::Tested(_, cases) = self else { return true };
        cases.iter().any(|case| matches!(case.outcome, Outcome::Failed(_)))
    }
}

/// The outcome of a case, and the IR constructs that it contains.
pub(super) struct Tested {
    pub outcome: Outcome,
    pub constructs: Vec<String>,
}

impl Tested {
    fn new(case: &Case, outcome: Outcome) -> Self {
        Self { outcome, constructs: constructs(&case.module) }
    }
}

pub(super) struct Workers {
    tasks: Sender<Task>,
    results: Receiver<Done>,
    busy: usize,
    watches: Vec<Watch>,
    patience: Option<Duration>,
    last_look: Instant,
}

/// A worker's heartbeat.
#[derive(Default)]
struct Pulse {
    /// The case that it works on, or [`IDLE`].
    case: AtomicU64,
    tests_begun: AtomicU64,
}

#[derive(Default)]
struct Watch {
    pulse: Arc<Pulse>,
    tests_begun: u64,
    silence: Duration,
}

impl Workers {
    /// Starts the threads. They skip the cases in `skipped`.
    pub fn start(campaign: &Campaign, skipped: Vec<u64>) -> io::Result<Self> {
        let ((tasks, task_queue), (result_queue, results)) = (unbounded(), unbounded());
        let watches: Vec<_> = (0..campaign.jobs).map(|_| Watch::default()).collect();
        for watch in &watches {
            watch.pulse.case.store(IDLE, Relaxed);
            let worker = Worker { campaign: campaign.clone(), pulse: watch.pulse.clone(), skipped: skipped.clone() };
            let (tasks, results): (Receiver<Task>, Sender<Done>) = (task_queue.clone(), result_queue.clone());
            let work = move || tasks.iter().try_for_each(|task| results.send(worker.perform(task)).map_err(drop));
            thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
        }
        let patience = (!campaign.subject.limits_its_time()).then_some(campaign.patience);
        Ok(Self { tasks, results, busy: 0, watches, patience, last_look: Instant::now() })
    }

    /// How many tasks have no result yet.
    pub fn busy(&self) -> usize {
        self.busy
    }

    pub fn send(&mut self, task: Task) {
        self.busy += 1;
        self.tasks.send(task).expect("workers last as long as their queue");
    }

    pub fn receive(&mut self, timeout: Duration) -> Option<Done> {
        self.results.recv_timeout(timeout).ok().inspect(|_| self.busy -= 1)
    }

    /// The case on which a worker has been silent for too long.
    pub fn stuck(&mut self) -> Option<u64> {
        // A long gap means that the whole process was suspended, so it counts as one second at most.
        let passed = std::mem::replace(&mut self.last_look, Instant::now()).elapsed().min(Duration::from_secs(1));
        let patience = self.patience?;
        self.watches.iter_mut().find_map(|watch| {
            let (case, tests_begun) = (watch.pulse.case.load(Relaxed), watch.pulse.tests_begun.load(Relaxed));
            let is_alive = std::mem::replace(&mut watch.tests_begun, tests_begun) != tests_begun || case == IDLE;
            watch.silence = if is_alive { Duration::ZERO } else { watch.silence + passed };
            (watch.silence > patience).then_some(case)
        })
    }
}

struct Worker {
    campaign: Campaign,
    pulse: Arc<Pulse>,
    skipped: Vec<u64>,
}

impl Worker {
    fn perform(&self, task: Task) -> Done {
        let done = panic::catch_unwind(AssertUnwindSafe(|| match task {
            Task::Test(places) => Done::Tested(places.start, self.test_all(places)),
            Task::Shrink(number) => Done::Shrunk(number, self.shrink(number)),
        }));
        let case = self.pulse.case.swap(IDLE, Relaxed);
        done.unwrap_or_else(|_| {
            Done::Broken(format!("the fuzzer itself panicked near case {case}; this is a bug in Thimble"))
        })
    }

    fn case(&self, number: u64) -> Case {
        self.pulse.case.store(number, Relaxed);
        self.campaign.source.case(self.campaign.origin.seed, number)
    }

    fn test_all(&self, places: Range<u64>) -> Vec<Tested> {
        let numbers: Vec<_> = places.map(|place| self.campaign.shard.number(place)).collect();
        let mut tested = BTreeMap::new();
        for batch in self.campaign.batches(&numbers) {
            tested.extend(
                batch.iter().copied().zip(self.test_batch(batch.iter().map(|&index| numbers[index]).collect())),
            );
        }
        tested.into_values().collect()
    }

    fn test_batch(&self, numbers: Vec<u64>) -> Vec<Tested> {
        if numbers.iter().all(|number| self.skipped.contains(number)) {
            let skipped = |_| Tested { outcome: Outcome::Unjudged { changed: false }, constructs: Vec::new() };
            return numbers.iter().map(skipped).collect();
        }
        let (subject, cases) =
            (self.subject_of(numbers[0]), numbers.iter().map(|&it| self.case(it)).collect::<Vec<_>>());
        let mut outcomes = match &cases[..] {
            [case] => vec![test_catching_panics(&subject, case)],
            cases => self.campaign.source.test_batch(subject.subject, cases),
        };
        if let Some(command) = subject.as_command() {
            let failed = cases.iter().zip(&mut outcomes).filter_map(|(case, outcome)| match outcome {
                Outcome::Failed(failure) => Some((case, &mut **failure)),
                _ => None,
            });
            command.blame(&mut failed.collect::<Vec<_>>());
        }
        cases.iter().zip(outcomes).map(|(case, outcome)| Tested::new(case, outcome)).collect()
    }

    fn shrink(&self, number: u64) -> Option<Box<(Case, Failure)>> {
        let (subject, case) = (self.subject_of(number), self.case(number));
        let Outcome::Failed(failure) = test_catching_panics(&subject, &case) else { return None };
        Some(Box::new(shrink(&subject, case, *failure, DEFAULT_TESTS, &mut |_| ())))
    }

    fn subject_of(&self, number: u64) -> Pulsing<'_> {
        Pulsing { subject: self.campaign.subject_of(number), pulse: &self.pulse }
    }
}

/// Wraps a subject, and sends a heartbeat at the start of each test.
struct Pulsing<'a> {
    subject: &'a dyn Subject,
    pulse: &'a Pulse,
}

impl Subject for Pulsing<'_> {
    fn name(&self) -> String {
        self.subject.name()
    }

    fn test(&self, case: &Case) -> Outcome {
        self.pulse.tests_begun.fetch_add(1, Relaxed);
        self.subject.test(case)
    }

    fn hurried(&self) -> Option<Box<dyn Subject>> {
        self.subject.hurried()
    }

    fn as_command(&self) -> Option<&External> {
        self.subject.as_command()
    }
}
