//! Campaigns on subjects that misbehave in this process.

use std::sync::Arc;
use std::time::Duration;

use thimble_fuzz::campaign::{Campaign, Ending, Limit, Shard};
use thimble_fuzz::{Case, Features, Kind, Origin, Outcome, Stage, Subject, Timed};

struct Faulty(fn(&Case));

impl Subject for Faulty {
    fn name(&self) -> String {
        "faulty".to_owned()
    }

    fn test(&self, case: &Case) -> Outcome {
        self.0(case);
        Outcome::Passed { changed: true }
    }
}

fn campaign(fault: fn(&Case), out: &tempfile::TempDir) -> Campaign {
    Campaign {
        subject: Arc::new(Faulty(fault)),
        source: Arc::new(Features::all()),
        origin: Origin::default(),
        shard: Shard::default(),
        limit: Limit::Cases(40),
        jobs: 2,
        shrunk_per_cause: 8,
        patience: Duration::from_secs(3),
        out: out.path().to_owned(),
    }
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
