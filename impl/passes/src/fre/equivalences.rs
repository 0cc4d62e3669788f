//! Conditional equivalences.
//!
//! Where a dominating condition shows that two integers are equal, their difference is 0, and the one defined later is
//! replaced by the one defined earlier. Values computed from either then become congruent. Pointers, and integers that
//! carry a pointer's provenance, are left alone, because equal addresses may belong to different objects.

use rustc_hash::FxHashMap;
use thimble_certificate::{Proof, Reason, Replacement, Rewrite};
use thimble_ir::{Dominators, Function, Point, Provenance, Scopes, Type, Value};
use thimble_ranger::{Argument, Ranger};
use thimble_word::{Opcode, Predicate, Relation};

use crate::replace;
use crate::rounds::{Applied, Checked, Rounds};

/// How many tests of one value are tried at a use, the nearest first.
const MAX_TESTS: usize = 4;

struct Finding {
    old: Value,
    /// The replacement, or `None` for the constant 0.
    new: Option<Value>,
    only: Option<(Value, usize)>,
    argument: Argument,
}

/// A comparison of two integer variables for equality, and those two.
type Test = (Value, [Value; 2]);

pub(super) fn run(function: &mut Function, rounds: &mut Rounds<'_, '_>) -> Checked<bool> {
    let tests: Vec<Test> = function.all_instructions().filter_map(|value| as_test(function, value)).collect();
    if tests.is_empty() {
        return Ok(false);
    }
    let dominators = function.dominators();
    let ranger = Ranger::new(function, &dominators, rounds.ranger_settings().ignoring_loops(true));
    let findings = Finder::new(function, &dominators, &ranger, &tests).find();
    let (proofs, facts) = rounds.certify(&ranger, findings.iter().map(|finding| &finding.argument));
    rounds.note_budget(&ranger);
    Ok(!rounds.apply(function, findings.into_iter().zip(proofs).collect(), facts, apply)?.is_empty())
}

fn as_test(function: &Function, value: Value) -> Option<Test> {
    let (operator, &[left, right]) = function.operation(value)? else { return None };
    let is_variable =
        |value: Value| matches!(function[value].ty, Type::Integer(_)) && function.as_constant(value).is_none();
    let is_equality = matches!(operator.opcode, Opcode::ICmp(Predicate::Eq | Predicate::Ne));
    (is_equality && left != right && is_variable(left) && is_variable(right)).then_some((value, [left, right]))
}

fn apply(function: &mut Function, plans: &[(Finding, Proof)]) -> Applied {
    let replacement = |(finding, proof): &(Finding, Proof)| {
        let new = finding.new.unwrap_or_else(|| function.integer(function[finding.old].ty, 0));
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
    /// For each value, the earlier values that it is compared with, each in scope from its comparison onward.
    tests: FxHashMap<Value, Scopes<Value>>,
}

impl<'a> Finder<'a> {
    fn new(function: &'a Function, dominators: &'a Dominators, ranger: &'a Ranger<'a>, tests: &[Test]) -> Self {
        let positions = ranger.positions();
        let age = |value: Value| {
            let point = positions.after(value);
            (dominators.depth(point.block), point.position, value)
        };
        let mut elders = FxHashMap::<Value, Vec<(Point, Value)>>::default();
        for &(test, [left, right]) in
            tests.iter().filter(|(test, _)| dominators.is_reachable(positions.after(*test).block))
        {
            let (older, younger) = if age(left) < age(right) { (left, right) } else { (right, left) };
            elders.entry(younger).or_default().push((positions.after(test), older));
        }
        let tests = elders.into_iter().map(|(younger, tests)| (younger, Scopes::new(dominators, tests))).collect();
        Self { function, dominators, ranger, tests }
    }

    fn find(&self) -> Vec<Finding> {
        let (function, mut findings) = (self.function, Vec::new());
        let users = self.dominators.reverse_postorder().iter().flat_map(|&block| function.instructions(block));
        for &user in users.filter(|&&user| !function[user].is_phi() && !function[user].is_debug()) {
            if let Some(finding) = self.cancelled(user) {
                findings.push(finding);
            } else {
                findings.extend((0..function[user].operands.len()).filter_map(|number| self.older_equal(user, number)));
            }
        }
        let provenance = Provenance::default();
        findings.retain(|finding| !provenance.is_carried_by(function, finding.old));
        findings
    }

    /// Finds that a `sub` or `xor` of two equal values is 0. Unlike a substitution, this is valid even if they may be
    /// undef.
    fn cancelled(&self, value: Value) -> Option<Finding> {
        let (operator, &[left, right]) = self.function.operation(value)? else { return None };
        let point = self.ranger.positions().before(value);
        let is_tested = |younger, older| self.elders(younger, point).any(|elder| elder == older);
        if !matches!(operator.opcode, Opcode::Sub | Opcode::Xor) || !(is_tested(left, right) || is_tested(right, left))
        {
            return None;
        }
        let known = Some(self.ranger.range_of(value)).filter(|known| known.range.as_constant() == Some(0))?;
        Some(Finding { old: value, new: None, only: None, argument: Argument::From(known.why) })
    }

    fn older_equal(&self, user: Value, number: usize) -> Option<Finding> {
        let (old, point) = (self.function[user].operands[number], self.ranger.positions().before(user));
        let finding = |older: Value| {
            // Each use of undef may differ from the one that was tested.
            let is_usable =
                self.function.can_replace_operand(user, old) && self.ranger.definedness().is_never_undef(older);
            let related = is_usable.then(|| self.ranger.tested_relation(old, older, point))?;
            let (only, argument) = (Some((user, number)), Argument::From(related.why));
            (related.relation == Relation::EQUAL).then_some(Finding { old, new: Some(older), only, argument })
        };
        self.elders(old, point).find_map(finding)
    }

    fn elders(&self, value: Value, point: Point) -> impl Iterator<Item = Value> {
        self.tests
            .get(&value)
            .into_iter()
            .flat_map(move |tests| tests.visible(self.dominators, point))
            .take(MAX_TESTS)
            .copied()
    }
}
