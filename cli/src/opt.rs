//! `thimble opt`: reads a module, runs passes on its functions and writes it.

use std::path::PathBuf;

use crate::outcome::{Outcome, Status};
use crate::terminal::{counted, progress, say};
use crate::{input, output};

/// The arguments of `thimble opt`.
#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    input: PathBuf,
    /// Where the result goes; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The passes to run
    #[arg(long, value_name = "LIST", value_parser = ["none"])]
    passes: String,
    /// Write counts as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
}

/// Runs `thimble opt`.
pub fn run(arguments: &Arguments) -> Outcome {
    output::check_writable(&arguments.output)?;
    let module = input::read_module(&arguments.input)?;
    let bar = progress("verifying", module.functions().len() as u64);
    if let Some(error) =
        bar.wrap_iter(module.functions().iter()).find_map(|function| thimble_ir::verify(function).err())
    {
        say(error);
        return Ok(Status::Finding);
    }
    drop(bar);
    output::write(&arguments.output, |out| module.write(out))?;
    if let Some(path) = &arguments.stats {
        output::write_json(path, &serde_json::json!({ "functions": module.functions().len() }))?;
    }
    say(format_args!("read {}", counted(module.functions().len(), "function")));
    Ok(Status::Done)
}
