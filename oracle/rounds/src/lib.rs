//! Checks that one round of rewriting is a refinement, for any number of loop iterations.
//!
//! The check has two halves. `structure` compares the two functions instruction by instruction, rejects any difference
//! that the certificate does not declare, and turns each declared claim into a proof goal. `logic` proves those goals,
//! and the facts that they cite, about the original function.
//!
//! Another optimizer's result has no rounds. `thimble-simulation` checks it as a whole, with the same solver.
//!
//! This crate does not know how the passes work. The trusted base is this crate and its dependencies.

mod logic;
mod structure;

use thimble_certificate::{Certificate, Checker, Refutation, Rewrite, Verdict};
use thimble_ir::Function;
use thimble_smt::{Method, Solver, Tally};
use thimble_symbolic::Subject;

/// The checker. It remembers its answers, so use one for all rounds of a function.
#[derive(Default)]
pub struct Oracle {
    solver: Solver,
}

impl Oracle {
    /// A checker. It starts Z3 only when a goal needs it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same checker, giving Z3 this many of its resource units for each obligation.
    pub fn with_budget(mut self, units: u32) -> Self {
        self.solver.budget = units.max(1);
        self
    }

    /// The same checker, deciding obligations in this way.
    pub fn with_method(mut self, method: Method) -> Self {
        self.solver.method = method;
        self
    }

    /// How its obligations have been settled so far.
    pub fn tally(&self) -> Tally {
        self.solver.tally
    }

    fn unknown_claims(
        &mut self,
        before: &Function,
        after: &Function,
        certificate: &Certificate,
    ) -> Result<Vec<usize>, Refutation> {
        let subject = Subject::new(before);
        let claims = structure::check(&subject, after, &certificate.rewrite)?;
        let is_about_result = matches!(certificate.rewrite, Rewrite::Reuse(_)) && !claims.is_empty();
        let subject = if is_about_result { Subject::new(after) } else { subject };
        logic::prove(&subject, &claims, &certificate.facts, &mut self.solver)
    }
}

impl Checker for Oracle {
    /// `before` must be valid IR. Nothing else is taken on trust.
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
        match self.unknown_claims(before, after, certificate) {
            Ok(unknown) if unknown.is_empty() => Verdict::Proved,
            Ok(unknown) => Verdict::Unknown(unknown),
            Err(refutation) => Verdict::Refuted(refutation),
        }
    }
}
