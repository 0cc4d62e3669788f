//! Floating-point arithmetic, which is not linear and is handled by interval arithmetic. Forward, the current bounds of
//! the operands give bounds on the result, called their *image*. Backward, a part of an operand's interval is excluded
//! if its image does not intersect the result's interval.

use std::rc::Rc;

use smallvec::SmallVec;
use thimble_certificate::linear::floats::{Bounds, FloatOperation, INFINITY};
use thimble_certificate::linear::{Rule, Sum, Variable, bounds};

use super::{Kind, Offer, Search};
use crate::linear::clauses::{Compiled, Form, FormId};

/// The longest chain of sums through which the bounds of a variable are propagated.
const MAX_DEPTH: usize = 5;
/// How many sums one search may visit in total while propagating bounds.
const MAX_TRACED: u32 = 20_000;
/// How often one search may propagate backward. Without a limit, two operands can narrow each other in tiny steps until
/// the fuel runs out.
const MAX_BACKWARD_IMAGES: u32 = 4;

impl Search<'_, '_> {
    /// A clause about floats that has not been split yet. Even if the solution satisfies it, only a split yields
    /// bounds.
    pub(super) fn open_float_clause(&self) -> Option<(usize, usize)> {
        let has_rank = |&form: &FormId| matches!(self.relations.clauses.forms[form], Form::Variable(Variable::Rank(_)));
        let is_float = |compiled: &Compiled| compiled.variables.iter().any(has_rank);
        self.space.offers.iter().enumerate().find_map(|(index, offer)| match offer {
            Offer { kind: Kind::Clause(compiled), is_split: false, .. }
                if !matches!(compiled.rule, Rule::Image(..)) && is_float(compiled) =>
            {
                Some((index, compiled.cases.iter().position(|case| self.is_open(case))?))
            }
            _ => None,
        })
    }

    /// An image that tightens the bounds of an operation's result.
    pub(super) fn forward_image(&mut self, offer: usize) -> Option<(Rc<Compiled>, usize)> {
        let (operation, operands, (low, high)) = self.operation(offer)?;
        let (within, may_be_other) = operation.image(&operands)?;
        let may_be_nan = high > INFINITY && operation.result()?.numbers().next().is_none();
        let high = if may_be_nan && may_be_other { INFINITY } else { high };
        within.is_none_or(|within| within.0 > low || within.1 < high).then(|| self.image(offer, &operands))?
    }

    /// An image that excludes an operand's value in the current solution, together with all values on one side of it.
    pub(super) fn backward_image(&mut self, offer: usize) -> Option<(Rc<Compiled>, usize)> {
        let (operation, operands, (least, greatest)) =
            (self.backward_images < MAX_BACKWARD_IMAGES).then(|| self.operation(offer))??;
        let misses = |operands: &[Bounds]| match operation.image(operands) {
            Some((within, _)) => within.is_none_or(|(low, high)| high < least || low > greatest),
            None => false,
        };
        (0..operands.len()).find_map(|index| {
            let ((low, high), variable) = (operands[index], operation.operand(index)?.terms().first()?.0);
            let with = |one: i128, other: i128| {
                let mut part = operands.clone();
                part[index] = (one.min(other), one.max(other));
                part
            };
            let present = self.value_of(variable).clamp(low, high);
            let (end, mut kept) =
                [(low, high), (high, low)].into_iter().find(|&(end, _)| misses(&with(end, present)))?;
            let mut missed = if misses(&operands) { kept } else { present };
            while missed.abs_diff(kept) > 1 {
                let middle = missed.midpoint(kept);
                *(if misses(&with(end, middle)) { &mut missed } else { &mut kept }) = middle;
            }
            self.image(offer, &with(end, missed)).inspect(|_| self.backward_images += 1)
        })
    }

    fn image(&mut self, offer: usize, operands: &[Bounds]) -> Option<(Rc<Compiled>, usize)> {
        let Offer { kind: Kind::Image(value), joins, .. } = self.space.offers[offer] else { return None };
        let rule = Rule::Image(value, operands.to_vec());
        let is_it =
            |offer: &Offer| offer.is_split && matches!(&offer.kind, Kind::Clause(compiled) if compiled.rule == rule);
        *self.fuel = self.fuel.checked_sub(8).filter(|_| !self.space.offers.iter().any(is_it))?;
        Some((self.relations.clauses.of(self.relations.function, rule)?, joins))
    }
}

impl<'r> Search<'_, 'r> {
    /// A float operation, the non-NaN bounds of its operands, and the bounds of its result. `None` if an operand can
    /// only be NaN.
    fn operation(&self, offer: usize) -> Option<(FloatOperation<'r>, SmallVec<[Bounds; 3]>, Bounds)> {
        let Kind::Image(value) = self.space.offers[offer].kind else { return None };
        let operation = FloatOperation::of(self.relations.function, value)?;
        let operand = |index: usize| {
            let (low, high) = self.bounds_of(&operation.operand(index)?)?;
            let is_integer = self.relations.function[operation.operands[index]].ty.width().is_some();
            let high = if is_integer { high } else { high.min(INFINITY) };
            (low <= high).then_some((low, high))
        };
        let operands = (0..operation.operands.len()).map(operand).collect::<Option<_>>()?;
        let result = self.bounds_of(&operation.result()?)?;
        Some((operation, operands, result))
    }

    pub(super) fn bounds_of(&self, sum: &Sum) -> Option<Bounds> {
        sum.limits(|variable| match self.relations.clauses.find(variable).filter(|&form| self.known(form).is_some()) {
            Some(form) => Some(self.traced_bounds(form, &mut SmallVec::new())),
            None => bounds(self.relations.function, variable),
        })
    }

    /// The bounds of a variable, tightened by the bounded sums in which it occurs. `passed` holds the sums that the
    /// recursion is already in.
    fn traced_bounds(&self, variable: FormId, passed: &mut SmallVec<[FormId; 8]>) -> Bounds {
        let own = |form: FormId| self.known(form).map_or((i128::MIN, i128::MAX), |it| self.space.simplex.bounds(it));
        let (mut low, mut high) = own(variable);
        for &form in &self.space.forms {
            let Form::Sum(terms) = &self.relations.clauses.forms[form] else { continue };
            let &[(first, 1), (second, factor @ (1 | -1))] = &terms[..] else { continue };
            let (sum, is_new) = (own(form), passed.len() < MAX_DEPTH && !passed.contains(&form));
            if !is_new || sum == (i128::MIN, i128::MAX) || (first != variable && second != variable) || self.is_tired()
            {
                continue;
            }
            passed.push(form);
            let other = self.traced_bounds(if first == variable { second } else { first }, passed);
            passed.pop();
            let signed =
                |(low, high): Bounds, sign: i64| if sign > 0 { (low, high) } else { (negated(high), negated(low)) };
            let (other, own_factor) =
                if first == variable { (signed(other, -factor), 1) } else { (signed(other, -1), factor) };
            let found = signed((plus(sum.0, other.0, i128::MIN), plus(sum.1, other.1, i128::MAX)), own_factor);
            (low, high) = (low.max(found.0), high.min(found.1));
        }
        (low, high)
    }

    /// Counts one step of bound propagation, and returns whether the search has exceeded its limit.
    fn is_tired(&self) -> bool {
        self.traced.replace(self.traced.get() + 1) > MAX_TRACED
    }
}

fn negated(bound: i128) -> i128 {
    if bound == i128::MAX { i128::MIN } else { bound.saturating_neg() }
}

/// The sum of two bounds on one side, where `none` stands for no bound.
fn plus(first: i128, second: i128, none: i128) -> i128 {
    if first == none || second == none { none } else { first + second }
}
