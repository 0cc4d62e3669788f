//! Fuzzes `thimble check`: mutates ("damages") the optimized version of a case, and requires that it is not proved if a
//! run shows a difference. Both the proof search and the certificate of the undamaged result are tried.

use arbitrary::Unstructured;

use rustc_hash::FxHashSet;
use thimble_ir::{Function, Module, Op, verify};
use thimble_passes::optimize;
use thimble_simulation::{Comparison, Likeness, Simulator};
use thimble_validate::dice::Dice;
use thimble_validate::{Validator, Verdict};
use thimble_word::Opcode;

use super::behaviour::options;
use super::damage::{any, damage_edge, damage_instruction, reorder};
use super::rounds::schedule;
use super::{Compared, RANDOM_BYTES};
use crate::case::Originals;
use crate::{Case, Failure, Kind, entropy};

/// How many damaged results are made of one case.
const TRIES: usize = 24;
/// The proof budget for a damaged result, twice that for the undamaged one. Running more cases finds more bugs than
/// searching longer.
const BUDGET: u64 = 30_000;

/// Damages the results of a case, and tells how many were wrong. Fails if one of those was proved.
pub fn count_wrong_results(case: &Case) -> Result<usize, Box<Failure>> {
    check(case, &mut Dice(&mut Unstructured::new(&entropy(case.seed, RANDOM_BYTES))))
}

/// The same for another optimizer's result, which is damaged so many times.
pub fn count_wrong_results_of(case: &Case, optimized: &Module, tries: usize) -> Result<usize, Box<Failure>> {
    let bytes = entropy(case.seed, RANDOM_BYTES * tries.div_ceil(TRIES));
    damage_result(case, optimized, tries, &mut Dice(&mut Unstructured::new(&bytes)))
}

pub(super) fn check(case: &Case, dice: &mut Dice) -> Compared {
    let (mut optimized, (passes, loops)) = (case.module.clone(), schedule(case));
    for function in optimized.functions_mut() {
        optimize(function, &passes, &options(loops), None).expect("nothing is refuted");
    }
    damage_result(case, &optimized, TRIES, dice)
}

fn damage_result(case: &Case, optimized: &Module, tries: usize, dice: &mut Dice) -> Compared {
    let Some(number) = any(dice, 0..optimized.functions().len()) else { return Ok(0) };
    let names = [&*optimized.functions()[number].signature().name; 2];
    // Damage to a result that is not proved anyway would show nothing.
    let honest = match verdict(case, &reread(optimized), names, BUDGET / 2) {
        Verdict::Proved(simulation) => Some(simulation),
        Verdict::Identical => None,
        _ => return Ok(0),
    };
    let (originals, mut wrong_results, mut seen) = (Originals::new(case), 0, FxHashSet::default());
    for _ in 0..tries {
        let mut damaged = optimized.clone();
        let function = &mut damaged.functions_mut()[number];
        if damage(function, dice).is_none() || verify(function).is_err() || !seen.insert(function.to_string()) {
            continue;
        }
        let damaged = reread(&damaged);
        let Some(wrong) = originals.refutation(&damaged) else { continue };
        let comparison = Comparison::new(&case.module, &damaged);
        let is_forged = match (comparison.likeness(names), &honest) {
            (Some(Likeness::Comparable(pair)), Some(simulation)) => Simulator::new(*pair).check(simulation).is_ok(),
            _ => false,
        };
        if is_forged || !matches!(verdict(case, &damaged, names, BUDGET), Verdict::Unknown(_)) {
            let detail = format!("{}\nthe result:\n{}", wrong.detail, damaged.functions()[number]);
            return Err(Box::new(Failure::new(Kind::Disagreement, "a wrong result is proved", detail)));
        }
        wrong_results += 1;
    }
    Ok(wrong_results)
}

fn verdict(case: &Case, after: &Module, names: [&str; 2], budget: u64) -> Verdict {
    let validator = Validator::new(&case.module, after).with_budget(budget);
    validator.verdict_without_runs(names).expect("no function is removed")
}

/// Prints and reparses a module, so that it shares no handles with the original, like another optimizer's output.
fn reread(module: &Module) -> Module {
    Module::parse(module.to_bytes()).expect("what is written can be read")
}

fn damage(function: &mut Function, dice: &mut Dice) -> Option<()> {
    match dice.below(10) {
        0..=5 => damage_instruction(function, dice),
        6 | 7 => damage_edge(function, dice),
        8 => reorder(function, dice),
        _ => thaw(function, dice),
    }
}

/// Replaces the uses of a `freeze` with its operand.
fn thaw(function: &mut Function, dice: &mut Dice) -> Option<()> {
    let frozen =
        any(dice, function.all_instructions().filter(|&it| function[it].op == Op::Integer(Opcode::Freeze.into())))?;
    let operand = function[frozen].operands[0];
    function.map_operands(|value| if value == frozen { operand } else { value });
    Some(())
}
