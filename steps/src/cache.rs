//! A cache of verdicts, keyed by the content of what was checked.
//!
//! An entry is a file, named by a digest of the build, the flags and the modules. It is written atomically, so any
//! number of runs can share a folder. An entry that cannot be read is treated as missing.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Rulings;

const FORMAT: u32 = 1;

/// A folder of verdicts.
pub struct Cache {
    folder: PathBuf,
    /// The digest of the executable and the solver version, with which every key starts.
    build: Sha256,
    hits: AtomicUsize,
}

#[derive(Serialize, Deserialize)]
struct Entry<R> {
    format: u32,
    /// The key that names its file, so that a renamed entry is not accepted.
    key: String,
    #[serde(flatten)]
    rulings: R,
}

impl Cache {
    /// Opens a cache folder. Only the entries of this executable and this solver version are visible.
    pub fn open(folder: &Path, solver_version: &str) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let (mut program, mut build, mut chunk) = (File::open("/proc/self/exe")?, Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = program.read(&mut chunk)? {
            build.update(&chunk[..length]);
        }
        Ok(Self { folder: folder.to_owned(), build: build.chain_update(solver_version), hits: AtomicUsize::new(0) })
    }

    /// How many verdicts on functions it has given.
    pub fn hits(&self) -> usize {
        self.hits.load(Ordering::Relaxed)
    }

    /// The key for the verdicts that depend on these texts and on nothing else.
    pub(crate) fn key(&self, texts: &[&[u8]]) -> String {
        let add = |digest: Sha256, text: &&[u8]| digest.chain_update(text.len().to_le_bytes()).chain_update(text);
        hex::encode(texts.iter().fold(self.build.clone(), add).finalize())
    }

    pub(crate) fn get(&self, key: &str) -> Option<Rulings> {
        let entry: Entry<Rulings> = serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()?;
        let rulings = (entry.format == FORMAT && entry.key == key).then_some(entry.rulings)?;
        self.hits.fetch_add(rulings.functions.len(), Ordering::Relaxed);
        Some(rulings)
    }

    /// Stores an entry. Errors are ignored, because a cache that cannot be written only costs time.
    pub(crate) fn put(&self, key: &str, rulings: &Rulings) {
        let path = self.path(key);
        let write = || -> io::Result<()> {
            let folder = path.parent().expect("an entry is in a folder");
            fs::create_dir_all(folder)?;
            // Use default permissions: unlike a temporary file, an entry is for everyone who can read the folder.
            let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
            draft.write_all(&serde_json::to_vec(&Entry { format: FORMAT, key: key.to_owned(), rulings })?)?;
            draft.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        let _ = write();
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(&key[..2]).join(format!("{}.json", &key[2..]))
    }
}
