//! What a function as a whole can do.

use rustc_hash::FxHashSet;
use thimble_ir::{Block, Expression, Form, GlobalKind, Inst, Op, Shape, Value};
use thimble_semantics::{
    Access, Attributes, CallForm, Cast, Clause, Flag, Interface, Location, MemoryEffects, ModRef, Ordering, Tail, Type,
    Typed,
};

use super::{Body, is_beyond, may_order};

/// The kinds of instruction that the promises of a function tell apart.
enum Action<'a> {
    /// It computes a value or chooses a successor.
    Nothing,
    Access(Value, ModRef, &'a Access),
    Call(&'a Interface),
    Resume,
    /// A fence, `va_arg` or an instruction of a funclet.
    Anything,
}

impl Body<'_> {
    fn actions(&self) -> impl Iterator<Item = (Value, Action<'_>)> {
        self.code.iter().map(|&value| (value, self.action(value)))
    }

    fn action(&self, value: Value) -> Action<'_> {
        let node = &self.function[value];
        let Some(inst) = node.inst() else { return Action::Nothing };
        match inst {
            Inst::Load(manner) => Action::Access(node.operands[0], ModRef::READ, manner),
            Inst::Store(manner) => Action::Access(node.operands[1], ModRef::WRITE, manner),
            Inst::Update(_, manner) | Inst::CompareExchange { access: manner, .. } => {
                Action::Access(node.operands[0], ModRef::all(), manner)
            }
            Inst::Call(_) => Action::Call(&self.calls[&value]),
            Inst::Resume => Action::Resume,
            Inst::Fence(_) | Inst::VariableArgument | Inst::Funclet { .. } => Action::Anything,
            Inst::Int(_)
            | Inst::FloatSelect(_)
            | Inst::Float(..)
            | Inst::FloatCompare(..)
            | Inst::Cast(_)
            | Inst::Gep(_)
            | Inst::ExtractValue(_)
            | Inst::InsertValue(_)
            | Inst::ExtractElement
            | Inst::InsertElement
            | Inst::ShuffleVector
            | Inst::Alloca(_)
            | Inst::LandingPad { .. }
            | Inst::IndirectBranch(_)
            | Inst::WideSwitch(_) => Action::Nothing,
        }
    }

    /// The body's memory effects, assuming that it respects the parameter attributes in `given`.
    pub fn memory(&self, given: &Interface) -> MemoryEffects {
        let foreign = self.foreign_pointers();
        let (mut stated, mut elsewhere) = (MemoryEffects::NONE, ModRef::empty());
        for (value, action) in self.actions() {
            match action {
                Action::Nothing | Action::Resume => {}
                Action::Access(address, access, manner) => {
                    // LLVM counts an access that is volatile or ordered as both a read and a write.
                    let access = if is_beyond(manner, Ordering::Unordered) { ModRef::all() } else { access };
                    elsewhere |= if foreign.contains(&address) { access } else { ModRef::empty() };
                    stated = if manner.is_volatile { adding(stated, Location::Inaccessible, access) } else { stated };
                }
                Action::Call(known) => {
                    let others = Location::ALL.iter().filter(|&&it| it != Location::Argument);
                    stated = others.fold(stated, |all, &it| adding(all, it, known.function.memory().at(it)));
                    elsewhere |= self.access_by_call(value, known, &foreign);
                }
                Action::Anything => return MemoryEffects::ANY,
            }
        }
        let mut memory = adding(adding(stated, Location::Other, elsewhere), Location::Errno, elsewhere);
        for (number, &parameter) in self.function.parameters().iter().enumerate() {
            if self.may_hold_pointer(parameter) {
                let usage = self.usage(&[parameter]);
                let rights = given.parameter(number).rights() | ModRef::READ;
                let access = (usage.access | (usage.escaped & memory.at(Location::Other))) & rights;
                memory = adding(memory, Location::Argument, if usage.is_ordered { ModRef::all() } else { access });
            }
        }
        memory
    }

    /// What a call can do through those of its arguments that are foreign.
    fn access_by_call(&self, call: Value, known: &Interface, foreign: &FxHashSet<Value>) -> ModRef {
        let access = known.function.memory().at(Location::Argument);
        // A `musttail` call hands on the variable arguments too.
        if self.function.call(call).is_some_and(|call| call.form == CallForm::Call(Some(Tail::Must))) {
            return ModRef::all();
        }
        let arguments = self.function[call].operands.iter().zip(&known.parameters);
        let reaching =
            arguments.filter(|&(&argument, _)| foreign.contains(&argument) && self.may_hold_pointer(argument));
        let through = |attributes: &Attributes| match attributes.type_of(Typed::ByValue) {
            Some(_) => ModRef::READ,
            None if may_order(known) => access,
            None => access & attributes.rights(),
        };
        reaching.map(|(_, attributes)| through(attributes)).collect()
    }

    fn may_hold_pointer(&self, value: Value) -> bool {
        let types = self.function.types();
        let ty = types.scalar(self.function[value].ty);
        let is_number = matches!(types.shape(ty), Some(Shape::Float(_) | Shape::WideInteger(_)));
        !(is_number || matches!(ty, Type::Integer(_)) || ty == Type::METADATA)
    }

    /// The values that may be based on something other than a parameter, an alloca or a constant global.
    fn foreign_pointers(&self) -> FxHashSet<Value> {
        let function = self.function;
        let is_foreign = |&value: &Value| match &function[value].op {
            Op::Parameter(_) => !matches!(function[value].ty, Type::Pointer(_)),
            Op::Constant(_) => !function.expression(value).is_some_and(|it| self.is_constant_memory(&it)),
            _ => function.allocation(value).is_none() && !self.passes_on(value, 0) && self.arms(value).is_none(),
        };
        let mut pending: Vec<_> = self.uses.keys().copied().filter(is_foreign).collect();
        let mut foreign: FxHashSet<_> = pending.iter().copied().collect();
        while let Some(pointer) = pending.pop() {
            let derived = self.uses(pointer).filter(|&(user, operand)| self.passes_on(user, operand));
            pending.extend(derived.map(|(user, _)| user).filter(|&user| foreign.insert(user)));
        }
        foreign
    }

    fn is_constant_memory(&self, pointer: &Expression) -> bool {
        let global = Self::base(pointer).and_then(|name| self.module.global(name));
        global.is_some_and(|global| global.kind == GlobalKind::Constant)
    }

    /// The global that a constant points into.
    pub fn base(pointer: &Expression) -> Option<&std::sync::Arc<str>> {
        match &pointer.form {
            Form::Global(name) => Some(name),
            Form::Operation { inst, operands, .. } if matches!(pointer.ty, Type::Pointer(_)) => {
                let is_moved = matches!(**inst, Inst::Gep(_) | Inst::Cast(Cast::Bit | Cast::AddressSpace));
                Self::base(operands.first().filter(|_| is_moved)?)
            }
            _ => None,
        }
    }

    /// `nofree`.
    pub fn frees_nothing(&self) -> bool {
        self.calls().all(|(_, known)| known.function.has(Flag::NoFree))
    }

    /// `nosync`.
    pub fn never_synchronizes(&self) -> bool {
        self.actions().all(|(value, action)| match action {
            Action::Nothing | Action::Resume => true,
            Action::Access(.., manner) => match self.function[value].inst() {
                Some(Inst::CompareExchange { failure, .. }) if *failure > Ordering::Monotonic => false,
                _ => !is_beyond(manner, Ordering::Monotonic),
            },
            Action::Call(known) => known.function.has(Flag::NoSync),
            Action::Anything => false,
        })
    }

    /// `nounwind`.
    pub fn never_unwinds(&self) -> bool {
        self.actions().all(|(value, action)| match action {
            Action::Nothing | Action::Access(..) => true,
            Action::Call(known) => known.function.has(Flag::NoUnwind) || self.is_always_caught(value),
            Action::Resume => false,
            Action::Anything => matches!(self.function[value].inst(), Some(Inst::Fence(_) | Inst::VariableArgument)),
        })
    }

    /// Whether a call is an `invoke` whose pad has `catch ptr null`. An exception may pass any other landing pad.
    fn is_always_caught(&self, call: Value) -> bool {
        let function = self.function;
        let pad = self.unwinds_to(call).and_then(|block| function.code(block).find(|&it| !function[it].is_phi()));
        let Some((pad, Some(Inst::LandingPad { clauses, .. }))) = pad.map(|it| (it, function[it].inst())) else {
            return false;
        };
        let catches_all =
            |(clause, &ty): (&Clause, &Value)| *clause == Clause::Catch && function.as_integer(ty) == Some(0);
        clauses.iter().zip(&function[pad].operands).any(catches_all)
    }

    fn unwinds_to(&self, call: Value) -> Option<Block> {
        let function = self.function;
        let block =
            function.block_of(call).filter(|_| function.call(call).is_some_and(|it| it.form == CallForm::Invoke))?;
        Some(function.target(function.successors(block)[1].edge))
    }

    /// `noreturn`.
    pub fn never_returns(&self) -> bool {
        let function = self.function;
        let (mut pending, mut seen) = (vec![function.entry()], FxHashSet::default());
        while let Some(block) = pending.pop() {
            let stops = |value: &Value| self.calls.get(value).is_some_and(|known| known.function.has(Flag::NoReturn));
            let next = match function.code(block).find(stops) {
                // A `callbr` may leave by another label.
                Some(call) if function.call(call).is_some_and(|it| !matches!(it.form, CallForm::Branch(_))) => {
                    Vec::from_iter(self.unwinds_to(call))
                }
                _ if matches!(function[function.terminator(block)].op, Op::Return) => return false,
                _ => function.successor_blocks(block).collect(),
            };
            pending.extend(next.into_iter().filter(|&block| seen.insert(block)));
        }
        true
    }

    /// Whether an instruction can run twice in one call.
    pub fn has_cycle(&self) -> bool {
        let mut edges = self.dominators.reverse_postorder().iter().flat_map(|&block| self.function.outgoing(block));
        edges.any(|&edge| self.dominators.is_retreating(self.function, edge))
            || self.code.iter().any(|&it| self.function.call(it).is_some_and(|call| call.forbids(Flag::ReturnsTwice)))
    }

    /// Whether it has a volatile write, after which execution is not guaranteed to continue.
    pub fn may_crash(&self) -> bool {
        self.actions().any(
            |(_, it)| matches!(it, Action::Access(_, access, manner) if manner.is_volatile && access != ModRef::READ),
        )
    }

    /// Whether it does nothing that counts as progress for `mustprogress`.
    pub fn is_silent(&self, given: &Interface) -> bool {
        let is_ordered = |(_, action)| matches!(action, Action::Access(.., it) if is_beyond(it, Ordering::Unordered));
        !self.memory(given).and(given.function.memory()).anywhere().contains(ModRef::WRITE)
            && !self.actions().any(is_ordered)
    }
}

fn adding(memory: MemoryEffects, location: Location, access: ModRef) -> MemoryEffects {
    memory.with(location, memory.at(location) | access)
}
