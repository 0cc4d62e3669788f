//! The results of running a pipeline on a module: its listing, its statistics and its findings.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use thimble_ir::Quoted;
use thimble_steps::{Course, Optimizer, Pass, Ruling, follow};

use super::compile::{self, Behaviour};
use super::findings::{Lead, Trouble};
use super::{Progress, Session, Tally, tally};
use crate::input::{display_name, read_file};
use crate::outcome::{Failure, Status};
use crate::terminal::counted;

const VERSION: u32 = 1;

/// The steps of one module through a pipeline, with their verdicts.
pub struct Followed {
    /// What messages call the module.
    pub name: String,
    /// A command of `opt` with the same passes, from standard input to standard output.
    command: String,
    pub course: Course,
}

impl Session {
    /// Runs passes on the module in a file.
    pub fn follow_file(&self, path: &Path, passes: &str) -> Result<Followed, Failure> {
        let option = shlex::try_quote(passes).map_err(Failure::new)?;
        let command = format!("{} -S -passes={option}", self.opt);
        self.follow(display_name(path), command, &self.opt.running(passes, &read_file(path)?))
    }

    pub fn follow(&self, name: String, command: String, optimizer: &Optimizer) -> Result<Followed, Failure> {
        let course = follow(optimizer, &self.judge, &self.pool, &Progress::new("checking"));
        let course = course.map_err(|error| Failure::new(format_args!("{name}: {error}")))?;
        Ok(Followed { name, command, course })
    }
}

impl Followed {
    /// Each step of each function.
    pub fn rulings(&self) -> impl Iterator<Item = (&Pass, &Ruling)> {
        self.course.steps.iter().flat_map(|step| step.rulings.functions.iter().map(|ruling| (&step.pass, ruling)))
    }

    pub fn leads(&self) -> Vec<Lead<'_>> {
        let refuted =
            self.rulings().filter_map(|(pass, it)| Some((Some(pass), Trouble::Refuted(it.evidence.as_ref()?))));
        let crashed = self.course.crash.iter().map(|crash| (crash.pass.as_ref(), Trouble::Crashed(crash)));
        let mut leads: Vec<Lead<'_>> = Vec::new();
        for (pass, trouble) in refuted.chain(crashed) {
            let (name, number) = (pass.map(|pass| &*pass.name), pass.map_or(0, |pass| pass.number));
            // One finding is enough for a pass that has gone wrong in several functions at once.
            if leads.last().is_none_or(|last| last.number != number) {
                leads.push(Lead {
                    trouble,
                    label: name.unwrap_or("pipeline"),
                    number,
                    pass: name,
                    command: &self.command,
                });
            }
        }
        leads
    }

    /// A pass, and its place in the pipeline.
    pub fn place(&self, pass: &Pass) -> String {
        format!("{}, pass {} of {}", pass.name, pass.number, self.course.passes)
    }

    /// The sentence about a crash, if there was one.
    pub fn crash(&self) -> Option<String> {
        self.course.crash.as_ref().map(|crash| match &crash.pass {
            Some(pass) => format!("{}: on {}: crash: it {}", self.place(pass), pass.unit, crash.description),
            None => format!("a pass has left an invalid module: the optimizer {}", crash.description),
        })
    }

    /// The verdicts of each pass, in the order in which they first change something.
    pub fn by_pass(&self) -> Vec<(&str, Tally)> {
        let mut rows: Vec<(&str, Tally)> = Vec::new();
        for step in self.course.steps.iter().filter(|step| !step.rulings.functions.is_empty()) {
            let place = rows.iter().position(|(name, _)| *name == step.pass.name).unwrap_or_else(|| {
                rows.push((&step.pass.name, Tally::default()));
                rows.len() - 1
            });
            rows[place].1.add(&step.rulings);
        }
        rows
    }

    /// How many functions are proved from end to end.
    pub fn summary(&self) -> String {
        match (self.course.passes, self.course.functions.len()) {
            (0, _) => "nothing was judged: no pass has run".to_owned(),
            (_, 0) => "nothing was judged: the module defines no function".to_owned(),
            (_, all) => format!("proved from end to end: {} of {}", self.course.proved.len(), counted(all, "function")),
        }
    }

    pub fn list(&self, out: &mut impl Write, is_verbose: bool) -> io::Result<()> {
        // Refuted steps come last, where they are most visible.
        let mut steps = Vec::from_iter(&self.course.steps);
        steps.sort_by_key(|step| Tally::of([&step.rulings]).refuted > 0);
        steps.iter().try_for_each(|step| tally::list(out, &self.place(&step.pass), &step.rulings, is_verbose))?;
        self.crash().iter().try_for_each(|crash| writeln!(out, "{}", crash.replace('\n', "\n  ")))?;
        let rows = self.by_pass();
        if let Some(width) = rows.iter().map(|(name, _)| name.len().max("pass".len())).max() {
            writeln!(out, "\n{:width$}  identical  proved  unknown  refuted", "pass")?;
            for (name, Tally { identical, proved, unknown, refuted, .. }) in rows {
                writeln!(out, "{name:width$}  {identical:9}  {proved:6}  {unknown:7}  {refuted:7}")?;
            }
            writeln!(out)?;
        }
        writeln!(out, "{}", self.summary())?;
        self.course.proved.iter().try_for_each(|name| writeln!(out, "  @{}", Quoted(name)))
    }
}

/// The verdicts on all of some modules.
pub fn total(modules: &[Followed]) -> Tally {
    Tally::of(modules.iter().flat_map(|module| &module.course.steps).map(|step| &step.rulings))
}

pub fn status(modules: &[Followed]) -> Status {
    let any = |has: fn(&Course) -> bool| modules.iter().any(|module| has(&module.course));
    let has_gaps = any(|course| course.is_stopped) || !any(|course| !course.functions.is_empty());
    total(modules).status(any(|course| course.crash.is_some()), has_gaps)
}

/// What `--stats` writes.
#[derive(Serialize)]
pub struct Statistics<'a> {
    version: u32,
    #[serde(flatten)]
    tally: Tally,
    steps: Vec<Entry<'a, &'a Ruling>>,
    differences: Vec<Entry<'a, &'a thimble_steps::Difference>>,
    crashes: Vec<String>,
    /// By module.
    end_to_end: BTreeMap<&'a str, &'a [thimble_steps::Name]>,
    #[serde(flatten)]
    behaviour: compile::Statistics<'a>,
    interrupted: bool,
}

#[derive(Serialize)]
struct Entry<'a, T> {
    module: &'a str,
    pass: &'a str,
    number: usize,
    bisect_limit: Option<usize>,
    #[serde(flatten)]
    details: T,
}

impl<'a> Statistics<'a> {
    pub fn new(modules: &'a [Followed], behaviour: &'a Behaviour) -> Self {
        Self {
            version: VERSION,
            tally: total(modules),
            steps: entries(modules, |rulings| &rulings.functions),
            differences: entries(modules, |rulings| &rulings.differences),
            crashes: modules.iter().filter_map(Followed::crash).collect(),
            end_to_end: modules.iter().map(|module| (&*module.name, &*module.course.proved)).collect(),
            behaviour: behaviour.statistics(),
            interrupted: modules.iter().any(|module| module.course.is_stopped),
        }
    }
}

fn entries<T>(modules: &[Followed], part: fn(&thimble_steps::Rulings) -> &Vec<T>) -> Vec<Entry<'_, &T>> {
    let mut all = Vec::new();
    for (module, step) in modules.iter().flat_map(|module| module.course.steps.iter().map(|step| (&*module.name, step)))
    {
        let (pass, number, bisect_limit) = (&*step.pass.name, step.pass.number, step.pass.bisect_limit);
        all.extend(part(&step.rulings).iter().map(|details| Entry { module, pass, number, bisect_limit, details }));
    }
    all
}
