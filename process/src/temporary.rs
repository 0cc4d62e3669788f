//! The temporary folder. Its failures, such as running out of space, must not be blamed on the program under test.

use std::env;
use std::fs::File;
use std::io::{self, Seek, Write};

/// A folder with less room than this counts as full.
const SPARE_BYTES: usize = 1 << 16;

/// The C library's messages for `ENOSPC` and `EDQUOT`.
const COMPLAINTS: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// An anonymous file with these contents, positioned at its start.
pub(crate) fn file_with(contents: &[u8]) -> io::Result<File> {
    let write = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(contents)?;
        file.rewind().map(|()| file)
    };
    write().map_err(|error| {
        io::Error::other(format!("cannot write to the temporary folder {}: {error}", env::temp_dir().display()))
    })
}

/// Fails if the program that printed these messages may have run out of disk space.
pub(crate) fn check_room(messages: &str) -> io::Result<()> {
    // Check the messages first, because the program may have removed the files that filled the folder.
    match messages.lines().find(|line| COMPLAINTS.iter().any(|complaint| line.contains(complaint))) {
        Some(line) => Err(io::Error::other(format!(
            "the temporary folder {} or another disk is full: {line:.300}",
            env::temp_dir().display()
        ))),
        None => file_with(&[0; SPARE_BYTES]).map(drop),
    }
}
