//! `thimble reduce`: shrinks a module on which an optimizer fails, or says whether it fails.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;
use thimble_fuzz::shrink::{DEFAULT_TESTS, failing_part, shrink};
use thimble_fuzz::{Case, Finding, Kind, Timed, instruction_count, test_catching_panics};

use crate::STACK_BYTES;
use crate::fuzz::files::{FUEL, case_of, is_campaign_file, read_trial, search};
use crate::fuzz::progress::{catch_interrupts, is_interrupted};
use crate::fuzz::subject::{Chosen, SubjectArguments};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Files;
use crate::terminal::{counted, say};
use crate::{input, output};

const EXAMPLES: &str = "Examples:
  thimble reduce big.ll -o small.ll --against 'opt-22 -S -passes=gvn'
  thimble reduce before.ll --interesting --input input.json --against ./my-pass

Ctrl-C writes the smallest module so far, and exits with 3.";

/// How soon Ctrl-C is noticed.
const TICK: Duration = Duration::from_millis(100);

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
    let read = Files::default().inputs([&arguments.module]).inputs(&arguments.input);
    let files = read.commands(&arguments.subject.against).folders(&arguments.out, is_campaign_file);
    files.products((!arguments.interesting).then_some(&arguments.output)).claim()?;
    let module = input::read_module(&arguments.module)?;
    let trial = arguments.input.as_deref().map(|path| read_trial(path, &module)).transpose()?;
    let mut chosen = arguments.subject.choose(arguments.seed)?;
    if !chosen.subject.limits_its_time() {
        chosen.subject = Arc::new(Timed::new(chosen.subject, chosen.timeout));
    }
    let name = input::display_name(&arguments.module);
    if arguments.fuel != FUEL {
        chosen.origin.flags += &format!(" --fuel {}", arguments.fuel);
    }
    let is_wanted = |failure: &thimble_fuzz::Failure| arguments.kind.is_none_or(|kind| kind == failure.kind);
    let (instructions, seed, fuel) = (instruction_count(&module), arguments.seed, arguments.fuel);
    let may_split = !arguments.interesting && trial.is_none();
    let (case, outcome) =
        match may_split.then(|| failing_part(&*chosen.subject, &module, seed, search(fuel), &is_wanted)) {
            Some(Some((part, failure))) => (part, failure.into()),
            _ => {
                let case = case_of(module, trial, seed, fuel);
                let outcome = test_catching_panics(&*chosen.subject, &case);
                (case, outcome)
            }
        };
    chosen.subject.health().map_err(Failure::new)?;
    let reason = match outcome {
        thimble_fuzz::Outcome::Failed(failure) if is_wanted(&failure) => {
            catch_interrupts();
            say(format_args!("{}: {}", failure.kind, failure.detail));
            return if arguments.interesting {
                Ok(Status::Done)
            } else {
                reduce(arguments, &chosen, instructions, case, *failure)
            };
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

/// Shrinks a case, which may be a part of a module with so many instructions.
fn reduce(
    arguments: &Arguments,
    chosen: &Chosen,
    instructions: usize,
    case: Case,
    failure: thimble_fuzz::Failure,
) -> Outcome {
    let mut whole = Finding::new(&chosen.origin, 0, &case, &failure);
    whole.original_instructions = instructions;
    let (case, failure) = match shrink_until_interrupted(chosen, case, failure, arguments.tests)? {
        Step::Smaller(case) => (case, None),
        Step::Last(case, failure) => (case, Some(failure)),
    };
    output::write(&arguments.output, |out| case.module.write(out))?;
    chosen.subject.health().map_err(Failure::new)?;
    let is_finished = failure.is_some();
    if !is_finished {
        say("Interrupted. The smallest module so far is written.");
    }
    let outcome = failure.map_or_else(|| test_catching_panics(&*chosen.subject, &case), thimble_fuzz::Outcome::Failed);
    let thimble_fuzz::Outcome::Failed(mut failure) = outcome else {
        say("It did not fail when it was tested again.");
        return Ok(Status::Unknown);
    };
    failure.command = failure.command.or(arguments.subject.against.clone());
    let mut finding = whole.shrunk_to(&case, &failure);
    say(format_args!(
        "shrunk from {} to {}: {}",
        counted(instructions, "instruction"),
        finding.instructions,
        failure.detail
    ));
    if let Some(command) =
        finding.command.as_ref().filter(|&command| Some(command) != arguments.subject.against.as_ref())
    {
        say(format_args!("the shortest command that shows it: {command}"));
    }
    if let Some(parent) = &arguments.out {
        let mut names = (0..).map(|number| format!("{}-reduced-{number}", failure.kind));
        finding.name = names.find(|name| !parent.join(name).exists()).expect("some name is free");
        finding.write(parent, &case, &failure).map_err(Failure::new)?;
        say(format_args!("the finding is in {}", parent.join(&finding.name).display()));
    }
    Ok(if is_finished { Status::Done } else { Status::Unknown })
}

/// What shrinking has made of a case.
pub enum Step {
    /// The smallest so far.
    Smaller(Case),
    Last(Case, Box<thimble_fuzz::Failure>),
}

/// Shrinks on another thread, so that Ctrl-C need not wait for a test. Gives the last step that was made.
pub fn shrink_until_interrupted(
    chosen: &Chosen,
    case: Case,
    failure: thimble_fuzz::Failure,
    tests: usize,
) -> Result<Step, Failure> {
    let (subject, (sender, steps), spinner) = (chosen.subject.clone(), mpsc::channel(), ProgressBar::new_spinner());
    let mut smallest = case.clone();
    let work = move || {
        let mut tell = |case: &Case| drop(sender.send(Step::Smaller(case.clone())));
        let (case, failure) = shrink(&*subject, case, failure, tests, &mut tell);
        drop(sender.send(Step::Last(case, Box::new(failure))));
    };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(Failure::new)?;
    loop {
        match steps.recv_timeout(TICK) {
            Ok(Step::Smaller(case)) => smallest = case,
            Ok(last) => return Ok(last),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::new("the shrinker panicked; this is a bug")),
        }
        if is_interrupted() {
            return Ok(steps.try_iter().last().unwrap_or(Step::Smaller(smallest)));
        }
        spinner.set_message(counted(instruction_count(&smallest.module), "instruction"));
        spinner.tick();
    }
}
