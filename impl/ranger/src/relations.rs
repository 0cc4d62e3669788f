//! Finds the relation between two values on demand, by searching outward from both until the searches meet.
//!
//! A search follows links, which record earlier comparisons, and goes from an operation to its operands. Either kind of
//! step reaches a value that is poison only if the start is, which makes it sound to compose the relations. No
//! transitive closure is computed in advance, so the order in which relations were learned cannot matter.

use std::cell::LazyCell;

use smallvec::{SmallVec, smallvec};
use thimble_certificate::Premise;
use thimble_ir::{Constant, Value};
use thimble_range::{relation_after_step, relation_of_ranges, relation_of_results};
use thimble_word::{Opcode, Operator, Predicate, Relation, mask};

use crate::fold::Operands;
use crate::implications::{Link, LinkKind};
use crate::induction::Induction;
use crate::transfer::relation_to_operand;
use crate::view::View;
use crate::{Related, Why};

/// How many values one search reaches.
const MAX_REACH: usize = 16;
/// How many times a query may be reduced to a query about operands.
const MAX_REDUCTIONS: u32 = 3;

/// The values that a search has reached, nearest first, each with how the start relates to it.
pub(crate) type Reach = SmallVec<[(Value, Related); 6]>;

impl View<'_> {
    /// The relation between two values, without looking through joins.
    pub fn relation(self, left: Value, right: Value) -> Related {
        self.relate(left, right, self.reductions(), None)
    }

    /// The same for two operands whose ranges have been found.
    pub fn relation_of_operands(self, left: Value, right: Value, found: &Operands) -> Related {
        let relation = relation_of_ranges(&found.ranges[0], &found.ranges[1]);
        self.relate_from(|| Related { relation, why: found.why }, left, right, self.reductions(), None)
    }

    fn reductions(self) -> u32 {
        if self.is_recomputing() { 1 } else { MAX_REDUCTIONS - u32::from(self.ranger.settings.quick) }
    }

    /// The relation between two values, looking through joins and loops too.
    pub fn thorough_relation(self, left: Value, right: Value) -> Related {
        self.relation_by(left, right, &Induction::default())
    }

    pub fn relation_by(self, left: Value, right: Value, induction: &Induction) -> Related {
        assert!(self.ranger.is_whole, "an induction needs a ranger for the whole function");
        self.relate(left, right, MAX_REDUCTIONS, Some(induction))
    }

    fn relate(self, left: Value, right: Value, reductions: u32, induction: Option<&Induction>) -> Related {
        self.relate_from(|| self.by_ranges(left, right), left, right, reductions, induction)
    }

    fn relate_from(
        self,
        by_ranges: impl FnOnce() -> Related,
        left: Value,
        right: Value,
        reductions: u32,
        induction: Option<&Induction>,
    ) -> Related {
        let function = self.ranger.function;
        if left == right && !matches!(function.as_constant(left), Some(Constant::Undef | Constant::Other(_))) {
            return Related::plainly(Relation::EQUAL);
        }
        let meet = |first, second| self.ranger.evidence.meet_related(first, second);
        let mut related = by_ranges();
        if [left, right].iter().any(|&value| function.as_constant(value).is_some()) {
            return related;
        }
        let reaches = LazyCell::new(|| (self.reach(left), self.reach(right)));
        if self.may_meet(left, right) {
            for &(middle, first) in &reaches.0 {
                if let Some(&(_, second)) = reaches.1.iter().find(|(value, _)| *value == middle) {
                    related = meet(related, self.chain(first, second.swapped()));
                }
            }
        }
        if let Some(reductions) = reductions.checked_sub(1).filter(|_| !is_settled(related.relation)) {
            let ask = |view: Self, left, right| view.relate(left, right, reductions, induction);
            related = meet(related, self.by_step(left, right, ask));
            related = meet(related, self.by_step(right, left, ask).swapped());
            related = meet(related, self.by_same_operation(left, right, ask));
            related = meet(related, self.before_last_edge(left, right, ask));
            related = meet(related, meet(self.by_scaling(left, right), self.by_scaling(right, left).swapped()));
        }
        match induction.filter(|_| !is_settled(related.relation)) {
            Some(induction) => meet(related, self.behind_joins(&reaches.0, &reaches.1, induction)),
            None => related,
        }
    }

    /// An operand that always equals the operation's result.
    pub fn unchanged_operand(self, value: Value) -> Option<(Value, Why)> {
        let (operator, operands) = self.ranger.function.operation(value)?;
        let is_equal = |(_, related): &(Value, Related)| related.relation == Relation::EQUAL;
        let by_ranges =
            self.steps_to_operands(value).into_iter().find(is_equal).map(|(operand, related)| (operand, related.why));
        let first_wins = match operator.opcode {
            Opcode::Freeze if self.ranger.definedness().is_well_defined(operands[0]) => {
                return Some((operands[0], self.defined_by(&[value], Relation::EQUAL, Why::NOTHING).why));
            }
            Opcode::UMin => Predicate::Ule,
            Opcode::UMax => Predicate::Uge,
            Opcode::SMin => Predicate::Sle,
            Opcode::SMax => Predicate::Sge,
            Opcode::URem => Predicate::Ult,
            _ => return by_ranges,
        };
        by_ranges.or_else(|| {
            let related = self.thorough_relation(operands[0], operands[1]);
            let why = self.defined_by(&[value], Relation::EQUAL, related.why).why;
            let wins = |relation: Relation| Relation::of(first_wins).contains(relation);
            let second_wins = operator.opcode != Opcode::URem && wins(related.relation.swapped());
            wins(related.relation).then_some((operands[0], why)).or(second_wins.then_some((operands[1], why)))
        })
    }

    /// Composes the relation of `a` to `b` with that of `b` to `c`, which gives the relation of `a` to `c`.
    pub fn chain(self, first: Related, second: Related) -> Related {
        match first.relation.then(second.relation) {
            relation if relation.is_all() => Related::UNKNOWN,
            relation => Related { relation, why: self.ranger.both(first.why, second.why) },
        }
    }

    fn by_ranges(self, left: Value, right: Value) -> Related {
        let (left, right) = (self.range(left), self.range(right));
        Related { relation: relation_of_ranges(&left.range, &right.range), why: self.ranger.both(left.why, right.why) }
    }

    /// Whether the searches from two values could meet. This computes no ranges, so it is much cheaper than the
    /// searches.
    fn may_meet(self, left: Value, right: Value) -> bool {
        let (from_left, from_right) = (self.neighbourhood(left), self.neighbourhood(right));
        from_left.len().max(from_right.len()) >= MAX_REACH || from_left.iter().any(|value| from_right.contains(value))
    }

    fn neighbourhood(self, start: Value) -> SmallVec<[Value; MAX_REACH]> {
        let (function, mut reached, mut next) = (self.ranger.function, SmallVec::from_elem(start, 1), 0);
        while let Some(&value) = reached.get(next) {
            let ordered = function.operation(value).filter(|(operator, _)| keeps_an_order(operator.opcode));
            let operands = ordered.map_or(&[][..], |(_, operands)| operands).iter().copied();
            self.links(value).iter().filter_map(Link::other).chain(operands).for_each(|other| {
                if reached.len() < MAX_REACH && function.as_constant(other).is_none() && !reached.contains(&other) {
                    reached.push(other);
                }
            });
            next += 1;
        }
        reached
    }

    fn reach(self, start: Value) -> Reach {
        let mut reach: Reach = smallvec![(start, Related::plainly(Relation::EQUAL))];
        let mut next = 0;
        while let Some(&(value, so_far)) = reach.get(next) {
            for (other, step) in self.steps_from(value) {
                let related = self.chain(so_far, step);
                if let Some((_, known)) = reach.iter_mut().find(|(reached, _)| *reached == other) {
                    *known = self.ranger.evidence.meet_related(*known, related);
                } else if reach.len() == MAX_REACH {
                    self.ranger.cut_short.set(true);
                } else if !related.relation.is_all() {
                    reach.push((other, related));
                }
            }
            next += 1;
        }
        reach
    }

    fn steps_from(self, value: Value) -> Reach {
        let mut steps = Reach::new();
        for link in &self.links(value) {
            if let LinkKind::Related(relation, other) = link.kind {
                steps.push((other, Related { relation, why: link.why }));
            }
        }
        steps.extend_from_slice(&self.steps_to_operands(value));
        steps
    }

    fn steps_to_operands(self, value: Value) -> Reach {
        let (function, mut steps) = (self.ranger.function, Reach::new());
        if let Some((operator, operands)) =
            function.operation(value).filter(|(operator, _)| keeps_an_order(operator.opcode))
        {
            let (operator, flag_why) = self.without_overflow(value, operator, operands);
            let found = self.operands(value, operands);
            let why = self.ranger.both(found.why, flag_why);
            for (index, &operand) in operands.iter().enumerate() {
                if function.as_constant(operand).is_none() {
                    steps.push((
                        operand,
                        Related { relation: relation_to_operand(operator, index, &found.refs()), why },
                    ));
                }
            }
        }
        steps
    }

    /// Relates an increment or a decrement to another value: `a < b` gives `a + 1 <= b`, and `a > b` gives
    /// `a - 1 >= b`.
    fn by_step(self, stepped: Value, other: Value, ask: impl Fn(Self, Value, Value) -> Related) -> Related {
        let function = self.ranger.function;
        let Some((operator, &[start, step])) = function.operation(stepped) else { return Related::UNKNOWN };
        let minus_one = mask(self.ranger.width(stepped));
        let upward = match (operator.opcode, function.as_integer(step)) {
            (Opcode::Add, Some(1)) => true,
            (Opcode::Sub, Some(1)) => false,
            (Opcode::Add, Some(step)) if step == minus_one => false,
            _ => return Related::UNKNOWN,
        };
        let before = ask(self, start, other);
        self.defined_by(&[stepped], relation_after_step(before.relation, upward), before.why)
    }

    /// Relates two results of the same operation, which may preserve the order of their first operands. Any other
    /// operands must be identical.
    fn by_same_operation(self, left: Value, right: Value, ask: impl Fn(Self, Value, Value) -> Related) -> Related {
        let function = self.ranger.function;
        let is_stable = |value: &Value| matches!(function.as_constant(*value), None | Some(Constant::Integer(_)));
        match (function.operation(left), function.operation(right)) {
            (Some((first, [a, rest @ ..])), Some((second, [b, same @ ..])))
                if first.opcode == second.opcode
                    && !matches!(first.opcode, Opcode::Freeze | Opcode::Select)
                    && rest == same
                    && rest.iter().all(is_stable)
                    && function[*a].ty == function[*b].ty =>
            {
                let operands = ask(self, *a, *b);
                let shared = Operator { flags: first.flags & second.flags, ..first };
                self.defined_by(&[left, right], relation_of_results(shared, operands.relation), operands.why)
            }
            _ => Related::UNKNOWN,
        }
    }

    /// On a path, two phis have the same relation as their inputs on the last edge.
    fn before_last_edge(self, left: Value, right: Value, ask: impl Fn(Self, Value, Value) -> Related) -> Related {
        let Some((edge, below)) = self.last_entry() else { return Related::UNKNOWN };
        match (self.before_edge(left, edge), self.before_edge(right, edge)) {
            (Some(first), Some(second)) if (first, second) != (left, right) => ask(below, first, second),
            _ => Related::UNKNOWN,
        }
    }

    fn defined_by(self, values: &[Value], relation: Relation, why: Why) -> Related {
        let cite = |why, &value| self.ranger.evidence.citing(Premise::Definition(value), why);
        if relation.is_all() { Related::UNKNOWN } else { Related { relation, why: values.iter().fold(why, cite) } }
    }
}

/// Whether there is at most one outcome left, so that searching on cannot help.
fn is_settled(relation: Relation) -> bool {
    relation.bits().count_ones() <= 1
}

/// Whether a result can be ordered against an operand, and is poison if one is.
fn keeps_an_order(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Abs)
        || matches!(opcode, SMin | SMax | UMin | UMax | UAddSat | SAddSat | USubSat | SSubSat)
}
