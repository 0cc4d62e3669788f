//! What `thimble check --stats` writes.

use serde::Serialize;
use thimble_validate::{Findings, Judged, Trial, Verdict};

const VERSION: u32 = 1;

#[derive(Serialize)]
pub(super) struct Statistics<'a> {
    version: u32,
    pub identical: usize,
    pub proved: usize,
    pub unknown: usize,
    pub refuted: usize,
    pub assume_defined_inputs: usize,
    unpaired: Vec<&'a str>,
    added: Vec<&'a str>,
    removed: Vec<&'a str>,
    reordered: bool,
    differences: &'a [String],
    /// Those that are not identical.
    functions: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    #[serde(flatten)]
    details: Details<'a>,
}

#[derive(Serialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
enum Details<'a> {
    Proved { stations: usize, assumes_defined_inputs: bool },
    Unknown { reason: &'a str, agreeing_runs: usize, obstacle_to_runs: Option<&'a str> },
    Refuted { difference: &'a str, input: &'a Trial },
}

impl<'a> Statistics<'a> {
    pub fn new(findings: &'a Findings) -> Self {
        Self {
            version: VERSION,
            identical: findings.count(|verdict| matches!(verdict, Verdict::Identical)),
            proved: findings.count(|verdict| matches!(verdict, Verdict::Proved(_))),
            unknown: findings.count(|verdict| matches!(verdict, Verdict::Unknown(_))),
            refuted: findings.count(|verdict| matches!(verdict, Verdict::Refuted(_))),
            assume_defined_inputs: findings
                .count(|verdict| matches!(verdict, Verdict::Proved(it) if it.assumes_defined_inputs)),
            unpaired: findings.unpaired.iter().map(|function| &*function.name).collect(),
            added: findings.added.iter().map(AsRef::as_ref).collect(),
            removed: findings.removed.iter().map(AsRef::as_ref).collect(),
            reordered: findings.is_reordered,
            differences: &findings.differences,
            functions: findings.functions.iter().filter_map(Entry::new).collect(),
        }
    }
}

impl<'a> Entry<'a> {
    fn new(Judged { names: [name, _], verdict, obstacle_to_runs }: &'a Judged) -> Option<Self> {
        let details = match verdict {
            Verdict::Identical => return None,
            Verdict::Proved(simulation) => Details::Proved {
                stations: simulation.cut_points.len(),
                assumes_defined_inputs: simulation.assumes_defined_inputs,
            },
            Verdict::Unknown(doubt) => Details::Unknown {
                reason: &doubt.explanation,
                agreeing_runs: doubt.agreeing_runs,
                obstacle_to_runs: obstacle_to_runs.as_deref(),
            },
            Verdict::Refuted(divergence) => {
                Details::Refuted { difference: &divergence.difference, input: &divergence.trial }
            }
        };
        Some(Self { name, details })
    }
}
