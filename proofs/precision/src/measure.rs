//! Puts each question to Thimble's kernels, and compares the answer with the best one.

use rayon::prelude::*;
use thimble_range::{
    Range, backward_by_kernels, forward_by_kernels, forward_related, relation_of_results, relation_to_operand,
};
use thimble_word::{Operator, Predicate, Relation};

use crate::signature::{Results, Signature};
use crate::suite::{self, Input, members};
use crate::{Key, Random, Suite, Table, Totals};

/// An answer of Thimble's that misses something.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} is unsound: {case}")]
#[non_exhaustive]
pub struct Unsound {
    /// The row that was being measured.
    pub key: Key,
    /// The operands, the answer and what it misses.
    pub case: String,
}

/// Measures `operators` on `suites`, in parallel. The enumeration of small operands is turned off, except for
/// `related`.
pub fn measure(operators: &[Operator], suites: &[Suite]) -> Result<Table, Unsound> {
    let parts = operators.iter().flat_map(|&operator| suites.iter().map(move |&suite| (operator, suite)));
    let rows: Vec<_> =
        parts.collect::<Vec<_>>().into_par_iter().map(|(operator, suite)| rows(operator, suite)).collect();
    Ok(rows.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn rows(operator: Operator, suite: Suite) -> Result<Vec<(Key, Totals)>, Unsound> {
    let Some(signature) = suite.signature(operator) else { return Ok(Vec::new()) };
    let (results, cases) = (Results::new(&signature), suite.cases(&signature));
    let row = |question: Question| {
        let key = Key::new(operator, &question.name(), suite);
        let mut meter = Meter { signature: &signature, results: &results, random: Random::new(2) };
        let totals = match question {
            Question::BetweenResults => Relation::all().iter().map(|outcome| meter.between_results(outcome)).sum(),
            _ => cases.iter().map(|inputs| meter.ask(question, &inputs)).sum(),
        };
        match totals {
            Ok(totals) => Ok((key, totals)),
            Err(case) => Err(Unsound { key, case }),
        }
    };
    Question::all(&signature, suite).into_iter().map(row).collect()
}

#[derive(Clone, Copy)]
enum Question {
    Forward,
    Backward(usize),
    /// Forward, with a relation between the operands.
    Related,
    ToOperand(usize),
    BetweenResults,
}

impl Question {
    fn all(signature: &Signature, suite: Suite) -> Vec<Self> {
        let (mut questions, widths) = (vec![Self::Forward], &signature.operand_widths);
        if suite.is_mixed() {
            questions.extend((0..widths.len()).map(Self::Backward));
            questions.extend((widths.len() == 2).then_some(Self::Related));
            questions.extend(
                (0..widths.len()).filter(|&index| widths[index] == signature.result_width).map(Self::ToOperand),
            );
            questions.extend((suite == Suite::Mixed4).then_some(Self::BetweenResults));
        }
        questions
    }

    fn name(self) -> String {
        match self {
            Self::Forward => Key::FORWARD.to_owned(),
            Self::Backward(index) => format!("backward {index}"),
            Self::Related => "related".to_owned(),
            Self::ToOperand(index) => format!("to operand {index}"),
            Self::BetweenResults => "between results".to_owned(),
        }
    }
}

/// The sizes of one answer and of the best one, or else what the answer misses.
type Reading = Result<Totals, String>;

struct Meter<'a> {
    signature: &'a Signature,
    results: &'a Results,
    random: Random,
}

impl Meter<'_> {
    fn ask(&mut self, question: Question, inputs: &[&Input]) -> Reading {
        let operands: Vec<_> = inputs.iter().map(|input| &input.range).collect();
        let reading = match question {
            Question::Backward(index) => self.backward(index, inputs, &operands),
            Question::Related => self.related(inputs, &operands),
            Question::ToOperand(index) => self.relation_to_operand(index, inputs, &operands),
            _ => {
                let Signature { operator, result_width, .. } = *self.signature;
                let best = self.results.collect(members(inputs), result_width, |_, result| Some(result));
                compare_sets(&forward_by_kernels(operator, &operands, result_width), &best)
            }
        };
        reading.map_err(|missed| format!("for {operands:?}, {missed}"))
    }

    fn backward(&mut self, index: usize, inputs: &[&Input], operands: &[&Range]) -> Reading {
        let result = suite::mixed(self.signature.result_width, &mut self.random);
        let mut is_wanted = vec![false; 1 << result.width()];
        result.members().for_each(|member| is_wanted[member as usize] = true);
        let needed = |values: [usize; 3], result: usize| is_wanted[result].then_some(values[index]);
        let best = self.results.collect(members(inputs), operands[index].width(), needed);
        compare_sets(&backward_by_kernels(self.signature.operator, index, &result, operands), &best)
            .map_err(|missed| format!("with the result {result}, {missed}"))
    }

    fn related(&mut self, inputs: &[&Input], operands: &[&Range]) -> Reading {
        let Signature { operator, result_width, .. } = *self.signature;
        let relation = Relation::of(Predicate::ALL[self.random.below(Predicate::ALL.len() as u32) as usize]);
        let related =
            |[a, b, _]: [usize; 3], result| relation.contains(outcome(a, b, operands[0].width())).then_some(result);
        let best = self.results.collect(members(inputs), result_width, related);
        compare_sets(&forward_related(operator, operands, relation, result_width), &best)
            .map_err(|missed| format!("related by {relation}, {missed}"))
    }

    fn relation_to_operand(&self, index: usize, inputs: &[&Input], operands: &[&Range]) -> Reading {
        let (mut best, width) = (Relation::empty(), self.signature.result_width);
        self.results.for_each(members(inputs), |values, result| best |= outcome(result, values[index], width));
        compare_relations(relation_to_operand(self.signature.operator, index, operands), best)
    }

    /// Measured over all values and not over the suite's cases, because this rule does not look at ranges.
    fn between_results(&self, given: Relation) -> Reading {
        let Signature { operator, ref operand_widths, result_width } = *self.signature;
        let (all, mut best) = (self.results.limits().map(|limit| Vec::from_iter(0..limit)), Relation::empty());
        self.results.for_each([&all[0], &all[1], &all[2]], |[a, b, c], first| {
            self.results.for_each([&all[0], &[b], &[c]], |[another, ..], second| {
                if outcome(a, another, operand_widths[0]) == given {
                    best |= outcome(first, second, result_width);
                }
            });
        });
        compare_relations(relation_of_results(operator, given), best).map_err(|missed| format!("for {given}, {missed}"))
    }
}

fn outcome(left: usize, right: usize, width: u32) -> Relation {
    Relation::between(left as u128, right as u128, width)
}

/// The number of members of a range of up to 16 bits.
pub(crate) fn size(range: &Range) -> usize {
    range.runs().map(|(low, high)| (high - low) as usize + 1).sum()
}

fn compare_sets(answer: &Range, best: &[u128]) -> Reading {
    match best.iter().find(|&&value| !answer.contains(value)) {
        Some(value) => Err(format!("the answer {answer} misses {value}")),
        None => Ok(Totals::of_case(best.len(), size(answer))),
    }
}

fn compare_relations(answer: Relation, best: Relation) -> Reading {
    if !answer.contains(best) {
        return Err(format!("the answer {answer} misses {}", best - answer));
    }
    Ok(Totals::of_case(best.iter().count(), answer.iter().count()))
}
