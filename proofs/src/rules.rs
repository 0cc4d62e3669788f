//! The theorems about linear rules: whatever `spec/semantics` computes satisfies some case of each clause.
//!
//! The production code generates the clauses of a small function, a [`Sample`]. `step` runs that function on symbolic
//! words, so one query covers all operands, poison and nondeterministic choices. Only the widths and constants that
//! occur in the samples are covered.

mod run;
mod samples;

use std::panic::{AssertUnwindSafe, catch_unwind};

use thimble_certificate::linear::floats::Bounds;
use thimble_certificate::linear::{Clause, Rule};
use thimble_ir::{Function, Printer};
use thimble_word::{Bit, MachineWord, mask};

use self::run::{Obligation, Run};
pub(crate) use self::samples::theorems;
use crate::replay::Counterexample;
use crate::solver::{self, Answer};
use crate::symbolic::script::{Functions, GiveUp, Script, Truth};
use crate::symbolic::vector::Vector;
use crate::symbolic::whole::Whole;
use crate::symbolic::{Numbers, Query};
use crate::theorem::{Record, Verdict, given_lemmas};
use crate::widths::{Coverage, Shape};

/// In the search for a counterexample, the sequence of choices repeats with this period.
const CHOICES: u32 = 2;

/// The function that makes the clause of a rule. It is [`Clause::of`], except in tests.
type Rules = fn(&Function, &Rule) -> Option<Clause>;

/// A function whose blocks run in order, and whose rules are to be proved.
pub(crate) struct Sample {
    function: Function,
    shape: Shape,
    /// The bounds on operands for which images are proved. Without any, the results of float arithmetic are
    /// unconstrained.
    images: Vec<Vec<Bounds>>,
    /// Whether the clauses of facts about its two parameters, and of their denials, are proved too.
    has_facts: bool,
    /// Whether each clause needs a query of its own.
    is_hard: bool,
}

fn prove(samples: &[Sample], rules: Rules, record: Record<'_>) -> Verdict {
    let (mut shapes, mut premises_met) = (Vec::new(), false);
    for (number, sample) in (1..).zip(samples) {
        let queries = match sample.queries(rules) {
            Ok(queries) => queries,
            Err(reason) => return Verdict::Unknown(format!("at {}, {reason}", sample.shape)),
        };
        for (part, query) in (1..).zip(&queries) {
            if !matches!(solver::refute(query), Answer::Unsatisfiable) {
                let unknown = || Verdict::Unknown(format!("at {}, the solver did not confirm it", sample.shape));
                return sample.counterexample(rules).map_or_else(unknown, Verdict::Refuted);
            }
            premises_met = premises_met || solver::has_premises_met(query);
            record(&format!("{}, part {number}.{part}", sample.shape), query);
            shapes.push(sample.shape);
        }
    }
    match premises_met {
        _ if shapes.is_empty() => Verdict::Trivial,
        true => given_lemmas(Verdict::Proved(Coverage::of(&shapes))),
        false => Verdict::Unknown("no input meets its premises".to_owned()),
    }
}

impl Sample {
    /// The queries over integers if those support all its operations, and otherwise over bit-vectors.
    fn queries(&self, rules: Rules) -> Result<Vec<Query>, GiveUp> {
        let (integers, vectors) = (Script::new(Functions::Abstract), Script::new(Functions::Abstract));
        match self.encode(&integers, Whole::literal(&integers, 1, 0), rules) {
            Ok(queries) => Ok(queries.into_iter().map(|query| Query { logic: "QF_UFLIA", ..query }).collect()),
            Err(_) => self.encode(&vectors, Vector::literal(&vectors, 1, 0), rules),
        }
    }

    fn encode<'a, W>(&self, script: &'a Script, like: W, rules: Rules) -> Result<Vec<Query>, GiveUp>
    where
        W: Numbers<Bit = Truth<'a>>,
    {
        let run = || Run::new(self, like, &mut |name, width| like.input(name, width)).obligations(rules);
        let obligations = catch_unwind(AssertUnwindSafe(run))
            .map_err(|payload| payload.downcast().map_or(GiveUp::Panics, |reason| *reason))?;
        let query = |together: &[Obligation<Truth<'a>>]| {
            let never = script.literal(false);
            let applies = together.iter().fold(never, |any, it| any.or(&it.applies));
            script.query(applies, together.iter().fold(never, |any, it| any.or(&it.applies.and(&it.holds.not()))))
        };
        Ok(obligations.chunks(if self.is_hard { 1 } else { usize::MAX }).map(query).collect())
    }

    /// Looks among edge values for parameters of which a clause is false on the machine.
    fn counterexample(&self, rules: Rules) -> Option<Counterexample> {
        let widths = self.function.parameters().iter().map(|&parameter| run::width(&self.function, parameter));
        let operands = widths.fold(vec![Vec::new()], |tuples: Vec<Vec<u128>>, width| {
            tuples
                .iter()
                .flat_map(|tuple| edges(width).into_iter().map(move |it| [&tuple[..], &[it]].concat()))
                .collect()
        });
        let count = self.function.parameters().len();
        let ways = || (0..=count).rev().flat_map(|poisoned| (0..1 << CHOICES).map(move |choices| (poisoned, choices)));
        operands
            .iter()
            .find_map(|bits| ways().find_map(|(poisoned, choices)| self.replay(rules, bits, poisoned, choices)))
    }

    /// Runs it on machine words. The parameter at index `poisoned`, if there is one, is poison, and each choice in turn
    /// takes one bit of `choices`.
    fn replay(&self, rules: Rules, bits: &[u128], poisoned: usize, choices: u32) -> Option<Counterexample> {
        let chosen = (0..CHOICES).cycle().map(|place| if choices >> place & 1 == 1 { u128::MAX } else { 0 });
        let mut patterns = (0..bits.len()).flat_map(|index| [bits[index], (index == poisoned).into()]).chain(chosen);
        let mut input = |_: &str, width| MachineWord::new(width, patterns.next().expect("choices do not end"));
        let obligations = Run::new(self, MachineWord::new(1, 0), &mut input).obligations(rules);
        let Obligation { subject, .. } = obligations.into_iter().find(|it| it.applies && !it.holds)?;
        let printer = Printer::new(&self.function);
        let operands = self.function.parameters().iter().zip(bits).enumerate().map(|(index, (&parameter, bits))| {
            format!("{} = {bits:#x}{}", printer.value(parameter), if index == poisoned { ", but poison" } else { "" })
        });
        let lines = operands.chain([format!("no case holds of {}", subject.describe(&printer))]).collect();
        Some(Counterexample { width: self.shape.main, lines })
    }
}

/// Every pattern for up to 4 bits. For more bits, the boundary values of integers and of floats.
fn edges(width: u32) -> Vec<u128> {
    let (half, all) = (1 << (width - 1), mask(width));
    let mut patterns: Vec<u128> = match width {
        ..=4 => (0..=all).collect(),
        _ => [0, 1, 2, 6, 255, (width - 1).into(), half >> 1, half - 1, half, all - 7, all].map(|it| it & all).into(),
    };
    patterns.sort_unstable();
    patterns.dedup();
    patterns
}

#[cfg(test)]
mod tests {
    use thimble_ir::Op;
    use thimble_word::{Flags, Opcode, Operator};

    use super::*;

    /// The clause of a rule, as if each integer instruction had another operator.
    fn mistaking(function: &Function, rule: &Rule, change: fn(Operator) -> Operator) -> Option<Clause> {
        let mut other = function.clone();
        for &value in function.instructions(function.entry()) {
            if let Op::Integer(operator) = &mut other.node_mut(value).op {
                *operator = change(*operator);
            }
        }
        Clause::of(&other, rule)
    }

    fn refutation(samples: &[Sample], rules: Rules) -> String {
        let Verdict::Refuted(counterexample) = prove(samples, rules, &mut |_, _| {}) else {
            panic!("it is not refuted")
        };
        counterexample.lines.join("; ")
    }

    #[test]
    fn wrong_rules_are_refuted() {
        let never_wraps: Rules = |function, rule| mistaking(function, rule, |it| Operator { flags: Flags::NUW, ..it });
        assert_eq!(
            refutation(&samples::of_operator(Opcode::Add.into(), &[64], false), never_wraps),
            "%a = 0x1; %b = 0xffffffffffffffff; no case holds of the promises of %0 = add i64 %a, %b"
        );
        let rounds_down: Rules = |function, rule| mistaking(function, rule, |_| Opcode::AShr.into());
        refutation(&samples::of_operator(Opcode::LShr.into(), &[64], true), rounds_down);
        let keeps_zeros: Rules = |_, rule| Clause::of(&samples::parsed("half %a", "fneg half %a", 16).function, rule);
        refutation(&[samples::parsed("half %a", "fneg nsz half %a", 16)], keeps_zeros);
    }
}
