//! Linear relations: what they decide, the near misses that they must leave, and the derivations that the oracle refuses.

use thimble_certificate::linear::{Derivation, Invariant, Rule, Sign, Sum, Variable};
use thimble_certificate::{Fact, Proof, Reason, Refutation, Rewrite, Statement, Verdict};
use thimble_ir::{Function, Op, Point, Printer};
use thimble_oracle::Oracle;
use thimble_passes::{Loops, Pass};
use thimble_word::{Flags, Opcode, Predicate};

use crate::refutations::Round;
use crate::{parse, proved};

const CASES: &str = include_str!("cases/relations.ll");

/// The function of this name, with all declarations.
fn alone(source: &str, name: &str) -> String {
    let is_wanted = |part: &&str| !part.contains("define ") || part.contains(&format!("@{name}("));
    source.split("\n\n").filter(is_wanted).collect::<Vec<_>>().join("\n\n")
}

/// The constant that a function reports after `fre` and `vrp`, if it reports one.
fn reported(source: &str, name: &str) -> Option<bool> {
    let mut function = parse(alone(source, name)).functions()[0].clone();
    proved(&mut function, &[Pass::Fre, Pass::Vrp], Loops::Keep);
    let text = Printer::new(&function).to_string();
    [true, false].into_iter().find(|outcome| text.contains(&format!("@report(i1 {outcome})")))
}

#[test]
fn each_condition_is_decided_and_none_of_its_near_misses() {
    let (mut name, mut outcome, mut failures, mut misses) = ("", true, Vec::new(), 0);
    for line in CASES.lines().filter(|line| !line.starts_with(';')) {
        if line.starts_with("define") {
            (name, outcome) = (line.split(['@', '(']).nth(1).unwrap(), line.ends_with("true"));
            failures.extend((reported(CASES, name) != Some(outcome)).then_some(line));
        } else if let Some((_, other)) = line.split_once("; not: ") {
            failures.extend((reported(&CASES.replace(line, other), name) == Some(outcome)).then_some(line));
            misses += 1;
        }
    }
    assert_eq!((failures, misses > 25), (Vec::new(), true));
}

#[test]
fn loops_are_solved_at_any_depth() {
    const DEPTH: usize = 24;
    let mut source = "declare void @report(i1)\n\ndefine void @nest(i32 %i0) {\nbody0:\n".to_owned();
    for (outer, depth) in (0..DEPTH).zip(1..) {
        source += &format!(
            "br label %head{depth}\nhead{depth}:\n%i{depth} = phi i32 [ 0, %body{outer} ], [ %next{depth}, %latch{depth} ]
             %more{depth} = icmp ne i32 %i{depth}, %i{outer}\nbr i1 %more{depth}, label %body{depth}, label %latch{outer}\nbody{depth}:\n"
        );
    }
    source +=
        &format!("%is = icmp ult i32 %i{DEPTH}, %i{}\ncall void @report(i1 %is)\nbr label %latch{DEPTH}\n", DEPTH - 3);
    for depth in 1..=DEPTH {
        source += &format!("latch{depth}:\n%next{depth} = add i32 %i{depth}, 1\nbr label %head{depth}\n");
    }
    assert_eq!(reported(&(source + "latch0:\nret void\n}\n"), "nest"), Some(true));
}

#[test]
fn a_path_is_threaded_by_a_sum() {
    let source = "declare void @work()
        define i1 @f(i32 %used, i32 %more, i32 %size) {
        entry:
          %total = add nuw i32 %used, %more
          %fits = icmp ule i32 %total, %size
          br i1 %fits, label %roomy, label %join
        roomy:
          call void @work()
          br label %join
        join:
          %room = sub i32 %size, %used
          %lacks = icmp ugt i32 %more, %room
          br i1 %lacks, label %grow, label %done
        grow:
          call void @work()
          ret i1 true
        done:
          ret i1 false
        }";
    let threads =
        |source: &str| proved(&mut parse(source).functions()[0].clone(), &[Pass::Thread], Loops::Keep).threads;
    assert_eq!((threads(source), threads(&source.replace("add nuw", "add"))), (1, 0));
}

fn first_round(name: &str) -> Round {
    Round::first(&alone(CASES, name), Pass::Vrp)
}

/// Makes the same change to a value before and after the round, so that only the check of the proof can fail.
fn changed(name: &str, value: &str, change: impl Fn(&mut Function, thimble_ir::Value)) -> Verdict {
    let mut round = first_round(name);
    let value = round.value(value);
    change(&mut round.before, value);
    change(&mut round.after, value);
    round.verdict(Oracle::new())
}

fn derivation(round: &mut Round) -> &mut Derivation {
    let Rewrite::Replace(replacements) = &mut round.certificate.rewrite else { panic!("the round replaces nothing") };
    let linear = replacements.iter_mut().find_map(|replacement| match &mut replacement.reason {
        Reason::Equal(Proof::Linear(derivation)) => Some(derivation),
        _ => None,
    });
    linear.expect("a claim has a linear proof")
}

/// The variants of a derivation in which one split has lost a case, or one combination a part.
fn shortened(derivation: &Derivation) -> Vec<Derivation> {
    fn without<T: Clone>(items: &[T], index: usize) -> Vec<T> {
        [&items[..index], &items[index + 1..]].concat()
    }
    match derivation {
        Derivation::Combination(parts) => vec![Derivation::Combination(without(parts, 0))],
        Derivation::Split(rule, cases) => (0..cases.len())
            .flat_map(|index| {
                let with = move |case| [&cases[..index], &[case], &cases[index + 1..]].concat();
                shortened(&cases[index]).into_iter().map(with).chain([without(cases, index)])
            })
            .map(|cases| Derivation::Split(rule.clone(), cases))
            .collect(),
    }
}

#[test]
fn a_derivation_needs_every_case_and_every_part() {
    for name in ["offset_and_length", "at_most_twice", "root_of_a_square"] {
        let mut round = first_round(name);
        let variants = shortened(derivation(&mut round));
        assert!(variants.len() > 10);
        for variant in variants {
            *derivation(&mut round) = variant;
            assert!(matches!(round.verdict(Oracle::new()), Verdict::Refuted(_)), "{name}");
        }
    }
}

#[test]
fn a_derivation_does_not_outlive_what_it_rests_on() {
    let operator =
        |opcode: Opcode| move |function: &mut Function, value| function.node_mut(value).op = Op::Integer(opcode.into());
    let constant = |pattern| {
        move |function: &mut Function, value| {
            function.node_mut(value).operands[1] = function.integer(function[value].ty, pattern)
        }
    };
    let loses_flags = |function: &mut Function, value| {
        let Op::Integer(operator) = &mut function.node_mut(value).op else { panic!("it has no flags") };
        operator.flags = Flags::empty();
    };
    let verdicts = [
        changed("offset_and_length", "inside", operator(Opcode::ICmp(Predicate::Ule))),
        changed("signed_sum", "sum", loses_flags),
        changed("at_most_twice", "later", constant(2)),
        changed("stride_meets_its_bound", "next", constant(5)),
    ];
    assert!(verdicts.iter().all(|verdict| matches!(verdict, Verdict::Refuted(_))), "{verdicts:?}");
}

#[test]
fn a_combination_uses_only_what_is_assumed() {
    let mut round = first_round("offset_and_length");
    let negative = Sum::from(Variable::Number(round.value("size"), Sign::Unsigned)).at_most(-1);
    *derivation(&mut round) = Derivation::Combination(vec![(-1, negative)]);
    assert!(matches!(round.refutation(), Refutation::FalseClaim(_)));
}

/// Whether the oracle accepts a round's claim after it is split on a rule, with the old derivation in each of the
/// `cases`.
fn may_split(mut round: Round, rule: Rule, cases: usize) -> bool {
    let derivation = derivation(&mut round);
    *derivation = Derivation::Split(rule, vec![derivation.clone(); cases]);
    round.verdict(Oracle::new()) == Verdict::Proved
}

#[test]
fn a_rule_applies_only_on_the_trail() {
    let round = first_round("at_most_twice");
    let edge = |from, to| round.before.edge_between(round.block(from), round.block(to)).unwrap();
    let (at, out, sign) = (round.value("at"), round.value("out"), Sign::Unsigned);
    let allowed = [
        (Rule::Taken(edge("head", "body")), 1),
        (Rule::Join(round.block("join")), 2),
        (Rule::Definition(round.value("half"), sign), 1),
    ];
    let refused = [
        (Rule::Taken(edge("body", "escape")), 1),
        (Rule::Taken(edge("head", "done")), 1),
        (Rule::Join(round.block("head")), 2),
        (Rule::Join(round.block("done")), 2),
        (Rule::Definition(round.value("later"), sign), 2),
        (Rule::Definition(round.value("next.out"), sign), 2),
        (Rule::Input(at, 0, sign), 1),
        (Rule::Input(out, 0, sign), 1),
        (Rule::Choice(at, 0), 2),
    ];
    for (rule, cases) in allowed.iter().chain(&refused) {
        assert_eq!(
            may_split(round.clone(), rule.clone(), *cases),
            allowed.contains(&(rule.clone(), *cases)),
            "{rule:?}"
        );
    }
}

#[test]
fn a_fact_cannot_prove_itself() {
    let mut round = first_round("at_most_twice");
    let (head, number) = (round.block("head"), round.certificate.facts.len());
    let sum = &Sum::from(-1) - &Variable::Number(round.value("out"), Sign::Unsigned).into();
    let absurd = Derivation::Split(
        Rule::Fact(number, Sign::Unsigned),
        vec![Derivation::Combination(vec![(-1, sum.clone().at_least(0))])],
    );
    let statement = Statement::Linear(Invariant { sum, modulus: None, guards: Vec::new() });
    *derivation(&mut round) = absurd.clone();
    let cases = round.before.incoming(head).iter().map(|&edge| (edge, Proof::Linear(absurd.clone()))).collect();
    for proof in [Proof::Linear(absurd.clone()), Proof::Cases { join: head, cases }] {
        let mut round = round.clone();
        round.certificate.facts.push(Fact { point: Point::start(head), statement: statement.clone(), proof });
        assert!(matches!(round.refutation(), Refutation::Malformed(_)));
    }
}

#[test]
fn only_a_call_that_cannot_return_ends_a_block() {
    let mut round = first_round("call_that_cannot_return");
    let call = round.before.instructions(round.block("fail"))[0];
    let returning =
        parse(alone(CASES, "call_that_cannot_return").replace("call void @llvm.trap()", "call void @warn()"));
    for function in [&mut round.before, &mut round.after] {
        function.node_mut(call).op = returning.functions()[0][call].op.clone();
    }
    assert!(matches!(round.refutation(), Refutation::LostInstruction(_) | Refutation::ChangedInstruction(_)));
}
