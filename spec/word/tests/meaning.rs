//! Tests the semantics of operators and relations against plain integer arithmetic, for every value at small widths.

use thimble_word::{
    Flags, MachineWord, Opcode, Operand, Operator, Overflow, Predicate, Relation, Word, compare, evaluate, mask,
};

fn words(width: u32) -> impl Iterator<Item = MachineWord> + Clone {
    (0..=mask(width)).map(move |pattern| MachineWord::new(width, pattern))
}

fn pairs() -> impl Iterator<Item = (MachineWord, MachineWord)> {
    (1..=5).flat_map(|width| words(width).flat_map(move |a| words(width).map(move |b| (a, b))))
}

#[test]
fn overflow_is_a_result_that_does_not_fit() {
    for (a, b) in pairs() {
        for kind in Overflow::ALL {
            let read = |word: MachineWord| match kind.no_wrap_flag() {
                Flags::NSW => word.signed(),
                _ => word.pattern() as i128,
            };
            let exact = match kind.wrapping() {
                Opcode::Add => read(a) + read(b),
                Opcode::Sub => read(a) - read(b),
                _ => read(a) * read(b),
            };
            let operands = [a, b].map(Operand::defined);
            let flagged =
                evaluate(Operator { opcode: kind.wrapping(), flags: kind.no_wrap_flag() }, &operands, a.width());
            assert_eq!(flagged.poison, read(flagged.value) != exact, "{kind:?} {a:?} {b:?}");
            assert_eq!(evaluate(Opcode::Overflows(kind).into(), &operands, 1).value.pattern() == 1, flagged.poison);
        }
    }
}

#[test]
fn signed_division_rounds_toward_zero() {
    for (a, b) in pairs() {
        let operands = [a, b].map(Operand::defined);
        let [quotient, remainder] =
            [Opcode::SDiv, Opcode::SRem].map(|opcode| evaluate(opcode.into(), &operands, a.width()));
        let exact = a.signed().checked_div(b.signed()).filter(|&exact| exact <= a.signed_min().not().signed());
        assert_eq!((quotient.undefined, remainder.undefined), (exact.is_none(), exact.is_none()));
        if let Some(exact) = exact {
            assert_eq!((quotient.value.signed(), remainder.value.signed()), (exact, a.signed() % b.signed()));
        }
    }
}

#[test]
fn poison_spreads_except_from_an_arm_not_taken() {
    let defined = |width, pattern| Operand::defined(MachineWord::new(width, pattern));
    let poison = Operand { value: MachineWord::new(8, 1), poison: true };
    assert!(!evaluate(Opcode::Select.into(), &[defined(1, 1), defined(8, 3), poison], 8).poison);
    assert!(evaluate(Opcode::Select.into(), &[defined(1, 0), defined(8, 3), poison], 8).poison);
    assert!(evaluate(Opcode::And.into(), &[defined(8, 0), poison], 8).poison);
    assert!(evaluate(Opcode::Freeze.into(), &[poison], 8).poison);
    assert!(evaluate(Opcode::UDiv.into(), &[defined(8, 3), poison], 8).undefined);
    assert!(evaluate(Opcode::SDiv.into(), &[poison, defined(8, 255)], 8).undefined);
    assert!(!evaluate(Opcode::SDiv.into(), &[poison, defined(8, 2)], 8).undefined);
}

fn outcome(a: MachineWord, b: MachineWord) -> Relation {
    Relation::between(a.pattern(), b.pattern(), a.width())
}

fn relations() -> impl Iterator<Item = Relation> {
    (0..=Relation::all().bits()).map(Relation::from_bits_truncate)
}

#[test]
fn relations_agree_with_comparisons() {
    for (a, b) in pairs() {
        assert_eq!(outcome(a, b).swapped(), outcome(b, a));
        for predicate in Predicate::ALL {
            assert_eq!(Relation::of(predicate).contains(outcome(a, b)), compare(predicate, &a, &b));
        }
        for relation in relations() {
            assert_eq!(relation.holds(&a, &b), relation.contains(outcome(a, b)));
        }
    }
}

/// Three bits give three values of each sign, and so every way to order three values.
#[test]
fn composition_is_exact() {
    for (first, second) in relations().flat_map(|first| relations().map(move |second| (first, second))) {
        let mut seen = Relation::empty();
        for (a, b) in words(3).flat_map(|a| words(3).map(move |b| (a, b))).filter(|(a, b)| first.holds(a, b)) {
            seen.extend(words(3).filter(|c| second.holds(&b, c)).map(|c| outcome(a, c)));
        }
        assert_eq!(first.then(second), seen, "{first}, then {second}");
    }
}

#[test]
fn each_relation_has_its_own_name() {
    assert_eq!(Relation::of(Predicate::Sle).to_string(), "sle");
    assert_eq!(Relation::LESS.to_string(), "ult and slt");
    assert_eq!(relations().map(|relation| relation.to_string()).collect::<std::collections::HashSet<_>>().len(), 32);
}
