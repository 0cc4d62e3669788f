//! The report on a pipeline or a suite: a row of steps for each function or test, and an entry for each that is not proved.

use std::collections::BTreeMap;

use thimble_ir::{Module, Quoted};
use thimble_steps::lit::Outcome;
use thimble_steps::{Evidence, Ruling, Rulings, Verdict};

use super::check::show_run;
use super::page::{Chip, Details, Entry, Page, Row, Table, Tone, View};
use crate::check::Question;
use crate::outcome::{Failure, Status};
use crate::picture::Graph;
use crate::steps::lit::Tested;
use crate::steps::pipeline::{self, Followed};

const UNKNOWN: (&str, Tone) = ("unknown", Tone::Doubtful);
const CRASHED: (&str, Tone) = ("crashed", Tone::Bad);

pub fn page(question: &Question) -> Result<(Page, Status), Failure> {
    let (session, mut draft) = (question.session()?, Draft::default());
    if !question.steps.lit.is_empty() {
        let tested = session.test(&question.steps)?;
        draft.add_suite(&tested);
        return Ok((
            draft.finish("Tests, checked".into(), vec![tested.summary(), tested.tally().to_string()]),
            tested.status(),
        ));
    }
    let (modules, behaviour) = question.follow(&session)?;
    modules.iter().for_each(|module| draft.add_module(module, modules.len() > 1));
    let names: Vec<_> = modules.iter().map(|module| &*module.name).collect();
    let mut summary = vec![pipeline::total(&modules).to_string()];
    summary.extend(modules.iter().map(|module| format!("{}: {}", module.name, module.summary())));
    summary.extend(behaviour.lines(&modules));
    Ok((
        draft.finish(format!("{}, step by step", names.join(", ")), summary),
        behaviour.status(pipeline::status(&modules)),
    ))
}

#[derive(Default)]
struct Draft {
    /// The rows, by title. A chip refers to its entry by its index in `entries`.
    rows: BTreeMap<String, Vec<Chip>>,
    entries: Vec<Entry>,
    tables: Vec<Table>,
}

impl Draft {
    fn add_module(&mut self, module: &Followed, is_named: bool) {
        let prefix = if is_named { format!("{}: ", module.name) } else { String::new() };
        let row = |function: &str| {
            let is_proved = module.course.proved.iter().any(|name| **name == *function);
            format!("{prefix}@{}{}", Quoted(function), if is_proved { ", proved from end to end" } else { "" })
        };
        module.course.functions.iter().for_each(|function| _ = self.rows.insert(row(function), Vec::new()));
        for step in &module.course.steps {
            let (label, place) = (&step.pass.name, module.place(&step.pass));
            step.rulings.functions.iter().for_each(|it| self.add_ruling(row(&it.function), label, &place, it));
            self.add_differences(&module.name, label, &place, &step.rulings);
        }
        module
            .crash()
            .into_iter()
            .for_each(|crash| self.add(module.name.clone(), "crash", &module.name, CRASHED, &crash, None));
        let counts = |(name, it): (&str, crate::steps::Tally)| {
            [name.to_owned()]
                .into_iter()
                .chain([it.identical, it.proved, it.unknown, it.refuted].map(|it| it.to_string()))
                .collect()
        };
        let (head, rows) = (vec!["pass", "identical", "proved", "unknown", "refuted"], module.by_pass());
        self.tables.push(Table { title: "Steps by pass", head, rows: rows.into_iter().map(counts).collect() });
    }

    fn add_suite(&mut self, tested: &Tested) {
        for (path, run) in tested.runs() {
            let place = format!("{}:{}", path.display(), run.line);
            match &run.outcome {
                Outcome::Judged(_, rulings) => {
                    let label = |ruling: &Ruling| format!("@{}", Quoted(&ruling.function));
                    rulings.functions.iter().for_each(|it| self.add_ruling(place.clone(), &label(it), &place, it));
                    self.add_differences(&place, "module", &place, rulings);
                }
                Outcome::Skipped(reason) | Outcome::Failed(reason) => {
                    self.add(place.clone(), "skipped", &place, ("skipped", Tone::Plain), reason, None);
                }
                Outcome::Crashed(crash) => self.add(place.clone(), "crash", &place, CRASHED, &crash.description, None),
            }
        }
    }

    fn add_ruling(&mut self, row: String, label: &str, place: &str, ruling: &Ruling) {
        let name = format!("@{}, {place}", Quoted(&ruling.function));
        let tone = match &ruling.verdict {
            Verdict::Identical => Tone::Plain,
            Verdict::Proved { .. } => Tone::Good,
            Verdict::Unknown { reason } => return self.add(row, label, &name, UNKNOWN, reason, None),
            Verdict::Refuted { difference } => {
                return self.add(row, label, &name, ("refuted", Tone::Bad), difference, ruling.evidence.as_ref());
            }
        };
        let title = format!("{name}: {}", ruling.verdict.name());
        self.rows.entry(row).or_default().push(Chip { label: label.to_owned(), title, tone, entry: None });
    }

    fn add_differences(&mut self, row: &str, label: &str, place: &str, rulings: &Rulings) {
        rulings.differences.iter().for_each(|it| self.add(row.to_owned(), label, place, UNKNOWN, &it.reason, None));
    }

    /// Adds a step with an entry of its own.
    fn add(
        &mut self,
        row: String,
        label: &str,
        name: &str,
        group: (&'static str, Tone),
        reason: &str,
        evidence: Option<&Evidence>,
    ) {
        let (title, entry) = (format!("{name}: {}", group.0), Some(self.entries.len()));
        self.rows.entry(row).or_default().push(Chip { label: label.to_owned(), title, tone: group.1, entry });
        let details = evidence.and_then(details);
        let details =
            details.unwrap_or_else(|| Details { notes: vec![("Why".into(), reason.into())], ..Details::default() });
        self.entries.push(Entry::new(
            name.to_owned(),
            group,
            reason.lines().next().unwrap_or_default().to_owned(),
            &details,
        ));
    }

    fn finish(self, title: String, mut summary: Vec<String>) -> Page {
        let mut entries: Vec<_> = self.entries.into_iter().enumerate().collect();
        entries.sort_by_key(|(_, entry)| (entry.tone, entry.group));
        let places: BTreeMap<_, _> = entries.iter().enumerate().map(|(new, (old, _))| (*old, new)).collect();
        let mut rows: Vec<_> = self.rows.into_iter().map(|(title, chips)| Row { title, chips }).collect();
        rows.iter_mut().flat_map(|row| &mut row.chips).for_each(|chip| chip.entry = chip.entry.map(|old| places[&old]));
        rows.sort_by_key(|row| row.chips.iter().map(|chip| chip.tone).min().unwrap_or(Tone::Plain));
        summary.extend(
            crate::fuzz::progress::is_interrupted().then(|| "interrupted: these are only the verdicts so far".into()),
        );
        Page {
            title,
            summary,
            rows,
            tables: self.tables,
            entries: entries.into_iter().map(|(_, entry)| entry).collect(),
        }
    }
}

fn details(Evidence { modules, divergence }: &Evidence) -> Option<Details> {
    let modules = [Module::parse(&*modules[0]).ok()?, Module::parse(&*modules[1]).ok()?];
    let functions =
        [modules[0].function(&divergence.trial.function)?, modules[1].function(&divergence.trial.function)?];
    let graphs = [Graph::new("before", functions[0], None), Graph::new("after", functions[1], None)];
    let mut details = Details { views: vec![View::new("The whole function", graphs)], ..Details::default() };
    show_run(&mut details, functions, divergence);
    Some(details)
}
