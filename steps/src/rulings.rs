//! The verdicts on a change, as they are listed and stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use thimble_validate::{Divergence, Mismatch, Validator};

use crate::Name;

/// What is known of one function that has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
#[allow(missing_docs, reason = "the manual describes each")]
pub enum Verdict {
    Identical,
    Proved { assumes_defined_inputs: bool },
    Unknown { reason: String },
    Refuted { difference: String },
}

/// The verdict on a function.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ruling {
    /// Its name.
    pub function: Name,
    /// What is known of it.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// What refutes it.
    #[serde(skip)]
    pub evidence: Option<Evidence>,
}

/// A run that differs, of the function that is refuted or of a caller.
#[derive(Clone)]
pub struct Evidence {
    /// The original and the result, with all that the run needs.
    pub modules: Arc<[Vec<u8>; 2]>,
    /// The run.
    pub divergence: Box<Divergence>,
}

/// A change that is not proved, and that is not of a function's body or header.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// The global that it is about, unless it is about the whole module.
    pub global: Option<Name>,
    /// A description for the user.
    pub reason: String,
}

/// The verdicts on a change.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rulings {
    /// The verdict on each function that has changed.
    pub functions: Vec<Ruling>,
    /// The other changes that are not proved.
    pub differences: Vec<Difference>,
    /// The functions whose proofs rest on what their callers pass.
    pub(crate) specialized: Vec<Name>,
}

/// Adds a ruling, or replaces the earlier one on the same function. A refutation is never replaced.
pub(crate) fn amend(rulings: &mut Vec<Ruling>, new: Ruling) {
    match rulings.iter_mut().find(|old| old.function == new.function) {
        Some(old) if old.evidence.is_some() => {}
        Some(old) => *old = new,
        None => rulings.push(new),
    }
}

impl Verdict {
    /// Whether the result is shown to refine the original.
    pub fn is_right(&self) -> bool {
        match self {
            Self::Identical | Self::Proved { .. } => true,
            Self::Unknown { .. } | Self::Refuted { .. } => false,
        }
    }

    /// Turns the verdict on a rewritten original into the verdict on the original itself. `assumes` says whether the
    /// rewriting assumed defined inputs.
    pub(crate) fn of_rewritten(self, assumes: bool) -> Self {
        match self {
            Self::Identical => Self::Proved { assumes_defined_inputs: assumes },
            Self::Proved { assumes_defined_inputs } => {
                Self::Proved { assumes_defined_inputs: assumes_defined_inputs || assumes }
            }
            Self::Unknown { .. } | Self::Refuted { .. } => self,
        }
    }

    /// The name of the verdict.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::Proved { .. } => "proved",
            Self::Unknown { .. } => "unknown",
            Self::Refuted { .. } => "refuted",
        }
    }
}

impl Ruling {
    pub(crate) fn new(name: &Name, verdict: &thimble_validate::Verdict) -> Self {
        use thimble_validate::Verdict as Own;
        let verdict = match verdict {
            Own::Identical => Verdict::Identical,
            Own::Proved(proof) => Verdict::Proved { assumes_defined_inputs: proof.assumes_defined_inputs },
            Own::Unknown(report) => Verdict::Unknown { reason: report.explanation.clone() },
            Own::Refuted(divergence) => Verdict::Refuted { difference: divergence.difference.clone() },
        };
        Self { function: name.clone(), verdict, evidence: None }
    }

    pub(crate) fn unknown(name: &Name, reason: String) -> Self {
        Self { function: name.clone(), verdict: Verdict::Unknown { reason }, evidence: None }
    }
}

impl Difference {
    pub(crate) fn all(validator: &Validator<'_>) -> Vec<Self> {
        validator.mismatches().iter().map(Self::new).collect()
    }

    fn new(mismatch: &Mismatch) -> Self {
        let global =
            if let Mismatch::Global(name, _) | Mismatch::Removed(name) = mismatch { Some(name.clone()) } else { None };
        Self { global, reason: mismatch.to_string() }
    }
}

impl Rulings {
    pub(crate) fn add(&mut self, other: Self) {
        other.functions.into_iter().for_each(|ruling| amend(&mut self.functions, ruling));
        self.specialized.extend(other.specialized);
        for difference in other.differences {
            if !self.differences.contains(&difference) {
                self.differences.push(difference);
            }
        }
    }
}
