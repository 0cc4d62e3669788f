//! `thimble reduce`: shrinks a module on which an optimizer fails, or says whether it fails.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use thimble_fuzz::shrink::{DEFAULT_TESTS, shrink};
use thimble_fuzz::{Case, Finding, Kind, Timed, instruction_count, test_catching_panics};

use crate::fuzz::files::{FUEL, read_case};
use crate::fuzz::subject::{Chosen, SubjectArguments};
use crate::outcome::{Failure, Outcome, Status};
use crate::terminal::{counted, say};
use crate::{input, output};

const EXAMPLES: &str = "Examples:
  thimble reduce big.ll -o small.ll --against 'opt-22 -S -passes=gvn'
  thimble reduce before.ll --interesting --input input.json --against ./my-pass";

/// The arguments of `thimble reduce`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    module: PathBuf,
    /// Where the shrunk module goes; `-` is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Also write a whole finding, as a new folder in this one
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    subject: SubjectArguments,
    /// An input to try first, as in a finding's input.json
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Count only this kind of failure
    #[arg(long, value_parser = kind_parser())]
    kind: Option<Kind>,
    /// Only test, as llvm-reduce wants it: exit with 0 if the module fails and with 1 if not
    #[arg(long, conflicts_with_all = ["output", "out"])]
    interesting: bool,
    /// Decides the inputs that are tried
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many instructions a run may take
    #[arg(long, value_name = "N", default_value_t = FUEL)]
    fuel: u64,
    /// How many smaller modules to test at most
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TESTS)]
    tests: usize,
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    let named = |name: String| Kind::ALL.iter().copied().find(|kind| kind.name() == name).expect("the name is listed");
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name())).map(named)
}

/// Runs `thimble reduce`.
pub fn run(arguments: &Arguments) -> Outcome {
    output::check_writable(&arguments.output)?;
    let case = read_case(&arguments.module, arguments.input.as_deref(), arguments.seed, arguments.fuel)?;
    let mut chosen = arguments.subject.choose(arguments.seed)?;
    if !chosen.subject.limits_its_time() {
        chosen.subject = Arc::new(Timed::new(chosen.subject, chosen.timeout));
    }
    let name = input::display_name(&arguments.module);
    let reason = match test_catching_panics(&*chosen.subject, &case) {
        thimble_fuzz::Outcome::Failed(failure) if arguments.kind.is_none_or(|kind| kind == failure.kind) => {
            say(format_args!("{}: {}", failure.kind, failure.detail));
            return if arguments.interesting { Ok(Status::Done) } else { reduce(arguments, &chosen, case, *failure) };
        }
        thimble_fuzz::Outcome::Failed(failure) => {
            format!("{name} fails in another way, {}: {}", failure.kind, failure.cause)
        }
        thimble_fuzz::Outcome::Passed { .. } => {
            format!("{name} does not fail on the inputs tried; --seed or --input gives others")
        }
        thimble_fuzz::Outcome::Unjudged { .. } => {
            format!("{name} does not fail, but no run of it could be judged; `thimble run` shows how one ends")
        }
    };
    if !arguments.interesting {
        return Err(Failure::new(reason));
    }
    say(reason);
    Ok(Status::Finding)
}

fn reduce(arguments: &Arguments, chosen: &Chosen, case: Case, failure: thimble_fuzz::Failure) -> Outcome {
    let (whole, spinner) = (Finding::new(&chosen.origin, 0, &case, &failure), ProgressBar::new_spinner());
    spinner.enable_steady_tick(Duration::from_millis(100));
    let mut show = |case: &Case| spinner.set_message(counted(instruction_count(&case.module), "instruction"));
    let (case, failure) = shrink(&*chosen.subject, case, failure, arguments.tests, &mut show);
    spinner.finish_and_clear();
    output::write(&arguments.output, |out| case.module.write(out))?;
    let mut finding = whole.shrunk_to(&case, &failure);
    say(format_args!(
        "shrunk from {} to {}: {}",
        counted(whole.instructions, "instruction"),
        finding.instructions,
        failure.detail
    ));
    if let Some(parent) = &arguments.out {
        let mut names = (0..).map(|number| format!("{}-reduced-{number}", failure.kind));
        finding.name = names.find(|name| !parent.join(name).exists()).expect("some name is free");
        finding.write(parent, &case, &failure).map_err(Failure::new)?;
        say(format_args!("the finding is in {}", parent.join(&finding.name).display()));
    }
    Ok(Status::Done)
}
