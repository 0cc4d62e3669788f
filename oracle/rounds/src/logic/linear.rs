//! Replays a linear derivation: each rule must apply, each case must be refuted, and each linear combination must yield
//! a contradiction.
//!
//! A variable denotes one dynamic instance of its value, chosen as follows. Walk back in time from the goal: from each
//! block to the predecessor that execution came from or, if it came along a retreating edge, to the last execution of
//! the block's immediate dominator. This *trail* contains no block twice, since reverse postorder numbers decrease
//! along it, and it contains the latest execution of every dominator of its blocks. A value denotes its instance on the
//! trail, and a rule applies if the frames show that the value or edge it is about lies on the trail.

use thimble_certificate::linear::{Clause, Constraint, Derivation, Rule, Sum, bounds};
use thimble_certificate::{Premise, Refutation, Statement};
use thimble_ir::{Block, Edge, Op, Point, Value};
use thimble_symbolic::Subject;

use super::{Frame, Goal, Item, Prover};

/// How many rules deep a derivation may split.
const MAX_DEPTH: usize = 512;

const INAPPLICABLE: Refutation = Refutation::Malformed("a linear rule does not apply there");

/// Checks that a derivation refutes the denial of a goal.
pub(super) fn check(
    prover: &mut Prover<'_>,
    item: Item,
    goal: &Goal,
    frames: &[Frame],
    derivation: &Derivation,
) -> Result<(), Refutation> {
    let Subject { function, dominators, .. } = prover.subject;
    let mut trail: Vec<_> = frames.iter().enumerate().map(|(number, &frame)| (frame, number == 0)).collect();
    let denial = match (goal, frames) {
        // A fact at the start of a block is proved on each incoming edge, with phis replaced by their inputs.
        (Goal::Holds(Statement::Linear(invariant)), &[own, Frame { edge: Some(edge), .. }])
            if own.point == Point::start(function.target(edge)) =>
        {
            trail.remove(0);
            invariant.before(function, edge).as_ref().map(Clause::denying)
        }
        _ if frames[1..].iter().filter_map(|frame| frame.edge).any(|edge| dominators.is_retreating(function, edge)) => {
            None
        }
        (Goal::Holds(Statement::Linear(invariant)), _) => Some(Clause::denying(invariant)),
        (&Goal::IsConstant(value, pattern), _) => Clause::denying_constant(function, value, pattern),
        (&Goal::Takes { ref cases, otherwise }, _) if cases.is_empty() => denying_edge(prover.subject, otherwise),
        _ => None,
    };
    let denial = denial.ok_or(Refutation::Malformed("a linear derivation is for a goal that is not linear"))?;
    Replay { prover, item, denial, trail, assumed: Vec::new() }.refute(derivation, 0)
}

/// That a two-way branch does not take an edge.
fn denying_edge(subject: &Subject<'_>, edge: Edge) -> Option<Clause> {
    let (function, block) = (subject.function, subject.function.source(edge));
    let (Op::Branch, &[successor]) = (&function[function.terminator(block)].op, function.successor_numbers(edge))
    else {
        return None;
    };
    Clause::denying_constant(function, function.condition(block)?, (successor == 0).into())
}

struct Replay<'a, 'p> {
    prover: &'a mut Prover<'p>,
    item: Item,
    denial: Clause,
    /// The frames that are known to be on the trail, each with whether it is the goal's own frame. Execution left every
    /// other frame along that frame's edge.
    trail: Vec<(Frame, bool)>,
    assumed: Vec<Constraint>,
}

impl Replay<'_, '_> {
    fn refute(&mut self, derivation: &Derivation, depth: usize) -> Result<(), Refutation> {
        let (rule, derivations) = match derivation {
            _ if depth > MAX_DEPTH => return Err(Refutation::Malformed("a linear derivation is too deep")),
            Derivation::Combination(parts) if self.is_contradiction(parts) == Some(true) => return Ok(()),
            Derivation::Combination(_) => return Err(self.item.refuted()),
            Derivation::Split(Rule::Join(join), derivations) => return self.by_edges(*join, derivations, depth),
            Derivation::Split(rule, derivations) => (rule, derivations),
        };
        let clause =
            self.clause(rule)?.filter(|clause| clause.cases().len() == derivations.len()).ok_or(INAPPLICABLE)?;
        for (case, derivation) in clause.cases().iter().zip(derivations) {
            let height = self.assumed.len();
            self.assumed.extend_from_slice(case);
            self.refute(derivation, depth + 1)?;
            self.assumed.truncate(height);
        }
        Ok(())
    }

    fn by_edges(&mut self, join: Block, derivations: &[Derivation], depth: usize) -> Result<(), Refutation> {
        let Subject { function, dominators, .. } = self.prover.subject;
        let is_on_trail = function.has_block(join)
            && join != function.entry()
            && self.trail.iter().any(|(frame, _)| dominators.dominates(join, frame.point.block));
        if !is_on_trail {
            return Err(INAPPLICABLE);
        }
        let edges =
            function.incoming(join).iter().copied().filter(|&edge| dominators.is_reachable(function.source(edge)));
        if edges.clone().count() != derivations.len()
            || edges.clone().any(|edge| dominators.is_retreating(function, edge))
        {
            return Err(INAPPLICABLE);
        }
        for (edge, derivation) in edges.zip(derivations) {
            self.trail.push((Frame { point: Point::end(function.source(edge)), edge: Some(edge) }, false));
            self.refute(derivation, depth + 1)?;
            self.trail.pop();
        }
        Ok(())
    }

    /// The clause of a rule, if that applies.
    fn clause(&mut self, rule: &Rule) -> Result<Option<Clause>, Refutation> {
        let function = self.prover.subject.function;
        let applies = match *rule {
            Rule::Denial => return Ok(Some(self.denial.clone())),
            Rule::Fact(number, sign) => {
                let premise = Premise::Fact(number);
                if !self.holds(premise)? {
                    return Ok(None);
                }
                self.prover.cite(premise, self.item);
                return Ok(Clause::of_fact(function, number, &self.prover.facts[number].statement, sign));
            }
            Rule::Definition(value, _) | Rule::Promises(value, _) | Rule::Readings(value) | Rule::Image(value, _) => {
                self.exists(value)
            }
            Rule::Choice(value, operand) | Rule::Input(value, operand, _) => {
                self.exists(value) && (!function[value].is_phi() || self.has_read(value, operand))
            }
            Rule::Taken(edge) => self.holds(Premise::Taken(edge))?,
            Rule::Assumed(call) => self.holds(Premise::Executed(call))?,
            Rule::Cut(_) => true,
            Rule::Join(_) => false,
        };
        Ok(applies.then(|| Clause::of(function, rule)).flatten())
    }

    fn exists(&self, value: Value) -> bool {
        self.trail.iter().any(|(frame, _)| self.prover.subject.exists_at(value, frame.point))
    }

    fn holds(&self, premise: Premise) -> Result<bool, Refutation> {
        self.prover.validate(premise)?;
        Ok(self.trail.iter().any(|&(frame, is_own)| self.prover.holds(premise, frame, is_own.then_some(self.item))))
    }

    /// Whether the trail enters a phi's block along the edge of this operand.
    fn has_read(&self, phi: Value, operand: usize) -> bool {
        let Subject { function, dominators, .. } = self.prover.subject;
        let edge = function.block_of(phi).and_then(|block| function.incoming(block).get(operand));
        edge.is_some_and(|&edge| {
            !dominators.is_retreating(function, edge)
                && self.trail.iter().any(|&(frame, is_own)| !is_own && frame.edge == Some(edge))
        })
    }

    /// Whether a linear combination of assumed constraints is contradictory. Each part yields a non-negative sum, so
    /// their total must be non-negative too, which is impossible if it is negative over the variables' whole ranges.
    fn is_contradiction(&self, parts: &[(i128, Constraint)]) -> Option<bool> {
        let mut total = Sum::default();
        for (factor, constraint) in parts {
            let bound = if *factor > 0 { constraint.low() } else { constraint.high() };
            let bound = bound.filter(|_| self.assumed.contains(constraint))?;
            total =
                total.checked_plus(*factor, constraint.sum())?.checked_plus(factor.checked_neg()?, &bound.into())?;
        }
        let (_, greatest) = total.limits(|variable| bounds(self.prover.subject.function, variable))?;
        Some(greatest < 0)
    }
}
