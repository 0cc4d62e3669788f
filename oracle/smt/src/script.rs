//! Decides formulas that are given as SMT-LIB text, so that Z3 reads the very text that another solver can be given.
//!
//! Bit-blasting is not budgeted here, because this is for fixed theorems and not for formulas that grow with a program.

use z3::ast::{BV, Int};
use z3::{Params, SatResult, Solver, Tactic};

use crate::Answer;

/// Above this width of a variable, or this length of the text, a script gets a context of its own.
const NARROW_BITS: u32 = 32;
const SHORT_BYTES: usize = 20_000;

/// Declarations and assertions in SMT-LIB.
pub struct Script<'a> {
    /// Its logic, such as `QF_BV`.
    pub logic: &'a str,
    /// Its commands, without `set-logic` and `check-sat`.
    pub text: &'a str,
    /// The names and widths of its inputs.
    pub variables: &'a [(String, u32)],
}

impl Script<'_> {
    /// Whether it has a solution, within this many of Z3's resource units. A solution in bit-vectors comes with the
    /// value of each variable.
    pub fn solve(&self, budget: u32) -> (Answer, Vec<u128>) {
        let solve = || self.solve_here(budget, self.has_vectors()).unwrap_or((Answer::Unknown, Vec::new()));
        // A context stays slow after a large query, but a new one costs more than a small query does.
        let is_wide = self.has_vectors() && self.variables.iter().any(|variable| variable.1 > NARROW_BITS);
        if is_wide || self.text.len() > SHORT_BYTES { z3::with_z3_config(&z3::Config::new(), solve) } else { solve() }
    }

    /// As [`Self::solve`] in a context of its own, so that the answer depends on the script alone. A solution in
    /// integers has values too.
    pub(crate) fn solve_alone(&self, budget: u32) -> (Answer, Vec<u128>) {
        let solve = || self.solve_here(budget, true);
        z3::with_z3_config(&z3::Config::new(), solve).unwrap_or((Answer::Unknown, Vec::new()))
    }

    fn has_vectors(&self) -> bool {
        self.logic.ends_with("BV")
    }

    fn solve_here(&self, budget: u32, wants_values: bool) -> Option<(Answer, Vec<u128>)> {
        let solver = self.load(budget)?;
        match solver.check() {
            SatResult::Unsat => Some((Answer::Impossible, Vec::new())),
            SatResult::Sat if wants_values => Some((Answer::Possible, self.values(&solver)?)),
            SatResult::Sat => Some((Answer::Possible, Vec::new())),
            SatResult::Unknown => None,
        }
    }

    /// A solver that holds the assertions, if Z3 could read them all.
    fn load(&self, budget: u32) -> Option<Solver> {
        let solver = if self.has_vectors() { bit_blaster() } else { Solver::new_for_logic(self.logic)? };
        let mut parameters = Params::new();
        parameters.set_u32("rlimit", budget);
        solver.set_params(&parameters);
        solver.from_string(self.text);
        (solver.get_assertions().len() == self.text.matches("(assert").count()).then_some(solver)
    }

    fn values(&self, solver: &Solver) -> Option<Vec<u128>> {
        let model = solver.get_model()?;
        let value = |(name, width): &(String, u32)| {
            if !self.has_vectors() {
                return model.eval(&Int::new_const(name.as_str()), true)?.to_string().parse().ok();
            }
            let text = model.eval(&BV::new_const(name.as_str(), *width), true)?.to_string();
            let (radix, digits) = text
                .strip_prefix("#x")
                .map(|digits| (16, digits))
                .or(text.strip_prefix("#b").map(|digits| (2, digits)))?;
            u128::from_str_radix(digits, radix).ok()
        };
        self.variables.iter().map(value).collect()
    }
}

/// Z3's own strategy for bit-vectors is twenty times slower on some of the theorems.
fn bit_blaster() -> Solver {
    let steps = ["simplify", "solve-eqs", "ackermannize_bv", "simplify", "bit-blast", "sat"].map(Tactic::new);
    steps.iter().fold(Tactic::create_skip(), |first, next| first.and_then(next)).solver()
}
