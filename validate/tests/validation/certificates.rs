//! The oracle on forged certificates.

use thimble_certificate::simulation::{CutPoint, Expr, Name, Path, Rank, Referee, Side, Simulation, Statement, Step};
use thimble_ir::Module;
use thimble_simulation::{Comparison, Likeness, Simulator};
use thimble_validate::Verdict;

use crate::{proofs, verdict};

fn accepts(module: &Module, [old, new]: &[String; 2], simulation: &Simulation) -> bool {
    match Comparison::new(module, module).likeness([old, new]).unwrap() {
        Likeness::Comparable(pair) => Simulator::new(*pair).check(simulation).is_ok(),
        _ => false,
    }
}

#[test]
fn a_certificate_needs_all_its_cut_points_and_every_step_that_moves() {
    for (module, names, simulation) in proofs() {
        assert!(accepts(&module, &names, &simulation));
        for (number, cut_point) in simulation.cut_points.iter().enumerate() {
            let mut forged = simulation.clone();
            forged.cut_points.remove(number);
            assert!(!accepts(&module, &names, &forged), "{names:?} without cut point {number}");
            for step in (0..cut_point.steps.len()).filter(|&step| !matches!(cut_point.steps[step], Step::Identify(..)))
            {
                let mut forged = simulation.clone();
                forged.cut_points[number].steps.truncate(step);
                assert!(!accepts(&module, &names, &forged), "{names:?} cut at step {step} of cut point {number}");
                forged.cut_points[number].steps = vec![Step::Arrive];
                assert!(!accepts(&module, &names, &forged), "{names:?} standing still at cut point {number}");
            }
        }
    }
}

#[test]
fn a_false_invariant_is_not_accepted() {
    let (module, names, simulation) = proofs().find(|(_, names, _)| names[0] == "src_count").unwrap();
    let function = module.function("src_count").unwrap();
    let counter = function.all_instructions().find(|&value| function[value].name.as_deref() == Some("i")).unwrap();
    let with = |cut_point: usize, statement| {
        let mut forged = simulation.clone();
        forged.cut_points[cut_point].invariant.push(statement);
        accepts(&module, &names, &forged)
    };
    assert!(with(1, Statement::Within(counter.into(), vec![(0, i32::MAX as u128)])));
    assert!(!with(1, Statement::Within(counter.into(), vec![(0, 999)])));
    assert!(!with(1, Statement::Same(Name::Value(counter), function.parameters()[0].into())));
    assert!(!with(0, Statement::Within(function.parameters()[0].into(), vec![(0, 0)])));
}

#[test]
fn a_value_may_be_stated_to_equal_one_that_is_computed_from_it() {
    let body = |name: &str| {
        format!("define ptr @{name}(ptr %base, i64 %i) {{ %p = getelementptr i8, ptr %base, i64 %i  ret ptr %p }}")
    };
    let module = Module::parse(body("src") + &body("tgt").replace("%p = ", "%one = add i8 0, 1  %p = ")).unwrap();
    let comparison = Comparison::new(&module, &module);
    let Some(Likeness::Comparable(pair)) = comparison.likeness(["src", "tgt"]) else { panic!() };
    let functions = pair.functions();
    let place = functions.map(|function| function.terminator(function.entry()));
    let [base, sum] = [functions[0].parameters()[0], functions[0][place[0]].operands[0]];
    let simulator = Simulator::new(*pair);
    for order in [[base, sum], [sum, base]] {
        let path = simulator.start(place, &[Statement::Same(Name::Value(base), sum.into())]).unwrap();
        let [first, second] = order.map(|value| path.symbol(Side::Before, value));
        assert_eq!(first, second);
    }
}

#[test]
fn only_a_pointer_is_displaced_and_only_by_bytes_of_its_own_width() {
    let is_well_formed = |layout: &str, numbers: [usize; 2]| {
        let body =
            |name: &str, extra: &str| format!("define void @{name}(ptr %p, i64 %n, i32 %m) {{ {extra} ret void }}");
        let text = format!("target datalayout = \"{layout}\" {} {}", body("src", ""), body("tgt", "%x = add i8 0, 1"));
        let module = Module::parse(text).unwrap();
        let comparison = Comparison::new(&module, &module);
        let Some(Likeness::Comparable(pair)) = comparison.likeness(["src", "tgt"]) else { panic!() };
        let functions = pair.functions();
        let sum = Expr::Displaced(Box::new(numbers.map(|number| functions[0].parameters()[number].into())));
        let place = functions.map(|function| function.terminator(function.entry()));
        Simulator::new(*pair).start(place, &[Statement::Defined(sum)]).is_ok()
    };
    assert!(is_well_formed("e", [0, 1]));
    assert!(!is_well_formed("e", [0, 2]) && !is_well_formed("e", [1, 1]) && !is_well_formed("e", [0, 0]));
    assert!(!is_well_formed("e-p:32:32", [0, 1]));
}

#[test]
fn the_result_cannot_skip_an_effect_or_run_one_alone() {
    let (module, names, simulation) = proofs().find(|(_, names, _)| names[0] == "src_freeze").unwrap();
    let mut forged = simulation.clone();
    let call = forged.cut_points[0].steps.iter().rposition(|&step| step == Step::Both).unwrap() - 1;
    forged.cut_points[0].steps.splice(call..=call, Side::BOTH.map(Step::Run));
    assert!(!accepts(&module, &names, &forged));
}

/// Whether a certificate with one cut point is accepted for @src and @tgt.
fn accepts_steps(module: &Module, steps: &[Step]) -> bool {
    let place = ["src", "tgt"].map(|name| module.function(name).unwrap()).map(|it| it.instructions(it.entry())[0]);
    let cut_points = vec![CutPoint { place, invariant: Vec::new(), rank: Rank::default(), steps: steps.to_vec() }];
    accepts(module, &["src", "tgt"].map(String::from), &Simulation { cut_points, ..Simulation::default() })
}

#[test]
fn a_branch_cannot_be_taken_from_the_middle_of_its_block() {
    let module = |[old, new]: [&str; 2]| {
        let rest = "br i1 true, label %a, label %b  a: ret void  b: ret void";
        Module::parse(format!(
            "declare void @other()  define void @src() {{ {old} {rest} }}  define void @tgt() {{ {new} {rest} }}"
        ))
        .unwrap()
    };
    let call = "call void @other()";
    for module in [[call, ""], ["", call]].map(module) {
        let result = module.function("tgt").unwrap();
        for step in [Step::Fork(Side::After), Step::Follow(result.outgoing(result.entry())[0])] {
            assert!(!accepts_steps(&module, &[Step::Fork(Side::Before), step, Step::Both]), "{step:?}");
        }
    }
}

#[test]
fn a_loop_that_is_followed_to_its_end_cannot_become_parallel() {
    let body = |mark: &str| {
        format!("br label %l  l: %c = phi i1 [true, %0], [false, %l]  br i1 %c, label %l, label %e{mark}  e: ret void")
    };
    let accepts_with = |property: &str| {
        let (old, new) = (body(""), body(", !llvm.loop !0"));
        let text = format!(
            "define void @src() {{ {old} }}  define void @tgt() {{ {new} }}
             !0 = distinct !{{!0, !1}}  !1 = !{{!\"llvm.loop.{property}\"}}"
        );
        let trips = Side::BOTH.map(|side| [Step::Run(side), Step::Fork(side), Step::Fork(side)]);
        accepts_steps(&Module::parse(text).unwrap(), &[trips.as_flattened(), &[Step::Both]].concat())
    };
    assert!(accepts_with("unroll.disable") && !accepts_with("parallel_accesses"));
}

#[test]
fn one_call_of_the_original_answers_for_one_of_the_result() {
    let accepts_with = |second: &str, shares: usize| {
        let module = Module::parse(format!(
            "declare i8 @peek() nounwind willreturn memory(read)
             define i8 @src() {{ %v = call i8 @peek()  %d = sub i8 %v, %v  ret i8 %d }}
             define i8 @tgt() {{ %a = call i8 @peek()  {second}  ret i8 %d }}"
        ))
        .unwrap();
        let call = module.function("src").unwrap().all_instructions().next().unwrap();
        let rest = [Step::Run(Side::Before), Step::Run(Side::After), Step::Both];
        accepts_steps(&module, &[&[Step::Run(Side::Before)][..], &vec![Step::Share(call); shares], &rest].concat())
    };
    assert!(accepts_with("%d = sub i8 %a, %a", 1));
    assert!(!accepts_with("%b = call i8 @peek()  %d = sub i8 %a, %b", 2));
}

#[test]
fn a_false_lemma_is_not_accepted() {
    let module = Module::parse(include_str!("../pairs/facts.ll")).unwrap();
    let names = ["src_chain", "tgt_chain"].map(str::to_owned);
    let Verdict::Proved(mut simulation) = verdict(&module, &names) else { panic!("it is not proved") };
    let mut steps = simulation.cut_points.iter_mut().flat_map(|cut_point| &mut cut_point.steps);
    let Some(Step::Lemma(_, _, high)) = steps.rfind(|step| matches!(step, Step::Lemma(..))) else { panic!("no lemma") };
    *high /= 2;
    assert!(!accepts(&module, &names, &simulation));
}

#[test]
fn a_certificate_needs_its_ranks_and_what_it_says_of_memory() {
    type Forgery = fn(&mut CutPoint);
    let forgeries: [(&str, &str, Forgery); 3] = [
        (include_str!("../pairs/loops.ll"), "deleted", |it| it.rank = Rank::default()),
        (include_str!("../pairs/stores.ll"), "register", |it| {
            it.invariant.retain(|it| !matches!(it, Statement::Differs(_)))
        }),
        (include_str!("../pairs/stores.ll"), "register", |it| {
            it.invariant.retain(|it| !matches!(it, Statement::Accessible(_)))
        }),
    ];
    for (text, name, forge) in forgeries {
        let (module, names) = (Module::parse(text).unwrap(), ["src", "tgt"].map(|side| format!("{side}_{name}")));
        let Verdict::Proved(mut simulation) = verdict(&module, &names) else { panic!("{name}") };
        assert!(accepts(&module, &names, &simulation));
        simulation.cut_points.iter_mut().for_each(forge);
        assert!(!accepts(&module, &names, &simulation), "{name}");
    }
}
