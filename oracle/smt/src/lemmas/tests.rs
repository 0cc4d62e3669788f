//! Each lemma holds of the real products and quotients, and each weakened form keeps the solutions of its formula.

use super::*;
use crate::smtlib::{self, Theory};
use crate::term::TRUTH;
use crate::{Answer, Evaluator, Script, Terms, bdd};

fn product<'t>(left: Term<'t>, right: Term<'t>) -> Product<'t> {
    Product { left, right, low: left.mul(&right), overflows: left.product_overflows(right) }
}

fn division<'t>(dividend: Term<'t>, divisor: Term<'t>) -> Division<'t> {
    Division { dividend, divisor, quotient: dividend.udiv(&divisor), remainder: dividend.urem(&divisor) }
}

fn all_lemmas<'t>([a, b, c, d]: [Term<'t>; 4]) -> Vec<Truth<'t>> {
    let (first, second, quotient) = (product(a, b), product(c, d), division(a, b));
    vec![
        first.bounds(),
        first.order(second),
        first.steps(second),
        first.outer_zeros(),
        first.low_bits(second),
        quotient.bounds(),
        quotient.low_bits(),
        quotient.definition(product(quotient.quotient, b)),
        quotient.order(division(c, d)),
        right_shift_order([a, b], [c, d]),
        left_shift_order([a, b], [c, d]),
    ]
}

/// All values of a narrow word, and the edges of a wide one.
pub(super) fn values(width: u32) -> Vec<u128> {
    let (half, sign) = (1 << (width / 2), 1 << (width - 1));
    if width <= 4 {
        (0..=mask(width)).collect()
    } else {
        vec![0, 1, 2, 3, 6, half - 1, half, half + 1, sign - 1, sign, mask(width)]
    }
}

pub(super) fn tuples(width: u32) -> impl Iterator<Item = [u128; 4]> {
    let values = values(width);
    (0..values.len().pow(4))
        .map(move |number| [0, 1, 2, 3].map(|it| values[number / values.len().pow(it) % values.len()]))
}

#[test]
fn the_lemmas_hold_of_all_narrow_words_and_of_wide_edges() {
    for width in [3, 4, 9, 64, 128] {
        let terms = Terms::rewriting();
        let variables = [(); 4].map(|()| terms.variable(width));
        let lemmas: Vec<_> = all_lemmas(variables).into_iter().map(Truth::term).collect();
        let mut evaluator = Evaluator::new(&terms, &variables, &lemmas);
        tuples(width).for_each(|input| assert_eq!(evaluator.run(&input), vec![1; lemmas.len()], "i{width} {input:?}"));
    }
}

fn answer(formula: Truth<'_>, theory: Theory) -> Answer {
    let text = smtlib::commands(&formula.0.terms.query(formula), theory);
    Script { logic: theory.logic(), text: &text, variables: &[] }.solve_alone(10_000_000).0
}

/// Some results that use every kind of node, for a formula that says what they are.
fn results<'t>([a, b, c, d]: [Term<'t>; 4]) -> Vec<Term<'t>> {
    let (width, number) = (a.width(), |pattern| a.constant(a.width(), pattern));
    let (sum, wide) = (a.add(&b), a.sign_extend(2 * width).mul(&c.sign_extend(2 * width)));
    let less = Term::select(&a.signed_less(&d), &a.and(&number(0x1c)), &b.xor(&c).or(&number(1).shl(&d)));
    let residues = [a, sum, a.sub(&b), a.mul(&b), c.mul(&b), a.urem(&c)].map(|it| it.urem(&d));
    let shifts = [a.lshr(&b), c.lshr(&d), a.shl(&number(3)), a.urem(&number(7)), a.sdiv(&c), wide.lshr(&wide.one())];
    [less, a.resize(2 * width).mul(&b.resize(2 * width))].into_iter().chain(shifts).chain(residues).collect()
}

#[test]
fn no_weakened_form_loses_a_solution() {
    for (number, input) in tuples(9).step_by(1223).enumerate() {
        let terms = Terms::rewriting();
        let variables = [(); 4].map(|()| terms.variable(9));
        let words = [&variables[..], &results(variables)].concat();
        let values = Evaluator::new(&terms, &variables, &words).run(&input);
        let formula =
            terms.all(words.iter().zip(values).map(|(word, value)| word.equals(&word.constant(word.width(), value))));
        let lemmas = Lemmas { is_signed: number % 2 == 0, has_steps: true, has_bits: true };
        let forms = [
            abstracted(with_shift_lemmas(formula), lemmas),
            residues::abstracted(formula).unwrap(),
            without_arithmetic(formula),
        ];
        for form in forms {
            assert_eq!(answer(form, Theory::Vectors), Answer::Possible, "{input:?}");
        }
        for theory in [Theory::Linear, Theory::Nonlinear] {
            assert_eq!(answer(formula, theory), Answer::Possible, "{input:?}");
        }
    }
}

/// One formula says what each operator gives on each two values, with either operand a constant or a variable.
#[test]
fn integers_allow_the_result_of_each_operator() {
    use Binary::*;
    for width in [1, 3, 128] {
        for binary in [UnsignedLess, SignedLess, Add, Sub, Mul, UDiv, URem, Shl, LShr, And, Or, Xor] {
            let terms = Terms::default();
            let words: Vec<_> =
                values(width).into_iter().map(|it| (terms.variable(width), terms.constant(width, it))).collect();
            let mut claims: Vec<_> = words.iter().map(|(variable, value)| variable.equals(value)).collect();
            for (&(a, x), &(b, y)) in words.iter().flat_map(|left| words.iter().map(move |right| (left, right))) {
                let results = [a.apply(binary, b), a.apply(binary, y), x.apply(binary, b)];
                claims.extend(results.map(|result| match x.apply(binary, y) {
                    expected if expected.width() == TRUTH => Truth(result).xor(&Truth(expected)).not(),
                    expected => result.equals(&expected),
                }));
            }
            for theory in [Theory::Linear, Theory::Nonlinear] {
                assert_eq!(answer(terms.all(claims.clone()), theory), Answer::Possible, "{binary:?} i{width}");
            }
        }
    }
}

#[test]
fn a_product_in_rows_is_the_product() {
    let terms = Terms::rewriting();
    let variables @ [a, b, c, _] = [(); 4].map(|()| terms.variable(4));
    let formula = a.mul(&b).equals(&c);
    let forms = [formula, in_rows(formula, false), in_rows(formula, true)].map(Truth::term);
    let mut evaluator = Evaluator::new(&terms, &variables, &forms);
    assert!(forms[0] != forms[1] && tuples(4).all(|input| matches!(evaluator.run(&input)[..], [0, 0, 0] | [1, 1, 1])));
}

#[test]
fn a_bdd_multiplies_and_divides_as_a_machine_does() {
    let terms = Terms::rewriting();
    let variables @ [a, b, product, quotient, remainder] = [(); 5].map(|()| terms.variable(4));
    let results = product.equals(&a.mul(&b)).and(&quotient.equals(&a.udiv(&b))).and(&remainder.equals(&a.urem(&b)));
    for (x, y) in (0..16).flat_map(|x| (0..16).map(move |y| (x, y))) {
        let formula = a.equals(&a.constant(4, x)).and(&b.equals(&b.constant(4, y))).and(&results);
        let (query, places) = terms.query_with(formula, &variables);
        let expected = vec![x, y, x * y % 16, x.checked_div(y).unwrap_or(15), x.checked_rem(y).unwrap_or(x)];
        assert_eq!(bdd::solve(&query, &places, 100_000), (Answer::Possible, expected));
    }
}
