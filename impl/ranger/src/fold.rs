//! Forward evaluation: computes the range of a value from the ranges of its operands.

use smallvec::SmallVec;
use thimble_certificate::Premise;
use thimble_ir::{Model, Value};
use thimble_range::{Range, forward_related};
use thimble_word::{Opcode, Operator, Overflow, Predicate};

use crate::cache::non_zero;
use crate::implications::LinkKind;
use crate::sites::definition_chain;
use crate::transfer::forward;
use crate::view::View;
use crate::{Known, Related, Why};

/// The ranges of an operation's operands, and the evidence for them and for its definition.
pub(crate) struct Operands {
    pub ranges: SmallVec<[Range; 3]>,
    pub why: Why,
}

impl Operands {
    pub fn refs(&self) -> SmallVec<[&Range; 3]> {
        match &self.ranges[..] {
            [only] => SmallVec::from_buf_and_len([only; 3], 1),
            [first, second] => SmallVec::from_buf_and_len([first, second, second], 2),
            all => all.iter().collect(),
        }
    }
}

impl View<'_> {
    /// The range of a value that is not a phi, by its operands alone.
    pub fn fold(self, value: Value) -> Known {
        let (function, width) = (self.ranger.function, self.ranger.width(value));
        match function.operation(value) {
            Some((operator, operands)) => match (operator.opcode, operands) {
                (Opcode::Freeze, &[operand]) if self.ranger.sees_through_freeze(operand) => {
                    self.defining(value, self.range(operand))
                }
                (Opcode::Freeze, _) => Known::plainly(Range::full(width)),
                (Opcode::Select, &[condition, if_true, if_false]) if !self.is_recomputing() => self
                    .defining(value, self.fold_choice(condition, [Arm::Value(if_true), Arm::Value(if_false)], width)),
                (Opcode::And, &[first, second]) if width == 1 && !self.is_recomputing() => {
                    self.fold_logic(value, operator, operands, first, [Arm::Value(second), Arm::Constant(false)])
                }
                (Opcode::Or, &[first, second]) if width == 1 && !self.is_recomputing() => {
                    self.fold_logic(value, operator, operands, first, [Arm::Constant(true), Arm::Value(second)])
                }
                _ => self.fold_operation(value, operator, operands),
            },
            None => match function.inbounds_base(value).map(|base| self.range(base)) {
                Some(base) if !base.range.contains(0) => self.defining(value, Known { range: non_zero(width), ..base }),
                _ => Known::plainly(Range::full(width)),
            },
        }
    }

    /// Narrows the range of an operation by the relation between its operands, which is sought through joins and loops
    /// too.
    pub fn sharpen(self, value: Value, known: Known) -> Known {
        match self.ranger.function.operation(value) {
            Some((operator, operands))
                if known.range.as_constant().is_none() && self.uses_relation(operator, operands) =>
            {
                let related = self.thorough_relation(operands[0], operands[1]);
                self.with_relation(value, operator, &self.operands(value, operands), related, known)
            }
            _ => known,
        }
    }

    pub fn operands(self, value: Value, operands: &[Value]) -> Operands {
        let evidence = &self.ranger.evidence;
        let mut found =
            Operands { ranges: SmallVec::new(), why: evidence.citing(Premise::Definition(value), Why::NOTHING) };
        for &operand in operands {
            let known = self.range(operand);
            found.why = evidence.both(found.why, known.why);
            found.ranges.push(known.range);
        }
        found
    }

    /// The operator, with `nuw` or `nsw` added if `value` is the result of a `with.overflow` call that did not
    /// overflow.
    pub fn without_overflow(self, value: Value, operator: Operator, operands: &[Value]) -> (Operator, Why) {
        let function = self.ranger.function;
        if matches!(operator.opcode, Opcode::Add | Opcode::Sub | Opcode::Mul)
            && function[value].opaque().is_some()
            && let pair = function[value].operands[0]
            && let Model::WithOverflow(overflow) = function[pair].model()
            && let Some(link) = operands
                .iter()
                .flat_map(|&operand| self.links(operand))
                .find(|link| link.kind == LinkKind::NoOverflow(pair))
        {
            return (Operator { flags: overflow.no_wrap_flag(), ..operator }, link.why);
        }
        (operator, Why::NOTHING)
    }

    /// Whether the overflow flag is known for the `with.overflow` call whose arithmetic result is `field`.
    pub fn is_overflow_known(self, field: Value) -> bool {
        let function = self.ranger.function;
        let pair = &function[function[field].operands[0]];
        let Model::WithOverflow(overflow) = *pair.model() else { return false };
        let (flag, operands) = (Opcode::Overflows(overflow).into(), &pair.operands[..2]);
        let relation = self.relation(operands[0], operands[1]).relation;
        forward_related(flag, &self.operands(field, operands).refs(), relation, 1).as_constant().is_some()
    }

    fn defining(self, value: Value, known: Known) -> Known {
        Known::new(known.range, self.ranger.evidence.citing(Premise::Definition(value), known.why))
    }

    fn fold_operation(self, value: Value, operator: Operator, operands: &[Value]) -> Known {
        let (operator, flag_why) = self.without_overflow(value, operator, operands);
        let found = self.operands(value, operands);
        let range = forward(operator, &found.refs(), self.ranger.width(value));
        let known = Known::new(range, self.ranger.both(found.why, flag_why));
        if self.is_shallow || known.range.as_constant().is_some() || known.range.is_empty() {
            known
        } else if self.uses_relation(operator, operands) {
            self.with_relation(
                value,
                operator,
                &found,
                self.relation_of_operands(operands[0], operands[1], &found),
                known,
            )
        } else if let (Opcode::ICmp(Predicate::Eq | Predicate::Ne), &[left, right]) = (operator.opcode, operands) {
            let related = self.excluded_case(left, right).or_else(|| self.excluded_case(right, left));
            self.with_relation(value, operator, &found, related.unwrap_or(Related::UNKNOWN), known)
        } else {
            known
        }
    }

    fn uses_relation(self, operator: Operator, operands: &[Value]) -> bool {
        use Opcode::*;
        matches!(
            operator.opcode,
            ICmp(_) | Sub | Xor | UDiv | URem | SCmp | UCmp | USubSat | Overflows(Overflow::USub | Overflow::SSub)
        ) && operands.iter().all(|&operand| self.ranger.function.as_integer(operand).is_none())
    }

    fn with_relation(
        self,
        value: Value,
        operator: Operator,
        found: &Operands,
        related: Related,
        known: Known,
    ) -> Known {
        if related.relation.is_all() {
            return known;
        }
        let range = forward_related(operator, &found.refs(), related.relation, self.ranger.width(value));
        self.ranger.evidence.meet(known, &Known::new(range, self.ranger.both(found.why, related.why)))
    }

    /// Evaluates an `and` or `or` of conditions. The second operand matters only where the first does not decide the
    /// result.
    fn fold_logic(self, value: Value, operator: Operator, operands: &[Value], first: Value, arms: [Arm; 2]) -> Known {
        let plain = self.fold_operation(value, operator, operands);
        if plain.range.is_full() { self.defining(value, self.fold_choice(first, arms, 1)) } else { plain }
    }

    /// Whether a condition may narrow an arm. A quick ranger requires that both are computed from a common value.
    fn may_depend_on(self, arm: Value, condition: Value) -> bool {
        let function = self.ranger.function;
        let shares_a_value = || {
            let tested = definition_chain(function, condition);
            definition_chain(function, arm).iter().any(|value| tested.contains(value))
        };
        function.as_constant(arm).is_none() && (!self.ranger.settings.quick || shares_a_value())
    }

    /// The union of the ranges of two arms, each evaluated under the outcome of the condition that selects it.
    fn fold_choice(self, condition: Value, arms: [Arm; 2], width: u32) -> Known {
        let outcomes = self.range(condition);
        let mut result = Known::plainly(Range::empty(width));
        for (outcome, arm) in [true, false].into_iter().zip(arms) {
            let known = match arm {
                _ if !outcomes.range.contains(outcome.into()) => {
                    Known { range: Range::empty(width), why: outcomes.why }
                }
                Arm::Constant(constant) => Known::plainly(Range::boolean(constant)),
                Arm::Value(arm) if !self.may_depend_on(arm, condition) => self.range(arm),
                Arm::Value(arm) => {
                    let implications = self.solve(condition, Known::plainly(Range::boolean(outcome)));
                    self.assuming(&implications).range(arm)
                }
            };
            result = Known::new(result.range.union(&known.range), self.ranger.both(result.why, known.why));
        }
        result
    }
}

#[derive(Clone, Copy)]
enum Arm {
    Value(Value),
    Constant(bool),
}
