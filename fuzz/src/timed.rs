//! A time limit for a subject that runs in this process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use crate::{Case, Failure, Kind, Outcome, Subject, test_catching_panics};

/// The stack of a thread that tests.
pub(crate) const STACK_BYTES: usize = 64 << 20;

/// The limit on abandoned threads. A thread that hangs cannot be killed, and keeps a processor busy.
const MAX_ABANDONED: usize = 4;

/// Runs each test on its own thread, and abandons the thread if it takes too long. After a few threads have been
/// abandoned, all further cases are left unjudged.
pub struct Timed {
    subject: Arc<dyn Subject>,
    limit: Duration,
    abandoned: AtomicUsize,
}

impl Timed {
    /// The subject, with this limit for each test.
    pub fn new(subject: Arc<dyn Subject>, limit: Duration) -> Self {
        Self { subject, limit, abandoned: AtomicUsize::new(0) }
    }
}

impl Subject for Timed {
    fn name(&self) -> String {
        self.subject.name()
    }

    fn test(&self, case: &Case) -> Outcome {
        let (subject, case, (sender, receiver)) = (self.subject.clone(), case.clone(), mpsc::channel());
        let test = move || drop(sender.send(test_catching_panics(&*subject, &case)));
        let may_start = self.abandoned.load(Ordering::Relaxed) < MAX_ABANDONED;
        if !may_start || thread::Builder::new().stack_size(STACK_BYTES).spawn(test).is_err() {
            return Outcome::Unjudged { changed: false };
        }
        receiver.recv_timeout(self.limit).unwrap_or_else(|_| {
            self.abandoned.fetch_add(1, Ordering::Relaxed);
            hang(self.limit).into()
        })
    }

    fn limits_its_time(&self) -> bool {
        true
    }
}

/// The failure of a test in this process that took longer than `limit`.
pub(crate) fn hang(limit: Duration) -> Failure {
    Failure::new(Kind::Hang, "the test does not end", format!("the test did not end within {} s", limit.as_secs_f64()))
}
