//! The instructions and intrinsics that read and write memory.

use thimble_word::{Bit, Opcode, Word};

use super::bytes::{read_value, write_value};
use super::constraints::is_misaligned;
use super::floats::{self, Operation};
use super::{decide, integers};
use crate::value::{boolean, ill_typed, lanewise, poison};
use crate::{
    Access, Domain, FastMath, FloatIntrinsic, FloatOp, Scalar, ScalarOf, Site, Step, Type, Update, Value, ValueOf,
    Visible,
};

/// No load or store moves more bytes.
const MAX_ACCESS_BYTES: u64 = 1 << 15;
/// Nor does a `memcpy` or the like move more than these.
const MAX_TRANSFER_BYTES: u64 = 1 << 20;

pub(super) fn load<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    address: &ValueOf<D>,
) -> Step<D, ValueOf<D>> {
    let value = read(domain, site, access, site.result, address.scalar(domain)?, site.operands[0])?;
    show(domain, "load", access, address, Visible::VolatileLoad).map(|()| value)
}

pub(super) fn store<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let (value, address) = (&operands[0], &operands[1]);
    write(domain, site, access, (site.operands[0], value), address.scalar(domain)?, site.operands[1])?;
    show(domain, "store", access, address, Visible::VolatileStore(value)).map(|()| Value::Void)
}

pub(super) fn read<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    ty: Type,
    address: &ScalarOf<D>,
    pointer: Type,
) -> Step<D, ValueOf<D>> {
    let size = check(domain, site, access, ty, address, pointer)?;
    let bytes = if size == 0 { Vec::new() } else { domain.read(address, size)? };
    read_value(domain, site.types, ty, &bytes)
}

pub(super) fn write<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    (ty, value): (Type, &ValueOf<D>),
    address: &ScalarOf<D>,
    pointer: Type,
) -> Step<D, ()> {
    let size = check(domain, site, access, ty, address, pointer)?;
    let mut bytes = vec![Scalar::number(domain.undef(8)); size as usize];
    write_value(domain, site.types, ty, value, &mut bytes)?;
    if size == 0 { Ok(()) } else { domain.write(address, &bytes) }
}

/// Checks an address for a value of type `ty`, and gives the value's size.
fn check<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    ty: Type,
    address: &ScalarOf<D>,
    pointer: Type,
) -> Step<D, u64> {
    let size = site.types.size(ty).ok_or_else(|| domain.lacks(&"a type without a size"))?;
    if size == 0 {
        return Ok(0);
    }
    decide(domain, address, "an access through undef or poison")?;
    let is_outside = domain.has_bytes(address, size, true, site.null_is_valid(pointer)).not();
    if access.is_volatile && domain.may(&is_outside) {
        return Err(domain.lacks(&"a volatile access to what may be no object"));
    }
    domain.undefined_if(is_outside, "an access outside any live object")?;
    let is_misaligned = is_misaligned(domain, address, access.alignment.unwrap_or(1));
    domain.undefined_if(is_misaligned, "a misaligned access")?;
    if size > MAX_ACCESS_BYTES { Err(domain.lacks(&"a very large aggregate as a value")) } else { Ok(size) }
}

fn show<D: Domain>(
    domain: &mut D,
    opcode: &'static str,
    access: &Access,
    address: &ValueOf<D>,
    if_volatile: Visible<'_, ValueOf<D>>,
) -> Step<D, ()> {
    if let Some(atomic) = &access.atomic {
        domain.show(Visible::Atomic(opcode, atomic, Some(address)))?;
    }
    if access.is_volatile { domain.show(if_volatile) } else { Ok(()) }
}

/// `atomicrmw`.
pub(super) fn update<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    update: Update,
    access: &Access,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let (address, ty) = (operands[0].scalar(domain)?, site.result);
    let old = read(domain, site, access, ty, address, site.operands[0])?;
    let new = updated(domain, &Site { operands: &[ty, ty], ..*site }, update, &[old.clone(), operands[1].clone()])?;
    write(domain, site, access, (ty, &new), address, site.operands[0])?;
    show(domain, "atomicrmw", access, &operands[0], Visible::VolatileStore(&new)).map(|()| old)
}

fn updated<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    update: Update,
    operands: &[ValueOf<D>; 2],
) -> Step<D, ValueOf<D>> {
    let integer = |domain: &mut D, opcode: Opcode| integers::operate(domain, site, opcode.into(), operands);
    let float = |domain: &mut D, op: Operation| floats::operate(domain, site, op, FastMath::empty(), operands);
    let by = |domain: &mut D, rule: fn(&D::Word, &D::Word) -> D::Word| {
        lanewise(domain, operands, |domain, lanes| {
            let bits = rule(&domain.number(lanes[0]), &domain.number(lanes[1]));
            Ok(Scalar::number(bits).poisoned_if(&lanes[0].poison.or(&lanes[1].poison)))
        })
    };
    match update {
        Update::Exchange => Ok(operands[1].clone()),
        Update::Add => integer(domain, Opcode::Add),
        Update::Sub => integer(domain, Opcode::Sub),
        Update::And => integer(domain, Opcode::And),
        Update::Or => integer(domain, Opcode::Or),
        Update::Xor => integer(domain, Opcode::Xor),
        Update::Max => integer(domain, Opcode::SMax),
        Update::Min => integer(domain, Opcode::SMin),
        Update::UMax => integer(domain, Opcode::UMax),
        Update::UMin => integer(domain, Opcode::UMin),
        Update::SubSaturating => integer(domain, Opcode::USubSat),
        Update::Nand => by(domain, |old, given| old.and(given).not()),
        Update::SubIfPossible => by(domain, |old, given| Word::select(&old.unsigned_less(given), old, &old.sub(given))),
        Update::IncrementWrapping => {
            by(domain, |old, limit| Word::select(&old.unsigned_less(limit), &old.add(&old.one()), &old.zero()))
        }
        Update::DecrementWrapping => by(domain, |old, limit| {
            Word::select(&old.is_zero().or(&limit.unsigned_less(old)), limit, &old.sub(&old.one()))
        }),
        Update::FloatAdd => float(domain, FloatOp::Add.into()),
        Update::FloatSub => float(domain, FloatOp::Sub.into()),
        Update::FloatMax => float(domain, FloatIntrinsic::MaxNum.into()),
        Update::FloatMin => float(domain, FloatIntrinsic::MinNum.into()),
        Update::FloatMaximum => float(domain, FloatIntrinsic::Maximum.into()),
        Update::FloatMinimum => float(domain, FloatIntrinsic::Minimum.into()),
        Update::FloatMaximumNumber => float(domain, FloatIntrinsic::MaximumNumber.into()),
        Update::FloatMinimumNumber => float(domain, FloatIntrinsic::MinimumNumber.into()),
    }
}

/// `cmpxchg`.
pub(super) fn compare_exchange<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    access: &Access,
    is_weak: bool,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    let (address, ty) = (operands[0].scalar(domain)?, site.operands[1]);
    let old = read(domain, site, access, ty, address, site.operands[0])?;
    let compared = Site { result: Type::BOOLEAN, operands: &[ty, ty], ..*site };
    let equal = Opcode::ICmp(thimble_word::Predicate::Eq).into();
    let is_equal = integers::operate(domain, &compared, equal, &[old.clone(), operands[1].clone()])?;
    let is_equal = is_equal.scalar(domain)?;
    if domain.may(&is_equal.poison) {
        return Err(domain.lacks(&"a cmpxchg of poison"));
    }
    let gives_up = if is_weak { domain.choose(1).is_zero().not() } else { domain.truth(false) };
    let succeeds = domain.number(is_equal).is_zero().or(&gives_up).not();
    let new = integers::select(domain, &succeeds, &operands[2], &old)?;
    write(domain, site, access, (ty, &new), address, site.operands[0])?;
    show(domain, "cmpxchg", access, &operands[0], Visible::VolatileStore(&new))?;
    Ok([old, Scalar::number(boolean(domain, &succeeds)).into()].into_iter().collect())
}

/// So many bytes at an address, which must be there.
pub(crate) fn read_bytes<D: Domain>(domain: &mut D, from: &ScalarOf<D>, size: u64) -> Step<D, Vec<ScalarOf<D>>> {
    check_bytes(domain, from, size)?;
    domain.read(from, size)
}

fn check_bytes<D: Domain>(domain: &mut D, address: &ScalarOf<D>, size: u64) -> Step<D, ()> {
    decide(domain, address, "an access through undef or poison")?;
    let is_inside = domain.has_bytes(address, size, true, true);
    domain.undefined_if(is_inside.not(), "an access outside any live object")?;
    if size > MAX_TRANSFER_BYTES { Err(domain.lacks(&"a larger transfer")) } else { Ok(()) }
}

/// How many bytes are to be moved, if any. Only then must the addresses be well defined.
fn length<D: Domain>(domain: &mut D, length: &ScalarOf<D>) -> Step<D, Option<u64>> {
    decide(domain, length, "a transfer of undef or poison length")?;
    let length = domain.number(length);
    Ok(Some(domain.known(&length)?.try_into().unwrap_or(u64::MAX)).filter(|&length| length > 0))
}

/// `memcpy` and `memmove`.
pub(crate) fn copy<D: Domain>(domain: &mut D, [to, from, size]: [&ScalarOf<D>; 3], may_overlap: bool) -> Step<D, ()> {
    let Some(size) = length(domain, size)? else { return Ok(()) };
    let bytes = read_bytes(domain, from, size)?;
    check_bytes(domain, to, size)?;
    if !may_overlap && to.bits.width() == from.bits.width() {
        let distance = domain.offset_base(to).sub(&domain.offset_base(from)).magnitude();
        let is_near = distance.unsigned_less(&domain.constant(distance.width(), size.into()));
        domain.undefined_if(is_near.and(&distance.is_zero().not()), "a memcpy between overlapping bytes")?;
    }
    domain.write(to, &bytes)
}

/// `memset`.
pub(crate) fn fill<D: Domain>(domain: &mut D, [to, byte, size]: [&ScalarOf<D>; 3]) -> Step<D, ()> {
    let Some(size) = length(domain, size)? else { return Ok(()) };
    check_bytes(domain, to, size)?;
    if byte.bits.width() != 8 {
        return Err(ill_typed(domain));
    }
    domain.write(to, &vec![byte.clone(); size as usize])
}

/// A masked load, store, gather or scatter: `addresses` has one pointer or one for each lane, and `lanes` what is
/// stored, or what a load gives where the mask is false.
pub(super) fn masked<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    (lane_type, pointer): (Type, Type),
    [addresses, mask, lanes]: [&ValueOf<D>; 3],
    is_store: bool,
) -> Step<D, ValueOf<D>> {
    let is_whole = |stride: &u64| site.types.scalar_width(lane_type) == Some(8 * stride);
    let stride =
        site.types.stride(lane_type).filter(is_whole).ok_or_else(|| domain.lacks(&"lanes that are no whole bytes"))?;
    let (access, mut number) = (Access::default(), 0);
    let result = lanewise(domain, &[addresses.clone(), mask.clone(), lanes.clone()], |domain, scalars| {
        let offset = if matches!(addresses, Value::Scalar(_)) { number * stride } else { 0 };
        let address = super::displaced(domain, scalars[0], offset);
        number += 1;
        if domain.may(&scalars[1].poison) {
            return if is_store {
                Err(domain.lacks(&"a poison mask"))
            } else {
                Ok(poison(domain, scalars[2].bits.width()))
            };
        }
        let is_on = domain.number(scalars[1]);
        if domain.known(&is_on)? == 1 && is_store {
            write(domain, site, &access, (lane_type, &scalars[2].clone().into()), &address, pointer)?;
        } else if domain.known(&is_on)? == 1 {
            return read(domain, site, &access, lane_type, &address, pointer)?.scalar(domain).cloned();
        }
        Ok(scalars[2].clone())
    })?;
    Ok(if is_store { Value::Void } else { result })
}
