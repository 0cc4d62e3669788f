//! `thimble run`: interprets a function, and prints its observable behaviour.

use std::io::Write;
use std::path::{Path, PathBuf};

use thimble_ir::{Function, Module, Printer, Quoted, Type};
use thimble_reference::interpreter::{Argument, Choices, End, Input, Program, Region, Run};
use thimble_validate::{Trial, parse_argument};

use crate::fuzz::files::read_trial;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Files;
use crate::terminal::{counted, say};
use crate::{input, output};

/// The size of the object behind the argument `object`.
const OBJECT_BYTES: usize = 256;

const EXAMPLES: &str = "Examples:
  thimble run program.ll
  thimble run program.ll --function f 3 poison object
  thimble run before.ll --input input.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    module: PathBuf,
    /// One for each parameter: an integer, true, false, undef or poison; for a pointer, null or `object` (256 zero bytes)
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
    /// The function to run [default: main, or else the only one]
    #[arg(long, value_name = "NAME", value_parser = input::parse_function_name)]
    function: Option<String>,
    /// Take the function, its arguments and the world outside from a finding's input.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["arguments", "function"])]
    input: Option<PathBuf>,
    /// How many instructions may run
    #[arg(long, value_name = "N", default_value_t = 100_000_000)]
    fuel: u64,
    /// Decides the values that are chosen for undef and freeze
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// Runs `thimble run`.
pub fn run(arguments: &Arguments) -> Outcome {
    Files::default().inputs([&arguments.module]).inputs(&arguments.input).listing().claim()?;
    let module = input::read_module(&arguments.module)?;
    let trial = match &arguments.input {
        Some(path) => read_trial(path, &module)?,
        None => trial_from_words(Program::new(&module, choose_function(&module, arguments)?), &arguments.arguments)?,
    };
    let program = Program::named(&module, &trial.function).expect("the trial fits the module");
    let run = program.observe(&trial.input, arguments.fuel, Choices::random(arguments.seed), &mut ());
    output::write(Path::new("-"), |out| {
        run.events.iter().try_for_each(|event| writeln!(out, "{event}"))?;
        writeln!(out, "@{} {}", Quoted(&trial.function), run.end)
    })?;
    explain(&module, &run);
    Ok(match run.end {
        End::Returned(_) | End::Halted => Status::Done,
        End::Undefined(_) => Status::Finding,
        _ => Status::Unknown,
    })
}

fn choose_function<'a>(module: &'a Module, arguments: &Arguments) -> Result<&'a Function, Failure> {
    let name = arguments.function.as_deref();
    let wanted = name.unwrap_or("main");
    if let Some(untouchable) = module.untouchable().iter().find(|function| *function.name == *wanted) {
        return Err(Failure::new(format_args!("@{} cannot be run: {}", Quoted(wanted), untouchable.reason)));
    }
    match (module.function(wanted), name, module.functions()) {
        (Some(function), ..) | (None, None, [function]) => Ok(function),
        (None, _, all) => {
            let names: Vec<_> =
                all.iter().take(10).map(|function| Quoted(&function.signature().name).to_string()).collect();
            let list = format!("{}{}", names.join(", "), if all.len() > names.len() { ", ..." } else { "" });
            let advice = if all.is_empty() { "it has no function to run" } else { "--function takes one of: " };
            Err(Failure::new(format_args!("the module does not define @{}; {advice}{list}", Quoted(wanted))))
        }
    }
}

fn trial_from_words(program: Program, words: &[String]) -> Result<Trial, Failure> {
    let (function, name) = (program.function, &program.function.signature().name);
    if words.len() != function.parameters().len() {
        let wanted = counted(function.parameters().len(), "argument");
        return Err(Failure::new(format_args!("@{} takes {wanted}, not {}", Quoted(name), words.len())));
    }
    let mut input = Input { globals: program.visible_globals(), ..Input::default() };
    for (word, &parameter) in words.iter().zip(function.parameters()) {
        let ty = function[parameter].ty;
        let argument = if word == "object" && matches!(ty, Type::Pointer(_)) {
            input.regions.push(Region { bytes: vec![0; OBJECT_BYTES], exclusive: true });
            Argument::Integer(Region::address(input.regions.len() - 1).into())
        } else {
            fitted(word, ty).map_err(Failure::new)?
        };
        input.arguments.push(argument);
    }
    Ok(Trial { function: name.clone(), input })
}

/// An argument that the type can hold, as a signed or an unsigned number.
fn fitted(word: &str, ty: Type) -> Result<Argument, String> {
    match (parse_argument(word)?, ty) {
        (Argument::Integer(pattern), Type::Integer(width @ ..128)) => {
            let excess = if word.starts_with('-') && pattern != 0 { !pattern >> (width - 1) } else { pattern >> width };
            if excess == 0 { Ok(Argument::Integer(pattern)) } else { Err(format!("{word} does not fit i{width}")) }
        }
        (argument, _) => Ok(argument),
    }
}

fn explain(module: &Module, run: &Run) {
    if let Some((name, value)) = run.place.as_ref().filter(|_| !run.end.is_complete())
        && let Some(function) = module.function(name)
    {
        say(format_args!("in @{}, at: {}", Quoted(name), Printer::new(function).instruction(*value)));
    }
    if run.choices.any() {
        say("note: the run chose values for undef or freeze; another --seed chooses others");
    }
}
