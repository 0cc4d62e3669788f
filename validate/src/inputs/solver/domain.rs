//! The domain in which a concolic run repeats each step of the interpreter on symbolic expressions.
//!
//! Each memory access uses its concrete address. Whatever the domain cannot model keeps the interpreter's value.

use rustc_hash::FxHashMap;
use thimble_ir::{FloatFormat, Type};
use thimble_reference::interpreter::{self, Input, MemoryView, Region};
use thimble_semantics::{Arithmetic, Call, Domain, Provenance, Scalar, Value, Visible};
use thimble_word::{Bit, MAX_WIDTH, Word};

use super::expression::{Expression, Truth};
use super::graph::{Graph, Op};
use super::trace::{Condition, Key, Role, Site, Trace};
use super::variables::Variables;

/// The maximum number of bytes that are tracked through one access.
const MAX_ACCESS_BYTES: usize = 256;
/// By how many bytes a region is taken to be able to grow at either end.
const REGION_SLACK: u64 = 1 << 11;

/// Provenance is not tracked, because an object is identified by its addresses.
#[derive(Clone, Copy, Default)]
pub(super) struct NoProvenance;

impl<B> Provenance<B> for NoProvenance {
    fn select(_: &B, _: &Self, _: &Self) -> Self {
        Self
    }
}

pub(super) type Shadow<'g> = Scalar<Expression<'g>, NoProvenance>;

/// A concrete scalar of a run as a constant expression. The search treats `undef` like poison.
pub(super) fn lifted<'g>(graph: &'g Graph, scalar: &interpreter::Scalar) -> Option<Shadow<'g>> {
    let bits = graph.constant(scalar.bits.width().min(MAX_WIDTH), scalar.bits.pattern()?);
    Some(Shadow::number(bits).poisoned_if(&bits.truth(scalar.poison.holds || scalar.bits.has_undef())))
}

/// Whether two scalars are the same in this run.
pub(super) fn agree(one: &Shadow<'_>, other: &Shadow<'_>) -> bool {
    one.bits.width() == other.bits.width()
        && one.poison.holds() == other.poison.holds()
        && (one.poison.holds() || one.bits.value == other.bits.value)
}

/// The state that persists between steps.
pub(super) struct State<'a, 'g> {
    pub graph: &'g Graph,
    pub input: &'a Input,
    pub variables: &'a mut Variables,
    pub trace: Trace,
    /// The bytes that the run has written, by their addresses.
    pub written: FxHashMap<u64, Shadow<'g>>,
    pub events: usize,
    /// The arguments of the call that is about to be made.
    pub arguments: Vec<Value<Shadow<'g>>>,
}

/// One step.
pub(super) struct Concolic<'s, 'a, 'g> {
    pub state: &'s mut State<'a, 'g>,
    pub memory: Option<MemoryView<'s>>,
    pub site: Site,
    /// The type of the instruction's result.
    pub result: Type,
}

impl<'g> Concolic<'_, '_, 'g> {
    fn require(&mut self, truth: Truth<'g>, role: Role) {
        self.state.trace.exclude(self.state.graph, truth.not(), role, self.site);
    }

    /// Concretizes a word: returns its value in this run, and records that the rest of the run assumes that value.
    fn pin(&mut self, word: Expression<'g>) -> u128 {
        if !word.is_constant() {
            self.require(base_of(word).stays(), Role::Pin);
            self.state.trace.output(Key::Pinned(word.value), word, word.truth(false), self.site);
        }
        word.value
    }

    /// Creates variables for the bytes that come from the input and that no access has touched yet.
    fn add_variables(&mut self, address: u64, actual: &[Shadow<'g>]) {
        let state = &mut *self.state;
        let Some(given) = state.input.bytes_from(address) else { return };
        let sizes = [16, 8, 4, 2, 1]
            .into_iter()
            .filter(|&size| size < 16 || actual.len() == 16 && self.result.width().is_some());
        let mut offset = 0;
        while offset < actual.len() {
            let is_fresh = |offset: usize| {
                let at = address + offset as u64;
                actual
                    .get(offset)
                    .zip(given.get(offset))
                    .is_some_and(|(actual, &given)| actual.bits.value == given.into())
                    && !state.written.contains_key(&at)
                    && state.variables.byte(state.graph, at).is_none()
            };
            let size = sizes.clone().find(|size| (offset..offset + size).all(is_fresh));
            if let Some(size) = size {
                let pattern = given[offset..][..size].iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
                let is_pointer =
                    size == 8 && (matches!(self.result, Type::Pointer(_)) || Region::near(pattern as u64).is_some());
                let value = state.graph.constant(8 * size as u32, pattern);
                state.variables.add_bytes(state.graph, address + offset as u64, value, is_pointer);
            }
            offset += size.unwrap_or(1);
        }
    }
}

/// An address without its constant offset.
fn base_of(address: Expression<'_>) -> Expression<'_> {
    address.split(Op::Add).map_or(address, |(base, _)| base)
}

/// Whether an address is a pointer of the input, moved by a constant.
pub(super) fn is_field(graph: &Graph, address: Expression<'_>) -> bool {
    let base = base_of(address).id();
    matches!(graph.nodes()[base].op, Op::Variable { is_pointer: true, .. })
}

impl<'g> Domain for Concolic<'_, '_, 'g> {
    type Word = Expression<'g>;
    type Provenance = NoProvenance;
    type Stop = ();

    fn constant(&self, width: u32, pattern: u128) -> Expression<'g> {
        self.state.graph.constant(width, pattern)
    }

    fn pattern(&self, word: &Expression<'g>) -> Option<u128> {
        word.is_constant().then_some(word.value)
    }

    /// The traced run takes zero for every nondeterministic choice.
    fn choose(&mut self, width: u32) -> Expression<'g> {
        self.constant(width, 0)
    }

    fn approximate(&mut self, word: Expression<'g>) -> Expression<'g> {
        self.constant(word.width(), word.value)
    }

    fn undefined_if(&mut self, condition: Truth<'g>, _: &'static str) -> Result<(), ()> {
        if !condition.holds() {
            self.require(condition.not(), Role::Defined);
            return Ok(());
        }
        let remedy = || Condition { id: condition.not().0.id(), role: Role::Defined, site: self.site };
        self.state.trace.remedy = (!condition.0.is_constant()).then(remedy);
        Err(())
    }

    fn lacks(&self, _: &dyn std::fmt::Display) {}

    fn has_bytes(&mut self, pointer: &Shadow<'g>, size: u64, _: bool, _: bool) -> Truth<'g> {
        let (address, width) = (pointer.bits, pointer.bits.width());
        let Some(object) = self.memory.and_then(|memory| memory.object(address.value as u64, width)) else {
            return base_of(address).stays().not();
        };
        let is_inside = (object.start..=object.end.saturating_sub(size)).contains(&(address.value as u64));
        if address.is_constant() || is_field(self.state.graph, address) {
            // The input is given whatever memory such a pointer needs, unless it is null.
            return base_of(address).is_zero().not().and(&self.truth(is_inside));
        }
        let slack = if is_inside && Region::near(object.start).is_some() { REGION_SLACK } else { 0 };
        let places = (object.end - object.start + 2 * slack + 1).saturating_sub(size);
        let offset = address.sub(&self.constant(width, (object.start - slack).into()));
        offset.unsigned_less(&self.constant(width, places.into()))
    }

    fn may(&self, condition: &Truth<'g>) -> bool {
        condition.holds() || !condition.0.is_constant()
    }

    fn known(&mut self, word: &Expression<'g>) -> Result<u128, ()> {
        Ok(self.pin(*word))
    }

    fn compute(
        &mut self,
        arithmetic: Arithmetic,
        format: FloatFormat,
        operands: &[Expression<'g>],
    ) -> Result<Expression<'g>, ()> {
        let width = match arithmetic {
            Arithmetic::Less | Arithmetic::FitsInteger { .. } => 1,
            Arithmetic::ToInteger { width, .. } => width,
            Arithmetic::Convert(to) => to.width(),
            _ => format.width(),
        };
        let graph = self.state.graph;
        Ok(graph.operation(graph.float_op(arithmetic, format, operands.len()), width, operands))
    }

    fn resolve(&mut self, address: Shadow<'g>, _: u32) -> Result<Shadow<'g>, ()> {
        Ok(address)
    }

    fn read(&mut self, pointer: &Shadow<'g>, size: u64) -> Result<Vec<Shadow<'g>>, ()> {
        let (graph, address) = (self.state.graph, self.pin(pointer.bits) as u64);
        let memory = self.memory.filter(|_| size <= MAX_ACCESS_BYTES as u64).ok_or(())?;
        let actual = memory.bytes(address, pointer.bits.width(), size).ok_or(())?;
        let mut bytes: Vec<_> = actual.filter_map(|byte| lifted(graph, &byte)).collect();
        self.add_variables(address, &bytes);
        for (at, byte) in (address..).zip(&mut bytes) {
            let given = || self.state.variables.byte(graph, at).map(Shadow::number);
            // An external call or a library function may have written there since.
            *byte = self.state.written.get(&at).copied().or_else(given).filter(|it| agree(it, byte)).unwrap_or(*byte);
        }
        Ok(bytes)
    }

    fn write(&mut self, pointer: &Shadow<'g>, bytes: &[Shadow<'g>]) -> Result<(), ()> {
        let (address, bytes) = (self.pin(pointer.bits) as u64, &bytes[..bytes.len().min(MAX_ACCESS_BYTES)]);
        self.state.written.extend((address..).zip(bytes.iter().copied()));
        for (address, chunk) in (address..).step_by(8).zip(bytes.chunks(8)) {
            let width = 8 * chunk.len() as u32;
            let word = (0..).zip(chunk).fold(Shadow::number(self.constant(width, 0)), |low, (number, byte)| {
                Shadow { bits: low.bits.or(&byte.bits.field(0, 8, 8 * number, width)), ..low }.poisoned_if(&byte.poison)
            });
            self.state.trace.output(
                Key::Store { address, event: self.state.events },
                word.bits,
                word.poison,
                self.site,
            );
        }
        Ok(())
    }

    fn show(&mut self, _: Visible<'_, Value<Shadow<'g>>>) -> Result<(), ()> {
        Ok(())
    }

    /// The interpreter makes the call.
    fn call(
        &mut self,
        _: &thimble_semantics::Site<'_>,
        _: &Call,
        callee: &Shadow<'g>,
        arguments: Vec<Value<Shadow<'g>>>,
    ) -> Result<Value<Shadow<'g>>, ()> {
        self.undefined_if(callee.poison.or(&callee.bits.is_zero()), "a call of no function")?;
        self.state.arguments = arguments;
        Err(())
    }
}
