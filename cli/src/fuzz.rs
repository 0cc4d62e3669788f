//! `thimble fuzz`: runs a campaign, or resumes it.

pub mod files;
pub mod progress;
pub mod subject;

use std::hash::{BuildHasher, RandomState};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use thimble_fuzz::campaign::{Campaign, Ending, Identity, Limit, RECORD_FILE, Record, Shard, Source, Steered};
use thimble_fuzz::generator::{Generator, Version};
use thimble_fuzz::{Features, Stored};
use thimble_pipeline::Pipeline;

use self::progress::{Progress, headline, shortfalls, summary};
use self::subject::{Chosen, SubjectArguments, parse_generator, parse_seconds};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};
use crate::terminal::{counted, say};

const EXAMPLES: &str = "Examples:
  thimble fuzz --time 60
  thimble fuzz --against 'opt-22 -S -passes=gvn' --out gvn
  thimble fuzz --against 'opt-22 -S -passes=jump-threading' --prove
  thimble fuzz --against 'opt-22 -S' --each-pass 'gvn,dse,loop-mssa(licm),default<O2>'
  thimble fuzz --seed 1 --shard 3/16 --out shards/3

Exit codes: 1 with findings; otherwise 3 if it was interrupted, if no case was changed or most were not judged, and else 0;
2 bad usage or input.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Decides the cases [default: that of the campaign in --out, or else a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many cases to run, over all shards
    #[arg(long, value_name = "N", default_value = "10000")]
    cases: NonZeroU64,
    /// How long to run instead
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, conflicts_with = "cases")]
    time: Option<Duration>,
    /// Run every Nth case, from case I on
    #[arg(long, value_name = "I/N", default_value_t)]
    shard: Shard,
    /// How many cases to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The folder for findings. A campaign that is there already resumes [default: findings-SEED]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write counts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    subject: SubjectArguments,
    /// Give the command's `opt` each of these passes in turn. Commas part them, and `function(a,b)` is one
    #[arg(long, value_name = "LIST", requires = "against")]
    each_pass: Option<Pipeline>,
    /// The version of the generator [default: that of the campaign in --out, or else the latest]
    #[arg(long, value_name = "N", value_parser = parse_generator)]
    generator: Option<Version>,
    /// Do not steer the cases by what the command makes of them, so that they are the same for any command
    #[arg(long)]
    no_feedback: bool,
    /// Mutate the functions of the .ll and .bc files under this folder, in place of generating cases
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[arg(long, value_name = "LIST", help = features_help())]
    without: Option<Features>,
    /// How many wrong results with one cause and pass to shrink and tell apart; the rest are counted
    #[arg(long, value_name = "N", default_value = "8")]
    shrink: NonZeroU64,
}

/// Runs `thimble fuzz`.
pub fn run(arguments: &Arguments) -> Outcome {
    arguments.claim_files()?;
    let campaign = arguments.campaign()?;
    let (seed, out) = (campaign.origin.seed, campaign.out.display());
    match stored_record(Some(&campaign.out))? {
        Some(record) => say(format_args!("resuming in {out} after {}", counted(record.tally.cases as usize, "case"))),
        None => say(format_args!("seed {seed}; findings go to {out}")),
    }
    let (record, ending) = campaign.run(&mut Progress::new(&campaign)).map_err(Failure::new)?;
    report(&campaign, &record, ending);
    if let Some(path) = &arguments.stats {
        let Record { tally, seconds, findings, .. } = &record;
        let statistics = json!({
            "version": 1, "cases": tally.cases, "findings": findings.len(), "failed": tally.failed, "changed": tally.changed,
            "unjudged": tally.unjudged, "seed": seed, "seconds": seconds, "complete": ending == Ending::Complete,
        });
        output::write_json(path, &statistics)?;
    }
    Ok(match ending {
        _ if !record.findings.is_empty() => Status::Finding,
        Ending::Complete if shortfalls(record.tally, &record.turns, &record.origin).is_empty() => Status::Done,
        Ending::Complete | Ending::Interrupted | Ending::Stuck(_) => Status::Unknown,
    })
}

impl Arguments {
    /// The folder for findings, unless it is to be named after a new seed.
    fn named_folder(&self) -> Option<PathBuf> {
        self.out.clone().or(self.seed.map(default_folder))
    }

    fn claim_files(&self) -> Result<(), Failure> {
        let out = self.named_folder();
        out.iter().try_for_each(|out| files::refuse_as_input(out, &self.corpus))?;
        let read = Files::default().commands(&self.subject.against).folders(&self.corpus, files::is_case_file);
        read.folders(out, files::is_campaign_file).results(&self.stats).claim()
    }

    fn campaign(&self) -> Result<Campaign, Failure> {
        let stored = stored_record(self.named_folder().as_ref())?;
        let stored_seed = stored.as_ref().map(|record| record.origin.seed);
        let seed = self.seed.or(stored_seed).unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000_000);
        let stored_version = stored.as_ref().and_then(|record| record.origin.generator());
        let version = self.generator.or(stored_version).unwrap_or(Version::LATEST);
        let chosen = match &self.each_pass {
            Some(passes) => self.subject.choose_each(passes, seed)?.with_generator(version),
            None => self.subject.choose(seed)?.with_generator(version),
        };
        let source = self.source(version, &chosen, stored.as_ref().map(|record| &*record.source))?;
        let limit = self.time.map_or(Limit::Cases(self.cases.get()), Limit::Time);
        let out = self.out.clone().unwrap_or_else(|| default_folder(seed));
        let mut campaign = chosen.campaign(source, limit, self.jobs, out);
        (campaign.shard, campaign.shrunk_per_cause) = (self.shard, self.shrink.get());
        campaign.identity = Identity::of(&campaign);
        Ok(campaign)
    }

    fn source(&self, version: Version, chosen: &Chosen, stored: Option<&str>) -> Result<Arc<dyn Source>, Failure> {
        let features = version.features() - self.without.unwrap_or(Features::empty());
        let (generator, commands) = (Generator::new(version, features), chosen.commands());
        // The cases of version 1 were released without feedback.
        let is_steered = !self.no_feedback && version != Version::One && !commands.is_empty();
        Ok(match &self.corpus {
            Some(folder) => Arc::new(files::read_corpus(folder, features, stored)?),
            None if is_steered => Arc::new(Steered::new(generator, commands)),
            None => Arc::new(generator),
        })
    }
}

fn default_folder(seed: u64) -> PathBuf {
    format!("findings-{seed}").into()
}

fn features_help() -> String {
    format!("What no case may have, with commas between. Any of: {}", Features::all().to_string().replace(',', ", "))
}

/// What `--jobs` asks for, or else one for each processor.
pub fn job_count(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
}

fn stored_record(out: Option<&PathBuf>) -> Result<Option<Record>, Failure> {
    let path = out.map(|out| out.join(RECORD_FILE)).filter(|path| path.exists());
    path.map(|path| Record::load(&path)).transpose().map_err(Failure::new)
}

fn report(campaign: &Campaign, record: &Record, ending: Ending) {
    say(summary(record));
    progress::by_turn(&record.turns).for_each(say);
    for finding in &record.findings {
        say(format_args!("  {}: {}", campaign.out.join(&finding.name).display(), headline(finding)));
    }
    if record.findings.is_empty() {
        shortfalls(record.tally, &record.turns, &record.origin).into_iter().for_each(say);
    }
    let resume = format!("To go on, repeat the command with --out {}", campaign.out.display());
    match ending {
        Ending::Complete => {}
        Ending::Interrupted => say(format_args!("Interrupted. {resume}")),
        Ending::Stuck(case) => say(format_args!("Stopped, as the test of case {case} does not end. {resume}")),
    }
}
