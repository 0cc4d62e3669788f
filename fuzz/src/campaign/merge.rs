//! Joins the shards of a campaign, and campaigns with different subjects. The result depends on neither their order nor
//! how often each was resumed.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use thimble_validate::dice::digest;

use super::record::LISTED_CASES;
use super::{Cause, RECORD_FILE, Record, Tally};
use crate::finding::folder;
use crate::store::about;
use crate::{Finding, Origin, Stage, Stored};

/// The name of the record's file in a folder of merged shards.
pub const MERGED_FILE: &str = "merged.json";

/// What some shards have done together. Those of several campaigns are numbered one campaign after the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Merged {
    /// Their seed, subject and versions.
    pub origin: Origin,
    /// Where their cases come from.
    pub source: String,
    /// How many shards the campaign has.
    pub shards: u32,
    /// Those that have no record, as inclusive ranges.
    pub missing: Vec<(u32, u32)>,
    /// Those that have not reached the end, as inclusive ranges. What they did so far is counted.
    pub unfinished: Vec<(u32, u32)>,
    /// What became of their cases.
    pub tally: Tally,
    /// As [`Record::coverage`].
    pub coverage: BTreeMap<String, Tally>,
    /// As [`Record::turns`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub turns: BTreeMap<String, Tally>,
    /// The sum of their times.
    pub seconds: f64,
    /// The failures, by cause.
    pub causes: Vec<Cause>,
    /// The smallest finding of each group of duplicates, in case order.
    pub findings: Vec<Finding>,
    /// The cases whose test did not end.
    pub stuck: Vec<u64>,
    /// Each campaign on its own, without findings and coverage, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    campaigns: Vec<Self>,
    /// The folder of each finding, by its name.
    #[serde(skip)]
    folders: BTreeMap<String, PathBuf>,
}

impl Stored for Merged {
    const NAME: &str = "record of merged shards";
    const FORMAT: u32 = 1;
}

impl Merged {
    /// Reads the folders of some shards. Shards with the same subject must belong to one campaign, and no shard may
    /// appear twice.
    pub fn of(folders: &[PathBuf]) -> io::Result<Self> {
        let mut subjects: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for folder in folders {
            let record = Record::load(&folder.join(RECORD_FILE))?;
            subjects.entry(record.origin.subject.clone()).or_default().push((folder.as_path(), record));
        }
        let mut campaigns: Vec<_> = subjects.into_values().map(Self::of_campaign).collect::<Result<_, _>>()?;
        match campaigns.len() {
            0 => Err(io::Error::other("there is no shard to merge")),
            1 => Ok(campaigns.remove(0)),
            _ => Ok(Self::of_campaigns(campaigns)),
        }
    }

    /// Each campaign on its own. Only the whole has the findings and the coverage.
    pub fn campaigns(&self) -> &[Self] {
        if self.campaigns.is_empty() { std::slice::from_ref(self) } else { &self.campaigns }
    }

    fn of_campaign(records: Vec<(&Path, Record)>) -> io::Result<Self> {
        let shards = by_index(records)?;
        let (_, first) = shards.values().next().expect("a campaign is known by one of its shards");
        let (origin, source, count) = (first.origin.clone(), first.source.clone(), first.shard.count);
        let missing = gaps(shards.keys().copied(), count);
        let mut merged = Self { origin, source, shards: count, missing, ..Self::default() };
        let planned = shards.values().filter_map(|(_, record)| record.planned).max().unwrap_or(0);
        for (index, (folder, record)) in shards {
            if !record.complete || record.tally.cases < record.shard.share_of(planned) {
                match merged.unfinished.last_mut() {
                    Some((_, last)) if *last + 1 == index => *last = index,
                    _ => merged.unfinished.push((index, index)),
                }
            }
            merged.locate(folder, &record.findings)?;
            merged.add(record);
        }
        Ok(merged.sorted())
    }

    fn of_campaigns(campaigns: Vec<Self>) -> Self {
        let listed =
            |part: fn(&Self) -> &str| Vec::from_iter(campaigns.iter().map(part).collect::<BTreeSet<_>>()).join("; ");
        let origin =
            Origin { subject: listed(|it| &it.origin.subject), flags: String::new(), ..campaigns[0].origin.clone() };
        let mut merged = Self { origin, source: listed(|it| &it.source), ..Self::default() };
        for mut campaign in campaigns {
            let shifted =
                |&(first, last): &(u32, u32)| (merged.shards.saturating_add(first), merged.shards.saturating_add(last));
            merged.missing.extend(campaign.missing.iter().map(shifted));
            merged.unfinished.extend(campaign.unfinished.iter().map(shifted));
            merged.shards = merged.shards.saturating_add(campaign.shards);
            // Findings of two campaigns may have the same name.
            let tag = digest(campaign.origin.subject.as_bytes()) % (1 << 24);
            let rename = |name: &str| format!("{name}-{tag:06x}");
            merged
                .folders
                .extend(take(&mut campaign.folders).into_iter().map(|(name, folder)| (rename(&name), folder)));
            let findings = take(&mut campaign.findings).into_iter().map(|it| Finding { name: rename(&it.name), ..it });
            let (findings, coverage) = (findings.collect(), take(&mut campaign.coverage));
            let Self { tally, seconds, turns, causes, stuck, .. } = campaign.clone();
            merged.add(Record { tally, seconds, turns, causes, stuck, findings, coverage, ..Record::default() });
            merged.campaigns.push(campaign);
        }
        merged.sorted()
    }

    fn sorted(mut self) -> Self {
        self.findings.sort_by_key(|finding| finding.case);
        self.causes.sort_by_key(|cause| cause.cases.first().copied());
        self.stuck.sort_unstable();
        self
    }

    /// Reads a folder that [`Self::write`] made, or the folder of one campaign.
    pub fn open(folder: &Path) -> io::Result<Self> {
        if folder.join(RECORD_FILE).exists() {
            return Self::of(&[folder.to_owned()]);
        } else if !folder.join(MERGED_FILE).exists() {
            let message = format!("{} holds no campaign: it has no {RECORD_FILE} or {MERGED_FILE}", folder.display());
            return Err(io::Error::other(message));
        }
        let mut merged = Self::load(&folder.join(MERGED_FILE))?;
        merged.locate(folder, &merged.findings.clone())?;
        Ok(merged)
    }

    /// Where the files of one of its findings are, if it came from [`Self::of`] or [`Self::open`].
    pub fn folder_of(&self, finding: &Finding) -> Option<&Path> {
        self.folders.get(&finding.name).map(PathBuf::as_path)
    }

    /// Writes the record and copies the findings into a folder, in place of an earlier merge of these campaigns.
    /// A folder that a user has touched stays as it is.
    pub fn write(&self, out: &Path) -> io::Result<()> {
        let earlier = self.earlier_findings(out)?;
        let mut folders = self.findings.iter().filter_map(|finding| self.folder_of(finding));
        if let Some(lost) = folders.find(|folder| !folder.exists()) {
            let message = format!("the finding {} is gone; resume its shard to have it again", lost.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        let copies = self.copies_into(out)?;
        fs::create_dir_all(out).map_err(|error| about(out, "write", &error))?;
        copies.iter().try_for_each(|(finding, from)| folder::copy(from, &out.join(&finding.name), finding))?;
        self.save(&out.join(MERGED_FILE))?;
        let is_dropped = |old: &&Finding| self.findings.iter().all(|finding| finding.name != old.name);
        earlier.iter().filter(is_dropped).try_for_each(|old| folder::remove_if_untouched(&out.join(&old.name)))
    }

    /// The findings that must be copied, and from where. Refuses if a user's folder, or the finding of another
    /// campaign, stands in the way of one.
    fn copies_into(&self, out: &Path) -> io::Result<Vec<(&Finding, &Path)>> {
        let unnamed = |folder: &Path| folder::finding_in(folder).map(|it| Finding { name: String::new(), ..it });
        let mut copies = Vec::new();
        for finding in &self.findings {
            let to = out.join(&finding.name);
            let Some(from) = self.folder_of(finding).filter(|&from| from != to) else { continue };
            if folder::is_free_for(&to, &finding.origin) {
                copies.push((finding, from));
            } else if unnamed(&to).is_none_or(|old| Some(old) != unnamed(from)) {
                return Err(io::Error::other(format!(
                    "{} would be replaced, and may hold files of yours; move it, or give another folder",
                    to.display()
                )));
            }
        }
        Ok(copies)
    }

    /// The findings that are now in `out`. Fails unless each has a duplicate here, so that replacing them loses
    /// nothing.
    fn earlier_findings(&self, out: &Path) -> io::Result<Vec<Finding>> {
        let refuse = |what| Err(io::Error::other(format!("{} holds {what}; give another folder", out.display())));
        if out.join(RECORD_FILE).exists() {
            return refuse("a campaign");
        } else if folder::finding_in(out).is_some() {
            return refuse("a finding");
        } else if !out.join(MERGED_FILE).exists() {
            return Ok(Vec::new());
        }
        let earlier = Self::open(out)?;
        let is_kept = |old: &Finding| old.stage == Stage::Waiting || self.findings.iter().any(|new| new.is_like(old));
        // Shards may differ in their limits on time and memory.
        let key = |it: &Self| (Origin { flags: String::new(), ..it.origin.clone() }, it.source.clone());
        if !earlier.campaigns().iter().all(|old| self.campaigns().iter().any(|new| key(new) == key(old))) {
            return refuse("the merged shards of another campaign");
        } else if !earlier.findings.iter().all(is_kept) {
            return refuse("findings that these shards lack");
        }
        Ok(earlier.findings)
    }

    fn locate(&mut self, folder: &Path, findings: &[Finding]) -> io::Result<()> {
        for Finding { name, .. } in findings {
            // The name is read from a file and determines which path is written or removed, so it must be a plain name.
            if Path::new(name).file_name() != Some(name.as_ref()) {
                return Err(io::Error::other(format!("{} has a finding with the bad name `{name}`", folder.display())));
            }
            self.folders.insert(name.clone(), folder.join(name));
        }
        Ok(())
    }

    fn add(&mut self, record: Record) {
        self.tally += record.tally;
        self.seconds += record.seconds;
        self.stuck.extend(record.stuck);
        record.coverage.into_iter().for_each(|(name, tally)| *self.coverage.entry(name).or_default() += tally);
        record.turns.into_iter().for_each(|(name, tally)| *self.turns.entry(name).or_default() += tally);
        record.causes.into_iter().for_each(|cause| self.add_cause(cause));
        let rank = |finding: &Finding| (finding.stage != Stage::Shrunk, finding.instructions, finding.case);
        for finding in record.findings {
            match self.findings.iter_mut().find(|known| known.is_like(&finding)) {
                Some(known) if rank(&finding) < rank(known) => *known = finding,
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
    }

    fn add_cause(&mut self, new: Cause) {
        let Some(known) = self.causes.iter_mut().find(|known| known.key() == new.key()) else {
            return self.causes.push(new);
        };
        known.count += new.count;
        known.cases.extend(new.cases);
        known.cases.sort_unstable();
        known.cases.truncate(LISTED_CASES);
    }
}

/// The folder and record of each shard, by its index.
fn by_index(records: Vec<(&Path, Record)>) -> io::Result<BTreeMap<u32, (&Path, Record)>> {
    let mut shards: BTreeMap<u32, (&Path, Record)> = BTreeMap::new();
    for (folder, record) in records {
        let name = folder.display();
        if let Some((other, first)) = shards.values().next() {
            let counts = [&record, first].map(|record| record.shard.count.to_string());
            let counts = (counts[0] != counts[1]).then_some(("the shard count", counts));
            if let Some((what, [own, theirs])) = record.first_difference(first).or(counts) {
                return Err(io::Error::other(format!(
                    "{name} has {what} `{own}`, and {} has `{theirs}`; they are not shards of one campaign",
                    other.display()
                )));
            }
        }
        let is_other_build = |(_, other): &&(&Path, Record)| other.identity.has_other_results(&record.identity);
        if let Some((other, _)) = shards.values().find(is_other_build) {
            return Err(io::Error::other(format!(
                "the optimizers of {name} and {} give different results; they are not shards of one campaign",
                other.display()
            )));
        }
        if let Some((twin, Record { shard, .. })) = shards.insert(record.shard.index, (folder, record)) {
            return Err(io::Error::other(format!("{} and {name} are both shard {shard}", twin.display())));
        }
    }
    Ok(shards)
}

/// The inclusive ranges below `count` that contain none of `numbers`, which must be ascending.
fn gaps(numbers: impl Iterator<Item = u32>, count: u32) -> Vec<(u32, u32)> {
    let (mut gaps, mut next) = (Vec::new(), 0);
    for number in numbers.chain([count]) {
        gaps.extend((next < number).then(|| (next, number - 1)));
        next = number.saturating_add(1);
    }
    gaps
}
