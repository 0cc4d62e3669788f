//! Runs a program on given input bytes, and captures its output.
//!
//! Its input is a file, so it may read it twice or not at all. Its outputs are pipes, so a full disk cannot truncate
//! them. They are read only until the program exits, so a leftover process that keeps them open cannot block the
//! caller.

use std::io::{self, ErrorKind, PipeReader, Read};
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::pipe::fcntl_setpipe_size;
use rustix::process::Signal;

use crate::temporary;
use crate::warden::Warden;

const MAX_MESSAGE_BYTES: usize = 1 << 16;
/// The most that a pipe can hold on Linux, so one read empties the pipe of a program that has ended.
const CHUNK_BYTES: u64 = 1 << 20;
/// The smallest capacity that a pipe can have.
const LEAD_BYTES: usize = 4096;
/// No single wait counts for more than this, so time that this process spends suspended is not charged to the program.
const TICK: Duration = Duration::from_millis(250);

/// What a program did.
#[derive(Debug)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub output: Vec<u8>,
    /// The start of its standard error.
    pub messages: String,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With exit code 0.
    Success,
    /// With a nonzero exit code, or by a signal. The signal is SIGXFSZ if the program exceeded its output limit.
    Failure(ExitStatus),
    /// It was killed at its time limit.
    TimedOut,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub time: Duration,
    /// For each of the two outputs.
    pub bytes: usize,
}

/// Runs a program on `input`, without limits. The error is [`ErrorKind::NotFound`] only if the program is not there.
pub fn capture(command: &mut Command, input: &[u8]) -> io::Result<Run> {
    let (ending, [output, messages]) = collect(command, input, Limits { time: Duration::MAX, bytes: usize::MAX })?;
    Ok(Run::new(ending, output, &messages))
}

/// As [`capture`], but the program is killed at a time limit.
pub fn capture_within(command: &mut Command, input: &[u8], time: Duration) -> io::Result<Run> {
    let (ending, [output, messages]) = collect(command, input, Limits { time, bytes: usize::MAX })?;
    Ok(Run::new(ending, output, &messages))
}

/// Runs a program on `input`, and gives each line of its standard error to `listener`, or `None` when a short wait has
/// brought none. The program gets only a few kibibytes ahead of the listener. It is killed, and counts as timed out, if
/// it is silent for longer than `patience` or if the listener breaks off. Its standard output is dropped.
pub fn listen(
    command: &mut Command,
    input: &[u8],
    patience: Duration,
    listener: &mut dyn FnMut(Option<&[u8]>) -> ControlFlow<()>,
) -> io::Result<Ending> {
    let (reader, writer) = io::pipe()?;
    fcntl_setpipe_size(&writer, LEAD_BYTES)?;
    command.stdin(temporary::file_with(input)?).stdout(Stdio::null()).stderr(writer);
    let mut streams = [Stream::new(reader.into())?];
    supervise(Warden::spawn_in_background(command)?, |ended| {
        let mut silence = Duration::ZERO;
        loop {
            let (start, known) = (Instant::now(), streams[0].bytes.len());
            let has_ended = wait(&streams, ended, TICK)?;
            streams[0].read(if has_ended { CHUNK_BYTES } else { LEAD_BYTES as u64 })?;
            let bytes = &mut streams[0].bytes;
            silence = if bytes.len() > known { Duration::ZERO } else { silence + start.elapsed().min(TICK) };
            let last_line = bytes[known..].iter().rposition(|&byte| byte == b'\n').map_or(0, |last| known + last + 1);
            let whole = if has_ended { bytes.len() } else { last_line };
            let mut lines = bytes[..whole].split_inclusive(|&byte| byte == b'\n');
            let flow = if whole == 0 { listener(None) } else { lines.try_for_each(|line| listener(Some(line))) };
            bytes.drain(..whole);
            if flow.is_break() || silence > patience || has_ended {
                return Ok((flow.is_break() || !has_ended).then_some(Ending::TimedOut));
            }
        }
    })
}

impl Run {
    pub(crate) fn new(ending: Ending, output: Vec<u8>, messages: &[u8]) -> Self {
        let messages = String::from_utf8_lossy(&messages[..messages.len().min(MAX_MESSAGE_BYTES)]).into_owned();
        Self { ending, output, messages }
    }
}

/// How a program ended, and its standard output and error.
pub(crate) fn collect(command: &mut Command, input: &[u8], limits: Limits) -> io::Result<(Ending, [Vec<u8>; 2])> {
    command.stdin(temporary::file_with(input)?).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, warden) = Warden::spawn_in_background(command)?;
    let (output, messages) = child.stdout.take().zip(child.stderr.take()).expect("both streams are piped");
    let mut streams = [Stream::new(output.into())?, Stream::new(messages.into())?];
    let ending = supervise((child, warden), |ended| read_until_end(&mut streams, ended, limits))?;
    Ok((ending, streams.map(|stream| stream.bytes)))
}

/// Runs `read` while a child runs, and returns how the child ended. `read` gets a pipe that closes when the child
/// exits. If `read` returns an ending, the child is killed and that ending is reported.
fn supervise(
    (mut child, warden): (Child, Warden),
    read: impl FnOnce(&PipeReader) -> io::Result<Option<Ending>>,
) -> io::Result<Ending> {
    // `poll` cannot wait for a process, so a thread does, and closes a pipe.
    let (ended, running) = io::pipe()?;
    let waiter = thread::Builder::new().spawn(move || (child.wait(), drop(running)).0)?;
    let excess = read(&ended)?;
    match excess {
        Some(_) => drop(warden),
        None => warden.dismiss(),
    }
    let status = waiter.join().expect("waiting does not panic")?;
    Ok(excess.unwrap_or(if status.success() { Ending::Success } else { Ending::Failure(status) }))
}

/// Reads until the program exits. Returns an ending only if the program exceeds a limit first.
fn read_until_end(streams: &mut [Stream; 2], ended: &PipeReader, limits: Limits) -> io::Result<Option<Ending>> {
    let (mut time_left, mut last) = (limits.time, Instant::now());
    loop {
        let has_ended = wait(streams, ended, time_left.min(TICK))?;
        streams.iter_mut().try_for_each(|stream| stream.read(CHUNK_BYTES))?;
        time_left = time_left.saturating_sub(std::mem::replace(&mut last, Instant::now()).elapsed().min(TICK));
        if streams.iter().any(|stream| stream.bytes.len() > limits.bytes) {
            return Ok(Some(Ending::Failure(ExitStatus::from_raw(Signal::XFSZ.as_raw()))));
        }
        if has_ended || time_left.is_zero() {
            return Ok((!has_ended).then_some(Ending::TimedOut));
        }
    }
}

/// Waits for something to read, and tells whether the program has ended.
fn wait(streams: &[Stream], ended: &PipeReader, at_most: Duration) -> io::Result<bool> {
    let pipes = [ended].into_iter().chain(streams.iter().filter_map(|stream| stream.pipe.as_ref()));
    let mut pipes: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    match poll(&mut pipes, Some(&Timespec::try_from(at_most).expect("a tick is short"))) {
        Ok(_) | Err(Errno::INTR) => Ok(!pipes[0].revents().is_empty()),
        Err(error) => Err(error.into()),
    }
}

struct Stream {
    /// `None` after end of file.
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Stream {
    fn new(pipe: OwnedFd) -> io::Result<Self> {
        ioctl_fionbio(&pipe, true)?;
        Ok(Self { pipe: Some(pipe.into()), bytes: Vec::new() })
    }

    /// Takes up to `most` bytes of what is there, without waiting.
    fn read(&mut self, most: u64) -> io::Result<()> {
        let Some(pipe) = &self.pipe else { return Ok(()) };
        match pipe.take(most).read_to_end(&mut self.bytes) {
            Ok(count) if (count as u64) < most => self.pipe = None,
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            Ok(_) | Err(_) => {}
        }
        Ok(())
    }
}
