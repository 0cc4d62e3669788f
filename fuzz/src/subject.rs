//! The subject under test, and the outcomes that a case can have.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Once;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use thimble_validate::Trial;

use crate::{Case, External};

/// An optimizer, or any check that a case can fail. The outcome must depend on the case alone: shrinking tests again.
pub trait Subject: Send + Sync {
    /// The name of the subject. A campaign resumes only with a subject of the same name.
    fn name(&self) -> String;

    /// Tests one case. A campaign reports a panic as a crash.
    fn test(&self, case: &Case) -> Outcome;

    /// How many cases [`Self::test_batch`] should get at once. A campaign heeds this only if [`Self::limits_its_time`].
    fn batch_size(&self) -> usize {
        1
    }

    /// Tests cases that can be joined into one module, and gives an outcome for each.
    fn test_batch(&self, cases: &[Case]) -> Vec<Outcome> {
        cases.iter().map(|case| test_catching_panics(self, case)).collect()
    }

    /// Whether a test always ends, because the subject limits its own time.
    fn limits_its_time(&self) -> bool {
        false
    }

    /// The same subject with a shorter time limit, if it has one. Shrinking uses it, as many of its steps may hang.
    fn hurried(&self) -> Option<Box<dyn Subject>> {
        None
    }

    /// Itself, if it is a command. Only then are its passes blamed and shrunk.
    fn as_command(&self) -> Option<&External> {
        None
    }

    /// Fails if the machine itself failed during a test, as when a disk is full. All outcomes since then are
    /// meaningless.
    fn health(&self) -> io::Result<()> {
        Ok(())
    }

    /// The files that make up the subject, as far as they are known, keyed by the names that a user would recognize.
    fn files(&self) -> BTreeMap<String, PathBuf> {
        std::env::current_exe().into_iter().map(|path| ("the running program".to_owned(), path)).collect()
    }

    /// A digest of its output on a batch of cases, if it can compute one.
    fn digest_of_results(&self, _cases: &[Case]) -> Option<u64> {
        None
    }
}

/// What became of a case.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// At least one run was judged, and nothing failed.
    Passed {
        /// Whether the optimizer changed a function.
        changed: bool,
    },
    /// Nothing failed, but no run could be judged.
    Unjudged {
        /// Whether the optimizer changed a function.
        changed: bool,
    },
    /// Something is wrong.
    Failed(Box<Failure>),
}

impl Outcome {
    /// The outcome of two tests of one case. The second runs only if the first did not fail.
    pub fn and_then(self, next: impl FnOnce() -> Self) -> Self {
        let (Self::Passed { changed: first } | Self::Unjudged { changed: first }) = self else { return self };
        match (self, next()) {
            (Self::Unjudged { .. }, Self::Unjudged { changed }) => Self::Unjudged { changed: first || changed },
            (_, Self::Passed { changed } | Self::Unjudged { changed }) => Self::Passed { changed: first || changed },
            (_, failed) => failed,
        }
    }
}

/// How a case failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// What sort of failure it is.
    pub kind: Kind,
    /// One line without names or numbers from the case. Shrinking keeps it, and findings are grouped by it.
    pub cause: String,
    /// What happened, for a person.
    pub detail: String,
    /// The module that failed, if that is a whole batch rather than the case's own module.
    pub before: Option<Vec<u8>>,
    /// What the optimizer made of the module, if anything.
    pub after: Option<Vec<u8>>,
    /// The run that shows it, if one does.
    pub trial: Option<Trial>,
    /// If only the proof search failed, the outcome that the case would have had without it.
    pub without_proof: Option<Outcome>,
    /// The command that gives [`Self::after`], if a campaign or the shrinker has stated it.
    pub command: Option<String>,
    /// The pass of that command that is at fault, if one is known.
    pub pass: Option<String>,
}

impl Failure {
    /// A failure without a result or a run.
    pub fn new(kind: Kind, cause: impl Into<String>, detail: impl Into<String>) -> Self {
        let (cause, detail) = (cause.into(), detail.into());
        Self {
            kind,
            cause,
            detail,
            before: None,
            after: None,
            trial: None,
            without_proof: None,
            command: None,
            pass: None,
        }
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

/// The sorts of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// The optimizer crashed or gave up.
    Crash,
    /// The optimizer did not end in time.
    Hang,
    /// Its result is not valid IR.
    InvalidIr,
    /// Its result does what the original cannot.
    WrongResult,
    /// Its result does not end where the original does.
    Endless,
    /// Two parts that must agree do not, such as an analysis and a run.
    Disagreement,
    /// A proof was asked for, and none was found. The result may well be right.
    Unproved,
    /// The original can be run, and its result cannot. The result may be right, but nothing shows that.
    Unrunnable,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Crash,
        Self::Hang,
        Self::InvalidIr,
        Self::WrongResult,
        Self::Endless,
        Self::Disagreement,
        Self::Unproved,
        Self::Unrunnable,
    ];

    /// Whether different bugs of this kind mostly have the same cause.
    pub fn is_vague(self) -> bool {
        matches!(self, Self::WrongResult | Self::Endless)
    }

    /// Its name in files and on the command line.
    pub fn name(self) -> &'static str {
        ["crash", "hang", "invalid-ir", "wrong-result", "endless", "disagreement", "unproved", "unrunnable"]
            [self as usize]
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

thread_local! {
    /// `Some` while this thread tests a case. It receives the location and message of a panic, if there is one.
    static PANIC: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

/// Tests a case, and turns a panic into a crash whose cause is the place in the source. Such a panic prints nothing.
pub fn test_catching_panics(subject: &(impl Subject + ?Sized), case: &Case) -> Outcome {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match PANIC.take() {
            Some(_) => {
                PANIC.set(Some((panic.location().map_or(String::new(), ToString::to_string), panic.to_string())))
            }
            None => usual(panic),
        }));
    });
    let outer = PANIC.replace(Some(Default::default()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| subject.test(case)));
    let (place, message) = PANIC.replace(outer).unwrap_or_default();
    outcome.unwrap_or_else(|_| Failure::new(Kind::Crash, format!("panic at {place}"), message).into())
}

/// A message without the names and numbers that differ from case to case.
pub(crate) fn generalize(message: &str) -> String {
    let is_specific = |word: &str| word.contains(['%', '@']) || word.contains(|letter: char| letter.is_ascii_digit());
    let words: Vec<_> = message.split_whitespace().map(|word| if is_specific(word) { "_" } else { word }).collect();
    words.join(" ").chars().take(160).collect()
}
