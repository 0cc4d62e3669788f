//! A portfolio solver for formulas that are too hard for any one method. It tries several, with growing budgets.
//!
//! A method may be given an over-approximation of the formula. So "unsatisfiable" from any method is valid, but a
//! solution counts only after the real formula has been evaluated on it. Every budget is in steps, and Z3 starts afresh
//! each time.

mod plan;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::smtlib::{self, Theory};
use crate::term::{Id, Query, Term, Truth};
use crate::{Answer, Evaluator, Script, bdd, size};

/// What one unit of effort gives a BDD, Z3 on bits, and Z3 on integers.
const BDD_STEPS: usize = 100_000;
const VECTOR_STEPS: u32 = 600_000;
const INTEGER_STEPS: u32 = 600_000;
/// How many gates may be bit-blasted per unit of effort, and at most. Z3's own budget barely counts bit-blasting.
const GATES: u64 = 40_000;
const MAX_GATES: u64 = 600_000;
/// The step limit of any BDD. Each step needs about fifty bytes.
const MAX_BDD_STEPS: usize = 8_000_000;

/// How much each method may spend. A unit is roughly a tenth of a second.
pub type Effort = u32;

/// The efforts that are worth trying one after another.
pub fn efforts(most: Effort) -> impl Iterator<Item = Effort> {
    std::iter::successors(Some(1), |effort: &Effort| effort.checked_mul(4)).take_while(move |&effort| effort <= most)
}

/// What is known of a formula.
#[derive(Clone)]
pub enum Decision {
    /// It has no solution.
    Impossible(Proof),
    /// It holds for these values of the variables that were asked about.
    Possible(Vec<u128>),
    /// The budget ran out.
    Unknown,
}

/// Queries that have no solution, and that together cover a formula.
#[derive(Clone)]
pub struct Proof(Rc<[(Query, Theory)]>);

impl Proof {
    /// Each as an SMT-LIB script that stands alone.
    pub fn scripts(&self) -> impl Iterator<Item = String> {
        let script = |(query, theory): &(Query, Theory)| {
            format!("(set-logic {})\n{}(check-sat)\n", theory.logic(), smtlib::commands(query, *theory))
        };
        self.0.iter().map(script)
    }
}

/// One way to attack a formula.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Bdd,
    Z3(Theory),
}

impl Method {
    /// Beyond this, more effort hardly ever helps it.
    fn most_effort(self) -> Effort {
        match self {
            Self::Bdd => 4,
            Self::Z3(Theory::Nonlinear) => 16,
            Self::Z3(Theory::Linear | Theory::Vectors) => Effort::MAX,
        }
    }
}

/// One method applied to one form of the formula, with its progress so far.
struct Attack<'t> {
    method: Method,
    /// An over-approximation: it is satisfiable if the formula is.
    form: Truth<'t>,
    split: Option<plan::Split<'t>>,
    /// The cases that have been shown impossible.
    settled: Vec<(Query, Theory)>,
    /// The greatest effort that it has failed with, or is not worth trying with.
    failed_with: Effort,
}

/// Decides formulas over one table of terms, and remembers how far it got with each.
pub struct Prover<'t> {
    /// How much more effort may be spent on attempts that decide nothing.
    pub budget: Effort,
    attacks: FxHashMap<Id, Vec<Attack<'t>>>,
    proofs: FxHashMap<Id, Proof>,
}

impl<'t> Prover<'t> {
    /// A prover that gives up once it has spent `budget` on attempts that decided nothing.
    pub fn new(budget: Effort) -> Self {
        Self { budget, attacks: FxHashMap::default(), proofs: FxHashMap::default() }
    }

    /// As [`Self::decide`], with efforts that grow up to `most`.
    pub fn decide_within(&mut self, formula: Truth<'t>, wanted: &[Term<'t>], most: Effort) -> Decision {
        let mut decisions = efforts(most).map(|effort| self.decide(formula, wanted, effort));
        decisions.find(|decision| !matches!(decision, Decision::Unknown)).unwrap_or(Decision::Unknown)
    }

    /// Whether a formula has a solution. Each method that has not had so much effort yet gets it once.
    pub fn decide(&mut self, formula: Truth<'t>, wanted: &[Term<'t>], effort: Effort) -> Decision {
        if let Some(proof) = self.proofs.get(&formula.0.id) {
            return Decision::Impossible(proof.clone());
        }
        for attack in self.attacks.entry(formula.0.id).or_insert_with(|| plan::attacks(formula)) {
            if attack.failed_with >= effort.min(attack.method.most_effort()) || effort > self.budget {
                continue;
            }
            let decision = attack.run(formula, wanted, effort);
            match decision {
                Decision::Unknown => self.budget -= if attack.failed_with == effort { effort } else { 1 },
                Decision::Impossible(ref proof) => {
                    self.proofs.insert(formula.0.id, proof.clone());
                    return decision;
                }
                Decision::Possible(_) => return decision,
            }
        }
        Decision::Unknown
    }
}

impl<'t> Attack<'t> {
    fn run(&mut self, formula: Truth<'t>, wanted: &[Term<'t>], effort: Effort) -> Decision {
        let (terms, variables) = (formula.0.terms, formula.0.variables());
        // The cases share the effort, and a case that is already proved is not tried again.
        let cases = self.split.map_or(1, plan::Split::cases);
        let share = effort.div_ceil(cases.isqrt() as Effort / 4 + 1);
        while self.settled.len() < cases {
            let case = self.split.map_or(self.form, |split| split.case(self.form, self.settled.len()));
            let (query, places) = terms.query_with(case, &variables);
            let (theory, (answer, values)) = match self.method {
                _ if case.known() == Some(false) => (Theory::Vectors, (Answer::Impossible, Vec::new())),
                Method::Bdd => (Theory::Vectors, bdd::solve(&query, &places, bdd_steps(share))),
                Method::Z3(theory) => (theory, ask_z3(&query, &places, theory, share)),
            };
            match answer {
                Answer::Impossible => self.settled.push((query, theory)),
                Answer::Unknown => {
                    self.failed_with = effort;
                    return Decision::Unknown;
                }
                Answer::Possible => {
                    let mut found = Evaluator::new(terms, &variables, &[&[formula.0], wanted].concat()).run(&values);
                    if found.remove(0) == 1 {
                        return Decision::Possible(found);
                    }
                    // The solution is spurious because the abstraction is too coarse, so more effort would not help.
                    self.failed_with = Effort::MAX;
                    return Decision::Unknown;
                }
            }
        }
        Decision::Impossible(Proof(std::mem::take(&mut self.settled).into()))
    }
}

fn bdd_steps(effort: Effort) -> usize {
    (BDD_STEPS * effort as usize).min(MAX_BDD_STEPS)
}

/// Z3's answer, with the value of the variable at each place. One that has no place is zero.
fn ask_z3(query: &Query, places: &[Option<Id>], theory: Theory, effort: Effort) -> (Answer, Vec<u128>) {
    let steps = match theory {
        Theory::Vectors if size::gates(query) > (GATES * u64::from(effort)).min(MAX_GATES) => None,
        Theory::Vectors => Some(VECTOR_STEPS),
        Theory::Linear => Some(INTEGER_STEPS),
        // Z3 4.8 can ignore its budget on these.
        Theory::Nonlinear => Some(INTEGER_STEPS / 12).filter(|_| !crate::solver_version().starts_with("4.")),
    };
    let Some(steps) = steps else { return (Answer::Unknown, Vec::new()) };
    let variables: Vec<_> = places.iter().flatten().map(|&id| (smtlib::name(id), query[id as usize].width)).collect();
    let script = Script { logic: theory.logic(), text: &smtlib::commands(query, theory), variables: &variables };
    let (answer, values) = script.solve_alone(steps.saturating_mul(effort));
    let mut values = values.into_iter();
    (answer, places.iter().map(|place| place.and_then(|_| values.next()).unwrap_or(0)).collect())
}

/// Whether `outer` has a solution for which each of `inner` holds at all values of the variables `bound`, with the
/// values of `wanted` in the least one. Only a BDD is tried.
pub fn decide_for_all(
    (outer, inner, bound): (Truth<'_>, &[Truth<'_>], &[Term<'_>]),
    wanted: &[Term<'_>],
    effort: Effort,
) -> (Answer, Vec<u128>) {
    let roots: Vec<_> = inner.iter().map(|claim| claim.0).chain([outer.0]).collect();
    let (query, places) = outer.0.terms.extract(&roots, &[&roots, bound, wanted].concat());
    let (roots, rest) = places.split_at(roots.len());
    let (bound, wanted) = rest.split_at(bound.len());
    let [roots, bound] = [roots, bound].map(|places| places.iter().flatten().copied().collect::<Vec<_>>());
    bdd::solve_for_all(&query, (roots[inner.len()], &roots[..inner.len()], &bound), wanted, bdd_steps(effort))
}
