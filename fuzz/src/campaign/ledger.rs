//! Keeps a campaign's record consistent with the folders of its findings.
//!
//! A folder is written before the record refers to it, and is removed only after the record has dropped it. A folder
//! that a user has modified is neither replaced nor removed.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rustix::fs::{FlockOperation, flock};

use super::identity::{Change, change_since};
use super::record::LISTED_CASES;
use super::workers::Tested;
use super::{Campaign, Cause, Limit, MERGED_FILE, RECORD_FILE, Record, Tally, Watcher};
use crate::finding::folder;
use crate::store::about;
use crate::{Case, Failure, Finding, Outcome, Stage, Stored};

/// The limit on distinct causes per pass; further ones are counted together. It keeps a command whose messages differ
/// each time from filling the memory or the disk.
const MAX_CAUSES: usize = 200;
const OTHER_CAUSES: &str = "other causes";

pub(super) struct Ledger<'a> {
    campaign: &'a Campaign,
    pub record: Record,
    /// The folder, locked against a second campaign.
    _lock: File,
}

impl<'a> Ledger<'a> {
    pub fn open(campaign: &'a Campaign) -> io::Result<Self> {
        let Campaign { origin, source, shard, limit, out, .. } = campaign;
        let lock =
            fs::create_dir_all(out).and_then(|()| File::open(out)).map_err(|error| about(out, "write", &error))?;
        if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK) {
            return Err(io::Error::other(format!("another campaign is running in {}", out.display())));
        }
        if out.join(MERGED_FILE).exists() {
            return Err(io::Error::other(format!("{} holds merged shards; give another folder", out.display())));
        }
        let turns = campaign.turns.iter().map(|turn| (turn.name.clone(), Tally::default())).collect();
        let fresh = Record { origin: origin.clone(), source: source.name(), shard: *shard, turns, ..Record::default() };
        let path = out.join(RECORD_FILE);
        let mut record = if path.exists() { Record::load(&path)? } else { fresh.clone() };
        let shards = (record.shard != *shard).then(|| ("the shard", [record.shard, *shard].map(String::from)));
        if let Some((what, [old, new])) = record.first_difference(&fresh).or(shards) {
            let advice = "give the same to resume it, or another folder";
            return Err(io::Error::other(format!(
                "{} holds a campaign with {what} `{old}`, not `{new}`; {advice}",
                out.display()
            )));
        }
        source.recall(&record.feedback);
        if let Some(change) = change_since(&record, campaign) {
            campaign.subject.health()?;
            if let Change::Optimizer(sign) = change {
                return Err(io::Error::other(format!(
                    "the optimizer has changed since the campaign in {} began: {sign}; give another folder",
                    out.display()
                )));
            }
            // All cases are judged again. The findings still fail, and stay.
            record = Record { origin: record.origin, findings: record.findings, ..fresh };
        }
        record.identity = campaign.identity.clone();
        // After a machine failure, the record may have survived while a finding's folder was lost.
        let is_lost = |finding: &&mut Finding| finding.stage == Stage::Shrunk && !out.join(&finding.name).exists();
        record.findings.iter_mut().filter(is_lost).for_each(|finding| finding.stage = Stage::Waiting);
        let planned = if let Limit::Cases(cases) = *limit { Some(cases) } else { None };
        let mut ledger = Self { campaign, record: Record { planned, complete: false, ..record }, _lock: lock };
        ledger.save().map(|()| ledger)
    }

    pub fn save(&mut self) -> io::Result<()> {
        self.record.feedback = self.campaign.source.learned();
        self.record.save(&self.campaign.out.join(RECORD_FILE))
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Finding> {
        self.record.findings.iter().filter(|finding| finding.stage == Stage::Waiting)
    }

    /// Enters the outcome of the next case. Gives its number if it is to be shrunk.
    pub fn enter_outcome(&mut self, tested: Tested, watcher: &mut dyn Watcher) -> io::Result<Option<u64>> {
        let Tested { outcome, constructs } = tested;
        let (number, tally) = (self.record.shard.number(self.record.tally.cases), Tally::of(&outcome));
        self.record.tally += tally;
        if let Some(turn) = self.campaign.turns.get(self.campaign.turn_of(number)) {
            *self.record.turns.entry(turn.name.clone()).or_default() += tally;
        }
        constructs.into_iter().for_each(|name| *self.record.coverage.entry(name).or_default() += tally);
        let Outcome::Failed(failure) = outcome else { return Ok(None) };
        let wanted = if failure.kind.is_vague() { self.campaign.shrunk_per_cause } else { 1 };
        let has_finding = self.record.findings.iter().any(|finding| finding.case == number);
        if !watcher.failed(number, &failure) || self.count(number, &failure) > wanted || has_finding {
            return Ok(None);
        }
        self.add_finding(number, &failure, Stage::Waiting).map(|()| Some(number))
    }

    /// Records the result of shrinking a waiting finding, which is `None` if the case did not fail again. Of two
    /// duplicate findings the smaller is kept, in the folder of the earlier one, unless a user has modified that
    /// folder.
    pub fn enter_shrunk(
        &mut self,
        index: usize,
        result: Option<&(Case, Failure)>,
        watcher: &mut dyn Watcher,
    ) -> io::Result<()> {
        let Some((case, failure)) = result else { return self.leave_whole(index, watcher) };
        let (out, findings) = (&self.campaign.out, &mut self.record.findings);
        let mut finding = findings[index].shrunk_to(case, failure);
        let Some(twin) = findings.iter().position(|other| other.stage == Stage::Shrunk && other.is_like(&finding))
        else {
            write_beside_others(&mut finding, out, case, failure)?;
            watcher.found(&finding);
            findings[index] = finding;
            return self.save();
        };
        let is_smaller = finding.instructions < findings[twin].instructions;
        if is_smaller && folder::is_replaceable(&out.join(&findings[twin].name)) {
            findings[twin] = Finding { name: findings[twin].name.clone(), ..finding };
            findings[twin].write(out, case, failure)?;
        }
        let dropped = out.join(findings.remove(index).name);
        self.save().and_then(|()| folder::remove_if_untouched(&dropped))
    }

    /// Records a case that hung, either in its test or in a step of its shrinking.
    pub fn enter_stuck(&mut self, number: u64, failure: &Failure, watcher: &mut dyn Watcher) -> io::Result<()> {
        if let Some(index) = self.record.findings.iter().position(|finding| finding.case == number) {
            return self.leave_whole(index, watcher);
        }
        self.record.stuck.push(number);
        watcher.failed(number, failure);
        self.count(number, failure);
        self.add_finding(number, failure, Stage::Whole)?;
        self.record.findings.last().into_iter().for_each(|finding| watcher.found(finding));
        Ok(())
    }

    fn leave_whole(&mut self, index: usize, watcher: &mut dyn Watcher) -> io::Result<()> {
        let finding = &mut self.record.findings[index];
        finding.stage = Stage::Whole;
        folder::restate(&self.campaign.out.join(&finding.name), finding)?;
        watcher.found(finding);
        self.save()
    }

    fn add_finding(&mut self, number: u64, failure: &Failure, stage: Stage) -> io::Result<()> {
        let Campaign { source, origin, turns, out, .. } = self.campaign;
        let origin = turns.get(self.campaign.turn_of(number)).map_or(origin, |turn| &turn.origin);
        let case = source.case(origin.seed, number);
        let mut finding = Finding { stage, ..Finding::new(origin, number, &case, failure) };
        write_beside_others(&mut finding, out, &case, failure)?;
        self.record.findings.push(finding);
        self.save()
    }

    /// Counts a failure, and gives how many now have its cause.
    fn count(&mut self, number: u64, failure: &Failure) -> u64 {
        let (causes, kind, pass) = (&mut self.record.causes, failure.kind, failure.pass.as_deref());
        let find = |causes: &[Cause], cause: &str| causes.iter().position(|known| known.key() == (kind, cause, pass));
        let in_pass = causes.iter().filter(|known| known.pass == failure.pass).count();
        let has_room = in_pass < MAX_CAUSES || find(causes, &failure.cause).is_some();
        let cause = if has_room { &failure.cause } else { OTHER_CAUSES };
        let index = find(causes, cause).unwrap_or_else(|| {
            causes.push(Cause {
                kind,
                cause: cause.to_owned(),
                pass: failure.pass.clone(),
                count: 0,
                cases: Vec::new(),
            });
            causes.len() - 1
        });
        let Cause { count, cases, .. } = &mut causes[index];
        cases.extend((cases.len() < LISTED_CASES).then_some(number));
        *count += 1;
        *count
    }
}

/// Writes a finding. It is renamed if its name is taken by a user's folder or by another campaign's finding.
fn write_beside_others(finding: &mut Finding, out: &Path, case: &Case, failure: &Failure) -> io::Result<()> {
    let is_free = |name: &String| folder::is_free_for(&out.join(name), &finding.origin);
    let others = (2..).map(|number| format!("{}-{number}", finding.name));
    finding.name = [finding.name.clone()].into_iter().chain(others).find(is_free).expect("some name is free");
    finding.write(out, case, failure)
}
