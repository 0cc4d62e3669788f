//! `thimble ranges`: shows what the ranger knows of a function, block by block or along a path.

pub mod listing;
pub mod selection;
pub mod survey;

use std::io::Write;
use std::path::{Path, PathBuf};

use thimble_ir::{Block, Function, Module, Quoted};

use self::listing::Listing;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Files;
use crate::picture::{Graph, dot};
use crate::terminal::say;
use crate::{input, output};

const EXAMPLES: &str = "Examples:
  thimble ranges program.ll --function main
  thimble ranges program.ll --function main --path entry,loop,exit
  thimble ranges program.ll --dot | dot -Tsvg -O";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Show this function alone
    #[arg(long, value_name = "F", value_parser = input::parse_function_name)]
    function: Option<String>,
    /// Show what is known along these blocks, each a successor of the one before
    #[arg(long, value_name = "B1,B2,...", value_delimiter = ',')]
    path: Vec<String>,
    /// Write JSON in place of text
    #[arg(long)]
    json: bool,
    /// Write a graph of each function as DOT in place of text
    #[arg(long, conflicts_with = "json")]
    dot: bool,
}

/// Runs `thimble ranges`.
pub fn run(arguments: &Arguments) -> Outcome {
    Files::default().inputs([&arguments.input]).listing().claim()?;
    let module = input::read_module(&arguments.input)?;
    let (name, functions) = (input::display_name(&arguments.input), arguments.function.as_deref());
    let chosen = selection::functions(&module, &name, functions)?;
    let path = (!arguments.path.is_empty()).then(|| selection::path(&chosen, &name, &arguments.path)).transpose()?;
    let path = path.as_ref().map(|(_, blocks)| blocks.as_slice());
    if arguments.dot { draw(&chosen, path) } else { list(&chosen, path, arguments.json) }?;
    if arguments.function.is_none() {
        mention_skipped(&module);
    }
    Ok(Status::Done)
}

fn list(functions: &[&Function], path: Option<&[Block]>, as_json: bool) -> Result<(), Failure> {
    let survey = |function: &&Function| match path {
        Some(path) => survey::of_path(function, path),
        None => survey::of_blocks(function, function.blocks()),
    };
    let (listing, standard_output) =
        (Listing { version: 1, functions: functions.iter().map(survey).collect() }, Path::new("-"));
    if as_json {
        output::write_json(standard_output, &listing)
    } else {
        output::write(standard_output, |out| write!(out, "{listing}"))
    }
}

fn draw(functions: &[&Function], path: Option<&[Block]>) -> Result<(), Failure> {
    output::write(Path::new("-"), |out| {
        functions.iter().try_for_each(|function| {
            let graph = path.map_or_else(|| Graph::new("", function, None), |path| Graph::of_path("", function, path));
            dot::write(out, &format!("@{}", Quoted(&function.signature().name)), &[graph])
        })
    })
}

fn mention_skipped(module: &Module) {
    for function in module.untouchable() {
        say(format_args!("skipped @{}: {}", function.name, function.reason));
    }
}
