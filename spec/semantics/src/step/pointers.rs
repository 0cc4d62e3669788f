//! The instructions that make pointers and take them apart.

use thimble_word::{Bit, Overflow, Word, overflows, resized};

use super::decide;
use crate::value::{boolean, ill_typed, lanewise, scalar_width};
use crate::{Alloca, Domain, Gep, GepFlags, Scalar, ScalarOf, Shape, Site, Step, Storage, Truth, Type, ValueOf};

pub(super) fn gep<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    gep: &Gep,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let pointer_type = site.types.scalar(site.result);
    lanewise(domain, operands, |domain, lanes| {
        let mut sum = Sum::new(domain, site, pointer_type, gep.flags, lanes[0]);
        let mut ty = gep.source;
        for (number, index) in lanes[1..].iter().enumerate() {
            let (count, stride);
            (ty, count, stride) = scaled(domain, site, ty, index, number == 0)?;
            sum.add(domain, &count, stride);
            sum.poison = sum.poison.or(&index.poison);
        }
        Ok(sum.finish(domain))
    })
}

/// The type that an index leads to, and the bytes that it adds as a count and a stride.
fn scaled<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    ty: Type,
    index: &ScalarOf<D>,
    is_first: bool,
) -> Step<D, (Type, D::Word, u64)> {
    let types = site.types;
    let (inner, count, stride) = match types.shape(ty) {
        _ if is_first => (Some(ty), domain.number(index), types.stride(ty)),
        Some(Shape::Structure { .. }) => {
            let field = domain.known(&index.bits)? as u64;
            (types.element(ty, field), domain.constant(2, 1), types.field_offset(ty, field as usize))
        }
        // LLVM does not say how far apart the lanes of a vector are, unless they are as an array's elements.
        Some(&Shape::Vector { element, .. }) => {
            let stride = types.stride(element).filter(|stride| types.scalar_width(element) == Some(8 * stride));
            (Some(element), domain.number(index), stride)
        }
        _ => (types.element(ty, 0), domain.number(index), types.element(ty, 0).and_then(|inner| types.stride(inner))),
    };
    let (inner, stride) = inner.zip(stride).ok_or_else(|| domain.lacks(&"a type without a size"))?;
    Ok((inner, count, stride))
}

/// The state of a `getelementptr` while its indices are added.
struct Sum<'a, D: Domain> {
    flags: GepFlags,
    null_is_valid: bool,
    base: &'a ScalarOf<D>,
    /// All bits of the base, and the offset so far at the width of an address.
    start: D::Word,
    offset: D::Word,
    poison: Truth<D>,
    /// Whether an index has added anything.
    has_moved: Truth<D>,
    /// Whether a promise about wrapping, or about a pointer along the way, is broken.
    is_broken: Truth<D>,
}

impl<'a, D: Domain> Sum<'a, D> {
    fn new(domain: &mut D, site: &Site<'_>, ty: Type, flags: GepFlags, base: &'a ScalarOf<D>) -> Self {
        Self {
            flags,
            null_is_valid: site.null_is_valid(ty),
            base,
            start: domain.offset_base(base),
            offset: domain.constant(domain.address_width(site.types, ty).min(base.bits.width()), 0),
            poison: base.poison.clone(),
            has_moved: domain.truth(false),
            is_broken: domain.truth(false),
        }
    }

    fn add(&mut self, domain: &mut D, index: &D::Word, stride: u64) {
        if stride == 0 || domain.pattern(index) == Some(0) {
            return;
        }
        let width = self.offset.width();
        let count = if index.width() < width { index.sign_extend(width) } else { resized(index, width) };
        // Most steps count bytes, and the test of a product for overflow is their greatest cost. In one bit,
        // a stride of 1 is negative as a signed number, so it can overflow.
        let factor = (stride != 1 || width == 1).then(|| resized(&domain.constant(64, stride.into()), width));
        let scaling_overflows = |kind| factor.as_ref().map_or(index.truth(false), |it| overflows(kind, &count, it));
        let bytes = factor.as_ref().map_or_else(|| count.clone(), |it| count.mul(it));
        let address = resized(&self.start, width).add(&self.offset);
        let loses_bits = |extend: fn(&D::Word, u32) -> D::Word| match index.width() > width {
            true => extend(&count, index.width()).equals(index).not(),
            false => index.truth(false),
        };
        if self.flags.contains(GepFlags::NUSW) {
            let wraps = address.add(&bytes).unsigned_less(&address).xor(&bytes.is_negative());
            let scaling = loses_bits(Word::sign_extend).or(&scaling_overflows(Overflow::SMul));
            self.is_broken =
                self.is_broken.or(&scaling).or(&overflows(Overflow::SAdd, &self.offset, &bytes)).or(&wraps);
        }
        if self.flags.contains(GepFlags::NUW) {
            let scaling = loses_bits(Word::zero_extend).or(&scaling_overflows(Overflow::UMul));
            self.is_broken = self.is_broken.or(&scaling).or(&overflows(Overflow::UAdd, &address, &bytes));
        }
        if self.flags.contains(GepFlags::INBOUNDS) {
            let so_far = Scalar { bits: moved(&self.start, &self.offset), ..self.base.clone() };
            self.is_broken = self.is_broken.or(&self.has_moved.and(&self.is_in_bounds(domain, &so_far).not()));
        }
        (self.offset, self.has_moved) = (self.offset.add(&bytes), self.has_moved.or(&index.is_zero().not()));
    }

    fn finish(self, domain: &mut D) -> ScalarOf<D> {
        let address = domain.coarsen(moved(&self.start, &self.offset));
        let bits = Word::select(&self.has_moved, &address, &self.start);
        let mut result = Scalar { bits, poison: self.poison.clone(), provenance: self.base.provenance.clone() };
        if !self.flags.is_empty() {
            result = result.poisoned_if(&domain.coarsen(boolean(domain, &self.is_broken)).is_zero().not());
        }
        if self.flags.contains(GepFlags::INBOUNDS) && domain.may(&self.has_moved) {
            let end = Scalar { bits: address, ..result.clone() };
            let stays = self.is_in_bounds(domain, self.base).and(&self.is_in_bounds(domain, &end));
            result = result.poisoned_if(&self.has_moved.and(&stays.not()));
        }
        result
    }

    fn is_in_bounds(&self, domain: &mut D, pointer: &ScalarOf<D>) -> Truth<D> {
        domain.has_bytes(pointer, 0, false, self.null_is_valid)
    }
}

/// The bits of a pointer after an offset is added to its address, which is its low bits.
fn moved<W: Word>(pointer: &W, offset: &W) -> W {
    if offset.width() == pointer.width() {
        return pointer.add(offset);
    }
    let address = pointer.truncate(offset.width());
    pointer.xor(&address.xor(&address.add(offset)).zero_extend(pointer.width()))
}

/// A pointer so many bytes further into its object.
pub(crate) fn displaced<D: Domain>(domain: &D, pointer: &ScalarOf<D>, bytes: u64) -> ScalarOf<D> {
    let offset = resized(&domain.constant(64, bytes.into()), pointer.bits.width());
    Scalar { bits: pointer.bits.add(&offset), ..pointer.clone() }
}

/// `ptrtoint`, whose result keeps the pointer's provenance, and `ptrtoaddr`, whose result has none.
pub(super) fn to_integer<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    operands: &[ValueOf<D>],
    is_address: bool,
) -> Step<D, ValueOf<D>> {
    let width = scalar_width(domain, site.types, site.result)?;
    lanewise(domain, operands, |domain, lanes| match lanes[0] {
        pointer if pointer.bits.width() == width && !is_address => Ok(pointer.clone()),
        pointer => Ok(Scalar::number(resized(&domain.number(pointer), width)).poisoned_if(&pointer.poison)),
    })
}

/// `inttoptr`.
pub(super) fn from_integer<D: Domain>(domain: &mut D, site: &Site<'_>, operands: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let width = scalar_width(domain, site.types, site.result)?;
    let address_width = domain.address_width(site.types, site.types.scalar(site.result));
    lanewise(domain, operands, |domain, lanes| {
        let address = match lanes[0] {
            number if number.bits.width() == width => number.clone(),
            number => Scalar::number(resized(&domain.number(number), width)).poisoned_if(&number.poison),
        };
        domain.resolve(address, address_width)
    })
}

/// `addrspacecast`. A pointer to an object stays one; what becomes of any other is up to the target.
pub(super) fn to_address_space<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let width = scalar_width(domain, site.types, site.result)?;
    lanewise(domain, operands, |domain, lanes| {
        let pointer = lanes[0];
        if pointer.bits.width() != width {
            return Err(domain.lacks(&"a cast between pointers of two widths"));
        }
        let (has_object, other) = (domain.has_bytes(pointer, 0, false, true), domain.approximate(pointer.bits.clone()));
        Ok(Scalar { bits: Word::select(&has_object, &domain.coarsen(pointer.bits.clone()), &other), ..pointer.clone() })
    })
}

/// `llvm.ptrmask`.
pub(super) fn mask<D: Domain>(domain: &mut D, lanes: &[&ScalarOf<D>]) -> Step<D, ScalarOf<D>> {
    let &[pointer, mask] = lanes else { return Err(ill_typed(domain)) };
    let kept = resized(&domain.number(mask).not(), pointer.bits.width()).not();
    // Which bits it clears depends on the whole address, but the others stay those of a pointer into the object.
    let cleared = domain.number(pointer).and(&kept.not());
    Ok(Scalar { bits: domain.offset_base(pointer).sub(&cleared), ..pointer.clone() }.poisoned_if(&mask.poison))
}

pub(super) fn alloca<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    alloca: &Alloca,
    count: Option<&ValueOf<D>>,
) -> Step<D, ValueOf<D>> {
    let mut size = site.types.stride(alloca.element).ok_or_else(|| domain.lacks(&"a type without a size"))?;
    if let Some(count) = count {
        let count = count.scalar(domain)?;
        decide(domain, count, "an alloca of undef or poison size")?;
        let count = domain.number(count);
        size = size.saturating_mul(domain.known(&count)?.try_into().unwrap_or(u64::MAX));
    }
    let alignment = alloca.alignment.or(site.types.preferred_alignment(alloca.element)).unwrap_or(1);
    domain.allocate(Storage::Stack, site.result, size, alignment).map(Into::into)
}
