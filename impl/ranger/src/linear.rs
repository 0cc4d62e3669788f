//! Linear relations: decides conditions such as `3 * i + 2 < n` or `p + length <= end`, which involve several values at
//! once, and finds the loop invariants that they depend on.
//!
//! The rules of [`thimble_certificate::linear`] state what each instruction means as linear constraints. This module
//! only searches for a derivation from those rules. A candidate loop invariant is called a *guess*, and the negation of
//! a goal is called its *denial*.
//!
//! | module | job |
//! |---|---|
//! | `conditions` | the conditions that test each value; which comparisons are worth a search |
//! | `search`, `clauses`, `simplex` | the search for one derivation, by case splitting and the simplex method |
//! | `guesses`, `conjectures` | candidate loop invariants; their proofs by induction |
//! | `float_ranges` | the range of a float, from many searches |
//!
//! It misses anything that needs a product of two variables, or an invariant that is not among the guesses. Unlike a
//! range, an answer may depend on earlier queries, because they share guesses and fuel.

mod clauses;
mod conditions;
mod conjectures;
mod float_ranges;
mod guesses;
mod search;
mod simplex;
mod spelling;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use thimble_certificate::Statement;
use thimble_certificate::linear::{Clause, Invariant, Rule, Sign, width_of};
use thimble_ir::{Block, Edge, Function, Point, Value};
use thimble_word::mask;

use self::clauses::{Clauses, Compiled};
use self::conditions::{Conditions, sources};
use self::conjectures::Conjectures;
pub use self::float_ranges::FloatRange;
use self::guesses::Loop;
use self::search::{Place, Workspace};
pub use self::spelling::spell_invariant;
use crate::{Argument, Ranger};

/// The fuel for one query. Assuming a case costs one unit, and so does a step of the simplex method.
const QUESTION_FUEL: u32 = 20_000;
/// The fuel for one query with a quick ranger, whose client asks about many paths.
const QUICK_QUESTION_FUEL: u32 = 120;
/// The fuel that a function gets for each of its values, on top of enough for a few queries.
const FUEL_PER_VALUE: u32 = 24;
/// The fuel per value for the ranges of floats. One range may take over a hundred searches.
const FLOAT_FUEL_PER_VALUE: u32 = 200;
/// How many of the values that a condition is computed from are searched for a loop phi.
const MAX_WISH_DISTANCE: usize = 8;

/// The linear relations of one function.
pub struct Relations<'r> {
    ranger: &'r Ranger<'r>,
    function: &'r Function,
    conditions: Conditions<'r>,
    clauses: Clauses,
    conjectures: Conjectures,
    loops: FxHashMap<Block, Loop<'r>>,
    ranges: FxHashMap<(Value, Sign), Rc<Compiled>>,
    workspace: Workspace,
    fuel: u32,
    float_fuel: u32,
    /// The likely bounds of float ranges, as ranks. Computed when first needed.
    landmarks: Option<Rc<[i128]>>,
}

impl<'r> Relations<'r> {
    /// Indexes the tests of a ranger's function. That ranger certifies the arguments that are found.
    pub fn new(ranger: &'r Ranger<'r>) -> Self {
        let size = u32::try_from(ranger.function.value_bound()).unwrap_or(u32::MAX);
        Self {
            ranger,
            function: ranger.function,
            conditions: Conditions::new(ranger),
            clauses: Clauses::default(),
            conjectures: Conjectures::default(),
            loops: FxHashMap::default(),
            ranges: FxHashMap::default(),
            workspace: Workspace::default(),
            landmarks: None,
            fuel: size.saturating_mul(FUEL_PER_VALUE).saturating_add(4 * QUESTION_FUEL),
            float_fuel: size.saturating_mul(FLOAT_FUEL_PER_VALUE).saturating_add(20 * QUESTION_FUEL),
        }
    }

    /// The outcome of a condition at a point, unless it is poison. Only conditions that relations might decide and
    /// ranges might not are tried.
    pub fn decide(&mut self, condition: Value, point: Point) -> Option<(bool, Argument)> {
        if self.fuel == 0 || !self.conditions.is_promising(condition, point) {
            return None;
        }
        [true, false].into_iter().find_map(|outcome| Some((outcome, self.prove(condition, outcome, point, &[])?)))
    }

    /// Proves that a condition is poison or has this outcome at a point. `path` lists the edges that lead to the point,
    /// the last one first.
    pub fn prove(&mut self, condition: Value, outcome: bool, point: Point, path: &[Edge]) -> Option<Argument> {
        if path.iter().any(|&edge| self.ranger.dominators.is_retreating(self.function, edge)) {
            return None;
        }
        let denial = Clause::denying_constant(self.function, condition, outcome.into())?;
        self.wish(condition, outcome);
        self.refute(Place { point, leaving: None, path }, &denial)
    }

    /// Refutes a negated goal by a derivation, and proves all the candidate invariants that the derivation uses.
    fn refute(&mut self, place: Place<'_>, denial: &Clause) -> Option<Argument> {
        self.with_fuel(|this, fuel| {
            loop {
                let derivation = search::refute(this, place, denial.clone(), fuel)?;
                if this.establish(&this.conjectures.used_by(&derivation), fuel) {
                    return Some(Argument::Linear(derivation));
                }
            }
        })
    }

    /// The candidate invariants that can be proved at the start of a loop header. Each holds unless one of its values
    /// is poison.
    pub fn invariants(&mut self, header: Block) -> Vec<Invariant> {
        let guesses = if self.is_header(header) { self.guesses_at(header) } else { SmallVec::new() };
        let mut proved = |number: usize| {
            let guards = self.conjectures.guess(number)?.sum.numbers().map(|(value, _)| value).collect();
            let Rule::Fact(fact, _) = self.conjecture(number, guards)?.rule else { return None };
            self.with_fuel(|this, fuel| this.establish(&[fact], fuel).then(|| this.conjectures.invariant(fact).clone()))
        };
        guesses.into_iter().filter_map(&mut proved).collect()
    }

    fn with_fuel<T>(&mut self, question: impl FnOnce(&mut Self, &mut u32) -> Option<T>) -> Option<T> {
        let granted = self.fuel.min(if self.ranger.settings.quick { QUICK_QUESTION_FUEL } else { QUESTION_FUEL });
        let mut fuel = granted;
        let answer = question(self, &mut fuel);
        self.fuel -= granted - fuel;
        answer
    }

    /// Adds the goal itself as a candidate invariant of the innermost loop that it depends on: the condition may have
    /// this outcome on every iteration.
    fn wish(&mut self, condition: Value, outcome: bool) {
        let (function, mut values): (_, SmallVec<[Value; 16]>) = (self.function, smallvec![condition]);
        for next in 0..MAX_WISH_DISTANCE {
            values.extend_from_slice(values.get(next).map_or(&[], |&value| sources(function, value)));
        }
        let homes =
            values.into_iter().filter(|&value| function[value].is_phi()).filter_map(|phi| function.block_of(phi));
        let headers = homes.filter(|&block| self.is_header(block) && !self.ranger.settings.ignores_loops);
        if let Some(header) = headers.max_by_key(|&block| self.ranger.dominators.rank(block)) {
            self.guesses_at(header);
            self.conjectures.add(header, self.loops[&header].wishes(condition, outcome));
        }
    }

    fn guesses_at(&mut self, header: Block) -> SmallVec<[usize; 16]> {
        if self.ranger.settings.ignores_loops {
            return SmallVec::new();
        }
        self.loops.entry(header).or_insert_with(|| {
            let mut found = Loop::new(self.ranger, header);
            self.conjectures.add(header, found.guesses());
            found
        });
        self.conjectures.at(header).into()
    }

    /// The clause of a fact which states only that a value lies within these bounds.
    fn range(&mut self, value: Value, sign: Sign, (low, high): (i128, i128)) -> Option<Rc<Compiled>> {
        if let Some(known) = self.ranges.get(&(value, sign)) {
            return Some(known.clone());
        }
        let all = mask(width_of(self.function, value)?);
        let (first, last) = (low as u128 & all, high as u128 & all);
        let intervals = if first <= last { vec![(first, last)] } else { vec![(0, last), (first, all)] };
        let statement = Statement::Within { value, intervals, zeros: 0, ones: 0 };
        let fact = self.ranger.evidence.announce(self.ranger.positions.after(value), statement.clone());
        self.ranger.evidence.justify(fact, Argument::From(self.ranger.range_of(value).why));
        let compiled =
            self.clauses.compile(Rule::Fact(fact, sign), Clause::of_fact(self.function, fact, &statement, sign)?);
        self.ranges.insert((value, sign), compiled.clone());
        Some(compiled)
    }

    fn ways_in(&self, block: Block) -> impl Iterator<Item = Edge> + use<'r> {
        let (function, dominators) = (self.function, self.ranger.dominators);
        function.incoming(block).iter().copied().filter(|&edge| dominators.is_reachable(function.source(edge)))
    }

    /// Whether a block heads a cycle.
    fn is_header(&self, block: Block) -> bool {
        self.ranger.sites.heads_cycle(block)
    }
}
