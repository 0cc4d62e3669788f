//! What ranges, relations and tests add to value numbering.
//!
//! The ranger solves loops optimistically, with the edges that it finds untaken left out. A branch that it decides gets
//! a constant condition, and so does a difference or comparison of related values; numbering then drops the edges.
//!
//! Below a test that shows two integers to be equal, the older stands for the younger, so that what is computed from
//! either is congruent. Pointers are left alone: equal addresses may belong to different objects.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use thimble_ir::certificate::{Proof, Reason, Replacement, Rewrite};
use thimble_ir::{Block, Dominators, Function, Op, Point, Scopes, Type, Value};
use thimble_ranger::{Argument, Ranger, Why};
use thimble_word::{Opcode, Predicate, Relation};

use crate::replace;
use crate::rounds::{Applied, Checked, Rounds};

/// How many tests of one value are tried at a use, the nearest first.
const MAX_TESTS: usize = 4;

struct Finding {
    old: Value,
    new: Equal,
    only: Option<(Value, usize)>,
    argument: Argument,
}

#[derive(Clone, Copy)]
enum Equal {
    Constant(u128),
    Value(Value),
}

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let dominators = Dominators::new(function);
    let ranger = Ranger::new(function, &dominators, rounds.ranger_settings());
    let finder = Finder { function, dominators: &dominators, ranger: &ranger };
    let findings = finder.find();
    let (proofs, facts) = rounds.certify(&ranger, findings.iter().map(|finding| &finding.argument));
    rounds.note_budget(&ranger);
    Ok(!rounds.apply(function, findings.into_iter().zip(proofs).collect(), facts, apply)?.is_empty())
}

fn apply(function: &mut Function, plans: &[(Finding, Proof)]) -> Applied {
    let replacement = |(finding, proof): &(Finding, Proof)| {
        let new = match finding.new {
            Equal::Constant(pattern) => function.integer(function[finding.old].ty, pattern),
            Equal::Value(value) => value,
        };
        Replacement { old: finding.old, new, only: finding.only, reason: Reason::Equal(proof.clone()) }
    };
    let replacements: Vec<_> = plans.iter().map(replacement).collect();
    replace::apply(function, &replacements);
    Applied { rewrite: Rewrite::Replace(replacements), plan_of_claim: (0..plans.len()).collect() }
}

struct Finder<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
}

/// For each value, the older ones that a test has compared it with for equality, from there on.
type Tests = FxHashMap<Value, Scopes<Value>>;

impl Finder<'_> {
    fn find(&self) -> Vec<Finding> {
        let (function, tests) = (self.function, self.equality_tests());
        let (mut findings, mut is_constant) = (Vec::new(), vec![false; function.value_bound()]);
        for &block in self.dominators.reverse_postorder().iter().filter(|&&block| !self.ranger.is_unreachable(block)) {
            for &user in &function.instructions(block)[function.phis(block).len()..] {
                if let Some(finding) = self.cancelled(user) {
                    is_constant[user.index()] = true;
                    findings.push(finding);
                } else if function.condition(block).is_some() && user == function.terminator(block) {
                    findings.extend(self.decided(block).filter(|finding| !is_constant[finding.old.index()]));
                } else if !tests.is_empty() && !function[user].is_debug() {
                    let operands = 0..function[user].operands.len();
                    findings.extend(operands.filter_map(|number| self.older_equal(&tests, user, number)));
                }
            }
        }
        findings
    }

    /// The constant that a difference of two related values is.
    fn cancelled(&self, value: Value) -> Option<Finding> {
        let (operator, operands) = self.function.operation(value)?;
        let is_variable = |&operand: &Value| self.function.as_constant(operand).is_none();
        if !matches!(operator.opcode, Opcode::Sub | Opcode::Xor) || !operands.iter().all(is_variable) {
            return None;
        }
        let known = self.ranger.range_of(value);
        let new = Equal::Constant(known.range.as_constant()?);
        Some(Finding { old: value, new, only: None, argument: Argument::From(known.why) })
    }

    fn decided(&self, block: Block) -> Option<Finding> {
        let (function, branch) = (self.function, self.function.terminator(block));
        let old = function.condition(block).filter(|&condition| function.as_constant(condition).is_none())?;
        let choices = self.ranger.choices(block);
        let pattern = match (&function[branch].op, &choices.slots[..]) {
            (Op::Branch, &[slot]) => (slot == 0).into(),
            (Op::Switch, &[slot]) if slot > 0 => function.slots(block)[slot as usize].case,
            _ => return None,
        };
        Some(Finding {
            old,
            new: Equal::Constant(pattern),
            only: Some((branch, 0)),
            argument: Argument::From(choices.why),
        })
    }

    fn equality_tests(&self) -> Tests {
        let (function, positions) = (self.function, self.ranger.positions());
        let age = |value: Value| {
            let point = positions.after(value);
            (self.dominators.depth(point.block), point.position, value)
        };
        let is_variable =
            |value: Value| matches!(function[value].ty, Type::Integer(_)) && function.as_constant(value).is_none();
        let mut tests = FxHashMap::<Value, Vec<(Point, Value)>>::default();
        for &test in self.dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block)) {
            if let Some((operator, &[left, right])) = function.operation(test)
                && matches!(operator.opcode, Opcode::ICmp(Predicate::Eq | Predicate::Ne))
                && left != right
                && is_variable(left)
                && is_variable(right)
            {
                let (older, younger) = if age(left) < age(right) { (left, right) } else { (right, left) };
                // Each use of undef may differ from the one that was tested.
                if self.ranger.definedness().is_never_undef(older) {
                    tests.entry(younger).or_default().push((positions.after(test), older));
                }
            }
        }
        tests.into_iter().map(|(younger, tests)| (younger, Scopes::new(self.dominators, tests))).collect()
    }

    fn older_equal(&self, tests: &Tests, user: Value, number: usize) -> Option<Finding> {
        let (old, point) = (self.function[user].operands[number], self.ranger.positions().before(user));
        let tests = tests.get(&old).filter(|_| self.function.can_replace_operand(user, old))?;
        let equal = |&older: &Value| Some((older, self.why_equal(old, older, point)?));
        let (new, why) = tests.visible(self.dominators, point).take(MAX_TESTS).find_map(equal)?;
        Some(Finding { old, new: Equal::Value(new), only: Some((user, number)), argument: Argument::From(why) })
    }

    fn why_equal(&self, old: Value, new: Value, point: Point) -> Option<Why> {
        let related = self.ranger.tested_relation(old, new, point);
        (related.relation == Relation::EQUAL).then_some(related.why)
    }
}
