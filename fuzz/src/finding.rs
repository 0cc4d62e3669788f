//! A finding: a failing case, and the folder that shows it to whoever must fix it.

mod alive;
pub(crate) mod folder;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use thimble_ir::Module;
use thimble_validate::Trial;

use crate::driver::{self, Driver};
use crate::outline::{ingredients, instruction_count};
use crate::{Case, Check, Checks, Failure, Kind, Stored, Subject, generator};

/// What is known of a finding, as its `finding.json` has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of its folder: its kind, and the first case that showed it.
    pub name: String,
    /// What sort of failure it is.
    pub kind: Kind,
    /// As [`Failure::cause`].
    pub cause: String,
    /// What its program is made of, in a few broad words. It tells apart wrong results, whose causes say little.
    pub ingredients: Vec<String>,
    /// What happened, for a person.
    pub detail: String,
    /// The number of its case.
    pub case: u64,
    /// The seed of the case's own random numbers.
    pub case_seed: u64,
    /// How far it has been shrunk.
    pub stage: Stage,
    /// The instructions of `before.ll`.
    pub instructions: usize,
    /// The instructions of the case before shrinking.
    pub original_instructions: usize,
    /// Where it comes from.
    pub origin: Origin,
}

impl Stored for Finding {
    const NAME: &str = "finding";
    const FORMAT: u32 = 1;
}

/// How far a finding has been shrunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// Not yet. A campaign that resumes will do it.
    Waiting,
    /// As far as it goes.
    Shrunk,
    /// Not at all, as the case did not fail again on its own, or testing it did not end.
    Whole,
}

/// What was tested, and with what.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The seed of the campaign.
    pub seed: u64,
    /// The subject's name: for another optimizer, its command.
    pub subject: String,
    /// The flags of `thimble reduce` that choose this subject from any folder, quoted for a shell.
    pub flags: String,
    /// The versions of Thimble, its generator and the tools involved.
    pub versions: BTreeMap<String, String>,
}

impl Origin {
    /// A test of this subject by this version of Thimble.
    pub fn new(seed: u64, subject: &dyn Subject) -> Self {
        let own = [("thimble", env!("CARGO_PKG_VERSION").to_owned()), ("generator", generator::VERSION.to_string())];
        let versions = own.into_iter().map(|(tool, version)| (tool.to_owned(), version)).collect();
        Self { seed, subject: subject.name(), flags: String::new(), versions }
    }

    /// Whether the subject is an optimizer, and not a list of Thimble's checks that tells of no change to a case.
    pub(crate) fn is_optimizer(&self) -> bool {
        match self.subject.strip_prefix("thimble, checks ").map(str::parse) {
            Some(Ok(Checks::Only(checks))) => matches!(checks[..], [Check::Pipeline | Check::Passes, ..]),
            _ => true,
        }
    }

    /// The versions in one line.
    pub fn list_versions(&self) -> String {
        self.versions.iter().map(|(tool, version)| format!("{tool} {version}")).collect::<Vec<_>>().join(", ")
    }
}

impl Finding {
    /// The finding for a case as it was made.
    pub fn new(origin: &Origin, number: u64, case: &Case, failure: &Failure) -> Self {
        let instructions = instruction_count(&case.module);
        Self {
            name: format!("{}-{number}", failure.kind),
            kind: failure.kind,
            cause: failure.cause.clone(),
            ingredients: ingredients(&case.module),
            detail: failure.detail.clone(),
            case: number,
            case_seed: case.seed,
            stage: Stage::Waiting,
            instructions,
            original_instructions: instructions,
            origin: origin.clone(),
        }
    }

    /// The same finding, shrunk to this case.
    pub fn shrunk_to(&self, case: &Case, failure: &Failure) -> Self {
        let (name, original_instructions) = (self.name.clone(), self.original_instructions);
        Self { name, original_instructions, stage: Stage::Shrunk, ..Self::new(&self.origin, self.case, case, failure) }
    }

    /// Whether two shrunk findings are taken for one bug.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, &self.cause) == (other.kind, &other.cause)
            && (!self.kind.is_vague() || self.ingredients == other.ingredients)
    }

    /// Writes its folder under `parent`, in place of an older one. A kill leaves one of the two whole. Fails if a user
    /// has added a file to the older one, or edited one.
    pub fn write(&self, parent: &Path, case: &Case, failure: &Failure) -> io::Result<()> {
        folder::write(&parent.join(&self.name), self, &self.files(case, failure))
    }

    fn files(&self, case: &Case, failure: &Failure) -> Vec<(&'static str, Vec<u8>)> {
        let before = failure.before.clone().unwrap_or_else(|| case.module.to_bytes());
        let mut files = vec![("before.ll", before)];
        files.extend(failure.after.clone().map(|after| ("after.ll", after)));
        files.extend(failure.trial.as_ref().map(|trial| ("input.json", trial.to_json().into())));
        if let (None, Some(after), Some(trial)) = (&failure.before, &failure.after, &failure.trial) {
            files.extend(exhibits(&case.module, after, trial));
        }
        let names: Vec<_> = files.iter().map(|(name, _)| *name).collect();
        files.push(("README.txt", self.report(&names).into()));
        files
    }

    /// The text to file with the bug.
    fn report(&self, files: &[&str]) -> String {
        let Self { kind, cause, detail, case, case_seed, instructions, original_instructions, origin, .. } = self;
        let mut report = format!(
            "{kind}: {cause}\n\n{detail}\n\nTested:   {}\nVersions: {}\nFound by: seed {}, case {case}\n\
             Size:     {instructions} instructions, from {original_instructions}\n\nTo see it, in this folder:\n",
            origin.subject,
            origin.list_versions(),
            origin.seed,
        );
        let input = if files.contains(&"input.json") { " --input input.json" } else { "" };
        let commands = [
            ("before.ll", format!("thimble reduce before.ll --interesting --seed {case_seed}{input} {}", origin.flags)),
            ("input.json", "thimble run before.ll --input input.json".to_owned()),
            ("input.json", "thimble run after.ll --input input.json".to_owned()),
            ("alive.ll", "alive-tv alive.ll".to_owned()),
            ("lli-before.ll", format!("{} lli-before.ll", driver::COMMAND)),
            ("lli-after.ll", format!("{} lli-after.ll", driver::COMMAND)),
        ];
        for (_, command) in commands.iter().filter(|(needed, _)| files.contains(needed)) {
            writeln!(report, "  {}", command.trim_end()).expect("a string takes any text");
        }
        report
    }
}

/// The files that show a wrong result to other tools, as far as they can be made.
fn exhibits(before: &Module, after: &[u8], trial: &Trial) -> Vec<(&'static str, Vec<u8>)> {
    let Ok(after) = Module::parse(after) else { return Vec::new() };
    let pair = alive::pair(before, &after, &trial.function).map(|pair| ("alive.ll", pair));
    let drivers = Driver::showing(before, &after, trial).into_iter().flatten().map(|driver| driver.text.into());
    pair.into_iter().chain(["lli-before.ll", "lli-after.ll"].into_iter().zip(drivers)).collect()
}
