//! Proves, by induction, the candidate invariants (*guesses*) that a derivation has used.
//!
//! A search may assume any guess that has not failed. Each guess that it did use must then be proved on every edge into
//! its loop header, and those proofs may assume guesses in turn. A guess that fails is dropped, and the proofs that
//! used it are retried. So a guess is checked only if a goal needs it, and the depth of a loop nest does not matter.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::Statement;
use thimble_certificate::linear::{Clause, Derivation, Invariant, Rule, Sign};
use thimble_ir::{Block, Edge, Point, Value};

use super::Relations;
use super::clauses::Compiled;
use super::guesses::Guess;
use super::search::{self, Place};
use crate::Argument;

/// How many guesses one header may have.
const MAX_GUESSES: usize = 64;

struct Entry {
    header: Block,
    guess: Guess,
    /// The facts that state this guess, each with a different set of guards.
    facts: Vec<usize>,
    /// Whether it failed with all its values as guards. That is its weakest form, so every other form would fail too.
    has_failed: bool,
}

/// A guess, stated as a fact. It is claimed to hold only where none of its *guards* is poison.
struct Conjecture {
    entry: usize,
    invariant: Invariant,
    compiled: Rc<Compiled>,
    status: Status,
}

#[derive(Clone, PartialEq)]
enum Status {
    Unchecked,
    /// It holds if these facts do.
    Follows(Vec<usize>),
    Proved,
    Failed,
}

#[derive(Default)]
pub(super) struct Conjectures {
    entries: Vec<Entry>,
    at_header: FxHashMap<Block, Vec<usize>>,
    by_fact: FxHashMap<usize, Conjecture>,
}

impl Conjectures {
    pub fn add(&mut self, header: Block, guesses: Vec<Guess>) {
        let numbers = self.at_header.entry(header).or_default();
        for guess in guesses {
            let is_same = |&number: &usize| {
                self.entries[number].guess.sum == guess.sum && self.entries[number].guess.modulus == guess.modulus
            };
            if numbers.len() < MAX_GUESSES && !numbers.iter().any(is_same) {
                numbers.push(self.entries.len());
                self.entries.push(Entry { header, guess, facts: Vec::new(), has_failed: false });
            }
        }
    }

    pub fn at(&self, header: Block) -> &[usize] {
        &self.at_header[&header]
    }

    /// The guess of this number, unless it has failed.
    pub fn guess(&self, number: usize) -> Option<&Guess> {
        Some(&self.entries[number]).filter(|entry| !entry.has_failed).map(|entry| &entry.guess)
    }

    /// The conjectures that a derivation uses.
    pub fn used_by(&self, derivation: &Derivation) -> Vec<usize> {
        let mut used = Vec::new();
        derivation.for_each_rule(&mut |rule| match *rule {
            Rule::Fact(fact, _) if self.by_fact.contains_key(&fact) && !used.contains(&fact) => used.push(fact),
            _ => {}
        });
        used
    }

    pub fn invariant(&self, fact: usize) -> &Invariant {
        &self.by_fact[&fact].invariant
    }

    fn set(&mut self, fact: usize, status: Status) {
        let conjecture = self.by_fact.get_mut(&fact).expect("the fact is a conjecture");
        let is_weakest = conjecture.invariant.guards.len() == conjecture.invariant.sum.numbers().count();
        self.entries[conjecture.entry].has_failed |= status == Status::Failed && is_weakest;
        conjecture.status = status;
    }

    fn has_failed(&self, fact: usize) -> bool {
        self.by_fact[&fact].status == Status::Failed
    }
}

impl Relations<'_> {
    /// The clause of a guess whose guards are a subset of `guards`, or `None` if that is known to fail.
    pub(super) fn conjecture(&mut self, number: usize, guards: Vec<Value>) -> Option<Rc<Compiled>> {
        let Conjectures { entries, by_fact, .. } = &mut self.conjectures;
        let (entry, is_within) =
            (&mut entries[number], |few: &[Value], many: &[Value]| few.iter().all(|it| many.contains(it)));
        let known = || entry.facts.iter().map(|fact| &by_fact[fact]);
        if let Some(usable) = known().find(|it| it.status != Status::Failed && is_within(&it.invariant.guards, &guards))
        {
            return Some(usable.compiled.clone());
        } else if known().any(|it| it.status == Status::Failed && is_within(&guards, &it.invariant.guards)) {
            return None;
        }
        let invariant = Invariant { sum: entry.guess.sum.clone(), modulus: entry.guess.modulus, guards };
        let statement = Statement::Linear(invariant.clone());
        let fact = self.ranger.evidence.announce(Point::start(entry.header), statement.clone());
        let clause = Clause::of_fact(self.function, fact, &statement, Sign::Unsigned)?;
        let compiled = self.clauses.compile(Rule::Fact(fact, Sign::Unsigned), clause);
        entry.facts.push(fact);
        by_fact.insert(
            fact,
            Conjecture { entry: number, invariant, compiled: compiled.clone(), status: Status::Unchecked },
        );
        Some(compiled)
    }

    /// Proves some conjectures and all that they depend on. Returns false if one of them fails or the fuel runs out.
    pub(super) fn establish(&mut self, facts: &[usize], fuel: &mut u32) -> bool {
        'again: while !facts.iter().any(|&fact| self.conjectures.has_failed(fact)) {
            let (mut pending, mut seen) = (facts.to_vec(), FxHashSet::default());
            while let Some(fact) = pending.pop() {
                let status = match self.conjectures.by_fact[&fact].status.clone() {
                    Status::Proved => continue,
                    _ if !seen.insert(fact) => continue,
                    Status::Follows(used) if !used.iter().any(|&fact| self.conjectures.has_failed(fact)) => {
                        Status::Follows(used)
                    }
                    _ => self.check(fact, fuel).map_or(Status::Failed, Status::Follows),
                };
                // A conjecture that failed for lack of fuel may still be proved for another goal.
                if *fuel == 0 {
                    return false;
                }
                self.conjectures.set(fact, status.clone());
                let Status::Follows(used) = status else { continue 'again };
                pending.extend(used);
            }
            seen.into_iter().for_each(|fact| self.conjectures.set(fact, Status::Proved));
            return true;
        }
        false
    }

    /// Proves a conjecture on each edge into its header, and returns the conjectures that those proofs assume.
    fn check(&mut self, fact: usize, fuel: &mut u32) -> Option<Vec<usize>> {
        let (function, conjecture) = (self.function, &self.conjectures.by_fact[&fact]);
        let (header, invariant) = (self.conjectures.entries[conjecture.entry].header, conjecture.invariant.clone());
        let mut edges: Vec<Edge> = self.ways_in(header).collect();
        edges.sort_by_key(|&edge| self.ranger.dominators.is_retreating(function, edge));
        let (mut cases, mut used) = (Vec::new(), Vec::new());
        for edge in edges {
            let denial = Clause::denying(&invariant.before(function, edge)?);
            let place = Place { point: Point::end(function.source(edge)), leaving: Some(edge), path: &[] };
            let derivation = search::refute(self, place, denial, fuel)?;
            used.extend(self.conjectures.used_by(&derivation));
            cases.push((edge, Argument::Linear(derivation)));
        }
        self.ranger.evidence.justify(fact, Argument::Nested(header, cases));
        Some(used)
    }
}
