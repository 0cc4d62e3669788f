//! Models the world outside the module: the caller, and the functions that are only declared.
//!
//! It implements one of the many behaviours that the declarations, and the promises of the active calls, allow. An
//! external call observes its arguments and all memory that it can reach, may overwrite some of that memory, and
//! returns one of the input's answers. A call that a compiler may delete or duplicate is *silent*: it is not recorded
//! as an event, and depends on its arguments alone.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use thimble_ir::Type;
use thimble_semantics::{
    Attribute, Call, CallForm, Captures, Domain, Flag, Interface, Location, MemoryEffects, ModRef, Ordering,
    Parameterized, Site, Tail, Visible, filled, library,
};
use thimble_word::Bit;

use super::choices::{mix, mix_name};
use super::machine::Machine;
use super::memory::{Byte, Home, Life, Object, PRIVATE, REGION, Snapshot};
use super::promises::has_unchecked;
use super::{Datum, End, Event, Origin, Region, Sample, SampleBit, Scalar, Step, Stop, end, undefined, unsupported};

/// The names of the events that are no calls.
pub(super) const VOLATILE: [&str; 3] = ["volatile load", "volatile store", "volatile transfer"];

/// The size of an external object whose size is not declared, such as one that an external call returns a pointer to.
pub(super) const UNSTATED_BYTES: u64 = 128;
const ANY_ALIGNMENT: u64 = 1 << 32;
/// Events are kept until the run ends. Each counts as 16 bytes plus the memory that it observed.
const MAX_RECORDED_BYTES: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct Outside {
    pub events: Vec<Event>,
    pub synchronizations: Vec<Synchronization>,
    pub silent_callees: Vec<Arc<str>>,
    pub guessed_from: Option<usize>,
    pub regions: Vec<Object>,
    /// The objects that have escaped, so that any external call can reach them, in the order in which they escaped.
    shared: Vec<Object>,
    exclusive: Vec<Object>,
    recorded_bytes: u64,
}

/// What an external call was allowed to do at an event. If that differs between two runs, they need not agree.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    writable_objects: usize,
    /// Whether it was asked to end the program here, and could.
    halts: bool,
    unwinds: bool,
    /// Whether the call is `noreturn`, so that it halts or unwinds even if the input does not ask for that.
    must_leave: bool,
}

/// A fence, or an atomic access to memory that another thread can reach.
#[derive(Clone, Debug)]
pub(super) struct Synchronization {
    /// Its opcode, its scope and its address.
    pub access: (&'static str, Option<Arc<str>>, Option<u128>),
    pub ordering: Ordering,
}

impl Reach {
    /// Whether the external call at the original's event, which has this reach, can behave the same in the result.
    pub fn includes(self, other: Self) -> bool {
        let leaves_alike = match (self.must_leave, other.must_leave) {
            (true, false) => false,
            // The call returns, which violates the result's `noreturn`, whatever the result's run goes on to do.
            (false, true) if !self.halts && !self.unwinds => true,
            _ => self.halts >= other.halts && self.unwinds >= other.unwinds,
        };
        self.writable_objects >= other.writable_objects && leaves_alike
    }
}

impl Outside {
    /// The number of events and synchronizations so far.
    pub fn seen(&self) -> usize {
        self.events.len() + self.synchronizations.len()
    }
}

impl Machine<'_> {
    pub(super) fn set_up_outside(&mut self) -> Step<()> {
        let input = self.input;
        input.regions.iter().try_for_each(|region| self.add_region(region))?;
        for name in &input.globals {
            let address_space = self.program.module.global(name).map_or(0, |global| global.address_space);
            let pointer = self.types.find(&thimble_ir::Shape::Pointer { address_space, pointee: None });
            let address = self.global_address(name, pointer.unwrap_or(Type::POINTER), 0)?;
            self.outside.shared.extend(origins(&address).filter_map(|origin| origin.object));
        }
        self.initialize_globals()
    }

    pub(super) fn add_region(&mut self, region: &Region) -> Step<()> {
        let function = self.program.function;
        let mut types = function.parameters().iter().map(|&parameter| self.types.scalar(function[parameter].ty));
        let pointer = types.find(|ty| matches!(ty, Type::Pointer(_))).unwrap_or(Type::POINTER);
        let home = Home::Region(self.outside.regions.len());
        let (size, contents) =
            (region.bytes.len() as u64, || Arc::new(region.bytes.iter().copied().map(Byte::new).collect()));
        let object = self.memory.allocate_with(home, (self.types, pointer), size, ANY_ALIGNMENT, contents)?;
        if self.input.read_only.contains(&self.outside.regions.len()) {
            self.memory[object].life = Life::Constant;
        }
        if region.exclusive { &mut self.outside.exclusive } else { &mut self.outside.shared }.push(object);
        self.outside.regions.push(object);
        Ok(())
    }

    /// The memory that the caller can read after the return.
    pub(super) fn left_to_caller(&self, result: &Datum) -> Vec<Snapshot> {
        let known = self.outside.shared.iter().chain(&self.outside.exclusive).copied();
        self.snapshots(&self.reachable(known.chain(origins(result).filter_map(Origin::private)), |_| true))
    }

    /// Records that from here on the run may differ from the behaviour that LLVM assumes.
    pub(super) fn guess(&mut self) {
        self.doubtful = true;
        self.outside.guessed_from.get_or_insert(self.outside.events.len());
    }

    pub(super) fn call_outside(
        &mut self,
        site: &Site<'_>,
        call: &Call,
        name: &Arc<str>,
        interface: &Interface,
        arguments: Vec<Datum>,
    ) -> Step<Datum> {
        let printed = library::printed(self, name, &arguments)?;
        let allocates = [Parameterized::AllocKind, Parameterized::AllocSize]
            .iter()
            .any(|&it| interface.function.has_parameterized(it));
        let prints = printed.is_some() || &**name == "printf";
        if allocates || library::is_known(name) && !prints {
            self.guess();
        }
        let shapes_memory = |it: &Attribute| {
            matches!(it, Attribute::Initializes(_) | Attribute::Parameterized(Parameterized::DeadOnReturn, _))
        };
        self.doubtful |=
            has_unchecked(interface) || interface.values().flat_map(|it| it.with_arguments()).any(shapes_memory);
        let returned = interface.parameters.iter().position(|attributes| attributes.has(Flag::Returned));
        if returned.is_some_and(|number| site.operands[number] != site.result) {
            return unsupported("a returned argument of another type");
        }
        let returned = returned.map(|number| arguments[number].clone());
        let leeway = self.leeway(call, interface, prints);
        let answer = if leeway.is_silent() && call.intrinsic.is_none() || printed.as_ref().is_some_and(Vec::is_empty) {
            let answer = self.call_silently(name, interface, &arguments, site.result)?;
            if self.input.never_returns.as_ref() == Some(name) {
                return self.hang(interface, leeway);
            }
            answer
        } else {
            let is_lent = |&number: &usize| {
                let attributes = interface.parameter(number);
                attributes.captures() == Captures::NONE && !attributes.rights().contains(ModRef::WRITE)
            };
            let event = Event {
                name: name.clone(),
                arguments,
                can_halt: leeway.halts || leeway.unwinds,
                memory: Vec::new(),
                reach: Reach::default(),
                lent: (0..interface.parameters.len()).filter(is_lent).collect(),
                printed,
            };
            self.call_visibly(event, call, interface, leeway)?;
            self.reply(site.result, interface)?
        };
        Ok(returned.unwrap_or(answer))
    }

    /// What a call may do, by what it and the calls in progress promise.
    fn leeway(&self, call: &Call, interface: &Interface, is_library: bool) -> Leeway {
        let has = |flag| interface.function.has(flag);
        // An exception may be thrown only if it can reach an `invoke`, or unwind out of the entry function.
        let outer = self.activations.iter().rev().find(|it| it.is_invoked || it.interface.function.has(Flag::NoUnwind));
        let can_pass =
            call.form == CallForm::Invoke || outer.is_none_or(|it| !it.interface.function.has(Flag::NoUnwind));
        Leeway {
            memory: if call.bundles.is_empty() { interface.function.memory() } else { MemoryEffects::ANY }
                .and(self.promises.memory()),
            halts: !is_library && !has(Flag::WillReturn) && !self.is_promised(Flag::WillReturn),
            unwinds: !is_library && !has(Flag::NoUnwind) && can_pass && call.intrinsic.is_none(),
            returns: !has(Flag::NoReturn) && call.intrinsic.is_none(),
        }
    }

    fn call_visibly(&mut self, mut event: Event, call: &Call, interface: &Interface, leeway: Leeway) -> Step<()> {
        let number = self.outside.events.len();
        let is_free = leeway.memory == MemoryEffects::ANY && event.printed.is_none();
        let seen = if is_free { self.expose(call, interface, &event.arguments) } else { None };
        if self.input.calls_write_arguments {
            self.write_arguments(interface, &event.arguments, seen.is_some())?;
        }
        let leaves = !leeway.returns || self.input.halt_at == Some(number);
        let writable_objects = if seen.is_some() { self.outside.shared.len() } else { 0 };
        let (halts, unwinds) = (leaves && leeway.halts, leaves && leeway.unwinds);
        let reach = Reach { writable_objects, halts, unwinds, must_leave: !leeway.returns };
        (event.memory, event.reach) = (seen.unwrap_or_default(), reach);
        self.record(event)?;
        match reach {
            Reach { unwinds: true, .. } => return Err(Box::new(Stop::Unwinding)),
            Reach { halts: true, .. } => return end(End::Halted),
            _ if !leeway.returns => {
                return undefined("a call that does not return, where `willreturn` promises that it does");
            }
            _ => {}
        }
        let mut key = mix(self.input.seed, number as u64);
        for index in 0..if self.input.calls_keep_memory { 0 } else { writable_objects } {
            key = mix(key, 0);
            if key.is_multiple_of(4) {
                self.overwrite(self.outside.shared[index], key);
            }
        }
        Ok(())
    }

    /// Lets an external call store back the first byte behind each argument. Only a broken promise makes that visible.
    fn write_arguments(&mut self, interface: &Interface, arguments: &[Datum], is_free: bool) -> Step<()> {
        for (number, argument) in arguments.iter().enumerate() {
            let (attributes, Datum::Scalar(pointer)) = (interface.parameter(number), argument) else { continue };
            let (is_certain, may_write) =
                (super::datum::certain(pointer).is_some(), attributes.rights().contains(ModRef::WRITE));
            let is_writable = self.memory.locate(pointer, 1).is_some_and(|it| self.memory[it.0].life == Life::Writable);
            if !is_certain || !is_writable || attributes.type_of(thimble_semantics::Typed::ByValue).is_some() {
                // A correct result may pass a pointer here that can be written through.
                self.doubtful |= !is_certain || !may_write;
                continue;
            } else if !may_write {
                return undefined("a callee writes through an argument that the call promises it only reads");
            }
            self.doubtful |= !is_free || self.promises.is_watching();
        }
        Ok(())
    }

    /// What the latest event returns.
    fn reply(&mut self, ty: Type, interface: &Interface) -> Step<Datum> {
        let number = self.outside.events.len() - 1;
        let mut reply = match self.input.replies.get(&number) {
            Some(reply) => self.given(reply, ty)?,
            None => self.answer_call(ty)?,
        };
        if interface.result.has(Flag::NoAlias) {
            // A `noalias` result must point to a new object, and a region is not one.
            self.doubtful |= origins(&reply).any(|origin| origin.object.is_some_and(|it| !it.is_private));
        } else if let Datum::Scalar(present) = &reply
            && let Some(supplied) = self.supply_reply(number, ty, present)?
        {
            reply = self.given(&supplied, ty)?;
        }
        Ok(reply)
    }

    fn answer_call(&mut self, ty: Type) -> Step<Datum> {
        let mut key = mix(self.input.seed, !(self.outside.events.len() as u64 - 1));
        filled(self, self.types, ty, &mut |machine, ty, width| {
            key = mix(key, 0);
            match ty {
                Type::Pointer(_) if machine.answer(key) != 0 => machine.new_object(ty, key),
                _ => Ok(Scalar::number(Sample::new(width, machine.answer(key) as u128))),
            }
        })
    }

    /// Ends the run in a silent call that never returns. Such a call never makes progress, so a promise of progress may
    /// make this undefined.
    fn hang<T>(&mut self, interface: &Interface, leeway: Leeway) -> Step<T> {
        if !leeway.halts {
            return undefined("a call that does not return, where `willreturn` promises that it does");
        }
        self.doubtful |= [Flag::MustProgress, Flag::Speculatable]
            .into_iter()
            .any(|flag| interface.function.has(flag) || self.is_promised(flag))
            || self.activations.iter().any(|activation| activation.function.has_loop_marks());
        end(End::Halted)
    }

    /// Computes an answer from the arguments and returns it. It also writes the answer to the first byte of each
    /// pointer argument that the callee may write through.
    fn call_silently(&mut self, name: &Arc<str>, interface: &Interface, arguments: &[Datum], ty: Type) -> Step<Datum> {
        if !self.outside.silent_callees.contains(name) {
            self.outside.silent_callees.push(name.clone());
        }
        let scalars: Vec<_> = arguments.iter().flat_map(Datum::scalars).collect();
        let poison = scalars.iter().fold(SampleBit::certain(false), |poison, scalar| poison.or(&scalar.poison));
        let seen: Vec<_> =
            scalars.iter().map(|scalar| (self.offset_base(scalar), scalar.provenance.private().is_some())).collect();
        let numbers = seen.iter().filter(|(_, is_private)| !is_private);
        let key =
            numbers.fold(mix(self.input.seed, mix_name(name)), |key, (bits, _)| mix(key, bits.big_or_small() as u64));
        let answer = |machine: &Self, width| {
            let bits = Sample::new(width, machine.answer(key) as u128).depending_on(seen.iter().map(|(bits, _)| bits));
            Scalar::number(bits).poisoned_if(&poison)
        };
        let may_write = interface.function.memory().at(Location::Argument).contains(ModRef::WRITE);
        let types = match self.types.shape(interface.ty) {
            Some(thimble_ir::Shape::Function { parameters, .. }) if may_write => &parameters[..],
            _ => &[],
        };
        for ((argument, attributes), ty) in arguments.iter().zip(&interface.parameters).zip(types) {
            let (Datum::Scalar(pointer), Type::Pointer(_)) = (argument, ty) else { continue };
            let is_allowed = self.promises.memory() == MemoryEffects::ANY
                && self.promises.leeway(pointer.provenance.borrow).0.contains(ModRef::WRITE);
            let is_writable =
                self.memory.locate(pointer, 1).is_some_and(|(object, _)| self.memory[object].life == Life::Writable);
            let is_certain = super::datum::certain(pointer).is_some();
            match attributes.rights().contains(ModRef::WRITE) && (is_writable || !is_certain) {
                true if is_allowed && is_certain => self.write(pointer, &[answer(self, 8)])?,
                // A version of the caller that promises less, or that passes no poison, would see the write.
                true => self.guess(),
                false => {}
            }
        }
        filled(self, self.types, ty, &mut |machine, ty, width| match ty {
            Type::Pointer(_) => Ok(Scalar::number(Sample::new(width, 0)).poisoned_if(&poison)),
            _ => Ok(answer(machine, width)),
        })
    }

    pub(super) fn show_outside(&mut self, event: Visible<'_, Datum>) -> Step<()> {
        // LLVM counts these as synchronizing, and as writes to memory that the module cannot name.
        let is_ruled_out =
            self.is_promised(Flag::NoSync) || !self.promises.memory().at(Location::Inaccessible).is_all();
        let (name, arguments) = match event {
            Visible::VolatileLoad => (VOLATILE[0], Vec::new()),
            Visible::VolatileStore(value) => (VOLATILE[1], vec![value.clone()]),
            Visible::VolatileTransfer => (VOLATILE[2], Vec::new()),
            Visible::Atomic(opcode, atomic, address) => {
                let address = address.map(|address| address.scalar(self)).transpose()?;
                if address.is_none_or(|it| it.provenance.private().is_none()) && atomic.ordering != Ordering::Unordered
                {
                    let access = (opcode, atomic.scope.clone(), address.and_then(|it| it.bits.pattern()));
                    self.outside.synchronizations.push(Synchronization { access, ordering: atomic.ordering });
                }
                self.doubtful |= self.is_promised(Flag::NoSync) && atomic.ordering > Ordering::Monotonic;
                return self.count_recorded(0);
            }
        };
        self.doubtful |= is_ruled_out;
        let (memory, reach, lent, printed) = Default::default();
        self.record(Event { name: name.into(), arguments, can_halt: false, memory, reach, lent, printed })
    }

    fn record(&mut self, event: Event) -> Step<()> {
        let seen = event.memory.iter().map(|snapshot| snapshot.bytes.len() as u64).sum();
        self.observer.event(&event);
        self.outside.events.push(event);
        self.count_recorded(seen)
    }

    fn count_recorded(&mut self, seen: u64) -> Step<()> {
        self.outside.recorded_bytes += 16 + seen;
        if self.outside.recorded_bytes > MAX_RECORDED_BYTES {
            return unsupported("room for more external calls");
        }
        self.burn(seen / 64)
    }

    /// Returns the memory that a call can read, and marks as shared the objects that it may also capture and write.
    /// `None` if a promise forbids it to access some of the shared objects.
    fn expose(&mut self, call: &Call, interface: &Interface, arguments: &[Datum]) -> Option<Vec<Snapshot>> {
        let passed = |allows: &dyn Fn(&thimble_semantics::Attributes) -> bool| -> Vec<Origin> {
            let allowed = arguments.iter().zip(&interface.parameters).filter(|(_, attributes)| allows(attributes));
            allowed.flat_map(|(argument, _)| origins(argument)).collect()
        };
        let is_given = |origin: Origin| self.promises.leeway(origin.borrow) == (ModRef::all(), true);
        let is_readable = |origin: Origin| self.promises.leeway(origin.borrow).0.contains(ModRef::READ);
        let given = passed(&|it| {
            it.rights().is_all()
                && it.captures().other.is_all()
                && !it.has(Flag::NoAlias)
                && it.type_of(thimble_semantics::Typed::ByValue).is_none()
        });
        let given = given.into_iter().filter(|&origin| is_given(origin)).filter_map(Origin::private);
        let shared = self.reachable(self.outside.shared.iter().copied().chain(given), is_given);
        let lent = passed(&|it| it.rights().contains(ModRef::READ)).into_iter().filter(|&it| is_readable(it));
        let readable = self.reachable(shared.iter().copied().chain(lent.filter_map(Origin::private)), is_readable);
        let first_own = self.activations.last().map_or(0, |activation| activation.first_object);
        let is_tail = matches!(call.form, CallForm::Call(Some(Tail::May | Tail::Must)));
        let is_barred = |&it: &Object| {
            self.promises.guards(it) || is_tail && it.index >= first_own && self.memory[it].home == Home::Stack
        };
        let is_free = !shared.iter().any(is_barred) && !self.is_scoped();
        self.outside.shared = shared;
        is_free.then(|| self.snapshots(&readable))
    }

    /// The writable objects among `roots` and those reachable from them through stored pointers, in the order found.
    fn reachable(&self, roots: impl Iterator<Item = Object>, follows: impl Fn(Origin) -> bool) -> Vec<Object> {
        let mut seen = FxHashSet::with_capacity_and_hasher(roots.size_hint().0, <_>::default());
        let mut add = |found: &mut Vec<Object>, object: Object| {
            if self.memory[object].life == Life::Writable && seen.insert(object.index) {
                found.push(object);
            }
        };
        let (mut found, mut scanned) = (Vec::new(), 0);
        roots.for_each(|root| add(&mut found, root));
        while let Some(&object) = found.get(scanned) {
            let bytes = if self.memory[object].has_links { &self.memory[object].bytes[..] } else { &[] };
            let pointers = bytes.iter().map(|byte| byte.origin).filter(|it| it.private().is_some() && follows(*it));
            pointers.filter_map(Origin::private).for_each(|pointee| add(&mut found, pointee));
            scanned += 1;
        }
        found
    }

    fn snapshots(&self, objects: &[Object]) -> Vec<Snapshot> {
        objects.iter().map(|&object| self.memory.snapshot(object)).collect()
    }

    /// Overwrites an object with answers, except for each eight-byte word that holds an address or looks like one.
    fn overwrite(&mut self, object: Object, key: u64) {
        let answers = self.answer_bytes(self.memory[object].size, key);
        self.demand.iter_mut().for_each(|demand| demand.touch(object, 0..answers.len()));
        for (word, answers) in self.memory.contents(object).chunks_mut(8).zip(answers.chunks(8)) {
            let is_uncertain = |byte: &Byte| byte.open != 0 || byte.poison != SampleBit::certain(false);
            let open = match word.get(7) {
                _ if word.iter().any(|byte| byte.origin.object.is_some()) => continue,
                // A function that refines this one may have an address here, which would not be overwritten.
                Some(top) if is_uncertain(top) => u8::MAX,
                Some(top) if (REGION..=PRIVATE).contains(&top.pattern) => continue,
                _ => 0,
            };
            for (byte, answer) in word.iter_mut().zip(answers) {
                *byte = *answer;
                // So the word may be any value, even poison, since the original's may be poison.
                (byte.open, byte.poison) = (open, SampleBit::new(false, open != 0));
            }
        }
    }

    pub(super) fn new_object(&mut self, pointer: Type, key: u64) -> Step<Scalar> {
        let object = self.memory.allocate(Home::Heap, (self.types, pointer), UNSTATED_BYTES, ANY_ALIGNMENT)?;
        self.fill_from_outside(object, key);
        Ok(self.memory.pointer(object, 0))
    }

    /// Gives an object the contents that another module left in it.
    pub(super) fn fill_from_outside(&mut self, object: Object, key: u64) {
        self.memory[object].bytes = Arc::new(self.answer_bytes(self.memory[object].size, mix(self.input.seed, key)));
    }

    /// Answers of 32 bits each.
    fn answer_bytes(&self, size: u64, key: u64) -> Vec<Byte> {
        let words = (0..).flat_map(|number| (self.answer(mix(key, number)) as u32).to_le_bytes());
        words.take(size as usize).map(Byte::new).collect()
    }

    fn answer(&self, key: u64) -> i64 {
        let answers = &self.input.answers;
        key.checked_rem(answers.len() as u64).map_or(0, |index| answers[index as usize])
    }
}

/// What an external call may do.
#[derive(Clone, Copy)]
struct Leeway {
    memory: MemoryEffects,
    halts: bool,
    unwinds: bool,
    returns: bool,
}

impl Leeway {
    /// Whether the call can be observed only through the module's own memory.
    fn is_silent(self) -> bool {
        let writes = |memory: MemoryEffects| memory.anywhere().contains(ModRef::WRITE);
        let elsewhere = self.memory.with(Location::Argument, ModRef::empty()).with(Location::Errno, ModRef::empty());
        self.returns && (!writes(self.memory) || !writes(elsewhere) && !self.halts && !self.unwinds)
    }
}

fn origins(datum: &Datum) -> impl Iterator<Item = Origin> {
    datum.scalars().into_iter().filter(|scalar| !scalar.poison.holds).map(|scalar| scalar.provenance)
}
