//! Whether a new version of a function is ever less precise than an old one.

use thimble_smt::{Decision, Effort, Terms};
use thimble_word::Bit;

use super::{if_sound, unknown};
use crate::inputs::Inputs;
use crate::replay::{self, Outcome, replay};
use crate::search::shrink;
use crate::soundness::{Finding, Goal, small_solution, solve};
use crate::theorem::{self, Theorem, allows};
use crate::{Counterexample, Error, Subject, Transfer, Verdict, show};

/// What the solver may spend on whether the new version is ever more precise, which only adds a remark.
const REMARK_EFFORT: Effort = 4;
/// How many inputs are tried to make an example smaller.
const SHRINK_TRIES: usize = 1000;

/// A function in one of the two files.
type Version<'a> = (&'a Subject, &'a Transfer);

/// Proves that each value which the new version's answer allows is allowed by the old one's, or shows one that is not.
pub fn compare(old: Version<'_>, new: Version<'_>, budget: Effort) -> Result<Verdict, Error> {
    let shapes =
        |(_, transfer): Version<'_>| transfer.slots.iter().map(|it| (it.fact.size, it.fact.width)).collect::<Vec<_>>();
    if shapes(old) != shapes(new) {
        return Err(Error(format!("the two versions of `{}` have facts of different sizes or widths", new.1.symbol)));
    }
    if_sound(new.0, new.1, budget, || judge([old, new], budget))
}

fn judge(versions: [Version<'_>; 2], budget: Effort) -> Verdict {
    let (terms, transfer) = (Terms::rewriting(), versions[1].1);
    let inputs = Inputs::of(transfer);
    let written: Vec<_> = transfer.slots.iter().filter(|slot| slot.is_written).collect();
    // An input is followed by the value that is asked about.
    let widths = [&inputs.widths[..], &[written[0].fact.width]].concat();
    let variables = theorem::variables(&terms, &widths);
    let [(old, in_old), (new, in_new)] = versions.map(|(subject, transfer)| {
        let mut theorem = Theorem::new(&subject.module, transfer, &inputs, &variables, budget);
        let ask = |slot: usize| {
            allows(&mut theorem.executor, &transfer.slots[slot].fact, theorem.facts[slot], variables[widths.len() - 1])
        };
        let allowed: Vec<_> = (0..written.len()).map(ask).collect();
        theorem.obligations.append(&mut theorem.executor.obligations);
        (theorem, allowed)
    });
    let (premises, pairs) = (new.premises, || in_old.iter().zip(&in_new));
    let loses = terms.any(pairs().map(|(old, new)| new.and(&old.not())));
    let gains = terms.any(pairs().map(|(old, new)| old.and(&new.not())));
    let differs = "the two files differ in which facts are valid, or in what they allow";
    let mut goals = vec![Goal::single(terms.truth(true), old.premises.xor(&premises), differs)];
    goals.extend(Goal::of_returning(&versions[0].0.module, &old));
    goals.extend(Goal::of_returning(&versions[1].0.module, &new));
    for (old, new) in pairs() {
        let doubt = "the solver's example is none in the interpreter";
        goals.extend(old.conjuncts().into_iter().map(|part| Goal::single(premises, new.and(&part.not()), doubt)));
    }
    let (mut prover, shows) = (new.executor.guide.prover, |found: &[u128]| example(versions, &inputs, found).is_some());
    let small = small_solution(premises.and(&loses), &variables).filter(|found| shows(found));
    match small.map_or_else(|| solve(&mut prover, &variables, goals, shows), Finding::Input) {
        Finding::Doubt(doubt) => unknown(doubt),
        Finding::Input(found) => {
            let found = shrink(&widths, found, SHRINK_TRIES, shows);
            Verdict::Refuted(example(versions, &inputs, &found).expect("the interpreter does the same each time"))
        }
        Finding::Proof(queries) => {
            let claim = match prover.decide_within(premises.and(&gains), &variables, REMARK_EFFORT) {
                Decision::Impossible(_) => "proved just as precise",
                Decision::Possible(_) => "proved never less precise, and sometimes more",
                Decision::Unknown => "proved never less precise",
            };
            Verdict::Proved { claim, queries }
        }
    }
}

/// What to show, if the interpreter finds that only the new version's answer allows the value after the input.
fn example(versions: [Version<'_>; 2], inputs: &Inputs, found: &[u128]) -> Option<Counterexample> {
    let ((&value, input), transfer) = (found.split_last()?, versions[1].1);
    let runs = versions.map(|(subject, transfer)| replay(&subject.module, transfer, inputs, input));
    let allows = |version: usize, slot: usize| {
        let ((subject, transfer), run) = (versions[version], &runs[version]);
        let bytes = replay::filled(run.written.get(slot).filter(|_| run.outcome == Outcome::Holds)?);
        replay::allows(&subject.module, &transfer.slots[slot].fact, &bytes, value)
    };
    let slot =
        (0..transfer.slots.len()).find(|&slot| (allows(0, slot), allows(1, slot)) == (Some(false), Some(true)))?;
    let (name, ty) = (transfer.slots[slot].name(), &transfer.slots[slot].fact);
    let [old, new] = runs.map(|run| show::fact(ty, &run.written[slot]));
    let mut lines = show::given(transfer, inputs, input);
    lines.push(format!("the old version writes {name} = {old}"));
    lines.push(format!("the new version writes {name} = {new}, which also allows {}", show::value(value, ty.width)));
    Some(Counterexample { summary: "less precise".to_owned(), lines, main: None })
}
