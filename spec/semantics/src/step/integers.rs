//! The operators of [`thimble_word`], lifted to vectors, pointers and aggregates.

use smallvec::SmallVec;
use thimble_word::{Bit, Opcode, Operand, Operator, Word, resized};

use crate::value::{ill_typed, lanewise, scalar_width};
use crate::{Domain, Scalar, ScalarOf, Site, Step, Truth, Type, Value, ValueOf};

pub(super) fn operate<D: Domain>(
    domain: &mut D,
    site: &Site<'_>,
    operator: Operator,
    operands: &[ValueOf<D>],
) -> Step<D, ValueOf<D>> {
    match (operator.opcode, operands) {
        (Opcode::Freeze, [operand]) => operand.try_map(&mut |scalar| Ok(domain.freeze(scalar))),
        (Opcode::Select, [Value::Scalar(condition), then, otherwise]) => {
            let holds = domain.number(condition).is_zero().not();
            select(domain, &holds, then, otherwise)?.try_map(&mut |it| Ok(it.clone().poisoned_if(&condition.poison)))
        }
        (Opcode::Select, [_, _, _]) => lanewise(domain, operands, |domain, lanes| {
            let holds = domain.number(lanes[0]).is_zero().not();
            Ok(select_scalar(domain, &holds, lanes[1], lanes[2])?.poisoned_if(&lanes[0].poison))
        }),
        (Opcode::ICmp(predicate), [_, _]) => {
            let ty = site.types.scalar(site.operands[0]);
            // Pointers are compared by their addresses, whatever other bits they have.
            let width = matches!(ty, Type::Pointer(_)).then(|| domain.address_width(site.types, ty));
            lanewise(domain, operands, |domain, lanes| {
                let words = domain.addresses(predicate, [lanes[0], lanes[1]]);
                let operand = |number: usize| Operand {
                    value: width.map_or_else(|| words[number].clone(), |width| resized(&words[number], width)),
                    poison: lanes[number].poison.clone(),
                };
                apply(domain, operator, &[0, 1].map(operand), 1)
            })
        }
        _ => {
            let width = scalar_width(domain, site.types, site.result)?;
            lanewise(domain, operands, |domain, lanes| on_scalars(domain, operator, lanes, width))
        }
    }
}

/// An operator that computes, on scalars.
pub(super) fn on_scalars<D: Domain>(
    domain: &mut D,
    operator: Operator,
    scalars: &[&ScalarOf<D>],
    width: u32,
) -> Step<D, ScalarOf<D>> {
    let operand = |scalar: &&ScalarOf<D>| Operand { value: domain.number(scalar), poison: scalar.poison.clone() };
    let operands: SmallVec<[_; 3]> = scalars.iter().map(operand).collect();
    apply(domain, operator, &operands, width)
}

fn apply<D: Domain>(
    domain: &mut D,
    operator: Operator,
    operands: &[Operand<D::Word>],
    width: u32,
) -> Step<D, ScalarOf<D>> {
    let types: SmallVec<[_; 3]> = operands.iter().map(|operand| operand.value.width()).collect();
    if !fits(operator.opcode, &types, width) {
        return Err(ill_typed(domain));
    }
    let outcome = domain.evaluate(operator, operands, width);
    domain.undefined_if(outcome.undefined, "a division by zero or poison, or one that overflows")?;
    Ok(Scalar::number(outcome.value).poisoned_if(&outcome.poison))
}

/// Whether an operator that computes can have operands and a result of these widths.
fn fits(opcode: Opcode, operands: &[u32], result: u32) -> bool {
    operands.len() == opcode.arity()
        && operands.iter().all(|&width| width == operands[0])
        && match opcode {
            Opcode::Trunc => result < operands[0],
            Opcode::ZExt | Opcode::SExt => result > operands[0],
            Opcode::ICmp(_) | Opcode::Overflows(_) => result == 1,
            Opcode::SCmp | Opcode::UCmp => result >= 2,
            Opcode::Bswap => result == operands[0] && result.is_multiple_of(16),
            _ => result == operands[0],
        }
}

/// `then` if `condition` holds, else `otherwise`, for values of any type.
pub(super) fn select<D: Domain>(
    domain: &D,
    condition: &Truth<D>,
    then: &ValueOf<D>,
    otherwise: &ValueOf<D>,
) -> Step<D, ValueOf<D>> {
    match (then, otherwise) {
        (Value::Scalar(then), Value::Scalar(otherwise)) => {
            select_scalar(domain, condition, then, otherwise).map(Value::Scalar)
        }
        (Value::Elements(then), Value::Elements(otherwise)) if then.len() == otherwise.len() => then
            .iter()
            .zip(otherwise.iter())
            .map(|(then, otherwise)| select(domain, condition, then, otherwise))
            .collect(),
        _ => Err(ill_typed(domain)),
    }
}

pub(super) fn select_scalar<D: Domain>(
    domain: &D,
    condition: &Truth<D>,
    then: &ScalarOf<D>,
    otherwise: &ScalarOf<D>,
) -> Step<D, ScalarOf<D>> {
    let fits = then.bits.width() == otherwise.bits.width();
    if fits { Ok(Scalar::select(condition, then, otherwise)) } else { Err(ill_typed(domain)) }
}

/// `llvm.ushl.sat` and `llvm.sshl.sat`.
pub(super) fn shift_saturating<D: Domain>(
    domain: &mut D,
    lanes: &[&ScalarOf<D>],
    is_signed: bool,
) -> Step<D, ScalarOf<D>> {
    let [value, count] = lanes else { return Err(ill_typed(domain)) };
    // One use of each operand serves the whole computation.
    let [value, count] = [value, count].map(|it| Scalar::number(domain.number(it)).poisoned_if(&it.poison));
    let shifted = on_scalars(domain, Opcode::Shl.into(), &[&value, &count], value.bits.width())?;
    let (bits, count) = (&value.bits, &count.bits);
    let (undone, limit) = match is_signed {
        true => {
            (shifted.bits.ashr(count), Word::select(&bits.is_negative(), &bits.signed_min(), &bits.signed_min().not()))
        }
        false => (shifted.bits.lshr(count), bits.all_ones()),
    };
    Ok(Scalar { bits: Word::select(&undone.equals(bits), &shifted.bits, &limit), ..shifted })
}
