//! `thimble prove --against`: tests another compiler's transfer functions. It says "tested", since nothing is proved.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;
use thimble_proofs::Coverage;
use thimble_proofs::precision::against::{self, Broken, Report};
use thimble_proofs::precision::{Summary, Table};
use thimble_word::Operator;

use super::Arguments;
use super::command::RunningCommand;
use crate::outcome::{Failure, Outcome, Status};
use crate::output;
use crate::terminal::{counted, progress, say};

/// `docs/reference/prove.md` describes each field.
#[derive(Serialize)]
struct Statistics {
    version: u32,
    tested: usize,
    unsound: usize,
    unsupported: usize,
    cases: u64,
}

/// Tests `command` on the operators that are named.
pub fn run(arguments: &Arguments, command: &str) -> Outcome {
    let operators = super::measurable(arguments)?;
    let peer = RunningCommand::start(command, Duration::from_secs(arguments.timeout.get().into()));
    let peer = peer.map_err(|error| Failure::new(format_args!("cannot start the command: {error}")))?;
    let reports = test(peer, &operators).map_err(Failure::new)?;
    let other: Table = reports.iter().flat_map(|report| report.rows.clone()).collect();
    let own: Table = reports.iter().flat_map(|report| report.own_rows.clone()).collect();
    let statistics = Statistics::new(&reports);
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics)?;
    }
    super::store(arguments, &other)?;
    super::print(|out| {
        operators.iter().zip(&reports).try_for_each(|(&operator, report)| describe(out, operator, report))?;
        if own.rows().next().is_none() {
            return Ok(());
        }
        write!(
            out,
            "\nMean number of values in a result:\n\n{}",
            Summary { own: &own, other: &other, other_name: "command" }
        )
    })?;
    let Statistics { tested, unsound, unsupported, cases, .. } = statistics;
    say(format_args!(
        "{} tested on {cases} cases; {unsound} unsound, {unsupported} unsupported",
        counted(tested, "operator")
    ));
    Ok(match (unsound, tested) {
        (0, 0) => Status::Unknown,
        (0, _) => Status::Done,
        _ => Status::Finding,
    })
}

fn test(mut peer: RunningCommand, operators: &[Operator]) -> Result<Vec<Report>, Broken> {
    against::greet(&mut peer)?;
    let bar = progress("testing", operators.len() as u64);
    bar.wrap_iter(operators.iter()).map(|&operator| against::test(&mut peer, operator)).collect()
}

fn describe(out: &mut impl Write, operator: Operator, report: &Report) -> io::Result<()> {
    write!(out, "{:20}", operator.to_string())?;
    match &report.escape {
        Some(escape) => writeln!(out, "unsound\n{escape}"),
        None if report.widths.is_empty() => writeln!(out, "unsupported"),
        None => writeln!(out, "tested on {} cases, at {}", report.cases, Coverage::Listed(report.widths.clone())),
    }
}

impl Statistics {
    fn new(reports: &[Report]) -> Self {
        let tested = reports.iter().filter(|report| report.escape.is_some() || !report.widths.is_empty()).count();
        Self {
            version: 1,
            tested,
            unsound: reports.iter().filter(|report| report.escape.is_some()).count(),
            unsupported: reports.len() - tested,
            cases: reports.iter().map(|report| report.cases).sum(),
        }
    }
}
