//! `Validator` on small pairs, each right result beside its near misses, and the oracle on forged certificates.

use thimble_certificate::simulation::{CutPoint, Expr, Name, Path, Rank, Referee, Side, Simulation, Statement, Step};
use thimble_ir::Module;
use thimble_simulation::Simulator;
use thimble_simulation::{Comparison, Likeness, Mismatch};
use thimble_validate::{Cause, Validator, Verdict};

const PAIRS: [&str; 3] =
    [include_str!("pairs/control.ll"), include_str!("pairs/values.ll"), include_str!("pairs/memory.ll")];

/// The near misses that no run can show wrong: the interpreter does not model what they break, cannot try every
/// choice of `undef`, or never sees the original end.
const BEYOND_RUNS: [&str; 7] =
    ["bad_ends.3", "bad_unique.1", "bad_twice.1", "bad_attribute.3", "bad_origin.1", "bad_guard.2", "bad_scope.1"];

/// Each function whose name has a prefix, after its original.
fn pairs(module: &Module, prefix: &str) -> Vec<[String; 2]> {
    let names = module.functions().iter().map(|function| function.signature().name.to_string());
    names.filter_map(|name| Some([format!("src_{}", name.strip_prefix(prefix)?.split('.').next()?), name])).collect()
}

fn verdict(module: &Module, [old, new]: &[String; 2]) -> Verdict {
    Validator::new(module, module).verdict([old, new]).unwrap()
}

fn accepts(module: &Module, [old, new]: &[String; 2], simulation: &Simulation) -> bool {
    match Comparison::new(module, module).likeness([old, new]).unwrap() {
        Likeness::Comparable(pair) => Simulator::new(*pair).check(simulation).is_ok(),
        _ => false,
    }
}

fn proofs() -> impl Iterator<Item = (Module, [String; 2], Simulation)> {
    PAIRS.into_iter().map(|text| Module::parse(text).unwrap()).flat_map(|module| {
        pairs(&module, "tgt_").into_iter().map(move |names| match verdict(&module, &names) {
            Verdict::Proved(simulation) => (module.clone(), names, simulation),
            other => panic!("{names:?}: {other:?}"),
        })
    })
}

#[test]
fn right_results_are_proved() {
    assert_eq!(proofs().count(), 20);
}

#[test]
fn near_misses_are_refuted_or_else_unknown() {
    let mut unknown = Vec::new();
    for module in PAIRS.map(|text| Module::parse(text).unwrap()) {
        for names in pairs(&module, "bad_") {
            match verdict(&module, &names) {
                Verdict::Refuted(_) => {}
                Verdict::Unknown(_) => unknown.push(names[1].clone()),
                other => panic!("{names:?}: {other:?}"),
            }
        }
    }
    assert_eq!(unknown, BEYOND_RUNS);
}

#[test]
fn a_loop_that_goes_wrong_on_trip_1000_is_refuted_there() {
    let module = Module::parse(PAIRS[0]).unwrap();
    let Verdict::Refuted(divergence) = verdict(&module, &["src_count", "bad_count.1"].map(String::from)) else {
        panic!()
    };
    assert!(divergence.paths[1].len() + divergence.omitted[1] > 2000, "{divergence:?}");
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
fn fine_print_decides_what_is_proved() {
    assert_only_right_results_are_proved(include_str!("pairs/fine_print.ll"), [7, 19]);
}

#[test]
fn calls_without_effects_may_be_merged_but_not_repeated() {
    assert_only_right_results_are_proved(include_str!("pairs/calls.ll"), [4, 6]);
}

#[test]
fn float_operations_may_be_moved_or_merged_but_not_repeated() {
    assert_only_right_results_are_proved(include_str!("pairs/choices.ll"), [4, 3]);
}

#[test]
fn equal_values_stand_for_each_other_only_with_one_origin() {
    assert_only_right_results_are_proved(include_str!("pairs/provenance.ll"), [3, 4]);
}

#[test]
fn stores_may_be_dropped_merged_and_moved_where_nobody_sees_it() {
    assert_only_right_results_are_proved(include_str!("pairs/stores.ll"), [14, 19]);
}

#[test]
fn loads_may_be_reused_and_moved_where_they_are_defined() {
    assert_only_right_results_are_proved(include_str!("pairs/loads.ll"), [6, 13]);
}

#[test]
fn loops_may_be_rewritten_if_both_end_alike() {
    assert_only_right_results_are_proved(include_str!("pairs/loops.ll"), [7, 7]);
}

#[test]
fn arithmetic_may_be_said_in_other_words() {
    assert_only_right_results_are_proved(include_str!("pairs/arithmetic.ll"), [4, 5]);
}

#[test]
fn floats_and_vectors_are_compared_lane_by_lane() {
    assert_only_right_results_are_proved(include_str!("pairs/lanes.ll"), [15, 16]);
}

#[test]
fn memory_may_be_read_and_written_as_other_types() {
    assert_only_right_results_are_proved(include_str!("pairs/bytes.ll"), [9, 9]);
}

#[test]
fn the_result_may_rely_on_what_the_original_demands() {
    assert_only_right_results_are_proved(include_str!("pairs/demands.ll"), [9, 13]);
}

#[test]
fn the_original_chooses_once_and_only_what_is_its_to_choose() {
    assert_only_right_results_are_proved(include_str!("pairs/freedom.ll"), [2, 11]);
}

#[test]
fn an_allocation_may_be_removed_if_nothing_sees_it() {
    assert_only_right_results_are_proved(include_str!("pairs/heap.ll"), [4, 12]);
}

#[test]
fn one_function_may_copy_memory_alone() {
    assert_only_right_results_are_proved(include_str!("pairs/transfers.ll"), [6, 12]);
}

#[test]
fn the_original_may_use_any_sample_that_the_result_does() {
    assert_only_right_results_are_proved(include_str!("pairs/samples.ll"), [12, 11]);
}

#[test]
fn undefined_behaviour_counts_before_a_call_only_if_that_returns() {
    assert_only_right_results_are_proved(include_str!("pairs/foresight.ll"), [2, 4]);
}

#[test]
fn an_address_may_be_respelled_if_its_flags_hold() {
    assert_only_right_results_are_proved(include_str!("pairs/addresses.ll"), [6, 11]);
}

#[test]
fn only_spellings_of_one_value_share_a_normal_form() {
    assert_only_right_results_are_proved(include_str!("pairs/normal_forms.ll"), [12, 24]);
}

#[test]
fn a_computation_may_move_through_a_phi() {
    assert_only_right_results_are_proved(include_str!("pairs/phis.ll"), [4, 4]);
}

#[test]
fn a_loop_with_a_constant_trip_count_may_be_rotated_or_lose_its_back_edge() {
    assert_only_right_results_are_proved(include_str!("pairs/trips.ll"), [2, 2]);
}

#[test]
fn a_load_in_a_loop_of_the_result_is_not_always_that_of_a_rotated_loop() {
    assert_only_right_results_are_proved(include_str!("pairs/reading_loops.ll"), [2, 2]);
}

#[test]
fn unwritten_memory_stays_undef_and_a_branch_must_not_depend_on_undef() {
    assert_only_right_results_are_proved(include_str!("pairs/undef.ll"), [5, 5]);
}

#[test]
fn ranges_bits_and_counters_justify_a_change() {
    assert_only_right_results_are_proved(include_str!("pairs/facts.ll"), [8, 11]);
}

#[test]
fn a_negation_may_move_where_arithmetic_is_symmetric() {
    assert_only_right_results_are_proved(include_str!("pairs/signs.ll"), [11, 12]);
}

#[test]
fn wide_products_and_quotients_may_be_rewritten() {
    assert_only_right_results_are_proved(include_str!("pairs/products.ll"), [4, 5]);
}

#[test]
fn an_invariant_keeps_what_the_code_after_its_loop_needs() {
    assert_only_right_results_are_proved(include_str!("pairs/across_loops.ll"), [4, 3]);
}

#[test]
fn an_invariant_follows_the_counters_of_its_loop() {
    assert_only_right_results_are_proved(include_str!("pairs/counters.ll"), [5, 7]);
}

#[test]
fn a_call_changes_an_alloca_only_through_a_pointer_to_it() {
    assert_only_right_results_are_proved(include_str!("pairs/frame.ll"), [4, 5]);
}

#[test]
fn a_false_lemma_is_not_accepted() {
    let module = Module::parse(include_str!("pairs/facts.ll")).unwrap();
    let names = ["src_chain", "tgt_chain"].map(str::to_owned);
    let Verdict::Proved(mut simulation) = verdict(&module, &names) else { panic!("it is not proved") };
    let mut steps = simulation.cut_points.iter_mut().flat_map(|cut_point| &mut cut_point.steps);
    let Some(Step::Lemma(_, _, high)) = steps.rfind(|step| matches!(step, Step::Lemma(..))) else { panic!("no lemma") };
    *high /= 2;
    assert!(!accepts(&module, &names, &simulation));
}

#[test]
fn some_targets_give_a_nan_any_payload() {
    let pair = "define i32 @src_nan() { ret i32 0 }
        define i32 @tgt_nan() { %a = fdiv float 0.0, 0.0  %i = bitcast float %a to i32  %r = and i32 %i, 2  ret i32 %r }";
    assert_only_right_results_are_proved(&format!("target triple = \"x86_64\" {pair}"), [1, 0]);
    assert_only_right_results_are_proved(&format!("target triple = \"wasm32\" {}", pair.replace("tgt", "bad")), [0, 1]);
}

#[test]
fn a_call_may_change_its_form_and_a_guard_tells_its_condition() {
    assert_only_right_results_are_proved(include_str!("pairs/tails.ll"), [7, 14]);
}

#[test]
fn a_certificate_needs_its_ranks_and_what_it_says_of_memory() {
    type Forgery = fn(&mut CutPoint);
    let forgeries: [(&str, &str, Forgery); 3] = [
        (include_str!("pairs/loops.ll"), "deleted", |it| it.rank = Rank::default()),
        (include_str!("pairs/stores.ll"), "register", |it| {
            it.invariant.retain(|it| !matches!(it, Statement::Differs(_)))
        }),
        (include_str!("pairs/stores.ll"), "register", |it| {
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

#[test]
fn a_proof_says_whether_it_takes_the_inputs_to_be_defined() {
    let assumption = |result: &str, inputs_are_defined: bool| {
        let text = format!(
            "define i8 @src(i8 %a) {{ %r = shl i8 %a, 1  ret i8 %r }}  define i8 @tgt(i8 %a) {{ {result}  ret i8 %r }}"
        );
        let module = Module::parse(text).unwrap();
        match Validator::new(&module, &module)
            .with_defined_inputs(inputs_are_defined)
            .verdict_without_runs(["src", "tgt"])
        {
            Some(Verdict::Proved(simulation)) => Some(simulation.assumes_defined_inputs),
            _ => None,
        }
    };
    assert_eq!([false, true].map(|it| assumption("%r = add i8 %a, %a", it)), [None, Some(true)]);
    assert_eq!([false, true].map(|it| assumption("%r = mul i8 %a, 2", it)), [Some(false); 2]);
    assert_eq!(
        assumption("%zero = sub i8 undef, undef  %twice = add i8 %a, %a  %r = add i8 %twice, %zero", true),
        None
    );
}

/// `counts` says how many right results there are, and how many wrong ones.
fn assert_only_right_results_are_proved(text: &str, counts: [usize; 2]) {
    let module = Module::parse(text).unwrap();
    let validator = Validator::new(&module, &module);
    let verdict = |[old, new]: &[String; 2]| validator.verdict_without_runs([old, new]).unwrap();
    let [right, wrong] = ["tgt_", "bad_"].map(|prefix| pairs(&module, prefix));
    assert_eq!([right.len(), wrong.len()], counts);
    let unproved = right.iter().filter(|names| !matches!(verdict(names), Verdict::Proved(_)));
    let accepted = wrong.iter().filter(|names| !matches!(verdict(names), Verdict::Unknown(_)));
    let misjudged: Vec<_> = unproved.chain(accepted).collect();
    assert!(misjudged.is_empty(), "{misjudged:?}");
}

fn is_proved(texts: [&str; 2]) -> bool {
    let [before, after] = texts.map(|text| Module::parse(text).unwrap());
    let verdict = Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap();
    matches!(verdict, Verdict::Proved(_) | Verdict::Identical)
}

#[test]
fn an_alignment_may_be_left_out_only_where_the_default_is_known() {
    let store = |ty: &str, alignment: &str| {
        format!("define void @f(ptr %p) {{ store {ty} poison, ptr %p{alignment}  ret void }}")
    };
    assert!(is_proved([&store("i32", ", align 4"), &store("i32", "")]));
    assert!(!is_proved([&store("<vscale x 4 x i32>", ", align 1"), &store("<vscale x 4 x i32>", "")]));
    let alloca = |ty: &str, alignment: &str| {
        format!(
            "declare void @use(ptr)  define void @f() {{ %p = alloca {ty}{alignment}  call void @use(ptr %p)  ret void }}"
        )
    };
    assert!(is_proved([&alloca("i32", ""), &alloca("i32", ", align 4")]));
    assert!(!is_proved([&alloca("<vscale x 4 x i32>", ""), &alloca("<vscale x 4 x i32>", ", align 1")]));
}

#[test]
fn a_promise_that_a_later_one_overrides_is_not_believed() {
    let call = |declared: &str, call: &str| {
        format!("declare void @g() nounwind willreturn {declared}  define void @f() {{ {call}  ret void }}")
    };
    let is_dropped = |declared: &str, given: &str| {
        is_proved([&call(declared, &format!("call void @g() {given}")), &call(declared, "")])
    };
    assert!(is_dropped("memory(none)", "memory(readwrite)"));
    assert!(!is_dropped("", "memory(none) memory(readwrite)") && !is_dropped("memory(none) memory(readwrite)", ""));
    let is_zero = |metadata: &str| {
        let nodes = "!0 = !{i8 0, i8 1}  !1 = !{i8 0, i8 9}";
        let before = format!("define i8 @f(ptr %p) {{ %v = load i8, ptr %p, {metadata}  ret i8 %v }}  {nodes}");
        is_proved([&before, "define i8 @f(ptr %p) { ret i8 0 }"])
    };
    assert!(is_zero("!range !0") && !is_zero("!range !0, !range !1"));
}

#[test]
fn a_callee_that_only_the_result_declares_is_not_believed() {
    let declaration = "declare void @abort() speculatable nounwind willreturn memory(none)";
    let after = format!("{declaration}  define void @f() {{ call void @abort()  ret void }}");
    assert!(!is_proved(["define void @f() { ret void }", &after]));
}

#[test]
fn a_callee_promises_nothing_where_it_unwinds() {
    let module = |range: &str, code: u8| {
        format!(
            "declare i32 @personality(...)  declare void @throw()  declare void @report(i8)
             define noundef range(i8 {range}) i8 @g() {{ call void @throw()  unreachable }}
             define void @f() personality ptr @personality {{
               %v = invoke i8 @g() to label %end unwind label %pad
             pad: %caught = landingpad {{ ptr, i32 }} cleanup  call void @report(i8 {code})  br label %end
             end: ret void }}"
        )
    };
    assert!(is_proved([&module("0, 1", 1), &module("5, 6", 1)]));
    assert!(!is_proved([&module("0, 1", 1), &module("5, 6", 2)]));
}

#[test]
fn what_no_verdict_covers_is_a_mismatch() {
    let mismatches = |after: &str| {
        let texts = ["define i8 @f() { ret i8 1 }", after].map(|it| format!("{it}  define i8 @g() {{ ret i8 2 }}"));
        let [before, after] = texts.map(|text| Module::parse(text).unwrap());
        Validator::new(&before, &after).mismatches().iter().map(Mismatch::to_string).collect::<Vec<_>>()
    };
    assert_eq!(mismatches("@f = alias i8 (), ptr @g"), ["@f differs: its kind was function and is alias"]);
    let constructor = r#"@run = internal global ptr @g, section ".init_array"  define i8 @f() { ret i8 1 }"#;
    assert_eq!(mismatches(constructor), ["@run is new, in a section that may give it an effect"]);
}

const MODULE: &str = r#"
target datalayout = "e-i64:64"
%pair = type { i32, i32 }
@limit = constant i32 7
@table = constant ptr @limit
declare void @other() #0
define i32 @f(ptr %p) {
  %at = getelementptr %pair, ptr %p, i64 0, i32 1
  %limit = load ptr, ptr @table, !tbaa !0
  call void @other() #1
  %v = load i32, ptr %at
  ret i32 %v
}
attributes #0 = { nounwind cold }
attributes #1 = { noinline }
!0 = !{!1, !1, i64 0}
!1 = !{!"pointer"}
"#;

fn verdict_after(old: &str, new: &str) -> Verdict {
    assert!(MODULE.contains(old));
    let (before, after) = (Module::parse(MODULE).unwrap(), Module::parse(MODULE.replace(old, new)).unwrap());
    Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap()
}

#[test]
fn numbering_and_spelling_leave_a_function_identical() {
    for (old, new) in
        [("#0", "#7"), ("!1", "!9"), ("nounwind cold", "cold nounwind"), ("() #1\n", "() noinline\n"), ("\n", "\r\n")]
    {
        assert!(matches!(verdict_after(old, new), Verdict::Identical), "{old} -> {new}");
    }
}

#[test]
fn a_change_to_anything_that_a_function_names_is_never_identical_or_proved() {
    let changes = [
        ("e-i64:64", "E-i64:64", "the data layout or the target differs"),
        ("constant i32 7", "constant i32 8", "@table differs: it names @limit, which differs"),
        ("nounwind cold", "nounwind cold noreturn", "@other differs: it gains `noreturn`"),
        ("(ptr %p)", "(ptr %p, i8 %more)", "the signature differs: its type was i32 (ptr) and is i32 (ptr, i8)"),
        ("(ptr %p)", "(ptr %p) willreturn", "the signature differs: it gains `willreturn`, which is not shown to hold"),
        ("define i32", "define internal i32", "the signature differs: its linkage was external and is internal"),
    ];
    for (old, new, expected) in changes {
        let Verdict::Unknown(report) = verdict_after(old, new) else { panic!("{old} -> {new}") };
        assert!(matches!(report.cause, Cause::Mismatch(_)) && report.explanation == expected, "{report:?}");
    }
    for (old, new) in
        [("{ i32, i32 }", "{ i64, i32 }"), ("{ noinline }", "{ noinline noreturn }"), ("\"pointer\"", "\"int\"")]
    {
        assert!(matches!(verdict_after(old, new), Verdict::Unknown(_)), "{old} -> {new}");
    }
}

#[test]
fn swapped_block_addresses_are_not_identical_or_proved() {
    let module = |first: &str, second: &str, extra: &str| {
        Module::parse(format!(
            "@labels = constant [2 x ptr] [ptr blockaddress(@f, %{first}), ptr blockaddress(@f, %{second})]
             define i8 @f() {{ {extra} %to = load ptr, ptr @labels  indirectbr ptr %to, [label %a, label %b]
             a: ret i8 1  b: ret i8 2 }}"
        ))
        .unwrap()
    };
    let before = module("a", "b", "");
    let verdict = |after| Validator::new(&before, &after).verdict_without_runs(["f", "f"]).unwrap();
    assert!(matches!(verdict(module("a", "b", "%dead = add i8 1, 1")), Verdict::Proved(_)));
    assert!(matches!(verdict(module("b", "a", "")), Verdict::Unknown(_)));
}

#[test]
fn a_spent_budget_gives_unknown() {
    let module = Module::parse(PAIRS[0]).unwrap();
    let verdict = Validator::new(&module, &module).with_budget(5).verdict(["src_count", "tgt_count"]).unwrap();
    assert!(
        matches!(verdict, Verdict::Unknown(doubt) if doubt.explanation.contains("budget") && doubt.agreeing_runs > 0)
    );
}

/// A loop that loads a value which only its exit uses, after so many stores that no invariant can name them all.
fn with_load_after_stores(in_loop: &str, at_exit: &str) -> Module {
    let store = |n: u32| format!("%a{n} = getelementptr i32, ptr %out, i64 {n}  store i32 {n}, ptr %a{n}\n");
    let stores: String = (0..60).map(store).collect();
    Module::parse(format!(
        "define i16 @f(ptr noundef %out, ptr noundef %table, i32 noundef %bits) {{
         entry: {stores} br label %loop
         loop: %i = phi i32 [ 0, %entry ], [ %j, %more ]
           %entry.at = getelementptr i32, ptr %table, i32 %i
           %field = getelementptr i8, ptr %entry.at, i64 2
           %length = load i8, ptr %entry.at  {in_loop}
           %wide = zext i8 %length to i32  %fits = icmp ule i32 %wide, %bits
           br i1 %fits, label %exit, label %more
         more: %j = add i32 %i, 1  br label %loop
         exit: {at_exit}  ret i16 %code }}"
    ))
    .unwrap()
}

#[test]
fn a_load_may_sink_out_of_a_loop_in_a_long_function() {
    let load = "%code = load i16, ptr %field";
    let before = with_load_after_stores(load, "");
    let verdict = |at_exit: &str| {
        let after = with_load_after_stores("", at_exit);
        Validator::new(&before, &after).with_budget(20_000).verdict(["f", "f"]).unwrap()
    };
    assert!(matches!(verdict(load), Verdict::Proved(_)));
    assert!(!matches!(verdict("%code = load i16, ptr %entry.at"), Verdict::Proved(_)));
}
