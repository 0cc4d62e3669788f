//! A finding: a failing case, and the folder that shows it to whoever must fix it.

mod alive;
mod files;
pub(crate) mod folder;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use thimble_pipeline::OptCommand;

use crate::generator::Version;
use crate::outline::{ingredients, instruction_count};
use crate::{Case, Check, Checks, Failure, Kind, Stored, Subject};

/// The generator's key in [`Origin::versions`].
const GENERATOR: &str = "generator";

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
    /// The shortest command that shows it, unless the subject is no command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The pass that is at fault, if the command runs `opt`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// A few broad categories of the constructs in its program. They distinguish wrong results, whose causes say
    /// little.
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
        let own = [("thimble", env!("CARGO_PKG_VERSION").to_owned()), (GENERATOR, Version::LATEST.to_string())];
        let versions = own.into_iter().map(|(tool, version)| (tool.to_owned(), version)).collect();
        Self { seed, subject: subject.name(), flags: String::new(), versions }
    }

    /// The version of the generator, unless this Thimble lacks it.
    pub fn generator(&self) -> Option<Version> {
        self.versions.get(GENERATOR)?.parse::<u32>().ok()?.try_into().ok()
    }

    /// States that the cases are those of this version.
    pub fn set_generator(&mut self, version: Version) {
        self.versions.insert(GENERATOR.to_owned(), version.to_string());
    }

    /// Whether the subject is an optimizer, rather than a list of Thimble's checks that never reports a case as
    /// changed.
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
    /// The finding for a case that has not been shrunk.
    pub fn new(origin: &Origin, number: u64, case: &Case, failure: &Failure) -> Self {
        let instructions = instruction_count(&case.module);
        Self {
            name: format!("{}-{number}", failure.kind),
            kind: failure.kind,
            cause: failure.cause.clone(),
            command: failure.command.clone(),
            pass: failure.pass.clone(),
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

    /// Whether two shrunk findings are considered duplicates of one bug.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.kind, &self.cause, &self.pass) == (other.kind, &other.cause, &other.pass)
            && (!self.kind.is_vague() || self.ingredients == other.ingredients)
            && self.optimizer() == other.optimizer()
    }

    /// Identifies the buggy optimizer: the subject and its version. If a pass is at fault, the pipeline is left out.
    fn optimizer(&self) -> (String, Option<&String>) {
        let command = self.pass.as_ref().and(self.command.as_deref()).and_then(OptCommand::parse);
        let name = command.map_or_else(|| self.origin.subject.clone(), |it| it.keeping(|_| false).to_string());
        (name, self.origin.versions.get("LLVM"))
    }

    /// Writes its folder under `parent`, replacing an older one. If the process is killed, either the old or the new
    /// folder is left intact. Fails if a user has added or edited a file in the older one.
    pub fn write(&self, parent: &Path, case: &Case, failure: &Failure) -> io::Result<()> {
        folder::write(&parent.join(&self.name), self, &files::of(self, case, failure))
    }
}
