//! Runs other programs, so that none outlives this process, however it ends.
//!
//! | to run | use |
//! |---|---|
//! | a program on this process's streams and terminal | [`status`], [`output`] |
//! | a program from bytes to bytes | [`capture`], [`capture_within`] |
//! | a program whose messages are read while it runs | [`listen`] |
//! | a user's shell command from bytes to bytes, within limits | [`Shell`] |
//! | a user's shell command that answers lines | [`Dialogue`] |
//!
//! Only [`status`] and [`output`] let Ctrl-C reach the program. With the others, a caller that handles Ctrl-C never
//! mistakes it for a crash of the program. An `Err` is always a fault of the machine, and never of the program.

mod capture;
mod dialogue;
mod shell;
mod temporary;
mod warden;

use std::io;
use std::process::{Command, ExitStatus, Output};

pub use self::capture::{Ending, Run, capture, capture_within, listen};
pub use self::dialogue::{Dialogue, Silence};
pub use self::shell::Shell;
use self::warden::Warden;

/// Runs a program in the foreground, as [`Command::status`] does.
pub fn status(command: &mut Command) -> io::Result<ExitStatus> {
    output(command).map(|output| output.status)
}

/// As [`status`], and gives what the program wrote to the streams that `command` has piped. The others are inherited.
pub fn output(command: &mut Command) -> io::Result<Output> {
    let (child, warden) = Warden::spawn_in_foreground(command)?;
    let output = child.wait_with_output()?;
    warden.dismiss();
    Ok(output)
}
