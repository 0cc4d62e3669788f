//! Writes files whole or not at all.
//!
//! A file is written beside its destination and then renamed, so an error, a full disk or a kill leaves the old one as
//! it was. A device or a pipe cannot be replaced, and is written directly.
//!
//! A reader that leaves early, as `head` does, ends that output alone. It is no error, and changes no exit code.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::input::is_standard;
use crate::outcome::Failure;

/// What `write` hands to its caller.
pub type Sink<'a> = BufWriter<&'a mut dyn Write>;

/// Writes to `path`, or to standard output for `-`.
pub fn write(path: &Path, contents: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<(), Failure> {
    deliver(path, contents).map(drop)
}

/// As [`write()`], and tells whether the reader stayed to the end.
pub fn deliver(path: &Path, contents: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<bool, Failure> {
    let fill = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        contents(&mut out)?;
        out.flush()
    };
    let result = || match Destination::of(path)? {
        Destination::Standard => fill(&mut io::stdout().lock()),
        Destination::Device => fill(&mut File::options().write(true).open(path)?),
        Destination::File(path, old) => {
            let mut draft = draft_beside(&path)?;
            fill(draft.as_file_mut())?;
            if let Some(old) = old {
                draft.as_file().set_permissions(old.permissions())?;
            }
            draft.persist(path).map(drop).map_err(|failure| failure.error)
        }
    };
    match result() {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(failure(path, &error)),
    }
}

/// Writes a value as JSON, as `--stats` does.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Failure> {
    write(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

/// Fails now if `path` cannot be written later, so that a long run is not wasted.
pub fn check_writable(path: &Path) -> Result<(), Failure> {
    let result = Destination::of(path).and_then(|destination| match destination {
        Destination::File(path, _) => draft_beside(&path).map(drop),
        Destination::Standard | Destination::Device => Ok(()),
    });
    result.map_err(|error| failure(path, &error))
}

enum Destination {
    Standard,
    Device,
    /// A path without symbolic links at its end, and the file that is there now.
    File(PathBuf, Option<Metadata>),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_standard(path) {
            return Ok(Self::Standard);
        }
        match fs::metadata(path) {
            Ok(old) if old.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(old) if old.is_file() => Ok(Self::File(fs::canonicalize(path)?, Some(old))),
            Ok(_) => Ok(Self::Device),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::File(std::path::absolute(path)?, None)),
            Err(error) => Err(error),
        }
    }
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Made like any new file, so that it gets the usual permissions and not those of a private one.
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(".thimble-").make_in(path.parent().unwrap_or(path), create)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    match is_standard(path) {
        true => Failure::new(format_args!("cannot write to standard output: {error}")),
        false => Failure::new(format_args!("cannot write {}: {error}", path.display())),
    }
}
