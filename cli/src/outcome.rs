//! How a subcommand ends, and the exit code for each way.

use std::fmt::Display;
use std::process::{ExitCode, ExitStatus};

use thimble_validate::Conclusion;

use crate::terminal::say;

/// The exit codes, for `--help`.
pub const EXIT_CODES: &str = "Exit codes: 0 done or proved; 1 refuted, or a finding; 2 bad usage or input; 3 unknown.";

/// The result of a subcommand that ran to its end. Its number is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Done, or proved.
    Done = 0,
    /// Something was refuted, or a bug was found.
    Finding = 1,
    /// Nothing is wrong, but the question is not settled.
    Unknown = 3,
}

impl From<Conclusion> for Status {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Proved => Self::Done,
            Conclusion::Refuted => Self::Finding,
            Conclusion::Unknown => Self::Unknown,
        }
    }
}

/// Why a subcommand stopped early.
#[derive(Debug)]
pub enum Failure {
    /// Bad usage, bad input, or a file that cannot be read or written.
    Message(String),
    /// A program that does part of the work failed, and has said why. Its exit code is passed on.
    Stage(ExitStatus),
}

impl Failure {
    /// A failure with this message.
    pub fn new(message: impl Display) -> Self {
        Self::Message(message.to_string())
    }
}

/// What a subcommand returns.
pub type Outcome = Result<Status, Failure>;

/// Reports a failure, and gives the exit code.
pub fn finish(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(status) => ExitCode::from(status as u8),
        Err(Failure::Stage(status)) => status.code().map_or_else(
            || finish(Err(Failure::new(format_args!("a stage of the build ended with {status}")))),
            |code| ExitCode::from(code as u8),
        ),
        Err(Failure::Message(message)) => {
            say(format_args!("error: {message}"));
            ExitCode::from(2)
        }
    }
}
