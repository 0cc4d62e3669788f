//! The vector instructions of x86 that LLVM's optimizer folds.

use thimble_word::{Bit, Opcode, Word, resized};

use super::vectors::lane_at;
use crate::value::{ill_typed, lanewise};
use crate::{Domain, Scalar, ScalarOf, Step, Value, ValueOf, X86};

/// `pshufb` moves bytes only within groups of so many.
const GROUP: usize = 16;

pub(super) fn run<D: Domain>(domain: &mut D, instruction: X86, arguments: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let [vector @ Value::Elements(_), other] = arguments else { return Err(ill_typed(domain)) };
    match instruction {
        X86::Shift(opcode) => {
            let count = low_bits(domain, other);
            lanewise(domain, &[vector.clone(), count.into()], |domain, lanes| Ok(shifted(domain, opcode, lanes)))
        }
        X86::ShiftLanes(opcode) => lanewise(domain, arguments, |domain, lanes| Ok(shifted(domain, opcode, lanes))),
        X86::Average => lanewise(domain, arguments, |domain, lanes| {
            let width = lanes[0].bits.width();
            let [left, right] = [0, 1].map(|number| resized(&domain.number(lanes[number]), 32));
            let mean = left.add(&right).add(&left.one()).lshr(&left.one());
            Ok(Scalar::number(resized(&mean, width)).poisoned_if(&lanes[0].poison.or(&lanes[1].poison)))
        }),
        X86::ShuffleBytes => {
            let (bytes, indices) = (vector.scalars(), other.scalars());
            let groups = bytes.chunks(GROUP).zip(indices.chunks(GROUP));
            let places = groups.flat_map(|(group, indices)| indices.iter().map(move |index| (group, index)));
            places.map(|(group, index)| chosen_byte(domain, group, index).map(Value::Scalar)).collect()
        }
    }
}

/// The low 64 bits of a scalar or a vector, as one use sees them.
fn low_bits<D: Domain>(domain: &mut D, value: &ValueOf<D>) -> ScalarOf<D> {
    let (mut bits, mut position) = (Scalar::number(domain.constant(64, 0)), 0);
    for lane in value.scalars() {
        if position < 64 {
            let part = resized(&domain.number(lane), 64).shl(&domain.constant(64, position.into()));
            bits = Scalar { bits: bits.bits.or(&part), ..bits }.poisoned_if(&lane.poison);
            position += lane.bits.width();
        }
    }
    bits
}

/// A count that is too large shifts every bit out, and gives no poison.
fn shifted<D: Domain>(domain: &mut D, opcode: Opcode, lanes: &[&ScalarOf<D>]) -> ScalarOf<D> {
    let (bits, count) = (domain.number(lanes[0]), resized(&domain.number(lanes[1]), 64));
    let last = domain.constant(64, (bits.width() - 1).into());
    let is_large = last.unsigned_less(&count);
    let count = resized(&Word::select(&is_large, &last, &count), bits.width());
    let result = match opcode {
        Opcode::AShr => bits.ashr(&count),
        Opcode::LShr => Word::select(&is_large, &bits.zero(), &bits.lshr(&count)),
        _ => Word::select(&is_large, &bits.zero(), &bits.shl(&count)),
    };
    Scalar::number(result).poisoned_if(&lanes[0].poison.or(&lanes[1].poison))
}

/// The byte that the low four bits of an index name, or zero if its sign bit is set.
fn chosen_byte<D: Domain>(domain: &mut D, group: &[&ScalarOf<D>], index: &ScalarOf<D>) -> Step<D, ScalarOf<D>> {
    let bits = domain.number(index);
    let byte = lane_at(domain, group, &Scalar::number(resized(&bits, 4)))?;
    let number = Scalar::number(domain.number(&byte)).poisoned_if(&byte.poison);
    Ok(Scalar::select(&bits.is_negative(), &Scalar::number(byte.bits.zero()), &number).poisoned_if(&index.poison))
}
