//! `thimble prove`: proves the range kernels, measures their precision, or tests another compiler's.

mod against;
mod command;
mod theorems;

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use rayon::ThreadPoolBuilder;
use thimble_proofs::precision::{self, Signature, Suite, Summary, Table};
use thimble_word::Operator;

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  thimble prove
  thimble prove udiv icmp --emit-smt queries
  thimble prove --against 'python3 examples/ranges.py'";

/// The arguments of `thimble prove`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Operators under LLVM's names, such as `udiv`, `icmp` or `uadd.sat` [default: all]
    #[arg(value_name = "OP")]
    operators: Vec<String>,
    /// Prove at every width from 1 to 128 what no single proof covers
    #[arg(long, conflicts_with = "measuring")]
    all_widths: bool,
    /// Write each query as DIR/OP/NAME.smt2, for another solver
    #[arg(long, value_name = "DIR", conflicts_with = "measuring")]
    emit_smt: Option<PathBuf>,
    /// Write counts as JSON
    #[arg(long, value_name = "FILE", conflicts_with = "precision")]
    stats: Option<PathBuf>,
    /// How many processors to use [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Measure Thimble's precision, in place of proving
    #[arg(long, group = "measuring")]
    precision: bool,
    /// Test another compiler's transfer functions, in place of proving: a shell command that speaks the line protocol
    #[arg(long, value_name = "CMD", group = "measuring")]
    against: Option<String>,
    /// How long the command may take over one answer
    #[arg(long, value_name = "SECONDS", default_value = "10", requires = "against")]
    timeout: NonZeroU32,
    /// Write every measurement of `--precision` or `--against`, as a table
    #[arg(long, value_name = "FILE", requires = "measuring")]
    table: Option<PathBuf>,
}

/// Runs `thimble prove`.
pub fn run(arguments: &Arguments) -> Outcome {
    let is_query = |path: &Path| path.extension().is_some_and(|extension| extension == "smt2");
    let files = Files::default().commands(&arguments.against).folders(&arguments.emit_smt, is_query);
    files.results(&arguments.stats).results(&arguments.table).listing().claim()?;
    let pool = ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, usize::from)).build();
    let pool = pool.map_err(|error| Failure::new(format_args!("cannot start the jobs: {error}")))?;
    pool.install(|| match &arguments.against {
        Some(command) => against::run(arguments, command),
        None if arguments.precision => measure(arguments),
        None => theorems::run(arguments),
    })
}

fn measure(arguments: &Arguments) -> Outcome {
    let operators = measurable(arguments)?;
    match precision::measure(&operators, &Suite::ALL) {
        Ok(own) => {
            store(arguments, &own)?;
            let summary = Summary { own: &own, other: &precision::constant_range(), other_name: "LLVM 22" };
            print(|out| write!(out, "{summary}")).map(|()| Status::Done)
        }
        Err(unsound) => {
            say(unsound);
            Ok(Status::Finding)
        }
    }
}

/// The operators to measure or test. Some groups of theorems have none.
fn measurable(arguments: &Arguments) -> Result<Vec<Operator>, Failure> {
    let mut operators = thimble_proofs::operators(&arguments.operators).map_err(Failure::new)?;
    operators.retain(|&operator| Signature::of(operator, 16).is_some());
    if operators.is_empty() {
        return Err(Failure::new("there is no operator to measure: what was named can only be proved"));
    }
    Ok(operators)
}

fn store(arguments: &Arguments, table: &Table) -> Result<(), Failure> {
    arguments.table.as_ref().map_or(Ok(()), |path| output::write(path, |out| write!(out, "{table}")))
}

fn print(contents: impl FnOnce(&mut output::Sink) -> io::Result<()>) -> Result<(), Failure> {
    output::write(Path::new("-"), contents)
}
