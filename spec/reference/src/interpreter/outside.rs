//! The world outside the module: the caller, and the functions that are only declared.
//!
//! It is one of the many worlds that the declarations allow. An external call sees its arguments and all memory that it
//! can reach, may overwrite some of that, and returns one of the input's answers. A call that writes no memory is no
//! event, as a compiler may drop or repeat it; its result depends on its arguments alone.

use std::sync::Arc;

use thimble_ir::{Call, Traits, Type, ValueFlags};

use super::choices::{mix, mix_name};
use super::machine::Machine;
use super::memory::{Byte, Life, Object, PRIVATE, REGION, Snapshot, region_address};
use super::{Datum, End, Event, Scalar, State, Step, unsupported};

pub(super) const VOLATILE_LOAD: &str = "volatile load";
pub(super) const VOLATILE_STORE: &str = "volatile store";

/// The size of the object that an external call returns a pointer to.
const RETURNED_BYTES: u64 = 128;
const ANY_ALIGNMENT: u64 = 1 << 32;
/// Events are kept until the run ends. Each counts as 16 bytes, and as many as it saw.
const MAX_RECORDED_BYTES: u64 = 1 << 24;

#[derive(Default)]
pub(super) struct Outside {
    pub events: Vec<Event>,
    /// The objects that any external call can reach, in the order in which they became so.
    shared: Vec<Object>,
    exclusive: Vec<Object>,
    recorded_bytes: u64,
}

impl Machine<'_> {
    pub(super) fn set_up_outside(&mut self) -> Step<()> {
        let input = self.input;
        for (number, region) in input.regions.iter().enumerate() {
            let object =
                self.memory.allocate(Some(region_address(number)), region.bytes.len() as u64, ANY_ALIGNMENT)?;
            self.memory.contents(object).iter_mut().zip(&region.bytes).for_each(|(to, &from)| *to = Byte::new(from));
            if region.exclusive { &mut self.outside.exclusive } else { &mut self.outside.shared }.push(object);
        }
        for name in &input.globals {
            let address = self.global_address(name)?;
            self.outside.shared.extend(address.object);
        }
        self.initialize_globals()
    }

    /// The memory that the caller can read after the return.
    pub(super) fn left_to_caller(&self, result: &Datum) -> Vec<Snapshot> {
        let known = self.outside.shared.iter().chain(&self.outside.exclusive).copied();
        self.snapshots(&self.reachable(known.chain(private_objects(result))))
    }

    pub(super) fn call_outside(
        &mut self,
        name: &Arc<str>,
        traits: Traits,
        call: &Call,
        arguments: Vec<Datum>,
        ty: Type,
    ) -> Step<Datum> {
        if !traits.contains(Traits::WRITES) && !call.never_returns {
            return self.call_pure(name, &arguments, ty);
        }
        let number = self.outside.events.len();
        let memory = if call.limits_memory { Vec::new() } else { self.expose(call, &arguments) };
        let can_halt = !call.always_returns;
        self.record(Event { name: name.clone(), arguments, can_halt, memory })?;
        if call.never_returns || name.starts_with("llvm.") || can_halt && self.input.halt_at == Some(number) {
            return Err(Box::new(End::Halted));
        }
        let mut key = mix(self.input.seed, number as u64);
        for index in (0..self.outside.shared.len()).filter(|_| !call.limits_memory) {
            key = mix(key, 0);
            if key.is_multiple_of(4) {
                self.overwrite(self.outside.shared[index], key);
            }
        }
        let mut key = mix(self.input.seed, !(number as u64));
        Datum::filled(self.types, ty, &mut |ty, width| {
            key = mix(key, 0);
            match ty {
                Type::Pointer(_) if self.answer(key) != 0 => self.new_object(key),
                _ => Ok(Scalar::new(width, self.answer(key) as u128)),
            }
        })
    }

    fn call_pure(&mut self, name: &str, arguments: &[Datum], ty: Type) -> Step<Datum> {
        let scalars: Vec<_> = arguments.iter().flat_map(Datum::scalars).map(|scalar| self.pick(scalar)).collect();
        let state = scalars.iter().fold(State::Exact, |state, scalar| state.max(scalar.state));
        let numbers = scalars.iter().filter(|scalar| !scalar.is_private_address());
        let key = numbers.fold(mix(self.input.seed, mix_name(name)), |key, scalar| mix(key, scalar.pattern as u64));
        Datum::filled(self.types, ty, &mut |ty, width| {
            let answer = if matches!(ty, Type::Pointer(_)) { 0 } else { self.answer(key) };
            Ok(Scalar { state, ..Scalar::new(width, answer as u128) })
        })
    }

    pub(super) fn record_volatile(&mut self, name: &str, arguments: Vec<Datum>) -> Step<()> {
        self.record(Event { name: name.into(), arguments, can_halt: false, memory: Vec::new() })
    }

    fn record(&mut self, event: Event) -> Step<()> {
        let seen: u64 = event.memory.iter().map(|snapshot| snapshot.bytes.len() as u64).sum();
        self.outside.events.push(event);
        self.outside.recorded_bytes += 16 + seen;
        if self.outside.recorded_bytes > MAX_RECORDED_BYTES {
            return unsupported("room for more external calls");
        }
        self.burn(seen / 64)
    }

    /// What a call can read. What it may also keep and write becomes shared.
    fn expose(&mut self, call: &Call, arguments: &[Datum]) -> Vec<Snapshot> {
        let passed = |barred: ValueFlags| {
            let allowed = arguments
                .iter()
                .zip(&call.arguments)
                .filter(move |(_, attributes)| !attributes.flags.intersects(barred) && attributes.by_value.is_none());
            allowed.flat_map(|(argument, _)| private_objects(argument))
        };
        let lent = ValueFlags::NO_CAPTURE | ValueFlags::NO_WRITE | ValueFlags::NO_READ | ValueFlags::NO_ALIAS;
        self.outside.shared = self.reachable(self.outside.shared.iter().copied().chain(passed(lent)));
        self.snapshots(&self.reachable(self.outside.shared.iter().copied().chain(passed(ValueFlags::NO_READ))))
    }

    /// The writable objects among `roots` and among those that their bytes lead to, in the order found.
    fn reachable(&self, roots: impl Iterator<Item = Object>) -> Vec<Object> {
        let add = |found: &mut Vec<Object>, object: Object| {
            if self.memory[object].life == Life::Writable && !found.contains(&object) {
                found.push(object);
            }
        };
        let (mut found, mut scanned) = (Vec::new(), 0);
        roots.for_each(|root| add(&mut found, root));
        while let Some(&object) = found.get(scanned) {
            let pointees = self.memory[object].bytes.iter().filter_map(|byte| byte.part_of);
            pointees.for_each(|(pointee, _)| add(&mut found, pointee));
            scanned += 1;
        }
        found
    }

    fn snapshots(&self, objects: &[Object]) -> Vec<Snapshot> {
        objects.iter().map(|&object| self.memory.snapshot(object)).collect()
    }

    /// Puts answers into an object, but spares each eight bytes that look like an address.
    fn overwrite(&mut self, object: Object, key: u64) {
        let answers = self.answer_bytes(self.memory[object].size, key);
        for (word, answers) in self.memory.contents(object).chunks_mut(8).zip(answers.chunks(8)) {
            let state = match word.get(7) {
                // A refinement may have an address here, which it would keep.
                Some(top) if top.state != State::Exact || top.undef != 0 => State::Sampled,
                Some(top) if (REGION..=PRIVATE).contains(&top.pattern) => continue,
                _ => State::Exact,
            };
            word.iter_mut().zip(answers).for_each(|(byte, &answer)| *byte = Byte { state, ..answer });
        }
    }

    fn new_object(&mut self, key: u64) -> Step<Scalar> {
        let object = self.memory.allocate(None, RETURNED_BYTES, ANY_ALIGNMENT)?;
        self.fill_from_outside(object, key);
        Ok(self.memory.start(object))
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

fn private_objects(datum: &Datum) -> impl Iterator<Item = Object> + use<> {
    datum.scalars().into_iter().filter_map(|scalar| scalar.object).filter(|object| object.is_private)
}
