//! From a theorem to its verdict.
//!
//! *Proved* needs a proof that none of the theorem's failures can happen, and an input on which the interpreter
//! confirms the premises. *Refuted* needs an input on which the interpreter finds a fault. Otherwise the verdict is
//! unknown, and the function is tested.

use std::collections::VecDeque;

use thimble_ir::Module;
use thimble_smt::{Decision, Effort, Evaluator, Prover, Term, Terms, Truth, efforts};
use thimble_word::{Bit, Word};

use crate::executor::{Cause, Obligation};
use crate::inputs::Inputs;
use crate::replay::{Outcome, Replay, replay};
use crate::search::{Test, Walk, shrink};
use crate::theorem::{self, Theorem};
use crate::{Error, Subject, Transfer, Verdict, debug, show};

/// How many terms are evaluated in the search that runs before the solver.
const QUICK_SEARCH: usize = 4_000_000;
/// Per unit of the budget: how many terms are evaluated after the solver gives up, and how many instructions the
/// interpreter then runs. Each run also has a fixed cost.
const LONG_SEARCH: usize = 250_000;
const TEST_STEPS: u64 = 8_000;
const STEPS_PER_RUN: u64 = 100;
/// How many inputs are tried to make a counterexample smaller, and how many instructions they may run.
const SHRINK_STEPS: u64 = 2_000_000;
const SHRINK_TRIES: usize = 3000;
/// After this many counterexamples that the interpreter does not confirm, the solver gets no more queries.
const MAX_DOUBTS: usize = 3;

/// Something that must not happen.
#[derive(Clone)]
pub(crate) struct Failure<'t> {
    pub condition: Truth<'t>,
    /// What to say if it can happen, but the interpreter finds no fault.
    pub doubt: String,
}

/// Failures that are put to the solver together.
pub(crate) struct Goal<'t> {
    pub assumed: Truth<'t>,
    pub failures: Vec<Failure<'t>>,
    /// Whether later goals should assume it once it is proved.
    is_cited: bool,
}

/// What the solver makes of some goals.
pub(crate) enum Finding {
    /// The queries that show them impossible.
    Proof(Vec<String>),
    /// An input that is confirmed.
    Input(Vec<u128>),
    Doubt(String),
}

impl<'t> Goal<'t> {
    fn of_obligations(module: &Module, assumed: Truth<'t>, obligations: &[&Obligation<'_, 't>], context: &str) -> Self {
        let failure = |Obligation { condition, cause, place }: &Obligation<'_, 't>| {
            let location = place.map_or(String::new(), |place| format!(" {}", debug::location(module, place)));
            let doubt = match cause {
                Cause::Undefined(reason) => format!("undefined behaviour{location} is not ruled out: {reason}"),
                Cause::Exits(name) if &**name == "llvm.ubsantrap" => {
                    format!("undefined behaviour{location} is not ruled out")
                }
                Cause::Exits(name) | Cause::NoBody(name) => format!("the call of `{name}`{location} is not ruled out"),
                Cause::Lacks(what) => format!("what it needs{location} is not modelled: {what}"),
                Cause::Unfinished => format!("the loop or recursion{location} is not shown to end"),
            };
            Failure { condition: *condition, doubt: format!("{context}{doubt}") }
        };
        Self { assumed, failures: obligations.iter().copied().map(failure).collect(), is_cited: false }
    }

    /// The goals that a theorem's function returns, as do the calls that check its facts.
    pub fn of_returning(module: &Module, theorem: &Theorem<'_, 't>) -> Vec<Self> {
        let always = theorem.premises.term().truth(true);
        let (loops, rest): (Vec<_>, Vec<_>) =
            theorem.obligations.iter().partition(|it| matches!(it.cause, Cause::Unfinished));
        let in_premises: Vec<_> = theorem.in_premises.iter().collect();
        // The computed values are meaningless if a loop runs beyond its unrolling, so later goals must assume that none
        // does.
        let ends = |it| Self { is_cited: true, ..Self::of_obligations(module, theorem.premises, &[it], "") };
        let first = Self::of_obligations(module, always, &in_premises, "on some facts that it may be given, ");
        let last = Self::of_obligations(module, theorem.premises, &rest, "");
        [first].into_iter().chain(loops.into_iter().map(ends)).chain([last]).collect()
    }

    pub fn single(assumed: Truth<'t>, condition: Truth<'t>, doubt: &str) -> Self {
        Self { assumed, failures: vec![Failure { condition, doubt: doubt.to_owned() }], is_cited: true }
    }

    fn fails(&self) -> Truth<'t> {
        self.assumed.term().terms().any(self.failures.iter().map(|failure| failure.condition))
    }

    fn halves(mut self) -> [Self; 2] {
        let second = Self { failures: self.failures.split_off(self.failures.len() / 2), ..self };
        [self, second]
    }
}

/// Sends goals to the solver, trying all with little effort before any gets more. A goal that it cannot decide is
/// split. Later attempts may assume what has been proved from the same premises.
pub(crate) fn solve<'t>(
    prover: &mut Prover<'t>,
    variables: &[Term<'t>],
    goals: Vec<Goal<'t>>,
    mut confirms: impl FnMut(&[u128]) -> bool,
) -> Finding {
    let (mut open, mut queries, mut doubts) = (goals, Vec::new(), Vec::new());
    let mut proved: Vec<Goal<'t>> = Vec::new();
    open.retain(|goal| !goal.failures.is_empty());
    for effort in efforts(prover.budget) {
        let mut queue = VecDeque::from(std::mem::take(&mut open));
        while let Some(goal) = queue.pop_front().filter(|_| doubts.len() < MAX_DOUBTS) {
            let cited = proved.iter().filter(|it| effort > 1 && it.is_cited && it.assumed == goal.assumed);
            let known = cited.fold(goal.assumed, |known, it| known.and(&it.fails().not()));
            match prover.decide(known.and(&goal.fails()), variables, effort) {
                Decision::Impossible(proof) => {
                    queries.extend(proof.scripts());
                    proved.push(goal);
                }
                Decision::Possible(input) if confirms(&input) => return Finding::Input(input),
                _ if goal.failures.len() > 1 && prover.budget >= effort => {
                    goal.halves().into_iter().rev().for_each(|half| queue.push_front(half));
                }
                Decision::Possible(_) => doubts.push(goal.failures[0].doubt.clone()),
                Decision::Unknown => open.push(goal),
            }
        }
    }
    match doubts.into_iter().next() {
        Some(doubt) => Finding::Doubt(doubt),
        None if open.is_empty() => Finding::Proof(queries),
        None => Finding::Doubt("the solver's budget ran out".to_owned()),
    }
}

/// Proves that a transfer function is sound. It is an error if it can call a function without a body.
pub fn prove(subject: &Subject, transfer: &Transfer, budget: Effort) -> Result<Verdict, Error> {
    let (terms, inputs) = (Terms::rewriting(), Inputs::of(transfer));
    let variables = theorem::variables(&terms, &inputs.widths);
    let theorem = Theorem::new(&subject.module, transfer, &inputs, &variables, budget);
    let mut goals = Goal::of_returning(&subject.module, &theorem);
    let doubt = "the solver's counterexample does not fail in the interpreter";
    let parts = theorem.conclusions.iter().flat_map(|conclusion| conclusion.conjuncts());
    goals.extend(parts.map(|part| Goal::single(theorem.premises, part.not(), doubt)));
    let fails = terms.any(goals[1..].iter().map(Goal::fails));
    let (premises, prover) = (theorem.premises, theorem.executor.guide.prover);
    Attempt { module: &subject.module, transfer, inputs: &inputs, variables: &variables, premises, fails, prover }
        .run(goals, budget)
}

/// The work on one theorem.
struct Attempt<'a, 't> {
    module: &'a Module,
    transfer: &'a Transfer,
    inputs: &'a Inputs,
    variables: &'a [Term<'t>],
    premises: Truth<'t>,
    /// Whether anything goes wrong once the premises are met.
    fails: Truth<'t>,
    prover: Prover<'t>,
}

impl<'a, 't> Attempt<'a, 't> {
    fn run(mut self, goals: Vec<Goal<'t>>, budget: Effort) -> Result<Verdict, Error> {
        // This uses a new prover, so that finding a first input does not depend on how much budget unrolling has left.
        let met = Prover::new(64).decide_within(self.premises, self.variables, 16);
        let start = if let Decision::Possible(input) = &met { input.clone() } else { vec![0; self.variables.len()] };
        if let Some(input) = self.search(&start, QUICK_SEARCH) {
            return self.refute(input);
        }
        let Self { module, transfer, inputs, .. } = self;
        let confirms = |input: &[u128]| is_fault(&replay(module, transfer, inputs, input).outcome);
        let reason = match (solve(&mut self.prover, self.variables, goals, confirms), met) {
            (Finding::Input(input), _) => return self.refute(input),
            (Finding::Doubt(doubt), _) => doubt,
            (Finding::Proof(_), Decision::Impossible(_)) => {
                return Ok(Verdict::Unknown { reason: "no input meets its premises".to_owned(), tested: 0 });
            }
            (Finding::Proof(queries), _) => match self.replay(&start).outcome {
                Outcome::Holds => return Ok(Verdict::Proved { claim: "proved", queries }),
                Outcome::Fails(_) | Outcome::NoBody(_) => return self.refute(start),
                Outcome::Excluded | Outcome::Inconclusive => "no input is known to meet its premises".to_owned(),
            },
        };
        match self.search(&start, LONG_SEARCH * budget as usize).map_or_else(|| self.test(start, budget), Err) {
            Ok(tested) => Ok(Verdict::Unknown { reason, tested }),
            Err(input) => self.refute(input),
        }
    }

    fn replay(&self, input: &[u128]) -> Replay {
        replay(self.module, self.transfer, self.inputs, input)
    }

    fn evaluator(&self, formula: Truth<'t>) -> Evaluator {
        Evaluator::new(formula.term().terms(), self.variables, &[formula.term()])
    }

    fn walk(&self, start: Vec<u128>, fails: &Evaluator) -> Walk<'a> {
        Walk::new(self.transfer, self.inputs, start, fails.constants().collect())
    }

    /// Searches for a failing input by evaluating the formulas, which is much faster than the interpreter.
    fn search(&self, start: &[u128], mut work: usize) -> Option<Vec<u128>> {
        let (mut premises, mut fails, mut doubts) = (self.evaluator(self.premises), self.evaluator(self.fails), 0);
        self.walk(start.to_vec(), &fails).run(|input| {
            let is_met = premises.run(input) == [1];
            let cost = STEPS_PER_RUN as usize + premises.size() + if is_met { fails.size() } else { 0 };
            work = work.checked_sub(cost).filter(|_| doubts < MAX_DOUBTS)?;
            Some(match is_met && fails.run(input) == [1] {
                true if is_fault(&self.replay(input).outcome) => Test::Fails,
                seems_to_fail => {
                    doubts += usize::from(seems_to_fail);
                    if is_met { Test::Passes } else { Test::Excluded }
                }
            })
        })
    }

    /// Searches for a failing input in the interpreter. Returns how many inputs passed, or else the one that failed.
    fn test(&self, start: Vec<u128>, budget: Effort) -> Result<usize, Vec<u128>> {
        let (mut walk, mut steps) = (self.walk(start, &self.evaluator(self.fails)), TEST_STEPS * u64::from(budget));
        let failing = walk.run(|input| {
            let run = self.replay(input);
            let test = match run.outcome {
                Outcome::Holds => Test::Passes,
                Outcome::Fails(_) | Outcome::NoBody(_) => return Some(Test::Fails),
                Outcome::Excluded | Outcome::Inconclusive => Test::Excluded,
            };
            steps = steps.checked_sub(run.steps + STEPS_PER_RUN)?;
            Some(test)
        });
        failing.map_or(Ok(walk.passed()), Err)
    }

    /// The verdict for an input on which the interpreter has found a fault.
    fn refute(&self, input: Vec<u128>) -> Result<Verdict, Error> {
        if let Outcome::NoBody(name) = self.replay(&input).outcome {
            return Err(Error(format!("`{}` can call `{name}`, which has no body", self.transfer.symbol)));
        }
        let mut steps = SHRINK_STEPS;
        let mut fails = |input: &[u128]| {
            let run = (steps > 0).then(|| self.replay(input));
            steps = steps.saturating_sub(run.as_ref().map_or(0, |run| run.steps));
            run.is_some_and(|run| matches!(run.outcome, Outcome::Fails(_)))
        };
        let small = small_solution(self.premises.and(&self.fails), self.variables).filter(|input| fails(input));
        let input = shrink(&self.inputs.widths, small.unwrap_or(input), SHRINK_TRIES, fails);
        let Replay { outcome: Outcome::Fails(fault), written, .. } = self.replay(&input) else {
            unreachable!("the interpreter does the same each time");
        };
        Ok(Verdict::Refuted(show::counterexample(self.transfer, self.inputs, &input, &fault, &written)))
    }
}

fn is_fault(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Fails(_) | Outcome::NoBody(_))
}

/// Whether each variable is less than `2^bits`, or with `is_signed` no further from zero than that.
pub(crate) fn are_small<'t>(variables: &[Term<'t>], bits: u32, is_signed: bool) -> Truth<'t> {
    let is_small = |variable: &Term<'t>| {
        let bound = variable.constant(variable.width(), 1 << bits);
        variable.unsigned_less(&bound).or(&variable.not().unsigned_less(&bound).and(&variable.truth(is_signed)))
    };
    variables[0].terms().all(variables.iter().filter(|variable| variable.width() > bits).map(is_small))
}

/// A solution in small numbers, if one is quickly found.
pub(crate) fn small_solution<'t>(formula: Truth<'t>, variables: &[Term<'t>]) -> Option<Vec<u128>> {
    let mut prover = Prover::new(12);
    [(2, false), (2, true), (7, true)].into_iter().find_map(|(bits, is_signed)| {
        match prover.decide(are_small(variables, bits, is_signed).and(&formula), variables, 1) {
            Decision::Possible(input) => Some(input),
            Decision::Impossible(_) | Decision::Unknown => None,
        }
    })
}
