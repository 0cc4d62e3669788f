//! Collects the rules that a search may use, breadth first and up to a limit: those for the goal's values, then those
//! for the conditions that test these values, then those for the values in these conditions, and so on.

use std::collections::VecDeque;
use std::rc::Rc;

use smallvec::SmallVec;
use thimble_certificate::linear::floats::FloatOperation;
use thimble_certificate::linear::{Clause, Rule, Sign, Variable, width_of};
use thimble_ir::{Block, Edge, Point, Value};
use thimble_word::{Opcode, Predicate};

use super::{Kind, Offer, Place, Search};
use crate::linear::clauses::{Compiled, Form, FormId};
use crate::linear::conditions::{Test, tests_on_way_in};

/// How many numbers have their rules gathered at first. Each join that is entered may add a quarter as many.
const MAX_NUMBERS: usize = 40;
/// The same for a quick ranger, whose fuel would not last for the rules of more.
const QUICK_MAX_NUMBERS: usize = 16;
/// How many tests of one value are used, nearest first.
const MAX_TESTS: usize = 6;
/// A join with more incoming edges than this is not split on.
const MAX_WAYS: usize = 8;

/// The variables whose rules are still to be gathered, each with a point on the assumed path at which its value exists.
type Pending = VecDeque<(FormId, Point)>;

impl Search<'_, '_> {
    pub(super) fn start(&mut self, place: Place<'_>, denial: Clause) {
        let mut pending = Pending::new();
        let denial = self.relations.clauses.compile(Rule::Denial, denial);
        self.offer_clause(denial, place.point, &mut pending);
        if let Some(edge) = place.leaving {
            self.offer_test(Test::Edge(edge), place.point, &mut pending);
        }
        for &edge in place.path {
            self.space.entered.push((None, edge));
            self.offer_way_in(edge, &mut pending);
        }
        self.gather(pending, self.max_numbers());
    }

    /// Assumes that a join was entered along an edge.
    pub(super) fn enter(&mut self, level: Option<usize>, edge: Edge) {
        let (function, mut pending) = (self.relations.function, Pending::new());
        self.space.entered.push((level, edge));
        for index in 0..self.space.gathered.len() {
            if let Some((value, sign)) = self.reading(self.space.gathered[index])
                && function[value].is_phi()
                && function.block_of(value) == Some(function.target(edge))
            {
                self.offer_input(value, sign, edge, &mut pending);
            }
        }
        self.offer_way_in(edge, &mut pending);
        self.gather(pending, self.max_numbers() / 4);
    }

    fn max_numbers(&self) -> usize {
        if self.relations.ranger.settings.quick { QUICK_MAX_NUMBERS } else { MAX_NUMBERS }
    }

    fn offer_way_in(&mut self, edge: Edge, pending: &mut Pending) {
        let point = Point::end(self.relations.function.source(edge));
        for tested in tests_on_way_in(self.relations.ranger, edge) {
            self.offer_test(Test::Edge(tested), point, pending);
        }
    }

    /// The IR value and signedness that a variable stands for, if it is an integer's value or a float's rank.
    fn reading(&self, form: FormId) -> Option<(Value, Sign)> {
        match self.relations.clauses.forms[form] {
            Form::Variable(Variable::Number(value, sign)) => Some((value, sign)),
            Form::Variable(Variable::Rank(value)) => Some((value, Sign::Unsigned)),
            _ => None,
        }
    }

    pub(super) fn forget_gathered(&mut self, kept: usize) {
        let space = &mut *self.space;
        space.gathered.drain(kept..).for_each(|form| space.is_gathered[form] = false);
    }

    fn is_gathered(&self, variable: Variable) -> bool {
        self.relations.clauses.find(variable).is_some_and(|form| self.space.is_gathered.get(form) == Some(&true))
    }

    fn gather(&mut self, mut pending: Pending, count: usize) {
        let limit = (self.space.gathered.len() + count).max(self.max_numbers());
        while let Some((form, point)) = pending.pop_front().filter(|_| self.space.gathered.len() < limit) {
            self.space.is_gathered.resize(self.relations.clauses.forms.len(), false);
            if let Some((value, sign)) = self.reading(form)
                && !std::mem::replace(&mut self.space.is_gathered[form], true)
            {
                *self.fuel = self.fuel.saturating_sub(2);
                self.space.gathered.push(form);
                self.gather_number(value, sign, point, &mut pending);
            }
        }
    }

    fn gather_number(&mut self, value: Value, sign: Sign, point: Point, pending: &mut Pending) {
        let function = self.relations.function;
        let (opcode, is_truth) =
            (function.operation(value).map(|it| it.0.opcode), width_of(function, value) == Some(1));
        let other = if sign == Sign::Signed { Sign::Unsigned } else { Sign::Signed };
        let is_second = self.is_gathered(Variable::Number(value, other));
        if is_second || (is_truth && sign == Sign::Signed) {
            self.offer_rule(Rule::Readings(value), point, pending);
        }
        self.offer_rule(Rule::Promises(value, sign), point, pending);
        if function[value].is_phi() {
            self.gather_phi(value, sign, point, pending);
        } else {
            let is_equality = matches!(opcode, Some(Opcode::ICmp(Predicate::Eq | Predicate::Ne)));
            let sign = if is_equality { self.sign_of_equality(value) } else { sign };
            self.offer_rule(Rule::Definition(value, sign), point, pending);
        }
        if !is_second {
            if let Some(operation) = FloatOperation::of(function, value).filter(FloatOperation::has_image) {
                let sums =
                    (0..operation.operands.len()).map(|index| operation.operand(index)).chain([operation.result()]);
                for variable in sums.flatten().filter_map(|sum| sum.terms().first().map(|term| term.0)) {
                    pending.push_back((self.relations.clauses.variable(variable), point));
                }
                self.offer(Kind::Image(value));
            }
            for operand in (1..3).filter(|_| opcode == Some(Opcode::Select)) {
                self.offer_rule(Rule::Choice(value, operand), point, pending);
            }
            for test in self.relations.conditions.at(value, point).take(MAX_TESTS).collect::<SmallVec<[_; MAX_TESTS]>>()
            {
                self.offer_test(test, point, pending);
            }
        }
        let is_exact =
            |opcode| matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Select | Opcode::ZExt | Opcode::SExt);
        if width_of(function, value) > Some(1) && opcode.map_or(function[value].is_phi(), |opcode| !is_exact(opcode)) {
            self.offer(Kind::Range(value, sign));
        }
    }

    /// The signedness for an equality: the one in which an operand has already been gathered, or else a guess from how
    /// the operands are computed.
    fn sign_of_equality(&self, comparison: Value) -> Sign {
        let function = self.relations.function;
        let is_known =
            |sign| function[comparison].operands.iter().any(|&it| self.is_gathered(Variable::Number(it, sign)));
        match (is_known(Sign::Unsigned), is_known(Sign::Signed)) {
            (true, _) => Sign::Unsigned,
            (false, true) => Sign::Signed,
            (false, false) => crate::linear::guesses::sign_of_equality(function, comparison),
        }
    }

    fn gather_phi(&mut self, phi: Value, sign: Sign, point: Point, pending: &mut Pending) {
        let function = self.relations.function;
        let block = function.block_of(phi).expect("a phi is in a block");
        if let Some(&(_, edge)) = self.space.entered.iter().find(|(_, edge)| function.target(*edge) == block) {
            self.offer_input(phi, sign, edge, pending);
        } else if self.relations.is_header(block) {
            self.gather_guesses(phi, point, pending);
        } else {
            self.offer_join(block);
        }
    }

    fn offer_join(&mut self, block: Block) {
        let function = self.relations.function;
        let is_known = self.space.offers.iter().any(|offer| matches!(offer.kind, Kind::Join(join) if join == block))
            || self.space.entered.iter().any(|(_, edge)| function.target(*edge) == block);
        if function.incoming(block).len() <= MAX_WAYS && !is_known {
            self.offer(Kind::Join(block));
        }
    }

    /// Offers the guesses about a phi. One that involves other phis is useful only if those are bounded by a condition,
    /// or have been gathered anyway.
    fn gather_guesses(&mut self, phi: Value, point: Point, pending: &mut Pending) {
        let function = self.relations.function;
        for number in self.relations.guesses_at(function.block_of(phi).expect("a phi is in a block")) {
            let Some(guess) = self.relations.conjectures.guess(number) else { continue };
            let is_wanted = |&value: &Value| {
                [Sign::Unsigned, Sign::Signed].into_iter().any(|sign| self.is_gathered(Variable::Number(value, sign)))
            };
            let is_offered =
                || self.space.offers.iter().any(|offer| matches!(offer.kind, Kind::Guess(it) if it == number));
            if guess.sum.values().any(|value| value == phi) && guess.untested.iter().all(is_wanted) && !is_offered() {
                pending.extend(guess.sum.terms().iter().map(|term| (self.relations.clauses.variable(term.0), point)));
                self.offer(Kind::Guess(number));
            }
        }
    }

    fn offer_input(&mut self, phi: Value, sign: Sign, edge: Edge, pending: &mut Pending) {
        let function = self.relations.function;
        let (operand, point) = (function.position(edge), Point::end(function.source(edge)));
        self.offer_rule(Rule::Input(phi, operand, sign), point, pending);
        self.offer_rule(Rule::Choice(phi, operand), point, pending);
    }

    fn offer_test(&mut self, test: Test, point: Point, pending: &mut Pending) {
        let rule = match test {
            Test::Edge(edge) => Rule::Taken(edge),
            Test::Assume(call) => Rule::Assumed(call),
            Test::Join(join) => return self.offer_join(join),
        };
        if !self.is_offered(&rule) {
            self.offer_rule(rule, point, pending);
        }
    }

    fn offer_rule(&mut self, rule: Rule, point: Point, pending: &mut Pending) {
        if let Some(compiled) = self.relations.clauses.of(self.relations.function, rule) {
            self.offer_clause(compiled, point, pending);
        }
    }

    fn offer_clause(&mut self, compiled: Rc<Compiled>, point: Point, pending: &mut Pending) {
        pending.extend(compiled.variables.iter().map(|&form| (form, point)));
        self.offer(Kind::Clause(compiled));
    }

    fn offer(&mut self, kind: Kind) {
        self.space.offers.push(Offer { kind, joins: self.space.entered.len(), is_split: false });
    }
}
