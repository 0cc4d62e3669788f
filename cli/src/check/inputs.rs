//! The folder of `--inputs`. Its files are numbered in the order in which the refutations are listed, because a
//! function's name may not be a valid file name.

use std::fs;
use std::path::Path;

use thimble_fuzz::Stored;
use thimble_validate::{Findings, Trial, Verdict};

use crate::outcome::Failure;

/// Whether a path within the folder is one that [`save`] may write.
pub fn is_numbered(path: &Path) -> bool {
    let number = path.to_str().and_then(|name| name.strip_suffix(".json")?.parse().ok());
    number.is_some_and(|number| path == Path::new(&file_name(number)))
}

/// Removes the inputs that an earlier run has saved, and nothing else.
pub fn clear(folder: &Path) -> Result<(), Failure> {
    let remove_all = || {
        fs::read_dir(folder)?.try_for_each(|entry| {
            let entry = entry?;
            let is_saved = is_numbered(entry.file_name().as_ref()) && Trial::load(&entry.path()).is_ok();
            if is_saved { fs::remove_file(entry.path()) } else { Ok(()) }
        })
    };
    let result = if folder.exists() { remove_all() } else { Ok(()) };
    result.map_err(|error| Failure::new(format_args!("cannot save inputs in {}: {error}", folder.display())))
}

/// Saves the input of each refutation in a folder that was cleared.
pub fn save(folder: &Path, findings: &Findings) -> Result<(), Failure> {
    fs::create_dir_all(folder)
        .map_err(|error| Failure::new(format_args!("cannot make {}: {error}", folder.display())))?;
    let trials = findings.functions.iter().filter_map(|function| match &function.verdict {
        Verdict::Refuted(divergence) => Some(&divergence.trial),
        _ => None,
    });
    trials.enumerate().try_for_each(|(number, trial)| {
        let path = folder.join(file_name(number));
        if path.exists() {
            return Err(Failure::new(format_args!(
                "cannot write {}: it is there, and is no saved input",
                path.display()
            )));
        }
        trial.save(&path).map_err(Failure::new)
    })
}

fn file_name(number: usize) -> String {
    format!("{number}.json")
}
