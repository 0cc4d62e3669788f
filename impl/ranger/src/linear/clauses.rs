//! The clauses of a function's rules. Each is compiled once, and each linear sum that they bound gets a number.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_certificate::linear::{Clause, Constraint, Rule, Sum, Variable};
use thimble_ir::{Function, Value};

use super::simplex::{MAX_BOUND, MAX_FACTOR};

/// The number of a variable or a sum.
pub(super) type FormId = usize;

pub(super) enum Form {
    Variable(Variable),
    Sum(SmallVec<[(FormId, i64); 3]>),
}

/// A constraint. The least and the greatest `i128` stand for no bound.
#[derive(Clone, Copy)]
pub(super) struct Atom {
    pub form: FormId,
    pub low: i128,
    pub high: i128,
    /// The index of the constraint in its case.
    pub index: usize,
}

/// A clause, without the constraints whose coefficients or bounds are too large for the simplex solver.
pub(super) struct Compiled {
    pub rule: Rule,
    pub clause: Clause,
    pub cases: SmallVec<[SmallVec<[Atom; 3]>; 2]>,
    /// The variables that it reads.
    pub variables: SmallVec<[FormId; 6]>,
}

#[derive(Default)]
pub(super) struct Clauses {
    pub forms: Vec<Form>,
    /// The numbers of the most common variables: the two readings of each value, by sign.
    readings: SecondaryMap<Value, [Option<u32>; 2]>,
    /// Those of the others.
    variables: FxHashMap<Variable, FormId>,
    sums: FxHashMap<SmallVec<[(FormId, i64); 3]>, FormId>,
    by_rule: FxHashMap<Rule, Option<Rc<Compiled>>>,
}

impl Clauses {
    /// The clause of a rule that depends only on the function.
    pub fn of(&mut self, function: &Function, rule: Rule) -> Option<Rc<Compiled>> {
        if let Some(known) = self.by_rule.get(&rule) {
            return known.clone();
        }
        let compiled = Clause::of(function, &rule).map(|clause| self.compile(rule.clone(), clause));
        self.by_rule.insert(rule, compiled.clone());
        compiled
    }

    pub fn compile(&mut self, rule: Rule, clause: Clause) -> Rc<Compiled> {
        let mut compiled = Rc::new(Compiled { rule, clause, cases: SmallVec::new(), variables: SmallVec::new() });
        // It is filled in place, because it is large to move.
        let Compiled { clause, cases, variables, .. } = Rc::get_mut(&mut compiled).expect("it is new");
        cases.resize_with(clause.cases().len(), SmallVec::new);
        for (atoms, case) in cases.iter_mut().zip(clause.cases()) {
            for (index, constraint) in case.iter().enumerate() {
                let Some(atom) = self.atom(constraint, index) else { continue };
                atoms.push(atom);
                match &self.forms[atom.form] {
                    Form::Variable(_) => variables.push(atom.form),
                    Form::Sum(terms) => terms.iter().for_each(|term| variables.push(term.0)),
                }
            }
        }
        variables.sort_unstable();
        variables.dedup();
        compiled
    }

    fn atom(&mut self, constraint: &Constraint, index: usize) -> Option<Atom> {
        let (low, high, terms) = (constraint.low(), constraint.high(), constraint.sum().terms());
        let fits = low.into_iter().chain(high).all(|bound| bound.abs() < MAX_BOUND)
            && terms.iter().all(|term| term.1.abs() < MAX_FACTOR.into());
        let form = match terms {
            _ if !fits => return None,
            &[(variable, _)] => self.variable(variable),
            _ => {
                let terms: SmallVec<_> =
                    terms.iter().map(|&(variable, factor)| (self.variable(variable), factor as i64)).collect();
                *self.sums.entry(terms).or_insert_with_key(|terms| {
                    self.forms.push(Form::Sum(terms.clone()));
                    self.forms.len() - 1
                })
            }
        };
        Some(Atom { form, low: low.unwrap_or(i128::MIN), high: high.unwrap_or(i128::MAX), index })
    }

    pub fn variable(&mut self, variable: Variable) -> FormId {
        self.find(variable).unwrap_or_else(|| {
            let form = self.forms.len();
            self.forms.push(Form::Variable(variable));
            match variable {
                Variable::Number(value, sign) => self.readings[value][sign as usize] = Some(form as u32),
                _ => _ = self.variables.insert(variable, form),
            }
            form
        })
    }

    /// The number of a variable, if a clause has named it.
    #[inline]
    pub fn find(&self, variable: Variable) -> Option<FormId> {
        match variable {
            Variable::Number(value, sign) => self.readings[value][sign as usize].map(|form| form as FormId),
            _ => self.variables.get(&variable).copied(),
        }
    }

    pub fn sum(&self, form: FormId) -> Sum {
        match &self.forms[form] {
            Form::Variable(variable) => (*variable).into(),
            Form::Sum(terms) => {
                terms.iter().fold(Sum::default(), |sum, &(term, factor)| sum.plus(factor.into(), &self.sum(term)))
            }
        }
    }
}
