//! What is known on one path through a region, and what the new instructions compute there.
//!
//! A branch on undef or poison is undefined behaviour, so each branch condition on the path is well defined and has the
//! value that the path implies. If it compares an integer with a constant, that integer is not poison, and every value
//! that it can take satisfies the comparison. Nothing is known about any other value, so a new instruction that depends
//! on one has an unknown result. This is why `and c, d` is rejected where `c` is false, while `select c, d, false` is
//! accepted.

use rustc_hash::FxHashMap;
use thimble_ir::{Edge, Function, Op, Type, Value};
use thimble_word::{MachineWord, Opcode, Operand, Predicate, compare, evaluate, mask};

use super::Kept;

/// What a value of the result is on the path.
#[derive(Clone, Copy)]
enum Meaning {
    /// Well defined, with this bit pattern.
    Integer(u128),
    /// A value that is not new, plus a constant. If that is 0 the value may have any type.
    Sum(Value, u128),
    Unknown,
}

/// Whether `integer + offset` stands in a relation to `bound`.
#[derive(Clone, Copy)]
struct Test {
    width: u32,
    offset: u128,
    predicate: Predicate,
    bound: u128,
}

impl Test {
    fn passes(self, integer: u128) -> bool {
        let word = |pattern: u128| MachineWord::new(self.width, pattern & mask(self.width));
        compare(self.predicate, &word(integer.wrapping_add(self.offset)), &word(self.bound))
    }

    /// The only integers whose outcome can differ from that of the integer before.
    fn turning_points(self) -> [u128; 4] {
        let sums = [0, 1 << (self.width - 1), self.bound, self.bound.wrapping_add(1)];
        sums.map(|sum| sum.wrapping_sub(self.offset) & mask(self.width))
    }
}

#[derive(Clone)]
pub(super) struct Path<'a> {
    kept: &'a Kept<'a>,
    /// The value that each phi of the region has taken. This and the next two fields refer to the original's values.
    inputs: FxHashMap<Value, Value>,
    conditions: Vec<(Value, bool)>,
    tests: Vec<(Value, Test, bool)>,
    /// The new instructions that have run.
    meanings: FxHashMap<Value, Meaning>,
}

impl<'a> Path<'a> {
    pub fn new(kept: &'a Kept<'a>) -> Self {
        Self {
            kept,
            inputs: FxHashMap::default(),
            conditions: Vec::new(),
            tests: Vec::new(),
            meanings: FxHashMap::default(),
        }
    }

    /// This path and one more edge, unless no defined run takes both.
    pub fn taking(&self, edge: Edge) -> Option<Self> {
        let (before, mut path) = (self.kept.before, self.clone());
        let source = before.source(edge);
        let Some(condition) = before.condition(source).filter(|_| before.outgoing(source).len() == 2) else {
            return Some(path);
        };
        let (condition, truth) = (self.resolved(condition), before.successors(source)[0].edge == edge);
        if let Some(known) = self.original_integer(condition) {
            return (known == u128::from(truth)).then_some(path);
        }
        path.conditions.push((condition, truth));
        if let Some((integer, test)) = as_test(before, condition) {
            path.tests.push((integer, test, truth));
            path.samples(|tested| tested == integer, test).first()?;
        }
        Some(path)
    }

    /// Sets the phis of a block of the region. It holds no cycle, so none of them reads another.
    pub fn enter(&mut self, edge: Edge) {
        let before = self.kept.before;
        for &phi in before.phis(before.target(edge)) {
            self.inputs.insert(phi, self.resolved(before.phi_input(phi, edge)));
        }
    }

    pub fn has_set(&self, phi: Value) -> bool {
        self.inputs.contains_key(&phi)
    }

    /// Works out the new instructions, in order.
    pub fn run(&mut self, added: &[Value]) {
        for &value in added {
            self.meanings.insert(value, self.compute(value).unwrap_or(Meaning::Unknown));
        }
    }

    /// What an `i1` of the result is, if it is well defined and known.
    pub fn truth(&self, value: Value) -> Option<bool> {
        self.meaning(value).integer().map(|pattern| pattern == 1)
    }

    /// Whether a value of the result refines one of the original.
    pub fn refines(&self, original: Value, value: Value) -> bool {
        let (before, original) = (self.kept.before, self.resolved(original));
        before[original].ty == self.kept.after[value].ty
            && match self.meaning(value) {
                Meaning::Integer(pattern) => self.original_integer(original) == Some(pattern),
                Meaning::Sum(same, 0) => self.kept.stands_for(original, same),
                Meaning::Sum(base, offset) => before.operation(original).is_some_and(|(operator, operands)| {
                    operator.opcode == Opcode::Add
                        && self.kept.stands_for(operands[0], base)
                        && before.as_integer(operands[1]) == Some(offset)
                }),
                Meaning::Unknown => false,
            }
    }

    fn resolved(&self, original: Value) -> Value {
        self.inputs.get(&original).copied().unwrap_or(original)
    }

    fn original_integer(&self, original: Value) -> Option<u128> {
        self.kept.before.as_integer(original).or_else(|| self.outcome(|condition| condition == original))
    }

    fn outcome(&self, is_it: impl Fn(Value) -> bool) -> Option<u128> {
        self.conditions.iter().find(|&&(condition, _)| is_it(condition)).map(|&(_, truth)| truth.into())
    }

    fn meaning(&self, value: Value) -> Meaning {
        self.meanings.get(&value).copied().unwrap_or_else(|| {
            let outcome = || self.outcome(|condition| self.kept.stands_for(condition, value));
            self.kept.after.as_integer(value).or_else(outcome).map_or(Meaning::Sum(value, 0), Meaning::Integer)
        })
    }

    fn compute(&self, value: Value) -> Option<Meaning> {
        let after = self.kept.after;
        let node = &after[value];
        let Op::Integer(operator) = node.op else { return None };
        let meanings: Vec<Meaning> = node.operands.iter().map(|&operand| self.meaning(operand)).collect();
        match (operator.opcode, &meanings[..]) {
            _ if !operator.flags.is_empty() => None,
            (Opcode::Select, &[condition, if_true, if_false]) => {
                Some(if condition.integer()? == 1 { if_true } else { if_false })
            }
            (Opcode::Add, &[Meaning::Sum(base, 0), Meaning::Integer(offset)]) => Some(Meaning::Sum(base, offset)),
            (Opcode::ICmp(predicate), &[Meaning::Sum(base, offset), Meaning::Integer(bound)]) => {
                let Type::Integer(width) = after[base].ty else { return None };
                self.decide(base, Test { width, offset, predicate, bound })
            }
            _ => {
                let word = |(&operand, meaning): (&Value, &Meaning)| {
                    Some(Operand::defined(MachineWord::new(after[operand].ty.width()?, meaning.integer()?)))
                };
                let words: Vec<_> = node.operands.iter().zip(&meanings).map(word).collect::<Option<_>>()?;
                let outcome = evaluate(operator, &words, node.ty.width()?);
                (!outcome.poison && !outcome.undefined).then(|| Meaning::Integer(outcome.value.pattern()))
            }
        }
    }

    /// The outcome of a new test, if the path's own tests of the same integer settle it.
    fn decide(&self, integer: Value, test: Test) -> Option<Meaning> {
        let is_it = |tested: Value| self.kept.stands_for(tested, integer);
        self.tests.iter().find(|&&(tested, ..)| is_it(tested))?;
        let mut outcomes = self.samples(is_it, test).into_iter().map(|sample| test.passes(sample));
        let first = outcomes.next()?;
        outcomes.all(|other| other == first).then_some(Meaning::Integer(first.into()))
    }

    /// One representative of each interval that the path allows and on which its tests and `another` are constant.
    fn samples(&self, is_it: impl Fn(Value) -> bool, another: Test) -> Vec<u128> {
        let tests = || self.tests.iter().filter(|&&(tested, ..)| is_it(tested));
        let points = tests().flat_map(|(_, test, _)| test.turning_points()).chain(another.turning_points());
        points.filter(|&point| tests().all(|&(_, test, truth)| test.passes(point) == truth)).collect()
    }
}

impl Meaning {
    fn integer(self) -> Option<u128> {
        if let Self::Integer(pattern) = self { Some(pattern) } else { None }
    }
}

/// A comparison of an integer with a constant.
fn as_test(function: &Function, condition: Value) -> Option<(Value, Test)> {
    let (operator, &[integer, bound]) = function.operation(condition)? else { return None };
    let (Opcode::ICmp(predicate), Type::Integer(width)) = (operator.opcode, function[integer].ty) else { return None };
    Some((integer, Test { width, offset: 0, predicate, bound: function.as_integer(bound)? }))
}
