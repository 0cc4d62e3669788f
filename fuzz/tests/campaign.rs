//! Campaigns on subjects that misbehave in this process.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use thimble_fuzz::campaign::{Campaign, Ending, Limit, Record, Watcher};
use thimble_fuzz::{Case, Failure, Features, Kind, Outcome, Stage, Subject, Timed};

struct Faulty(fn(&Case));

impl Subject for Faulty {
    fn name(&self) -> String {
        "faulty".to_owned()
    }

    fn test(&self, case: &Case) -> Outcome {
        self.0(case);
        Outcome::Passed { changed: true }
    }

    fn batch_size(&self) -> usize {
        8
    }
}

fn campaign(fault: fn(&Case), out: &tempfile::TempDir) -> Campaign {
    let mut campaign = Campaign::new(Arc::new(Faulty(fault)), Limit::Cases(40), out.path());
    (campaign.jobs, campaign.patience) = (2, Duration::from_secs(3));
    campaign
}

#[test]
fn panics_at_one_place_are_one_small_finding() {
    let out = tempfile::tempdir().unwrap();
    let (record, ending) =
        campaign(|case| assert!(!case.module.to_string().contains(" xor ")), &out).run(&mut ()).unwrap();
    let [finding] = &record.findings[..] else { panic!("{record:?}") };
    assert_eq!(
        (ending, finding.kind, finding.stage, finding.instructions),
        (Ending::Complete, Kind::Crash, Stage::Shrunk, 2)
    );
    assert!(record.tally.failed > 5 && record.causes[0].count == record.tally.failed);
}

#[test]
fn a_test_that_never_ends_is_saved_and_then_skipped() {
    let out = tempfile::tempdir().unwrap();
    let stall = |case: &Case| {
        while case.module.function("f21").is_some() {
            std::thread::park();
        }
    };
    assert_eq!(campaign(stall, &out).run(&mut ()).unwrap().1, Ending::Stuck(21));
    assert!(out.path().join("hang-21/before.ll").exists());
    let (record, ending) = campaign(stall, &out).run(&mut ()).unwrap();
    assert_eq!((ending, record.tally.cases, record.findings.len()), (Ending::Complete, 40, 1));
}

#[test]
fn a_time_limit_turns_a_stall_into_a_hang() {
    let stall = |_: &Case| loop {
        std::thread::park();
    };
    let outcome =
        Timed::new(Arc::new(Faulty(stall)), Duration::from_millis(1)).test(&Case::generate(0, 0, Features::all()));
    assert!(matches!(outcome, Outcome::Failed(failure) if failure.kind == Kind::Hang));
}

/// A command that receives a job scheduler's signal before the campaign does, and fails from then on.
struct Signalled(AtomicBool);

impl Subject for Signalled {
    fn name(&self) -> String {
        "signalled".to_owned()
    }

    fn test(&self, _: &Case) -> Outcome {
        self.0.store(true, Ordering::Relaxed);
        Failure::new(Kind::Crash, "signal 15", "").into()
    }

    fn limits_its_time(&self) -> bool {
        true
    }
}

/// Gets the same signal a tick after the command.
struct Late(Arc<Signalled>, bool);

impl Watcher for Late {
    fn tick(&mut self, _: &Record) -> ControlFlow<()> {
        let is_due = std::mem::replace(&mut self.1, self.0.0.load(Ordering::Relaxed));
        if is_due { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[test]
fn a_command_that_dies_with_its_campaign_is_no_finding() {
    let (out, subject) = (tempfile::tempdir().unwrap(), Arc::new(Signalled(AtomicBool::new(false))));
    let campaign = Campaign::new(subject.clone(), Limit::Cases(1), out.path());
    let (record, ending) = campaign.run(&mut Late(subject, false)).unwrap();
    assert_eq!((ending, record.complete, record.tally.cases, record.findings), (Ending::Interrupted, false, 0, vec![]));
}

#[test]
fn a_campaign_that_could_not_test_its_subject_is_refused() {
    let out = tempfile::tempdir().unwrap();
    let mut first = campaign(|_| {}, &out);
    first.run(&mut ()).unwrap();
    let other = Campaign::new(Arc::new(Signalled(AtomicBool::new(false))), first.limit, out.path());
    assert!(other.run(&mut ()).unwrap_err().to_string().contains("the subject `faulty`"));
    first.jobs = 0;
    assert!(first.run(&mut ()).is_err());
}
