//! Checks linear relations on programs with counters and index arithmetic, or with bounds on floats. The main
//! generator's programs seldom exercise them.

mod chains;
mod floats;
mod programs;

use thimble_certificate::linear::{Derivation, Rule, Sign};
use thimble_ir::Module;
use thimble_smt::Method;
use thimble_validate::dice::Dice;
use thimble_validate::inputs::Search;

use super::{Compared, damage, oracle, runs};
use crate::{Case, Failure, Outcome};

/// Generates a program, and checks the analysis and the oracle against its runs. A chain of comparisons is also checked
/// against the reference.
pub(super) fn check(dice: &mut Dice) -> Compared {
    let (seed, is_chain) = (dice.bits(64) as u64, dice.chance(15));
    let text = match dice.chance(35) {
        _ if is_chain => chains::program(dice),
        true => floats::program(dice),
        false => programs::program(dice),
    };
    let module =
        Module::parse(text.as_str()).unwrap_or_else(|error| panic!("a counting program is bad IR: {error}\n{text}"));
    let case = Case::new(module, seed, Search { wanted: 12, attempts: 24, fuel: 2000, ..Search::default() });
    let compared = runs::check(&case, true).and_then(|compared| match oracle::check(&case, Method::BddsFirst) {
        Outcome::Failed(failure) => Err(failure),
        _ if is_chain => Ok(compared + super::each_function(&case, chains::check)?),
        _ => Ok(compared + damage::check(&case, dice)?),
    });
    // The failure is not about the campaign's case, so it includes its own program and has no trial.
    compared.map_err(|failure| {
        let detail = format!("{}\non {:?} of this program:\n{text}", failure.detail, failure.trial);
        Box::new(Failure::new(failure.kind, failure.cause, detail))
    })
}

/// Corrupts a derivation at a random point: drops a case or a rule, or changes a factor of a linear combination.
pub(super) fn forge(derivation: &mut Derivation, dice: &mut Dice) {
    match derivation {
        Derivation::Combination(parts) => {
            let part = dice.below(parts.len());
            parts.get_mut(part).into_iter().for_each(|(factor, _)| *factor = dice.pick(&[-*factor, 0, 2 * *factor]));
        }
        Derivation::Split(_, cases) if cases.is_empty() => {}
        Derivation::Split(rule, cases) => {
            let case = dice.below(cases.len());
            match (dice.below(16), rule) {
                (0, _) => drop(cases.remove(case)),
                (1, _) => *derivation = cases.swap_remove(case),
                (2, Rule::Definition(_, sign) | Rule::Promises(_, sign)) => {
                    *sign = dice.pick(&[Sign::Signed, Sign::Unsigned])
                }
                (2, Rule::Input(_, operand, _) | Rule::Choice(_, operand)) => *operand ^= 1,
                _ => forge(&mut cases[case], dice),
            }
        }
    }
}
