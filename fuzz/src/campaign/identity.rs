//! Detects whether the optimizer behind a subject's name has changed since a record was written.
//!
//! No single signal is enough. File digests reveal a change that affects few cases, but miss a change in a library that
//! a wrapper loads. Results reveal a change anywhere, but only if it affects the sampled cases.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::time::{Duration, Instant};

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::{Campaign, Record};
use crate::{Case, Kind, Outcome, Stage, Subject};

/// The number of the first case of the sample. Its cases are the same for each shard, however far a campaign goes.
const SAMPLE_START: u64 = 1 << 40;
/// How many cases the sample has at least.
const SAMPLE_SIZE: usize = 8;
/// How long recorded cases are replayed before the campaign resumes.
const REPLAY_TIME: Duration = Duration::from_secs(3);

/// Distinguishes one build of an optimizer from another. Anything that varies from run to run is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    /// The digest of each of [`Subject::files`].
    pub files: BTreeMap<String, String>,
    /// The digest of its output on a sample of cases.
    pub results: Option<String>,
}

impl Identity {
    /// Computes the identity of a campaign's subject twice, and keeps the parts that are the same both times.
    pub fn of(campaign: &Campaign) -> Self {
        let Campaign { subject, source, origin, .. } = campaign;
        let batch_size = if source.has_distinct_names() { campaign.batch_size() } else { 1 };
        let numbers = (SAMPLE_START..).take(batch_size.max(SAMPLE_SIZE));
        let sample: Vec<_> = numbers.map(|number| source.unsteered_case(origin.seed, number)).collect();
        let results = || {
            let mut digests = sample.chunks(batch_size).map(|batch| subject.digest_of_results(batch));
            digests.try_fold(0, |all, digest| Some(crate::case_seed(all, digest?))).map(|all| format!("{all:016x}"))
        };
        let mut files = file_digests(&**subject);
        let results = results().filter(|first| results().as_ref() == Some(first));
        let later = file_digests(&**subject);
        files.retain(|name, digest| later.get(name) == Some(digest));
        Self { files, results }
    }

    /// Whether both have results, and those differ.
    pub(super) fn has_other_results(&self, other: &Self) -> bool {
        self.results.as_ref().zip(other.results.as_ref()).is_some_and(|(own, other)| own != other)
    }
}

fn file_digests(subject: &dyn Subject) -> BTreeMap<String, String> {
    let digest = |(name, path)| {
        let mut hasher = FxHasher::default();
        hasher.write(&std::fs::read(path).ok()?);
        Some((name, format!("{:016x}", hasher.finish())))
    };
    subject.files().into_iter().filter_map(digest).collect()
}

/// Why a record does not describe what a campaign would find.
pub(super) enum Change {
    /// The optimizer has changed. The string describes the evidence.
    Optimizer(String),
    /// A case that used to pass now fails, and the record has no identity. The release that wrote such records accepted
    /// more results, so the optimizer may be unchanged.
    Verdict,
}

/// What has changed since a record was written, if anything shows.
pub(super) fn change_since(record: &Record, campaign: &Campaign) -> Option<Change> {
    let (old, new) = (&record.identity, &campaign.identity);
    if let Some((name, _)) = new.files.iter().find(|&(name, new)| old.files.get(name).is_some_and(|old| old != new)) {
        return Some(Change::Optimizer(format!("{name} has other contents")));
    } else if old.has_other_results(new) {
        return Some(Change::Optimizer("it gives other results".to_owned()));
    } else if !campaign.subject.limits_its_time() {
        // A replay could hang, and only a worker thread can be abandoned.
        return None;
    } else if let Some(number) = mended_case(record, campaign) {
        return Some(Change::Optimizer(format!("case {number} failed, and does not now")));
    }
    broken_case(record, campaign).map(|number| match *old == Identity::default() && old != new {
        true => Change::Verdict,
        false => Change::Optimizer(format!("case {number} fails, and did not before")),
    })
}

/// Whether the same optimizer reproduces this kind of failure every time. A hang depends on the machine's load.
fn is_repeatable(kind: Kind) -> bool {
    kind != Kind::Hang
}

/// The case of a recorded finding that now passes when it is replayed. Only shrunk findings are tried, because they
/// have failed many times in a row.
fn mended_case(record: &Record, campaign: &Campaign) -> Option<u64> {
    let findings =
        record.findings.iter().filter(|finding| finding.stage == Stage::Shrunk && is_repeatable(finding.kind));
    findings.map(|finding| finding.case).find(|&number| {
        !matches!(
            campaign.subject_of(number).test(&campaign.source.case(record.origin.seed, number)),
            Outcome::Failed(_)
        )
    })
}

/// One of the first cases that fails, although the record says that it did not.
fn broken_case(record: &Record, campaign: &Campaign) -> Option<u64> {
    let (start, mut numbers) = (Instant::now(), cases_without_failure(record).peekable());
    while numbers.peek().is_some() && start.elapsed() < REPLAY_TIME {
        let mut batch = Vec::from_iter(numbers.next());
        let turn = campaign.turn_of(batch[0]);
        while batch.len() < campaign.batch_size()
            && let Some(number) = numbers.next_if(|&number| campaign.turn_of(number) == turn)
        {
            batch.push(number);
        }
        let cases: Vec<Case> = batch.iter().map(|&number| campaign.source.case(record.origin.seed, number)).collect();
        // A failure that occurs only in a batch depends on the other cases of the batch, so it is ignored.
        let fails_alone = |outcome: &Outcome| matches!(outcome, Outcome::Failed(failure) if is_repeatable(failure.kind) && failure.before.is_none());
        if let Some(place) =
            campaign.source.test_batch(campaign.subject_of(batch[0]), &cases).iter().position(fails_alone)
        {
            return Some(batch[place]);
        }
    }
    None
}

/// The cases that the record shows not to have failed. The record lists only the first failures of each cause, so
/// nothing is known past the end of a truncated list.
fn cases_without_failure(record: &Record) -> impl Iterator<Item = u64> {
    let failed: BTreeSet<_> = record.causes.iter().flat_map(|cause| &cause.cases).collect();
    let cut_short = record.causes.iter().filter(|cause| cause.count > cause.cases.len() as u64);
    let end = cut_short.filter_map(|cause| cause.cases.last().copied()).min().unwrap_or(u64::MAX);
    let has_each_cause = record.causes.iter().map(|cause| cause.count).sum::<u64>() >= record.tally.failed;
    let numbers = (0..record.tally.cases).map(|place| record.shard.number(place));
    numbers.take_while(move |&number| has_each_cause && number < end).filter(move |number| !failed.contains(number))
}
