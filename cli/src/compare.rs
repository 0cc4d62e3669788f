//! `thimble compare`: where two runs of `thimble opt` differ, by pass and by function.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::opt::statistics::{Counts, FunctionCounts, VERSION};
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{self, Files};

const EXAMPLES: &str = "Examples:
  thimble opt program.ll -o /dev/null --stats old.json --passes vrp
  thimble opt program.ll -o /dev/null --stats new.json
  thimble compare old.json new.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// What `thimble opt --stats` wrote in one run
    #[arg(value_name = "OLD")]
    old: PathBuf,
    /// What it wrote in another
    #[arg(value_name = "NEW")]
    new: PathBuf,
}

/// The part of the statistics that is compared.
#[derive(Deserialize)]
struct Run {
    version: u32,
    passes: Vec<NamedPass>,
    by_function: Vec<FunctionCounts>,
}

#[derive(Deserialize)]
struct NamedPass {
    name: String,
    #[serde(flatten)]
    counts: Counts,
}

type Table<'a> = BTreeMap<&'a str, Counts>;

/// Runs `thimble compare`.
pub fn run(arguments: &Arguments) -> Outcome {
    Files::default().inputs([&arguments.old, &arguments.new]).listing().claim()?;
    let (old, new) = (Run::read(&arguments.old)?, Run::read(&arguments.new)?);
    output::write(Path::new("-"), |out| {
        let rows = write_differences(out, "pass", &old.by_pass(), &new.by_pass())?
            + write_differences(out, "function", &old.by_function(), &new.by_function())?;
        if rows == 0 { writeln!(out, "the counts are the same") } else { Ok(()) }
    })?;
    Ok(Status::Done)
}

impl Run {
    fn read(path: &Path) -> Result<Self, Failure> {
        let name = path.display();
        let text =
            fs::read_to_string(path).map_err(|error| Failure::new(format_args!("cannot read {name}: {error}")))?;
        let run: Self = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|error| Failure::new(format_args!("{name} is not from `thimble opt --stats`: {error}")))?;
        if run.version > VERSION {
            return Err(Failure::new(format_args!("{name} has version {}, which needs a later Thimble", run.version)));
        }
        Ok(run)
    }

    fn by_pass(&self) -> Table<'_> {
        summed(self.passes.iter().map(|pass| (pass.name.as_str(), pass.counts)))
    }

    fn by_function(&self) -> Table<'_> {
        let functions = self.by_function.iter();
        summed(functions.flat_map(|function| function.passes.iter().map(|&counts| (function.name.as_str(), counts))))
    }
}

fn summed<'a>(entries: impl Iterator<Item = (&'a str, Counts)>) -> Table<'a> {
    let mut table = Table::new();
    entries.for_each(|(name, counts)| *table.entry(name).or_default() += counts);
    table
}

/// Writes the rows that differ, the greatest change in decisions first, and tells how many there are.
fn write_differences(out: &mut impl Write, title: &str, old: &Table<'_>, new: &Table<'_>) -> io::Result<usize> {
    let names: BTreeSet<&str> = old.keys().chain(new.keys()).copied().collect();
    let row = |name| (name, old.get(name).copied().unwrap_or_default(), new.get(name).copied().unwrap_or_default());
    let mut rows: Vec<_> = names.into_iter().map(row).filter(|(_, old, new)| old != new).collect();
    rows.sort_by_key(|(_, old, new)| Reverse(old.decisions.abs_diff(new.decisions)));
    if !rows.is_empty() {
        writeln!(out, "{:>16}{:>16}{:>18}{:>18}  {title}", "threads", "unknown", "decisions", "instructions")?;
    }
    for (name, old, new) in &rows {
        let count = |old: i64, new: i64| format!("{old} -> {new}");
        let change = |old: i64, new: i64| format!("{old:+} -> {new:+}");
        write!(out, "{:>16}{:>16}", count(old.threads, new.threads), count(old.unknown, new.unknown))?;
        write!(out, "{:>18}{:>18}", change(old.decisions, new.decisions), change(old.instructions, new.instructions))?;
        writeln!(out, "  {}", name.escape_debug())?;
    }
    Ok(rows.len())
}
