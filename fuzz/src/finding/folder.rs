//! The folder of a finding, which is replaced or removed only if a user has not modified it.
//!
//! `finding.json` lists the other files with their digests. A folder without that list is assumed to be a user's.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};
use thimble_validate::dice::digest;

use super::Finding;
use crate::store::about;
use crate::{Origin, Stored};

const FINDING_FILE: &str = "finding.json";
/// Where a folder is written before it takes its place.
const DRAFT: &str = ".thimble-draft";

/// The contents of `finding.json`.
#[derive(Serialize, Deserialize)]
struct Listing {
    #[serde(flatten)]
    finding: Finding,
    /// The digest of each other file, as it was written.
    #[serde(default)]
    files: BTreeMap<String, String>,
}

impl Stored for Listing {
    const NAME: &str = Finding::NAME;
    const FORMAT: u32 = Finding::FORMAT;
}

fn digest_of(contents: &[u8]) -> String {
    format!("{:016x}", digest(contents))
}

/// Whether a folder holds a finding as Thimble wrote it, with no file added or edited.
pub fn is_untouched_finding(folder: &Path) -> bool {
    let check = || -> io::Result<bool> {
        let listing = Listing::load(&folder.join(FINDING_FILE))?;
        let mut files = listing.files.clone();
        files.insert(FINDING_FILE.to_owned(), digest_of(listing.to_json().as_bytes()));
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let Some(written) = entry.file_name().to_str().and_then(|name| files.get(name)) else { return Ok(false) };
            if !entry.file_type()?.is_file() || digest_of(&fs::read(entry.path())?) != *written {
                return Ok(false);
            }
        }
        Ok(true)
    };
    !folder.is_symlink() && check().unwrap_or(false)
}

/// Whether this path is free, or holds only an unmodified finding.
pub(crate) fn is_replaceable(folder: &Path) -> bool {
    !folder.exists() && !folder.is_symlink() || is_untouched_finding(folder)
}

/// Whether this path is free, or holds only an unmodified finding with the same seed and subject.
pub(crate) fn is_free_for(folder: &Path, origin: &Origin) -> bool {
    let is_own = |old: Finding| (old.origin.seed, &old.origin.subject) == (origin.seed, &origin.subject);
    is_replaceable(folder) && finding_in(folder).is_none_or(is_own)
}

/// The finding that a folder holds, if any.
pub(crate) fn finding_in(folder: &Path) -> Option<Finding> {
    Finding::load(&folder.join(FINDING_FILE)).ok()
}

/// Writes a finding with these files.
pub(super) fn write(folder: &Path, finding: &Finding, files: &[(&str, Vec<u8>)]) -> io::Result<()> {
    let digests = files.iter().map(|(name, contents)| ((*name).to_owned(), digest_of(contents)));
    let listing = Listing { finding: finding.clone(), files: digests.collect() };
    replace(folder, |draft| {
        files.iter().try_for_each(|(name, contents)| fs::write(draft.join(name), contents))?;
        fs::write(draft.join(FINDING_FILE), listing.to_json())
    })
}

/// Updates `finding.json` in an unmodified folder, and keeps the other files.
pub(crate) fn restate(folder: &Path, finding: &Finding) -> io::Result<()> {
    if !is_untouched_finding(folder) {
        return Ok(());
    }
    let path = folder.join(FINDING_FILE);
    Listing { finding: finding.clone(), ..Listing::load(&path)? }.save(&path)
}

/// Copies the files of a finding, which may have got another name.
pub(crate) fn copy(from: &Path, to: &Path, finding: &Finding) -> io::Result<()> {
    let entries = fs::read_dir(from).map_err(|error| about(from, "read", &error))?;
    replace(to, |draft| {
        for entry in entries {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                fs::copy(entry.path(), draft.join(entry.file_name()))?;
            }
        }
        if from.file_name() == to.file_name() { Ok(()) } else { restate(draft, finding) }
    })
}

/// Removes the folder of a finding, unless a user has modified it.
pub(crate) fn remove_if_untouched(folder: &Path) -> io::Result<()> {
    if is_untouched_finding(folder) { remove(folder).map_err(|error| about(folder, "remove", &error)) } else { Ok(()) }
}

/// Creates a folder, or replaces an unmodified one. If the process is killed, either the old or the new folder is left
/// intact.
fn replace(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = folder.with_file_name(DRAFT);
    let replace = || {
        remove(&draft)?;
        fs::create_dir_all(&draft)?;
        fill(&draft)?;
        if !is_replaceable(folder) {
            remove(&draft)?;
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it holds files that Thimble did not write"));
        }
        // There may be nothing to exchange it with, and some file systems cannot exchange two folders.
        if renameat_with(CWD, &draft, CWD, folder, RenameFlags::EXCHANGE).is_ok() {
            return remove(&draft);
        }
        remove(folder)?;
        fs::rename(&draft, folder)
    };
    replace().map_err(|error| about(folder, "write", &error))
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
