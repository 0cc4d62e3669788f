//! Runs a user's shell command within resource limits, and detects a crash in any stage of its pipelines.
//!
//! `sh` reports only the status of the last stage, so a command with a `|` runs under `bash`, configured to parse it as
//! `sh` does. Pipelines inside a script that the command calls are not covered.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::capture::{Ending, Limits, Run, collect};
use crate::temporary;

/// The size limit for each output stream, and for each file that the command writes.
const MAX_BYTES: usize = 256 << 20;

/// A script that sets the limits given by its first two arguments, and then execs the remaining arguments.
const LIMITED: &str = r#"ulimit -c 0; ulimit -f "$1"; [ "$2" = 0 ] || ulimit -d "$2"; shift 2; exec "$@""#;

/// No start-up file, no brace expansion, and an `echo` that knows `\n`.
const BASH_AS_SH: [&str; 5] = ["bash", "-p", "+B", "-O", "xpg_echo"];

/// The prefix of the notes that `pipes.bash` writes to standard error.
const NOTE: &[u8] = b"thimble-pipe ";

/// A shell reports death by a signal as this number plus the signal's number.
const SIGNALLED: i32 = 128;
const BROKEN_PIPE: i32 = SIGNALLED + rustix::process::Signal::PIPE.as_raw();

/// A command for `sh`, from standard input to standard output.
#[derive(Clone, Copy, Debug)]
pub struct Shell<'a> {
    /// As the user typed it.
    pub command: &'a str,
    /// How long it may take.
    pub time_limit: Duration,
    /// How many mebibytes of data each of its processes may have; 0 for any number.
    pub memory_limit: u64,
    /// Variables to add to its environment.
    pub environment: &'a [(&'a str, &'a str)],
}

impl Shell<'_> {
    /// Runs the command on `input`. It has failed if a signal killed a stage of any pipeline, or if a stage of the last
    /// pipeline failed. SIGPIPE before the last stage counts as neither, because it only means that the reader stopped
    /// reading.
    ///
    /// A full temporary folder is an error, however the command ends.
    pub fn run(&self, input: &[u8]) -> io::Result<Run> {
        let limits = Limits { time: self.time_limit, bytes: MAX_BYTES };
        let (ending, [output, errors]) = collect(&mut self.program(), input, limits)?;
        let (notes, messages): (Vec<_>, Vec<_>) =
            errors.split(|&byte| byte == 0).filter(|part| !part.is_empty()).partition(|part| part.starts_with(NOTE));
        let pipes: Vec<_> = notes.into_iter().filter_map(Pipe::parse).collect();
        let run = Run::new(with_pipes(ending, &pipes), output, &messages.concat());
        temporary::check_room(&run.messages).map(|()| run)
    }

    fn program(&self) -> Command {
        let (blocks, kibibytes) = (MAX_BYTES / 512, self.memory_limit.saturating_mul(1024));
        let mut program = Command::new("sh");
        program.args(["-c", LIMITED, "sh", &blocks.to_string(), &kibibytes.to_string()]);
        if self.command.contains('|') {
            program.args(BASH_AS_SH).args(["-c", &[include_str!("pipes.bash"), self.command].concat(), "sh"]);
        } else {
            program.args(["sh", "-c", self.command]);
        }
        program.envs(self.environment.iter().copied());
        program
    }
}

/// A pipe in which some stage failed.
struct Pipe {
    ran_last: bool,
    /// The exit codes of those that did.
    failures: Vec<i32>,
}

impl Pipe {
    fn parse(note: &[u8]) -> Option<Self> {
        let (place, codes) = str::from_utf8(note.strip_prefix(NOTE)?).ok()?.split_once(' ')?;
        let failures = codes.split(' ').filter_map(|code| code.parse().ok());
        Some(Self {
            ran_last: place == "last",
            failures: failures.filter(|code| ![0, BROKEN_PIPE].contains(code)).collect(),
        })
    }
}

/// A crash takes priority over the shell's own failure, which may come from a stage whose input the crash truncated.
fn with_pipes(ending: Ending, pipes: &[Pipe]) -> Ending {
    let crash = pipes.iter().flat_map(|pipe| &pipe.failures).find(|&&code| code > SIGNALLED);
    let failure = pipes.iter().filter(|pipe| pipe.ran_last).flat_map(|pipe| &pipe.failures).next();
    let code = match ending {
        Ending::Success => crash.or(failure),
        Ending::Failure(_) => crash,
        Ending::TimedOut => None,
    };
    code.map_or(ending, |code| Ending::Failure(ExitStatus::from_raw(code << 8)))
}
