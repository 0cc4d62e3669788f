//! Writes files atomically.
//!
//! A file is written next to its destination and then renamed, so an error, a full disk or a kill leaves the old file
//! unchanged. A device or a pipe cannot be replaced, and is written directly.
//!
//! A command first declares everything that it reads and writes to [`Files`].
//!
//! If a reader closes its pipe early, as `head` does, only that output ends. This is not an error, and does not affect
//! the exit code.

mod files;

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Serialize;
use tempfile::NamedTempFile;

pub use self::files::Files;
use crate::input::is_standard;
use crate::outcome::Failure;

/// The number of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// The permissions of removed result files, to be applied to the files that replace them.
static REMOVED: Mutex<BTreeMap<PathBuf, Permissions>> = Mutex::new(BTreeMap::new());

/// What `write` hands to its caller.
pub type Sink<'a> = BufWriter<&'a mut dyn Write>;

/// Writes to `path`, or to standard output for `-`.
pub fn write(path: &Path, contents: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<(), Failure> {
    deliver(path, contents).map(drop)
}

/// As [`write()`], but returns false if the reader closed the pipe early.
pub fn deliver(path: &Path, contents: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<bool, Failure> {
    let fill = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        contents(&mut out)?;
        out.flush()
    };
    let result = || match Destination::of(path)? {
        Destination::Standard => fill(&mut io::stdout().lock()),
        Destination::Device => fill(&mut File::options().append(true).open(path)?),
        Destination::File(path, old) => {
            let mut draft = draft_beside(&path)?;
            fill(draft.as_file_mut())?;
            let removed = || REMOVED.lock().expect("no holder panics").remove(&path);
            if let Some(permissions) = old.map(|old| old.permissions()).or_else(removed) {
                draft.as_file().set_permissions(permissions)?;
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

/// Removes the file that writing to `path` would replace, if there is one.
fn remove(path: &Path) -> Result<(), Failure> {
    let result = Destination::of(path).and_then(|destination| match destination {
        Destination::File(path, Some(old)) => {
            fs::remove_file(&path)?;
            REMOVED.lock().expect("no holder panics").insert(path, old.permissions());
            Ok(())
        }
        Destination::File(_, None) | Destination::Standard | Destination::Device => Ok(()),
    });
    result.map_err(|error| failure(path, &error))
}

enum Destination {
    Standard,
    Device,
    /// A path without symbolic links, and the file that is there now.
    File(PathBuf, Option<Metadata>),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_standard(path) {
            return Ok(Self::Standard);
        }
        match fs::metadata(path) {
            Ok(old) if old.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(old) if old.is_file() && descriptor(path).is_none() => Ok(Self::File(resolve(path), Some(old))),
            Ok(_) => Ok(Self::Device),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::File(resolve(path), None)),
            Err(error) => Err(error),
        }
    }
}

/// A path, and each that its symbolic link leads to in turn.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    std::iter::successors(std::path::absolute(path).ok(), next).take(MAX_LINKS)
}

/// The canonical form of a path, which need not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let path = links(path).last().unwrap_or_else(|| path.to_owned());
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_symlink() => resolve(folder).join(name),
        _ => path.clone(),
    })
}

/// The file descriptor that a path such as `/dev/stdout` refers to. Only the shell may replace that file.
fn descriptor(path: &Path) -> Option<u32> {
    links(path).find_map(|path| {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        (resolve(path.parent()?) == fs::canonicalize("/dev/fd").ok()?).then_some(number)
    })
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    // Created like any new file, so that it gets the default permissions rather than a temporary file's private ones.
    let create = |path: &Path| File::create_new(path);
    tempfile::Builder::new().prefix(".thimble-").make_in(path.parent().unwrap_or(path), create)
}

fn failure(path: &Path, error: &io::Error) -> Failure {
    match is_standard(path) {
        true => Failure::new(format_args!("cannot write to standard output: {error}")),
        false => Failure::new(format_args!("cannot write {}: {error}", path.display())),
    }
}
