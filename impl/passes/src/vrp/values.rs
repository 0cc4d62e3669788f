//! Finds the values that can be replaced by something simpler.

pub(super) mod remarks;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::linear::floats::FloatOperation;
use thimble_certificate::{Proof, Reason, Replacement, Rewrite};
use thimble_ir::{Block, Dominators, Function, Inst, LoopNest, MetadataKind, Node, Op, Point, Provenance, Type, Value};
use thimble_ranger::{Argument, Known, Ranger, Relations, Why};
use thimble_word::{Opcode, Operator};

use super::cases;
use crate::replace;
use crate::rounds::Applied;

pub(super) struct Finding {
    old: Value,
    new: Simpler,
    /// The one use that this is for, if it is not for all.
    only: Option<(Value, usize)>,
    pub argument: Argument,
}

#[derive(Clone, Copy)]
enum Simpler {
    Constant(u128),
    /// An operand that the operation leaves as it is.
    Operand(Value),
    /// The arm that a select takes.
    Arm(Value),
    /// Plain arithmetic, in place of an intrinsic whose overflow flag is known.
    Plain(Operator),
}

pub(super) fn find(
    function: &Function,
    dominators: &Dominators,
    ranger: &Ranger<'_>,
    with_relations: bool,
) -> Vec<Finding> {
    let (is_replaced, ends_a_loop) = (vec![false; function.value_bound()], only_exit_tests(function, dominators));
    let (provenance, relations, second_relations, findings) = Default::default();
    let mut finder = Finder {
        function,
        dominators,
        ranger,
        with_relations,
        relations,
        second_relations,
        is_replaced,
        ends_a_loop,
        provenance,
        findings,
    };
    let reachable = || dominators.reverse_postorder().iter().copied().filter(|&block| !ranger.is_unreachable(block));
    let is_dead = replace::dead_instructions(function);
    for &value in reachable().flat_map(|block| function.instructions(block)).filter(|value| !is_dead[value.index()]) {
        finder.look_at_definition(value);
    }
    for block in reachable() {
        function.instructions(block).iter().for_each(|&user| finder.look_at_uses(user));
        finder.look_at_branch(block);
    }
    finder.findings
}

pub(super) fn apply(function: &mut Function, plans: &[(Finding, Proof)]) -> Applied {
    let mut replacements = Vec::new();
    for (finding, proof) in plans {
        let (new, reason) = match finding.new {
            Simpler::Constant(pattern) => {
                (function.integer(function[finding.old].ty, pattern), Reason::Equal(proof.clone()))
            }
            Simpler::Operand(operand) => (operand, Reason::Equal(proof.clone())),
            Simpler::Arm(arm) => (arm, Reason::Chosen(proof.clone())),
            Simpler::Plain(operator) => (create_plain(function, finding.old, operator), Reason::SameOperation),
        };
        replacements.push(Replacement { old: finding.old, new, only: finding.only, reason });
    }
    replace::apply(function, &replacements);
    Applied { rewrite: Rewrite::Replace(replacements), plan_of_claim: (0..plans.len()).collect() }
}

fn create_plain(function: &mut Function, field: Value, operator: Operator) -> Value {
    let operands = &function[function[field].operands[0]].operands[..2];
    let Node { ty, name, attachments, .. } = &function[field];
    let (name, attachments) = (name.clone(), attachments.filtered(|kind| kind.is(MetadataKind::Debug)));
    function.create(Node { name, attachments, ..Node::new(Op::Integer(operator), *ty, operands) })
}

/// The conditions that are the only exit test of a loop. In a loop that both repeats and terminates, such a condition
/// takes both values, so the more expensive methods are not tried on it.
fn only_exit_tests(function: &Function, dominators: &Dominators) -> FxHashSet<Value> {
    let nest = LoopNest::new(function, dominators);
    let mut exits = FxHashMap::<Block, Option<Value>>::default();
    for &block in dominators.reverse_postorder() {
        if let Some(header) = nest.innermost(block).filter(|_| nest.is_exiting(function, block)) {
            exits.entry(header).and_modify(|only| *only = None).or_insert(function.condition(block));
        }
    }
    exits.into_values().flatten().collect()
}

fn is_comparison(function: &Function, value: Value) -> bool {
    let compares = |(operator, _): (Operator, _)| matches!(operator.opcode, Opcode::ICmp(_) | Opcode::Overflows(_));
    let is_of_floats = || FloatOperation::of(function, value).is_some();
    function[value].ty == Type::BOOLEAN
        && function[value].is_removable()
        && function.operation(value).map_or_else(is_of_floats, compares)
}

fn select_operands(function: &Function, value: Value) -> Option<&[Value; 3]> {
    let node = &function[value];
    node.operands.first_chunk().filter(|_| matches!(node.op, Op::Integer(Operator { opcode: Opcode::Select, .. })))
}

struct Finder<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    ranger: &'a Ranger<'a>,
    with_relations: bool,
    /// Made when first needed.
    relations: Option<Relations<'a>>,
    /// A separate instance for the proofs that only a checker needs, so that they do not use up the fuel of
    /// `relations`.
    second_relations: Option<Relations<'a>>,
    is_replaced: Vec<bool>,
    ends_a_loop: FxHashSet<Value>,
    provenance: Provenance,
    findings: Vec<Finding>,
}

impl Finder<'_> {
    fn look_at_definition(&mut self, value: Value) {
        let found = self.as_constant(value).or_else(|| self.as_arm(value, self.ranger.positions().before(value)));
        let point = self.ranger.positions().after(value);
        let found = match found.or_else(|| self.as_operand(value)).or_else(|| self.as_plain(value)) {
            Some((new @ Simpler::Constant(pattern), why)) if is_comparison(self.function, value) => {
                Some((new, self.easiest_argument(value, pattern == 1, point, why)))
            }
            Some((new, why)) => Some((new, Argument::From(why))),
            None if is_comparison(self.function, value) => {
                self.by_relations(value, point).map(|(outcome, argument)| (Simpler::Constant(outcome.into()), argument))
            }
            None => None,
        };
        if let Some((new, argument)) = found {
            self.is_replaced[value.index()] = true;
            self.findings.push(Finding { old: value, new, only: None, argument });
        }
    }

    fn by_relations(&mut self, condition: Value, point: Point) -> Option<(bool, Argument)> {
        (self.with_relations && !self.ends_a_loop.contains(&condition))
            .then(|| self.relations.get_or_insert_with(|| Relations::new(self.ranger)).decide(condition, point))?
    }

    /// The ranger's proof of a condition's outcome, or a linear proof if that may save the SMT solver a wide
    /// multiplication.
    fn easiest_argument(&mut self, condition: Value, outcome: bool, point: Point, why: Why) -> Argument {
        let is_hard = self.ranger.rests_on_wide_arithmetic(why);
        is_hard
            .then(|| {
                self.second_relations.get_or_insert_with(|| Relations::new(self.ranger)).prove(
                    condition,
                    outcome,
                    point,
                    &[],
                )
            })
            .flatten()
            .unwrap_or(Argument::From(why))
    }

    fn as_constant(&self, value: Value) -> Option<(Simpler, Why)> {
        let node = &self.function[value];
        if !matches!(node.ty, Type::Integer(_)) || !node.is_removable() {
            return None;
        }
        let is_test = node.ty.width() == Some(1) && !self.ends_a_loop.contains(&value);
        self.constant(value, if is_test { self.ranger.thorough_range_of(value) } else { self.ranger.range_of(value) })
    }

    fn constant(&self, value: Value, known: Known) -> Option<(Simpler, Why)> {
        let pattern = known.range.as_constant().filter(|_| !self.provenance.is_carried_by(self.function, value))?;
        Some((Simpler::Constant(pattern), known.why))
    }

    fn as_arm(&self, value: Value, point: Point) -> Option<(Simpler, Why)> {
        self.arm_by(value, |condition| self.ranger.range_at(condition, point)).or_else(|| self.as_only_arm(value))
    }

    /// The arm that can replace a select, because the other arm is the same value, undef or poison.
    fn as_only_arm(&self, value: Value) -> Option<(Simpler, Why)> {
        let &[_, if_true, if_false] = select_operands(self.function, value)?;
        let is_only = |&(arm, other): &(Value, Value)| {
            (arm == other || self.function.as_constant(other).is_some() && self.function.as_integer(other).is_none())
                && self.ranger.definedness().gives_way_to(self.function, other, arm)
        };
        let (arm, _) = [(if_true, if_false), (if_false, if_true)].into_iter().find(is_only)?;
        Some((Simpler::Arm(arm), Why::NOTHING))
    }

    fn arm_by(&self, value: Value, range: impl FnOnce(Value) -> Known) -> Option<(Simpler, Why)> {
        let &[condition, if_true, if_false] = select_operands(self.function, value)?;
        let Known { range, why } = range(condition);
        Some((Simpler::Arm(if range.as_constant()? == 1 { if_true } else { if_false }), why))
    }

    fn as_operand(&self, value: Value) -> Option<(Simpler, Why)> {
        let (operand, why) = self.ranger.unchanged_operand(value)?;
        let thaws = self.function.operation(value).is_some_and(|(operator, _)| operator.opcode == Opcode::Freeze);
        let keeps_provenance = thaws && self.function.as_constant(operand).is_none();
        if !keeps_provenance && self.provenance.is_carried_by(self.function, value) {
            return None;
        }
        // An equality with a constant can be stated only for an integer or null.
        if self.function.as_constant(operand).is_some() && self.function.as_integer(operand).is_none() {
            return None;
        }
        // Each use of undef may see a different value. The operation restricts one such value, but after the
        // replacement its users could see any.
        self.ranger.definedness().is_never_undef(operand).then_some((Simpler::Operand(operand), why))
    }

    fn as_plain(&self, value: Value) -> Option<(Simpler, Why)> {
        let (operator, _) = self.function.operation(value)?;
        let is_first_field = matches!(self.function[value].inst()?, Inst::ExtractValue(indices) if indices == &[0]);
        (is_first_field && self.ranger.is_overflow_known(value)).then_some((Simpler::Plain(operator), Why::NOTHING))
    }

    /// Replaces an instruction's use of a select or a condition, if a dominating test decides it at that use.
    fn look_at_uses(&mut self, user: Value) {
        let (function, ranger) = (self.function, self.ranger);
        if function[user].is_debug() || self.is_replaced[user.index()] {
            return;
        }
        let point = ranger.positions().before(user);
        for (number, &old) in function[user].operands.iter().enumerate() {
            let edge = function[user].is_phi().then(|| function.incoming(point.block)[number]);
            let is_elsewhere = edge.is_some() || function.block_of(old) != Some(point.block);
            if self.is_replaced[old.index()] || !is_elsewhere || !self.may_be_narrower_at_use(user, old, edge) {
                continue;
            }
            let range =
                |value| edge.map_or_else(|| ranger.range_at(value, point), |edge| ranger.range_on_edge(value, edge));
            let is_condition = function[old].ty.width() == Some(1) && function.as_constant(old).is_none();
            let constant = is_condition.then(|| self.constant(old, range(old))).flatten();
            if let Some((new, why)) = constant.or_else(|| self.arm_by(old, range)) {
                self.findings.push(Finding { old, new, only: Some((user, number)), argument: Argument::From(why) });
            }
        }
    }

    fn may_be_narrower_at_use(&self, user: Value, old: Value, edge: Option<thimble_ir::Edge>) -> bool {
        let function = self.function;
        edge.is_none_or(|edge| self.dominators.is_reachable(function.source(edge)))
            && !matches!(function[user].op, Op::Branch)
            && function.can_replace_operand(user, old)
    }

    /// Replaces a branch's condition by a constant, if it has that value on every path to the branch.
    fn look_at_branch(&mut self, block: Block) {
        let (function, branch) = (self.function, self.function.terminator(block));
        let Some(old) = function.condition(block).filter(|_| matches!(function[branch].op, Op::Branch)) else { return };
        if self.is_replaced[old.index()] || function.as_constant(old).is_some() {
            return;
        }
        let (choices, point) = (self.ranger.choices(block), self.ranger.positions().before(branch));
        let decided = match choices.successors[..] {
            [successor] => Some((successor, self.easiest_argument(old, successor == 0, point, choices.why))),
            [_, _] if !self.ends_a_loop.contains(&old) => {
                // A comparison in this block has been asked about already.
                let is_new = !is_comparison(function, old) || function.block_of(old) != Some(block);
                cases::decide(function, self.dominators, self.ranger, block).or_else(|| {
                    let (outcome, argument) = is_new.then(|| self.by_relations(old, point))??;
                    Some((u32::from(!outcome), argument))
                })
            }
            _ => None,
        };
        if let Some((successor, argument)) = decided {
            self.findings.push(Finding {
                old,
                new: Simpler::Constant((successor == 0).into()),
                only: Some((branch, 0)),
                argument,
            });
        }
    }
}
