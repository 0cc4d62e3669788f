//! The flags that choose what is tested, for `fuzz`, `reduce` and `gate`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use thimble_fuzz::campaign::{Campaign, Limit, Source, Turn};
use thimble_fuzz::generator::Version;
use thimble_fuzz::{Check, Checks, External, Origin, Subject};
use thimble_pipeline::{OptCommand, Pipeline};

use super::job_count;
use crate::input;
use crate::outcome::Failure;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(5);
/// Thimble's own checks may wait for the solver.
const OWN_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY: u64 = 4096;

// What to test.
#[derive(Clone, clap::Args)]
pub struct SubjectArguments {
    /// Test another optimizer: a shell command from standard input to standard output [default: Thimble's own passes]
    #[arg(long, value_name = "CMD")]
    pub against: Option<String>,
    /// Ask for a proof of each function that the command changes, as well as for runs; one without is a finding
    #[arg(long, requires = "against")]
    prove: bool,
    #[arg(long, value_name = "LIST", help = checks_help(), conflicts_with = "against")]
    checks: Option<Checks>,
    /// How long one test may take before it is a hang [default: 5 for a command, otherwise 60]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// The memory that each process of the command may use; 0 for no limit
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MEMORY)]
    memory: u64,
}

/// A subject that is ready, and what its findings record.
pub struct Chosen {
    pub subject: Arc<dyn Subject>,
    pub origin: Origin,
    pub timeout: Duration,
    turns: Vec<Turn>,
}

impl Chosen {
    /// Makes the record and the findings name this version of the generator.
    pub fn with_generator(mut self, version: Version) -> Self {
        self.origin.set_generator(version);
        self.turns.iter_mut().for_each(|turn| turn.origin.set_generator(version));
        self
    }

    /// The command of each turn, or else the subject if that is one.
    pub fn commands(&self) -> Vec<External> {
        let subjects =
            self.turns.iter().map(|turn| &turn.subject).chain(self.turns.is_empty().then_some(&self.subject));
        subjects.filter_map(|subject| subject.as_command().cloned()).collect()
    }

    /// A campaign on this subject, in one shard.
    pub fn campaign(
        &self,
        source: Arc<dyn Source>,
        limit: Limit,
        jobs: Option<NonZeroUsize>,
        out: PathBuf,
    ) -> Campaign {
        let mut campaign = Campaign::new(self.subject.clone(), limit, out);
        (campaign.source, campaign.origin, campaign.turns) = (source, self.origin.clone(), self.turns.clone());
        (campaign.jobs, campaign.patience) = (job_count(jobs), self.timeout);
        campaign
    }
}

impl SubjectArguments {
    /// Just `--against` with this command.
    pub fn of_command(command: &str) -> Self {
        Self { against: Some(command.to_owned()), prove: false, checks: None, timeout: None, memory: DEFAULT_MEMORY }
    }

    /// Makes the subject. A command is first tried on a trivial module.
    pub fn choose(&self, seed: u64) -> Result<Chosen, Failure> {
        let mut versions = BTreeMap::new();
        let timeout = self.timeout.unwrap_or(if self.against.is_some() { COMMAND_TIMEOUT } else { OWN_TIMEOUT });
        let subject: Arc<dyn Subject> = match self.against.clone() {
            Some(command) => {
                let mut external = External::new(command, timeout);
                (external.memory_limit, external.to_text, external.needs_proofs) =
                    (self.memory, input::to_text, self.prove);
                external.probe().map_err(Failure::new)?;
                versions.extend(external.llvm_version().map(|version| ("LLVM".to_owned(), version)));
                Arc::new(external)
            }
            None => {
                versions.insert("Z3".to_owned(), thimble_smt::solver_version().to_string());
                Arc::new(self.checks.clone().unwrap_or_default())
            }
        };
        let mut origin = Origin::new(seed, &*subject);
        origin.flags = self.flags()?;
        origin.versions.extend(versions);
        Ok(Chosen { subject, origin, timeout, turns: Vec::new() })
    }

    /// Makes one subject for each part of a pipeline, by passing that part to the command's `opt`. Each is probed
    /// first.
    pub fn choose_each(&self, passes: &Pipeline, seed: u64) -> Result<Chosen, Failure> {
        let (text, mut parts) = (self.against.as_deref().unwrap_or_default(), passes.parts());
        let command = |part: &Pipeline| {
            let command = OptCommand::parse(text).and_then(|opt| opt.with_pipeline(part.clone()));
            let advice =
                "--each-pass needs a command with an `opt` that has no passes yet, as in --against 'opt-22 -S'";
            command.map(|command| command.to_string()).ok_or_else(|| Failure::new(advice))
        };
        let first = parts.next().ok_or_else(|| Failure::new("--each-pass names no pass"))?;
        let mut chosen = self.with_command(&command(&first)?).choose(seed)?;
        for part in passes.parts() {
            let (name, command) = (part.to_string(), command(&part)?);
            if chosen.turns.iter().any(|turn| turn.name == name) {
                return Err(Failure::new(format_args!("--each-pass names `{name}` twice")));
            }
            let flags = self.with_command(&command).flags()?;
            let external = chosen.subject.as_command().expect("it was made from a command").with_command(command);
            external.probe().map_err(|problem| Failure::new(format_args!("with `{name}`, {problem}")))?;
            let mut origin = chosen.origin.clone();
            (origin.subject, origin.flags) = (external.name(), flags);
            chosen.turns.push(Turn { name, subject: Arc::new(external), origin });
        }
        chosen.origin.subject =
            format!("{text}, with each of {passes}{}", if self.prove { ", with proofs" } else { "" });
        Ok(chosen)
    }

    /// The same limits, for another command.
    pub fn with_command(&self, command: &str) -> Self {
        Self { against: Some(command.to_owned()), ..self.clone() }
    }

    pub fn needs_proofs(&self) -> bool {
        self.prove
    }

    /// These flags as a shell string that works from any folder.
    fn flags(&self) -> Result<String, Failure> {
        let flags = [
            ("--against", self.against.as_deref().map(from_any_folder).transpose()?),
            ("--checks", self.checks.as_ref().map(Checks::to_string)),
            ("--timeout", self.timeout.map(|timeout| timeout.as_secs_f64().to_string())),
            ("--memory", (self.memory != DEFAULT_MEMORY).then(|| self.memory.to_string())),
        ];
        let words = flags.iter().filter_map(|(flag, value)| Some([*flag, value.as_deref()?])).flatten();
        shlex::try_join(words.chain(self.prove.then_some("--prove"))).map_err(Failure::new)
    }
}

/// Prefixes a command with a `cd` to the current folder, which its paths and scripts may depend on. On a machine
/// without that folder, the command runs in whichever folder it is started.
fn from_any_folder(command: &str) -> Result<String, Failure> {
    let folder = std::env::current_dir().map_err(|error| Failure::new(format_args!("no current folder: {error}")))?;
    Ok(format!("cd {}; {command}", shlex::try_quote(&folder.to_string_lossy()).map_err(Failure::new)?))
}

fn checks_help() -> String {
    let names = Checks::Only(Check::ALL.to_vec()).to_string().replace(',', ", ");
    format!("What to check of Thimble: `all`, `no-solver`, or on every case some of {names} [default: all]")
}

/// Reads a version of the generator.
pub fn parse_generator(text: &str) -> Result<Version, String> {
    text.parse::<u32>().map_err(|error| error.to_string())?.try_into()
}

/// Reads a time above zero.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("a number of seconds above 0 is needed")
}
