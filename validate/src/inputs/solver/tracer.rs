//! Traces a run of the interpreter, and keeps a symbolic expression for each value that depends on the input.
//!
//! An expression that does not evaluate to the interpreter's value is dropped. So a gap here only loses precision.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_ir::{Block, Edge, Function, Op, Type, Value};
use thimble_reference::interpreter::{
    Choices, Datum, End, Event, Frame, Input, MemoryView, Observer, Program, Run, Source,
};
use thimble_semantics::{Attributes, constrain, decide};
use thimble_word::{Bit, Word};

use super::changes::Side;
use super::domain::{Concolic, Shadow, State, agree, is_field, lifted};
use super::expression::{Expression, Truth};
use super::graph::Graph;
use super::trace::{Fork, Key, Passage, Role, Site, Trace};
use super::variables::{Place, Variables};
use crate::inputs::scalars::scalars_of;

/// How many iterations of a loop are distinguished.
const TRIPS: u8 = 3;

type Symbolic<'g> = thimble_semantics::Value<Shadow<'g>>;

/// What to follow.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub program: Program<'a>,
    pub side: &'a Side<'a>,
    pub input: &'a Input,
    /// For how many instructions.
    pub fuel: u64,
    /// Whether a solution may make an argument poison.
    pub poison: bool,
}

/// Runs a program, and adds its expressions to a graph.
pub(super) fn trace(subject: Subject<'_>, graph: &Graph, variables: &mut Variables) -> (Trace, Run) {
    let (trace, written, arguments) = Default::default();
    let state = State { graph, input: subject.input, variables, trace, written, events: 0, arguments };
    let mut tracer = Tracer { subject, state, calls: Vec::new(), trips: FxHashMap::default() };
    let run = subject.program.observe(subject.input, subject.fuel, Choices::always(0), &mut tracer);
    if let End::Returned(result) = &run.end {
        tracer.finish(result);
    }
    (tracer.state.trace, run)
}

/// A call in progress.
struct Call<'g> {
    /// The number of its function, unless [`Side`] has none.
    function: usize,
    /// `None` for what does not depend on the input.
    values: Vec<Option<Symbolic<'g>>>,
    /// The instruction that has begun, and how many events there were then.
    begun: Option<(Value, usize)>,
    /// The terminator of the latest block, and its operand if it returns one.
    exit: Option<(Value, Option<Value>)>,
}

struct Tracer<'a, 'g> {
    subject: Subject<'a>,
    state: State<'a, 'g>,
    calls: Vec<Call<'g>>,
    trips: FxHashMap<(usize, Block), u8>,
}

fn index(value: Value) -> usize {
    value.as_u32() as usize
}

fn lift<'g>(graph: &'g Graph, datum: &Datum) -> Option<Symbolic<'g>> {
    match datum {
        Datum::Void => Some(Symbolic::Void),
        Datum::Scalar(scalar) => lifted(graph, scalar).map(Symbolic::Scalar),
        Datum::Elements(elements) => elements.iter().map(|element| lift(graph, element)).collect(),
    }
}

/// The condition under which a branch or switch takes an edge.
pub(super) fn takes<'g>(function: &Function, block: Block, edge: Edge, decider: Expression<'g>) -> Truth<'g> {
    let successors = function.successors(block);
    if function[function.terminator(block)].op == Op::Branch {
        return decider.is_zero().xor(&decider.truth(successors[0].edge == edge));
    }
    let is_default = successors[0].edge == edge;
    let cases = successors[1..].iter().filter(|successor| (successor.edge == edge) != is_default);
    let matches = cases
        .fold(decider.truth(false), |found, it| found.or(&decider.equals(&decider.constant(decider.width(), it.case))));
    matches.xor(&decider.truth(is_default))
}

impl<'a, 'g> Tracer<'a, 'g> {
    fn domain<'s>(&'s mut self, site: Site, result: Type, memory: Option<MemoryView<'s>>) -> Concolic<'s, 'a, 'g> {
        Concolic { state: &mut self.state, memory, site, result }
    }

    fn operand(&self, frame: &Frame, value: Value) -> Option<Symbolic<'g>> {
        self.calls[frame.depth].values[index(value)].clone().or_else(|| lift(self.state.graph, frame.datum(value)))
    }

    fn step(&mut self, frame: &Frame, value: Value, memory: Option<MemoryView<'_>>) -> Option<Symbolic<'g>> {
        let (function, call) = (frame.function, &self.calls[frame.depth]);
        let node = &function[value];
        let depends = |operand: &Value| call.values[index(*operand)].is_some();
        let has_effects = function.access(value).is_some() || function.call(value).is_some();
        if !has_effects && !node.operands.iter().any(depends) || self.is_field_address(frame, value) {
            return None;
        }
        scalars_of(function.types(), node.ty)?;
        let operands: SmallVec<[_; 3]> =
            node.operands.iter().map(|&it| self.operand(frame, it)).collect::<Option<_>>()?;
        let site = (call.function, value);
        function.step(&mut self.domain(site, node.ty, memory), value, &operands).ok()
    }

    /// Whether an instruction adds a constant offset to a pointer of the input. Most `getelementptr`s do, and their
    /// flags would flood the path conditions, although the input is always given the memory that satisfies them.
    fn is_field_address(&self, frame: &Frame, value: Value) -> bool {
        let (values, operands) = (&self.calls[frame.depth].values, &frame.function[value].operands);
        frame.function.is_gep(value)
            && operands[1..].iter().all(|&operand| values[index(operand)].is_none())
            && matches!(&values[index(operands[0])], Some(Symbolic::Scalar(base)) if base.bits.value != 0 && is_field(self.state.graph, base.bits))
    }

    fn field_address(&self, frame: &Frame, value: Value) -> Option<Symbolic<'g>> {
        let Symbolic::Scalar(base) = self.operand(frame, frame.function[value].operands[0])? else { return None };
        let offset = base.bits.constant(base.bits.width(), frame.pattern(value)?.wrapping_sub(base.bits.value));
        Some(Shadow { bits: base.bits.add(&offset), ..base }.into())
    }

    /// Gives a value an expression, if that depends on the input and agrees with the run.
    fn assign(&mut self, frame: &Frame, value: Value, symbolic: Option<Symbolic<'g>>) {
        let is_useful = |symbolic: &Symbolic<'g>| {
            let (own, actual) = (symbolic.scalars(), frame.datum(value).scalars());
            let agrees =
                |(own, actual): (&&Shadow<'g>, &&_)| lifted(self.state.graph, actual).is_some_and(|it| agree(own, &it));
            own.iter().any(|it| !it.bits.is_constant() || !it.poison.0.is_constant())
                && own.len() == actual.len()
                && own.iter().zip(&actual).all(agrees)
        };
        self.calls[frame.depth].values[index(value)] = symbolic.filter(is_useful);
    }

    /// The variables of a parameter of the first function.
    fn argument(&mut self, frame: &Frame, parameter: usize) -> Option<Symbolic<'g>> {
        let (function, value, graph) = (frame.function, frame.function.parameters()[parameter], self.state.graph);
        let (types, attributes) =
            (scalars_of(function.types(), function[value].ty)?, function.parameter_attributes(value)?);
        let may_be_poison = self.subject.poison && !attributes.is_well_defined();
        let mut scalar = 0;
        let symbolic = lift(graph, frame.datum(value))?.try_map(&mut |actual| {
            let (ty, width) = types[scalar];
            let place = |is_poison| Place::Argument { parameter, scalar, scalars: types.len(), is_poison };
            let (is_pointer, mut shadow) = (matches!(ty, Type::Pointer(_)), *actual);
            // A narrow address or that of a `byval` copy is not the one that the input states.
            let stated = self.subject.input.arguments[parameter].scalar(scalar);
            if !is_pointer
                || width == 64 && *stated == thimble_reference::interpreter::Argument::Integer(actual.bits.value)
            {
                shadow.bits = self.state.variables.at(graph, place(false), actual.bits, is_pointer);
            }
            if may_be_poison {
                shadow.poison = Truth(self.state.variables.at(graph, place(true), actual.poison.0, false));
            }
            scalar += 1;
            Ok::<_, ()>(shadow)
        });
        symbolic.ok()
    }

    /// The variable for what the latest external call has returned.
    fn reply(&mut self, frame: &Frame, value: Value) -> Option<Symbolic<'g>> {
        let (graph, call) = (self.state.graph, frame.function.call(value)?);
        let Symbolic::Scalar(actual) = lift(graph, frame.datum(value))? else { return None };
        let is_pointer = matches!(frame.function[value].ty, Type::Pointer(_));
        if is_pointer && (actual.bits.width() != 64 || call.returns_new_object()) {
            return None;
        }
        let place = Place::Outside(Source::Reply(self.state.events - 1));
        let reply = Shadow::number(self.state.variables.at(graph, place, actual.bits, is_pointer));
        let lists: Vec<_> = call.interfaces().map(|interface| &interface.result).collect();
        self.constrained(
            frame.function,
            (self.calls[frame.depth].function, value),
            frame.function[value].ty,
            &lists,
            reply.into(),
        )
    }

    /// Applies attributes to a value. Those with a pointee size are skipped, as they would need the run's memory.
    fn constrained(
        &mut self,
        function: &Function,
        site: Site,
        ty: Type,
        lists: &[&Attributes],
        value: Symbolic<'g>,
    ) -> Option<Symbolic<'g>> {
        if lists.iter().any(|list| list.pointee_size(function.types()) > 0) {
            return Some(value);
        }
        constrain(&mut self.domain(site, ty, None), &function.site(ty, &[]), lists, value).ok()
    }

    /// What the innermost call has returned, if that depends on the input.
    fn returned(&mut self) -> Option<Symbolic<'g>> {
        let mut call = self.calls.pop()?;
        call.values[index(call.exit?.1?)].take()
    }

    fn finish(&mut self, result: &Datum) -> Option<()> {
        self.calls.truncate(1);
        let (function, site) = (self.subject.program.function, (self.calls[0].function, self.calls[0].exit?.0));
        let (signature, returned) = (function.signature(), self.returned().or_else(|| lift(self.state.graph, result))?);
        let result = self.constrained(function, site, signature.result, &[&signature.interface.result], returned)?;
        for (scalar, it) in result.scalars().into_iter().enumerate() {
            self.state.trace.output(Key::Result { scalar }, it.bits, it.poison, site);
        }
        Some(())
    }

    fn branch(&mut self, frame: &Frame, edge: Edge) -> Option<()> {
        let (function, call) = (frame.function, &self.calls[frame.depth]);
        let block = function.source(edge);
        let (condition, site) = (function.condition(block)?, (call.function, function.terminator(block)));
        let trips = self.trips.entry((call.function, block)).or_default();
        let taken =
            Passage { function: call.function, edge, trip: *trips, is_past_change: self.state.trace.is_past_change };
        *trips = TRIPS.min(*trips + 1);
        self.state.trace.passages.extend((taken.trip < TRIPS).then_some(taken));
        let Some(Symbolic::Scalar(decider)) = call.values[index(condition)] else { return None };
        decide(&mut self.domain(site, Type::Void, None), &decider, "a branch on poison").ok()?;
        let (trace, leaves) = (&mut self.state.trace, takes(function, block, edge, decider.bits).not());
        let conditions = trace.conditions.len();
        if trace.exclude(self.state.graph, leaves, Role::Branch, site) && taken.trip < TRIPS {
            trace.forks.push(Fork { block, taken, decider: decider.bits.id(), conditions });
        }
        Some(())
    }
}

impl Observer for Tracer<'_, '_> {
    fn enter(&mut self, frame: &Frame) {
        let (function, number) = (frame.function, self.subject.side.number(frame.function));
        self.calls.truncate(frame.depth);
        self.calls.push(Call { function: number, values: vec![None; function.value_bound()], begun: None, exit: None });
        let mut passed = std::mem::take(&mut self.state.arguments).into_iter();
        for (parameter, &value) in function.parameters().iter().enumerate() {
            let argument = if frame.depth == 0 { self.argument(frame, parameter) } else { passed.next() };
            let attributes = function.signature().interface.parameter(parameter);
            let argument = argument
                .and_then(|it| self.constrained(function, (number, value), function[value].ty, &[attributes], it));
            self.assign(frame, value, argument);
        }
    }

    fn edge(&mut self, frame: &Frame, edge: Edge) {
        self.calls.truncate(frame.depth + 1);
        self.branch(frame, edge);
        let (function, values) = (frame.function, &mut self.calls[frame.depth].values);
        let phis = function.phis(function.target(edge));
        let inputs: SmallVec<[_; 4]> =
            phis.iter().map(|&phi| values[index(function.phi_input(phi, edge))].clone()).collect();
        phis.iter().zip(inputs).for_each(|(&phi, input)| values[index(phi)] = input);
    }

    fn begin(&mut self, frame: &Frame, value: Value, memory: MemoryView<'_>) {
        self.calls.truncate(frame.depth + 1);
        self.state.arguments.clear();
        let result = self.step(frame, value, Some(memory));
        let call = &mut self.calls[frame.depth];
        (call.values[index(value)], call.begun) = (result, Some((value, self.state.events)));
    }

    fn event(&mut self, _: &Event) {
        let (event, arguments) = (self.state.events, std::mem::take(&mut self.state.arguments));
        self.state.events += 1;
        let Some(&Call { function, begun: Some((value, _)), .. }) = self.calls.last() else { return };
        for (scalar, it) in arguments.iter().flat_map(Symbolic::scalars).enumerate() {
            self.state.trace.output(Key::Argument { event, scalar }, it.bits, it.poison, (function, value));
        }
    }

    fn value(&mut self, frame: &Frame, value: Value) {
        let begun = self.calls[frame.depth].begun.filter(|&(begun, _)| begun == value);
        let result = match (&frame.function[value].op, begun) {
            (Op::Parameter(_), _) => return,
            (Op::Phi, _) => self.calls[frame.depth].values[index(value)].take(),
            (_, None) => self.step(frame, value, None),
            _ if self.calls.len() > frame.depth + 1 => {
                self.calls.truncate(frame.depth + 2);
                self.returned()
            }
            (_, Some((_, events))) if events < self.state.events && frame.function.call(value).is_some() => {
                self.reply(frame, value)
            }
            _ if self.is_field_address(frame, value) => self.field_address(frame, value),
            _ => self.calls[frame.depth].values[index(value)].take(),
        };
        self.calls[frame.depth].begun = None;
        self.assign(frame, value, result);
    }

    fn block(&mut self, frame: &Frame, block: Block) {
        let (terminator, call) = (frame.function.terminator(block), &mut self.calls[frame.depth]);
        let node = &frame.function[terminator];
        call.exit = Some((terminator, node.operands.first().copied().filter(|_| node.op == Op::Return)));
        self.state.trace.is_past_change |= self.subject.side.distance(call.function, block) == 0;
    }
}
