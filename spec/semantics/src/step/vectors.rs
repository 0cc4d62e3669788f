//! The instructions that move the elements of aggregates and vectors.

use thimble_word::{Bit, Word};

use super::integers::select_scalar;
use crate::value::{ill_typed, poison};
use crate::{Domain, ScalarOf, Step, Truth, Value, ValueOf};

pub(super) fn extract_value<D: Domain>(domain: &D, aggregate: &ValueOf<D>, indices: &[u32]) -> Step<D, ValueOf<D>> {
    indices.iter().try_fold(aggregate, |outer, &index| element(domain, outer, index)).cloned()
}

pub(super) fn insert_value<D: Domain>(
    domain: &D,
    aggregate: &ValueOf<D>,
    indices: &[u32],
    value: &ValueOf<D>,
) -> Step<D, ValueOf<D>> {
    let Some((&index, rest)) = indices.split_first() else { return Ok(value.clone()) };
    let inner = insert_value(domain, element(domain, aggregate, index)?, rest, value)?;
    let mut elements = aggregate.elements(domain)?.to_vec();
    elements[index as usize] = inner;
    Ok(Value::Elements(elements.into()))
}

fn element<'a, D: Domain>(domain: &D, aggregate: &'a ValueOf<D>, index: u32) -> Step<D, &'a ValueOf<D>> {
    aggregate.elements(domain)?.get(index as usize).ok_or_else(|| ill_typed(domain))
}

pub(super) fn extract_element<D: Domain>(
    domain: &mut D,
    vector: &ValueOf<D>,
    index: &ValueOf<D>,
) -> Step<D, ValueOf<D>> {
    lane_at(domain, &vector.scalars(), index.scalar(domain)?).map(Value::Scalar)
}

/// The lane of some number; poison if there is none.
pub(super) fn lane_at<D: Domain>(domain: &mut D, lanes: &[&ScalarOf<D>], index: &ScalarOf<D>) -> Step<D, ScalarOf<D>> {
    let (word, first) = (domain.number(index), lanes.first().ok_or_else(|| ill_typed(domain))?);
    let mut found = poison(domain, first.bits.width());
    for (number, lane) in lanes.iter().enumerate() {
        let is_it = is_number(domain, &word, number);
        if domain.may(&is_it) {
            found = select_scalar(domain, &is_it, lane, &found)?;
        }
    }
    Ok(found.poisoned_if(&index.poison))
}

fn is_number<D: Domain>(domain: &D, index: &D::Word, number: usize) -> Truth<D> {
    let fits = index.width() >= usize::BITS || number >> index.width() == 0;
    if fits { index.equals(&domain.constant(index.width(), number as u128)) } else { domain.truth(false) }
}

pub(super) fn insert_element<D: Domain>(domain: &mut D, operands: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let (lanes, value, index) = (operands[0].scalars(), operands[1].scalar(domain)?, operands[2].scalar(domain)?);
    let word = domain.number(index);
    let is_inside = crate::domain::any(domain, (0..lanes.len()).map(|number| is_number(domain, &word, number)));
    let lane = |(number, old): (usize, &&ScalarOf<D>)| {
        let lane = select_scalar(domain, &is_number(domain, &word, number), value, old)?;
        Ok(lane.poisoned_if(&index.poison.or(&is_inside.not())).into())
    };
    lanes.iter().enumerate().map(lane).collect()
}

/// LLVM reads `undef` in the mask as poison.
pub(super) fn shuffle<D: Domain>(domain: &mut D, operands: &[ValueOf<D>]) -> Step<D, ValueOf<D>> {
    let lanes = [operands[0].scalars(), operands[1].scalars()].concat();
    let lane = |index: &ScalarOf<D>| {
        let index = index.clone().poisoned_if(&domain.is_undef(&index.bits));
        lane_at(domain, &lanes, &index).map(Value::Scalar)
    };
    operands[2].scalars().into_iter().map(lane).collect()
}

/// `llvm.vector.extract`, or `llvm.vector.insert` if there is a part to insert.
pub(super) fn subvector<D: Domain>(
    domain: &mut D,
    vector: &ValueOf<D>,
    start: &ValueOf<D>,
    length: usize,
    inserted: Option<&ValueOf<D>>,
) -> Step<D, ValueOf<D>> {
    let mut lanes = vector.elements(domain)?.to_vec();
    let start = domain.known(&start.scalar(domain)?.bits)? as usize;
    let part = lanes.get_mut(start..start.saturating_add(length)).ok_or_else(|| ill_typed(domain))?;
    let Some(inserted) = inserted else { return Ok(part.iter().cloned().collect()) };
    part.clone_from_slice(inserted.elements(domain)?);
    Ok(Value::Elements(lanes.into()))
}
