//! `thimble ranges`: shows what the ranger knows of a function, block by block or along a path.

mod listing;
mod selection;
mod survey;

use std::io::Write;
use std::path::{Path, PathBuf};

use thimble_ir::Module;

use self::listing::Listing;
use crate::outcome::{Outcome, Status};
use crate::terminal::say;
use crate::{input, output};

/// The arguments of `thimble ranges`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Show this function alone
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Show what is known along these blocks, each a successor of the one before
    #[arg(long, value_name = "B1,B2,...", value_delimiter = ',')]
    path: Vec<String>,
    /// Write JSON in place of text
    #[arg(long)]
    json: bool,
}

/// Runs `thimble ranges`.
pub fn run(arguments: &Arguments) -> Outcome {
    let module = input::read_module(&arguments.input)?;
    let (name, functions) = (input::display_name(&arguments.input), arguments.function.as_deref());
    let chosen = selection::functions(&module, &name, functions)?;
    let functions = if arguments.path.is_empty() {
        chosen.into_iter().map(survey::of_blocks).collect()
    } else {
        let (function, blocks) = selection::path(&chosen, &name, &arguments.path)?;
        vec![survey::of_path(function, &blocks)]
    };
    let (listing, standard_output) = (Listing { functions }, Path::new("-"));
    if arguments.json {
        output::write_json(standard_output, &listing)?;
    } else {
        output::write(standard_output, |out| write!(out, "{listing}"))?;
    }
    if arguments.function.is_none() {
        mention_skipped(&module);
    }
    Ok(Status::Done)
}

fn mention_skipped(module: &Module) {
    for function in module.untouchable() {
        say(format_args!("skipped @{}: {}", function.name, function.reason));
    }
}
