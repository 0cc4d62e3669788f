//! Checks the symbolic words against the machine word, one primitive at a time, on constants.
//!
//! The abstracted functions are given their definitions here, and every fact that a word asserts must hold as well.

use thimble_range::kernel::KernelWord;
use thimble_word::{Bit, MachineWord, Word, mask};

use crate::symbolic::integer::{self, Integer};
use crate::symbolic::script::{Functions, Script, Truth};
use crate::symbolic::vector::Vector;
use crate::symbolic::whole::Whole;
use crate::symbolic::{Query, Symbolic};

/// Every method that one of the words implements itself. The other methods are shared by all words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Constants,
    Comparisons,
    Sums,
    Products,
    Quotients,
    Shifts,
    Casts,
    Counts,
    /// Those that only bit-vectors have.
    Bitwise,
}

impl Primitive {
    pub(crate) const ALL: [Self; 9] = [
        Self::Constants,
        Self::Comparisons,
        Self::Sums,
        Self::Products,
        Self::Quotients,
        Self::Shifts,
        Self::Casts,
        Self::Counts,
        Self::Bitwise,
    ];

    /// The results, each with whether it has the width of `narrow`.
    fn apply<W: KernelWord>(self, a: W, b: W, narrow: Option<W>, bytes: bool) -> Vec<(W, bool)> {
        let number = |bit: W::Bit| W::select(&bit, &a.one(), &a.zero());
        let results = match self {
            Self::Constants => vec![a.zero(), a.one(), a.all_ones(), a.signed_min(), a.width_as_word()],
            Self::Comparisons => {
                [a.equals(&b), a.unsigned_less(&b), a.signed_less(&b), a.is_negative()].map(number).into()
            }
            Self::Sums => vec![a.add(&b), a.sub(&b), a.not()],
            Self::Products => vec![a.mul(&b), number(a.unsigned_mul_overflows(&b))],
            Self::Quotients => vec![a.udiv(&b), a.urem(&b)],
            Self::Shifts => vec![a.shl(&b), a.lshr(&b), a.ashr(&b)],
            Self::Counts => vec![a.leading_zeros(), a.count_ones(), b.count_ones()],
            Self::Bitwise => {
                let swapped = if bytes { a.swap_bytes() } else { a };
                vec![a.and(&b), a.or(&b), a.xor(&b), a.smear(), a.trailing_zeros(), a.reverse_bits(), swapped]
            }
            Self::Casts => {
                let casts = |narrow: W| {
                    [
                        (a.truncate_as(&narrow), true),
                        (narrow.zero_extend_as(&a), false),
                        (narrow.sign_extend_as(&a), false),
                    ]
                };
                return narrow.into_iter().flat_map(casts).collect();
            }
        };
        results.into_iter().map(|result| (result, false)).collect()
    }

    /// Queries that fail if a symbolic word differs from the machine's on one of `pairs`.
    pub(crate) fn queries(self, width: u32, pairs: &[(u128, u128)]) -> Vec<Query> {
        let (vectors, integers) = (Script::new(Functions::Defined), Script::new(Functions::Defined));
        let widths = [width, width / 2];
        let mut queries = vec![self.compare(&vectors, widths, pairs, |narrow, value| {
            Vector::literal(&vectors, widths[usize::from(narrow)], value)
        })];
        if self != Self::Bitwise {
            integer::start(&integers, Some(widths));
            queries.push(self.compare(&integers, widths, pairs, |narrow, value| {
                Integer::literal(&integers, if narrow { integer::NARROW } else { integer::MAIN }, value)
            }));
        }
        queries
    }

    fn compare<'a, W: Symbolic<'a>>(
        self,
        script: &'a Script,
        [width, narrow]: [u32; 2],
        pairs: &[(u128, u128)],
        literal: impl Fn(bool, u128) -> W,
    ) -> Query {
        let bytes = width.is_multiple_of(8);
        let differs = pairs.iter().fold(script.literal(false), |differs: Truth<'a>, &(a, b)| {
            let third = (narrow > 0).then(|| MachineWord::new(narrow, b));
            let expected = self.apply(MachineWord::new(width, a), MachineWord::new(width, b), third, bytes);
            let found = self.apply(
                literal(false, a),
                literal(false, b),
                third.map(|word| literal(true, word.pattern())),
                bytes,
            );
            W::relate_applications(script);
            expected.iter().zip(found).fold(differs, |differs, (expected, (found, is_narrow))| {
                differs.or(&found.equals(&literal(is_narrow, expected.0.pattern())).not())
            })
        });
        script.query(script.literal(true), differs)
    }
}

/// A query that fails if a fixed-width integer word differs from the machine word on one of `pairs`. The first operand
/// is treated as a variable and the second as a constant. A divisor is tested both ways.
pub(crate) fn whole_words(width: u32, pairs: &[(u128, u128)]) -> Query {
    fn results<W: Word>(a: &W, constant: &W, b: &W) -> Vec<W> {
        let tests = [a.equals(b), a.unsigned_less(b), a.signed_less(b), a.unsigned_mul_overflows(constant)];
        let mut results: Vec<_> = tests.iter().map(|bit| W::select(bit, &a.one(), &a.zero())).collect();
        results.extend([W::mul, W::udiv, W::urem, W::shl, W::lshr, W::and, W::or, W::xor].map(|it| it(a, constant)));
        results.extend([W::add, W::sub, W::udiv, W::urem].map(|it| it(a, b)));
        results.extend([a.not(), a.zero_extend(a.width() + 2), a.sign_extend(a.width() + 2)]);
        results.extend((1..a.width()).take(3).map(|narrow| a.truncate(narrow)));
        results
    }
    let script = Script::new(Functions::Defined);
    let differs = pairs.iter().fold(script.literal(false), |differs, &(a, b)| {
        let ([a, b], [x, y]) =
            ([a, b].map(|it| MachineWord::new(width, it)), [a, b].map(|it| Whole::literal(&script, width, it)));
        results(&a, &b, &b).iter().zip(results(&x.hidden(), &y, &y.hidden())).fold(
            differs,
            |differs, (expected, found)| {
                differs.or(&found.equals(&found.constant(expected.width(), expected.pattern())).not())
            },
        )
    });
    Query { logic: "QF_NIA", ..script.query(script.literal(true), differs) }
}

/// Every pair of values of `width` bits.
pub(crate) fn all_pairs(width: u32) -> Vec<(u128, u128)> {
    (0..=mask(width)).flat_map(|a| (0..=mask(width)).map(move |b| (a, b))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::precision::Random;
    use crate::solver::{Answer, refute};

    #[test]
    fn the_words_agree_on_wide_values() {
        let mut random = Random::new(1);
        for width in [4, 8, 9, 16, 33, 64, 128] {
            for primitive in Primitive::ALL {
                // A count stays within the table of powers, but may pass the width.
                let limit = if primitive == Primitive::Shifts { (u128::from(width) + 2).min(129) } else { u128::MAX };
                let pairs: Vec<_> = (0..12).map(|_| (random.pattern(width), random.pattern(width) % limit)).collect();
                for query in primitive.queries(width, &pairs) {
                    assert!(matches!(refute(&query), Answer::Unsatisfiable), "{primitive:?} i{width} {}", query.logic);
                }
            }
            let pairs: Vec<_> =
                (0..12).map(|it| (random.pattern(width), random.pattern(width) >> (it % 2 * (width - 3)))).collect();
            assert!(width > 64 || matches!(refute(&whole_words(width, &pairs)), Answer::Unsatisfiable), "i{width}");
        }
    }
}
