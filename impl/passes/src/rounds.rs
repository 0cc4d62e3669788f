//! Every change that a pass makes goes through a round: apply the plans, check them, and retry without those that the
//! checker could not prove.

use thimble_certificate::{Certificate, Checker, Fact, Proof, Rewrite, Verdict};
use thimble_ir::Function;
use thimble_ranger::{Argument, Ranger, Settings};

use crate::remark::Place;
use crate::{Options, Pass, Refuted, Remark, RemarkKind, Report};

/// How often a round is tried. Leaving a plan out changes no other proof, so the second try nearly always succeeds.
const MAX_TRIES: usize = 4;

pub(crate) type Checked<T> = Result<T, Box<Refuted>>;

/// What applying some plans did.
pub(crate) struct Applied {
    pub rewrite: Rewrite,
    /// For each claim of the rewrite, the number of the plan that it came from.
    pub plan_of_claim: Vec<usize>,
}

/// The context of one pass while it runs on one function.
pub(crate) struct Rounds<'a, 'checker> {
    pass: Pass,
    pub options: &'a Options,
    checker: Option<&'a mut (dyn Checker + 'checker)>,
    pub report: &'a mut Report,
}

impl<'a, 'checker> Rounds<'a, 'checker> {
    pub fn new(
        pass: Pass,
        options: &'a Options,
        checker: Option<&'a mut (dyn Checker + 'checker)>,
        report: &'a mut Report,
    ) -> Self {
        Self { pass, options, checker, report }
    }

    pub fn is_checked(&self) -> bool {
        self.checker.is_some()
    }

    /// Settings for a ranger whose answers will justify a round.
    pub fn ranger_settings(&self) -> Settings {
        Settings::default().recording(self.is_checked())
    }

    /// A proof for each argument, and their facts. Without a checker the proofs are blank.
    pub fn certify<'b>(
        &self,
        ranger: &Ranger<'_>,
        arguments: impl Iterator<Item = &'b Argument>,
    ) -> (Vec<Proof>, Vec<Fact>) {
        if self.is_checked() {
            ranger.certify(arguments)
        } else {
            (arguments.map(|_| Proof::From(Vec::new())).collect(), Vec::new())
        }
    }

    /// Applies as many of the plans as the checker proves, and returns those that took effect.
    pub fn apply<Plan>(
        &mut self,
        function: &mut Function,
        mut plans: Vec<Plan>,
        mut facts: Vec<Fact>,
        apply: impl Fn(&mut Function, &[Plan]) -> Applied,
    ) -> Checked<Vec<Plan>> {
        for _ in 0..MAX_TRIES {
            if plans.is_empty() {
                break;
            }
            let before = self.is_checked().then(|| function.clone());
            let Applied { rewrite, plan_of_claim } = apply(function, &plans);
            let certificate = Certificate { rewrite, facts };
            let unknown = self.check(before, function, &certificate)?;
            facts = certificate.facts;
            let count = plans.len();
            if unknown.is_empty() {
                let plans = picked(plans, plan_of_claim, true);
                self.report.proved += if self.is_checked() { plans.len() } else { 0 };
                return Ok(plans);
            }
            plans = picked(plans, unknown.iter().map(|&claim| plan_of_claim[claim]), false);
            self.note_unknown(count - plans.len());
        }
        self.note_unknown(plans.len());
        Ok(Vec::new())
    }

    /// Makes a change whose check needs no solver.
    pub fn apply_plainly(
        &mut self,
        function: &mut Function,
        apply: impl FnOnce(&mut Function) -> Rewrite,
    ) -> Checked<()> {
        let before = self.is_checked().then(|| function.clone());
        let certificate = Certificate { rewrite: apply(function), facts: Vec::new() };
        let unknown = self.check(before, function, &certificate)?;
        self.note_unknown(unknown.len());
        Ok(())
    }

    /// Like [`Self::apply_plainly`], for a search that edits as it goes. `search` returns the rewrite and its number of
    /// findings, or `None` if it made no edit. Returns whether the function changed.
    pub fn apply_any(
        &mut self,
        function: &mut Function,
        search: impl FnOnce(&mut Function) -> Option<(Rewrite, usize)>,
    ) -> Checked<bool> {
        let before = self.is_checked().then(|| function.clone());
        let Some((rewrite, count)) = search(function) else { return Ok(false) };
        let stands = self.check(before, function, &Certificate { rewrite, facts: Vec::new() })?.is_empty();
        self.report.proved += if stands && self.is_checked() { count } else { 0 };
        self.note_unknown(if stands { 0 } else { count });
        Ok(stands)
    }

    /// Checks a round, and returns the claims that could not be proved. If there are any, the function is restored.
    fn check(
        &mut self,
        before: Option<Function>,
        function: &mut Function,
        certificate: &Certificate,
    ) -> Checked<Vec<usize>> {
        let (Some(checker), Some(before)) = (self.checker.as_mut(), before) else { return Ok(Vec::new()) };
        match checker.check(&before, function, certificate) {
            Verdict::Proved => Ok(Vec::new()),
            Verdict::Unknown(claims) => {
                assert!(!claims.is_empty(), "a checker that cannot settle a round names the claims");
                *function = before;
                Ok(claims)
            }
            Verdict::Refuted(reason) => {
                let after = std::mem::replace(function, before.clone());
                Err(Box::new(Refuted { pass: self.pass, reason, before, after }))
            }
        }
    }

    fn note_unknown(&mut self, count: usize) {
        self.report.unknown += count;
        if count > 0 {
            self.remark(RemarkKind::Missed, "Unknown", || (None, vec![("Rewrites", count.to_string())]));
        }
    }

    /// Adds a remark if the ranger reached a limit, so that its answers may be wider than necessary.
    pub fn note_budget(&mut self, ranger: &Ranger<'_>) {
        let is_said = |remark: &Remark| remark.pass == self.pass && remark.name == "BudgetUsedUp";
        if ranger.was_cut_short() && !self.report.remarks.iter().any(is_said) {
            let details =
                || (None, vec![("Reason", "a search stopped at its limit, so some ranges are wider".to_owned())]);
            self.remark(RemarkKind::Analysis, "BudgetUsedUp", details);
        }
    }

    /// Adds a remark if they are wanted. `describe` gives its location and details.
    pub fn remark(
        &mut self,
        kind: RemarkKind,
        name: &'static str,
        describe: impl FnOnce() -> (Place, Vec<(&'static str, String)>),
    ) {
        if self.options.remarks {
            let (place, details) = describe();
            let (block, location) = place.map_or((None, None), |(block, location)| (Some(block), location));
            self.report.remarks.push(Remark { pass: self.pass, kind, name, block, location, details });
        }
    }
}

/// The plans whose numbers are listed, or those whose numbers are not.
fn picked<Plan>(plans: Vec<Plan>, numbers: impl IntoIterator<Item = usize>, listed: bool) -> Vec<Plan> {
    let mut is_listed = vec![false; plans.len()];
    numbers.into_iter().for_each(|number| is_listed[number] = true);
    plans.into_iter().zip(is_listed).filter(|(_, is_listed)| *is_listed == listed).map(|(plan, _)| plan).collect()
}
