//! The half of the check that proves claims, and the facts that they cite, about the original function.
//!
//! A goal is proved for an arbitrary moment at which execution is at a given program point. A path, or a proof by
//! cases, says how execution got there, as a list of *frames*: first the goal's own, then one for each edge that was
//! taken, going back in time. A premise is assumed in each frame where it is known to hold.
//!
//! All facts are proved together, by induction on time. In the goal's own frame, a proof may cite a fact at a strictly
//! dominating point, or a lower-numbered fact at the same point. Every other frame is earlier in time, so there it may
//! cite any dominating fact, even the one being proved. This is why loops need no unrolling.

mod encode;
mod linear;

use rustc_hash::FxHashMap;
use thimble_certificate::{Fact, Premise, Proof, Refutation, Statement};
use thimble_ir::{Block, Edge, Point, Value};
use thimble_smt::{Answer, Solver, Terms};
use thimble_symbolic::Subject;

use encode::Encoder;

/// How many edges back a proof may reach.
pub(crate) const MAX_FRAMES: usize = 64;

/// What is to be proved. Each also holds if its first value is poison.
#[derive(Clone)]
pub(crate) enum Goal {
    /// The condition of the edge's source is one of these cases, or selects the edge.
    Takes {
        cases: Vec<u128>,
        otherwise: Edge,
    },
    /// A pointer is the address of a block.
    IsAddress(Value, Block),
    IsConstant(Value, u128),
    /// The second value is not poison, and equals the first.
    IsRefinedBy(Value, Value),
    Holds(Statement),
    Trivial,
}

/// A goal that the rewrite rests on.
pub(crate) struct Claim<'a> {
    /// Its number in the certificate.
    pub number: usize,
    pub goal: Goal,
    pub point: Point,
    /// The edge that is being taken from `point`, if the goal is for a phi's input.
    pub edge: Option<Edge>,
    /// The edges that led there, the last first.
    pub path: &'a [Edge],
    pub proof: &'a Proof,
}

/// A moment of a run: at a point and, if that is the end of a block, perhaps known to take an edge.
#[derive(Clone, Copy)]
struct Frame {
    point: Point,
    edge: Option<Edge>,
}

/// Proves the claims and what they cite. Returns the numbers of those that rest on something unknown.
pub(crate) fn prove(
    subject: &Subject<'_>,
    claims: &[Claim<'_>],
    facts: &[Fact],
    solver: &mut Solver,
) -> Result<Vec<usize>, Refutation> {
    let mut prover = Prover { subject, facts, solver, citers: FxHashMap::default(), pending: Vec::new() };
    let mut unknown = Vec::new();
    for claim in claims {
        if !prover.prove_claim(claim)? {
            unknown.push(Item::Claim(claim.number));
        }
    }
    while let Some(number) = prover.pending.pop() {
        if !prover.prove_fact(number)? {
            unknown.push(Item::Fact(number));
        }
    }
    let mut withdrawn = Vec::new();
    while let Some(item) = unknown.pop() {
        match item {
            Item::Claim(number) => withdrawn.push(number),
            Item::Fact(number) => unknown.extend(prover.citers.remove(&number).unwrap_or_default()),
        }
    }
    withdrawn.sort_unstable();
    withdrawn.dedup();
    Ok(withdrawn)
}

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Claim(usize),
    Fact(usize),
}

impl Item {
    fn refuted(self) -> Refutation {
        match self {
            Self::Claim(number) => Refutation::FalseClaim(number),
            Self::Fact(number) => Refutation::FalseFact(number),
        }
    }
}

struct Prover<'a> {
    subject: &'a Subject<'a>,
    facts: &'a [Fact],
    solver: &'a mut Solver,
    /// For each fact that has been assumed, what assumed it.
    citers: FxHashMap<usize, Vec<Item>>,
    /// The facts that have been assumed and not yet proved.
    pending: Vec<usize>,
}

/// Each method tells whether its goal was proved; if not, it is unknown.
impl Prover<'_> {
    fn prove_claim(&mut self, claim: &Claim<'_>) -> Result<bool, Refutation> {
        if !self.subject.dominators.is_reachable(claim.point.block) {
            return Ok(true);
        }
        let mut frames = vec![Frame { point: claim.point, edge: claim.edge }];
        for &edge in claim.path {
            let function = self.subject.function;
            let is_next = function.has_edge(edge) && function.target(edge) == frames[frames.len() - 1].point.block;
            if !is_next || !self.subject.dominators.is_reachable(function.source(edge)) {
                return Err(Refutation::Malformed("a path is not connected"));
            }
            frames.push(Frame { point: Point::end(function.source(edge)), edge: Some(edge) });
        }
        self.follow(Item::Claim(claim.number), &claim.goal, &mut frames, claim.proof)
    }

    fn prove_fact(&mut self, number: usize) -> Result<bool, Refutation> {
        let Fact { point, statement, proof } = &self.facts[number];
        self.follow(
            Item::Fact(number),
            &Goal::Holds(statement.clone()),
            &mut vec![Frame { point: *point, edge: None }],
            proof,
        )
    }

    fn follow(&mut self, item: Item, goal: &Goal, frames: &mut Vec<Frame>, proof: &Proof) -> Result<bool, Refutation> {
        let (join, cases) = match proof {
            _ if frames.len() > MAX_FRAMES => return Ok(false),
            Proof::From(premises) => return self.derive(item, goal, frames, premises),
            Proof::Linear(derivation) => return linear::check(self, item, goal, frames, derivation).map(|()| true),
            Proof::Cases { join, cases } => (*join, cases),
        };
        let Subject { function, dominators, .. } = self.subject;
        let here = frames[frames.len() - 1].point.block;
        if !function.has_block(join) || join == function.entry() || !dominators.dominates(join, here) {
            return Err(Refutation::Malformed("a proof by cases names a block that the run need not have entered"));
        }
        let proofs: FxHashMap<Edge, &Proof> = cases.iter().map(|(edge, proof)| (*edge, proof)).collect();
        for &edge in function.incoming(join).iter().filter(|&&edge| dominators.is_reachable(function.source(edge))) {
            let case = proofs.get(&edge).ok_or(Refutation::Malformed("a proof by cases lacks an edge"))?;
            frames.push(Frame { point: Point::end(function.source(edge)), edge: Some(edge) });
            let is_proved = self.follow(item, goal, frames, case)?;
            frames.pop();
            if !is_proved {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn derive(&mut self, item: Item, goal: &Goal, frames: &[Frame], premises: &[Premise]) -> Result<bool, Refutation> {
        let terms = Terms::default();
        let mut encoder = Encoder::new(self.subject, frames, premises, &terms);
        encoder.deny(goal);
        for &premise in premises {
            self.validate(premise)?;
            for (number, &frame) in frames.iter().enumerate() {
                if self.holds(premise, frame, (number == 0).then_some(item)) {
                    encoder.assume(premise, number, self.facts);
                    self.cite(premise, item);
                }
            }
        }
        let is_complete = encoder.is_complete();
        match self.solver.solve(terms.query(encoder.finish())) {
            Answer::Impossible => Ok(true),
            Answer::Possible if is_complete => Err(item.refuted()),
            _ => Ok(false),
        }
    }

    fn validate(&self, premise: Premise) -> Result<(), Refutation> {
        let function = self.subject.function;
        let is_sound = match premise {
            Premise::Definition(value) => function.has_value(value) && function[value].ty.width().is_some(),
            Premise::Executed(value) => function.block_of(value).is_some(),
            Premise::Taken(edge) => function.has_edge(edge),
            Premise::Fact(number) => self.facts.get(number).is_some_and(|fact| self.is_well_formed(fact)),
        };
        if is_sound {
            Ok(())
        } else {
            Err(Refutation::Malformed("a premise names something that does not exist there"))
        }
    }

    fn is_well_formed(&self, fact: &Fact) -> bool {
        let (subject, function) = (self.subject, self.subject.function);
        let is_modelled = |value: Value| subject.is_modelled_at(value, fact.point);
        subject.dominators.is_reachable(fact.point.block)
            && match fact.statement {
                Statement::Within { value, ref intervals, zeros, ones } => {
                    let fits = |pattern: u128| {
                        function[value].ty.width().is_some_and(|width| pattern <= thimble_word::mask(width))
                    };
                    is_modelled(value)
                        && fits(zeros | ones)
                        && intervals.iter().all(|&(low, high)| low <= high && fits(high))
                }
                Statement::Related(left, _, right) => {
                    is_modelled(left) && is_modelled(right) && function[left].ty.width() == function[right].ty.width()
                }
                Statement::Linear(ref invariant) => {
                    invariant.is_well_formed(function) && invariant.values().all(|it| subject.exists_at(it, fact.point))
                }
                Statement::Unreachable => true,
            }
    }

    /// Whether a premise is known to hold in a frame. `goal_of` is set in the goal's own frame.
    fn holds(&self, premise: Premise, frame: Frame, goal_of: Option<Item>) -> bool {
        let Subject { function, dominators, .. } = self.subject;
        match premise {
            Premise::Definition(value) | Premise::Executed(value) => self.subject.exists_at(value, frame.point),
            Premise::Taken(edge) => {
                let target = function.target(edge);
                frame.edge == Some(edge)
                    || (dominators.dominates(target, frame.point.block)
                        && dominators.sole_entry(function, target) == Some(edge))
            }
            Premise::Fact(number) => {
                let point = self.facts[number].point;
                let is_circular = point == frame.point && matches!(goal_of, Some(Item::Fact(own)) if own <= number);
                dominators.point_dominates(point, frame.point) && !is_circular
            }
        }
    }

    fn cite(&mut self, premise: Premise, item: Item) {
        if let Premise::Fact(number) = premise {
            let citers = self.citers.entry(number).or_insert_with(|| {
                self.pending.push(number);
                Vec::new()
            });
            citers.push(item);
        }
    }
}
