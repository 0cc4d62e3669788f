//! Shrinks the pipeline of an `opt` command along with the module.
//!
//! The module must go on failing with the whole command, which is what the user asked about. It must also fail with the
//! few passes that it needed at first, or shrinking would drift from a rare bug to a frequent one in another pass.

use thimble_pipeline::OptCommand;

use super::shrink_module;
use crate::external::blame::{Suspect, like_failure};
use crate::{Case, External, Failure, Outcome, Subject};

/// As [`super::shrink`], for a command.
pub(super) fn shrink(
    whole: &External,
    case: Case,
    failure: Failure,
    tests: usize,
    progress: &mut dyn FnMut(&Case),
) -> (Case, Failure) {
    let needed = whole.expanded().and_then(|command| needed_passes(whole, command, &Suspect::new(&case, &failure)));
    let both = needed.as_ref().map(|needed| Both {
        short: Box::new(whole.with_command(needed.to_string())),
        whole: Box::new(whole.clone()),
        failure: failure.clone(),
    });
    let subject = both.as_ref().map_or(whole as &dyn Subject, |both| both);
    let (case, mut failure) = shrink_module(subject, case, failure, tests, progress);
    whole.sign(&mut failure);
    let shortest = needed.and_then(|needed| with_shortest(whole, &needed, &Suspect::new(&case, &failure)));
    (case, shortest.unwrap_or(failure))
}

fn needed_passes(whole: &External, command: &OptCommand, suspect: &Suspect) -> Option<OptCommand> {
    let prefix = whole.failing_prefixes(command, std::slice::from_ref(suspect)).pop()??;
    Some(prefix.shrink(&mut |shorter| suspect.failure_with(&whole.with_command(shorter.to_string())).is_some()))
}

/// The failure as reproduced by the shortest command.
fn with_shortest(whole: &External, command: &OptCommand, suspect: &Suspect) -> Option<Failure> {
    let failure_with = |command: &OptCommand| suspect.failure_with(&whole.with_command(command.to_string()));
    let shortest = needed_passes(whole, command, suspect)?.simplify(&mut |simpler| failure_with(simpler).is_some());
    Some(Failure {
        command: Some(shortest.to_string()),
        pass: whole.last_pass(&shortest, suspect),
        ..*failure_with(&shortest)?
    })
}

/// Fails as the whole command does, but only on a run on which the short one fails too.
struct Both {
    short: Box<dyn Subject>,
    whole: Box<dyn Subject>,
    failure: Failure,
}

impl Subject for Both {
    fn name(&self) -> String {
        self.whole.name()
    }

    fn test(&self, case: &Case) -> Outcome {
        match like_failure(self.short.test(case), &self.failure) {
            Some(failure) => self.whole.test(&Suspect::new(case, &failure).case),
            None => Outcome::Unjudged { changed: false },
        }
    }

    fn hurried(&self) -> Option<Box<dyn Subject>> {
        let (short, whole) = self.short.hurried().zip(self.whole.hurried())?;
        Some(Box::new(Self { short, whole, failure: self.failure.clone() }))
    }
}
