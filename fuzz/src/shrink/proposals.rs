//! Lists the edits to try on a function, by sort. Later instructions come first, as they keep earlier ones alive.

use rustc_hash::{FxHashMap, FxHashSet};
use thimble_ir::{Block, Constant, Edge, Expression, Form, Function, Module, Op, Traits, Type, Value};
use thimble_reference::interpreter::{Choices, Datum, Frame, Observer, Program};
use thimble_validate::Trial;

use super::edit::{Edit, Substitute, used_values};

pub(super) type Proposer = fn(Program, Runs) -> Vec<Edit>;

/// The relevant runs: the failing one, or all of them if the failure does not depend on a run.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub trials: &'a [Trial],
    pub fuel: u64,
}

/// The kinds of edit, starting with those that remove the most.
pub(super) const ALL: &[Proposer] = &[
    untaken_edges,
    deletions,
    invokes,
    returns,
    jumps,
    joins,
    seen_values,
    operands_for_results,
    simpler_operands,
    decorations,
];

/// What the runs do in one function.
pub(super) struct Trace<'a> {
    name: &'a str,
    edges: FxHashSet<Edge>,
    last_values: FxHashMap<Value, Datum>,
}

impl<'a> Trace<'a> {
    pub fn of(module: &Module, function: &'a Function, runs: Runs) -> Self {
        let mut trace =
            Self { name: &function.signature().name, edges: Default::default(), last_values: Default::default() };
        for trial in runs.trials {
            if let Some(start) = Program::named(module, &trial.function) {
                start.observe(&trial.input, runs.fuel, Choices::always(0), &mut trace);
            }
        }
        trace
    }

    /// The last value that an SSA value had in the runs, if it was ever computed.
    pub fn last(&self, value: Value) -> Option<&Datum> {
        self.last_values.get(&value)
    }
}

impl Observer for Trace<'_> {
    fn edge(&mut self, frame: &Frame, edge: Edge) {
        if *frame.function.signature().name == *self.name {
            self.edges.insert(edge);
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        if *frame.function.signature().name == *self.name {
            self.last_values.insert(value, frame.datum(value).clone());
        }
    }
}

fn backward(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks().iter().rev().flat_map(|&block| function.instructions(block).iter().rev()).copied()
}

pub(super) fn results(function: &Function) -> impl Iterator<Item = Value> {
    backward(function)
        .filter(|&value| function[value].ty != Type::Void && !function[value].traits().contains(Traits::TERMINATOR))
}

fn forks(function: &Function) -> impl Iterator<Item = Block> {
    function.blocks().iter().copied().filter(|&block| function.successors(block).len() > 1)
}

/// Branches that the trials take one way only. These edits change no run.
fn untaken_edges(program: Program, runs: Runs) -> Vec<Edit> {
    let (function, trace) = (program.function, Trace::of(program.module, program.function, runs));
    let only_way = |block| {
        let mut taken = function.outgoing(block).iter().filter(|edge| trace.edges.contains(edge));
        taken.next().filter(|_| taken.next().is_none()).map(|&edge| Edit::Jump(block, function.target(edge)))
    };
    forks(function).filter_map(only_way).collect()
}

fn deletions(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let used = used_values(function);
    let is_free = |value: &Value| !used.contains(value) && !function[*value].traits().contains(Traits::TERMINATOR);
    backward(function).filter(is_free).map(Edit::Delete).collect()
}

fn invokes(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    forks(function).filter(|&block| function.call(function.terminator(block)).is_some()).map(Edit::Call).collect()
}

fn returns(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    function.blocks().iter().copied().map(Edit::Return).collect()
}

fn jumps(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let mut edits = Vec::new();
    for block in forks(function) {
        edits.extend(function.successor_blocks(block).map(|target| Edit::Jump(block, target)));
        if function[function.terminator(block)].op == Op::Switch {
            edits.extend(function.successors(block)[1..].iter().map(|successor| Edit::DropCase(block, successor.case)));
        }
    }
    edits
}

fn joins(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let blocks = || function.blocks().iter().copied();
    blocks().map(Edit::Merge).chain(blocks().map(Edit::Bypass)).collect()
}

/// Replaces each instruction result with the last value that it had in the runs.
fn seen_values(program: Program, runs: Runs) -> Vec<Edit> {
    let (function, trace) = (program.function, Trace::of(program.module, program.function, runs));
    let seen = |value| constant(function, function[value].ty, trace.last(value));
    results(function).map(|value| Edit::Replace(value, Substitute::Constant(seen(value)))).collect()
}

/// Converts a computed value to a constant. Pointers, poison and values that were never computed become zero.
fn constant(function: &Function, ty: Type, datum: Option<&Datum>) -> Expression {
    let types = function.types();
    let pattern = match datum {
        Some(Datum::Elements(all)) => {
            let element =
                |(one, index)| constant(function, types.element(ty, index).unwrap_or(types.scalar(ty)), Some(one));
            return Expression { ty, form: Form::Aggregate(all.iter().zip(0..).map(element).collect()) };
        }
        Some(Datum::Scalar(scalar)) if !scalar.poison.holds => scalar.bits.pattern().unwrap_or(0),
        _ => 0,
    };
    let form = match ty {
        Type::Integer(_) => Form::Integer(pattern),
        Type::Pointer(_) => Form::Integer(0),
        _ if types.float_format(ty).is_some() => Form::Float(pattern),
        _ => Form::Zero,
    };
    Expression { ty, form }
}

/// Each result becomes an operand, an operand's operand, a parameter or zero.
fn operands_for_results(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let mut edits = Vec::new();
    for value in results(function) {
        let operands = &function[value].operands;
        let farther = operands.iter().flat_map(|&operand| &function[operand].operands);
        let mut seen = FxHashSet::from_iter([value]);
        let fits = |other: &Value| {
            function[*other].ty == function[value].ty && !is_ill_defined(function, *other) && seen.insert(*other)
        };
        let others = operands.iter().chain(farther).chain(function.parameters()).copied().filter(fits).take(6);
        edits
            .extend(others.map(Substitute::Value).chain([Substitute::Pattern(0)]).map(|new| Edit::Replace(value, new)));
    }
    edits
}

/// Replaces each operand with a small constant. A constant is only replaced by a smaller one, so this terminates.
fn simpler_operands(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let mut edits = Vec::new();
    for user in backward(function).filter(|&user| !function[user].traits().contains(Traits::FIXED_OPERANDS)) {
        for &old in function[user].operands.iter().filter(|&&old| matches!(function[old].ty, Type::Integer(_))) {
            let smaller = 0..function.as_integer(old).unwrap_or(2).min(2);
            edits.extend(smaller.map(|pattern| Edit::Read(user, old, Substitute::Pattern(pattern))));
        }
    }
    edits
}

fn decorations(Program { function, .. }: Program, _: Runs) -> Vec<Edit> {
    let has_flags = |value: Value| matches!(function[value].op, Op::Integer(operator) if !operator.flags.is_empty());
    let is_decorated = |&value: &Value| has_flags(value) || function[value].attachments.iter().next().is_some();
    backward(function).filter(is_decorated).map(Edit::Strip).collect()
}

fn is_ill_defined(function: &Function, value: Value) -> bool {
    matches!(function.as_constant(value), Some(Constant::Undef | Constant::Poison))
}
