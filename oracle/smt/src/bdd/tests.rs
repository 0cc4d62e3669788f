//! The BDDs and the folding of terms, against trying every value and against Z3, on seeded random formulas.

use thimble_word::{Bit, MachineWord, Opcode, Operand, Operator, Word, evaluate};

use super::{MAX_STEPS, attempt};
use crate::solver::{Answer, Depth, Engine, Solver, ask_z3};
use crate::term::{Query, Terms};

/// The minimum number of formulas that the reference solver must find satisfiable.
const SOLVED: usize = 10;

/// Operations on two variables, constants and earlier results, and a constant that the last result is to equal.
struct Formula {
    width: u32,
    constants: [u128; 2],
    steps: Vec<(Operator, [usize; 3])>,
    wanted: u128,
}

impl Formula {
    fn random(width: u32, next: &mut impl FnMut() -> usize) -> Self {
        let opcodes: Vec<Opcode> = Opcode::all().filter(|&opcode| keeps_width(opcode)).collect();
        let mut pattern =
            || [0, 1, 2, u128::MAX, 1 << (width - 1), next() as u128][next() % 6] & thimble_word::mask(width);
        let (constants, wanted) = ([pattern(), pattern()], pattern());
        let step = |known: usize| {
            let opcode = opcodes[next() % opcodes.len()];
            let flags = opcode.allowed_flags().iter().filter(|_| next().is_multiple_of(3)).collect();
            (Operator { opcode, flags }, [known - 1, next() % known, next() % known])
        };
        Self { width, constants, steps: (4..8).map(step).collect(), wanted }
    }

    fn holds<W: Word>(&self, variables: [W; 2]) -> W::Bit {
        let constant = |pattern| variables[0].constant(self.width, pattern);
        let known = self.constants.map(constant).into_iter().chain(variables.clone());
        let (mut values, mut holds) = (known.map(Operand::defined).collect::<Vec<_>>(), variables[0].truth(true));
        for &(operator, numbers) in &self.steps {
            let operands: Vec<_> = numbers[..operator.opcode.arity()].iter().map(|&at| values[at].clone()).collect();
            let is_test = matches!(operator.opcode, Opcode::ICmp(_) | Opcode::Overflows(_));
            let outcome = evaluate(operator, &operands, if is_test { 1 } else { self.width });
            holds = holds.and(&outcome.undefined.or(&outcome.poison).not());
            // A test becomes a premise, as a branch's does.
            if is_test {
                holds = holds.and(&outcome.value.is_zero().not());
            }
            values.push(if is_test { operands[1].clone() } else { Operand::defined(outcome.value) });
        }
        holds.and(&values[values.len() - 1].value.equals(&constant(self.wanted)))
    }
}

fn keeps_width(opcode: Opcode) -> bool {
    use Opcode::*;
    !matches!(opcode, Trunc | ZExt | SExt | Select | Freeze | SCmp | UCmp | Bswap)
}

/// Checks random formulas of some widths against `is_possible`. The BDDs must prove a fair share of them, and
/// `is_possible` must confirm nearly all of those. It must also satisfy some of the rest, which shows that it does not
/// just reject everything.
fn check(widths: &[u32], count: usize, is_possible: impl Fn(&Formula, &Query) -> Option<bool>) {
    let mut state: u64 = 7;
    let mut next = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize
    };
    let (mut proved, mut confirmed, mut solved) = (0, 0, 0);
    for &width in widths.iter().cycle().take(count) {
        let (formula, terms) = (Formula::random(width, &mut next), Terms::default());
        let holds = formula.holds([terms.variable(width), terms.variable(width)]);
        let query = terms.query(holds);
        // The solver merges and rewrites the terms first.
        if attempt(&query, MAX_STEPS).is_impossible || Solver::default().is_impossible(holds, Engine::Bdd(MAX_STEPS)) {
            let answer = is_possible(&formula, &query);
            assert_ne!(answer, Some(true), "{width} bits: {:?}", formula.steps);
            proved += 1;
            confirmed += usize::from(answer == Some(false));
        } else if solved < SOLVED {
            solved += usize::from(is_possible(&formula, &query) == Some(true));
        }
    }
    assert!(proved > count / 5, "only {proved} of {count} were proved");
    assert!(confirmed * 10 >= proved * 9, "only {confirmed} of {proved} proofs were confirmed");
    assert_eq!(solved, SOLVED, "too few of the other formulas were solved");
}

#[test]
fn what_a_bdd_proves_impossible_has_no_solution() {
    check(&[1, 2, 3, 4], 20_000, |formula, _| {
        let words = || (0..1 << formula.width).map(|pattern| MachineWord::new(formula.width, pattern));
        Some(words().any(|first| words().any(|second| formula.holds([first, second]))))
    });
}

#[test]
fn z3_agrees_at_real_widths() {
    check(&[8, 16, 32, 64, 128], 300, |_, query| match ask_z3(query, Depth::Bits, 100_000) {
        Answer::Unknown => None,
        answer => Some(answer == Answer::Possible),
    });
}

#[test]
fn a_bound_on_a_variable_rules_out_no_value_within_it() {
    for (bound, value) in (0..16).flat_map(|bound| (0..16).map(move |value| (bound, value))) {
        let terms = Terms::default();
        let (word, limit) = (terms.variable(4), terms.constant(4, bound));
        let has_value = word.add(&word.one()).equals(&terms.constant(4, (value + 1) % 16));
        for (test, holds) in [
            (word.unsigned_less(&limit), value < bound),
            (word.unsigned_less(&limit).not(), value >= bound),
            (limit.unsigned_less(&word), value > bound),
            (limit.unsigned_less(&word).not(), value <= bound),
            (word.equals(&limit), value == bound),
            (word.equals(&limit).not(), value != bound),
        ] {
            assert_eq!(attempt(&terms.query(test.and(&has_value)), MAX_STEPS).is_impossible, !holds, "{bound} {value}");
        }
    }
}
