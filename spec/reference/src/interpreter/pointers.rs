//! The instructions that make, compare and follow pointers.

use thimble_ir::{Access, Allocation, Function, POINTER_WIDTH, Shape, Type, Value};
use thimble_word::Predicate;

use super::machine::Machine;
use super::memory::{Byte, Life, Memory, encode};
use super::outside::{VOLATILE_LOAD, VOLATILE_STORE};
use super::{Datum, Scalar, State, Step, undefined, unsupported};

/// What a `getelementptr` promises.
#[derive(Clone, Copy, Default)]
pub(super) struct Promises {
    inbounds: bool,
    no_signed_wrap: bool,
    no_unsigned_wrap: bool,
}

impl Promises {
    pub fn of<'a>(keywords: impl Iterator<Item = &'a str>) -> Self {
        keywords.fold(Self::default(), |promises, keyword| match keyword {
            "inbounds" => Self { inbounds: true, no_signed_wrap: true, ..promises },
            "nusw" => Self { no_signed_wrap: true, ..promises },
            "nuw" => Self { no_unsigned_wrap: true, ..promises },
            _ => promises,
        })
    }

    /// Whether they allow adding `index` times `stride` bytes to an address.
    fn allow(self, address: u128, index: Scalar, stride: u64) -> bool {
        let signed = index.signed().checked_mul(stride.into()).and_then(|bytes| i64::try_from(bytes).ok());
        let unsigned = (u128::from(index.signed() as u64) * u128::from(stride)).saturating_add(address);
        let fits_signed = signed.is_some_and(|bytes| (address as u64).checked_add_signed(bytes).is_some());
        (fits_signed || !self.no_signed_wrap) && (unsigned <= u64::MAX.into() || !self.no_unsigned_wrap)
    }
}

impl Memory {
    /// Whether comparing two certain pointers gives the same, wherever the private objects are.
    pub(super) fn decides(&self, predicate: Predicate, left: Scalar, right: Scalar) -> bool {
        use Predicate::*;
        let is_null = |pointer: Scalar| pointer.pattern == 0;
        let is_inside = |pointer| {
            self.locate(pointer, 1)
                .is_some_and(|(object, _)| matches!(self[object].life, Life::Writable | Life::Constant))
        };
        let is_bounded = |pointer| is_null(pointer) || self.locate(pointer, 0).is_some();
        let is_ordered = left.object == right.object || is_null(left) || is_null(right);
        let is_decided = match predicate {
            Eq | Ne if left.object == right.object || is_inside(left) && is_inside(right) => true,
            Slt | Sle | Sgt | Sge => false,
            _ => is_ordered && is_bounded(left) && is_bounded(right),
        };
        is_decided && left.is_certain() && right.is_certain()
    }
}

impl Machine<'_> {
    /// `getelementptr`, on the base and then the indices.
    pub(super) fn element_address(&mut self, promises: Promises, source: Type, operands: &[Scalar]) -> Step<Scalar> {
        let types = self.types;
        let Some(&base) = operands.first() else { return unsupported("a getelementptr without a base") };
        let (mut address, mut ty) = (self.pick(base), source);
        for (number, &index) in operands[1..].iter().enumerate() {
            let index = self.pick(index.number());
            let is_field = number > 0 && matches!(types.shape(ty), Some(Shape::Structure { .. }));
            let inner = if number == 0 { Some(ty) } else { types.element(ty, index.pattern as u64) };
            let (count, stride) = match is_field {
                true => (Scalar::new(POINTER_WIDTH, 1), types.field_offset(ty, index.pattern as usize)),
                false => (index, inner.and_then(|inner| types.stride(inner))),
            };
            let (Some(inner), Some(stride)) = (inner, stride) else { return unsupported("a type without a size") };
            let pattern = (address.pattern as u64).wrapping_add((count.signed() as u64).wrapping_mul(stride)).into();
            let next = Scalar { pattern, state: address.state.max(index.state), ..address };
            let is_bounded = |pointer| self.memory.locate(pointer, 0).is_some();
            let leaves = promises.inbounds && pattern != address.pattern && !(is_bounded(address) && is_bounded(next));
            if next.is_poison() || leaves || !promises.allow(address.pattern, count, stride) {
                return Ok(Scalar::poison(POINTER_WIDTH));
            }
            (address, ty) = (next, inner);
        }
        Ok(address)
    }

    /// `ptrtoint` and `inttoptr`.
    pub(super) fn convert_pointer(&self, scalar: Scalar, result: Type, width: u32) -> Scalar {
        let resized = match scalar.width == width {
            true => scalar,
            false => {
                let (number, kept) = (scalar.number(), thimble_word::mask(width));
                Scalar { pattern: number.pattern & kept, undef: number.undef & kept, width, ..number }
            }
        };
        if matches!(result, Type::Pointer(_)) { self.memory.resolve(resized) } else { resized }
    }

    pub(super) fn alloca(&mut self, function: &Function, slot: Value, count: Option<&Datum>) -> Step<Datum> {
        let Some(Allocation { element, alignment, .. }) = function.allocation(slot) else {
            return unsupported("an alloca without a type");
        };
        let count = count.map_or(Ok(1), |count| self.decide(count.scalar()?, "an alloca of undef or poison size"))?;
        let Some(stride) = self.types.stride(element) else { return unsupported("a type without a size") };
        let object =
            self.memory.allocate(None, stride.saturating_mul(count.try_into().unwrap_or(u64::MAX)), alignment)?;
        self.stack.push(object);
        let address = self.memory.start(object);
        if self.marked_slots(function).contains(&slot) {
            self.set_life(address, Life::Dormant);
        }
        Ok(address.into())
    }

    /// The slots whose lifetime starts at a marker, and not at their `alloca`.
    fn marked_slots(&mut self, function: &Function) -> &[Value] {
        let starts = |&call: &Value| function.callee_name(call).is_some_and(|n| n.starts_with("llvm.lifetime.start"));
        let slot = |call: Value| function[call].operands.iter().rev().nth(1).copied();
        let find = || function.all_instructions().filter(starts).filter_map(slot).collect();
        self.marked.entry(function.signature().name.clone()).or_insert_with(find)
    }

    /// A lifetime marker.
    pub(super) fn set_life(&mut self, address: Scalar, life: Life) {
        if let Some(object) = address.object.filter(|object| self.stack.contains(object)) {
            self.memory[object].life = life;
            self.memory.contents(object).fill(if life == Life::Dormant { Byte::POISON } else { Byte::UNDEF });
        }
    }

    pub(super) fn load(&mut self, ty: Type, address: Scalar, access: Access, is_volatile: bool) -> Step<Datum> {
        let size = self.check_access(address, ty, access.alignment)?;
        let datum = self.memory.decode(self.types, ty, self.memory.read(address, size)?)?;
        if is_volatile {
            self.record_volatile(VOLATILE_LOAD, Vec::new())?;
        }
        Ok(datum)
    }

    pub(super) fn store(&mut self, ty: Type, operands: &[Datum], access: Access, is_volatile: bool) -> Step<Datum> {
        let (datum, address) = (&operands[0], operands[1].scalar()?);
        let size = self.check_access(address, ty, access.alignment)?;
        let bytes = self.memory.write(address, size)?;
        bytes.fill(Byte::UNDEF);
        encode(self.types, ty, datum, bytes)?;
        if is_volatile {
            self.record_volatile(VOLATILE_STORE, vec![datum.clone()])?;
        }
        Ok(Datum::Void)
    }

    /// Checks an address for a value of type `ty`, and gives the value's size.
    fn check_access(&mut self, address: Scalar, ty: Type, alignment: u64) -> Step<u64> {
        self.decide(address, "an access through undef or poison")?;
        match self.aligned(address, alignment).state {
            State::Poison => return undefined("a misaligned access"),
            state => self.doubtful |= state == State::Sampled,
        }
        self.types.size(ty).map_or_else(|| unsupported("a type without a size"), Ok)
    }

    /// The address, or poison if it is misaligned. An object may happen to be better aligned than it asks for.
    pub(super) fn aligned(&self, address: Scalar, alignment: u64) -> Scalar {
        match (address.pattern | address.undef) % u128::from(alignment.max(1)) {
            0 => address.sampled_if(address.object.is_some_and(|object| self.memory[object].alignment < alignment)),
            _ => Scalar::poison(address.width),
        }
    }

    /// `llvm.memcpy` and `llvm.memmove`.
    pub(super) fn copy(&mut self, to: Scalar, from: Scalar, length: Scalar, may_overlap: bool) -> Step<()> {
        let Some(length) = self.transfer_length(&[to, from], length)? else { return Ok(()) };
        let bytes = self.memory.read(from, length)?.to_vec();
        if !may_overlap && (1..length.into()).contains(&to.pattern.abs_diff(from.pattern)) {
            return undefined("a memcpy between overlapping bytes");
        }
        self.memory.write(to, length)?.copy_from_slice(&bytes);
        self.burn(length / 8)
    }

    /// `llvm.memset`.
    pub(super) fn fill(&mut self, to: Scalar, byte: Scalar, length: Scalar) -> Step<()> {
        let Some(length) = self.transfer_length(&[to], length)? else { return Ok(()) };
        self.memory.write(to, length)?.fill(Byte::of(byte, 0));
        self.burn(length / 8)
    }

    /// How many bytes are to be moved, if any. Only then must the addresses be well defined.
    fn transfer_length(&mut self, addresses: &[Scalar], length: Scalar) -> Step<Option<u64>> {
        let length = self.decide(length, "a transfer of undef or poison length")?;
        for &address in addresses.iter().filter(|_| length > 0) {
            self.decide(address, "an access through undef or poison")?;
        }
        Ok((length > 0).then(|| length.try_into().unwrap_or(u64::MAX)))
    }
}
