//! `thimble prove`: proves the range kernels, measures their precision, or tests or proves another compiler's.

mod against;
pub mod code;
mod command;
mod theorems;

use std::ffi::OsString;
use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use rayon::ThreadPoolBuilder;
use thimble_code::DEFAULT_BUDGET;
use thimble_proofs::precision::{self, Signature, Suite, Summary, Table};
use thimble_word::Operator;

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};
use crate::terminal::say;

const EXAMPLES: &str = "Examples:
  thimble prove
  thimble prove udiv icmp --emit-smt queries
  thimble prove --code examples/transfer/known_bits.c add -- -DNDEBUG
  thimble prove --code old.c --code new.c --precision
  thimble prove --against 'python3 examples/ranges.py'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Operators under LLVM's names, such as `udiv`, `icmp` or `uadd.sat` [default: all]
    #[arg(value_name = "OP")]
    operators: Vec<String>,
    /// Prove your own transfer functions: a file of C, C++ or LLVM IR. Twice with --precision: the old one, then the new
    #[arg(long, value_name = "FILE", conflicts_with_all = ["against", "table"])]
    code: Vec<PathBuf>,
    /// How much the solver may spend on each function of --code, in steps of roughly a tenth of a second
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BUDGET, requires = "code")]
    budget: NonZeroU32,
    /// Write the program that shows each counterexample of --code as DIR/NAME-main.c, in place of printing it
    #[arg(long, value_name = "DIR", requires = "code")]
    out: Option<PathBuf>,
    /// Prove at every width from 1 to 128 what no single proof covers
    #[arg(long, conflicts_with_all = ["measuring", "code"])]
    all_widths: bool,
    /// Write each query as DIR/OP/NAME.smt2, for another solver
    #[arg(long, value_name = "DIR", conflicts_with = "against")]
    emit_smt: Option<PathBuf>,
    /// Write counts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// How many processors to use [default: all]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Measure Thimble's precision, in place of proving. With --code, ask whether each function is the best possible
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
    /// Flags for clang, which compiles the file of --code
    #[arg(last = true, value_name = "FLAG", requires = "code")]
    clang_flags: Vec<OsString>,
}

/// Runs `thimble prove`.
pub fn run(arguments: &Arguments) -> Outcome {
    let about_proofs =
        arguments.stats.as_ref().map(|_| "--stats").or(arguments.emit_smt.as_ref().map(|_| "--emit-smt"));
    if let Some(flag) = about_proofs.filter(|_| arguments.precision && arguments.code.is_empty()) {
        return Err(Failure::new(format_args!(
            "`{flag}` cannot be used with `--precision`, unless `--code` is; try `--table`"
        )));
    }
    let is_main = |path: &Path| path.to_string_lossy().ends_with("-main.c");
    let is_query = |path: &Path| path.extension().is_some_and(|extension| extension == "smt2");
    let files = Files::default().commands(&arguments.against).folders(&arguments.emit_smt, is_query);
    let files = files.inputs(&arguments.code).folders(&arguments.out, is_main);
    files.results(&arguments.stats).results(&arguments.table).listing().claim()?;
    if !arguments.code.is_empty() {
        return code::run(arguments);
    }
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
