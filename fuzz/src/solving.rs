//! Asks the solver for inputs when a case's own inputs show no difference, and sets each case's budget for that.
//!
//! The budget depends only on the case and its result, so a verdict is the same in any batch, job or shard.

use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{Difference, End, Judgement, Program, judge};
use thimble_validate::inputs::{Changes, Effort, separate};
use thimble_validate::{Trial, have_same_types};

use crate::case::{FUEL, entry_points, refuted};
use crate::{Case, Failure, Outcome, case_seed};

/// A change of at most this many instructions that keeps the blocks is always given to the solver.
const SMALL_CHANGE: usize = 16;
/// Starting Z3 takes as long as a dozen whole cases, so it is used only for changes of at most this many instructions.
const TINY_CHANGE: usize = 6;
/// Of the other cases, one in this many is given to the solver.
const ODDS: u64 = 6;
/// The work for one function of a campaign's case, in units of roughly a microsecond. A tiny change gets twice this.
const WORK: u64 = 2000;
/// The additional budget for BDDs and Z3. It is enough for one Z3 query.
const SOLVER_WORK: u64 = 5000;

impl Case {
    /// As [`Self::compare`], and then on inputs that are solved for to tell the two modules apart.
    pub fn compare_and_solve(&self, after: &Module) -> Outcome {
        let outcome = self.compare(after);
        if self.is_closed || matches!(outcome, Outcome::Failed(_)) {
            return outcome;
        }
        match entry_points(&self.module).find_map(|function| self.solve(function, after)) {
            Some(failure) => Failure { after: Some(after.to_bytes()), ..failure }.into(),
            None => outcome,
        }
    }

    fn solve(&self, function: &Function, after: &Module) -> Option<Failure> {
        let name = &function.signature().name;
        let programs = [Program::new(&self.module, function), Program::named(after, name)?];
        let changes = Changes::new(programs);
        let effort = self.effort(&changes).filter(|_| have_same_types(programs))?;
        let known = self.trials.iter().filter(|trial| trial.function == *name).map(|trial| &trial.input);
        separate(&changes, known, effort, &mut |input| match judge(programs[0], programs[1], input, self.fuel) {
            // The solver tends to pick large loop bounds, on which a correct result may be much slower than the
            // original. So running out of fuel does not count as a failure.
            Judgement::Refuted(it) if it.difference != Difference::Endless || it.after.end == End::Endless => {
                Some(refuted(&it, Trial { function: name.clone(), input: input.clone() }))
            }
            _ => None,
        })
    }

    /// The solver's budget, if it is used. A user's module has more fuel than a campaign's case, and gets a
    /// proportionally larger budget.
    fn effort(&self, changes: &Changes<'_>) -> Option<Effort> {
        let is_at_most = |most| changes.keeps_blocks && (1..=most).contains(&changes.instructions);
        let (scale, seed) = ((self.fuel / FUEL).clamp(1, 100), case_seed(self.seed, ODDS));
        let is_thorough = scale > 1;
        (is_at_most(SMALL_CHANGE) || changes.instructions > 0 && (is_thorough || seed.is_multiple_of(ODDS))).then(
            || Effort {
                work: WORK * scale * if is_at_most(TINY_CHANGE) { 2 } else { 1 },
                solver_work: if is_thorough || is_at_most(TINY_CHANGE) { SOLVER_WORK * scale } else { 0 },
                attempts: if is_thorough { 3 } else { 1 },
                fuel: self.fuel,
                poison: false,
                seed,
            },
        )
    }
}
