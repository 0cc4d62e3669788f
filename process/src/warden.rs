//! Kills a child and all its descendants when this process ends.
//!
//! No handler runs on SIGKILL, so another process must do the killing. The warden is a shell that waits for end of file
//! on a pipe that only this process holds open. It then kills its own process group, which a background child has
//! joined, and the child's descendants in other groups, such as those under `timeout`.
//!
//! One case is not covered: if the child exits by itself, a daemon (a process that has left the group) survives.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

/// The grace period lets a compiler that is told to terminate remove its partly written output.
const FOREGROUND_GRACE_SECONDS: u32 = 1;

/// Dropping it ends the child.
pub(crate) struct Warden(Child);

impl Warden {
    /// Starts a child that the terminal's signals do not reach.
    pub fn spawn_in_background(command: &mut Command) -> io::Result<(Child, Self)> {
        let warden = Self::start(0)?;
        let group = Pid::from_child(&warden.0).as_raw_nonzero().get();
        warden.watch(command.process_group(group))
    }

    /// Starts a child in this process's group, where it can use the terminal.
    pub fn spawn_in_foreground(command: &mut Command) -> io::Result<(Child, Self)> {
        Self::start(FOREGROUND_GRACE_SECONDS)?.watch(command)
    }

    /// Stops watching a child that has been reaped, whose process ID may soon be reused. Kills any processes that it
    /// left in the group.
    pub fn dismiss(self) {
        // The group's ID cannot be reused until the warden is reaped.
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
    }

    fn start(grace_seconds: u32) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("warden.sh"), "thimble-warden", &grace_seconds.to_string()]);
        let shell = shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn();
        shell.map(Self).map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))
    }

    /// Tags the child's environment, so that the warden can find a child whose process ID it never received, and
    /// descendants whose parents have already died.
    fn mark<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("THIMBLE_WARDEN", self.0.id().to_string())
    }

    fn watch(mut self, command: &mut Command) -> io::Result<(Child, Self)> {
        match self.mark(command).spawn() {
            Ok(child) => {
                let pipe = self.0.stdin.as_mut().expect("its input is piped");
                // This fails only if the child has already killed its group, itself included.
                let _ = pipe.write_all(format!("{}\n", child.id()).as_bytes());
                Ok((child, self))
            }
            Err(error) => {
                self.dismiss();
                Err(error)
            }
        }
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // `wait` first closes the pipe, which triggers the warden.
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_child_whose_number_never_came_ends_too() {
        let warden = Warden::start(0).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "echo; sleep 20"]).stdout(Stdio::piped());
        let mut child = warden.mark(&mut command).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        drop(warden);
        assert!(!child.wait().unwrap().success());
    }
}
