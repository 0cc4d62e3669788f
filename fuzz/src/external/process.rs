//! Runs the command under test, and LLVM's own tools.

use std::io;
use std::process::Command;
use std::time::Duration;

pub(super) use thimble_process::Ending;
use thimble_process::{Run, Shell, capture};

pub(super) fn check_tools() -> Result<(), String> {
    run("true", b"", Duration::from_secs(60), 0).map(drop).map_err(|error| format!("cannot run a command: {error}"))
}

/// An error is a fault of the machine, such as a full temporary folder, and never of the command.
pub(super) fn run(command: &str, input: &[u8], time_limit: Duration, memory_limit: u64) -> io::Result<Run> {
    // LLVM takes seconds to symbolize the stack trace of a crash.
    Shell { command, time_limit, memory_limit, environment: &[("LLVM_DISABLE_SYMBOLIZATION", "1")] }.run(input)
}

/// Whether LLVM takes a module as valid, if it is installed.
pub(super) fn llvm_accepts(module: &[u8]) -> Option<bool> {
    let ask = |program| capture(Command::new(program).arg("-disable-output"), module).ok();
    ["llvm-as-22", "llvm-as"].into_iter().find_map(ask).map(|run| run.ending == Ending::Success)
}
