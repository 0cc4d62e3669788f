//! Claims that each step on a linear bound preserves its inequality, and that the inequality implies the relation.
//!
//! The inequality is over mathematical integers. The coefficients have the narrow width, and the inequality is
//! evaluated at the main width, with nothing claimed if that overflows. For any numbers some main width is wide enough,
//! so only a proof for all widths covers them all.

use thimble_range::kernel::{KernelWord, Linear};
use thimble_word::{Bit, Overflow, overflows};

use super::{Case, Claim, Size, implies};
use crate::symbolic::lemmas::{PRODUCT_OF_PRODUCT, PRODUCT_OF_SUM, SCALED_ORDER};
use crate::widths::Domain;

#[derive(Clone, Copy)]
pub(crate) enum LinearClaim {
    Plus,
    Below,
    Times,
    Over,
    Relation,
}

impl LinearClaim {
    pub(crate) const ALL: [(Self, &str); 5] = [
        (Self::Plus, "a linear bound through a sum"),
        (Self::Below, "a linear bound through a strict order"),
        (Self::Times, "a linear bound through a product"),
        (Self::Over, "a linear bound through a quotient"),
        (Self::Relation, "the relation of a linear bound"),
    ];
}

impl Claim for LinearClaim {
    fn domain(&self) -> Domain {
        Domain::Nested
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let [v, x, y] = ["v", "x", "y"].map(|name| case.noted_value(name, Size::Main));
        let [divisor, debit, factor, credit, constant] =
            ["divisor", "debit", "factor", "credit", "constant"].map(|name| case.noted_value(name, Size::Second));
        let (bound, wide_constant) = (Linear { divisor, debit, factor, credit }, constant.zero_extend_as(&y));
        let (overflowed, exceeded) = evaluate(bound, v, x);
        case.given(overflowed.or(&exceeded).not());
        let (is_too_large, after) = match self {
            Self::Relation => return bound.relation().holds(&v, &x),
            Self::Below => (x.unsigned_less(&y).not(), bound.below()),
            Self::Plus => {
                case.cite(&PRODUCT_OF_SUM, &[factor, x, y, constant]);
                (y.saturating_add(wide_constant).unsigned_less(&x), bound.plus(constant))
            }
            Self::Times => {
                case.cite(&PRODUCT_OF_PRODUCT, &[factor, x, y, constant]);
                (y.saturating_mul(wide_constant).unsigned_less(&x), bound.times(constant))
            }
            Self::Over => {
                case.cite(&SCALED_ORDER, &[divisor, v, debit, factor, x, credit, constant, y]);
                // For whole numbers, `x <= y / c` is `x * c <= y`.
                (
                    x.unsigned_mul_overflows(&wide_constant).or(&y.unsigned_less(&x.mul(&wide_constant))),
                    bound.over(constant),
                )
            }
        };
        let Some((overflowed, exceeded)) = after.map(|after| evaluate(after, v, y)) else { return v.truth(true) };
        implies(exceeded, overflowed.or(&is_too_large))
    }
}

/// Whether a side of the inequality overflows, and whether the left is the greater.
fn evaluate<W: KernelWord>(bound: Linear<W>, v: W, x: W) -> (W::Bit, W::Bit) {
    let [left, right] =
        [(bound.divisor, v, bound.debit), (bound.factor, x, bound.credit)].map(|(scale, value, addend)| {
            let (scale, addend) = (scale.zero_extend_as(&value), addend.zero_extend_as(&value));
            let product = scale.mul(&value);
            (
                scale.unsigned_mul_overflows(&value).or(&overflows(Overflow::UAdd, &product, &addend)),
                product.add(&addend),
            )
        });
    (left.0.or(&right.0), right.1.unsigned_less(&left.1))
}
