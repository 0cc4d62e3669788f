//! Stored JSON files. Each states its format's version, and is written whole or not at all.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::{fmt, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use thimble_validate::Trial;

/// A value that has a file of its own.
pub trait Stored: Serialize + DeserializeOwned {
    /// What messages call it.
    const NAME: &str;
    /// The latest version of its format.
    const FORMAT: u32;

    /// The version that it is written in, which is stored under the key `format`.
    fn format(&self) -> u32 {
        Self::FORMAT
    }

    /// Reads it, and refuses a version that is not known.
    fn load(path: &Path) -> io::Result<Self> {
        let refuse = |why: &dyn fmt::Display| {
            io::Error::new(
                ErrorKind::InvalidData,
                format!("{} is no {} that can be read: {why}", path.display(), Self::NAME),
            )
        };
        let bytes = fs::read(path).map_err(|error| about(path, "read", &error))?;
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
        let Versioned { format, contents: Nothing {} } =
            serde_json::from_slice(bytes).map_err(|error| refuse(&error))?;
        if !(1..=Self::FORMAT).contains(&format) {
            return Err(refuse(&format_args!(
                "it has format {format}, and this Thimble reads format {}",
                Self::FORMAT
            )));
        }
        serde_json::from_slice(bytes).map_err(|error| refuse(&error))
    }

    /// The text of its file.
    fn to_json(&self) -> String {
        serde_json::to_string_pretty(&Versioned { format: self.format(), contents: self })
            .expect("all keys are strings")
            + "\n"
    }

    /// Replaces the file at `path`.
    fn save(&self, path: &Path) -> io::Result<()> {
        let draft = path.with_extension("thimble-draft");
        let write = || {
            let mut file = fs::File::create(&draft)?;
            file.write_all(self.to_json().as_bytes())?;
            file.sync_data()?;
            fs::rename(&draft, path)
        };
        write().map_err(|error| about(path, "write", &error))
    }
}

impl Stored for Trial {
    const NAME: &str = "input";
    const FORMAT: u32 = 2;

    fn format(&self) -> u32 {
        Self::format(self)
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

#[derive(Deserialize)]
struct Nothing {}

/// An error that names its file.
pub(crate) fn about(path: &Path, verb: &str, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {verb} {}: {error}", path.display()))
}
