//! Users' own modules as cases: one file, a folder of saved cases, or a corpus to mutate.

use std::path::{Path, PathBuf};

use thimble_fuzz::campaign::{MERGED_FILE, RECORD_FILE, Source};
use thimble_fuzz::{Case, Corpus, Features, Finding, Stored};
use thimble_ir::{Module, Quoted};
use thimble_validate::Trial;
use thimble_validate::inputs::Search;
use walkdir::WalkDir;

use crate::input;
use crate::outcome::Failure;
use crate::terminal::{counted, say};

/// The instructions that a run of a user's function may take, unless a flag says otherwise.
pub const FUEL: u64 = 200_000;

/// The modules in and under a folder, by name. Of a finding's folder, that is only `before.ll`.
pub fn modules_under(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let entries: Result<Vec<_>, _> = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().collect();
    let entries = entries.map_err(|error| Failure::new(format_args!("cannot read {}: {error}", folder.display())))?;
    let is_module = |path: &PathBuf| {
        let is_by_product = path.with_file_name("finding.json").exists() && !path.ends_with("before.ll");
        path.is_file() && is_module_name(path) && !is_by_product
    };
    let paths: Vec<_> = entries.into_iter().map(|entry| entry.into_path()).filter(is_module).collect();
    if paths.is_empty() {
        return Err(Failure::new(format_args!("{} has no .ll or .bc file", folder.display())));
    }
    Ok(paths)
}

fn is_module_name(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "ll" || ending == "bc")
}

/// Whether a file of this name is read if it is under a folder of cases.
pub fn is_case_file(path: &Path) -> bool {
    is_module_name(path) || path.ends_with("finding.json") || path.ends_with("input.json")
}

/// Whether a file of this name, under a folder of findings, is a record or a part of a finding.
pub fn is_campaign_file(path: &Path) -> bool {
    let is_nested = path.components().count() > 1;
    path.ends_with(RECORD_FILE)
        || path.ends_with(MERGED_FILE)
        || is_nested && (is_case_file(path) || path.ends_with("README.txt") || path.ends_with("issue.md"))
}

/// Refuses a folder for findings that is also one of the folders that are read.
pub fn refuse_as_input(out: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<(), Failure> {
    let Ok(real) = out.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == real)) {
        return Err(Failure::new(format_args!("cannot write to {}: it is also an input", out.display())));
    }
    Ok(())
}

/// Reads the functions under a folder. A file that cannot be read is named and left out.
/// `stored` is the source of a campaign that resumes, which keeps the functions that it began with.
pub fn read_corpus(folder: &Path, features: Features, stored: Option<&str>) -> Result<Corpus, Failure> {
    let (mut corpus, paths) = (Corpus::new(features), modules_under(folder)?);
    for path in &paths {
        match input::read_module(path) {
            Ok(module) => corpus.add(&module),
            Err(Failure::Message(message)) => say(format_args!("warning: left out: {message}")),
            Err(failure) => return Err(failure),
        }
    }
    if let Some(stored) = stored.filter(|&stored| stored != corpus.name()) {
        let mut narrower = Corpus::new(features);
        paths.iter().flat_map(|path| input::read_module(path)).for_each(|module| narrower.add_by_spelling(&module));
        if narrower.name() == stored {
            corpus = narrower;
        }
    }
    let (functions, skipped) = (counted(corpus.function_count(), "function"), corpus.skipped());
    let summary =
        format!("{} has {functions} to mutate, and {skipped} that are too large or not understood", folder.display());
    if corpus.function_count() == 0 {
        return Err(Failure::new(summary));
    }
    say(summary);
    Ok(corpus)
}

/// Reads an input, which must fit the module.
pub fn read_trial(path: &Path, module: &Module) -> Result<Trial, Failure> {
    let trial = Trial::load(path).map_err(Failure::new)?;
    let (name, count) = (Quoted(&trial.function), trial.input.arguments.len());
    match module.function(&trial.function) {
        Some(function) if function.parameters().len() == count => Ok(trial),
        _ => Err(Failure::new(format_args!(
            "{} is for a function @{name} with {}, which the module does not define",
            path.display(),
            counted(count, "parameter")
        ))),
    }
}

/// The search for the inputs of a user's module.
pub fn search(fuel: u64) -> Search {
    Search { fuel, wanted: 32, attempts: 64, ..Search::default() }
}

/// A module as a case. Its inputs are searched for, and a stored one comes first.
pub fn case_of(module: Module, stored: Option<Trial>, seed: u64, fuel: u64) -> Case {
    let mut case = Case::new(module, seed, search(fuel));
    case.trials.splice(..0, stored);
    case
}

/// A saved case, with the input and seed of its finding if it has one.
pub fn read_saved(path: &Path) -> Result<Case, Failure> {
    let beside = |name| Some(path.with_file_name(name)).filter(|file| path.ends_with("before.ll") && file.exists());
    let finding = beside("finding.json").map(|file| Finding::load(&file)).transpose().map_err(Failure::new)?;
    let module = input::read_module(path)?;
    let trial = beside("input.json").map(|file| read_trial(&file, &module)).transpose()?;
    Ok(case_of(module, trial, finding.map_or(0, |finding| finding.case_seed), FUEL))
}
