//! Finds the files that a shell command names, directly or through its scripts. This is a heuristic based on words.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// A longer file is assumed to be data, and is not searched for file names.
const MAX_SCRIPT_BYTES: u64 = 1 << 16;
/// How many scripts deep the search goes.
const MAX_DEPTH: usize = 4;

/// Each file by the word that names it.
pub(super) fn named_by(command: &str) -> BTreeMap<String, PathBuf> {
    let mut files = BTreeMap::new();
    add(command, MAX_DEPTH, &mut files);
    files
}

fn add(script: &str, depth: usize, files: &mut BTreeMap<String, PathBuf>) {
    for word in words(script) {
        let Some(path) = locate(word).filter(|_| !files.contains_key(word)) else { continue };
        files.insert(word.to_owned(), path.clone());
        if let Some(inner) = script_in(path).filter(|_| depth > 0) {
            add(&inner, depth - 1, files);
        }
    }
}

/// The words outside comments, except the targets of output redirections.
fn words(script: &str) -> impl Iterator<Item = &str> {
    let is_separator = |letter: char| letter.is_whitespace() || "|&;()<`'\"=,".contains(letter);
    let lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(|line| line.split('>').enumerate()).flat_map(move |(place, part)| {
        part.split(is_separator).filter(|word| !word.is_empty()).skip(usize::from(place > 0))
    })
}

/// The file of this name in the current folder, or else on the `PATH`.
fn locate(word: &str) -> Option<PathBuf> {
    let search = std::env::var_os("PATH").filter(|_| !word.contains('/')).unwrap_or_default();
    let folders = [PathBuf::new()].into_iter().chain(std::env::split_paths(&search));
    // Files under /proc and /dev differ from process to process.
    let is_stored = |path: &PathBuf| path.is_file() && !path.starts_with("/proc") && !path.starts_with("/dev");
    folders.map(|folder| folder.join(word)).find(is_stored)
}

fn script_in(path: PathBuf) -> Option<String> {
    let mut text = String::new();
    let length = File::open(path).ok()?.take(MAX_SCRIPT_BYTES).read_to_string(&mut text).ok()?;
    (length < MAX_SCRIPT_BYTES as usize).then_some(text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn logs_and_comments_name_no_file() {
        let script = "# see notes\nopt -load-pass-plugin='./my.so' 2>>log | tidy > out rules";
        assert!(super::words(script).eq(["opt", "-load-pass-plugin", "./my.so", "2", "tidy", "rules"]));
    }
}
