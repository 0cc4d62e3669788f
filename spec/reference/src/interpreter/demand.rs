//! Memory on demand: a run that fills in its own input as it goes.
//!
//! A region grows when the run accesses it past its end, and a [`Supplier`] decides what untouched memory holds and
//! what an external call returns. All of this is recorded in the input, so an ordinary run on that input needs nothing
//! from this module. No verdict is based on an on-demand run.

use std::ops::Range;

use thimble_ir::{Function, Type, Value};
use thimble_word::Word;

use super::choices::mix;
use super::machine::Machine;
use super::memory::{Byte, Home, Object};
use super::{Argument, Datum, Input, Region, Scalar, Step};

/// Where a value from outside comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// This address, in a region or in a variable that is only declared or that the input lists.
    Memory(u64),
    /// The external call of this number.
    Reply(usize),
}

/// A scalar that a run is about to get from outside.
pub struct Need<'a> {
    /// Where it comes from.
    pub source: Source,
    /// The function that wants it.
    pub function: &'a Function,
    /// The load or the call.
    pub instruction: Value,
    /// Its type.
    pub ty: Type,
    /// Its width.
    pub width: u32,
    /// What it is so far.
    pub present: u128,
    /// The input so far.
    pub input: &'a Input,
}

/// What a scalar from outside shall be.
pub enum Supply {
    /// This number or address.
    Pattern(u128),
    /// The address of a new region with these bytes.
    Region(Vec<u8>),
}

/// Decides the values that a run gets from outside.
pub trait Supplier {
    /// The value to use instead of the present one, or `None` to keep that.
    fn supply(&mut self, need: &Need<'_>) -> Option<Supply>;

    /// By how many bytes the regions of one run may grow.
    fn room(&self) -> u64;
}

pub(super) struct Demand<'a> {
    supplier: &'a mut dyn Supplier,
    made: &'a mut Input,
    /// For each object by its index, the bytes that the run has read or written.
    touched: Vec<Vec<bool>>,
}

impl<'a> Demand<'a> {
    pub fn new(supplier: &'a mut dyn Supplier, made: &'a mut Input) -> Self {
        Self { supplier, made, touched: Vec::new() }
    }

    pub fn touch(&mut self, object: Object, bytes: Range<usize>) {
        let index = object.index as usize;
        self.touched.resize(self.touched.len().max(index + 1), Vec::new());
        let touched = &mut self.touched[index];
        touched.resize(touched.len().max(bytes.end), false);
        touched[bytes].fill(true);
    }

    fn has_touched(&self, object: Object, offset: usize) -> bool {
        self.touched.get(object.index as usize).is_some_and(|bytes| bytes.get(offset) == Some(&true))
    }

    pub fn make_callable(&mut self, region: usize) {
        self.made.callable.insert(region);
    }
}

/// The bytes that a region gets at some offsets when it grows: small numbers of 32 bits, a quarter of them negative.
pub(super) fn grown_bytes(seed: u64, offsets: Range<usize>) -> impl Iterator<Item = u8> {
    offsets.map(move |offset| ((mix(seed, offset as u64 / 4) % 16) as i32 - 4).to_le_bytes()[offset % 4])
}

impl Machine<'_> {
    /// Asks the supplier for the lanes that a load is about to read.
    pub(super) fn supply_load(&mut self, function: &Function, load: Value, operands: &[Datum]) -> Step<()> {
        let (ty, lane) = (function[load].ty, self.types.scalar(function[load].ty));
        let width = self.types.scalar_width(lane).filter(|&width| width <= 128);
        let (Some(width), Some(size), [Datum::Scalar(pointer)]) = (width, self.types.size(ty), operands) else {
            return Ok(());
        };
        let Some((object, start)) = self.memory.locate(pointer, size).filter(|&(it, _)| self.is_from_input(it)) else {
            return Ok(());
        };
        let length = width.div_ceil(8) as usize;
        for offset in (start..start + size as usize).step_by(length).filter(|_| ty == lane || width % 8 == 0) {
            self.supply_cell((object, offset..offset + length), (function, load), (lane, width as u32))?;
        }
        Ok(())
    }

    fn is_from_input(&self, object: Object) -> bool {
        object.has_wide_address()
            && match &self.memory[object].home {
                Home::Region(_) => true,
                Home::Global(Some(name)) => {
                    self.input.variables.contains_key(name)
                        || self.program.module.global(name).is_some_and(|it| !it.is_defined)
                }
                Home::Global(None) | Home::Code(..) | Home::Stack | Home::Heap => false,
            }
    }

    fn supply_cell(
        &mut self,
        (object, range): (Object, Range<usize>),
        place: (&Function, Value),
        scalar: (Type, u32),
    ) -> Step<()> {
        let is_fresh = |demand: &Demand<'_>| !range.clone().any(|offset| demand.has_touched(object, offset));
        let cell = self.memory[object].bytes.get(range.clone());
        let Some(cell) = cell.filter(|_| self.demand.as_ref().is_some_and(is_fresh)) else { return Ok(()) };
        let is_big_endian = self.types.data_layout().big_endian;
        let shift = |index: usize| 8 * if is_big_endian { range.len() - 1 - index } else { index };
        let present = cell.iter().enumerate().map(|(index, byte)| u128::from(byte.pattern) << shift(index)).sum();
        let source = Source::Memory(self.memory[object].base + range.start as u64);
        let Some(pattern) = self.supplied(source, place, scalar, present)? else { return Ok(()) };
        let initial = self.demand.as_mut().map(|demand| match &self.memory[object].home {
            &Home::Region(number) => {
                let bytes = &mut demand.made.regions[number].bytes;
                bytes.extend(grown_bytes(self.input.seed, bytes.len()..range.end));
                bytes
            }
            Home::Global(Some(name)) => {
                let bytes = demand.made.variables.entry(name.clone()).or_default();
                let missing = self.memory[object].bytes[..range.end].iter().skip(bytes.len());
                bytes.extend(missing.map(|byte| byte.pattern));
                bytes
            }
            Home::Global(None) | Home::Code(..) | Home::Stack | Home::Heap => unreachable!("it is from the input"),
        });
        let (initial, contents) = (initial.expect("the run is on demand"), self.memory.contents(object));
        for (index, offset) in range.clone().enumerate() {
            initial[offset] = (pattern >> shift(index)) as u8;
            contents[offset] = Byte::new(initial[offset]);
        }
        Ok(())
    }

    /// What the external call of this number shall return in place of `present`.
    pub(super) fn supply_reply(&mut self, number: usize, ty: Type, present: &Scalar) -> Step<Option<Argument>> {
        let (Some(place), Some(pattern)) = (self.place, present.bits.pattern()) else { return Ok(None) };
        let reply = self.supplied(Source::Reply(number), place, (ty, present.bits.width()), pattern)?;
        let reply = reply.map(Argument::Integer);
        self.demand.iter_mut().for_each(|demand| demand.made.replies.extend(reply.clone().map(|it| (number, it))));
        Ok(reply)
    }

    fn supplied(
        &mut self,
        source: Source,
        (function, instruction): (&Function, Value),
        (ty, width): (Type, u32),
        present: u128,
    ) -> Step<Option<u128>> {
        let Some(Demand { supplier, made, .. }) = &mut self.demand else { return Ok(None) };
        match supplier.supply(&Need { source, function, instruction, ty, width, present, input: made }) {
            Some(Supply::Region(bytes)) => {
                let (number, region) = (made.regions.len(), Region { bytes, exclusive: false });
                made.regions.push(region.clone());
                self.add_region(&region).map(|()| Some(Region::address(number).into()))
            }
            Some(Supply::Pattern(pattern)) => Ok(Some(pattern)),
            None => Ok(None),
        }
    }

    /// Gives the input the bytes by which the regions have grown.
    pub(super) fn keep_growth(&mut self) {
        let Some(demand) = &mut self.demand else { return };
        for (region, &object) in demand.made.regions.iter_mut().zip(&self.outside.regions) {
            region.bytes.extend(grown_bytes(self.input.seed, region.bytes.len()..self.memory[object].size as usize));
        }
    }
}
