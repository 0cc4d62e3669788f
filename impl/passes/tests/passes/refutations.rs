//! The oracle refutes wrong results. Each test takes a round that it proves, and damages the result or the certificate.

use thimble_certificate::{
    Certificate, Checker, Copying, Fact, Premise, Proof, Refutation, Rewrite, Statement, Verdict,
};
use thimble_ir::{Block, Function, Op, Point, Profile, Value};
use thimble_oracle::Oracle;
use thimble_passes::{Options, Pass, optimize};
use thimble_smt::Method;
use thimble_word::Flags;

use crate::parse;

/// The path from `small` skips the test in `join`, whose values then need phis.
const THREADED: &str = "
define i32 @f(i32 noundef %x, i32 %y, i32 %z, ptr %place) {
entry:
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %large
small:
  call void @work()
  br label %join
large:
  br label %join
join:
  %chosen = phi i32 [ %y, %small ], [ %z, %large ]
  %sum = add i32 %chosen, 1
  store i32 %sum, ptr %place
  call void @plain()
  %is_huge = icmp ugt i32 %x, 20
  br i1 %is_huge, label %huge, label %done
huge:
  call void @work()
  br label %done
done:
  ret i32 %sum
}
declare void @work()
declare void @plain()
";

/// The counter is never above 100, which takes induction to show.
const COUNTED: &str = "
define i1 @f() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 100
  br i1 %again, label %head, label %done
done:
  %is_beyond = icmp ugt i32 %i, 200
  ret i1 %is_beyond
}
";

#[derive(Clone)]
pub(crate) struct Round {
    pub before: Function,
    pub after: Function,
    pub certificate: Certificate,
}

/// A checker that accepts every round, and records it.
struct Recorder(Vec<Round>);

impl Checker for Recorder {
    fn check(&mut self, before: &Function, after: &Function, certificate: &Certificate) -> Verdict {
        self.0.push(Round { before: before.clone(), after: after.clone(), certificate: certificate.clone() });
        Verdict::Proved
    }
}

impl Round {
    /// The first round of a pass, which the oracle proves.
    pub fn first(source: &str, pass: Pass) -> Self {
        let mut recorder = Recorder(Vec::new());
        optimize(&mut parse(source).functions()[0].clone(), &[pass], &Options::default(), Some(&mut recorder)).unwrap();
        let round = recorder.0.remove(0);
        assert_eq!(round.verdict(Oracle::new()), Verdict::Proved);
        round
    }

    pub fn verdict(&self, mut oracle: Oracle) -> Verdict {
        oracle.check(&self.before, &self.after, &self.certificate)
    }

    #[track_caller]
    pub fn refutation(&self) -> Refutation {
        let verdict = self.verdict(Oracle::new());
        assert_eq!(verdict, self.verdict(Oracle::new().with_method(Method::Z3Only)));
        let Verdict::Refuted(reason) = verdict else { panic!("{verdict:?}") };
        reason
    }

    fn copying(&mut self) -> &mut Copying {
        let Rewrite::Copy(copying) = &mut self.certificate.rewrite else { panic!("the round copies nothing") };
        copying
    }

    fn copy(&mut self) -> Block {
        self.copying().blocks[0].0
    }

    pub fn block(&self, name: &str) -> Block {
        let is_it = |block: &Block| self.before.block_name(*block).is_some_and(|it| &**it == name);
        self.before.blocks().iter().copied().find(is_it).unwrap()
    }

    pub fn value(&self, name: &str) -> Value {
        let mut values = self.before.parameters().iter().copied().chain(self.before.all_instructions());
        values.find(|&value| self.before[value].name.as_deref() == Some(name)).unwrap()
    }

    /// The instruction of the copied block that has this number.
    fn copied(&mut self, number: usize) -> Value {
        let copy = self.copy();
        self.after.instructions(copy)[number]
    }
}

fn at_most(value: Value, limit: u128, point: Point, proof: Proof) -> Fact {
    Fact { point, statement: Statement::Within { value, intervals: vec![(0, limit)], zeros: 0, ones: 0 }, proof }
}

#[test]
fn a_dropped_edge_that_can_be_taken() {
    let mut round = Round::first(THREADED, Pass::Thread);
    // After this change, 21 is the only value for which the dropped edge is taken.
    let is_small = round.value("is_small");
    for function in [&mut round.before, &mut round.after] {
        let ty = function[function[is_small].operands[0]].ty;
        function.node_mut(is_small).operands[1] = function.integer(ty, 22);
    }
    assert_eq!(round.refutation(), Refutation::FalseClaim(0));
}

#[test]
fn a_dropped_edge_without_a_claim() {
    let mut round = Round::first(THREADED, Pass::Thread);
    round.copying().drops.clear();
    assert_eq!(round.refutation(), Refutation::Uncovered(round.copy()));
}

#[test]
fn a_copy_that_is_entered_along_another_path() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let (large, copy, phi, z) = (round.block("large"), round.copy(), round.copied(0), round.value("z"));
    round.after.set_targets(large, &[copy.into()], Profile::None);
    round.after.set_phi_input(phi, round.after.outgoing(large)[0], z);
    assert_eq!(round.refutation(), Refutation::Uncovered(copy));
}

#[test]
fn a_false_fact() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let test = Premise::Definition(round.value("is_small"));
    let taken = Premise::Taken(round.before.incoming(round.block("small"))[0]);
    let (x, point) = (round.value("x"), Point::start(round.block("small")));
    round.copying().drops[0].proof = Proof::From(vec![Premise::Fact(0), Premise::Definition(round.value("is_huge"))]);
    round.certificate.facts = vec![at_most(x, 9, point, Proof::From(vec![test, taken]))];
    assert_eq!(round.verdict(Oracle::new()), Verdict::Proved);
    round.certificate.facts = vec![at_most(x, 8, point, Proof::From(vec![test, taken]))];
    assert_eq!(round.refutation(), Refutation::FalseFact(0));
    // The test says nothing above the branch.
    round.certificate.facts = vec![at_most(x, 9, Point::end(round.before.entry()), Proof::From(vec![test, taken]))];
    assert_eq!(round.refutation(), Refutation::FalseFact(0));
}

#[test]
fn facts_that_rest_on_each_other_or_on_themselves() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let (x, point) = (round.value("x"), Point::start(round.block("small")));
    let citing = |number| at_most(x, 0, point, Proof::From(vec![Premise::Fact(number)]));
    round.copying().drops[0].proof = Proof::From(vec![Premise::Fact(1), Premise::Definition(round.value("is_huge"))]);
    round.certificate.facts = vec![citing(1), citing(0)];
    assert_eq!(round.refutation(), Refutation::FalseFact(0));
    round.certificate.facts = vec![citing(1), citing(1)];
    assert_eq!(round.refutation(), Refutation::FalseFact(1));
}

#[test]
fn an_invariant_that_fails_on_a_late_trip() {
    let mut round = Round::first(COUNTED, Pass::Vrp);
    let counter = round.value("i");
    let is_invariant = |fact: &&mut Fact| matches!(fact.statement, Statement::Within { value, .. } if value == counter);
    let fact = round.certificate.facts.iter_mut().find(is_invariant).unwrap();
    *fact = at_most(counter, 98, fact.point, fact.proof.clone());
    assert!(matches!(round.refutation(), Refutation::FalseFact(_)));
}

#[test]
fn a_proof_by_cases_that_leaves_out_the_back_edge() {
    let mut round = Round::first(COUNTED, Pass::Vrp);
    for fact in &mut round.certificate.facts {
        if let Proof::Cases { cases, .. } = &mut fact.proof {
            cases.truncate(1);
        }
    }
    assert_eq!(round.refutation(), Refutation::Malformed("a proof by cases lacks an edge"));
}

#[test]
fn a_stale_value_after_ssa_repair() {
    // The value from the previous iteration dominates its use, so the result is valid IR.
    let source = "
        define i32 @f() {
        entry:
          br label %head
        head:
          %first = phi i1 [ true, %entry ], [ false, %body ]
          %read = call i32 @next()
          br i1 %first, label %body, label %done
        body:
          br label %head
        done:
          ret i32 %read
        }
        declare i32 @next()";
    let (mut recorder, mut function) = (Recorder(Vec::new()), parse(source).functions()[0].clone());
    optimize(&mut function, &[Pass::Thread], &crate::options(thimble_passes::Loops::Free), Some(&mut recorder))
        .unwrap();
    let mut round = recorder.0.remove(0);
    assert_eq!(round.verdict(Oracle::new()), Verdict::Proved);
    let user = round.after.terminator(round.block("done"));
    let first_trip = round.after.successor_blocks(round.after.entry()).next().unwrap();
    let operand = round.after.instructions(first_trip)[1];
    round.after.node_mut(user).operands[0] = operand;
    assert_eq!(round.refutation(), Refutation::WrongOperand { user, operand });
}

#[test]
fn swapped_phi_inputs() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let (original, copy) = (round.value("chosen"), round.copied(0));
    round.after.node_mut(original).operands[0] = round.value("y");
    round.after.node_mut(copy).operands[0] = round.value("z");
    assert!(matches!(round.refutation(), Refutation::WrongOperand { user, .. } if user == original || user == copy));
}

#[test]
fn a_lost_store() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let (copy, store, next) = (round.copy(), round.copied(2), round.copied(3));
    round.after.retain_instructions(copy, |value| value != store);
    assert_eq!(round.refutation(), Refutation::ChangedInstruction(next));
}

#[test]
fn a_changed_flag() {
    let mut round = Round::first(THREADED, Pass::Thread);
    let sum = round.copied(1);
    let Op::Integer(operator) = &mut round.after.node_mut(sum).op else { panic!("it is an addition") };
    operator.flags = Flags::NSW;
    assert_eq!(round.refutation(), Refutation::ChangedInstruction(sum));
}

#[test]
fn a_copy_of_a_convergent_call() {
    let mut round = Round::first(THREADED, Pass::Thread);
    // Both sides get the convergent call, so that copying it is all that is wrong.
    let module = parse(THREADED.replace("declare void @plain()", "declare void @plain() convergent"));
    let (join, copy) = (round.block("join"), round.copied(3));
    let call = round.before.instructions(join)[3];
    let convergent = &module.functions()[0][call].op;
    round.before.node_mut(call).op = convergent.clone();
    [call, copy].into_iter().for_each(|value| round.after.node_mut(value).op = convergent.clone());
    assert_eq!(round.refutation(), Refutation::Hazard(join));
}

#[test]
fn what_the_solver_cannot_settle_is_unknown_and_not_made() {
    let starved = || Oracle::new().with_method(Method::Z3Only).with_budget(1);
    assert_eq!(Round::first(THREADED, Pass::Thread).verdict(starved()), Verdict::Unknown(vec![0]));
    let original = parse(THREADED).functions()[0].clone();
    let mut function = original.clone();
    let report = optimize(&mut function, &[Pass::Thread], &Options::default(), Some(&mut starved())).unwrap();
    assert_eq!((report.threads, report.proved, report.unknown), (0, 0, 1));
    assert!(!function.is_edited());
}
