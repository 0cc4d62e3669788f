//! `thimble prove --code`: proves the user's own transfer functions, or judges their precision.

mod source;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use thimble_code::{Counterexample, Error, STACK_BYTES, Subject, Transfer, Verdict};

pub use self::source::read;
use super::Arguments;
use super::theorems::create_folder;
use crate::input::display_name;
use crate::outcome::{Failure, Outcome, Status};
use crate::output;
use crate::terminal::{counted, progress, say};

/// Judges the functions that are named, or else all.
pub fn run(arguments: &Arguments) -> Outcome {
    let (path, old) = match &arguments.code[..] {
        [path] => (path, None),
        [old, new] if arguments.precision => (new, Some(read(old, &arguments.clang_flags)?)),
        _ => {
            return Err(Failure::new(
                "`--code` is given once, or with `--precision` twice: for the old file and the new",
            ));
        }
    };
    let (subject, budget) = (read(path, &arguments.clang_flags)?, arguments.budget.get());
    let transfers = select(old.as_ref().unwrap_or(&subject), &arguments.operators)?;
    let judge = |transfer: &Transfer| match &old {
        Some(old) => match subject.transfers().iter().find(|new| new.name() == transfer.name()) {
            Some(new) => thimble_code::compare((old, transfer), (&subject, new), budget),
            None => Ok(Verdict::Unknown { reason: "the new file does not have it".to_owned(), tested: 0 }),
        },
        None if arguments.precision => thimble_code::is_best(&subject, transfer, budget),
        None => thimble_code::prove(&subject, transfer, budget),
    };
    let verdicts = judge_all(&pool(arguments.jobs)?, path, &transfers, judge)?;
    let judged: Vec<_> = transfers.iter().map(|transfer| transfer.name()).zip(verdicts).collect();
    for (name, verdict) in &judged {
        store(arguments, name, verdict)?;
    }
    let statistics = Statistics::new(&judged);
    if let Some(path) = &arguments.stats {
        output::write_json(path, &statistics)?;
    }
    super::print(|out| list(out, &judged, arguments.out.as_deref()))?;
    let Statistics { proved, unknown, refuted, solver, .. } = statistics;
    say(format_args!("{} proved; {unknown} unknown, {refuted} refuted ({solver})", counted(proved, "function")));
    Ok(match (refuted, unknown) {
        (0, 0) => Status::Done,
        (0, _) => Status::Unknown,
        _ => Status::Finding,
    })
}

/// Threads with the stack that proofs need.
pub fn pool(jobs: Option<NonZeroUsize>) -> Result<ThreadPool, Failure> {
    let builder = ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_BYTES);
    builder.build().map_err(|error| Failure::new(format_args!("cannot start the jobs: {error}")))
}

/// The verdict on each function of a file, in order.
pub fn judge_all(
    pool: &ThreadPool,
    path: &Path,
    transfers: &[&Transfer],
    judge: impl Fn(&Transfer) -> Result<Verdict, Error> + Sync,
) -> Result<Vec<Verdict>, Failure> {
    let bar = progress("proving", transfers.len() as u64);
    let all = transfers.par_iter().with_max_len(1).map(|transfer| judge(transfer)).inspect(|_| bar.inc(1));
    // All are judged first, so that the error does not depend on which job is quickest.
    let results: Vec<_> = pool.install(|| all.collect());
    results
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|error| Failure::new(format_args!("{}: {error}", display_name(path))))
}

fn select<'a>(subject: &'a Subject, words: &[String]) -> Result<Vec<&'a Transfer>, Failure> {
    let all = subject.transfers();
    if let Some(word) = words.iter().find(|word| !all.iter().any(|transfer| transfer.is_named(word))) {
        let names: Vec<_> = all.iter().map(Transfer::name).collect();
        let hint = if Path::new(word).is_file() { ". A second file needs a `--code` of its own" } else { "" };
        return Err(Failure::new(format_args!(
            "there is no function for `{word}`, but for {}{hint}",
            names.join(", ")
        )));
    }
    Ok(all.iter().filter(|transfer| words.is_empty() || words.iter().any(|word| transfer.is_named(word))).collect())
}

fn main_file(folder: &Path, name: &str) -> std::path::PathBuf {
    folder.join(format!("{name}-main.c"))
}

/// Writes a proof's queries, or a counterexample's program, where the flags ask for them.
fn store(arguments: &Arguments, name: &str, verdict: &Verdict) -> Result<(), Failure> {
    let write = |path: &Path, text: &str| {
        path.parent().map_or(Ok(()), create_folder)?;
        output::write(path, |out| out.write_all(text.as_bytes()))
    };
    match (verdict, &arguments.emit_smt, &arguments.out) {
        (Verdict::Proved { queries, .. }, Some(folder), _) => (1..).zip(queries).try_for_each(|(number, query)| {
            let path = folder.join(name).join(format!("{name}-part-{number}.smt2"));
            write(&path, &format!("; {name}, part {number} of {}\n{query}", queries.len()))
        }),
        (Verdict::Refuted(Counterexample { main: Some(main), .. }), _, Some(folder)) => {
            write(&main_file(folder, name), main)
        }
        _ => Ok(()),
    }
}

fn list(out: &mut impl Write, judged: &[(&str, Verdict)], folder: Option<&Path>) -> io::Result<()> {
    let column = judged.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, verdict) in judged {
        writeln!(out, "{name:column$}  {verdict}")?;
        match (verdict, folder) {
            (Verdict::Refuted(Counterexample { main: Some(_), .. }), Some(folder)) => {
                writeln!(out, "    {} shows it natively", main_file(folder, name).display())?;
            }
            (Verdict::Refuted(Counterexample { main: Some(main), .. }), None) => {
                writeln!(out)?;
                main.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
                writeln!(out)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// `docs/reference/prove-code.md` describes each field.
#[derive(Serialize)]
struct Statistics<'a> {
    version: u32,
    proved: usize,
    unknown: usize,
    refuted: usize,
    functions: Vec<Row<'a>>,
    solver: String,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    verdict: &'static str,
    tested: usize,
}

impl<'a> Statistics<'a> {
    fn new(judged: &[(&'a str, Verdict)]) -> Self {
        let row = |&(name, ref verdict): &(&'a str, Verdict)| match *verdict {
            Verdict::Proved { .. } => Row { name, verdict: "proved", tested: 0 },
            Verdict::Unknown { tested, .. } => Row { name, verdict: "unknown", tested },
            Verdict::Refuted(_) => Row { name, verdict: "refuted", tested: 0 },
        };
        let functions: Vec<_> = judged.iter().map(row).collect();
        let [proved, unknown, refuted] =
            ["proved", "unknown", "refuted"].map(|word| functions.iter().filter(|row| row.verdict == word).count());
        Self { version: 1, proved, unknown, refuted, functions, solver: thimble_proofs::solver_version() }
    }
}
