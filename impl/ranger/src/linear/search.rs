//! The search for one derivation, by case splitting over the simplex solver.
//!
//! It assumes the cases that are forced (unit propagation), solves the constraints, and splits on a clause that the
//! solution violates. If none is violated, the goal may be false. Most goals are, and the search finds that out after
//! only one case of each split. A split that a contradiction did not use is left out of the derivation, and its other
//! cases are skipped (backjumping).

mod floats;
mod gather;

use std::cell::Cell;
use std::rc::Rc;

use smallvec::SmallVec;
use thimble_certificate::linear::{Clause, Derivation, Rule, Sign, Sum, Variable, bounds, hull, width_of};
use thimble_ir::{Block, Edge, Point, Value};

use super::Relations;
use super::clauses::{Atom, Compiled, Form, FormId};
use super::simplex::{Failure, Simplex, Unknown};

/// How many cases may be assumed at once.
const MAX_LEVELS: usize = 320;
/// How often one search may split between two adjacent integers, to exclude a fractional solution.
const MAX_CUTS: u32 = 24;
/// The fuel for one search, so that a hard guess does not use up the fuel of the whole query.
const MAX_FUEL: u32 = 3000;

/// Where a derivation starts.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub point: Point,
    /// The edge that is being taken from there.
    pub leaving: Option<Edge>,
    /// The edges that led there, the last one first. None of them is a retreating edge.
    pub path: &'a [Edge],
}

/// The tables of a search. They are kept between searches to reuse their allocations.
#[derive(Default)]
pub(super) struct Workspace {
    simplex: Simplex,
    /// For each form, its unknown if it has one.
    unknowns: Vec<Option<Unknown>>,
    /// For each unknown, its form.
    forms: Vec<FormId>,
    /// For each variable, whether its rules have been gathered.
    is_gathered: Vec<bool>,
    gathered: Vec<FormId>,
    offers: Vec<Offer>,
    levels: Vec<Level>,
    /// The joins that have been split on, outermost first, each as its decision level and the assumed edge.
    entered: Vec<(Option<usize>, Edge)>,
}

/// A candidate for a case split.
struct Offer {
    kind: Kind,
    /// How many of the entered joins it may depend on: it may apply only on paths that take their assumed edges.
    joins: usize,
    is_split: bool,
}

#[derive(Clone)]
enum Kind {
    Clause(Rc<Compiled>),
    /// The guess with this number, which becomes a clause when it is violated.
    Guess(usize),
    /// The ranger's range of a value, which also becomes a clause when it is violated.
    Range(Value, Sign),
    /// Floating-point arithmetic, which gives a clause for each new set of bounds on its operands.
    Image(Value),
    Join(Block),
}

/// A decision level: one assumed case, and the state to restore on backtracking.
struct Level {
    offer: usize,
    case: usize,
    bounds: usize,
    offers: usize,
    gathered: usize,
}

/// A derivation, and the decision levels that it depends on, in ascending order.
struct Found {
    derivation: Derivation,
    levels: Vec<usize>,
}

pub(super) struct Search<'a, 'r> {
    relations: &'a mut Relations<'r>,
    space: &'a mut Workspace,
    fuel: &'a mut u32,
    cuts: u32,
    /// How many times backward propagation has excluded part of a float operand's range.
    backward_images: u32,
    /// How many sums have been visited while propagating bounds.
    traced: Cell<u32>,
}

/// Searches for a derivation that refutes `denial`, the negation of a goal.
pub(super) fn refute(
    relations: &mut Relations<'_>,
    place: Place<'_>,
    denial: Clause,
    fuel: &mut u32,
) -> Option<Derivation> {
    let mut space = std::mem::take(&mut relations.workspace);
    let granted = MAX_FUEL.min(*fuel);
    let mut left = granted;
    let mut search =
        Search { relations, space: &mut space, fuel: &mut left, cuts: 0, backward_images: 0, traced: Cell::new(0) };
    search.start(place, denial);
    let found = search.refute(Ok(()));
    search.clear();
    relations.workspace = space;
    *fuel -= granted - left;
    relations.ranger.cut_short.set(relations.ranger.cut_short.get() || left == 0);
    found.map(|found| found.derivation)
}

impl Search<'_, '_> {
    fn clear(&mut self) {
        self.forget_gathered(0);
        let space = &mut *self.space;
        space.forms.drain(..).for_each(|form| space.unknowns[form] = None);
        space.simplex.clear();
        space.offers.clear();
        space.levels.clear();
        space.entered.clear();
    }

    /// Refutes the current assumptions. `outcome` is the result of assuming the last case. On success, the decision
    /// levels are as they were before the call.
    fn refute(&mut self, mut outcome: Result<(), Failure>) -> Option<Found> {
        let (start, mut cursor) = (self.space.levels.len(), 0);
        let mut found = loop {
            match outcome {
                Err(Failure::Limit) => return None,
                Err(Failure::Conflict(conflict)) => break self.combination(&conflict),
                Ok(()) => {}
            }
            let (offer, case) = match self.forced(&mut cursor) {
                Some(forced) => forced,
                None => {
                    outcome = self.space.simplex.solve(self.fuel);
                    if outcome.is_err() {
                        continue;
                    }
                    self.violated()?
                }
            };
            if self.case_count(offer) == 0 {
                break self.split(offer, Vec::new());
            }
            outcome = self.assume(offer, case);
        };
        while self.space.levels.len() > start {
            found = self.refute_other_cases(found)?;
        }
        Some(found)
    }

    /// Retracts the last decision level, whose case `found` refutes. If `found` depends on it, refutes its other cases
    /// too.
    fn refute_other_cases(&mut self, found: Found) -> Option<Found> {
        let (offer, done) = self.retract();
        let level = self.space.levels.len();
        if found.levels.last() != Some(&level) {
            return Some(found);
        }
        let mut cases = Vec::new();
        for case in (0..self.case_count(offer)).filter(|&case| case != done) {
            let outcome = self.assume(offer, case);
            let other = self.refute(outcome)?;
            self.retract();
            if other.levels.last() != Some(&level) {
                return Some(other);
            }
            cases.push(other);
        }
        cases.insert(done, found);
        Some(self.split(offer, cases))
    }

    fn split(&self, offer: usize, cases: Vec<Found>) -> Found {
        let Offer { kind, joins, .. } = &self.space.offers[offer];
        let mut levels: Vec<usize> = self.space.entered[..*joins].iter().filter_map(|entered| entered.0).collect();
        levels.extend(cases.iter().flat_map(|case| &case.levels).filter(|&&level| level < self.space.levels.len()));
        levels.sort_unstable();
        levels.dedup();
        let rule = match kind {
            Kind::Clause(compiled) => compiled.rule.clone(),
            Kind::Join(join) => Rule::Join(*join),
            Kind::Guess(_) | Kind::Range(..) | Kind::Image(_) => unreachable!("it is made a clause first"),
        };
        Found { derivation: Derivation::Split(rule, cases.into_iter().map(|case| case.derivation).collect()), levels }
    }

    fn combination(&self, conflict: &[(u32, i128)]) -> Found {
        let part = |&(reason, factor): &(u32, i128)| {
            let Level { offer, case, .. } = self.space.levels[(reason >> 16) as usize];
            let Kind::Clause(compiled) = &self.space.offers[offer].kind else { unreachable!("only a clause bounds") };
            (factor, compiled.clause.cases()[case][(reason & 0xffff) as usize].clone())
        };
        let mut levels: Vec<usize> = conflict.iter().map(|(reason, _)| (reason >> 16) as usize).collect();
        levels.sort_unstable();
        Found { derivation: Derivation::Combination(conflict.iter().map(part).collect()), levels }
    }

    fn case_count(&self, offer: usize) -> usize {
        match &self.space.offers[offer].kind {
            Kind::Clause(compiled) => compiled.cases.len(),
            Kind::Join(join) => self.relations.ways_in(*join).count(),
            Kind::Guess(_) | Kind::Range(..) | Kind::Image(_) => unreachable!("it is made a clause first"),
        }
    }

    fn assume(&mut self, offer: usize, case: usize) -> Result<(), Failure> {
        let space = &mut *self.space;
        let (level, bounds) = (space.levels.len(), space.simplex.height());
        space.levels.push(Level { offer, case, bounds, offers: space.offers.len(), gathered: space.gathered.len() });
        space.offers[offer].is_split = true;
        *self.fuel = self.fuel.checked_sub(1).filter(|_| level < MAX_LEVELS).ok_or(Failure::Limit)?;
        match space.offers[offer].kind.clone() {
            Kind::Clause(compiled) => {
                // Assert first a constraint that contradicts the current bounds. That gives a short refutation, and
                // adds no row to the tableau.
                let atoms = &compiled.cases[case];
                for atom in atoms.iter().find(|atom| self.is_ruled_out(atom)).into_iter().chain(atoms) {
                    let unknown = self.unknown(atom.form)?;
                    self.space.simplex.tighten(unknown, atom.low, atom.high, (level << 16 | atom.index) as u32)?;
                }
            }
            Kind::Join(join) => {
                let edge = self.relations.ways_in(join).nth(case).expect("a join has a case for each way in");
                self.enter(Some(level), edge);
            }
            Kind::Guess(_) | Kind::Range(..) | Kind::Image(_) => unreachable!("it is made a clause first"),
        }
        Ok(())
    }

    fn retract(&mut self) -> (usize, usize) {
        let Level { offer, case, bounds, offers, gathered } = self.space.levels.pop().expect("a case is assumed");
        self.space.simplex.loosen_to(bounds);
        self.space.offers[offer].is_split = false;
        if matches!(self.space.offers[offer].kind, Kind::Join(_)) {
            self.space.entered.pop();
            self.space.offers.truncate(offers);
            self.forget_gathered(gathered);
        }
        (offer, case)
    }

    fn unknown(&mut self, form: FormId) -> Result<Unknown, Failure> {
        if let Some(unknown) = self.known(form) {
            return Ok(unknown);
        }
        let unknown = match &self.relations.clauses.forms[form] {
            Form::Variable(variable) => self.space.simplex.add_variable(bounds(self.relations.function, *variable)),
            Form::Sum(terms) => {
                let terms = terms.clone().into_iter().map(|(variable, factor)| Ok((self.unknown(variable)?, factor)));
                let terms = terms.collect::<Result<SmallVec<[_; 4]>, _>>()?;
                self.space.simplex.add_sum(&terms)?
            }
        };
        self.space.unknowns.resize(self.relations.clauses.forms.len(), None);
        self.space.unknowns[form] = Some(unknown);
        self.space.forms.push(form);
        Ok(unknown)
    }

    #[inline]
    fn known(&self, form: FormId) -> Option<Unknown> {
        self.space.unknowns.get(form).copied().flatten()
    }

    #[inline]
    fn is_ruled_out(&self, atom: &Atom) -> bool {
        self.known(atom.form)
            .map(|it| self.space.simplex.bounds(it))
            .is_some_and(|(low, high)| atom.low > high || atom.high < low)
    }

    fn is_open(&self, case: &[Atom]) -> bool {
        !case.iter().any(|atom| self.is_ruled_out(atom))
    }

    /// The value of a form in the current solution. A variable that nothing has bounded is 0.
    fn value(&self, form: FormId) -> i128 {
        match &self.relations.clauses.forms[form] {
            Form::Variable(_) => self.known(form).map_or(0, |unknown| self.space.simplex.value(unknown)),
            Form::Sum(terms) => terms.iter().fold(0, |sum: i128, &(variable, factor)| {
                sum.saturating_add(self.value(variable).saturating_mul(factor.into()))
            }),
        }
    }

    fn value_of(&self, variable: Variable) -> i128 {
        self.relations.clauses.find(variable).map_or(0, |form| self.value(form))
    }

    /// The next clause that has at most one case left. The scan starts at `cursor` and wraps around.
    fn forced(&self, cursor: &mut usize) -> Option<(usize, usize)> {
        let count = self.space.offers.len();
        let forced = (*cursor..count).chain(0..count.min(*cursor)).find_map(|offer| {
            let Offer { kind: Kind::Clause(compiled), is_split: false, .. } = &self.space.offers[offer] else {
                return None;
            };
            let mut open = (0..compiled.cases.len()).filter(|&case| self.is_open(&compiled.cases[case]));
            let first = open.next();
            open.next().is_none().then_some((offer, first.unwrap_or(0)))
        })?;
        *cursor = forced.0 + 1;
        Some(forced)
    }

    /// Something to split on that the solution violates, and the case to try first.
    fn violated(&mut self) -> Option<(usize, usize)> {
        let offers = 0..self.space.offers.len();
        if let Some(compiled) = offers.clone().find_map(|offer| self.violated_guess(offer)) {
            return self.offer_violated(compiled);
        }
        let is_join =
            |&offer: &usize| matches!(self.space.offers[offer], Offer { kind: Kind::Join(_), is_split: false, .. });
        let plain = offers.clone().find_map(|offer| Some((offer, self.nearest_case(offer)?)));
        if let Some(split) = plain.or_else(|| Some((offers.clone().find(is_join)?, 0))) {
            return Some(split);
        }
        let mut compiled = offers.clone().find_map(|offer| self.violated_range(offer));
        if compiled.is_none() && self.space.offers.iter().any(|offer| matches!(offer.kind, Kind::Image(_))) {
            if let Some(split) = self.open_float_clause() {
                return Some(split);
            }
            // Operands are gathered after their users, so reverse order visits them first.
            compiled = offers.clone().rev().find_map(|offer| self.forward_image(offer));
            compiled = compiled.or_else(|| offers.into_iter().find_map(|offer| self.backward_image(offer)));
        }
        let compiled = compiled.or_else(|| self.cut())?;
        self.offer_violated(compiled)
    }

    fn offer_violated(&mut self, (compiled, joins): (Rc<Compiled>, usize)) -> Option<(usize, usize)> {
        self.space.offers.push(Offer { kind: Kind::Clause(compiled), joins, is_split: false });
        let offer = self.space.offers.len() - 1;
        let Kind::Clause(compiled) = &self.space.offers[offer].kind else { return None };
        Some((offer, compiled.cases.iter().rposition(|case| self.is_open(case)).unwrap_or(0)))
    }

    /// The remaining case of a clause that the solution is closest to satisfying, or `None` if it satisfies one.
    fn nearest_case(&self, offer: usize) -> Option<usize> {
        let Offer { kind: Kind::Clause(compiled), is_split: false, .. } = &self.space.offers[offer] else {
            return None;
        };
        let mut nearest = (usize::MAX, 0);
        for (case, atoms) in compiled.cases.iter().enumerate().filter(|(_, atoms)| self.is_open(atoms)) {
            let misses = atoms.iter().filter(|atom| !(atom.low..=atom.high).contains(&self.value(atom.form))).count();
            if misses == 0 {
                return None;
            }
            nearest = nearest.min((misses, case));
        }
        Some(nearest.1)
    }

    fn is_defined(&self, value: Value) -> bool {
        self.value_of(Variable::Defined(value)) == 1 && {
            let unknown = self.relations.clauses.find(Variable::Defined(value)).and_then(|form| self.known(form));
            unknown.is_some_and(|unknown| self.space.simplex.bounds(unknown).0 == 1)
        }
    }

    fn is_offered(&self, rule: &Rule) -> bool {
        self.space.offers.iter().any(|offer| matches!(&offer.kind, Kind::Clause(compiled) if compiled.rule == *rule))
    }

    /// The clause of a guess that the solution violates. Its guards are all those of its values that are known not to
    /// be poison here. That is the weakest form that is still useful, and so the easiest to prove.
    fn violated_guess(&mut self, offer: usize) -> Option<(Rc<Compiled>, usize)> {
        let Offer { kind: Kind::Guess(number), joins, .. } = self.space.offers[offer] else { return None };
        let guess = self.relations.conjectures.guess(number)?;
        let terms = guess.sum.terms().iter().map(|&(variable, factor)| match variable {
            // Float arithmetic works on bounds, so the bounds must satisfy the guess, and not only the solution.
            Variable::Rank(_) => self.bounds_of(&(&Sum::from(variable) * factor)).map_or(0, |(low, _)| low),
            _ => self.value_of(variable).saturating_mul(factor),
        });
        let value = terms.fold(guess.sum.constant(), i128::saturating_add);
        if guess.modulus.map_or(value >= 0, |modulus| value % i128::from(modulus) == 0) {
            return None;
        }
        let guards = guess.sum.numbers().map(|(value, _)| value).filter(|&value| self.is_defined(value)).collect();
        let compiled = self.relations.conjecture(number, guards)?;
        (!self.is_offered(&compiled.rule)).then_some((compiled, joins))
    }

    fn violated_range(&mut self, offer: usize) -> Option<(Rc<Compiled>, usize)> {
        let Offer { kind: Kind::Range(value, sign), joins, .. } = self.space.offers[offer] else { return None };
        let range = self.is_defined(value).then(|| self.relations.ranger.range_of(value).range)?;
        let intervals: SmallVec<[_; 4]> = range.intervals().collect();
        let (low, high) = hull(&intervals, width_of(self.relations.function, value)?, sign)?;
        if (low..=high).contains(&self.value_of(Variable::Number(value, sign))) {
            return None;
        }
        let compiled = self.relations.range(value, sign, (low, high))?;
        (!self.is_offered(&compiled.rule)).then_some((compiled, joins))
    }

    /// A split that excludes the current solution, if that solution is not integral.
    fn cut(&mut self) -> Option<(Rc<Compiled>, usize)> {
        let (terms, below) = self.space.simplex.fraction().filter(|_| self.cuts < MAX_CUTS)?;
        self.cuts += 1;
        let clauses = &mut self.relations.clauses;
        let add = |sum: Sum, &(unknown, factor): &(Unknown, i64)| {
            sum.plus(factor.into(), &clauses.sum(self.space.forms[unknown]))
        };
        let rule = Rule::Cut(terms.iter().fold(Sum::from(-below - 1), add));
        let clause = Clause::of(self.relations.function, &rule)?;
        Some((clauses.compile(rule, clause), 0))
    }
}
