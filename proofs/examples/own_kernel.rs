//! Proves a transfer function of your own, and finds the bug in another.
//!
//! ```sh
//! cargo run -p thimble-proofs --example own_kernel
//! ```

use thimble_proofs::{Forward, Verdict, Widths, prove_forward};
use thimble_range::kernel::{Bits, Interval, KernelWord, Piece, Sink};
use thimble_word::Opcode;

/// Multiplies the bounds, if the greatest product fits.
struct Careful;

impl Forward for Careful {
    fn forward<W: KernelWord>(&self, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) -> Option<Bits<W>> {
        let (a, b) = (operands[0].interval, operands[1].interval);
        if W::decide(a.high.unsigned_mul_overflows(&b.high)) {
            out.all(like);
        } else {
            out.emit(Interval::new(a.low.mul(&b.low), a.high.mul(&b.high)));
        }
        None
    }
}

/// Wrongly assumes that nothing wrapped if the resulting bounds are in order.
struct Hasty;

impl Forward for Hasty {
    fn forward<W: KernelWord>(&self, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) -> Option<Bits<W>> {
        let (a, b) = (operands[0].interval, operands[1].interval);
        let products = Interval::new(a.low.mul(&b.low), a.high.mul(&b.high));
        out.emit(if products.is_empty() { Interval::full(like) } else { products });
        None
    }
}

fn verdicts() -> [Verdict; 2] {
    let mul = Opcode::Mul.into();
    [prove_forward(mul, Careful, Widths::Common), prove_forward(mul, Hasty, Widths::Common)]
}

fn main() {
    let [careful, hasty] = verdicts();
    println!("Careful: {careful}\nHasty: {hasty}");
}

#[test]
fn one_is_proved_and_the_other_refuted() {
    let [careful, hasty] = verdicts();
    assert_eq!(careful, Verdict::Proved(thimble_proofs::Coverage::AllWidths));
    assert!(matches!(hasty, Verdict::Refuted(counterexample) if counterexample.width == 2));
}
