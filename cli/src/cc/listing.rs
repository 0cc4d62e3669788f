//! What `clang -###` prints: messages, and for each job a line that starts with a space.
//!
//! Each word of a job is in double quotes, with a backslash before `"`, `\` and `$`. Any other byte stands for itself,
//! a line break included.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

/// A program and its arguments.
pub type Job = Vec<OsString>;

#[derive(Default)]
pub struct Listing {
    pub jobs: Vec<Job>,
    /// The driver's own.
    pub warnings: Vec<String>,
}

impl Listing {
    /// Gives `None` if a job is malformed, since a build that left it out could seem to succeed.
    pub fn parse(mut text: &[u8]) -> Option<Self> {
        let mut listing = Self::default();
        while !text.is_empty() {
            let mut job = Job::new();
            while let Some(rest) = text.strip_prefix(b" \"") {
                let (word, rest) = quoted_word(rest)?;
                job.push(word);
                text = rest;
            }
            let end = text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len());
            let line = String::from_utf8_lossy(&text[..end]);
            match (job.is_empty(), line.is_empty()) {
                (true, _) => listing.warnings.extend(line.contains("warning: ").then(|| line.into_owned())),
                (false, true) => listing.jobs.push(job),
                (false, false) => return None,
            }
            text = text.get(end + 1..).unwrap_or_default();
        }
        Some(listing)
    }
}

/// A word whose opening quote has been passed, and the text after its closing one.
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
