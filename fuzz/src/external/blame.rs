//! Names the pass of an `opt` command that is at fault.
//!
//! The pass at fault is the last pass of a prefix of the pipeline that fails, while the next shorter prefix does not.
//! Bisection finds such a prefix. The failures of a batch share the bisection's runs, so a frequent bug costs little
//! more than a rare one.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use thimble_ir::Module;
use thimble_pipeline::{OptCommand, pass_name};

use super::{External, join};
use crate::{Case, Failure, Kind, Outcome, Subject};

/// A failure, and its case restricted to the trial that shows it.
pub(crate) struct Suspect<'a> {
    pub case: Case,
    failure: &'a Failure,
}

impl<'a> Suspect<'a> {
    pub fn new(case: &Case, failure: &'a Failure) -> Self {
        let mut case = case.clone();
        if let Some(trial) = &failure.trial {
            case.trials = vec![trial.clone()];
        }
        Self { case, failure }
    }

    /// The failure of `command` on the case, if it is similar to the known one. A wrong result must show on the
    /// suspect's own trial, just as when it is judged in a batch.
    pub fn failure_with(&self, command: &External) -> Option<Box<Failure>> {
        if self.failure.kind.is_vague() {
            let after = command.optimize(&self.case.module.to_bytes()).ok()??;
            return like_failure(self.case.compare(&after), self.failure);
        }
        let hurried = command.hurried().filter(|_| self.failure.kind == Kind::Hang);
        like_failure(hurried.as_deref().unwrap_or(command).test(&self.case), self.failure)
    }
}

/// The outcome's failure, if it could be `known` under a different list of passes. Other passes can turn one kind of
/// wrong result into another.
pub(crate) fn like_failure(outcome: Outcome, known: &Failure) -> Option<Box<Failure>> {
    let Outcome::Failed(new) = outcome else { return None };
    let is_same = new.kind == known.kind && (new.cause == known.cause || new.kind == Kind::Unproved);
    (is_same || new.kind.is_vague() && known.kind.is_vague()).then_some(new)
}

impl External {
    /// The command with its pipeline expanded into single passes, if it runs `opt` and has more than one pass to blame.
    pub(crate) fn expanded(&self) -> Option<&OptCommand> {
        let expand = || {
            let command = OptCommand::parse(&self.command).filter(|command| command.sole_pass().is_none())?;
            Some(command.expand()).filter(|command| command.passes().next().is_some())
        };
        self.expanded.get_or_init(expand).as_ref()
    }

    /// Records this command in a failure, and also its pass if it runs only one.
    pub(crate) fn sign(&self, failure: &mut Failure) {
        failure.command = Some(self.command.clone());
        failure.pass = OptCommand::parse(&self.command).and_then(|it| Some(pass_name(it.sole_pass()?).to_owned()));
    }

    /// Finds and records the pass at fault for each failure.
    pub(crate) fn blame(&self, failed: &mut [(&Case, &mut Failure)]) {
        failed.iter_mut().for_each(|(_, failure)| self.sign(failure));
        let Some(command) = failed.first().and_then(|_| self.expanded()) else { return };
        // A failure that occurs only in a batch cannot be reproduced by any prefix on the case alone.
        let mut failed: Vec<_> = failed.iter_mut().filter(|(_, failure)| failure.before.is_none()).collect();
        let suspects: Vec<_> = failed.iter().map(|(case, failure)| Suspect::new(case, failure)).collect();
        let prefixes = self.failing_prefixes(command, &suspects);
        let passes: Vec<_> =
            prefixes.iter().zip(&suspects).map(|(it, suspect)| self.last_pass(it.as_ref()?, suspect)).collect();
        failed.iter_mut().zip(passes).for_each(|((_, failure), pass)| failure.pass = pass);
    }

    /// The last pass of a failing command, unless the fault lies with a later program in the shell pipeline.
    pub(crate) fn last_pass(&self, command: &OptCommand, suspect: &Suspect) -> Option<String> {
        let fails = |shorter: String| suspect.failure_with(&self.with_command(shorter)).is_some();
        let pass = command.passes().last().filter(|_| command.without_rest_of_pipe().is_none_or(fails))?;
        Some(pass_name(pass).to_owned())
    }

    /// For each suspect, the command up to the pass at fault. `None` if it does not fail with all its passes.
    pub(crate) fn failing_prefixes(&self, command: &OptCommand, suspects: &[Suspect]) -> Vec<Option<OptCommand>> {
        let (count, mut prefixes) = (command.passes().count(), vec![None; suspects.len()]);
        let prefix = |length| command.keeping(|number| number < length);
        // Each group has the range that contains its suspects' prefix lengths. `count + 1` means that no prefix fails.
        let mut groups: Vec<(RangeInclusive<usize>, Vec<usize>)> = vec![(0..=count + 1, (0..suspects.len()).collect())];
        while let Some((lengths, members)) = groups.pop() {
            let (low, high) = lengths.into_inner();
            if low == high || members.is_empty() {
                members.into_iter().for_each(|member| prefixes[member] = (low <= count).then(|| prefix(low)));
                continue;
            }
            let (middle, batch) = (low.midpoint(high), members.iter().map(|&it| &suspects[it]).collect::<Vec<_>>());
            let mut fails = self.with_command(prefix(middle).to_string()).which_fail(&batch).into_iter();
            let (early, late) = members.into_iter().partition(|_| fails.next() == Some(true));
            groups.extend([(low..=middle, early), (middle + 1..=high, late)]);
        }
        prefixes
    }

    /// Whether each suspect fails with this command. All wrong results are checked with a single run of it.
    fn which_fail(&self, suspects: &[&Suspect]) -> Vec<bool> {
        let wrong: Vec<_> = suspects.iter().filter(|it| it.failure.kind.is_vague()).map(|it| &it.case.module).collect();
        let after = (wrong.len() > 1 && have_distinct_names(&wrong))
            .then(|| self.optimize(&join(wrong)).ok().flatten())
            .flatten();
        let fails = |suspect: &&Suspect| match after.as_ref().filter(|_| suspect.failure.kind.is_vague()) {
            Some(after) => like_failure(suspect.case.compare(after), suspect.failure).is_some(),
            None => suspect.failure_with(self).is_some(),
        };
        suspects.iter().map(fails).collect()
    }
}

/// Whether modules can be joined into one. The mutants of one function of a corpus cannot.
fn have_distinct_names(modules: &[&Module]) -> bool {
    let mut names = FxHashSet::default();
    let mut defined = modules.iter().flat_map(|module| module.globals()).filter(|global| global.is_defined);
    defined.all(|global| names.insert(&global.name))
}
