//! Asks Z3. It reads the very text that is exported, and its budget is counted in steps, not seconds.

use z3::ast::BV;
use z3::{Params, SatResult, Solver, Tactic};

use crate::symbolic::Query;

/// Z3's resource limit for one query: over five times what the hardest of Thimble's theorems takes.
const STEPS: u32 = 60_000_000;

pub(crate) enum Answer {
    /// The claim cannot fail.
    Unsatisfiable,
    /// The claim fails for these inputs, unless they rest on an abstraction. Only bit-vectors are listed.
    Model(Vec<(String, u128)>),
    Unknown,
}

/// The name and version of the solver that is linked.
pub fn solver_version() -> String {
    format!("Z3 {}", z3::full_version().trim_start_matches("Z3 "))
}

pub(crate) fn refute(query: &Query) -> Answer {
    isolated(query, || refute_here(query))
}

fn refute_here(query: &Query) -> Answer {
    let Some(solver) = load(query.logic, &format!("{}{}", query.premises, query.failure)) else {
        return Answer::Unknown;
    };
    match solver.check() {
        SatResult::Unsat => Answer::Unsatisfiable,
        SatResult::Sat if query.logic.ends_with("BV") => inputs(&solver, query).map_or(Answer::Unknown, Answer::Model),
        SatResult::Sat => Answer::Model(Vec::new()),
        SatResult::Unknown => Answer::Unknown,
    }
}

/// Whether some input meets all that the query assumes.
pub(crate) fn has_premises_met(query: &Query) -> bool {
    isolated(query, || load(query.logic, &query.premises).is_some_and(|solver| solver.check() == SatResult::Sat))
}

/// A context stays slow after a large query, but a new one costs more than a small query does.
fn isolated<T: Send + Sync>(query: &Query, solve: impl FnOnce() -> T + Send + Sync) -> T {
    let is_wide = query.logic.ends_with("BV") && query.variables.iter().any(|variable| variable.1 > 32);
    if is_wide || query.premises.len() > 20_000 { z3::with_z3_config(&z3::Config::new(), solve) } else { solve() }
}

/// A solver that holds the assertions of `text`, if Z3 could read them all.
fn load(logic: &str, text: &str) -> Option<Solver> {
    let solver = if logic.ends_with("BV") { bit_blaster() } else { Solver::new_for_logic(logic)? };
    let mut parameters = Params::new();
    parameters.set_u32("rlimit", STEPS);
    solver.set_params(&parameters);
    solver.from_string(text);
    (solver.get_assertions().len() == text.matches("(assert").count()).then_some(solver)
}

/// Z3's own strategy for bit-vectors is twenty times slower on some of these queries.
fn bit_blaster() -> Solver {
    let steps = ["simplify", "solve-eqs", "ackermannize_bv", "simplify", "bit-blast", "sat"].map(Tactic::new);
    steps.iter().fold(Tactic::create_skip(), |first, next| first.and_then(next)).solver()
}

fn inputs(solver: &Solver, query: &Query) -> Option<Vec<(String, u128)>> {
    let model = solver.get_model()?;
    let value = |(name, width): &(String, u32)| {
        let text = model.eval(&BV::new_const(name.as_str(), *width), true)?.to_string();
        let (radix, digits) =
            text.strip_prefix("#x").map(|digits| (16, digits)).or(text.strip_prefix("#b").map(|digits| (2, digits)))?;
        Some((name.clone(), u128::from_str_radix(digits, radix).ok()?))
    };
    query.variables.iter().map(value).collect()
}
