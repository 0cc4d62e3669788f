//! Shows a campaign as it runs, and stops it on Ctrl-C.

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

/// From now on Ctrl-C ends nothing, and only makes [`is_interrupted`] true.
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

/// The same from its parts.
pub fn totals(tally: Tally, seconds: f64, findings: usize) -> String {
    let percent = |count: u64| 100.0 * count as f64 / tally.cases.max(1) as f64;
    format!(
        "{} in {seconds:.0} s ({:.0}/s), {:.1}% changed, {:.1}% not judged, {} failed, {}",
        counted(tally.cases as usize, "case"),
        tally.cases as f64 / seconds.max(0.001),
        percent(tally.changed),
        percent(tally.unjudged),
        tally.failed,
        counted(findings, "finding"),
    )
}

/// Why a campaign without findings still does not pass, if it does not.
pub fn shortfall(tally: Tally, origin: &Origin) -> Option<String> {
    tally.shortfall(origin).map(|reason| format!("too little was tested: {reason}"))
}

/// A finding in one line.
pub fn headline(finding: &Finding) -> String {
    let stage = if finding.stage == Stage::Shrunk { "" } else { ", not shrunk" };
    format!("{} ({}{stage})", finding.cause, counted(finding.instructions, "instruction"))
}
