//! Relations through scaling by constants: `i < n / 4` gives `4 * i + 3 < n`, and `5 * n / 7` is at most `n`.

use thimble_certificate::Premise;
use thimble_ir::Value;
use thimble_range::LinearBound;
use thimble_word::{Opcode, Predicate, Relation};

use crate::implications::LinkKind;
use crate::view::View;
use crate::{Related, Why};

/// How many definitions and links one bound may be carried through.
const MAX_STEPS: u32 = 5;

impl View<'_> {
    /// How `low` relates to `high`, if it is bounded by a linear function of it.
    pub fn by_scaling(self, low: Value, high: Value) -> Related {
        // Without a step of arithmetic first, this would only repeat the plain search.
        let found = self.scaled_operand(low, LinearBound::IDENTITY, Why::NOTHING);
        found.and_then(|(value, bound, why)| self.carry(value, bound, why, high, MAX_STEPS)).unwrap_or(Related::UNKNOWN)
    }

    /// Rewrites a bound in terms of `value` through definitions and links, until it is in terms of `high`.
    fn carry(self, value: Value, bound: LinearBound, why: Why, high: Value, steps: u32) -> Option<Related> {
        if value == high {
            return Some(Related { relation: bound.relation(), why }).filter(|related| !related.relation.is_all());
        }
        let steps = steps.checked_sub(1)?;
        let through_definition = self.scaled_operand(value, bound, why);
        through_definition.and_then(|(value, bound, why)| self.carry(value, bound, why, high, steps)).or_else(|| {
            self.links(value).iter().take(2).filter(|_| bound.is_scaled()).find_map(|link| {
                let LinkKind::Related(relation, above) = link.kind else { return None };
                let bound = if Relation::of(Predicate::Ult).contains(relation) { bound.below()? } else { bound };
                let is_upper = Relation::of(Predicate::Ule).contains(relation);
                is_upper.then(|| self.carry(above, bound, self.ranger.both(why, link.why), high, steps))?
            })
        })
    }

    fn scaled_operand(self, value: Value, bound: LinearBound, why: Why) -> Option<(Value, LinearBound, Why)> {
        let function = self.ranger.function;
        let (operator, &[operand, constant]) = function.operation(value)? else { return None };
        let constant = function.as_integer(constant).filter(|_| function.as_constant(operand).is_none())?;
        let power = || 1u128.checked_shl(u32::try_from(constant).ok()?);
        let bound = match operator.opcode {
            Opcode::Add | Opcode::Or => bound.plus(constant),
            Opcode::Mul => bound.times(constant),
            Opcode::Shl => bound.times(power()?),
            Opcode::UDiv => bound.over(constant),
            Opcode::LShr => bound.over(power()?),
            _ => None,
        }?;
        Some((operand, bound, self.ranger.evidence.citing(Premise::Definition(value), why)))
    }
}
