//! Hooks for observing a run.

use std::ops::Range;

use thimble_ir::{Block, Edge, Function, Value};

use super::memory::{Life, Memory};
use super::{Datum, Event, Sample, Scalar, datum};

/// Watches a run, in callees too. `()` watches nothing.
#[allow(unused_variables, reason = "the default is to ignore a step")]
pub trait Observer {
    /// A function is entered. Its parameters have been assigned, and are reported next.
    fn enter(&mut self, frame: &Frame) {}

    /// An edge is taken. The phis of its target still have their old values.
    fn edge(&mut self, frame: &Frame, edge: Edge) {}

    /// An instruction is about to run. A terminator is not reported, nor an operator that is defined on plain numbers.
    fn begin(&mut self, frame: &Frame, value: Value, memory: MemoryView<'_>) {}

    /// The world outside sees something.
    fn event(&mut self, event: &Event) {}

    /// A parameter, phi or instruction has its result. All parameters, or all phis of a block, are assigned first.
    fn value(&mut self, frame: &Frame, value: Value) {}

    /// A block is entered. Its phis have been assigned and reported.
    fn block(&mut self, frame: &Frame, block: Block) {}
}

impl Observer for () {}

/// The memory of a run, by addresses.
#[derive(Clone, Copy)]
pub struct MemoryView<'a>(pub(super) &'a Memory);

impl MemoryView<'_> {
    /// The addresses of the live object that an address of this width is in or near.
    pub fn object(self, address: u64, width: u32) -> Option<Range<u64>> {
        let object = &self.0[self.0.nearest(&Sample::new(width, address.into()), width)?];
        (object.life != Life::Freed).then(|| object.base..object.base + object.size)
    }

    /// So many bytes from an address of this width on, if they are in one object.
    pub fn bytes(self, address: u64, width: u32, size: u64) -> Option<impl Iterator<Item = Scalar>> {
        let object = &self.0[self.0.nearest(&Sample::new(width, address.into()), width)?];
        let bytes = object.bytes.get(address.checked_sub(object.base)? as usize..)?.get(..size as usize)?;
        Some(bytes.iter().map(|byte| byte.scalar()))
    }
}

/// One call in progress.
pub struct Frame<'a> {
    /// The function that runs.
    pub function: &'a Function,
    /// How many calls deep it is; 0 for the first.
    pub depth: usize,
    pub(super) values: Vec<Datum>,
}

impl Frame<'_> {
    /// What a value last was; [`Datum::Void`] before its definition has run, and for a constant before its first use.
    pub fn datum(&self, value: Value) -> &Datum {
        &self.values[value.as_u32() as usize]
    }

    /// The bit pattern of an integer or pointer, if it is the same for every choice.
    pub fn certain(&self, value: Value) -> Option<u128> {
        if let Datum::Scalar(scalar) = self.datum(value) { datum::certain(scalar) } else { None }
    }

    /// The bit pattern that every use of a scalar sees in this run, unless it may be poison. Other choices may give another.
    pub fn settled(&self, value: Value) -> Option<u128> {
        let Datum::Scalar(Scalar { bits, poison, .. }) = self.datum(value) else { return None };
        bits.pattern().filter(|_| !bits.is_loose && !bits.has_undef() && !poison.holds && !poison.is_open())
    }

    /// One bit pattern that an integer or pointer can have now, unless it is poison or has no value yet. Its `undef`
    /// bits are zero, which the inputs of generated cases rely on.
    pub fn pattern(&self, value: Value) -> Option<u128> {
        match self.datum(value) {
            Datum::Scalar(scalar) => {
                scalar.bits.pattern().filter(|_| !scalar.poison.holds).map(|bits| bits & !scalar.bits.undef)
            }
            _ => self.function.as_integer(value),
        }
    }
}
