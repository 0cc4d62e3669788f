//! The temporary folder, whose faults must not be taken for a program's.

use std::env;
use std::fs::File;
use std::io::{self, Seek, Write};

/// A folder with less room than this counts as full.
const SPARE_BYTES: usize = 1 << 16;

/// How the C library words `ENOSPC` and `EDQUOT`.
const COMPLAINTS: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// A file without a name, ready to be read.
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

/// Fails if a program that has printed these messages may have lacked room for files of its own.
pub(crate) fn check_room(messages: &str) -> io::Result<()> {
    // The program may have removed what filled the folder.
    match messages.lines().find(|line| COMPLAINTS.iter().any(|complaint| line.contains(complaint))) {
        Some(line) => Err(io::Error::other(format!(
            "the temporary folder {} or another disk is full: {line:.300}",
            env::temp_dir().display()
        ))),
        None => file_with(&[0; SPARE_BYTES]).map(drop),
    }
}
