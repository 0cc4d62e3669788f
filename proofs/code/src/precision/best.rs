//! Whether a function is optimal: whether it gives the most precise answer that its facts can express.
//!
//! A *rival* is a valid fact that allows every value that can occur, and a strict subset of the values that the
//! function's answer allows. The function is optimal if no input has a rival. That is a quantified formula: a BDD
//! decides it where it can, and otherwise a counterexample-guided loop guesses rivals and checks them.

use thimble_smt::{Answer, Decision, Effort, Prover, Term, Terms, Truth, decide_for_all};
use thimble_word::{Bit, Word};

use super::{if_sound, unknown};
use crate::inputs::{Inputs, bytes_of, word_widths};
use crate::replay::{self, Outcome, replay};
use crate::soundness::are_small;
use crate::theorem::{self, Theorem, allows};
use crate::{Counterexample, Error, Subject, Transfer, Verdict, show};

/// How many rivals are guessed among small facts, and then among all.
const SMALL_GUESSES: usize = 80;
const GUESSES: usize = 12;
/// What the solver may spend on one guess or one check, and a BDD on the whole.
const EFFORT: Effort = 16;
/// Before the search, a rival is constrained to allow the results for up to this many choices of operands from the
/// fields of the given facts.
const MAX_CORNERS: usize = 16;

/// Proves that no valid fact would be a sound and tighter answer than the function's, or shows one.
pub fn is_best(subject: &Subject, transfer: &Transfer, budget: Effort) -> Result<Verdict, Error> {
    if_sound(subject, transfer, budget, || {
        let written = (0..transfer.slots.len()).filter(|&slot| transfer.slots[slot].is_written);
        let mut verdicts: Vec<_> = written.map(|slot| judge(subject, transfer, slot, budget)).collect();
        verdicts.sort_by_key(|verdict| {
            (!matches!(verdict, Verdict::Refuted(_)), matches!(verdict, Verdict::Proved { .. }))
        });
        verdicts.remove(0)
    })
}

/// The formula: there exist `free` such that `outer` holds and, for all `bound`, both of `inner` hold.
struct Question<'t> {
    /// An input, then the rival's words, and last a value that only the function's answer allows.
    free: Vec<Term<'t>>,
    outer: Truth<'t>,
    inner: [Truth<'t>; 2],
    /// Operands for the first of `inner`, and last a value for the second.
    bound: Vec<Term<'t>>,
}

fn judge(subject: &Subject, transfer: &Transfer, slot: usize, budget: Effort) -> Verdict {
    let (terms, inputs, ty) = (Terms::rewriting(), Inputs::of(transfer), &transfer.slots[slot].fact);
    let variables = theorem::variables(&terms, &inputs.widths);
    let Theorem { mut executor, facts, values, premises, .. } =
        Theorem::new(&subject.module, transfer, &inputs, &variables, budget);
    let words = theorem::variables(&terms, &[word_widths(ty), vec![ty.width]].concat());
    let (rival, spared) = (executor.fact(ty.size, ty.alignment(), &words[..words.len() - 1]), words[words.len() - 1]);
    let bound = theorem::variables(&terms, &[&transfer.operand_widths[..], &[ty.width]].concat());
    let other = bound[bound.len() - 1];
    let mut ask = |fact, value| allows(&mut executor, ty, fact, value);
    let covers = premises.implies(ask(rival, values[slot]));
    let operands: Vec<_> = variables[inputs.operands.clone()].iter().copied().zip(bound.iter().copied()).collect();
    let question = Question {
        outer: terms.all([premises, covers, ask(facts[slot], spared), ask(rival, spared).not()]),
        inner: [covers.substituted(&operands), ask(rival, other).implies(ask(facts[slot], other))],
        free: [variables, words].concat(),
        bound,
    };
    // A rival that `thimble_holds` cannot be run on might be overlooked.
    let is_cut_short = terms.any(executor.obligations.iter().map(|obligation| obligation.condition));
    let mut prover = executor.guide.prover;
    match question.answer(&mut prover, &inputs) {
        (Answer::Impossible, _) => match prover.decide_within(premises.and(&is_cut_short), &[], EFFORT) {
            Decision::Impossible(_) => Verdict::Proved { claim: "proved the best", queries: Vec::new() },
            Decision::Possible(_) | Decision::Unknown => {
                unknown("`thimble_holds` is not shown to return on every value")
            }
        },
        (Answer::Possible, found) => example(subject, transfer, slot, &found)
            .map_or_else(|| unknown("the solver's tighter answer is none in the interpreter"), Verdict::Refuted),
        (Answer::Unknown, _) => unknown("no tighter answer was found, and none is ruled out"),
    }
}

impl<'t> Question<'t> {
    fn answer(&self, prover: &mut Prover<'t>, inputs: &Inputs) -> (Answer, Vec<u128>) {
        let terms = self.outer.term().terms();
        let small = are_small(&self.free[..inputs.operands.end], 3, false);
        let by_bdd = |outer| decide_for_all((outer, &self.inner, &self.bound), &self.free, EFFORT);
        let mut known = terms.all([self.outer].into_iter().chain(self.corners(inputs)));
        match by_bdd(self.outer) {
            (Answer::Unknown, _) => match self.guess(prover, &mut known, small, SMALL_GUESSES) {
                found @ (Answer::Possible, _) => found,
                _ => self.guess(prover, &mut known, terms.truth(true), GUESSES),
            },
            settled => settled,
        }
    }

    /// Instantiates `inner` at the fields of the facts. For intervals, no other instances matter.
    fn corners(&self, inputs: &Inputs) -> Vec<Truth<'t>> {
        let like = |variable: Term<'t>, words: &[Term<'t>]| -> Vec<_> {
            words.iter().filter(|word| word.width() == variable.width()).map(|&word| (variable, word)).collect()
        };
        let (&other, operands) = self.bound.split_last().expect("a value is bound");
        let given = inputs.facts.iter().filter(|words| !words.is_empty()).map(|words| &self.free[words.clone()]);
        let choices = operands.iter().zip(given).fold(vec![Vec::new()], |choices: Vec<Vec<_>>, (&operand, words)| {
            let extend =
                |choice: Vec<_>| like(operand, words).into_iter().map(move |pair| [&choice[..], &[pair]].concat());
            choices.into_iter().flat_map(extend).take(MAX_CORNERS).collect()
        });
        let complete = choices.into_iter().filter(|choice| choice.len() == operands.len());
        let ends = like(other, &self.free[inputs.operands.end..self.free.len() - 1]);
        let covered = complete.map(|choice| self.inner[0].substituted(&choice));
        covered.chain(ends.into_iter().map(|pair| self.inner[1].substituted(&[pair]))).collect()
    }

    /// Repeatedly guesses a rival that satisfies `known`, and adds to `known` each instance of `inner` that the guess
    /// violates.
    fn guess(
        &self,
        prover: &mut Prover<'t>,
        known: &mut Truth<'t>,
        limit: Truth<'t>,
        guesses: usize,
    ) -> (Answer, Vec<u128>) {
        let fixed = |variables: &[Term<'t>], values: &[u128]| -> Vec<_> {
            variables.iter().zip(values).map(|(&it, &value)| (it, it.constant(it.width(), value))).collect()
        };
        for _ in 0..guesses {
            let guess = match prover.decide_within(limit.and(known), &self.free, EFFORT) {
                Decision::Possible(guess) => guess,
                Decision::Impossible(_) => return (Answer::Impossible, Vec::new()),
                Decision::Unknown => break,
            };
            let mut is_rival = true;
            for claim in self.inner {
                match prover.decide_within(claim.substituted(&fixed(&self.free, &guess)).not(), &self.bound, EFFORT) {
                    Decision::Impossible(_) => {}
                    Decision::Possible(values) => {
                        (*known, is_rival) = (known.and(&claim.substituted(&fixed(&self.bound, &values))), false);
                    }
                    Decision::Unknown => return (Answer::Unknown, Vec::new()),
                }
            }
            if is_rival {
                return (Answer::Possible, guess);
            }
        }
        (Answer::Unknown, Vec::new())
    }
}

/// The counterexample for a rival, if the interpreter confirms that it excludes a value which the function's answer
/// allows.
fn example(subject: &Subject, transfer: &Transfer, slot: usize, found: &[u128]) -> Option<Counterexample> {
    let (inputs, ty) = (Inputs::of(transfer), &transfer.slots[slot].fact);
    let (input, rest) = found.split_at(inputs.widths.len());
    let (&spared, words) = rest.split_last()?;
    let (run, rival) = (replay(&subject.module, transfer, &inputs, input), bytes_of(&word_widths(ty), words));
    let answer = run.written.get(slot).filter(|_| run.outcome == Outcome::Holds)?;
    let allows = |bytes: &[u8], value| replay::allows(&subject.module, ty, bytes, value);
    let is_tighter = allows(&replay::filled(answer), spared)?
        && !allows(&rival, spared)?
        && allows(&rival, inputs.values(transfer, input).1[slot])?;
    let mut lines = show::given(transfer, &inputs, input);
    lines.push(format!("it writes {} = {}", transfer.slots[slot].name(), show::fact(ty, answer)));
    lines.push(format!(
        "{} is sound too, and rules out {}",
        show::whole_fact(ty, &rival),
        show::value(spared, ty.width)
    ));
    is_tighter.then_some(Counterexample { summary: "not the best".to_owned(), lines, main: None })
}
