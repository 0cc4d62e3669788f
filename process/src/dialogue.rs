//! A running command that answers requests line by line.
//!
//! Each of its pipes has its own thread, so a command that neither reads nor writes cannot block the caller beyond the
//! time limit.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use crate::warden::Warden;

/// These two bound the memory that a flood of output can take.
const MAX_LINE_BYTES: u64 = 1 << 16;
const MAX_WAITING_LINES: usize = 4096;

/// A shell command that is sent lines, and answers with lines. Dropping it ends the command.
pub struct Dialogue {
    child: Child,
    warden: Option<Warden>,
    questions: Sender<String>,
    answers: Receiver<String>,
}

/// Why there is no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// The time is up.
    TimedOut,
    /// The command's output has ended, or has a line of 64 KiB or more.
    Ended,
}

impl Dialogue {
    /// Starts a command for `sh`, which shares this process's standard error.
    pub fn start(command: &str) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut child, warden) = Warden::spawn_in_background(&mut shell)?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both streams are piped");
        let (questions, to_write) = mpsc::channel::<String>();
        let (were_read, answers) = mpsc::sync_channel(MAX_WAITING_LINES);
        // A failed write shows up as a missing answer.
        thread::spawn(move || to_write.iter().try_for_each(|lines| input.write_all(lines.as_bytes())));
        thread::spawn(move || read_lines(output, &were_read));
        Ok(Self { child, warden: Some(warden), questions, answers })
    }

    /// Sends whole lines, without waiting for the command to read them.
    pub fn send(&self, lines: String) {
        let _ = self.questions.send(lines);
    }

    /// The next line, without its newline.
    pub fn receive(&self, patience: Duration) -> Result<String, Silence> {
        self.answers.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => Silence::TimedOut,
            RecvTimeoutError::Disconnected => Silence::Ended,
        })
    }
}

fn read_lines(output: ChildStdout, lines: &SyncSender<String>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok() {
        // A truncated line could be mistaken for a more precise answer.
        let Some(text) = line.strip_suffix(b"\n") else { return };
        if lines.send(String::from_utf8_lossy(text).into_owned()).is_err() {
            return;
        }
        line.clear();
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        drop(self.warden.take());
        let _ = self.child.wait();
    }
}
