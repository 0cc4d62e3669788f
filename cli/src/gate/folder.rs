//! The gate's folder of findings: a campaign for each part of the last run, and those of earlier runs set aside.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use thimble_fuzz::campaign::RECORD_FILE;
use thimble_fuzz::is_untouched_finding;

use crate::outcome::Failure;
use crate::terminal::say;

/// The parts that are campaigns.
pub const SAVED: &str = "saved";
pub const FUZZ: &str = "fuzz";
/// The findings of `--lit` and `--pipeline`, which have no record.
pub const STEPS: &str = "steps";
/// The folder in which `--lit` and `--pipeline` cache their verdicts, unless a flag names another.
pub const CACHE: &str = "cache";

/// How many random letters follow the part's name in the name of its folder.
const RANDOM_LETTERS: usize = 6;
/// Where the folders of earlier runs go.
const EARLIER: &str = "earlier";
/// Marks the folder of an earlier run that cannot be moved.
const EARLIER_NOTE: &str = "EARLIER.txt";

/// Makes a new folder for a part.
pub fn create(out: &Path, part: &str) -> Result<PathBuf, Failure> {
    let create = || {
        fs::create_dir_all(out)?;
        let folder = tempfile::Builder::new().prefix(&format!("{part}-")).rand_bytes(RANDOM_LETTERS).tempdir_in(out)?;
        Ok(folder.keep())
    };
    create().map_err(|error| unwritable(out, &error))
}

/// The folders of the campaigns that had findings in the last run.
pub fn last_run(out: &Path) -> Vec<PathBuf> {
    folders_of(out, &[SAVED, FUZZ]).into_iter().filter(|path| path.join(RECORD_FILE).exists()).collect()
}

/// The folders that the last run has made for some parts.
fn folders_of(out: &Path, parts: &[&str]) -> Vec<PathBuf> {
    let is_part = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()?.split_once('-'));
        name.is_some_and(|(part, letters)| parts.contains(&part) && letters.len() == RANDOM_LETTERS)
            && path.is_dir()
            && !path.join(EARLIER_NOTE).exists()
    };
    let entries = fs::read_dir(out).into_iter().flatten().flatten();
    let mut parts: Vec<_> = entries.map(|entry| entry.path()).filter(is_part).collect();
    parts.sort();
    parts
}

/// Moves the findings of the last run aside, so that they are not mistaken for this run's. A folder that a user has
/// modified, or that this run reads as one of `saved`, stays in place and gets a note.
pub fn set_earlier_runs_aside(out: &Path, saved: &[PathBuf]) -> Result<(), Failure> {
    let saved: Vec<_> = saved.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    for part in last_run(out).into_iter().chain(folders_of(out, &[STEPS])) {
        let set_aside = || {
            // Another gate may be running in it.
            if flock(File::open(&part)?, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::WOULDBLOCK)
            {
                return Ok(());
            }
            let real = part.canonicalize()?;
            if is_untouched(&part)? && !saved.iter().any(|folder| folder.starts_with(&real) || real.starts_with(folder))
            {
                fs::create_dir_all(out.join(EARLIER))?;
                return fs::rename(&part, out.join(EARLIER).join(part.file_name().expect("it was listed by its name")));
            }
            say(format_args!("note: {} is from an earlier run", part.display()));
            fs::write(part.join(EARLIER_NOTE), "These findings are not from the last run of the gate.\n")
        };
        set_aside().map_err(|error| unwritable(&part, &error))?;
    }
    Ok(())
}

fn is_untouched(part: &Path) -> io::Result<bool> {
    let entries = fs::read_dir(part)?.collect::<Result<Vec<_>, _>>()?;
    Ok(entries.iter().all(|entry| entry.file_name() == RECORD_FILE || is_untouched_finding(&entry.path())))
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format_args!("cannot write {}: {error}", path.display()))
}
