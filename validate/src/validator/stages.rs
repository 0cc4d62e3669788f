//! A verdict in two stages, so that a proof can be sought in small modules and a run in larger ones.

use std::sync::Arc;

use super::{Validator, Verdict};
use crate::findings::MAX_CALLERS;
use crate::runs::Example;
use crate::{Divergence, Excuse};

/// The outcome of the search for a proof.
pub struct Attempt {
    /// Never [`Verdict::Refuted`].
    pub verdict: Verdict,
    example: Example,
}

/// What the runs of a function show.
pub enum Refutation {
    /// It differs, or a function through which other modules reach it does.
    Found(Box<Divergence>),
    /// It differs, but the difference may be legitimate.
    Excused(Excuse, Box<Divergence>),
    /// No run differs.
    None,
}

impl Validator<'_> {
    /// Looks for a proof of the function of this name. `None` unless it has a body on both sides.
    pub fn attempt(&self, name: &str) -> Option<Attempt> {
        let mut example = Example::new();
        let verdict = self.prove(self.comparison.likeness([name; 2])?, Some(&mut example));
        Some(Attempt { verdict, example })
    }

    /// Runs a function that an attempt has left unknown. The attempt may be another validator's, with the same bodies.
    pub fn refute(&self, name: &Arc<str>, attempt: &Attempt) -> Refutation {
        let before = self.comparison.modules()[0];
        let mut runs = self.runs([name; 2]);
        let found = runs.as_mut().and_then(|runs| runs.try_a_few().or_else(|| runs.try_many(&attempt.example, &[])));
        let through_callers = |numbers: &[i128]| {
            let mut callers = self.entry_points(name).into_iter().take(MAX_CALLERS);
            callers.find_map(|caller| self.divergence_knowing(&caller, numbers)).map(Refutation::Found)
        };
        match (found, self.excuse(name)) {
            (Some(divergence), None) => Refutation::Found(divergence),
            (Some(divergence), Some(Excuse::Local)) => {
                let numbers = before.function(name).map(|function| divergence.numbers(function));
                through_callers(&numbers.unwrap_or_default()).unwrap_or(Refutation::Excused(Excuse::Local, divergence))
            }
            (Some(divergence), Some(excuse)) => Refutation::Excused(excuse, divergence),
            // Its parameters may have changed, in which case it cannot be run on its own.
            (None, Some(Excuse::Local)) if runs.is_none() => through_callers(&[]).unwrap_or(Refutation::None),
            (None, _) => Refutation::None,
        }
    }
}
