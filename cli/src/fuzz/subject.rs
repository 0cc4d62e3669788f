//! The flags that choose what is tested, for `fuzz`, `reduce` and `gate`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use thimble_fuzz::campaign::{Campaign, Limit, Source};
use thimble_fuzz::{Check, Checks, External, Origin, Subject};

use super::job_count;
use crate::input;
use crate::outcome::Failure;

const COMMAND_TIMEOUT: Duration = Duration::from_secs(5);
/// Thimble's own checks may wait for the solver.
const OWN_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY: u64 = 4096;

/// What to test.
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
    timeout: Option<Duration>,
    /// The memory that each process of the command may use; 0 for no limit
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MEMORY)]
    memory: u64,
}

/// A subject that is ready, and what its findings record.
pub struct Chosen {
    pub subject: Arc<dyn Subject>,
    pub origin: Origin,
    pub timeout: Duration,
}

impl Chosen {
    /// A campaign on this subject, in one shard.
    pub fn campaign(
        &self,
        source: Arc<dyn Source>,
        limit: Limit,
        jobs: Option<NonZeroUsize>,
        out: PathBuf,
    ) -> Campaign {
        let mut campaign = Campaign::new(self.subject.clone(), limit, out);
        (campaign.source, campaign.origin) = (source, self.origin.clone());
        (campaign.jobs, campaign.patience) = (job_count(jobs), self.timeout);
        campaign
    }
}

impl SubjectArguments {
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
        Ok(Chosen { subject, origin, timeout })
    }

    /// The same limits, for another command.
    pub fn with_command(&self, command: &str) -> Self {
        Self { against: Some(command.to_owned()), ..self.clone() }
    }

    pub fn needs_proofs(&self) -> bool {
        self.prove
    }

    /// These flags again, for a shell in any folder.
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

/// A command that first goes to the current folder, on which its paths and scripts may depend. On a machine without that
/// folder it runs where it is.
fn from_any_folder(command: &str) -> Result<String, Failure> {
    let folder = std::env::current_dir().map_err(|error| Failure::new(format_args!("no current folder: {error}")))?;
    Ok(format!("cd {}; {command}", shlex::try_quote(&folder.to_string_lossy()).map_err(Failure::new)?))
}

fn checks_help() -> String {
    let names = Checks::Only(Check::ALL.to_vec()).to_string().replace(',', ", ");
    format!("What to check of Thimble: `all`, `no-solver`, or on every case some of {names} [default: all]")
}

/// Reads a time above zero.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("a number of seconds above 0 is needed")
}
