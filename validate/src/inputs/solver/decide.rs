//! Answers a goal: by local search, and where that fails and the work allows it, by Z3.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_smt::{Engine, Solver, Term, Terms, Truth};
use thimble_word::{Bit, Word};

use super::goals::Goal;
use super::graph::{Id, Nodes, Op};
use super::inverse::Random;
use super::local::Assignment;
use super::trace::{Role, Trace};
use super::variables::Solution;

/// The number of local search moves for a goal's core, and for each round of repairing the conditions that it breaks.
const MOVES: usize = 60;
const ROUNDS: usize = 4;
/// How many broken conditions are added in one round, the earliest first.
const CONDITIONS_PER_ROUND: usize = 6;
/// The step limit of the BDD that tries to show a query unsatisfiable before Z3 is started.
const BDD_STEPS: usize = 20_000;
/// The maximum number of nodes in a formula for Z3.
const MAX_NODES: usize = 600;
/// Z3's resource units for one formula, and the work that is charged if it finds no model.
const Z3_BUDGET: u32 = 200_000;
const Z3_EXHAUSTION: u64 = 60_000;

pub(super) struct Decider {
    random: Random,
    solver: Solver,
    /// What local search has cost.
    pub work: u64,
    /// Whether the present goal is worth BDDs and Z3.
    may_consult: bool,
    /// The cores in the current graph for which no solution was found.
    pub hopeless: FxHashSet<Id>,
}

impl Decider {
    /// BDDs and Z3 may spend `solver_work` in total, although the last formula may exceed that.
    pub fn new(seed: u64, solver_work: u64) -> Self {
        let mut solver = Solver::default();
        (solver.budget, solver.work_limit) = (Z3_BUDGET, solver_work);
        Self { random: Random(seed), solver, work: 0, may_consult: false, hopeless: FxHashSet::default() }
    }

    /// A solution of the goal's core that satisfies as many of its other conditions as possible. Even a solution that
    /// leaves the path is worth running, because it may reach the core by another path.
    pub fn answer(&mut self, nodes: &Nodes, goal: &Goal, traces: [&Trace; 2], may_consult: bool) -> Option<Solution> {
        self.may_consult = may_consult;
        if nodes.is_constant(goal.core) || self.hopeless.contains(&goal.core) {
            return None;
        }
        let mut assignment = Assignment::new(nodes);
        let solution = self.search(&mut assignment, nodes, goal, traces);
        self.work += assignment.work();
        self.hopeless.extend(solution.is_none().then_some(goal.core));
        solution.filter(|solution| !solution.is_empty())
    }

    fn search(
        &mut self,
        assignment: &mut Assignment<'_>,
        nodes: &Nodes,
        goal: &Goal,
        traces: [&Trace; 2],
    ) -> Option<Solution> {
        assignment.require(&[goal.core]);
        if !assignment.satisfy(MOVES, &mut self.random) && !self.consult(assignment, nodes) {
            return None;
        }
        let context = || (0..2).flat_map(|side| &traces[side].conditions[..goal.context[side]]);
        let path: Vec<_> =
            goal.rest.iter().copied().chain(context().filter(|it| it.role != Role::Pin).map(|it| it.id)).collect();
        let pins: Vec<_> = context().filter(|it| it.role == Role::Pin).map(|it| it.id).collect();
        let mut best = assignment.solution();
        for _ in 0..ROUNDS {
            assignment.refresh();
            let broken = |ids: &[Id]| -> Vec<_> {
                ids.iter().copied().filter(|&id| !assignment.holds(id)).take(CONDITIONS_PER_ROUND).collect()
            };
            let (of_path, of_pins) = (broken(&path), broken(&pins));
            if of_path.is_empty() && of_pins.is_empty() {
                break;
            }
            assignment.require(if of_path.is_empty() { &of_pins } else { &of_path });
            if !assignment.satisfy(MOVES, &mut self.random) && (of_path.is_empty() || !self.consult(assignment, nodes))
            {
                break;
            }
            best = assignment.solution();
        }
        Some(best)
    }

    /// Asks Z3 for values that make the roots hold. Pointers and floating-point results stay as they are in the run.
    fn consult(&mut self, assignment: &mut Assignment<'_>, nodes: &Nodes) -> bool {
        let terms = Terms::default();
        let is_affordable = self.may_consult && self.solver.work < self.solver.work_limit;
        let Some((formula, variables)) = is_affordable.then(|| translate(&terms, nodes, &assignment.roots)).flatten()
        else {
            return false;
        };
        if self.solver.is_impossible(formula, Engine::Bdd(BDD_STEPS)) {
            return false;
        }
        let wanted: Vec<_> = variables.iter().map(|&(_, term)| term).collect();
        let Some(model) = self.solver.model(&terms, formula, &wanted) else {
            self.solver.work += Z3_EXHAUSTION;
            return false;
        };
        assignment.adopt(&variables.iter().zip(model).filter_map(|(&(id, _), value)| Some((id, value?))).collect());
        assignment.roots.iter().all(|&root| assignment.holds(root))
    }
}

/// The conjunction of some truth values as the solver's term, and the terms of its variables.
fn translate<'t>(terms: &'t Terms, nodes: &Nodes, roots: &[Id]) -> Option<(Truth<'t>, Vec<(Id, Term<'t>)>)> {
    let is_fixed =
        |id: Id| matches!(nodes[id].op, Op::Constant(_) | Op::Float { .. } | Op::Variable { is_pointer: true, .. });
    let (mut needed, mut pending) = (FxHashSet::default(), roots.to_vec());
    while let Some(id) = pending.pop().filter(|_| needed.len() <= MAX_NODES) {
        if needed.insert(id) && !is_fixed(id) {
            pending.extend(nodes[id].operands());
        }
    }
    let mut needed = Vec::from_iter(Some(needed).filter(|needed| needed.len() <= MAX_NODES)?);
    needed.sort_unstable();
    let (mut translated, mut variables) = (FxHashMap::<Id, Term<'t>>::default(), Vec::new());
    for id in needed {
        let node = &nodes[id];
        let term = match is_fixed(id) {
            true => terms.constant(node.width, nodes.values[id as usize]),
            false => node.apply(|number| translated[&node.operands()[number]]).unwrap_or_else(|| {
                variables.push((id, terms.variable(node.width)));
                variables[variables.len() - 1].1
            }),
        };
        translated.insert(id, term);
    }
    let formula = terms.all(roots.iter().map(|root| translated[root].is_zero().not()));
    Some((formula, variables))
}
