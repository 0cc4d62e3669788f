//! The state of a run, and its control flow within a function.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_ir::{AttachmentKind, Block, Edge, Function, Global, Metadata, Node, Op, Type, Types, Value};
use thimble_semantics::{
    Attributes, Call, CallForm, Captured, Domain, Flag, Inst, MetadataKind, Role, Special, Tail, Typed, decide,
    flagged, library,
};
use thimble_word::{MAX_WIDTH, MachineWord, Operand, evaluate};

use super::calls::Activation;
use super::constrained::constrained_operation;
use super::datum::plain;
use super::demand::Demand;
use super::endless::Cycles;
use super::memory::{Home, Life, Memory, Object};
use super::outside::Outside;
use super::promises::Promises;
use super::scopes::Scopes;
use super::{
    Choices, Datum, End, Frame, Input, MemoryView, Observer, Program, Run, Sample, SampleBit, Scalar, Step, Stop, end,
    undefined,
};

pub(super) struct Machine<'a> {
    pub program: Program<'a>,
    pub types: &'a Types,
    pub input: &'a Input,
    pub choices: Choices,
    pub doubtful: bool,
    pub memory: Memory,
    pub promises: Promises,
    pub scopes: Scopes,
    pub outside: Outside,
    /// The calls in progress, and their allocas.
    pub activations: Vec<Activation<'a>>,
    pub stack: Vec<Object>,
    /// The objects of the globals, and of the blocks by their functions and labels.
    pub named: FxHashMap<(Arc<str>, Option<Arc<str>>), Object>,
    pub uninitialized: Vec<(Object, &'a Global)>,
    pub observer: &'a mut dyn Observer,
    pub demand: Option<Demand<'a>>,
    /// The instruction that runs.
    pub place: Option<(&'a Function, Value)>,
    /// Each function's allocas that have lifetime markers.
    marked: FxHashMap<Arc<str>, Vec<Value>>,
    /// An empty list, whose allocation serves the operands of one instruction after another.
    buffer: Vec<Datum>,
    fuel: u64,
    pub steps: u64,
}

/// Where a terminator leads.
enum Exit {
    Along(Edge),
    Return(Datum),
}

impl<'a> Machine<'a> {
    pub fn new(
        program: Program<'a>,
        input: &'a Input,
        fuel: u64,
        choices: Choices,
        observer: &'a mut dyn Observer,
    ) -> Self {
        let (memory, promises, scopes, outside, activations, stack, named, uninitialized, marked) = Default::default();
        let (types, doubtful, place, steps) = (program.function.types(), false, None, 0);
        Self {
            program,
            types,
            input,
            choices,
            doubtful,
            memory,
            promises,
            scopes,
            outside,
            activations,
            stack,
            named,
            uninitialized,
            observer,
            demand: None,
            place,
            marked,
            buffer: Vec::new(),
            fuel,
            steps,
        }
    }

    pub fn run(mut self) -> Run {
        let (end, memory) = match self.start().map_err(|stop| *stop) {
            Ok(result) => (End::Returned(result.clone()), self.left_to_caller(&result)),
            Err(Stop::End(end)) => (end, Vec::new()),
            Err(Stop::Unwinding) => (End::Halted, Vec::new()),
        };
        self.keep_growth();
        let place = self.place.map(|(function, value)| (function.signature().name.clone(), value));
        let Self { steps, doubtful, choices, outside, .. } = self;
        let Outside { events, synchronizations, silent_callees, guessed_from, .. } = outside;
        let misses = self.memory.misses;
        Run {
            events,
            end,
            place,
            steps,
            doubtful,
            choices,
            misses,
            memory,
            synchronizations,
            silent_callees,
            guessed_from,
        }
    }

    /// Runs a call from its entry to its return.
    pub fn run_body(&mut self, frame: &mut Frame<'a>) -> Step<Datum> {
        let (mut block, mut cycles) = (frame.function.entry(), Cycles::default());
        loop {
            match self.run_block(frame, block)? {
                Exit::Along(edge) => block = self.take(frame, edge)?,
                Exit::Return(result) => return Ok(result),
            }
            if cycles.repeats(self, frame, block) {
                return self.never_ends();
            }
        }
    }

    fn never_ends(&mut self) -> Step<Datum> {
        // `mustprogress` does not bind a function's callees.
        let must_progress = self.activations.last().is_some_and(|it| it.interface.function.has(Flag::MustProgress));
        if self.is_promised(Flag::WillReturn) || must_progress {
            return undefined("an endless loop without effect in a function that must return or make progress");
        }
        // A loop can promise progress too.
        self.doubtful |= self.activations.iter().any(|activation| activation.function.has_loop_marks());
        end(End::Endless)
    }

    /// Follows an edge. All phis read before any is assigned.
    #[inline(never)]
    fn take(&mut self, frame: &mut Frame<'a>, edge: Edge) -> Step<Block> {
        let (function, target) = (frame.function, frame.function.target(edge));
        self.observer.edge(frame, edge);
        let phis = function.phis(target);
        let mut inputs = std::mem::take(&mut self.buffer);
        for &phi in phis {
            let (input, flags) =
                (self.operand(frame, function.phi_input(phi, edge))?, function[phi].attachments.fast_math());
            inputs.push(if flags.is_empty() {
                input
            } else {
                flagged(self, &function.site(function[phi].ty, &[]), flags, input)?
            });
        }
        phis.iter().zip(inputs.drain(..)).for_each(|(&phi, input)| frame.set(phi, input));
        self.buffer = inputs;
        phis.iter().for_each(|&phi| self.observer.value(frame, phi));
        Ok(target)
    }

    fn run_block(&mut self, frame: &mut Frame<'a>, block: Block) -> Step<Exit> {
        let function = frame.function;
        self.observer.block(frame, block);
        for &value in function.instructions(block) {
            let node = &function[value];
            if node.is_phi() || node.is_debug() {
                continue;
            }
            self.place = Some((function, value));
            self.burn(1)?;
            self.doubtful |= has_unchecked_metadata(node);
            if matches!(node.op, Op::Opaque(_)) {
                self.note_scopes(function, value);
            }
            if !matches!(node.op, Op::Integer(_) | Op::Opaque(_)) {
                break;
            }
            let is_invoke = || function.call(value).is_some_and(|call| call.form == CallForm::Invoke);
            match if frame.compute_plainly(value) { Ok(()) } else { self.execute(frame, value) } {
                Err(stop) if matches!(*stop, Stop::Unwinding) && is_invoke() => {
                    return Ok(Exit::Along(function.successors(block)[1].edge));
                }
                Err(stop) => return Err(stop),
                Ok(()) if node.ty == Type::Void => {}
                Ok(()) => self.observer.value(frame, value),
            }
        }
        self.leave(frame, block)
    }

    /// Executes one instruction. Calls recurse through here, so all other work is out of line, to keep the frame small.
    fn execute(&mut self, frame: &mut Frame<'a>, value: Value) -> Step<()> {
        let operands = self.operands(frame, value)?;
        let result = match constrained_operation(frame.function, value) {
            Some(operation) => self.step_constrained(frame.function, value, operation, &operands)?,
            None => frame.function.step(self, value, &operands)?,
        };
        self.recycle(operands);
        self.assign(frame, value, result)
    }

    #[inline(never)]
    fn recycle(&mut self, mut buffer: Vec<Datum>) {
        buffer.clear();
        self.buffer = buffer;
    }

    #[inline(never)]
    fn operands(&mut self, frame: &mut Frame<'a>, value: Value) -> Step<Vec<Datum>> {
        let node = &frame.function[value];
        let mut operands = std::mem::take(&mut self.buffer);
        for &operand in &node.operands {
            operands.push(self.operand(frame, operand)?);
        }
        if let (Some(parts), Some(Datum::Scalar(pointer))) =
            (node.attachments.get(MetadataKind::Captures), operands.first_mut())
        {
            *pointer = self.promises.limited(pointer.clone(), self.captured(parts));
        }
        if self.demand.is_some() && frame.function.is_load(value) {
            self.supply_load(frame.function, value, &operands)?;
        }
        self.observer.begin(frame, value, MemoryView(&self.memory));
        self.doubtful |= self.lends_alloca_to_tail_call(frame.function, value, &operands)
            || self.loads_foreign_bits(frame.function, value, &operands)
            || self.copies_from_misaligned(frame.function, value, &operands);
        Ok(operands)
    }

    /// Assigns an instruction's result, after applying what depends on its context: lifetime markers and `!fpmath`.
    #[inline(never)]
    fn assign(&mut self, frame: &mut Frame<'a>, value: Value, mut result: Datum) -> Step<()> {
        let function = frame.function;
        if function.allocation(value).is_some() && self.marked_allocas(function).contains(&value) {
            self.set_life(*self.stack.last().expect("it was just allocated"), Life::Dormant);
        }
        if function[value].attachments.get(MetadataKind::FloatMath).is_some() {
            result =
                result.try_map(&mut |it| Step::Ok(Scalar { bits: self.approximate(it.bits.clone()), ..it.clone() }))?;
        }
        frame.set(value, result);
        Ok(())
    }

    /// Whether a `tail` call of an intrinsic or library function is passed an alloca of its caller. It must not access
    /// that, but accesses are checked only in a callee with a body.
    fn lends_alloca_to_tail_call(&self, function: &Function, value: Value, operands: &[Datum]) -> bool {
        let is_tail = |call: &&Call| matches!(call.form, CallForm::Call(Some(Tail::May | Tail::Must)));
        let Some(call) = function.call(value).filter(is_tail) else { return false };
        let first_own = self.activations.last().map_or(0, |activation| activation.first_object);
        let is_own = |object: Object| object.index >= first_own && self.memory[object].home == Home::Stack;
        let is_built_in =
            call.intrinsic.is_some() || function.callee_name(value).is_some_and(|name| library::is_known(name));
        is_built_in && operands.iter().flat_map(Datum::scalars).filter_map(|it| it.provenance.object).any(is_own)
    }

    /// Whether a `byval` argument is less aligned than its copy. The target may assume that it is not.
    fn copies_from_misaligned(&self, function: &Function, value: Value, operands: &[Datum]) -> bool {
        let is_misaligned = |(attributes, argument): (&Attributes, &Datum)| {
            let (Some(ty), Datum::Scalar(pointer)) = (attributes.type_of(Typed::ByValue), argument) else {
                return false;
            };
            let alignment = Some(attributes.alignment()).filter(|&it| it > 0).or(self.types.alignment(ty)).unwrap_or(1);
            (pointer.bits.big_or_small() | pointer.bits.open) & u128::from(alignment - 1) != 0
        };
        function.call(value).is_some_and(|call| call.site.parameters.iter().zip(operands).any(is_misaligned))
    }

    /// A load of a type such as `i20` has no defined result unless a store of that type wrote the bytes, which leaves
    /// the padding bits `undef`. Memory that the program has not written may have come from such a store.
    fn loads_foreign_bits(&mut self, function: &Function, value: Value, operands: &[Datum]) -> bool {
        let (Type::Integer(width), [Datum::Scalar(pointer)]) = (function[value].ty, operands) else { return false };
        let size = width.div_ceil(8) as usize;
        !width.is_multiple_of(8)
            && function.is_load(value)
            && self.memory.locate(pointer, size as u64).is_some_and(|(object, offset)| {
                let (object, spare) = (&self.memory[object], u8::MAX << (width % 8));
                let top =
                    object.bytes.get(if self.types.data_layout().big_endian { offset } else { offset + size - 1 });
                object.is_written && top.is_some_and(|byte| byte.undef & spare != spare)
            })
    }

    fn captured(&self, parts: &Metadata) -> Captured {
        let parts = self.program.module.resolved(parts).unwrap_or(Metadata::Null);
        let is_listed = |name: &str| parts.elements().iter().any(|part| part.as_text() == Some(name));
        Captured::NAMES.into_iter().filter(|(name, _)| is_listed(name)).map(|(_, part)| part).collect()
    }

    /// The allocas whose lifetime starts at a marker, and not where they are made.
    fn marked_allocas(&mut self, function: &Function) -> &[Value] {
        let starts = |&call: &Value| function.special(call) == Some(Special::LifetimeStart);
        let alloca = |call: Value| function[call].operands.iter().rev().nth(1).copied();
        let find = || function.all_instructions().filter(starts).filter_map(alloca).collect();
        self.marked.entry(function.signature().name.clone()).or_insert_with(find)
    }

    /// What a block's terminator does.
    #[inline(never)]
    fn leave(&mut self, frame: &mut Frame<'a>, block: Block) -> Step<Exit> {
        let function = frame.function;
        let (successors, node) = (function.successors(block), &function[function.terminator(block)]);
        let operand = match node.operands.first() {
            Some(&first) => self.evaluated(frame, first)?,
            None => &Datum::Void,
        };
        let number = match (&node.op, node.inst()) {
            (Op::Return, _) => return Ok(Exit::Return(operand.clone())),
            (Op::Unreachable, _) => return undefined("`unreachable` is reached"),
            (Op::Branch, _) => usize::from(self.tested(operand)? == 0),
            (Op::Switch, _) => {
                let pattern = self.tested(operand)?;
                successors.iter().rposition(|successor| successor.case == pattern).unwrap_or(0)
            }
            (_, Some(Inst::WideSwitch(cases))) => {
                let number = self.tested(operand).and_then(|_| operand.scalar(self))?.bits.big();
                cases.iter().position(|case| *case == number).map_or(0, |case| case + 1)
            }
            (_, Some(Inst::IndirectBranch(_))) => {
                let (name, label) = self.code_at(operand.scalar(self)?)?;
                let target =
                    label.filter(|_| name == function.signature().name).and_then(|it| function.addressed_block(&it));
                let number = successors.iter().position(|successor| Some(function.target(successor.edge)) == target);
                number.map_or_else(|| undefined("an indirect branch to no listed block"), Ok)?
            }
            // A jump, or an `invoke` that has returned.
            _ => 0,
        };
        Ok(Exit::Along(successors[number].edge))
    }

    fn tested(&mut self, condition: &Datum) -> Step<u128> {
        let condition = condition.scalar(self)?;
        if let Some(pattern) = plain(condition) {
            return Ok(pattern);
        }
        decide(self, condition, "a branch on undef or poison")?;
        let bits = self.number(condition);
        self.known(&bits)
    }

    fn operand(&mut self, frame: &mut Frame<'a>, value: Value) -> Step<Datum> {
        self.evaluated(frame, value).cloned()
    }

    /// What a value is. A constant is computed at its first use.
    fn evaluated<'f>(&mut self, frame: &'f mut Frame<'a>, value: Value) -> Step<&'f Datum> {
        if matches!(frame.datum(value), Datum::Void) && frame.function.as_constant(value).is_some() {
            frame.set(value, self.constant_operand(frame.function, value)?);
        }
        Ok(frame.datum(value))
    }

    pub fn burn(&mut self, fuel: u64) -> Step<()> {
        self.steps += fuel;
        if self.steps > self.fuel { end(End::OutOfFuel) } else { Ok(()) }
    }
}

/// Whether an instruction's metadata promises more than a run checks.
fn has_unchecked_metadata(node: &Node) -> bool {
    use MetadataKind::*;
    node.attachments.iter().any(|attachment| match (attachment.kind.role(), &attachment.kind, node.inst()) {
        (Role::Hint | Role::Directive | Role::Abi, ..) => false,
        (_, AttachmentKind::Known(Range | FloatMath), Some(_)) | (_, AttachmentKind::FastMath(_), _) => false,
        (_, AttachmentKind::Known(AliasScope | NoAlias), Some(_)) => false,
        (_, AttachmentKind::Known(kind), Some(Inst::Load(_) | Inst::Store(_))) => !matches!(
            kind,
            NonNull
                | NoUndef
                | Align
                | NoFloatClass
                | Dereferenceable
                | DereferenceableOrNull
                | Tbaa
                | Captures
                | NonTemporal
        ),
        (Role::Poison | Role::Undefined | Role::Unknown, ..) => true,
    })
}

impl Frame<'_> {
    /// The fast path for an integer operator on plain numbers. Returns whether it applied. Most of a run consists of
    /// these, and `step` reaches the same [`evaluate`] only after much copying.
    #[inline(never)]
    fn compute_plainly(&mut self, value: Value) -> bool {
        let node = &self.function[value];
        let (&Op::Integer(operator), Type::Integer(width @ ..=MAX_WIDTH)) = (&node.op, node.ty) else { return false };
        let mut operands = [Operand::defined(MachineWord::new(1, 0)); 3];
        for (word, &operand) in operands.iter_mut().zip(&node.operands) {
            let (Type::Integer(width), Datum::Scalar(scalar)) = (self.function[operand].ty, self.datum(operand)) else {
                return false;
            };
            let Some(pattern) = plain(scalar) else { return false };
            word.value = MachineWord::new(width, pattern);
        }
        let outcome = evaluate(operator, &operands[..node.operands.len()], width);
        if !outcome.undefined {
            let number = Scalar::number(Sample::new(width, outcome.value.pattern()));
            self.set(value, Scalar { poison: SampleBit::certain(outcome.poison), ..number }.into());
        }
        !outcome.undefined
    }

    #[inline]
    pub(super) fn set(&mut self, value: Value, datum: Datum) {
        self.values[value.as_u32() as usize] = datum;
    }
}
