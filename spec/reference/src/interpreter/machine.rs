//! The state of a run, and its control flow: functions, blocks and the choice of what each instruction means.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use thimble_ir::{Block, Detail, Edge, Function, Global, Kind, Node, Op, Opaque, Type, Types, Value};
use thimble_word::Opcode;

use super::memory::{Memory, Object};
use super::outside::Outside;
use super::pointers::Promises;
use super::{
    Argument, Choices, Datum, End, Frame, Input, Observer, Program, Run, Scalar, State, Step, undefined, unsupported,
};

/// Calls nest on the interpreter's own stack, of which a thread has 2 MiB.
const MAX_CALL_DEPTH: usize = 400;

type Operands = SmallVec<[Datum; 4]>;

pub(super) struct Machine<'a> {
    pub program: Program<'a>,
    pub types: &'a Types,
    pub input: &'a Input,
    pub choices: Choices,
    pub doubtful: bool,
    pub memory: Memory,
    pub outside: Outside,
    /// The slots of all calls in progress.
    pub stack: Vec<Object>,
    /// The objects of the globals, and of the blocks by their functions and labels.
    pub named: FxHashMap<(Arc<str>, Option<Arc<str>>), Object>,
    pub uninitialized: Vec<(Object, &'a Global)>,
    /// Each function's slots that have lifetime markers.
    pub marked: FxHashMap<Arc<str>, Vec<Value>>,
    observer: &'a mut dyn Observer,
    fuel: u64,
    steps: u64,
    depth: usize,
    place: Option<(&'a Function, Value)>,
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
        Self {
            program,
            types: program.module.types(),
            input,
            choices,
            doubtful: false,
            memory: Memory::default(),
            outside: Outside::default(),
            stack: Vec::new(),
            named: FxHashMap::default(),
            uninitialized: Vec::new(),
            marked: FxHashMap::default(),
            observer,
            fuel,
            steps: 0,
            depth: 0,
            place: None,
        }
    }

    pub fn run(mut self) -> Run {
        let (end, memory) = match self.start() {
            Ok(result) => (End::Returned(result.clone()), self.left_to_caller(&result)),
            Err(end) => (*end, Vec::new()),
        };
        let place = self.place.map(|(function, value)| (function.signature().name.clone(), value));
        let misses = self.memory.misses.take();
        let Self { steps, doubtful, choices, outside, .. } = self;
        Run { events: outside.events, end, place, steps, doubtful, choices, misses, memory }
    }

    fn start(&mut self) -> Step<Datum> {
        let (function, input) = (self.program.function, self.input);
        if self.types.data_layout().big_endian {
            return unsupported("a big-endian target");
        } else if input.arguments.len() != function.parameters().len() {
            return unsupported("an argument for each parameter");
        }
        self.set_up_outside()?;
        let argument = |(&parameter, argument): (&Value, &Argument)| {
            Datum::filled(self.types, function[parameter].ty, &mut |ty, width| {
                Ok(match *argument {
                    Argument::Integer(pattern) => self.convert_pointer(Scalar::new(width, pattern), ty, width),
                    Argument::Undef => Scalar::undef(width),
                    Argument::Poison => Scalar::poison(width),
                })
            })
        };
        let arguments = function.parameters().iter().zip(&input.arguments).map(argument).collect::<Step<_>>()?;
        self.enter(function, arguments)
    }

    /// Runs a function to its return.
    pub fn enter(&mut self, function: &'a Function, arguments: Vec<Datum>) -> Step<Datum> {
        if self.depth == MAX_CALL_DEPTH {
            return unsupported("a deeper stack");
        }
        let (signature, slots) = (function.signature(), self.stack.len());
        let mut frame = Frame { function, depth: self.depth, values: vec![Datum::Void; function.value_bound()] };
        for ((&parameter, attributes), argument) in
            function.parameters().iter().zip(&signature.parameters).zip(arguments)
        {
            let argument = self.pass_by_value(argument, attributes)?;
            frame.set(parameter, self.constrain(argument, attributes)?);
        }
        function.parameters().iter().for_each(|&parameter| self.observer.value(&frame, parameter));
        self.depth += 1;
        let mut block = function.entry();
        let result = loop {
            match self.run_block(&mut frame, block)? {
                Exit::Along(edge) => block = self.take(&mut frame, edge)?,
                Exit::Return(result) => break self.constrain(result, &signature.result_attributes)?,
            }
        };
        self.depth -= 1;
        self.stack.drain(slots..).for_each(|slot| self.memory.free(slot));
        Ok(result)
    }

    /// Follows an edge. All phis read before any is assigned.
    fn take(&mut self, frame: &mut Frame<'a>, edge: Edge) -> Step<Block> {
        let (function, target) = (frame.function, frame.function.target(edge));
        self.observer.edge(frame, edge);
        let phis = function.phis(target);
        let mut inputs = Operands::new();
        for &phi in phis {
            let input = self.operand(frame, function.phi_input(phi, edge))?;
            let has_flags = function[phi].attachments.get(thimble_ir::Attachment::PHI_FLAGS).is_some();
            inputs.push(if has_flags { input.map(&mut |scalar| Ok(scalar.sampled()))? } else { input });
        }
        phis.iter().zip(inputs).for_each(|(&phi, input)| frame.set(phi, input));
        phis.iter().for_each(|&phi| self.observer.value(frame, phi));
        Ok(target)
    }

    fn run_block(&mut self, frame: &mut Frame<'a>, block: Block) -> Step<Exit> {
        let function = frame.function;
        self.observer.block(frame, block);
        let mut operands = Operands::new();
        for &value in function.instructions(block) {
            let node = &function[value];
            if node.is_phi() || node.is_debug() {
                continue;
            }
            self.place = Some((function, value));
            self.burn(1)?;
            operands.clear();
            for &operand in &node.operands {
                operands.push(self.operand(frame, operand)?);
            }
            let result = match &node.op {
                Op::Integer(operator) => self.operate_on_lanes(*operator, &operands, node.ty)?,
                Op::Opaque(opaque) if opaque.kind != Kind::IndirectBranch => {
                    self.opaque(function, value, opaque, &operands)?
                }
                _ => break,
            };
            if node.ty != Type::Void {
                frame.set(value, result);
                self.observer.value(frame, value);
            }
        }
        self.leave(function, block, operands.first())
    }

    /// What a block's terminator does, given its first operand.
    fn leave(&mut self, function: &Function, block: Block, operand: Option<&Datum>) -> Step<Exit> {
        let (slots, node) = (function.successors(block), &function[function.terminator(block)]);
        let operand = operand.unwrap_or(&Datum::Void);
        let mut tested = || self.decide(operand.scalar()?, "a branch on undef or poison");
        let slot = match &node.op {
            Op::Return => return Ok(Exit::Return(operand.clone())),
            Op::Unreachable => return undefined("`unreachable` is reached"),
            Op::Branch => &slots[usize::from(tested()? == 0)],
            Op::Switch => {
                let pattern = tested()?;
                slots[1..].iter().find(|slot| slot.case == pattern).unwrap_or(&slots[0])
            }
            Op::Opaque(opaque) if opaque.kind == Kind::IndirectBranch => {
                let target = self.code_at(operand.scalar()?)?;
                let target = target.1.filter(|_| target.0 == function.signature().name);
                let edge = target.and_then(|label| function.edge_between(block, function.addressed_block(&label)?));
                return edge
                    .map_or_else(|| undefined("an indirect branch to no listed block"), |edge| Ok(Exit::Along(edge)));
            }
            // A jump, or an `invoke` that has returned.
            _ => &slots[0],
        };
        Ok(Exit::Along(slot.edge))
    }

    fn opaque(&mut self, function: &'a Function, value: Value, opaque: &Opaque, operands: &[Datum]) -> Step<Datum> {
        let node: &Node = &function[value];
        self.doubt_metadata(node);
        let is_volatile = || opaque.text.keywords().any(|keyword| keyword == "volatile");
        match (&opaque.kind, &opaque.detail) {
            (Kind::Other("callbr"), _) => unsupported("callbr"),
            (_, Detail::Call(call)) => self.call(opaque, call, operands, node.ty),
            (Kind::Alloca, _) => self.alloca(function, value, operands.first()),
            (Kind::Load, &Detail::Access(access)) => {
                let loaded = self.load(node.ty, operands[0].scalar()?, access, !access.plain && is_volatile())?;
                self.constrain_load(loaded, &opaque.promise)
            }
            (Kind::Store, &Detail::Access(access)) => {
                self.store(opaque.operand_types[0], operands, access, !access.plain && is_volatile())
            }
            (_, &Detail::SourceElement(source)) => {
                let promises = Promises::of(opaque.text.keywords());
                self.lanewise(operands, &mut |machine, lanes| machine.element_address(promises, source, lanes))
            }
            (Kind::ExtractValue(indices), _) => super::vectors::extract(&operands[0], indices),
            (_, Detail::Indices(indices)) => super::vectors::insert(&operands[0], indices, &operands[1]),
            (Kind::Other(opcode), _) if !Opcode::all().any(|known| known.name() == *opcode) => {
                self.other(opcode, opaque, operands, node.ty)
            }
            _ => self.operate_on_lanes(super::vectors::written_operator(opaque)?, operands, node.ty),
        }
    }

    fn operand(&mut self, frame: &mut Frame<'a>, value: Value) -> Step<Datum> {
        if matches!(frame.datum(value), Datum::Void)
            && let Some(constant) = frame.function.as_constant(value)
        {
            frame.set(value, self.constant(frame.function, frame.function[value].ty, constant)?);
        }
        Ok(frame.datum(value).clone())
    }

    /// The bits of a value that must be well defined.
    pub fn decide(&mut self, scalar: Scalar, otherwise: &'static str) -> Step<u128> {
        if scalar.is_poison() || scalar.undef != 0 {
            return undefined(otherwise);
        }
        self.doubtful |= scalar.state == State::Sampled;
        Ok(scalar.pattern)
    }

    pub fn burn(&mut self, fuel: u64) -> Step<()> {
        self.steps += fuel;
        if self.steps > self.fuel { Err(Box::new(End::OutOfFuel)) } else { Ok(()) }
    }
}

impl Frame<'_> {
    fn set(&mut self, value: Value, datum: Datum) {
        self.values[value.as_u32() as usize] = datum;
    }
}
