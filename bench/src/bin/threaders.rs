//! Holds the range threader against the constant-only one, on the same functions and under the same cost model.
//!
//! Usage: `threaders MODULE.ll...`. It prints a table, and fails if a path of the constant-only threader was missed.

use std::error::Error;
use std::ops::AddAssign;
use std::path::PathBuf;
use std::process::ExitCode;

use thimble_ir::{Dominators, Edge, Function, LoopNest, Module};
use thimble_passes::{Loops, Options, Pass, Skip, Survey, optimize};
use thimble_reference::paths::by_constants_where;

type Thread = (Vec<Edge>, Edge);

#[derive(Clone, Copy, Default)]
struct Tally {
    /// The paths that the cost model allows the constant-only threader, and those of them that the other lacks.
    allowed: usize,
    missed: usize,
    /// The threads that the registry takes.
    by_constants: usize,
    in_one_round: usize,
    iterated: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.allowed += other.allowed;
        self.missed += other.missed;
        self.by_constants += other.by_constants;
        self.in_one_round += other.in_one_round;
        self.iterated += other.iterated;
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    println!("| program | constant paths | missed | threads by constants | by ranges, one round | iterated |");
    println!("|---|--:|--:|--:|--:|--:|");
    let mut total = Tally::default();
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let mut tally = Tally::default();
        let module = Module::parse(std::fs::read(&path)?)?;
        module
            .functions()
            .iter()
            .filter(|function| Skip::of(function).is_none())
            .for_each(|function| tally += compare(function));
        print_row(&path.file_stem().unwrap_or_default().to_string_lossy().replace(".inlined", ""), tally);
        total += tally;
    }
    print_row("all", total);
    Ok(if total.missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn compare(function: &Function) -> Tally {
    let dominators = Dominators::new(function);
    let nest = LoopNest::new(function, &dominators);
    let survey = Survey::new(function, &dominators, &nest, Loops::Free);
    let from_branch = |&block| by_constants_where(function, &dominators, block, |path| survey.allows(path));
    let plain = dominators.reverse_postorder().iter().flat_map(from_branch).map(|thread| (thread.path, thread.taken));
    let (plain, ranged): (Vec<Thread>, Vec<Thread>) = (plain.collect(), survey.threads());
    let ranger = survey.ranger();
    let is_found = |(path, taken): &Thread| {
        ranged
            .iter()
            .any(|(ending, other)| function.source(*other) == function.source(*taken) && path.ends_with(ending))
    };
    // A path that no run takes is left out on purpose.
    let is_impossible = |(path, taken): &Thread| {
        (0..path.len()).any(|start| {
            let mut walk = ranger.path_from(function.source(path[start]));
            path[start..].iter().for_each(|&edge| walk.follow(edge));
            let decision = walk.decision(function.source(*taken));
            walk.why_impossible().is_some() || decision.is_some_and(|decision| decision.successors.is_empty())
        })
    };
    let options = Options::default().with_loops(Loops::Free);
    let report = optimize(&mut function.clone(), &[Pass::Thread], &options, None).expect("only a checker can refute");
    Tally {
        allowed: plain.len(),
        missed: plain.iter().filter(|thread| !is_found(thread) && !is_impossible(thread)).count(),
        by_constants: survey.count_chosen(&plain),
        in_one_round: survey.count_chosen(&ranged),
        iterated: report.threads,
    }
}

fn print_row(name: &str, Tally { allowed, missed, by_constants, in_one_round, iterated }: Tally) {
    let gain = |threads: usize| format!("{threads} ({:+.0}%)", 100.0 * (threads as f64 / by_constants as f64 - 1.0));
    println!("| {name} | {allowed} | {missed} | {by_constants} | {} | {} |", gain(in_one_round), gain(iterated));
}
