//! A wrong kernel is never proved. `thimble prove` runs all of Thimble's own theorems; only a few are run here.

use std::collections::HashSet;

use thimble_proofs::{
    Backward, Counterexample, Coverage, Forward, Verdict, Widths, prove_all, prove_backward, prove_forward, theorems,
};
use thimble_range::kernel::{self, Bits, Interval, KernelWord, Piece, Sink, known};
use thimble_word::{Flags, Opcode, Operator};

/// A shipped kernel with a flaw. One type serves all tests, since each type instantiates every kernel three times.
#[derive(Clone, Copy)]
struct Flawed(Operator, Flaw);

#[derive(Clone, Copy, Debug)]
enum Flaw {
    None,
    LosesLeast,
    LosesGreatest,
    /// It is given intervals that cross the sign boundary.
    Unsplit,
    /// It assumes that the lowest bit is clear whenever it is not known to be set.
    GuessesABit,
    /// It returns the empty set at this width, which it detects by asking for the width as a number.
    AtWidth(u32),
    /// The same, but it learns the width by arithmetic, and so can run on integers.
    AboveWidthThree,
    /// It panics on a last operand that is zero.
    Panics,
    /// It counts up to a symbolic bound, so no finite number of paths covers it.
    Loops,
}

impl Flawed {
    fn damage<W: KernelWord>(self, interval: Interval<W>, last: Interval<W>, out: &mut impl Sink<W>) {
        let Interval { low, high } = interval;
        match self.1 {
            Flaw::LosesLeast => interval.without(low)[1].into_iter().for_each(|rest| out.emit(rest)),
            Flaw::LosesGreatest => interval.without(high)[0].into_iter().for_each(|rest| out.emit(rest)),
            Flaw::AtWidth(width) if low.width() == width => {}
            Flaw::AboveWidthThree
                if low.one().next().next().below(low.width_as_word()) && !low.one().next().vanishes() => {}
            Flaw::Loops => {
                let mut counter = low.zero();
                while counter.below(last.high) {
                    counter = counter.next();
                }
                out.emit(interval);
            }
            _ => out.emit(interval),
        }
    }
}

impl Forward for Flawed {
    fn forward<W: KernelWord>(&self, operands: &[Piece<W>], like: W, out: &mut impl Sink<W>) -> Option<Bits<W>> {
        let last = operands[operands.len() - 1].interval;
        assert!(!(matches!(self.1, Flaw::Panics) && last.high.vanishes()), "division by zero");
        kernel::forward(self.0, operands, like, &mut |interval| self.damage(interval, last, out));
        let bits = matches!(self.1, Flaw::GuessesABit).then(|| known::forward(self.0.opcode, operands, like))??;
        Some(Bits { zeros: bits.zeros.or(&bits.ones.not().and(&like.one())), ..bits })
    }

    fn splits_by_sign(&self) -> bool {
        kernel::splits_by_sign(self.0) && !matches!(self.1, Flaw::Unsplit)
    }
}

impl Backward for Flawed {
    fn backward<W: KernelWord>(
        &self,
        result: &Piece<W>,
        operands: &[Piece<W>],
        out: &mut impl Sink<W>,
    ) -> Option<Bits<W>> {
        kernel::backward(self.0, 0, result, operands, &mut |interval| self.damage(interval, result.interval, out));
        None
    }

    fn splits_by_sign(&self) -> bool {
        Forward::splits_by_sign(self)
    }
}

fn forward(opcode: Opcode, flaw: Flaw) -> Verdict {
    prove_forward(opcode.into(), Flawed(opcode.into(), flaw), Widths::Common)
}

#[track_caller]
fn counterexample(verdict: Verdict) -> Counterexample {
    let Verdict::Refuted(counterexample) = verdict else { panic!("{verdict}") };
    counterexample
}

#[test]
fn without_a_flaw_the_kernels_are_proved() {
    let udiv = Opcode::UDiv.into();
    assert_eq!(forward(Opcode::UDiv, Flaw::None), Verdict::Proved(Coverage::AllWidths));
    assert_eq!(prove_backward(udiv, 0, Flawed(udiv, Flaw::None), Widths::Common), Verdict::Proved(Coverage::AllWidths));
    assert_eq!(forward(Opcode::BitReverse, Flaw::None).to_string(), "proved for widths 1-8, 16, 32, 64, 128");
    assert_eq!(forward(Opcode::Freeze, Flaw::None), Verdict::Trivial);
}

/// Each of these rests on other lemmas, so one that was too strong would show here.
#[test]
fn a_bound_that_is_off_by_one_is_refuted() {
    use Opcode::*;
    for opcode in [Add, Mul, UDiv, SRem, Shl, AShr, And, Trunc, SExt, SMax, Ctlz, Ctpop, UAddSat] {
        for flaw in [Flaw::LosesLeast, Flaw::LosesGreatest] {
            assert!(counterexample(forward(opcode, flaw)).width <= 2, "{opcode:?} {flaw:?}");
        }
    }
}

#[test]
fn a_backward_kernel_that_loses_an_operand_is_refuted() {
    for operator in [Opcode::Sub, Opcode::UDiv, Opcode::LShr, Opcode::Ctlz].map(Operator::from) {
        let lines =
            counterexample(prove_backward(operator, 0, Flawed(operator, Flaw::LosesLeast), Widths::Common)).lines;
        assert!(lines.last().unwrap().starts_with("which misses a = "), "{lines:?}");
    }
}

#[test]
fn a_counterexample_shows_operands_ranges_and_the_escaped_value() {
    let shown = counterexample(forward(Opcode::Xor, Flaw::GuessesABit)).to_string();
    let starts = [
        "counterexample at i1:",
        "  a = i1 ",
        "  b = i1 ",
        "  the kernel answers ",
        "  which misses the result = i1 1",
    ];
    assert!(
        shown.lines().count() == 5 && shown.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{shown}"
    );
    assert!(shown.contains(", in [") && shown.contains("with bits 0"), "{shown}");
}

#[test]
fn a_kernel_may_rely_only_on_the_flags_and_signs_that_it_is_promised() {
    let assumes_no_wrap = Flawed(Operator { opcode: Opcode::Add, flags: Flags::NSW }, Flaw::None);
    assert_eq!(counterexample(prove_forward(Opcode::Add.into(), assumes_no_wrap, Widths::Common)).width, 1);
    assert_eq!(counterexample(forward(Opcode::Abs, Flaw::Unsplit)).width, 3);
}

#[test]
fn the_least_wrong_width_is_found_and_only_tried_widths_are_claimed() {
    assert_eq!(counterexample(forward(Opcode::UMin, Flaw::AboveWidthThree)).width, 4);
    assert_eq!(counterexample(forward(Opcode::UMin, Flaw::AtWidth(128))).width, 128);
    assert_eq!(forward(Opcode::UMin, Flaw::AtWidth(11)).to_string(), "proved for widths 1-8, 16, 32, 64, 128");
    let umin = Opcode::UMin.into();
    assert_eq!(counterexample(prove_forward(umin, Flawed(umin, Flaw::AtWidth(11)), Widths::All)).width, 11);
}

#[test]
fn a_panic_is_refuted_even_where_the_operation_is_undefined() {
    assert_eq!(counterexample(forward(Opcode::UDiv, Flaw::Panics)).lines.last().unwrap(), "the kernel panics");
}

#[test]
fn a_loop_without_end_is_unknown() {
    assert_eq!(forward(Opcode::UMin, Flaw::Loops), Verdict::Unknown("at i1, it has too many paths".to_owned()));
}

/// The claims about linear bounds cover all integers only if they hold for all widths.
#[test]
fn the_rules_for_relations_hold_for_all_widths() {
    let verdicts = prove_all(&theorems(&["relations"]).unwrap(), Widths::Common, |_, _| {});
    assert_eq!(verdicts, vec![Verdict::Proved(Coverage::AllWidths); 11]);
}

#[test]
fn each_theorem_has_its_own_name() {
    let all = theorems(&[""; 0]).unwrap();
    assert_eq!(all.iter().map(|theorem| &theorem.name).collect::<HashSet<_>>().len(), all.len());
}

/// A few theorems of each kind. All of both groups take minutes.
#[test]
fn linear_rules_and_float_kernels_are_proved() {
    let starts = [
        "add nsw:",
        "udiv:",
        "and:",
        "getelementptr inbounds:",
        "calls",
        "facts",
        "fdiv: forward",
        "fneg",
        "sqrt",
        "a double",
    ];
    let mut chosen = theorems(&["linear", "floats"]).unwrap();
    chosen.retain(|theorem| starts.iter().any(|start| theorem.name.starts_with(start)));
    let verdicts = prove_all(&chosen, Widths::Common, |_, _| {});
    assert!(verdicts.len() == 15 && verdicts.iter().all(|it| matches!(it, Verdict::Proved(_))), "{verdicts:?}");
}
