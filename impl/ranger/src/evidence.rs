//! The evidence for each answer: the premises that it was derived from. It is recorded only if a checker is attached.
//!
//! Evidence is a DAG in one append-only table, so combining two pieces costs one entry. A piece with too many premises
//! is stated as a fact, and is cited as a single premise from then on. This keeps every proof obligation small.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_certificate::linear::{Derivation, Rule, Variable};
use thimble_certificate::{Fact, Premise, Proof, Statement};
use thimble_ir::{Block, Edge, Point, Value};
use thimble_range::Range;
use thimble_word::Relation;

/// How many premises a cached range may depend on before it becomes a fact. A solver has a fixed cost per query, so
/// fewer and larger obligations are cheaper, up to about this size.
const MAX_WEIGHT: u32 = 12;
/// How many nodes of the evidence graph are searched for a premise.
const MAX_SEARCHED: usize = 96;

/// A handle to the evidence for an answer. It is valid only for the ranger that returned it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Why(u32);

impl Why {
    /// The empty evidence, for an answer that needs no premises.
    pub const NOTHING: Self = Self(0);
}

/// A range and its evidence.
#[derive(Clone, Debug)]
pub struct Known {
    /// The value is one of these, or poison.
    pub range: Range,
    /// The evidence for the range.
    pub why: Why,
}

impl Known {
    pub(crate) fn new(range: Range, why: Why) -> Self {
        Self { why: if range.is_full() { Why::NOTHING } else { why }, range }
    }

    pub(crate) fn plainly(range: Range) -> Self {
        Self { range, why: Why::NOTHING }
    }
}

/// A relation and its evidence.
#[derive(Clone, Copy, Debug)]
pub struct Related {
    /// The two values satisfy this relation, or one of them is poison.
    pub relation: Relation,
    /// The evidence for the relation.
    pub why: Why,
}

impl Related {
    pub(crate) const UNKNOWN: Self = Self::plainly(Relation::all());

    pub(crate) const fn plainly(relation: Relation) -> Self {
        Self { relation, why: Why::NOTHING }
    }

    pub(crate) fn swapped(self) -> Self {
        Self { relation: self.relation.swapped(), ..self }
    }
}

/// A [`Proof`] whose facts are not numbered yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// As [`Proof::From`].
    From(Why),
    /// As [`Proof::Cases`], with the evidence on each edge into the block.
    Cases(Block, Vec<(Edge, Why)>),
    /// A proof by cases in which each case may be split further.
    Nested(Block, Vec<(Edge, Argument)>),
    /// As [`Proof::Linear`].
    Linear(Derivation),
}

#[derive(Clone, Copy)]
enum Step {
    /// A fact is cited by its number in `lemmas`.
    Premise(Premise),
    Both(Why, Why),
}

struct Lemma {
    point: Point,
    statement: Statement,
    argument: Argument,
}

pub(crate) struct Evidence {
    recording: bool,
    /// `Why(n)` is entry `n - 1`, with its number of premises.
    steps: RefCell<Vec<(Step, u32)>>,
    lemmas: RefCell<Vec<Lemma>>,
}

impl Evidence {
    pub fn new(recording: bool) -> Self {
        Self { recording, steps: RefCell::default(), lemmas: RefCell::default() }
    }

    /// `why`, and one more premise.
    #[inline]
    pub fn citing(&self, premise: Premise, why: Why) -> Why {
        if self.recording { self.both(self.add(Step::Premise(premise), 1), why) } else { Why::NOTHING }
    }

    #[inline(always)]
    pub fn both(&self, first: Why, second: Why) -> Why {
        match (first, second) {
            (Why::NOTHING, only) | (only, Why::NOTHING) => only,
            _ if first == second => first,
            _ => self.add_both(first, second),
        }
    }

    fn add_both(&self, first: Why, second: Why) -> Why {
        self.add(Step::Both(first, second), self.weight(first).saturating_add(self.weight(second)))
    }

    /// Intersects two ranges of one value, and cites the evidence of both only if both contribute.
    pub fn meet(&self, first: Known, second: &Known) -> Known {
        if second.range.is_full() {
            return first;
        }
        let range = first.range.intersect(&second.range);
        match range {
            _ if range == first.range => first,
            _ if range == second.range => second.clone(),
            _ => Known { range, why: self.both(first.why, second.why) },
        }
    }

    /// As [`Self::meet`], for relations.
    pub fn meet_related(&self, first: Related, second: Related) -> Related {
        match first.relation & second.relation {
            relation if relation == first.relation => first,
            relation if relation == second.relation => second,
            relation => Related { relation, why: self.both(first.why, second.why) },
        }
    }

    /// Returns the same range, restated as a fact at `point` if its evidence has too many premises.
    pub fn condense(&self, value: Value, point: Point, known: Known) -> Known {
        if self.weight(known.why) <= MAX_WEIGHT {
            return known;
        }
        self.state_range(value, point, known.range, Argument::From(known.why))
    }

    pub fn state_range(&self, value: Value, point: Point, range: Range, argument: Argument) -> Known {
        if !self.recording || range.is_full() {
            return Known::plainly(range);
        }
        let (zeros, ones) = (range.known_zeros(), range.known_ones());
        let statement = Statement::Within { value, intervals: range.intervals().collect(), zeros, ones };
        Known { range, why: self.state(point, statement, argument) }
    }

    pub fn state(&self, point: Point, statement: Statement, argument: Argument) -> Why {
        if !self.recording {
            return Why::NOTHING;
        }
        let mut lemmas = self.lemmas.borrow_mut();
        lemmas.push(Lemma { point, statement, argument });
        self.add(Step::Premise(Premise::Fact(lemmas.len() - 1)), 1)
    }

    /// States a fact, and returns the number by which linear derivations can cite it. It must be justified before it is
    /// certified.
    pub fn announce(&self, point: Point, statement: Statement) -> usize {
        let mut lemmas = self.lemmas.borrow_mut();
        lemmas.push(Lemma { point, statement, argument: Argument::From(Why::NOTHING) });
        lemmas.len() - 1
    }

    pub fn justify(&self, fact: usize, argument: Argument) {
        self.lemmas.borrow_mut()[fact].argument = argument;
    }

    /// Whether the premises, or those of the nearest facts that they cite, include the definition of a value that
    /// satisfies `is_wanted`.
    pub fn cites_definition(&self, why: Why, is_wanted: impl Fn(Value) -> bool) -> bool {
        let (mut pending, mut next) = (vec![why], 0);
        while let Some(&why) = pending.get(next).filter(|_| next < MAX_SEARCHED) {
            match (why != Why::NOTHING).then(|| self.step(why).0) {
                Some(Step::Both(first, second)) => pending.extend([first, second]),
                Some(Step::Premise(Premise::Definition(value))) if is_wanted(value) => return true,
                Some(Step::Premise(Premise::Fact(number))) => {
                    if let Argument::From(why) = self.lemmas.borrow()[number].argument {
                        pending.push(why);
                    }
                }
                _ => {}
            }
            next += 1;
        }
        false
    }

    /// Adds cases to the proof of a fact. The fact had to be stated first, because these cases may cite it.
    pub fn complete(&self, fact: Why, more: impl IntoIterator<Item = (Edge, Why)>) {
        if fact != Why::NOTHING
            && let Step::Premise(Premise::Fact(number)) = self.step(fact).0
            && let Argument::Cases(_, cases) = &mut self.lemmas.borrow_mut()[number].argument
        {
            cases.extend(more);
        }
    }

    pub fn certify<'a>(&self, arguments: impl IntoIterator<Item = &'a Argument>) -> (Vec<Proof>, Vec<Fact>) {
        let lemmas = self.lemmas.borrow();
        let mut cited = Vec::new();
        let mut proofs: Vec<_> = arguments.into_iter().map(|argument| self.proof(argument, &mut cited)).collect();
        let mut needed = FxHashMap::default();
        while let Some(number) = cited.pop() {
            needed.entry(number).or_insert_with(|| self.proof(&lemmas[number].argument, &mut cited));
        }
        // Each fact was stated after the facts at the same point that it cites, so this order has no cycles.
        let mut needed: Vec<(usize, Proof)> = needed.into_iter().collect();
        needed.sort_unstable_by_key(|(number, _)| *number);
        let numbers: Vec<usize> = needed.iter().map(|(number, _)| *number).collect();
        for proof in proofs.iter_mut().chain(needed.iter_mut().map(|(_, proof)| proof)) {
            renumber(proof, &numbers);
        }
        let fact = |(number, proof): (usize, Proof)| {
            let Lemma { point, statement, .. } = &lemmas[number];
            Fact { point: *point, statement: statement.clone(), proof }
        };
        (proofs, needed.into_iter().map(fact).collect())
    }

    fn proof(&self, argument: &Argument, cited: &mut Vec<usize>) -> Proof {
        match argument {
            Argument::From(why) => self.premises(*why, cited),
            Argument::Cases(join, cases) => {
                let cases = cases.iter().map(|&(edge, why)| (edge, self.premises(why, cited))).collect();
                Proof::Cases { join: *join, cases }
            }
            Argument::Nested(join, cases) => {
                let cases = cases.iter().map(|(edge, case)| (*edge, self.proof(case, cited))).collect();
                Proof::Cases { join: *join, cases }
            }
            Argument::Linear(derivation) => {
                derivation.for_each_rule(&mut |rule| match rule {
                    Rule::Fact(number, _) => cited.push(*number),
                    // A cut may name the quotient variable of an otherwise unused fact, which then still needs a
                    // number.
                    Rule::Cut(sum) => cited.extend(sum.terms().iter().filter_map(|term| match term.0 {
                        Variable::FactQuotient(number) => Some(number),
                        _ => None,
                    })),
                    _ => {}
                });
                Proof::Linear(derivation.clone())
            }
        }
    }

    fn premises(&self, why: Why, cited: &mut Vec<usize>) -> Proof {
        let (mut premises, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![why]);
        while let Some(why) = pending.pop() {
            if why != Why::NOTHING && seen.insert(why) {
                match self.step(why).0 {
                    Step::Premise(premise) => premises.push(premise),
                    Step::Both(first, second) => pending.extend([first, second]),
                }
            }
        }
        premises.sort_unstable();
        premises.dedup();
        cited.extend(premises.iter().filter_map(|premise| match premise {
            Premise::Fact(number) => Some(*number),
            _ => None,
        }));
        Proof::From(premises)
    }

    fn add(&self, step: Step, weight: u32) -> Why {
        let mut steps = self.steps.borrow_mut();
        steps.push((step, weight));
        Why(u32::try_from(steps.len()).expect("evidence has fewer than 2^32 steps"))
    }

    fn step(&self, why: Why) -> (Step, u32) {
        self.steps.borrow()[why.0 as usize - 1]
    }

    fn weight(&self, why: Why) -> u32 {
        if why == Why::NOTHING { 0 } else { self.step(why).1 }
    }
}

fn renumber(proof: &mut Proof, numbers: &[usize]) {
    let new = |number: usize| numbers.binary_search(&number).expect("every cited fact was collected");
    match proof {
        Proof::Cases { cases, .. } => cases.iter_mut().for_each(|(_, case)| renumber(case, numbers)),
        Proof::Linear(derivation) => derivation.renumber(&new),
        Proof::From(premises) => {
            for premise in premises {
                if let Premise::Fact(number) = premise {
                    *number = new(*number);
                }
            }
        }
    }
}
