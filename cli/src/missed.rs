//! `thimble missed`: lists code that an optimizer left behind but Thimble can remove, and writes a small test case for
//! each cause.

mod finding;
mod sites;
mod slice;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use thimble_ir::{Module, Quoted};

use self::finding::{Finding, Optimizer};
use self::sites::Site;
use crate::STACK_BYTES;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::Files;
use crate::terminal::{counted, say};
use crate::{input, output};

const EXAMPLES: &str = "Examples:
  rustc -O -g --emit=llvm-ir --crate-type=lib lib.rs && thimble missed lib.ll --out missed
  thimble missed program.ll --out missed --against 'opt-22 -S -O2'

Exits with 1 if it writes a case, and with 0 if it has none.";

/// How many sites of one cause are tried as test cases, the simplest first.
const MAX_TRIES: usize = 4;
/// The name prefix of each finding's folder, and the files in it.
const FOLDER_STEM: &str = "missed-";
const FILES: [&str; 3] = ["before.ll", "after.ll", "issue.md"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// An optimized module, as text or bitcode; `-` is standard input
    #[arg(value_name = "IN")]
    module: PathBuf,
    /// The folder that gets a folder for each finding, in place of those of an earlier run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The optimizer, as a shell command from standard input to standard output [default: $THIMBLE_OPT, or else
    /// opt-22, with -S -O3]
    #[arg(long, value_name = "COMMAND")]
    against: Option<String>,
    /// How many smaller modules to test at most for each finding
    #[arg(long, value_name = "N", default_value_t = 150)]
    tests: usize,
    /// How many threads to use; 0 for one on each core
    #[arg(short, long, value_name = "N", default_value_t = 0)]
    jobs: usize,
}

/// The sites of one cause, and a finding if the optimizer also misses a small test case for it.
struct Group<'a> {
    sites: Vec<&'a Site>,
    finding: Option<Finding>,
}

/// Runs `thimble missed`.
pub fn run(arguments: &Arguments) -> Outcome {
    let files = Files::default().inputs([&arguments.module]).commands(&arguments.against);
    files.folders([&arguments.out], is_own_file).listing().claim()?;
    if let [Ok(module), Ok(out)] = [&arguments.module, &arguments.out].map(fs::canonicalize)
        && module.strip_prefix(out).is_ok_and(is_own_file)
    {
        return Err(Failure::new(format_args!(
            "{} would be replaced; name another folder",
            arguments.module.display()
        )));
    }
    let module = input::read_module(&arguments.module)?;
    let optimizer = Optimizer::new(arguments.against.clone().map_or_else(default_command, Ok)?, &module)?;
    let cannot_write =
        |error: io::Error| Failure::new(format_args!("cannot write {}: {error}", arguments.out.display()));
    fs::create_dir_all(&arguments.out).map_err(cannot_write)?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.jobs)
        .stack_size(STACK_BYTES)
        .build()
        .map_err(Failure::new)?;
    let sites: Vec<Vec<Site>> =
        pool.install(|| module.functions().par_iter().map(sites::find).collect::<Result<_, _>>())?;
    let groups = pool.install(|| groups(sites.iter().flatten(), &optimizer, arguments.tests));
    remove_findings(&arguments.out).map_err(cannot_write)?;
    let (mut listing, mut found) = (Vec::new(), 0);
    for Group { sites, finding } in &groups {
        let places: Vec<String> = sites.iter().map(|site| place(&module, site)).collect();
        let ending = match finding {
            Some(finding) => {
                found += 1;
                let folder = arguments.out.join(format!("{FOLDER_STEM}{found}"));
                let texts = [&finding.before, &finding.after, &finding.issue(&sites[0].cause, &places, &optimizer)];
                fs::create_dir_all(&folder).map_err(cannot_write)?;
                FILES
                    .iter()
                    .zip(texts)
                    .try_for_each(|(name, text)| fs::write(folder.join(name), text))
                    .map_err(cannot_write)?;
                folder.display().to_string()
            }
            None => "no small case that the optimizer misses".to_owned(),
        };
        listing.push(format!("{}: {ending}\n  {}\n", sites[0].cause, places.join("\n  ")));
    }
    output::write(Path::new("-"), |out| out.write_all(listing.join("\n").as_bytes()))?;
    let count = sites.iter().map(Vec::len).sum();
    say(format_args!(
        "{} of {}; {} written",
        counted(count, "site"),
        counted(groups.len(), "cause"),
        counted(found, "case")
    ));
    Ok(if found > 0 { Status::Finding } else { Status::Done })
}

fn default_command() -> Result<String, Failure> {
    let program = crate::steps::default_opt();
    Ok(format!("{} -S -O3", shlex::try_quote(&program).map_err(Failure::new)?))
}

/// The sites by their causes, the commonest first.
fn groups<'a>(sites: impl Iterator<Item = &'a Site>, optimizer: &Optimizer, tests: usize) -> Vec<Group<'a>> {
    let mut by_cause = BTreeMap::<&str, Vec<&Site>>::new();
    sites.for_each(|site| by_cause.entry(&site.cause).or_default().push(site));
    let mut groups: Vec<Vec<&Site>> = by_cause.into_values().collect();
    groups.sort_by_key(|sites| std::cmp::Reverse(sites.len()));
    let with_finding = |sites: Vec<&'a Site>| {
        let mut slices: Vec<&str> = sites.iter().filter_map(|site| site.slice.as_deref()).collect();
        slices.sort_by_key(|slice| (slice.lines().count(), *slice));
        slices.dedup();
        Group {
            finding: slices
                .into_iter()
                .take(MAX_TRIES)
                .find_map(|slice| Finding::of(slice, &sites[0].cause, optimizer, tests)),
            sites,
        }
    };
    groups.into_par_iter().map(with_finding).collect()
}

/// Describes a site: its source location, if the module has debug information, and what can be removed there.
fn place(module: &Module, site: &Site) -> String {
    let line = site.location.as_ref().and_then(|node| module.location(node));
    let line = line.map_or(String::new(), |place| format!("{}:{}:{}: ", place.file, place.line, place.column));
    format!("{line}in @{}, {}", Quoted(&site.function), site.description)
}

fn is_own_folder(name: &Path) -> bool {
    name.to_str().and_then(|name| name.strip_prefix(FOLDER_STEM)).is_some_and(|number| number.parse::<usize>().is_ok())
}

fn is_own_file(path: &Path) -> bool {
    path.parent().is_some_and(is_own_folder) && FILES.iter().any(|name| path.ends_with(name))
}

/// Removes the files of an earlier run, and each of its folders that holds nothing else.
fn remove_findings(out: &Path) -> io::Result<()> {
    for entry in fs::read_dir(out)? {
        let entry = entry?;
        if is_own_folder(entry.file_name().as_ref()) && entry.file_type()?.is_dir() {
            FILES
                .iter()
                .map(|name| entry.path().join(name))
                .filter(|file| file.is_file())
                .try_for_each(fs::remove_file)?;
            if fs::read_dir(entry.path())?.next().is_none() {
                fs::remove_dir(entry.path())?;
            }
        }
    }
    Ok(())
}
