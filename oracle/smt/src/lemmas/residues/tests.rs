//! The lemmas hold of the real residues.

use super::*;
use crate::lemmas::tests::{tuples, values};
use crate::{Evaluator, Terms};

/// The lemmas about each operator on two pairs of words. Where the modulus is wider, a product at its width is there too.
fn all_lemmas<'t>([a, b, c, d]: [Term<'t>; 4], modulus: Term<'t>) -> Truth<'t> {
    let kinds = [Binary::Add, Binary::Sub, Binary::Mul, Binary::URem].into_iter();
    let wider = (Binary::Mul, a.resize(modulus.width()), b.resize(modulus.width()));
    let applied = kinds.flat_map(|binary| [(binary, a, b), (binary, c, d)]).chain([wider]);
    let found: Vec<_> = applied.map(|(binary, left, right)| (binary, left, right, left.apply(binary, right))).collect();
    let operations = operations(&found, modulus);
    let terms = [operations[0].left, operations[0].right, operations[0].result];
    let modular = lemmas(modulus, &terms, &operations, &|term| term.urem(&modulus));
    let bounds = operations.iter().filter(|it| it.binary == Binary::URem).map(|&it| remainder_bounds(it));
    a.terms.all(bounds).and(&modulus.is_zero().or(&modular))
}

#[test]
fn the_lemmas_hold_of_all_narrow_words_and_of_wide_edges() {
    for (width, modulus_width) in [(1, 1), (1, 2), (2, 2), (2, 4), (3, 3), (3, 4), (64, 128), (128, 128)] {
        let terms = Terms::rewriting();
        let variables @ [a, b, c, d, modulus] =
            [width, width, width, width, modulus_width].map(|it| terms.variable(it));
        let mut evaluator = Evaluator::new(&terms, &variables, &[all_lemmas([a, b, c, d], modulus).term()]);
        for [a, b, c, d] in tuples(width).step_by(if width > 4 { 7 } else { 1 }) {
            for modulus in values(modulus_width) {
                assert_eq!(evaluator.run(&[a, b, c, d, modulus]), [1], "i{width} {:?} modulo {modulus}", [a, b, c, d]);
            }
        }
    }
}
