//! Backward solving: what the outcome of a condition implies about the values that it was computed from.
//!
//! The walk visits only values that are not poison: a branch on poison is undefined behaviour, and an operation whose
//! result is not poison has no poison operand. So flags such as `nsw` can be relied on. The arm that a select does not
//! take and the operand of a `freeze` may be poison, and are not followed.

use thimble_certificate::Premise;
use thimble_ir::{Edge, Value};
use thimble_range::Range;
use thimble_word::{Opcode, Operator, Overflow, Predicate, Relation};

use crate::cache::non_zero;
use crate::implications::{Implications, Link, LinkKind};
use crate::sites::constrained_by;
use crate::transfer::backward;
use crate::view::View;
use crate::{Known, Why};

/// How many values one condition is solved for, counting those in each of two alternatives.
const MAX_STEPS: u32 = 40;

impl View<'_> {
    /// What holds when an edge is taken from here.
    pub fn solve_edge(self, edge: Edge) -> Implications {
        let Some(condition) = self.ranger.function.condition(self.ranger.function.source(edge)) else {
            return Implications::default();
        };
        let taken = self.ranger.evidence.citing(Premise::Taken(edge), Why::NOTHING);
        let (selecting, leaves_cases_in) = self.selecting(edge, condition);
        let mut implications =
            self.solve(condition, Known { why: self.ranger.both(taken, selecting.why), ..selecting });
        if leaves_cases_in {
            implications.links.push((condition, Link { kind: LinkKind::Default(edge), why: taken }));
        }
        implications
    }

    /// What holds once an instruction has run here without undefined behaviour.
    pub fn solve_execution(self, instruction: Value) -> Implications {
        let function = self.ranger.function;
        let premise = if function.operation(instruction).is_some() { Premise::Definition } else { Premise::Executed };
        let why = self.ranger.evidence.citing(premise(instruction), Why::NOTHING);
        let required = |operand| (operand, Known { range: non_zero(self.ranger.width(operand)), why });
        self.solve_all(constrained_by(function, instruction).map(required))
    }

    /// What holds if a value is not poison and lies in a range.
    pub fn solve(self, value: Value, known: Known) -> Implications {
        self.solve_all([(value, known)])
    }

    fn solve_all(self, requirements: impl IntoIterator<Item = (Value, Known)>) -> Implications {
        let mut solver = Solver { view: self, found: Implications::default(), steps_left: MAX_STEPS };
        solver.narrow_all(requirements);
        solver.found
    }
}

struct Solver<'a> {
    view: View<'a>,
    found: Implications,
    steps_left: u32,
}

impl Solver<'_> {
    fn view(&self) -> View<'_> {
        if self.found.ranges.is_empty() { self.view } else { self.view.assuming(&self.found) }
    }

    /// Learns that a value is not poison and lies in a range, and passes that on to its operands.
    fn narrow(&mut self, value: Value, required: Known) {
        self.narrow_from(None, value, required);
    }

    /// The same, given the value's current range if the caller has it. The evidence of `required` must then cover it.
    fn narrow_from(&mut self, current: Option<Range>, value: Value, required: Known) {
        let ranger = self.view.ranger;
        if self.found.contradiction.is_some() {
            return;
        }
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return ranger.cut_short.set(true) };
        self.steps_left = steps_left;
        // Solving a comparison backward finds most of what evaluating it would, so a quick ranger skips the evaluation.
        let is_test = required.range.width() == 1 && ranger.function.operation(value).is_some();
        let current = match current {
            _ if is_test && ranger.settings.quick => Known::plainly(Range::full(1)),
            Some(range) => Known::plainly(range),
            None => self.view().range(value),
        };
        let range = current.range.intersect(&required.range);
        // `required` is always cited, as it alone says that the value is not poison.
        let why = if range == required.range { required.why } else { ranger.both(required.why, current.why) };
        if range.is_empty() {
            self.found.contradiction = Some(why);
            return;
        }
        let is_news = range != current.range;
        let known = Known { range, why };
        if is_news && ranger.function.as_constant(value).is_none() {
            self.found.set_range(value, known.clone());
        }
        if is_news || known.range.width() == 1 {
            self.narrow_operands(value, known);
        }
    }

    fn narrow_operands(&mut self, value: Value, known: Known) {
        let ranger = self.view.ranger;
        let defined =
            |known: Known| Known { why: ranger.evidence.citing(Premise::Definition(value), known.why), ..known };
        if let Some(input) = self.view.alias(value) {
            self.narrow(input, known);
        } else if let Some((operator, operands)) = ranger.function.operation(value) {
            self.narrow_operation(value, operator, operands, defined(known));
        } else if let Some(base) = ranger.function.inbounds_base(value).filter(|_| !known.range.contains(0)) {
            self.narrow(base, defined(Known { range: non_zero(known.range.width()), ..known }));
        }
    }

    fn narrow_operation(&mut self, value: Value, operator: Operator, operands: &[Value], result: Known) {
        let outcome = result.range.as_constant().filter(|_| result.range.width() == 1).map(|bit| bit == 1);
        let is = |outcome: bool| Known { range: Range::boolean(outcome), why: result.why };
        match (operator.opcode, operands, outcome) {
            (Opcode::Freeze, &[operand], _) => {
                if self.view.ranger.sees_through_freeze(operand) {
                    self.narrow(operand, result);
                }
            }
            (Opcode::Select, &[condition, if_true, if_false], _) => self.either(
                [(if_true, result.clone()), (condition, is(true))],
                [(if_false, result.clone()), (condition, is(false))],
            ),
            (Opcode::And, &[first, second], Some(outcome @ false))
            | (Opcode::Or, &[first, second], Some(outcome @ true)) => {
                self.either([(first, is(outcome))], [(second, is(outcome)), (first, is(!outcome))]);
            }
            _ => {
                self.narrow_each(value, operator, operands, &result);
                if let Some(outcome) = outcome {
                    self.link(value, operator, operands, outcome, result.why);
                }
            }
        }
    }

    fn narrow_each(&mut self, value: Value, operator: Operator, operands: &[Value], result: &Known) {
        let ranger = self.view.ranger;
        let mut found = self.view().operands(value, operands);
        let why = ranger.both(result.why, found.why);
        let steps_before = self.steps_left;
        for (index, &operand) in operands.iter().enumerate() {
            if ranger.function.as_constant(operand).is_none() {
                let range = backward(operator, index, &result.range, &found.refs());
                if range != found.ranges[index] || range.is_empty() || (range.width() == 1 && !range.is_full()) {
                    let old = std::mem::replace(&mut found.ranges[index], range.clone());
                    // Narrowing an earlier operand may have narrowed this one too.
                    self.narrow_from((self.steps_left == steps_before).then_some(old), operand, Known { range, why });
                }
            }
        }
    }

    /// Solves two alternatives, and keeps what holds in both. Each is a list of values with their required ranges.
    fn either<const FIRST: usize, const SECOND: usize>(
        &mut self,
        first: [(Value, Known); FIRST],
        second: [(Value, Known); SECOND],
    ) {
        let start = self.found.clone();
        self.narrow_all(first);
        let after_first = std::mem::replace(&mut self.found, start);
        self.narrow_all(second);
        self.found = after_first.either(std::mem::take(&mut self.found), &self.view.ranger.evidence);
    }

    fn narrow_all(&mut self, requirements: impl IntoIterator<Item = (Value, Known)>) {
        requirements.into_iter().for_each(|(value, known)| self.narrow(value, known));
    }

    /// Records as links what a test implies that a range cannot express.
    fn link(&mut self, value: Value, operator: Operator, operands: &[Value], outcome: bool, why: Why) {
        let function = self.view.ranger.function;
        let predicate = match operator.opcode {
            Opcode::ICmp(predicate) => Some(predicate),
            Opcode::Overflows(overflow) => {
                if !outcome {
                    let link = Link { kind: LinkKind::NoOverflow(function[value].operands[0]), why };
                    self.found.links.extend(operands.iter().map(|&operand| (operand, link)));
                }
                (overflow == Overflow::USub).then_some(Predicate::Ult)
            }
            _ => None,
        };
        if let (Some(predicate), &[left, right]) = (predicate, operands)
            && left != right
            && operands.iter().all(|&operand| function.as_constant(operand).is_none())
        {
            let mut relation = if outcome { Relation::of(predicate) } else { !Relation::of(predicate) };
            if operator.flags.contains(thimble_word::Flags::SAMESIGN) {
                relation -= Relation::LEFT_NEGATIVE | Relation::RIGHT_NEGATIVE;
            }
            self.found.relate(left, relation, right, why);
        }
    }
}
