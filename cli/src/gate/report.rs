//! What the parts of a gate found.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use crate::outcome::Failure;
use crate::output;
use crate::terminal::say;

/// How many new failures of one part are printed, and how many known ones. JUnit XML has them all.
const PRINTED: usize = 20;

/// The parts that have run.
pub struct Report {
    pub parts: Vec<Part>,
    /// Whether standard output is free for the verdict, because no file is written to it.
    has_standard_output: bool,
}

pub struct Part {
    pub name: &'static str,
    pub seconds: f64,
    pub results: Results,
}

/// The tests of one part.
pub struct Results {
    /// What was done, in one line.
    pub summary: String,
    /// By name, with the problem of each that has one.
    pub tests: Vec<(String, Option<Problem>)>,
}

/// Why a test fails.
pub struct Problem {
    pub kind: String,
    pub cause: String,
    pub detail: String,
    pub is_known: bool,
}

impl Problem {
    /// A new problem whose cause also serves as its detail.
    pub fn new(kind: &str, cause: String) -> Self {
        Self { kind: kind.to_owned(), detail: cause.clone(), cause, is_known: false }
    }
}

impl Report {
    pub fn new(has_standard_output: bool) -> Self {
        Self { parts: Vec::new(), has_standard_output }
    }

    /// Prints a line of the verdict.
    pub fn print(&self, line: impl Display) -> Result<(), Failure> {
        if self.has_standard_output {
            return output::write(Path::new("-"), |out| writeln!(out, "{line}"));
        }
        say(line);
        Ok(())
    }

    /// Runs a part, and prints its results.
    pub fn add(&mut self, name: &'static str, run: impl FnOnce() -> Result<Results, Failure>) -> Result<(), Failure> {
        let start = Instant::now();
        let part = Part { name, results: run()?, seconds: start.elapsed().as_secs_f64() };
        self.print(format_args!("{name}: {}", part.results.summary))?;
        for (is_known, word) in [(false, "NEW"), (true, "known")] {
            let mut problems = part.problems().filter(|(_, problem)| problem.is_known == is_known);
            for (test, Problem { kind, cause, .. }) in problems.by_ref().take(PRINTED) {
                self.print(format_args!("  {word} {test}: {kind}: {cause}"))?;
            }
            if let rest @ 1.. = problems.count() {
                self.print(format_args!("  {word}: {rest} more"))?;
            }
        }
        self.parts.push(part);
        Ok(())
    }

    /// Each problem, with the full name of its test.
    pub fn problems(&self) -> impl Iterator<Item = (String, &Problem)> {
        self.parts
            .iter()
            .flat_map(|part| part.problems().map(|(test, problem)| (format!("{}/{test}", part.name), problem)))
    }

    pub fn count_new(&self) -> usize {
        self.problems().filter(|(_, problem)| !problem.is_known).count()
    }

    pub fn count_known(&self) -> usize {
        self.problems().filter(|(_, problem)| problem.is_known).count()
    }
}

impl Part {
    pub fn problems(&self) -> impl Iterator<Item = (&str, &Problem)> {
        self.results.tests.iter().filter_map(|(test, problem)| Some((&**test, problem.as_ref()?)))
    }
}
