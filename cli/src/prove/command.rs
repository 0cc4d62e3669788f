//! A running command that answers lines.
//!
//! A thread serves each of its pipes, so that one that neither reads nor writes blocks nothing beyond the time limit.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use thimble_proofs::precision::against::Peer;

/// These two bound the memory that a flood of output can take.
const MAX_LINE_BYTES: u64 = 1 << 16;
const MAX_WAITING_LINES: usize = 4096;

pub struct RunningCommand {
    child: Child,
    questions: Sender<String>,
    answers: Receiver<String>,
    patience: Duration,
}

impl RunningCommand {
    pub fn start(command: &str, patience: Duration) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        let mut child =
            shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both streams are piped");
        let (questions, to_write) = mpsc::channel::<String>();
        let (were_read, answers) = mpsc::sync_channel(MAX_WAITING_LINES);
        // If a write fails, the missing answer tells.
        thread::spawn(move || to_write.iter().try_for_each(|lines| input.write_all(lines.as_bytes())));
        thread::spawn(move || read_lines(output, &were_read));
        Ok(Self { child, questions, answers, patience })
    }
}

fn read_lines(output: ChildStdout, lines: &SyncSender<String>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok() {
        // A line that was cut short could look like a narrower answer.
        let Some(text) = line.strip_suffix(b"\n") else { return };
        if lines.send(String::from_utf8_lossy(text).into_owned()).is_err() {
            return;
        }
        line.clear();
    }
}

impl Peer for RunningCommand {
    fn send(&mut self, lines: String) {
        let _ = self.questions.send(lines);
    }

    fn receive(&mut self) -> Result<String, String> {
        self.answers.recv_timeout(self.patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => format!("gave no answer within {} s", self.patience.as_secs()),
            RecvTimeoutError::Disconnected => "ended, or wrote no whole line of under 64 KiB".to_owned(),
        })
    }
}

/// Ends the command with all that it started. Until the shell is waited for, no other group can have its number.
impl Drop for RunningCommand {
    fn drop(&mut self) {
        let kill = format!("kill -s KILL -- -{}", self.child.id());
        let _ = Command::new("sh").args(["-c", &kill]).stderr(Stdio::null()).status();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
