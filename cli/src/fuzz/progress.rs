//! Shows a campaign as it runs, and stops it on Ctrl-C.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use thimble_fuzz::campaign::{Campaign, Limit, Record, Tally, Watcher};
use thimble_fuzz::{Finding, Origin, Stage};

use crate::terminal::{self, counted, say};

const BAR_STEPS: u64 = 1000;
/// How often a line is printed where there is no terminal for a bar.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Installs a handler, so that Ctrl-C no longer ends the process and only makes [`is_interrupted`] true.
pub fn catch_interrupts() {
    // It fails if it has been done already.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// A bar on a terminal, and a line now and then elsewhere.
pub struct Progress {
    bar: ProgressBar,
    limit: Limit,
    out: PathBuf,
    logged: Instant,
}

impl Progress {
    pub fn new(campaign: &Campaign) -> Self {
        catch_interrupts();
        let style =
            ProgressStyle::with_template("{prefix} {bar:20} {percent:>3}% {wide_msg}").expect("the template is valid");
        let bar = terminal::progress("fuzz", BAR_STEPS).with_style(style);
        Self { bar, limit: campaign.limit, out: campaign.out.clone(), logged: Instant::now() }
    }
}

impl Watcher for Progress {
    fn tick(&mut self, record: &Record) -> ControlFlow<()> {
        let share = match self.limit {
            Limit::Cases(cases) => record.tally.cases as f64 / record.shard.share_of(cases) as f64,
            Limit::Time(time) => record.seconds / time.as_secs_f64(),
        };
        if !self.bar.is_hidden() {
            self.bar.set_position((share * BAR_STEPS as f64) as u64);
            self.bar.set_message(summary(record));
        } else if self.logged.elapsed() > LOG_INTERVAL {
            say(summary(record));
            self.logged = Instant::now();
        }
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn found(&mut self, finding: &Finding) {
        self.bar
            .suspend(|| say(format_args!("found {}: {}", self.out.join(&finding.name).display(), headline(finding))));
    }
}

/// A campaign in one line.
pub fn summary(record: &Record) -> String {
    totals(record.tally, record.seconds, record.findings.len())
}

/// The same summary, from its components.
pub fn totals(tally: Tally, seconds: f64, findings: usize) -> String {
    format!(
        "{} in {seconds:.0} s ({:.0}/s), {}, {}",
        counted(tally.cases as usize, "case"),
        tally.cases as f64 / seconds.max(0.001),
        shares(tally),
        counted(findings, "finding"),
    )
}

fn shares(Tally { cases, changed, unjudged, failed, .. }: Tally) -> String {
    let [changed, unjudged] = [changed, unjudged].map(|count| 100.0 * count as f64 / cases.max(1) as f64);
    format!("{changed:.1}% changed, {unjudged:.1}% not judged, {failed} failed")
}

/// A line for each pass of `--each-pass`.
pub fn by_turn(turns: &BTreeMap<String, Tally>) -> impl Iterator<Item = String> {
    turns.iter().map(|(name, &tally)| format!("  {name}: {}, {}", counted(tally.cases as usize, "case"), shares(tally)))
}

/// Why a campaign without findings still does not pass. Each of its turns must have been tested enough.
pub fn shortfalls(tally: Tally, turns: &BTreeMap<String, Tally>, origin: &Origin) -> Vec<String> {
    let of_turn = |(name, tally): (&String, &Tally)| {
        Some(format!("too little of {name} was tested: {}", tally.shortfall(origin)?))
    };
    match tally.shortfall(origin) {
        Some(reason) => vec![format!("too little was tested: {reason}")],
        None => turns.iter().filter_map(of_turn).collect(),
    }
}

/// A finding in one line.
pub fn headline(finding: &Finding) -> String {
    let stage = if finding.stage == Stage::Shrunk { "" } else { ", not shrunk" };
    let pass = finding.pass.as_ref().map_or(String::new(), |pass| format!("[{pass}] "));
    format!("{pass}{} ({}{stage})", finding.cause, counted(finding.instructions, "instruction"))
}
