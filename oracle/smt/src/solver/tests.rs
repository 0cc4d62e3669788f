//! What the solver charges for, and which Z3 it asks.

use thimble_word::{Bit, Word};

use super::*;

/// That a chain of remainders differs from the same chain with each spelled as `x - x / b * b`. It never does.
fn remainders_differ(terms: &Terms, width: u32, count: usize) -> Truth<'_> {
    let (a, b) = (terms.variable(width), terms.variable(width));
    let plain = (0..count).fold(a, |x, _| x.urem(&b).add(&a));
    let respelled = (0..count).fold(a, |x, _| x.sub(&x.udiv(&b).mul(&b)).add(&a));
    plain.equals(&respelled).not()
}

/// The answer of Z3 alone, and the work that it is charged as.
fn asked(mut solver: Solver, query: Query) -> (Answer, u64) {
    solver.method = Method::Z3Only;
    (solver.solve(query), solver.work)
}

#[test]
fn a_huge_circuit_is_not_built() {
    for width in [64, 128] {
        let terms = Terms::default();
        let formula = remainders_differ(&terms, width, 8);
        assert_eq!(asked(Solver::default(), terms.query(formula)), (Answer::Unknown, Z3_WORK[0]));
        let mut solver = Solver::default();
        assert_eq!(solver.model(&terms, formula, &[]), None);
        assert_eq!(solver.work, Z3_WORK[0]);
    }
}

#[test]
fn a_huge_formula_is_still_rewritten() {
    let terms = Terms::default();
    let (a, b) = (terms.variable(128), terms.variable(128));
    let differ = a.add(&b).sub(&b).udiv(&b).equals(&a.udiv(&b)).not();
    assert_eq!(asked(Solver::default(), terms.query(differ)), (Answer::Impossible, Z3_WORK[0]));
}

#[test]
fn a_large_circuit_is_paid_for_if_the_limit_allows() {
    let terms = Terms::default();
    let query = terms.query(remainders_differ(&terms, 64, 1));
    let price = size::gates(&query) * WORK_PER_GATE;
    let work = |work_limit| asked(Solver { budget: 1, work_limit, ..Solver::default() }, query.clone()).1;
    assert_eq!(work(price), price + Z3_WORK[1]);
    assert_eq!(work(price - 1), Z3_WORK[0]);
}

#[test]
fn a_small_circuit_is_built_beyond_the_limit() {
    let terms = Terms::default();
    let query = terms.query(remainders_differ(&terms, 4, 1));
    assert_eq!(asked(Solver { work_limit: 0, ..Solver::default() }, query).0, Answer::Impossible);
}

/// The linker takes the first `libz3.so` on its path, and says nothing of the others.
#[test]
fn the_z3_in_use_is_the_one_that_the_build_chose() {
    let (chosen, version) = (env!("THIMBLE_Z3_VERSION"), solver_version());
    assert!(version.starts_with(char::is_numeric) && version.starts_with(chosen), "{version} is not {chosen}");
}

#[test]
fn local_search_solves_a_chain_of_sums_and_tests() {
    let terms = Terms::default();
    let [a, b, c] = [64; 3].map(|width| terms.variable(width));
    let constant = |pattern| terms.constant(64, pattern);
    let chain =
        [a.add(&constant(12_345)).equals(&b), constant(1 << 40).unsigned_less(&b), a.xor(&c).equals(&constant(77))];
    let has_solution = |last| witness::has_solution(&terms.query(terms.all(chain.into_iter().chain([last]))));
    assert!(has_solution(a.unsigned_less(&b)));
    assert!(!has_solution(b.unsigned_less(&constant(1 << 39))));
}

#[test]
fn a_remembered_answer_is_charged_as_a_new_one_and_keeps_to_its_limit() {
    let terms = Terms::default();
    let [a, b, c] = [61; 3].map(|width| terms.variable(width));
    let (first, sum) = (a.add(&c), a.add(&c).add(&b));
    let carries_from_one = sum.unsigned_less(&first).and(&sum.unsigned_less(&b).not());
    let ask = |steps| {
        let mut solver = Solver::default();
        (solver.is_impossible(carries_from_one, Engine::Bdd(steps)), solver.work)
    };
    let answers = [1_500, bdd::MAX_STEPS].map(ask);
    assert_eq!(answers.map(|(is_impossible, _)| is_impossible), [false, true]);
    assert_eq!([1_500, bdd::MAX_STEPS].map(ask), answers);
}
