//! Runs a sample, and says of each clause whether it applies and whether it holds.

use std::collections::BTreeMap;

use thimble_certificate::Statement;
use thimble_certificate::linear::Sign::{Signed, Unsigned};
use thimble_certificate::linear::{Clause, Constraint, Invariant, Rule, Sum, Variable};
use thimble_ir::{Block, Constant, Edge, Form, Function, Op, Printer, Value};
use thimble_semantics::{Arithmetic, Domain, FloatFormat, Provenance, Scalar, ScalarOf, Step, ValueOf};
use thimble_semantics::{decide, flagged};
use thimble_word::{Bit, mask};

use super::{Rules, Sample};
use crate::claims::OPERAND_NAMES;
use crate::symbolic::Numbers;

/// What a theorem says of one clause.
pub(super) struct Obligation<B> {
    pub subject: Subject,
    pub applies: B,
    pub holds: B,
}

/// Whose clause it is.
pub(super) enum Subject {
    Rule(Rule),
    Fact(Statement),
    Denial,
}

impl Subject {
    pub fn describe(&self, printer: &Printer<'_>) -> String {
        match *self {
            Self::Rule(Rule::Definition(value, _)) => format!("the definition of {}", printer.instruction(value)),
            Self::Rule(Rule::Promises(value, _)) => format!("the promises of {}", printer.instruction(value)),
            Self::Rule(Rule::Image(value, _)) => format!("an image of {}", printer.instruction(value)),
            Self::Rule(ref rule) => format!("{rule:?}"),
            Self::Fact(ref statement) => format!("{statement:?}"),
            Self::Denial => "a denial".to_owned(),
        }
    }
}

/// An empty provenance, because no rule depends on what a pointer may access.
#[derive(Clone, Copy, Default)]
pub(super) struct Nowhere;

impl<B> Provenance<B> for Nowhere {
    fn select(_: &B, _: &Self, _: &Self) -> Self {
        Self
    }
}

pub(super) struct Run<'a, W: Numbers> {
    sample: &'a Sample,
    like: W,
    /// Gives the bits and the poison of each parameter, and then each choice.
    input: &'a mut dyn FnMut(&str, u32) -> W,
    choices: usize,
    values: BTreeMap<Value, ValueOf<Self>>,
    /// Whether the latest instruction had undefined behaviour.
    undefined: W::Bit,
    obligations: Vec<Obligation<W::Bit>>,
}

/// The width of a scalar.
pub(super) fn width(function: &Function, value: Value) -> u32 {
    function.types().scalar_width(function[value].ty).expect("a sample computes with scalars") as u32
}

impl<'a, W: Numbers> Run<'a, W> {
    pub fn new(sample: &'a Sample, like: W, input: &'a mut dyn FnMut(&str, u32) -> W) -> Self {
        let mut values = BTreeMap::new();
        for (&parameter, name) in sample.function.parameters().iter().zip(OPERAND_NAMES) {
            let bits = input(name, width(&sample.function, parameter));
            let poison = input(&format!("{name}.poison"), 1).is_zero().not();
            values.insert(parameter, Scalar { bits, poison, provenance: Nowhere }.into());
        }
        Self { sample, like, input, choices: 0, values, undefined: like.truth(false), obligations: Vec::new() }
    }

    /// Each instruction is judged as if none before it had undefined behaviour, so that a sample may have many.
    pub fn obligations(mut self, rules: Rules) -> Vec<Obligation<W::Bit>> {
        let function = &self.sample.function;
        for &block in function.blocks() {
            for &value in function.instructions(block).iter().filter(|&&it| it != function.terminator(block)) {
                self.undefined = self.like.truth(false);
                let result = self.result(value).unwrap_or_else(|lack| panic!("a sample needs {lack}"));
                self.values.insert(value, result);
                self.oblige_instruction(value, rules);
            }
            if function.condition(block).is_some() {
                self.oblige_edges(block, rules);
            }
        }
        if self.sample.has_facts {
            self.oblige_facts(rules);
        }
        self.obligations
    }

    /// A phi of a sample has one input.
    fn result(&mut self, value: Value) -> Step<Self, ValueOf<Self>> {
        let (function, node) = (&self.sample.function, &self.sample.function[value]);
        let mut operands: Vec<_> = node.operands.iter().map(|&operand| self.value(operand)).collect();
        match node.op {
            Op::Phi => flagged(self, &function.site(node.ty, &[]), node.attachments.fast_math(), operands.remove(0)),
            _ => function.step(self, value, &operands),
        }
    }

    fn value(&self, value: Value) -> ValueOf<Self> {
        let function = &self.sample.function;
        let pattern = match function.as_constant(value) {
            None => return self.values[&value].clone(),
            Some(&Constant::Integer(pattern)) => pattern,
            // The only globals in a sample are the callees of intrinsic calls, whose addresses do not matter.
            Some(Constant::Global { .. }) => 0,
            Some(Constant::Other(literal)) if let Form::Float(bits) = literal.expression().form => bits,
            Some(other) => panic!("a sample has the constant {other:?}"),
        };
        ScalarOf::<Self>::number(self.like.constant(width(function, value), pattern)).into()
    }

    fn scalar(&self, value: Value) -> ScalarOf<Self> {
        *self.value(value).scalar(self).expect("a rule speaks of scalars")
    }

    fn oblige_instruction(&mut self, value: Value, rules: Rules) {
        let (function, mut all) = (&self.sample.function, vec![Rule::Readings(value), Rule::Assumed(value)]);
        for sign in [Unsigned, Signed] {
            all.extend([Rule::Definition(value, sign), Rule::Promises(value, sign), Rule::Input(value, 0, sign)]);
        }
        all.extend((0..function[value].operands.len()).map(|operand| Rule::Choice(value, operand)));
        all.extend(self.sample.images.iter().map(|bounds| Rule::Image(value, bounds.clone())));
        let (mut proved, mut owners) = (Vec::<Clause>::new(), BTreeMap::new());
        for rule in all {
            let is_new = |clause: &Clause| proved.iter().all(|other| other.cases() != clause.cases());
            let Some(clause) = rules(function, &rule).filter(is_new) else { continue };
            // Each clause chooses its own value for a quotient variable, so no two clauses may share one.
            for (quotient, _) in clause.cases().iter().flatten().filter_map(quotient_of) {
                assert_eq!(*owners.entry(quotient).or_insert(proved.len()), proved.len(), "clauses share {quotient:?}");
            }
            self.oblige(Subject::Rule(rule), self.undefined.not(), Some(&clause));
            proved.push(clause);
        }
    }

    fn oblige_edges(&mut self, block: Block, rules: Rules) {
        let function = &self.sample.function;
        let condition = self.scalar(function.condition(block).expect("the block chooses"));
        self.undefined = self.like.truth(false);
        decide(self, &condition, "a branch on poison").expect("nothing is lacking");
        for &edge in function.outgoing(block) {
            let applies = self.selects(condition.bits, edge).and(&self.undefined.not());
            self.oblige(Subject::Rule(Rule::Taken(edge)), applies, rules(function, &Rule::Taken(edge)).as_ref());
        }
    }

    /// Whether a branch or a switch takes an edge. The first label is for true, or else is the default.
    fn selects(&self, condition: W, edge: Edge) -> W::Bit {
        let (function, block) = (&self.sample.function, self.sample.function.source(edge));
        let (first, others) = function.successors(block).split_first().expect("the block chooses");
        let is_case = |case: u128| condition.equals(&condition.constant(condition.width(), case));
        let is_first = self.any(others.iter().map(|label| is_case(label.case))).not();
        let is_other = self.any(others.iter().filter(|label| label.edge == edge).map(|label| is_case(label.case)));
        is_first.and(&self.like.truth(first.edge == edge)).or(&is_other)
    }

    fn oblige_facts(&mut self, rules: Rules) {
        let function = &self.sample.function;
        let (a, b) = (function.parameters()[0], function.parameters()[1]);
        let (Scalar { bits, poison, .. }, all) = (self.scalar(a), mask(width(function, a)));
        let at = |pattern: u128| bits.constant(bits.width(), pattern);
        for intervals in [vec![], vec![(0, all / 2)], vec![(all / 2, all)], vec![(0, all / 8), (all - all / 8, all)]] {
            let outside = |&(low, high): &(u128, u128)| bits.unsigned_less(&at(low)).or(&at(high).unsigned_less(&bits));
            let applies = self.any(intervals.iter().map(|interval| outside(interval).not())).or(&poison);
            let statement = Statement::Within { value: a, intervals, zeros: 0, ones: 0 };
            for clause in [Unsigned, Signed].map(|sign| Clause::of_fact(function, 0, &statement, sign)) {
                self.oblige(Subject::Fact(statement.clone()), applies, clause.as_ref());
            }
        }
        for pattern in [0, 1, all / 2, all] {
            let applies = bits.equals(&at(pattern)).or(&poison).not();
            self.oblige(Subject::Denial, applies, Clause::denying_constant(function, a, pattern).as_ref());
        }
        for (first, second, constant) in [(1, -1, 0), (-6, 4, 7), (3, 0, -7)] {
            let sum = Sum::from(constant).plus(first, &Variable::Number(a, Unsigned).into());
            let sum = sum.plus(second, &Variable::Number(b, Signed).into());
            let cut = Rule::Cut(sum.clone());
            self.oblige(Subject::Rule(cut.clone()), self.like.truth(true), rules(function, &cut).as_ref());
            for modulus in [None, Some(1), Some(6)] {
                self.oblige_invariant(Invariant { sum: sum.clone(), modulus, guards: vec![a] });
            }
        }
    }

    fn oblige_invariant(&mut self, invariant: Invariant) {
        let (like, sum) = (self.like, self.total(&invariant.sum, None));
        let is_met = match invariant.modulus.map(i128::from) {
            Some(modulus) => like.is_at_least(&like.sum(0, &[(modulus, like.quotient(&sum, modulus)), (-1, sum)]), 0),
            None => like.is_at_least(&sum, 0),
        };
        let is_true = self.any(invariant.guards.iter().map(|&guard| self.scalar(guard).poison)).or(&is_met);
        self.oblige(Subject::Denial, is_true.not(), Some(&Clause::denying(&invariant)));
        let statement = Statement::Linear(invariant);
        let clause = Clause::of_fact(&self.sample.function, 0, &statement, Unsigned);
        self.oblige(Subject::Fact(statement), is_true, clause.as_ref());
    }

    fn oblige(&mut self, subject: Subject, applies: W::Bit, clause: Option<&Clause>) {
        let holds = clause.map(|clause| self.any(clause.cases().iter().map(|case| self.satisfies(case))));
        self.obligations.extend(holds.map(|holds| Obligation { subject, applies, holds }));
    }

    /// Whether all constraints of a case hold. The quotient variable is solved from the first constraint that bounds it
    /// on both sides.
    fn satisfies(&self, case: &[Constraint]) -> W::Bit {
        let like = self.like;
        let solved = |constraint: &Constraint| {
            let ((_, factor), low, high) = (quotient_of(constraint)?, constraint.low()?, constraint.high()?);
            let rest = self.total(constraint.sum(), None);
            let room = if factor > 0 { like.sum(high, &[(-1, rest)]) } else { like.sum(-low, &[(1, rest)]) };
            Some(like.quotient(&room, factor.abs()))
        };
        let quotient = case.iter().find_map(solved);
        let fails = |constraint: &Constraint| {
            let total = self.total(constraint.sum(), quotient);
            let is_below = constraint.low().map(|low| like.is_at_least(&total, low).not());
            self.any(is_below.into_iter().chain(constraint.high().map(|high| like.is_at_least(&total, high + 1))))
        };
        self.any(case.iter().map(fails)).not()
    }

    /// The value of a sum. A quotient variable counts as 0 if `quotient` is `None`.
    fn total(&self, sum: &Sum, quotient: Option<W::Number>) -> W::Number {
        let (function, like) = (&self.sample.function, self.like);
        let number = |variable: Variable| match variable {
            Variable::Number(value, sign) => Some(self.scalar(value).bits.read(sign)),
            Variable::Rank(value) => {
                Some(self.scalar(value).bits.rank(function.types().float_format(function[value].ty).expect("a float")))
            }
            Variable::Defined(value) => {
                let is_poison = self.any(self.value(value).scalars().iter().map(|scalar| scalar.poison));
                Some(W::select(&is_poison, &like.constant(1, 0), &like.constant(1, 1)).read(Unsigned))
            }
            Variable::Quotient(..) | Variable::FactQuotient(_) | Variable::GoalQuotient => quotient,
        };
        let terms = sum.terms().iter().filter_map(|&(variable, factor)| Some((factor, number(variable)?)));
        like.sum(sum.constant(), &terms.collect::<Vec<_>>())
    }

    fn any(&self, conditions: impl Iterator<Item = W::Bit>) -> W::Bit {
        conditions.fold(self.like.truth(false), |any, next| any.or(&next))
    }
}

/// The quotient variable of a constraint, with its factor.
fn quotient_of(constraint: &Constraint) -> Option<(Variable, i128)> {
    let is_quotient = |it: Variable| !matches!(it, Variable::Number(..) | Variable::Rank(_) | Variable::Defined(_));
    constraint.sum().terms().iter().copied().find(|term| is_quotient(term.0))
}

impl<W: Numbers> Domain for Run<'_, W> {
    type Word = W;
    type Provenance = Nowhere;
    type Stop = String;

    fn constant(&self, width: u32, pattern: u128) -> W {
        self.like.constant(width, pattern)
    }

    fn pattern(&self, word: &W) -> Option<u128> {
        word.pattern()
    }

    fn choose(&mut self, width: u32) -> W {
        self.choices += 1;
        (self.input)(&format!("choice.{}", self.choices), width)
    }

    fn undefined_if(&mut self, condition: W::Bit, _: &'static str) -> Step<Self, ()> {
        self.undefined = self.undefined.or(&condition);
        Ok(())
    }

    fn lacks(&self, what: &dyn std::fmt::Display) -> String {
        what.to_string()
    }

    fn has_bytes(&mut self, _: &ScalarOf<Self>, _: u64, _: bool, _: bool) -> W::Bit {
        self.choose(1).is_zero()
    }

    fn compute(&mut self, arithmetic: Arithmetic, format: FloatFormat, operands: &[W]) -> Step<Self, W> {
        use Arithmetic::*;
        match arithmetic {
            Add | Sub | Mul | Div | FusedMulAdd | Sqrt | ToIntegral(_) | ToInteger { .. } | FitsInteger { .. }
                if self.sample.images.is_empty() =>
            {
                Ok(self.choose(arithmetic.width(format)))
            }
            _ => W::compute(arithmetic, format, operands).ok_or_else(|| format!("{arithmetic:?}")),
        }
    }
}
