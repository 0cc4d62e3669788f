//! `thimble check` with `--pipeline`, `--compile` or `--lit`.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use thimble_steps::Judge;

use super::{Arguments, MILLION, Question};
use crate::fuzz::progress::is_interrupted;
use crate::input::is_standard;
use crate::outcome::{Failure, Outcome};
use crate::output::{self, Sink};
use crate::steps::compile::Behaviour;
use crate::steps::findings::{Lead, save_all};
use crate::steps::pipeline::{self, Followed, Statistics};
use crate::steps::{Session, Tally};

impl Question {
    pub fn is_stepwise(&self) -> bool {
        self.steps.pipeline.is_some() || self.compile.is_some() || !self.steps.lit.is_empty()
    }

    pub fn session(&self) -> Result<Session, Failure> {
        let mut judge = Judge::default();
        (judge.budget, judge.defined_inputs) = (self.budget.saturating_mul(MILLION), self.defined_inputs);
        judge.functions = self.function.clone();
        self.steps.session(judge, self.jobs, self.timeout)
    }

    /// Judges the steps of the pipeline or the compiler on each module.
    pub fn follow(&self, session: &Session) -> Result<(Vec<Followed>, Behaviour), Failure> {
        if self.steps.shard.is_some() {
            return Err(Failure::new("--shard divides the files of a suite, so `check` takes it only with --lit"));
        }
        let (modules, behaviour) = match self.before.as_ref().zip(self.steps.pipeline.as_ref()) {
            Some((path, passes)) => (vec![session.follow_file(path, passes)?], Behaviour::default()),
            None => session.compile(self.compile.as_ref().expect("the flags require it"), self.run.as_deref())?,
        };
        let is_defined =
            |name: &&String| modules.iter().flat_map(|it| &it.course.functions).any(|own| **own == ***name);
        match self.function.iter().find(|name| !is_defined(name) && !is_interrupted()) {
            Some(name) => Err(Failure::new(format_args!("@{} is not defined", thimble_ir::Quoted(name)))),
            None => Ok((modules, behaviour)),
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (question, is_verbose) = (&arguments.question, arguments.verbose);
    let session = question.session()?;
    if !question.steps.lit.is_empty() {
        let tested = session.test(&question.steps)?;
        let output = Output { arguments, session: &session, tally: tested.tally() };
        output.deliver(&tested.statistics(), |out| tested.list(out, is_verbose), tested.leads().collect())?;
        return Ok(tested.status());
    }
    let (modules, behaviour) = question.follow(&session)?;
    let list = |out: &mut Sink| {
        modules.iter().try_for_each(|module| {
            (modules.len() > 1).then(|| writeln!(out, "== {}", module.name)).transpose()?;
            module.list(out, is_verbose)
        })?;
        behaviour.list(out, &modules)
    };
    let output = Output { arguments, session: &session, tally: pipeline::total(&modules) };
    output.deliver(&Statistics::new(&modules, &behaviour), list, modules.iter().flat_map(Followed::leads).collect())?;
    Ok(behaviour.status(pipeline::status(&modules)))
}

struct Output<'a> {
    arguments: &'a Arguments,
    session: &'a Session,
    tally: Tally,
}

impl Output<'_> {
    /// Writes the statistics and the listing, and then the findings, which take longer.
    fn deliver(
        &self,
        statistics: &impl Serialize,
        list: impl FnOnce(&mut Sink) -> io::Result<()>,
        leads: Vec<Lead<'_>>,
    ) -> Result<(), Failure> {
        self.arguments.stats.as_deref().map(|path| output::write_json(path, statistics)).transpose()?;
        self.print(|out| list(out).and_then(|()| self.tally.conclude(out, self.session.cached(), is_interrupted())))?;
        let lines = save_all(leads, &self.arguments.out)?;
        self.print(|out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))
    }

    fn print(&self, lines: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<(), Failure> {
        if self.arguments.stats.as_deref().is_some_and(is_standard) {
            Ok(())
        } else {
            output::write(Path::new("-"), lines)
        }
    }
}
