//! Recognizes the paths that have failed to decide their branch, so that later rounds do not solve them again.
//!
//! A path counts as the same while its edges are, and for each value at its start the nearest site. A change further
//! above goes unnoticed, which can cost a thread.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};
use thimble_ir::{Point, Value};

use super::{Search, Values};

/// The fingerprints of the paths that have failed in one function.
pub(crate) type Failures = FxHashSet<u64>;

impl Search<'_> {
    /// A hash of the path so far, with the values tracked at its start and the select that is to be unfolded there.
    pub(super) fn fingerprint(&self, values: &Values, select: Option<Value>) -> u64 {
        let (function, mut hasher) = (self.function, FxHasher::default());
        let start = self.steps.last().map_or(self.branch, |step| function.source(step.edge));
        (self.branch, function.decider(self.branch), start, select).hash(&mut hasher);
        self.steps.iter().for_each(|step| (step.edge, step.tells).hash(&mut hasher));
        for &value in values {
            let site = self.ranger.last_narrowing(value, Point::end(start));
            let site = site.map(|site| (site.block, function.incoming(site.block).len()));
            (value, function[value].operands.len(), site).hash(&mut hasher);
        }
        hasher.finish()
    }
}
