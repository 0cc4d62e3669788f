//! Queries the analyses at a program point, and stores the answers as claims that can be checked against a run.

use std::collections::BTreeMap;

use thimble_certificate::linear::floats::{format_of, rank_of};
use thimble_certificate::linear::{Invariant, Variable};
use thimble_ir::{Block, Constant, Dominators, Edge, Function, Op, Point, Printer, Value};
use thimble_range::Range;
use thimble_ranger::{FloatRange, Ranger, Relations, Settings, spell_invariant};
use thimble_reference::analysis::analyze;
use thimble_reference::differences;
use thimble_reference::interpreter::{Datum, Frame, Shown};
use thimble_reference::knowledge::Knowledge;
use thimble_reference::set::Set;
use thimble_word::{Opcode, Relation};

/// How many of the most recently defined values at a point are queried in pairs. Pairs that a test has compared are
/// always queried.
const PAIRED_VALUES: usize = 7;
/// How many of the most recently defined values are queried at the end of a path.
const VALUES_ON_PATH: usize = 12;

/// An answer, with the query that gave it.
pub(super) type Claim = (&'static str, Statement);

/// Something that holds unless a value that it names is poison.
pub(super) enum Statement {
    Within(Value, Range),
    Member(Value, Set),
    Related(Value, Relation, Value),
    Linear(Invariant),
    Float(Value, FloatRange),
    /// No run reaches this point.
    Impossible,
}

impl Statement {
    /// Whether the statement holds in this frame. A value that depends on `undef` may differ at each use, so it is not
    /// checked.
    pub fn allows(&self, frame: &Frame) -> bool {
        match self {
            Self::Within(value, range) => certain(frame, *value).is_none_or(|pattern| range.contains(pattern)),
            Self::Member(value, set) => certain(frame, *value).is_none_or(|pattern| set.contains(pattern)),
            Self::Related(left, relation, right) => {
                let width = frame.function[*left].ty.width().expect("only integers and pointers are related");
                let patterns = certain(frame, *left).zip(certain(frame, *right));
                patterns.is_none_or(|(left, right)| relation.contains(Relation::between(left, right, width)))
            }
            Self::Linear(Invariant { sum, modulus, .. }) => {
                let mut terms = sum.terms().iter().map(|&(variable, factor)| Some(factor * number(frame, variable)?));
                let total = terms.try_fold(sum.constant(), |total, term| Some(total + term?));
                total.is_none_or(|total| modulus.map_or(total >= 0, |modulus| total % i128::from(modulus) == 0))
            }
            Self::Float(value, range) => float(frame, *value).is_none_or(|number| range.contains(number)),
            Self::Impossible => false,
        }
    }

    /// Describes the statement, with the values that the run actually has.
    pub fn describe(&self, frame: &Frame) -> String {
        let printer = Printer::new(frame.function);
        let shown = |value: Value| format!("{}, which is {},", printer.value(value), Shown(frame.datum(value)));
        match self {
            Self::Within(value, range) => format!("{} is in {range}", shown(*value)),
            Self::Member(value, set) => format!("{} is in {set}", shown(*value)),
            Self::Related(left, relation, right) => format!("{} and {} are {relation}", shown(*left), shown(*right)),
            Self::Linear(invariant) => {
                let values: Vec<String> = invariant.sum.values().map(shown).collect();
                format!("{} satisfy {}", values.join(" "), spell_invariant(invariant, &printer))
            }
            Self::Float(value, range) => format!("{} is in {range}", shown(*value)),
            Self::Impossible => "no run gets there".to_owned(),
        }
    }

    fn says_something(&self) -> bool {
        match self {
            Self::Within(_, range) => !range.is_full(),
            Self::Related(_, relation, _) => !relation.is_all(),
            Self::Float(_, range) => !range.is_full(),
            Self::Member(..) | Self::Linear(_) | Self::Impossible => true,
        }
    }
}

fn certain(frame: &Frame, value: Value) -> Option<u128> {
    let is_freeze = || frame.function[value].op == Op::Integer(Opcode::Freeze.into());
    match frame.datum(value) {
        // The interpreter treats the value that a `freeze` picks as just one possibility, but every use sees it.
        Datum::Scalar(scalar) => frame.certain(value).or_else(|| scalar.bits.pattern().filter(|_| is_freeze())),
        _ => frame.function.as_integer(value),
    }
}

fn float(frame: &Frame, value: Value) -> Option<f64> {
    Some(format_of(frame.function, value)?.decode(frame.settled(value)? as u64))
}

fn number(frame: &Frame, variable: Variable) -> Option<i128> {
    match variable {
        Variable::Number(value, sign) => Some(sign.read(certain(frame, value)?, frame.function[value].ty.width()?)),
        Variable::Rank(value) => float(frame, value).map(rank_of),
        _ => panic!("{variable:?} is no variable of an invariant"),
    }
}

/// The integers and pointers that are available at the end of a block, most recently defined first.
pub(super) fn values_at_end(function: &Function, dominators: &Dominators, block: Block) -> Vec<Value> {
    let blocks = std::iter::successors(Some(block), |&block| dominators.parent(block));
    let values = blocks.flat_map(|block| function.instructions(block).iter().rev()).chain(function.parameters());
    values.copied().filter(|&value| function[value].ty.width().is_some()).collect()
}

/// The fast analysis and the reference analysis of one function.
pub(super) struct Analyses<'f> {
    function: &'f Function,
    dominators: &'f Dominators,
    ranger: Ranger<'f>,
    dense: Option<BTreeMap<Block, Knowledge<'f>>>,
    /// Whether to include the linear-relation queries that need many searches: those on paths and on float ranges.
    is_thorough: bool,
}

impl<'f> Analyses<'f> {
    pub fn new(function: &'f Function, dominators: &'f Dominators, settings: Settings, with_dense: bool) -> Self {
        let ranger = Ranger::new(function, dominators, settings);
        Self { function, dominators, ranger, dense: with_dense.then(|| analyze(function)), is_thorough: false }
    }

    pub fn thorough(self, is_thorough: bool) -> Self {
        Self { is_thorough, ..self }
    }

    /// What holds when a value has just been defined.
    pub fn at_definition(&self, value: Value) -> Vec<Claim> {
        let (ranger, mut claims) = (&self.ranger, Vec::new());
        if self.function[value].ty.width().is_some() {
            claims.push(("range_of", Statement::Within(value, ranger.range_of(value).range)));
        }
        if self.function.operation(value).is_some() {
            claims.push(("thorough_range_of", Statement::Within(value, ranger.thorough_range_of(value).range)));
            let same = ranger.unchanged_operand(value).map(|(operand, _)| operand);
            claims.extend(same.map(|same| ("unchanged_operand", Statement::Related(value, Relation::EQUAL, same))));
        }
        if self.function[value].ty.width() == Some(1) {
            let outcome = Relations::new(ranger).decide(value, ranger.positions().after(value));
            claims.extend(outcome.map(|(outcome, _)| ("decide", Statement::Within(value, Range::boolean(outcome)))));
            let block = self.function.block_of(value);
            let plain = block.and_then(|block| differences::decide(self.function, self.dominators, value, block));
            claims.extend(plain.map(|it| ("the plain differences", Statement::Within(value, Range::boolean(it)))));
        }
        claims.extend(self.float_range(value, ranger.positions().after(value), &[], None));
        telling(claims)
    }

    /// What holds at the end of a block when it takes this edge.
    pub fn on_edge(&self, edge: Edge) -> Vec<Claim> {
        let (ranger, block) = (&self.ranger, self.function.source(edge));
        let (values, end, mut claims) =
            (values_at_end(self.function, self.dominators, block), Point::end(block), Vec::new());
        let has_condition = self.function.condition(block).is_some();
        claims.extend(ranger.is_unreachable(block).then_some(("is_unreachable", Statement::Impossible)));
        if has_condition && !self.includes(&ranger.choices(block).successors, edge) {
            claims.push(("choices", Statement::Impossible));
        }
        if self.narrows_undef(edge) {
            claims.push(("the range of a phi that reads undef", Statement::Impossible));
        }
        if !self.function.phis(block).is_empty() {
            let invariants = Relations::new(ranger).invariants(block);
            claims.extend(invariants.into_iter().map(|invariant| ("invariants", Statement::Linear(invariant))));
        }
        claims.extend(self.compared(block).filter_map(|value| self.float_range(value, end, &[], Some(edge))));
        let mut pairs = self.pairs(&values);
        for &value in &values {
            claims.push(("range_at", Statement::Within(value, ranger.range_at(value, end).range)));
            if has_condition {
                claims.push(("range_on_edge", Statement::Within(value, ranger.range_on_edge(value, edge).range)));
            }
            pairs.extend(ranger.compared_with(value, end).into_iter().map(|other| (value, other)));
        }
        for (left, right) in pairs {
            claims
                .push(("relation_at", Statement::Related(left, ranger.relation_at(left, right, end).relation, right)));
        }
        let sets = self.dense.iter().flat_map(|dense| dense[&block].sets()).filter(|(value, _)| values.contains(value));
        claims.extend(sets.map(|(value, set)| ("the dense analysis", Statement::Member(value, set.clone()))));
        telling(claims)
    }

    /// What the path solver knows after some edges, at the moment when the next is taken.
    pub fn after_path(&self, edges: &[Edge], next: Edge) -> Vec<Claim> {
        let (block, mut path) = (self.function.source(next), self.ranger.path_from(self.function.source(edges[0])));
        edges.iter().for_each(|&edge| path.follow(edge));
        let decision = self.function.condition(block).and_then(|_| path.decision(block));
        if path.why_impossible().is_some()
            || decision.is_some_and(|decision| !self.includes(&decision.successors, next))
        {
            return vec![("the path solver", Statement::Impossible)];
        }
        let values = values_at_end(self.function, self.dominators, block);
        let ranges = values.iter().take(VALUES_ON_PATH).map(|&value| Statement::Within(value, path.range(value).range));
        let related = |(left, right)| Statement::Related(left, path.relation(left, right).relation, right);
        let statements = ranges.chain(self.pairs(&values).into_iter().map(related));
        telling(statements.map(|statement| ("the path solver", statement)).chain(self.by_sums(edges, next)).collect())
    }

    /// The same for linear relations.
    fn by_sums(&self, edges: &[Edge], next: Edge) -> Vec<Claim> {
        let (function, block) = (self.function, self.function.source(next));
        let (branch, successors) = (&function[function.terminator(block)], function.successor_numbers(next));
        let (Op::Branch, &[successor], true) = (&branch.op, successors, self.is_thorough) else { return Vec::new() };
        let (path, end): (Vec<Edge>, _) = (edges.iter().rev().copied().collect(), Point::end(block));
        let other_way = Relations::new(&self.ranger).prove(branch.operands[0], successor != 0, end, &path);
        let ranges = self.compared(block).take(1).filter_map(|value| self.float_range(value, end, &path, None));
        other_way.map(|_| ("prove", Statement::Impossible)).into_iter().chain(ranges).collect()
    }

    /// The operands of a block's condition.
    fn compared(&self, block: Block) -> impl Iterator<Item = Value> {
        let condition = self.function.condition(block).filter(|&it| !self.function[it].is_phi());
        let operands = condition.into_iter().flat_map(|it| &self.function[it].operands).copied();
        operands.filter(|&it| self.function.as_constant(it).is_none())
    }

    fn float_range(&self, value: Value, point: Point, path: &[Edge], leaving: Option<Edge>) -> Option<Claim> {
        format_of(self.function, value).filter(|_| self.is_thorough)?;
        let range = Relations::new(&self.ranger).float_range(value, point, path, leaving)?;
        Some(("float_range", Statement::Float(value, range)))
    }

    /// Whether the ranger excludes some value for a phi whose input on this edge is `undef`, and so can be any value.
    fn narrows_undef(&self, edge: Edge) -> bool {
        let function = self.function;
        function.phis(function.target(edge)).iter().any(|&phi| {
            function.as_constant(function.phi_input(phi, edge)) == Some(&Constant::Undef)
                && function[phi].ty.width().is_some()
                && !self.ranger.range_of(phi).range.is_full()
        })
    }

    fn includes(&self, successors: &[u32], edge: Edge) -> bool {
        self.function.successor_numbers(edge).iter().any(|successor| successors.contains(successor))
    }

    /// The pairs of one type among the latest values that are not conditions.
    fn pairs(&self, values: &[Value]) -> Vec<(Value, Value)> {
        let ty = |value: Value| self.function[value].ty;
        let latest = values.iter().copied().filter(|&value| ty(value).width() > Some(1)).take(PAIRED_VALUES);
        let all = latest.clone().flat_map(|left| latest.clone().map(move |right| (left, right)));
        all.filter(|&(left, right)| left < right && ty(left) == ty(right)).collect()
    }
}

fn telling(mut claims: Vec<Claim>) -> Vec<Claim> {
    claims.retain(|(_, statement)| statement.says_something());
    claims
}
