//! Merging and congruence lemmas preserve the solutions of seeded random formulas, and decide their intended cases.

use thimble_word::{Bit, Word};

use super::{merged, with_congruence};
use crate::Evaluator;
use crate::term::{Binary, Term, Terms, Truth};

const WIDTH: u32 = 3;

fn random_formula<'t>(variables: &[Term<'t>; 3], next: &mut impl FnMut() -> usize) -> Truth<'t> {
    use Binary::*;
    let mut words = variables.to_vec();
    words.extend([1, 2, 7].map(|pattern| variables[0].constant(WIDTH, pattern)));
    for _ in 0..12 {
        let [left, right] = [(); 2].map(|()| words[next() % words.len()]);
        let binary = [Add, Add, Sub, Sub, Mul, Mul, Shl, Xor, Xor, And, Or, UDiv, URem][next() % 13];
        let narrowed = || left.truncate(2).apply(binary, right.truncate(2)).zero_extend(WIDTH);
        words.push(if next().is_multiple_of(6) { narrowed() } else { left.apply(binary, right) });
    }
    let mut truths = Vec::new();
    for _ in 0..4 {
        let [left, right] = [(); 2].map(|()| words[words.len() - 1 - next() % 14]);
        let test = if next().is_multiple_of(3) { left.unsigned_less(&right) } else { left.equals(&right) };
        let test = if next().is_multiple_of(2) { test } else { test.not() };
        let earlier = truths.get(next() % 4).copied();
        truths.push(earlier.map_or(test, |earlier: Truth<'_>| earlier.not().or(&test)));
    }
    variables[0].terms().all(truths)
}

#[test]
fn a_formula_keeps_its_solutions() {
    let mut state: u64 = 11;
    let mut next = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize
    };
    let mut changed = [0; 2];
    for _ in 0..1500 {
        let terms = Terms::default();
        let variables = [(); 3].map(|()| terms.variable(WIDTH));
        let formula = random_formula(&variables, &mut next);
        let forms = [formula, merged(formula), with_congruence(formula)].map(Truth::term);
        (0..2).for_each(|form| changed[form] += usize::from(forms[form + 1] != forms[0]));
        let mut evaluator = Evaluator::new(&terms, &variables, &forms);
        for values in 0..1 << (3 * WIDTH) {
            let found = evaluator.run(&[0, 1, 2].map(|number| values >> (number * WIDTH) & 7));
            assert_eq!(found[1..], [found[0]; 2], "{:?}", terms.query(formula));
        }
    }
    assert!(changed.iter().all(|&count| count > 100), "only {changed:?} formulas changed");
}

#[test]
fn the_laws_of_a_ring_settle_wide_products() {
    let terms = Terms::default();
    let [a, b] = [(); 2].map(|()| terms.variable(64));
    let product = a.add(&b).mul(&a.sub(&b));
    assert_eq!(merged(product.equals(&a.mul(&a).sub(&b.mul(&b)))).known(), Some(true));
    assert_eq!(merged(product.equals(&a.mul(&a).add(&b.mul(&b)))).known(), None);
}
