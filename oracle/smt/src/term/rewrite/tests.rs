//! Rewritten terms against the same computation on numbers.

use thimble_word::{MachineWord, mask};

use super::*;
use crate::Evaluator;

const WIDTHS: [u32; 6] = [1, 3, 4, 8, 64, 128];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pattern(&mut self, width: u32) -> u128 {
        let power = 1u128 << self.below(width as usize);
        [0, 1, self.below(9) as u128, power, power - 1, !power, power.wrapping_neg(), u128::MAX][self.below(8)]
            & mask(width)
    }
}

/// The last of some random words, each of which is computed from earlier ones. The dice do not depend on the word.
fn compute<W: Word>(dice: &mut Dice, inputs: &[W], overflows: [fn(&W, &W) -> W::Bit; 2], magnitude: fn(&W) -> W) -> W {
    let mut words = inputs.to_vec();
    for _ in 0..10 {
        let a = words[words.len() - 1 - dice.below(words.len()).min(dice.below(words.len()))].clone();
        let mut like = |word: &W| {
            let same: Vec<_> = words.iter().filter(|it| it.width() == word.width()).collect();
            if dice.below(3) == 0 {
                word.constant(word.width(), dice.pattern(word.width()))
            } else {
                same[dice.below(same.len())].clone()
            }
        };
        let (b, c, d, width) = (like(&a), like(&a), like(&a), WIDTHS[dice.below(WIDTHS.len())]);
        let tests = [W::equals, W::unsigned_less, W::signed_less, overflows[0], overflows[1]];
        let operators = [W::add, W::sub, W::mul, W::udiv, W::urem, W::shl, W::lshr, W::and, W::or, W::xor, W::sdiv];
        let (a, b) = if dice.below(4) == 0 { (b, a) } else { (a, b) };
        words.push(match dice.below(12) {
            0..=2 if width < a.width() => a.truncate(width),
            0 | 1 if width > a.width() => a.zero_extend(width),
            2 | 3 if width > a.width() => a.sign_extend(width),
            4 => W::select(&tests[dice.below(5)](&a, &b), &c, &d),
            5 => W::select(&tests[dice.below(5)](&a, &b).not(), &a.one(), &a.zero()),
            6 => W::select(&thimble_word::overflows(thimble_word::Overflow::ALL[dice.below(4)], &a, &b), &c, &d),
            7 if dice.below(3) == 0 => magnitude(&a),
            _ => operators[dice.below(operators.len())](&a, &b),
        });
    }
    words.swap_remove(words.len() - 1)
}

#[test]
fn a_rewritten_term_has_the_value_of_the_computation() {
    for seed in 0..20_000 {
        let (terms, mut dice) = (Terms::rewriting(), Dice(seed));
        let widths = [WIDTHS[dice.below(WIDTHS.len())]; 2];
        let variables = widths.map(|width| terms.variable(width));
        let term = symbolic(seed, &variables);
        let mut evaluator = Evaluator::new(&terms, &variables, &[term]);
        for _ in 0..8 {
            let input = widths.map(|width| dice.pattern(width));
            let numbers = input.map(|pattern| MachineWord::new(widths[0], pattern));
            let plain = [Word::unsigned_mul_overflows, Word::signed_mul_overflows];
            let expected = compute(&mut Dice(!seed), &numbers, plain, Word::magnitude);
            assert_eq!(evaluator.run(&input), [expected.pattern()], "seed {seed}, {input:?}");
            assert!((term.range().0..=term.range().1).contains(&expected.signed()), "seed {seed}, {input:?}");
        }
    }
}

fn symbolic<'t>(seed: u64, variables: &[Term<'t>]) -> Term<'t> {
    let overflows: [fn(&Term<'t>, &Term<'t>) -> Truth<'t>; 2] =
        [|a, b| a.product_overflows(*b), |a, b| a.signed_product_overflows(*b)];
    compute(&mut Dice(!seed), variables, overflows, |term| term.narrow_magnitude())
}
