//! Reports Thimble's own bugs, each with the files that reproduce it.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use thimble_ir::{Module, Quoted};
use thimble_passes::Refuted;

use super::schedule::Optimized;
use crate::terminal::{counted, say};

/// One bug tends to strike many functions, and each reproducer repeats the module's globals and metadata.
const MAX_REPRODUCERS: usize = 5;

/// What went wrong in one function.
pub enum Bug {
    /// The oracle refuted a rewrite.
    Refuted(Box<Refuted>),
    /// Thimble panicked, with this message.
    Panic(String),
}

impl Bug {
    /// The bug for what `catch_unwind` caught.
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Self::Panic(message.unwrap_or("no message").to_owned())
    }
}

impl fmt::Display for Bug {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refuted(refuted) => write!(out, "{refuted}"),
            Self::Panic(message) => write!(out, "Thimble panicked: {message}"),
        }
    }
}

/// Names the functions with bugs, and saves reproducers for the first of them in new folders under `parent`.
pub fn report(module: &Module, functions: &[Optimized], flags: &str, parent: &Path) {
    let bugs: Vec<_> = functions.iter().filter_map(|it| Some((&*it.name, it.result.as_ref().err()?))).collect();
    for (number, &(name, bug)) in bugs.iter().enumerate() {
        say(format_args!("error: in @{}, {bug}", Quoted(name)));
        if number < MAX_REPRODUCERS {
            match save(module, name, bug, flags, parent) {
                Ok(folder) => say(format_args!("  a reproducer is in {}", folder.display())),
                Err(error) => say(format_args!("  no reproducer could be saved: {error}")),
            }
        }
    }
    say(format_args!("This is a bug in Thimble, in {}. No output was written.", counted(bugs.len(), "function")));
}

fn save(module: &Module, name: &str, bug: &Bug, flags: &str, parent: &Path) -> io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("thimble-bug-").tempdir_in(parent)?;
    let write = |file: &str, contents: &[u8]| fs::write(folder.path().join(file), contents);
    write("input.ll", &module.extract_original(name))?;
    if let Bug::Refuted(refuted) = bug {
        write("before.ll", &module.extract(&refuted.before))?;
        write("after.ll", &module.extract(&refuted.after))?;
    }
    let versions = format!("thimble {}, Z3 {}", env!("CARGO_PKG_VERSION"), thimble_smt::solver_version());
    write(
        "about.txt",
        format!("In @{}, {bug}\n{versions}\n\nthimble opt input.ll {flags}\n", Quoted(name)).as_bytes(),
    )?;
    Ok(folder.keep())
}
