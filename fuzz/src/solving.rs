//! Inputs from the solver, for a case whose own inputs show no difference, and how much work a case gets for them.
//!
//! That depends on the case and its result alone, so a verdict is the same in any batch, job or shard.

use thimble_ir::{Function, Module};
use thimble_reference::interpreter::{Difference, End, Judgement, Program, judge};
use thimble_validate::inputs::{Changes, Effort, separate};
use thimble_validate::{Trial, have_same_types};

use crate::case::{FUEL, entry_points, refuted};
use crate::{Case, Failure, Outcome, case_seed};

/// A change of so few instructions, which leaves the blocks alone, is always asked about.
const SMALL_CHANGE: usize = 16;
/// Z3 takes as long to start as a dozen cases take in all, so it is kept for changes of no more than these.
const TINY_CHANGE: usize = 6;
/// One in so many of the other cases is asked about.
const ODDS: u64 = 6;
/// The work for one function of a campaign's case, in units of roughly a microsecond. A tiny change gets twice this.
const WORK: u64 = 2000;
/// What BDDs and Z3 get besides. That is enough for one formula of Z3's.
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
            // The solver likes large bounds, on which a right result may be much slower than its original.
            Judgement::Refuted(it) if it.difference != Difference::Endless || it.after.end == End::Endless => {
                Some(refuted(&it, Trial { function: name.clone(), input: input.clone() }))
            }
            _ => None,
        })
    }

    /// A module that a user gives has more fuel than a campaign's case, and gets work in proportion.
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
