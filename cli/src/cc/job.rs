//! One program that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::Command;

use super::{Build, cannot_run, succeeded};
use crate::outcome::Failure;
use crate::terminal::say;

/// Longer arguments go into a response file, as they do in clang.
const MAX_ARGUMENT_BYTES: usize = 64 << 10;

/// A program and its arguments.
pub struct Job {
    pub program: OsString,
    pub words: Vec<OsString>,
}

impl Job {
    /// Reads what `clang -###` prints: messages, and for each job a line that starts with a space. Each word of a job is
    /// in double quotes, with a backslash before `"`, `\` and `$`. Any other byte stands for itself, a line break too.
    ///
    /// Gives `None` if a job is malformed, since a build that left it out could seem to succeed.
    pub fn parse_listing(mut text: &[u8]) -> Option<Vec<Self>> {
        let mut jobs = Vec::new();
        while !text.is_empty() {
            let mut words = Vec::new();
            while let Some(rest) = text.strip_prefix(b" \"") {
                let (word, rest) = quoted_word(rest)?;
                words.push(word);
                text = rest;
            }
            let end = text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len());
            if !words.is_empty() {
                jobs.push((end == 0).then(|| Self { program: words.remove(0), words })?);
            }
            text = text.get(end + 1..).unwrap_or_default();
        }
        Some(jobs)
    }

    /// The same program, with other arguments.
    pub fn with<'a>(&self, words: impl IntoIterator<Item = &'a OsStr>) -> Self {
        Self { program: self.program.clone(), words: words.into_iter().map(OsStr::to_owned).collect() }
    }

    /// The file that it makes.
    pub fn output(&self) -> Option<&OsStr> {
        self.words.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| &*pair[1]).filter(|&path| path != "-")
    }

    /// The arguments other than its output.
    pub fn inputs(&self) -> impl Iterator<Item = &OsStr> {
        let output = self.output();
        self.words.iter().map(OsString::as_os_str).filter(move |&word| Some(word) != output)
    }

    pub fn reads(&self, path: &OsStr) -> bool {
        self.inputs().any(|word| word == path)
    }

    /// Runs it as the driver would.
    pub fn run(&self, build: &mut Build) -> Result<(), Failure> {
        let status =
            thimble_process::status(&mut self.command(build)?).map_err(|error| cannot_run(&self.program, &error))?;
        let is_clang = self.words.first().is_some_and(|word| word.as_bytes().starts_with(b"-cc1"));
        if let Some(code) = status.code().filter(|&code| code != 0 && !is_clang) {
            say(format_args!("error: {} command failed with exit code {code} (use -v to see invocation)", self.role()));
        }
        succeeded(status)
    }

    /// The name that the driver's messages use for a program other than clang.
    fn role(&self) -> String {
        let name = Path::new(&self.program).file_name().unwrap_or_default().to_string_lossy();
        let has_part = |wanted: &[&str]| name.split(['-', '.']).any(|part| wanted.contains(&part));
        match (has_part(&["ld", "ld64", "lld", "mold"]), has_part(&["as"])) {
            (true, _) => "linker".into(),
            (_, true) => "assembler".into(),
            _ => name.into_owned(),
        }
    }

    pub fn command(&self, build: &mut Build) -> Result<Command, Failure> {
        let mut command = Command::new(&self.program);
        if self.words.iter().map(|word| word.len() + 1).sum::<usize>() <= MAX_ARGUMENT_BYTES {
            command.args(&self.words);
        } else {
            let mut argument = OsString::from("@");
            argument.push(build.save(&response_file(&self.words))?);
            command.arg(argument);
        }
        Ok(command)
    }
}

/// Whether a file gives its contents only once.
pub fn is_pipe(path: &OsStr) -> bool {
    fs::metadata(path).is_ok_and(|file| file.file_type().is_fifo())
}

/// Parses a word from just after its opening quote. Also returns the text after its closing quote.
fn quoted_word(text: &[u8]) -> Option<(OsString, &[u8])> {
    let (mut word, mut bytes) = (Vec::new(), text.iter());
    loop {
        match *bytes.next()? {
            b'"' => return Some((OsString::from_vec(word), bytes.as_slice())),
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
}

/// Arguments, quoted as both GNU's and LLVM's programs read them.
fn response_file(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}
