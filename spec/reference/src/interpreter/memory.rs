//! Memory: objects of bytes, each of which may be poison, have `undef` bits or be part of a pointer.
//!
//! Every object has 4 GiB of addresses to itself, so an address names its object. The caller's regions and the globals
//! that other modules see have the same address in any run of any module. Every other object is *private*: the compiler
//! may move it, so nothing that depends on its address is exact.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use thimble_ir::{POINTER_WIDTH, Type, Types};
use thimble_word::mask;

use super::choices::mix_name;
use super::datum::{parts, scalar_width};
use super::{Datum, Scalar, State, Step, undefined, unsupported};

/// The top bytes of the three kinds of address. The next three bytes number the object.
pub(super) const REGION: u8 = 0x51;
const VISIBLE: u8 = 0x52;
pub(super) const PRIVATE: u8 = 0x53;
const MAX_OBJECTS: usize = 1 << 21;
const MAX_LIVE_BYTES: u64 = 1 << 24;
const MAX_MISSES: usize = 16;

fn address(kind: u8, number: u64) -> u64 {
    u64::from(kind) << 56 | (number & 0xFF_FFFF) << 32
}

pub(super) fn region_address(number: usize) -> u64 {
    address(REGION, number as u64)
}

pub(super) fn visible_address(name: &str) -> u64 {
    address(VISIBLE, mix_name(name))
}

/// The handle of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Object {
    index: u32,
    pub is_private: bool,
}

/// Eight bits of a [`Scalar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Byte {
    pub pattern: u8,
    pub undef: u8,
    pub state: State,
    /// The private object whose address it is part of, and which byte of that address it is.
    pub part_of: Option<(Object, u8)>,
}

impl Byte {
    pub const UNDEF: Self = Self { undef: u8::MAX, ..Self::new(0) };
    pub const POISON: Self = Self { state: State::Poison, ..Self::new(0) };

    pub const fn new(pattern: u8) -> Self {
        Self { pattern, undef: 0, state: State::Exact, part_of: None }
    }

    /// Byte `number` of a scalar. Bits beyond its width are `undef`.
    pub fn of(scalar: Scalar, number: u32) -> Self {
        let undef = if scalar.state == State::Exact { scalar.undef | !mask(scalar.width) } else { 0 };
        Self {
            pattern: (scalar.pattern >> (8 * number)) as u8,
            undef: (undef >> (8 * number)) as u8,
            state: scalar.state,
            part_of: scalar.object.filter(|object| object.is_private).map(|object| (object, number as u8)),
        }
    }
}

/// What may be done with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Writable,
    Constant,
    /// Outside its lifetime markers: it reads as poison.
    Dormant,
    /// Its function has returned.
    Freed,
}

pub(super) struct Allocation {
    pub base: u64,
    pub size: u64,
    pub alignment: u64,
    pub life: Life,
    /// Shared with the snapshots that were taken since the last write.
    pub bytes: Arc<Vec<Byte>>,
    /// The function that it is, or the function and the label of the block.
    pub code: Option<(Arc<str>, Option<Arc<str>>)>,
}

/// What an object held at some time.
#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    /// `None` for a private object.
    pub base: Option<u64>,
    pub bytes: Arc<Vec<Byte>>,
}

#[derive(Default)]
pub(super) struct Memory {
    allocations: Vec<Allocation>,
    by_base: FxHashMap<u64, Object>,
    live_bytes: u64,
    /// For [`super::Run::misses`].
    pub misses: RefCell<Vec<Range<u64>>>,
}

impl std::ops::Index<Object> for Memory {
    type Output = Allocation;

    fn index(&self, object: Object) -> &Allocation {
        &self.allocations[object.index as usize]
    }
}

impl std::ops::IndexMut<Object> for Memory {
    fn index_mut(&mut self, object: Object) -> &mut Allocation {
        &mut self.allocations[object.index as usize]
    }
}

impl Memory {
    /// A new object that holds `undef`. Without a `base` it is private.
    pub fn allocate(&mut self, base: Option<u64>, size: u64, alignment: u64) -> Step<Object> {
        self.live_bytes = self.live_bytes.saturating_add(size);
        if self.live_bytes > MAX_LIVE_BYTES || self.allocations.len() >= MAX_OBJECTS {
            return unsupported("more memory");
        }
        let object = Object { index: self.allocations.len() as u32, is_private: base.is_none() };
        let base = base.unwrap_or(address(PRIVATE, object.index.into()));
        if self.by_base.insert(base, object).is_some() {
            return unsupported("two globals whose names give one address");
        }
        let bytes = Arc::new(vec![Byte::UNDEF; size as usize]);
        self.allocations.push(Allocation { base, size, alignment, life: Life::Writable, bytes, code: None });
        Ok(object)
    }

    pub fn free(&mut self, object: Object) {
        self.live_bytes -= self[object].size;
        (self[object].life, self[object].bytes) = (Life::Freed, Arc::default());
    }

    /// The address of an object.
    pub fn start(&self, object: Object) -> Scalar {
        Scalar { object: Some(object), ..Scalar::new(POINTER_WIDTH, self[object].base.into()) }
    }

    /// A number as a pointer to the object that is nearest to it.
    pub fn resolve(&self, address: Scalar) -> Scalar {
        let base = (address.pattern as u64).wrapping_add(1 << 31) >> 32 << 32;
        let nearest = || self.by_base.get(&base).copied().filter(|_| address.undef == 0);
        Scalar { object: address.object.or_else(nearest), ..address }
    }

    /// The object of an address and its offset there, if `size` bytes from it on are inside.
    pub fn locate(&self, address: Scalar, size: u64) -> Option<(Object, usize)> {
        let object = address.object?;
        let offset = (address.pattern as u64).wrapping_sub(self[object].base);
        let is_inside = offset.checked_add(size).is_some_and(|end| end <= self[object].size);
        if !is_inside && self[object].base >> 56 == u64::from(REGION) && self.misses.borrow().len() < MAX_MISSES {
            let start = address.pattern as u64;
            self.misses.borrow_mut().push(start..start.saturating_add(size));
        }
        is_inside.then_some((object, offset as usize))
    }

    fn accessible(&self, address: Scalar, size: u64) -> Step<(Object, Range<usize>)> {
        match self.locate(address, size) {
            Some((object, offset)) if self[object].life != Life::Freed && self[object].code.is_none() => {
                Ok((object, offset..offset + size as usize))
            }
            _ => undefined("an access outside any live object"),
        }
    }

    pub fn read(&self, address: Scalar, size: u64) -> Step<&[Byte]> {
        let (object, range) = self.accessible(address, size)?;
        Ok(&self[object].bytes[range])
    }

    pub fn write(&mut self, address: Scalar, size: u64) -> Step<&mut [Byte]> {
        let (object, range) = self.accessible(address, size)?;
        if self[object].life != Life::Writable {
            return undefined("a write to a constant, or to a slot outside its lifetime");
        }
        Ok(&mut self.contents(object)[range])
    }

    pub fn contents(&mut self, object: Object) -> &mut [Byte] {
        Arc::make_mut(&mut self[object].bytes).as_mut_slice()
    }

    pub fn snapshot(&self, object: Object) -> Snapshot {
        Snapshot { base: (!object.is_private).then_some(self[object].base), bytes: self[object].bytes.clone() }
    }

    /// The value of type `ty` that starts at the first of `bytes`.
    pub fn decode(&self, types: &Types, ty: Type, bytes: &[Byte]) -> Step<Datum> {
        let Some(parts) = parts(types, ty)? else {
            let width = scalar_width(types, ty)?;
            let scalar = join(&bytes[..width.div_ceil(8) as usize], width);
            return Ok(if matches!(ty, Type::Pointer(_)) { self.resolve(scalar) } else { scalar }.into());
        };
        let part = |(part, offset)| self.decode(types, part, &bytes[whole_byte(offset)?..]);
        parts.into_iter().map(part).collect::<Step<_>>().map(Datum::Elements)
    }
}

/// Puts a value of type `ty` at the start of `bytes`. Padding is left as it is.
pub(super) fn encode(types: &Types, ty: Type, datum: &Datum, bytes: &mut [Byte]) -> Step<()> {
    let Some(parts) = parts(types, ty)? else {
        let scalar = datum.scalar()?;
        (0..scalar.width.div_ceil(8)).zip(bytes).for_each(|(number, byte)| *byte = Byte::of(scalar, number));
        return Ok(());
    };
    let mut pairs = parts.into_iter().zip(datum.elements()?);
    pairs.try_for_each(|((part, offset), element)| encode(types, part, element, &mut bytes[whole_byte(offset)?..]))
}

fn whole_byte(offset: Option<u64>) -> Step<usize> {
    offset.map_or_else(|| unsupported("a vector in memory whose lanes are not whole bytes"), |at| Ok(at as usize))
}

fn join(bytes: &[Byte], width: u32) -> Scalar {
    let gather = |bits: fn(&Byte) -> u8| bytes.iter().rev().fold(0, |all, byte| all << 8 | u128::from(bits(byte)));
    let scalar =
        Scalar { undef: gather(|byte| byte.undef) & mask(width), ..Scalar::new(width, gather(|byte| byte.pattern)) };
    let is_whole = |&object: &Object| {
        width == POINTER_WIDTH && bytes.iter().zip(0..).all(|(byte, number)| byte.part_of == Some((object, number)))
    };
    let object = bytes[0].part_of.map(|(object, _)| object).filter(is_whole);
    let has_fragments = object.is_none() && bytes.iter().any(|byte| byte.part_of.is_some());
    match bytes.iter().fold(State::Exact, |state, byte| state.max(byte.state)) {
        State::Poison => Scalar::poison(width),
        state => Scalar { object, ..scalar }.sampled_if(state == State::Sampled || has_fragments),
    }
}
