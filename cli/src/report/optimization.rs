//! The report on an optimization: it runs the passes, and watches what the oracle proves.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use thimble_certificate::Certificate;
use thimble_ir::{Function, Quoted};
use thimble_oracle::Oracle;
use thimble_passes::{Options, Pass, Refuted, Remark, RemarkKind, Report};

use super::claims::Round;
use super::page::{Details, Entry, Ground, Item, Page, Table, Tone, View};
use super::wording::Wording;
use crate::input;
use crate::opt::bugs::Bug;
use crate::opt::pipeline::Pipeline;
use crate::opt::{LoopPolicy, schedule};
use crate::outcome::{Failure, Status};
use crate::picture::sources::SourceLines;
use crate::picture::threads::{History, Witness, left_in};
use crate::picture::{Graph, Mark};
use crate::ranges::selection;
use crate::terminal::counted;

/// What can happen to a function, the most notable first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Bug,
    Threaded,
    Simplified,
    Refused,
    Unchanged,
    Skipped,
}

impl Fate {
    fn group(self) -> (&'static str, Tone) {
        match self {
            Self::Bug => ("a bug in Thimble", Tone::Bad),
            Self::Threaded => ("threaded", Tone::Good),
            Self::Simplified => ("simplified", Tone::Good),
            Self::Refused => ("only refusals", Tone::Doubtful),
            Self::Unchanged => ("unchanged", Tone::Plain),
            Self::Skipped => ("skipped", Tone::Plain),
        }
    }
}

/// The arguments of `thimble report opt`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[arg(long, value_name = "LIST", default_value_t, help = Pipeline::help())]
    passes: Pipeline,
    /// What passes may do to loops
    #[arg(long, value_name = "POLICY", value_enum, default_value = "keep")]
    loops: LoopPolicy,
    /// Show this function alone
    #[arg(long, value_name = "F", value_parser = input::parse_function_name)]
    function: Option<String>,
    /// How many functions to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

/// An entry, with what it is sorted by: its fate, then its threads and its rewrites.
type Ranked = ((Fate, Reverse<[usize; 2]>), Entry);

pub fn page(arguments: &Arguments, source: Option<&Path>) -> Result<(Page, Status), Failure> {
    let (module, name) = (input::read_module(&arguments.input)?, input::display_name(&arguments.input));
    let chosen = selection::functions(&module, &name, arguments.function.as_deref())?;
    let mut functions: Vec<Function> = chosen.iter().copied().cloned().collect();
    let (sources, entries) = (SourceLines::new(&module, source), Mutex::new(Vec::new()));
    let options = Options::default().with_loops(arguments.loops.into()).with_remarks(true);
    let results = schedule::run(&mut functions, arguments.jobs, |function| {
        let mut story = Story { history: History::new(function), details: Details::default(), sources: &sources };
        let report = story.optimize(function, &arguments.passes.0, &options)?;
        let entry = story.entry(function, &report);
        entries.lock().expect("pushing does not panic").push(entry);
        Ok(report)
    })?;
    let mut entries: Vec<Ranked> = entries.into_inner().expect("pushing does not panic");
    let bugs = chosen.iter().zip(&results).filter_map(|(function, result)| Some((function, result.as_ref().err()?)));
    entries.extend(bugs.map(|(function, bug)| bug_entry(function, bug)));
    for function in module.untouchable().iter().filter(|_| arguments.function.is_none()) {
        entries.push(ranked(&function.name, Fate::Skipped, [0; 2], function.reason.to_string(), &Details::default()));
    }
    entries.sort_by(|(rank, entry), (other_rank, other)| (rank, &entry.name).cmp(&(other_rank, &other.name)));
    let reports: Vec<&Report> = results.iter().flatten().collect();
    let page = Page {
        rows: Vec::new(),
        title: format!("{name}, optimized"),
        summary: summary(&arguments.passes, &reports, entries.len()),
        tables: vec![refusals(&reports)],
        entries: entries.into_iter().map(|(_, entry)| entry).collect(),
    };
    Ok((page, if reports.len() < results.len() { Status::Finding } else { Status::Done }))
}

/// What happens to one function, round by round.
struct Story<'a> {
    history: History,
    /// The details so far. The view of the whole function is added later, at the front.
    details: Details,
    sources: &'a SourceLines<'a>,
}

impl Story<'_> {
    /// Runs the passes one by one, so that each round can be attributed to its pass.
    fn optimize(
        &mut self,
        function: &mut Function,
        passes: &[Pass],
        options: &Options,
    ) -> Result<Report, Box<Refuted>> {
        let (mut total, mut oracle) = (Report::new(function), Oracle::new());
        for &pass in passes {
            let see = |before: &Function, after: &Function, certificate: &Certificate| {
                self.history.enter(before, after, certificate);
                Round::new(before, after, self.sources).describe(
                    pass.name(),
                    certificate,
                    &self.history,
                    &mut self.details,
                );
            };
            let report = thimble_passes::optimize(function, &[pass], options, Some(&mut Witness(&mut oracle, see)))?;
            total.threads += report.threads;
            total.proved += report.proved;
            total.unknown += report.unknown;
            total.passes.extend(report.passes);
            total.remarks.extend(report.remarks);
        }
        Ok(total)
    }

    fn entry(mut self, result: &Function, report: &Report) -> Ranked {
        let graphs: Vec<Graph> = match result.is_edited() {
            true => self.history.graphs(result, Some(self.sources)).into(),
            false => vec![Graph::new("unchanged", result, Some(self.sources))],
        };
        self.details.views.insert(0, View::new("The whole function", graphs));
        let original = Wording::new(&self.history.original);
        let remarks = report.remarks.iter().filter(|remark| remark.kind != RemarkKind::Passed);
        let missed: Vec<Item> = remarks.map(|remark| self.missed(remark, &original, result)).collect();
        self.details.items.sort_by_key(|item| item.section != super::claims::THREADS);
        self.details.items.extend(missed);
        let refused = report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Missed).count();
        let fate = match report {
            Report { skipped: Some(_), .. } => Fate::Skipped,
            Report { threads: 1.., .. } => Fate::Threaded,
            _ if result.is_edited() => Fate::Simplified,
            _ if refused > 0 => Fate::Refused,
            _ => Fate::Unchanged,
        };
        let summary = report.skipped.map_or_else(|| counts(report, refused), |reason| reason.to_string());
        ranked(&result.signature().name, fate, [report.threads, report.proved], summary, &self.details)
    }

    fn missed(&self, remark: &Remark, original: &Wording, result: &Function) -> Item {
        let old = self.history.in_original(result, remark.block.as_slice());
        let place = old.first().map_or(String::new(), |&block| format!(" at {}", original.block(block)));
        let details = remark.details.iter().filter(|(key, _)| *key != "Branch");
        Item {
            section: if remark.block.is_some() { "Refused threads" } else { "Limits" },
            title: format!("{}{place}", remark.name),
            source: remark.location.as_ref().and_then(|node| self.sources.of_node(node)),
            view: 0,
            marks: vec![Mark::along(&old), Mark::along(&left_in(result, remark.block.as_slice()))],
            grounds: details.map(|(key, value)| Ground::Text(format!("{key}: {value}"))).collect(),
        }
    }
}

fn ranked(name: &str, fate: Fate, weight: [usize; 2], summary: String, details: &Details) -> Ranked {
    ((fate, Reverse(weight)), Entry::new(format!("@{}", Quoted(name)), fate.group(), summary, details))
}

/// The entry for a bug. It does not run the ranger, which may be at fault, and the refuted result may be invalid IR.
fn bug_entry(original: &Function, bug: &Bug) -> Ranked {
    let mut details = Details::default();
    details.views.push(View::new("The whole function", [Graph::of_code("before", original)]));
    if let Bug::Refuted(refuted) = bug {
        details.notes.push(("Just before the round".to_owned(), refuted.before.to_string()));
        details.notes.push(("Just after the round".to_owned(), refuted.after.to_string()));
    }
    ranked(&original.signature().name, Fate::Bug, [0; 2], bug.to_string(), &details)
}

fn counts(report: &Report, refused: usize) -> String {
    let (before, after) = (report.size, report.passes.last().map_or(report.size, |pass| pass.size));
    let counts = [(report.threads, "thread"), (report.proved, "proved rewrite"), (refused, "refusal")];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    let decisions = match before.decisions == after.decisions {
        true => counted(before.decisions, "decision"),
        false => format!("{} → {} decisions", before.decisions, after.decisions),
    };
    counts.chain([decisions]).collect::<Vec<_>>().join(", ")
}

fn summary(passes: &Pipeline, reports: &[&Report], functions: usize) -> Vec<String> {
    let sum = |count: fn(&Report) -> usize| reports.iter().map(|report| count(report)).sum::<usize>();
    let (threads, threaded) = (counted(sum(|it| it.threads), "path"), sum(|it| usize::from(it.threads > 0)));
    vec![
        format!("threaded {threads} in {threaded} of {}, with the passes {passes}", counted(functions, "function")),
        format!("{} proved, {} unknown and not made", counted(sum(|it| it.proved), "rewrite"), sum(|it| it.unknown)),
    ]
}

fn refusals(reports: &[&Report]) -> Table {
    let mut counts: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for remark in reports.iter().flat_map(|report| &report.remarks).filter(|it| it.kind == RemarkKind::Missed) {
        let reason = remark.details.iter().find(|(key, _)| *key == "Reason");
        *counts.entry((remark.name, reason.map_or("", |(_, reason)| reason))).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let row = |((name, reason), count): ((&str, &str), usize)| vec![name.into(), reason.into(), count.to_string()];
    Table { title: "Refusals", head: vec!["rule", "reason", "times"], rows: counts.into_iter().map(row).collect() }
}
