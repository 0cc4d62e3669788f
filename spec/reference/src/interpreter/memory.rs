//! Memory: objects of bytes, each of which may be poison, have `undef` bits or be part of a pointer.
//!
//! With 64-bit addresses, every object has its own 4 GiB of the address space, so an address identifies its object.
//! With narrower addresses, objects are packed. The caller's regions and the externally visible globals have the same
//! address in any run of any module. Every other object is *private*: the compiler may move it, so bits that depend on
//! its address are marked as open.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use thimble_ir::{Type, Types};
use thimble_semantics::Provenance;
use thimble_word::{Predicate, Word, mask};

use super::choices::mix_name;
use super::demand::grown_bytes;
use super::{Origin, Sample, SampleBit, Scalar, Step, unsupported};

/// The top bytes of the three kinds of 64-bit address. The next three bytes number the object.
pub(super) const REGION: u8 = 0x51;
const VISIBLE: u8 = 0x52;
pub(super) const PRIVATE: u8 = 0x53;
const MAX_OBJECTS: usize = 1 << 21;
const MAX_LIVE_BYTES: u64 = 1 << 24;
/// The sizes of the objects whose initial contents are cached for later runs, and how many are cached.
const SHARED_SIZES: Range<u64> = 1 << 12..1 << 21;
const MAX_SHARED: usize = 4;
const MAX_MISSES: usize = 16;
/// With narrow addresses, objects are allocated sequentially below this. Above it, each visible global gets one of 2^12
/// slots.
const PACKED_END: u64 = 1 << 30;
const PLACE_BYTES: u64 = 1 << 18;

fn wide_address(kind: u8, number: u64) -> u64 {
    u64::from(kind) << 56 | (number & 0xFF_FFFF) << 32
}

pub(super) fn region_address(number: usize) -> u64 {
    wide_address(REGION, number as u64)
}

pub(super) fn region_near(address: u64) -> Option<usize> {
    let number = address.wrapping_add(1 << 31) >> 32;
    (number >> 24 == REGION.into()).then_some((number & 0xFF_FFFF) as usize)
}

pub(super) fn variable_address(name: &str) -> u64 {
    wide_address(VISIBLE, mix_name(name))
}

/// The handle of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Object {
    pub index: u32,
    pub is_private: bool,
    /// The size of a pointer to it.
    pub pointer_bytes: u8,
    /// The width of the address in such a pointer, in bits.
    address_width: u8,
}

impl Object {
    /// Whether it has 4 GiB of addresses to itself.
    pub fn has_wide_address(self) -> bool {
        self.address_width >= 64
    }
}

/// Eight bits of a [`Scalar`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Byte {
    pub pattern: u8,
    pub open: u8,
    pub undef: u8,
    is_loose: bool,
    pub poison: SampleBit,
    pub origin: Origin,
    /// If this is a byte of a private address, the corresponding byte of the offset into the object.
    offset: u8,
}

impl Byte {
    pub fn new(pattern: u8) -> Self {
        let (open, undef, is_loose, poison, origin, offset) = Default::default();
        Self { pattern, open, undef, is_loose, poison, origin, offset }
    }

    pub fn undef() -> Self {
        Self { open: u8::MAX, undef: u8::MAX, is_loose: true, ..Self::new(0) }
    }

    pub fn poison() -> Self {
        Self { poison: SampleBit::certain(true), ..Self::new(0) }
    }

    /// The contents of an object that has this byte throughout. Runs share those of large objects until they write.
    pub fn repeated(self, size: u64) -> Arc<Vec<Self>> {
        thread_local!(static SHARED: RefCell<Vec<Arc<Vec<Byte>>>> = RefCell::default());
        if !SHARED_SIZES.contains(&size) {
            return Arc::new([self].repeat(size as usize));
        }
        SHARED.with_borrow_mut(|shared| {
            let found = shared.iter().position(|bytes| bytes.len() as u64 == size && bytes[0] == self);
            let bytes = found.map_or_else(|| Arc::new([self].repeat(size as usize)), |number| shared.remove(number));
            shared.truncate(MAX_SHARED - 1);
            shared.insert(0, bytes.clone());
            bytes
        })
    }

    /// A scalar of eight bits.
    pub fn of(scalar: &Scalar) -> Self {
        let Sample { bits, open, undef, is_loose, .. } = scalar.bits;
        let [pattern, open, undef] = [bits & !undef, open, undef].map(|bits| bits as u8);
        // Only a wide address keeps its offset apart from its base.
        let is_offset =
            |object: Object| object.has_wide_address() && scalar.provenance.part.is_some_and(|part| part < 4);
        let offset = if scalar.provenance.private().is_some_and(is_offset) { pattern } else { 0 };
        Self { pattern, open, undef, is_loose, poison: scalar.poison, origin: scalar.provenance, offset }
    }

    /// The bytes of any scalar, from the least significant on.
    pub fn all_of(scalar: &Scalar) -> impl Iterator<Item = Self> {
        let width = scalar.bits.width();
        (0..width.div_ceil(8)).map(move |number| {
            let bits = scalar.bits.lshr(&Sample::new(width, (8 * number).into())).zero_extend(8);
            let provenance = if width == 8 { scalar.provenance } else { scalar.provenance.byte(number) };
            Self::of(&Scalar { bits, poison: scalar.poison, provenance })
        })
    }

    pub fn scalar(self) -> Scalar {
        let bits =
            Sample::new(8, self.pattern.into()).opened(self.open.into(), self.is_loose).with_undef(self.undef.into());
        Scalar { bits, poison: self.poison, provenance: self.origin }
    }

    /// If this is a byte of a private address: its position in the pointer, and the corresponding byte of the offset.
    pub fn private_offset(self) -> Option<(Option<u8>, u8)> {
        self.origin.private().map(|_| (self.origin.part, self.offset))
    }
}

/// What may be done with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Writable,
    Constant,
    /// Outside its lifetime markers: it reads as poison.
    Dormant,
    /// It has been freed, or its function has returned.
    Freed,
}

/// What made an object, which decides where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Home {
    /// The caller's region of this number.
    Region(usize),
    /// A global, by its name if other modules see it.
    Global(Option<Arc<str>>),
    /// A function, or the function and the label of a block.
    Code(Arc<str>, Option<Arc<str>>),
    Stack,
    Heap,
}

pub(super) struct Allocation {
    pub base: u64,
    pub size: u64,
    pub alignment: u64,
    pub home: Home,
    pub life: Life,
    /// Whether another object may have its address, as `unnamed_addr` allows.
    pub may_merge: bool,
    /// Whether the program has stored to it.
    pub is_written: bool,
    /// Whether it has ever held part of a private address.
    pub has_links: bool,
    /// Shared with the snapshots that were taken since the last write.
    pub bytes: Arc<Vec<Byte>>,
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
    pub allocations: Vec<Allocation>,
    by_base: BTreeMap<u64, Object>,
    live_bytes: u64,
    packed_bytes: u64,
    /// For [`super::Run::misses`].
    pub misses: Vec<Range<u64>>,
    /// By how many bytes the regions may still grow. It is zero unless the run is on demand.
    pub room: u64,
    /// The seed for the contents of the bytes that they grow by.
    pub seed: u64,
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
    /// A new object that holds `undef`, for pointers of some type.
    pub fn allocate(&mut self, home: Home, pointer: (&Types, Type), size: u64, alignment: u64) -> Step<Object> {
        self.allocate_with(home, pointer, size, alignment, || Byte::undef().repeated(size))
    }

    /// A new object whose `size` bytes come from `contents`, which is called only if there is room for them.
    pub fn allocate_with(
        &mut self,
        home: Home,
        (types, pointer): (&Types, Type),
        size: u64,
        alignment: u64,
        contents: impl FnOnce() -> Arc<Vec<Byte>>,
    ) -> Step<Object> {
        self.live_bytes = self.live_bytes.saturating_add(size);
        if self.live_bytes > MAX_LIVE_BYTES || self.allocations.len() >= MAX_OBJECTS {
            return unsupported("more memory");
        }
        let (width, address_width) = (types.scalar_width(pointer).unwrap_or(64), types.address_width(pointer));
        if width > 128 || u64::from(address_width) > width || !width.is_multiple_of(8) {
            return unsupported("pointers of this width");
        }
        let alignment = if address_width >= 64 { alignment } else { alignment.min(1 << (address_width / 3)) };
        let (base, is_private) = self.place(&home, address_width, size, alignment)?;
        let (index, pointer_bytes, address_width) =
            (self.allocations.len() as u32, (width / 8) as u8, address_width as u8);
        let object = Object { index, is_private, pointer_bytes, address_width };
        if self.by_base.insert(base, object).is_some() {
            return unsupported("two globals whose names give one address");
        }
        self.allocations.push(Allocation {
            base,
            size,
            alignment,
            home,
            life: Life::Writable,
            may_merge: false,
            is_written: false,
            has_links: false,
            bytes: contents(),
        });
        Ok(object)
    }

    /// The address of a new object, and whether it is private.
    fn place(&mut self, home: &Home, address_width: u32, size: u64, alignment: u64) -> Step<(u64, bool)> {
        match (home, address_width) {
            (Home::Region(number), 64..) => Ok((region_address(*number), false)),
            (Home::Global(Some(name)), 64..) => Ok((variable_address(name), false)),
            (_, 64..) => Ok((wide_address(PRIVATE, self.allocations.len() as u64), true)),
            (Home::Global(Some(name)), 32..) if size < PLACE_BYTES => {
                Ok((PACKED_END + mix_name(name) % (1 << 12) * PLACE_BYTES, false))
            }
            _ => {
                // The gap keeps a pointer just past one object out of the next.
                let base = (self.packed_bytes + 16).next_multiple_of(alignment.max(1));
                self.packed_bytes = base + size;
                let fits = self.packed_bytes < PACKED_END.min(mask(address_width) as u64);
                if fits { Ok((base, !matches!(home, Home::Region(_)))) } else { unsupported("more memory") }
            }
        }
    }

    pub fn free(&mut self, object: Object) {
        if self[object].life != Life::Freed {
            self.live_bytes -= self[object].size;
            (self[object].life, self[object].bytes) = (Life::Freed, Arc::default());
        }
    }

    /// A pointer so many bytes from the start of an object.
    pub fn pointer(&self, object: Object, offset: u64) -> Scalar {
        let address = u128::from(self[object].base.wrapping_add(offset)) & mask(object.address_width.into());
        Scalar {
            provenance: Origin::of(object),
            ..Scalar::number(Sample::new(8 * u32::from(object.pointer_bytes), address))
        }
    }

    /// The object that an address is in or near.
    pub fn nearest(&self, address: &Sample, address_width: u32) -> Option<Object> {
        let number =
            u64::try_from(address.pattern().filter(|_| address.undef == 0)? & mask(address_width.min(128))).ok()?;
        let object = match address_width {
            64.. => *self.by_base.get(&(number.wrapping_add(1 << 31) >> 32 << 32))?,
            _ => *self.by_base.range(..=number).next_back().filter(|&(base, &it)| number - base <= self[it].size)?.1,
        };
        (8 * u32::from(object.pointer_bytes) == address.width()).then_some(object)
    }

    /// The object of a pointer and its offset there, if `size` bytes from it on are inside.
    pub fn locate(&mut self, pointer: &Scalar, size: u64) -> Option<(Object, usize)> {
        let object = pointer.provenance.object.filter(|_| pointer.provenance.part.is_none())?;
        let width = u32::from(object.address_width);
        let offset =
            thimble_word::to_signed(pointer.bits.bits.wrapping_sub(self[object].base.into()) & mask(width), width);
        let end = offset.saturating_add(size.into());
        let is_inside = offset >= 0 && (end <= self[object].size.into() || self.grow(object, end));
        if let (false, &Home::Region(number), ..MAX_MISSES) = (is_inside, &self[object].home, self.misses.len()) {
            let start = region_address(number).wrapping_add(offset as u64);
            self.misses.push(start..start.saturating_add(size));
        }
        is_inside.then_some((object, offset as usize))
    }

    /// Makes a region at least so long, if there is room for that.
    #[cold]
    fn grow(&mut self, object: Object, length: i128) -> bool {
        let Allocation { size, home: Home::Region(_), life: Life::Writable, .. } = self[object] else { return false };
        if length > i128::from(size + self.room) || !object.has_wide_address() {
            return false;
        }
        let length = length as u64;
        (self.room, self.live_bytes) = (self.room - (length - size), self.live_bytes + length - size);
        self[object].size = length;
        let added = grown_bytes(self.seed, size as usize..length as usize);
        Arc::make_mut(&mut self[object].bytes).extend(added.map(Byte::new));
        true
    }

    /// Whether a comparison of two pointers has the same result wherever the private objects are placed.
    pub fn decides(&mut self, predicate: Predicate, [left, right]: [&Scalar; 2]) -> bool {
        use Predicate::*;
        let is_null = |pointer: &Scalar| pointer.bits.pattern() == Some(0) && pointer.provenance.object.is_none();
        let is_same_object = left.provenance.object == right.provenance.object;
        let has_own_address = |memory: &mut Self, pointer| {
            let found = memory.locate(pointer, 1).map(|(object, _)| &memory[object]);
            found.is_some_and(|it| matches!(it.life, Life::Writable | Life::Constant) && !it.may_merge)
        };
        let is_whole = |pointer: &Scalar| pointer.bits.open == 0 && pointer.provenance.part.is_none();
        is_whole(left)
            && is_whole(right)
            && match predicate {
                Eq | Ne if is_same_object || has_own_address(self, left) && has_own_address(self, right) => true,
                Slt | Sle | Sgt | Sge => false,
                _ => {
                    (is_same_object || is_null(left) || is_null(right))
                        && [left, right]
                            .into_iter()
                            .all(|pointer| is_null(pointer) || self.locate(pointer, 0).is_some())
                }
            }
    }

    pub fn contents(&mut self, object: Object) -> &mut [Byte] {
        Arc::make_mut(&mut self[object].bytes).as_mut_slice()
    }

    pub fn snapshot(&self, object: Object) -> Snapshot {
        Snapshot { base: (!object.is_private).then_some(self[object].base), bytes: self[object].bytes.clone() }
    }
}
