//! `thimble merge`: joins the shards of a campaign, or campaigns with different commands, into one list of findings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use thimble_fuzz::campaign::{Merged, RECORD_FILE};
use walkdir::WalkDir;

use crate::fuzz::files::refuse_as_input;
use crate::fuzz::progress::{by_turn, headline, shortfalls, totals};
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  thimble merge shards --out merged          # every shard under the folder `shards`
  thimble merge even odd --out merged        # two shards
  thimble merge gvn licm --out merged        # campaigns with different commands
  thimble report campaign merged             # the result as a page

Exit codes: 1 with findings; otherwise 3 if a shard is missing or unfinished, if no case was changed or most were not
judged, and else 0; 2 bad usage or input.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The `--out` folders of `thimble fuzz`, or folders that hold them
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for the merged record and findings. An earlier merge of the same campaigns is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// Runs `thimble merge`.
pub fn run(Arguments { shards, out }: &Arguments) -> Outcome {
    let merged = Merged::of(&shards_under(shards)?).map_err(Failure::new)?;
    refuse_as_input(out, shards)?;
    merged.write(out).map_err(Failure::new)?;
    say(totals(merged.tally, merged.seconds, merged.findings.len()));
    by_turn(&merged.turns).for_each(say);
    for finding in &merged.findings {
        say(format_args!("  {}: {}", out.join(&finding.name).display(), headline(finding)));
    }
    lacks(&merged).iter().for_each(say);
    Ok(status(&merged))
}

/// Any finding determines the status. Without findings, an incomplete campaign is inconclusive.
pub fn status(merged: &Merged) -> Status {
    match (merged.findings.is_empty(), lacks(merged).is_empty()) {
        (false, _) => Status::Finding,
        (true, false) => Status::Unknown,
        (true, true) => Status::Done,
    }
}

/// One line for each way in which the campaigns are incomplete. Shards are listed in the format of `sbatch --array`.
pub fn lacks(merged: &Merged) -> Vec<String> {
    let (campaigns, has_findings) = (merged.campaigns(), !merged.findings.is_empty());
    let of_campaign = |campaign: &Merged| {
        let name = if campaigns.len() > 1 { format!("{}: ", campaign.origin.subject) } else { String::new() };
        lacks_of(campaign, has_findings).into_iter().map(move |line| format!("{name}{line}"))
    };
    campaigns.iter().flat_map(of_campaign).collect()
}

fn lacks_of(merged: &Merged, has_findings: bool) -> Vec<String> {
    let range = |&(first, last): &(u32, u32)| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let line = |(state, ranges): (&str, &Vec<_>)| {
        let list = ranges.iter().map(range).collect::<Vec<_>>().join(",");
        (!list.is_empty()).then(|| format!("of {} shards, {state}: {list}", merged.shards))
    };
    let shards = [("missing", &merged.missing), ("unfinished", &merged.unfinished)].into_iter().filter_map(line);
    shards
        .chain(shortfalls(merged.tally, &merged.turns, &merged.origin).into_iter().filter(|_| !has_findings))
        .collect()
}

/// The shards in or under these folders, without duplicates.
fn shards_under(folders: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    let mut shards = BTreeMap::new();
    for folder in folders {
        let unreadable = |error| Failure::new(format_args!("cannot read {}: {error}", folder.display()));
        let real = folder.canonicalize().map_err(unreadable)?;
        let entries: Result<Vec<_>, _> = WalkDir::new(folder).max_depth(1).into_iter().collect();
        let entries = entries.map_err(|error| unreadable(error.into()))?;
        let mut found = entries.into_iter().map(|entry| entry.into_path()).filter(|path| is_shard(path)).peekable();
        if found.peek().is_none() {
            return Err(Failure::new(format_args!("there is no {RECORD_FILE} in or just under {}", real.display())));
        }
        for shard in found {
            shards.insert(shard.canonicalize().map_err(unreadable)?, shard);
        }
    }
    Ok(shards.into_values().collect())
}

fn is_shard(folder: &Path) -> bool {
    folder.join(RECORD_FILE).exists()
}
