//! Formulas for what a region computes: selects on its conditions, in a normal form.
//!
//! Equal formulas have the same [`Id`], so phis share their conditions. Like the branch that it replaces, a choice
//! depends only on the arm that it takes, so no rule here propagates poison from the other arm. The recursion depth is
//! at most the number of blocks in a region.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_ir::{Block, Function, Type, Value};
use thimble_word::{Opcode, mask};

use super::span::{Set, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Id(usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Formula {
    Value(Value),
    Integer(Type, u128),
    /// A value that was branched on, so that it is well defined wherever the formula matters.
    Tested(Value),
    /// Whether an integer lies in a span. It replaces comparisons of the integer that were branched on.
    Within(Value, Span),
    Not(Id),
    /// A select: its condition, which is never a `Not`, and its true and false arms.
    Choice(Id, Id, Id),
}

/// One step of a formula that has been lowered to instructions. Operands are the numbers of earlier steps.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Value(Value),
    Integer(Type, u128),
    Apply(Opcode, Type, SmallVec<[usize; 3]>),
}

pub(super) struct Formulas<'a> {
    function: &'a Function,
    /// The blocks whose phis will be gone.
    blocks: &'a [Block],
    formulas: Vec<Formula>,
    ids: FxHashMap<Formula, Id>,
    pub steps: Vec<Step>,
    step_numbers: FxHashMap<Step, usize>,
}

impl<'a> Formulas<'a> {
    pub fn new(function: &'a Function, blocks: &'a [Block]) -> Self {
        let (ids, step_numbers) = Default::default();
        Self { function, blocks, formulas: Vec::new(), ids, steps: Vec::new(), step_numbers }
    }

    pub fn value(&mut self, value: Value) -> Id {
        let integer = self.function.as_integer(value);
        self.id(integer.map_or(Formula::Value(value), |pattern| Formula::Integer(self.function[value].ty, pattern)))
    }

    pub fn truth(&mut self, truth: bool) -> Id {
        self.id(Formula::Integer(Type::BOOLEAN, truth.into()))
    }

    /// The condition of one of the region's branches.
    pub fn tested(&mut self, condition: Value) -> Id {
        self.id(Formula::Tested(condition))
    }

    pub fn as_truth(&self, id: Id) -> Option<bool> {
        if let Formula::Integer(Type::BOOLEAN, pattern) = self.formulas[id.0] { Some(pattern == 1) } else { None }
    }

    /// What a formula negates, if it is a negation.
    pub fn negated(&self, id: Id) -> Option<Id> {
        if let Formula::Not(inner) = self.formulas[id.0] { Some(inner) } else { None }
    }

    pub fn choose(&mut self, condition: Id, if_true: Id, if_false: Id) -> Id {
        if let Some(inner) = self.negated(condition) {
            return self.choose(inner, if_false, if_true);
        }
        match (self.as_truth(condition), self.as_truth(if_true), self.as_truth(if_false)) {
            _ if if_true == if_false => if_true,
            (Some(truth), ..) => [if_false, if_true][usize::from(truth)],
            (_, Some(true), Some(false)) => condition,
            (_, Some(false), Some(true)) => self.not(condition),
            _ => self
                .as_one_comparison(condition, if_true, if_false)
                .or_else(|| self.with_negation_outside(condition, if_true, if_false))
                .or_else(|| self.with_conditions_joined(condition, if_true, if_false))
                .unwrap_or_else(|| self.id(Formula::Choice(condition, if_true, if_false))),
        }
    }

    fn id(&mut self, formula: Formula) -> Id {
        *self.ids.entry(formula).or_insert_with(|| {
            self.formulas.push(formula);
            Id(self.formulas.len() - 1)
        })
    }

    fn not(&mut self, id: Id) -> Id {
        match self.formulas[id.0] {
            Formula::Not(inner) => inner,
            Formula::Integer(_, pattern) => self.truth(pattern == 0),
            Formula::Within(integer, span) => self.id(Formula::Within(integer, span.complement())),
            _ => self.id(Formula::Not(id)),
        }
    }

    /// `x > 3 && x < 9` is `x - 4 <u 5`.
    fn as_one_comparison(&mut self, condition: Id, if_true: Id, if_false: Id) -> Option<Id> {
        let (integer, span) = self.as_span(condition)?;
        let set = |arm: Id| match self.as_truth(arm) {
            Some(truth) => Some(Set::Constant(truth)),
            None => self.as_span(arm).filter(|&(other, _)| other == integer).map(|(_, span)| Set::Span(span)),
        };
        Some(match Set::choose(span, set(if_true)?, set(if_false)?)? {
            Set::Constant(truth) => self.truth(truth),
            Set::Span(span) => self.id(Formula::Within(integer, span)),
        })
    }

    fn as_span(&self, id: Id) -> Option<(Value, Span)> {
        match self.formulas[id.0] {
            Formula::Within(integer, span) => Some((integer, span)),
            Formula::Not(inner) => self.as_span(inner).map(|(integer, span)| (integer, span.complement())),
            Formula::Tested(condition) => {
                let (operator, &[integer, bound]) = self.function.operation(condition)? else { return None };
                let Opcode::ICmp(predicate) = operator.opcode else { return None };
                let set =
                    Set::of_comparison(self.variable_width(integer)?, predicate, self.function.as_integer(bound)?);
                Some((integer, set?.span()?))
            }
            _ => None,
        }
    }

    /// The width of a non-constant integer that has the same value on all paths through the region.
    fn variable_width(&self, value: Value) -> Option<u32> {
        let function = self.function;
        let is_chosen =
            function[value].is_phi() && function.block_of(value).is_some_and(|it| self.blocks.contains(&it));
        let Type::Integer(width @ 2..) = function[value].ty else { return None };
        (!is_chosen && function.as_constant(value).is_none()).then_some(width)
    }

    /// `c && !d` is `!(c ? d : true)`. A branch or select that uses the result absorbs the negation by swapping its
    /// sides.
    fn with_negation_outside(&mut self, condition: Id, if_true: Id, if_false: Id) -> Option<Id> {
        let is_free_to_negate = |arm: Id| self.negated(arm).is_some() || self.as_truth(arm).is_some();
        (is_free_to_negate(if_true) && is_free_to_negate(if_false)).then(|| {
            let (if_true, if_false) = (self.not(if_true), self.not(if_false));
            let choice = self.choose(condition, if_true, if_false);
            self.not(choice)
        })
    }

    /// `c ? (d ? a : b) : b` is `(c && d) ? a : b`, and so on for the other three places of `a`.
    fn with_conditions_joined(&mut self, condition: Id, if_true: Id, if_false: Id) -> Option<Id> {
        [(if_true, if_false, true), (if_false, if_true, false)].into_iter().find_map(|(nested, common, side)| {
            let Formula::Choice(inner, first, second) = self.formulas[nested.0] else { return None };
            let (to_rare, rare) = match common {
                _ if common == second => (inner, first),
                _ if common == first => (self.not(inner), second),
                _ => return None,
            };
            let (to_nested, never) = (if side { condition } else { self.not(condition) }, self.truth(false));
            let joined = self.choose(to_nested, to_rare, never);
            Some(self.choose(joined, rare, common))
        })
    }

    /// Adds the steps that compute a formula, and returns the number of the last.
    pub fn spell(&mut self, id: Id) -> usize {
        match self.formulas[id.0] {
            Formula::Value(value) | Formula::Tested(value) => self.step(Step::Value(value)),
            Formula::Integer(ty, pattern) => self.step(Step::Integer(ty, pattern)),
            Formula::Not(inner) => {
                let operands = [self.spell(inner), self.step(Step::Integer(Type::BOOLEAN, 1))];
                self.apply(Opcode::Xor, Type::BOOLEAN, &operands)
            }
            Formula::Within(integer, span) => self.spell_comparison(integer, span),
            Formula::Choice(condition, if_true, if_false) => {
                self.spell_as_sum(condition, if_true, if_false).unwrap_or_else(|| {
                    let operands = [condition, if_true, if_false].map(|operand| self.spell(operand));
                    self.apply(Opcode::Select, self.type_of(operands[1]), &operands)
                })
            }
        }
    }

    fn spell_comparison(&mut self, integer: Value, span: Span) -> usize {
        let (ty, (offset, predicate, bound)) = (self.function[integer].ty, span.as_comparison());
        let mut left = self.step(Step::Value(integer));
        if offset != 0 {
            let operands = [left, self.step(Step::Integer(ty, offset))];
            left = self.apply(Opcode::Add, ty, &operands);
        }
        let operands = [left, self.step(Step::Integer(ty, bound))];
        self.apply(Opcode::ICmp(predicate), Type::BOOLEAN, &operands)
    }

    /// `c ? x + 1 : x` is `x + zext c`, and `c ? x - 1 : x` is `x + sext c`. Neither form needs a select.
    fn spell_as_sum(&mut self, condition: Id, if_true: Id, if_false: Id) -> Option<usize> {
        let mut ways = [(if_true, if_false, true), (if_false, if_true, false)].into_iter();
        let ((extension, ty), base, side) =
            ways.find_map(|(sum, base, side)| Some((self.extension(sum, base)?, base, side)))?;
        let condition = if side { condition } else { self.not(condition) };
        let condition = self.spell(condition);
        let difference = self.apply(extension, ty, &[condition]);
        if self.formulas[base.0] == Formula::Integer(ty, 0) {
            return Some(difference);
        }
        let base = self.spell(base);
        let operands =
            if matches!(self.steps[base], Step::Integer(..)) { [difference, base] } else { [base, difference] };
        Some(self.apply(Opcode::Add, ty, &operands))
    }

    /// The extension, `zext` or `sext`, that turns `true` into `sum - base`, and its result type.
    fn extension(&self, sum: Id, base: Id) -> Option<(Opcode, Type)> {
        let (width, difference) = match (self.formulas[sum.0], self.formulas[base.0]) {
            (Formula::Integer(Type::Integer(width @ 2..), sum), Formula::Integer(_, base)) => {
                (width, sum.wrapping_sub(base) & mask(width))
            }
            (Formula::Value(sum), Formula::Value(base)) => match self.function.operation(sum)? {
                (operator, &[left, right]) if operator.opcode == Opcode::Add && left == base => {
                    (self.variable_width(base)?, self.function.as_integer(right)?)
                }
                _ => return None,
            },
            _ => return None,
        };
        let extension = if difference == 1 { Opcode::ZExt } else { Opcode::SExt };
        (difference == 1 || difference == mask(width)).then_some((extension, Type::Integer(width)))
    }

    fn type_of(&self, step: usize) -> Type {
        match self.steps[step] {
            Step::Value(value) => self.function[value].ty,
            Step::Integer(ty, _) | Step::Apply(_, ty, _) => ty,
        }
    }

    fn apply(&mut self, opcode: Opcode, ty: Type, operands: &[usize]) -> usize {
        self.step(Step::Apply(opcode, ty, SmallVec::from_slice(operands)))
    }

    fn step(&mut self, step: Step) -> usize {
        *self.step_numbers.entry(step).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.steps.len() - 1
        })
    }
}
