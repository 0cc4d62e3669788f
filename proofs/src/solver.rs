//! Runs the solver. It reads exactly the text that is exported, and its budget is counted in steps, not seconds.

use thimble_smt::Script;

use crate::symbolic::Query;

/// Z3's resource limit for one query: over five times what the hardest of Thimble's theorems takes.
const STEPS: u32 = 60_000_000;

pub(crate) enum Answer {
    /// The claim cannot fail.
    Unsatisfiable,
    /// The claim fails for these inputs, unless the model is spurious because of an abstraction. Only bit-vectors are
    /// listed.
    Model(Vec<(String, u128)>),
    Unknown,
}

/// The name and version of the solver that is linked.
pub fn solver_version() -> String {
    format!("Z3 {}", thimble_smt::solver_version())
}

pub(crate) fn refute(query: &Query) -> Answer {
    match solve(query, &format!("{}{}", query.premises, query.failure)) {
        (thimble_smt::Answer::Impossible, _) => Answer::Unsatisfiable,
        (thimble_smt::Answer::Possible, values) => {
            Answer::Model(query.variables.iter().map(|(name, _)| name.clone()).zip(values).collect())
        }
        (thimble_smt::Answer::Unknown, _) => Answer::Unknown,
    }
}

/// Whether some input meets all that the query assumes.
pub(crate) fn has_premises_met(query: &Query) -> bool {
    solve(query, &query.premises).0 == thimble_smt::Answer::Possible
}

fn solve(query: &Query, text: &str) -> (thimble_smt::Answer, Vec<u128>) {
    Script { logic: query.logic, text, variables: &query.variables }.solve(STEPS)
}
