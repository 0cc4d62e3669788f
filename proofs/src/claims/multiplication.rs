//! The known bits of a product, by induction over the rows of long multiplication.
//!
//! On concrete values, each row preserves `sum + multiplier * multiplicand` (the lemma `long-multiplication`). After as
//! many rows as there are bits the multiplier is zero, so the sum is the product. The kernel performs these rows on
//! known bits, and stops early once further rows cannot change its result. The loop as a whole is proved as well, but
//! only at small widths.

use thimble_range::kernel::known::LongMultiplication;
use thimble_range::kernel::{Bits, KernelWord};
use thimble_word::Bit;

use super::{Case, Claim, Size, implies};
use crate::widths::Domain;

#[derive(Clone, Copy)]
pub(crate) enum MultiplicationClaim {
    /// If the abstract state contains the concrete values, it still does after both advance by a row.
    Step,
    /// If the state is settled, its values are final.
    Settled,
    /// Final values stay final after a row.
    StaysSettled,
}

impl Claim for MultiplicationClaim {
    fn domain(&self) -> Domain {
        Domain::Any
    }

    fn holds<W: KernelWord>(&self, case: &mut dyn Case<W>) -> W::Bit {
        let members = ["sum", "multiplier", "multiplicand"].map(|name| case.member(name, Size::Main, false));
        let (values, [sum, multiplier, multiplicand]) =
            (members.map(|member| member.0), members.map(|member| member.1.bits));
        let state = LongMultiplication { sum, multiplier, multiplicand };
        match self {
            Self::Step => {
                let (next, [sum, multiplier, multiplicand]) = (state.step(), row(values));
                next.sum
                    .contains(sum)
                    .and(&next.multiplier.contains(multiplier))
                    .and(&next.multiplicand.contains(multiplicand))
            }
            Self::Settled => implies(state.is_settled(), is_final(sum, values)),
            Self::StaysSettled => implies(is_final(sum, values), is_final(sum, row(values))),
        }
    }
}

fn row<W: KernelWord>([sum, multiplier, multiplicand]: [W; 3]) -> [W; 3] {
    let one = sum.one();
    let row = W::select(&multiplier.and(&one).is_zero(), &sum.zero(), &multiplicand);
    [sum.add(&row), multiplier.lshr(&one), multiplicand.shl(&one)]
}

/// Whether the sum has `bits`, and either no row is left or the remaining rows affect only higher bits.
fn is_final<W: KernelWord>(bits: Bits<W>, [sum, multiplier, multiplicand]: [W; 3]) -> W::Bit {
    bits.contains(sum).and(&multiplier.is_zero().or(&multiplicand.and(&bits.known().smear()).is_zero()))
}
