//! Runs a command within limits.
//!
//! `timeout` of coreutils ends the command's whole process group, and does so even if Thimble itself was killed.
//! The streams are files, so a command that floods them or leaves them open blocks nothing.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// No file that the command writes may be larger, in blocks of 512 bytes: 256 MiB.
const MAX_FILE_BLOCKS: u64 = 1 << 19;
const MAX_MESSAGE_BYTES: u64 = 1 << 16;

/// Sets the limits, which are its first two arguments, and then becomes the command, which is the third.
const LIMITED: &str = r#"ulimit -c 0; ulimit -f "$1"; [ "$2" = 0 ] || ulimit -d "$2"; exec sh -c "$3""#;

pub(super) struct Run {
    pub ending: Ending,
    pub output: Vec<u8>,
    /// The start of its standard error.
    pub messages: String,
}

pub(super) enum Ending {
    Success,
    Failure(ExitStatus),
    TimedOut,
}

pub(super) fn check_tools() -> Result<(), String> {
    let advice = "it needs `timeout` of GNU coreutils, `sh` and a folder for temporary files";
    run("true", b"", Duration::from_secs(60), 0)
        .map(drop)
        .map_err(|error| format!("cannot run a command: {error}; {advice}"))
}

pub(super) fn run(command: &str, input: &[u8], time_limit: Duration, mebibytes: u64) -> io::Result<Run> {
    let (output, messages, start) = (tempfile::tempfile()?, tempfile::tempfile()?, Instant::now());
    let status = Command::new("timeout")
        .args(["-s", "KILL", &time_limit.as_secs_f64().to_string(), "sh", "-c", LIMITED, "sh"])
        .args([&MAX_FILE_BLOCKS.to_string(), &mebibytes.saturating_mul(1024).to_string(), command])
        // Naming the frames of a crash by their lines takes LLVM seconds.
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .stdin(file_with(input)?)
        .stdout(output.try_clone()?)
        .stderr(messages.try_clone()?)
        // Ctrl-C is for the campaign, and must not look like a crash of the command.
        .process_group(0)
        .status()?;
    let ending = match status.code() {
        Some(0) => Ending::Success,
        None | Some(124 | 137) if start.elapsed() >= time_limit => Ending::TimedOut,
        _ => Ending::Failure(status),
    };
    let messages = String::from_utf8_lossy(&contents(messages, MAX_MESSAGE_BYTES)?).into_owned();
    Ok(Run { ending, output: contents(output, u64::MAX)?, messages })
}

/// Whether LLVM takes a module as valid, if it is installed.
pub(super) fn llvm_accepts(module: &[u8]) -> Option<bool> {
    let ask = |program| {
        let mut command = Command::new(program);
        command.arg("-disable-output").stdin(file_with(module)?).stderr(Stdio::null()).process_group(0).status()
    };
    ["llvm-as-22", "llvm-as"].into_iter().find_map(|program| ask(program).ok()).map(|status| status.success())
}

fn file_with(contents: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(contents)?;
    file.rewind()?;
    Ok(file)
}

fn contents(mut file: File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}
