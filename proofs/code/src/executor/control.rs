//! Control flow within a function. Blocks run in order, each once for all the paths that have reached it.
//!
//! A path's *guard* is its path condition: it holds whenever the path is taken. It may also hold on inputs for which an
//! earlier obligation has failed. The guards of the pending paths are mutually exclusive.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use thimble_ir::{Block, Dominators, Edge, Function, Inst, LoopNest, Op, Value};
use thimble_semantics::{Domain, GepFlags, Intrinsic, Special, decide};
use thimble_smt::{Terms, Truth};
use thimble_word::{Bit, Opcode, Word};

use super::constants::is_modelled;
use super::memory::{self, Memory};
use super::{Cause, Datum, Executor, Scalar, Step, Stop, lacks};

/// The branch conditions that a path has taken, each with the conjunction of all up to and including it.
#[derive(Clone)]
pub(super) struct Guard<'t>(Vec<(Truth<'t>, Truth<'t>)>);

impl<'t> Guard<'t> {
    pub fn always(terms: &'t Terms) -> Self {
        Self(vec![(terms.truth(true), terms.truth(true))])
    }

    pub fn holds(&self) -> Truth<'t> {
        self.0[self.0.len() - 1].1
    }

    pub fn and(mut self, condition: Truth<'t>) -> Self {
        if condition.known() != Some(true) {
            self.0.push((condition, self.holds().and(&condition)));
        }
        self
    }

    /// Whether it has taken the opposite of a branch.
    fn rules_out(&self, condition: Truth<'t>) -> bool {
        let opposite = condition.not();
        self.0.iter().any(|&(branch, _)| branch == opposite)
    }

    /// How many branches it shares with another.
    fn shared(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).take_while(|(own, others)| own == others).count()
    }

    /// The conjunction of its branches from one on.
    fn rest(&self, start: usize) -> Truth<'t> {
        self.holds().term().terms().all(self.0[start..].iter().map(|&(branch, _)| branch))
    }
}

/// A pending path: at the start of a block, with the inputs of its phis, or at the end of a call, with the result.
pub(super) struct Arrival<'t> {
    pub guard: Guard<'t>,
    pub memory: Memory<'t>,
    pub values: Vec<Datum<'t>>,
}

impl<'t> Arrival<'t> {
    /// Merges paths into one. Those that diverged last are merged first, so that their opposite branch conditions
    /// cancel.
    pub fn merged(mut all: Vec<Self>) -> Option<Self> {
        while let Some(number) = (1..all.len()).max_by_key(|&it| all[it - 1].guard.shared(&all[it].guard)) {
            let (later, earlier) = (all.remove(number), &mut all[number - 1]);
            let shared = earlier.guard.shared(&later.guard);
            let (own, others) = (earlier.guard.rest(shared), later.guard.rest(shared));
            let condition = match (earlier.guard.0.get(shared), later.guard.0.get(shared)) {
                (Some(&(branch, _)), Some(&(other, _))) if branch == other.not() => branch,
                _ => own,
            };
            earlier.memory = memory::merge(condition, &earlier.memory, &later.memory);
            earlier.values = earlier.values.iter().zip(&later.values).map(|(a, b)| select(condition, a, b)).collect();
            earlier.guard = Guard(earlier.guard.0[..shared].to_vec()).and(own.or(&others));
        }
        all.pop()
    }
}

/// `then` where a condition holds, and else `otherwise`, which has the same type or no value yet.
fn select<'t>(condition: Truth<'t>, then: &Datum<'t>, otherwise: &Datum<'t>) -> Datum<'t> {
    match (then, otherwise) {
        (Datum::Scalar(then), Datum::Scalar(otherwise)) => Datum::Scalar(Scalar {
            poison: condition.choose(then.poison, otherwise.poison),
            ..Scalar::select(&condition, then, otherwise)
        }),
        (Datum::Elements(then), Datum::Elements(otherwise)) => {
            then.iter().zip(otherwise.iter()).map(|(then, otherwise)| select(condition, then, otherwise)).collect()
        }
        _ => then.clone(),
    }
}

/// What is worked out once for each function.
pub(super) struct Outline {
    order: Vec<Block>,
    loops: LoopNest,
    /// The values that are read outside the loop that defines them.
    escaping: FxHashSet<Value>,
    /// The allocas whose lifetime starts at a marker.
    marked: FxHashSet<Value>,
}

impl Outline {
    fn new(function: &Function) -> Self {
        let dominators = Dominators::new(function);
        let loops = LoopNest::new(function, &dominators);
        let (mut escaping, mut marked) = (FxHashSet::default(), FxHashSet::default());
        for &block in dominators.reverse_postorder() {
            for value in function.code(block) {
                let operands = function[value].operands.iter().copied();
                let home = |operand: Value| loops.innermost(function.block_of(operand)?);
                escaping.extend(operands.clone().filter(|&it| home(it).is_some_and(|it| !loops.contains(it, block))));
                marked.extend(operands.filter(|_| function.special(value) == Some(Special::LifetimeStart)));
            }
        }
        Self { order: dominators.reverse_postorder().to_vec(), loops, escaping, marked }
    }
}

/// One call in progress.
struct Frame<'m, 't> {
    function: &'m Function,
    outline: Rc<Outline>,
    /// The guard of the call as a whole.
    guard: Guard<'t>,
    /// What each value last was, on the paths that have defined it.
    values: Vec<Datum<'t>>,
    waiting: Vec<Vec<Arrival<'t>>>,
    returned: Vec<Arrival<'t>>,
}

impl<'t> Frame<'_, 't> {
    fn take(&mut self, block: Block) -> Option<Arrival<'t>> {
        let mut arrival = Arrival::merged(std::mem::take(&mut self.waiting[block.as_u32() as usize]))?;
        if self.returned.is_empty() && self.waiting.iter().all(Vec::is_empty) {
            // No other path is pending, so every execution of the call that has not failed takes this one.
            arrival.guard = self.guard.clone();
        }
        Some(arrival)
    }
}

impl<'m, 't> Executor<'m, 't> {
    /// Runs a function's body along all its paths, and goes on with those that return.
    pub(super) fn run_body(&mut self, function: &'m Function, arguments: Vec<Datum<'t>>) -> Step<Datum<'t>> {
        let name = function.signature().name.clone();
        let mut frame = Frame {
            function,
            outline: self.outlines.entry(name).or_insert_with(|| Rc::new(Outline::new(function))).clone(),
            guard: self.guard.clone(),
            values: vec![Datum::Void; function.value_bound()],
            waiting: std::iter::repeat_with(Vec::new).take(function.block_bound()).collect(),
            returned: Vec::new(),
        };
        for (parameter, argument) in function.parameters().iter().zip(arguments) {
            frame.values[parameter.as_u32() as usize] = argument;
        }
        frame.waiting[function.entry().as_u32() as usize].push(self.arrival(Vec::new()));
        self.run_region(&mut frame, None);
        self.guard = frame.guard;
        let mut end = Arrival::merged(frame.returned).ok_or(Stop::Ended)?;
        self.memory = end.memory;
        Ok(end.values.remove(0))
    }

    pub(super) fn arrival(&self, values: Vec<Datum<'t>>) -> Arrival<'t> {
        Arrival { guard: self.guard.clone(), memory: self.memory.clone(), values }
    }

    /// Runs the blocks of the function, or those of one iteration of a loop after its header.
    fn run_region(&mut self, frame: &mut Frame<'m, 't>, header: Option<Block>) {
        let outline = frame.outline.clone();
        for &block in &outline.order {
            if outline.loops.is_header(block) {
                if outline.loops.outer(block) == header {
                    self.run_loop(frame, block);
                }
            } else if outline.loops.innermost(block) == header
                && let Some(arrival) = frame.take(block)
            {
                self.run_block(frame, block, arrival);
            }
        }
        // A path that is still pending took a retreating edge to a block that is not a loop header. It is rejected,
        // because the next iteration would overwrite its values.
        let is_inside = |block| header.is_none_or(|header| block != header && outline.loops.contains(header, block));
        for &block in outline.order.iter().filter(|&&block| is_inside(block)) {
            for arrival in std::mem::take(&mut frame.waiting[block.as_u32() as usize]) {
                self.guard = arrival.guard;
                self.settle(lacks::<()>("a loop with several entries"));
            }
        }
    }

    fn run_loop(&mut self, frame: &mut Frame<'m, 't>, header: Block) {
        let (mut last_guard, mut trips) = (None, 0);
        while let Some(arrival) = frame.take(header) {
            let guard = arrival.guard.holds();
            // If the guard is unchanged, the iteration does not depend on the input, so the solver is not asked.
            if last_guard.replace(guard).is_some_and(|last| last != guard) {
                trips += 1;
                if !self.guide.goes_on(guard, trips) {
                    (self.guard, self.place) =
                        (arrival.guard, Some((frame.function, frame.function.terminator(header))));
                    return self.forbid(self.terms.truth(true), Cause::Unfinished);
                }
            }
            self.run_block(frame, header, arrival);
            self.run_region(frame, Some(header));
        }
    }

    fn run_block(&mut self, frame: &mut Frame<'m, 't>, block: Block, arrival: Arrival<'t>) {
        (self.guard, self.memory) = (arrival.guard, arrival.memory);
        let result = self.run_instructions(frame, block, arrival.values);
        self.settle(result);
    }

    fn run_instructions(&mut self, frame: &mut Frame<'m, 't>, block: Block, inputs: Vec<Datum<'t>>) -> Step<()> {
        let (function, mut inputs) = (frame.function, inputs.into_iter());
        for value in function.code(block) {
            self.place = Some((function, value));
            self.count_step()?;
            super::promises::check_instruction(function, value)?;
            let mut result = match function[value].op {
                Op::Phi => inputs.next().expect("each phi has an input"),
                Op::Integer(_) | Op::Opaque(_) => self.execute(frame, value)?,
                _ => break,
            };
            let slot = &mut frame.values[value.as_u32() as usize];
            if frame.outline.escaping.contains(&value) {
                // Paths that have already left the loop keep the value from their last iteration.
                result = select(self.guard.holds(), &result, slot);
            }
            *slot = result;
        }
        self.leave(frame, block)
    }

    fn execute(&mut self, frame: &mut Frame<'m, 't>, value: Value) -> Step<Datum<'t>> {
        let (function, node) = (frame.function, &frame.function[value]);
        if function.special(value) == Some(Special::DeclareScope) {
            return Ok(Datum::Void);
        } else if !is_modelled(function.types(), node.ty) {
            return lacks(format_args!("the type {}", function.types().display(node.ty)));
        }
        let mut operands = node.operands.iter().map(|&it| self.operand(frame, it)).collect::<Step<Vec<_>>>()?;
        match &node.op {
            Op::Integer(operator) => self.prepare(&Inst::Int(*operator), &mut operands)?,
            _ => node.inst().map_or(Ok(()), |inst| self.prepare(inst, &mut operands))?,
        }
        let result = function.step(self, value, &operands)?;
        if function.allocation(value).is_some() && frame.outline.marked.contains(&value) {
            self.reset(self.layouts.len() - 1, false);
        }
        Ok(result)
    }

    /// Rejects an instruction that is not modelled. An `undef` operand that it computes with, instead of just moving or
    /// masking its bits, becomes poison. That is sound because poison allows every behaviour that `undef` does.
    pub(super) fn prepare(&self, inst: &Inst, operands: &mut [Datum<'t>]) -> Step<()> {
        use Opcode::*;
        let first_computed = match inst {
            Inst::Int(operator) if operator.flags.is_empty() => match operator.opcode {
                And | Or | Trunc | ZExt | Freeze => operands.len(),
                Shl | LShr => 1,
                _ => 0,
            },
            // Whether such an address wraps depends on where its object is.
            Inst::Gep(gep) if !gep.flags.is_empty() && !gep.flags.contains(GepFlags::INBOUNDS) => {
                return lacks("a `getelementptr` that must not wrap, but may leave its object");
            }
            Inst::Call(call) if matches!(call.intrinsic, None | Some(Intrinsic::Special(Special::MemSet))) => {
                operands.len()
            }
            Inst::Load(_) | Inst::Store(_) | Inst::ExtractValue(_) | Inst::InsertValue(_) => operands.len(),
            Inst::Int(_) | Inst::Gep(_) | Inst::Call(_) | Inst::Cast(_) | Inst::Alloca(_) => 0,
            Inst::ExtractElement | Inst::InsertElement | Inst::ShuffleVector => 0,
            _ => return lacks("floating-point arithmetic, atomics, exceptions, `va_arg` or a computed `goto`"),
        };
        let is_select = matches!(inst, Inst::Int(operator) if operator.opcode == Select);
        for operand in operands.iter_mut().take(if is_select { 1 } else { usize::MAX }).skip(first_computed) {
            *operand = operand.try_map(&mut |it| {
                let defined = Scalar { bits: it.bits.clone().with_undef(None), ..it.clone() };
                Step::Ok(defined.poisoned_if(&self.is_undef(&it.bits)))
            })?;
        }
        Ok(())
    }

    fn operand(&mut self, frame: &mut Frame<'m, 't>, value: Value) -> Step<Datum<'t>> {
        let slot = &mut frame.values[value.as_u32() as usize];
        if matches!(slot, Datum::Void) {
            let Some(expression) = frame.function.expression(value) else {
                return lacks("a value without a definition");
            };
            *slot = self.expression(&expression)?;
        }
        Ok(slot.clone())
    }

    /// What a block's terminator does.
    fn leave(&mut self, frame: &mut Frame<'m, 't>, block: Block) -> Step<()> {
        let function = frame.function;
        let (successors, node) = (function.successors(block), &function[function.terminator(block)]);
        let first = node.operands.first().filter(|_| node.inst().is_none());
        let operand = first.map_or(Ok(Datum::Void), |&first| self.operand(frame, first))?;
        let conditions = match node.op {
            Op::Return => {
                frame.returned.push(self.arrival(vec![operand]));
                return Ok(());
            }
            Op::Unreachable => return Err(Stop::Fails(Cause::Undefined("`unreachable` is reached"))),
            Op::Branch | Op::Switch => {
                let tested = operand.scalar(self)?;
                decide(self, tested, "a branch on undef or poison")?;
                let bits = self.number(tested);
                let is_case = |case: u128| bits.equals(&bits.constant(bits.width(), case));
                if node.op == Op::Branch {
                    vec![is_case(0).not(), is_case(0)]
                } else {
                    let cases: Vec<_> = successors[1..].iter().map(|successor| is_case(successor.case)).collect();
                    [vec![self.terms.any(cases.iter().copied()).not()], cases].concat()
                }
            }
            // A jump, or an `invoke` that has returned.
            _ => vec![self.terms.truth(true)],
        };
        let condition_of = |edge: Edge| {
            let taken = successors.iter().zip(&conditions).filter(|(successor, _)| successor.edge == edge);
            self.terms.any(taken.map(|(_, &condition)| condition))
        };
        let mut edges: Vec<_> = function.outgoing(block).iter().map(|&edge| (edge, condition_of(edge))).collect();
        edges.retain(|&(_, condition)| !self.guard.rules_out(condition));
        self.follow(frame, edges);
        Ok(())
    }

    /// Sends the path along some edges, each under its condition.
    fn follow(&mut self, frame: &mut Frame<'m, 't>, mut edges: Vec<(Edge, Truth<'t>)>) {
        let (function, Arrival { guard, memory, .. }) = (frame.function, self.arrival(Vec::new()));
        let fails = |edge: Edge| function[function.terminator(function.target(edge))].op == Op::Unreachable;
        // Obligations rule out each path into `unreachable`, so if just one other edge is left, it needs no condition.
        if let [(_, condition)] = &mut edges.iter_mut().filter(|(edge, _)| !fails(*edge)).collect::<Vec<_>>()[..] {
            *condition = self.terms.truth(true);
        }
        for (edge, condition) in edges {
            (self.guard, self.memory) = (guard.clone().and(condition), memory.clone());
            let target = function.target(edge);
            let inputs = function.phis(target).iter().map(|&phi| self.operand(frame, function.phi_input(phi, edge)));
            let inputs = inputs.collect();
            match self.settle(inputs).map(|inputs| self.arrival(inputs)) {
                Some(arrival) if fails(edge) => self.run_block(frame, target, arrival),
                Some(arrival) => frame.waiting[target.as_u32() as usize].push(arrival),
                None => {}
            }
        }
    }
}
