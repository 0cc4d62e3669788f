//! Simple bounds on quotients, remainders and products. They follow from the operators' semantics, so assuming them is
//! sound. Most obligations need only these bounds, and are then decided without bit-blasting the operation.

use thimble_word::{Bit, Opcode, Word};

/// What holds of a division that is not undefined. `is_constant` says whether the divisor is.
pub fn of_division<W: Word>(opcode: Opcode, dividend: &W, divisor: &W, result: &W, is_constant: bool) -> W::Bit {
    let at_most = |low: &W, high: &W| high.unsigned_less(low).not();
    let is_signed = matches!(opcode, Opcode::SDiv | Opcode::SRem);
    let size = |word: &W| if is_signed { word.magnitude() } else { word.clone() };
    let largest = if is_signed { dividend.signed_min() } else { dividend.all_ones() };
    at_most(&size(result), &size(dividend)).and(&match opcode {
        Opcode::URem | Opcode::SRem => size(result).unsigned_less(&size(divisor)),
        _ if is_constant => at_most(&size(result), &largest.udiv(&size(divisor))),
        Opcode::UDiv => result.is_zero().xor(&dividend.unsigned_less(divisor)).not(),
        _ => divisor.equals(&divisor.all_ones()).not().or(&result.equals(&dividend.neg())),
    })
}

/// What holds of a product: unless it overflows or is zero, it is at least each factor.
pub fn of_product<W: Word>(left: &W, right: &W) -> W::Bit {
    let product = left.mul(right);
    let is_smaller = product.unsigned_less(left).or(&product.unsigned_less(right));
    left.unsigned_mul_overflows(right).or(&left.is_zero()).or(&right.is_zero()).or(&is_smaller.not())
}

/// What holds of factors of half the width: their product does not overflow.
pub fn of_small_factors<W: Word>(left: &W, right: &W) -> W::Bit {
    let limit = left.constant(left.width(), 1 << (left.width() / 2));
    let (half, is_small) = (limit.lshr(&limit.one()), |word: &W| word.unsigned_less(&limit));
    let are_small = |one: &W, other: &W| half.unsigned_less(&one.magnitude()).not().and(&is_small(&other.magnitude()));
    let unsigned = is_small(left).and(&is_small(right)).and(&left.unsigned_mul_overflows(right));
    let signed = are_small(left, right).or(&are_small(right, left)).and(&left.signed_mul_overflows(right));
    unsigned.or(&signed).not()
}

#[cfg(test)]
mod tests {
    use thimble_word::{MachineWord, Operand, evaluate};

    use super::*;

    #[test]
    fn the_bounds_hold_of_every_division_and_product_up_to_eight_bits() {
        for (width, opcode) in (1..=8)
            .flat_map(|width| Opcode::all().filter(|opcode| opcode.is_division()).map(move |opcode| (width, opcode)))
        {
            let words = || (0..1 << width).map(|pattern| MachineWord::new(width, pattern));
            for (dividend, divisor) in words().flat_map(|dividend| words().map(move |divisor| (dividend, divisor))) {
                let outcome = evaluate(opcode.into(), &[Operand::defined(dividend), Operand::defined(divisor)], width);
                let is_bounded = |is_constant| of_division(opcode, &dividend, &divisor, &outcome.value, is_constant);
                let holds = outcome.undefined || is_bounded(true) && is_bounded(false);
                let products_hold = of_product(&dividend, &divisor) && of_small_factors(&dividend, &divisor);
                assert!(holds && products_hold, "{opcode:?} {dividend:?} {divisor:?}");
            }
        }
    }
}
