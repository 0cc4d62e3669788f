//! What a floating-point instruction computes, as far as linear constraints on ranks can say it.

use thimble_semantics::{FastMath, FloatPredicate};

use super::{FloatOperation, INFINITY, Kind, NAN, NEG_INFINITY, format_of, rank, rank_of};
use crate::linear::rules::{Cases, is_defined, number};
use crate::linear::{Constraint, Sign, Sum};

fn is_nan(rank: &Sum) -> Constraint {
    rank.clone().at_least(NAN)
}

fn is_number(rank: &Sum) -> Constraint {
    rank.clone().at_most(INFINITY)
}

fn is_zero(rank: &Sum) -> Constraint {
    rank.clone().within(-1, 0)
}

fn negated(rank: &Sum) -> Sum {
    &Sum::from(-1) - rank
}

/// Adds the premises to each case.
fn given(premises: &[Constraint], cases: Cases) -> Cases {
    cases.into_iter().map(|case| [premises, &case].concat()).collect()
}

/// The cases in which a result equals an operand or, with `nsz`, both are zeros of any sign.
pub(in crate::linear) fn copy_of(result: &Sum, operand: &Sum, flags: FastMath) -> Cases {
    let zeros = flags.contains(FastMath::NSZ).then(|| vec![is_zero(result), is_zero(operand)]);
    [vec![(result - operand).is(0)]].into_iter().chain(zeros).collect()
}

/// The cases for `a < b`. Their ranks differ, but -0 is not less than +0.
fn less(a: &Sum, b: &Sum) -> Cases {
    let (is_below, not_zeros) = ((b - a).at_least(1), [b.clone().at_least(1), a.clone().at_most(-2)]);
    match not_zeros.iter().any(|constraint| constraint.truth() == Some(true)) {
        true => vec![vec![is_below]],
        false => given(&[is_below], not_zeros.map(|constraint| vec![constraint]).into()),
    }
}

/// The cases in which two numbers compare as `ways` allows. It has the bits of an `fcmp` predicate for equal, greater
/// and less.
fn ordered(a: &Sum, b: &Sum, ways: u8) -> Cases {
    let at_most = |a: &Sum, b: &Sum| vec![vec![(b - a).at_least(0)], vec![a.clone().is(0), b.clone().is(-1)]];
    match ways & 0b111 {
        0b000 => Vec::new(),
        0b001 => vec![vec![(a - b).is(0)], vec![is_zero(a), is_zero(b)]],
        0b010 => less(b, a),
        0b011 => at_most(b, a),
        0b100 => less(a, b),
        0b101 => at_most(a, b),
        0b110 => [less(a, b), less(b, a)].concat(),
        _ => vec![Vec::new()],
    }
}

impl FloatOperation<'_> {
    /// The cases of [`crate::linear::Rule::Definition`]. For arithmetic they say only that a NaN propagates.
    pub(in crate::linear) fn cases(&self) -> Option<Cases> {
        let (result, operand) = (self.result(), |index| self.operand(index));
        let gives =
            |premises: &[Constraint], it: &Sum| Some(given(premises, copy_of(result.as_ref()?, it, self.flags)));
        Some(match self.kind {
            Kind::Compare(predicate) => self.comparison(predicate)?,
            Kind::Classify | Kind::CopySign if self.flags.contains(FastMath::NSZ) => return None,
            Kind::Classify => self.classes()?,
            Kind::CopySign => self.copied_sign()?,
            Kind::Bits => self.sign_bit()?,
            Kind::Select => {
                let condition = number(self.function, self.operands[0], Sign::Unsigned)?;
                [gives(&[condition.clone().is(1)], &operand(1)?)?, gives(&[condition.is(0)], &operand(2)?)?].concat()
            }
            Kind::Negate | Kind::Magnitude => {
                let (a, last_negated) = (operand(0)?, if matches!(self.kind, Kind::Negate) { INFINITY } else { -1 });
                let (is_negated, is_kept) = (a.clone().at_most(last_negated), a.clone().at_least(last_negated + 1));
                [gives(&[is_negated], &negated(&a))?, gives(&[is_kept], &a)?].concat()
            }
            Kind::Extend => gives(&[], &operand(0)?)?,
            Kind::Extremum(order, orders_zeros) => self.extremum(order, orders_zeros)?,
            Kind::Rounded(_) => {
                let (result, numbers) =
                    (result?, (0..self.operands.len()).map(|index| Some(is_number(&operand(index)?))));
                vec![numbers.chain([Some(is_number(&result))]).collect::<Option<_>>()?, vec![is_nan(&result)]]
            }
            Kind::FromInteger(_) => vec![vec![is_number(&result?)]],
            Kind::ToInteger(..) => return None,
        })
    }

    /// What holds unless the result is poison. The arms of a select are exempt: they may be poison or NaN.
    pub(in crate::linear) fn promises(&self) -> Vec<Constraint> {
        let read = if matches!(self.kind, Kind::Select) { &self.operands[..1] } else { self.operands };
        let defined = read.iter().filter(|&&it| self.function.as_constant(it).is_none()).map(|&it| is_defined(it));
        let ranks = read.iter().chain([&self.value]).filter_map(|&it| rank(self.function, it));
        defined.chain(ranks.filter(|_| self.flags.contains(FastMath::NNAN)).map(|it| is_number(&it))).collect()
    }

    fn comparison(&self, predicate: FloatPredicate) -> Option<Cases> {
        let (result, a, b, ways) = (self.result()?, self.operand(0)?, self.operand(1)?, predicate as u8);
        let on = |truth, ways| given(&[result.clone().is(truth), is_number(&a), is_number(&b)], ordered(&a, &b, ways));
        // The fourth bit of a predicate is for unordered operands.
        let unordered = given(&[result.clone().is((ways >> 3).into())], vec![vec![is_nan(&a)], vec![is_nan(&b)]]);
        Some([on(1, ways), on(0, !ways), unordered].concat())
    }

    /// A case for each class of `llvm.is.fpclass`. All NaNs are one class here.
    fn classes(&self) -> Option<Cases> {
        let (result, number, wanted) =
            (self.result()?, self.operand(0)?, self.function.as_integer(*self.operands.get(1)?)?);
        let normal = rank_of(format_of(self.function, self.operands[0])?.least_normal());
        let starts = [NEG_INFINITY, NEG_INFINITY + 1, -normal, -1, 0, 1, normal, INFINITY, NAN, NAN + 1];
        let case = |(bits, ends): (u128, &[i128])| {
            let outcome =
                (wanted & bits == 0 || wanted & bits == bits).then(|| result.clone().is((wanted & bits != 0).into()));
            outcome.into_iter().chain([number.clone().within(ends[0], ends[1] - 1)]).collect()
        };
        Some((2..10).map(|class| 1 << class).chain([0b11]).zip(starts.windows(2)).map(case).collect())
    }

    /// The sign of a NaN is not known.
    fn copied_sign(&self) -> Option<Cases> {
        let (result, a, sign) = (self.result()?, self.operand(0)?, self.operand(1)?);
        let signs = vec![
            vec![sign.clone().at_least(0), result.clone().at_least(0)],
            vec![sign.clone().at_most(-1), result.clone().at_most(-1)],
            vec![is_nan(&sign)],
        ];
        let as_is = |it: &Sum| given(&[is_number(&a), (&result - it).is(0)], signs.clone());
        Some([as_is(&a), as_is(&negated(&a)), vec![vec![is_nan(&a), is_nan(&result)]]].concat())
    }

    /// A number's bits, read as a signed integer, are negative if the number is, and zero if the number is +0.
    fn sign_bit(&self) -> Option<Cases> {
        let read = |float, integer| rank(self.function, float).zip(number(self.function, integer, Sign::Signed));
        let (float, integer) = read(self.operands[0], self.value).or_else(|| read(self.value, self.operands[0]))?;
        Some(vec![
            vec![float.clone().at_most(-1), integer.clone().at_most(-1)],
            vec![float.clone().is(0), integer.clone().is(0)],
            vec![float.clone().at_least(1), integer.clone().at_least(1)],
            vec![is_nan(&float), integer.at_most(-1)],
        ])
    }

    fn extremum(&self, order: i128, orders_zeros: bool) -> Option<Cases> {
        let (result, a, b) = (self.result()?, self.operand(0)?, self.operand(1)?);
        let takes = |(one, other): (&Sum, &Sum)| {
            let (gives, is_extreme) = (copy_of(&result, one, self.flags), (&(other - one) * order).at_least(0));
            let numbers = given(&[is_number(one), is_number(other), is_extreme], gives.clone());
            [numbers, given(&[is_nan(other)], gives), vec![vec![is_nan(other), is_nan(&result)]]].concat()
        };
        let zeros = (!orders_zeros).then(|| vec![is_zero(&a), (&a - &negated(&b)).is(0), is_zero(&result)]);
        Some([(&a, &b), (&b, &a)].into_iter().flat_map(takes).chain(zeros).collect())
    }
}
